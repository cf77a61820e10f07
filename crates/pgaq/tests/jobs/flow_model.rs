//! Random work under limits on running messages, by several connections with open transactions.
//! Every take must give exactly what a plain model says has a place.

use std::collections::BTreeMap;

use pgaq_testkit::{Ask, size};
use postgres::Client;
use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::kit::{queue, send_many};

const MAX_RUNNING: usize = 7;
const PER_TENANT: usize = 2;
const WORKERS: usize = 3;

#[derive(PartialEq)]
enum State {
    Ready,
    Delayed,
    /// Dequeued by the open transaction of this worker.
    Taken(usize),
    Leased {
        receipt: String,
    },
}

struct Message {
    tenant: u32,
    key: Option<u32>,
    state: State,
    attempts: i32,
}

/// The unprocessed messages by id.
#[derive(Default)]
struct Model(BTreeMap<i64, Message>);

impl Model {
    /// What a take gives, where the ready messages stand in this `order`.
    fn next(&self, order: &[i64], batch_size: usize) -> Vec<i64> {
        let is_running = |m: &&Message| matches!(m.state, State::Taken(_) | State::Leased { .. });
        let mut tenants: Vec<_> = self
            .0
            .values()
            .filter(is_running)
            .map(|m| m.tenant)
            .collect();
        let mut taken = Vec::new();
        for id in order {
            let message = &self.0[id];
            let is_head = message.key.is_none()
                || self
                    .0
                    .range(..id)
                    .all(|(_, older)| older.key != message.key);
            let has_place = tenants.len() < MAX_RUNNING
                && tenants.iter().filter(|t| **t == message.tenant).count() < PER_TENANT;
            if message.state == State::Ready && is_head && has_place && taken.len() < batch_size {
                tenants.push(message.tenant);
                taken.push(*id);
            }
        }
        taken
    }

    fn pick(
        &mut self,
        random: &mut StdRng,
        is_fit: fn(&State) -> bool,
    ) -> Option<(i64, &mut Message)> {
        let fit = self.0.iter_mut().filter(|(_, m)| is_fit(&m.state));
        fit.choose(random).map(|(id, message)| (*id, message))
    }
}

struct Run {
    /// It has no open transaction.
    admin: Client,
    workers: Vec<Client>,
    model: Model,
    random: StdRng,
    has_keys: bool,
}

impl Run {
    fn enqueue(&mut self) {
        let tenant = self.random.random_range(0..5);
        let key =
            (self.has_keys && self.random.random_bool(0.3)).then(|| self.random.random_range(0..3));
        // A burst is long enough for cursors to set its tenant aside.
        let count = if key.is_none() && self.random.random_bool(0.1) {
            40
        } else {
            1
        };
        let key_text = key.map_or("null".into(), |key: u32| format!("'{key}'"));
        let priority = -i32::from(key.is_none() && self.random.random_bool(0.2));
        let arguments =
            format!(", tenant => '{tenant}', key => {key_text}, priority => {priority}");
        for id in send_many(&mut self.admin, count, &arguments) {
            let (state, attempts) = (State::Ready, 0);
            self.model.0.insert(
                id,
                Message {
                    tenant,
                    key,
                    state,
                    attempts,
                },
            );
        }
    }

    fn take(&mut self, worker: usize) {
        let batch_size = self.random.random_range(1..5);
        // The order of a fair queue is tested elsewhere. Here it is taken as given.
        let order = self
            .admin
            .column("select id from pgaq_store.t1_deliveries order by pos");
        let expected = self.model.next(&order, batch_size);
        let is_lease = self.random.random_bool(0.5);
        let client = &mut self.workers[worker];
        let call = match is_lease {
            true => format!("lease('q', '1 hour', {batch_size})"),
            false => format!("dequeue('q', {batch_size})"),
        };
        client.run("begin");
        let query = format!("select id, attempt, receipt from pgaq.{call}");
        let rows = client.query_typed(&query, &[]).unwrap();
        if is_lease || rows.is_empty() {
            client.run("commit");
        }

        assert_eq!(
            rows.iter().map(|row| row.get(0)).collect::<Vec<i64>>(),
            expected
        );
        for row in rows {
            let message = self.model.0.get_mut(&row.get(0)).unwrap();
            message.attempts += 1;
            assert_eq!(row.get::<_, i32>(1), message.attempts);
            message.state = match row.get(2) {
                Some(receipt) => State::Leased { receipt },
                None => State::Taken(worker),
            };
        }
    }

    /// Ends the worker's transaction if it has one, and else has it take.
    fn work(&mut self, worker: usize) {
        let is_own = |message: &Message| message.state == State::Taken(worker);
        if !self.model.0.values().any(is_own) {
            self.take(worker);
        } else if self.random.random_bool(0.8) {
            self.workers[worker].run("commit");
            self.model.0.retain(|_, message| !is_own(message));
        } else {
            self.workers[worker].run("rollback");
            let own = self.model.0.values_mut().filter(|message| is_own(message));
            own.for_each(|message| message.state = State::Ready);
        }
    }

    fn answer_a_lease(&mut self) {
        let is_leased = |state: &State| matches!(state, State::Leased { .. });
        let Some((id, message)) = self.model.pick(&mut self.random, is_leased) else {
            return;
        };
        let State::Leased { receipt } = &message.state else {
            unreachable!()
        };
        let (call, state) = match self.random.random_range(0..6) {
            0 => (format!("nack('q', '{receipt}')"), Some(State::Ready)),
            1 => (
                format!("nack('q', '{receipt}', delay => '1 day')"),
                Some(State::Delayed),
            ),
            _ => (format!("ack('q', '{receipt}')"), None),
        };
        assert!(self.admin.value::<bool>(&format!("select pgaq.{call}")));
        match state {
            Some(state) => message.state = state,
            None => drop(self.model.0.remove(&id)),
        }
    }

    fn expedite(&mut self) {
        let is_delayed = |state: &State| *state == State::Delayed;
        if let Some((id, message)) = self.model.pick(&mut self.random, is_delayed) {
            self.admin.run(&format!("select pgaq.expedite('q', {id})"));
            message.state = State::Ready;
        }
    }
}

#[test]
fn takes_give_what_the_model_says_has_a_place() {
    for seed in 0..size(4, 40) {
        println!("seed {seed}");
        let (db, admin) = queue(&format!(
            ", max_running => {MAX_RUNNING}, max_running_per_tenant => {PER_TENANT},
               max_attempts => 1000, fair => {}",
            seed % 2 == 1
        ));
        let mut run = Run {
            admin,
            workers: (0..WORKERS).map(|_| db.client()).collect(),
            model: Model::default(),
            random: StdRng::seed_from_u64(seed),
            has_keys: seed % 4 >= 2,
        };
        for _ in 0..size(400, 1500) {
            match run.random.random_range(0..20) {
                0..3 => run.enqueue(),
                3..10 => run.answer_a_lease(),
                10 => run.expedite(),
                11 => run.admin.run("select pgaq.housekeep('q')"),
                n => run.work(n % WORKERS),
            }
        }
    }
}
