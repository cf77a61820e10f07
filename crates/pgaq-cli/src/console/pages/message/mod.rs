//! One message or job: each consumer's delivery of it, its attempts, its content and its way.

mod attempts;
pub mod content;
mod way;

use askama::Template;
use axum::response::Response;
use serde::Deserialize;
use serde_json::{Value, json};

use self::attempts::Attempts;
use self::content::{Content, indented};
use self::way::Way;
use super::{Fact, facts, queue_in, readable, status_with};
use crate::console::actions::Action;
use crate::console::figures::{Moment, clip};
use crate::console::frame::{Frame, Part, Visit};
use crate::console::link::Link;
use crate::console::problem::{Params, Problem};
use crate::console::reading::{Queue, Reading};
use crate::console::render::render;

/// Characters of headers, progress or a result that a page shows.
const LONGEST: usize = 20_000;

const DELIVERIES: &str = "
    select s.delivery_state as state, s.recipient, s.attempts, s.death ->> 'reason' as reason, s.death -> 'at' as died_at,
      s.death ->> 'queue' as died_in, s.death ->> 'consumer' as died_for,
      m.priority, m.correlation, m.key, m.enqueued_at, m.ready_at, m.expires_at, m.original_id, m.original_queue,
      case when row_number() over () = 1 then m.headers::text end as headers
    from pgaq.search_messages($1, id => $2, after => $3::numeric - 1) s, lateral (select (s.message).*) m
    where s.delivery_state is not null";
const JOBS: &str = "
    select consumer as recipient, state, attempts, reason, enqueued_at, finished_at, progress::text, result::text
    from pgaq.job($2) where queue = $1";

#[derive(Deserialize)]
pub struct Wanted {
    db: Option<String>,
    queue: String,
    id: i64,
    /// Where it lies in a ring, which has no index on ids.
    position: Option<i64>,
}

/// A stored delivery, or what the history knows of one. Each fills only some of the fields.
#[derive(Deserialize)]
struct Delivery {
    state: String,
    recipient: Option<String>,
    attempts: i64,
    reason: Option<String>,
    enqueued_at: Option<Moment>,
    died_at: Option<Moment>,
    died_in: Option<String>,
    died_for: Option<String>,
    priority: Option<i64>,
    correlation: Option<String>,
    key: Option<String>,
    ready_at: Option<Moment>,
    expires_at: Option<Moment>,
    original_id: Option<i64>,
    original_queue: Option<String>,
    headers: Option<String>,
    finished_at: Option<Moment>,
    progress: Option<String>,
    result: Option<String>,
}

#[derive(Template)]
#[template(path = "message.html")]
struct Page<'a> {
    frame: Frame,
    db: &'a str,
    reading: &'a Reading,
    queue: &'a Queue,
    wanted: &'a Wanted,
    deliveries: &'a [Delivery],
    is_stored: bool,
    content: Option<Content>,
    attempts: Attempts,
    way: Way,
}

pub async fn show(visit: Visit, Params(wanted): Params<Wanted>) -> Result<Response, Problem> {
    let database = visit.app.database(wanted.db.as_deref())?;
    let status = status_with(database, |it| it.queues.contains_key(&wanted.queue)).await;
    let reading = readable(&status)?;
    let queue = queue_in(reading, &wanted.queue)?;

    let names = wanted.names();
    let mut deliveries: Vec<Delivery> = database.select(DELIVERIES, &names).await?;
    let is_stored = !deliveries.is_empty();
    if queue.has_history() {
        add_history(&mut deliveries, database.select(JOBS, &names[..2]).await?);
    }
    if deliveries.is_empty() {
        return Err(wanted.gone());
    }
    let content = match is_stored && visit.part == Part::Whole {
        true => Content::load(database, &wanted).await?,
        false => None,
    };
    let statuses = visit.app.latest_statuses();
    Ok(render(&Page {
        attempts: Attempts::load(database, &wanted).await?,
        way: Way::load((database, reading), &statuses, &wanted, &deliveries).await?,
        frame: visit.frame(&format!("Message {}", wanted.id), "overview"),
        db: &database.label,
        reading,
        queue,
        wanted: &wanted,
        deliveries: &deliveries,
        is_stored,
        content,
    }))
}

fn add_history(deliveries: &mut Vec<Delivery>, jobs: Vec<Delivery>) {
    for job in jobs {
        match (deliveries.iter_mut()).find(|it| it.recipient == job.recipient) {
            // A job that is cancelled while it runs keeps its row until its worker notices.
            Some(stored) if job.state == "cancelled" => *stored = job,
            Some(stored) => {
                (stored.progress, stored.result) = (job.progress, job.result);
                (stored.finished_at, stored.attempts) = (job.finished_at, job.attempts);
            }
            None => deliveries.push(job),
        }
    }
}

impl Wanted {
    fn names(&self) -> [Value; 3] {
        [json!(self.queue), json!(self.id), json!(self.position)]
    }

    fn gone(&self) -> Problem {
        Problem::not_found(format!(
            "Message {} is not in \"{}\". It may have been processed or removed.",
            self.id, self.queue
        ))
        .with_hint("A queue with a history remembers its finished messages.")
    }
}

impl Page<'_> {
    /// What can be done about a delivery. A route's and a ring's are not taken out singly.
    fn actions(&self, delivery: &Delivery) -> Vec<(&'static str, Link)> {
        // Wherever a dead letter lies, it is its own consumer's, in the queue in which it died.
        let origin = (delivery.died_in.as_ref())
            .and_then(|name| self.reading.queues.get(name))
            .filter(|_| delivery.state != "processed");
        let (queue, consumer) = match origin {
            Some(origin) => (origin, delivery.died_for.as_deref()),
            None => (self.queue, delivery.recipient.as_deref()),
        };
        let is_route = consumer.is_some_and(|it| self.reading.route(&queue.name, it).is_some());
        let actions: &[_] = match delivery.state.as_str() {
            _ if self.frame.read_only || !queue.may_manage => &[],
            _ if origin.is_some() => &[("Redrive", Action::Redrive), ("Discard", Action::Discard)],
            _ if is_route || queue.kind == "ring" => &[],
            "ready" | "waiting" => &[("Cancel", Action::Cancel)],
            "in flight" => &[("Cancel", Action::Interrupt)],
            _ if queue.has_history() => &[("Run again", Action::Rerun)],
            _ => &[],
        };
        let button = |&(label, action)| {
            let link = Link::action(action, self.db, &queue.name).with("id", self.wanted.id);
            (label, link.maybe("consumer", consumer))
        };
        actions.iter().map(button).collect()
    }

    fn download(&self) -> Link {
        (Link::to("/payload")
            .with("db", self.db)
            .with("queue", &self.queue.name))
        .with("id", self.wanted.id)
        .maybe("position", self.wanted.position)
    }

    fn details(&self) -> Vec<Fact> {
        let message = &self.deliveries[0];
        facts([
            (
                "Enqueued",
                message.enqueued_at.as_ref().map(Moment::in_full),
            ),
            ("Expires", message.expires_at.as_ref().map(Moment::in_full)),
            ("Priority", message.priority.map(|it| it.to_string())),
            ("Correlation", message.correlation.clone()),
            ("Key", message.key.clone()),
        ])
    }

    /// The pieces of JSON beside the payload, each with its heading.
    fn notes(&self) -> Vec<(String, String)> {
        let mut notes = Vec::new();
        for delivery in self.deliveries {
            let whose =
                (delivery.recipient.as_ref()).map_or(String::new(), |it| format!(" for {it}"));
            notes.push((format!("Result{whose}"), &delivery.result));
            notes.push((format!("Progress{whose}"), &delivery.progress));
        }
        notes.push(("Headers".to_owned(), &self.deliveries[0].headers));
        let shown = |json: &str| clip(&indented(json).unwrap_or_else(|| json.to_owned()), LONGEST);
        (notes.into_iter())
            .filter_map(|(heading, json)| Some((heading, shown(json.as_ref()?))))
            .collect()
    }
}

impl Delivery {
    fn consumer(&self) -> &str {
        (self.recipient.as_ref().or(self.died_for.as_ref())).map_or("any", String::as_str)
    }

    /// The time that matters in its state.
    fn when(&self) -> String {
        let times = [
            ("died", &self.died_at),
            ("finished", &self.finished_at),
            (
                match self.state.as_str() {
                    "processed" => "kept until",
                    "in flight" => "if unanswered, due",
                    _ => "due",
                },
                &self.ready_at,
            ),
        ];
        let known = (times.into_iter()).find_map(|(what, at)| Some((what, at.as_ref()?)));
        known.map_or_else(String::new, |(what, at)| format!("{what} {}", at.in_full()))
    }
}
