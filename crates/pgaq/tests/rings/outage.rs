//! Many failures at once, large batches, and a full disk.

use std::collections::BTreeMap;

use pgaq_testkit::{Ask, size};
use postgres::Client;

use crate::kit::*;

const DEAD: &str = "select payload::int from pgaq.dead_letters('r') order by 1";

/// Rolls every read back, and ends with `end` when one is empty. Gives how often each message came.
fn fail_all(c: &mut Client, batch: i32, end: &str) -> BTreeMap<i32, i32> {
    let mut deliveries = BTreeMap::new();
    let mut empty_reads = 0;
    while empty_reads < 3 {
        c.run("begin");
        let read = c.read(batch);
        c.run(if read.is_empty() { end } else { "rollback" });
        empty_reads = if read.is_empty() { empty_reads + 1 } else { 0 };
        for message in read {
            let count = deliveries.entry(message).or_default();
            *count += 1;
            assert!(*count < 10, "message {message} does not die");
        }
    }
    deliveries
}

fn each(messages: Vec<i32>, times: i32) -> BTreeMap<i32, i32> {
    messages.into_iter().map(|n| (n, times)).collect()
}

#[test]
fn every_failing_message_gets_its_attempts_although_nothing_commits() {
    let count = size(60, 20_000);
    for (batch, attempts) in [(1, 3), (7, 3), (7, 1)] {
        let (_db, mut c) = ring(&format!("{count} * 2, max_attempts => {attempts}"));
        for start in (0..count).step_by(20) {
            c.write(start + 1..=start + 20);
            if batch == 1 {
                c.run("begin; select pgaq.enqueue('r', '0'); rollback");
            }
        }
        let all = numbers(1..=count);
        assert_eq!(
            fail_all(&mut c, batch, "rollback"),
            each(all.clone(), attempts)
        );
        assert_eq!(c.column::<i32>(DEAD), all);
        c.write(0..=0);
        assert_eq!(c.attempts(9), ["0@1"]);
    }
}

#[test]
fn deaths_on_both_sides_of_an_open_write_do_not_take_it_along() {
    let (db, mut c) = ring("100, max_attempts => 2");
    let mut late = db.client();
    c.write(1..=3);
    late.run("begin");
    late.write(4..=4);
    c.write(5..=8);
    let early = vec![1, 2, 3, 5, 6, 7, 8];
    assert_eq!(fail_all(&mut c, 1, "commit"), each(early.clone(), 2));
    late.run("commit");
    assert_eq!(c.attempts(9), ["4@1"]);
    assert_eq!(c.column::<i32>(DEAD), early);
}

#[test]
fn a_read_moves_a_bounded_number_of_dead_messages() {
    let (_db, mut c) = ring("3000, max_attempts => 1");
    c.run("select pgaq.enqueue_batch('r', array_fill('0'::jsonb, '{1500}'))");
    c.run("begin; select count(*) from pgaq.dequeue('r', 1500); rollback");
    c.write(1..=1);
    assert_eq!(c.attempts(9), ["1@1"]);
    for unmoved in [1499, 499] {
        assert_eq!(c.status::<i64>("unread"), unmoved);
        assert_eq!(c.column::<i32>(DEAD).len(), 1500);
        assert!(c.read(9).is_empty());
    }
    assert_eq!(c.status::<i64>("unread"), 0);
}

#[test]
fn a_loop_with_a_savepoint_for_each_message_counts_every_failure() {
    let (_db, mut c) = ring("20, max_attempts => 3");
    c.write(1..=9);
    let bad = [2, 3, 4, 6, 8];
    let mut delivered = Vec::new();
    c.run("begin");
    while delivered.len() < 99 {
        c.run("savepoint s");
        let Some(&message) = c.read(1).first() else {
            break;
        };
        delivered.push(message);
        c.run(if bad.contains(&message) {
            "rollback to s"
        } else {
            "release s"
        });
    }
    c.run("commit");
    let times = |n| if bad.contains(&n) { 3 } else { 1 };
    assert_eq!(
        delivered,
        Vec::from_iter((1..=9).flat_map(|n| vec![n; times(n)]))
    );
    assert_eq!(c.column::<i32>(DEAD), bad);
}

#[test]
fn every_view_shows_the_failures_of_a_held_message() {
    let (_db, mut c) = ring("10, max_attempts => 2, on_failure => 'hold'");
    c.write(1..=2);
    c.fail(1);
    c.fail(1);
    c.refused(HELD, "select pgaq.dequeue('r')");
    for failures in [
        "attempts from pgaq.messages('r')",
        "attempts from pgaq.search_messages('r')",
        "attempt - 1 from pgaq.browse('r', 9)",
    ] {
        let shown: Vec<i32> = c.column(&format!("select {failures}"));
        assert_eq!(shown, [2, 0], "{failures}");
    }
}

#[test]
fn a_batch_ends_with_the_message_that_passes_the_limit_on_bytes() {
    let (_db, mut c) = ring("300, payload_type => 'bytea', max_message_bytes => 16000000");
    c.run(pgaq_testkit::FAST_COMPRESSION);
    // The large ones lie across the edge of a segment.
    c.run("select pgaq.enqueue_bytes('r', 'small') from generate_series(1, 250)");
    c.run(
        "select pgaq.enqueue_bytes('r', repeat('x', 15000000)::bytea) from generate_series(1, 10)",
    );
    c.run("select pgaq.alter_ring('r', max_message_bytes => 10)");
    let count = |c: &mut Client, call| {
        c.value::<i64>(&format!("select count(*) from pgaq.{call}('r', 999)"))
    };
    assert_eq!(count(&mut c, "browse"), 259);
    assert_eq!(count(&mut c, "dequeue"), 259);
    assert_eq!(
        c.column::<i32>("select attempt from pgaq.dequeue('r', 999)"),
        [1]
    );
}

/// Makes each insert into these tables fail as it would on a full disk.
fn fill_disk(c: &mut Client, tables: &str) {
    c.run("create or replace function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$");
    for table in c.column::<String>(tables) {
        c.run(&format!(
            "create trigger no_room before insert on {table} execute function no_room()"
        ));
    }
}

#[test]
fn a_ring_is_drained_although_no_table_can_grow() {
    let (_db, mut c) = ring("100, max_attempts => 1");
    c.write(1..=20);
    c.fail(1);
    fill_disk(
        &mut c,
        "select relation from pgaq.ring_tables('r') union select 'pgaq_store.t1_deliveries'",
    );
    for message in 2..=10 {
        assert_eq!(c.attempts(1), [format!("{message}@1")]);
    }
    c.run("begin");
    assert_eq!(
        Vec::from_iter((0..10).flat_map(|_| c.read(1))),
        numbers(11..=20)
    );
    c.run("commit");
    assert!(c.read(9).is_empty());
    assert_eq!(c.column::<i32>(DEAD), [1]);
}

#[test]
fn a_read_that_fails_before_it_delivers_charges_nothing() {
    let (db, mut c) = ring("10, max_attempts => 1");
    c.write(1..=2);
    let mut blocker = db.client();
    blocker.run("begin; lock pgaq_private.ring_readers in share mode");
    c.refused(
        "55P03",
        "set local lock_timeout = '10ms'; select pgaq.dequeue('r')",
    );
    blocker.run("rollback");
    assert_eq!(c.attempts(9), ["1@1", "2@1"]);
}
