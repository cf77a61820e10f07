//! What the suites of the client packages share. Each names its programs and its peers.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::Contender;
use crate::lab::Lab;
use crate::report::{Report, Row};

/// With so many jobs waiting, a worker must stay within so much memory.
pub(super) const WAITING: u64 = 1_000_000;
pub(super) const MOST_MEGABYTES: f64 = 100.0;

/// The folder of a client package, in the checkout that this program was built from.
pub(super) fn source(name: &str) -> PathBuf {
    PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "../clients", name])
}

/// A package's worker on the queue `q`, which has the defaults that the packages declare.
pub(super) fn ours(lab: &Lab, program: impl Fn() -> Command + 'static) -> Result<Contender<'_>> {
    let db = lab.database("pgaq")?.with_pgaq()?;
    Ok(Contender {
        url: db.url(),
        db: db.with("select pgaq.declare_queue('q')")?,
        enqueue: r#"select pgaq.enqueue('q', $1::text::jsonb, headers => '{"task": "job"}')"#,
        enqueue_many: r#"select pgaq.enqueue_batch(
            'q', array_fill($1::text::jsonb, '{5000}'), headers => '{"task": "job"}')"#,
        table: "pgaq_store.t1_deliveries",
        program: Box::new(program),
    })
}

/// Jobs a second, of so many processes in this role.
pub(super) fn rate(contender: Contender, role: &str, processes: usize, jobs: u64) -> Result<f64> {
    Ok(contender.drain(role, processes, jobs)?.0)
}

/// The time from enqueue to handler, with both workers in the role `each`.
pub(super) fn latency(
    lab: &Lab,
    report: &mut Report,
    language: &str,
    ours: Contender,
    (peer, theirs): (&str, Contender),
) -> Result<()> {
    let [ours, theirs] = lab.alternate([&mut || ours.latency(), &mut || theirs.latency()])?;
    let row = || Row::new(format!("{language}: enqueue to handler, p50"), ours, "ms");
    report.add(row().at_most(10.0));
    report.add(row().beside(peer, theirs));
    Ok(())
}

/// The most memory that a worker takes in any of the roles, with a million jobs before it.
pub(super) fn memory(
    report: &mut Report,
    language: &str,
    ours: Contender,
    roles: &[&str],
) -> Result<()> {
    ours.fill(WAITING)?;
    let work = format!("{language}: peak memory of a worker, a million waiting");
    report.add(Row::new(work, peak_megabytes(&ours, roles)?, "MB").at_most(MOST_MEGABYTES));
    Ok(())
}

/// The most memory that a worker takes in any of the roles, on a queue that has been filled.
pub(super) fn peak_megabytes(ours: &Contender, roles: &[&str]) -> Result<f64> {
    const HANDLED: u64 = 20_000;
    let mut peak = 0f64;
    for role in roles {
        let mut worker = ours.start(role, 1)?;
        worker.go()?;
        worker.until_handled(HANDLED)?;
        peak = peak.max(worker.peak_megabytes()?);
    }
    Ok(peak)
}
