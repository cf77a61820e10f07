use std::error::Error;
use std::fmt;

use tokio_postgres::error::SqlState;

use super::handshake::{Disagreement, is_broken};

/// Why no connection was made. Its text gives the cause for each host, and never a password.
#[derive(Debug)]
pub struct ConnectError(Kind);

#[derive(Debug)]
enum Kind {
    Settings(String),
    /// What each host said, by its name.
    Hosts(Vec<(String, Failure)>),
}

/// Why one host gave no connection.
#[derive(Debug)]
pub(super) enum Failure {
    Driver(tokio_postgres::Error),
    /// Its name has no address.
    Lookup(std::io::Error),
    TimedOut(std::time::Duration),
    /// It is up, but is not what `target_session_attrs` asks for.
    Unsuitable(&'static str),
}

impl ConnectError {
    pub(super) fn settings(problem: impl Into<String>) -> Self {
        Self(Kind::Settings(problem.into()))
    }

    pub(super) fn hosts(failures: Vec<(String, Failure)>) -> Self {
        Self(Kind::Hosts(failures))
    }

    /// The SQLSTATE, if a server refused the connection.
    pub fn code(&self) -> Option<&SqlState> {
        self.failures().find_map(Failure::code)
    }

    /// Whether the same settings may work later: a server is down, starting, full or read-only.
    pub fn is_transient(&self) -> bool {
        self.failures().any(|failure| match failure.code() {
            Some(code) => ["08", "53", "57"].contains(&&code.code()[..2]),
            None => !failure.is_refusal(),
        })
    }

    /// The first refusal by a server, or else `self`.
    pub(super) fn into_refusal(self) -> Result<tokio_postgres::Error, Self> {
        match self.0 {
            Kind::Hosts(mut failures) => {
                let refusal = failures.iter().position(|(_, f)| f.code().is_some());
                match refusal.map(|index| failures.swap_remove(index)) {
                    Some((_, Failure::Driver(error))) => Ok(error),
                    _ => Err(Self::hosts(failures)),
                }
            }
            settings => Err(Self(settings)),
        }
    }

    fn failures(&self) -> impl Iterator<Item = &Failure> {
        let failures = match &self.0 {
            Kind::Settings(_) => &[][..],
            Kind::Hosts(failures) => failures,
        };
        failures.iter().map(|(_, failure)| failure)
    }
}

impl Failure {
    pub(super) fn code(&self) -> Option<&SqlState> {
        match self {
            Self::Driver(error) => error.code(),
            _ => None,
        }
    }

    /// Whether the server was reached and the two sides disagreed, over a login or over TLS.
    pub(super) fn is_refusal(&self) -> bool {
        let Self::Driver(error) = self else {
            return false;
        };
        match error.source().map(|c| c.downcast_ref::<std::io::Error>()) {
            // Under TLS 1.3, a server rejects the client's certificate after the handshake.
            Some(Some(io)) => match io.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(tls) => !is_broken(tls),
                None => io.kind() == std::io::ErrorKind::InvalidData,
            },
            Some(None) => true,
            None => false,
        }
    }

    /// Whether the two sides could not agree on TLS.
    pub(super) fn is_handshake(&self) -> bool {
        matches!(self, Self::Driver(error) if error.source().is_some_and(|c| c.is::<Disagreement>()))
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Driver(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // The driver's own text is only a category, such as "db error".
            Self::Driver(error) => match (error.as_db_error(), error.source()) {
                (Some(refusal), _) => f.write_str(refusal.message()),
                (None, Some(cause)) => write!(f, "{cause}"),
                (None, None) => write!(f, "{error}"),
            },
            Self::Lookup(error) => write!(f, "{error}"),
            Self::TimedOut(limit) => write!(f, "no answer in {} s", limit.as_secs()),
            Self::Unsuitable(reason) => f.write_str(reason),
        }
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Settings(problem) => write!(f, "bad connection settings: {problem}"),
            Kind::Hosts(failures) => {
                let mut lead = "cannot connect to PostgreSQL";
                for (host, failure) in failures {
                    write!(f, "{lead} at {host}: {failure}")?;
                    lead = "; nor";
                }
                Ok(())
            }
        }
    }
}

impl Error for ConnectError {}
