//! A new subscriber that starts in the past.

use pgaq_testkit::{Ask, Db, size};
use postgres::Client;

use crate::kit::{Jobs, NONE, queue};

const REPLAY: &str = "select pgaq.subscribe('q', 'new', since => '-infinity')";

/// A queue with retention and the subscribers `a` and `b`.
fn topic() -> (Db, Client) {
    let (db, mut client) = queue(", multiple_consumers => true, retention => '1 hour'");
    client.run("select pgaq.subscribe('q', 'a'), pgaq.subscribe('q', 'b')");
    (db, client)
}

fn take(client: &mut Client, consumer: &str) -> Vec<i32> {
    client.numbers(&format!("dequeue('q', 10000, '{consumer}')"))
}

#[test]
fn it_gets_each_message_from_that_time_once_whatever_the_others_have_done() {
    let (_db, mut a) = topic();
    a.send(1, "");
    let since: String = a.value("select clock_timestamp()::text");
    let ids: Vec<i64> = (2..=5)
        .map(|n| a.send(n, ", headers => '{\"h\": 1}'"))
        .collect();
    a.run(
        "select pgaq.dequeue('q', 3, 'a'); select pgaq.dequeue('q', 2, 'b');
         select pgaq.lease('q', '1 hour', 9, 'a'); select pgaq.lease('q', '1 hour', 9, 'b')",
    );
    let subscribe =
        format!("select pgaq.subscribe('q', 'new', since => '{since}', if_not_exists => true)");
    a.run(&subscribe);
    a.run(&subscribe);
    a.run(
        "select pgaq.unsubscribe('q', 'a'), pgaq.unsubscribe('q', 'b'); select pgaq.housekeep('q')",
    );
    let whole = "select id from pgaq.dequeue('q', 9, 'new') where attempt = 1 and headers ? 'h' and payload::int > 1";
    assert_eq!(a.column::<i64>(whole), ids);
}

#[test]
fn a_copy_keeps_its_key_its_delay_and_its_parents_and_an_expired_one_is_left_out() {
    let (_db, mut a) = topic();
    a.send(1, ", key => 'k'");
    a.send(2, ", key => 'k', priority => -1");
    assert_eq!(take(&mut a, "a"), [1]);
    let delayed = a.send(3, ", delay => '1 hour'");
    a.send(4, &format!(", depends_on => '{{{delayed}}}'"));
    a.send(5, ", expiration => '1 microsecond'");
    a.run(REPLAY);
    assert_eq!(take(&mut a, "new"), [1]);
    assert_eq!(take(&mut a, "new"), [2]);
    assert_eq!(take(&mut a, "new"), NONE);
    let dead = "select count(*) from pgaq.dead_letters('q') where consumer = 'new'";
    assert_eq!(a.value::<i64>(dead), 0);
    a.run(&format!("select pgaq.expedite('q', {delayed})"));
    for consumer in ["a", "b"] {
        assert!(take(&mut a, consumer).contains(&3));
    }
    assert_eq!(take(&mut a, "new"), [3]);
    assert_eq!(take(&mut a, "new"), [4]);
}

#[test]
fn a_message_for_named_recipients_stays_theirs_for_as_long_as_it_is_kept() {
    let (_db, mut a) = topic();
    a.send(1, ", recipients => '{a}'");
    assert_eq!(take(&mut a, "a"), [1]);
    a.send(2, ", recipients => '{a}'");
    a.send(3, ", recipients => '{new}'");
    a.send(4, "");
    let remembered = "select count(*) from pgaq_private.addressed";
    a.run("select pgaq_private.sweep_addressed() from generate_series(1, 20)");
    a.run(REPLAY);
    assert_eq!(take(&mut a, "new"), [3, 4]);
    a.run("select pgaq.purge_queue('q')");
    a.until(&format!(
        "select pgaq_private.sweep_addressed() >= 0 and ({remembered}) = 0"
    ));
}

#[test]
fn several_batches_pass_the_rule_and_arrive_in_order() {
    let (_db, mut a) = topic();
    let count = size(2_400, 10_000);
    a.run(&format!(
        "select pgaq.enqueue_batch('q', array(select to_jsonb(generate_series(1, {count}))));
         select pgaq.dequeue('q', 1500, 'b');
         select pgaq.subscribe('q', 'new', 'payload::int % 2 = 0', 'to_jsonb(payload::int / 2)', since => '-infinity')"
    ));
    assert_eq!(take(&mut a, "new"), Vec::from_iter(1..=count / 2));
}

#[test]
fn tenants_take_turns_in_a_replay_too() {
    let (_db, mut a) = topic();
    a.run("select pgaq.alter_queue('q', fair => true)");
    for number in 1..=5 {
        a.send(number, &format!(", tenant => '{}'", number / 4));
    }
    assert_eq!(take(&mut a, "a").len(), 5);
    a.run(REPLAY);
    assert_eq!(take(&mut a, "new"), [1, 4, 2, 5, 3]);
}

#[test]
fn no_message_falls_between_the_replay_and_the_subscription() {
    let (db, mut a) = topic();
    let (mut early, mut late, mut old, mut subscriber) =
        (db.client(), db.client(), db.client(), db.client());
    old.run("begin isolation level repeatable read; select 1");
    early.run("begin; select pgaq.enqueue('q', '1')");
    std::thread::scope(|scope| {
        scope.spawn(|| subscriber.run(&format!("begin; {REPLAY}")));
        a.until_one_waits();
        early.run("commit");
    });
    std::thread::scope(|scope| {
        scope.spawn(|| late.send(2, ""));
        scope.spawn(|| old.refused("40001", "select pgaq.enqueue('q', '3')"));
        a.until(
            "select count(*) = 2 from pg_locks l join pg_database d on d.oid = l.database
             where not granted and datname = current_database()",
        );
        subscriber.run("commit");
    });
    assert_eq!(take(&mut a, "new"), [1, 2]);
}

#[test]
fn what_cannot_be_replayed_is_refused_by_name() {
    let (_db, mut a) = topic();
    a.run(
        "select pgaq.create_queue('forgetful', multiple_consumers => true),
           pgaq.create_ring('ring', 1000, multiple_consumers => true)",
    );
    for (isolation, queue, since, code) in [
        ("read committed", "forgetful", "yesterday", "AQ016"),
        ("read committed", "ring", "yesterday", "AQ016"),
        ("read committed", "q", "infinity", "AQ006"),
        ("repeatable read", "q", "yesterday", "AQ018"),
    ] {
        a.run(&format!(
            "set default_transaction_isolation = '{isolation}'"
        ));
        let error = a.refused(
            code,
            &format!("select pgaq.subscribe('{queue}', 'new', since => '{since}')"),
        );
        assert!(error.message().contains("since"), "{error}");
    }
}
