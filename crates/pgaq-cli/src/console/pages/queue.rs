//! A queue or a ring: its figures, its consumers and its messages.

use askama::Template;
use axum::http::HeaderMap;
use axum::response::Response;
use serde::Deserialize;

use super::message_list::{MessageList, Search};
use super::{Alert, Fact, facts, readable, status_with};
use crate::console::actions::{Action, notice};
use crate::console::app::State;
use crate::console::chart::Chart;
use crate::console::figures::{Count, brief};
use crate::console::frame::Frame;
use crate::console::history::{History, Subject};
use crate::console::link::Link;
use crate::console::problem::{Params, Problem};
use crate::console::reading::{Counts, Edge, Lane, Queue, Route};
use crate::console::render::render;

#[derive(Deserialize)]
pub struct Wanted {
    db: Option<String>,
    queue: String,
    done: Option<Action>,
    count: Option<i64>,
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
    charts: [Chart; 2],
    consumers: Vec<Consumer<'a>>,
    edges: Vec<&'a Edge>,
    settings: Vec<Fact>,
    list: Option<MessageList<'a>>,
}

struct Consumer<'a> {
    name: &'a str,
    lane: &'a Lane,
    route: Option<&'a Route>,
    link: Link,
    rate: String,
}

impl Page<'_> {
    fn has_routes(&self) -> bool {
        self.consumers
            .iter()
            .any(|consumer| consumer.route.is_some())
    }

    fn action(&self, action: &str) -> Link {
        Link::action(action, self.db, &self.queue.name)
    }
}

pub async fn show(
    app: State,
    headers: HeaderMap,
    Params(wanted): Params<Wanted>,
    Params(search): Params<Search>,
) -> Result<Response, Problem> {
    let database = app.database(wanted.db.as_deref())?;
    let db = database.label.as_str();
    // The script that keeps the figures fresh leaves the list alone.
    let searching = async {
        match headers.contains_key("x-figures-only") {
            true => None,
            false => Some(search.run(database, &wanted.queue).await),
        }
    };
    let (status, found) = tokio::join!(
        status_with(database, |reading| reading
            .queues
            .contains_key(&wanted.queue)),
        searching
    );
    let reading = readable(&status)?;
    let queue = (reading.queues.get(&wanted.queue))
        .ok_or_else(|| Problem::not_found(format!("There is no queue \"{}\".", wanted.queue)))?;
    let may_act = queue.may_manage && !app.read_only;

    let history = database.history();
    let mut consumers = Vec::new();
    for lane in &queue.lanes {
        if let Some(name) = lane.consumer.as_deref() {
            let route = reading.route(&queue.name, name);
            let link = match route {
                Some(_) => Link::route(db, &queue.name, name),
                None => Link::queue(db, &queue.name).with("consumer", name),
            };
            consumers.push(Consumer {
                name,
                lane,
                route,
                link,
                rate: rate_of(&history, queue, lane, route.is_some()),
            });
        }
    }
    let findings = reading
        .findings
        .iter()
        .filter(|finding| finding.queue.as_ref() == Some(&queue.name));
    let alert = |finding| {
        let mut alert = Alert::new(db, finding);
        // No button that leads to this very page.
        alert
            .link
            .take_if(|_| finding.consumer.is_none() && finding.kind != "dead_letters");
        alert
    };
    Ok(render(&Page {
        frame: Frame {
            notice: notice(wanted.done, wanted.count),
            ..Frame::new(&app, &queue.name, "overview")
        },
        db,
        queue,
        may_act,
        alerts: findings.map(alert).collect(),
        totals: queue.counts(),
        charts: Chart::pair(&[history.points(&Subject::Queue(queue.name.clone()))]),
        consumers,
        edges: (reading.edges.iter())
            .filter(|edge| edge.queue == queue.name)
            .collect(),
        settings: settings(queue),
        list: found
            .map(|found| MessageList::new(db, queue, &search, found, may_act))
            .transpose()?,
    }))
}

/// How fast a consumer takes messages. What passes a subscriber's rule is not counted, so there it is a bound.
pub fn rate_of(history: &History, queue: &Queue, lane: &Lane, is_route: bool) -> String {
    let rate = brief(
        history
            .latest(&Subject::Consumer(
                queue.name.clone(),
                lane.consumer.clone().unwrap_or_default(),
            ))
            .outflow,
    );
    format!(
        "{}{rate}",
        if lane.filtered && !is_route && rate != "0" {
            "≤"
        } else {
            ""
        }
    )
}

fn settings(queue: &Queue) -> Vec<Fact> {
    let unless_zero = |interval: &str| (interval != "00:00:00").then(|| interval.to_owned());
    facts([
        ("Payload", Some(queue.payload_type.clone())),
        (
            "Attempts",
            (!queue.is_exception()).then(|| queue.max_attempts.to_string()),
        ),
        ("Retry delay", unless_zero(&queue.retry_delay)),
        ("Retention", unless_zero(&queue.retention)),
        ("Exception queue", queue.exception_queue.clone()),
        ("Queue table", Some(queue.queue_table.clone())),
        (
            "Enqueued so far",
            Some(Count::exact(queue.enqueued()).to_string()),
        ),
    ])
}
