use postgres::fallible_iterator::FallibleIterator;

use crate::*;

#[test]
fn a_wait_ends_with_a_message_or_at_its_deadline() {
    let (db, mut a) = queue("");
    let waited = "select count(*) = 0 and clock_timestamp() >= now() + '50 ms' from pgaq.dequeue('q', wait => '50 ms')";
    assert!(a.value::<bool>(waited));

    let mut b = db.client();
    let waiter = std::thread::spawn(move || {
        b.value::<i32>("select payload::int from pgaq.dequeue('q', wait => '1 min')")
    });
    let asleep = "select exists (select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep')";
    eventually("it waits", || a.value(asleep));
    a.put(1);
    assert_eq!(waiter.join().unwrap(), 1);
}

#[test]
fn an_enqueue_notifies_only_while_a_consumer_is_idle() {
    let (db, mut a) = queue("");
    let mut listener = db.client();
    let channel: String = listener.value("select pgaq.channel('q')");
    listener.run(&format!("listen {channel}"));
    let mut notifications = |idle: bool| {
        listener.run(&format!("select pgaq.set_idle('q', {idle})"));
        a.put(1);
        a.run(&format!("notify {channel}, 'end'"));
        let mut heard = listener.notifications();
        heard
            .blocking_iter()
            .take_while(|note| Ok(note.payload() != "end"))
            .count()
            .unwrap()
    };
    assert_eq!([false, true, false].map(&mut notifications), [0, 1, 0]);
}

#[test]
fn to_be_idle_twice_or_not_at_all_puts_no_warning_in_the_log() {
    let server = pgaq_testkit::Server::builder().start().unwrap();
    let db = Db::on(&server);
    let mut a = db.client();
    a.run("select pgaq.create_queue('q')");
    let warnings = || server.log().matches("WARNING").count();
    let from_setting_up = warnings();
    let locks = "select count(*) from pg_locks where locktype = 'advisory'";
    for idle in [false, true, true, false, false] {
        a.run(&format!(
            "begin; select pgaq.set_idle('q', {idle}); rollback"
        ));
        assert_eq!(a.value::<i64>(locks), i64::from(idle));
    }
    a.run("do $$ begin raise warning 'the only one'; end $$");
    assert_eq!(warnings(), from_setting_up + 1);
}
