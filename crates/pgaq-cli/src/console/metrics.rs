//! `/metrics` and `/healthz`.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::app::State;
use super::reading::Reading;

const ROUTE_STATES: [&str; 5] = ["running", "waiting", "failing", "diverged", "disabled"];

/// Each metric, without its `pgaq_`, and its help. One that ends in `_total` is a counter.
const METRICS: [(&str, &str); 21] = [
    ("up", "Whether the database could be read."),
    ("reading_age_seconds", "How old these figures are."),
    (
        "reading_duration_seconds",
        "How long the database took to give them.",
    ),
    ("findings", "What pgaq doctor finds."),
    ("queue_messages", "Deliveries by state."),
    ("queue_dead_letters", "Deliveries that died in the queue."),
    (
        "queue_oldest_ready_age_seconds",
        "How long the oldest ready delivery has waited.",
    ),
    (
        "queue_counts_estimated",
        "Whether the counts are estimates.",
    ),
    (
        "queue_enqueued_total",
        "Messages enqueued, those rolled back too.",
    ),
    (
        "queue_departure_rate",
        "Messages a second that the slowest consumer finished of late.",
    ),
    (
        "queue_enabled",
        "Whether the queue is started in a direction.",
    ),
    ("ring_capacity", "Messages that the ring holds."),
    ("ring_unread", "Messages that a reader has not read."),
    (
        "ring_on_alternate",
        "Whether the ring writes to its alternate table.",
    ),
    ("route_state", "1 for the state that the route is in."),
    ("route_backlog", "Messages that wait for the route."),
    (
        "route_lag_seconds",
        "How long the oldest of them has waited.",
    ),
    (
        "route_messages_total",
        "Messages that the route has delivered.",
    ),
    ("route_bytes_total", "Bytes that the route has delivered."),
    (
        "route_rejected_total",
        "Messages that the destination rejected.",
    ),
    ("route_failures_total", "Batches that failed."),
];

/// Samples in Prometheus's text format, by metric. Labels are users' text, and the
/// prometheus-client crate does not escape them.
#[derive(Default)]
struct Samples(BTreeMap<&'static str, String>);

impl Samples {
    fn add(&mut self, metric: &'static str, labels: &[(&str, &str)], value: impl Display) {
        debug_assert!(METRICS.iter().any(|(name, _)| *name == metric));
        let escape = |value: &str| {
            value
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n")
        };
        let labels: Vec<_> = labels
            .iter()
            .map(|(name, value)| format!("{name}=\"{}\"", escape(value)))
            .collect();
        _ = writeln!(
            self.0.entry(metric).or_default(),
            "pgaq_{metric}{{{}}} {value}",
            labels.join(",")
        );
    }

    fn add_queues(&mut self, db: (&str, &str), reading: &Reading) {
        for queue in reading.queues.values() {
            let (name, kind) = (
                ("queue", queue.name.as_str()),
                ("kind", queue.kind.as_str()),
            );
            self.add("queue_enqueued_total", &[db, name, kind], queue.enqueued());
            for (direction, enabled) in [
                ("enqueue", queue.enqueue_enabled),
                ("dequeue", queue.dequeue_enabled),
            ] {
                self.add(
                    "queue_enabled",
                    &[db, name, kind, ("direction", direction)],
                    u8::from(enabled),
                );
            }
            for lane in &queue.lanes {
                let (consumer, n) = (
                    ("consumer", lane.consumer.as_deref().unwrap_or_default()),
                    lane.counts,
                );
                for (state, count) in [
                    ("ready", n.ready),
                    ("waiting", n.waiting),
                    ("in_flight", n.in_flight),
                    ("processed", n.processed),
                ] {
                    self.add(
                        "queue_messages",
                        &[db, name, kind, consumer, ("state", state)],
                        count,
                    );
                }
                self.add("queue_dead_letters", &[db, name, kind, consumer], n.dead);
                self.add(
                    "queue_oldest_ready_age_seconds",
                    &[db, name, kind, consumer],
                    n.oldest.unwrap_or(0.0).max(0.0),
                );
                self.add(
                    "queue_counts_estimated",
                    &[db, name, kind, consumer],
                    u8::from(n.estimated),
                );
            }
            if let Some(ring) = queue.readers.first() {
                self.add("ring_capacity", &[db, name], ring.capacity);
                self.add(
                    "ring_on_alternate",
                    &[db, name],
                    u8::from(ring.writing_to == "alternate"),
                );
            }
            for reader in &queue.readers {
                let consumer = ("consumer", reader.consumer.as_deref().unwrap_or_default());
                self.add("ring_unread", &[db, name, consumer], reader.unread);
            }
        }
    }

    fn add_routes(&mut self, db: (&str, &str), reading: &Reading) {
        for route in &reading.routes {
            let (labels, backlog) = (
                [db, ("queue", &route.queue), ("route", &route.name)],
                reading.backlog(route),
            );
            for state in ROUTE_STATES {
                self.add(
                    "route_state",
                    &[&labels[..], &[("state", state)]].concat(),
                    u8::from(route.state == state),
                );
            }
            self.add("route_backlog", &labels, backlog.depth());
            self.add(
                "route_lag_seconds",
                &labels,
                backlog.oldest.unwrap_or(0.0).max(0.0),
            );
            self.add("route_messages_total", &labels, route.messages);
            self.add("route_bytes_total", &labels, route.bytes);
            self.add("route_rejected_total", &labels, route.rejected);
            self.add("route_failures_total", &labels, route.total_failures);
        }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (name, help) in METRICS {
            let kind = if name.ends_with("_total") {
                "counter"
            } else {
                "gauge"
            };
            let samples = self.0.get(name).map_or("", String::as_str);
            _ = write!(
                text,
                "# HELP pgaq_{name} {help}\n# TYPE pgaq_{name} {kind}\n{samples}"
            );
        }
        text
    }
}

pub async fn metrics(app: State) -> impl IntoResponse {
    let mut samples = Samples::default();
    for (database, status) in app.statuses().await {
        let db = ("database", database.label.as_str());
        samples.add("up", &[db], u8::from(status.reading.is_ok()));
        let Ok(reading) = &status.reading else {
            continue;
        };
        samples.add(
            "reading_age_seconds",
            &[db],
            status.began.elapsed().as_secs_f64(),
        );
        samples.add("reading_duration_seconds", &[db], status.took.as_secs_f64());
        samples.add_queues(db, reading);
        samples.add_routes(db, reading);
        let history = database.history();
        for queue in reading.queues.values() {
            let rate = history
                .latest(&super::history::Subject::Queue(queue.name.clone()))
                .outflow;
            samples.add(
                "queue_departure_rate",
                &[db, ("queue", &queue.name), ("kind", &queue.kind)],
                rate,
            );
        }
        let mut findings = BTreeMap::<_, u32>::new();
        for finding in &reading.findings {
            *findings
                .entry((&finding.kind, &finding.severity))
                .or_default() += 1;
        }
        for ((kind, severity), count) in findings {
            samples.add(
                "findings",
                &[db, ("finding", kind), ("severity", severity)],
                count,
            );
        }
    }
    (
        [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        samples.text(),
    )
}

/// Needs no token, and so names nothing.
pub async fn healthz(app: State) -> impl IntoResponse {
    match app
        .statuses()
        .await
        .iter()
        .all(|(_, status)| status.reading.is_ok())
    {
        true => (StatusCode::OK, "ok\n"),
        false => (
            StatusCode::SERVICE_UNAVAILABLE,
            "a database cannot be read\n",
        ),
    }
}
