//! Reads scripts as SQL*Plus does: it runs `@file`, fills in variables, and knows who is connected.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::code::Code;
use super::split::{Form, next_unit};
use super::substitute::{Variables, no_value};
use super::token::{Lexer, Token};
use super::transcript::typed_text;
use crate::code_base::{CodeBase, Read};
use crate::diagnostic::Diagnostic;

/// SQL*Plus's own limit on scripts that run scripts.
const MAX_NESTING: usize = 20;

/// The most text that one script may bring in, since a few files can run each other many times.
const MAX_BYTES: usize = 64 << 20;

/// What SQL*Plus would run in one go.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub form: Form,
    pub code: Code,
    pub file: Option<Arc<Path>>,
    /// The Oracle user whose schema unqualified names are in, if the script has said.
    pub owner: Option<String>,
    /// The file is ora2pg's output, and so in PostgreSQL's dialect throughout.
    pub from_ora2pg: bool,
    pub findings: Vec<Diagnostic>,
}

impl Unit {
    /// Its file and line, in words.
    pub fn place(&self) -> String {
        match &self.file {
            Some(file) => format!("{}:{}", file.display(), self.code.line(0)),
            None => format!("line {}", self.code.line(0)),
        }
    }
}

/// A script with all that it runs.
#[derive(Default)]
pub(crate) struct Script {
    pub file: Option<PathBuf>,
    pub units: Vec<Unit>,
    /// The comments after the last unit.
    pub tail: String,
    /// The files that it runs.
    pub included: BTreeSet<PathBuf>,
    /// Why it could not be read.
    pub failure: Option<Diagnostic>,
}

/// The scripts of a code base that no other one runs.
pub(crate) fn read_code_base(code_base: &CodeBase, read: Read) -> Vec<Script> {
    let by_folded_name: BTreeMap<String, &PathBuf> =
        (code_base.scripts.iter().map(|path| (folded(path), path))).collect();
    let locate = |path: &Path| {
        let path = by_folded_name
            .get(&folded(path))
            .map_or(path, |known| known);
        read(path).map(|text| (tidy(path), text))
    };
    let read_one = |path: &PathBuf| {
        let mut reader = Reader::new(code_base, &locate);
        reader.script.file = Some(tidy(path));
        match read(path) {
            Ok(text) => reader.run(&text, Some(tidy(path).into()), 0),
            Err(why) => {
                let remedy = "save it in UTF-8, or move it out of the directory";
                reader.script.failure =
                    Some(Diagnostic::error(1, why, remedy).in_file(Some(path.as_path())));
            }
        }
        reader.script
    };
    let mut scripts: Vec<Script> = code_base.scripts.iter().map(read_one).collect();
    // Of scripts that run each other, the first stays.
    let mut run_by_others = BTreeSet::new();
    for script in &scripts {
        if script
            .file
            .as_ref()
            .is_some_and(|file| !run_by_others.contains(file))
        {
            let others = script
                .included
                .iter()
                .filter(|&file| Some(file) != script.file.as_ref());
            run_by_others.extend(others.cloned());
        }
    }
    scripts.retain(|script| {
        script
            .file
            .as_ref()
            .is_none_or(|file| !run_by_others.contains(file))
    });
    scripts
}

/// A script that has no file, and so can run no other.
pub(crate) fn read_text(text: &str, substitutes: bool) -> Script {
    let (code_base, locate) = (CodeBase::default(), |_: &Path| {
        Err("it is not at hand".to_owned())
    });
    let mut reader = Reader::new(&code_base, &locate);
    reader.variables.sign = substitutes.then_some('&');
    reader.run(text, None, 0);
    reader.script
}

/// The tables, types and sequences that a unit's dynamic SQL creates, as far as each is one string.
pub(crate) fn definitions_in_strings(unit: &Unit) -> Vec<Unit> {
    let is_definition = |text: &String| {
        let words: Vec<String> = Lexer::new(text, 1).take(4).map(|token| token.key).collect();
        words.first().is_some_and(|first| first == "create")
            && words
                .iter()
                .any(|word| ["table", "type", "sequence"].contains(&&**word))
    };
    let strings = unit
        .code
        .tokens
        .iter()
        .filter_map(Token::string)
        .filter(is_definition);
    let owned = |inner: Unit| Unit {
        file: unit.file.clone(),
        owner: unit.owner.clone(),
        ..inner
    };
    strings
        .flat_map(|text| read_text(&text, false).units)
        .map(owned)
        .collect()
}

type Locate<'a> = &'a dyn Fn(&Path) -> Result<(PathBuf, String), String>;

struct Reader<'a> {
    code_base: &'a CodeBase,
    locate: Locate<'a>,
    variables: Variables,
    owner: Option<String>,
    bytes: usize,
    script: Script,
}

impl<'a> Reader<'a> {
    fn new(code_base: &'a CodeBase, locate: Locate<'a>) -> Self {
        Self {
            code_base,
            locate,
            variables: Variables::new(&code_base.variables),
            owner: None,
            bytes: 0,
            script: Script::default(),
        }
    }

    fn run(&mut self, text: &str, file: Option<Arc<Path>>, depth: usize) {
        let text = normalized(text);
        let typed = typed_text(&text);
        let mut findings = Vec::from_iter(typed.is_some().then(|| {
            let message = "this is a copy of a SQL*Plus session; its answers become comments";
            Diagnostic::warning(1, message, "check that no statement became a comment too")
        }));
        let text = typed.unwrap_or(text);
        let from_ora2pg = text
            .lines()
            .take(3)
            .any(|line| line.contains("Generated by Ora2Pg"));
        self.bytes += text.len();
        let mut lexer = Lexer::new(&text, 1);
        while let Some((mut form, mut tokens)) = next_unit(&mut lexer) {
            match &mut form {
                Form::Command("remark" | "\\", _) => {}
                Form::Command(name, argument) => {
                    let (filled, missing) = self.variables.fill(argument);
                    // The others take their text as it is, or stay as comments.
                    let missing = missing
                        .first()
                        .filter(|_| matches!(*name, "@" | "start" | "connect"));
                    findings.extend(missing.map(|name| no_value(name, false, tokens[0].line)));
                    *argument = filled;
                }
                _ if from_ora2pg => {}
                _ => tokens = self.variables.fill_tokens(tokens, &mut findings),
            }
            let mut unit = Unit {
                form,
                code: Code { tokens },
                file: file.clone(),
                owner: None,
                from_ora2pg,
                findings: std::mem::take(&mut findings),
            };
            let included = self.obey(&mut unit, depth);
            unit.owner = self.owner.clone();
            self.script.units.push(unit);
            if let Some((path, text)) = included {
                self.script.included.insert(path.clone());
                self.run(&text, Some(path.into()), depth + 1);
            }
        }
        self.script.tail = lexer.rest().to_owned();
    }

    /// Carries out a command that changes how the rest is read. Gives the file that it runs.
    fn obey(&mut self, unit: &mut Unit, depth: usize) -> Option<(PathBuf, String)> {
        let Form::Command(name, argument) = &unit.form else {
            if unit.code.is(0, "alter session set current_schema =") {
                self.owner = owner_named(unit.code.name(5));
            }
            return None;
        };
        let words: Vec<Token> = Lexer::new(argument, 1).collect();
        let word = |at: usize| words.get(at).map_or("", |token| &token.key);
        match *name {
            "define" => {
                let (variable, value) = argument.split_once('=')?;
                self.variables.define(variable, value);
            }
            "undefine" => words
                .iter()
                .for_each(|word| _ = self.variables.values.remove(&word.key)),
            "accept" if !self.variables.values.contains_key(word(0)) => {
                let default = words.iter().position(|word| word.key == "default")?;
                self.variables
                    .define(word(0), &words.get(default + 1)?.text);
            }
            "set" => self.set_define(&words),
            "connect" => self.owner = owner_named(&login(argument).0),
            "@" | "start" => match self.include(argument, unit.file.as_deref(), depth) {
                Ok(included) => return Some(included),
                Err(why) => unit.findings.push(Diagnostic::error(
                    unit.code.line(0),
                    format!(
                        "cannot run {}: {why}",
                        argument.trim().trim_start_matches('@')
                    ),
                    "convert the script from its file or directory, with the files that it runs",
                )),
            },
            _ => {}
        }
        None
    }

    fn set_define(&mut self, words: &[Token]) {
        let is_define = |key: &str| key == "scan" || key.len() > 2 && "define".starts_with(key);
        if let Some(pair) = words.windows(2).find(|pair| is_define(&pair[0].key)) {
            self.variables.sign = match pair[1].key.trim_matches(['\'', '"']) {
                "off" => None,
                "on" => Some('&'),
                sign => sign.chars().next(),
            };
        }
    }

    /// `@file arguments`
    fn include(
        &mut self,
        argument: &str,
        from: Option<&Path>,
        depth: usize,
    ) -> Result<(PathBuf, String), String> {
        if depth >= MAX_NESTING || self.bytes > MAX_BYTES {
            self.bytes = MAX_BYTES + 1;
            return Err("scripts run each other too deep, or too often".to_owned());
        }
        let words = words_of(
            argument
                .trim()
                .trim_start_matches('@')
                .trim_end_matches(';'),
        );
        let mut name = PathBuf::from(words.first().ok_or("no file is named")?.replace('\\', "/"));
        if name.extension().is_none() {
            name.set_extension("sql");
        }
        // `@@` looks beside the running file. `@` looks where SQL*Plus was started, which is
        // usually beside the first one.
        let [own, first] = [from, self.script.file.as_deref()].map(|file| file?.parent());
        let nearest = if argument.starts_with('@') {
            [own, first]
        } else {
            [first, own]
        };
        let places = nearest
            .into_iter()
            .flatten()
            .chain([&*self.code_base.directory]);
        let tries = places.map(|place| (self.locate)(&place.join(&name)));
        let found = tries.reduce(|first, next| first.or_else(|why| next.map_err(|_| why)));
        for (number, value) in words.iter().enumerate().skip(1) {
            self.variables
                .values
                .insert(number.to_string(), value.clone());
        }
        found.unwrap_or(Err(String::new()))
    }
}

/// The user and the database's alias in `user/password@alias`.
pub(crate) fn login(argument: &str) -> (String, String) {
    let login = argument.trim().trim_end_matches(';');
    let user = login.split(['/', '@', ' ']).next().unwrap_or_default();
    let alias = login
        .rsplit_once('@')
        .and_then(|(_, alias)| alias.split_whitespace().next());
    // An `@` may be part of a quoted password.
    let alias = alias
        .filter(|alias| !alias.contains('"'))
        .unwrap_or_default();
    (user.trim_matches('"').to_lowercase(), alias.to_lowercase())
}

/// Oracle's administrators get no schema of their own.
pub(crate) fn owner_named(user: &str) -> Option<String> {
    (!matches!(user, "" | "sys" | "system") && !user.contains('&')).then(|| user.to_owned())
}

/// Words, or phrases in quotes, up to a comment.
fn words_of(mut text: &str) -> Vec<String> {
    let mut words = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let (word, rest) = match first {
            _ if text.starts_with("--") => break,
            '\'' | '"' => text[1..].split_once(first).unwrap_or((&text[1..], "")),
            _ => text.split_once(char::is_whitespace).unwrap_or((text, "")),
        };
        words.push(word.to_owned());
        text = rest;
    }
    words
}

/// Without a byte order mark, the end-of-file mark of DOS, or carriage returns.
fn normalized(source: &str) -> String {
    let text = source
        .trim_start_matches('\u{feff}')
        .trim_end_matches('\u{1a}');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Without `.` and `..`, so that one file has one name.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy
}

/// Scripts that were written on Windows name their files in any case.
fn folded(path: &Path) -> String {
    tidy(path).to_string_lossy().to_lowercase()
}
