//! Wrap after wrap under concurrent writers, rollbacks and three readers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use pgaq_testkit::{Ask, Db, eventually, size};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::kit::*;

const CAPACITY: i32 = 1000;
const WRITERS: i32 = 4;
const MESSAGE_BYTES: i32 = 200;
/// The empty pages that PostgreSQL may add when writers meet: 20 for each, in six segments and the spill table.
const PADDING_BYTES: i64 = 20 * 8192 * WRITERS as i64 * 7;

#[test]
fn many_wraps_lose_nothing_in_constant_disk() {
    wrap(size(20, 100), false);
}

#[test]
fn a_hundred_wraps_lose_nothing_in_constant_disk_under_an_old_snapshot() {
    wrap(100, true);
}

fn wrap(wraps: i32, old_snapshot: bool) {
    let (db, mut c) = ring(&format!(
        "{CAPACITY}, true, max_message_bytes => {MESSAGE_BYTES}, max_attempts => 1000"
    ));
    c.run("select pgaq.subscribe('r', name) from unnest('{a,b,b2}'::text[]) name");
    let mut old = db.client();
    if old_snapshot {
        old.run("begin isolation level repeatable read; select pg_current_xact_id()");
    }
    let estimate: i64 = c.value(&format!(
        "select pgaq.estimate_ring({CAPACITY}, {MESSAGE_BYTES}, readers => 3)"
    ));
    let tables: String = c.value(
        "select (array_agg(relation) || '{pgaq_private.ring_readers,pgaq_private.ring_surveys}')::text from pgaq.ring_tables('r')",
    );
    let disk = format!(
        "select sum(bytes)::bigint, string_agg(t || ' ' || bytes / 1024 || ' kB', e'\\n')
         from unnest('{tables}'::text[]) t, pg_total_relation_size(t) bytes"
    );

    let (db, written) = (&db, &AtomicBool::new(false));
    let mut sizes = Vec::<(i64, String)>::new();
    thread::scope(|scope| {
        let readers = ["a", "b", "b2"].map(|name| scope.spawn(move || read(db, name, written)));
        let writers = Vec::from_iter(
            (0..WRITERS).map(|number| scope.spawn(move || write(db, number, wraps))),
        );
        while !writers.iter().all(|writer| writer.is_finished()) {
            let now = c.query_one(&disk, &[]).unwrap();
            sizes.push((now.get(0), now.get(1)));
            thread::park_timeout(Duration::from_millis(50));
        }
        written.store(true, Ordering::SeqCst);
        let sent = Vec::from_iter(writers.into_iter().map(|writer| writer.join().unwrap()));
        for reader in readers {
            let seen = reader.join().unwrap();
            for (number, sent) in (0..).zip(&sent) {
                let got = Vec::from_iter(seen.iter().filter(|n| *n % WRITERS == number));
                let difference = got.iter().zip(sent).position(|(got, sent)| *got != sent);
                assert_eq!(
                    (got.len(), difference),
                    (sent.len(), None),
                    "writer {number}"
                );
            }
        }
    });
    assert!(c.status::<i64>("min(wraps)") >= wraps.into());
    sizes.sort();
    for (name, index, limit) in [
        ("median", sizes.len() / 2, estimate),
        ("peak", sizes.len() - 1, estimate + PADDING_BYTES),
    ] {
        let (bytes, by_table) = &sizes[index];
        let share = *bytes as f64 / estimate as f64;
        println!("disk: {name} {bytes} bytes, {share:.2} x the estimate");
        assert!(*bytes <= limit, "{name} is over {limit}:\n{by_table}");
    }
}

/// Gives what it committed.
fn write(db: &Db, number: i32, wraps: i32) -> Vec<i32> {
    let mut random = StdRng::seed_from_u64(number as u64);
    let mut c = db.client();
    let (mut next, mut sent) = (0, Vec::new());
    while (sent.len() as i32) < CAPACITY * wraps / WRITERS {
        let size = if random.random_bool(0.3) {
            1
        } else {
            random.random_range(2..150)
        };
        let payload = format!("jsonb_build_array(n * {WRITERS} + {number}, repeat('x', 170))");
        let numbers = format!("generate_series({next}, {next} + {size} - 1) n");
        let call = match size {
            1 => format!("pgaq.enqueue('r', {payload}) from {numbers}"),
            _ => format!(
                "pgaq.enqueue_batch('r', array(select {payload} from {numbers}), wait => '1 min')"
            ),
        };
        let commit = random.random_bool(0.9);
        let end = if commit { "commit" } else { "rollback" };
        match c.batch_execute(&format!("begin; select {call}; {end}")) {
            Ok(()) if commit => sent.extend((next..next + size).map(|n| n * WRITERS + number)),
            Ok(()) => {}
            Err(error) => {
                assert!(
                    size == 1 && error.code().unwrap().code() == FULL,
                    "{error:?}"
                );
                c.run("rollback");
            }
        }
        next += size;
    }
    sent
}

fn read(db: &Db, name: &str, written: &AtomicBool) -> Vec<i32> {
    let mut random = StdRng::seed_from_u64(name.bytes().map(u64::from).sum());
    let mut c = db.client();
    let mut seen = Vec::new();
    loop {
        let mut batch = Vec::<i32>::new();
        // A failed batch is read again singly, so those that fail are short.
        let (size, end) = if random.random_bool(0.05) {
            (3, "rollback")
        } else {
            (random.random_range(1..500), "commit")
        };
        eventually("a message or the end", || {
            let last_look = written.load(Ordering::SeqCst);
            c.run("begin");
            batch = c.column(&format!(
                "select (payload -> 0)::int from pgaq.dequeue('r', {size}, '{name}')"
            ));
            c.run(end);
            last_look || !batch.is_empty()
        });
        if batch.is_empty() {
            return seen;
        } else if end == "commit" {
            seen.extend(batch);
        }
    }
}
