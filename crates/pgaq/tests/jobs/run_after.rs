use pgaq_testkit::Ask;

use crate::kit::{Jobs, NONE, queue};

fn after(parents: &[i64]) -> String {
    format!(", depends_on => array{parents:?}, run_after => 'finished'")
}

#[test]
fn a_message_runs_after_its_parent_however_that_ends_and_with_no_daemon() {
    let (_db, mut a) = queue("");
    let ends = [
        "select pgaq.dequeue('parents')",
        "begin; select pgaq.dequeue('parents'); rollback",
        "select pgaq.nack('parents', receipt) from pgaq.lease('parents', '1 hour')",
        "select pgaq.lease('parents', '1 ms')",
        "select pgaq.cancel('parents', id) from pgaq.messages('parents')",
        "select pgaq.purge_queue('parents')",
        "select pgaq.drop_queue('parents')",
    ];
    a.run("select pgaq.create_queue('parents', max_attempts => 1)");
    for (number, end) in (0..).zip(ends) {
        let parent = a.value("select pgaq.enqueue('parents', '0')");
        a.send(number, &after(&[parent]));
        assert_eq!(a.take(), NONE, "{end}");
        a.run(end);
        a.until("select state = 'ready' from pgaq.messages('q')");
        assert_eq!(a.take(), [number], "{end}");
    }
}

#[test]
fn a_parent_on_its_last_attempt_is_not_finished() {
    let (db, mut a) = queue(", max_attempts => 1");
    let parent = a.send(1, "");
    let child = a.send(2, &after(&[parent]));
    a.send(3, &format!(", depends_on => '{{{parent}}}'"));
    let mut worker = db.client();
    worker.run("begin");
    assert_eq!(worker.take(), [1]);
    assert_eq!(a.take(), NONE);
    worker.run("rollback");
    let state = format!("select state from pgaq.dependencies('q', {child})");
    assert_eq!(a.value::<String>(&state), "finished");
    assert_eq!(a.take(), [2]);
    assert_eq!(a.take(), NONE);
}

#[test]
fn five_hundred_parents_with_every_outcome_release_their_message_at_the_last() {
    let (_db, mut a) = queue(", max_attempts => 1");
    let parents: Vec<i64> =
        a.column("select pgaq.enqueue_batch('q', array_fill('0'::jsonb, '{499}'))");
    let expires = a.send(0, ", expiration => '1 ms'");
    a.send(1, &after(&[&parents[..], &[expires]].concat()));
    let last = a.lease("1 hour");
    a.run(&format!("select pgaq.cancel('q', {})", parents[1]));
    a.run("select pgaq.nack_batch('q', array(select receipt from pgaq.lease('q', '1 hour', 200)))");
    assert_eq!(a.numbers("dequeue('q', 297)"), [0; 297]);
    for _ in 0..5 {
        assert_eq!(a.take(), NONE);
    }
    a.redeem("nack", &last, "");
    assert_eq!(a.lease("1 hour").number, 1);
}

#[test]
fn a_parent_that_an_old_snapshot_cannot_see_is_waited_for_until_it_dies() {
    let (db, mut a) = queue(", max_attempts => 1");
    let mut old = db.client();
    old.run("begin isolation level repeatable read; select 1");
    let parent = a.send(1, "");
    old.send(2, &after(&[parent]));
    old.run("commit");
    let job = a.lease("1 hour");
    assert_eq!(a.take(), NONE);
    a.redeem("nack", &job, "");
    assert_eq!(a.take(), [2]);
}
