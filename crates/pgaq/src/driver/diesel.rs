//! The driver for Diesel.

use std::io::Write;

use diesel::connection::{AnsiTransactionManager, LoadConnection, TransactionManager};
use diesel::pg::{Pg, PgConnection};
use diesel::result::DatabaseErrorKind::{ClosedConnection, UnableToSendCommand};
use diesel::result::Error::DatabaseError;
use diesel::row::{Field, Row as DieselRow};
use diesel::serialize::{self, IsNull, Output, ToSql};
use diesel::sql_types::{Array, BigInt, Binary, Bool, Integer, Text};

use super::{BlockingDriver, Param, Row, Type, encode};
use crate::blocking::InTransaction;
use crate::{Error, ErrorKind, Result};

impl BlockingDriver for &mut PgConnection {
    fn fetch(self, sql: &str, params: &[Param]) -> Result<Vec<Row>> {
        let mut query = diesel::sql_query(sql).into_boxed::<Pg>();
        for param in params {
            let value = Encoded(encode(param)?);
            // Diesel takes a parameter's type only as a Rust type.
            query = match param.1 {
                Type::BOOL => query.bind::<Bool, _>(value),
                Type::INT4 => query.bind::<Integer, _>(value),
                Type::INT8 => query.bind::<BigInt, _>(value),
                Type::TEXT => query.bind::<Text, _>(value),
                Type::BYTEA => query.bind::<Binary, _>(value),
                Type::TEXT_ARRAY => query.bind::<Array<Text>, _>(value),
                Type::BYTEA_ARRAY => query.bind::<Array<Binary>, _>(value),
                ref other => {
                    let text = format!("the driver for Diesel cannot send the type {other}");
                    return Err(Error::new(ErrorKind::InvalidArgument, text));
                }
            };
        }
        let rows = <PgConnection as LoadConnection>::load(self, query)?;
        rows.map(|row| Ok(copy(&row?))).collect()
    }
}

impl InTransaction for &mut PgConnection {
    fn is_open(&mut self) -> bool {
        let status = AnsiTransactionManager::transaction_manager_status_mut(&mut **self);
        matches!(status.transaction_depth(), Ok(Some(_)))
    }
}

fn copy<'a>(row: &impl DieselRow<'a, Pg>) -> Row {
    let column = |index: usize| Some(row.get(index)?.value()?.as_bytes().to_vec());
    Row::new((0..row.field_count()).map(column))
}

/// A parameter that is in the server's format already.
#[derive(Debug)]
struct Encoded(Option<Vec<u8>>);

impl<SqlType> ToSql<SqlType, Pg> for Encoded {
    fn to_sql<'b>(&'b self, output: &mut Output<'b, '_, Pg>) -> serialize::Result {
        let Some(bytes) = &self.0 else {
            return Ok(IsNull::Yes);
        };
        output.write_all(bytes)?;
        Ok(IsNull::No)
    }
}

impl From<diesel::result::Error> for Error {
    fn from(error: diesel::result::Error) -> Self {
        let ours = match &error {
            DatabaseError(_, refusal) if let Some(code) = refusal.sqlstate() => {
                let ours = Self::from_server(code.as_str(), refusal.message(), refusal.hint());
                refusal.details().into_iter().fold(ours, Self::with_detail)
            }
            DatabaseError(ClosedConnection | UnableToSendCommand, _) => {
                Self::new(ErrorKind::Connection, error.to_string())
            }
            _ => Self::new(ErrorKind::Other, error.to_string()),
        };
        ours.with_source(error)
    }
}
