use crate::*;

fn topic(arguments: &str) -> (Db, Client) {
    let (db, mut a) = queue(&format!("multiple_consumers => true {arguments}"));
    a.run("select pgaq.subscribe('q', 'a'), pgaq.subscribe('q', 'b')");
    (db, a)
}

fn take(client: &mut Client, consumer: &str) -> Vec<i32> {
    client.column(&format!(
        "select payload::int from pgaq.dequeue('q', 99, '{consumer}')"
    ))
}

/// How many copies of a payload are on disk.
fn stored(client: &mut Client) -> i64 {
    client.value("select (select count(payload) from pgaq_store.t1_bodies) + (select count(payload) from pgaq_store.t1_deliveries)")
}

#[test]
fn each_subscriber_gets_every_later_message_once() {
    let (_db, mut a) = topic("");
    a.put(1);
    a.run("select pgaq.subscribe('q', 'late'); select pgaq.enqueue_batch('q', '{2,3}')");
    assert_eq!(take(&mut a, "a"), [1, 2, 3]);
    assert_eq!(take(&mut a, "a"), NONE);
    assert_eq!(take(&mut a, "b"), [1, 2, 3]);
    assert_eq!(take(&mut a, "late"), [2, 3]);
    a.refused("AQ012", "select pgaq.dequeue('q')");
    a.refused("AQ013", "select pgaq.dequeue('q', consumer => 'nobody')");
    a.refused("AQ014", "select pgaq.subscribe('q', 'a')");
}

#[test]
fn the_payload_is_stored_once_and_goes_with_the_last_recipient() {
    let (_db, mut a) = topic("");
    a.put(1);
    assert_eq!(stored(&mut a), 1);
    take(&mut a, "a");
    assert_eq!(stored(&mut a), 1);
    take(&mut a, "b");
    assert_eq!(stored(&mut a), 0);
}

#[test]
fn housekeeping_reclaims_a_payload_whose_last_recipients_finished_at_once() {
    let (db, mut a) = topic("");
    a.put(1);
    a.run("begin");
    assert_eq!([take(&mut a, "a"), take(&mut db.client(), "b")], [[1], [1]]);
    a.run("commit; select pgaq.housekeep('default_exceptions')");
    assert_eq!(stored(&mut a), 0);
}

#[test]
fn a_recipient_list_replaces_the_subscribers() {
    let (_db, mut a) = topic("");
    a.put_with(1, "recipients => '{b,guest,b}'");
    a.put(2);
    assert_eq!(
        [take(&mut a, "a"), take(&mut a, "b"), take(&mut a, "guest")],
        [vec![2], vec![1, 2], vec![1]]
    );
}

#[test]
fn no_recipient_is_an_error_unless_the_queue_discards() {
    let (_db, mut a) = queue("multiple_consumers => true");
    a.refused("AQ011", "select pgaq.enqueue('q', '1')");
    a.run("select pgaq.alter_queue('q', discard_unrouted => true)");
    a.put(1);
    assert_eq!(stored(&mut a), 0);
}

#[test]
fn rules_choose_and_transformations_change_what_a_subscriber_gets() {
    let (_db, mut a) = topic("");
    a.run("select pgaq.subscribe('q', 'odd', rule => 'payload::int % 2 = 1 and priority = 0', transformation => 'payload::int * 10')");
    a.run("select pgaq.enqueue_batch('q', '{1,2,3}')");
    assert_eq!(
        a.column::<i32>("select payload::int from pgaq.browse('q', 9, 'a')"),
        [1, 2, 3]
    );
    assert_eq!(take(&mut a, "odd"), [10, 30]);
    for rule in [
        "nonsense = 1",
        "priority +",
        "priority",
        "true); drop table x; --",
    ] {
        a.refused(
            "AQ017",
            &format!("select pgaq.subscribe('q', 'bad', rule => '{rule}')"),
        );
    }
}

#[test]
fn attempts_dead_letters_and_redrive_are_each_subscribers_own() {
    let (_db, mut a) = topic(", max_attempts => 1");
    a.put(1);
    a.run("begin; select pgaq.dequeue('q', consumer => 'a'); rollback");
    assert_eq!(
        a.column::<String>("select consumer from pgaq.dead_letters('q')"),
        ["a"]
    );
    assert_eq!(take(&mut a, "b"), [1]);
    a.run("select pgaq.redrive('q')");
    assert_eq!([take(&mut a, "a"), take(&mut a, "b")], [vec![1], vec![]]);
}

#[test]
fn unsubscribing_drops_what_was_pending() {
    let (_db, mut a) = topic("");
    a.put(1);
    a.run("select pgaq.unsubscribe('q', 'a'); select pgaq.subscribe('q', 'a')");
    assert_eq!([take(&mut a, "a"), take(&mut a, "b")], [vec![], vec![1]]);
    a.run("select pgaq.housekeep('default_exceptions')");
    assert_eq!(stored(&mut a), 0);
}

#[test]
fn a_delivery_costs_little_more_among_many_subscribers() {
    let buffers_a_delivery = |subscribers: i64| {
        let (_db, mut a) = queue("multiple_consumers => true");
        let each = format!("from generate_series(1, {subscribers}) n");
        a.run(&format!("select pgaq.subscribe('q', n::text) {each}"));
        a.put(1);
        let plan: serde_json::Value = a.value(&format!(
            "explain (analyze, buffers, format json)
             select {each}, pgaq.dequeue('q', 1, n::text)"
        ));
        assert_eq!(
            plan[0]["Plan"]["Actual Rows"].as_f64(),
            Some(subscribers as f64)
        );
        assert_eq!(
            a.value::<i64>("select count(*) from pgaq_store.t1_bodies"),
            0
        );
        plan[0]["Plan"]["Shared Hit Blocks"].as_i64().unwrap() / subscribers
    };
    let (few, many) = (buffers_a_delivery(50), buffers_a_delivery(400));
    assert!(many < 2 * few, "{few} buffers, and then {many}");
}
