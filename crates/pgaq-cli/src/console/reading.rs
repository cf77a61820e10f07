//! Everything that the console knows about a database at one time, all from pgaq's public SQL.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use tokio_postgres::Transaction;

use super::figures::{Count, Moment, now, span};
use crate::doctor::Finding;
use crate::sql::Sql;

const QUEUES: &str =
    "select *, pgaq.has_queue_privilege(name, 'manage') as may_manage from pgaq.queues";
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
/// Release 0.1.0 has no edges.
const HAS_EDGES: &str = "select where to_regclass('pgaq.edges') is not null";
const LINKS: &str = "select name, url from pgaq.links";

pub struct Reading {
    /// Seconds since 1970.
    pub at: f64,
    pub queues: BTreeMap<String, Queue>,
    pub routes: Vec<Route>,
    pub links: Vec<RemoteLink>,
    pub edges: Vec<Edge>,
    pub findings: Vec<Finding>,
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
    /// At least one, even without a subscriber.
    #[serde(skip)]
    pub lanes: Vec<Lane>,
    #[serde(skip)]
    pub readers: Vec<Reader>,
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

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Counts {
    pub ready: i64,
    pub waiting: i64,
    pub in_flight: i64,
    pub dead: i64,
    pub processed: i64,
    /// The age in seconds of the oldest ready message.
    #[serde(deserialize_with = "any_number")]
    pub oldest: Option<f64>,
    pub estimated: bool,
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
    pub async fn take(look: &Transaction<'_>) -> Result<Self> {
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
        Ok(Self {
            at,
            queues,
            routes: look.select(ROUTES, &[]).await?.all()?,
            links: look.select(LINKS, &[]).await?.all()?,
            edges: match look.select(HAS_EDGES, &[]).await?.0.is_empty() {
                true => Vec::new(),
                false => look.select(EDGES, &[]).await?.all()?,
            },
            findings: look
                .select("select * from pgaq.doctor()", &[])
                .await?
                .all()?,
        })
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

    /// For a ring, how full its slowest reader leaves it.
    pub fn fill(&self) -> Option<i64> {
        self.readers.iter().map(|reader| reader.fill_percent).max()
    }

    /// What a stop has left of it.
    pub fn stopped(&self) -> Option<&'static str> {
        match (
            self.enqueue_enabled || self.is_exception(),
            self.dequeue_enabled,
        ) {
            (true, true) => None,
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

    /// The style of its state.
    pub fn tone(&self) -> &'static str {
        match self.state.as_str() {
            "running" => "good",
            _ if self.is_broken() => "critical",
            _ => "idle",
        }
    }
}

impl Counts {
    /// The deliveries that are still to be processed.
    pub fn depth(&self) -> i64 {
        self.ready + self.waiting + self.in_flight
    }

    /// One of these counts, marked if it is an estimate.
    pub fn show(&self, value: impl std::borrow::Borrow<i64>) -> Count {
        Count {
            value: *value.borrow(),
            estimated: self.estimated,
        }
    }

    pub fn age(&self) -> String {
        self.oldest.map_or_else(|| "–".to_owned(), span)
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            ready: a.ready + b.ready,
            waiting: a.waiting + b.waiting,
            in_flight: a.in_flight + b.in_flight,
            dead: a.dead + b.dead,
            processed: a.processed + b.processed,
            oldest: a.oldest.into_iter().chain(b.oldest).reduce(f64::max),
            estimated: a.estimated || b.estimated,
        })
    }
}

/// In a flattened struct, serde_json's arbitrary precision hands a fraction over as a map.
fn any_number<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    Ok(serde_json::Value::deserialize(from)?.as_f64())
}
