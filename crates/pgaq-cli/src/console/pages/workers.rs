//! Who is at work: the messages in flight, the workers and the daemons.

use askama::Template;
use axum::response::Response;
use serde::Deserialize;

use super::{Listed, from_each};
use crate::console::counts::Counts;
use crate::console::figures::Moment;
use crate::console::frame::{Frame, Visit};
use crate::console::link::Link;
use crate::console::problem::Problem;
use crate::console::render::render;

// A daemon waits for its routes' messages as a worker would.
const WORKERS: &str = "
    select name, login, host(client_addr) as address, pid, connected_at, bool_and(idle) as idle, array_agg(queue order by queue) as queues
    from pgaq.workers where name <> 'pgaq daemon' group by 1, 2, 3, 4, 5 order by name, pid";
// The doctor too takes a minute of silence for a daemon that is gone.
const DAEMONS: &str = "
    select *, seen_at > clock_timestamp() - interval '1 minute' as is_alive from pgaq.daemons order by is_alive desc, name limit 100";

#[derive(Deserialize)]
struct Worker {
    name: String,
    login: String,
    address: Option<String>,
    pid: i64,
    connected_at: Option<Moment>,
    idle: bool,
    queues: Vec<String>,
}

#[derive(Deserialize)]
struct Daemon {
    name: String,
    seen_at: Moment,
    is_alive: bool,
}

/// A queue with messages in flight, whoever has them.
struct Busy<'a> {
    queue: &'a str,
    counts: Counts,
}

#[derive(Template)]
#[template(path = "workers.html")]
struct Page<'a> {
    frame: Frame,
    busy: Vec<Listed<'a, Busy<'a>>>,
    workers: Vec<Listed<'a, Worker>>,
    daemons: Vec<Listed<'a, Daemon>>,
}

pub async fn show(visit: Visit) -> Result<Response, Problem> {
    let statuses = visit.app.statuses().await;
    let mut busy = Vec::new();
    for (database, status) in &statuses {
        for queue in status.reading.iter().flat_map(|it| it.queues.values()) {
            let (queue, counts) = (queue.name.as_str(), queue.counts());
            if counts.in_flight > 0 {
                let (db, row) = (database.label.as_str(), Busy { queue, counts });
                busy.push(Listed { db, row });
            }
        }
    }
    Ok(render(&Page {
        busy,
        workers: from_each(&statuses, WORKERS, true).await?,
        daemons: from_each(&statuses, DAEMONS, false).await?,
        frame: visit.frame("Workers", "workers"),
    }))
}
