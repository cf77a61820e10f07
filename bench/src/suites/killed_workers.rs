//! The limits on running messages, while worker processes are killed with SIGKILL.
//!
//! All the workers write to one pipe, which so has their events in order. A job counts as running
//! only while its worker surely has it, so a count past a limit is the queue's fault.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use postgres::{Client, NoTls};

use crate::database::Database;
use crate::lab::Lab;
use crate::report::{Report, Row};

/// If this variable is set, the program is a worker on the database that it names.
pub const WORKER_URL: &str = "PGAQ_BENCH_KILLED_WORKER";

const WORKERS: u32 = 16;
const TENANTS: u32 = 4;
const MAX_RUNNING: u32 = 6;
const MAX_RUNNING_PER_TENANT: u32 = 2;
const JOB_TIME: Duration = Duration::from_millis(20);
const KILL_INTERVAL: Duration = Duration::from_millis(200);
const KILLS_A_SECOND_OF_RUN: u32 = 50;
/// A lease is far longer than a job, so that only a dead worker's runs out.
const TAKES: [&str; 3] = ["dequeue('q')", "hold('q')", "lease('q', '2 s')"];

/// What the events showed.
#[derive(Default)]
struct Seen {
    jobs: u32,
    killed_in_a_job: u32,
    most_running: u32,
    most_of_a_tenant: u32,
}

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let kills = lab.seconds * KILLS_A_SECOND_OF_RUN;
    let most_jobs = kills * MAX_RUNNING * KILL_INTERVAL.div_duration_f64(JOB_TIME) as u32;
    let db = lab.database("killed")?.with_pgaq()?.with(&format!(
        "select pgaq.create_queue('q', max_running => {MAX_RUNNING},
             max_running_per_tenant => {MAX_RUNNING_PER_TENANT}, max_attempts => 1000);
         select pgaq.enqueue('q', to_jsonb(n / 10 % {TENANTS}),
             tenant => (n / 10 % {TENANTS})::text)
         from generate_series(1, {most_jobs}) n"
    ))?;

    let (reader, events) = std::io::pipe()?;
    let watcher = thread::spawn(|| watch(reader));
    kill_in_turn(&db, events, kills)?;
    let seen = watcher.join().expect("the watcher does not panic")?;
    eprintln!(
        "  {} jobs; {kills} kills, of which {} in a job",
        seen.jobs, seen.killed_in_a_job
    );
    ensure!(seen.killed_in_a_job > 0, "no worker was killed in a job");

    for (limit, most, allowed) in [
        ("max_running", seen.most_running, MAX_RUNNING),
        (
            "max_running_per_tenant",
            seen.most_of_a_tenant,
            MAX_RUNNING_PER_TENANT,
        ),
    ] {
        let work =
            format!("Most running under `{limit}`, {WORKERS} workers, {kills} times kill -9");
        report.add(Row::new(work, most.into(), "jobs").at_most(allowed.into()));
    }
    Ok(())
}

/// A process that is killed when this is dropped.
struct Worker {
    process: Child,
    events: PipeWriter,
}

impl Worker {
    fn start(db: &Database, events: &PipeWriter) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.env(WORKER_URL, db.url()).stdin(Stdio::null());
        Ok(Self {
            process: command.stdout(events.try_clone()?).spawn()?,
            events: events.try_clone()?,
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let line = format!("{} killed\n", self.process.id());
        _ = self.events.write_all(line.as_bytes());
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn kill_in_turn(db: &Database, events: PipeWriter, kills: u32) -> Result<()> {
    let workers = (0..WORKERS).map(|_| Worker::start(db, &events));
    let mut workers = workers.collect::<Result<Vec<_>>>()?;
    for kill in 0..kills {
        thread::sleep(KILL_INTERVAL);
        let victim = &mut workers[(kill % WORKERS) as usize];
        ensure!(victim.process.try_wait()?.is_none(), "a worker has failed");
        *victim = Worker::start(db, &events)?;
    }
    Ok(())
}

fn watch(events: PipeReader) -> Result<Seen> {
    let mut seen = Seen::default();
    let mut tenant_of_worker = HashMap::<String, String>::new();
    let mut killed = HashSet::<String>::new();
    for line in BufReader::new(events).lines() {
        let line = line?;
        let (worker, event) = line.split_once(' ').context("an event has two words")?;
        match event {
            // Its place may have been freed before this line was written.
            _ if killed.contains(worker) => {}
            "killed" => {
                seen.killed_in_a_job += u32::from(tenant_of_worker.remove(worker).is_some());
                killed.insert(worker.to_owned());
            }
            "done" => seen.jobs += u32::from(tenant_of_worker.remove(worker).is_some()),
            tenant => {
                tenant_of_worker.insert(worker.to_owned(), tenant.to_owned());
                let of_tenant = tenant_of_worker.values().filter(|t| *t == tenant).count();
                seen.most_of_a_tenant = seen.most_of_a_tenant.max(of_tenant as u32);
                seen.most_running = seen.most_running.max(tenant_of_worker.len() as u32);
            }
        }
    }
    Ok(seen)
}

/// The life of a worker, which uses each kind of take in turn.
pub fn work(url: &str) -> Result<()> {
    let mut client = Client::connect(url, NoTls)?;
    let tell = |event: &str| {
        let line = format!("{} {event}\n", std::process::id());
        std::io::stdout().write_all(line.as_bytes())
    };
    for take in TAKES.iter().cycle() {
        client.batch_execute("begin")?;
        let query = format!("select payload::text, receipt from pgaq.{take}");
        let Some(job) = client.query_opt(&query, &[])? else {
            client.batch_execute("commit")?;
            thread::sleep(JOB_TIME);
            continue;
        };
        if take.starts_with("lease") {
            client.batch_execute("commit; begin")?;
        }
        tell(job.get(0))?;
        thread::sleep(JOB_TIME);
        tell("done")?;
        if let Some(receipt) = job.get::<_, Option<&str>>(1) {
            let acked = client.query_one("select pgaq.ack('q', $1)", &[&receipt])?;
            if !acked.get::<_, bool>(0) {
                bail!("a living worker lost its lease");
            }
        }
        client.batch_execute("commit")?;
    }
    Ok(())
}
