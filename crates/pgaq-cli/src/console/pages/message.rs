//! One message: its content, each consumer's delivery of it, and its history.

use askama::Template;
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;

use super::{Fact, facts};
use crate::console::app::State;
use crate::console::figures::{Count, Moment, clip};
use crate::console::frame::Frame;
use crate::console::link::Link;
use crate::console::problem::{Params, Problem};
use crate::console::render::render;

/// Characters of a payload that a page shows.
const LONGEST: usize = 200_000;

// JSON comes as text, so that no number in it is ever parsed, and only with the first delivery.
// Indenting multiplies the size of deep JSON, so only a small payload gets it.
const DELIVERIES: &str = "
    select s.delivery_state as state, s.recipient, s.attempts, s.death ->> 'reason' as reason, s.death -> 'at' as died_at,
      s.death ->> 'queue' as died_in, s.last_error,
      m.priority, m.correlation, m.key, m.enqueued_at, m.ready_at, m.expires_at, m.original_id, m.original_queue,
      case when row_number() over () = 1 then left(case
        when m.payload is null and m.bytes is not null then regexp_replace(encode(substr(m.bytes, 1, $3::int / 2), 'hex'), '(.{8})', '\\1 ', 'g')
        when length(m.payload::text) < 20000 then jsonb_pretty(m.payload) else m.payload::text end, $3::int + 1) end as content,
      coalesce(octet_length(m.payload::text), length(m.bytes), 0) as size, m.payload is null and m.bytes is not null as is_bytes,
      left(jsonb_pretty(m.headers), $3::int) as headers, pgaq.has_queue_privilege($1, 'manage') as may_manage,
      exists (select from pgaq.queues q where q.name = $1 and q.kind = 'ring') as in_ring,
      exists (select from pgaq.subscribers c where c.queue = $1 and c.name = s.recipient and c.address is not null) as is_route
    from pgaq.search_messages($1, id => $2, after => $4::numeric - 1) s, lateral (select (s.message).*) m
    where s.delivery_state is not null";
const ERRORS: &str = "select * from pgaq.errors($1, $2) order by failed_at desc limit 100";
const RELATIVES: &str = "select * from pgaq.dependencies($1, $2)";

#[derive(Deserialize)]
pub struct Wanted {
    db: Option<String>,
    queue: String,
    id: i64,
    /// Where it lies in a ring, which has no index on ids.
    position: Option<i64>,
}

#[derive(Deserialize)]
struct Delivery {
    state: String,
    recipient: Option<String>,
    attempts: i64,
    reason: Option<String>,
    died_at: Option<Moment>,
    died_in: Option<String>,
    last_error: Option<String>,
    priority: Option<i64>,
    correlation: Option<String>,
    key: Option<String>,
    enqueued_at: Moment,
    ready_at: Option<Moment>,
    expires_at: Option<Moment>,
    original_id: Option<i64>,
    original_queue: Option<String>,
    content: Option<String>,
    size: i64,
    is_bytes: bool,
    headers: Option<String>,
    may_manage: bool,
    in_ring: bool,
    is_route: bool,
}

#[derive(Deserialize)]
struct Failure {
    failed_at: Moment,
    consumer: Option<String>,
    error: String,
}

#[derive(Deserialize)]
struct Relative {
    relation: String,
    other_queue: Option<String>,
    other_id: i64,
    state: String,
}

#[derive(Template)]
#[template(path = "message.html")]
struct Page<'a> {
    frame: Frame,
    db: &'a str,
    queue: &'a str,
    id: i64,
    first: &'a Delivery,
    content: String,
    details: Vec<Fact>,
    deliveries: &'a [Delivery],
    failures: Vec<Failure>,
    relatives: Vec<Relative>,
}

impl Page<'_> {
    fn queue_link(&self, queue: &str) -> Link {
        Link::queue(self.db, queue)
    }

    fn relative_link(&self, relative: &Relative) -> Option<Link> {
        let queue = relative
            .other_queue
            .as_ref()
            .filter(|_| relative.state == "pending")?;
        Some(Link::message(self.db, queue, relative.other_id))
    }

    /// What can be done about a delivery. A route's and a ring's are not taken out singly.
    fn action(&self, delivery: &Delivery) -> Option<(&'static str, Link)> {
        let (name, action) = match delivery.state.as_str() {
            _ if self.frame.read_only || !delivery.may_manage => return None,
            "dead" => ("Redrive", "redrive"),
            "ready" | "waiting" if !delivery.in_ring && !delivery.is_route => ("Cancel", "cancel"),
            _ => return None,
        };
        Some((
            name,
            Link::action(action, self.db, self.queue)
                .with("id", self.id)
                .maybe("consumer", delivery.recipient.as_ref()),
        ))
    }
}

pub async fn show(app: State, Params(wanted): Params<Wanted>) -> Result<Response, Problem> {
    let database = app.database(wanted.db.as_deref())?;
    let names = [
        json!(wanted.queue),
        json!(wanted.id),
        json!(LONGEST),
        json!(wanted.position),
    ];
    let deliveries: Vec<Delivery> = database.select(DELIVERIES, &names).await?;
    let gone = || {
        Problem::not_found(format!(
            "Message {} is not in \"{}\". It may have been processed or removed.",
            wanted.id, wanted.queue
        ))
    };
    let first = deliveries.first().ok_or_else(gone)?;
    Ok(render(&Page {
        frame: Frame::new(&app, &format!("Message {}", wanted.id), "overview"),
        db: &database.label,
        queue: &wanted.queue,
        id: wanted.id,
        first,
        content: clip(first.content.as_deref().unwrap_or_default(), LONGEST),
        details: details(first),
        deliveries: &deliveries,
        failures: database.select(ERRORS, &names[..2]).await?,
        relatives: database.select(RELATIVES, &names[..2]).await?,
    }))
}

fn details(message: &Delivery) -> Vec<Fact> {
    let origin = match (&message.original_queue, message.original_id) {
        (Some(queue), _) if message.died_in.is_some() && message.state != "dead" => {
            format!("{queue}, where it died")
        }
        (Some(queue), Some(id)) => format!("{queue}, where it was message {id}"),
        (Some(queue), None) => queue.clone(),
        (None, _) => "a producer of this queue".to_owned(),
    };
    facts([
        ("Enqueued", Some(message.enqueued_at.in_full())),
        ("Came from", Some(origin)),
        ("Expires", message.expires_at.as_ref().map(Moment::in_full)),
        (
            "Priority",
            message.priority.map(|priority| priority.to_string()),
        ),
        ("Correlation", message.correlation.clone()),
        ("Key", message.key.clone()),
        (
            "Size",
            Some(match message.size {
                1 => "1 byte".to_owned(),
                size => format!("{} bytes", Count::exact(size)),
            }),
        ),
    ])
}
