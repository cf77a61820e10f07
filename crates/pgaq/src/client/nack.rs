use std::error::Error as StdError;
use std::time::Duration;

use tokio_postgres::error::DbError;

/// Any error. `?` makes one from an error type, an `anyhow::Error` or a string.
pub type BoxError = Box<dyn StdError + Send + Sync>;

/// A delay may come from a payload or a remote server, and one that the engine refused would stop
/// the worker.
const CENTURY: Duration = Duration::from_hours(100 * 365 * 24);

/// Why a message is given back, and what is to become of it. `?` makes a [`retry`](Self::retry)
/// from any error. A delay of more than a century counts as a century.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nack {
    pub(super) action: &'static str,
    pub(super) error: Option<String>,
    pub(super) delay: Option<Duration>,
    /// The server's code, if the error came from there and nothing has been remarked on it.
    sqlstate: Option<String>,
}

impl Nack {
    /// A failed attempt. The message comes back after the queue's retry delay.
    pub fn retry(error: impl Into<BoxError>) -> Self {
        let error = error.into();
        Self {
            action: "retry",
            error: Some(storable(&with_causes(&*error))),
            delay: None,
            sqlstate: chain(&*error).find_map(sqlstate_of),
        }
    }

    /// A failed attempt. The message comes back after `delay`.
    pub fn retry_in(delay: Duration, error: impl Into<BoxError>) -> Self {
        Self {
            delay: Some(delay.min(CENTURY)),
            ..Self::retry(error)
        }
    }

    /// The message goes to the exception queue now.
    pub fn give_up(error: impl Into<BoxError>) -> Self {
        Self {
            action: "give_up",
            ..Self::retry(error)
        }
    }

    /// No attempt at all. The message comes back after `delay`.
    pub fn snooze(delay: Duration) -> Self {
        Self {
            action: "snooze",
            error: None,
            delay: Some(delay.min(CENTURY)),
            sqlstate: None,
        }
    }

    pub(crate) fn sqlstate(&self) -> Option<&str> {
        self.sqlstate.as_deref()
    }

    /// Adds to the text what is known of its SQLSTATE.
    pub(crate) fn remark(self, remark: &str) -> Self {
        Self {
            error: self.error.map(|error| format!("{error} ({remark})")),
            sqlstate: None,
            ..self
        }
    }

    pub(crate) fn gives_up(&self) -> bool {
        self.action == "give_up"
    }

    /// The text that is recorded; a snooze has none.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}

impl<E: Into<BoxError>> From<E> for Nack {
    fn from(error: E) -> Self {
        Self::retry(error)
    }
}

/// An error, and then its causes.
fn chain<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&cause| cause.source())
}

/// An error's own text often says little: tokio-postgres's is "db error".
fn with_causes(error: &(dyn StdError + 'static)) -> String {
    let mut text = error.to_string();
    for (effect, cause) in chain(error).zip(chain(error).skip(1)) {
        // The text of one of pgaq's errors is complete, also where anyhow hides its type.
        let refusal = cause.downcast_ref::<DbError>();
        if effect.is::<crate::Error>() || refusal.is_some_and(|it| text.ends_with(it.message())) {
            break;
        }
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

fn sqlstate_of(error: &(dyn StdError + 'static)) -> Option<String> {
    #[cfg(feature = "sqlx")]
    if let Some(error) = error.downcast_ref::<sqlx::Error>() {
        return Some(error.as_database_error()?.code()?.into_owned());
    }
    let code = match error.downcast_ref::<DbError>() {
        Some(refusal) => refusal.code().code(),
        None => error.downcast_ref::<crate::Error>()?.sqlstate()?,
    };
    Some(code.to_owned())
}

/// PostgreSQL's text cannot hold a NUL, and the server keeps only the start of a long error.
pub(super) fn storable(error: &str) -> String {
    error[..error.floor_char_boundary(32_000)].replace('\0', "\u{fffd}")
}
