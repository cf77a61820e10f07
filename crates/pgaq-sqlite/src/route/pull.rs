//! From a server to a file. The server's part, with the protocol, is the engine's edges/fetch.sql.

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::state::{Progress, Route, fresh_token};
use super::{BATCH, Outcome};
use crate::dead::{Death, set_aside};
use crate::message::insert;
use crate::ring::Ring;
use crate::{Edge, Error, Message, Properties, Result};

const FETCH: &str = "select * from pgaq_gate.fetch_for_edge($1, $2, $3, $4::uuid, $5::uuid, $6)";
/// A parcel has no more messages than would come to this, if each were as large as the ring allows.
const PARCEL_BYTES: i64 = 16 << 20;

/// A message of a parcel.
#[derive(Deserialize)]
struct Arrival<'a> {
    #[serde(borrow)]
    payload: &'a RawValue,
    /// In hexadecimal, from a queue of bytes.
    bytes: Option<&'a str>,
    headers: Option<&'a RawValue>,
    correlation: Option<String>,
}

impl Arrival<'_> {
    fn into_message(self) -> Result<Message> {
        let payload = match self.bytes {
            Some(bytes) => {
                hex::decode(bytes).map_err(|it| Error::refused("AQ005", it.to_string()))?
            }
            None => self.payload.get().into(),
        };
        Ok(Message {
            position: 0,
            payload,
            is_json: self.bytes.is_none(),
            headers: self.headers.map(|headers| headers.get().to_owned()),
            correlation: self.correlation,
            enqueued_at: String::new(),
            attempt: 1,
            stamp: 0,
        })
    }
}

/// Confirms the last parcel, and stores the next if the ring has room for it.
pub(super) async fn pull(edge: &Edge, route: &Route, server: &Client) -> Result<Outcome> {
    let ring = Ring::named(&edge.db, &route.ring)?;
    let room = ring.capacity - ring.unread;
    let wanted = room
        .min(PARCEL_BYTES / ring.max_message_bytes)
        .min(BATCH.into()) as i32;
    let arguments = [
        (&route.far_queue as _, Type::TEXT),
        (&route.far_consumer as _, Type::TEXT),
        (&route.batch as _, Type::INT8),
        (&route.token as _, Type::TEXT),
        (&route.previous_token as _, Type::TEXT),
        (&wanted as _, Type::INT4),
    ];
    // All three are sent at once, so the server commits without waiting on a line that may fail.
    // A rollback would count as a failed attempt at each message.
    let (_, answer, _) = tokio::try_join!(
        biased;
        server.batch_execute("begin isolation level read committed"),
        server.query_typed_one(FETCH, &arguments),
        server.batch_execute("commit"),
    )?;
    if let Some(far_batch) = answer.get("diverged_at") {
        route.diverge(edge, far_batch)?;
        return Ok(Outcome::Moved);
    }
    match answer.get("parcel") {
        Some(parcel) => store(edge, route, serde_json::from_str(parcel)?).map(|()| Outcome::Moved),
        None if answer.get::<_, Option<bool>>("filled") == Some(true) => Ok(Outcome::Moved),
        None => Ok(Outcome::Idle),
    }
}

/// Writes a whole parcel or nothing. A message that can never fit the ring is set aside.
fn store(edge: &Edge, route: &Route, parcel: Vec<Arrival<'_>>) -> Result<()> {
    let Some(transaction) = route.lock(edge)? else {
        return Ok(());
    };
    let (mut accepted, mut rejected) = (0, 0);
    for arrival in parcel {
        let message = arrival.into_message()?;
        let properties = Properties {
            headers: message.headers.as_deref(),
            correlation: message.correlation.as_deref(),
            source: None,
        };
        match insert(&transaction, &route.ring, message.payload_sql(), properties) {
            Ok(_) => accepted += 1,
            Err(error) if matches!(error.code(), Some("AQ005" | "AQ006" | "AQ007")) => {
                let death = Death {
                    consumer: None,
                    reason: "rejected",
                    attempts: 0,
                    error: &error.to_string(),
                };
                set_aside(&transaction, route.ring_id, &message, death)?;
                rejected += 1;
            }
            Err(error) => return Err(error),
        }
    }
    let token = &fresh_token(&transaction)?;
    route.advance(
        &transaction,
        Progress {
            token,
            accepted,
            rejected,
        },
    )?;
    Ok(transaction.commit()?)
}
