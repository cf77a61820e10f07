//! What the modes share that run their handlers on the worker's own connections.

use super::Raw;
use super::connection::Connection;
use super::slots::{Consumer, lost_a_race};
use super::source::Source;
use crate::client::Take;
use crate::{Nack, Result, Select};

pub(super) trait Mode: Send + Sync + 'static {
    /// How to take messages, and how many.
    fn wants(&self, source: &Source) -> (Take, usize);

    /// Handles what was taken, and ends the transaction. After an error the connection is dropped.
    fn handle(
        &self,
        source: &Source,
        connection: &Connection,
        messages: Vec<Raw>,
    ) -> impl Future<Output = Result<()>> + Send;
}

impl<M: Mode> Consumer for M {
    type Open = Connection;

    async fn take(&self, source: &Source) -> Result<Option<(Connection, Vec<Raw>)>> {
        let shared = &source.shared;
        let Some(connection) = shared.stop.run_until_cancelled(shared.pool.get()).await else {
            return Ok(None);
        };
        let (connection, (how, count)) = (connection?, self.wants(source));
        let (begun, taken) = tokio::join!(
            biased;
            connection.begin(),
            source.queue.take(&connection, how, Select::first(count)),
        );
        let (end, outcome) = match begun.and(taken) {
            Ok(messages) if !messages.is_empty() => return Ok(Some((connection, messages))),
            // Not a rollback: the look has moved the cursor on, and may have set dead messages aside.
            Ok(_) => ("commit", Ok(None)),
            Err(error) if lost_a_race(&error) => ("rollback", Err(error)),
            Err(error) => return Err(error),
        };
        connection.execute(end).await?;
        shared.pool.put(connection);
        outcome
    }

    async fn finish(&self, source: &Source, open: Connection, messages: Vec<Raw>) -> Result<()> {
        self.handle(source, &open, messages).await?;
        source.shared.pool.put(open);
        Ok(())
    }
}

/// Ends a transaction whose messages were dequeued, so that all of them share one fate.
pub(super) async fn conclude(
    source: &Source,
    connection: &Connection,
    messages: &[Raw],
    handled: Result<Result<(), Nack>>,
) -> Result<()> {
    let nack = match handled {
        Ok(Ok(())) => match super::transaction::commit(connection).await? {
            Ok(()) => {
                source.shared.progress.count(messages.len(), 0);
                return Ok(());
            }
            Err(nack) => nack,
        },
        Ok(Err(nack)) => nack,
        Err(error) => {
            abandon(source, messages, &error.to_string()).await;
            return Err(error);
        }
    };
    let nack = source.name_setting(nack);
    let error = nack.error().unwrap_or("a ring's message cannot be snoozed");
    if let Err(lost) = connection.execute("rollback").await {
        abandon(source, messages, error).await;
        return Err(lost);
    }
    messages.iter().for_each(|m| source.failed(m, error));
    record(source, connection, messages, error).await
}

/// Records on another connection why messages failed. The server counts the attempt anyway.
pub(super) async fn abandon(source: &Source, messages: &[Raw], error: &str) {
    messages.iter().for_each(|m| source.failed(m, error));
    if let Ok(connection) = source.shared.pool.get().await
        && record(source, &connection, messages, error).await.is_ok()
    {
        source.shared.pool.put(connection);
    }
}

async fn record(
    source: &Source,
    connection: &Connection,
    messages: &[Raw],
    error: &str,
) -> Result<()> {
    for message in messages {
        (source
            .queue
            .record_failure(connection.alone(), message.id, error))
        .await?;
    }
    Ok(())
}
