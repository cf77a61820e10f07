//! A database moves by logical replication, in the steps of docs/deploying.md.

use pgaq_testkit::{Ask, Db, Role, Server, eventually};

use crate::load::Load;
use crate::site::Site;
use crate::{states, succeed};

const SEQUENCES: &str = include_str!("../../../../examples/move/sequences.sql");

/// Runs a script that must succeed, and gives what it printed.
#[track_caller]
fn psql(db: &Role, script: &str) -> String {
    let output = db.psql(script);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    String::from_utf8(output.stdout).unwrap()
}

/// Copies the schema and the rows, and has later changes follow.
fn subscribe(old: &Db, new: &Db) {
    psql(new, &succeed(old.command("pg_dump").arg("--schema-only")));
    (old.superuser()).run("create publication move for all tables");
    let mut copy = new.superuser();
    copy.run(&format!(
        "create subscription move connection '{}' publication move",
        old.superuser_url()
    ));
    // Each wait is for one more table, so that a slow machine has time for them all.
    let left = "select count(*) from pg_subscription_rel where srsubstate <> 'r'";
    for most in (0..copy.value::<i64>(left)).rev() {
        eventually("a table is copied", || copy.value::<i64>(left) <= most);
    }
}

/// Waits until the new database has all that the old one has committed, and ends the subscription.
fn catch_up(old: &Db, new: &Db) {
    let (mut source, mut copy) = (old.superuser(), new.superuser());
    let end: String = source.value("select pg_current_wal_lsn()::text");
    let applied = format!("select confirmed_flush_lsn >= '{end}' from pg_replication_slots");
    eventually("every change is applied", || source.value(&applied));
    copy.run("drop subscription move");
}

#[test]
fn a_database_under_load_moves_by_logical_replication() {
    let source = Server::builder().setting("wal_level", "logical");
    // A table's first copy waits for this interval at each of its steps.
    let destination = Server::builder()
        .setting("wal_retrieve_retry_interval", "20ms")
        .setting("max_logical_replication_workers", 6)
        .setting("max_sync_workers_per_subscription", 4);
    let servers = [source, destination].map(|server| server.start().unwrap());
    let (old, new) = (Db::on(&servers[0]), Db::empty_on(&servers[1]));
    let mut load = Load::start(Site::within(&old));
    subscribe(&old, &new);
    load.run();
    load.halt();
    catch_up(&old, &new);

    let mut client = new.client();
    let behind = "select count(*) > 0 from pgaq.doctor() where finding = 'sequence_behind'";
    assert!(client.value::<bool>(behind));
    psql(&new, &psql(&old, SEQUENCES));
    assert!(!client.value::<bool>(behind));

    load.resume(Site::at((*new).clone(), None));
    load.run();
    load.finish();
}

/// Once a table is published, PostgreSQL refuses to update or delete rows that it cannot identify.
#[test]
fn every_table_can_be_published() {
    let db = Db::with_oracle();
    states::create(&db);
    let without_identity: Vec<String> = db.client().column(
        "select oid::regclass::text from pg_class c
         where relkind = 'r' and relpersistence = 'p' and relreplident <> 'f'
           and relnamespace::regnamespace::text ~ '^(pgaq|sys$|dbms_)'
           and not exists (select from pg_index where indrelid = c.oid and indisprimary)",
    );
    assert_eq!(without_identity, [""; 0]);
}
