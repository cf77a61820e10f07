//! The history's space comes back with no daemon and no vacuum, and nobody waits for that.

use pgaq_testkit::{Ask, eventually};
use postgres::Client;

use crate::history::Record;
use crate::kit::{Jobs, queue};

const BRIEF: &str = ", history => '100 ms'";

/// Finishes some jobs in `q`, and gives the segment that has their records.
fn work(client: &mut Client) -> i32 {
    client.run("select pgaq.enqueue_batch('q', '{1,2,3}'); select pgaq.dequeue('q', 3)");
    client.value("select segment from pgaq_private.history order by at desc limit 1")
}

fn is_empty(client: &mut Client, segment: i32) -> bool {
    client.value(&format!(
        "select pg_relation_size('pgaq_private.history_{segment}') = 0"
    ))
}

fn until_idle(client: &mut Client, segment: i32) {
    client.until(&format!(
        "select pgaq_private.history_segment_is_idle(until)
         from pgaq_private.history_segments() where segment = {segment}"
    ));
}

#[test]
fn consumers_at_any_isolation_level_free_the_space_under_an_old_snapshot() {
    let (db, mut a) = queue(BRIEF);
    a.run("select pgaq.create_queue('long', history => '1 day')");
    let mut old = db.client();
    old.run("begin isolation level repeatable read; select pg_current_xact_id()");
    a.run("set default_transaction_isolation = 'serializable'");
    let forgotten = a.send(1, "");
    a.take();
    let kept = a.value("select pgaq.enqueue('long', '1')");
    a.run("select pgaq.dequeue('long')");
    let first = work(&mut a);

    until_idle(&mut a, first);
    assert!(a.job(forgotten, "state").is_empty() && !is_empty(&mut a, first));
    work(&mut a);
    assert!(is_empty(&mut a, first));
    assert_eq!(a.job(kept, "state"), ["processed"]);
}

#[test]
fn nobody_waits_for_a_truncation_and_none_waits_for_a_reader() {
    let (db, mut a) = queue(BRIEF);
    let [mut slow, mut dump] = [db.client(), db.client()];
    a.run("set lock_timeout = '5 s'; select pgaq.create_queue('long', history => '1 day')");
    let first = work(&mut a);
    until_idle(&mut a, first);

    dump.run("begin; lock table pgaq_private.history in access share mode");
    work(&mut a);
    assert!(!is_empty(&mut a, first));
    dump.run("commit");

    a.send(1, "");
    slow.run("begin; select pgaq.dequeue('q')");
    assert!(is_empty(&mut slow, first));
    let id = a.value("select pgaq.enqueue('long', '1')");
    a.run("select pgaq.dequeue('long'); select pgaq.housekeep(name) from pgaq.queues");
    assert_eq!(a.job(id, "state"), ["processed"]);

    slow.run("rollback");
    assert!(!is_empty(&mut a, first));
    eventually("the truncation to be repeated", || {
        a.run("select pgaq.housekeep(name) from pgaq.queues");
        is_empty(&mut a, first)
    });
}

#[test]
fn more_lengths_of_history_than_segments_lose_nothing() {
    let (_db, mut a) = queue("");
    // Each is too long for the segments before it, and then too short for them.
    for hours in (0..18).chain((0..4).rev()).map(|n| 1 << n) {
        a.run(&format!(
            "select pgaq.alter_queue('q', history => '{hours} hours')"
        ));
        let id = a.send(1, "");
        a.take();
        assert_eq!(a.job(id, "state"), ["processed"]);
        assert!(a.value::<bool>(&format!(
            "select to_timestamp(s.until) > h.at + interval '{hours} hours' - interval '1 minute'
             from pgaq_private.history h join pgaq_private.history_segments() s using (segment)
             where message_id = {id}"
        )));
    }
}
