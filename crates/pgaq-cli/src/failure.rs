//! Turns an error into the one message that a failed command prints.

use std::fmt;
use std::process::ExitCode;

use tokio_postgres::error::DbError;

use crate::output::note;

/// What the server said, if the error came from there.
pub fn from_server(error: &anyhow::Error) -> Option<&DbError> {
    error.chain().find_map(|cause| cause.downcast_ref())
}

/// A signal ended the command before its work was done.
#[derive(Debug)]
pub struct Interrupted;

impl std::error::Error for Interrupted {}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

/// Says what went wrong, and gives the exit status for it.
pub fn report(error: &anyhow::Error) -> ExitCode {
    explain(error);
    ExitCode::from(if error.is::<Interrupted>() { 130 } else { 1 })
}

/// Prints the causes on one line, then the server's detail and hint.
fn explain(error: &anyhow::Error) {
    let server = from_server(error);
    let mut line = String::from("error");
    for cause in error.chain() {
        // The driver's own text for a server error is just "db error".
        let driver = cause.downcast_ref::<tokio_postgres::Error>();
        if cause.is::<DbError>() || driver.is_some_and(|error| error.as_db_error().is_some()) {
            break;
        }
        add(&mut line, &cause.to_string());
    }
    let library = error
        .chain()
        .find_map(|cause| cause.downcast_ref::<pgaq::Error>());
    let (sqlstate, detail, hint) = match (server, library) {
        (Some(server), _) => {
            add(&mut line, server.message());
            let hint = library.map_or(server.hint(), pgaq::Error::hint);
            (Some(server.code().code()), server.detail(), hint)
        }
        (None, Some(library)) => (library.sqlstate(), None, library.hint()),
        (None, None) => (None, None, None),
    };
    match sqlstate {
        Some(code) => note(format_args!("{line} [{code}]")),
        None => note(&line),
    }
    for (label, text) in [("detail", detail), ("hint", hint)] {
        if let Some(text) = text.filter(|text| !line.contains(text)) {
            note(format_args!("{label}: {text}"));
        }
    }
}

/// Some errors already quote their source.
fn add(line: &mut String, cause: &str) {
    if !line.contains(cause) {
        line.push_str(": ");
        line.push_str(cause);
    }
}
