use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use postgres_types::Type;
use tokio::sync::{Mutex, Notify};

use super::Raw;
use super::connection::Connection;
use super::run::Shared;
use super::throttle::Throttle;
use crate::client::{Executor, Take};
use crate::error::timeout_setting;
use crate::{Error, ErrorKind, Nack, Payload, Queue, Result, Select};

/// The timeouts through which the server enforces a queue's `hold_limit`.
const HOLD_LIMIT_SETS: [&str; 3] = [
    "idle_in_transaction_session_timeout",
    "statement_timeout",
    "transaction_timeout",
];

/// One queue of a running worker.
pub(super) struct Source {
    pub shared: Arc<Shared>,
    /// Its place among the worker's queues.
    pub index: usize,
    pub queue: Queue<Payload>,
    pub channel: String,
    pub is_ring: bool,
    is_exception_queue: bool,
    pub max_attempts: i32,
    has_hold_limit: bool,
    is_serializable: bool,
    /// Whether the handler has been seen to use a transaction that [starts late](super::late_start).
    pub uses_transaction: AtomicBool,
    /// False for the schema of release 0.1.0, which has no flow control and no history.
    pub knows_jobs: bool,
    /// The statements that start a handler's transaction on a connection that is not the worker's.
    #[cfg(feature = "sqlx")]
    pub begin: String,
    pub throttle: Throttle,
    /// Rung when there may be a message.
    pub bell: Notify,
    /// Handlers report their progress one at a time, so that all of them need one connection.
    pub reporting: Mutex<()>,
}

impl Source {
    pub async fn open(
        shared: &Arc<Shared>,
        connection: &Connection,
        index: usize,
        mut queue: Queue<Payload>,
    ) -> Result<Arc<Self>> {
        // pgaq.channel is what refuses an unknown queue, for which the view just has no row.
        let sql = "select channel, q.kind, q.max_attempts, q.dequeue_enabled, q.hold_limit is not null, \
                   getdatabaseencoding() <> 'UTF8' and to_regproc('pgaq_gate.screen_message') is not null, \
                   to_regproc('pgaq.time_until_next') is not null \
                   from pgaq.channel($1) channel left join pgaq.queues q on q.name = $1";
        let row = &queue.call(connection.alone(), sql, &[]).await?[0];
        if !row.get::<bool>(3, &Type::BOOL)? {
            let text = format!(r#"queue "{}" is stopped for dequeue"#, queue.name());
            let hint = "Start it with pgaq.start_queue.";
            return Err(Error::from_server("AQ004", &text, Some(hint)));
        }
        // A message that the server cannot send as UTF-8 would fail the take, and all that it took.
        queue.screens = row.get(5, &Type::BOOL)?;
        let kind: &str = row.get(1, &Type::TEXT)?;
        Ok(Arc::new(Self {
            shared: shared.clone(),
            index,
            queue,
            channel: row.get(0, &Type::TEXT)?,
            is_ring: kind == "ring",
            is_exception_queue: kind == "exception",
            max_attempts: row.get(2, &Type::INT4)?,
            has_hold_limit: row.get(4, &Type::BOOL)?,
            is_serializable: connection.is_serializable,
            uses_transaction: false.into(),
            knows_jobs: row.get(6, &Type::BOOL)?,
            #[cfg(feature = "sqlx")]
            begin: connection.begin.clone(),
            throttle: Throttle::default(),
            bell: Notify::new(),
            reporting: Mutex::new(()),
        }))
    }

    /// Takes up to `count` messages. A queue that has been throttled is likely to be so again, and
    /// is asked for how long in the same statement.
    pub async fn take(&self, db: impl Executor, how: Take, count: usize) -> Result<Vec<Raw>> {
        let select = Select::first(count);
        if !self.throttle.has_ever_started() {
            return self.queue.take(db, how, select).await;
        }
        let (messages, wait) = self.queue.take_unless_throttled(db, how, select).await?;
        wait.inspect(|&wait| self.throttle.start(wait));
        Ok(messages)
    }

    /// `usual`, or a lease while the handler's transaction is to [start late](super::late_start).
    pub fn way_to_take(&self, usual: Take) -> Take {
        match self.is_serializable && !self.is_ring && !self.uses_transaction.load(Relaxed) {
            true => Take::Lease(self.shared.settings.lease_duration),
            false => usual,
        }
    }

    /// Logs an error that may pass, and stops the worker on any other.
    pub fn report(&self, error: Error) {
        let shared = &self.shared;
        let paused = error.kind() == ErrorKind::Stopped && !shared.settings.drain;
        if error.is_transient() || paused {
            tracing::warn!(queue = self.queue.name(), "{error}; trying again");
            // What broke one connection has probably broken the spare ones.
            shared.pool.clear();
        } else {
            (shared.fatal.lock().expect("no holder panics")).get_or_insert(error);
            shared.stop.cancel();
        }
    }

    /// If one of the server's settings ended the attempt, adds its name to the error.
    pub fn name_setting(&self, nack: Nack) -> Nack {
        let setting = match nack.sqlstate() {
            Some("40001") if self.shared.settings.isolation.is_none() => {
                Some("default_transaction_isolation")
            }
            code => code.and_then(timeout_setting),
        };
        match setting {
            Some(setting) if self.has_hold_limit && HOLD_LIMIT_SETS.contains(&setting) => nack
                .remark(&format!(
                    "see the queue's hold_limit, and the setting {setting}"
                )),
            Some(setting) => nack.remark(&format!("see the setting {setting}")),
            None => nack,
        }
    }

    /// Counts and logs a failed attempt.
    pub fn failed(&self, message: &Raw, error: &str) {
        let (queue, id, attempt) = (self.queue.name(), message.id, message.attempt);
        let traceparent = message.traceparent();
        tracing::warn!(queue, id, attempt, traceparent, "failed: {error}");
        self.shared.progress.count(0, 1);
    }

    /// Nacks, and gives the receipts that were still valid.
    pub async fn give_back(
        &self,
        db: impl Executor,
        receipts: &[&str],
        nack: &Nack,
    ) -> Result<Vec<String>> {
        // Nothing dies in an exception queue, and the refusal would undo a whole batch.
        let retry = (self.is_exception_queue && nack.gives_up())
            .then(|| Nack::retry(nack.error().unwrap_or_default()));
        (self.queue)
            .nack_batch(db, receipts, retry.as_ref().unwrap_or(nack))
            .await
    }

    /// How many messages are ready or waiting for this consumer.
    pub async fn unread(&self, connection: &Connection) -> Result<u64> {
        let sql = "select sum(ready + waiting)::bigint from pgaq.queue_stats($1, count_limit => 100000) \
                   where consumer is not distinct from $2";
        let consumer = self.queue.consumer_name();
        let params = [(&consumer as _, Type::TEXT)];
        let rows = self.queue.call(connection.alone(), sql, &params).await?;
        let unread: Option<i64> = rows[0].get(0, &Type::INT8)?;
        Ok(unread.unwrap_or(0).unsigned_abs())
    }
}

/// Messages in the sets that are handled together: a group, or else one by itself.
pub(super) fn units(mut messages: Vec<Raw>) -> Vec<Vec<Raw>> {
    messages.sort_by_key(|message| message.group_id);
    let mut units: Vec<Vec<Raw>> = Vec::with_capacity(messages.len());
    for message in messages {
        match units.last_mut() {
            Some(unit) if message.group_id.is_some() && unit[0].group_id == message.group_id => {
                unit.push(message);
            }
            _ => units.push(vec![message]),
        }
    }
    units
}
