use std::time::Duration;

use postgres_types::Type;

use super::{Decode, Executor, Message, Nack, Param, Queue, Select, Take, interval};
use crate::Result;
use crate::encoding::{either, escape};

impl<T: Decode> Queue<T> {
    /// Takes messages for a time, with no open transaction. Each has a
    /// [`receipt`](Message::receipt); a lease that runs out is a failed attempt.
    ///
    /// One payload that is no `T` fails the call, and all its leases run out. To judge each by
    /// itself, lease from a `Queue<Payload>` and [`decode`](Message::decode).
    pub async fn lease(
        &self,
        db: impl Executor,
        duration: Duration,
        select: Select,
    ) -> Result<Vec<Message<T>>> {
        self.decoded(db, Take::Lease(duration), select).await
    }
}

impl<T> Queue<T> {
    /// Finishes a leased message. False if it is no longer yours.
    pub async fn ack(&self, db: impl Executor, receipt: &str) -> Result<bool> {
        Ok(!self.ack_batch(db, &[receipt]).await?.is_empty())
    }

    /// Gives back a leased message. False if it is no longer yours.
    pub async fn nack(&self, db: impl Executor, receipt: &str, nack: &Nack) -> Result<bool> {
        Ok(!self.nack_batch(db, &[receipt], nack).await?.is_empty())
    }

    /// Has a lease end this long from now. False if it is no longer yours.
    pub async fn extend(&self, db: impl Executor, receipt: &str, by: Duration) -> Result<bool> {
        Ok(!self.extend_batch(db, &[receipt], by).await?.is_empty())
    }

    /// [`ack`](Self::ack) for many. Gives the receipts that were still valid.
    pub async fn ack_batch(&self, db: impl Executor, receipts: &[&str]) -> Result<Vec<String>> {
        let params = [(&receipts as _, Type::TEXT_ARRAY)];
        (self.redeem(db, "select pgaq.ack_batch($1, $2)", &params)).await
    }

    /// [`nack`](Self::nack) for many. Gives the receipts that were still valid.
    pub async fn nack_batch(
        &self,
        db: impl Executor,
        receipts: &[&str],
        nack: &Nack,
    ) -> Result<Vec<String>> {
        let error = either("$3", "$4");
        let sql = format!(
            "select pgaq.nack_batch($1, $2, error => {error}, action => $5, delay => $6::interval)"
        );
        let (utf8, escaped) = (nack.error().map(str::as_bytes), nack.error().map(escape));
        let delay = nack.delay.map(interval);
        let params = [
            (&receipts as _, Type::TEXT_ARRAY),
            (&utf8 as _, Type::BYTEA),
            (&escaped as _, Type::TEXT),
            (&nack.action as _, Type::TEXT),
            (&delay as _, Type::TEXT),
        ];
        self.redeem(db, &sql, &params).await
    }

    /// [`extend`](Self::extend) for many. Gives the receipts that were still valid.
    pub async fn extend_batch(
        &self,
        db: impl Executor,
        receipts: &[&str],
        by: Duration,
    ) -> Result<Vec<String>> {
        let by = interval(by);
        let params = [(&receipts as _, Type::TEXT_ARRAY), (&by as _, Type::TEXT)];
        (self.redeem(
            db,
            "select pgaq.extend_batch($1, $2, $3::interval)",
            &params,
        ))
        .await
    }

    pub(super) async fn redeem(
        &self,
        db: impl Executor,
        sql: &str,
        params: &[Param<'_>],
    ) -> Result<Vec<String>> {
        let rows = self.call(db, sql, params).await?;
        rows.iter().map(|row| row.get(0, &Type::TEXT)).collect()
    }
}
