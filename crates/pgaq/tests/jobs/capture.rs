//! A table's changes, as messages.

use pgaq_testkit::{Ask, Db, size};
use postgres::Client;
use serde_json::{Value, json};

use crate::kit::queue;

/// The table `t`, captured for `q` with these further arguments.
fn captured(arguments: &str) -> (Db, Client) {
    let (db, mut client) = queue("");
    client.run(&format!(
        "create table t (id int primary key, r text);
         select pgaq.capture_table('q', 't' {arguments})"
    ));
    (db, client)
}

/// Takes every event, as `op table old-id new-id partition`.
fn events(client: &mut Client) -> Vec<String> {
    client.column(
        "select concat_ws(' ', payload ->> 'op', payload ->> 'table', payload #>> '{old,id}',
           payload #>> '{new,id}', payload ->> 'partition') from pgaq.dequeue('q', 100)",
    )
}

fn faults(client: &mut Client) -> String {
    let query = "select problem from pgaq.doctor() where finding = 'capture_broken'";
    client.column::<String>(query).concat()
}

#[test]
fn each_kind_of_statement_gives_its_rows_if_it_commits() {
    let (_db, mut a) = captured("");
    a.run("insert into t values (1, 'a'); update t set id = 2, r = null");
    assert_eq!(
        a.column::<Value>("select payload from pgaq.dequeue('q', 9)"),
        [
            json!({"op": "insert", "schema": "public", "table": "t", "old": null, "new": {"id": 1, "r": "a"}}),
            json!({"op": "update", "schema": "public", "table": "t", "old": {"id": 1, "r": "a"}, "new": {"id": 2, "r": null}}),
        ]
    );
    a.run("begin; delete from t; rollback");
    a.run(
        "update t set r = 'none' where false;
         insert into t values (2), (3) on conflict (id) do update set id = 4;
         alter table t rename to u; alter table u add more int;
         delete from u where id = 3; truncate u",
    );
    assert_eq!(
        events(&mut a),
        ["update t 2 4", "insert t 3", "delete u 3", "truncate u"]
    );
}

#[test]
fn a_statement_past_every_batch_limit_keeps_its_rows_paired_and_in_order() {
    let (_db, mut a) = captured(", '{update}'");
    let rows: i64 = size(10_500, 300_000);
    a.run(&format!(
        "insert into t select n, case when n <= 6 then repeat('x', 1000000) end from generate_series(1, {rows}) n;
         set work_mem = '64kB'; update t set id = -id; reset work_mem"
    ));
    let in_place = "select count(*) from (
        select payload, row_number() over (order by id) as n from pgaq.messages('q')) m
        where (payload #> '{old,id}')::int = n and (payload #> '{new,id}')::int = -n";
    assert_eq!(a.value::<i64>(in_place), rows);
    a.refused(
        "AQ007",
        "update t set r = repeat('x', 17000000) where id = -1",
    );
}

#[test]
fn options_choose_operations_and_columns_and_order_each_rows_changes() {
    let (_db, mut a) = captured("");
    let odd = r#"it's \000 "é""#;
    a.run(&format!(
        "do $$ begin execute format('alter table t add %I int', $n${odd}$n$); end $$;
         select pgaq.capture_table('q', 't', '{{insert,update}}', array[$n${odd}$n$], 'id');
         insert into t values (1, 'secret', 5), (2, 'secret', 5);
         update t set r = 'unseen'; truncate t; insert into t values (1, 'secret', 6)"
    ));
    let take = "select jsonb_build_array(key, payload -> 'new') from pgaq.dequeue('q', 9)";
    assert_eq!(
        a.column::<Value>(take),
        [json!(["1", {odd: 5}]), json!(["2", {odd: 5}])]
    );
    assert_eq!(a.column::<Value>(take), [json!(["1", {odd: 6}])]);
    assert_eq!(
        a.value::<Value>("select to_jsonb(c) from pgaq.captures c"),
        json!({"queue": "q", "source": "t", "operations": ["insert", "update"], "columns": [odd], "key_column": "id"})
    );
    a.run("alter table t rename id to number");
    a.refused("42703", "insert into t values (3)");
    assert!(faults(&mut a).contains("renamed or dropped"));
}

#[test]
fn a_partitioned_table_gives_each_change_once_however_it_is_written() {
    let (_db, mut a) = queue("");
    a.run(
        "create table t (id int, r text) partition by list (id);
         create table t1 partition of t for values in (1);
         create table t2 (r text, id int); alter table t attach partition t2 for values in (2);
         select pgaq.capture_table('q', 't');
         insert into t values (1); insert into t2 (id) values (2); update t set id = 3 - id; truncate t1",
    );
    assert_eq!(
        events(&mut a),
        [
            "insert t 1",
            "insert t 2",
            "update t 1 2",
            "update t 2 1",
            "truncate t public.t1"
        ]
    );

    a.run("create table t3 partition of t for values in (3, 4)");
    assert!(faults(&mut a).contains("a partition is new"));
    a.run("select pgaq.capture_table('q', 't'); insert into t3 values (3)");
    assert_eq!(faults(&mut a), "");
    assert_eq!(events(&mut a), ["insert t 3"]);

    // The row that moves to t1 is discarded there, so old and new rows no longer pair up.
    a.run(
        "create function discard() returns trigger language plpgsql as 'begin return null; end';
         create trigger discard before insert on t1 for each row execute function discard();
         update t set id = case id when 2 then 1 else 4 end",
    );
    assert_eq!(events(&mut a), ["delete t 2", "delete t 3", "insert t 4"]);
    assert!(a.value::<bool>("select pgaq.uncapture_table('q', 't')"));
    a.run("insert into t2 (id) values (2)");
    assert!(events(&mut a).is_empty());
}

#[test]
fn the_triggers_have_the_rights_of_the_tables_owner_and_writers_need_none() {
    let (db, mut a) = queue("");
    let (shop, web) = (db.role("shop"), db.role("web"));
    let (mut owner, mut writer, mut admin) = (shop.client(), web.client(), db.superuser());
    let (shop, web) = (shop.name(), web.name());
    admin.run(&format!("create schema s authorization {shop}"));
    owner.run(
        "create type s.mood as enum ('fine');
         create function s.who(s.mood) returns json language sql as 'select to_json(current_user)';
         create cast (s.mood as json) with function s.who;
         create table s.t (id s.mood);
         grant usage on schema s to public; grant insert on s.t to public",
    );
    let capture = "select pgaq.capture_table('q', 's.t')";
    assert!(
        admin
            .refused("42501", capture)
            .message()
            .contains("owns the table")
    );
    a.run(&format!(
        "select pgaq.grant_queue('q', '{shop}', 'enqueue')"
    ));

    admin.run(capture);
    writer.run("insert into s.t values ('fine')");
    assert_eq!(events(&mut a), [format!("insert t {shop}")]);
    writer.refused("42501", "select pgaq.enqueue('q', '1')");
    a.run(&format!("select pgaq.grant_queue('q', '{web}', 'manage')"));
    assert!(
        writer
            .refused("42501", capture)
            .message()
            .contains("does not own")
    );
    writer.refused("42501", "select pgaq.uncapture_table('q', 's.t')");

    admin.run(&format!("alter table s.t owner to {web}"));
    writer.refused("42501", "insert into s.t values ('fine')");
    assert!(faults(&mut a).contains("changed its owner"));
    admin.run(&format!("alter table s.t owner to {shop}"));
    assert!(owner.value::<bool>("select pgaq.uncapture_table('q', 's.t')"));
}

#[test]
fn a_repeated_call_waits_for_no_writer_and_mends_a_disabled_trigger() {
    let (db, mut a) = captured("");
    let mut writer = db.client();
    writer.run("begin isolation level repeatable read; insert into t values (1)");
    a.run("set lock_timeout = '20s'; select pgaq.capture_table('q', 't')");
    writer.run("commit");
    a.run("alter table t disable trigger user");
    assert!(faults(&mut a).contains("disabled"));
    a.run("select pgaq.capture_table('q', 't'); delete from t");
    assert_eq!(events(&mut a), ["insert t 1", "delete t 1"]);
}

#[test]
fn a_capture_keeps_its_queue_and_goes_with_its_table() {
    let (_db, mut a) = captured("");
    assert!(
        a.refused("AQ010", "select pgaq.drop_queue('q')")
            .message()
            .contains("public.t")
    );
    a.run("create table u (id int); select pgaq.capture_table('q', 'u'); drop table t");
    assert_eq!(
        a.column::<String>("select source::text from pgaq.captures"),
        ["u"]
    );
    assert!(a.value::<bool>("select pgaq.uncapture_table('q', 'u')"));
    assert!(!a.value::<bool>("select pgaq.uncapture_table('q', 'u')"));
    let left = "select count(*) from pg_proc where pronamespace = 'public'::regnamespace";
    assert_eq!(a.value::<i64>(left), 0);
    a.run("select pgaq.drop_queue('q')");
}

#[test]
fn a_restored_dump_goes_on_capturing_and_has_no_events_of_its_own() {
    let (db, mut a) = captured("");
    a.run("insert into t values (1)");
    let dump = db
        .command("pg_dump")
        .args(["--no-owner", "--no-acl"])
        .output()
        .unwrap();
    assert!(dump.status.success(), "{dump:?}");
    let copy = Db::empty();
    let restore = copy.psql(&String::from_utf8(dump.stdout).unwrap());
    assert!(restore.status.success(), "{restore:?}");
    let mut b = copy.client();
    b.run("insert into t values (2)");
    assert_eq!(events(&mut b), ["insert t 1", "insert t 2"]);
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let (_db, mut a) = queue("");
    a.run(
        "select pgaq.create_ring('ring', 1000), pgaq.create_queue('groups', grouped => true),
           pgaq.create_queue('bytes', payload_type => 'bytea');
         create table t (id int) partition by list (id); create table part partition of t default;
         create table base (); create table heir () inherits (base);
         create view v as table t; create temporary table brief ()",
    );
    for (arguments, code, name) in [
        ("'none', 't'", "AQ001", "none"),
        ("'bytes', 't'", "AQ005", "bytea"),
        ("'q', null", "AQ006", "source"),
        ("'q', 'v'", "AQ016", "source"),
        ("'q', 'brief'", "AQ016", "temporary"),
        ("'q', 'part'", "AQ016", "partition"),
        ("'q', 'heir'", "AQ016", "inheritance"),
        ("'q', 'pgaq_store.t1_deliveries'", "AQ016", "pgaq's own"),
        ("'q', 't', '{}'", "AQ006", "operations"),
        ("'q', 't', null", "AQ006", "operations"),
        ("'q', 't', '{insert,upsert}'", "AQ006", "operations"),
        ("'q', 't', columns => '{}'", "AQ006", "columns"),
        ("'q', 't', columns => '{id,null}'", "AQ006", "columns"),
        ("'q', 't', columns => '{id,id}'", "AQ006", "columns"),
        ("'q', 't', key_column => 'ID'", "AQ006", "key_column"),
        ("'ring', 't', key_column => 'id'", "AQ016", "key_column"),
        ("'groups', 't', key_column => 'id'", "AQ016", "key_column"),
    ] {
        let error = a.refused(code, &format!("select pgaq.capture_table({arguments})"));
        assert!(error.message().contains(name), "{arguments}: {error}");
    }
    a.run("select pgaq.capture_table('ring', 't'), pgaq.capture_table('groups', 't'); insert into t values (1), (2)");
    for queue in ["ring", "groups"] {
        assert_eq!(
            a.value::<i64>(&format!("select count(*) from pgaq.dequeue('{queue}', 9)")),
            2
        );
    }
}
