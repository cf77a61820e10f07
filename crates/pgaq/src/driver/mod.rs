//! Run pgaq on a database driver of your choice.
//!
//! pgaq asks one thing of a driver: to run a statement with parameters and give back its rows.
//! Values cross in PostgreSQL's binary format, so a driver needs to know none of their types.
//!
//! 1. Wrap a reference to the driver's connection in a type of your own.
//! 2. Implement [`Driver`] for it, or [`BlockingDriver`] if it blocks. [`encode`] gives the bytes
//!    of a parameter, and [`Row::new`] takes those of a row.
//! 3. Report a refusal with [`Error::from_server`], so that callers can tell its kind.
//! 4. If the type stands for an open transaction, implement
//!    [`client::InTransaction`](crate::client::InTransaction) or
//!    [`blocking::InTransaction`](crate::blocking::InTransaction) too. Only then can it dequeue.
//!
//! This driver logs each statement, and passes it on:
//!
//! ```
//! use pgaq::driver::{Driver, Param, Row};
//!
//! struct Logged<'a>(&'a tokio_postgres::Transaction<'a>);
//!
//! impl Driver for Logged<'_> {
//!     async fn fetch(self, sql: &str, params: &[Param<'_>]) -> pgaq::Result<Vec<Row>> {
//!         println!("{sql}");
//!         let rows = self.0.query_typed(sql, params).await?;
//!         Ok(rows.into_iter().map(Row::from).collect())
//!     }
//! }
//!
//! impl pgaq::client::InTransaction for Logged<'_> {}
//! ```

#[cfg(feature = "diesel")]
mod diesel;
#[cfg(feature = "postgres")]
mod postgres;
mod row;
#[cfg(feature = "sqlx")]
mod sqlx;
mod tokio;

use bytes::BytesMut;
use postgres_types::IsNull;
pub use postgres_types::{ToSql, Type};

pub use self::row::Row;
pub(crate) use self::tokio::ReadCommitted;
use crate::{Error, ErrorKind, Result};

/// The value of a parameter and its type, which is always one of PostgreSQL's own.
pub type Param<'a> = (&'a (dyn ToSql + Sync), Type);

/// An async connection, transaction or pool. [`Queue`](crate::Queue)'s methods take any.
pub trait Driver: Send + Sized {
    /// Runs one statement, and gives all its rows.
    ///
    /// Declare the type of each parameter to the server: `sql` need not mention them all, so the
    /// server cannot infer them.
    fn fetch(self, sql: &str, params: &[Param]) -> impl Future<Output = Result<Vec<Row>>> + Send;
}

/// A blocking connection or transaction. The methods of
/// [`blocking::Queue`](crate::blocking::Queue) take any.
pub trait BlockingDriver: Send + Sized {
    /// As [`Driver::fetch`].
    fn fetch(self, sql: &str, params: &[Param]) -> Result<Vec<Row>>;
}

/// A parameter in PostgreSQL's binary format, or `None` for NULL.
pub fn encode((value, kind): &Param) -> Result<Option<Vec<u8>>> {
    let mut bytes = BytesMut::new();
    match value.to_sql_checked(kind, &mut bytes) {
        Ok(IsNull::Yes) => Ok(None),
        Ok(IsNull::No) => Ok(Some(bytes.into())),
        Err(cause) => {
            let text = format!("cannot send a value of type {kind}: {cause}");
            Err(Error::new(ErrorKind::InvalidArgument, text).with_source(cause))
        }
    }
}
