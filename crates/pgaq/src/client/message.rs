use jiff::Timestamp;
use postgres_types::{Json, Type};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Decode, Payload, Row};
use crate::{Error, ErrorKind, Result};

/// A message as a consumer gets it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message<T> {
    /// Unique in the database.
    pub id: i64,
    /// What was enqueued.
    pub payload: T,
    /// 1 on first delivery.
    pub attempt: i32,
    /// Smaller goes first.
    pub priority: i32,
    /// The producer's label, by which a consumer can select.
    pub correlation: Option<String>,
    /// Empty if the producer set none.
    pub headers: Map<String, Value>,
    /// Messages with one key are handled one at a time, in order.
    pub key: Option<String>,
    /// When it was enqueued.
    pub enqueued_at: Timestamp,
    /// When it dies unless it has been taken.
    pub expires_at: Option<Timestamp>,
    /// Its id at the previous hop.
    pub original_id: Option<i64>,
    /// The queue of the previous hop, or the one in which it died.
    pub original_queue: Option<String>,
    /// On a grouped queue, shared by all that one transaction enqueued.
    pub group_id: Option<i64>,
    /// From [`Queue::lease`](super::Queue::lease): what `ack`, `nack` and `extend` ask for.
    pub receipt: Option<String>,
    /// Why the server could not send it as it is stored. No handler may get such a message.
    fault: Option<String>,
}

impl<T> Message<T> {
    /// The name of the handler that it is meant for, on a queue with several.
    pub fn task(&self) -> Option<&str> {
        self.headers.get("task")?.as_str()
    }

    /// The producer's W3C trace context.
    pub fn traceparent(&self) -> Option<&str> {
        self.headers.get("traceparent")?.as_str()
    }
}

impl Message<Payload> {
    pub(super) const COLUMNS: &str = "id, payload, bytes, attempt, priority, correlation, headers, \
        key, enqueued_at, expires_at, original_id, original_queue, group_id, receipt";

    /// A row of [`COLUMNS`](Self::COLUMNS), with a fault after them if it was `screened`.
    pub(super) fn from_row(row: &Row, screened: bool) -> Result<Self> {
        Ok(Self {
            id: row.get(0, &Type::INT8)?,
            payload: read_payload(row, 1, 2)?,
            attempt: row.get(3, &Type::INT4)?,
            priority: row.get(4, &Type::INT4)?,
            correlation: row.get(5, &Type::TEXT)?,
            headers: read_headers(row, 6)?,
            key: row.get(7, &Type::TEXT)?,
            enqueued_at: row.get(8, &Type::TIMESTAMPTZ)?,
            expires_at: row.get(9, &Type::TIMESTAMPTZ)?,
            original_id: row.get(10, &Type::INT8)?,
            original_queue: row.get(11, &Type::TEXT)?,
            group_id: row.get(12, &Type::INT8)?,
            receipt: row.get(13, &Type::TEXT)?,
            fault: match screened {
                true => row.get(14, &Type::TEXT)?,
                false => None,
            },
        })
    }

    /// The same message with its payload read as a `T`. The error names the field at fault.
    pub fn decode<T: Decode>(&self) -> Result<Message<T>> {
        if let Some(fault) = &self.fault {
            return Err(Error::new(ErrorKind::Payload, fault));
        }
        let payload = T::decode(&self.payload).map_err(|cause| {
            let (id, wanted) = (self.id, std::any::type_name::<T>());
            let text = format!("the payload of message {id} is not a valid {wanted}: {cause}");
            let error = Error::new(cause.kind(), text);
            let error = cause.hint().into_iter().fold(error, Error::with_hint);
            error.with_source(cause)
        })?;
        Ok(Message {
            id: self.id,
            payload,
            attempt: self.attempt,
            priority: self.priority,
            correlation: self.correlation.clone(),
            headers: self.headers.clone(),
            key: self.key.clone(),
            enqueued_at: self.enqueued_at,
            expires_at: self.expires_at,
            original_id: self.original_id,
            original_queue: self.original_queue.clone(),
            group_id: self.group_id,
            receipt: self.receipt.clone(),
            fault: None,
        })
    }
}

/// A payload is in one of two columns, by its type.
pub(super) fn read_payload(row: &Row, json: usize, bytes: usize) -> Result<Payload> {
    let json: Option<Json<Box<RawValue>>> = row.get(json, &Type::JSONB)?;
    Ok(match (json, row.get(bytes, &Type::BYTEA)?) {
        (Some(Json(json)), _) => Payload::Json(json),
        (None, Some(bytes)) => Payload::Bytes(bytes),
        (None, None) => Payload::Json(RawValue::NULL.to_owned()),
    })
}

pub(super) fn read_headers(row: &Row, column: usize) -> Result<Map<String, Value>> {
    let headers: Option<Json<Option<_>>> = row.get(column, &Type::JSONB)?;
    Ok(headers.and_then(|Json(map)| map).unwrap_or_default())
}
