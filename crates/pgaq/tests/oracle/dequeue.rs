//! Modes, navigation, groups, retries and listen.

use std::thread;

use pgaq_testkit::{Ask, eventually};

use crate::kit::{drain, rows, start, until_waiting};

#[test]
fn max_retries_of_two_allows_three_deliveries() {
    let (_db, mut a) = start("call make('q', retries => 2); select put('q', 1)");
    for _ in 0..3 {
        a.run("begin; select get('q'); rollback");
    }
    a.refused("25228", "select get('q')");
    let dead =
        "select queue, msg_state, retry_count, expiration_reason, original_queue_name from aq$q_t";
    assert_eq!(
        rows(&mut a, dead),
        ["(AQ$_Q_T_E,EXPIRED,3,MAX_RETRY_EXCEEDED,Q)"]
    );

    a.refused("25226", "select get('aq$_q_t_e')");
    a.refused("24017", "call dbms_aqadm.start_queue('AQ$_Q_T_E')");
    a.run("call dbms_aqadm.start_queue('AQ$_Q_T_E', enqueue => false)");
    a.refused("25206", "select put('aq$_q_t_e', 1)");
    a.refused(
        "25243",
        r#"select get('aq$_q_t_e', '{"consumer_name": "a"}')"#,
    );
    assert!(a.value::<bool>("select state = dbms_aq.expired() from props('app.aq$_q_t_e')"));
}

#[test]
fn a_message_dies_into_the_exception_queue_that_it_names() {
    let (_db, mut a) = start(
        r#"call make('q', retries => 0);
           call dbms_aqadm.create_queue('mine', 'q_t', dbms_aqadm.exception_queue());
           call dbms_aqadm.start_queue('mine', false, true);
           select put('q', 1, '{"exception_queue": "APP.MINE"}')"#,
    );
    a.run("begin; select get('q'); rollback");
    assert_eq!(drain(&mut a, "mine", ""), [1]);
}

#[test]
fn a_rolled_back_message_waits_out_the_retry_delay() {
    let (_db, mut a) = start(
        "call make('q'); call dbms_aqadm.alter_queue('q', retry_delay => 7200); select put('q', 1)",
    );
    a.run("begin; select get('q'); rollback");
    a.refused("25228", "select get('q')");
    assert_eq!(
        rows(&mut a, "select msg_state, retry_count from aq$q_t"),
        ["(WAIT,1)"]
    );
    assert!(
        a.value::<bool>("select max_retry_delay >= '2 hours' from pgaq.queues where name = 'q'")
    );
}

#[test]
fn a_retry_changes_neither_delay_nor_expiration() {
    let (_db, mut a) = start(
        r#"call make('q'); call dbms_aqadm.alter_queue('q', retry_delay => 1); select put('q', 1, '{"expiration": 600}')"#,
    );
    a.run("begin; select get('q'); rollback");
    let again = r#"select delay, expiration, attempts from props('q', '{"wait": 60}')"#;
    assert_eq!(rows(&mut a, again), ["(0,600,1)"]);
}

#[test]
fn each_recipient_that_fails_leaves_its_own_dead_message() {
    let (_db, mut a) = start(
        r#"call make('m', multi => true, retries => 0); call dbms_aqadm.start_queue('aq$_m_t_e', false);
           select put('m', 1, '{"recipient_list": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}')"#,
    );
    a.run(r#"begin; select get('m', '{"consumer_name": "a"}'), get('m', '{"consumer_name": "b"}'); rollback"#);
    assert_eq!(drain(&mut a, "aq$_m_t_e", ""), [1, 1]);
    assert_eq!(drain(&mut a, "m", r#""consumer_name": "c""#), [1]);
}

#[test]
fn browsing_walks_the_queue_and_takes_nothing() {
    let (_db, mut a) = start(
        "call make('q', sort => 'PRIORITY'); select put('q', p, jsonb_build_object('priority', p)) from unnest('{3,1,2}'::int[]) p",
    );
    assert_eq!(drain(&mut a, "q", r#""dequeue_mode": 1"#), [1, 2, 3]);
    a.refused("25228", r#"select get('q', '{"dequeue_mode": 1}')"#);
    assert_eq!(
        a.value::<i32>(r#"select get('q', '{"dequeue_mode": 1, "wait": 5}')"#),
        1,
        "a wait starts again"
    );
    assert_eq!(
        a.value::<i32>(r#"select get('q', '{"dequeue_mode": 1}')"#),
        2
    );
    assert_eq!(
        a.value::<i32>(r#"select get('q', '{"dequeue_mode": 1, "navigation": 1}')"#),
        1
    );
    assert_eq!(drain(&mut a, "q", ""), [1, 2, 3]);
}

#[test]
fn locked_keeps_a_message_from_others_and_is_no_attempt() {
    let (db, mut a) = start("call make('q'); select put_many('q', '{1,2,3}')");
    a.run("begin");
    let locked = r#"select get('q', '{"dequeue_mode": 2}') from generate_series(1, 2)"#;
    assert_eq!(a.column::<i32>(locked), [1, 2]);
    assert_eq!(drain(&mut db.client(), "q", ""), [3]);
    a.run("rollback");
    assert_eq!(
        a.column::<i32>("select (props('q')).attempts from generate_series(1, 2)"),
        [0, 0]
    );
}

#[test]
fn a_locked_message_is_removed_by_its_id_without_its_payload() {
    let (_db, mut a) = start("call make('q'); select put_many('q', '{1,2}')");
    let removed = r#"select payload is null, (properties).attempts from receive('q', null::note_t,
        jsonb_build_object('dequeue_mode', 4, 'msgid', (receive('q', null::note_t, '{"dequeue_mode": 2}')).id))"#;
    assert_eq!(rows(&mut a, removed), ["(t,0)"]);
    assert_eq!(drain(&mut a, "q", ""), [2]);
}

#[test]
fn an_id_reaches_delayed_and_retained_messages() {
    let (_db, mut a) = start(
        r#"call make('q', retention => dbms_aqadm.infinite()); create table ids as select put('q', 1, '{"delay": 3600}') id"#,
    );
    let state = |mode| {
        format!(
            "select (props('q', jsonb_build_object('msgid', id, 'dequeue_mode', {mode}))).state from ids"
        )
    };
    assert_eq!(a.value::<i32>(&state(1)), 1);
    a.refused("25228", "select get('q')");
    a.refused("0A000", &state(2));
    a.run(&state(3));
    assert_eq!(
        rows(&mut a, "select msg_state from aq$q_t"),
        ["(PROCESSED)"]
    );
    assert_eq!(a.value::<i32>(&state(1)), 2);
}

#[test]
fn an_id_must_also_meet_the_correlation_and_the_condition() {
    let (_db, mut a) = start(
        r#"call make('q'); create table ids (n int, id bytea);
           insert into ids values (1, put('q', 1, '{"correlation": "a"}')), (2, put('q', 2, '{"correlation": "a", "delay": 600}'))"#,
    );
    for n in [1, 2] {
        let get = |correlation: &str, condition: &str| {
            format!(
                "select get('q', jsonb_build_object('msgid', id, 'correlation', '{correlation}', 'deq_condition', '{condition}')) from ids where n = {n}"
            )
        };
        a.refused("25263", &get("b", ""));
        a.refused("25263", &get("a", "priority = 2"));
        assert_eq!(a.value::<i32>(&get("a", "priority = 1")), n);
    }
}

#[test]
fn the_first_message_of_a_group_sets_its_priority_delay_and_expiration() {
    let (_db, mut a) = start("call make('q', grouped => 1, sort => 'PRIORITY')");
    a.run(r#"select put('q', 1, '{"priority": 5}'), put('q', 2, '{"priority": 0, "delay": 600, "expiration": 9}')"#);
    a.run(r#"select put('q', 3, '{"priority": 3, "expiration": 600}'), put('q', 4)"#);
    assert_eq!(
        rows(
            &mut a,
            "select msg_priority, msg_state, expiration from aq$q_t order by (user_data).n"
        ),
        ["(5,READY,)", "(5,READY,)", "(3,READY,600)", "(3,READY,600)"]
    );
    a.refused(
        "0A000",
        r#"select get('q', '{"dequeue_mode": 1, "navigation": 2}')"#,
    );
    assert_eq!(a.column::<i32>("select get_many('q', 9)"), [3, 4]);
}

#[test]
fn a_group_is_held_whole_and_its_end_raises_25235() {
    let (db, mut a) = start("call make('q', grouped => dbms_aqadm.transactional())");
    let mut b = db.client();
    a.run("begin; select put('q', 1)");
    b.run("begin; select put('q', 11)");
    a.run("select put('q', 2); commit");
    b.run("select put('q', 12); commit");
    a.run("select put_many('q', '{21,22}')");

    a.run("begin");
    assert_eq!(a.value::<i32>("select get('q')"), 1);
    assert_eq!(b.column::<i32>("select get_many('q', 9)"), [11, 12]);
    assert_eq!(a.value::<i32>("select get('q')"), 2);
    a.refused("25235", "savepoint s; select get('q')");
    a.run("rollback to s");
    assert_eq!(
        a.value::<i32>(r#"select get('q', '{"navigation": 2}')"#),
        21
    );
    assert_eq!(a.value::<i32>("select get('q')"), 22);
    a.run("commit");
    a.refused("25228", "select get('q')");
}

#[test]
fn an_array_spans_groups_only_when_asked() {
    let (_db, mut a) = start("call make('q', grouped => 1)");
    a.run("select put_many('q', '{1,2}')");
    a.run("select put_many('q', '{3,4}')");
    assert_eq!(
        a.column::<i32>(r#"select get_many('q', 3, '{"navigation": 4}')"#),
        [1, 2, 3]
    );
}

#[test]
fn listen_names_the_first_listed_agent_with_a_message() {
    let (db, mut a) = start(
        "call make('q'); call make('m', multi => true);
         create function heard(wait int) returns text language plpgsql as $$
         declare
           agents dbms_aq.aq$_agent_list_t;
           agent sys.aq$_agent;
         begin
           agents[1] := sys.aq$_agent(null, 'APP.Q', null);
           agents[2] := sys.aq$_agent('LATER', 'm', null);
           call dbms_aq.listen(agent_list => agents, wait => wait, agent => agent);
           return agent.address;
         end $$",
    );
    a.refused("25254", "select heard(0)");
    let mut b = db.client();
    let listener = thread::spawn(move || b.value::<String>("select heard(dbms_aq.forever())"));
    until_waiting(&db);
    a.run(r#"select put('m', 1, '{"recipient_list": [{"name": "later"}]}')"#);
    assert_eq!(listener.join().unwrap(), "m");
    a.run("select put('q', 2)");
    assert_eq!(a.value::<String>("select heard(0)"), "APP.Q");
    for given in [
        "",
        "wait => 0,",
        "listen_delivery_mode => 3,",
        "wait => 0, listen_delivery_mode => 1,",
    ] {
        a.run(&format!(
            "do $$ declare heard sys.aq$_agent; mode int; begin
               call dbms_aq.listen(agent_list => array[sys.aq$_agent(null, 'q')], {given} agent => heard, message_delivery_mode => mode);
               assert (heard.address, mode) = ('q', 1);
             end $$"
        ));
    }
    assert_eq!(drain(&mut a, "q", ""), [2]);
    a.refused("25253", "call dbms_aqadm.stop_queue('q'); select heard(0)");
}

#[test]
fn the_default_wait_takes_a_ready_message_under_any_isolation() {
    let (_db, mut a) = start("call make('q'); select put('q', 1)");
    a.run("begin isolation level repeatable read");
    assert_eq!(a.value::<i32>(r#"select get('q', '{"wait": null}')"#), 1);
    a.refused("AQ018", r#"select get('q', '{"wait": null}')"#);
}

#[test]
fn the_expiration_clock_starts_when_the_delay_ends() {
    let (_db, mut a) =
        start(r#"call make('q'); select put('q', 1, '{"delay": 1, "expiration": 600}')"#);
    eventually("it is due", || {
        rows(&mut a, "select msg_state from aq$q_t") == ["(READY)"]
    });
    assert_eq!(
        rows(&mut a, "select delay, expiration from props('q')"),
        ["(1,600)"]
    );
}

#[test]
fn options_that_cannot_be_honoured_are_refused() {
    let (_db, mut a) = start("call make('q'); select put_many('q', '{1,2,3}'), get('q')");
    for (code, call) in [
        ("0A000", r#"put('q', 1, options => '{"delivery_mode": 2}')"#),
        (
            "0A000",
            r#"put('q', 1, options => '{"sequence_deviation": 3}')"#,
        ),
        ("0A000", r#"put('q', 1, '{"signature": "x"}')"#),
        ("AQ006", r#"put('q', 1, options => '{"visibility": 0}')"#),
        ("0A000", r#"get('q', '{"delivery_mode": 2}')"#),
        ("0A000", r#"get_many('q', 2, '{"msgid": "x"}')"#),
        ("AQ006", r#"get('q', '{"dequeue_mode": 0}')"#),
        ("AQ006", r#"get('q', '{"navigation": 0}')"#),
        ("AQ006", r#"get('q', '{"wait": -2}')"#),
        ("AQ006", "get_many('q', 0)"),
        ("24039", r#"get('q', '{"consumer_name": "a"}')"#),
        (
            "24039",
            r#"put('q', 1, '{"recipient_list": [{"name": "a"}]}')"#,
        ),
        (
            "AQ017",
            r#"get('q', '{"deq_condition": "true); drop table q_t; select (true"}')"#,
        ),
    ] {
        a.refused(code, &format!("select {call}"));
    }
    assert_eq!(drain(&mut a, "q", ""), [2, 3]);
}

#[test]
fn a_message_id_of_another_database_finds_nothing() {
    let first_id = || {
        let db = pgaq_testkit::Db::empty();
        db.execute(&pgaq::schema::script(pgaq::schema::Layers { oracle: true }));
        let mut client = db.client();
        client.run(include_str!("fixture.sql"));
        client.run("call make('q'); select put('q', 1)");
        let id: String = client.value("select pgaq_oracle.msgid(id)::text from pgaq.messages('q')");
        (db, client, id)
    };
    let ((_one, mut here, own), (_other, _, foreign)) = (first_id(), first_id());
    let by_id = |id: &str| format!("select get('q', jsonb_build_object('msgid', '{id}'))");
    here.refused("25263", &by_id(&foreign));
    assert_eq!(here.value::<i32>(&by_id(&own)), 1);
}
