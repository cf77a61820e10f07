//! Random enqueues with run_at, max_attempts, unique keys and run_after, among failures and
//! subscribers that join with `since`. Every call must give exactly what a plain model says.

use std::collections::BTreeMap;

use pgaq_testkit::{Ask, size};
use postgres::Client;
use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::kit::{Jobs, queue};

const QUEUE_ATTEMPTS: i32 = 2;
const UNIQUE_KEYS: u32 = 4;
const MAX_SUBSCRIBERS: usize = 4;

struct Message {
    max_attempts: i32,
    is_in_future: bool,
    /// With `run_after => 'finished'`.
    parent: Option<i64>,
}

/// One subscriber's view.
#[derive(Default)]
struct Lane {
    /// How often each message that is left has failed.
    pending: BTreeMap<i64, i32>,
    processed: Vec<i64>,
    dead: Vec<i64>,
    /// Replayed messages that another subscriber had processed, and which so wait for no parent.
    proven: Vec<i64>,
    /// The message that last had each unique key. A replayed copy has none.
    holders: BTreeMap<u32, i64>,
}

#[derive(Default)]
struct Model {
    messages: BTreeMap<i64, Message>,
    lanes: Vec<Lane>,
}

impl Model {
    fn is_finished(&self, id: i64) -> bool {
        self.lanes
            .iter()
            .all(|lane| !lane.pending.contains_key(&id))
    }

    /// The id and attempt of what a subscriber can be given, in order.
    fn ready(&self, subscriber: usize) -> impl Iterator<Item = (i64, i32)> {
        let lane = &self.lanes[subscriber];
        let pending = lane.pending.iter();
        pending
            .map(|(id, failures)| (*id, failures + 1))
            .filter(|(id, _)| {
                let message = &self.messages[id];
                let parent = message.parent.filter(|_| !lane.proven.contains(id));
                !message.is_in_future && parent.is_none_or(|id| self.is_finished(id))
            })
    }
}

fn enqueue(client: &mut Client, model: &mut Model, random: &mut StdRng) {
    let own_attempts = random.random_bool(0.4).then(|| random.random_range(1..=3));
    let run_at = [None, None, Some(-1), Some(1)][random.random_range(0..4)];
    let key = random
        .random_bool(0.5)
        .then(|| random.random_range(0..UNIQUE_KEYS));
    let replaces = key.is_some() && random.random_bool(0.5);
    let recent = model.messages.keys().rev().take(8).copied();
    let parent = recent.choose(random).filter(|_| random.random_bool(0.25));

    let mut arguments = String::new();
    arguments.extend(own_attempts.map(|n| format!(", max_attempts => {n}")));
    arguments.extend(run_at.map(|days| format!(", run_at => now() + '{days} day'")));
    arguments.extend(key.map(|key| format!(", unique_key => '{key}'")));
    arguments.extend(replaces.then_some(", on_conflict => 'replace'"));
    arguments
        .extend(parent.map(|id| format!(", depends_on => '{{{id}}}', run_after => 'finished'")));
    let given: Option<i64> = client.value(&format!("select pgaq.enqueue('q', '0' {arguments})"));

    // A parent that is gone already is not waited for, even if it is replayed later.
    let parent = parent.filter(|id| {
        !model.is_finished(*id) || model.lanes.iter().any(|lane| lane.dead.contains(id))
    });
    let mut is_stored = false;
    for lane in &mut model.lanes {
        let holder = key.and_then(|key| lane.holders.get(&key).copied());
        match holder.filter(|id| lane.pending.get(id) == Some(&0)) {
            Some(_) if !replaces => continue,
            Some(id) => drop(lane.pending.remove(&id)),
            None => {}
        }
        let id = given.unwrap_or_else(|| panic!("wrongly skipped: {arguments}"));
        lane.pending.insert(id, 0);
        lane.holders.extend(key.map(|key| (key, id)));
        is_stored = true;
    }
    assert_eq!(given.is_some(), is_stored, "{arguments}");
    let message = Message {
        max_attempts: own_attempts.unwrap_or(QUEUE_ATTEMPTS),
        is_in_future: run_at == Some(1),
        parent,
    };
    model.messages.extend(given.map(|id| (id, message)));
}

/// Adds a subscriber whose `since` is the time of a message that the queue still has.
fn subscribe(client: &mut Client, model: &mut Model, random: &mut StdRng) {
    let kept = || {
        model
            .lanes
            .iter()
            .flat_map(|lane| lane.pending.keys().chain(&lane.processed))
    };
    let Some(&first) = kept().choose(random) else {
        return;
    };
    let pending = kept()
        .filter(|id| **id >= first)
        .map(|id| (*id, 0))
        .collect();
    client.run(&format!(
        "select pgaq.subscribe('q', '{}',
           since => (select min(enqueued_at) from pgaq.messages('q') where id = {first}))",
        model.lanes.len()
    ));
    let proven = model
        .lanes
        .iter()
        .flat_map(|lane| lane.processed.clone())
        .collect();
    model.lanes.push(Lane {
        pending,
        proven,
        ..Lane::default()
    });
}

/// Takes a few messages for one subscriber, and has them all succeed or all fail.
fn work(client: &mut Client, model: &mut Model, random: &mut StdRng) {
    let (subscriber, batch) = (
        random.random_range(0..model.lanes.len()),
        random.random_range(1..4),
    );
    let fails = random.random_bool(0.4);
    let call = match random.random_bool(0.5) {
        true => format!("hold('q', {batch}, '{subscriber}')"),
        false => format!("lease('q', '1 hour', {batch}, '{subscriber}')"),
    };
    client.run("begin");
    let jobs = client.jobs(&call);
    let taken: Vec<_> = jobs.iter().map(|job| (job.id, job.attempt)).collect();
    assert_eq!(
        taken,
        Vec::from_iter(model.ready(subscriber).take(batch)),
        "{call}"
    );

    let lane = &mut model.lanes[subscriber];
    for job in &jobs {
        assert!(client.redeem(if fails { "nack" } else { "ack" }, job, ""));
        lane.pending.remove(&job.id);
        if !fails {
            lane.processed.push(job.id);
        } else if job.attempt == model.messages[&job.id].max_attempts {
            lane.dead.push(job.id);
        } else {
            lane.pending.insert(job.id, job.attempt);
        }
    }
    client.run("commit");
}

fn run(seed: u64, steps: u32) {
    let (db, mut first) = queue(&format!(
        ", multiple_consumers => true, retention => '1 day', max_attempts => {QUEUE_ATTEMPTS}"
    ));
    first.run("select pgaq.subscribe('q', '0')");
    let mut clients = [first, db.client()];
    let mut random = StdRng::seed_from_u64(seed);
    let mut model = Model::default();
    model.lanes.push(Lane::default());
    println!("seed {seed}");
    for step in 1..=steps {
        let client = &mut clients[random.random_range(0..2)];
        if step as usize > model.lanes.len() * steps as usize / MAX_SUBSCRIBERS {
            subscribe(client, &mut model, &mut random);
        }
        match random.random_range(0..30) {
            0 => client.run("select pgaq.housekeep(name) from pgaq.queues"),
            1..=13 => enqueue(client, &mut model, &mut random),
            _ => work(client, &mut model, &mut random),
        }
    }
    for (name, lane) in model.lanes.iter_mut().enumerate() {
        let dead =
            format!("select id from pgaq.dead_letters('q') where consumer = '{name}' order by id");
        lane.dead.sort_unstable();
        assert_eq!(clients[0].column::<i64>(&dead), lane.dead);
    }
}

#[test]
fn every_call_gives_what_the_options_say() {
    for seed in 0..size(1, 20) {
        run(seed, 400);
    }
}
