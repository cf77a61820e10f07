//! A ring in a SQLite file: a write beside a bare INSERT, catching up, and what the daemon costs.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pgaq_sqlite::route::{Direction, NewRoute, RouteName};
use pgaq_sqlite::{Edge, NewRing};
use tempfile::TempDir;

use super::propagation::{self, TRANSACTION, fill};
use crate::daemon::Daemon;
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

const BACKLOG: u32 = 100_000;
const WRAPPED_CAPACITY: u32 = 10_000;
const IDLE_TIME: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(300);

const ENQUEUE: &str = "insert into pgaq_enqueue (queue, payload) values ('q', ?1)";
const BARE_INSERT: &str = "insert into sales (payload) values (?1)";

/// A file in WAL mode with the ring `q`. It is on disk, and each commit is synced.
fn file(lab: &Lab, capacity: u32) -> Result<(TempDir, Edge)> {
    let folder = tempfile::tempdir_in(&lab.peers)?;
    let edge = Edge::install(folder.path().join("till.db"))?;
    edge.create_ring(&NewRing::new("q", capacity))?;
    edge.connection().execute_batch(
        "pragma journal_mode = wal; create table sales (id integer primary key, payload text)",
    )?;
    Ok((folder, edge))
}

fn write(edge: &Edge, statement: &str, count: u32) -> Result<()> {
    let transaction = edge.write()?;
    let mut insert = edge.connection().prepare_cached(statement)?;
    for _ in 0..count {
        insert.execute([PAYLOAD])?;
    }
    Ok(transaction.commit()?)
}

pub fn writes(lab: &Lab, report: &mut Report) -> Result<()> {
    for (work, batch) in [("one a transaction", 1), ("100 a transaction", 100)] {
        let rate = |statement| {
            // The ring has gone round, so writes also delete. Its reader's time is not counted.
            let (_folder, edge) = file(lab, WRAPPED_CAPACITY)?;
            write(&edge, statement, WRAPPED_CAPACITY)?;
            let (mut written, mut spent) = (0, Duration::ZERO);
            while spent.as_secs() < lab.seconds.into() {
                if written % WRAPPED_CAPACITY == 0 {
                    edge.skip("q", None, Some(i64::MAX))?;
                }
                let start = Instant::now();
                write(&edge, statement, batch)?;
                (written, spent) = (written + batch, spent + start.elapsed());
            }
            Ok(f64::from(written) / spent.as_secs_f64())
        };
        let [ours, bare] = lab.alternate([&mut || rate(ENQUEUE), &mut || rate(BARE_INSERT)])?;
        let row = Row::new(format!("SQLite write, {work}"), ours, "msg/s");
        report.add(row.beside("bare INSERT", bare).at_least(0.7));
    }
    Ok(())
}

pub fn routes(lab: &Lab, report: &mut Report) -> Result<()> {
    let far = Lab::settings().start()?;
    let rate = |direction| Ok(catch_up(lab, direction, |_| Ok(()))?.0);
    let [push, pull, servers] = lab.alternate([
        &mut || rate(Direction::Push),
        &mut || rate(Direction::Pull),
        &mut || Ok(propagation::catch_up(&lab.server, &far, BACKLOG)?.0),
    ])?;
    // Either 20,000 a second or half the peer's rate is the target, which one bound cannot say.
    for (verb, rate) in [("pushes", push), ("pulls", pull)] {
        let row = Row::new(format!("An edge {verb} 100,000"), rate, "msg/s");
        report.add(row.beside("a route between servers", servers));
    }
    for (verb, direction) in [("pushing", Direction::Push), ("pulling", Direction::Pull)] {
        let (_, (peak, idle)) = catch_up(lab, direction, |daemon| {
            let before = daemon.cpu_seconds()?;
            sleep(IDLE_TIME);
            let share = (daemon.cpu_seconds()? - before) / IDLE_TIME.as_secs_f64();
            Ok((daemon.peak_megabytes()?, share * 100.0))
        })?;
        report
            .add(Row::new(format!("Edge daemon's peak memory, {verb}"), peak, "MB").at_most(30.0));
        report.add(Row::new(format!("Idle edge daemon, {verb}"), idle, "% of a core").at_most(1.0));
    }
    Ok(())
}

/// Gives messages a second from the daemon's start, and what `afterwards` finds of the daemon.
fn catch_up<T>(
    lab: &Lab,
    direction: Direction,
    afterwards: impl Fn(&Daemon) -> Result<T>,
) -> Result<(f64, T)> {
    let office = lab
        .database("office")?
        .with_pgaq()?
        .with("select pgaq.create_queue('q')")?;
    let (folder, edge) = file(lab, BACKLOG)?;
    edge.create_link("office", &office.url())?;
    let route = RouteName {
        direction,
        ring: "q",
        link: "office",
        far_queue: "q",
    };
    edge.create_route(route, NewRoute::default())?;
    match direction {
        Direction::Push => write(&edge, ENQUEUE, BACKLOG)?,
        Direction::Pull => {
            let batch = format!("array_fill('{PAYLOAD}'::jsonb, array[{TRANSACTION}])");
            let enqueue = format!("select count(*) from pgaq.enqueue_batch('q', {batch})");
            fill(&office, &enqueue, BACKLOG)?;
        }
    }
    office.settle()?;

    let url = format!("sqlite:{}", folder.path().join("till.db").display());
    let (start, daemon) = (Instant::now(), Daemon::serve(&url, &lab.server)?);
    let moved = "select messages from pgaq_route_status";
    while edge
        .connection()
        .query_one(moved, [], |row| row.get::<_, u32>(0))?
        < BACKLOG
    {
        ensure!(start.elapsed() < PATIENCE, "the edge did not catch up");
        sleep(Duration::from_millis(10));
    }
    let rate = f64::from(BACKLOG) / start.elapsed().as_secs_f64();
    Ok((rate, afterwards(&daemon)?))
}
