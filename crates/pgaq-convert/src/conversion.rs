//! What the converter gives back.

use crate::diagnostic::{Diagnostic, Severity};

/// A converted script.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conversion {
    /// The script for psql, with LF line ends.
    pub script: String,
    /// The findings, by line.
    pub diagnostics: Vec<Diagnostic>,
}

impl Conversion {
    /// Whether every statement was converted.
    pub fn is_complete(&self) -> bool {
        (self.diagnostics.iter()).all(|found| found.severity < Severity::Error)
    }
}
