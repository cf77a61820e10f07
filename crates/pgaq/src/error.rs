use std::error::Error as StdError;
use std::fmt;
use std::panic::AssertUnwindSafe;

use deadpool_postgres::PoolError;
use tokio_postgres::error::DbError;

use crate::connect::ConnectError;

/// The result of a call to pgaq.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its text is one complete sentence, which may be in the server's language:
/// decide by [`kind`](Self::kind) or [`sqlstate`](Self::sqlstate).
///
/// Its [`source`](StdError::source) is the error that it was made from. If the server refused a
/// statement of tokio-postgres or `postgres`, that is a [`DbError`], with every field that the
/// server sent.
#[derive(Debug)]
pub struct Error(Box<Inner>);

#[derive(Debug)]
struct Inner {
    kind: ErrorKind,
    message: String,
    sqlstate: Option<String>,
    detail: Option<String>,
    hint: Option<String>,
    transient: bool,
    /// It is only ever read, so it need not keep an `Error` from crossing `catch_unwind`.
    source: AssertUnwindSafe<Option<Box<dyn StdError + Send + Sync>>>,
}

/// The causes that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The database was not reached, or the connection was lost.
    Connection,
    /// pgaq is not installed in the database, or is older there than this program.
    NotInstalled,
    /// The database has a later release of pgaq than this program.
    SchemaNewer,
    /// No queue has that name.
    UnknownQueue,
    /// A queue of that name exists.
    QueueExists,
    /// The queue is stopped in that direction.
    Stopped,
    /// A payload does not fit its type.
    Payload,
    /// An argument is wrong, or past a limit.
    InvalidArgument,
    /// The role lacks a right.
    PermissionDenied,
    /// The ring has no room until its slowest reader moves on.
    Full,
    /// Any other cause.
    Other,
}

impl ErrorKind {
    fn of(sqlstate: &str) -> Self {
        match sqlstate {
            "AQ001" => Self::UnknownQueue,
            "AQ002" => Self::QueueExists,
            "AQ003" | "AQ004" => Self::Stopped,
            "AQ005" => Self::Payload,
            "AQ006" | "AQ007" => Self::InvalidArgument,
            "AQ020" => Self::NotInstalled,
            "AQ021" => Self::SchemaNewer,
            "AQ201" => Self::Full,
            "42501" => Self::PermissionDenied,
            code if code.starts_with("08") || code.starts_with("57P") => Self::Connection,
            _ => Self::Other,
        }
    }
}

/// The server's setting that can end a statement or a connection with this SQLSTATE. The server's
/// own text may be in any language, and does not spell it.
pub(crate) fn timeout_setting(sqlstate: &str) -> Option<&'static str> {
    match sqlstate {
        "25P03" => Some("idle_in_transaction_session_timeout"),
        "25P04" => Some("transaction_timeout"),
        "55P03" => Some("lock_timeout"),
        "57014" => Some("statement_timeout"),
        "57P05" => Some("idle_session_timeout"),
        _ => None,
    }
}

impl Error {
    /// An error that did not come from the server.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            sqlstate: None,
            detail: None,
            hint: None,
            transient: kind == ErrorKind::Connection,
            source: AssertUnwindSafe(None),
        }))
    }

    /// An error that the server raised. The SQLSTATE decides its kind, and whether it is transient.
    pub fn from_server(sqlstate: &str, message: &str, hint: Option<&str>) -> Self {
        let mut error = Self::new(ErrorKind::of(sqlstate), message);
        // Rolled back, out of resources, a lock not had, cancelled, or a primary that stepped down.
        error.0.transient |= ["40", "53", "55P03", "57014", "25006", "25P03", "25P04"]
            .iter()
            .any(|class| sqlstate.starts_with(class));
        error.0.sqlstate = Some(sqlstate.to_owned());
        error.0.hint = hint.map(String::from);
        error
    }

    /// Adds what the user can do about it.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds the server's detail.
    #[must_use]
    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.0.detail = Some(detail.into());
        self
    }

    /// Keeps the error that this one was made from, as its [`source`](StdError::source).
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        self.0.source = AssertUnwindSafe(Some(source.into()));
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The server's code for the cause, such as `AQ001`.
    pub fn sqlstate(&self) -> Option<&str> {
        self.0.sqlstate.as_deref()
    }

    /// What the server added to its message, such as the value that broke a constraint.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Whether the same call may work later, on a new connection.
    pub fn is_transient(&self) -> bool {
        self.0.transient
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

fn refused(refusal: &DbError) -> Error {
    let error = Error::from_server(refusal.code().code(), refusal.message(), refusal.hint());
    let error = refusal.detail().into_iter().fold(error, Error::with_detail);
    error.with_source(refusal.clone())
}

impl From<&tokio_postgres::Error> for Error {
    fn from(error: &tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            return refused(refusal);
        }
        // The driver's own text is only a category, such as "error communicating with the server".
        let (lost, message) = match error.source() {
            Some(cause) => (cause.is::<std::io::Error>(), format!("{error}: {cause}")),
            None => (error.is_closed(), error.to_string()),
        };
        let kind = if lost {
            ErrorKind::Connection
        } else {
            ErrorKind::Other
        };
        Self::new(kind, message)
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.as_db_error() {
            Some(refusal) => refused(refusal),
            None => Self::from(&error).with_source(error),
        }
    }
}

impl From<ConnectError> for Error {
    fn from(cause: ConnectError) -> Self {
        let mut error = Self::new(ErrorKind::Connection, cause.to_string());
        error.0.sqlstate = cause.code().map(|code| code.code().to_owned());
        error.0.transient = cause.is_transient();
        error.with_source(cause)
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => error.into(),
            other => Self::new(ErrorKind::Connection, other.to_string()).with_source(other),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(ErrorKind::Payload, error.to_string()).with_source(error)
    }
}
