//! A queue with `history` against one without, and against itself with a tenth as much of it.

use anyhow::{Result, ensure};
use postgres::Client;

use super::contender::{CONNECTIONS, Contender, WEAR};
use crate::database::Until;
use crate::lab::Lab;
use crate::report::{Report, Row};

/// Queues are filled and drained by so many messages at a time.
const STEP: u32 = 10_000;

/// A way of finishing messages.
struct Work {
    name: &'static str,
    script: &'static str,
    /// The messages that one run of the script finishes.
    size: u32,
    /// The messages that are measured for each of the lab's seconds.
    messages: u32,
}

const SINGLE: Work = Work {
    name: "Single dequeue",
    script: "select * from pgaq.dequeue('q');",
    size: 1,
    messages: 2_000,
};

const BATCHES: [Work; 3] = [
    Work {
        name: "Dequeue of 100",
        script: "select * from pgaq.dequeue('q', 100);",
        size: 100,
        messages: 20_000,
    },
    Work {
        name: "Hold and ack of 100",
        script: "begin;
            select array_agg(receipt) as receipts from pgaq.hold('q', 100) \\gset
            select count(*) from pgaq.ack_batch('q', :receipts);
            commit;",
        size: 100,
        messages: 10_000,
    },
    Work {
        name: "Lease and ack of 100",
        script: "select array_agg(receipt) as receipts from pgaq.lease('q', '1 min', 100) \\gset
            select count(*) from pgaq.ack_batch('q', :receipts);",
        size: 100,
        messages: 10_000,
    },
];

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    // The larger history starts at ten times the size at which the smaller one ends.
    let few = lab.seconds * STEP;
    let many = 10 * (few + lab.rounds * lab.seconds * SINGLE.messages);
    let plain = Contender::pgaq(lab, "plain")?;
    let small = with_history(lab, "small_history", few)?;
    let large = with_history(lab, "large_history", many)?;

    let rate = |queue: &Contender, work: &Work| drain_rate(lab, queue, work);
    let [without, with_few, with_many] = lab.alternate([
        &mut || rate(&plain, &SINGLE),
        &mut || rate(&small, &SINGLE),
        &mut || rate(&large, &SINGLE),
    ])?;
    report.add(against_plain(&SINGLE, with_many, without));
    report.add(against_a_tenth(SINGLE.name, with_many, with_few));

    let mut among_few = || lookup_rate(&small, few);
    let mut among_many = || lookup_rate(&large, many);
    let [with_few, with_many] = lab.alternate([&mut among_few, &mut among_many])?;
    report.add(against_a_tenth("`job`", with_many, with_few));

    for work in &BATCHES {
        let [without, with_many] =
            lab.alternate([&mut || rate(&plain, work), &mut || rate(&large, work)])?;
        report.add(against_plain(work, with_many, without));
    }

    let _snapshots = [old_snapshot(&plain)?, old_snapshot(&large)?];
    let work = &Work {
        name: "Under an old snapshot, single dequeue",
        ..SINGLE
    };
    let [without, with_many] =
        lab.alternate([&mut || rate(&plain, work), &mut || rate(&large, work)])?;
    report.add(against_plain(work, with_many, without));
    Ok(())
}

fn against_plain(work: &Work, rate: f64, plain: f64) -> Row {
    let row = Row::new(format!("{} with `history`", work.name), rate, "/s");
    row.beside("without", plain).at_least(0.6)
}

fn against_a_tenth(name: &str, rate: f64, of_a_tenth: f64) -> Row {
    let row = Row::new(format!("{name}, ten times the history"), rate, "/s");
    row.beside("a tenth of it", of_a_tenth).at_least(0.8)
}

/// An empty queue that remembers at least so many `finished` jobs, whose ids follow [`WEAR`].
fn with_history<'a>(lab: &'a Lab, database: &str, finished: u32) -> Result<Contender<'a>> {
    let queue = Contender::pgaq(lab, database)?;
    (queue.db).execute("select pgaq.alter_queue('q', history => '7 days')")?;
    let mut client = queue.db.client()?;
    for _ in 0..finished.div_ceil(STEP) {
        client.batch_execute(&queue.enqueue(STEP))?;
        client.batch_execute(&format!("select count(*) from pgaq.dequeue('q', {STEP})"))?;
    }
    ensure!(queue.depth()? == 0.0, "the queue was not drained");
    queue.db.settle()?;
    Ok(queue)
}

/// A connection that keeps a snapshot for as long as it lives.
fn old_snapshot(queue: &Contender) -> Result<Client> {
    let mut client = queue.db.client()?;
    client.batch_execute("begin isolation level repeatable read; select pg_current_xact_id()")?;
    Ok(client)
}

/// Messages a second. An empty take would be a fast one, so they are counted.
fn drain_rate(lab: &Lab, queue: &Contender, work: &Work) -> Result<f64> {
    let messages = work.messages * lab.seconds;
    // Some more stay behind, so that no connection finds the queue empty at the end.
    let missing = (messages + STEP).saturating_sub(queue.depth()? as u32);
    queue.fill(missing.next_multiple_of(STEP))?;
    // The history is left to autovacuum, as it would be in use.
    (queue.db).execute("vacuum analyze pgaq_store.t1_deliveries")?;
    queue.db.execute("checkpoint")?;

    let before = queue.depth()?;
    let until = Until::Transactions(messages / work.size);
    let rate = queue.db.pgbench(work.script, CONNECTIONS, until)?;
    let taken = before - queue.depth()?;
    ensure!(
        taken == f64::from(messages),
        "{taken} of {messages} were finished"
    );
    Ok(rate * f64::from(work.size))
}

/// Calls of `job` a second. One that finds nothing divides by zero, and so ends the benchmark.
fn lookup_rate(queue: &Contender, finished: u32) -> Result<f64> {
    let script =
        format!("\\set id {WEAR} + random(1, {finished})\nselect 1 / count(*) from pgaq.job(:id);");
    queue.db.pgbench(&script, CONNECTIONS, Until::Seconds(1))
}
