//! Converts a script unit by unit.

mod command;
mod comment;
mod definition;
mod link;
mod sql;
mod transaction;

use std::collections::{BTreeMap, BTreeSet};

use self::comment::{commented, without_passwords};
use self::transaction::{Piece, Role};
use crate::conversion::Conversion;
use crate::diagnostic::{Diagnostic, ORA2PG, Severity};
use crate::model::catalog::Catalog;
use crate::options::Options;
use crate::plsql::{Binds, Rewriter};
use crate::read::code::{Code, portable_gap};
use crate::read::split::{CREATE_OPTIONS, Form, Unit, split};
use crate::read::token::{Kind, Token};

/// A routine may call one that is defined after it, so each pass starts from what the last one
/// learnt. Nearly always the second learns nothing new.
const MAX_PASSES: usize = 12;

pub(crate) fn convert(source: &str, options: &Options) -> Conversion {
    let source = normalized(source);
    let (units, tail) = split(&source);
    let context: Vec<Vec<Unit>> = (options.context.iter())
        .map(|other| split(&normalized(other)).0)
        .collect();
    let mut catalog = Catalog::default();
    for pass in 1.. {
        let known = catalog.clone();
        for units in &context {
            Script::new(options, &mut catalog).run(units, "");
        }
        let mut conversion = Script::new(options, &mut catalog).run(&units, tail);
        if catalog != known && pass == MAX_PASSES {
            conversion.diagnostics.push(Diagnostic::error(
                1,
                format!("routines call later ones more than {MAX_PASSES} deep"),
                "define each routine before its callers",
            ));
        }
        if catalog == known || pass == MAX_PASSES {
            return conversion;
        }
    }
    unreachable!("the last pass returns")
}

/// Without a byte order mark, the end-of-file mark of DOS, or carriage returns.
fn normalized(source: &str) -> String {
    let text = source
        .trim_start_matches('\u{feff}')
        .trim_end_matches('\u{1a}');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The one SQL statement in the string of an `EXECUTE IMMEDIATE`, if it converts, and whether
/// it is DDL.
fn embedded(text: &str, catalog: &mut Catalog) -> Option<(String, bool)> {
    let (units, _) = split(text);
    let [
        unit @ Unit {
            form: Form::Sql, ..
        },
    ] = &units[..]
    else {
        return None;
    };
    let options = Options::default();
    let mut script = Script::new(&options, catalog);
    script.substitutes = None;
    let piece = script.unit(unit);
    let fits = matches!(piece.role, Role::Definition | Role::Work | Role::Neutral)
        && unit.tokens[0].key != "call"
        && script
            .diagnostics
            .iter()
            .all(|d| d.severity < Severity::Error);
    let sql = piece.text.trim_end_matches(';').to_owned();
    fits.then_some((sql, piece.role == Role::Definition))
}

struct Script<'a> {
    options: &'a Options,
    catalog: &'a mut Catalog,
    diagnostics: Vec<Diagnostic>,
    binds: Binds,
    /// The alias of the last `CONNECT`.
    database: Option<String>,
    /// The owner that each object was defined under.
    owners: BTreeMap<String, String>,
    /// The types defined since the script began or dropped them.
    types: BTreeSet<String>,
    /// The routines defined since the script began.
    routines: BTreeSet<String>,
    /// The substitution variables that have a value; `None` under `SET DEFINE OFF`.
    substitutes: Option<BTreeSet<String>>,
}

impl<'a> Script<'a> {
    fn new(options: &'a Options, catalog: &'a mut Catalog) -> Self {
        Self {
            options,
            catalog,
            diagnostics: Vec::new(),
            binds: Binds::new(),
            database: None,
            owners: BTreeMap::new(),
            types: BTreeSet::new(),
            routines: BTreeSet::new(),
            substitutes: Some(BTreeSet::new()),
        }
    }

    fn run(mut self, units: &[Unit], tail: &str) -> Conversion {
        let mut pieces: Vec<Piece> = Vec::new();
        for (n, unit) in units.iter().enumerate() {
            let repeats = |last: &Unit| {
                let first = &*last.tokens[0].key;
                last.form == Form::Sql
                    && last.tokens.last().is_some_and(|token| token.key == ";")
                    && matches!(first, "insert" | "update" | "delete" | "merge")
            };
            if unit.form == Form::Slash && n > 0 && repeats(&units[n - 1]) {
                self.diagnostics.push(Diagnostic::warning(
                    unit.tokens[0].line,
                    "SQL*Plus runs the statement before this / a second time; the output does not",
                    "if twice was meant, write it twice",
                ));
            }
            pieces.push(self.unit(unit));
        }
        transaction::bracket(&mut pieces, &mut self.diagnostics);
        self.diagnostics.sort_by_key(|found| found.line);
        self.diagnostics.dedup();
        Conversion {
            script: joined(&pieces, tail),
            diagnostics: self.diagnostics,
        }
    }

    fn unit(&mut self, unit: &Unit) -> Piece {
        let (first, before) = (&unit.tokens[0], self.diagnostics.len());
        let (mut text, mut role) = match &unit.form {
            Form::Slash => (String::new(), Role::Neutral),
            Form::Command(name, argument) => self.command(first, name, argument),
            _ => self.code(unit).unwrap_or_else(|error| {
                self.diagnostics.push(error);
                (String::new(), Role::Neutral)
            }),
        };
        let found = &self.diagnostics[before..];
        if let Some(error) = found.iter().find(|d| d.severity == Severity::Error) {
            let heading = format!("NOT CONVERTED, line {}: {}", error.line, error.message);
            let rest = if matches!(unit.form, Form::Command(..)) {
                text
            } else {
                without_passwords(&unit.tokens)
            };
            (text, role) = (commented(&format!("{heading}\n{rest}")), Role::Neutral);
            // Notes speak of output that is not there.
            let kept = self.diagnostics.split_off(before).into_iter();
            (self.diagnostics).extend(kept.filter(|d| d.severity > Severity::Note));
        }
        Piece {
            gap: portable_gap(&first.gap),
            line: first.line,
            text,
            role,
        }
    }

    fn code(&mut self, unit: &Unit) -> Result<(String, Role), Diagnostic> {
        let mut tokens = unit.tokens.clone();
        let is_statement = unit.form != Form::Program;
        if let Some(last) = tokens.last().filter(|last| is_statement && last.key != ";") {
            tokens.push(Token {
                kind: Kind::Symbol,
                gap: String::new(),
                text: ";".to_owned(),
                key: ";".to_owned(),
                line: last.line,
            });
        }
        let code = Code::new(&tokens)?;
        self.check_substitution(&code);
        let object = (1..).find(|&at| !CREATE_OPTIONS.contains(&code.key(at)));
        let object = object.filter(|_| code.key(0) == "create").unwrap_or(0);
        self.check_owner(&code, object);
        if let Some(converted) = self.administration(&code, object) {
            return converted;
        }
        let redefines = self.redefines(&code, object);
        let mut rewriter = Rewriter::new(code, self.catalog, &self.binds, embedded);
        let role = match (&unit.form, rewriter.code.key(object)) {
            (Form::Execute, _) => rewriter.execute_command(1).map(Role::of),
            (Form::Sql, "call") => rewriter.execute_command(0).map(Role::of),
            (Form::Sql, _) => Ok(sql::statement(&mut rewriter, object, redefines)),
            (_, "procedure" | "function") => {
                (rewriter.routine(object, &mut self.routines)).map(|()| Role::Definition)
            }
            (_, kind @ ("package" | "trigger" | "type")) => {
                Err(not_a_routine(kind, rewriter.code.line(0)))
            }
            _ => rewriter.anonymous_block().map(Role::of),
        };
        self.diagnostics.append(&mut rewriter.diagnostics);
        Ok((rewriter.code.render(0..rewriter.code.len()), role?))
    }

    /// Whether this is `CREATE OR REPLACE TYPE` of a type that the script has just made.
    fn redefines(&mut self, code: &Code, object: usize) -> bool {
        let name = |at: usize| code.name(code.path_end(at).saturating_sub(1)).to_owned();
        if code.is(0, "drop type") {
            self.types.remove(&name(2));
        }
        let defines = object > 0 && code.key(object) == "type" && code.has("as");
        defines && !self.types.insert(name(object + 1))
    }

    /// Owners are dropped from names, so two objects must not differ by their owner alone.
    fn check_owner(&mut self, code: &Code, object: usize) {
        if object == 0 || code.path_end(object + 1) != object + 4 || code.has("plpgsql") {
            return;
        }
        let (owner, name) = (code.name(object + 1), code.name(object + 3));
        let key = format!("{} {name}", code.key(object));
        if let Some(other) = self
            .owners
            .insert(key, owner.to_owned())
            .filter(|o| o != owner)
        {
            self.diagnostics.push(Diagnostic::error(
                code.line(object),
                format!(
                    "{owner}.{name} and {other}.{name} would be one object: owners are dropped"
                ),
                "rename one, or keep only one if they are the same",
            ));
        }
    }
}

fn not_a_routine(kind: &str, line: usize) -> Diagnostic {
    let (what, remedy) = match kind {
        "package" => (
            "a package",
            "paste its procedures and functions in by themselves, or ",
        ),
        "trigger" => ("a trigger", ""),
        _ => ("a type body", ""),
    };
    Diagnostic::error(
        line,
        format!("{what} is not converted"),
        &format!("{remedy}{ORA2PG}"),
    )
}

/// The pieces in their layout. One that must end its line ends with a line break.
fn joined(pieces: &[Piece], tail: &str) -> String {
    let mut script = String::new();
    let mut line_owed = false;
    let tail = portable_gap(tail);
    let parts = pieces.iter().map(|piece| (&*piece.gap, &*piece.text));
    for (gap, text) in parts.chain([(&*tail, "")]) {
        // The line of a `/` goes with it.
        let gap = if text.is_empty() { gap.trim_end() } else { gap };
        if gap.is_empty() && text.is_empty() {
            continue;
        }
        if line_owed && !gap.trim_start_matches([' ', '\t']).starts_with('\n') {
            script.push('\n');
        }
        script += gap;
        script += text.strip_suffix('\n').unwrap_or(text);
        line_owed = text.ends_with('\n') || text.is_empty();
    }
    if !script.is_empty() {
        script.push('\n');
    }
    script
}
