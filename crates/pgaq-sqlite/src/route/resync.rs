//! Starting a diverged route again.

use rusqlite::params;
use serde::Serialize;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::RouteName;
use super::push::Handover;
use super::state::{Route, fresh_token};
use crate::ring::{Ring, move_reader};
use crate::{Edge, Error, Result};

/// What starting a diverged route again means for its messages. Nothing changes until
/// [`apply`](Self::apply).
#[derive(Serialize)]
pub struct Resync {
    /// The batch that the file is at.
    pub file_batch: i64,
    /// The batch that the server is at.
    pub server_batch: i64,
    /// Pushing: messages that wait in the file and are known to have arrived. They are passed.
    pub already_delivered: i64,
    /// Pushing: at most so many that wait have arrived before, and will arrive a second time.
    pub may_repeat: i64,
    /// Pushing: messages that were sent, and that the server has lost.
    pub missing: i64,
    /// Pushing: how many of those the ring still has, for a replay.
    pub retained: i64,
    #[serde(skip)]
    route: Route,
    #[serde(skip)]
    server: Client,
    #[serde(skip)]
    record: Handover,
}

impl Resync {
    /// Compares the two ends. Fails unless the route has diverged.
    pub async fn plan(edge: &Edge, name: RouteName<'_>) -> Result<Self> {
        let route = Route::read(&edge.db, edge.route_id(name)?)?;
        let route = (route.filter(|route| route.divergence.is_some()))
            .ok_or_else(|| Error::refused("55000", "the route has not diverged"))?;
        let mut plan = Self {
            file_batch: route.batch,
            server_batch: route.batch,
            already_delivered: 0,
            may_repeat: 0,
            missing: 0,
            retained: 0,
            record: Handover::default(),
            server: route.connect().await?,
            route,
        };
        match plan.route.reader {
            Some((_, position)) => plan.compare_pushed(edge, position).await?,
            None => plan.compare_pulled().await?,
        }
        Ok(plan)
    }

    /// Starts the route afresh. One that pushes gets a new key, so that two copies of a file become
    /// two edges. One that pulls takes its subscriber from whichever file had it.
    pub async fn apply(&self, edge: &Edge, replay: bool) -> Result<()> {
        let (route, key) = (&self.route, fresh_token(&edge.db)?);
        // The file is not locked while the server is asked, so this is checked before and after.
        let moved_on = || Error::refused("55000", "the route has been resynced meanwhile");
        drop(route.lock(edge)?.ok_or_else(moved_on)?);
        let (direction, identity) = route.identity();
        let arguments = [
            (&route.far_queue as _, Type::TEXT),
            (&direction as _, Type::TEXT),
            (&identity as _, Type::TEXT),
            (&key as _, Type::TEXT),
        ];
        let reset = "select pgaq_gate.reset_edge($1, $2, $3, $4::uuid)";
        self.server.query_typed(reset, &arguments).await?;

        let transaction = route.lock(edge)?.ok_or_else(moved_on)?;
        if let Some((reader, position)) = route.reader {
            let passed = position + 1..=position + self.already_delivered;
            (self.record).set_aside_rejected(&transaction, route, passed)?;
            let replayed = if replay { self.retained } else { 0 };
            let position = position + self.already_delivered - replayed;
            if position + 1 < Ring::named(&edge.db, &route.ring)?.oldest_position(&edge.db)? {
                let text = "the ring has gone round meanwhile; run the resync again";
                return Err(Error::refused("AQ202", text));
            }
            move_reader(&transaction, reader, position)?;
            // Another file may be going on under the old name.
            if self.server_batch >= self.file_batch {
                let rename = "update pgaq_routes set name = ?2 where id = ?1";
                transaction.execute(
                    rename,
                    params![route.id, format!("{}-{key:.6}", route.name)],
                )?;
            }
        }
        transaction.execute(
            "update pgaq_routes
             set key = ?2, batch = 0, token = ?2, previous_token = null, divergence = null,
               start_position = (select position from pgaq_readers where id = reader_id)
             where id = ?1",
            params![route.id, key],
        )?;
        Ok(transaction.commit()?)
    }

    async fn compare_pushed(&mut self, edge: &Edge, position: i64) -> Result<()> {
        let record = Handover::lock(&self.server, &self.route).await?;
        self.server.batch_execute("rollback").await?;
        let Some(record) = record else {
            return Ok(());
        };
        self.server_batch = record.batch;
        let ring = Ring::named(&edge.db, &self.route.ring)?;
        let far_position = record.ids.last().copied();
        match record.last_in_common(edge, &self.route)? {
            // Messages go in order, so all before one that has arrived have arrived too.
            Some(common) if common >= position => self.already_delivered = common - position,
            _ if record.batch < self.route.batch => {
                let reached = far_position.or(self.route.start_position);
                self.missing = (position - reached.unwrap_or(position)).max(0);
                self.retained = self
                    .missing
                    .min(position + 1 - ring.oldest_position(&edge.db)?);
            }
            Some(_) => {}
            None => {
                let reached = far_position.unwrap_or(0).min(ring.write_position);
                self.may_repeat = (reached - position).max(0);
            }
        }
        self.record = record;
        Ok(())
    }

    async fn compare_pulled(&mut self) -> Result<()> {
        let query = "select coalesce(max(batches), 0) from pgaq.edges
                     where queue = $1 and direction = 'pull' and consumer is not distinct from $2";
        let arguments = [
            (&self.route.far_queue as _, Type::TEXT),
            (&self.route.far_consumer as _, Type::TEXT),
        ];
        self.server_batch = self.server.query_typed_one(query, &arguments).await?.get(0);
        Ok(())
    }
}
