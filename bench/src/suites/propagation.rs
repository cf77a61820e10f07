//! A route between two servers: catching up beside logical replication, latency, and the daemon's memory.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pgaq_sandbox::Server;
use postgres::fallible_iterator::FallibleIterator;

use super::contender::WEAR;
use crate::daemon::Daemon;
use crate::database::Database;
use crate::lab::{Lab, PAYLOAD, median};
use crate::report::{Report, Row};

const BACKLOG: u32 = 300_000;
const DEEP_BACKLOG: u32 = 1_000_000;
pub const TRANSACTION: u32 = 10_000;
const LARGE_MESSAGES: u32 = 300;
const SAMPLES: usize = 100;
const PATIENCE: Duration = Duration::from_secs(600);

const SENT: &str = "select messages from pgaq.propagations";

/// What a route joins, and the call that makes each end.
#[derive(Clone, Copy)]
struct Ends(&'static str);
const QUEUES: Ends = Ends("create_queue('q'");
const RINGS: Ends = Ends("create_ring('q', 1300000");

pub fn catching_up(lab: &Lab, report: &mut Report) -> Result<()> {
    // Only logical replication needs the larger WAL, so it has a source of its own.
    let publisher = Lab::settings().setting("wal_level", "logical").start()?;
    let (near, far) = (&lab.server, &Lab::settings().start()?);
    let (queues, rings) = (
        worn_route(near, far, QUEUES, "queue")?,
        worn_route(near, far, RINGS, "ring")?,
    );
    let run = |(source, destination): &(Database, Database)| {
        Ok(catch_up_on(source, destination, far, BACKLOG)?.0)
    };
    let [queues, rings, theirs] =
        lab.alternate([&mut || run(&queues), &mut || run(&rings), &mut || {
            replicate(&publisher, far)
        }])?;
    for (ends, ours, target) in [("queues", queues, 0.7), ("rings", rings, 1.5)] {
        let row = Row::new(
            format!("Route between {ends} catches up on 300,000"),
            ours,
            "msg/s",
        );
        report.add(row.beside("logical replication", theirs).at_least(target));
    }
    Ok(())
}

pub fn bounds(lab: &Lab, report: &mut Report) -> Result<()> {
    let (near, far) = (&lab.server, &Lab::settings().start()?);
    let (deep, peak) = catch_up(near, far, DEEP_BACKLOG)?;
    report.add(Row::new(
        "Route catches up on 1 million, one run",
        deep,
        "msg/s",
    ));
    let p50 = latency(near, far)?;
    report.add(Row::new("Idle route, commit to visible, p50", p50, "ms").at_most(10.0));
    report.add(Row::new("Daemon's peak memory, backlog of 1 million", peak, "MB").at_most(100.0));
    let peak = large_payloads(near, far)?;
    report.add(Row::new("Daemon's peak memory, 1 MB payloads", peak, "MB").at_most(100.0));
    Ok(())
}

/// A source whose `q` has a route to the destination's. Both databases are called `name`.
fn route<'a>(
    near: &'a Server,
    far: &'a Server,
    Ends(create): Ends,
    name: &str,
) -> Result<(Database<'a>, Database<'a>)> {
    let destination = Database::create(far, name)?.with_pgaq()?;
    let destination = destination.with(&format!("select pgaq.{create})"))?;
    destination.app_url()?;
    let port = far.port();
    let source = Database::create(near, name)?.with_pgaq()?.with(&format!(
        "select pgaq.{create}, multiple_consumers => true);
         select pgaq.create_link('far', 'postgresql://app@127.0.0.1:{port}/{name}');
         select pgaq.propagate('q', 'q', link => 'far')"
    ))?;
    Ok((source, destination))
}

fn worn_route<'a>(
    near: &'a Server,
    far: &'a Server,
    ends: Ends,
    name: &str,
) -> Result<(Database<'a>, Database<'a>)> {
    let (source, destination) = route(near, far, ends, name)?;
    catch_up_on(&source, &destination, far, WEAR)?;
    Ok((source, destination))
}

pub fn fill(database: &Database, statement: &str, backlog: u32) -> Result<()> {
    let mut client = database.client()?;
    for _ in 0..backlog / TRANSACTION {
        client.batch_execute(statement)?;
    }
    database.settle()
}

/// Gives messages a second, and the daemon's peak memory.
pub fn catch_up(near: &Server, far: &Server, backlog: u32) -> Result<(f64, f64)> {
    let (source, destination) = route(near, far, QUEUES, "route")?;
    catch_up_on(&source, &destination, far, backlog)
}

/// Leaves both ends empty and vacuumed, or autovacuum would work during the next contender's run.
fn catch_up_on(
    source: &Database,
    destination: &Database,
    far: &Server,
    backlog: u32,
) -> Result<(f64, f64)> {
    let batch = format!("array_fill('{PAYLOAD}'::jsonb, array[{TRANSACTION}])");
    fill(
        source,
        &format!("select count(*) from pgaq.enqueue_batch('q', {batch})"),
        backlog,
    )?;
    let sent = format!("select ({SENT}) - {}", source.number(SENT)?);
    let daemon = Daemon::start(source, far)?;
    let figures = (rate(source, &sent, backlog)?, daemon.peak_megabytes()?);
    drop(daemon);

    let take = format!("select count(*) from pgaq.dequeue('q', {TRANSACTION})");
    let arrived = (0..=backlog / TRANSACTION).map(|_| destination.number(&take));
    let arrived: f64 = arrived.sum::<Result<_>>()?;
    ensure!(arrived == f64::from(backlog), "{arrived} messages arrived");
    source.settle()?;
    destination.settle()?;
    Ok(figures)
}

/// Gives rows a second.
fn replicate(near: &Server, far: &Server) -> Result<f64> {
    const TABLE: &str = "create table rows (id bigserial primary key, enqueued_at timestamptz default now(), payload jsonb)";
    let publisher = Database::create(near, "publisher")?.with(TABLE)?;
    let publisher = publisher.with("create publication rows for table rows")?;
    let subscriber = Database::create(far, "subscriber")?.with(TABLE)?;
    subscriber.execute(&format!(
            "create subscription rows connection '{}' publication rows with (enabled = false, copy_data = false)",
            publisher.url()
        ))?;
    let rows = format!("select '{PAYLOAD}' from generate_series(1, {TRANSACTION})");
    fill(
        &publisher,
        &format!("insert into rows (payload) {rows}"),
        BACKLOG,
    )?;
    subscriber.execute("alter subscription rows enable")?;
    let rate = rate(
        &subscriber,
        "select coalesce(max(id), 0) from rows",
        BACKLOG,
    );
    subscriber.execute("drop subscription rows")?;
    Database::create(far, "subscriber")?;
    rate
}

/// How fast a count rises to `total`, from when it first moves: neither contender's start is timed.
fn rate(database: &Database, count: &str, total: u32) -> Result<f64> {
    let (mut client, began) = (database.client()?, Instant::now());
    let mut first = None;
    loop {
        let done: i64 = client.query_one(count, &[])?.get(0);
        if done > 0 {
            let (before, since) = *first.get_or_insert((done, Instant::now()));
            if done == i64::from(total) {
                return Ok((done - before) as f64 / since.elapsed().as_secs_f64());
            }
        }
        ensure!(began.elapsed() < PATIENCE, "only {done} of {total} arrived");
        sleep(Duration::from_millis(25));
    }
}

/// Milliseconds from sending COMMIT at the source until an idle consumer at the destination is notified.
fn latency(near: &Server, far: &Server) -> Result<f64> {
    let (source, destination) = route(near, far, QUEUES, "route")?;
    let _daemon = Daemon::start(&source, far)?;
    let (mut producer, mut consumer) = (source.client()?, destination.client()?);
    let channel: String = consumer.query_one("select pgaq.channel('q')", &[])?.get(0);
    consumer.batch_execute(&format!(
        "listen {channel}; select pgaq.set_idle('q', true)"
    ))?;
    let mut samples = Vec::new();
    for _ in 0..SAMPLES {
        sleep(Duration::from_millis(100));
        producer.batch_execute(&format!("begin; select pgaq.enqueue('q', '{PAYLOAD}')"))?;
        let committing = Instant::now();
        producer.batch_execute("commit")?;
        (consumer.notifications().timeout_iter(PATIENCE).next()?).context("no message arrived")?;
        samples.push(committing.elapsed().as_secs_f64() * 1000.0);
        consumer.query_one("select from pgaq.dequeue('q')", &[])?;
    }
    Ok(median(samples))
}

/// The payloads compress well, so their stored size would be no guide to a batch's.
fn large_payloads(near: &Server, far: &Server) -> Result<f64> {
    let (source, _destination) = route(near, far, QUEUES, "route")?;
    source.execute(&format!(
        "select pgaq.enqueue('q', to_jsonb(repeat(md5(n::text), 32768))) from generate_series(1, {LARGE_MESSAGES}) n"
    ))?;
    let daemon = Daemon::start(&source, far)?;
    rate(&source, SENT, LARGE_MESSAGES)?;
    daemon.peak_megabytes()
}
