//! The last pass: from the plans to one script for psql.

mod administration;
pub(crate) mod body;
mod command;
mod guard;
mod items;
mod routine;
mod sequence;
mod transaction;

use std::collections::{BTreeSet, HashMap};

use self::command::{Session, transaction_statement};
use self::transaction::Role;
use crate::conversion::{Conversion, Object};
use crate::diagnostic::{Diagnostic, Severity};
use crate::options::Options;
use crate::read::code::portable_gap;
use crate::read::script::Script;
use crate::read::split::Form;
use crate::resolve::catalog::Catalog;
use crate::resolve::{Origin, Source};
use crate::spelling::{commented, literal, without_passwords};
use crate::syntax::Tree;
use crate::translate::Output;
use crate::translate::jobs::Job;

/// A converted unit.
struct Piece<'a> {
    source: &'a Source,
    /// What psql must run in front of it, outside any transaction.
    prelude: String,
    text: String,
    role: Role,
    findings: Vec<Diagnostic>,
    objects: Vec<Object>,
    /// See [`Output`].
    provides: Vec<String>,
    needs: String,
    drops: Vec<String>,
}

impl Piece<'_> {
    fn line(&self) -> usize {
        self.source.unit.code.line(0)
    }
}

pub(crate) fn write<'a>(
    catalog: &Catalog<'a>,
    scripts: &[Script],
    sources: &'a [Source],
    translated: Vec<(Job<'a>, Output)>,
    options: &'a Options,
) -> Conversion {
    let inputs = translated
        .into_iter()
        .filter(|(job, _)| job.source.origin == Origin::Input)
        .collect();
    let mut pieces = items::pieces(inputs);
    let creates_role = |source: &&Source| source.unit.code.is(0, "create role");
    let mut session = Session {
        options,
        has_many_scripts: scripts.len() > 1,
        roles: sources
            .iter()
            .filter(creates_role)
            .map(|source| source.unit.code.name(2))
            .collect(),
        binds: BTreeSet::new(),
        database: None,
        findings: Vec::new(),
    };
    for index in 0..pieces.len() {
        let previous = index.checked_sub(1).map(|before| pieces[before].source);
        session.finish(&mut pieces[index], previous);
    }
    sequence::note_replacements(&mut pieces);
    let mut pieces = sequence::in_running_order(pieces, scripts.len());
    transaction::bracket(&mut pieces);
    choose_schemas(catalog, &mut pieces);
    let tail = if let [only] = scripts { &only.tail } else { "" };
    conclude(joined(&pieces, tail), pieces, scripts)
}

impl Session<'_> {
    /// Writes a unit that only SQL*Plus knows, and makes a comment of one that has failed.
    fn finish(&mut self, piece: &mut Piece, previous: Option<&Source>) {
        let Source {
            unit, tree, script, ..
        } = piece.source;
        if previous.is_some_and(|previous| previous.script != *script) {
            self.database = None;
        }
        let written = match tree {
            Tree::Command => Some(self.command(&unit.form, &unit.code)),
            Tree::Transaction => Some(Ok(transaction_statement(&unit.code))),
            Tree::Administration => Some(self.administration(&unit.code)),
            _ => None,
        };
        if unit.code.is(0, "create user") || unit.code.is(0, "create role") {
            piece.provides.push(unit.code.name(2).to_owned());
        }
        match written {
            Some(Ok(written)) => (piece.text, piece.role) = written,
            Some(Err(failure)) => piece.findings.push(failure),
            None => {}
        }
        if unit.form == Form::Slash && previous.is_some_and(is_repeated_by_slash) {
            let message =
                "SQL*Plus runs the statement before this / a second time; the output does not";
            piece.findings.push(Diagnostic::warning(
                piece.line(),
                message,
                "if twice was meant, write it twice",
            ));
        }
        // What could not be read as SQL*Plus would is not worth a second error.
        if unit
            .findings
            .iter()
            .any(|found| found.severity == Severity::Error)
        {
            piece.findings.clear();
        }
        piece.findings.splice(
            0..0,
            unit.findings.iter().cloned().chain(self.findings.drain(..)),
        );
        // A routine that has failed stands as one that raises, unless even its text is in doubt.
        let is_error = |found: &&Diagnostic| found.severity == Severity::Error;
        let stands = !piece.text.is_empty() && piece.objects.iter().any(Object::is_routine)
            || matches!(tree, Tree::Package(_));
        let failure = unit.findings.iter().find(is_error).or(piece
            .findings
            .iter()
            .find(is_error)
            .filter(|_| !stands));
        if let Some(failure) = failure {
            let rest = match &unit.form {
                Form::Command("connect", _) => "CONNECT".to_owned(),
                Form::Command(_, rest) | Form::Opaque(rest) => {
                    format!("{}{rest}", unit.code.tokens[0].text)
                }
                _ => without_passwords(&unit.code.tokens),
            };
            (piece.text, piece.role) = (
                commented(&format!(
                    "NOT CONVERTED, line {}: {}\n{rest}",
                    failure.line, failure.message
                )),
                Role::Neutral,
            );
            piece
                .objects
                .iter_mut()
                .for_each(|object| object.worst = Some(Severity::Error));
            // Notes speak of output that is not there.
            piece
                .findings
                .retain(|found| found.severity > Severity::Note);
        }
    }
}

fn is_repeated_by_slash(source: &Source) -> bool {
    let code = &source.unit.code;
    matches!(source.tree, Tree::Sql(_))
        && code.key(code.len() - 1) == ";"
        && code.key(0) != "select"
}

/// Has psql search the schema of each unit's owner first, and the other owners' after its own.
/// A routine keeps the path that it was created with.
fn choose_schemas<'a>(catalog: &Catalog<'a>, pieces: &mut [Piece<'a>]) {
    let owner_of = |piece: &Piece<'a>| catalog.scope_of(piece.source).owner.clone();
    let runs_something = |piece: &Piece| {
        piece
            .text
            .lines()
            .any(|line| !line.starts_with("--") && !line.starts_with('\\'))
    };
    let owners: BTreeSet<String> = pieces
        .iter()
        .filter(|piece| !piece.provides.is_empty())
        .filter_map(owner_of)
        .collect();
    let others: String = owners
        .iter()
        .map(|owner| format!(", {}", literal(owner)))
        .collect();
    let mut current = None;
    for piece in pieces {
        if piece.text.starts_with("\\connect") {
            current = None;
        }
        // An owner who defines nothing here needs no schema, unless another script made one.
        let owner = owner_of(piece);
        let needs_path = owner.is_some()
            || current.is_some()
            || !owners.is_empty()
            || piece.text.contains("search_path FROM CURRENT");
        if needs_path && runs_something(piece) && current.as_ref() != Some(&owner) {
            let first = owner.as_deref().map_or("NULL".to_owned(), literal);
            let create = owner
                .as_ref()
                .filter(|&owner| owners.contains(owner))
                .map_or(String::new(), |_| {
                    format!("CALL sys.create_owner({first});\n")
                });
            piece.prelude = format!("{create}CALL sys.use_schemas({first}{others});\n");
            current = Some(owner);
        }
    }
}

/// The pieces in their layout. One that must end its line ends with a line break.
fn joined(pieces: &[Piece], tail: &str) -> String {
    let (mut script, mut line_owed, mut file) = (
        String::new(),
        false,
        pieces.first().map(|first| &first.source.unit.file),
    );
    let is_one_file = pieces
        .iter()
        .all(|piece| Some(&piece.source.unit.file) == file);
    file = file.filter(|_| is_one_file);
    let mut add = |gap: &str, text: &str| {
        // The line of a `/` goes with it.
        let gap = if text.is_empty() { gap.trim_end() } else { gap };
        if gap.is_empty() && text.is_empty() {
            return;
        }
        if line_owed && !gap.trim_start_matches([' ', '\t']).starts_with('\n') {
            script.push('\n');
        }
        script += gap;
        script += text.strip_suffix('\n').unwrap_or(text);
        line_owed = text.ends_with('\n') || text.is_empty();
    };
    for piece in pieces {
        let unit = &piece.source.unit;
        if file.replace(&unit.file) != Some(&unit.file) {
            add(
                "\n\n",
                &commented(&format!(
                    "From {}",
                    unit.file
                        .as_deref()
                        .map_or(String::new(), |file| file.display().to_string())
                )),
            );
        }
        add(
            &unit.code.gap(0),
            &format!("{}{}", piece.prelude, piece.text),
        );
    }
    add(&portable_gap(tail), "");
    if script.is_empty() {
        script
    } else {
        script + "\n"
    }
}

fn conclude(script: String, pieces: Vec<Piece>, scripts: &[Script]) -> Conversion {
    let mut diagnostics: Vec<Diagnostic> = scripts
        .iter()
        .filter_map(|script| script.failure.clone())
        .collect();
    let mut objects = Vec::new();
    for piece in pieces {
        let file = piece.source.unit.file.as_deref();
        diagnostics.extend(piece.findings.into_iter().map(|found| found.in_file(file)));
        objects.extend(piece.objects);
    }
    diagnostics.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    objects.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    let mut seen = HashMap::new();
    diagnostics.retain(|found| {
        seen.insert((found.file.clone(), found.line, found.message.clone()), ())
            .is_none()
    });
    Conversion {
        script,
        diagnostics,
        objects,
    }
}
