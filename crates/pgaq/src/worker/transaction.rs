use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use tokio_postgres::Client;

use super::connection::Connection;
use super::handler::{self, Spans};
use super::late_start::LateStart;
use super::source::Source;
use crate::client::{Driver, InTransaction, Param, Row};
use crate::{Error, ErrorKind, Message, Nack, Payload, Queue, Result};

/// The transaction that holds a handler's messages. It dereferences to a tokio-postgres
/// [`Client`], and [`Queue`](crate::Queue)'s methods take it.
///
/// The worker commits or rolls back. A handler that does so itself, or that keeps this after it
/// returns, fails its attempt.
#[derive(Debug)]
pub struct Transaction {
    client: Arc<Client>,
    queue: Queue<Payload>,
    custody: Custody,
}

/// How a handler's transaction has its messages.
#[derive(Clone, Debug)]
pub(super) enum Custody {
    Dequeued,
    /// The worker acks them afterwards, with the results that the handler leaves here.
    Held(Arc<Mutex<Results>>),
    /// Its first use acks them.
    Leased(Arc<LateStart>),
}

/// JSON, by receipt.
pub(super) type Results = HashMap<String, String>;

impl Transaction {
    /// Stores the result of one of its messages, which the queue keeps for its
    /// [`history`](crate::NewQueue::history). Call it once, as the handler's last step.
    pub async fn set_result<T>(&self, message: &Message<T>, result: &impl Serialize) -> Result<()> {
        let (Custody::Held(results), Some(receipt)) = (&self.custody, &message.receipt) else {
            return self.queue.report_result(self, message.id, result).await;
        };
        // An ack under the handler's savepoint would hide from observers that the message is held.
        let json = self.queue.checked_result(self, result).await?;
        (results.lock().expect("no holder panics")).insert(receipt.clone(), json);
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = Client;

    fn deref(&self) -> &Client {
        if let Custody::Leased(late_start) = &self.custody {
            late_start.begin(&self.client);
        }
        &self.client
    }
}

impl Driver for &Transaction {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        <&Client>::fetch(self, sql, params).await
    }
}

impl InTransaction for &Transaction {}

/// Lends the open transaction to a handler. After an outer error the connection must be dropped.
pub(super) async fn lend<Fut: Future<Output = Result<(), Nack>>>(
    source: &Source,
    connection: &Connection,
    custody: Custody,
    span: Spans,
    handler: impl FnOnce(Transaction) -> Fut,
) -> Result<Result<(), Nack>> {
    let transaction = Transaction {
        client: connection.client.clone(),
        queue: source.queue.clone(),
        custody,
    };
    let call = handler::call(source, span, async { handler(transaction).await });
    // Without its connection, the message may be with another worker already.
    let fault = match connection.lost.run_until_cancelled(call).await {
        None => lost(source, connection),
        Some(_) if Arc::strong_count(&connection.client) > 1 => {
            "the handler kept its transaction after it ended".to_owned()
        }
        Some(Ok(())) => return Ok(Ok(())),
        Some(Err(nack)) => match connection.interrupt(&source.shared.pool).await {
            Ok(()) => return Ok(Err(nack)),
            Err(_) if connection.farewell().is_some() => lost(source, connection),
            // If the server ended the connection in mid-statement, only the handler was told why.
            Err(error) => match nack.error() {
                Some(failure) => format!("{failure}; then {error}"),
                None => return Err(error),
            },
        },
    };
    Err(Error::new(ErrorKind::Connection, fault))
}

/// Why the connection went while a handler ran.
fn lost(source: &Source, connection: &Connection) -> String {
    let lost = "the connection was lost while the handler ran";
    let reason = (connection.farewell()).map(|reason| source.name_setting(reason.into()));
    match reason.as_ref().and_then(Nack::error) {
        Some(reason) => format!("{lost}: {reason}"),
        None => lost.to_owned(),
    }
}

/// Commits. The inner error says why the server rolled back; after an outer one, nobody knows.
pub(super) async fn commit(connection: &Connection) -> Result<Result<(), Nack>> {
    // COMMIT reports success when the transaction has failed or is gone. SAVEPOINT does not.
    let (open, committed) = tokio::join!(
        biased;
        connection.execute("savepoint pgaq_end"),
        connection.execute("commit"),
    );
    blame_handler(open.and(committed))
}

/// Sorts out the failure of a statement that checks on a handler's work.
pub(super) fn blame_handler(checked: Result<()>) -> Result<Result<(), Nack>> {
    let Err(error) = checked else {
        return Ok(Ok(()));
    };
    Ok(Err(match error.sqlstate() {
        Some("25P02") => "the handler returned Ok after one of its statements had failed".into(),
        Some("25P01" | "3B001") => "the handler ended the worker's transaction".into(),
        Some(_) if error.kind() != ErrorKind::Connection => error.into(),
        _ => return Err(error),
    }))
}
