use std::thread;

use pgaq_testkit::{Ask, eventually};

use crate::kit::*;

#[test]
fn reading_writing_and_one_reader_are_held_apart() {
    let (_db, mut c) = shared_ring("10");
    c.write(1..=2);
    c.run("select pgaq.hold_ring('r', reading => false)");
    c.refused("AQ003", "select pgaq.enqueue('r', '0')");
    c.run("select pgaq.hold_ring('r', consumer => 'a')");
    c.refused(HELD, "select pgaq.dequeue('r', 1, 'a')");
    assert_eq!(c.read_as("b", 1), [1]);
    assert_eq!(
        c.column::<String>("select concat_ws(' ', writing_held, reading_held, hold_reason) from pgaq.ring_status('r')"),
        ["t t operator", "t f"]
    );
    c.run("select pgaq.release_ring('r'), pgaq.hold_ring('r', writing => false)");
    c.write(3..=3);
    c.refused(HELD, "select pgaq.dequeue('r', 1, 'b')");
    c.run("select pgaq.release_ring('r')");
    assert_eq!(c.read_as("a", 9), [1, 2, 3]);
}

#[test]
fn a_pattern_names_a_group_of_rings() {
    let (_db, mut c) = ring("10");
    c.run("select pgaq.create_ring('pay_eu', 5), pgaq.create_ring('pay_us', 5), pgaq.create_queue('pay_queue')");
    c.refused("AQ006", "select pgaq.hold_ring()");
    assert_eq!(
        c.column::<String>("select pgaq.hold_ring(pattern => 'pay%')"),
        ["pay_eu", "pay_us"]
    );
    c.run("select pgaq.release_ring(pattern => '%us')");
    assert_eq!(
        c.column::<String>("select ring from pgaq.ring_status() where writing_held"),
        ["pay_eu"]
    );
    assert_eq!(
        c.value::<i64>("select count(*) from pgaq.ring_status(pattern => 'pay%')"),
        2
    );
}

#[test]
fn skipping_passes_one_some_or_all_but_no_open_write() {
    let (db, mut c) = ring("20");
    let mut late = db.client();
    late.run("begin; select pgaq.enqueue('r', '1')");
    c.write(2..=9);
    assert_eq!(c.value::<i64>("select pgaq.skip_ring('r')"), 1);
    assert_eq!(c.value::<i64>("select pgaq.skip_ring('r', up_to => 5)"), 3);
    assert_eq!(c.read(1), [6]);
    c.refused("AQ202", "select pgaq.skip_ring('r', up_to => 10)");
    assert_eq!(
        c.value::<i64>("select pgaq.skip_ring('r', everything => true)"),
        3
    );
    assert_eq!(c.value::<i64>("select pgaq.skip_ring('r')"), 0);
    late.run("commit");
    assert_eq!(c.read(9), [1]);
}

#[test]
fn a_rewind_reaches_a_whole_capacity_back() {
    let (_db, mut c) = ring("1024");
    c.cycle(1..=4000);
    c.refused("AQ202", "select pgaq.rewind_ring('r', to_position => 2976)");
    assert_eq!(
        c.value::<i64>("select pgaq.rewind_ring('r', to_position => 4000)"),
        1
    );
    assert_eq!(c.attempts(9), ["4000@1"]);
    assert_eq!(c.value::<i64>("select pgaq.rewind_ring('r')"), 1024);
    c.refused(FULL, "select pgaq.enqueue('r', '0')");
    assert_eq!(c.read(2000), numbers(2977..=4000));
}

#[test]
fn clearing_discards_everything_and_gives_the_disk_back() {
    let (_db, mut c) = ring("1000");
    let empty: i64 = c.value(DISK);
    c.write(1..=700);
    assert_eq!(c.value::<i64>("select pgaq.clear_ring('r')"), 700);
    assert_eq!(c.value::<i64>("select pgaq.rewind_ring('r')"), 0);
    assert_eq!(c.value::<i64>(DISK), empty);
    c.write(1..=1000);
    assert_eq!(c.read(2000), numbers(1..=1000));
}

#[test]
fn resizing_keeps_messages_places_and_wraps() {
    let (_db, mut c) = ring("1000");
    c.cycle(1..=2500);
    c.write(2501..=3400);
    c.refused(FULL, "select pgaq.resize_ring('r', 899)");
    c.run("select pgaq.resize_ring('r', 5000)");
    assert_eq!(
        c.status::<String>("concat_ws(' ', capacity, unread, wraps, oldest_position)"),
        "5000 900 3 2401"
    );
    c.write(3401..=7500);
    c.refused(FULL, "select pgaq.enqueue('r', '0')");
    assert_eq!(c.read(4990), numbers(2501..=7490));
    c.run("select pgaq.resize_ring('r', 10)");
    c.refused(FULL, "select pgaq.enqueue('r', '0')");
    assert_eq!(c.read(99), numbers(7491..=7500));
    assert!(
        c.column::<String>("select problem from pgaq.check_rings()")
            .is_empty()
    );
}

#[test]
fn a_writer_waits_out_a_resize_and_an_older_snapshot_must_retry() {
    let (db, mut c) = ring("1000");
    c.write(1..=600);
    let (mut writer, mut old) = (db.client(), db.client());
    old.run("begin isolation level repeatable read; select 1");
    c.run("begin; select pgaq.resize_ring('r', 9000)");
    let writing = thread::spawn(move || writer.write(601..=601));
    eventually("the writer waits", || {
        c.value("select exists (select from pg_locks where pg_backend_pid() = any(pg_blocking_pids(pid)))")
    });
    c.run("commit");
    writing.join().unwrap();
    old.refused("40001", "select pgaq.enqueue('r', '0')");
    assert_eq!(c.read(999), numbers(1..=601));
}

#[test]
fn clearing_keeps_a_write_that_commits_later() {
    let (db, mut c) = ring("10");
    c.write(1..=2);
    let mut late = db.client();
    late.run("begin; select pgaq.enqueue('r', '3')");
    c.write(4..=5);
    assert_eq!(c.value::<i64>("select pgaq.clear_ring('r')"), 4);
    late.run("commit");
    assert_eq!(c.read(9), [3]);
}

#[test]
fn declaring_a_ring_again_changes_nothing() {
    let (_db, mut c) = ring("10, if_not_exists => true");
    c.write(1..=2);
    c.run("select pgaq.hold_ring('r'); select pgaq.create_queue('q')");
    c.run("select pgaq.create_ring('r', 99, if_not_exists => true)");
    assert_eq!(
        c.status::<String>("concat_ws(' ', capacity, unread, writing_held)"),
        "10 2 t"
    );
    c.refused("AQ002", "select pgaq.create_ring('r', 10)");
    c.refused(
        "AQ002",
        "select pgaq.create_ring('q', 10, if_not_exists => true)",
    );
}
