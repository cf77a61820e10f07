//! What a call does not touch must not make it dearer, and what a cursor remembers to that end must
//! never hide a message. Work is counted in buffers.

use pgaq_testkit::{Ask, Db, Server, eventually_some};
use postgres::Client;

use crate::kit::{FEW, Jobs, NONE, assert_cheap, buffers, queue, send_many};

/// Gives `keys` keys a head with this delay, and the message -1 behind it. Returns the heads' ids.
fn sleeping_keys(client: &mut Client, keys: i32, delay: &str) -> Vec<i64> {
    let heads = send_many(
        client,
        keys,
        &format!(", key => n::text, delay => '{delay}'"),
    );
    client.run(&format!(
        "select pgaq.enqueue('q', '-1', key => n::text) from generate_series(1, {keys}) n"
    ));
    heads
}

/// A server whose oldest snapshot sees everything that the test deletes.
fn under_an_old_snapshot(test: impl FnOnce(&mut Client)) {
    let server = Server::builder().start().unwrap();
    let db = Db::on(&server);
    let (mut client, mut old) = (db.client(), db.client());
    client.run("select pgaq.create_queue('q')");
    old.run("begin isolation level repeatable read; select 1");
    test(&mut client);
}

#[test]
fn sleeping_keys_cost_nothing_also_from_the_floor() {
    let (db, mut a) = queue("");
    sleeping_keys(&mut a, 1000, "1 hour");
    assert_cheap(&mut a, "dequeue('q')");

    db.client().run("select pgaq.housekeep('q')");
    a.run("reset all");
    let newcomer = buffers(&mut a, "select pgaq.dequeue('q')");
    assert!(newcomer < FEW, "{newcomer} buffers");
}

#[test]
fn a_sleeping_key_wakes_when_its_head_goes_early() {
    let (db, mut a) = queue("");
    let mut other = db.client();
    let heads = sleeping_keys(&mut a, 600, "1 hour");
    other.run("select pgaq.housekeep('q')");
    assert_cheap(&mut a, "dequeue('q')");

    other.run(&format!("begin; select pgaq.cancel('q', {})", heads[0]));
    assert_eq!(a.take(), NONE);
    other.run("commit");
    assert_eq!(a.take(), [-1]);

    // This connection never sees the head that was expedited.
    other.run(&format!("select pgaq.expedite('q', {})", heads[1]));
    assert_eq!(other.take(), [2]);
    assert_eq!(a.take(), [-1]);

    // So many wakeups are swept into one, before the cursor or the floor has seen them.
    other.run(&format!(
        "select pgaq.cancel('q', id) from unnest(array{:?}) id",
        &heads[2..]
    ));
    other.run("select pgaq.housekeep('default_exceptions')");
    let wakeups = "select count(*) from pgaq_private.key_wakeups";
    assert_eq!(a.value::<i64>(wakeups), 1);
    assert_eq!(a.numbers("dequeue('q', 300)").len(), 300);
    assert_eq!(db.client().numbers("dequeue('q', 300)").len(), 298);
}

#[test]
fn a_sleeping_key_wakes_when_its_time_comes_although_another_takes_its_head() {
    let (db, mut a) = queue("");
    let mut other = db.client();
    let heads = sleeping_keys(&mut a, 40, "3 s");
    assert_eq!(a.take(), NONE);
    let by_id = format!("dequeue('q', id => {})", heads[0]);
    eventually_some("the head to come due", || other.numbers(&by_id).pop());
    let taken = a.take();
    assert_eq!((taken.len(), taken.last()), (40, Some(&-1)));
}

#[test]
fn finished_parents_are_not_looked_up_again() {
    let (_db, mut a) = queue("");
    a.run(
        "select pgaq.create_queue('up');
         select pgaq.enqueue('q', '7', depends_on => array(
             select pgaq.enqueue_batch('up', array_fill('1'::jsonb, array[1000]))))",
    );
    let oldest = a.jobs("lease('up', '1 hour')").remove(0);
    assert_eq!(a.numbers("dequeue('up', 1000)").len(), 999);
    assert_cheap(&mut a, "dequeue('q')");
    a.run(&format!("select pgaq.ack('up', '{}')", oldest.receipt));
    assert_eq!(a.take(), [7]);
}

#[test]
fn blocked_dependents_are_passed_once_while_other_graphs_come_and_go() {
    for key in ["", ", key => n::text"] {
        let (_db, mut a) = queue("");
        a.run("select pgaq.create_queue('up')");
        let parent: i64 = a.value("select pgaq.enqueue('up', '0')");
        send_many(
            &mut a,
            1000,
            &format!(", depends_on => '{{{parent}}}' {key}"),
        );
        assert_cheap(&mut a, "dequeue('q')");

        let small = a.send(-1, "");
        a.send(-2, &format!(", depends_on => '{{{small}}}'"));
        assert_eq!(a.take(), [-1]);
        let next = buffers(&mut a, "select pgaq.dequeue('q', 100)");
        assert!(next < 2 * FEW, "{next} buffers");
        assert_eq!(a.states().len(), 1000);

        a.run("select pgaq.dequeue('up')");
        assert_eq!(a.take(), Vec::from_iter(1..=100));
    }
}

#[test]
fn dependents_that_have_lost_their_parent_take_no_key_locks() {
    let (_db, mut a) = queue("");
    let parent = a.send(0, "");
    let doomed = format!(", key => n::text, depends_on => '{{{parent}}}'");
    send_many(&mut a, 1200, &doomed);
    a.run(&format!("select pgaq.cancel('q', {parent})"));
    a.send(-1, ", key => '1200'");

    a.run("begin");
    assert_eq!(a.numbers("dequeue('q', 500)"), [-1]);
    let key_locks = "select count(*) from pg_locks
        where locktype = 'advisory' and objsubid = 1 and pid = pg_backend_pid()";
    assert_eq!(a.value::<i64>(key_locks), 1);
    a.run("commit");
    let dead = "select count(*) from pgaq.dead_letters('q', 2000) where reason = 'dependency'";
    assert_eq!(a.value::<i64>(dead), 1200);
}

#[test]
fn a_batch_with_a_condition_has_no_more_keys_than_any_other() {
    let (_db, mut a) = queue("");
    send_many(&mut a, 600, ", key => n::text");
    let call = "dequeue('q', 1000, condition => 'true')";
    assert_eq!(a.numbers(call), Vec::from_iter(1..=500));
    assert_eq!(a.numbers(call), Vec::from_iter(501..=600));
}

#[test]
fn a_straggler_does_not_make_a_hot_key_walk_its_dead_rows() {
    under_an_old_snapshot(|a| {
        let straggler = a.send(-1, ", key => 'other', delay => '1 day'");
        let mut late = Vec::new();
        for _ in 0..2 {
            late.push(a.send(-2, ", key => 'later', delay => '1 day'"));
            send_many(a, 10_000, ", key => 'hot'");
            a.run("delete from pgaq_store.t1_deliveries where key = 'hot'");
        }
        send_many(a, 6, ", key => 'hot'");
        assert_cheap(a, "dequeue('q')");

        a.send(-3, ", key => 'later'");
        assert_eq!(a.take(), [6]);
        for id in [straggler, late[1]] {
            a.run(&format!("select pgaq.expedite('q', {id})"));
        }
        assert_eq!(a.take(), [-1]);
        a.run(&format!("select pgaq.cancel('q', {})", late[0]));
        assert_eq!([a.take(), a.take()], [[-2], [-3]]);
    });
}

#[test]
fn selective_dequeues_do_not_walk_dead_rows() {
    under_an_old_snapshot(|a| {
        a.send(-1, ", correlation => 'us'");
        for _ in 0..2 {
            send_many(a, 10_000, ", correlation => 'eu'");
            a.run(
                "select count(*) from pgaq.ack_batch('q', array(
                     select receipt from pgaq.lease('q', '1 hour', 10000, correlation => 'eu')))",
            );
        }
        send_many(a, 10, ", correlation => 'eu'");
        assert_cheap(a, "dequeue('q', correlation => 'eu')");
        assert_cheap(a, "dequeue('q', correlation => 'e%')");
        assert_cheap(a, "dequeue('q', id => pgaq.enqueue('q', '0'))");

        send_many(a, 10_000, ", key => 'k'");
        a.run("delete from pgaq_store.t1_deliveries where key = 'k'");
        let by_id = |id| format!("select pgaq.dequeue('q', id => {id})");
        let ids = send_many(a, 5, ", key => 'k'").into_iter();
        let least = ids.map(|id| buffers(a, &by_id(id))).min().unwrap();
        assert!(least < FEW, "{least} buffers");
        assert_eq!(a.take(), [-1]);
    });
}

#[test]
fn a_poller_that_always_rolls_back_passes_delayed_messages_once() {
    let (db, mut a) = queue("");
    for _ in 0..5 {
        send_many(&mut a, 10_000, ", delay => '1 day'");
    }
    let mut poll = || {
        a.run("begin");
        let touched = buffers(&mut a, "select pgaq.dequeue('q')");
        a.run("rollback");
        touched
    };
    let least = (0..5).map(|_| poll()).min().unwrap();
    assert!(least < FEW, "{least} buffers");

    db.client().send(1, ", priority => -1");
    for _ in 0..2 {
        a.run("begin");
        assert_eq!(a.take(), [1]);
        a.run("rollback");
    }
}

#[test]
fn has_unfinished_does_not_read_delayed_messages() {
    let (_db, mut a) = queue("");
    for _ in 0..2 {
        send_many(&mut a, 10_000, ", delay => '1 day'");
    }
    assert_cheap(&mut a, "has_unfinished('q')");
    assert!(!a.value::<bool>("select pgaq.has_unfinished('q')"));
    a.send(1, "");
    let job = a.lease("1 hour");
    a.redeem("nack", &job, ", delay => '2 days'");
    assert!(a.value::<bool>("select pgaq.has_unfinished('q')"));
}

#[test]
fn empty_queues_cost_neither_a_dependent_nor_the_daemon() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.create_queue('q' || n) from generate_series(1, 300) n");
    let finished = a.send(1, "");
    assert_eq!(a.take(), [1]);
    let dependent = format!("enqueue('q', '2', depends_on => '{{{finished}}}')");
    assert_cheap(&mut a, &dependent);
    assert_eq!(a.take(), [2; 5]);

    let pending: i64 = a.value("select pgaq.enqueue('q77', '3')");
    a.send(4, &format!(", depends_on => '{{{pending}}}'"));
    assert_eq!(a.take(), NONE);
    let kept: Vec<String> = a.column("select pgaq_gate.queues_to_keep()");
    assert_eq!(kept.len(), 103);
    for queue in ["q", "q77", "default_exceptions"] {
        assert!(kept.iter().any(|name| name == queue), "{queue}");
    }
}
