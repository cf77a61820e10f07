use crate::*;

fn grantee(db: &Db, privilege: &str) -> Client {
    let role = db.role(privilege);
    db.execute(&format!(
        "select pgaq.grant_queue('q', '{}', '{privilege}')",
        role.name()
    ));
    role.client()
}

#[test]
fn nothing_is_granted_to_public() {
    let (db, mut a) = queue("payload_type => 'bytea'");
    let open = "select p.oid::regproc::text from pg_proc p
                where pronamespace::regnamespace::text like 'pgaq%' and has_function_privilege('public', oid, 'execute')
                union all
                select c.oid::regclass::text from pg_class c, aclexplode(relacl) a
                where relnamespace::regnamespace::text like 'pgaq%' and a.grantee = 0
                union all
                select nspname::text from pg_namespace where nspname like 'pgaq%' and has_schema_privilege('public', oid, 'usage')";
    assert_eq!(a.column::<String>(open), [""; 0]);
    db.role("stranger")
        .client()
        .refused("42501", "select pgaq.dequeue('q')");
}

#[test]
fn every_definer_function_pins_its_search_path() {
    let loose = "select oid::regproc::text from pg_proc
                 where prosecdef and ('search_path=pg_catalog, pg_temp' = any(proconfig)) is not true";
    assert_eq!(Db::with_oracle().client().column::<String>(loose), [""; 0]);
}

#[test]
fn a_right_allows_its_own_calls_on_its_own_queue_and_no_others() {
    let (db, mut owner) = queue("");
    owner.run("select pgaq.create_queue('other')");
    let calls = [
        ("enqueue", "enqueue(%, '1')"),
        ("enqueue", "enqueue(%, '1', delay => '1 s')"),
        ("enqueue", "enqueue_batch(%, '{1}')"),
        ("dequeue", "dequeue(%)"),
        ("dequeue", "dequeue(%, 5, condition => 'true')"),
        ("dequeue", "browse(%)"),
        ("dequeue", "lease(%, '1 s')"),
        ("dequeue", "ack(%, '1:1:1:0:0')"),
        ("dequeue", "record_failure(%, 1, 'x')"),
        ("dequeue manage", "messages(%)"),
        ("dequeue manage", "dead_letters(%)"),
        ("dequeue manage", "cancel(%, 1)"),
        ("manage", "alter_queue(%, max_attempts => 2)"),
        ("manage", "start_queue(%)"),
        ("manage", "purge_queue(%)"),
        ("manage", "redrive(%)"),
        ("manage", "housekeep(%)"),
        ("", "grant_queue(%, current_user::text, 'manage')"),
        ("", "create_queue(% || '2')"),
    ];
    for privilege in ["enqueue", "dequeue", "manage"] {
        let mut client = grantee(&db, privilege);
        for (allowed, call) in calls {
            let on = |queue| format!("select pgaq.{}", call.replace('%', queue));
            client.refused("42501", &on("'other'"));
            if allowed.contains(privilege) {
                client.run(&on("'q'"));
            } else {
                client.refused("42501", &on("'q'"));
            }
        }
        assert_eq!(
            client.column::<String>("select name from pgaq.queues"),
            ["q"]
        );
        client.refused("42501", "select from pgaq_store.t1_deliveries");
    }
}

#[test]
fn rights_follow_set_role_and_end_with_revoke() {
    let (db, mut owner) = queue("");
    let role = db.role("app");
    let name = role.name();
    owner.run(&format!(
        "select pgaq.grant_queue('q', '{name}', 'enqueue'); set role {name}"
    ));
    owner.put(1);
    owner.refused("42501", "select pgaq.dequeue('q')");
    owner.run(&format!(
        "reset role; select pgaq.revoke_queue('q', '{name}', 'enqueue')"
    ));
    role.client()
        .refused("42501", "select pgaq.enqueue('q', '1')");
}

#[test]
fn a_condition_and_a_payload_types_check_run_as_the_caller() {
    let db = Db::new();
    db.execute(
        "create domain as_caller as int check (current_user = session_user);
         create type t as (n as_caller);
         select pgaq.create_queue('q', payload_type => 't')",
    );
    grantee(&db, "enqueue").run(r#"select pgaq.enqueue('q', '{"n": 1}')"#);
    let taken =
        "select count(*) from pgaq.dequeue('q', condition => 'current_user = session_user')";
    assert_eq!(grantee(&db, "dequeue").value::<i64>(taken), 1);
}

#[test]
fn a_managers_rule_may_use_only_pure_builtin_functions() {
    let (db, mut owner) = queue("multiple_consumers => true");
    owner.run("create function mine() returns boolean immutable return true");
    let mut manager = grantee(&db, "manage");
    for rule in [
        "mine()",
        "query_to_xml('select 1', true, true, '') is null",
        "set_config('role', 'none', false) = ''",
        "(select true)",
    ] {
        manager.refused(
            "AQ017",
            &format!("select pgaq.subscribe('q', 's', rule => $${rule}$$)"),
        );
    }
    manager.run("select pgaq.subscribe('q', 's', rule => $$lower(payload ->> 'a') = 'x'$$)");
    owner.run("select pgaq.subscribe('q', 'owners', rule => 'mine()')");
}

#[test]
fn the_callers_search_path_changes_nothing() {
    let (db, mut owner) = queue("");
    let mut client = grantee(&db, "enqueue");
    let name: String = client.value("select current_user::text");
    owner.run(&format!("create schema own authorization {name}"));
    client.run(
        "create function own.clock_timestamp() returns timestamptz return 'epoch'::timestamptz;
         create function own.has_table_privilege(name, regclass, text) returns boolean return true;
         set search_path = own, pg_catalog",
    );
    client.put(1);
    client.refused("42501", "select pgaq.dequeue('q')");
    assert!(owner.value::<bool>("select enqueued_at > 'epoch' from pgaq.dequeue('q')"));
}

#[test]
fn a_message_reaches_into_no_queue_that_its_producer_has_no_right_on() {
    let (db, mut owner) = queue("");
    owner.run("select pgaq.create_queue('other'), pgaq.create_exception_queue('ex')");
    let parent: i64 = owner.value("select pgaq.enqueue('other', '1')");
    let depending = format!("select pgaq.enqueue('q', '1', depends_on => array[{parent}])");
    let naming = r#"select pgaq.enqueue_messages('q',
        array[jsonb_populate_record(null::pgaq.new_message, '{"payload": 1, "exception_queue": "ex"}')])"#;
    let mut producer = grantee(&db, "enqueue");
    for statement in [depending.as_str(), naming] {
        producer.refused("42501", statement);
        owner.run(statement);
    }
}
