//! Queue tables, queues and their names.

use std::thread;

use pgaq_testkit::{Ask, Db};

use crate::kit::{drain, rows, start, until_waiting};

#[test]
fn mistakes_raise_oracles_numbers() {
    let (_db, mut a) =
        start("call make('q'); call make('m', multi => true); create table taken ()");
    for (code, call) in [
        ("24001", "create_queue_table('APP.Q_T', 'note_t')"),
        ("24002", "create_queue('x', 'nope')"),
        ("24002", "drop_queue_table('nope')"),
        (
            "24004",
            "create_queue_table('x', 'RAW', sort_list => 'size')",
        ),
        ("24006", "create_queue('Q', 'q_t')"),
        ("24010", "start_queue('nope')"),
        ("24011", "drop_queue('q')"),
        ("24012", "drop_queue_table('q_t')"),
        ("24039", "add_subscriber('q', sys.aq$_agent('a'))"),
        ("24050", "add_subscriber('aq$_m_t_e', sys.aq$_agent('a'))"),
        ("24035", "remove_subscriber('m', sys.aq$_agent('a'))"),
        ("24047", "add_subscriber('m', sys.aq$_agent(null))"),
        ("00955", "create_queue_table('taken', 'RAW')"),
        ("42704", "create_queue_table('x', 'nope_t')"),
        (
            "0A000",
            "create_queue_table('x', 'RAW', sort_list => 'commit_time')",
        ),
        ("0A000", "create_queue_table('x', 'RAW', secure => true)"),
        (
            "0A000",
            "create_queue('x', 'q_t', dbms_aqadm.non_persistent_queue())",
        ),
        (
            "0A000",
            "create_queue('x', 'q_t', dependency_tracking => true)",
        ),
        (
            "0A000",
            "create_queue_table('x', 'RAW', non_repudiation => 1)",
        ),
        (
            "0A000",
            "create_queue_table('x', 'RAW', replication_mode => 1)",
        ),
        (
            "0A000",
            "create_sharded_queue('x', queue_properties => 'y')",
        ),
        ("0A000", "add_subscriber('m', sys.aq$_agent('a', 'q', 1))"),
        (
            "0A000",
            "add_subscriber('m', sys.aq$_agent('a'), delivery_mode => 2)",
        ),
        ("0A000", "grant_queue_privilege('ALL', 'q', 'PUBLIC')"),
        (
            "0A000",
            "grant_queue_privilege('ALL', 'q', user, grant_option => true)",
        ),
        (
            "0A000",
            "purge_queue_table('q_t', null, row(false, 2)::dbms_aqadm.aq$_purge_options_t)",
        ),
        ("AQ006", "create_queue('a.b.c', 'q_t')"),
        ("AQ006", "create_queue(null, 'q_t')"),
        ("AQ006", "create_queue('x', 'q_t', max_retries => -1)"),
        ("AQ007", "create_queue_table(repeat('x', 59), 'RAW')"),
    ] {
        let error = a.refused(code, &format!("call dbms_aqadm.{call}"));
        assert!(error.hint().is_some(), "{call}");
    }
}

#[test]
fn a_queue_made_on_either_side_is_usable_from_the_other() {
    let (_db, mut a) = start(
        "call make('ORDERS_Q'); select pgaq.create_queue('native'), pgaq.create_queue('My.Queue')",
    );
    a.run(r#"select pgaq.enqueue('orders_q', '{"n": 1}'), put('"ORDERS_Q"', 2), pgaq.enqueue('native', '[3]')"#);
    assert_eq!(a.value::<i32>("select get('App.Orders_Q')"), 1);
    assert_eq!(
        a.value::<String>("select payload ->> 'n' from pgaq.dequeue('orders_q')"),
        "2"
    );
    assert_eq!(
        rows(&mut a, "select payload from receive('NATIVE', null::jsonb)"),
        ["([3])"]
    );
    a.run(r#"select send('app."My.Queue"', '4'::jsonb)"#);
    assert_eq!(
        rows(&mut a, "select payload from pgaq.dequeue('My.Queue')"),
        ["(4)"]
    );
}

#[test]
fn a_ring_is_written_and_read_as_a_queue() {
    let (_db, mut a) = start(
        "select pgaq.create_ring('r', 100, payload_type => 'note_t'), put('R', 1), put_many('r', '{2,3}')",
    );
    assert_eq!(drain(&mut a, "r", ""), [1, 2, 3]);
}

#[test]
fn a_queue_does_not_answer_to_another_schemas_name() {
    let (_db, mut a) =
        start("create schema sales; call make('sales.q'); select put('q', 1), put('SALES.Q', 2)");
    a.refused("24010", "select put('billing.q', 3)");
    a.refused("24006", "call dbms_aqadm.create_queue('billing.q', 'q_t')");
    a.refused(
        "24002",
        "call dbms_aqadm.drop_queue_table('billing.q_t', true)",
    );
    assert_eq!(
        rows(&mut a, "select owner from all_queues where name = 'Q'"),
        ["(SALES)"]
    );
    assert_eq!(
        a.value::<i64>("select count(*) from sales.aq$q_t join aq$q_t using (msg_id)"),
        2
    );
}

#[test]
fn a_dropped_queue_table_leaves_nothing_and_can_be_made_again() {
    let (_db, mut a) = start(
        "call make('q'); select put('q', 1); call dbms_aqadm.drop_queue_table('q_t', force => true)",
    );
    assert!(a.value::<bool>(
        "select to_regclass('aq$q_t') is null and not exists (select from user_queues)"
    ));
    a.run("call make('q', 'RAW'); select pgaq.drop_queue_table('q_t', force => true); call make('q', multi => true)");
    assert_eq!(
        rows(
            &mut a,
            "select queue_table, recipients from user_queue_tables"
        ),
        ["(Q_T,MULTIPLE)"]
    );
}

#[test]
fn a_false_flag_leaves_its_side_of_the_queue_as_it_is() {
    let (_db, mut a) = start(
        "call make('q'); select put('q', 1); call dbms_aqadm.stop_queue('q', dequeue => false)",
    );
    a.refused("25207", "select put('q', 2)");
    a.run("call dbms_aqadm.start_queue('q', enqueue => false)");
    a.refused("25207", "select put('q', 2)");
    assert_eq!(drain(&mut a, "q", ""), [1]);
}

#[test]
fn a_stop_waits_for_open_transactions_or_raises_24018() {
    let (db, mut a) = start("call make('q')");
    let mut b = db.client();
    a.run("begin; select put('q', 1)");
    b.refused("24018", "call dbms_aqadm.stop_queue('q', wait => false)");
    let stopper = thread::spawn(move || b.run("call dbms_aqadm.stop_queue('q')"));
    until_waiting(&db);
    a.run("commit");
    stopper.join().unwrap();
    a.refused("25226", "select get('q')");
}

#[test]
fn a_purge_removes_what_its_condition_selects_in_any_state() {
    let (db, mut a) = start(
        "call make('q', retries => 0, retention => 600); select put_many('q', '{1,2,3,4,5}'), get('q')",
    );
    a.run("begin; select get('q'); rollback");
    let purge = |condition: &str| {
        format!("call dbms_aqadm.purge_queue_table('q_t', $${condition}$$, null)")
    };
    let left = "select (user_data).n from aq$q_t order by 1";
    a.run(&purge("qtview.msg_state in ('PROCESSED', 'EXPIRED')"));
    assert_eq!(a.column::<i32>(left), [3, 4, 5]);
    a.run(&purge("QTVIEW.QUEUE = 'Q' and qtview.user_data.n = 4 and qtview.enq_time <= sysdate + interval '1' minute"));
    a.run(&purge("qtview.enq_time < SYSDATE - 1/24"));
    assert_eq!(a.column::<i32>(left), [3, 5]);

    let mut b = db.client();
    b.run(r#"begin; select get('q', '{"dequeue_mode": 2}')"#);
    a.refused("00054", &purge("1 = 1"));
    b.run("rollback");
    a.run("call dbms_aqadm.purge_queue_table('q_t', null, null)");
    assert_eq!(a.column::<i32>(left), [0; 0]);
}

#[test]
fn a_purge_by_a_condition_works_in_batches_and_its_rollback_charges_nothing() {
    let (db, mut a) = start(
        "call make('m', multi => true); select pgaq.subscribe('m', 'a'), pgaq.subscribe('m', 'b');
         select put_many('m', array(select generate_series(1, 600)))",
    );
    let purge = "call dbms_aqadm.purge_queue_table('m_t', 'qtview.user_data.n > 1', null)";

    // The engine is called for each message only to unpack its payload for the condition.
    let mut admin = db.superuser();
    admin.run(&format!("begin; set local track_functions = pl; {purge}"));
    let busy = "select funcname::text from pg_stat_xact_user_functions
                where calls > 100 and schemaname in ('pgaq', 'pgaq_gate') and funcname <> 'payload_as'";
    assert_eq!(admin.column::<String>(busy), [""; 0]);

    admin.run("rollback");
    let left = "select count(*), max(retry_count) from aq$m_t";
    assert_eq!(rows(&mut a, left), ["(1200,0)"]);
    a.run(purge);
    assert_eq!(rows(&mut a, left), ["(2,0)"]);
}

#[test]
fn a_blocking_purge_waits_for_a_message_that_is_held() {
    let (db, mut a) = start(
        r#"call make('m', multi => true); select put('m', 1, '{"recipient_list": [{"name": "a"}, {"name": "b"}]}')"#,
    );
    a.run(r#"begin; select get('m', '{"consumer_name": "a"}')"#);
    let mut b = db.client();
    let purger = thread::spawn(move || {
        b.run("call dbms_aqadm.purge_queue_table('m_t', $$qtview.consumer_name = 'A'$$, row(true, null)::dbms_aqadm.aq$_purge_options_t)");
    });
    until_waiting(&db);
    a.run("commit");
    purger.join().unwrap();
    assert_eq!(rows(&mut a, "select consumer_name from aq$m_t"), ["(B)"]);
}

#[test]
fn a_sharded_queue_is_a_queue_in_a_table_of_its_name() {
    let (_db, mut a) = start(
        "call dbms_aqadm.create_transactional_event_queue('events', queue_payload_type => 'JSON', max_retries => 1);
         call dbms_aqadm.create_sharded_queue('jms');
         call dbms_aqadm.start_queue('events');
         select send('events', '1'::json)",
    );
    assert_eq!(
        rows(&mut a, "select queue, user_data from aq$events"),
        ["(EVENTS,1)"]
    );
    a.run("call dbms_aqadm.drop_transactional_event_queue('events', force => true)");
    assert_eq!(
        rows(
            &mut a,
            "select queue_table, object_type from user_queue_tables"
        ),
        ["(JMS,SYS.AQ$_JMS_MESSAGE)"]
    );
}

#[test]
fn installing_again_keeps_queues_and_views() {
    let (_db, mut a) = start("call make('q'); select put('q', 1)");
    a.run(&pgaq::schema::script(pgaq::schema::Layers { oracle: true }));
    assert_eq!(
        rows(
            &mut a,
            "select msg_state from aq$q_t join user_queues on name = queue"
        ),
        ["(READY)"]
    );
}

#[test]
fn a_dump_restores_with_its_messages() {
    let (db, _a) = start(
        "call make('m', multi => true); call dbms_aqadm.add_subscriber('m', sys.aq$_agent('a'), 'tab.user_data.n > 0'); select put('m', 1)",
    );
    let dump = db.command("pg_dump").output().unwrap();
    let copy = pgaq_testkit::Db::empty();
    let restored = copy.psql(&String::from_utf8(dump.stdout).unwrap());
    assert!(
        restored.status.success(),
        "{}",
        String::from_utf8_lossy(&restored.stderr)
    );
    let mut b = copy.client();
    b.run("select put('m', 2)");
    assert_eq!(drain(&mut b, "m", r#""consumer_name": "a""#), [1, 2]);
}

#[test]
fn put_line_prints_a_notice_for_each_line() {
    // On a server that offers orafce, the layer fills this schema only if it is there already.
    let db = Db::empty();
    db.execute("create schema dbms_output");
    db.execute(&pgaq::schema::script(pgaq::schema::Layers { oracle: true }));
    let output = db.psql(
        "do $$ begin
           call dbms_output.put('a'); call dbms_output.put(1); call dbms_output.put_line('%');
           call dbms_output.disable(); call dbms_output.put_line('hidden'); call dbms_output.enable(100);
           call dbms_output.put_line(sys.sqlcode('25228'));
         end $$",
    );
    let printed = String::from_utf8(output.stderr).unwrap();
    let lines: Vec<_> = printed
        .lines()
        .filter_map(|line| line.split("  ").last())
        .collect();
    assert_eq!(lines, ["a1%", "-25228"]);
}
