use pgaq::ErrorKind;
use pgaq::schema::{self, Layers};

use crate::*;

fn install(db: &Db) -> pgaq::Result<()> {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async { schema::install(&db.connect().await, Layers::default()).await })
}

#[tokio::test]
async fn a_missing_older_or_newer_schema_is_told_apart() {
    let db = Db::empty();
    let client = db.connect().await;
    let check = async || schema::check(&client).await.map_err(|error| error.kind());
    assert_eq!(check().await, Err(ErrorKind::NotInstalled));
    schema::install(&client, Layers::default()).await.unwrap();
    assert_eq!(check().await, Ok(()));

    db.execute("update pgaq_private.release set version = '{0,0,1}'");
    assert_eq!(check().await, Err(ErrorKind::NotInstalled));
    db.execute("update pgaq_private.release set version = '{99,0,0}'");
    assert_eq!(check().await, Err(ErrorKind::SchemaNewer));
    schema::check_usable(&client).await.unwrap();
    let refusal = schema::install(&client, Layers::default())
        .await
        .unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::SchemaNewer);
}

#[test]
fn two_first_installs_at_once_both_succeed() {
    let db = Db::empty();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| install(&db).unwrap());
        }
    });
    assert_eq!(
        db.client().value::<String>("select pgaq.version()"),
        schema::VERSION
    );
}

#[test]
fn two_installs_at_once_pass_an_open_dequeue_and_disturb_no_traffic() {
    let (db, mut a) = queue("");
    let mut holder = db.client();
    a.put(-1);
    holder.run("begin; select pgaq.dequeue('q')");
    std::thread::scope(|scope| {
        let installs = [(); 2].map(|()| scope.spawn(|| install(&db).unwrap()));
        for n in (0..).take_while(|_| !installs.iter().all(|install| install.is_finished())) {
            a.put(n);
            assert_eq!(a.take(1), [n]);
        }
    });
    holder.run("rollback");
    assert_eq!(a.value::<i32>("select attempt from pgaq.dequeue('q')"), 2);
}

#[test]
fn psql_runs_the_printed_script_and_an_upgrade_keeps_rights_and_layers() {
    let db = Db::empty();
    let role = db.role("app");
    assert!(
        db.psql(&schema::script(Layers { oracle: true }))
            .status
            .success()
    );
    db.execute(&format!(
        "select pgaq.create_queue('q'); select pgaq.grant_queue('q', '{}', 'enqueue')",
        role.name()
    ));
    let count = "select count(*) from pg_proc";
    let functions: i64 = db.client().value(count);
    db.execute("drop function pgaq.enqueue_batch; drop function if exists dbms_aqadm.start_queue");
    install(&db).unwrap();
    assert_eq!(db.client().value::<i64>(count), functions);
    role.execute("select pgaq.enqueue_batch('q', '{1}')");
}

#[test]
fn an_install_steps_back_from_a_lock_that_stays_taken() {
    let db = Db::new();
    let (mut reader, mut installer) = (db.client(), db.client());
    installer.run("drop function pgaq.enqueue_batch");
    reader.run("begin; select from pgaq.queues");
    installer.refused("55P03", &schema::script(Layers::default()));
    installer.run("rollback");
    reader.run("commit");
    install(&db).unwrap();
}

#[test]
fn an_install_that_would_change_nothing_waits_for_nobody_and_writes_nothing() {
    let db = Db::with_oracle();
    let (mut user, mut a) = (db.client(), db.client());
    user.run("select pgaq.create_queue('q', payload_type => 'bytea'), pgaq.create_ring('r', 10)");
    let versions = "select string_agg(xmin::text, '' order by oid) from pg_proc";
    let before: String = a.value(versions);
    user.run("begin; select from pgaq.queues, user_queues; select pgaq.enqueue('r', '1')");
    a.run("set lock_timeout = 1");
    for oracle in [true, false] {
        a.run(&schema::script(Layers { oracle }));
    }
    assert_eq!(a.value::<String>(versions), before);
}

#[test]
fn an_install_mends_a_function_that_was_changed_by_hand() {
    let db = Db::new();
    db.execute(
        "create or replace function pgaq.version() returns text language sql as $$ select '0' $$",
    );
    install(&db).unwrap();
    assert_eq!(
        db.client().value::<String>("select pgaq.version()"),
        schema::VERSION
    );
}

#[test]
fn the_migration_script_joins_the_transaction_and_leaves_every_setting_alone() {
    let db = Db::empty();
    let script = schema::migration_script(Layers::default());
    assert!(!script.contains("create schema dbms_aq"));
    let settings = "select concat(current_user, string_agg(name || setting, ' ')) from pg_settings";
    let installed = "select to_regnamespace('pgaq') is not null";

    let mut owner = db.client();
    owner.run(&format!("begin; {script}"));
    assert!(owner.value::<bool>(installed));
    owner.run("rollback");
    assert!(!owner.value::<bool>(installed));
    // With no transaction around it, it is whole all the same.
    assert!(db.psql(&script).status.success());

    // An upgrade, and then nothing to do, by a role that has to become the owner.
    owner.run("drop function pgaq.enqueue_batch");
    let mut tool = db.superuser();
    tool.run(
        "do $$ begin end $$; set standard_conforming_strings = off; set lock_timeout = '7s';
         set search_path = public",
    );
    let outside: String = tool.value(settings);
    for isolation in ["serializable", "read committed"] {
        tool.run(&format!(
            "begin isolation level {isolation}; set local search_path = pgaq; set local jit = on"
        ));
        let inside: String = tool.value(settings);
        tool.run(&script);
        assert_eq!(tool.value::<String>(settings), inside);
        tool.run("commit");
        assert_eq!(tool.value::<String>(settings), outside);
    }
    owner.run("select pgaq.create_queue('q'); select pgaq.enqueue_batch('q', '{1}')");
}

#[test]
fn a_migration_whose_snapshot_lacks_a_ring_is_told_to_run_again() {
    let db = Db::new();
    let mut tool = db.client();
    tool.run("drop function pgaq.enqueue_batch");
    tool.run("begin isolation level repeatable read; select");
    db.execute("select pgaq.create_ring('r', 10)");
    tool.refused("40001", &schema::migration_script(Layers::default()));
}

#[test]
fn a_script_without_the_oracle_layer_does_not_leave_a_stale_one() {
    let db = Db::with_oracle();
    let mut a = db.client();
    a.run("drop function pgaq.enqueue_batch");
    let refusal = a.refused("55000", &schema::migration_script(Layers::default()));
    assert!(refusal.hint().unwrap().contains("--oracle"), "{refusal}");
}
