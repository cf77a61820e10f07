//! What a button asks for. Each action is one call of a public SQL function.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::console::database::Database;
use crate::console::link::Link;
use crate::console::problem::Problem;

const ROUTE: &str = "select * from pgaq.propagations where queue = $1 and name = $2";

// Of the schedules that cover a route, the narrowest counts.
pub const SCHEDULE: &str = "
    select s.* from pgaq.propagations r join pgaq.propagation_schedules s on s.queue = r.queue and s.link is not distinct from r.link
    where r.queue = $1 and r.name = $2 and coalesce(s.to_queue = r.to_queue, true) and (s.to_consumer is null or s.to_consumer = r.to_consumer)
    order by s.to_consumer is null, s.to_queue is null limit 1";

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Start,
    Stop,
    Purge,
    Redrive,
    Discard,
    Cancel,
    /// Cancels a job even if it is leased.
    Interrupt,
    Rerun,
    Enable,
    Disable,
    /// Enables the schedule that covers a route.
    Resume,
    /// Lets a ring's reader try its failing message again.
    Release,
    /// Ends an operator's hold on a ring's reader.
    Unhold,
    PauseSchedule,
    ResumeSchedule,
    RunSchedule,
    PauseCallback,
    ResumeCallback,
    RunCallback,
}

/// Whom a stop refuses. The form always says, so the default is only for programs.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Consumers,
    Producers,
    #[default]
    Both,
}

#[derive(Deserialize, Serialize)]
pub struct Order {
    #[serde(rename = "do")]
    pub action: Action,
    pub db: Option<String>,
    pub queue: String,
    pub route: Option<String>,
    pub schedule: Option<String>,
    pub id: Option<i64>,
    /// Separated by commas.
    pub ids: Option<String>,
    pub consumer: Option<String>,
    pub reason: Option<String>,
    pub error: Option<String>,
    pub correlation: Option<String>,
    pub text: Option<String>,
    pub group: Option<String>,
}

impl Action {
    /// Whether its button leads to a question. The others only let work go on, and do no more
    /// when they are pressed twice.
    pub fn asks(self) -> bool {
        !matches!(
            self,
            Self::Start
                | Self::Enable
                | Self::Release
                | Self::Unhold
                | Self::ResumeSchedule
                | Self::ResumeCallback
        )
    }
}

impl Order {
    /// A program may redrive one message without being asked.
    pub fn needs_consent(&self) -> bool {
        self.action.asks() && !(self.action == Action::Redrive && self.id.is_some())
    }

    /// The function, and its arguments by name.
    pub async fn call(
        &self,
        database: &Database,
        direction: Direction,
    ) -> Result<(&'static str, Value), Problem> {
        let (action, queue, consumer) = (self.action, &self.queue, &self.consumer);
        Ok(match action {
            Action::Start => ("start_queue", json!({ "name": queue })),
            Action::Stop => (
                "stop_queue",
                json!({ "name": queue, "enqueue": direction != Direction::Consumers, "dequeue": direction != Direction::Producers }),
            ),
            Action::Purge => ("purge_queue", json!({ "name": queue })),
            Action::Redrive => ("redrive", self.dead_letters()),
            Action::Discard => ("discard_dead_letters", self.dead_letters()),
            Action::Cancel | Action::Interrupt => {
                let running = (action == Action::Interrupt).then_some(true);
                let arguments = json!({ "queue": queue, "id": self.message()?, "consumer": consumer, "running": running });
                ("cancel", arguments)
            }
            Action::Rerun => (
                "rerun",
                json!({ "id": self.message()?, "consumer": consumer }),
            ),
            Action::Enable => ("enable_route", self.scope(database, ROUTE).await?),
            Action::Disable => ("disable_route", self.scope(database, ROUTE).await?),
            Action::Resume => (
                "enable_propagation_schedule",
                self.scope(database, SCHEDULE).await?,
            ),
            Action::Release => (
                "release_ring",
                json!({ "name": queue, "consumer": consumer, "only_failures": true }),
            ),
            Action::Unhold => (
                "release_ring",
                json!({ "name": queue, "consumer": named(consumer, "reader")? }),
            ),
            Action::PauseSchedule | Action::ResumeSchedule => (
                "enable_schedule",
                json!({ "name": named(&self.schedule, "schedule")?, "enabled": action == Action::ResumeSchedule }),
            ),
            Action::RunSchedule => (
                "run_schedule",
                json!({ "name": named(&self.schedule, "schedule")? }),
            ),
            Action::PauseCallback | Action::ResumeCallback => (
                "enable_callback",
                json!({ "queue": queue, "consumer": consumer, "enabled": action == Action::ResumeCallback }),
            ),
            Action::RunCallback => ("retry_now", json!({ "queue": queue, "consumer": consumer })),
        })
    }

    pub fn message(&self) -> Result<i64, Problem> {
        named(&self.id, "message").copied()
    }

    /// The arguments by which SQL knows the dead letters that are meant.
    pub fn dead_letters(&self) -> Value {
        let ids = self.id.map(|id| id.to_string()).or(self.ids.clone());
        json!({
            "queue": self.queue,
            "ids": ids.map(|ids| format!("{{{ids}}}")),
            "consumer": self.consumer,
            "reason": self.reason,
            "error_like": self.error.as_deref().map(like_containing),
            "correlation": self.correlation,
            "containing": self.text.as_deref().map(str::trim).filter(|text| !text.is_empty()),
            "error_group": self.group,
        })
    }

    /// The arguments by which SQL knows the route, or its schedule.
    async fn scope(&self, database: &Database, source: &str) -> Result<Value, Problem> {
        let query = format!("select queue, to_queue, link, to_consumer from ({source}) s");
        let found = database
            .select(&query, &[json!(self.queue), json!(self.route)])
            .await?
            .pop();
        found.ok_or_else(|| Problem::not_found("There is no such route or schedule."))
    }

    /// This order, as the query of a path.
    pub fn link(&self, path: &str) -> Link {
        let query = serde_urlencoded::to_string(self).expect("its fields are plain");
        Link::to(&format!("{path}?{query}"))
    }

    /// The page that has its button.
    pub fn origin(&self, db: &str) -> Link {
        match self.id {
            Some(id) => Link::message(db, &self.queue, id),
            None => self.overview(db),
        }
    }

    /// The page that lists what it acts on.
    pub fn overview(&self, db: &str) -> Link {
        match (&self.route, self.action) {
            (Some(route), _) => Link::route(db, &self.queue, route),
            (_, Action::Redrive | Action::Discard) => {
                Link::queue(db, &self.queue).with("state", "dead")
            }
            (_, Action::PauseCallback | Action::ResumeCallback | Action::RunCallback) => {
                Link::to("/schedules")
            }
            _ if self.schedule.is_some() => Link::to("/schedules"),
            _ => Link::queue(db, &self.queue),
        }
    }
}

pub fn named<'a, T>(field: &'a Option<T>, what: &str) -> Result<&'a T, Problem> {
    let missing = || Problem::new(StatusCode::BAD_REQUEST, format!("No {what} is named."));
    field.as_ref().ok_or_else(missing)
}

/// A LIKE pattern for any text that holds this one.
fn like_containing(text: &str) -> String {
    format!(
        "%{}%",
        text.replace('\\', r"\\")
            .replace('%', r"\%")
            .replace('_', r"\_")
    )
}
