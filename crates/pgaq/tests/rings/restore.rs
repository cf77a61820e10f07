use std::process::Stdio;

use pgaq_testkit::{Ask, Db, Server};
use postgres::Client;

use crate::kit::*;

#[test]
fn dump_and_restore_keep_every_position_mark_and_hold() {
    let (db, mut c) = shared_ring("1000");
    for start in (0..2000).step_by(500) {
        c.write(start + 1..=start + 500);
        c.read_as("a", 500);
        c.read_as("b", 400);
    }
    c.run("begin; select pgaq.enqueue('r', '0'); rollback");
    c.run("select pgaq.enqueue('r', '2001', source => 's', source_seq => 7)");
    assert_eq!(c.read_as("b", 1), [1601]);
    c.run("begin; select pgaq.dequeue('r', 1, 'b'); rollback; select pgaq.hold_ring('r', consumer => 'a')");
    let status = "select s::text from pgaq.ring_status() s";
    let before: Vec<String> = c.column(status);

    // Another server, whose transaction ids and object ids mean other things.
    let server = Server::start().unwrap();
    let copy = Db::empty_on(&server);
    let mut dump = db
        .command("pg_dump")
        .arg("--format=custom")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut restore = copy.command("pg_restore");
    restore
        .args(["--exit-on-error", "--dbname", copy.name()])
        .stdin(dump.stdout.take().unwrap());
    assert!(restore.status().unwrap().success() && dump.wait().unwrap().success());

    let mut c = copy.client();
    assert_eq!(c.column::<String>(status), before);
    assert!(
        c.column::<String>("select problem from pgaq.check_rings()")
            .is_empty()
    );
    assert_eq!(c.value::<i64>("select pgaq.feeder_mark('r', 's')"), 7);
    c.write(2002..=2601);
    c.refused(FULL, "select pgaq.enqueue('r', '0')");
    assert_eq!(
        [c.read_as("b", 2000), c.read_as("b", 2000)].concat(),
        numbers(1602..=2601)
    );
}

#[test]
fn a_prepared_write_and_every_position_survive_a_crash() {
    let server = Server::builder()
        .durable()
        .setting("max_prepared_transactions", 1)
        .start()
        .unwrap();
    let db = Db::on(&server);
    let mut c = db.client();
    c.run("select pgaq.create_ring('r', 10)");
    c.run("begin; select pgaq.enqueue('r', '1'); prepare transaction 'late'");
    c.write(2..=4);
    assert_eq!(c.read(1), [2]);
    server.crash().unwrap();
    server.restart().unwrap();

    let mut c = db.client();
    assert_eq!(c.read(9), [3, 4]);
    c.run("commit prepared 'late'");
    c.write(5..=13);
    c.refused(FULL, "select pgaq.enqueue('r', '0')");
    assert_eq!(c.read(99), [vec![1], numbers(5..=13)].concat());
}

#[test]
fn a_dump_that_has_yet_to_lock_the_tables_still_finds_its_messages() {
    let (db, mut c) = ring("100");
    c.write(1..=50);
    let mut dump = db.client();
    dump.run("set application_name = pg_dump; begin isolation level repeatable read; select 1");
    c.read(50);
    c.cycle(51..=2000);
    c.refused("55006", "select pgaq.resize_ring('r', 5000)");
    assert_eq!(
        dump.column::<i32>("select payload::int from pgaq.browse('r', 999)"),
        numbers(1..=50)
    );
}

/// Sets every sequence back to its start, as logical replication leaves it. Gives the remedy.
fn forget_sequences(c: &mut Client) -> String {
    let sequences = "from pg_sequences, format('%I.%I', schemaname, sequencename) name
        where schemaname in ('pgaq_private', 'pgaq_store') and last_value is not null";
    let remedy = c.value(&format!(
        "select string_agg(format('select setval(%L, %s)', name, last_value), ';') {sequences}"
    ));
    c.run(&format!(
        "select setval(name, start_value, false) {sequences}"
    ));
    remedy
}

#[test]
fn a_copy_without_sequences_is_refused_by_name_and_the_doctor_sees_it() {
    const BEHIND: &str = "55000";
    let findings = "select distinct coalesce(queue, 'catalog') from pgaq.doctor()
        where finding = 'sequence_behind' order by 1";
    for (read, priority) in [(0, 0), (3, 5)] {
        let (_db, mut c) = ring("10");
        c.run(&format!(
            "select pgaq.create_queue('q'), pgaq.enqueue('q', '1', priority => {priority})"
        ));
        c.write(1..=3);
        c.run(&format!("select pgaq.skip_ring('r', up_to => {read})"));
        assert!(c.column::<String>(findings).is_empty());

        let remedy = forget_sequences(&mut c);
        c.run("set statement_timeout = '1min'");
        for write in [
            "enqueue('r', '4')",
            "enqueue('q', '2')",
            "enqueue_batch('q', '{2,3}')",
        ] {
            for _ in 0..2 {
                let error = c.refused(BEHIND, &format!("select pgaq.{write}"));
                assert!(error.message().contains("sequence"), "{error}");
            }
        }
        c.refused(BEHIND, "select pgaq.dequeue('r')");
        assert_eq!(c.column::<String>(findings), ["catalog", "q", "r"]);
        assert_eq!(
            c.column::<String>("select ring from pgaq.check_rings()"),
            ["r"]
        );

        c.run(&remedy);
        assert!(c.column::<String>(findings).is_empty());
        c.write(4..=4);
        assert_eq!(c.read(9), numbers(read + 1..=4));
    }
}

#[test]
fn a_ring_refuses_a_write_when_only_its_own_sequences_are_behind() {
    let (_db, mut c) = ring("100");
    c.cycle(1..=600);
    c.run("select setval(head, 100), setval(allowance, 100) from pgaq_private.rings");
    c.refused("55000", "select pgaq.enqueue('r', '0')");
    c.refused("55000", "select pgaq.enqueue_batch('r', '{1,2}')");
}
