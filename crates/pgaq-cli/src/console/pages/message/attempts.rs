//! The attempts at a message, on a time line.

use askama::Template;
use serde::Deserialize;
use serde_json::json;

use super::Wanted;
use crate::console::database::Database;
use crate::console::figures::{Moment, now, span};
use crate::console::problem::Problem;

/// The bars share a line that is 100 wide. The briefest attempt still shows.
const NARROWEST: f64 = 0.8;

const ATTEMPTS: &str = "
    select * from (
      select * from pgaq.job_attempts($2) with ordinality a where queue = $1 order by ordinality desc limit 100) latest
    order by ordinality";
const ERRORS: &str = "select * from pgaq.errors($1, $2) order by failed_at desc limit 100";

#[derive(Template)]
#[template(path = "parts/attempts.html")]
pub struct Attempts {
    attempts: Vec<Attempt>,
    /// The first and the last second of the line.
    line: Option<(f64, f64)>,
    /// The errors that no attempt shows: without a history, attempts have none.
    failures: Vec<Failure>,
}

#[derive(Deserialize)]
struct Attempt {
    consumer: Option<String>,
    attempt: i64,
    outcome: String,
    started_at: Option<Moment>,
    finished_at: Option<Moment>,
    error: Option<String>,
    worker: Option<String>,
}

#[derive(Deserialize)]
struct Failure {
    failed_at: Moment,
    consumer: Option<String>,
    error: String,
}

impl Attempts {
    pub async fn load(database: &Database, wanted: &Wanted) -> Result<Self, Problem> {
        let names = [json!(wanted.queue), json!(wanted.id)];
        let attempts: Vec<Attempt> = database.select_new(ATTEMPTS, &names).await?;
        let mut failures: Vec<Failure> = database.select(ERRORS, &names).await?;
        failures
            .retain(|it| (attempts.iter()).all(|shown| shown.error.as_ref() != Some(&it.error)));
        let times = attempts.iter().filter_map(Attempt::times);
        let line = times.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        Ok(Self {
            attempts,
            line,
            failures,
        })
    }

    /// Where an attempt's bar begins, and its width.
    fn bar(&self, attempt: &Attempt) -> Option<(String, String)> {
        let ((first, last), (start, end)) = (self.line?, attempt.times()?);
        let scale = (100.0 - NARROWEST) / (last - first).max(f64::EPSILON);
        let width = (end - start) * scale + NARROWEST;
        Some((
            format!("{:.1}", (start - first) * scale),
            format!("{width:.1}"),
        ))
    }

    fn length(&self) -> Option<String> {
        self.line.map(|(first, last)| duration(last - first))
    }
}

impl Attempt {
    /// Its first and last second, as far as they are known.
    fn times(&self) -> Option<(f64, f64)> {
        let seconds = |at: &Option<Moment>| at.as_ref().and_then(Moment::seconds);
        let start = seconds(&self.started_at).or(seconds(&self.finished_at))?;
        let so_far = if self.outcome == "running" {
            now()
        } else {
            start
        };
        Some((
            start,
            seconds(&self.finished_at).unwrap_or(so_far).max(start),
        ))
    }

    fn took(&self) -> Option<String> {
        let (start, end) = self.times().filter(|_| self.started_at.is_some())?;
        Some(duration(end - start))
    }

    fn tone(&self) -> &'static str {
        match self.outcome.as_str() {
            "processed" => "good",
            "running" => "out",
            "snoozed" | "cancelled" => "idle",
            _ => "critical",
        }
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..2.0 => format!("{:.0} ms", seconds * 1e3),
        _ => span(seconds),
    }
}
