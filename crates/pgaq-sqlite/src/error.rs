use rusqlite::ErrorCode;

/// The result of everything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Whatever it was, the transaction that met it has changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A rule of pgaq's was broken.
    #[error("{message} [{code}]")]
    Refused {
        /// The SQLSTATE that a server gives for the same thing, such as `AQ201` for a full ring.
        code: String,
        /// What was wrong.
        message: String,
    },
    /// SQLite could not use the file.
    #[error("{}", explain(.0))]
    File(#[source] rusqlite::Error),
    /// The file, or a reader's lock beside it, could not be opened.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The server behind a link failed or refused.
    #[error(transparent)]
    Server(#[from] pgaq::Error),
}

impl Error {
    pub(crate) fn refused(code: &str, message: impl Into<String>) -> Self {
        let (code, message) = (code.to_owned(), message.into());
        Self::Refused { code, message }
    }

    /// The SQLSTATE, if a rule was broken here or the server gave one.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Refused { code, .. } => Some(code),
            Self::Server(error) => error.sqlstate(),
            Self::File(_) | Self::Io(_) => None,
        }
    }

    /// Whether another connection had the file locked, so that trying again may work.
    pub fn is_locked(&self) -> bool {
        matches!(self, Self::File(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }
}

impl From<rusqlite::Error> for Error {
    /// The triggers raise texts such as "AQ201: the ring is full".
    fn from(error: rusqlite::Error) -> Self {
        match error.to_string().split_once(": ") {
            Some((code, message)) if code.starts_with("AQ") => Self::refused(code, message),
            _ => Self::File(error),
        }
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Server(error.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::refused("AQ005", error.to_string())
    }
}

/// What is wrong with the file itself, as opposed to a statement.
pub(crate) fn trouble_with_file(error: &rusqlite::Error) -> Option<&'static str> {
    Some(match error.sqlite_error_code()? {
        ErrorCode::DatabaseBusy => "the file is locked by another program's transaction",
        ErrorCode::ReadOnly => "the file or its folder is read-only",
        ErrorCode::DiskFull => "the file cannot grow, as its disk is full",
        ErrorCode::DatabaseCorrupt => "the file is corrupt; restore it, or try sqlite3's .recover",
        ErrorCode::NotADatabase => "the file is not a SQLite database, or is encrypted",
        ErrorCode::CannotOpen => "the file or its journal cannot be opened",
        ErrorCode::SystemIoFailure => "the file cannot be read or written; its disk may be full",
        _ => return None,
    })
}

fn explain(error: &rusqlite::Error) -> String {
    trouble_with_file(error).map_or_else(|| error.to_string(), str::to_owned)
}
