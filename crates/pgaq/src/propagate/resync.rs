use serde::Serialize;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::batch::{call, lock_handover, run};
use super::link;
use super::narrow::fitted;
use super::route::Route;
use crate::{Config, Error, ErrorKind, Result};

const BEGIN: &str = "begin isolation level read committed";
const SEIZE: &str = "select batch, token::text, messages from pgaq_gate.seize_route($1::uuid)";
const RESET: &str = "select batch, token::text from pgaq_gate.reset_handover($1::uuid, $2, $3, $4)";
const RESYNC: &str = "select * from pgaq_gate.resync_route($1::uuid, $2, $3, $4, $5::uuid)";

/// Makes the ends of a diverged route agree again, so that it carries on from what the source holds.
///
/// ```no_run
/// # async fn example(source: pgaq::Config) -> pgaq::Result<()> {
/// let resync = pgaq::propagate::Resync::new(&source, "invoices", "ledger@hq").await?;
/// let plan = resync.plan().await?;
/// if plan.retained == plan.missing {
///     resync.apply(true).await?;
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Resync {
    route: Route,
    source: Config,
    destination: Config,
}

/// What a resync finds, in messages unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The last batch that the source knows of.
    pub source_batch: i64,
    /// The last batch that the destination knows of.
    pub destination_batch: i64,
    /// Sent, and no longer known to the destination.
    pub missing: i64,
    /// Those of the missing that the source has retained. A replay sends them again.
    pub retained: i64,
    /// Waiting at the source though the destination's last batch lists them. They are removed.
    pub already_delivered: i64,
    /// At most this many others that wait at the source have been delivered, and will be again.
    pub may_repeat: i64,
}

impl Resync {
    /// For the diverged route of `queue` that has this name in `pgaq.propagations`.
    pub async fn new(source: &Config, queue: &str, name: &str) -> Result<Self> {
        let mut routes = Route::all(&source.connect().await?).await?.into_iter();
        let found = routes.find(|(route, _)| route.queue == queue && route.name == name);
        let Some((route, state)) = found else {
            let text = format!("queue \"{queue}\" has no route \"{name}\" that you manage");
            return Err(Error::from_server("AQ103", &text, None));
        };
        let (Some(url), "diverged") = (&route.url, state.as_str()) else {
            return Err(not_diverged(&route));
        };
        Ok(Self {
            destination: link::config(url)?,
            source: source.clone(),
            route,
        })
    }

    /// Says what [`apply`](Self::apply) would do, and changes nothing.
    pub async fn plan(&self) -> Result<Plan> {
        Ok(self.prepare(false).await?.0)
    }

    /// Lets the route run again; with `replay`, it first sends the retained messages that the
    /// destination lost. If this is cut short the route is still diverged: do it again.
    pub async fn apply(&self, replay: bool) -> Result<Plan> {
        let (plan, source, destination) = self.prepare(replay).await?;
        // The source goes first: only the destination's old record says what to replay.
        run(&source, "commit").await?;
        run(&destination, "commit").await?;
        Ok(plan)
    }

    /// Does the work in a transaction at each end, and leaves both open.
    async fn prepare(&self, replay: bool) -> Result<(Plan, Client, Client)> {
        let source = self.source.connect().await?;
        let destination = self.destination.connect().await?;
        let key = (&self.route.key as _, Type::TEXT);
        run(&source, BEGIN).await?;
        let ours = call(&source, SEIZE, std::slice::from_ref(&key)).await?;
        let (source_batch, sent): (i64, i64) = (ours.get(0), ours.get(2));
        let record = lock_handover(&destination, &self.route, source_batch, ours.get(1)).await?;
        let record = fitted(&source, record).await?;

        let arguments = [
            key.clone(),
            (&self.route.to_queue as _, Type::TEXT),
            (&source_batch as _, Type::INT8),
            (&sent as _, Type::INT8),
        ];
        let fresh = call(&destination, RESET, &arguments).await?;
        let (batch, token): (i64, &str) = (fresh.get(0), fresh.get(1));
        let arguments = [
            key,
            (&record as _, Type::JSONB),
            (&replay as _, Type::BOOL),
            (&batch as _, Type::INT8),
            (&token as _, Type::TEXT),
        ];
        let found = call(&source, RESYNC, &arguments).await?;
        let plan = Plan {
            source_batch,
            destination_batch: found.get("destination_batch"),
            missing: found.get("missing"),
            retained: found.get("retained"),
            already_delivered: found.get("already_delivered"),
            may_repeat: found.get("may_repeat"),
        };
        Ok((plan, source, destination))
    }
}

fn not_diverged(Route { queue, name, .. }: &Route) -> Error {
    let text = format!("route \"{name}\" of queue \"{queue}\" has not diverged");
    Error::new(ErrorKind::InvalidArgument, text).with_hint("It needs no resync.")
}
