//! pgaq, pgmq and a bare table, each as the statements that do the same work on a queue `q`.

use anyhow::{Result, ensure};

use crate::database::{Database, Until};
use crate::lab::{Lab, PAYLOAD};
use crate::peers;

pub const CONNECTIONS: u32 = 4;
/// How many messages have passed through a contender's tables before anything is timed.
pub const WEAR: u32 = 1_000_000;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Pgaq,
    Pgmq,
    Bare,
}

pub struct Contender<'a> {
    kind: Kind,
    pub db: Database<'a>,
}

impl<'a> Contender<'a> {
    pub fn pgaq(lab: &'a Lab, database: &str) -> Result<Self> {
        Self::worn(lab, Kind::Pgaq, database, |db| {
            db.with_pgaq()?.with("select pgaq.create_queue('q')")
        })
    }

    pub fn pgmq(lab: &'a Lab) -> Result<Self> {
        Self::worn(lab, Kind::Pgmq, "pgmq", |db| {
            db.with(&peers::pgmq(lab)?)?.with("select pgmq.create('q')")
        })
    }

    /// One table with one index: no rights, no attempts, no order but the id's.
    pub fn bare(lab: &'a Lab) -> Result<Self> {
        let table =
            "create table q (id bigint generated always as identity primary key, payload jsonb)";
        Self::worn(lab, Kind::Bare, "bare", |db| db.with(table))
    }

    /// An empty queue whose table has been through [`WEAR`] messages, and ten vacuums.
    fn worn(
        lab: &'a Lab,
        kind: Kind,
        database: &str,
        install: impl FnOnce(Database<'a>) -> Result<Database<'a>>,
    ) -> Result<Self> {
        let db = lab.copy(database, &format!("{kind:?}").to_lowercase(), |db| {
            let queue = Self {
                kind,
                db: install(db)?,
            };
            for _ in 0..10 {
                queue.fill(WEAR / 10)?;
                (queue.db).pgbench(
                    &queue.dequeue(10_000),
                    1,
                    Until::Transactions(WEAR / 100_000),
                )?;
                queue.db.execute("vacuum")?;
            }
            ensure!(queue.depth()? == 0.0, "the queue was not drained");
            Ok(queue.db)
        })?;
        Ok(Self { kind, db })
    }

    pub fn enqueue(&self, size: u32) -> String {
        let (one, many) = (
            format!("'{PAYLOAD}'::jsonb"),
            format!("array_fill('{PAYLOAD}'::jsonb, array[{size}])"),
        );
        match (self.kind, size) {
            (Kind::Pgaq, 1) => format!("select pgaq.enqueue('q', {one});"),
            (Kind::Pgaq, _) => format!("select * from pgaq.enqueue_batch('q', {many});"),
            (Kind::Pgmq, 1) => format!("select * from pgmq.send('q', {one});"),
            (Kind::Pgmq, _) => format!("select * from pgmq.send_batch('q', {many});"),
            (Kind::Bare, 1) => format!("insert into q (payload) values ({one}) returning id;"),
            (Kind::Bare, _) => {
                format!("insert into q (payload) select unnest({many}) returning id;")
            }
        }
    }

    pub fn dequeue(&self, size: u32) -> String {
        match self.kind {
            Kind::Pgaq => format!("select * from pgaq.dequeue('q', {size});"),
            Kind::Pgmq => format!("select * from pgmq.pop('q', {size});"),
            Kind::Bare => format!(
                "delete from q where ctid = any(array(select ctid from q order by id limit {size} for update skip locked)) returning *;"
            ),
        }
    }

    pub fn depth(&self) -> Result<f64> {
        self.db.number(match self.kind {
            Kind::Pgaq => "select ready from pgaq.queue_stats('q')",
            Kind::Pgmq => "select count(*) from pgmq.q_q",
            Kind::Bare => "select count(*) from q",
        })
    }

    pub fn fill(&self, messages: u32) -> Result<()> {
        let mut client = self.db.client()?;
        (0..messages / 10_000).try_for_each(|_| Ok(client.batch_execute(&self.enqueue(10_000))?))
    }

    /// Messages a second, in batches of `size`.
    pub fn enqueue_rate(&self, size: u32, seconds: u32) -> Result<f64> {
        self.db.settle()?;
        let rate = self
            .db
            .pgbench(&self.enqueue(size), CONNECTIONS, Until::Seconds(seconds))?;
        Ok(rate * f64::from(size))
    }

    /// Messages a second over `messages` of the backlog. An empty dequeue would be a fast one, so they are counted.
    pub fn dequeue_rate(&self, size: u32, messages: u32) -> Result<f64> {
        self.db.settle()?;
        let before = self.depth()?;
        let rate = self.db.pgbench(
            &self.dequeue(size),
            CONNECTIONS,
            Until::Transactions(messages / size),
        )?;
        let taken = before - self.depth()?;
        ensure!(
            taken == f64::from(messages),
            "{taken} of {messages} were dequeued"
        );
        Ok(rate * f64::from(size))
    }

    /// Pairs of an enqueue and a dequeue a second, each in its own transaction.
    pub fn round_trip_rate(&self, connections: u32, seconds: u32) -> Result<f64> {
        let before = self.depth()?;
        let script = format!("{}\n{}", self.enqueue(1), self.dequeue(1));
        let rate = self
            .db
            .pgbench(&script, connections, Until::Seconds(seconds))?;
        let left = self.depth()? - before;
        ensure!(
            left <= rate * f64::from(seconds) / 100.0 + f64::from(connections),
            "{left} dequeues came back empty"
        );
        Ok(rate)
    }
}

/// pgaq, pgmq and the bare table, each run on a database of its own.
pub fn three_ways(lab: &Lab, measure: impl Fn(&Contender) -> Result<f64>) -> Result<[f64; 3]> {
    lab.alternate([
        &mut || measure(&Contender::pgaq(lab, "pgaq")?),
        &mut || measure(&Contender::pgmq(lab)?),
        &mut || measure(&Contender::bare(lab)?),
    ])
}
