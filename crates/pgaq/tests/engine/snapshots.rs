//! Under an old snapshot, a call is right or raises 40001.

use crate::*;

const LEVELS: [&str; 2] = ["repeatable read", "serializable"];

/// A transaction whose snapshot is older than `change`.
fn older_than(db: &Db, level: &str, change: &str) -> Client {
    let mut old = db.client();
    old.run(&format!("begin isolation level {level}; select 1"));
    db.execute(change);
    old
}

#[test]
fn every_way_in_and_out_notices_a_changed_queue() {
    let (db, mut owner) = queue("");
    let calls = [
        "enqueue('q', '1')",
        "enqueue('q', '1', delay => '1 s')",
        "enqueue_batch('q', '{1,2}')",
        "enqueue_value('q', '1'::jsonb)",
        "dequeue('q')",
        "dequeue('q', 5)",
        "lease('q', '1 min')",
        "purge_queue('q')",
    ];
    let changes = [
        "select pgaq.purge_queue('q')",
        "select pgaq.stop_queue('q')",
        "select pgaq.alter_queue('q', retention => '1 day')",
        "select pgaq.drop_queue('q'); select pgaq.create_queue('q')",
    ];
    let mut old = db.client();
    // With so many cursors a dequeue takes the fast path, however slow the machine is.
    old.run("set pgaq.cursors = '32'");
    for (change, level) in changes.iter().flat_map(|c| LEVELS.map(|level| (c, level))) {
        owner.run("select pgaq.drop_queue('q'); select pgaq.create_queue('q')");
        owner.run("select pgaq.enqueue_batch('q', '{1,2,3}')");
        // This has the connection cache the rights.
        assert_eq!(old.take(1), [1]);
        old.run(&format!("begin isolation level {level}; select 1"));
        owner.run(change);
        for call in calls {
            old.run("savepoint s");
            old.refused("40001", &format!("select pgaq.{call}"));
            old.run("rollback to s");
        }
        old.run("rollback");
    }
}

#[test]
fn an_enqueue_notices_changed_subscribers() {
    let (db, mut owner) = queue("multiple_consumers => true");
    owner.run("select pgaq.subscribe('q', 'first'), pgaq.create_queue('far')");
    for change in [
        "subscribe('q', 's')",
        "alter_subscriber('q', 's', rule => 'priority > 0')",
        "unsubscribe('q', 's')",
        "propagate('q', 'far')",
        "purge_queue('q')",
        "drop_route('q', 'far')",
    ] {
        let mut old = older_than(&db, LEVELS[0], &format!("select pgaq.{change}"));
        old.refused("40001", "select pgaq.enqueue('q', '1')");
    }
}

#[test]
fn a_ring_notices_a_stop() {
    let db = Db::new();
    db.execute("select pgaq.create_ring('q', 100)");
    older_than(&db, LEVELS[0], "select pgaq.stop_queue('q')")
        .refused("40001", "select pgaq.enqueue('q', '1')");
}

#[test]
fn a_dead_letter_is_not_moved_to_a_purged_lane() {
    let (db, mut owner) = queue("max_attempts => 1");
    owner.put(1);
    let receipt: String = owner.value("select receipt from pgaq.lease('q', '1 min')");
    let nack = format!("select pgaq.nack('q', '{receipt}', 'broken')");
    older_than(
        &db,
        LEVELS[0],
        "select pgaq.purge_queue('default_exceptions')",
    )
    .refused("40001", &nack);
    owner.run(&nack);
    assert_eq!(
        owner.value::<i64>("select count(*) from pgaq.dead_letters('q')"),
        1
    );
}

#[test]
fn a_key_or_a_mark_that_the_snapshot_does_not_show_makes_no_duplicate() {
    let (db, _) = queue("");
    for arguments in [
        "dedup_key => 'k'",
        "source => 's', source_seq => 1",
        "source => 's', source_seq => 2",
    ] {
        let enqueue = format!("select pgaq.enqueue('q', '1', {arguments})");
        older_than(&db, LEVELS[0], &enqueue).refused("40001", &enqueue);
    }
    older_than(&db, LEVELS[0], "select pgaq.forget_feeder('q', 's')").refused(
        "40001",
        "select pgaq.enqueue('q', '1', source => 's', source_seq => 1)",
    );
}

#[test]
fn a_revoked_right_is_gone_for_an_old_snapshot_too() {
    let (db, mut owner) = queue("");
    let role = db.role("web");
    let right = format!("('q', '{}', 'enqueue')", role.name());
    owner.run(&format!("select pgaq.grant_queue{right}"));
    let mut old = role.client();
    old.put(1);
    old.run("begin isolation level repeatable read; select 1");
    owner.run(&format!("select pgaq.revoke_queue{right}"));
    old.refused("42501", "select pgaq.enqueue('q', '1')");
}

#[test]
fn a_revoke_takes_a_right_that_the_snapshot_does_not_show() {
    let (db, _) = queue("");
    let role = db.role("web");
    let right = format!("('q', '{}', 'enqueue')", role.name());
    older_than(&db, LEVELS[0], &format!("select pgaq.grant_queue{right}"))
        .run(&format!("select pgaq.revoke_queue{right}; commit"));
    role.client()
        .refused("42501", "select pgaq.enqueue('q', '1')");
}

#[test]
fn a_declaration_that_the_snapshot_does_not_show_asks_for_a_retry() {
    let (db, _) = queue("multiple_consumers => true");
    for call in [
        "create_queue('new', if_not_exists => true)",
        "create_queue_table('t', if_not_exists => true)",
        "create_link('l', 'dbname=far', if_not_exists => true)",
        "subscribe('q', 's', if_not_exists => true)",
    ] {
        let declare = format!("select pgaq.{call}");
        older_than(&db, LEVELS[0], &declare).refused("40001", &declare);
    }
}

#[test]
fn what_is_no_committed_change_to_the_queue_fails_nothing_and_blocks_nothing() {
    let (db, mut owner) = queue("");
    // A new feeder locks the queue's row.
    let mut old = older_than(
        &db,
        LEVELS[0],
        "begin; select pgaq.purge_queue('q'); rollback;
         select pgaq.enqueue('q', '1', source => 's', source_seq => 1);
         select pgaq.create_queue('other'), pgaq.alter_queue('q', max_attempts => 6)",
    );
    owner.run("begin; select pgaq.stop_queue('q')");
    old.put(2);
    owner.run("rollback");
    old.run("select pgaq.alter_queue('q', comment => 'its own change')");
    old.put(3);
    old.run("commit");

    old.run("begin isolation level serializable read only");
    assert_eq!(
        old.value::<i64>("select count(*) from pgaq.browse('q', 9)"),
        3
    );
}
