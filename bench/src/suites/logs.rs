//! A ring and PgQue, which both keep a shared log in tables that they truncate in turn. Each is
//! given as the statements that do the same work on a log `r` with a reader `r1`.

use anyhow::Result;

use super::contender::WEAR;
use crate::database::{Database, Until};
use crate::lab::{Lab, PAYLOAD};
use crate::peers;

pub struct Log<'a> {
    is_ours: bool,
    pub db: Database<'a>,
}

impl<'a> Log<'a> {
    /// A ring that has gone round, so that its writers must truncate segments.
    pub fn ring(lab: &'a Lab, capacity: u32) -> Result<Self> {
        Self::worn(
            lab,
            true,
            &format!("ring_{capacity}"),
            WEAR.max(2 * capacity),
            |db| {
                db.with_pgaq()?.with(&format!(
                "select pgaq.create_ring('r', {capacity}, multiple_consumers => true); select pgaq.subscribe('r', 'r1')"
            ))
            },
        )
    }

    pub fn pgque(lab: &'a Lab) -> Result<Self> {
        Self::worn(lab, false, "pgque", WEAR, |db| {
            (db.with(&peers::pgque(lab)?)?)
                .with("select pgque.create_queue('r'); select pgque.subscribe('r', 'r1')")
        })
    }

    fn worn(
        lab: &'a Lab,
        is_ours: bool,
        name: &str,
        wear: u32,
        install: impl FnOnce(Database<'a>) -> Result<Database<'a>>,
    ) -> Result<Self> {
        const BATCH: u32 = 10_000;
        let db = lab.copy(name, name, |db| {
            let log = Self {
                is_ours,
                db: install(db)?,
            };
            let mut client = log.db.client()?;
            for _ in 0..wear / BATCH {
                client.batch_execute(&log.write(BATCH))?;
                client.batch_execute(log.publish())?;
                log.db
                    .pgbench(&log.read(BATCH), 1, Until::Transactions(1))?;
            }
            Ok(log.db)
        })?;
        Ok(Self { is_ours, db })
    }

    /// PgQue is given text, which it stores as it comes. That is its faster form.
    pub fn write(&self, size: u32) -> String {
        match (self.is_ours, size) {
            (true, 1) => format!("select pgaq.enqueue('r', '{PAYLOAD}'::jsonb);"),
            (true, _) => format!(
                "select * from pgaq.enqueue_batch('r', array_fill('{PAYLOAD}'::jsonb, array[{size}]));"
            ),
            (false, 1) => format!("select pgque.send('r', '{PAYLOAD}'::text);"),
            (false, _) => format!(
                "select pgque.send_batch('r', array_fill('{PAYLOAD}'::text, array[{size}]));"
            ),
        }
    }

    /// Makes what has been written readable, as one batch. In a ring the commit has done that.
    pub fn publish(&self) -> &'static str {
        match self.is_ours {
            true => "",
            false => "select pgque.force_next_tick('r'); select pgque.ticker('r');",
        }
    }

    /// One statement, and so one commit, that reads a batch and moves the reader past it.
    pub fn read(&self, size: u32) -> String {
        match self.is_ours {
            true => format!("select * from pgaq.dequeue('r', {size}, 'r1');"),
            false => format!(
                "select *, case when ordinality = {size} then pgque.ack(batch_id) end from pgque.receive('r', 'r1', {size}) with ordinality;"
            ),
        }
    }

    /// A number that is 0 once all is read.
    pub fn unread(&self) -> Result<f64> {
        self.db.number(match self.is_ours {
            true => "select unread from pgaq.ring_status('r') where consumer = 'r1'",
            false => "select pending_events from pgque.get_consumer_info('r', 'r1')",
        })
    }
}
