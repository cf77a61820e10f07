//! From a file to a server. The file is the source of the engine's own handover, and the server's
//! part is the very code that a route between two servers uses; see routes/begin_handover.sql.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Deserialize;
use tokio_postgres::Client;
use tokio_postgres::types::{Json, Type};

use super::state::{Progress, Route};
use super::{BATCH, Outcome};
use crate::dead::{self, Death, set_aside};
use crate::ring::move_reader;
use crate::{Edge, Error, Message, Result};

const LOCK: &str = "select pgaq_gate.lock_handover($1::uuid, $2, $3, $4::uuid)";
// Texts go as bytes, so that the server finds fault with them here, and not in the protocol.
const ACCEPT: &str = "
    select taken, rejected, reasons
    from (
      select array_agg(case when $6 then convert_from(p, 'UTF8')::jsonb end) as payloads,
        array_agg(convert_from(c, 'UTF8')) as correlations,
        array_agg(convert_from(h, 'UTF8')::jsonb) as headers, array_agg(0) as priorities
      from unnest($7, $8, $9) m (p, c, h)) parcel,
    pgaq_gate.accept_parcel($1, $2, $3, $4, $5::uuid, case when $6 then 'jsonb' else 'bytea' end,
      payloads, case when not $6 then $7 end, priorities, correlations, headers,
      null, null, null, null, null, null)";
const SIGN: &str = "select pgaq_gate.sign_handover($1::uuid, $2, $3, $4, $5, $6, $7)::text";

/// The server's record of a route's last batch.
#[derive(Default, Deserialize)]
pub(super) struct Handover {
    pub batch: i64,
    token: String,
    previous_token: Option<String>,
    pub ids: Vec<i64>,
    stamps: Vec<Timestamp>,
    rejected: Vec<i64>,
    reasons: Vec<String>,
}

impl Handover {
    /// Begins at the server, and gives its record unless that agrees with the file's.
    pub async fn lock(server: &Client, route: &Route) -> Result<Option<Self>> {
        server
            .batch_execute("begin isolation level read committed")
            .await?;
        let arguments = [
            (&route.key as _, Type::TEXT),
            (&route.far_queue as _, Type::TEXT),
            (&route.batch as _, Type::INT8),
            (&route.token as _, Type::TEXT),
        ];
        let record: Option<Json<Self>> =
            server.query_typed_one(LOCK, &arguments).await?.try_get(0)?;
        Ok(record.map(|Json(record)| record))
    }

    /// The last message of the batch that the file has too, and not just another at its position.
    pub fn last_in_common(&self, edge: &Edge, route: &Route) -> Result<Option<i64>> {
        let query = "select 1 from pgaq_messages where (ring_id, position, stamp) = (?1, ?2, ?3)";
        let mut query = edge.db.prepare_cached(query)?;
        for (&position, stamp) in self.ids.iter().zip(&self.stamps).rev() {
            if query.exists([route.ring_id, position, stamp.as_microsecond()])? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// Makes dead letters of the messages at these positions that the server has rejected.
    pub fn set_aside_rejected(
        &self,
        db: &Connection,
        route: &Route,
        positions: RangeInclusive<i64>,
    ) -> Result<()> {
        let query = "select name from pgaq_readers where id = ?1";
        let reader = route.reader.map(|(id, _)| id);
        let consumer: String = db.query_one(query, [reader], |row| row.get(0))?;
        let rejections = self.rejected.iter().zip(&self.reasons);
        for (position, error) in rejections.filter(|(position, _)| positions.contains(position)) {
            for message in Message::after(db, route.ring_id, position - 1, 1)? {
                let death = Death {
                    consumer: Some(&consumer),
                    reason: "rejected",
                    attempts: 1,
                    error,
                };
                set_aside(db, route.ring_id, &message, death)?;
            }
        }
        Ok(())
    }
}

/// Moves one batch, or finishes the one that was in doubt. With nothing to send it compares the ends.
pub(super) async fn push(edge: &Edge, route: &Route, server: &Client) -> Result<Outcome> {
    let (_, position) = route.reader.expect("a route that pushes has a reader");
    let messages = Message::after(&edge.db, route.ring_id, position, BATCH)?;
    if let Some(record) = Handover::lock(server, route).await? {
        server.batch_execute("commit").await?;
        recover(edge, route, &record)?;
        return Ok(Outcome::Moved);
    }

    let mut batch = deliver_within_room(edge, route, server, &messages).await?;
    if batch.ids.is_empty() {
        server.batch_execute("rollback").await?;
        return match messages.is_empty() {
            true => Ok(Outcome::Idle),
            false => Err(Error::refused("AQ201", "the ring on the server is full")),
        };
    }
    sign(server, route, &messages, &mut batch).await?;
    clear(edge, route, &batch)?;
    Ok(Outcome::Moved)
}

/// Ends the batch before the first rejected message that the file's dead letters have no room for.
async fn deliver_within_room(
    edge: &Edge,
    route: &Route,
    server: &Client,
    mut messages: &[Message],
) -> Result<Handover> {
    server.batch_execute("savepoint batch").await?;
    loop {
        let mut batch = Handover::default();
        deliver(server, route, messages, &mut batch).await?;
        if batch.rejected.is_empty() {
            return Ok(batch);
        }
        let room = dead::room(&edge.db, route.ring_id)?;
        let Some(&homeless) = batch.rejected.get(room) else {
            return Ok(batch);
        };
        messages = &messages[..messages.partition_point(|it| it.position < homeless)];
        if messages.is_empty() {
            return Err(dead::no_room(&batch.reasons[room]));
        }
        server.batch_execute("rollback to batch").await?;
    }
}

/// Enqueues the messages, until a ring there is full.
///
/// SQLite takes some text that PostgreSQL does not, such as `\u0000`. That fails a whole parcel,
/// which is then halved until the message to blame is alone.
async fn deliver(
    server: &Client,
    route: &Route,
    mut rest: &[Message],
    batch: &mut Handover,
) -> Result<()> {
    let mut stride = rest.len();
    while !rest.is_empty() {
        let parcel = &rest[..stride.min(rest.len())];
        server.batch_execute("savepoint parcel").await?;
        let taken = match accept(server, route, parcel, batch).await {
            Ok(taken) => taken,
            Err(error) if !is_about_content(&error) => return Err(error),
            Err(error) => {
                server
                    .batch_execute("rollback to parcel; release parcel")
                    .await?;
                if parcel.len() > 1 {
                    stride = parcel.len() / 2;
                    continue;
                }
                batch.rejected.push(parcel[0].position);
                batch
                    .reasons
                    .push(error.to_string().escape_default().to_string());
                batch.ids.push(parcel[0].position);
                rest = &rest[1..];
                continue;
            }
        };
        batch
            .ids
            .extend(parcel[..taken].iter().map(|it| it.position));
        if taken < parcel.len() {
            break;
        }
        rest = &rest[taken..];
        stride *= 2;
    }
    Ok(())
}

/// Bad data, or data past one of PostgreSQL's limits.
fn is_about_content(error: &Error) -> bool {
    (error.code()).is_some_and(|code| code.starts_with("22") || code.starts_with("54"))
}

/// Gives how many messages were dealt with, and adds those that were rejected to the batch.
async fn accept(
    server: &Client,
    route: &Route,
    parcel: &[Message],
    batch: &mut Handover,
) -> Result<usize> {
    let ids: Vec<i64> = parcel.iter().map(|it| it.position).collect();
    let payloads: Vec<&[u8]> = parcel.iter().map(|it| it.payload.as_slice()).collect();
    let texts = |field: fn(&Message) -> Option<&String>| -> Vec<_> {
        parcel
            .iter()
            .map(|it| field(it).map(String::as_bytes))
            .collect()
    };
    let correlations = texts(|it| it.correlation.as_ref());
    let headers = texts(|it| it.headers.as_ref());
    let source = format!("{}@{}", route.ring, route.name);
    let arguments = [
        (&route.far_queue as _, Type::TEXT),
        (&route.far_consumer as _, Type::TEXT),
        (&ids as _, Type::INT8_ARRAY),
        (&source as _, Type::TEXT),
        (&route.key as _, Type::TEXT),
        (&parcel[0].is_json as _, Type::BOOL),
        (&payloads as _, Type::BYTEA_ARRAY),
        (&correlations as _, Type::BYTEA_ARRAY),
        (&headers as _, Type::BYTEA_ARRAY),
    ];
    let answer = server.query_typed_one(ACCEPT, &arguments).await?;
    batch.rejected.append(&mut answer.get("rejected"));
    batch.reasons.append(&mut answer.get("reasons"));
    Ok(answer.get::<_, i32>("taken") as usize)
}

/// Records the batch at the server, and commits there.
async fn sign(
    server: &Client,
    route: &Route,
    messages: &[Message],
    batch: &mut Handover,
) -> Result<()> {
    let sent = &messages[..batch.ids.len()];
    let stamp = |it: &Message| Timestamp::from_microsecond(it.stamp).unwrap_or_default();
    batch.stamps = sent.iter().map(stamp).collect();
    let bytes: i64 = sent.iter().map(|it| it.payload.len() as i64).sum();
    let arguments = [
        (&route.key as _, Type::TEXT),
        (&route.far_queue as _, Type::TEXT),
        (&batch.ids as _, Type::INT8_ARRAY),
        (&batch.stamps as _, Type::TIMESTAMPTZ_ARRAY),
        (&batch.rejected as _, Type::INT8_ARRAY),
        (&batch.reasons as _, Type::TEXT_ARRAY),
        (&bytes as _, Type::INT8),
    ];
    batch.token = server.query_typed_one(SIGN, &arguments).await?.get(0);
    Ok(server.batch_execute("commit").await?)
}

/// Finishes a batch that arrived unbeknown to the file. Any other difference stops the route.
fn recover(edge: &Edge, route: &Route, record: &Handover) -> Result<()> {
    let bare = |token: &str| token.replace('-', "");
    let follows_on = record.batch == route.batch + 1
        && record.previous_token.as_deref().map(bare) == Some(bare(&route.token));
    match follows_on && record.last_in_common(edge, route)? == record.ids.last().copied() {
        true => clear(edge, route, record),
        false => route.diverge(edge, record.batch),
    }
}

/// Moves the route's reader past a batch that the server has committed.
fn clear(edge: &Edge, route: &Route, batch: &Handover) -> Result<()> {
    let (Some((reader, _)), Some(&last)) = (route.reader, batch.ids.last()) else {
        return Ok(());
    };
    let Some(transaction) = route.lock(edge)? else {
        return Ok(());
    };
    batch.set_aside_rejected(&transaction, route, 1..=last)?;
    move_reader(&transaction, reader, last)?;
    let progress = Progress {
        token: &batch.token,
        accepted: batch.ids.len() - batch.rejected.len(),
        rejected: batch.rejected.len(),
    };
    route.advance(&transaction, progress)?;
    Ok(transaction.commit()?)
}
