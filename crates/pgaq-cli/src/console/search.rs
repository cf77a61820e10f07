//! A search through many queues and states, a tenth of a second at a time.
//!
//! It is a list of stages, each one queue in one state. A request does as many as it has time for,
//! and says where the next must go on.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_postgres::error::SqlState;

use super::database::Database;
use super::figures::Moment;
use super::link::Link;
use super::reading::{Queue, Reading};
use crate::failure::from_server;

pub const ROWS_A_PAGE: usize = 50;
const TIME_A_REQUEST: Duration = Duration::from_millis(100);

// A payload comes as text, so that no number in it is ever parsed.
const SEARCH: &str = "
    select (message).id, delivery_state as state, recipient, attempts, left(last_error, 300) as error, death ->> 'reason' as reason,
      death ->> 'queue' as died_in, (message).enqueued_at, (message).receipt as position, next::text,
      left((message).payload::text, 300) as json, encode(substr((message).bytes, 1, 300), 'hex') as hex";
const ARGUMENTS: &str =
    "$1, state => $2, consumer => $3, containing => $4, correlation => $5, reason => $6,
      id => $7, after => $8, max_rows => $9, time_limit => make_interval(secs => $10)";
/// Release 0.1.0 lacks these.
const NEW_ARGUMENTS: &str = "anywhere => true, error_group => $11, original_id => $12";
const FINISHED_JOB: &str = "
    select $2::bigint as id, state, consumer as recipient, attempts, left(last_error, 300) as error, enqueued_at
    from pgaq.job($2) where queue = $1";

/// What is sought.
#[derive(Deserialize)]
pub struct Filter {
    pub state: Option<String>,
    pub consumer: Option<String>,
    text: Option<String>,
    /// Another name for `text`.
    error: Option<String>,
    pub correlation: Option<String>,
    pub reason: Option<String>,
    pub group: Option<String>,
    pub copy_of: Option<i64>,
}

/// The passes over all queues, the quickest and likeliest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
enum Pass {
    #[default]
    ById,
    Dead,
    /// Whatever state the filter names, and otherwise the pending ones.
    Asked,
    Processed,
}

/// How far a search has come. It names its stage, since queues come and go between requests.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Cursor {
    stage: (Pass, String, String),
    after: Option<String>,
    /// How many of that stage's messages lie behind it.
    passed: i64,
}

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub database: &'a Database,
    pub reading: &'a Reading,
    pub queue: &'a Queue,
}

struct Stage<'a> {
    pass: Pass,
    target: Target<'a>,
}

/// A row of `search_messages`. One without an id only says where to go on.
#[derive(Deserialize)]
pub struct Found {
    pub id: Option<i64>,
    pub state: Option<String>,
    pub recipient: Option<String>,
    pub attempts: Option<i64>,
    pub error: Option<String>,
    pub reason: Option<String>,
    pub enqueued_at: Option<Moment>,
    pub json: Option<String>,
    pub hex: Option<String>,
    pub position: Option<String>,
    died_in: Option<String>,
    next: Option<String>,
    passed: Option<i64>,
}

#[derive(Default)]
pub struct Results<'a> {
    pub rows: Vec<(Target<'a>, Found)>,
    /// Where to go on, unless all has been searched.
    pub next: Option<Cursor>,
    pub percent: i64,
}

impl Filter {
    pub fn text(&self) -> Option<&str> {
        let text = self.text.as_ref().or(self.error.as_ref())?.trim();
        (!text.is_empty()).then_some(text)
    }

    /// The id that the text may stand for.
    fn id(&self) -> Option<i64> {
        self.text()?.trim_start_matches('#').parse().ok()
    }

    /// Whether it looks for certain messages, and does not merely list.
    pub fn seeks(&self) -> bool {
        self.text().is_some() || self.correlation.is_some() || self.copy_of.is_some()
    }

    /// Adds what is sought in any state.
    pub fn add_to(&self, link: Link) -> Link {
        (link.maybe("consumer", self.consumer.as_ref()))
            .maybe("correlation", self.correlation.as_ref())
            .maybe("copy_of", self.copy_of)
            .maybe("text", self.text())
    }

    /// Searches until it has `wanted` rows or its time is up.
    pub async fn run<'a>(
        &self,
        targets: &[Target<'a>],
        from: Cursor,
        wanted: usize,
    ) -> Result<Results<'a>> {
        let deadline = Instant::now() + TIME_A_REQUEST;
        let stages = self.stages(targets);
        let mut at = stages.partition_point(|stage| stage.key() < from.stage);
        let mut cursor = match stages.get(at) {
            Some(stage) if stage.key() != from.stage && !from.is_start() => stage.start(),
            _ => from,
        };
        let mut results = Results::default();
        while let Some(stage) = stages.get(at) {
            let rows = wanted - results.rows.len();
            let found = self.ask(stage, &cursor, rows, deadline).await?;
            match found.first().filter(|row| row.next.is_some()) {
                Some(row) => {
                    cursor.stage = stage.key();
                    cursor.after.clone_from(&row.next);
                    cursor.passed += row.passed.unwrap_or(0);
                }
                None => {
                    at += 1;
                    cursor = stages.get(at).map(Stage::start).unwrap_or_default();
                }
            }
            let news =
                (found.into_iter()).filter(|row| self.is_news(stage, row, targets.len() > 1));
            results.rows.extend(news.map(|row| (stage.target, row)));
            if results.rows.len() >= wanted || Instant::now() >= deadline {
                break;
            }
        }
        if let Some(stage) = stages.get(at) {
            let size = |stages: &[Stage]| stages.iter().map(Stage::size).sum::<i64>();
            let done = size(&stages[..at]) + cursor.passed.min(stage.size() - 1);
            results.percent = done * 100 / size(&stages);
            results.next = Some(cursor);
        }
        Ok(results)
    }

    fn stages<'a>(&self, targets: &[Target<'a>]) -> Vec<Stage<'a>> {
        let in_every_state = self.seeks() && self.state.is_none();
        let mut stages = Vec::new();
        for &target in targets {
            let passes = [
                (Pass::ById, self.id().is_some()),
                (Pass::Dead, in_every_state && !target.queue.is_exception()),
                (Pass::Asked, true),
                (Pass::Processed, in_every_state && target.queue.retains()),
            ];
            let needed = passes.into_iter().filter(|(_, is_needed)| *is_needed);
            stages.extend(needed.map(|(pass, _)| Stage { pass, target }));
        }
        stages.sort_by_cached_key(Stage::key);
        stages
    }

    async fn ask(
        &self,
        stage: &Stage<'_>,
        cursor: &Cursor,
        rows: usize,
        deadline: Instant,
    ) -> Result<Vec<Found>> {
        let Target {
            database, queue, ..
        } = stage.target;
        let state = match stage.pass {
            Pass::Dead => Some("dead"),
            Pass::Processed => Some("processed"),
            Pass::ById | Pass::Asked => self.state.as_deref(),
        };
        let id = self.id().filter(|_| stage.pass == Pass::ById);
        let time = deadline.saturating_duration_since(Instant::now());
        let mut parameters = vec![
            json!(queue.name),
            json!(state),
            json!(self.consumer),
            json!(self.text().filter(|_| id.is_none())),
            json!(self.correlation),
            json!(self.reason),
            json!(id),
            json!(cursor.after),
            json!(rows),
            json!(time.max(TIME_A_REQUEST / 4).as_secs_f64()),
        ];
        let query = if database.is_upgraded() {
            parameters.extend([json!(self.group), json!(self.copy_of)]);
            format!("{SEARCH}, passed from pgaq.search_messages({ARGUMENTS}, {NEW_ARGUMENTS})")
        } else {
            format!("{SEARCH} from pgaq.search_messages({ARGUMENTS})")
        };
        let found: Vec<Found> = match database.select(&query, &parameters).await {
            // No message holds a character that its database's encoding lacks.
            Err(error)
                if from_server(&error)
                    .is_some_and(|it| *it.code() == SqlState::UNTRANSLATABLE_CHARACTER) =>
            {
                Vec::new()
            }
            found => found?,
        };
        if found.is_empty() && id.is_some() && state.is_none() && queue.has_history() {
            let job = [json!(queue.name), json!(id)];
            return database.select(FINISHED_JOB, &job).await;
        }
        Ok(found)
    }

    /// Whether a row is a message that no other stage shows.
    fn is_news(&self, stage: &Stage, row: &Found, in_all_queues: bool) -> bool {
        let Target { reading, queue, .. } = stage.target;
        let shows_where_it_died = in_all_queues
            && (row.died_in.as_ref())
                .is_some_and(|origin| *origin != queue.name && reading.queues.contains_key(origin));
        row.id.is_some()
            && (stage.pass == Pass::ById || row.id != self.id())
            && !shows_where_it_died
    }
}

impl Cursor {
    /// The start of a search, or this place in its first stage.
    pub fn start(after: Option<String>) -> Self {
        Self {
            after,
            ..Self::default()
        }
    }

    fn is_start(&self) -> bool {
        self.stage.2.is_empty()
    }

    pub fn queue(&self) -> &str {
        &self.stage.2
    }
}

impl Stage<'_> {
    fn key(&self) -> (Pass, String, String) {
        let Target {
            database, queue, ..
        } = self.target;
        (self.pass, database.label.clone(), queue.name.clone())
    }

    fn start(&self) -> Cursor {
        Cursor {
            stage: self.key(),
            ..Cursor::default()
        }
    }

    /// Its share of the work, in messages. Even an empty stage costs a query.
    fn size(&self) -> i64 {
        const A_QUERY: i64 = 100;
        let counts = self.target.queue.counts();
        A_QUERY
            + match self.pass {
                Pass::ById => 0,
                Pass::Dead => counts.dead,
                Pass::Asked => counts.depth(),
                Pass::Processed => counts.processed,
            }
    }
}
