//! Most attempts fail, at every isolation level, beside vacuum and housekeeping. Order is not exact
//! in an outage, so each delivery is checked against a ledger of what is promised even then.

use std::collections::BTreeMap;

use postgres::error::SqlState;
use rand::prelude::*;

use super::queue::{MAX_ATTEMPTS, Time};
use super::{ALONE, CONNECTIONS, NOW, seeds};
use crate::*;

const STEPS: usize = 300;
const MESSAGES: usize = 90;
const RETRY_DELAY: Time = 40_000;
const LEASE: Time = 5_000;

#[test]
fn rollback_storms_keep_the_promises() {
    seeds(2).for_each(|seed| Storm::new(seed).play());
}

/// What has happened to one message.
#[derive(Debug, Default)]
struct Entry {
    key: Option<i32>,
    is_bad: bool,
    deliveries: i32,
    holder: Option<usize>,
    is_done: bool,
    not_before: Time,
    /// Vacuum may have wiped a failure, which allows extra attempts.
    was_frozen: bool,
}

/// A connection and its open transaction.
struct Worker {
    client: Client,
    reads_committed: bool,
    has_taken: bool,
}

struct Storm {
    seed: u64,
    rng: StdRng,
    delay: Time,
    workers: Vec<Worker>,
    ledger: BTreeMap<i64, Entry>,
    _db: Db,
}

impl Storm {
    fn new(seed: u64) -> Self {
        let delay = [0, RETRY_DELAY][seed as usize % 2];
        let (db, _) = queue(&format!(
            "max_attempts => {MAX_ATTEMPTS}, retry_delay => '{delay} us'"
        ));
        let worker = |_| {
            let mut client = db.client();
            // One thread drives all connections, so a call that waited for another would hang.
            client.run("set lock_timeout = '20 s'");
            Worker {
                client,
                reads_committed: true,
                has_taken: false,
            }
        };
        Self {
            seed,
            rng: StdRng::seed_from_u64(seed),
            delay,
            workers: (0..=CONNECTIONS).map(worker).collect(),
            ledger: BTreeMap::new(),
            _db: db,
        }
    }

    fn play(mut self) {
        (0..MESSAGES * 2 / 3).for_each(|_| self.enqueue());
        (0..CONNECTIONS).for_each(|c| self.begin(c));
        for step in 0..STEPS {
            let c = self.rng.random_range(0..CONNECTIONS);
            // Failures pile up in the first half, when there is no daemon.
            let has_daemon = step > STEPS / 2;
            match self.rng.random_range(0..100) {
                0..55 => self.take(c),
                55..80 => self.end(c, false),
                80..84 => self.end(c, true),
                84..93 if self.ledger.len() < MESSAGES => self.enqueue(),
                93..95 => self.abandon_leases(),
                95..98 if has_daemon => self.alone().run("select pgaq.housekeep('q')"),
                98 if has_daemon => self.freeze(),
                _ => {}
            }
        }
        (0..CONNECTIONS).for_each(|c| self.end(c, false));
        (0..CONNECTIONS).for_each(|c| self.workers[c].client.run("rollback"));
        self.drain();
        self.check_outcomes();
    }

    fn enqueue(&mut self) {
        let has_key = matches!(self.seed % 4, 1 | 2) && self.rng.random_bool(0.6);
        let key = has_key.then(|| self.rng.random_range(0..25));
        // Several priorities scatter the messages, so that one note serves few of them.
        let mut arguments = format!("priority => {}", self.rng.random_range(-1..3));
        arguments += &key.map_or(String::new(), |key| format!(", key => '{key}'"));
        let id = self.alone().put_with(0, &arguments);
        let entry = Entry {
            key,
            is_bad: self.rng.random_bool(0.8),
            ..Entry::default()
        };
        self.ledger.insert(id, entry);
    }

    fn begin(&mut self, c: usize) {
        let levels = ["read committed", "repeatable read", "serializable"];
        let level = [0, 0, 0, 1, 2].choose(&mut self.rng).unwrap();
        let worker = &mut self.workers[c];
        (worker.reads_committed, worker.has_taken) = (*level == 0, false);
        // The query takes the snapshot, which then ages until the connection's next turn.
        let begin = format!("begin isolation level {}; select", levels[*level]);
        worker.client.run(&begin);
    }

    /// Dequeues or holds, sometimes in a savepoint that is rolled back.
    fn take(&mut self, c: usize) {
        let reads_committed = self.workers[c].reads_committed;
        // A conflict is sure to charge nothing only in a transaction's first write.
        if self.workers[c].has_taken && (!reads_committed || self.rng.random_bool(0.8)) {
            return self.end(c, false);
        }
        self.workers[c].has_taken = true;
        let size = *[1, 1, 1, 3, 10].choose(&mut self.rng).unwrap();
        let verb = *["dequeue", "dequeue", "hold"]
            .choose(&mut self.rng)
            .unwrap();
        let in_savepoint = reads_committed && self.rng.random_bool(0.2);
        if in_savepoint {
            self.workers[c].client.run("savepoint s");
        }
        let Some(taken) = self.receive(c, &format!("{verb}('q', {size})")) else {
            self.end(c, false);
            return self.allow_for_overwritten_marks();
        };

        if in_savepoint {
            let now = self.now();
            self.workers[c].client.run("rollback to s; release s");
            taken.iter().for_each(|(id, _)| self.fail(*id, now));
        } else {
            for receipt in taken.iter().filter_map(|(_, receipt)| receipt.as_ref()) {
                let ack = format!("select pgaq.ack('q', '{receipt}')");
                match self.query(c, &ack) {
                    Some(rows) => assert!(rows[0].get::<_, bool>(0), "seed {}: {ack}", self.seed),
                    None => return self.end(c, false),
                }
            }
        }
    }

    /// A take that met a conflict has excused the marks that it left, and one of those may have
    /// replaced the mark of a real failure. That costs a message one failure, and never more.
    fn allow_for_overwritten_marks(&mut self) {
        let counts = "select id, attempts from pgaq.messages('q') where state = 'ready'";
        for row in self.query(ALONE, counts).unwrap() {
            let entry = self.entry(row.get(0));
            if row.get::<_, i32>(1) == entry.deliveries - 1 {
                (entry.deliveries, entry.not_before) = (entry.deliveries - 1, 0);
            }
        }
    }

    /// Ends a transaction. One that has a bad message fails, even if it `wants_to_commit`.
    fn end(&mut self, c: usize, wants_to_commit: bool) {
        self.finish(c, wants_to_commit);
        self.begin(c);
    }

    fn finish(&mut self, c: usize, wants_to_commit: bool) {
        let held: Vec<_> = (self.ledger.iter())
            .filter(|(_, entry)| entry.holder == Some(c))
            .map(|(id, _)| *id)
            .collect();
        let commits = wants_to_commit && held.iter().all(|id| !self.ledger[id].is_bad);
        let now = self.now();
        let ending = self.query(c, if commits { "commit" } else { "rollback" });
        for id in held {
            if commits && ending.is_some() {
                let entry = self.entry(id);
                (entry.holder, entry.is_done) = (None, true);
            } else {
                self.fail(id, now);
            }
        }
    }

    /// Leases some messages, and lets the leases run out.
    fn abandon_leases(&mut self) {
        let now = self.now();
        let leased = self.receive(ALONE, &format!("lease('q', '{LEASE} us', 5)"));
        for (id, _) in leased.unwrap() {
            self.fail(id, now + LEASE);
        }
    }

    fn freeze(&mut self) {
        self.alone()
            .run("vacuum (freeze, truncate false) pgaq_store.t1_deliveries");
        for entry in self.ledger.values_mut() {
            entry.was_frozen |= entry.deliveries > 0;
        }
    }

    /// A consumer that commits when it can, and no daemon, must bring every message to its end.
    fn drain(&mut self) {
        let is_empty = "select not exists (select from pgaq.messages('q') where state <> 'dead')";
        self.workers[0].reads_committed = true;
        eventually(&format!("seed {} drains", self.seed), || {
            loop {
                self.workers[0].client.run("begin");
                let taken = self.receive(0, "dequeue('q', 4)").unwrap();
                self.finish(0, true);
                if taken.is_empty() {
                    return self.alone().value(is_empty);
                }
            }
        });
    }

    fn check_outcomes(&mut self) {
        let dead: Vec<i64> = self.alone().column("select id from pgaq.dead_letters('q')");
        for (id, entry) in &self.ledger {
            let context = format!("seed {}: message {id}, {entry:?}", self.seed);
            let deaths = dead.iter().filter(|other| *other == id).count();
            assert_eq!(deaths, usize::from(!entry.is_done), "{context}");
            assert!(
                entry.is_done || entry.deliveries >= MAX_ATTEMPTS,
                "{context} died early"
            );
        }
    }

    /// Makes a call that delivers, checks each delivery, and gives the ids and receipts.
    fn receive(&mut self, c: usize, call: &str) -> Option<Vec<(i64, Option<String>)>> {
        let rows = self.query(c, &format!("select id, attempt, receipt from pgaq.{call}"))?;
        let now = self.now();
        for row in &rows {
            self.check_delivery(c, row.get(0), row.get(1), now, call);
            let entry = self.entry(row.get(0));
            (entry.holder, entry.deliveries) = (Some(c), entry.deliveries + 1);
        }
        Some(rows.iter().map(|row| (row.get(0), row.get(2))).collect())
    }

    fn check_delivery(&self, c: usize, id: i64, attempt: i32, now: Time, call: &str) {
        let entry = &self.ledger[&id];
        let seed = self.seed;
        let context = format!("seed {seed}: {call} gave attempt {attempt} at {id}, {entry:?}");
        assert!(entry.holder.is_none() && !entry.is_done, "{context}: twice");
        assert!(
            attempt <= MAX_ATTEMPTS.min(entry.deliveries + 1),
            "{context}: too high"
        );
        if !entry.was_frozen {
            assert_eq!(attempt, entry.deliveries + 1, "{context}");
            assert!(now >= entry.not_before, "{context}: early at {now}");
        }
        let overtaken = self.ledger.range(..id).find(|(_, older)| {
            let is_out_of_the_way = match older.holder {
                Some(holder) => holder == c,
                None => older.is_done || older.deliveries >= MAX_ATTEMPTS,
            };
            entry.key.is_some() && older.key == entry.key && !is_out_of_the_way
        });
        assert!(overtaken.is_none(), "{context}: ahead of {overtaken:?}");
    }

    fn fail(&mut self, id: i64, at: Time) {
        let not_before = at + self.delay;
        let entry = self.entry(id);
        (entry.holder, entry.not_before) = (None, not_before);
    }

    /// Gives nothing after a conflict, which is the only error allowed, and only to old snapshots.
    fn query(&mut self, c: usize, sql: &str) -> Option<Vec<postgres::Row>> {
        let worker = &mut self.workers[c];
        let conflict = Some(&SqlState::T_R_SERIALIZATION_FAILURE);
        match worker.client.query_typed(sql, &[]) {
            Ok(rows) => Some(rows),
            Err(error) if error.code() == conflict && !worker.reads_committed => None,
            Err(error) => panic!("seed {}: {sql}: {error:?}", self.seed),
        }
    }

    fn now(&mut self) -> Time {
        self.alone().value(&format!("select {NOW}"))
    }

    fn alone(&mut self) -> &mut Client {
        &mut self.workers[ALONE].client
    }

    fn entry(&mut self, id: i64) -> &mut Entry {
        self.ledger.get_mut(&id).unwrap()
    }
}
