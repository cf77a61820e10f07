//! A transaction that begins only when its handler first uses it.
//!
//! SERIALIZABLE transactions that dequeue at once can conflict over the queue itself. That would
//! fail a handler that never touches the database, and a level cannot be raised once a transaction
//! has read. So until a queue's handler is seen to use its transaction, the worker leases messages
//! at READ COMMITTED. The first use begins a SERIALIZABLE transaction that acks the lease, and so
//! the handler's writes still commit with the message or not at all.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use tokio::task::unconstrained;
use tokio::time::{Instant, sleep_until};
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::connection::Connection;
use super::source::Source;
use super::{LARGEST_CALL, transaction};
use crate::{Nack, Result};

/// Acks all or none: if a lease has been lost, the division fails the transaction.
const ACK: &str = "select 1 / (count(*) = cardinality($2))::int from pgaq.ack_batch($1, $2)";
const DIVISION_BY_ZERO: &str = "22012";

/// What one call of a handler needs to begin its transaction.
#[derive(Debug)]
pub(super) struct LateStart {
    queue: String,
    receipts: Vec<String>,
    /// The statements that start the transaction, until they have been sent.
    begin: Mutex<Option<String>>,
}

impl LateStart {
    /// Begins the transaction, unless that has been done. The driver sends a statement when it is
    /// first polled, so these come before the handler's, and nobody need wait for them.
    pub fn begin(&self, client: &Client) {
        let mut unsent = self.begin.lock().expect("no holder panics");
        if let Some(begin) = unsent.take() {
            _ = unconstrained(client.batch_execute(&begin)).now_or_never();
            for receipts in self.receipts.chunks(LARGEST_CALL) {
                let params = [
                    (&self.queue as _, Type::TEXT),
                    (&receipts as _, Type::TEXT_ARRAY),
                ];
                _ = unconstrained(client.query_typed(ACK, &params)).now_or_never();
            }
        }
    }

    fn has_begun(&self) -> bool {
        self.begin.lock().expect("no holder panics").is_none()
    }
}

/// The messages that one look has leased for a late start.
pub(super) struct Leases<'a> {
    source: &'a Source,
    connection: &'a Connection,
    receipts: Vec<&'a str>,
    renewal: Instant,
}

impl<'a> Leases<'a> {
    pub fn new(source: &'a Source, connection: &'a Connection, receipts: Vec<&'a str>) -> Self {
        Self {
            source,
            connection,
            receipts,
            renewal: next_renewal(source),
        }
    }

    /// Calls a handler on some of the messages. If it succeeds they are done, and otherwise they
    /// are still leased. No transaction is left open, except after an outer error.
    pub async fn attempt<Fut: Future<Output = Result<Result<(), Nack>>>>(
        &mut self,
        receipts: &[&str],
        call: impl FnOnce(Arc<LateStart>) -> Fut,
    ) -> Result<Result<(), Nack>> {
        let (source, connection) = (self.source, self.connection);
        let start = Arc::new(LateStart {
            queue: source.queue.name().to_owned(),
            receipts: receipts.iter().map(|&it| it.to_owned()).collect(),
            begin: Mutex::new(Some(connection.begin.clone())),
        });
        let handled = tokio::select! {
            handled = call(start.clone()) => handled,
            lost = self.renew_until_begun(&start) => lost.map(Err),
        };
        source.uses_transaction.fetch_or(start.has_begun(), Relaxed);
        match (handled?, start.has_begun()) {
            (Ok(()), false) => self.ack(receipts).await,
            (Ok(()), true) => {
                let committed = transaction::commit(connection).await?;
                Ok(committed.map_err(|nack| source.name_setting(nack)))
            }
            (failed, false) => Ok(failed),
            (failed, true) => connection.execute("rollback").await.map(|()| failed),
        }
    }

    /// It returns only if one of the handler's messages is lost.
    async fn renew_until_begun(&mut self, start: &LateStart) -> Result<Nack> {
        let (queue, settings) = (&self.source.queue, &self.source.shared.settings);
        loop {
            sleep_until(self.renewal).await;
            let (next, mut valid) = (next_renewal(self.source), HashSet::new());
            for receipts in self.receipts.chunks(LARGEST_CALL) {
                if start.has_begun() {
                    return std::future::pending().await;
                }
                let alone = self.connection.alone();
                valid.extend((queue.extend_batch(alone, receipts, settings.lease_duration)).await?);
            }
            self.renewal = next;
            if !start.has_begun() && !start.receipts.iter().all(|it| valid.contains(it)) {
                return Ok("the lease ran out before the handler finished".into());
            }
        }
    }

    /// Acks for a handler that has succeeded without a transaction.
    async fn ack(&self, receipts: &[&str]) -> Result<Result<(), Nack>> {
        for receipts in receipts.chunks(LARGEST_CALL) {
            let (alone, params) = (
                self.connection.alone(),
                [(&receipts as _, Type::TEXT_ARRAY)],
            );
            match self.source.queue.call(alone, ACK, &params).await {
                Err(error) if error.sqlstate() == Some(DIVISION_BY_ZERO) => {
                    return Ok(Err("the lease ran out before the ack".into()));
                }
                acked => acked?,
            };
        }
        Ok(Ok(()))
    }
}

fn next_renewal(source: &Source) -> Instant {
    Instant::now() + source.shared.settings.lease_duration / 3
}
