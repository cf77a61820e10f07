//! Routes under REPEATABLE READ and SERIALIZABLE: each call is right, or raises 40001.

use pgaq_testkit::{Ask, Db};
use postgres::Client;

use crate::kit::*;

/// A transaction whose snapshot is taken.
fn snapshot(db: &Db) -> Client {
    let mut client = db.client();
    client.run("begin isolation level repeatable read; select 1");
    client
}

#[test]
fn messages_arrive_once_whatever_level_the_databases_default_to() {
    for level in ["repeatable read", "serializable"] {
        let pair = Pair::unrouted();
        for db in [&pair.source, &pair.destination] {
            let name = db.name();
            db.execute(&format!(
                "alter database {name} set default_transaction_isolation = '{level}'"
            ));
        }
        (pair.source).execute("select pgaq.propagate('out', 'in', 'far')");
        pair.send(1..=50);
        leave_in_doubt(&pair);
        let _daemons = [Daemon::start(&pair.source), Daemon::start(&pair.source)];
        for first in (51..300).step_by(50) {
            pair.send(first..=first + 49);
        }
        pair.wait_until_sent();
        assert_eq!(pair.arrived(), upto(300));
        assert_eq!(pair.figure::<i64>("total_failures"), 0);
    }
}

#[test]
fn a_purge_that_cannot_see_the_last_batch_is_refused() {
    let pair = Pair::new();
    for batch in [1..=2, 3..=4] {
        let mut old = snapshot(&pair.source);
        pair.send(batch);
        pair.drain();
        old.refused("40001", "select pgaq.purge_queue('out')");
    }
}

#[test]
fn a_route_that_the_snapshot_lacks_is_not_overlooked() {
    let pair = Pair::unrouted();
    let [mut adds, mut schedules, mut drops] = [(); 3].map(|()| snapshot(&pair.source));
    (pair.source).execute("select pgaq.propagate('out', 'in', 'far', subscribed => false)");
    adds.refused("40001", "select pgaq.propagate('out', 'other', 'far')");
    schedules.refused("40001", "select pgaq.schedule_propagation('out', 'far')");
    drops.refused("AQ010", "select pgaq.drop_link('far')");
}

#[test]
fn an_expired_message_that_is_in_doubt_is_not_made_a_dead_letter() {
    let pair = Pair::unrouted();
    // The route is made without sight of the schedule that lets it run.
    let mut adds = snapshot(&pair.source);
    (pair.source).execute("select pgaq.schedule_propagation('out', 'far')");
    adds.run("select pgaq.propagate('out', 'in', 'far', enabled => false); commit");
    pair.send(1..=3);
    leave_in_doubt(&pair);

    pair.source.execute(
        "update pgaq_store.t1_deliveries set expires_at = now() - interval '1 second';
         select pgaq.housekeep('out')",
    );
    let _daemon = Daemon::start(&pair.source);
    wait_for(&pair.source, "select messages = 3 from pgaq.propagations");
    assert_eq!(pair.arrived(), upto(3));
    let dead = "select count(*) from pgaq.dead_letters('out')";
    assert_eq!(value::<i64>(&pair.source, dead), 0);
}

#[test]
fn housekeeping_that_cannot_see_that_a_route_has_run_moves_nothing() {
    let pair = Pair::unrouted();
    pair.source.execute(
        "select pgaq.propagate('out', 'in', 'far', enabled => false), pgaq.enqueue('out', '1');
         update pgaq_store.t1_deliveries set expires_at = now() - interval '1 second'",
    );
    let mut old = snapshot(&pair.source);
    (pair.source).execute("select pgaq.enable_route('out', 'in', 'far')");
    old.refused("40001", "select pgaq.housekeep('out')");
}
