//! A queue or a ring: its figures, its consumers and its messages.

use std::cmp::Reverse;

use askama::Template;
use axum::response::Response;
use serde::Deserialize;

use super::limits::Limits;
use super::message_list::Paging;
use super::queue_messages::QueueMessages;
use super::{Alert, Fact, facts, queue_in, readable, status_with};
use crate::console::actions::Action;
use crate::console::chart::Charts;
use crate::console::counts::Counts;
use crate::console::figures::{Count, brief};
use crate::console::frame::{Frame, Part, Visit};
use crate::console::history::{History, Subject};
use crate::console::link::Link;
use crate::console::problem::{Params, Problem};
use crate::console::reading::{Edge, Lane, NO_TIME, Queue, Reader, Route};
use crate::console::render::render;
use crate::console::search::{Filter, Target};
use crate::console::trends::Span;

#[derive(Deserialize)]
pub struct Wanted {
    db: Option<String>,
    queue: String,
    span: Option<Span>,
}

#[derive(Template)]
#[template(path = "queue.html")]
struct Page<'a> {
    frame: Frame,
    db: &'a str,
    queue: &'a Queue,
    may_act: bool,
    alerts: Vec<Alert>,
    totals: Counts,
    charts: Charts,
    limits: Limits,
    consumers: Vec<Consumer<'a>>,
    edges: Vec<&'a Edge>,
    settings: Vec<Fact>,
    messages: QueueMessages<'a>,
}

/// A subscriber, a reader or a route.
pub struct Consumer<'a> {
    pub name: &'a str,
    pub lane: &'a Lane,
    pub route: Option<&'a Route>,
    /// The severity of its gravest finding.
    pub trouble: Option<&'a str>,
    pub link: Link,
    pub rate: String,
}

impl Page<'_> {
    fn has_routes(&self) -> bool {
        self.consumers
            .iter()
            .any(|consumer| consumer.route.is_some())
    }

    fn action(&self, action: Action) -> Link {
        Link::action(action, self.db, &self.queue.name)
    }

    /// What ends a reader's hold. One that comes from a stop of the ring ends with Start.
    fn release(&self, reader: &Reader) -> Option<(&'static str, Link)> {
        let (label, action) = match reader.hold_reason.as_deref().filter(|_| self.may_act)? {
            "max_attempts" => ("Try again", Action::Release),
            _ if self.queue.dequeue_enabled => ("Release", Action::Unhold),
            _ => return None,
        };
        Some((
            label,
            self.action(action)
                .maybe("consumer", reader.consumer.as_ref()),
        ))
    }
}

pub async fn show(
    visit: Visit,
    Params(wanted): Params<Wanted>,
    Params(filter): Params<Filter>,
    Params(paging): Params<Paging>,
) -> Result<Response, Problem> {
    let database = visit.app.database(wanted.db.as_deref())?;
    let db = database.label.as_str();
    let status = status_with(database, |it| it.queues.contains_key(&wanted.queue)).await;
    let reading = readable(&status)?;
    let queue = queue_in(reading, &wanted.queue)?;
    let target = Target {
        database,
        reading,
        queue,
    };
    let may_act = queue.may_manage && !visit.app.read_only;

    let messages = QueueMessages::load(target, &filter, &paging, visit.part, may_act);
    if visit.part == Part::List {
        return Ok(render(&messages.await?));
    }
    let (messages, limits) = tokio::try_join!(messages, Limits::load(database, queue))?;
    let (subject, page) = (
        Subject::Queue(queue.name.clone()),
        Link::queue(db, &queue.name),
    );
    let charts = Charts::load(&[database], &subject, wanted.span, &page).await?;

    let findings = (reading.findings.iter()).filter(|it| it.queue.as_ref() == Some(&queue.name));
    let alert = |finding| {
        let mut alert = Alert::new(db, finding);
        // No button that leads to this very page.
        alert.link.take_if(|link| *link == page);
        alert
    };
    Ok(render(&Page {
        frame: visit.frame(&queue.name, "overview"),
        db,
        queue,
        may_act,
        alerts: findings.map(alert).collect(),
        totals: queue.counts(),
        charts,
        limits,
        consumers: Consumer::all(target),
        edges: (reading.edges.iter())
            .filter(|edge| edge.queue == queue.name)
            .collect(),
        settings: settings(queue),
        messages,
    }))
}

impl<'a> Consumer<'a> {
    /// A queue's named consumers, the troubled first.
    pub fn all(
        Target {
            database,
            reading,
            queue,
        }: Target<'a>,
    ) -> Vec<Self> {
        let (db, history) = (&database.label, database.history());
        let consumer = |lane: &'a Lane| {
            let name = lane.consumer.as_deref()?;
            let route = reading.route(&queue.name, name);
            Some(Self {
                name,
                lane,
                route,
                trouble: reading.trouble_of(&queue.name, name),
                link: match route {
                    Some(_) => Link::route(db, &queue.name, name),
                    None => Link::queue(db, &queue.name).with("consumer", name),
                },
                rate: rate_of(&history, queue, lane, route.is_some()),
            })
        };
        let mut all: Vec<_> = queue.lanes.iter().filter_map(consumer).collect();
        all.sort_by_key(Self::calm);
        all
    }

    /// Sorts those first that need attention most.
    pub fn calm(&self) -> Reverse<(bool, bool)> {
        Reverse((self.trouble == Some("critical"), self.trouble.is_some()))
    }
}

/// How fast a consumer takes messages. What passes a subscriber's rule is not counted, so there it is a bound.
fn rate_of(history: &History, queue: &Queue, lane: &Lane, is_route: bool) -> String {
    let subject = Subject::of(&queue.name, lane.consumer.as_deref(), is_route);
    let rate = brief(history.latest(&subject).outflow);
    let is_bound = lane.filtered && !is_route && rate != "0";
    format!("{}{rate}", if is_bound { "≤" } else { "" })
}

fn settings(queue: &Queue) -> Vec<Fact> {
    let unless_zero = |interval: &str| (interval != NO_TIME).then(|| interval.to_owned());
    facts([
        ("Payload", Some(queue.payload_type.clone())),
        (
            "Attempts",
            (!queue.is_exception()).then(|| queue.max_attempts.to_string()),
        ),
        ("Retry delay", unless_zero(&queue.retry_delay)),
        ("Retention", unless_zero(&queue.retention)),
        ("History", queue.history.as_deref().and_then(unless_zero)),
        ("Exception queue", queue.exception_queue.clone()),
        ("Queue table", Some(queue.queue_table.clone())),
        (
            "Enqueued so far",
            Some(Count::exact(queue.enqueued()).to_string()),
        ),
    ])
}
