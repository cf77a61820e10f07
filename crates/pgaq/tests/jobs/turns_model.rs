//! Random work on keys, dependencies and delays by several connections, each with a cursor of its
//! own. Every dequeue must give exactly what a plain model says is in turn.

use std::collections::BTreeMap;

use pgaq_testkit::{Ask, size};
use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::kit::{Jobs, queue};

/// Enough of them sleep at once for cursors to keep track of sleepers.
const KEYS: u32 = 40;

struct Message {
    key: Option<u32>,
    parent: Option<i64>,
    has_lost_parent: bool,
    is_delayed: bool,
    is_red: bool,
}

/// Which messages a selective dequeue asks for.
type Filter = Box<dyn Fn(i64, &Message) -> bool>;

/// The unprocessed messages by id. Those that have lost a parent stay, as dead letters do.
#[derive(Default)]
struct Model(BTreeMap<i64, Message>);

impl Model {
    fn living(&self) -> impl Iterator<Item = (i64, &Message)> {
        let all = self.0.iter().map(|(id, message)| (*id, message));
        all.filter(|(_, message)| !message.has_lost_parent)
    }

    fn delayed(&self) -> impl Iterator<Item = i64> {
        let delayed = self.living().filter(|(_, message)| message.is_delayed);
        delayed.map(|(id, _)| id)
    }

    fn in_turn(&self) -> impl Iterator<Item = (i64, &Message)> {
        self.living().filter(|(id, message)| {
            let head = self.living().find(|(_, other)| other.key == message.key);
            (message.key.is_none() || head.is_some_and(|(head, _)| head == *id))
                && !message.is_delayed
                && message.parent.is_none_or(|id| !self.0.contains_key(&id))
        })
    }

    fn cancel(&mut self, id: i64) {
        self.0.remove(&id);
        for message in self.0.values_mut() {
            message.has_lost_parent |= message.parent == Some(id);
        }
    }
}

fn enqueue(client: &mut postgres::Client, model: &mut Model, random: &mut StdRng) {
    let parent = match random.random_range(0..8) {
        0 => model.delayed().next(),
        1 => model.living().map(|(id, _)| id).choose(random),
        _ => None,
    };
    let message = Message {
        key: random
            .random_bool(0.8)
            .then(|| random.random_range(0..KEYS)),
        parent,
        has_lost_parent: false,
        is_delayed: random.random_bool(0.25),
        is_red: random.random_bool(0.3),
    };
    let mut arguments = String::new();
    arguments.extend(message.key.map(|key| format!(", key => '{key}'")));
    arguments.extend(parent.map(|id| format!(", depends_on => '{{{id}}}'")));
    arguments.extend(message.is_delayed.then_some(", delay => '1 hour'"));
    arguments.extend(message.is_red.then_some(", correlation => 'red'"));
    model.0.insert(client.send(0, &arguments), message);
}

fn run(seed: u64, steps: u32) {
    let (db, first) = queue("");
    let mut clients = [first, db.client(), db.client()];
    let mut random = StdRng::seed_from_u64(seed);
    let mut model = Model::default();
    for step in 0..steps {
        let client = &mut clients[random.random_range(0..3)];
        let delayed = model.delayed().choose(&mut random);
        let any = model.living().map(|(id, _)| id).choose(&mut random);
        let (selection, wanted): (_, Filter) = match (random.random_range(0..40), delayed, any) {
            (0..=17, ..) => {
                enqueue(client, &mut model, &mut random);
                continue;
            }
            (18, Some(id), _) => {
                assert!(client.value::<bool>(&format!("select pgaq.cancel('q', {id})")));
                model.cancel(id);
                continue;
            }
            (19, Some(id), _) => {
                assert!(client.value::<bool>(&format!("select pgaq.expedite('q', {id})")));
                model.0.get_mut(&id).unwrap().is_delayed = false;
                continue;
            }
            (20, ..) => {
                client.run("select pgaq.housekeep(name) from pgaq.queues");
                continue;
            }
            (21, ..) => {
                client.run("reset all");
                continue;
            }
            // Ids that other queues have used open gaps among this one's.
            (22, ..) => {
                let ids = "'pgaq_private.message_ids'";
                client.run(&format!("select setval({ids}, nextval({ids}) + 2000)"));
                continue;
            }
            (23..=25, ..) => (", correlation => 'red'".into(), Box::new(|_, m| m.is_red)),
            (26..=27, ..) => (", correlation => 'r%'".into(), Box::new(|_, m| m.is_red)),
            (28..=30, _, Some(only)) => {
                (format!(", id => {only}"), Box::new(move |id, _| id == only))
            }
            _ => (String::new(), Box::new(|_, _| true)),
        };

        let batch = random.random_range(1..5);
        let matching = model.in_turn().filter(|(id, message)| wanted(*id, message));
        let expected: Vec<i64> = matching.map(|(id, _)| id).take(batch).collect();
        let call = format!("select id from pgaq.dequeue('q', {batch} {selection})");
        let taken: Vec<i64> = client.column(&call);
        assert_eq!(taken, expected, "seed {seed}, step {step}: {call}");
        model.0.retain(|id, _| !taken.contains(id));
    }
}

#[test]
fn every_dequeue_gives_what_is_in_turn() {
    for seed in 0..size(1, 20) {
        run(seed, 1200);
    }
}
