//! Above READ COMMITTED, a call that relies on something being absent is right, or raises 40001.

use pgaq_testkit::{Ask, Db};
use postgres::Client;

use crate::kit::{Jobs, NONE, queue};

const LEVELS: [&str; 2] = ["repeatable read", "serializable"];
const KEY: &str = ", key => 'k'";

/// A connection whose snapshot is taken now.
fn snapshot(db: &Db, level: &str) -> Client {
    let mut client = db.client();
    client.run(&format!("begin isolation level {level}; select 1"));
    client
}

fn after(parent: i64) -> String {
    format!(", depends_on => '{{{parent}}}'")
}

#[test]
fn a_key_is_held_by_a_lease_on_a_message_that_is_too_new_to_see() {
    for level in LEVELS {
        let (db, mut a) = queue("");
        let mut late = db.client();
        late.run("begin");
        late.send(1, KEY);
        a.send(2, KEY);
        a.send(3, ", key => 'other'");
        let mut old = snapshot(&db, level);
        late.run("commit");
        let job = a.lease("1 hour");
        assert_eq!(job.number, 1);
        a.run("select pgaq.housekeep(name) from pgaq.queues");
        assert_eq!(old.take(), [3]);
        old.run("commit");

        a.redeem("ack", &job, "");
        assert_eq!(snapshot(&db, level).take(), [2]);
    }
}

#[test]
fn a_key_is_held_by_a_lease_that_was_open_at_the_snapshot() {
    for level in LEVELS {
        let (db, mut a) = queue("");
        let mut late = db.client();
        late.run("begin");
        late.send(1, KEY);
        a.send(2, KEY);
        a.run("begin");
        assert_eq!(a.lease("1 hour").number, 2);
        late.run("commit");
        db.client().send(0, ", delay => '1 hour'");
        let mut old = snapshot(&db, level);
        a.run("commit");
        assert_eq!(old.take(), NONE);
    }
}

#[test]
fn announcements_are_swept_once_every_snapshot_sees_them() {
    let (_db, mut a) = queue("");
    a.send(1, KEY);
    a.lease("1 hour");
    let announced = "select count(*) from pgaq_private.announcements";
    assert_eq!(a.value::<i64>(announced), 1);
    pgaq_testkit::eventually("the sweep", || {
        a.run("select pgaq.housekeep('default_exceptions')");
        a.value::<i64>(announced) == 0
    });
}

#[test]
fn a_dependent_waits_for_a_parent_that_is_too_new_to_see() {
    for (level, housekeeping) in LEVELS.into_iter().zip([false, true]) {
        let (db, mut a) = queue("");
        a.run("select pgaq.create_queue('up')");
        let finished = a.send(0, "");
        assert_eq!(a.take(), [0]);

        let mut old = snapshot(&db, level);
        let parent = a.value("select pgaq.enqueue('up', '1')");
        old.send(2, &after(parent));
        old.send(3, &after(finished));
        assert_eq!(old.take(), NONE);
        old.run("commit");
        if housekeeping {
            a.run("select pgaq.housekeep(name) from pgaq.queues");
        }
        assert_eq!(a.take(), [3]);
        assert_eq!(a.numbers("dequeue('up')"), [1]);
        assert_eq!(a.take(), [2]);
    }
}

#[test]
fn such_a_dependent_dies_when_that_parent_is_removed() {
    for removal in ["cancel('up', 1)", "purge_queue('up')", "drop_queue('up')"] {
        let (db, mut a) = queue("");
        a.run("select pgaq.create_queue('up')");
        let mut old = snapshot(&db, LEVELS[0]);
        assert_eq!(a.value::<i64>("select pgaq.enqueue('up', '1')"), 1);
        old.send(2, &after(1));
        old.run("commit");
        a.run(&format!("select pgaq.{removal}"));
        assert_eq!(a.take(), NONE, "{removal}");
        assert_eq!(a.dead(), ["2 dependency 0"], "{removal}");
    }
}

#[test]
fn a_parent_cannot_be_removed_behind_the_back_of_a_dependent_that_is_too_new_to_see() {
    for removal in ["cancel('up', 1)", "purge_queue('up')", "drop_queue('up')"] {
        let (db, mut a) = queue("");
        let removal = format!("select pgaq.{removal}");
        a.run("select pgaq.create_queue('up'), pgaq.enqueue('up', '1')");
        a.send(2, &after(1));
        let mut old = snapshot(&db, LEVELS[0]);
        a.send(3, &after(1));
        old.refused("40001", &removal);
        old.run("rollback");

        snapshot(&db, LEVELS[0]).run(&format!("{removal}; commit"));
        assert_eq!(a.take(), NONE);
        assert_eq!(a.dead(), ["2 dependency 0", "3 dependency 0"]);
    }
}

#[test]
fn a_dependent_of_ones_own_does_not_hide_one_that_is_too_new_to_see() {
    for removal in ["cancel('up', 1)", "purge_queue('up')", "drop_queue('up')"] {
        let (db, mut a) = queue("");
        a.run("select pgaq.create_queue('up'), pgaq.enqueue('up', '1')");
        a.send(2, &after(1));
        let mut old = snapshot(&db, LEVELS[0]);
        old.send(3, &after(1));
        a.send(4, &after(1));
        old.refused("40001", &format!("select pgaq.{removal}"));
    }
}

#[test]
fn a_restored_row_is_delivered_in_order_although_its_writers_id_is_in_use_again() {
    for key in ["", KEY] {
        let (db, mut a) = queue("");
        let mut running = db.client();
        running.run("begin");
        let txid: i64 = running.value("select txid_current()");
        let restored = a.send(1, key);
        a.send(2, "");
        a.run(&format!(
            "update pgaq_store.t1_deliveries set txid = {txid} where id = {restored}"
        ));
        assert_eq!(a.take(), [1, 2]);
    }
}
