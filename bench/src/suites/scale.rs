//! pgaq against itself, with more messages and more queues.

use anyhow::Result;

use super::contender::{CONNECTIONS, Contender};
use crate::database::Until;
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    queues(lab, report)?;
    backlog(lab, report)
}

fn queues(lab: &Lab, report: &mut Report) -> Result<()> {
    let db = lab.database("queues")?.with_pgaq()?;
    db.execute("select pgaq.create_queue(n::text) from generate_series(1, 1000) n")?;
    db.settle()?;
    let rate = |queues: u32| {
        let script = format!(
            "\\set q random(1, {queues})\nselect pgaq.enqueue(:q, '{PAYLOAD}');\nselect * from pgaq.dequeue(:q);"
        );
        db.pgbench(&script, CONNECTIONS, Until::Seconds(lab.seconds * 3))
    };
    let [many, one] = lab.alternate([&mut || rate(1000), &mut || rate(1)])?;
    report.add(
        Row::new("Enqueue + dequeue, 1,000 queues", many, "/s")
            .beside("one", one)
            .at_least(0.8),
    );
    Ok(())
}

fn backlog(lab: &Lab, report: &mut Report) -> Result<()> {
    let (deep, shallow) = (
        Contender::pgaq(lab, "deep")?,
        Contender::pgaq(lab, "shallow")?,
    );
    for (queue, messages) in [(&deep, 10_000_000), (&shallow, 100_000)] {
        queue.fill(messages)?;
        queue.db.settle()?;
    }
    let script = format!("{}\n{}", deep.enqueue(1), deep.dequeue(1));
    let rate = |queue: &Contender| {
        queue
            .db
            .pgbench(&script, CONNECTIONS, Until::Seconds(lab.seconds))
    };
    let [deep, shallow] = lab.alternate([&mut || rate(&deep), &mut || rate(&shallow)])?;
    let row = Row::new("Enqueue + dequeue, backlog of 10 million", deep, "/s");
    report.add(row.beside("100,000", shallow).at_least(0.8));
    Ok(())
}
