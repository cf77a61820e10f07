//! The handover protocol. Locks are taken in one order: the route, then its handover record.
//!
//! 1. Source: lock the route and read messages.
//! 2. Destination: lock the handover record, check that it holds the source's batch number and
//!    token, enqueue, record the batch under a fresh token, and commit.
//! 3. Source: remove the messages, store that token, and commit.
//!
//! A failure anywhere closes both connections. The next batch's check finds out how far it got.

use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::try_join;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::narrow::{fitted, is_narrow};
use super::parcel::{Manifest, Parcel, Undecoded};
use super::route::Route;
use super::session::BEGIN;
use crate::Result;

/// A parcel ends with the message that reaches this size. A batch holds two in memory.
const PARCEL_BYTES: i32 = 2 << 20;
/// A batch takes no further parcel past either of these, so that turns stay short.
const BATCH_PARCELS: usize = 32;
const BATCH_TIME: Duration = Duration::from_millis(500);

// The CASE makes reading wait for the lock.
const LOCK_AND_READ: &str = "select l.batch, l.token::text, l.failing, p.*
    from pgaq_gate.lock_route($1::uuid) l
    left join pgaq_gate.read_route(case when l.batch >= 0 then $1::uuid end, $2, $3) p on true";
const READ: &str = "select * from pgaq_gate.read_route($1::uuid, $2, $3)";
const CLEAR: &str = "select pgaq_gate.clear_route($1::uuid, $2, $3, $4, $5)";
const ADVANCE: &str = "select pgaq_gate.advance_route($1::uuid, $2::uuid, $3, $4, $5)";
const CONFIRM: &str = "select pgaq_gate.confirm_route($1::uuid)";
const RECOVER: &str = "select pgaq_gate.recover_route($1::uuid, $2)";
const LOCK_HANDOVER: &str = "select pgaq_gate.lock_handover($1::uuid, $2, $3, $4::uuid)";
const SIGN: &str = "select pgaq_gate.sign_handover($1::uuid, $2, $3, $4, $5, $6, $7)::text";

/// How a batch ended.
#[derive(Debug)]
pub(super) enum Outcome {
    /// Another daemon has the route, or it may not run now.
    NotOurs,
    /// Nothing was waiting.
    Empty,
    /// Messages were handed over; `more` if they filled a parcel.
    Moved { more: bool },
    /// The destination is a ring, and took only so many.
    Full { taken: usize },
    /// An earlier batch turned out to have arrived, and is now removed at the source.
    Recovered,
    /// The ends disagree, for this reason, and the route is stopped.
    Diverged(String),
}

/// One attempt to move messages along a route.
pub(super) struct Batch<'a> {
    pub route: &'a Route,
    pub source: &'a Client,
    /// `None` inside one database, where a batch is a single transaction.
    pub destination: Option<&'a Client>,
    /// The most messages in a parcel.
    pub wanted: i32,
    /// Whether to compare the ends even if nothing waits, and then move expired messages.
    pub audit: bool,
}

impl Batch<'_> {
    pub async fn run(&self) -> Result<Outcome> {
        let (_, locked) = try_join!(biased; run(self.source, BEGIN), self.read(LOCK_AND_READ))?;
        let Some(locked) = locked else {
            return self.end(Outcome::NotOurs).await;
        };
        let (number, token): (i64, String) = (locked.get("batch"), locked.get("token"));
        let audit = self.audit || locked.get("failing");
        let parcel = Parcel::new(locked);
        if parcel.is_none() && !audit {
            return self.end(Outcome::Empty).await;
        }

        let mut manifest = Manifest::default();
        let more = parcel.as_ref().is_some_and(|parcel| parcel.more);
        let mut next_token = None;
        if let Some(destination) = self.destination {
            let lock = lock_handover(destination, self.route, number, &token);
            let (record, narrow) = try_join!(biased; lock, is_narrow(destination))?;
            if let Some(record) = record {
                return self.recover(destination, record).await;
            }
            if let Some(parcel) = parcel {
                (self.send(destination, narrow, parcel, &mut manifest)).await?;
            }
            next_token = self.sign(destination, &manifest).await?;
        } else if let Some(parcel) = parcel {
            // Whatever this database has given, it can take.
            (parcel.deliver(self.source, false, self.route, &mut manifest)).await?;
            let places = parcel.places().filter(|_| !manifest.full);
            self.clear(&manifest.ids, places, &manifest).await?;
        }

        let outcome = match manifest.ids.len() {
            taken if manifest.full => Outcome::Full { taken },
            0 => Outcome::Empty,
            _ => Outcome::Moved { more },
        };
        let advance = self.advance(next_token, &manifest);
        let (_, _, outcome) = try_join!(biased; advance, self.confirm(audit), self.end(outcome))?;
        Ok(outcome)
    }

    /// Keeps both servers busy: while one enqueues a parcel, the other removes it and reads the next.
    ///
    /// That the source answers here, with the handover record locked, also proves that the route
    /// is still ours. Otherwise another daemon could have found no doubt, and moved expired rows.
    async fn send(
        &self,
        to: &Client,
        narrow: bool,
        first: Parcel,
        manifest: &mut Manifest,
    ) -> Result<()> {
        let (started, spotless) = (Instant::now(), Manifest::default());
        let mut next = Some(first);
        let mut parcels = 0;
        while let Some(parcel) = next.take_if(|_| !manifest.full) {
            parcels += 1;
            let goes_on = parcel.more && parcels < BATCH_PARCELS && started.elapsed() < BATCH_TIME;
            let clear_and_read = async {
                if parcels == 1 {
                    run(self.source, "savepoint read").await?;
                }
                self.clear(&parcel.ids, parcel.places(), &spotless).await?;
                Ok(match goes_on {
                    true => self.read(READ).await?.and_then(Parcel::new),
                    false => None,
                })
            };
            let deliver = parcel.deliver(to, narrow, self.route, manifest);
            (_, next) = try_join!(deliver, clear_and_read)?;
        }
        if manifest.full || !manifest.rejected.is_empty() {
            run(self.source, "rollback to read").await?;
            self.clear(&manifest.ids, None, manifest).await?;
        }
        Ok(())
    }

    /// Commits at the destination, and gives the batch's token unless it is empty.
    async fn sign(&self, destination: &Client, manifest: &Manifest) -> Result<Option<String>> {
        if manifest.ids.is_empty() {
            return run(destination, "rollback").await.map(|()| None);
        }
        let arguments: [(&(dyn ToSql + Sync), _); _] = [
            (&self.route.key, Type::TEXT),
            (&self.route.to_queue, Type::TEXT),
            (&manifest.ids, Type::INT8_ARRAY),
            (&manifest.stamps, Type::TIMESTAMPTZ_ARRAY),
            (&manifest.rejected, Type::INT8_ARRAY),
            (&manifest.reasons, Type::TEXT_ARRAY),
            (&manifest.bytes, Type::INT8),
        ];
        let sign = call(destination, SIGN, &arguments);
        let (token, ()) = try_join!(biased; sign, run(destination, "commit"))?;
        Ok(token.get(0))
    }

    async fn recover(&self, destination: &Client, record: Value) -> Result<Outcome> {
        let record = fitted(self.source, record).await?;
        let arguments = [self.key(), (&record, Type::JSONB)];
        let divergence: Option<String> = call(self.source, RECOVER, &arguments).await?.get(0);
        run(destination, "commit").await?;
        (self.end(divergence.map_or(Outcome::Recovered, Outcome::Diverged))).await
    }

    async fn read(&self, sql: &str) -> Result<Option<Row>> {
        let arguments = [
            self.key(),
            (&self.wanted, Type::INT4),
            (&PARCEL_BYTES, Type::INT4),
        ];
        Ok(self.source.query_typed(sql, &arguments).await?.pop())
    }

    async fn clear(
        &self,
        ids: &[i64],
        places: Option<Undecoded<'_>>,
        manifest: &Manifest,
    ) -> Result<()> {
        let reasons = fitted(self.source, manifest.reasons.clone()).await?;
        let arguments = [
            self.key(),
            (&ids, Type::INT8_ARRAY),
            (&manifest.rejected, Type::INT8_ARRAY),
            (&reasons, Type::TEXT_ARRAY),
            (&places, Type::TID_ARRAY),
        ];
        call(self.source, CLEAR, &arguments).await.map(drop)
    }

    async fn advance(&self, token: Option<String>, manifest: &Manifest) -> Result<()> {
        if manifest.ids.is_empty() {
            return Ok(());
        }
        let rejected = manifest.rejected.len() as i64;
        let accepted = manifest.ids.len() as i64 - rejected;
        let arguments = [
            self.key(),
            (&token, Type::TEXT),
            (&accepted, Type::INT8),
            (&rejected, Type::INT8),
            (&manifest.bytes, Type::INT8),
        ];
        call(self.source, ADVANCE, &arguments).await.map(drop)
    }

    async fn confirm(&self, audit: bool) -> Result<()> {
        if audit {
            call(self.source, CONFIRM, &[self.key()]).await?;
        }
        Ok(())
    }

    async fn end(&self, outcome: Outcome) -> Result<Outcome> {
        run(self.source, "commit").await.map(|()| outcome)
    }

    fn key(&self) -> (&(dyn ToSql + Sync), Type) {
        (&self.route.key, Type::TEXT)
    }
}

/// Begins at the destination, and gives its record unless that holds this batch number and token.
pub(super) async fn lock_handover(
    destination: &Client,
    route: &Route,
    number: i64,
    token: &str,
) -> Result<Option<Value>> {
    let arguments: [(&(dyn ToSql + Sync), _); _] = [
        (&route.key, Type::TEXT),
        (&route.to_queue, Type::TEXT),
        (&number, Type::INT8),
        (&token, Type::TEXT),
    ];
    let lock = call(destination, LOCK_HANDOVER, &arguments);
    let ((), record) = try_join!(biased; run(destination, BEGIN), lock)?;
    Ok(record.get(0))
}

// Each of these sends its request when first polled, so a biased join pipelines them in order.

pub(super) async fn run(client: &Client, sql: &str) -> Result<()> {
    Ok(client.batch_execute(sql).await?)
}

pub(super) async fn call(
    client: &Client,
    sql: &str,
    arguments: &[(&(dyn ToSql + Sync), Type)],
) -> Result<Row> {
    Ok(client.query_typed_one(sql, arguments).await?)
}
