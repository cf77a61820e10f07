//! The pages, and what they share. Templates escape every value; only drawn parts are marked safe.

pub mod health;
mod limits;
pub mod map;
pub mod message;
mod message_list;
pub mod overview;
pub mod queue;
mod queue_messages;
pub mod route;
pub mod schedules;
pub mod search;
pub mod workers;

use std::sync::Arc;

use serde::de::DeserializeOwned;
use tokio_postgres::error::SqlState;

use super::database::{Database, Status};
use super::link::Link;
use super::problem::{Problem, describe};
use super::reading::{Queue, Reading};
use crate::doctor::Finding;
use crate::failure::from_server;

/// A named value in a list of details.
type Fact = (&'static str, String);

/// Those that have a value.
fn facts<const N: usize>(all: [(&'static str, Option<String>); N]) -> Vec<Fact> {
    all.into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}

/// A finding, and the page on which to mend it.
struct Alert {
    db: String,
    finding: Finding,
    link: Option<Link>,
}

impl Alert {
    fn new(db: &str, finding: &Finding) -> Self {
        let link = finding.queue.as_deref().map(|queue| {
            match (&finding.consumer, finding.kind.as_str()) {
                (Some(route), kind) if kind.starts_with("route_") => Link::route(db, queue, route),
                (_, kind) if kind.starts_with("schedule_") || kind.starts_with("callback_") => {
                    Link::to("/schedules")
                }
                (_, "dead_letters") => Link::queue(db, queue).with("state", "dead"),
                (consumer, _) => Link::queue(db, queue).maybe("consumer", consumer.as_ref()),
            }
        });
        Self {
            db: db.to_owned(),
            finding: finding.clone(),
            link,
        }
    }

    /// What tells it from the others, while its figures change.
    fn key(&self) -> String {
        let Finding {
            kind,
            queue,
            consumer,
            ..
        } = &self.finding;
        format!("{:?}", (&self.db, kind, queue, consumer))
    }

    /// The remedy in pieces, each with whether it is to be typed: a command in backticks, or the SQL at its end.
    fn remedy(&self) -> Vec<(&str, bool)> {
        let remedy = self.finding.remedy.as_str();
        let (prose, sql) =
            remedy.split_at(remedy.find(": select ").map_or(remedy.len(), |at| at + 2));
        let prose = prose.split('`').zip([false, true].into_iter().cycle());
        let pieces = prose.chain([(sql.trim_end_matches('.'), true)]);
        pieces.filter(|(text, _)| !text.is_empty()).collect()
    }

    /// Those of every database, the gravest first.
    fn all(statuses: &[(&Database, Arc<Status>)]) -> Vec<Self> {
        let mut alerts = Vec::new();
        for (database, status) in statuses {
            match &status.reading {
                Ok(reading) => alerts.extend(
                    reading
                        .findings
                        .iter()
                        .map(|finding| Self::new(&database.label, finding)),
                ),
                Err(finding) => alerts.push(Self::new(&database.label, finding)),
            }
        }
        alerts.sort_by_key(|alert| !alert.finding.is_critical());
        alerts
    }
}

/// A reading that has what a page is about, unless that does not exist: it may be newer than the latest one.
async fn status_with(database: &Arc<Database>, has: impl Fn(&Reading) -> bool) -> Arc<Status> {
    let status = database.status().await;
    match &status.reading {
        Ok(reading) if !has(reading) => database.refresh().await,
        _ => status,
    }
}

fn readable(status: &Status) -> Result<&Reading, Problem> {
    status.reading.as_ref().map_err(Problem::from)
}

fn queue_in<'a>(reading: &'a Reading, name: &str) -> Result<&'a Queue, Problem> {
    let missing = || Problem::not_found(format!("There is no queue \"{name}\"."));
    reading.queues.get(name).ok_or_else(missing)
}

/// For a part of a page that the console's role may lack the right to: the inner error says so.
fn unless_refused<T>(outcome: anyhow::Result<T>) -> Result<Result<T, String>, Problem> {
    let is_refusal = |error: &anyhow::Error| {
        from_server(error).is_some_and(|it| *it.code() == SqlState::INSUFFICIENT_PRIVILEGE)
    };
    match outcome {
        Err(error) if is_refusal(&error) => Ok(Err(describe(&error))),
        outcome => Ok(Ok(outcome?)),
    }
}

/// A row of a list that spans the databases.
struct Listed<'a, T> {
    db: &'a str,
    row: T,
}

/// A query's rows in every database that can be read. The frame tells of the others.
async fn from_each<'a, T: DeserializeOwned>(
    statuses: &[(&'a Database, Arc<Status>)],
    query: &str,
    needs_upgrade: bool,
) -> Result<Vec<Listed<'a, T>>, Problem> {
    let mut all = Vec::new();
    for (database, status) in statuses {
        if status.answers() && (database.is_upgraded() || !needs_upgrade) {
            let (db, rows) = (database.label.as_str(), database.select(query, &[]).await?);
            all.extend(rows.into_iter().map(|row| Listed { db, row }));
        }
    }
    Ok(all)
}
