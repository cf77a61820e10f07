//! An hour of steady load while a long transaction keeps vacuum from working.
//!
//! Each second, every contender in turn is sent 200 messages and gives them back, 100 at a time.
//! Its rate is what it moved in a minute, over the time that this took.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use postgres::{Client, SimpleQueryMessage};

use super::contender::Contender;
use super::logs::Log;
use crate::database::Database;
use crate::lab::{Lab, median};
use crate::report::{Report, Row};
use crate::timeline::{Minute, Series};

const BATCH: u32 = 100;
const BATCHES_A_SECOND: u32 = 2;
const RING_CAPACITY: u32 = 100_000;
/// PgQue's guide has these called regularly, each in its own transaction. They are not timed.
const PGQUE_UPKEEP: [&str; 2] = [
    "select pgque.maint()",
    "select pgque.maint_rotate_tables_step2()",
];

struct Runner {
    series: Series,
    app: Client,
    /// A superuser, for PgQue's ticks and to ask the size.
    admin: Client,
    write: String,
    publish: &'static str,
    read: String,
    busy: Duration,
    size_at_start: f64,
    _long_transaction: Client,
}

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    let (queue, pgmq) = (Contender::pgaq(lab, "pgaq")?, Contender::pgmq(lab)?);
    let (ring, pgque) = (Log::ring(lab, RING_CAPACITY)?, Log::pgque(lab)?);
    // It turns to a new table every two hours by default, and so would have no chance to.
    (pgque.db).execute("select pgque.set_queue_config('r', 'rotation_period', '5 min')")?;
    let of_queue =
        |name, it: &Contender| Runner::new(name, &it.db, it.enqueue(BATCH), "", it.dequeue(BATCH));
    let of_log =
        |name, it: &Log| Runner::new(name, &it.db, it.write(BATCH), it.publish(), it.read(BATCH));
    let mut runners = [
        of_queue("pgaq queue", &queue)?,
        of_queue("pgmq", &pgmq)?,
        of_log("pgaq ring", &ring)?,
        of_log("PgQue", &pgque)?,
    ];

    let started = Instant::now();
    for second in 1..=lab.minutes * 60 {
        runners.iter_mut().try_for_each(Runner::work_a_second)?;
        if second % 30 == 0 {
            (PGQUE_UPKEEP.iter()).try_for_each(|step| pgque.db.execute(step))?;
        }
        if second % 60 == 0 {
            runners.iter_mut().try_for_each(Runner::end_minute)?;
        }
        sleep(Duration::from_secs(second.into()).saturating_sub(started.elapsed()));
    }

    let all = runners.map(|runner| runner.series);
    for [ours, peer] in all.as_chunks().0 {
        add_rows(report, ours, peer);
    }
    report.timeline = all.into();
    Ok(())
}

fn add_rows(report: &mut Report, ours: &Series, peer: &Series) {
    const MINUTES: usize = 5;
    let rate = |minutes: &[Minute]| median(minutes.iter().map(|it| it.rate).collect());
    let first = |it: &Series| rate(&it.minutes[..MINUTES.min(it.minutes.len())]);
    let last = |it: &Series| rate(&it.minutes[it.minutes.len().saturating_sub(MINUTES)..]);
    let grown = |it: &Series| it.minutes.last().map_or(0.0, |it| it.megabytes);
    let row = |what, figure, unit| {
        Row::new(
            format!("Long transaction, {}: {what}", ours.name),
            figure,
            unit,
        )
    };
    let at_the_end = || row("the last five minutes", last(ours), "/s");
    report.add(
        at_the_end()
            .beside("the first five", first(ours))
            .at_least(0.9),
    );
    report.add(at_the_end().beside(peer.name, last(peer)));
    report.add(row("growth on disk", grown(ours), "MB").beside(peer.name, grown(peer)));
}

impl Runner {
    fn new(
        name: &'static str,
        db: &Database,
        write: String,
        publish: &'static str,
        read: String,
    ) -> Result<Self> {
        let (app, mut admin, mut long) = (db.app()?, db.client()?, db.client()?);
        long.batch_execute("begin isolation level repeatable read; select txid_current()")?;
        Ok(Self {
            series: Series {
                name,
                minutes: Vec::new(),
            },
            size_at_start: megabytes(&mut admin)?,
            app,
            admin,
            write,
            publish,
            read,
            busy: Duration::ZERO,
            _long_transaction: long,
        })
    }

    fn work_a_second(&mut self) -> Result<()> {
        for _ in 0..BATCHES_A_SECOND {
            self.timed(&self.write.clone())?;
            self.admin.batch_execute(self.publish)?;
            let rows = self.timed(&self.read.clone())?;
            ensure!(
                rows == BATCH as usize,
                "{} gave {rows} messages",
                self.series.name
            );
        }
        Ok(())
    }

    /// Runs a statement as the application, and counts its rows.
    fn timed(&mut self, statement: &str) -> Result<usize> {
        let started = Instant::now();
        let answer = self.app.simple_query(statement)?;
        self.busy += started.elapsed();
        Ok((answer
            .iter()
            .filter(|it| matches!(it, SimpleQueryMessage::Row(_))))
        .count())
    }

    fn end_minute(&mut self) -> Result<()> {
        let minute = Minute {
            rate: f64::from(60 * BATCHES_A_SECOND * BATCH)
                / std::mem::take(&mut self.busy).as_secs_f64(),
            megabytes: megabytes(&mut self.admin)? - self.size_at_start,
        };
        eprintln!(
            "  {}: {:.0} /s, {:.1} MB",
            self.series.name, minute.rate, minute.megabytes
        );
        self.series.minutes.push(minute);
        Ok(())
    }
}

fn megabytes(client: &mut Client) -> Result<f64> {
    let size = "select pg_database_size(current_database()) / 1e6::float8";
    Ok(client.query_one(size, &[])?.get(0))
}
