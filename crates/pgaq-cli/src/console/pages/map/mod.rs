//! The drawing of queues, subscribers, links and routes, across all the daemon's databases.

mod drawing;

use std::cmp::Reverse;
use std::sync::Arc;

use askama::Template;
use axum::response::Response;
use serde::Deserialize;

use self::drawing::{Edge, LABEL_WIDTH, Map, NODE_WIDTH, Node};
use super::queue::Consumer;
use crate::console::counts::Counts;
use crate::console::database::Database;
use crate::console::figures::{brief, clip};
use crate::console::frame::{Frame, Visit};
use crate::console::link::Link;
use crate::console::problem::Params;
use crate::console::reading::{Queue, Reading, Route};
use crate::console::render::render;
use crate::console::search::Target;

/// More than this is no longer a picture; the filter reaches the rest.
const MOST_ROWS: usize = 150;
/// The characters of a database's name that fit in a box.
const NICKNAME_LENGTH: usize = 12;

#[derive(Deserialize)]
pub struct Wanted {
    #[serde(default)]
    name: String,
}

#[derive(Template)]
#[template(path = "map.html")]
struct Page<'a> {
    frame: Frame,
    name: &'a str,
    map: Map,
    left_out: usize,
    sources: &'a [Source<'a>],
}

struct Source<'a> {
    database: &'a Database,
    /// `None` while it cannot be read.
    reading: Option<&'a Reading>,
    /// Its name in a box, with a number if another's looks the same.
    nickname: String,
}

/// A queue that is to be drawn, with those of its consumers that are.
struct Entry<'a> {
    source: &'a Source<'a>,
    target: Target<'a>,
    trouble: Option<&'a str>,
    consumers: Vec<Consumer<'a>>,
}

pub async fn show(visit: Visit, Params(wanted): Params<Wanted>) -> Response {
    let statuses = visit.app.statuses().await;
    let sources: Vec<_> = (statuses.iter().zip(nicknames(&visit.app.databases)))
        .map(|((database, status), nickname)| Source {
            database,
            reading: status.reading.as_ref().ok(),
            nickname,
        })
        .collect();
    let needle = wanted.name.trim().to_lowercase();
    let mut entries: Vec<_> = (sources.iter().flat_map(|it| it.entries(&needle))).collect();
    // What is in trouble comes first, then what has anything to show.
    entries.sort_by_key(|entry| {
        let has_routes = entry.consumers.iter().any(|it| it.route.is_some());
        let trouble = (entry.trouble == Some("critical"), entry.trouble.is_some());
        Reverse((trouble, has_routes, !entry.consumers.is_empty()))
    });

    let (mut map, mut left_out) = (Map::default(), 0);
    for entry in &entries {
        if map.nodes.len().max(map.edges.len()) < MOST_ROWS {
            entry.draw(&mut map, &sources);
            left_out += entry.consumers.len().saturating_sub(MOST_ROWS);
        } else {
            left_out += 1;
        }
    }
    map.arrange();
    render(&Page {
        frame: visit.frame("Map", "map"),
        name: &wanted.name,
        map,
        left_out,
        sources: &sources,
    })
}

fn nicknames(databases: &[Arc<Database>]) -> Vec<String> {
    let short = |it: &Database| clip(it.name(), NICKNAME_LENGTH);
    let nickname = |(database, number): (&Arc<Database>, usize)| match databases
        .iter()
        .filter(|it| short(it) == short(database))
        .count()
    {
        1 => short(database),
        _ => format!("{} ({number})", clip(database.name(), NICKNAME_LENGTH - 3)),
    };
    databases.iter().zip(1..).map(nickname).collect()
}

impl<'a> Source<'a> {
    /// The queues that the filter finds: by their own names with all their consumers, or with the
    /// consumers whose names or destinations it finds.
    fn entries(&'a self, needle: &str) -> Vec<Entry<'a>> {
        let Some(reading) = self.reading else {
            return Vec::new();
        };
        let (troubles, database) = (reading.troubles(), self.database);
        let matches = |name: &str| name.to_lowercase().contains(needle);
        let entry = |queue: &'a Queue| {
            let target = Target {
                database,
                reading,
                queue,
            };
            let (is_wanted, mut consumers) = (matches(&queue.name), Consumer::all(target));
            consumers.retain(|it| {
                is_wanted || matches(it.name) || it.route.is_some_and(|it| matches(&it.to_queue))
            });
            // Only where some must be left out, lest the picture change with every reading.
            if consumers.len() > MOST_ROWS {
                consumers.sort_by_key(|it| (it.calm(), Reverse(it.lane.counts.depth())));
            }
            (is_wanted || !consumers.is_empty()).then(|| Entry {
                source: self,
                target,
                trouble: troubles.get(queue.name.as_str()).copied(),
                consumers,
            })
        };
        let queues = reading.queues.values().filter(|it| !it.is_exception());
        queues.filter_map(entry).collect()
    }

    fn draw_queue(&self, map: &mut Map, queue: &Queue) -> usize {
        let counts = queue.counts();
        let amount = match queue.fill() {
            Some(fill) => format!("ring, {fill}% full"),
            None if counts.dead > 0 => format!("{} dead", counts.show(counts.dead)),
            None => format!("{} pending", depth(counts)),
        };
        let node = Node {
            name: queue.name.clone(),
            detail: format!("{} · {}", self.nickname, queue.stopped().unwrap_or(&amount)),
            style: "queue",
            link: Some(Link::queue(&self.database.label, &queue.name)),
            ..Node::default()
        };
        map.node(&self.database.place, node)
    }
}

impl Entry<'_> {
    /// Adds the queue and what leaves it.
    fn draw(&self, map: &mut Map, sources: &[Source]) {
        let from = self.source.draw_queue(map, self.target.queue);
        map.nodes[from].trouble = self.trouble.map(String::from);
        for consumer in self.consumers.iter().take(MOST_ROWS) {
            let (to, edge) = match consumer.route {
                Some(route) => (self.draw_destination(map, route, sources), wire_of(route)),
                None => (self.draw_subscriber(map, consumer), wire_to(consumer)),
            };
            map.edges.push(Edge {
                ends: (from, to),
                figures: format!(
                    "{}/s · {} behind",
                    consumer.rate,
                    depth(consumer.lane.counts)
                ),
                link: Some(consumer.link.clone()),
                ..edge
            });
        }
    }

    fn draw_subscriber(&self, map: &mut Map, consumer: &Consumer) -> usize {
        let is_reader = self.target.queue.kind == "ring";
        map.nodes.push(Node {
            name: consumer.name.to_owned(),
            detail: if is_reader { "reader" } else { "subscriber" }.to_owned(),
            style: "subscriber",
            trouble: consumer.trouble.map(String::from),
            link: Some(consumer.link.clone()),
            ..Node::default()
        });
        map.nodes.len() - 1
    }

    /// The queue that a route leads to, which may lie in a database that this daemon does not serve.
    fn draw_destination(&self, map: &mut Map, route: &Route, sources: &[Source]) -> usize {
        let place = (self.target.reading).destination(self.target.database, route);
        let served = sources.iter().find(|it| it.database.place == place);
        let detail = match served.map(|source| (source, source.reading)) {
            Some((source, Some(reading))) => match reading.queues.get(&route.to_queue) {
                Some(queue) => return source.draw_queue(map, queue),
                None => format!("{} · no such queue", source.nickname),
            },
            Some((source, None)) => format!("{} · cannot be read", source.nickname),
            None => clip(&place, 28),
        };
        let node = Node {
            name: route.to_queue.clone(),
            detail,
            style: "outside",
            ..Node::default()
        };
        map.node(&place, node)
    }
}

fn wire_of(route: &Route) -> Edge {
    let way =
        (route.link.as_ref()).map_or("local".to_owned(), |it| format!("link {}", clip(it, 9)));
    let news = route
        .trouble
        .as_ref()
        .map_or(&route.state, |it| &it.problem);
    Edge {
        heading: format!("{way} · {}", route.condition()),
        tooltip: format!("{}: {}", route.name, clip(news, 300)),
        style: route.tone(),
        ..Edge::default()
    }
}

fn wire_to(subscriber: &Consumer) -> Edge {
    let lane = subscriber.lane;
    Edge {
        heading: match &lane.rule {
            Some(rule) => clip(rule, 22),
            None if lane.filtered => "by name".to_owned(),
            None => "every message".to_owned(),
        },
        tooltip: lane.rule.as_deref().unwrap_or(subscriber.name).to_owned(),
        style: match subscriber.trouble {
            Some("critical") => "critical",
            Some(_) => "warning",
            None => "plain",
        },
        ..Edge::default()
    }
}

fn depth(counts: Counts) -> String {
    let about = if counts.estimated { "≈" } else { "" };
    format!("{about}{}", brief(counts.depth() as f64))
}
