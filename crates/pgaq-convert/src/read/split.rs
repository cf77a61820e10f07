//! Cuts a script into the units that SQL*Plus would run one at a time.
//!
//! SQL*Plus ends a block at a `/`. People paste blocks without it, so a block ends here at the
//! `END;` that closes it, and a `/` is only a second sign.

use super::code::MAX_DEPTH;
use super::token::{Kind, Lexer, Token};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// A SQL*Plus command by its full name, and the rest of its line. Its one token is the name.
    Command(&'static str, String),
    /// `EXECUTE` and one PL/SQL statement.
    Execute,
    /// A block, or a `CREATE` that holds one.
    Program,
    Sql,
    /// Java source or wrapped code, with its text, which has no tokens of SQL.
    Opaque(String),
    /// A `/` that ends nothing.
    Slash,
}

/// SQL*Plus commands, with the length of their shortest abbreviation.
#[rustfmt::skip]
const COMMANDS: [(&str, usize); 29] = [
    ("remark", 3), ("prompt", 3), ("set", 3), ("show", 3), ("spool", 3), ("column", 3),
    ("connect", 4), ("disconnect", 4), ("whenever", 8), ("exit", 4), ("quit", 4), ("variable", 3),
    ("print", 3), ("define", 3), ("undefine", 5), ("accept", 3), ("pause", 3), ("clear", 2),
    ("describe", 4), ("host", 2), ("timing", 4), ("ttitle", 3), ("btitle", 3), ("break", 3),
    ("compute", 4), ("start", 3), ("@", 1), ("!", 1), ("\\", 1),
];

/// The next unit's form and tokens. After the last, the lexer has only comments left.
pub(crate) fn next_unit(lexer: &mut Lexer) -> Option<(Form, Vec<Token>)> {
    let mut tokens = vec![lexer.next()?];
    let form = form(&tokens[0], lexer);
    match form {
        Form::Execute => execute(lexer, &mut tokens),
        Form::Program => program(lexer, &mut tokens),
        Form::Sql => statement(lexer, &mut tokens),
        Form::Command(..) | Form::Opaque(_) | Form::Slash => {}
    }
    Some((form, tokens))
}

fn form(first: &Token, lexer: &mut Lexer) -> Form {
    let abbreviates = |name: &str, least| first.key.len() >= least && name.starts_with(&first.key);
    let command = COMMANDS.iter().find(|(name, n)| abbreviates(name, *n));
    let mut ahead = lexer.clone().map(|token| token.key);
    match (&*first.key, command) {
        _ if first.kind == Kind::Slash => Form::Slash,
        _ if abbreviates("execute", 4) => Form::Execute,
        ("set" | "start", _) if is_any(ahead.next(), &SQL_AFTER_SET) => Form::Sql,
        (_, Some((name, _))) => Form::Command(name, argument(name, lexer)),
        ("begin", _) if is_any(ahead.next(), &[";"]) => Form::Sql,
        ("declare" | "begin" | "<<" | "do" | "procedure" | "function" | "package", _) => {
            Form::Program
        }
        ("create", _) if is_opaque(lexer.clone()) => Form::Opaque(until_slash(lexer)),
        ("create", _) => match ahead
            .find(|key| !CREATE_OPTIONS.contains(&&**key))
            .as_deref()
        {
            Some("procedure" | "function" | "package" | "trigger") => Form::Program,
            Some("type") if is_any(ahead.next(), &["body"]) => Form::Program,
            _ => Form::Sql,
        },
        _ => Form::Sql,
    }
}

fn is_opaque(lexer: Lexer) -> bool {
    const LONGEST_HEADING: usize = 9;
    let heading = lexer.map(|token| token.key).take(LONGEST_HEADING);
    let heading: Vec<String> = heading.take_while(|key| key != "(" && key != ";").collect();
    let has = |first: &str, second: &str| heading.windows(2).any(|pair| pair == [first, second]);
    has("java", "source") || has("wrapped", "a000000")
}

fn until_slash(lexer: &mut Lexer) -> String {
    let lines = lexer.rest().split_inclusive('\n');
    let length = lines.take_while(|line| line.trim() != "/").map(str::len);
    lexer.take(length.sum()).to_owned()
}

/// The words that may stand between `CREATE` and the kind of object.
#[rustfmt::skip]
pub(crate) const CREATE_OPTIONS: [&str; 13] = [
    "or", "replace", "editionable", "noneditionable", "force", "noforce", "shared", "public",
    "editioning", "unique", "bitmap", "global", "temporary",
];

#[rustfmt::skip]
const SQL_AFTER_SET: [&str; 7] = [
    "transaction", "role", "constraint", "constraints", "search_path", "client_encoding",
    "check_function_bodies",
];

fn is_any(key: Option<String>, keys: &[&str]) -> bool {
    key.is_some_and(|key| keys.contains(&&*key))
}

/// A command runs to the end of its line or, unless it is free text, to a semicolon.
fn argument(name: &str, lexer: &mut Lexer) -> String {
    let mut text = String::new();
    loop {
        let rest = lexer.rest();
        let free = matches!(name, "remark" | "prompt" | "pause" | "host" | "!" | "\\");
        let end = rest.find(|c| c == '\n' || c == ';' && !free);
        let end = end.map_or(rest.len(), |at| {
            at + usize::from(rest[at..].starts_with(';'))
        });
        text += lexer.take(end);
        if free || !text.trim_end().ends_with(" -") || !lexer.rest().starts_with('\n') {
            return text;
        }
        text += lexer.take(1);
    }
}

/// `EXECUTE` ends with its line, unless a hyphen or an open parenthesis carries it on.
fn execute(lexer: &mut Lexer, tokens: &mut Vec<Token>) {
    let mut depth = 0;
    while let Some(next) = lexer.peek().filter(|next| next.kind != Kind::Slash) {
        if next.gap.contains('\n') {
            match tokens.pop_if(|last| last.key == "-") {
                Some(_) => {}
                None if depth > 0 || tokens.len() == 1 || next.key == "(" => {}
                None => return,
            }
        }
        lexer.next();
        depth += i32::from(next.key == "(") - i32::from(next.key == ")");
        let last = next.key == ";";
        tokens.push(next);
        if last && lexer.peek().is_none_or(|next| starts_unit(&next)) {
            return;
        }
    }
}

/// Whether the token after `EXECUTE a;` is a new unit rather than more of the same block.
fn starts_unit(next: &Token) -> bool {
    next.gap.contains('\n') || STARTS.contains(&&*next.key)
}

/// The words that units most often begin with.
#[rustfmt::skip]
const STARTS: [&str; 22] = [
    "exec", "execute", "commit", "rollback", "select", "insert", "update", "delete", "begin",
    "declare", "create", "drop", "alter", "grant", "revoke", "set", "prompt", "print", "call",
    "procedure", "function", "truncate",
];

/// Takes the next token, unless it is a `/`.
fn advance<'t>(lexer: &mut Lexer, tokens: &'t mut Vec<Token>) -> Option<&'t Token> {
    let mut ahead = lexer.clone();
    tokens.push(ahead.next().filter(|next| next.kind != Kind::Slash)?);
    *lexer = ahead;
    tokens.last()
}

/// A statement ends at its semicolon or, if that was lost, where a line begins another.
fn statement(lexer: &mut Lexer, tokens: &mut Vec<Token>) {
    const QUERIES: [&str; 6] = ["select", "insert", "update", "delete", "merge", "with"];
    const NEVER_LAST: [&str; 8] = [",", "(", "as", "on", "with", "grant", "revoke", "comment"];
    let (mut has_query, mut depth) = (false, 0);
    let alters = tokens[0].key == "alter";
    while let Some(last) = tokens.last().filter(|last| last.key != ";") {
        has_query |= QUERIES.contains(&&*last.key);
        depth += i32::from(last.key == "(") - i32::from(last.key == ")");
        let begins_another = |next: Token| {
            let goes_on = has_query && QUERIES.contains(&&*next.key)
                || next.key == "set"
                || alters && next.key == "drop";
            next.gap.contains('\n') && STARTS.contains(&&*next.key) && !goes_on
        };
        let may_end = depth <= 0 && !NEVER_LAST.contains(&&*last.key);
        if may_end && lexer.peek().is_some_and(begins_another) || advance(lexer, tokens).is_none() {
            return;
        }
    }
}

fn program(lexer: &mut Lexer, tokens: &mut Vec<Token>) {
    let mut nesting = Nesting::default();
    let mut ended = nesting.feed(&tokens[0]);
    while !ended && let Some(token) = advance(lexer, tokens) {
        ended = nesting.feed(token);
    }
}

/// Counts what waits for an `END`.
#[derive(Default)]
pub(crate) struct Nesting {
    /// For each, whether it still waits for its `BEGIN`.
    open: Vec<bool>,
    dollar: Option<String>,
    begun: bool,
    in_heading: bool,
    after_end: bool,
    after_heading: bool,
    parentheses: usize,
    /// For each open `$if`, whether its first branch is over. Only that one is counted.
    branches: Vec<bool>,
}

impl Nesting {
    /// Whether `token` ends the unit.
    pub fn feed(&mut self, token: &Token) -> bool {
        let key = &*token.key;
        match key {
            "$if" | "$error" if self.branches.len() < MAX_DEPTH => self.branches.push(false),
            "$else" | "$elsif" => _ = self.branches.last_mut().map(|over| *over = true),
            "$end" => _ = self.branches.pop(),
            _ => {}
        }
        if token.kind == Kind::Directive || self.branches.contains(&true) {
            return false;
        }
        if token.kind == Kind::Dollar && self.dollar.take_if(|tag| tag == key).is_some() {
            self.open.clear();
        } else if token.kind == Kind::Dollar && self.dollar.is_none() && self.open.len() <= 1 {
            (self.dollar, self.begun) = (Some(key.to_owned()), true);
        }
        if self.dollar.is_some() {
            return false;
        }
        if std::mem::take(&mut self.after_end) {
            if !matches!(key, "if" | "loop") {
                self.open.pop();
            }
            if matches!(key, "if" | "loop" | "case") {
                return false;
            }
        }
        let after_heading = std::mem::take(&mut self.after_heading);
        match key {
            // A routine in Java or C has no END, and nor has one of the library.
            "language" | "external" if after_heading => _ = self.open.pop(),
            _ if after_heading && token.kind == Kind::Text => _ = self.open.pop(),
            "compound" if !self.begun => self.push(false),
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            "procedure" | "function" | "package" => self.in_heading = true,
            "body" if !self.begun => self.in_heading = true,
            "is" | "as" if self.in_heading && self.parentheses == 0 => {
                (self.in_heading, self.after_heading) = (false, true);
                self.push(true);
            }
            "declare" if self.open.last() != Some(&true) => self.push(true),
            "begin" => match self.open.last_mut() {
                Some(waiting @ true) => *waiting = false,
                _ => self.push(false),
            },
            "case" => self.push(false),
            "end" => self.after_end = true,
            ";" => {
                let declaration = std::mem::take(&mut self.in_heading);
                return self.open.is_empty() && (self.begun || declaration);
            }
            _ => {}
        }
        false
    }

    fn push(&mut self, waits_for_begin: bool) {
        self.open.push(waits_for_begin);
        self.begun = true;
    }
}
