//! The boxes and wires of the map, and where they go.

use std::collections::HashMap;

use crate::console::figures::clip;
use crate::console::layout::arrange;
use crate::console::link::Link;

const MARGIN: f64 = 20.0;
pub const NODE_WIDTH: f64 = 184.0;
pub const LABEL_WIDTH: f64 = 156.0;
const GAP: f64 = 44.0;
const COLUMN: f64 = NODE_WIDTH + GAP + LABEL_WIDTH + GAP;
const ROW: f64 = 66.0;
/// Queues that no edge touches stand below the rest, so many to a row.
const LONE_A_ROW: usize = 5;

#[derive(Default)]
pub struct Map {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// The node of each queue, by the place of its database and its name.
    queues: HashMap<(String, String), usize>,
    pub width: f64,
    pub height: f64,
}

/// `x` is the left side and `y` the middle, here and in [`Edge`].
#[derive(Default)]
pub struct Node {
    pub name: String,
    pub detail: String,
    pub style: &'static str,
    /// The severity of a queue's gravest finding.
    pub trouble: Option<String>,
    pub link: Option<Link>,
    pub x: f64,
    pub y: f64,
}

#[derive(Default)]
pub struct Edge {
    pub ends: (usize, usize),
    pub heading: String,
    pub figures: String,
    pub tooltip: String,
    pub style: &'static str,
    pub link: Option<Link>,
    pub path: String,
    pub x: f64,
    pub y: f64,
}

impl Map {
    /// The node of a queue in the database at this place, which is added unless it is there.
    pub fn node(&mut self, place: &str, node: Node) -> usize {
        *self
            .queues
            .entry((place.to_owned(), node.name.clone()))
            .or_insert_with(|| {
                self.nodes.push(node);
                self.nodes.len() - 1
            })
    }

    pub fn arrange(&mut self) {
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
    pub fn short_name(&self) -> String {
        clip(&self.name, 21)
    }
}
