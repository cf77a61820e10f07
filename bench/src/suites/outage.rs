//! An outage: every attempt at every message rolls back, until all of them are dead.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use postgres::{Client, SimpleQueryMessage};

use crate::daemon::Daemon;
use crate::database::Database;
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

const MESSAGES: usize = 100_000;
const WORKERS: usize = 8;
const MAX_ATTEMPTS: usize = 3;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A queue that is stuck must not keep the benchmark running.
const TIME_LIMIT: Duration = Duration::from_secs(1800);

/// A dequeue that gave messages.
struct Call {
    started: Instant,
    took: Duration,
    ids: Vec<i64>,
}

pub fn singly(lab: &Lab, report: &mut Report) -> Result<()> {
    run(lab, report, 1)
}

pub fn in_batches(lab: &Lab, report: &mut Report) -> Result<()> {
    run(lab, report, 100)
}

fn run(lab: &Lab, report: &mut Report, batch_size: usize) -> Result<()> {
    for has_daemon in [true, false] {
        let db = filled(lab)?;
        let _daemon = (has_daemon.then(|| Daemon::start(&db, &lab.server))).transpose()?;
        // Beside the daemon, the workers commit nothing at all.
        let when_empty = if has_daemon { "rollback" } else { "commit" };
        let started = Instant::now();
        let calls = fail_all(&db, batch_size, when_empty)?;
        eprintln!("  {} calls in {:.0?}", calls.len(), started.elapsed());

        let keeper = if has_daemon { "daemon" } else { "no daemon" };
        let outage = format!("Outage of 100,000, by {batch_size}, {keeper}");
        let exact = format!("{outage}: messages with exactly max_attempts");
        report.add(Row::new(exact, percent_exact(&calls)?, "%").at_least(99.9));
        let tenth = calls.len() / 10;
        let (first, last) = (&calls[..tenth], &calls[calls.len() - tenth..]);
        let cost = Row::new(format!("{outage}: a dequeue at the end"), mean(last), "ms");
        report.add(cost.beside("at the start", mean(first)).at_most(2.0));
    }
    Ok(())
}

fn filled(lab: &Lab) -> Result<Database<'_>> {
    let db = lab.database("outage")?.with_pgaq()?.with(&format!(
        "select pgaq.create_queue('q', max_attempts => {MAX_ATTEMPTS});
         select pgaq.enqueue_batch('q', array_fill('{PAYLOAD}'::jsonb, array[100]))
         from generate_series(1, {MESSAGES} / 100)"
    ))?;
    db.settle()?;
    Ok(db)
}

/// Runs the workers to the end, and gives their calls in the order in which they began.
fn fail_all(db: &Database, batch_size: usize, when_empty: &str) -> Result<Vec<Call>> {
    let clients = (0..WORKERS).map(|_| db.client());
    let clients = clients.collect::<Result<Vec<_>>>()?;
    let mut calls = Vec::new();
    thread::scope(|scope| -> Result<()> {
        let start = |client| scope.spawn(move || work(client, batch_size, when_empty));
        for worker in clients.into_iter().map(start).collect::<Vec<_>>() {
            calls.extend(worker.join().expect("a worker does not panic")?);
        }
        Ok(())
    })?;
    calls.sort_by_key(|call| call.started);
    Ok(calls)
}

fn work(mut client: Client, batch_size: usize, when_empty: &str) -> Result<Vec<Call>> {
    let dequeue = format!("begin; select id from pgaq.dequeue('q', {batch_size})");
    let deadline = Instant::now() + TIME_LIMIT;
    let mut calls = Vec::new();
    loop {
        let started = Instant::now();
        ensure!(started < deadline, "the outage did not end");
        let ids = ids_in(&client.simple_query(&dequeue)?)?;
        let took = started.elapsed();
        if !ids.is_empty() {
            client.batch_execute("rollback")?;
            calls.push(Call { started, took, ids });
            continue;
        }
        client.batch_execute(when_empty)?;
        let living = client.query("select from pgaq.messages('q', 1)", &[])?;
        if living.is_empty() {
            return Ok(calls);
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn ids_in(answer: &[SimpleQueryMessage]) -> Result<Vec<i64>> {
    let texts = answer.iter().filter_map(|part| match part {
        SimpleQueryMessage::Row(row) => row.get(0),
        _ => None,
    });
    Ok(texts.map(str::parse).collect::<Result<_, _>>()?)
}

/// Fails if a message had too few deliveries, which must never happen.
fn percent_exact(calls: &[Call]) -> Result<f64> {
    let mut deliveries = HashMap::<i64, usize>::new();
    for id in calls.iter().flat_map(|call| &call.ids) {
        *deliveries.entry(*id).or_default() += 1;
    }
    let having = |wanted: fn(usize) -> bool| deliveries.values().filter(|n| wanted(**n)).count();
    let (exact, more) = (having(|n| n == MAX_ATTEMPTS), having(|n| n > MAX_ATTEMPTS));
    eprintln!("  {exact} messages had exactly {MAX_ATTEMPTS} deliveries, and {more} had more");
    ensure!(exact + more == MESSAGES, "some had too few deliveries");
    Ok(exact as f64 * 100.0 / MESSAGES as f64)
}

fn mean(calls: &[Call]) -> f64 {
    let total: Duration = calls.iter().map(|call| call.took).sum();
    total.as_secs_f64() * 1000.0 / calls.len() as f64
}
