//! Many connections at once, and a connection that is new.

use anyhow::{Result, ensure};

use super::contender::Contender;
use crate::daemon::cpu_seconds;
use crate::lab::{Lab, median};
use crate::report::{Report, Row};

const BACKLOG: u32 = 10_000;

pub fn many(lab: &Lab, report: &mut Report) -> Result<()> {
    let queues = [
        Contender::pgaq(lab, "pgaq")?,
        Contender::pgmq(lab)?,
        Contender::bare(lab)?,
    ];
    queues.iter().try_for_each(|queue| queue.fill(BACKLOG))?;
    let rate = |queue: &Contender, connections| {
        queue.db.settle()?;
        // A longer run, since 64 new connections spend its first second compiling functions.
        queue.round_trip_rate(connections, lab.seconds * 3)
    };
    let [many, few, pgmq, bare] = lab.alternate([
        &mut || rate(&queues[0], 64),
        &mut || rate(&queues[0], 8),
        &mut || rate(&queues[1], 64),
        &mut || rate(&queues[2], 64),
    ])?;
    let row = || Row::new("Enqueue + dequeue, 64 connections", many, "/s");
    report.add(row().beside("8", few).at_least(0.75));
    report.add(row().beside("pgmq", pgmq).floor(bare).at_least(1.0));
    Ok(())
}

/// The server's CPU for the first statement of a connection, as a serverless caller pays it.
pub fn first_dequeue(lab: &Lab, report: &mut Report) -> Result<()> {
    // Where callers come seldom and no daemon runs, or the queue is often empty, no floor helps.
    let no_floor = "delete from pgaq_private.floors";
    let [ours, unaided, pgmq, bare] = lab.alternate([
        &mut || first_milliseconds(&Contender::pgaq(lab, "pgaq")?, ""),
        &mut || first_milliseconds(&Contender::pgaq(lab, "pgaq")?, no_floor),
        &mut || first_milliseconds(&Contender::pgmq(lab)?, ""),
        &mut || first_milliseconds(&Contender::bare(lab)?, ""),
    ])?;
    for (case, figure) in [
        ("a backlog with a fresh floor", ours),
        ("no floor", unaided),
    ] {
        let row = Row::new(
            format!("CPU of a connection's first dequeue, {case}"),
            figure,
            "ms",
        );
        report.add(row.beside("the bare table", bare).at_most(4.0));
    }
    report.add(
        Row::new(
            "CPU of a connection's first dequeue, a backlog with a fresh floor",
            ours,
            "ms",
        )
        .beside("pgmq", pgmq),
    );
    Ok(())
}

/// The median of some connections, each of which comes after the statement `before`.
fn first_milliseconds(queue: &Contender, before: &str) -> Result<f64> {
    queue.fill(BACKLOG)?;
    queue.db.settle()?;
    let milliseconds = |_| {
        queue.db.execute(before)?;
        let mut client = queue.db.app()?;
        let pid: i32 = client.query_one("select pg_backend_pid()", &[])?.get(0);
        let start = cpu_seconds(pid.cast_unsigned())?;
        ensure!(client.execute(&queue.dequeue(1), &[])? == 1, "no message");
        Ok((cpu_seconds(pid.cast_unsigned())? - start) * 1e3)
    };
    Ok(median((0..21).map(milliseconds).collect::<Result<_>>()?))
}
