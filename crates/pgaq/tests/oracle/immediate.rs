//! `visibility => IMMEDIATE`.

use pgaq_testkit::Ask;

use crate::kit::{drain, start};

const IMMEDIATE: &str = r#"'{"visibility": 1}'"#;

#[test]
fn without_dblink_the_error_says_how_to_set_it_up() {
    let (db, mut a) = start("call make('q'); select put('q', 1)");
    a.refused("55000", &format!("select get('q', {IMMEDIATE})"));
    assert_eq!(
        a.value::<i32>(r#"select get('q', '{"visibility": 1, "dequeue_mode": 1}')"#),
        1,
        "a browse ignores it"
    );

    let enqueue = format!("select put('q', 2, options => {IMMEDIATE})");
    let error = a.refused("55000", &enqueue);
    let steps = error
        .hint()
        .unwrap()
        .strip_prefix("As an administrator: ")
        .unwrap();
    db.superuser().run(
        &steps
            .replace("...", db.password())
            .replace("localhost", "127.0.0.1"),
    );
    a.run(&enqueue);
    assert_eq!(drain(&mut a, "q", ""), [1, 2]);
}

#[test]
fn an_immediate_enqueue_is_seen_at_once_and_survives_a_rollback() {
    let (db, mut a) = start("call make('q'); call make('m', multi => true)");
    db.set_up_loopback();
    a.run(&format!("begin; select put('q', 1, options => {IMMEDIATE}), put('q', 2), put('q', 3, options => {IMMEDIATE})"));
    assert_eq!(db.client().value::<i32>("select get('q')"), 1);
    a.run("rollback");
    assert_eq!(drain(&mut a, "q", ""), [3]);
    a.refused(
        "24033",
        &format!("select put('m', 1, options => {IMMEDIATE})"),
    );
}

#[test]
fn an_immediate_dequeue_survives_a_rollback() {
    let (db, mut a) = start("call make('q'); select put_many('q', '{1,2}')");
    db.set_up_loopback();
    let mut b = db.client();
    b.run("begin");
    assert_eq!(b.column::<i32>("select get_many('q', 5)"), [1, 2]);
    b.run("rollback");
    a.run(&format!(
        "begin; select put_many('q', '{{3,4}}', {IMMEDIATE})"
    ));
    b.run("begin");
    assert_eq!(
        b.column::<i32>(&format!("select get_many('q', 5, {IMMEDIATE})")),
        [1, 2, 3, 4]
    );
    b.run("rollback");
    b.refused("25228", &format!("select get_many('q', 5, {IMMEDIATE})"));
}

#[test]
fn text_and_times_cross_the_second_connection_unharmed() {
    let (db, mut a) =
        start("call make('q'); set datestyle = 'German'; set timezone = 'Asia/Tokyo'");
    db.set_up_loopback();
    let body = r#"$t$it's \ "quoted" %s; é$t$"#;
    a.run(&format!(
        r#"select send('q', note_t(1, {body}), '{{"expiration": 600}}', {IMMEDIATE})"#
    ));
    assert!(a.value::<bool>(&format!(
        "select (payload).body = {body} and (properties).expiration = 600
           and (properties).enqueue_time > now() at time zone 'UTC' - interval '5 minutes'
         from receive('q', null::note_t, {IMMEDIATE})"
    )));
}

#[test]
fn a_lost_second_connection_is_made_again() {
    let (db, mut a) = start("call make('q')");
    db.set_up_loopback();
    let enqueue = |n| format!("select put('q', {n}, options => {IMMEDIATE})");
    a.run(&enqueue(1));
    a.run(
        "select pg_terminate_backend(pid, 60000) from pg_stat_activity
         where datname = current_database() and usename = user and pid <> pg_backend_pid()",
    );
    assert!(a.batch_execute(&enqueue(2)).is_err());
    a.run(&enqueue(3));
    assert_eq!(drain(&mut a, "q", ""), [1, 3]);
}

#[test]
fn a_new_remote_recipient_does_not_wait_for_its_own_caller() {
    let (db, mut a) = start("call make('m', multi => true); call make('q')");
    db.set_up_loopback();
    a.run(&format!(r#"begin; select put('m', 1, '{{"recipient_list": [{{"address": "q"}}]}}', {IMMEDIATE}); rollback"#));
    assert_eq!(a.column::<String>("select address from aq$m_t"), ["Q"]);
}

#[test]
fn an_immediate_dequeue_whose_transformation_fails_keeps_the_message() {
    let (db, mut a) = start(
        "call make('q'); select put('q', 0);
         call dbms_transform.create_transformation('a', 'invert', 'a', 'note_t', 'a', 'note_t', 'row(1 / source.user_data.n, null)')",
    );
    db.set_up_loopback();
    a.refused(
        "22012",
        r#"select get('q', '{"visibility": 1, "transformation": "invert"}')"#,
    );
    assert_eq!(drain(&mut a, "q", ""), [0]);
}

#[test]
fn each_immediate_call_is_a_group_of_its_own() {
    let (db, mut a) = start("call make('q', grouped => 1)");
    db.set_up_loopback();
    a.run(&format!(
        "select put('q', p, jsonb_build_object('priority', p), {IMMEDIATE}) from generate_series(1, 2) p"
    ));
    assert_eq!(
        a.column::<i32>("select max(msg_priority) from aq$q_t group by enq_txn_id order by 1"),
        [1, 2]
    );
}

#[test]
fn an_uncommitted_queue_is_named_as_the_cause() {
    let (db, mut a) = start("call make('stopped'); call dbms_aqadm.stop_queue('stopped')");
    db.set_up_loopback();
    for (prepare, queue) in [
        ("make('new')", "new"),
        ("dbms_aqadm.start_queue('stopped')", "stopped"),
    ] {
        let error = a.refused(
            "55000",
            &format!("call {prepare}; select put('{queue}', 1, options => {IMMEDIATE})"),
        );
        assert!(error.hint().unwrap().starts_with("Commit"));
    }
}

#[test]
fn a_copy_of_a_database_does_not_write_to_the_original() {
    let (original, mut a) = start("call make('q')");
    let (copy, mut b) = start("call make('q')");
    copy.set_up_loopback();
    let (name, owner, password) = (original.name(), original.owner(), original.password());
    copy.superuser().run(&format!(
        "alter server pgaq_loopback options (set dbname '{name}');
         alter user mapping for {} server pgaq_loopback options (set user '{owner}', set password '{password}')",
        copy.owner()
    ));
    for _ in 0..2 {
        b.refused(
            "55000",
            &format!("select put('q', 1, options => {IMMEDIATE})"),
        );
    }
    a.refused("25228", "select get('q')");
}
