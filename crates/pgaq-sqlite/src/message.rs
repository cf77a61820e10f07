//! Writing a message, and what a reader gets.

use pgaq::Payload;
use pgaq::client::Encode;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params};
use serde::de::DeserializeOwned;

use crate::Result;

/// A batch ends with the message that takes it past this.
const BATCH_BYTES: usize = 2 << 20;

/// A message as a reader gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Its place in the ring, counted from 1.
    pub position: i64,
    /// The bytes, or the text of the JSON.
    pub payload: Vec<u8>,
    /// Whether the ring holds JSON.
    pub is_json: bool,
    /// The text of a JSON object.
    pub headers: Option<String>,
    /// The producer's label.
    pub correlation: Option<String>,
    /// When it was written, in RFC 3339.
    pub enqueued_at: String,
    /// 1 on first delivery.
    pub attempt: i32,
    pub(crate) stamp: i64,
}

impl Message {
    /// The JSON payload as a `T`.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.payload)?)
    }

    /// The payload as a parameter of a statement: text for JSON, and otherwise a blob.
    pub fn payload_sql(&self) -> ValueRef<'_> {
        match self.is_json {
            true => ValueRef::Text(&self.payload),
            false => ValueRef::Blob(&self.payload),
        }
    }

    /// The messages of a ring that follow a position, bounded by count and bytes.
    pub(crate) fn after(db: &Connection, ring: i64, position: i64, most: u32) -> Result<Vec<Self>> {
        // SQLite lets a program store text that is not UTF-8, so all text is read as bytes.
        let mut query = db.prepare_cached(
            "select position, stamp, payload, headers, correlation,
               strftime('%Y-%m-%dT%H:%M:%fZ', enqueued_at) as enqueued_at
             from pgaq_messages where ring_id = ?1 and position > ?2 order by position limit ?3",
        )?;
        let (mut messages, mut bytes) = (Vec::new(), 0);
        for message in query.query_map(params![ring, position, most], Self::from_row)? {
            let message = message?;
            bytes += message.payload.len() + message.headers.as_ref().map_or(0, String::len);
            messages.push(message);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(messages)
    }

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let text = |column| -> rusqlite::Result<_> {
            let bytes = row.get_ref(column)?.as_bytes_or_null()?;
            Ok(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
        };
        let payload = row.get_ref("payload")?;
        Ok(Self {
            position: row.get("position")?,
            payload: payload.as_bytes()?.to_vec(),
            is_json: matches!(payload, ValueRef::Text(_)),
            headers: text("headers")?,
            correlation: text("correlation")?,
            enqueued_at: row.get("enqueued_at")?,
            attempt: 1,
            stamp: row.get("stamp")?,
        })
    }
}

/// What a message may have beside its payload.
#[derive(Clone, Copy, Debug, Default)]
pub struct Properties<'a> {
    /// The text of a JSON object.
    pub headers: Option<&'a str>,
    /// A label.
    pub correlation: Option<&'a str>,
    /// A feeder's name and its number for the message. One at or below its mark is left out.
    pub source: Option<(&'a str, i64)>,
}

/// Writes a message in whatever transaction the application's connection has open.
pub fn enqueue(db: &Connection, ring: &str, payload: &impl Encode) -> Result<()> {
    enqueue_with(db, ring, payload, Properties::default()).map(drop)
}

/// As [`enqueue`]. Gives false if the feeder's mark had passed the message.
pub fn enqueue_with(
    db: &Connection,
    ring: &str,
    payload: &impl Encode,
    properties: Properties<'_>,
) -> Result<bool> {
    let payload = payload.encode()?;
    let payload = match payload {
        Payload::Json(_) => ValueRef::Text(payload.as_bytes()),
        Payload::Bytes(_) => ValueRef::Blob(payload.as_bytes()),
    };
    insert(db, ring, payload, properties)
}

pub(crate) fn insert(
    db: &Connection,
    ring: &str,
    payload: ValueRef<'_>,
    properties: Properties<'_>,
) -> Result<bool> {
    let (source, number) = properties.source.unzip();
    let changes_before = db.total_changes();
    let mut insert = db.prepare_cached(
        "insert into pgaq_enqueue (queue, payload, headers, correlation, source, source_seq)
         values (?1, ?2, ?3, ?4, ?5, ?6)",
    )?;
    let (headers, correlation) = (properties.headers, properties.correlation);
    insert.execute(params![ring, payload, headers, correlation, source, number])?;
    Ok(db.total_changes() > changes_before)
}
