//! What the buttons do. Each is one call of a public SQL function.

use std::sync::Arc;

use askama::Template;
use axum::extract::RawQuery;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::app::State;
use super::database::Database;
use super::figures::Count;
use super::frame::Frame;
use super::link::Link;
use super::problem::{Params, Problem};
use super::render::render;

const ROUTE: &str = "select * from pgaq.propagations where queue = $1 and name = $2";

// Of the schedules that cover a route, the narrowest counts.
pub const SCHEDULE: &str = "
    select s.* from pgaq.propagations r join pgaq.propagation_schedules s on s.queue = r.queue and s.link is not distinct from r.link
    where r.queue = $1 and r.name = $2 and coalesce(s.to_queue = r.to_queue, true) and (s.to_consumer is null or s.to_consumer = r.to_consumer)
    order by s.to_consumer is null, s.to_queue is null limit 1";

#[derive(Clone, Copy, Debug, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Start,
    Stop,
    Purge,
    Redrive,
    Cancel,
    Enable,
    Disable,
    /// Enables the schedule that covers a route.
    Resume,
    /// Lets a ring's held reader try its message again.
    Release,
}

#[derive(Deserialize)]
pub struct Order {
    #[serde(rename = "do")]
    action: Action,
    db: Option<String>,
    queue: String,
    route: Option<String>,
    id: Option<i64>,
    /// Separated by commas.
    ids: Option<String>,
    consumer: Option<String>,
    reason: Option<String>,
    error: Option<String>,
    correlation: Option<String>,
    #[serde(default)]
    confirmed: bool,
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct Confirm {
    frame: Frame,
    question: String,
    consequence: &'static str,
    details: Vec<(&'static str, String)>,
    verb: &'static str,
    go: Link,
    back: Link,
}

pub async fn act(
    app: State,
    RawQuery(query): RawQuery,
    Params(order): Params<Order>,
) -> Result<Response, Problem> {
    if app.read_only {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "This console is read-only.",
        ));
    }
    let database = app.database(order.db.as_deref())?;
    let back = order.page(&database.label);
    let (function, arguments) = order.call(database).await?;
    if let Some((verb, question, consequence)) = order.question().filter(|_| !order.confirmed) {
        let mut details = vec![("Database", database.label.clone())];
        details.extend(order.at_stake(database).await);
        details.extend(order.filters());
        let go = Link::to(&format!("/act?{}", query.unwrap_or_default())).with("confirmed", true);
        let frame = Frame::new(&app, verb, "");
        return Ok(render(&Confirm {
            frame,
            question,
            consequence,
            details,
            verb,
            go,
            back,
        }));
    }

    let answer = database.change(function, arguments.clone()).await?;
    tracing::info!(database = database.label, function, %arguments, %answer, "an action was taken in the console");
    database.refresh().await;
    let count = answer.as_i64().or(answer.as_bool().map(i64::from));
    let done = back
        .with("done", json!(order.action).as_str().unwrap_or_default())
        .maybe("count", count);
    Ok(Redirect::to(&done.to_string()).into_response())
}

impl Order {
    async fn call(&self, database: &Database) -> Result<(&'static str, Value), Problem> {
        let Self {
            queue,
            consumer,
            reason,
            correlation,
            ..
        } = self;
        Ok(match self.action {
            Action::Start => ("start_queue", json!({ "name": queue })),
            Action::Stop => ("stop_queue", json!({ "name": queue })),
            Action::Purge => ("purge_queue", json!({ "name": queue })),
            Action::Release => (
                "release_ring",
                json!({ "name": queue, "writing": false, "consumer": consumer }),
            ),
            Action::Cancel => {
                let id = self
                    .id
                    .ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "No message is named."))?;
                (
                    "cancel",
                    json!({ "queue": queue, "id": id, "consumer": consumer }),
                )
            }
            Action::Redrive => {
                let ids = self
                    .id
                    .map(|id| id.to_string())
                    .or(self.ids.clone())
                    .map(|ids| format!("{{{ids}}}"));
                let error_like = self.error.as_deref().map(like_containing);
                let arguments = json!({
                    "queue": queue, "ids": ids, "consumer": consumer, "reason": reason, "error_like": error_like, "correlation": correlation,
                });
                ("redrive", arguments)
            }
            Action::Enable => ("enable_route", self.scope(database, ROUTE).await?),
            Action::Disable => ("disable_route", self.scope(database, ROUTE).await?),
            Action::Resume => (
                "enable_propagation_schedule",
                self.scope(database, SCHEDULE).await?,
            ),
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

    /// How much a purge would remove.
    async fn at_stake(&self, database: &Arc<Database>) -> Option<(&'static str, String)> {
        let Action::Purge = self.action else {
            return None;
        };
        let status = database.status().await;
        let queue = status.reading.as_ref().ok()?.queues.get(&self.queue)?;
        let counts = queue.counts();
        let name = match queue.is_exception() {
            true => "Other queues' dead letters",
            false => "Pending",
        };
        Some((name, counts.show(counts.depth()).to_string()))
    }

    /// For what loses messages, interrupts work or touches many at once: the verb, the question and what follows.
    fn question(&self) -> Option<(&'static str, String, &'static str)> {
        let queue = &self.queue;
        Some(match (self.action, self.id) {
            (Action::Start | Action::Enable | Action::Release, _) | (Action::Redrive, Some(_)) => {
                return None;
            }
            (Action::Stop, _) => (
                "Stop",
                format!("Stop {queue}?"),
                "Its producers and consumers get errors until it is started again. Its messages stay.",
            ),
            (Action::Purge, _) => (
                "Purge",
                format!("Purge {queue}?"),
                "Every message in it is removed unprocessed, for all its consumers. This cannot be undone.",
            ),
            (Action::Cancel, id) => (
                "Remove",
                format!("Cancel message {} of {queue}?", id?),
                "It is removed unprocessed. This cannot be undone.",
            ),
            (Action::Redrive, None) => (
                "Redrive",
                format!("Redrive dead letters of {queue}?"),
                "They go back to their consumers with all their attempts restored. Their recorded errors are cleared.",
            ),
            (Action::Disable, _) => (
                "Disable",
                format!("Disable the route {}?", self.route.as_ref()?),
                "Its messages wait until it is enabled again.",
            ),
            (Action::Resume, _) => (
                "Enable",
                format!("Enable the schedule of {}?", self.route.as_ref()?),
                "Any other route that this schedule covers runs again too.",
            ),
        })
    }

    fn filters(&self) -> Vec<(&'static str, String)> {
        let named = [
            ("Messages", &self.ids),
            ("Consumer", &self.consumer),
            ("Reason", &self.reason),
            ("Error contains", &self.error),
            ("Correlation", &self.correlation),
        ];
        named
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?.clone())))
            .collect()
    }

    fn page(&self, db: &str) -> Link {
        match (&self.route, self.action) {
            (Some(route), _) => Link::route(db, &self.queue, route),
            (None, Action::Redrive) => Link::queue(db, &self.queue).with("state", "dead"),
            (None, _) => Link::queue(db, &self.queue),
        }
    }
}

/// What to tell the user on the page after an action. No text comes from the URL.
pub fn notice(done: Option<Action>, count: Option<i64>) -> Option<String> {
    let count = count.unwrap_or(0);
    let so_many = |noun| {
        format!(
            "{} {noun}{}",
            Count::exact(count),
            if count == 1 { "" } else { "s" }
        )
    };
    Some(match done? {
        Action::Start => "The queue is started.".into(),
        Action::Stop => "The queue is stopped.".into(),
        Action::Purge => format!("Purged {}.", so_many("message")),
        Action::Redrive => format!("Sent back {}.", so_many("dead letter")),
        Action::Cancel if count > 0 => "The message is cancelled.".into(),
        Action::Cancel => {
            "Nothing was cancelled: the message is gone, or a consumer has it.".into()
        }
        Action::Enable => "The route is enabled.".into(),
        Action::Disable => "The route is disabled.".into(),
        Action::Resume => "The schedule is enabled.".into(),
        Action::Release => "The reader may try again.".into(),
    })
}

/// A LIKE pattern for any text that holds this one.
pub fn like_containing(text: &str) -> String {
    format!(
        "%{}%",
        text.replace('\\', r"\\")
            .replace('%', r"\%")
            .replace('_', r"\_")
    )
}
