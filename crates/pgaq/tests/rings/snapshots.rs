//! What a transaction with an old snapshot sees of a ring, and what it costs the ring.

use std::process::Stdio;

use pgaq_testkit::{Ask, Db, eventually};
use postgres::Client;

use crate::kit::*;

const RETRY: &str = "40001";
const BROWSE: &str = "select payload::int from pgaq.browse('r', 9999)";

fn snapshot(mut client: Client, level: &str) -> Client {
    client.run(&format!("begin isolation level {level}; select 1"));
    client
}

/// Writes and reads several laps of the smallest ring.
fn lap(c: &mut Client, times: i32) {
    for _ in 0..16 * times {
        c.run("select pgaq.enqueue_batch('r', array_fill('0'::jsonb, '{100}'))");
        assert_eq!(c.read(100).len(), 100);
    }
}

#[test]
fn a_dump_under_another_name_that_waits_for_a_lock_keeps_every_unread_message() {
    let (db, mut c) = ring("200");
    lap(&mut c, 1);
    c.write(1..=130);
    assert_eq!([c.read(10), c.read(20)].concat(), numbers(1..=30));
    let mut blocker = db.client();
    blocker.run("begin; lock pgaq_private.migrations");
    let mut dump = (db.command("pg_dump").env("PGAPPNAME", "backup"))
        .arg("--format=custom")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the dump waits", || {
        blocker.value("select exists (select from pg_locks where pg_backend_pid() = any(pg_blocking_pids(pid)))")
    });
    c.read(100);
    lap(&mut c, 3);
    blocker.run("commit");

    let copy = Db::empty();
    let mut restore = copy.command("pg_restore");
    restore
        .args(["--exit-on-error", "--no-owner", "--no-acl"])
        .args(["--dbname", copy.name()])
        .stdin(dump.stdout.take().unwrap());
    assert!(restore.status().unwrap().success() && dump.wait().unwrap().success());
    assert_eq!(copy.client().read(999), numbers(31..=130));
}

#[test]
fn snapshots_of_any_role_and_age_keep_their_messages() {
    let (db, mut c) = ring("200, max_attempts => 1");
    let role = db.role("auditor");
    c.run(&format!(
        "select pgaq.grant_queue('r', '{}', 'dequeue')",
        role.name()
    ));
    // While this stays open, every snapshot has the same xmin.
    let mut oldest = db.client();
    oldest.run("begin; select pg_current_xact_id()");

    let mut looks = Vec::new();
    for level in [
        "repeatable read",
        "serializable",
        "repeatable read read only",
    ] {
        c.write(1..=100);
        looks.push(snapshot(role.client(), level));
        assert_eq!(c.read(100).len(), 100);
        c.cycle(101..=500);
    }
    lap(&mut c, 2);
    for mut look in looks {
        assert_eq!(look.column::<i32>(BROWSE), numbers(1..=100));
    }
}

#[test]
fn an_old_snapshot_keeps_only_the_segments_that_it_needs_and_only_while_it_lasts() {
    let (db, mut c) = ring("200");
    lap(&mut c, 2);
    c.write(1..=50);
    let mut old = snapshot(db.client(), "repeatable read");
    c.read(50);
    let grown = "select count(*) from pgaq.ring_tables('r')
        where holds = 'main' and pg_relation_size(relation) > 4 * 8192";
    c.cycle(1..=6400); // Four laps, with a row for each message.
    assert!((1..=2).contains(&c.value::<i64>(grown)));
    assert_eq!(old.column::<i32>(BROWSE), numbers(1..=50));
    old.run("commit");
    lap(&mut c, 2);
    assert_eq!(c.value::<i64>(grown), 0);
}

#[test]
fn a_resize_a_rewind_or_a_clear_takes_nothing_from_a_snapshot() {
    for (before, after, seen) in [
        (
            "",
            "select pgaq.resize_ring('r', 5000), pgaq.resize_ring('r', 100)",
            1901..=2000,
        ),
        ("select pgaq.rewind_ring('r')", "", 1001..=2000),
        ("", "select pgaq.clear_ring('r')", 1901..=2000),
    ] {
        let (db, mut c) = ring("1000");
        c.cycle(1..=1900);
        c.write(1901..=2000);
        c.run(before);
        let mut old = snapshot(db.client(), "repeatable read");
        c.run(after);
        c.read(1000);
        lap(&mut c, 2);
        assert_eq!(old.column::<i32>(BROWSE), numbers(seen), "{before}{after}");
    }
}

#[test]
fn a_transaction_does_not_truncate_what_it_has_read_and_not_committed() {
    let (db, mut c) = ring("200");
    c.write(1..=100);
    c.run("begin");
    c.read(100);
    lap(&mut c, 1);
    let mut look = snapshot(db.client(), "repeatable read");
    c.run("commit");
    assert_eq!(look.column::<i32>(BROWSE), numbers(1..=100));
}

#[test]
fn a_writer_with_an_old_snapshot_must_retry_if_it_would_misjudge_the_room() {
    let write = "select pgaq.enqueue('r', '0')";
    for level in ["repeatable read", "serializable"] {
        let (db, mut c) = shared_ring("10");
        c.write(1..=10);
        snapshot(db.client(), level).refused(FULL, write);

        // The first read is stored in the reader's row, and the second in its journal.
        for _ in 0..2 {
            let mut old = snapshot(db.client(), level);
            c.run("select pgaq.dequeue('r', 1, 'a'), pgaq.dequeue('r', 1, 'b')");
            old.refused(RETRY, write);
            c.run(write);
        }

        c.run("select pgaq.dequeue('r', 10, 'a'), pgaq.dequeue('r', 10, 'b')");
        for change in ["subscribe('r', 'c')", "rewind_ring('r', 'a')"] {
            let mut old = snapshot(db.client(), level);
            c.run(&format!("select pgaq.{change}"));
            old.refused(RETRY, write);
        }
    }
}

#[test]
fn an_old_snapshot_must_retry_after_a_hold_or_a_dropped_reader() {
    let (db, mut c) = shared_ring("10");
    for (change, call) in [
        (
            "hold_ring('r', consumer => 'a')",
            "release_ring('r', consumer => 'a')",
        ),
        ("unsubscribe('r', 'b')", "ring_status('r')"),
    ] {
        let mut old = snapshot(db.client(), "repeatable read");
        c.run(&format!("select pgaq.{change}"));
        old.refused(RETRY, &format!("select pgaq.{call}"));
    }
}

#[test]
fn an_old_snapshot_tells_a_death_from_a_later_success() {
    let (db, mut c) = ring("10, max_attempts => 1");
    let dead = "select payload::int from pgaq.dead_letters('r')";
    c.write(1..=2);
    let mut old = snapshot(db.client(), "repeatable read");
    c.read(1);
    assert!(old.column::<i32>(dead).is_empty());

    c.fail(1);
    let mut old = snapshot(db.client(), "repeatable read");
    assert_eq!(old.column::<i32>(dead), [2]);
    assert_eq!(old.value::<i64>("select pgaq.redrive('r')"), 1);
    old.run("commit");
    assert_eq!(c.attempts(9), ["2@1"]);
}
