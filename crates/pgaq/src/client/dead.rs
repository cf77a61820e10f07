//! Messages that will not be delivered again unless somebody sends them back.

use jiff::Timestamp;
use postgres_types::Type;
use serde_json::{Map, Value};

use super::message::{read_headers, read_payload};
use super::{Executor, Payload, Queue, Redrive, Row};
use crate::Result;

/// A message that has died for one consumer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeadLetter {
    /// The id that it was enqueued with.
    pub id: i64,
    /// The subscriber for which it died.
    pub consumer: Option<String>,
    /// As stored, since it may have died of not fitting its type. [`Decode`](super::Decode) reads
    /// it.
    pub payload: Payload,
    /// How often it was delivered.
    pub attempts: i32,
    /// `max_attempts`, `expired`, `rejected`, `given_up` or `dependency`.
    pub reason: String,
    /// The last failure that was recorded.
    pub last_error: Option<String>,
    /// The producer's label.
    pub correlation: Option<String>,
    /// Empty if the producer set none.
    pub headers: Map<String, Value>,
    /// Its ordering key.
    pub key: Option<String>,
    /// When it was enqueued.
    pub enqueued_at: Timestamp,
    /// When it died, if that is known.
    pub died_at: Option<Timestamp>,
}

impl DeadLetter {
    const COLUMNS: &str = "id, consumer, payload, bytes, attempts, reason, last_error, \
        correlation, headers, key, enqueued_at, died_at";

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get(0, &Type::INT8)?,
            consumer: row.get(1, &Type::TEXT)?,
            payload: read_payload(row, 2, 3)?,
            attempts: row.get(4, &Type::INT4)?,
            reason: row.get(5, &Type::TEXT)?,
            last_error: row.get(6, &Type::TEXT)?,
            correlation: row.get(7, &Type::TEXT)?,
            headers: read_headers(row, 8)?,
            key: row.get(9, &Type::TEXT)?,
            enqueued_at: row.get(10, &Type::TIMESTAMPTZ)?,
            died_at: row.get(11, &Type::TIMESTAMPTZ)?,
        })
    }
}

/// Dead letters.
impl<T> Queue<T> {
    /// Up to `limit` messages that died in this queue, for any of its consumers.
    pub async fn dead_letters(&self, db: impl Executor, limit: usize) -> Result<Vec<DeadLetter>> {
        let limit = i32::try_from(limit).unwrap_or(i32::MAX);
        let sql = format!(
            "select {} from pgaq.dead_letters($1, $2)",
            DeadLetter::COLUMNS
        );
        let rows = self.call(db, &sql, &[(&limit as _, Type::INT4)]).await?;
        rows.iter().map(DeadLetter::from_row).collect()
    }

    /// Sends dead letters back with all their attempts, and gives their number. A handle with a
    /// [`consumer`](Self::consumer) sends back only those that died for it.
    pub async fn redrive(&self, db: impl Executor, which: Redrive) -> Result<i64> {
        let arguments = which.0.with_some("consumer", self.consumer_name());
        self.call_named(db, "redrive", arguments).await?[0].get(0, &Type::INT8)
    }
}
