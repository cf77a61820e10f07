//! The history that outlasts the daemon. The database keeps it; see `sql/monitor/trends.sql`.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::database::Database;
use super::history::{Change, Errors, Point, Subject};
use super::reading::Reading;

/// Seconds between two saves, and so the most that a restart loses.
const SAVE_EVERY: f64 = 10.0;

const ERRORS: &str = "select * from pgaq_gate.recent_errors($1)";
const SAVE: &str = "select from pgaq_gate.record_trends($1, $2::jsonb)";
const LOAD: &str = "
    select extract(epoch from at)::float8 as at, greatest(inflow, 0) as inflow, greatest(outflow, 0) as outflow, failures, depth, waited
    from pgaq_gate.trends($1, $2, make_interval(secs => $3), make_interval(secs => $4))";

/// How far back a chart goes, beyond the minutes that the daemon remembers.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Span {
    Hour,
    Day,
    Week,
}

#[derive(Deserialize)]
struct Recorded {
    queue: String,
    consumer: Option<String>,
    errors: i64,
}

#[derive(Serialize)]
struct Saved<'a> {
    queue: Option<&'a str>,
    route: Option<&'a str>,
    #[serde(flatten)]
    change: Change,
}

impl Span {
    /// Its length, and that of a step, in seconds. The steps are those of the stored grains.
    pub fn seconds(self) -> (f64, f64) {
        const MINUTE: f64 = 60.0;
        const HOUR: f64 = 60.0 * MINUTE;
        match self {
            Self::Hour => (HOUR, MINUTE),
            Self::Day => (24.0 * HOUR, 15.0 * MINUTE),
            Self::Week => (7.0 * 24.0 * HOUR, 2.0 * HOUR),
        }
    }
}

/// Adds a reading to the history, and saves that when it is time.
pub async fn record(database: &Database, reading: &Reading, since_last: Duration) -> Result<()> {
    let errors = recent_errors(database, since_last.as_secs_f64()).await;
    let unsaved = {
        let mut history = database.history();
        history.record(reading, errors.as_ref().unwrap_or(&Errors::new()));
        history.take_unsaved(SAVE_EVERY)
    };
    errors?;

    let may_save = database.is_upgraded() && reading.queues.values().any(|it| it.may_manage);
    let Some((seconds, changes)) = unsaved.filter(|_| may_save) else {
        return Ok(());
    };
    let points = changes.iter().filter_map(|(subject, change)| {
        let (queue, route) = names(subject)?;
        (queue.is_none() || *change != Change::default()).then_some(Saved {
            queue,
            route,
            change: *change,
        })
    });
    let points = serde_json::to_string(&points.collect::<Vec<_>>())?;
    database.write(SAVE, &[json!(seconds), json!(points)]).await
}

/// A point for each step in which a console watched, at the step's start.
pub async fn load(database: &Database, subject: &Subject, span: Span) -> Result<Vec<Point>> {
    let (Some((queue, route)), (length, step)) = (names(subject), span.seconds()) else {
        return Ok(Vec::new());
    };
    let parameters = [json!(queue), json!(route), json!(length), json!(step)];
    database.select_new(LOAD, &parameters).await
}

/// The queue and route under which a subject is saved. Subscribers have no charts, and are not.
fn names(subject: &Subject) -> Option<(Option<&str>, Option<&str>)> {
    match subject {
        Subject::Database => Some((None, None)),
        Subject::Queue(queue) => Some((Some(queue), None)),
        Subject::Route(queue, route) => Some((Some(queue), Some(route))),
        Subject::Subscriber(..) => None,
    }
}

async fn recent_errors(database: &Database, seconds: f64) -> Result<Errors> {
    let mut errors = Errors::new();
    for it in (database.select_new::<Recorded>(ERRORS, &[json!(seconds)])).await? {
        (errors.entry(it.queue).or_default()).insert(it.consumer, it.errors);
    }
    Ok(errors)
}
