//! What the converter has to say about a script.

use std::fmt;
use std::path::{Path, PathBuf};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The output differs in form and means the same.
    Note,
    /// The output runs, and may behave differently.
    Warning,
    /// Something was not converted. The output has it as a comment, and a routine as one that
    /// raises.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// A finding on one line of the script.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The line of the input, from 1.
    pub line: usize,
    /// What was found.
    pub message: String,
    /// What to do about it. Every error has one.
    pub remedy: Option<String>,
    /// The file, if the script was read from one.
    pub file: Option<PathBuf>,
}

/// The remedy for whatever is ordinary PL/SQL and no business of a queue converter.
pub(crate) const BY_HAND: &str = "rewrite it by hand, or with ora2pg";

impl Diagnostic {
    pub(crate) fn error(line: usize, message: impl Into<String>, remedy: &str) -> Self {
        Self {
            severity: Severity::Error,
            ..Self::warning(line, message, remedy)
        }
    }

    pub(crate) fn warning(line: usize, message: impl Into<String>, remedy: &str) -> Self {
        Self {
            severity: Severity::Warning,
            remedy: Some(remedy.to_owned()),
            ..Self::note(line, message)
        }
    }

    pub(crate) fn note(line: usize, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Note,
            line,
            message: message.into(),
            remedy: None,
            file: None,
        }
    }

    /// Names its file, unless it has one.
    pub(crate) fn in_file(self, file: Option<&Path>) -> Self {
        Self {
            file: self.file.or(file.map(Path::to_owned)),
            ..self
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}: {}", self.line, self.severity, self.message)?;
        match &self.remedy {
            Some(remedy) => write!(f, "\n  remedy: {remedy}"),
            None => Ok(()),
        }
    }
}
