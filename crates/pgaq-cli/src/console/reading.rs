//! Everything that the console knows about a database at one time, all from pgaq's public SQL.

use std::collections::BTreeMap;

use anyhow::Result;
use pgaq::Config;
use serde::Deserialize;
use tokio_postgres::Transaction;

use super::counts::Counts;
use super::database::{Database, place_of};
use super::figures::{Moment, now};
use crate::doctor::Finding;
use crate::sql::Sql;

/// An interval of nothing, as PostgreSQL writes it.
pub const NO_TIME: &str = "00:00:00";

const QUEUES: &str = "
    select q.*, may_manage, may_manage or pgaq.has_queue_privilege(name, 'dequeue') as may_read
    from pgaq.queues q, pgaq.has_queue_privilege(name, 'manage') may_manage";
const LANES: &str = "
    select s.*, extract(epoch from clock_timestamp() - s.oldest_ready_at)::float8 as oldest
    from pgaq.quick_stats() s";
const SUBSCRIBERS: &str = "select queue, name, rule, subscribed from pgaq.subscribers";
const READERS: &str = "select * from pgaq.ring_status()";
// The view's backlog counts every row, so that comes from the lanes.
const ROUTES: &str = "
    select queue, name, link, to_queue, to_consumer, state, messages, bytes, rejected, batches, failures, total_failures,
      last_error, last_error_at, last_run_at, next_run_at, rule, transformation
    from pgaq.propagations order by queue, name";
const EDGES: &str = "select * from pgaq.edges order by queue, name";
const FINDINGS: &str = "select * from pgaq.doctor()";
const LINKS: &str = "select name, url from pgaq.links";

pub struct Reading {
    /// Seconds since 1970.
    pub at: f64,
    pub queues: BTreeMap<String, Queue>,
    pub routes: Vec<Route>,
    pub links: Vec<RemoteLink>,
    pub edges: Vec<Edge>,
    pub findings: Vec<Finding>,
    /// Whether the schema has all that this release has.
    pub is_upgraded: bool,
}

#[derive(Deserialize)]
pub struct Queue {
    pub name: String,
    pub kind: String,
    pub queue_table: String,
    pub payload_type: String,
    pub enqueue_enabled: bool,
    pub dequeue_enabled: bool,
    pub max_attempts: i64,
    pub retry_delay: String,
    pub retention: String,
    pub exception_queue: Option<String>,
    pub comment: Option<String>,
    pub may_manage: bool,
    /// Whether the console's role may see its messages.
    pub may_read: bool,
    pub history: Option<String>,
    #[serde(flatten)]
    pub flow: Flow,
    /// At least one, even without a subscriber.
    #[serde(skip)]
    pub lanes: Vec<Lane>,
    #[serde(skip)]
    pub readers: Vec<Reader>,
}

/// A queue's flow control, which release 0.1.0 lacks.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Flow {
    pub rate_limit: Option<i64>,
    pub rate_period: String,
    pub max_running: Option<i64>,
    pub max_running_per_tenant: Option<i64>,
    pub fair: bool,
    pub paused_until: Option<Moment>,
}

/// What waits for one consumer.
#[derive(Deserialize)]
pub struct Lane {
    queue: String,
    pub consumer: Option<String>,
    pub enqueued: i64,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(skip)]
    pub rule: Option<String>,
    /// Whether it gets only some of the queue's messages.
    #[serde(skip)]
    pub filtered: bool,
}

#[derive(Deserialize)]
struct Subscriber {
    queue: String,
    name: String,
    rule: Option<String>,
    subscribed: bool,
}

/// A ring's reader; for a ring without one, a row with no position.
#[derive(Deserialize)]
pub struct Reader {
    ring: String,
    pub consumer: Option<String>,
    pub capacity: i64,
    pub unread: i64,
    pub fill_percent: i64,
    pub hold_reason: Option<String>,
    pub write_position: i64,
    pub read_position: Option<i64>,
    pub wraps: i64,
    pub writing_to: String,
    pub reading_from: Option<String>,
}

#[derive(Deserialize)]
pub struct Route {
    pub queue: String,
    pub name: String,
    pub link: Option<String>,
    pub to_queue: String,
    pub to_consumer: Option<String>,
    pub state: String,
    pub messages: i64,
    pub bytes: i64,
    pub rejected: i64,
    pub batches: i64,
    pub failures: i64,
    pub total_failures: i64,
    pub last_error: Option<String>,
    pub last_error_at: Option<Moment>,
    pub last_run_at: Option<Moment>,
    pub next_run_at: Option<Moment>,
    pub rule: Option<String>,
    pub transformation: Option<String>,
    /// Its gravest finding.
    #[serde(skip)]
    pub trouble: Option<Finding>,
}

#[derive(Deserialize)]
pub struct RemoteLink {
    pub name: String,
    pub url: String,
}

/// A route of a SQLite file.
#[derive(Deserialize)]
pub struct Edge {
    pub queue: String,
    pub name: String,
    pub direction: String,
    pub state: String,
    pub heard_at: Moment,
    pub backlog: i64,
}

impl Reading {
    pub async fn take(look: &Transaction<'_>, is_upgraded: bool) -> Result<Self> {
        let queues = look.select(QUEUES, &[]).await?.all::<Queue>()?;
        let mut queues: BTreeMap<_, _> = queues
            .into_iter()
            .map(|queue| (queue.name.clone(), queue))
            .collect();
        let subscribers = look.select(SUBSCRIBERS, &[]).await?.all::<Subscriber>()?;
        let subscribers: BTreeMap<_, _> = subscribers
            .iter()
            .map(|it| ((it.queue.as_str(), Some(it.name.as_str())), it))
            .collect();
        let at = now();
        for mut lane in look.select(LANES, &[]).await?.all::<Lane>()? {
            if let Some(subscriber) = subscribers
                .get(&(lane.queue.as_str(), lane.consumer.as_deref()))
                .copied()
            {
                lane.rule.clone_from(&subscriber.rule);
                lane.filtered = subscriber.rule.is_some() || !subscriber.subscribed;
            }
            if let Some(queue) = queues.get_mut(&lane.queue) {
                queue.lanes.push(lane);
            }
        }
        for reader in look.select(READERS, &[]).await?.all::<Reader>()? {
            if let Some(ring) = queues.get_mut(&reader.ring) {
                ring.readers.push(reader);
            }
        }
        let findings: Vec<Finding> = look.select(FINDINGS, &[]).await?.all()?;
        let mut routes: Vec<Route> = look.select(ROUTES, &[]).await?.all()?;
        for route in &mut routes {
            let is_its = |it: &&Finding| it.is_about(&route.queue, &route.name);
            route.trouble = findings.iter().find(is_its).cloned();
        }
        Ok(Self {
            at,
            queues,
            routes,
            links: look.select(LINKS, &[]).await?.all()?,
            edges: match is_upgraded {
                true => look.select(EDGES, &[]).await?.all()?,
                false => Vec::new(),
            },
            findings,
            is_upgraded,
        })
    }

    /// The place of the database to which one of this database's routes leads.
    pub fn destination(&self, database: &Database, route: &Route) -> String {
        match self.link_of(route) {
            Some(link) => Config::from_url(&link.url)
                .map_or_else(|_| link.url.clone(), |config| place_of(&config)),
            None => route.link.clone().unwrap_or_else(|| database.place.clone()),
        }
    }

    pub fn link_of(&self, route: &Route) -> Option<&RemoteLink> {
        (self.links.iter()).find(|link| Some(&link.name) == route.link.as_ref())
    }

    pub fn route(&self, queue: &str, name: &str) -> Option<&Route> {
        self.routes
            .iter()
            .find(|route| route.queue == queue && route.name == name)
    }

    /// The severity of each troubled queue's gravest finding.
    pub fn troubles(&self) -> BTreeMap<&str, &str> {
        let mildest_first = self.findings.iter().rev();
        mildest_first
            .filter_map(|it| Some((it.queue.as_deref()?, it.severity.as_str())))
            .collect()
    }

    /// The severity of the gravest finding about one of a queue's named consumers.
    pub fn trouble_of(&self, queue: &str, consumer: &str) -> Option<&str> {
        let gravest = self.findings.iter().find(|it| it.is_about(queue, consumer));
        gravest.map(|it| it.severity.as_str())
    }

    /// What waits for a route.
    pub fn backlog(&self, route: &Route) -> Counts {
        let lane = self
            .queues
            .get(&route.queue)
            .and_then(|queue| queue.lane(Some(&route.name)));
        lane.map(|lane| lane.counts).unwrap_or_default()
    }
}

impl Queue {
    pub fn lane(&self, consumer: Option<&str>) -> Option<&Lane> {
        self.lanes
            .iter()
            .find(|lane| lane.consumer.as_deref() == consumer)
    }

    /// The deliveries of all its consumers.
    pub fn counts(&self) -> Counts {
        self.lanes.iter().map(|lane| lane.counts).sum()
    }

    pub fn enqueued(&self) -> i64 {
        self.lanes.first().map_or(0, |lane| lane.enqueued)
    }

    /// An exception queue's messages are other queues' dead letters, and are not counted twice.
    pub fn is_exception(&self) -> bool {
        self.kind == "exception"
    }

    pub fn has_named_consumers(&self) -> bool {
        self.lanes.iter().any(|lane| lane.consumer.is_some())
    }

    pub fn has_history(&self) -> bool {
        self.history.as_ref().is_some_and(|it| it != NO_TIME)
    }

    /// Whether it may hold processed messages.
    pub fn retains(&self) -> bool {
        self.retention != NO_TIME || self.counts().processed > 0
    }

    /// For a ring, how full its slowest reader leaves it.
    pub fn fill(&self) -> Option<i64> {
        self.readers.iter().map(|reader| reader.fill_percent).max()
    }

    /// What a stop or a pause has left of it.
    pub fn stopped(&self) -> Option<&'static str> {
        match (
            self.enqueue_enabled || self.is_exception(),
            self.dequeue_enabled,
        ) {
            (true, true) => self.flow.paused_until.as_ref().map(|_| "paused"),
            (false, true) => Some("enqueue stopped"),
            (true, false) => Some("dequeue stopped"),
            (false, false) => Some("stopped"),
        }
    }
}

impl Route {
    pub fn is_broken(&self) -> bool {
        matches!(self.state.as_str(), "failing" | "diverged")
    }

    /// Its state or, if it may run and gets nowhere, the reason.
    pub fn condition(&self) -> &str {
        let trouble = self.trouble.as_ref().filter(|_| self.state == "running");
        trouble.map_or(&self.state, |it| match it.kind.as_str() {
            "route_full" => "blocked",
            kind => kind.trim_start_matches("route_"),
        })
    }

    /// The style of its condition.
    pub fn tone(&self) -> &'static str {
        match (&self.trouble, self.state.as_str()) {
            (Some(finding), _) if finding.is_critical() => "critical",
            (Some(_), _) => "warning",
            (None, "running") => "good",
            (None, _) => "idle",
        }
    }
}
