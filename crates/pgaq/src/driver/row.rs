use std::error::Error as StdError;

use postgres_types::{FromSql, Type};

use crate::{Error, ErrorKind, Result};

/// One row of a statement's result.
#[derive(Debug)]
pub struct Row(Columns);

/// The rows of tokio-postgres and sqlx are kept whole, which spares a copy of each payload.
#[derive(Debug)]
enum Columns {
    Copied(Vec<Option<Vec<u8>>>),
    Tokio(tokio_postgres::Row),
    #[cfg(feature = "sqlx")]
    Sqlx(sqlx::postgres::PgRow),
}

impl Row {
    /// A row of these columns, each in PostgreSQL's binary format, or `None` for NULL.
    pub fn new(columns: impl IntoIterator<Item = Option<Vec<u8>>>) -> Self {
        Self(Columns::Copied(columns.into_iter().collect()))
    }

    /// Reads a column, counted from 0, that has the type `kind`.
    pub fn get<'a, T: FromSql<'a>>(&'a self, column: usize, kind: &Type) -> Result<T> {
        let value = (self.raw(column)).and_then(|raw| T::from_sql_nullable(kind, raw));
        value.map_err(|cause| {
            let text = format!("cannot read column {column} of the server's answer: {cause}");
            Error::new(ErrorKind::Other, text).with_source(cause)
        })
    }

    fn raw(&self, column: usize) -> Result<Option<&[u8]>, Box<dyn StdError + Sync + Send>> {
        Ok(match &self.0 {
            Columns::Copied(columns) => columns.get(column).ok_or("it is missing")?.as_deref(),
            Columns::Tokio(row) => row.try_get::<_, Option<Raw>>(column)?.map(|raw| raw.0),
            #[cfg(feature = "sqlx")]
            Columns::Sqlx(row) => {
                use sqlx::{Row as _, ValueRef as _};

                let value = row.try_get_raw(column)?;
                (!value.is_null()).then(|| value.as_bytes()).transpose()?
            }
        })
    }
}

impl From<tokio_postgres::Row> for Row {
    fn from(row: tokio_postgres::Row) -> Self {
        Self(Columns::Tokio(row))
    }
}

#[cfg(feature = "sqlx")]
impl From<sqlx::postgres::PgRow> for Row {
    fn from(row: sqlx::postgres::PgRow) -> Self {
        Self(Columns::Sqlx(row))
    }
}

/// A column of any type, as the server sent it.
struct Raw<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &Type, raw: &'a [u8]) -> Result<Self, Box<dyn StdError + Sync + Send>> {
        Ok(Self(raw))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
