//! The layer under REPEATABLE READ and SERIALIZABLE: each call is right, or raises 40001.

use pgaq_testkit::{Ask, Db};
use postgres::Client;

use crate::kit::{drain, start};

/// Runs `first` and commits it after `second` has taken its snapshot. `second` must then fail so.
#[track_caller]
fn overtaken(db: &Db, first: &str, second: &str, sqlstate: &str) {
    let mut old: Client = db.client();
    old.run("begin isolation level repeatable read; select 1");
    db.execute(first);
    old.refused(sqlstate, second);
}

#[test]
fn messages_pass_whatever_level_the_database_defaults_to() {
    for level in ["repeatable read", "serializable"] {
        let (_db, mut a) = start(&format!("set default_transaction_isolation = '{level}'"));
        a.run("call make('q'); call make('m', multi => true)");
        a.run("call dbms_aqadm.add_subscriber('m', sys.aq$_agent('a'))");
        a.run("select put_many('q', '{1,2,3}'), put_many('m', '{4,5}')");
        a.run("call dbms_aqadm.purge_queue_table('q_t', 'qtview.user_data.n = 2', null)");
        assert_eq!(drain(&mut a, "q", ""), [1, 3]);
        assert_eq!(drain(&mut a, "m", r#""consumer_name": "a""#), [4, 5]);
    }
}

#[test]
fn an_enqueue_and_a_dequeue_do_not_act_on_a_queue_as_it_was() {
    let (db, _a) = start("call make('q'); call make('m', multi => true)");
    let subscribe = "call dbms_aqadm.add_subscriber('m', sys.aq$_agent('a'))";
    let purge = "call dbms_aqadm.purge_queue_table('q_t', null, null)";
    overtaken(&db, subscribe, "select put('m', 1)", "40001");
    overtaken(&db, purge, "select put('q', 1)", "40001");
    db.execute("select put('q', 1)");
    overtaken(&db, purge, "select get('q')", "40001");
    db.execute("select put('q', 1)");
    let conditional = "call dbms_aqadm.purge_queue_table('q_t', '1 = 1', null)";
    overtaken(&db, "select get('q')", conditional, "40001");
    db.execute("select put('q', 1)");
    overtaken(&db, purge, conditional, "40001");
    let stop = "call dbms_aqadm.stop_queue('q')";
    overtaken(&db, stop, "select put('q', 1)", "40001");
}

#[test]
fn a_transformation_and_its_subscribers_do_not_miss_each_other() {
    let (db, _a) = start(
        "call make('m', multi => true);
         call dbms_transform.create_transformation(null, 'same', null, 'note_t', null, 'note_t', 'source.user_data')",
    );
    let subscribe = |name| {
        format!("call dbms_aqadm.add_subscriber('m', sys.aq$_agent('{name}'), null, 'same')")
    };
    let modify = "call dbms_transform.modify_transformation(null, 'same', 0, '(source.user_data)')";
    let drop = "call dbms_transform.drop_transformation(null, 'same')";
    overtaken(&db, modify, &subscribe("a"), "40001");
    overtaken(&db, &subscribe("a"), drop, "40001");
    overtaken(&db, &subscribe("b"), modify, "40001");
}

#[test]
fn a_system_privilege_and_a_new_queue_do_not_miss_each_other() {
    let (db, _a) = start("call make('q')");
    let clerk = db.role("clerk");
    let privilege = |verb| {
        let clerk = clerk.name();
        format!("call dbms_aqadm.{verb}_system_privilege('ENQUEUE_ANY', '{clerk}')")
    };
    let create = "call dbms_aqadm.create_queue('new', 'q_t')";
    overtaken(&db, &privilege("grant"), create, "40001");
    overtaken(&db, create, &privilege("revoke"), "40001");
}
