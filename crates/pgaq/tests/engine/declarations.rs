//! Declarations run on every deploy, from many processes at once.

use std::sync::Barrier;

use crate::*;

const DEPLOY: &str = "
    select pgaq.create_queue_table('t', if_not_exists => true);
    select pgaq.create_exception_queue('ex', if_not_exists => true);
    select pgaq.create_queue('q', multiple_consumers => true, if_not_exists => true);
    select pgaq.create_queue('scans', payload_type => 'bytea', if_not_exists => true);
    select pgaq.create_ring('r', 100, multiple_consumers => true, if_not_exists => true);
    select pgaq.alter_queue('q', max_attempts => 9, exception_queue => 'ex', reset => '{retention}');
    select pgaq.alter_ring('r', warn_percent => 50);
    select pgaq.subscribe('q', 's', rule => 'priority < 5', if_not_exists => true);
    select pgaq.subscribe('r', 's', if_not_exists => true);
    select pgaq.create_link('far', 'dbname=far', if_not_exists => true);
    select pgaq.propagate('q', 'in', 'far', rule => 'true', if_not_exists => true);
    select pgaq.schedule_propagation('q', 'far', start_at => now(), if_not_exists => true);
    select pgaq.register_callback('q', 'handle', 's');
    select pgaq.grant_queue('q', 'pg_monitor', 'enqueue');
    select pgaq.revoke_queue('q', 'pg_monitor', 'manage')";

fn database() -> Db {
    let db = Db::new();
    db.execute("create procedure handle(m pgaq.message) language sql as ''");
    db
}

#[test]
fn many_processes_deploy_at_once() {
    for one_transaction in [true, false] {
        let (db, start) = (database(), Barrier::new(6));
        std::thread::scope(|scope| {
            for mut client in [(); 6].map(|()| db.client()) {
                let start = &start;
                scope.spawn(move || {
                    start.wait();
                    match one_transaction {
                        true => client.run(DEPLOY),
                        false => DEPLOY.split(';').for_each(|call| client.run(call)),
                    }
                });
            }
        });
        let consumers = "select queue || ' ' || name from pgaq.subscribers order by 1";
        assert_eq!(
            db.client().column::<String>(consumers),
            ["q in@far", "q s", "r s"]
        );
    }
}

#[test]
fn a_repeated_deploy_writes_nothing_and_undoes_no_pause() {
    let db = database();
    let mut client = db.client();
    client.run(DEPLOY);
    client.run(
        "select pgaq.stop_queue('q'), pgaq.hold_ring('r'), pgaq.disable_route('q', 'in', 'far'),
           pgaq.disable_propagation_schedule('q', 'far')",
    );
    let sequences = "select sum(last_value)::text from pg_sequences";
    let before: String = client.value(sequences);
    client.run("begin");
    for call in DEPLOY.split(';') {
        client.run(call);
        // Any write or row lock, also in PostgreSQL's own catalog, needs a transaction id.
        let wrote: bool = client.value("select pg_current_xact_id_if_assigned() is not null");
        assert!(!wrote, "{call}");
    }
    client.run("commit");
    assert_eq!(client.value::<String>(sequences), before);
}

#[test]
fn if_not_exists_keeps_the_settings_and_refuses_another_kind() {
    let (_db, mut client) = queue("max_attempts => 2");
    client.run("select pgaq.create_queue('q', max_attempts => 3, if_not_exists => true)");
    let attempts = "select max_attempts from pgaq.queues where name = 'q'";
    assert_eq!(client.value::<i32>(attempts), 2);
    client.refused(
        "AQ002",
        "select pgaq.create_ring('q', 10, if_not_exists => true)",
    );
    client.refused(
        "AQ002",
        "select pgaq.create_exception_queue('q', if_not_exists => true)",
    );
}

#[test]
fn a_dropped_payload_type_is_named_and_can_be_declared_again() {
    let db = Db::new();
    let mut client = db.client();
    let declare = "create schema shop; create type shop.item as (n int);
        select pgaq.create_queue('q', payload_type => 'shop.item', if_not_exists => true)";
    let enqueue = r#"select pgaq.enqueue('q', '{"n": 1}')"#;
    let found = "select queue from pgaq.doctor() where finding = 'payload_type_dropped'";
    client.run(declare);
    client.run(enqueue);
    client.run("drop schema shop cascade");
    let error = client.refused("AQ005", enqueue);
    assert!(error.message().contains("payload type has been dropped"));
    assert_eq!(client.column::<String>(found), ["q"]);

    client.run(declare);
    client.run(enqueue);
    assert_eq!(client.column::<String>(found), [""; 0]);
    assert_eq!(
        client.value::<i64>("select count(*) from pgaq.dequeue('q', 9)"),
        2
    );
    client.refused("2BP01", "drop type shop.item");
}

#[test]
fn the_doctor_warns_before_a_dump_runs_out_of_locks() {
    let server = pgaq_testkit::Server::builder()
        .setting("max_connections", 20)
        .start()
        .unwrap();
    let db = Db::on(&server);
    let mut client = db.client();
    let warns = "select exists (select from pgaq.doctor() where finding = 'too_many_relations')";
    assert!(!client.value::<bool>(warns));
    // The server has room for 20 times 64 locks, and a queue takes two.
    let warned = (0..13).any(|round| {
        client.run(&format!(
            "select pgaq.create_queue('q{round}_' || n) from generate_series(1, 50) n"
        ));
        client.value(warns)
    });
    assert!(warned);
    let dump = db.command("pg_dump").output().unwrap();
    assert!(
        dump.status.success(),
        "{:?}",
        String::from_utf8(dump.stderr)
    );
}

#[test]
fn a_repeated_grant_waits_for_no_other_declaration() {
    let db = Db::new();
    let (mut first, mut second) = (db.client(), db.client());
    let grant = "select pgaq.grant_queue('q', 'pg_monitor', 'enqueue')";
    first.run("select pgaq.create_queue('q')");
    first.run(grant);
    first.run("begin; select pgaq.create_queue('other')");
    second.run("set lock_timeout = '1s'");
    second.run(grant);
}

#[test]
fn declarations_work_in_a_session_that_quotes_all_identifiers() {
    let db = Db::new();
    let mut client = db.client();
    client.run(
        r#"set quote_all_identifiers = on;
           select pgaq.create_queue_table('t'), pgaq.create_ring('r', 100);
           select pgaq.create_queue('q', multiple_consumers => true, queue_table => 't');
           select pgaq.subscribe('q', 's', transformation => $$payload - 'card'$$);
           select pgaq.enqueue('q', '{"card": 4111}'), pgaq.enqueue('r', '1')"#,
    );
    let from_queue = "select payload::text from pgaq.dequeue('q', consumer => 's')";
    assert_eq!(client.column::<String>(from_queue), ["{}"]);
    let from_ring = "select payload::text from pgaq.dequeue('r')";
    assert_eq!(client.column::<String>(from_ring), ["1"]);
}
