//! What the converter gives back.

use std::fmt::Write;
use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Severity};

/// The kinds of object, in the order of the summary.
const KINDS: [&str; 8] = [
    "routine",
    "trigger",
    "package",
    "package body",
    "type",
    "table or view",
    "block",
    "other statement",
];

/// A converted script.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conversion {
    /// The script for psql, with LF line ends.
    pub script: String,
    /// The findings, by file and line.
    pub diagnostics: Vec<Diagnostic>,
    /// Each routine, definition and statement of the input, by file and line.
    pub objects: Vec<Object>,
}

/// Something in the input, and how it fared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object {
    /// Such as `routine`, `trigger` or `block`. A package's routines are listed each by itself.
    pub kind: &'static str,
    /// Empty if it has none.
    pub name: String,
    /// The file, if the script was read from one.
    pub file: Option<PathBuf>,
    /// Its first line.
    pub line: usize,
    /// Its last line.
    pub last_line: usize,
    /// It names `DBMS_AQ` or `DBMS_AQADM`.
    pub uses_queues: bool,
    /// The gravest of its findings.
    pub worst: Option<Severity>,
}

impl Object {
    pub(crate) fn is_routine(&self) -> bool {
        self.kind == "routine" || self.kind == "trigger"
    }
}

impl Conversion {
    /// Whether everything was converted.
    pub fn is_complete(&self) -> bool {
        (self.diagnostics.iter()).all(|found| found.severity < Severity::Error)
    }

    /// What converted, what needs a look and what is left: a table of counts, and then a line for
    /// each object of the last two.
    pub fn summary(&self) -> String {
        let mut text = format!(
            "{:<26}{:>10}{:>14}{:>6}\n",
            "", "converted", "needs a look", "left"
        );
        let mut row = |label: &str, is_counted: &dyn Fn(&Object) -> bool| {
            let count = |fares: fn(Option<Severity>) -> bool| {
                self.objects
                    .iter()
                    .filter(|it| is_counted(it) && fares(it.worst))
                    .count()
            };
            let counts = [
                count(|worst| worst < Some(Severity::Warning)),
                count(|worst| worst == Some(Severity::Warning)),
                count(|worst| worst == Some(Severity::Error)),
            ];
            if counts != [0; 3] {
                _ = writeln!(
                    text,
                    "{label:<26}{:>10}{:>14}{:>6}",
                    counts[0], counts[1], counts[2]
                );
            }
        };
        KINDS
            .iter()
            .for_each(|&kind| row(kind, &|object| object.kind == kind));
        row("routine or trigger with AQ", &|object| {
            object.is_routine() && object.uses_queues
        });
        for (heading, severity) in [
            ("Left", Severity::Error),
            ("Needs a look", Severity::Warning),
        ] {
            let objects: Vec<&Object> = self
                .objects
                .iter()
                .filter(|object| object.worst == Some(severity))
                .collect();
            if !objects.is_empty() {
                let lines: usize = objects
                    .iter()
                    .filter(|it| !it.kind.starts_with("package"))
                    .map(|it| it.last_line + 1 - it.line.min(it.last_line))
                    .sum();
                _ = writeln!(text, "\n{heading} ({lines} lines of source):");
                objects
                    .iter()
                    .for_each(|object| _ = writeln!(text, "  {}", described(object)));
            }
        }
        text
    }
}

fn described(object: &Object) -> String {
    let place = object
        .file
        .as_ref()
        .map_or("line ".to_owned(), |file| format!("{}:", file.display()));
    let queues = if object.uses_queues { " (uses AQ)" } else { "" };
    format!(
        "{place}{}: {}{queues}",
        object.line,
        format!("{} {}", object.kind, object.name).trim_end()
    )
}
