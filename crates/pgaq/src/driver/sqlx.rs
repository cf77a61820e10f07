//! The driver for sqlx.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::pool::PoolConnection;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgDatabaseError, PgTypeInfo};
use sqlx::{AssertSqlSafe, PgConnection, PgPool, Postgres, Transaction};

use super::{Driver, Param, Row, encode};
use crate::client::InTransaction;
use crate::{Error, ErrorKind, Result};

impl Driver for &mut PgConnection {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        // The text is pgaq's own; whatever a caller gives is a parameter.
        let query = sqlx::query(AssertSqlSafe(sql));
        let query = (params.iter()).fold(query, |query, param| query.bind(Bound(param)));
        let rows = query.fetch_all(self).await?;
        Ok(rows.into_iter().map(Row::from).collect())
    }
}

impl Driver for &mut PoolConnection<Postgres> {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        <&mut PgConnection>::fetch(self, sql, params).await
    }
}

impl Driver for &mut Transaction<'_, Postgres> {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        <&mut PgConnection>::fetch(self, sql, params).await
    }
}

impl Driver for &PgPool {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.acquire().await?.fetch(sql, params).await
    }
}

impl InTransaction for &mut Transaction<'_, Postgres> {}

/// A parameter that postgres-types encodes.
struct Bound<'a>(&'a Param<'a>);

impl sqlx::Type<Postgres> for Bound<'_> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(Oid(0))
    }
}

impl sqlx::Encode<'_, Postgres> for Bound<'_> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        let Some(bytes) = encode(self.0)? else {
            return Ok(IsNull::Yes);
        };
        buffer.extend_from_slice(&bytes);
        Ok(IsNull::No)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(Oid(self.0.1.oid())))
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Io, PoolClosed, PoolTimedOut, Tls};

        let refusal = error.as_database_error();
        if let Some(refusal) = refusal.and_then(|e| e.try_downcast_ref::<PgDatabaseError>()) {
            let ours = Self::from_server(refusal.code(), refusal.message(), refusal.hint());
            let ours = refusal.detail().into_iter().fold(ours, Self::with_detail);
            return ours.with_source(error);
        }
        let kind = match error {
            Io(_) | Tls(_) | PoolTimedOut | PoolClosed => ErrorKind::Connection,
            _ => ErrorKind::Other,
        };
        Self::new(kind, error.to_string()).with_source(error)
    }
}
