//! `fair`: tenants take turns.

use pgaq_testkit::{Ask, Db, Server};
use postgres::Client;

use crate::daemon::Daemon;
use crate::kit::{Jobs, NONE, assert_cheap, queue};

/// Enqueues `count` messages whose payload and tenant are this letter.
fn send(client: &mut Client, tenant: char, count: i32, arguments: &str) -> Vec<i64> {
    client.column(&format!(
        "select pgaq.enqueue_batch('q', array_fill('\"{tenant}\"'::jsonb, array[{count}]),
             tenant => '{tenant}' {arguments})"
    ))
}

/// The letters that a function of pgaq gives.
fn letters(client: &mut Client, call: &str) -> String {
    let query = format!("select payload #>> '{{}}' from pgaq.{call}");
    client.column::<String>(&query).concat()
}

fn singly(client: &mut Client, count: usize) -> String {
    (0..count)
        .map(|_| letters(client, "dequeue('q')"))
        .collect()
}

#[test]
fn tenants_take_turns_within_a_priority() {
    let (_db, mut a) = queue(", fair => true");
    send(&mut a, 'a', 4, "");
    send(&mut a, 'b', 2, "");
    a.run("select pgaq.enqueue('q', '\"-\"') from generate_series(1, 3)");
    send(&mut a, 'x', 2, ", priority => -1");
    send(&mut a, 'y', 1, ", priority => -1");
    send(&mut a, 'z', 1, ", priority => 2147483647");
    assert_eq!(letters(&mut a, "browse('q', 100)"), "xyxab-ab-a-az");
    assert_eq!(singly(&mut a, 14), "xyxab-ab-a-az");
}

#[test]
fn single_enqueues_get_the_same_turns_and_checks_as_a_batch() {
    let (db, mut a) = queue(", fair => true");
    let one =
        |tenant: &str| format!("select pgaq.enqueue('q', '\"{tenant}\"', tenant => '{tenant}')");
    for tenant in ["a", "a", "a", "b", "b"] {
        a.run(&one(tenant));
    }
    send(&mut a, 'b', 1, "");
    a.run(&one("a"));
    a.run("select pgaq.enqueue('q', '\"x\"', priority => -1, tenant => 'a')");
    assert_eq!(singly(&mut a, 9), "xabababa");

    a.refused("AQ006", &one(""));
    a.refused("AQ007", &one(&"a".repeat(201)));
    let role = db.role("reader");
    let name = role.name();
    a.run(&format!(
        "select pgaq.grant_queue('q', '{name}', 'dequeue')"
    ));
    role.client().refused("42501", &one("a"));
    a.run("select pgaq.stop_queue('q')");
    a.refused("AQ003", &one("a"));
}

#[test]
fn a_latecomer_neither_waits_behind_a_backlog_nor_jumps_ahead() {
    let (_db, mut a) = queue(", fair => true");
    send(&mut a, 'b', 1, "");
    send(&mut a, 'a', 500, "");
    // A straggler stays at the lane's start.
    let straggler = a.column::<String>("select receipt from pgaq.lease('q', '1 hour')");
    a.run(&format!(
        "select pgaq.nack('q', '{}', delay => '1 hour')",
        straggler[0]
    ));
    assert_eq!(letters(&mut a, "dequeue('q', 200)").len(), 200);

    send(&mut a, 'b', 3, "");
    send(&mut a, 'c', 3, "");
    assert_eq!(singly(&mut a, 11), "abcabcabcaa");
}

#[test]
fn a_stream_of_newcomers_does_not_starve_a_backlog() {
    let (_db, mut a) = queue(", fair => true");
    send(&mut a, 'a', 20, "");
    let mut served = String::new();
    for newcomer in 'b'..='z' {
        send(&mut a, newcomer, 1, "");
        served += &singly(&mut a, 1);
    }
    assert!(served.matches('a').count() >= 5, "{served}");
}

#[test]
fn cancelled_and_delayed_messages_cost_a_tenant_no_turns() {
    let (_db, mut a) = queue(", fair => true");
    send(&mut a, 'a', 50, "");
    send(&mut a, 'b', 50, ", delay => '1 day'");
    let ids = send(&mut a, 'c', 30, "");
    a.run(&format!(
        "select pgaq.cancel('q', id) from unnest(array{ids:?}) id"
    ));
    send(&mut a, 'b', 1, "");
    send(&mut a, 'c', 1, "");
    assert_eq!(singly(&mut a, 4), "abca");
}

#[test]
fn producers_of_one_tenant_do_not_wait_for_each_other() {
    let (db, mut a) = queue(", fair => true");
    let mut b = db.client();
    send(&mut a, 'a', 1, "");
    send(&mut a, 'b', 1, "");
    a.run("begin; set local lock_timeout = '1 ms'");
    b.run("begin isolation level repeatable read; set local lock_timeout = '1 ms'");
    for (first, second) in [('a', 'b'), ('b', 'a')] {
        send(&mut a, first, 2, "");
        send(&mut b, second, 2, "");
    }
    a.run("commit");
    send(&mut b, 'a', 1, "");
    b.run("commit");
    assert_eq!(letters(&mut a, "dequeue('q', 100)").len(), 11);
}

#[test]
fn each_subscriber_has_its_own_turns() {
    let (_db, mut a) = queue(", fair => true, multiple_consumers => true");
    a.run("select pgaq.subscribe('q', 'fast'), pgaq.subscribe('q', 'slow')");
    send(&mut a, 'a', 9, "");
    assert_eq!(letters(&mut a, "dequeue('q', 6, 'fast')"), "aaaaaa");
    send(&mut a, 'b', 2, "");
    assert_eq!(letters(&mut a, "dequeue('q', 99, 'fast')"), "ababa");
    a.run("select pgaq.housekeep('default_exceptions')");
    assert_eq!(letters(&mut a, "dequeue('q', 99, 'slow')"), "ababaaaaaaa");
    assert_eq!(
        a.value::<i64>("select count(*) from pgaq_store.t1_bodies"),
        0
    );
}

#[test]
fn ids_keys_parents_and_conditions_work_with_turns() {
    let (_db, mut a) = queue(", fair => true");
    let ids = send(&mut a, 'a', 120, "");
    send(&mut a, 'k', 2, ", key => 'k'");
    a.run(&format!(
        "select pgaq.enqueue('q', '\"d\"', tenant => 'd', depends_on => '{{{}}}')",
        ids[100]
    ));
    assert_eq!(letters(&mut a, "lease('q', '1 hour', 4)"), "akaa");
    assert_eq!(
        letters(&mut a, &format!("dequeue('q', id => {})", ids[100])),
        "a"
    );
    assert_eq!(singly(&mut a, 1), "d");
    let last = format!(
        "dequeue('q', 9, condition => 'id in ({}, {})')",
        ids[52], ids[119]
    );
    assert_eq!(letters(&mut a, &last), "aa");
}

#[test]
fn attempts_are_counted_across_turns_and_a_redrive_takes_new_ones() {
    let (_db, mut a) = queue(", fair => true, max_attempts => 3");
    send(&mut a, 'a', 40, "");
    send(&mut a, 'b', 40, "");
    for attempt in 1..=3 {
        a.run("begin");
        let attempts = a.column::<i32>("select attempt from pgaq.dequeue('q', 100)");
        assert_eq!(attempts, [attempt; 80]);
        a.run("rollback");
    }
    assert_eq!(a.dead().len(), 80);

    send(&mut a, 'c', 3, "");
    assert_eq!(singly(&mut a, 1), "c");
    assert_eq!(a.value::<i64>("select pgaq.redrive('q')"), 80);
    let served = letters(&mut a, "dequeue('q', 100)");
    assert_eq!((served.len(), &served[..7]), (82, "cababca"));
}

#[test]
fn a_route_carries_a_fair_queues_messages() {
    let (db, mut a) = queue(", fair => true, multiple_consumers => true");
    a.run("select pgaq.create_queue('far'); select pgaq.propagate('q', 'far')");
    send(&mut a, 'a', 3, "");
    send(&mut a, 'b', 2, "");
    let _daemon = Daemon::start([db.config()]);
    a.until("select count(*) = 5 from pgaq.messages('far')");
}

#[test]
fn a_large_backlog_is_estimated_well() {
    let (_db, mut a) = queue(", fair => true");
    send(&mut a, 'a', 10_000, "");
    send(&mut a, 'b', 2000, "");
    let ready: i64 = a.value("select ready from pgaq.queue_stats('q', count_limit => 100)");
    assert!((10_000..15_000).contains(&ready), "{ready}");
}

#[test]
fn messages_from_before_a_change_of_fair_are_all_delivered() {
    let (_db, mut a) = queue("");
    send(&mut a, 'a', 2, "");
    a.run("select pgaq.alter_queue('q', fair => true)");
    send(&mut a, 'b', 2, "");
    send(&mut a, 'c', 2, "");
    assert_eq!(singly(&mut a, 3), "aab");
    a.run("select pgaq.alter_queue('q', fair => false)");
    send(&mut a, 'd', 2, "");
    assert_eq!(singly(&mut a, 6), "ddcbc");
}

#[test]
fn turns_cost_no_more_behind_dead_rows() {
    let server = Server::builder().start().unwrap();
    let db = Db::on(&server);
    let (mut a, mut old) = (db.client(), db.client());
    a.run("select pgaq.create_queue('q', fair => true)");
    old.run("begin isolation level repeatable read; select 1");
    send(&mut a, 'a', 10_000, "");
    send(&mut a, 'b', 10_000, "");
    for _ in 0..2 {
        letters(&mut a, "dequeue('q', 9000)");
    }
    a.run("select pg_sleep(0.06)"); // The cursor is renewed when it is 50 ms old.
    assert_cheap(&mut a, "dequeue('q')");
    assert_cheap(&mut a, "enqueue('q', '1', tenant => 'a')");
    assert_cheap(&mut a, "enqueue('q', '1', tenant => random()::text)");
}

#[test]
fn a_purge_leaves_no_turns_or_places_behind() {
    let (_db, mut a) = queue(", fair => true, max_running => 1");
    send(&mut a, 'a', 100, "");
    letters(&mut a, "lease('q', '1 hour')");
    a.run("select pgaq.purge_queue('q'); select pgaq.housekeep('default_exceptions')");
    for table in ["last_turns", "fronts", "leased_places"] {
        let rows = format!("select count(*) from pgaq_private.{table}");
        assert_eq!(a.value::<i64>(&rows), 0, "{table}");
    }
    assert_eq!(a.take(), NONE);
    send(&mut a, 'b', 1, "");
    assert_eq!(singly(&mut a, 1), "b");
}
