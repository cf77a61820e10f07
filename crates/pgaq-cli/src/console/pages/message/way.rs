//! Where a message came from, where routes take it, and what it waits for or holds back.

use std::sync::Arc;

use askama::Template;
use serde::Deserialize;
use serde_json::json;

use super::{Delivery, Wanted};
use crate::console::database::{Database, Status};
use crate::console::link::Link;
use crate::console::problem::Problem;
use crate::console::reading::{Reading, Route};

const RELATIVES: &str = "select * from pgaq.dependencies($1, $2)";

#[derive(Template)]
#[template(path = "parts/way.html")]
pub struct Way {
    steps: Vec<Step>,
}

struct Step {
    relation: String,
    /// A message or a queue.
    other: String,
    link: Option<Link>,
    state: Option<String>,
}

#[derive(Deserialize)]
struct Relative {
    relation: String,
    other_queue: Option<String>,
    other_id: i64,
    state: String,
}

type Statuses<'a> = [(&'a Database, Arc<Status>)];

impl Way {
    pub async fn load(
        (database, reading): (&Database, &Reading),
        statuses: &Statuses<'_>,
        wanted: &Wanted,
        deliveries: &[Delivery],
    ) -> Result<Self, Problem> {
        let names = [json!(wanted.queue), json!(wanted.id)];
        let relatives: Vec<Relative> = database.select(RELATIVES, &names).await?;
        let source = (deliveries.first()).and_then(|it| source(database, statuses, wanted, it));
        let steps = (source.into_iter())
            .chain(onward((database, reading), statuses, wanted, deliveries))
            .chain(relatives.into_iter().map(|it| it.step(database, reading)));
        Ok(Self {
            steps: steps.collect(),
        })
    }
}

/// The message of which this one is a copy. It has a link if just one served queue can have sent it.
fn source(
    database: &Database,
    statuses: &Statuses,
    wanted: &Wanted,
    message: &Delivery,
) -> Option<Step> {
    let queue = message.original_queue.as_ref()?;
    if message.died_in.is_some() && message.state != "dead" {
        return Some(Step {
            relation: "died in".to_owned(),
            other: queue.clone(),
            link: Some(Link::message(&database.label, queue, wanted.id)),
            state: None,
        });
    }
    let leads_here = |sender: &Database, reading: &Reading| {
        reading.routes.iter().any(|route| {
            (&route.queue, &route.to_queue) == (queue, &wanted.queue)
                && reading.destination(sender, route) == database.place
        })
    };
    let senders: Vec<_> = (statuses.iter())
        .filter(|(sender, it)| (it.reading.as_ref()).is_ok_and(|it| leads_here(sender, it)))
        .collect();
    let sender = match senders[..] {
        [(sender, _)] => Some(*sender),
        [] if *queue == wanted.queue => Some(database), // It was run again.
        _ => None,
    };
    Some(Step {
        relation: "came from".to_owned(),
        other: match message.original_id {
            Some(id) => format!("{queue}, where it was message {id}"),
            None => queue.clone(),
        },
        link: (sender.zip(message.original_id)).map(|(it, id)| Link::message(&it.label, queue, id)),
        state: None,
    })
}

/// Each route of its queue. Once a route no longer has it, the link seeks its copy at the far end.
fn onward(
    (database, reading): (&Database, &Reading),
    statuses: &Statuses,
    wanted: &Wanted,
    deliveries: &[Delivery],
) -> Vec<Step> {
    let routes = reading.routes.iter().filter(|it| it.queue == wanted.queue);
    let step = |route: &Route| {
        let delivery = (deliveries.iter()).find(|it| it.recipient.as_ref() == Some(&route.name));
        let place = reading.destination(database, route);
        let served = statuses.iter().find(|(other, _)| other.place == place);
        let is_here = delivery.is_some_and(|it| it.state != "processed");
        let link = match served.filter(|_| !is_here) {
            Some((far, _)) => Link::queue(&far.label, &route.to_queue).with("copy_of", wanted.id),
            None => Link::route(&database.label, &route.queue, &route.name),
        };
        Step {
            relation: "route to".to_owned(),
            other: format!(
                "{} in {}",
                route.to_queue,
                served.map_or(&place, |(far, _)| &far.label)
            ),
            link: Some(link),
            state: delivery.map(|it| it.state.clone()),
        }
    };
    routes.map(step).collect()
}

impl Relative {
    fn step(self, database: &Database, reading: &Reading) -> Step {
        let queue = (self.other_queue.as_ref()).and_then(|name| reading.queues.get(name));
        let known = queue.filter(|it| self.state == "pending" || it.has_history());
        Step {
            other: format!(
                "message {} of {}",
                self.other_id,
                self.other_queue.as_deref().unwrap_or("another queue")
            ),
            link: known.map(|it| Link::message(&database.label, &it.name, self.other_id)),
            relation: self.relation,
            state: Some(self.state),
        }
    }
}
