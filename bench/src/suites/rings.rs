//! A ring beside PgQue.

use anyhow::{Result, ensure};

use super::contender::{CONNECTIONS, Contender};
use super::logs::Log;
use crate::database::Until;
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

const CAPACITY: u32 = 1_000_000;
/// What a run of batches writes, which the ring must have room for.
const WRITTEN: u32 = 750_000;
const WRITE_BATCH: u32 = 100;
const BACKLOG: u32 = 300_000;
const READ_BATCH: u32 = 1_000;

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let ring = || Log::ring(lab, CAPACITY);
    let with_ten_readers = || {
        let log = ring()?;
        (log.db).execute("select pgaq.subscribe('r', 'r' || n) from generate_series(2, 10) n")?;
        anyhow::Ok(log)
    };
    let singly = |log: Log| write(&log, 1, Until::Seconds(lab.seconds));
    let [ours, ten, pgque, bare] = lab.alternate([
        &mut || singly(ring()?),
        &mut || singly(with_ten_readers()?),
        &mut || singly(Log::pgque(lab)?),
        &mut || Contender::bare(lab)?.enqueue_rate(1, lab.seconds),
    ])?;
    let row = Row::new("Ring, single write", ours, "/s");
    report.add(row.beside("PgQue", pgque).floor(bare));
    let row = Row::new("Ring, single write for ten readers", ten, "/s");
    report.add(row.beside("for one reader", ours).at_least(0.95));

    let in_batches = |log: Log| {
        write(
            &log,
            WRITE_BATCH,
            Until::Transactions(WRITTEN / WRITE_BATCH),
        )
    };
    let [ours, pgque, bare] = lab.alternate([
        &mut || in_batches(ring()?),
        &mut || in_batches(Log::pgque(lab)?),
        &mut || Contender::bare(lab)?.enqueue_rate(WRITE_BATCH, lab.seconds),
    ])?;
    let row = Row::new("Ring, write in batches of 100", ours, "/s");
    report.add(row.beside("PgQue", pgque).floor(bare).at_least(2.0));

    let read_batches = |log: Log| read(&log, &log.write(READ_BATCH));
    let one_by_one =
        format!("select pgaq.enqueue('r', '{PAYLOAD}') from generate_series(1, {READ_BATCH})");
    let [ours, unpacked, pgque, bare] = lab.alternate([
        &mut || read_batches(ring()?),
        &mut || read(&ring()?, &one_by_one),
        &mut || read_batches(Log::pgque(lab)?),
        &mut || read_bare(lab),
    ])?;
    let row = Row::new("Ring, read in batches of 1,000", ours, "/s");
    report.add(row.beside("PgQue", pgque).floor(bare).at_least(2.0));
    let row = Row::new(
        "Ring, the same of messages that were written singly",
        unpacked,
        "/s",
    );
    report.add(row.beside("PgQue", pgque));

    let row = Row::new(
        "Ring, readable at commit",
        readable_at_commit(&ring()?)?,
        "%",
    );
    report.add(row.at_least(100.0));
    Ok(())
}

fn write(log: &Log, size: u32, until: Until) -> Result<f64> {
    log.db.settle()?;
    Ok(log.db.pgbench(&log.write(size), CONNECTIONS, until)? * f64::from(size))
}

/// Messages a second for one reader. An empty read would be a fast one, so they are counted.
/// PgQue's ticks are not timed.
fn read(log: &Log, write: &str) -> Result<f64> {
    let mut client = log.db.client()?;
    for _ in 0..BACKLOG / READ_BATCH {
        client.batch_execute(write)?;
        client.batch_execute(log.publish())?;
    }
    log.db.settle()?;
    let before = log.unread()?;
    let batches = Until::Transactions(BACKLOG / READ_BATCH);
    let rate = log.db.pgbench(&log.read(READ_BATCH), 1, batches)?;
    let after = log.unread()?;
    ensure!(
        before >= f64::from(BACKLOG) && after == 0.0,
        "{before} were unread before, and {after} after"
    );
    Ok(rate * f64::from(READ_BATCH))
}

/// A range of a table with the same JSON, and a row that holds the position.
fn read_bare(lab: &Lab) -> Result<f64> {
    let bare = Contender::bare(lab)?;
    bare.fill(BACKLOG)?;
    (bare.db).execute("create table reader as select min(id) - 1 as done from q")?;
    bare.db.settle()?;
    let read = format!(
        "with moved as (update reader set done = done + {READ_BATCH} returning done)
         select * from q where id > (table moved) - {READ_BATCH} and id <= (table moved) order by id;"
    );
    let rate = (bare.db).pgbench(&read, 1, Until::Transactions(BACKLOG / READ_BATCH))?;
    let unread = (bare.db).number("select count(*) from q, reader where id > done")?;
    ensure!(unread == 0.0, "{unread} were left unread");
    Ok(rate * f64::from(READ_BATCH))
}

/// The share of messages that another connection gets at its first try, with nothing else running.
fn readable_at_commit(ring: &Log) -> Result<f64> {
    const TRIES: u32 = 1_000;
    let (mut writer, mut reader) = (ring.db.app()?, ring.db.app()?);
    let mut read = 0;
    for _ in 0..TRIES {
        let id: i64 = (writer.query_one("select pgaq.enqueue('r', '{}')", &[])?).get(0);
        let first = "select from pgaq.dequeue('r', 1000, 'r1') where id = $1";
        read += reader.execute(first, &[&id])?;
    }
    Ok(read as f64 * 100.0 / f64::from(TRIES))
}
