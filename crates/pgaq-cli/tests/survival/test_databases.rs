//! What test suites do to a database: reset it, truncate it, load it without data, remove pgaq.

use std::process::Output;

use pgaq_testkit::{Ask, Db, Role};

use crate::site::Site;
use crate::{released, states, succeed};

const TABLES: &str = "select oid::regclass::text from pg_class
    where relkind = 'r' and relnamespace::regnamespace::text like 'pgaq%' order by 1";

fn pgaq(db: &Role, arguments: &[&str]) -> Output {
    let mut command = Site::at(db.clone(), None).pgaq();
    let output = command.args(arguments).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!errors.contains("panicked"), "{arguments:?}: {errors}");
    output
}

#[track_caller]
fn pgaq_ok(db: &Role, arguments: &[&str]) {
    let output = pgaq(db, arguments);
    assert!(output.status.success(), "{output:?}");
}

fn full(db: Db) -> Db {
    states::create(&db);
    db
}

fn of_release(script: &str) -> Db {
    let db = Db::empty();
    db.execute(script);
    full(db)
}

/// A database as Rails makes it from structure.sql.
fn without_data(source: &Db) -> Db {
    let flags = ["--schema-only", "--no-privileges", "--no-owner"];
    let db = Db::empty();
    let loaded = db.psql(&succeed(source.command("pg_dump").args(flags)));
    assert!(loaded.status.success(), "{loaded:?}");
    db
}

fn truncated(db: Db, options: &str) -> Db {
    let tables = db.client().column::<String>(TABLES).join(", ");
    db.execute(&format!("truncate {tables} {options}"));
    db
}

/// Makes everything again, under the same names, and takes it all out.
fn works(db: &Db) {
    db.execute("drop table receipts; drop type invoice cascade");
    states::create(db);
    states::drain(db);
}

#[test]
fn reset_removes_every_message_and_keeps_every_definition() {
    let db = full(Db::new());
    let mut a = db.client();
    let definitions =
        "select concat((select string_agg(q::text, '' order by name) from pgaq.queues q),
        (select count(*) from pgaq.subscribers), (select count(*) from pgaq.schedules))";
    let before: String = a.value(definitions);
    a.run("set role clerk");
    a.refused("42501", "select pgaq.reset()");
    a.run("reset role; select pgaq.reset()");
    assert_eq!(a.value::<String>(definitions), before);

    // A new table belongs here if it holds definitions, and else in delete_message_records.
    let kept = "migrations release queue_tables queues consumers floors schedules routes \
        route_progress route_schedules rings ring_readers ring_surveys ring_censuses doubtful_rights";
    for table in a.column::<String>(TABLES) {
        let name = table.split_once('.').unwrap().1;
        let is_kept = kept.split(' ').any(|it| it == name) || name.contains("_journal_");
        let has_rows: bool = a.value(&format!("select exists (table {table})"));
        assert!(is_kept || !has_rows, "{table} has rows");
    }
    for holds in [
        "(select sum(ready + waiting + in_flight + dead) = 0 from pgaq.queue_stats())",
        "pgaq.enqueue('jobs', '1', dedup_key => 'once', key => 'k') is not null",
        "(select array_agg(payload) = '{1}' from pgaq.dequeue('jobs', 10))",
        "pgaq.enqueue('feed', '2', source => 'meter', source_seq => 1) is not null",
        "(select array_agg(payload) = '{2}' from pgaq.dequeue('feed', 10, 'slow'))",
    ] {
        assert!(a.value::<bool>(&format!("select {holds}")), "{holds}");
    }
}

#[test]
fn a_database_without_data_works_by_itself() {
    let db = without_data(&full(Db::with_oracle()));
    pgaq_ok(&db, &["queue", "list"]);
    works(&db);
    // The dump had no privileges, so anybody may call anything until the next install.
    pgaq_ok(&db, &["install"]);
    let open = "select has_function_privilege('public', 'pgaq.reset()', 'execute')";
    assert!(!db.client().value::<bool>(open));
}

#[test]
fn a_database_whose_tables_were_truncated_works_by_itself_or_after_an_install() {
    works(&truncated(full(Db::new()), "restart identity"));

    let db = truncated(full(Db::new()), "");
    pgaq_ok(&db, &["install"]);
    let queues: Vec<String> = db.client().column("select name from pgaq.queues");
    assert_eq!(queues, ["default_exceptions"]);
    works(&db);
}

#[test]
fn an_earlier_release_without_data_works_after_an_install() {
    for script in released::files("sql") {
        let db = without_data(&of_release(&script));
        pgaq(&db, &["doctor"]);
        pgaq(&db, &["queue", "list"]);
        pgaq_ok(&db, &["install"]);
        works(&db);
    }
}

#[test]
fn no_damage_makes_a_command_panic() {
    let commands = [
        "doctor",
        "queue list",
        "queue show jobs",
        "ring status",
        "route list",
        "dead list jobs",
        "receive feed --consumer slow",
        "work jobs --drain --timeout 1s --sql select",
        "install",
    ];
    let damages = [
        "truncate pgaq_private.release, pgaq_private.migrations",
        "truncate pgaq_private.queues cascade",
        "truncate pgaq_private.rings, pgaq_private.routes cascade",
        "update pgaq_private.release set version = '{}'",
        "drop schema pgaq_store cascade",
        "drop schema pgaq_private cascade",
        "drop function pgaq.version; create function pgaq.version() returns int return 1",
    ];
    for damage in &damages[..pgaq_testkit::size(3, damages.len())] {
        let db = full(Db::new());
        db.execute("select pgaq.purge_queue('jobs')");
        db.execute(damage);
        for command in commands {
            let output = pgaq(&db, &command.split(' ').collect::<Vec<_>>());
            let code = output.status.code();
            assert!(matches!(code, Some(0 | 1)), "{damage}: {output:?}");
        }
    }
}

#[test]
fn uninstall_leaves_nothing_of_any_release_and_takes_nothing_of_the_users() {
    let objects = "select pg_describe_object(classid, objid, 0) from pg_depend
        where refclassid = 'pg_namespace'::regclass and objid >= 16384
        union select nspname::text from pg_namespace where oid >= 16384 and nspname !~ '^pg_'
        order by 1";
    let earlier = released::files("sql");
    let earlier = earlier.iter().map(|script| of_release(script));
    for db in earlier.chain([full(Db::with_oracle())]) {
        let mut a = db.client();
        a.run("call dbms_aqadm.create_queue_table('t', 'RAW')");
        assert!(!pgaq(&db, &["uninstall"]).status.success());

        for (kind, name, rest) in [
            (
                "view",
                "mine",
                "as select name from pgaq.queues; comment on view mine is 'pgaq: our queues'",
            ),
            ("table", "kept", "(message pgaq.message)"),
            ("function", "sys.mine()", "returns int return 1"),
        ] {
            a.run(&format!("create {kind} {name} {rest}"));
            let refusal = pgaq(&db, &["uninstall", "--yes"]);
            let errors = String::from_utf8_lossy(&refusal.stderr);
            assert!(
                !refusal.status.success() && errors.contains(name),
                "{errors}"
            );
            a.run(&format!("select pgaq.browse('jobs'); drop {kind} {name}"));
        }

        for _ in 0..2 {
            pgaq_ok(&db, &["uninstall", "--yes"]);
        }
        let left: Vec<String> = a.column(objects);
        assert_eq!(left, ["table receipts", "type invoice"]);
    }
}

#[test]
fn uninstall_names_everything_in_its_way_at_once() {
    let db = Db::new();
    db.execute("create view mine as select name from pgaq.queues");
    db.execute("create table kept (message pgaq.message)");
    let refusal = pgaq(&db, &["uninstall", "--yes"]);
    let errors = String::from_utf8_lossy(&refusal.stderr);
    assert!(errors.contains("public.mine"), "{errors}");
    assert!(errors.contains("public.kept"), "{errors}");
    db.execute("select name, message from mine, kept");
}

#[test]
fn an_install_says_what_to_do_about_a_dropped_schema() {
    let db = Db::new();
    db.execute("drop schema pgaq cascade");
    let refusal = pgaq(&db, &["install"]);
    let errors = String::from_utf8_lossy(&refusal.stderr);
    assert!(errors.contains("pgaq uninstall"), "{errors}");
    pgaq_ok(&db, &["uninstall", "--yes"]);
    pgaq_ok(&db, &["install"]);
}
