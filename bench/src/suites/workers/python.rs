//! The Python package, beside procrastinate and pgqueuer.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::packages::{self, rate};
use super::{Contender, ROLE};
use crate::database::Database;
use crate::lab::{Lab, output};
use crate::report::{Report, Row};

const JOBS: u64 = 50_000;

/// For the contenders that commit once for each job.
const FEWER_JOBS: u64 = 3000;

const REQUIREMENTS: [&str; 4] = [
    "procrastinate==3.10.0",
    "pgqueuer[asyncpg]==1.6.0",
    "psycopg[binary]",
    "uvloop",
];

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let python = &environment(lab)?;
    let ours = || packages::ours(lab, program(python, "pgaq_worker.py"));
    let [transactional, leased, batched, procrastinate, pgqueuer_rate] = lab.alternate([
        &mut || rate(ours()?, "transactional", 2, FEWER_JOBS),
        &mut || rate(ours()?, "leased", 2, JOBS),
        &mut || rate(ours()?, "batched", 2, JOBS),
        &mut || rate(procrastinate(lab, python)?, "drain", 2, FEWER_JOBS),
        &mut || rate(pgqueuer(lab, python)?, "drain", 2, JOBS),
    ])?;
    let row = |mode, rate| Row::new(format!("Python: drain no-op jobs, {mode}"), rate, "/s");
    report.add(row("transactional", transactional).beside("procrastinate", procrastinate));
    for (mode, rate) in [("leased", leased), ("batched", batched)] {
        let row = || row(mode, rate);
        report.add(row().beside("procrastinate", procrastinate).at_least(3.0));
        report.add(row().beside("pgqueuer", pgqueuer_rate).at_least(1.0));
    }

    let peer = ("pgqueuer", pgqueuer(lab, python)?);
    packages::latency(lab, report, "Python", ours()?, peer)?;
    packages::memory(report, "Python", ours()?, &["leased", "batched"])
}

/// The interpreter of a virtual environment that has the peers, and the package as it is now.
fn environment(lab: &Lab) -> Result<PathBuf> {
    let folder = lab.peers.join("python");
    let python = folder.join("bin/python");
    if !python.exists() {
        output(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    }
    let mut pip = Command::new(&python);
    pip.args(["-m", "pip", "install"]).args(REQUIREMENTS);
    output(pip.arg(packages::source("python")))?;
    Ok(python)
}

fn program(python: &Path, script: &str) -> impl Fn() -> Command + use<> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("python");
    let (python, script) = (python.to_owned(), folder.join(script));
    move || {
        let mut command = Command::new(&python);
        command.arg("-B").arg(&script);
        command
    }
}

/// A database in which a peer's program has installed its schema.
fn migrated<'a>(lab: &'a Lab, name: &str, mut program: Command) -> Result<Database<'a>> {
    let db = lab.database(name)?;
    output(program.env(ROLE, "migrate").env("DATABASE_URL", db.url()))?;
    Ok(db)
}

fn procrastinate<'a>(lab: &'a Lab, python: &Path) -> Result<Contender<'a>> {
    let program = program(python, "procrastinate_worker.py");
    let db = migrated(lab, "procrastinate", program())?;
    Ok(Contender {
        url: db.url(),
        db,
        enqueue: "select procrastinate_defer_jobs_v1(array[
            row('q', 'job', 0, null, null, $1::text::jsonb, null)::procrastinate_job_to_defer_v1])",
        enqueue_many: "select procrastinate_defer_jobs_v1(array_fill(
            row('q', 'job', 0, null, null, $1::text::jsonb, null)::procrastinate_job_to_defer_v1,
            '{5000}'))",
        table: "procrastinate_jobs where status in ('todo', 'doing')",
        program: Box::new(program),
    })
}

fn pgqueuer<'a>(lab: &'a Lab, python: &Path) -> Result<Contender<'a>> {
    let program = program(python, "pgqueuer_worker.py");
    let db = migrated(lab, "pgqueuer", program())?;
    Ok(Contender {
        url: db.url(),
        db,
        enqueue: "insert into pgqueuer (priority, status, entrypoint, payload)
            values (0, 'queued', 'job', convert_to($1, 'UTF8'))",
        enqueue_many: "insert into pgqueuer (priority, status, entrypoint, payload)
            select 0, 'queued', 'job', convert_to($1, 'UTF8') from generate_series(1, 5000)",
        table: "pgqueuer",
        program: Box::new(program),
    })
}
