//! What the installer does when a release changes or drops a function or view. Each release here
//! is the real one with some more definitions.

use pgaq::schema::{self, Layers};

use crate::*;

const OLD: &str = "
    create or replace function pgaq.gains_input(a int) returns int language sql as 'select a';
    create or replace function pgaq.gains_column() returns table (a int) language sql as 'select 1';
    create or replace function pgaq.renames(a int) returns int language sql as 'select a';
    create or replace function pgaq.stays() returns int language sql as 'select 1';
    create or replace function pgaq.goes() returns int language sql as 'select 1';
    create or replace function pgaq_gate.helps() returns int language sql as 'select 1';
    create or replace function pgaq_store.t1_gains(a int) returns int language sql as 'select a';
    create or replace function pgaq_store.t1_turns() returns int language sql as 'select 1';
    create or replace function pgaq_store.t1_takes_row(d pgaq_store.t1_deliveries) returns int
    language sql as 'select 1';
    create or replace function pgaq_store.rn_gains(a int) returns int language sql as 'select a';
    create or replace function pgaq_store.rn_goes() returns int language sql as 'select 1';
    create or replace function pgaq_store.t1_goes() returns int language sql as 'select 1';
    create or replace view pgaq.widens as select * from pgaq.gains_column();
    create or replace view pgaq.reorders as select 1 as a;
    create or replace view pgaq.vanishes as select pgaq.goes();";

const NEW: &str = "
    create or replace function pgaq.gains_input(a int, b int default 10) returns int
    language sql as 'select a + b';
    comment on function pgaq.gains_input is 'Named without its parameters';
    create or replace function pgaq.gains_column() returns table (a int, b int)
    language sql as 'select 2, 3';
    create or replace function pgaq.renames(b int) returns int language sql as 'select b';
    create or replace function pgaq.stays() returns int language sql as 'select 2';
    create or replace function pgaq.arrives(a int default 0) returns int language sql as 'select a';
    create or replace function pgaq_store.t1_gains(a int, b int default 1) returns int
    language sql as 'select a + b';
    create or replace function pgaq_store.rn_gains(a int, b int default 1) returns int
    language sql as 'select a + b';
    create or replace function pgaq_store.t1_turns() returns text language sql as 'select ''x''';
    create or replace view pgaq.widens as select * from pgaq.gains_column();
    create or replace view pgaq.reorders as select 2 as b, 3 as a;";

fn release(definitions: &str) -> String {
    let script = schema::script(Layers::default());
    let last_file = "$pgaq_file$]]";
    assert_eq!(script.matches(last_file).count(), 1);
    script.replace(last_file, &format!("{definitions}{last_file}"))
}

/// A database of that release, with a second queue table and two rings.
fn database(definitions: &str) -> Db {
    Db::cached(definitions, || {
        let db = Db::empty();
        db.execute(&release(definitions));
        db.execute(
            "select pgaq.create_queue('q', payload_type => 'bytea');
             select pgaq.create_ring('r', 10), pgaq.create_ring('s', 10)",
        );
        db
    })
}

fn catalog(client: &mut Client) -> Vec<String> {
    client.column(
        "select concat(pg_get_functiondef(oid), proacl) from pg_proc
         where pronamespace::regnamespace::text like 'pgaq%'
         union all
         select concat(oid::regclass, pg_get_viewdef(oid), relacl) from pg_class
         where relnamespace::regnamespace::text like 'pgaq%' order by 1",
    )
}

#[test]
fn an_upgrade_gives_what_a_fresh_install_gives() {
    let db = database(OLD);
    db.execute(&release(NEW));
    let upgraded = catalog(&mut db.client());
    let mut fresh = catalog(&mut database(NEW).client());
    assert_eq!(upgraded.len(), fresh.len());
    fresh.retain(|definition| !upgraded.contains(definition));
    assert_eq!(fresh, [""; 0]);
    assert_eq!(db.client().value::<i32>("select pgaq_store.t2_gains(1)"), 2);
}

#[test]
fn grants_and_revokes_survive() {
    let db = database(OLD);
    let (app, other) = (db.role("app"), db.role("other"));
    let (app_name, other_name) = (app.name(), other.name());
    db.execute(&format!(
        "select pgaq.grant_queue('q', '{app_name}', 'enqueue');
         revoke execute on function pgaq.stays, pgaq.gains_column from {app_name};
         revoke select on pgaq.widens from {app_name};
         grant usage on schema pgaq to {other_name};
         grant execute on function pgaq.gains_input to {other_name} with grant option;
         grant execute on function pgaq.renames to public;
         grant select on pgaq.reorders to {other_name}"
    ));
    db.execute(&release(NEW));

    let (mut app, mut other) = (app.client(), other.client());
    app.run("select pgaq.gains_input(1), pgaq.arrives(), pgaq.enqueue_bytes('q', 'x')");
    for revoked in ["pgaq.stays()", "pgaq.gains_column()", "pgaq.widens"] {
        app.refused("42501", &format!("select from {revoked}"));
    }
    other.run("select pgaq.gains_input(1), pgaq.renames(1) from pgaq.reorders");
    other.refused("42501", "select pgaq.arrives()");
    assert!(other.value::<bool>(
        "select has_function_privilege('pgaq.gains_input(int, int)', 'execute with grant option')"
    ));
}

#[test]
fn users_views_and_functions_are_carried_over() {
    let db = database(OLD);
    let (mut a, reader) = (db.client(), db.role("reader"));
    a.run(&format!(
        r#"create view "my view" with (security_barrier) as
             select pgaq.gains_input(a => 1) as sum, c.a from pgaq.gains_column() c;
           create view outer_view as select v.*, r.a as moved from "my view" v, pgaq.reorders r;
           create function mine() returns int begin atomic select pgaq.gains_input(2); end;
           create table t (n int default pgaq.stays());
           create policy p on t using (pgaq.stays() > 0);
           create materialized view m as select pgaq.stays();
           grant create on schema public to {0};
           select pgaq.grant_queue('q', '{0}', 'enqueue')"#,
        reader.name()
    ));
    reader.execute("create view theirs as select pgaq.gains_input(3)");
    a.run(&release(NEW));

    let row = "select concat_ws(' ', v, mine(), (table theirs)) from outer_view v";
    assert_eq!(a.value::<String>(row), "(11,2,3) 12 13");
    assert_eq!(
        a.value::<i32>("insert into t default values returning n"),
        2
    );
    let options = "select reloptions::text from pg_class where relname = 'my view'";
    assert_eq!(a.value::<String>(options), "{security_barrier=true}");
}

#[test]
fn what_cannot_be_carried_over_stops_the_upgrade_and_is_named() {
    let db = database(OLD);
    let mut a = db.client();
    a.run(
        "create table t (n int default pgaq.gains_input(1));
         create policy p on t using (pgaq.gains_input(n) > 0);
         create materialized view m as select pgaq.gains_input(1);
         create view of_gone as select pgaq.goes();
         create view of_renamed as select pgaq.renames(a => 1)",
    );
    (db.as_superuser()).execute("create view not_ours as select pgaq.gains_input(1)");
    let before = catalog(&mut a);
    let refusal = a.refused("2BP01", &release(NEW));
    a.run("rollback");
    for name in [
        "default value for column n of table public.t uses pgaq.gains_input(integer)",
        "policy p on table public.t",
        "materialized view public.m",
        "view public.of_gone uses pgaq.goes()",
        "view public.of_renamed",
        "view public.not_ours",
    ] {
        assert!(refusal.message().contains(name), "{name}: {refusal}");
    }
    assert!(catalog(&mut a) == before);
}

#[test]
fn a_users_function_in_one_of_pgaqs_schemas_is_never_dropped_or_overwritten() {
    let db = database(OLD);
    let mut a = db.client();
    a.run(
        "create schema sys;
         create function sys.mine() returns int return 1;
         create function pgaq.goes(text) returns int return 2",
    );
    for clashing in ["pgaq.arrives()", "pgaq.arrives(a int)"] {
        a.run(&format!("create function {clashing} returns int return 3"));
        let refusal = a.refused("42723", &release(NEW));
        assert!(refusal.message().contains("pgaq.arrives("), "{refusal}");
        a.run(&format!("rollback; drop function {clashing}"));
    }
    let rights = "select has_function_privilege('public', 'pgaq.goes(text)', 'execute')";
    for definitions in [NEW, ""] {
        a.run(&release(definitions));
        assert_eq!(a.value::<i32>("select sys.mine() + pgaq.goes('')"), 3);
        assert!(a.value::<bool>(rights));
    }
}

#[test]
fn a_private_function_that_is_gone_outlasts_the_calls_that_may_need_it() {
    let db = database(OLD);
    let (mut caller, mut a) = (db.client(), db.client());
    caller.run("begin");
    a.run(&release(NEW));
    caller.run("select pgaq_gate.helps(), pgaq_store.t2_goes(); commit");
    // A new queue table has no use for it.
    a.run("select pgaq.create_queue_table('third')");
    a.refused("42883", "select pgaq_store.t3_goes()");
    a.run("begin; select pgaq.drop_queue_table('default_bytea', true); rollback");

    a.run(&release(NEW));
    caller.refused("42883", "select pgaq_gate.helps()");
    caller.refused("42883", "select pgaq_store.t2_goes()");
}

#[test]
fn more_stale_copies_than_one_transaction_should_drop_all_go() {
    let many = "do $$ begin for n in 1..1100 loop
        execute format('create function pgaq_store.t1_goes_%s() returns int return 1', n);
    end loop; end $$;";
    let db = database(many);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let install = async { schema::install(&db.connect().await, Layers::default()).await };
    runtime.block_on(install).unwrap();
    let left = "select count(*) from pg_proc where proname like '%goes%'";
    assert_eq!(db.client().value::<i64>(left), 0);
}
