//! The drawing of queues, subscribers, links and routes, across all the daemon's databases.

use std::collections::HashMap;

use askama::Template;
use axum::response::Response;
use pgaq::Config;
use serde::Deserialize;

use super::queue::rate_of;
use crate::console::app::State;
use crate::console::database::{Database, place_of};
use crate::console::figures::{brief, clip};
use crate::console::frame::Frame;
use crate::console::layout::arrange;
use crate::console::link::Link;
use crate::console::problem::Params;
use crate::console::reading::{Queue, Reading, Route};
use crate::console::render::render;

/// More than this is no longer a picture; the filter reaches the rest.
const MOST_ROWS: usize = 150;

const MARGIN: f64 = 20.0;
const NODE_WIDTH: f64 = 184.0;
const LABEL_WIDTH: f64 = 156.0;
const GAP: f64 = 44.0;
const COLUMN: f64 = NODE_WIDTH + GAP + LABEL_WIDTH + GAP;
const ROW: f64 = 66.0;
/// Queues that no edge touches stand below the rest, so many to a row.
const LONE_A_ROW: usize = 5;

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
}

#[derive(Default)]
struct Map {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The node of each queue, by the place of its database and its name.
    queues: HashMap<(String, String), usize>,
    width: f64,
    height: f64,
}

/// `x` is the left side and `y` the middle, here and in [`Edge`].
#[derive(Default)]
struct Node {
    name: String,
    detail: String,
    style: &'static str,
    /// The severity of a queue's gravest finding.
    trouble: Option<String>,
    link: Option<Link>,
    x: f64,
    y: f64,
}

struct Edge {
    ends: (usize, usize),
    heading: String,
    figures: String,
    tooltip: String,
    style: &'static str,
    link: Link,
    path: String,
    x: f64,
    y: f64,
}

type Source<'a> = (&'a Database, &'a Reading);

pub async fn show(app: State, Params(wanted): Params<Wanted>) -> Response {
    let statuses = app.statuses().await;
    let sources: Vec<Source> = statuses
        .iter()
        .filter_map(|(database, status)| Some((*database, status.reading.as_ref().ok()?)))
        .collect();
    let needle = wanted.name.trim().to_lowercase();
    let mut queues = Vec::new();
    for &(database, reading) in &sources {
        let troubles = reading.troubles();
        for queue in reading
            .queues
            .values()
            .filter(|queue| !queue.is_exception())
        {
            let routes: Vec<_> = reading
                .routes
                .iter()
                .filter(|route| route.queue == queue.name)
                .collect();
            if routes
                .iter()
                .map(|route| &route.to_queue)
                .chain([&queue.name])
                .any(|name| name.to_lowercase().contains(&needle))
            {
                let trouble = troubles.get(queue.name.as_str()).copied();
                queues.push(((database, reading), queue, routes, trouble));
            }
        }
    }
    // What is broken comes first, then what has anything to show.
    queues.sort_by_key(|(_, queue, routes, trouble)| {
        (
            !routes.iter().any(|route| route.is_broken()),
            trouble.is_none(),
            routes.is_empty(),
            queue.lane(None).is_some(),
        )
    });

    let (mut map, mut left_out) = (Map::default(), 0);
    for (source, queue, routes, trouble) in &queues {
        if map.nodes.len().max(map.edges.len()) < MOST_ROWS {
            let node = map.queue(source.0, queue);
            map.nodes[node].trouble = trouble.map(String::from);
            left_out += map.add(*source, queue, routes, &sources);
        } else {
            left_out += 1;
        }
    }
    map.arrange();
    render(&Page {
        frame: Frame::new(&app, "Map", "map"),
        name: &wanted.name,
        map,
        left_out,
    })
}

impl Map {
    /// Adds a queue and what leaves it. Says how many of its consumers did not fit.
    fn add(
        &mut self,
        source: Source,
        queue: &Queue,
        routes: &[&Route],
        sources: &[Source],
    ) -> usize {
        let (db, from) = (&source.0.label, self.queue(source.0, queue));
        let route_of = |name: &str| routes.iter().find(|route| route.name == name);
        let mut lanes: Vec<_> = queue
            .lanes
            .iter()
            .filter_map(|lane| Some((lane.consumer.as_deref()?, lane)))
            .collect();
        lanes.sort_by_key(|(name, _)| !route_of(name).is_some_and(|route| route.is_broken()));
        for &(name, lane) in lanes.iter().take(MOST_ROWS) {
            let route = route_of(name);
            let rate = rate_of(&source.0.history(), queue, lane, route.is_some());
            let about = if lane.counts.estimated { "≈" } else { "" };
            let figures = format!(
                "{rate}/s · {about}{} behind",
                brief(lane.counts.depth() as f64)
            );
            let (to, heading, tooltip, style, link) = match route {
                Some(route) => {
                    let way = route.link.as_ref().map_or_else(
                        || "local".to_owned(),
                        |link| format!("link {}", clip(link, 9)),
                    );
                    let error = route.last_error.as_ref().filter(|_| route.is_broken());
                    let tooltip = format!("{name}: {}", clip(error.unwrap_or(&route.state), 300));
                    let to = self.destination(source, route, sources);
                    (
                        to,
                        format!("{way} · {}", route.state),
                        tooltip,
                        route.tone(),
                        Link::route(db, &queue.name, name),
                    )
                }
                None => {
                    let link = Link::queue(db, &queue.name).with("consumer", name);
                    let detail = if queue.kind == "ring" {
                        "reader"
                    } else {
                        "subscriber"
                    }
                    .to_owned();
                    self.nodes.push(Node {
                        name: name.to_owned(),
                        detail,
                        style: "subscriber",
                        link: Some(link.clone()),
                        ..Node::default()
                    });
                    let heading = lane.rule.as_deref().map_or_else(
                        || {
                            if lane.filtered {
                                "by name"
                            } else {
                                "every message"
                            }
                            .to_owned()
                        },
                        |rule| clip(rule, 22),
                    );
                    (
                        self.nodes.len() - 1,
                        heading,
                        lane.rule.as_deref().unwrap_or(name).to_owned(),
                        "plain",
                        link,
                    )
                }
            };
            self.edges.push(Edge {
                ends: (from, to),
                heading,
                figures,
                tooltip,
                style,
                link,
                path: String::new(),
                x: 0.0,
                y: 0.0,
            });
        }
        lanes.len().saturating_sub(MOST_ROWS)
    }

    fn queue(&mut self, database: &Database, queue: &Queue) -> usize {
        let counts = queue.counts();
        let amount = match queue.fill() {
            Some(fill) => format!("ring, {fill}% full"),
            None if counts.dead > 0 => format!("{} dead", counts.show(counts.dead)),
            None => format!(
                "{}{} pending",
                if counts.estimated { "≈" } else { "" },
                brief(counts.depth() as f64)
            ),
        };
        let detail = format!(
            "{} · {}",
            clip(&database.label, 12),
            queue.stopped().unwrap_or(&amount)
        );
        let link = Some(Link::queue(&database.label, &queue.name));
        self.node(
            &database.place,
            Node {
                name: queue.name.clone(),
                detail,
                style: "queue",
                link,
                ..Node::default()
            },
        )
    }

    /// The queue that a route leads to, which may lie in a database that this daemon does not serve.
    fn destination(
        &mut self,
        (database, reading): Source,
        route: &Route,
        sources: &[Source],
    ) -> usize {
        let place = match reading
            .links
            .iter()
            .find(|link| Some(&link.name) == route.link.as_ref())
        {
            Some(link) => Config::from_url(&link.url)
                .map_or_else(|_| link.url.clone(), |config| place_of(&config)),
            None => route.link.clone().unwrap_or_else(|| database.place.clone()),
        };
        let served = sources.iter().find(|(database, _)| database.place == place);
        match served
            .and_then(|(database, reading)| Some((database, reading.queues.get(&route.to_queue)?)))
        {
            Some((database, queue)) => self.queue(database, queue),
            None => {
                let detail = served.map_or_else(
                    || clip(&place, 28),
                    |(database, _)| format!("{} · no such queue", clip(&database.label, 12)),
                );
                self.node(
                    &place,
                    Node {
                        name: route.to_queue.clone(),
                        detail,
                        style: "outside",
                        ..Node::default()
                    },
                )
            }
        }
    }

    fn node(&mut self, place: &str, node: Node) -> usize {
        *self
            .queues
            .entry((place.to_owned(), node.name.clone()))
            .or_insert_with(|| {
                self.nodes.push(node);
                self.nodes.len() - 1
            })
    }

    fn arrange(&mut self) {
        let ends: Vec<_> = self.edges.iter().map(|edge| edge.ends).collect();
        let (joined, lone): (Vec<_>, Vec<_>) = (0..self.nodes.len())
            .partition(|node| ends.iter().any(|(from, to)| from == node || to == node));
        let rank = |node| joined.partition_point(|other| *other < node);
        let ends: Vec<_> = ends.iter().map(|&(a, b)| (rank(a), rank(b))).collect();
        let layout = arrange(joined.len(), &ends);

        let middle = |row: f64| MARGIN + (row + 0.5) * ROW;
        let in_graph = (layout.nodes.iter()).map(|&(column, row)| (column as f64 * COLUMN, row));
        let below = (0..lone.len()).map(|n| {
            let (row, column) = ((n / LONE_A_ROW) as f64, (n % LONE_A_ROW) as f64);
            (column * COLUMN / 2.0, layout.rows + row)
        });
        for (&node, (x, row)) in joined.iter().chain(&lone).zip(in_graph.chain(below)) {
            let node = &mut self.nodes[node];
            (node.x, node.y) = (MARGIN + x, middle(row));
            self.width = self.width.max(node.x + NODE_WIDTH + MARGIN);
        }
        for (edge, row) in self.edges.iter_mut().zip(layout.edges) {
            let (from, to) = (&self.nodes[edge.ends.0], &self.nodes[edge.ends.1]);
            (edge.x, edge.y) = (from.x + NODE_WIDTH + GAP, middle(row));
            let (start, exit, y) = (from.x + NODE_WIDTH, edge.x + LABEL_WIDTH, edge.y);
            let bend = |x: f64, y1: f64, y2: f64| {
                format!("C{0},{y1} {0},{y2} {1},{y2}", x + GAP / 2.0, x + GAP - 6.0)
            };
            let onward = if to.x > from.x {
                format!("H{}{}", to.x - GAP, bend(to.x - GAP, y, to.y))
            } else {
                // Back to an earlier column: between the rows, and into the node from below or above.
                let (lane, side) = (y + ROW / 2.0, if y >= to.y { 29.0 } else { -29.0 });
                format!(
                    "c24,0 24,{0} 0,{0}H{1}Q{2},{lane} {2},{3}",
                    ROW / 2.0,
                    to.x + NODE_WIDTH / 2.0 + 24.0,
                    to.x + NODE_WIDTH / 2.0,
                    to.y + side
                )
            };
            edge.path = format!(
                "M{start},{}{}H{exit}{onward}",
                from.y,
                bend(start, from.y, y)
            );
            self.width = self.width.max(exit + GAP);
        }
        self.height = (layout.rows + lone.len().div_ceil(LONE_A_ROW) as f64) * ROW + 2.0 * MARGIN;
    }
}

impl Node {
    fn short_name(&self) -> String {
        clip(&self.name, 21)
    }
}
