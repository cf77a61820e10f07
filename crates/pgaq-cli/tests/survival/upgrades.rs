//! `pgaq install` on a database that is in use.

use pgaq::schema::{self, Layers};
use pgaq_testkit::{Ask, Db, Role, Server, eventually};

use crate::load::Load;
use crate::site::Site;
use crate::{released, rounds, states, succeed};

/// The schema as pg_dump sees it.
fn definitions(db: &Role) -> Vec<String> {
    let dump = succeed(db.command("pg_dump").arg("--schema-only"));
    // A line with a backslash first holds a key that is random, and each database has its own
    // tag for Oracle's message ids.
    let is_own = |statement: &&str| {
        let names = ["database_tag", "first_tagged_id"];
        (names.iter()).any(|name| {
            statement
                .lines()
                .next()
                .is_some_and(|first| first.starts_with("CREATE") && first.contains(name))
        })
    };
    let statements = dump.split("\n\n").filter(|it| !is_own(&it.trim_start()));
    let lines = statements
        .flat_map(str::lines)
        .filter(|line| !line.starts_with('\\'));
    lines.map(str::to_owned).collect()
}

fn install(db: &Role) {
    succeed(
        Site::at(db.clone(), None)
            .pgaq()
            .args(["install", "--oracle"]),
    );
}

/// The install script of each earlier release, and of this one.
fn releases() -> Vec<String> {
    let current = schema::script(Layers { oracle: true });
    let current = format!("{};{current}", released::CLAIM_DBMS_OUTPUT);
    [released::files("sql"), vec![current]].concat()
}

/// A queue table with the Oracle layer's views, and a user's view over one of them.
const ORACLE_TABLE: &str = "call dbms_aqadm.create_queue_table('orders_t', 'RAW');
    create view backlog as select count(*) from aq$orders_t;
    revoke select on aq$orders_t from clerk";

#[test]
fn every_release_upgrades_to_what_a_fresh_install_gives_and_keeps_every_state() {
    let server = Server::start().unwrap();
    let fresh = Db::empty_on(&server);
    fresh.execute(released::CLAIM_DBMS_OUTPUT);
    install(&fresh);
    states::create(&fresh);
    fresh.execute(ORACLE_TABLE);
    for script in releases() {
        let db = Db::empty_on(&server);
        db.execute(&script);
        states::create(&db);
        db.execute(ORACLE_TABLE);
        let before = states::portrait(&db);
        install(&db);
        states::assert_kept(&before, &states::portrait(&db));
        let (upgraded, expected) = (definitions(&db), definitions(&fresh));
        assert_eq!(upgraded.iter().zip(&expected).find(|(a, b)| a != b), None);
        assert_eq!(upgraded.len(), expected.len());
        states::drain(&db);
    }
}

#[test]
fn every_release_upgrades_under_load_and_every_state_drains() {
    let server = Server::start().unwrap();
    for script in released::files("sql") {
        let db = Db::empty_on(&server);
        db.execute(&script);
        states::create(&db);
        let mut load = Load::start(Site::within(&db));
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| install(&db));
            }
        });
        load.flow();
        load.finish();
        let version: String = db.client().value("select pgaq.version()");
        assert_eq!(version, schema::VERSION);
        states::drain(&db);
    }
}

/// What producers, workers and daemons call. Each gives true.
const CALLS: [&str; 20] = [
    "pgaq.enqueue('plain', '1') > 0",
    "pgaq.enqueue('plain', '1', priority => 1, correlation => 'c') > 0",
    "pgaq.enqueue('topic', '1', key => 'k', delay => '1 ms') > 0",
    "pgaq.enqueue('ring', '1') > 0",
    "pgaq.enqueue_bytes('blobs', 'x') > 0",
    "count(pgaq.enqueue('plain', to_jsonb(n))) = 3 from generate_series(1, 3) n",
    "count(*) = 2 from pgaq.enqueue_batch('plain', '{1,2}')",
    "count(*) = 2 from pgaq.enqueue_batch('ring', '{1,2}')",
    "count(*) = 1 from pgaq.dequeue('plain')",
    "count(*) = 2 from pgaq.dequeue('plain', 2)",
    "count(*) = 1 from pgaq.dequeue('topic', consumer => 'reader', wait => '1 min')",
    "count(*) = 1 from pgaq.dequeue('ring')",
    "pgaq.ack('plain', receipt) from pgaq.hold('plain')",
    "pgaq.extend('plain', receipt, '1 hour') from pgaq.lease('plain', '1 hour')",
    "pgaq.ack('leased', (select receipt from receipts where n = 3 * :round - 2))",
    "pgaq.nack('leased', (select receipt from receipts where n = 3 * :round - 1))",
    "pgaq.extend('leased', (select receipt from receipts where n = 3 * :round), '1 hour')",
    "count(*) = 1 from pgaq.browse('plain', 1)",
    "pgaq.housekeep('plain') >= 0",
    "count(*) > 0 from pgaq.queues",
];

/// Such a call has begun in the old release's functions, and ends among the new ones.
#[test]
fn calls_that_wait_for_an_upgrade_succeed() {
    for script in released::files("sql") {
        let db = Db::empty();
        db.execute(&script);
        db.execute(
            "select pgaq.create_queue('plain'), pgaq.create_queue('leased'),
               pgaq.create_queue('topic', multiple_consumers => true),
               pgaq.create_queue('blobs', payload_type => 'bytea'), pgaq.create_ring('ring', 1000);
             select pgaq.subscribe('topic', 'reader');
             select pgaq.enqueue_batch(queue, array(select to_jsonb(generate_series(1, 50))))
             from unnest('{plain,leased,topic,ring}'::text[]) queue",
        );
        db.execute(
            "create table receipts as
             select row_number() over () as n, receipt from pgaq.lease('leased', '1 hour', 9)",
        );
        let mut callers = CALLS.map(|call| (call, db.client()));
        let mut call_all = |round: &str, meanwhile: &mut dyn FnMut()| {
            std::thread::scope(|scope| {
                for (call, client) in &mut callers {
                    let query = format!("select {}", call.replace(":round", round));
                    scope.spawn(move || assert!(client.value::<bool>(&query), "{query}"));
                }
                meanwhile();
            });
        };
        call_all("1", &mut || {});

        let mut installer = db.client();
        installer.run("set idle_in_transaction_session_timeout = '1 min'; begin");
        installer.run(&schema::migration_script(Layers { oracle: true }));
        let waiting = "select count(*) from pg_locks where not granted
            and database = (select oid from pg_database where datname = current_database())";
        call_all("2", &mut || {
            eventually("every call waits", || {
                installer.value::<i64>(waiting) == CALLS.len() as i64
            });
            installer.run("commit");
        });

        install(&db);
        let retired = "select count(*) from pgaq_private.retired_functions";
        assert_eq!(installer.value::<i64>(retired), 0);
        call_all("3", &mut || {});
    }
}

#[test]
fn two_installs_run_at_once_under_load() {
    let server = Server::start().unwrap();
    let mut load = Load::start(Site::local(&server));
    for _ in 0..rounds() {
        // Gives the first of them something to change.
        (load.site.near).execute("update pgaq_private.release set version = '{0,0,1}'");
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| succeed(load.site.pgaq().arg("install")));
            }
        });
        load.flow();
    }
    load.finish();
    assert!(
        !server.log().contains("deadlock detected"),
        "{}",
        server.log()
    );
}

#[test]
fn a_message_id_that_a_release_gave_out_still_finds_its_message() {
    const ENQUEUE: &str = "call dbms_aq.enqueue('q', null, null, '\\x01'::bytea, null)";
    for script in released::files("sql") {
        let db = Db::empty();
        db.execute(&script);
        db.execute(
            "call dbms_aqadm.create_queue_table('t', 'RAW'); call dbms_aqadm.create_queue('q', 't');
             call dbms_aqadm.start_queue('q')",
        );
        let old: Vec<u8> = db.client().value(ENQUEUE);
        install(&db);
        let new: Vec<u8> = db.client().value(ENQUEUE);
        assert_ne!(old[..8], new[..8]);
        for id in [new, old].map(hex::encode) {
            db.execute(&format!(
                "do $$ declare o dbms_aq.dequeue_options_t; p dbms_aq.message_properties_t;
                   body bytea; id bytea;
                 begin
                   o.msgid := '\\x{id}';
                   call dbms_aq.dequeue('q', o, p, body, id);
                   assert id = o.msgid;
                 end $$"
            ));
        }
    }
}
