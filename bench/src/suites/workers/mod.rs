//! Worker processes: draining a backlog, waking up, and taking over from a killed one. Then ordered
//! keys and dependencies.

mod graph;
mod keys;
mod ours;
mod packages;
mod process;
pub mod python;
pub mod rate;
pub mod typescript;

use std::cell::Cell;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub use self::ours::{ROLE, serve};
use self::process::Workers;
use crate::database::Database;
use crate::lab::{Lab, PAYLOAD, median, output};
use crate::peers;
use crate::report::{Report, Row};

const JOBS: u64 = 100_000;

/// A queue, and the statements and the program that work it.
struct Contender<'a> {
    /// How its workers log in.
    url: String,
    db: Database<'a>,
    /// Enqueues the payload `$1`.
    enqueue: &'static str,
    /// Enqueues the payload `$1`, 5,000 times.
    enqueue_many: &'static str,
    /// Where unfinished jobs are.
    table: &'static str,
    program: Box<dyn Fn() -> Command>,
}

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let (ours, theirs) = (pgaq(lab)?, graphile(lab)?);
    let latencies = lab.alternate([&mut || ours.latency(), &mut || theirs.latency()])?;
    let row = Row::new("Enqueue to handler, p50", latencies[0], "ms");
    report.add(row.beside("graphile-worker", latencies[1]).at_most(0.7));

    let slowest = pgaq(lab)?.redelivery()?;
    report.add(Row::new("kill -9 to another worker, slowest of 8", slowest, "ms").at_most(1000.0));
    keys::run(lab, report)?;
    graph::run(lab, report)
}

pub fn drains(lab: &Lab, report: &mut Report) -> Result<()> {
    let (our_peak, their_peak) = (Cell::new(0f64), Cell::new(0f64));
    let drain = |contender: Contender, role, processes, peak: &Cell<f64>| {
        let (rate, megabytes) = contender.drain(role, processes, JOBS)?;
        peak.set(peak.get().max(megabytes));
        Ok(rate)
    };
    let [batched, leased, graphile, graphile_large] = lab.alternate([
        &mut || drain(pgaq(lab)?, "batched", 1, &our_peak),
        &mut || drain(pgaq(lab)?, "leased", 2, &our_peak),
        // Its two best settings on two cores; the faster counts.
        &mut || drain(graphile(lab)?, "drain", 2, &their_peak),
        &mut || drain(graphile(lab)?, "drain-large", 1, &their_peak),
    ])?;
    let graphile = graphile.max(graphile_large);
    let row = |mode, rate| drain_row(mode, rate).beside("graphile-worker", graphile);
    report.add(row("batched", batched).at_least(2.0));
    report.add(row("leased", leased).at_least(1.3));
    let memory = || Row::new("Peak memory of a worker process", our_peak.get(), "MB");
    report.add(memory().at_most(50.0));
    report.add(memory().beside("graphile-worker", their_peak.get()));
    Ok(())
}

pub fn beside_river(lab: &Lab, report: &mut Report) -> Result<()> {
    let mut batched = || Ok(pgaq(lab)?.drain("batched", 1, JOBS)?.0);
    let [ours, theirs] = lab.alternate([&mut batched, &mut || river(lab)])?;
    report.add(drain_row("batched", ours).beside("River", theirs));
    Ok(())
}

fn drain_row(mode: &str, rate: f64) -> Row {
    Row::new(format!("Drain 100,000 no-op jobs, {mode}"), rate, "/s")
}

fn pgaq(lab: &Lab) -> Result<Contender<'_>> {
    let program = std::env::current_exe()?;
    let queue = super::contender::Contender::pgaq(lab, "pgaq")?;
    let db = (queue.db).with("select pgaq.alter_queue('q', max_attempts => 100)")?;
    Ok(Contender {
        url: db.app_url()?,
        db,
        enqueue: "select pgaq.enqueue('q', $1::text::jsonb)",
        enqueue_many: "select pgaq.enqueue_batch('q', array_fill($1::text::jsonb, '{5000}'))",
        table: "pgaq_store.t1_deliveries",
        program: Box::new(move || Command::new(&program)),
    })
}

fn graphile(lab: &Lab) -> Result<Contender<'_>> {
    let (folder, db) = (peers::graphile(lab)?, lab.database("graphile")?);
    std::fs::write(folder.join("worker.mjs"), include_str!("graphile.mjs"))?;
    let program = move || {
        let mut node = Command::new(folder.join("node_modules/.bin/node"));
        node.arg(folder.join("worker.mjs"));
        node
    };
    output(program().env(ROLE, "migrate").env("DATABASE_URL", db.url()))?;
    Ok(Contender {
        url: db.url(),
        db,
        enqueue: "select from graphile_worker.add_job('job', $1::text::json)",
        enqueue_many: "select from graphile_worker.add_jobs(array_fill(
            row('job', $1::text::json, null, null, null, null, null, null)::graphile_worker.job_spec, '{5000}'))",
        table: "graphile_worker._private_jobs",
        program: Box::new(program),
    })
}

/// River's own benchmark, whose jobs are smaller than the others': one number each.
fn river(lab: &Lab) -> Result<f64> {
    let (program, db) = (peers::river(lab)?, lab.database("river")?);
    let river = |args: &[&str]| {
        output(
            Command::new(&program)
                .args(args)
                .env("DATABASE_URL", db.url()),
        )
    };
    river(&["migrate-up"])?;
    db.settle()?;
    let printed = river(&["bench", "--num-total-jobs", &JOBS.to_string()])?;
    let rate = printed
        .rsplit_once("overall job/sec [")
        .and_then(|(_, rest)| rest.split(']').next());
    Ok(rate.context("River printed no rate")?.trim().parse()?)
}

impl Contender<'_> {
    fn start(&self, role: &str, processes: usize) -> Result<Workers> {
        Workers::start(processes, || {
            let mut command = (self.program)();
            command.env(ROLE, role).env("DATABASE_URL", &self.url);
            command
        })
    }

    fn fill(&self, jobs: u64) -> Result<()> {
        let mut client = self.db.client()?;
        for _ in 0..jobs / 5000 {
            client.execute(self.enqueue_many, &[&PAYLOAD])?;
        }
        let mut rest = client.transaction()?;
        for _ in 0..jobs % 5000 {
            rest.execute(self.enqueue, &[&PAYLOAD])?;
        }
        rest.commit()?;
        self.db.settle()
    }

    /// Jobs a second, from "go" until the database has none left; and the peak memory in MB.
    fn drain(&self, role: &str, processes: usize, jobs: u64) -> Result<(f64, f64)> {
        self.fill(jobs)?;
        let mut client = self.db.client()?;
        let mut workers = self.start(role, processes)?;
        let started = Instant::now();
        workers.go()?;
        workers.until_handled(jobs)?;
        let unfinished = format!("select from {} limit 1", self.table);
        while !client.query(&unfinished, &[])?.is_empty() {
            ensure!(
                started.elapsed().as_secs() < 300,
                "jobs were left unfinished"
            );
            sleep(Duration::from_millis(2));
        }
        let rate = jobs as f64 / started.elapsed().as_secs_f64();
        let megabytes = workers.peak_megabytes()?;
        let handled = workers.stop();
        ensure!(handled == jobs, "{handled} jobs were handled");
        Ok((rate, megabytes))
    }

    /// Milliseconds from before the enqueue, commit included, until an idle worker's handler speaks.
    fn latency(&self) -> Result<f64> {
        let mut workers = self.start("each", 1)?;
        workers.go()?;
        let mut client = self.db.client()?;
        let enqueue = client.prepare(self.enqueue)?;
        let mut samples = Vec::new();
        for sent in 1..=120 {
            sleep(Duration::from_millis(15 + sent * 8 % 21));
            let started = Instant::now();
            client.execute(&enqueue, &[&PAYLOAD])?;
            samples.push(milliseconds(workers.until_handled(sent)? - started));
        }
        sleep(Duration::from_millis(100)); // for the last job's end, or the next run would meet it
        Ok(median(samples.split_off(20)))
    }

    /// Milliseconds from the kill of a worker in mid-statement until an idle one has its message.
    fn redelivery(&self) -> Result<f64> {
        self.db.client()?.execute(self.enqueue, &[&PAYLOAD])?;
        let mut holder = self.start("hang", 1)?;
        holder.go()?;
        holder.until_handled(1)?;
        let mut slowest = 0f64;
        for kill in 0..8 {
            let mut heir = self.start("hang", 1)?;
            heir.go()?;
            // Until its polling is at its slowest, and to a different point between two polls.
            sleep(Duration::from_millis(700 + kill * 37));
            let killed = Instant::now();
            holder.stop();
            let taken = heir.until_handled(1)?;
            ensure!(taken > killed, "two workers had the message");
            slowest = slowest.max(milliseconds(taken - killed));
            holder = heir;
        }
        Ok(slowest)
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
