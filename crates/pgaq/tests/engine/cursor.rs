//! The cursor must lose no message, and must keep a dequeue's work small. Work is counted in
//! buffers, which a busy machine does not change.

use pgaq_testkit::Server;

use crate::*;

/// A few dozen are needed, and a scan of any of these tables takes several hundred.
const FEW: i64 = 120;

/// Says that the queue is empty for good.
const BLIND_CURSOR: &str = "select set_config('pgaq.cursor_' || lane, row('{}', '{}', null, null, null, 1e12, 1e12)::text, false) from pgaq_private.queues where name = 'q'";
/// A real one closes with time, and when another test's transaction ends.
const OPEN_WINDOW: &str = "select set_config('pgaq.window_' || lane, '(1e12,0,1e9,0,,%)', false) from pgaq_private.queues where name = 'q'";

/// The least that one of a few runs touches: the first six also plan, and any may renew a cursor.
fn buffers(client: &mut Client, mut prepare: impl FnMut(&mut Client), call: &str) -> i64 {
    let explain = format!("explain (analyze, buffers, format json) select * from pgaq.{call}");
    let mut run = |_| {
        prepare(client);
        let plan = &client.value::<serde_json::Value>(&explain)[0]["Plan"];
        plan["Shared Hit Blocks"].as_i64().unwrap() + plan["Shared Read Blocks"].as_i64().unwrap()
    };
    (0..10).map(&mut run).min().unwrap()
}

#[track_caller]
fn assert_cheap(client: &mut Client) {
    for call in ["dequeue('q')", "dequeue('q', 2)"] {
        let touched = buffers(client, |client| _ = client.put(0), call);
        assert!(touched < FEW, "{call} touched {touched} buffers");
    }
}

fn fill(client: &mut Client, arguments: &str) {
    client.run(&format!("select count(*) from generate_series(1, 3) n, pgaq.enqueue_batch('q', array_fill(to_jsonb(n * 0), '{{10000}}') {arguments})"));
}

/// Gives the connection whose snapshot keeps the dead rows.
fn litter(db: &Db, client: &mut Client) -> Client {
    fill(client, "");
    let mut old = db.client();
    old.run("begin isolation level repeatable read; select 1");
    while !client.take(10_000).is_empty() {}
    old
}

#[test]
fn a_late_commit_is_not_skipped() {
    let (db, mut a) = queue("");
    let mut late = db.client();
    late.run("begin");
    late.put(1);
    for n in 2..9 {
        a.put(n);
        assert_eq!(a.take(1), [n]);
    }
    a.put(9);
    late.run("commit");
    assert_eq!([a.take(1), a.take(1)], [[1], [9]]);
}

#[test]
fn a_message_that_another_rolls_back_is_found_behind_the_cursor() {
    let (db, mut a) = queue("");
    let mut b = db.client();
    a.run("select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 1000) n");
    b.run("begin; select pgaq.dequeue('q')");
    assert_eq!(a.take(900).len(), 900);
    b.run("rollback");
    assert_eq!(a.take(1), [1]);
}

#[test]
fn a_new_connection_starts_from_the_floor_and_misses_nothing_before_it() {
    let (db, mut a) = queue("");
    let (mut late, mut holder) = (db.client(), db.client());
    late.run("begin");
    late.put(1);
    (2..=9).for_each(|n| _ = a.put(n));
    holder.run("begin; select pgaq.dequeue('q')");
    a.run("select pgaq.enqueue('q', '0', priority => -1, delay => '1 hour'); select pgaq.housekeep('q')");
    let first_of_a_connection = || db.client().take(1);

    assert_eq!(first_of_a_connection(), [3]);
    a.run("select pgaq.enqueue('q', '10', priority => -1)");
    assert_eq!(first_of_a_connection(), [10]);
    late.run("commit");
    assert_eq!(first_of_a_connection(), [1]);
    holder.run("rollback");
    assert_eq!(first_of_a_connection(), [2]);
    a.run("select pgaq.housekeep('q'); select pgaq.expedite('q', id) from pgaq.messages('q') where payload = '0'");
    assert_eq!(first_of_a_connection(), [0]);
}

#[test]
fn dead_rows_are_not_scanned() {
    let (db, mut a) = queue("");
    let _old = litter(&db, &mut a);
    assert_cheap(&mut a);
}

#[test]
fn a_lost_cursor_starts_from_the_floor() {
    let (db, mut a) = queue("");
    let _old = litter(&db, &mut a);
    a.run("select pgaq.housekeep('q')");
    let touched = buffers(&mut a, |a| a.run("reset all"), "dequeue('q')");
    assert!(touched < FEW, "{touched} buffers");
}

#[test]
fn a_connection_that_serves_many_queues_keeps_cursors_where_they_pay() {
    let (db, mut a) = queue("");
    let each = "from generate_series(1, 200) n";
    a.run(&format!("select pgaq.create_queue('q' || n) {each}"));
    for round in 1..=2 {
        a.run(&format!(
            "select pgaq.enqueue('q' || n, to_jsonb(n + {round})) {each}"
        ));
        let right = format!(
            "select count(*) {each}, pgaq.dequeue('q' || n) where payload::int = n + {round}"
        );
        assert_eq!(a.value::<i64>(&right), 200);
    }
    let cursors =
        "select count(current_setting('pgaq.cursor_' || lane, true)) from pgaq_private.queues";
    assert!((32..200).contains(&a.value::<i64>(cursors)));

    let _old = [(); 4].map(|()| litter(&db, &mut db.client()));
    a.run("delete from pgaq_private.floors");
    assert_cheap(&mut a);
}

#[test]
fn a_single_dequeue_on_a_connection_with_many_cursors_needs_none_and_keeps_the_rules() {
    let (db, mut a) = queue("");
    let crowded = |mut client: Client| {
        client.run("set pgaq.cursors = 32");
        client
    };
    a.put(2);
    a.put_with(1, "priority => -1");
    a.put_with(0, "priority => -2, delay => '1 h'");
    crowded(db.role("stranger").client()).refused("42501", "select pgaq.dequeue('q')");

    // The general path would believe this floor.
    a.run("select pgaq_private.raise_floor(lane, row('{}', '{}', null, null, null, 1e12, 1e12)) from pgaq_private.queues where name = 'q'");
    assert_eq!(crowded(db.client()).take(2), NONE);
    assert_eq!(crowded(db.client()).take(1), [1]);
    a.run("delete from pgaq_private.floors");
    assert_eq!(crowded(db.client()).fail(), Some(1));
    assert_eq!(crowded(db.client()).fail(), Some(2));
    assert_eq!(a.take(1), [2]);

    a.put_with(3, "key => 'k'");
    a.put_with(4, "key => 'k'");
    a.run("begin");
    assert_eq!(a.take(1), [3]);
    assert_eq!(crowded(db.client()).take(1), NONE);
}

#[test]
fn a_forged_cursor_harms_only_its_own_connection() {
    let (db, mut a) = queue("");
    a.put(1);
    a.run(BLIND_CURSOR);
    assert_eq!(a.take(2), NONE);
    a.run("select pgaq.housekeep('q')");
    assert_eq!(db.client().take(2), [1]);
}

#[test]
fn a_single_dequeue_goes_through_an_open_window_and_not_the_cursor() {
    let (_db, mut a) = queue("");
    a.put(1);
    a.put(2);
    assert_eq!(a.take(1), [1]);
    let window =
        "select current_setting('pgaq.window_' || lane) from pgaq_private.queues where name = 'q'";
    assert_ne!(a.value::<String>(window), "");
    a.run(BLIND_CURSOR);
    assert_eq!(a.take(2), NONE);
    a.run(OPEN_WINDOW);
    assert_eq!(a.take(1), [2]);
}

#[test]
fn the_short_way_out_delivers_a_failed_message_that_it_has_locked() {
    let (_db, mut a) = queue("");
    a.put(1);
    assert_eq!(a.fail(), Some(1));
    a.run(OPEN_WINDOW);
    let attempts = "select attempt from unnest(pgaq_gate.dequeue_plain('q'))";
    assert_eq!(a.column::<i32>(attempts), [2]);
}

#[test]
fn an_open_bulk_load_is_not_scanned() {
    let (db, mut a) = queue("");
    let mut loader = db.client();
    loader.run("begin");
    fill(&mut loader, "");
    a.take(1);
    a.run("select pg_sleep(0.06)"); // a window's life
    a.take(1);
    assert_cheap(&mut a);
}

#[test]
fn delayed_rows_are_not_scanned() {
    let (_db, mut a) = queue("");
    fill(&mut a, ", delay => '1 hour'");
    assert_cheap(&mut a);
}

#[test]
fn a_thousand_priorities_and_sparse_ids_cost_no_more() {
    let (_db, mut a) = queue("");
    assert_eq!(a.take(1), NONE);
    a.run(
        "select pgaq.enqueue('q', '0', n % 1000), setval('pgaq_private.message_ids', n * 1000000::bigint + 5)
         from generate_series(1, 10000) n",
    );
    assert_cheap(&mut a);
}

#[test]
fn rows_with_transaction_ids_from_another_cluster_are_delivered_cheaply() {
    for txid in ["3", "1e15"] {
        let (_db, mut a) = queue("");
        fill(&mut a, "");
        a.run(&format!(
            "update pgaq_store.t1_deliveries set txid = {txid} where txid is not null"
        ));
        assert_eq!(a.take(1), [0]);
        assert_cheap(&mut a);
    }
}

#[test]
fn plans_made_on_empty_statistics_stay_cheap() {
    let (_db, mut a) = queue("");
    a.run("alter table pgaq_store.t1_deliveries set (autovacuum_enabled = off); analyze");
    let calls = [
        "dequeue('q')",
        "dequeue('q', 3)",
        "dequeue('q', id => 20000)",
        "dequeue('q', correlation => 'x')",
        "browse('q')",
        "lease('q', '1 h')",
    ];
    for call in calls {
        buffers(&mut a, |a| _ = a.put(0), call);
    }
    fill(&mut a, "");
    for call in calls {
        let touched = buffers(&mut a, |_| {}, call);
        assert!(touched < FEW, "{call} touched {touched} buffers");
    }
}

#[test]
fn enqueues_and_dequeues_can_be_prepared() {
    let server = Server::builder()
        .setting("max_prepared_transactions", 2)
        .start()
        .unwrap();
    let db = Db::on(&server);
    let (mut a, mut idle) = (db.client(), db.client());
    a.run("select pgaq.create_queue('q')");
    idle.run("select pgaq.set_idle('q', true)");
    a.run("begin; select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 900) n; prepare transaction 'in'");
    assert_eq!(a.take(1), NONE);
    a.run("commit prepared 'in'");

    a.run("begin");
    assert_eq!([a.take(400), a.take(400)].concat().len(), 800);
    a.run("prepare transaction 'out'");
    server.crash().and_then(|()| server.restart()).unwrap();
    let mut a = db.client();
    assert_eq!(a.take(1), [801]);
    a.run("rollback prepared 'out'");

    a.run("begin");
    assert_eq!([a.take(400), a.take(400)].concat().len(), 800);
    a.run("prepare transaction 'out'");
    a.run("rollback prepared 'out'");
    assert_eq!(a.take(1), [1]);
}

#[test]
fn a_call_about_one_message_does_not_read_the_backlog() {
    let (_db, mut a) = queue("");
    fill(&mut a, "");
    for call in [
        "cancel('q', #)",
        "expedite('q', #)",
        "record_failure('q', #, 'why')",
        "messages('q', only_id => #)",
        "dequeue('q', id => #)",
    ] {
        let call = call.replace('#', "pgaq.enqueue('q', '1', delay => '1 hour')");
        let touched = buffers(&mut a, |_| {}, &call);
        assert!(touched < FEW, "{call} touched {touched} buffers");
    }
}
