//! The TypeScript package, beside pg-boss and graphile-worker. All run on the same Node.js.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::packages::{self, rate};
use super::{Contender, ROLE, graphile};
use crate::lab::{Lab, output};
use crate::peers;
use crate::report::{Report, Row};

const JOBS: u64 = 50_000;

/// For the worker that commits once for each job.
const FEWER_JOBS: u64 = 5000;

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let our_program = installed(lab, "pgaq", &pack(lab)?)?;
    let ours = || packages::ours(lab, our_program.clone());
    drains(lab, report, ours)?;
    let peer = ("graphile-worker", graphile(lab)?);
    packages::latency(lab, report, "TypeScript", ours()?, peer)?;
    memory(report, ours()?)
}

/// Node lets its heap grow with the large batches of the drains, so both settings are shown.
fn memory(report: &mut Report, ours: Contender) -> Result<()> {
    ours.fill(packages::WAITING)?;
    let row = |settings: &str, roles: &[&str]| {
        let work = format!("TypeScript: peak memory of a worker, a million waiting, {settings}");
        anyhow::Ok(Row::new(
            work,
            packages::peak_megabytes(&ours, roles)?,
            "MB",
        ))
    };
    let defaults = ["leased-default", "batched-default"];
    report.add(row("default batch sizes", &defaults)?.at_most(packages::MOST_MEGABYTES));
    report.add(row(
        "2,000 at a time as in the drains",
        &["leased", "batched"],
    )?);
    Ok(())
}

/// pg-boss keeps its finished jobs and graphile-worker deletes them, so pgaq runs both ways.
fn drains<'a>(
    lab: &'a Lab,
    report: &mut Report,
    ours: impl Fn() -> Result<Contender<'a>>,
) -> Result<()> {
    let their_program = installed(lab, "pg-boss", Path::new("pg-boss@12.40.0"))?;
    let pg_boss = || pg_boss(lab, their_program.clone());
    let forgetful = || {
        let mut contender = ours()?;
        contender.db = (contender.db).with("select pgaq.alter_queue('q', history => '0')")?;
        anyhow::Ok(contender)
    };
    let [
        transactional,
        rates @ ..,
        boss,
        boss_two,
        graphile,
        graphile_large,
    ] = lab.alternate([
        &mut || rate(ours()?, "transactional", 1, FEWER_JOBS),
        &mut || rate(ours()?, "leased", 2, JOBS),
        &mut || rate(forgetful()?, "leased", 2, JOBS),
        &mut || rate(ours()?, "batched", 1, JOBS),
        &mut || rate(forgetful()?, "batched", 1, JOBS),
        // Each peer's two best settings on two cores; the faster counts.
        &mut || rate(pg_boss()?, "drain", 1, JOBS),
        &mut || rate(pg_boss()?, "drain", 2, JOBS),
        &mut || rate(graphile(lab)?, "drain", 2, JOBS),
        &mut || rate(graphile(lab)?, "drain-large", 1, JOBS),
    ])?;
    let (boss, graphile) = (boss.max(boss_two), graphile.max(graphile_large));

    let row =
        |mode: &str, rate| Row::new(format!("TypeScript: drain no-op jobs, {mode}"), rate, "/s");
    report.add(row("transactional", transactional));
    for (mode, rates) in ["leased", "batched"].into_iter().zip(rates.chunks(2)) {
        report.add(row(mode, rates[0]).beside("pg-boss", boss).at_least(2.0));
        report.add(row(mode, rates[0]).beside("graphile-worker", graphile));
        let without = row(&format!("{mode}, no history"), rates[1]);
        report.add(without.beside("graphile-worker", graphile).at_least(1.0));
    }
    Ok(())
}

/// The archive of the package as it is now.
fn pack(lab: &Lab) -> Result<PathBuf> {
    let mut npm = Command::new("npm");
    npm.arg("pack").arg(packages::source("typescript"));
    let printed = output(npm.current_dir(&lab.peers))?;
    let archive = printed.lines().last().context("npm named no archive")?;
    Ok(lab.peers.join(archive))
}

/// Installs a package in a folder of its own, and gives the command of the worker of that name.
fn installed(
    lab: &Lab,
    name: &str,
    package: &Path,
) -> Result<impl Fn() -> Command + Clone + use<>> {
    let folder = lab.peers.join(format!("npm-{name}"));
    let mut npm = Command::new("npm");
    output(npm.arg("install").arg(package).arg("--prefix").arg(&folder))?;

    let script = format!("{name}.mjs");
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("typescript");
    for file in ["harness.mjs", &script] {
        std::fs::copy(sources.join(file), folder.join(file))?;
    }
    let node = peers::graphile(lab)?.join("node_modules/.bin/node");
    Ok(move || {
        let mut command = Command::new(&node);
        command.arg(folder.join(&script));
        command
    })
}

fn pg_boss(lab: &Lab, program: impl Fn() -> Command + 'static) -> Result<Contender<'_>> {
    let db = lab.database("pg_boss")?;
    output(program().env(ROLE, "migrate").env("DATABASE_URL", db.url()))?;
    Ok(Contender {
        url: db.url(),
        db,
        enqueue: "select add_jobs(json_build_array(json_build_object('data', $1::text::json))::text)",
        enqueue_many: "select add_jobs(
            to_json(array_fill(json_build_object('data', $1::text::json), '{5000}'))::text)",
        table: "pgboss.job where state < 'completed'",
        program: Box::new(program),
    })
}
