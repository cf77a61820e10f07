//! What the modes share that run their handlers on the worker's own connections.

use std::collections::HashSet;
use std::time::Instant;

use super::batched::receipts;
use super::connection::Connection;
use super::slots::{Consumer, lost_a_race};
use super::source::Source;
use super::{LARGEST_CALL, Raw};
use crate::client::Take;
use crate::{Nack, Result};

pub(super) trait Mode: Send + Sync + 'static {
    /// How to take messages, and how many.
    fn wants(&self, source: &Source) -> (Take, usize);

    /// Handles what was taken, and ends the transaction. After an error the connection is dropped.
    fn handle(
        &self,
        source: &Source,
        connection: &Connection,
        how: Take,
        messages: Vec<Raw>,
    ) -> impl Future<Output = Result<()>> + Send;
}

impl<M: Mode> Consumer for M {
    type Open = (Connection, Take);

    async fn take(&self, source: &Source) -> Result<Option<(Self::Open, Vec<Raw>)>> {
        let shared = &source.shared;
        let Some(connection) = shared.stop.run_until_cancelled(shared.pool.get()).await else {
            return Ok(None);
        };
        let (connection, (how, count)) = (connection?, self.wants(source));
        if let Take::Lease(_) = how {
            let messages = source.take(connection.alone(), how, count).await?;
            if messages.is_empty() {
                shared.pool.put(connection);
                return Ok(None);
            }
            return Ok(Some(((connection, how), messages)));
        }
        let (begun, taken) = tokio::join!(
            biased;
            connection.begin(),
            source.take(&connection, how, count),
        );
        let (end, outcome) = match begun.and(taken) {
            Ok(messages) if !messages.is_empty() => return Ok(Some(((connection, how), messages))),
            // Not a rollback: the look has moved the cursor on, and may have set dead messages aside.
            Ok(_) => ("commit", Ok(None)),
            Err(error) if lost_a_race(&error) => ("rollback", Err(error)),
            Err(error) => return Err(error),
        };
        connection.execute(end).await?;
        shared.pool.put(connection);
        outcome
    }

    async fn finish(&self, source: &Source, open: Self::Open, messages: Vec<Raw>) -> Result<()> {
        let (connection, how) = open;
        self.handle(source, &connection, how, messages).await?;
        source.shared.pool.put(connection);
        Ok(())
    }
}

/// Messages that were taken together, and so share one fate.
pub(super) struct Taken<'a> {
    messages: &'a [Raw],
    since: Instant,
    /// They were leased for a [late start](super::late_start), so no rollback gives them back.
    pub are_leased: bool,
}

impl<'a> Taken<'a> {
    pub fn new(messages: &'a [Raw], how: Take) -> Self {
        Self {
            messages,
            since: Instant::now(),
            are_leased: matches!(how, Take::Lease(_)),
        }
    }

    /// For messages that were taken earlier than now.
    pub fn since(self, since: Instant) -> Self {
        Self { since, ..self }
    }
}

/// Ends a transaction whose messages were dequeued.
pub(super) async fn conclude(
    source: &Source,
    connection: &Connection,
    taken: &Taken<'_>,
    handled: Result<Result<(), Nack>>,
) -> Result<()> {
    let nack = match handled {
        Ok(Ok(())) => match super::transaction::commit(connection).await? {
            Ok(()) => {
                source.shared.progress.count(taken.messages.len(), 0);
                return Ok(());
            }
            Err(nack) => nack,
        },
        Ok(Err(nack)) => nack,
        Err(error) => {
            abandon(source, taken, &error.to_string()).await;
            return Err(error);
        }
    };
    let nack = source.name_setting(nack);
    let error = nack.error().unwrap_or("a ring's message cannot be snoozed");
    if let Err(lost) = connection.execute("rollback").await {
        abandon(source, taken, error).await;
        return Err(lost);
    }
    fail(source, connection, taken, error).await
}

/// Counts a failed attempt, and records why, on a connection that has no open transaction.
pub(super) async fn fail(
    source: &Source,
    connection: &Connection,
    taken: &Taken<'_>,
    error: &str,
) -> Result<()> {
    taken.messages.iter().for_each(|m| source.failed(m, error));
    record(source, connection, taken, error).await
}

/// Records on another connection why messages failed. The server counts the attempt anyway.
pub(super) async fn abandon(source: &Source, taken: &Taken<'_>, error: &str) {
    taken.messages.iter().for_each(|m| source.failed(m, error));
    if let Ok(connection) = source.shared.pool.get().await
        && record(source, &connection, taken, error).await.is_ok()
    {
        source.shared.pool.put(connection);
    }
}

async fn record(
    source: &Source,
    connection: &Connection,
    taken: &Taken<'_>,
    error: &str,
) -> Result<()> {
    let mut given_back = HashSet::new();
    if taken.are_leased {
        let nack = Nack::retry(error);
        for receipts in receipts(taken.messages).chunks(LARGEST_CALL) {
            given_back.extend((source.give_back(connection.alone(), receipts, &nack)).await?);
        }
    }
    let is_given_back = |receipt: &String| given_back.contains(receipt);
    for message in taken.messages {
        if !message.receipt.as_ref().is_some_and(is_given_back) {
            let attempt = (source.knows_jobs).then(|| (message.attempt, taken.since.elapsed()));
            (source.queue)
                .record_attempt(connection.alone(), message.id, error, attempt)
                .await?;
        }
    }
    Ok(())
}
