//! Sixteen workers that share a rate limit: whether they keep to it, use it, and sleep meanwhile.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::ROLE;
use super::process::Workers;
use crate::database::Database;
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

const WORKERS: usize = 16;

/// Deliveries in a second.
const LIMIT: usize = 100;

/// Each role of the worker process, and its name in the report.
const ROLES: [(&str, &str); 3] = [
    ("single", "transactional"),
    ("single-lease", "leased"),
    ("take-jobs", "`take_jobs`"),
];

/// How jobs come to the queue.
#[derive(Clone, Copy)]
enum Supply {
    /// All are there at the start, so each period's deliveries come in one burst.
    Backlog,
    /// They arrive evenly at 1.5 times the limit, so places in the limit come free a few at a time.
    Stream,
}

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let counting = Lab::settings().setting("shared_preload_libraries", "pg_stat_statements");
    let server = counting.start()?;
    let jobs = LIMIT * (1 + 4 * lab.seconds as usize);
    for (supply, supply_name) in [(Supply::Backlog, "a backlog"), (Supply::Stream, "a stream")] {
        for (role, role_name) in ROLES {
            let db = Database::create(&server, "rate")?.with_pgaq()?;
            let calls = work(&db, role, supply, jobs)?;
            let times = delivery_times(&db)?;
            ensure!(times.len() == jobs, "{} deliveries", times.len());

            let row = |what, figure, unit| {
                let work =
                    format!("{WORKERS} workers at {LIMIT} a second, {role_name}, {supply_name}");
                Row::new(format!("{work}: {what}"), figure, unit)
            };
            let limit = LIMIT as f64;
            report.add(row("most in any second", busiest_second(&times), "jobs").at_most(limit));
            report.add(row("rate", steady_rate(&times), "/s").at_least(0.95 * limit));
            report.add(row("calls for a job", calls / (jobs - LIMIT) as f64, "calls").at_most(2.0));
        }
    }
    Ok(())
}

/// Has the workers handle `jobs`. It says how many statements they sent, once the limit had been
/// reached, to get a job or to learn when to try: all their calls of pgaq but a job's ack.
fn work(db: &Database, role: &str, supply: Supply, jobs: usize) -> Result<f64> {
    db.execute(&format!(
        "create extension pg_stat_statements;
         select pgaq.create_queue('q', rate_limit => {LIMIT}, history => '1 day')"
    ))?;
    let program = std::env::current_exe()?;
    let mut workers = Workers::start(WORKERS, || {
        let mut command = std::process::Command::new(&program);
        command.env(ROLE, role).env("DATABASE_URL", db.url());
        command
    })?;
    if let Supply::Backlog = supply {
        enqueue(db, jobs, Duration::ZERO)?;
    }
    let mut client = db.client()?;
    workers.go()?;
    scope(|threads| {
        let apart = Duration::from_secs(1).div_f64(1.5 * LIMIT as f64);
        let producer = threads.spawn(move || match supply {
            Supply::Backlog => Ok(()),
            Supply::Stream => enqueue(db, jobs, apart),
        });
        workers.until_handled(LIMIT as u64)?;
        client.batch_execute("select pg_stat_statements_reset()")?;
        workers.until_handled(jobs as u64)?;
        producer.join().expect("it does not panic")
    })?;
    let calls = db.number(
        r"select sum(calls) from pg_stat_statements
          where query ~ 'pgaq\.' and query !~ 'pgaq\.(enqueue|ack_batch|finish_jobs)'",
    )?;
    while client
        .query_one("select pgaq.has_unfinished('q')", &[])?
        .get(0)
    {
        sleep(Duration::from_millis(10));
    }
    Ok(calls)
}

fn enqueue(db: &Database, jobs: usize, apart: Duration) -> Result<()> {
    let mut client = db.client()?;
    client.batch_execute("create table sent (id bigint)")?;
    let enqueue = client.prepare("insert into sent select pgaq.enqueue('q', $1::text::jsonb)")?;
    let started = Instant::now();
    for job in 0..jobs as u32 {
        sleep((apart * job).saturating_sub(started.elapsed()));
        client.execute(&enqueue, &[&PAYLOAD])?;
    }
    Ok(())
}

/// When each delivery was made, in seconds by the server's clock, in order.
fn delivery_times(db: &Database) -> Result<Vec<f64>> {
    let query = "select extract(epoch from a.started_at)::float8 \
                 from sent, pgaq.job_attempts(sent.id) a order by 1";
    let rows = db.client()?.query(query, &[])?;
    Ok(rows.iter().map(|row| row.get(0)).collect())
}

/// The most deliveries in a second that begins at any moment.
fn busiest_second(times: &[f64]) -> f64 {
    let from = |first: usize| times[first..].partition_point(|time| time - times[first] < 1.0);
    (0..times.len()).map(from).max().unwrap_or(0) as f64
}

/// Compares the first period's deliveries with the last one's, so that the burst which an unused
/// limit allows at the start does not count.
fn steady_rate(times: &[f64]) -> f64 {
    let mean = |period: &[f64]| period.iter().sum::<f64>() / LIMIT as f64;
    let later = times.len() - LIMIT;
    later as f64 / (mean(&times[later..]) - mean(&times[..LIMIT]))
}
