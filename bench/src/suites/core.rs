//! One message a transaction.

use anyhow::Result;

use super::contender::three_ways;
use crate::lab::Lab;
use crate::report::{Report, Row};

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let [ours, pgmq, bare] = three_ways(lab, |queue| queue.enqueue_rate(1, lab.seconds))?;
    let row = Row::new("Single enqueue", ours, "/s").beside("pgmq `send`", pgmq);
    report.add(row.floor(bare).at_least(1.25));

    let [ours, pgmq, bare] = three_ways(lab, |queue| {
        queue.fill(100_000)?;
        queue.dequeue_rate(1, lab.seconds.min(10) * 6_000)
    })?;
    let row = Row::new("Single dequeue", ours, "/s").beside("pgmq `pop`", pgmq);
    report.add(row.floor(bare).at_least(1.2));
    Ok(())
}
