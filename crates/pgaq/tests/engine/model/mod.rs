//! Random interleavings over several connections, each call compared with an in-memory queue.
//! `PGAQ_MODEL_SEEDS=500` makes a long run.

mod queue;
mod record;
mod storm;

use rand::prelude::*;

use self::queue::{MAX_ATTEMPTS, Message, Queue, Time};
use crate::*;

const CONNECTIONS: usize = 4;
/// Stands for the connection that commits each call at once.
const ALONE: usize = CONNECTIONS;
const NOW: &str = "(extract(epoch from clock_timestamp()) * 1e6)::bigint";
/// As on connections that serve many queues, on a machine that is never slow.
const NO_CURSORS: &str = "
    create or replace function pgaq_private.has_many_cursors() returns boolean language sql as 'select true';
    create or replace function pgaq_private.admit_cursor(took interval) returns boolean language sql as 'select false'";

#[test]
fn plain_queues_match_the_model() {
    seeds(6).for_each(|seed| Run::new(seed, false).play());
}

#[test]
fn leases_keys_and_dependencies_match_the_model() {
    seeds(6).for_each(|seed| Run::new(seed, true).play());
}

fn seeds(by_default: u64) -> std::ops::Range<u64> {
    0..std::env::var("PGAQ_MODEL_SEEDS").map_or(by_default, |count| count.parse().unwrap())
}

struct Run {
    seed: u64,
    jobs: bool,
    rng: StdRng,
    db: Db,
    clients: Vec<Client>,
    model: Queue,
    receipts: Vec<(i64, i32, String)>,
    /// Ends the run before so many have failed that order is not exact. See `storm` for those.
    deliveries_left: i32,
}

impl Run {
    fn new(seed: u64, jobs: bool) -> Self {
        let (db, _) = queue(&format!("max_attempts => {MAX_ATTEMPTS}"));
        if seed % 3 == 2 {
            db.execute(NO_CURSORS);
        }
        let mut clients: Vec<_> = (0..=CONNECTIONS).map(|_| db.client()).collect();
        clients[..ALONE]
            .iter_mut()
            .for_each(|client| client.run("begin"));
        let rng = StdRng::seed_from_u64(seed);
        Self {
            seed,
            jobs,
            rng,
            db,
            clients,
            model: Queue::default(),
            receipts: Vec::new(),
            deliveries_left: 230,
        }
    }

    fn play(mut self) {
        while self.deliveries_left > 0 {
            let c = self.rng.random_range(0..CONNECTIONS);
            match self.rng.random_range(0..if self.jobs { 115 } else { 100 }) {
                0..22 => self.enqueue(c),
                22..55 => self.take(c, None),
                55..73 => self.end(c, "commit; begin"),
                73..83 => self.end(c, "rollback; begin"),
                83..90 => {
                    self.clients[c].run("savepoint s");
                    self.model.savepoint(c);
                }
                90..96 if self.model.has_savepoint(c) => self.end(c, "rollback to s; release s"),
                96 => self.kill(c),
                97..100 => self.compare_dead(),
                100..107 => {
                    let duration = ["10 ms", "1 hour"][self.rng.random_range(0..2)];
                    self.take(ALONE, Some(duration));
                }
                107.. => self.answer(),
                _ => {}
            }
        }
        (0..CONNECTIONS).for_each(|c| self.end(c, "commit; begin"));
        (0..30).for_each(|_| self.take(0, None));
        self.compare_dead();
    }

    fn enqueue(&mut self, c: usize) {
        let rng = &mut self.rng;
        let key = (self.jobs && rng.random_bool(0.4)).then(|| rng.random_range(0..3));
        let priority = key.unwrap_or(*[0, 0, 0, 0, -1, 1, i32::MAX].choose(rng).unwrap());
        let delay = *[None, None, None, None, Some("5 ms"), Some("40 ms")]
            .choose(rng)
            .unwrap();
        let count = if self.jobs && rng.random_bool(0.2) {
            2
        } else {
            0
        };
        let parents = self.model.visible(c).into_iter().sample(rng, count);

        let mut arguments = format!("priority => {priority}");
        arguments += &delay.map_or(String::new(), |delay| format!(", delay => '{delay}'"));
        arguments += &key.map_or(String::new(), |key| format!(", key => '{key}'"));
        let client = &mut self.clients[c];
        let ids = if !parents.is_empty() {
            vec![client.put_with(0, &format!("{arguments}, depends_on => array{parents:?}"))]
        } else if rng.random_bool(0.15) {
            client.column(&format!(
                "select pgaq.enqueue_batch('q', '{{0,0,0}}', {arguments})"
            ))
        } else {
            vec![client.put_with(0, &arguments)]
        };
        for id in ids {
            let due = format!(
                "select (extract(epoch from ready_at) * 1e6)::bigint from pgaq.messages('q', only_id => {id})"
            );
            let due = delay.map_or(0, |_| client.value(&due));
            self.model
                .enqueue(c, id, Message::new(priority, due, key, parents.clone()));
            self.deliveries_left -= 1;
        }
    }

    fn take(&mut self, c: usize, lease: Option<&str>) {
        let size = *[1, 1, 1, 2, 5].choose(&mut self.rng).unwrap();
        let call = match lease {
            Some(duration) => format!("lease('q', '{duration}', {size})"),
            None => format!("dequeue('q', {size})"),
        };
        let query = format!(
            "select id, attempt, receipt, (extract(epoch from ready_at) * 1e6)::bigint from pgaq.{call}"
        );
        let (rows, moments) = self.timed(c, |client| client.query(&query, &[]).unwrap());
        let got: Vec<(i64, i32)> = rows.iter().map(|row| (row.get(0), row.get(1))).collect();
        let allowed: Vec<_> = moments
            .iter()
            .map(|&now| self.model.first(c, size, now))
            .collect();
        assert!(
            allowed.contains(&got),
            "seed {}: {call} on {c} gave {got:?}, not {allowed:?}",
            self.seed
        );

        for (row, (id, attempt)) in rows.iter().zip(got) {
            if lease.is_some() {
                self.model.lease(id, row.get(2), row.get(3));
                self.receipts.push((id, attempt, row.get(2)));
                self.deliveries_left -= 1;
            } else {
                self.model.remove(c, id);
            }
        }
        // A dead head holds its key until its burial commits, which the model leaves out.
        if lease.is_some() {
            self.bury(true);
        }
    }

    /// Acks, extends or nacks with some receipt, which may be stale.
    fn answer(&mut self) {
        let Some((id, attempt, receipt)) = self
            .receipts
            .iter()
            .rev()
            .take(6)
            .choose(&mut self.rng)
            .cloned()
        else {
            return;
        };
        let verbs = ["ack", "ack", "extend", "retry", "snooze", "give_up"];
        let verb = *verbs.choose(&mut self.rng).unwrap();
        let call = match verb {
            "ack" => format!("ack('q', '{receipt}')"),
            "extend" => format!("extend('q', '{receipt}', '1 hour')"),
            action => format!("nack('q', '{receipt}', action => '{action}')"),
        };
        let (valid, moments) =
            self.timed(ALONE, |c| c.value::<bool>(&format!("select pgaq.{call}")));
        let agrees = (moments.iter()).any(|&now| self.model.is_leased(id, &receipt, now) == valid);
        assert!(agrees, "seed {}: {verb} of {id} gave {valid}", self.seed);
        match verb {
            _ if !valid => return,
            "ack" => {
                self.model.remove(ALONE, id);
                self.model.commit(ALONE);
            }
            "extend" => self.model.extend(id, Time::MAX),
            "retry" => self.model.release(id, attempt),
            "snooze" => self.model.release(id, attempt - 1),
            _ => self.model.release(id, MAX_ATTEMPTS),
        }
        self.deliveries_left -= 1;
    }

    fn end(&mut self, c: usize, command: &str) {
        self.clients[c].run(command);
        match command {
            "commit; begin" => self.model.commit(c),
            _ => self.model.roll_back(c, command.contains(" to ")),
        }
        self.bury(false);
    }

    fn kill(&mut self, c: usize) {
        let victim = self.clients[c].value("select pg_backend_pid()");
        self.clients[ALONE].kill(victim);
        self.clients[c] = self.db.client();
        self.end(c, "begin");
    }

    /// Moves the dead that have a key, after waiting out last leases that are short.
    fn bury(&mut self, leases_too: bool) {
        let client = &mut self.clients[ALONE];
        let soon = client.value::<Time>(&format!("select {NOW}")) + 1_000_000;
        if leases_too && !self.model.unburied_with_keys(soon, false).is_empty() {
            client.run("select pg_sleep(0.011)");
        }
        for id in self.model.unburied_with_keys(soon, true) {
            client.run(&format!("select pgaq.record_failure('q', {id}, null)"));
        }
    }

    fn compare_dead(&mut self) {
        let (dead, moments) = self.timed(ALONE, |client| {
            client.column::<i64>("select id from pgaq.dead_letters('q')")
        });
        let allowed: Vec<_> = moments.iter().map(|&now| self.model.dead(now)).collect();
        assert!(
            allowed.contains(&dead),
            "seed {}: {dead:?} are dead, not {allowed:?}",
            self.seed
        );
    }

    /// Makes a call, and gives each distinct moment at which it may have read the clock.
    fn timed<T>(&mut self, c: usize, call: impl FnOnce(&mut Client) -> T) -> (T, Vec<Time>) {
        let client = &mut self.clients[c];
        let before = client.value(&format!("select {NOW}"));
        let answer = call(client);
        let after = client.value(&format!("select {NOW}"));
        (answer, self.model.moments(before, after))
    }
}
