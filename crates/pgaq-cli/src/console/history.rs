//! Rates and depths over the last minutes, worked out from one reading to the next.
//!
//! Nothing counts dequeues, as that would be a write. What left is what came in, less the growth.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::counts::Counts;
use super::reading::{Queue, Reading};

/// Seconds of history.
pub const KEPT: f64 = 900.0;
/// A rate is the mean over so many points, since a message is numbered before its commit shows it.
const SMOOTHING: usize = 3;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Database,
    Queue(String),
    Subscriber(String, String),
    Route(String, String),
}

/// Rates are a second. `waited` is the age in seconds of the oldest ready message.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Point {
    pub at: f64,
    pub inflow: f64,
    pub outflow: f64,
    pub failures: f64,
    pub depth: f64,
    pub waited: f64,
}

/// What happened in a stretch of time. The last two are at their highest.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Change {
    entered: i64,
    departed: i64,
    failed: i64,
    backlog: i64,
    waited: f64,
}

/// The errors that were recorded since the reading before, by queue and consumer.
pub type Errors = HashMap<String, HashMap<Option<String>, i64>>;

#[derive(Default)]
pub struct History {
    series: HashMap<Subject, Series>,
    /// The time of the last reading, unless an outage has come since.
    last_at: Option<f64>,
    unsaved_seconds: f64,
}

#[derive(Default)]
struct Series {
    last: Option<Totals>,
    points: VecDeque<Point>,
    unsaved: Change,
}

#[derive(Clone, Copy)]
struct Totals {
    at: f64,
    entered: i64,
    left: i64,
    counts: Counts,
    errors: i64,
}

impl History {
    pub fn record(&mut self, reading: &Reading, errors: &Errors) {
        let at = reading.at;
        let seconds = self.last_at.replace(at).map_or(0.0, |last| at - last);
        let sent: HashMap<_, _> = (reading.routes.iter())
            .map(|route| ((route.queue.as_str(), route.name.as_str()), route.messages))
            .collect();
        let mut all = Change::default();
        for queue in reading.queues.values() {
            for (subject, totals) in totals_of(queue, at, &sent, errors.get(&queue.name)) {
                let adds_up = matches!(subject, Subject::Queue(_)) && !queue.is_exception();
                let series = self.series.entry(subject).or_default();
                let last = series.last.replace(totals).filter(|_| seconds > 0.0);
                let change = totals.since(last);
                series.add(at, seconds, change);
                if adds_up {
                    all = all.beside(change);
                }
            }
        }
        self.series.retain(|subject, series| {
            *subject == Subject::Database || series.last.is_some_and(|last| last.at == at)
        });
        let whole = self.series.entry(Subject::Database).or_default();
        whole.add(at, seconds, all);
        self.unsaved_seconds += seconds.max(0.0);
    }

    /// Notes that a reading has failed, so that no rate is taken across the outage.
    pub fn interrupt(&mut self) {
        self.last_at = None;
    }

    /// Gives up what has happened since the last call, once that spans `at_least` some seconds.
    pub fn take_unsaved(&mut self, at_least: f64) -> Option<(f64, Vec<(Subject, Change)>)> {
        if self.unsaved_seconds < at_least {
            return None;
        }
        let changes = (self.series.iter_mut())
            .map(|(subject, series)| (subject.clone(), std::mem::take(&mut series.unsaved)));
        Some((std::mem::take(&mut self.unsaved_seconds), changes.collect()))
    }

    /// Every point, oldest first.
    pub fn points(&self, subject: &Subject) -> Vec<Point> {
        self.series.get(subject).map_or_else(Vec::new, |series| {
            (0..series.points.len())
                .map(|at| series.smoothed(at))
                .collect()
        })
    }

    pub fn latest(&self, subject: &Subject) -> Point {
        let series = self
            .series
            .get(subject)
            .filter(|series| !series.points.is_empty());
        series
            .map(|series| series.smoothed(series.points.len() - 1))
            .unwrap_or_default()
    }

    /// How many messages left in the last `seconds`, if there have been two readings.
    pub fn departures(&self, subject: &Subject, seconds: f64) -> Option<f64> {
        let points = &self.series.get(subject)?.points;
        let since = points.back().filter(|_| points.len() > 1)?.at - seconds;
        let steps = points.iter().rev().zip(points.iter().rev().skip(1));
        let recent = steps.take_while(|(later, _)| later.at > since);
        Some((recent.map(|(later, earlier)| later.outflow * (later.at - earlier.at))).sum())
    }
}

/// The totals of a queue, and of each of its named consumers. Routes count what they have `sent`.
fn totals_of(
    queue: &Queue,
    at: f64,
    sent: &HashMap<(&str, &str), i64>,
    errors: Option<&HashMap<Option<String>, i64>>,
) -> Vec<(Subject, Totals)> {
    let entered = queue.enqueued();
    // A message has left once the slowest consumer is done with it.
    let deepest = queue.lanes.iter().map(|lane| lane.counts.depth()).max();
    let whole = Totals {
        at,
        entered,
        left: entered - deepest.unwrap_or(0),
        counts: queue.counts(),
        errors: errors.map_or(0, |errors| errors.values().sum()),
    };
    let consumers = queue.lanes.iter().filter_map(|lane| {
        let (name, depth) = (lane.consumer.as_deref()?, lane.counts.depth());
        let sent = sent.get(&(queue.name.as_str(), name));
        let left = sent.copied().unwrap_or(entered - depth);
        let totals = Totals {
            at,
            entered: left + depth,
            left,
            counts: lane.counts,
            errors: (errors.and_then(|errors| errors.get(&lane.consumer))).map_or(0, |it| *it),
        };
        Some((Subject::of(&queue.name, Some(name), sent.is_some()), totals))
    });
    (consumers.chain([(Subject::Queue(queue.name.clone()), whole)])).collect()
}

impl Subject {
    pub fn of(queue: &str, consumer: Option<&str>, is_route: bool) -> Self {
        match (consumer, is_route) {
            (None, _) => Self::Queue(queue.to_owned()),
            (Some(name), false) => Self::Subscriber(queue.to_owned(), name.to_owned()),
            (Some(name), true) => Self::Route(queue.to_owned(), name.to_owned()),
        }
    }
}

impl Totals {
    fn since(self, last: Option<Self>) -> Change {
        let backlog = self.counts.depth();
        let mut change = Change {
            backlog,
            waited: self.counts.oldest.unwrap_or(0.0),
            ..Change::default()
        };
        // A total that fell belongs to a queue that was made anew.
        if let Some(last) = last.filter(|last| last.entered <= self.entered + backlog) {
            change.entered = self.entered - last.entered;
            change.departed = self.left - last.left;
            // A bare rollback records no error, and shows only in the counts. Estimates wobble.
            let traces = |it: Self| it.counts.failures + it.counts.dead;
            let is_exact = !(self.counts.estimated || last.counts.estimated);
            let growth = if is_exact {
                traces(self) - traces(last)
            } else {
                0
            };
            change.failed = self.errors.max(growth);
        }
        change
    }
}

impl Change {
    /// This, and what happened next.
    fn then(self, next: Self) -> Self {
        Self {
            backlog: self.backlog.max(next.backlog),
            ..self.beside(next)
        }
    }

    /// This, and what happened elsewhere in the same time.
    fn beside(self, other: Self) -> Self {
        Self {
            entered: self.entered + other.entered,
            departed: self.departed + other.departed,
            failed: self.failed + other.failed,
            backlog: self.backlog + other.backlog,
            waited: self.waited.max(other.waited),
        }
    }
}

impl Series {
    fn add(&mut self, at: f64, seconds: f64, change: Change) {
        let rate = |count: i64| {
            if seconds > 0.0 {
                count as f64 / seconds
            } else {
                0.0
            }
        };
        let point = Point {
            at,
            inflow: rate(change.entered),
            outflow: rate(change.departed),
            failures: rate(change.failed),
            depth: change.backlog as f64,
            waited: change.waited,
        };
        self.points.retain(|old| (at - KEPT..at).contains(&old.at));
        // The first point had nothing to take rates from.
        if let [first] = self.points.make_contiguous() {
            (first.inflow, first.outflow) = (point.inflow, point.outflow);
        }
        self.points.push_back(point);
        self.unsaved = self.unsaved.then(change);
    }

    fn smoothed(&self, at: usize) -> Point {
        let recent = self.points.range((at + 1).saturating_sub(SMOOTHING)..=at);
        let (size, sum) = (
            recent.len() as f64,
            recent.copied().fold(Point::default(), Point::plus),
        );
        Point {
            inflow: (sum.inflow / size).max(0.0),
            outflow: (sum.outflow / size).max(0.0),
            failures: sum.failures / size,
            ..self.points[at]
        }
    }
}

impl Point {
    pub fn plus(self, other: Self) -> Self {
        Self {
            at: self.at,
            inflow: self.inflow + other.inflow,
            outflow: self.outflow + other.outflow,
            failures: self.failures + other.failures,
            depth: self.depth + other.depth,
            waited: self.waited.max(other.waited),
        }
    }
}
