//! Speed while an old snapshot keeps vacuum from working.

use anyhow::{Result, ensure};
use postgres::Client;

use super::contender::{CONNECTIONS, Contender};
use crate::database::{Database, Until};
use crate::lab::Lab;
use crate::report::{Report, Row};

const DEAD_ROWS: u32 = 500_000;

/// A transaction with an id holds back every database of its server; a snapshot alone, only its own.
fn hold_snapshot(db: &Database) -> Result<Client> {
    let mut client = db.client()?;
    client.batch_execute("begin isolation level repeatable read; select 1")?;
    Ok(client)
}

fn litter(queue: &Contender) -> Result<Client> {
    queue.fill(DEAD_ROWS)?;
    let snapshot = hold_snapshot(&queue.db)?;
    queue.db.pgbench(
        &queue.dequeue(10_000),
        1,
        Until::Transactions(DEAD_ROWS / 10_000),
    )?;
    ensure!(queue.depth()? == 0.0, "the queue was not drained");
    queue.db.settle()?;
    Ok(snapshot)
}

pub fn over_dead_rows(lab: &Lab, report: &mut Report) -> Result<()> {
    let littered = [
        Contender::pgaq(lab, "littered")?,
        Contender::pgmq(lab)?,
        Contender::bare(lab)?,
    ];
    let _snapshots = littered.iter().map(litter).collect::<Result<Vec<_>>>()?;
    let clean = Contender::pgaq(lab, "clean")?;
    clean.db.settle()?;

    let rate = |queue: &Contender| queue.round_trip_rate(CONNECTIONS, lab.seconds);
    let [ours, unhindered, pgmq, bare] = lab.alternate([
        &mut || rate(&littered[0]),
        &mut || rate(&clean),
        &mut || rate(&littered[1]),
        &mut || rate(&littered[2]),
    ])?;
    let row = || Row::new("Enqueue + dequeue over 500,000 dead rows", ours, "/s");
    report.add(row().beside("pgmq", pgmq).floor(bare).at_least(50.0));
    report.add(row().beside("pgaq without them", unhindered).at_least(0.7));
    Ok(())
}
