//! A route's row in the file.

use pgaq::Config;
use rusqlite::{Connection, OptionalExtension, Transaction, params};
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use crate::{Edge, Result};

/// A route as it was when it was read. A second daemon or an operator may have moved it on since,
/// so whatever is stored is stored only if its token still stands.
pub(super) struct Route {
    pub id: i64,
    pub ring: String,
    pub ring_id: i64,
    /// The id and position of its reader, if it pushes.
    pub reader: Option<(i64, i64)>,
    pub url: String,
    pub far_queue: String,
    pub far_consumer: Option<String>,
    pub name: String,
    pub key: String,
    /// Where its reader stood when it got that key.
    pub start_position: Option<i64>,
    pub batch: i64,
    pub token: String,
    pub previous_token: Option<String>,
    pub may_run: bool,
    /// What it has yet to push.
    pub backlog: Option<i64>,
    pub divergence: Option<String>,
    pub last_error: Option<String>,
}

/// A batch that has changed hands.
pub(super) struct Progress<'a> {
    pub token: &'a str,
    pub accepted: usize,
    pub rejected: usize,
}

impl Route {
    pub fn read(db: &Connection, id: i64) -> Result<Option<Self>> {
        let mut query = db.prepare_cached(
            "select t.*, s.ring, s.backlog, s.state in ('running', 'failing') as may_run, l.url,
               c.position
             from pgaq_routes t
               join pgaq_route_status s using (id)
               join pgaq_links l on l.name = t.link
               left join pgaq_readers c on c.id = t.reader_id
             where t.id = ?1",
        )?;
        let route = query.query_one([id], |row| {
            Ok(Self {
                id,
                ring: row.get("ring")?,
                ring_id: row.get("ring_id")?,
                reader: Option::zip(row.get("reader_id")?, row.get("position")?),
                url: row.get("url")?,
                far_queue: row.get("far_queue")?,
                far_consumer: row.get("far_consumer")?,
                name: row.get("name")?,
                key: row.get("key")?,
                start_position: row.get("start_position")?,
                batch: row.get("batch")?,
                token: row.get("token")?,
                previous_token: row.get("previous_token")?,
                may_run: row.get("may_run")?,
                backlog: row.get("backlog")?,
                divergence: row.get("divergence")?,
                last_error: row.get("last_error")?,
            })
        });
        Ok(route.optional()?)
    }

    pub async fn connect(&self) -> Result<Client> {
        let config = Config::from_url(&self.url).map_err(pgaq::Error::from)?;
        let config = config.application_name("pgaq edge");
        Ok(config.connect().await.map_err(pgaq::Error::from)?)
    }

    /// Begins a transaction in the file, unless the route has moved on since it was read.
    pub fn lock<'a>(&self, edge: &'a Edge) -> Result<Option<Transaction<'a>>> {
        let transaction = edge.write()?;
        let query = "select 1 from pgaq_routes where id = ?1 and token = ?2";
        let stands = (transaction.prepare_cached(query)?).exists(params![self.id, self.token])?;
        Ok(stands.then_some(transaction))
    }

    /// Counts the next batch, in a transaction from [`lock`](Self::lock).
    pub fn advance(&self, db: &Connection, progress: Progress<'_>) -> Result<()> {
        let mut update = db.prepare_cached(
            "update pgaq_routes
             set batch = batch + 1, previous_token = token, token = ?2, messages = messages + ?3,
               rejected = rejected + ?4, last_run_at = julianday('now')
             where id = ?1",
        )?;
        let (accepted, rejected) = (progress.accepted as i64, progress.rejected as i64);
        update.execute(params![self.id, progress.token, accepted, rejected])?;
        Ok(())
    }

    /// Stops the route, since the server is at this batch and does not agree with the file.
    pub fn diverge(&self, edge: &Edge, far_batch: i64) -> Result<()> {
        let cause = match far_batch < self.batch {
            true => "the server was restored or replaced",
            false => "the file was restored, or another file has the same route",
        };
        let why = format!(
            "{cause}: the file is at batch {} and the server at {far_batch}. \
             `pgaq route resync` says what can be done",
            self.batch
        );
        let update = "update pgaq_routes set divergence = ?3 where id = ?1 and token = ?2";
        if edge.db.execute(update, params![self.id, self.token, why])? == 1 {
            tracing::error!(ring = self.ring, "the route has diverged: {why}");
        }
        Ok(())
    }

    /// Keeps or clears the error that the route's status shows.
    pub fn note_error(&self, edge: &Edge, error: Option<&str>) -> Result<()> {
        if self.last_error.as_deref() != error {
            let update = "update pgaq_routes set last_error = ?2 where id = ?1";
            edge.db.execute(update, params![self.id, error])?;
        }
        Ok(())
    }

    /// How the server knows the route: its direction, and its key or the subscriber that it reads.
    pub fn identity(&self) -> (&str, Option<&str>) {
        match self.reader {
            Some(_) => ("push", Some(&self.key)),
            None => ("pull", self.far_consumer.as_deref()),
        }
    }

    /// Tells the server how the route is doing, for its doctor and console.
    pub async fn report(&self, server: &Client) -> Result<()> {
        let (direction, identity) = self.identity();
        let arguments = [
            (&self.far_queue as _, Type::TEXT),
            (&direction as _, Type::TEXT),
            (&identity as _, Type::TEXT),
            (&self.name as _, Type::TEXT),
            (&self.backlog as _, Type::INT8),
            (&self.last_error as _, Type::TEXT),
            (&self.divergence as _, Type::TEXT),
        ];
        let report = "select pgaq_gate.report_edge($1, $2, $3, $4, $5, $6, $7)";
        server.query_typed(report, &arguments).await?;
        Ok(())
    }
}

/// 128 random bits, which a server reads as a UUID.
pub(super) fn fresh_token(db: &Connection) -> Result<String> {
    Ok(db.query_one("select lower(hex(randomblob(16)))", [], |row| row.get(0))?)
}
