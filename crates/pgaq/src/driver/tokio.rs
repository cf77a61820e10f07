//! The drivers for tokio-postgres and its pool, deadpool-postgres.

use tokio_postgres::Client;

use super::{Driver, Param, Row};
use crate::Result;
use crate::client::InTransaction;

impl Driver for &Client {
    /// One round trip and no named statement, which suits a pooler.
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        let rows = self.query_typed(sql, params).await?;
        Ok(rows.into_iter().map(Row::from).collect())
    }
}

impl Driver for &tokio_postgres::Transaction<'_> {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.client().fetch(sql, params).await
    }
}

impl Driver for &deadpool_postgres::Client {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        <&Client>::fetch(self, sql, params).await
    }
}

impl Driver for &deadpool_postgres::Transaction<'_> {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.client().fetch(sql, params).await
    }
}

impl Driver for &deadpool_postgres::Pool {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.get().await?.fetch(sql, params).await
    }
}

impl InTransaction for &tokio_postgres::Transaction<'_> {}
impl InTransaction for &deadpool_postgres::Transaction<'_> {}

/// Runs one of pgaq's own statements in a transaction of its own at READ COMMITTED, so that the
/// database's default level cannot make it fail. The three parts share one round trip.
pub(crate) struct ReadCommitted<'a>(pub &'a Client);

impl Driver for ReadCommitted<'_> {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        let (begun, rows, committed) = tokio::join!(
            biased;
            self.0.batch_execute("begin isolation level read committed"),
            self.0.fetch(sql, params),
            self.0.batch_execute("commit"),
        );
        begun?;
        let rows = rows?;
        committed?;
        Ok(rows)
    }
}
