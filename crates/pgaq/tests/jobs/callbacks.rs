use pgaq_testkit::{Ask, Db, assert_sqlstate};
use postgres::Client;

use crate::daemon::Daemon;
use crate::kit::{EMPTY, Jobs, queue};

const SEEN: &str = "select number from seen order by 1";
const SEE: &str = "insert into seen values (m.payload::int, m.attempt, context #>> '{}');";
const TAKE: &str = "perform pgaq.dequeue('q', id => m.id);";
/// Keeps a call running for as long as the test holds advisory lock 1.
const WAIT: &str = "perform pg_advisory_xact_lock_shared(1);";
const WAITING: &str = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";

/// The queue `q` and the procedure `p`, which has this body.
fn procedure(queue_arguments: &str, body: &str) -> (Db, Client) {
    let (db, mut a) = queue(queue_arguments);
    a.run(&format!(
        "create table seen (number int, attempt int, note text);
         grant insert on seen to public;
         create procedure p(m pgaq.message, context jsonb) language plpgsql as $$ begin {body} end $$"
    ));
    (db, a)
}

/// A message is dead at its last rollback, and then in flight once more while the daemon moves it.
/// So this waits until so many dead letters have been moved, each with its last error.
fn until_moved(a: &mut Client, count: usize) {
    a.until(&format!(
        "select count(*) = {count} from pgaq.dead_letters('q') d,
           lateral (select from pgaq.errors('q', d.id) having count(*) >= d.attempts) e
         where not exists (select from pgaq_store.t1_deliveries where id = d.id and died_in is null)"
    ));
}

#[test]
fn a_procedure_consumes_in_the_dequeuing_transaction_and_its_errors_count() {
    let (db, mut a) = procedure(
        ", max_attempts => 3",
        &format!(
            "{SEE} if m.payload = '2' or (m.payload = '3' and m.attempt = 1) then raise 'no %', m.payload; end if;"
        ),
    );
    a.run(r#"select pgaq.register_callback('q', 'p', context => '"it''s"'); select pgaq.enqueue_batch('q', '{1,2,3,4}')"#);
    let _daemon = Daemon::start([db.config()]);
    until_moved(&mut a, 1);
    a.until(EMPTY);
    let seen: Vec<String> =
        a.column("select concat_ws(' ', number, attempt, note) from seen order by 1");
    assert_eq!(seen, ["1 1 it's", "3 2 it's", "4 1 it's"]);
    assert_eq!(a.dead(), ["2 max_attempts 3"]);
    assert_eq!(
        a.value::<String>("select last_error from pgaq.dead_letters('q')"),
        "no 2"
    );
}

#[test]
fn a_failure_at_commit_is_recorded_too() {
    let (db, mut a) = procedure(", max_attempts => 2", &SEE.repeat(2));
    a.run("alter table seen add unique (number) deferrable initially deferred");
    a.run("select pgaq.register_callback('q', 'p'), pgaq.enqueue('q', '1')");
    let _daemon = Daemon::start([db.config()]);
    until_moved(&mut a, 1);
    assert_eq!(a.dead(), ["1 max_attempts 2"]);
    let error: String = a.value("select last_error from pgaq.dead_letters('q')");
    assert!(error.contains("seen_number_key"), "{error}");
}

#[test]
fn a_callback_has_its_registrars_rights_and_cannot_reach_the_daemons() {
    let (db, mut a) = procedure(
        ", max_attempts => 1",
        "reset role;
         insert into seen values (m.payload::int, 0, session_user || ' ' || current_user);
         if m.payload = '2' then delete from seen; end if;",
    );
    let role = db.role("app");
    a.run(&format!(
        "select pgaq.grant_queue('q', '{}', 'dequeue'); select pgaq.enqueue_batch('q', '{{1,2}}')",
        role.name()
    ));
    role.execute("select pgaq.register_callback('q', 'p')");
    let _daemon = Daemon::start([db.as_superuser().config()]);
    a.until("select last_error like 'permission denied%' from pgaq.dead_letters('q')");
    assert_eq!(
        a.column::<String>("select note from seen"),
        [format!("{0} {0}", role.name())]
    );
}

#[test]
fn a_registrar_that_cannot_log_in_is_reported_and_costs_no_attempt() {
    let (db, mut a) = procedure("", SEE);
    let role = db.role("app");
    a.run(&format!(
        "select pgaq.grant_queue('q', '{}', 'dequeue'), pgaq.enqueue('q', '1')",
        role.name()
    ));
    role.execute("select pgaq.register_callback('q', 'p')");
    a.run(&format!("alter role {} nologin", role.name()));
    let _daemon = Daemon::start([db.config()]);
    a.until("select last_error like '%not permitted to log in%' from pgaq.callbacks");
    a.run(&format!("alter role {} login", role.name()));
    a.until("select attempt = 1 from seen");
    a.until("select last_error is null from pgaq.callbacks");
}

#[test]
fn the_limit_on_parallel_calls_spans_daemons() {
    for mode in ["consume", "notify"] {
        let (db, mut a) = procedure("", &format!("{WAIT} {TAKE} {SEE}"));
        a.run(&format!(
            "select pg_advisory_lock(1), pgaq.register_callback('q', 'p', mode => '{mode}', max_parallel => 3);
             select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 60) n"
        ));
        let _daemons = [Daemon::start([db.config()]), Daemon::start([db.config()])];
        a.until(&format!("({WAITING}) = 3"));
        // A fourth runner is connected, has looked, and was turned away.
        a.until("exists (select from pg_stat_activity where datname = current_database() and application_name = 'pgaq callback' and query = 'commit')");
        assert_eq!(a.value::<i64>(WAITING), 3);
        a.run("select pg_advisory_unlock(1)");
        a.until(EMPTY);
        assert_eq!(a.column::<i32>(SEEN), Vec::from_iter(1..=60), "{mode}");
    }
}

#[test]
fn the_message_of_a_daemon_that_is_gone_goes_to_another() {
    let (db, mut a) = procedure("", &format!("if m.attempt = 1 then {WAIT} end if; {SEE}"));
    a.run("select pg_advisory_lock(1), pgaq.register_callback('q', 'p'), pgaq.enqueue('q', '1')");
    let first = Daemon::start([db.config()]);
    a.until(&format!("({WAITING}) = 1"));
    let _second = Daemon::start([db.config()]);
    drop(first);
    a.until(EMPTY);
    assert_eq!(a.column::<i32>("select attempt from seen"), [2]);
}

#[test]
fn unregistering_lets_the_running_call_finish_and_starts_no_other() {
    let (db, mut a) = procedure("", &format!("{WAIT} {SEE}"));
    a.run("select pg_advisory_lock(1), pgaq.register_callback('q', 'p'); select pgaq.enqueue_batch('q', '{1,2}')");
    let _daemon = Daemon::start([db.config()]);
    a.until(&format!("({WAITING}) = 1"));
    assert!(a.value::<bool>("select pgaq.unregister_callback('q')"));
    assert!(!a.value::<bool>("select pgaq.unregister_callback('q')"));
    a.run("select pg_advisory_unlock(1)");
    a.until("not exists (select from pg_stat_activity where datname = current_database() and application_name = 'pgaq callback')");
    assert_eq!(a.column::<i32>(SEEN), [1]);
    assert_eq!(a.lease("1 hour").attempt, 1);
}

#[test]
fn each_subscriber_has_its_own_callback_and_a_group_is_one_transaction() {
    let (db, mut a) = procedure(", multiple_consumers => true, grouped => true", SEE);
    a.run(
        r#"create procedure "Odd; name"(m pgaq.message) language sql as 'insert into seen values (-m.payload::int)';
           select pgaq.subscribe('q', 'x'), pgaq.subscribe('q', 'y'); select pgaq.enqueue_batch('q', '{1,2}');
           select pgaq.register_callback('q', 'p', 'x'), pgaq.register_callback('q', '"Odd; name"', 'y')"#,
    );
    let _daemon = Daemon::start([db.config()]);
    a.until(EMPTY);
    assert_eq!(a.column::<i32>(SEEN), [-2, -1, 1, 2]);
    assert_eq!(
        a.value::<i64>("select count(distinct xmin::text) from seen"),
        2
    );
    a.run("select pgaq.unsubscribe('q', 'x')");
    assert_eq!(
        a.column::<String>("select consumer from pgaq.callbacks"),
        ["y"]
    );
}

#[test]
fn a_notified_procedure_is_told_once_and_may_commit_or_leave_the_message() {
    let (db, mut a) = procedure(
        "",
        &format!("{SEE} commit; if m.payload::int % 2 = 0 then {TAKE} commit; end if;"),
    );
    a.run("select pgaq.register_callback('q', 'p', mode => 'notify', max_parallel => 2)");
    a.run("select pgaq.enqueue('q', to_jsonb(n), priority => n % 3) from generate_series(1, 20) n");
    let _daemon = Daemon::start([db.config()]);
    a.until("select count(*) >= 20 from seen");
    a.send(22, ", priority => 9");
    a.until("select count(*) = 10 from pgaq.messages('q')");
    assert_eq!(a.column::<i32>(SEEN), Vec::from_iter((1..=20).chain([22])));
    assert_eq!(a.numbers("dequeue('q', 99) where attempt = 1").len(), 10);
    a.until("not exists (select from pgaq_private.callback_notices)");
}

#[test]
fn a_vanished_message_or_a_raising_callback_jams_no_later_one() {
    let body = format!(
        "if m.payload = '1' then {WAIT} end if;
         if m.payload = '2' then raise 'before'; end if;
         {TAKE}
         if not found then raise 'vanished'; elsif m.payload = '3' then raise 'after'; end if;
         {SEE}"
    );
    let (db, mut a) = procedure(", max_attempts => 3", &body);
    let ids: Vec<i64> = a.column("select pgaq.enqueue_batch('q', '{1,2,3,4}')");
    a.run("select pg_advisory_lock(1), pgaq.register_callback('q', 'p', mode => 'notify')");
    let _daemon = Daemon::start([db.config()]);
    a.until(&format!("({WAITING}) = 1"));
    assert!(a.value::<bool>(&format!("select pgaq.cancel('q', {})", ids[0])));
    a.run("select pg_advisory_unlock(1)");
    until_moved(&mut a, 2);
    a.until(EMPTY);
    assert_eq!(a.column::<i32>(SEEN), [4]);
    assert_eq!(a.dead(), ["2 max_attempts 3", "3 max_attempts 3"]);
    let errors = |id| format!("select error from pgaq.errors('q', {id})");
    assert_eq!(a.column::<String>(&errors(ids[0])), ["vanished"]);
    assert_eq!(a.column::<String>(&errors(ids[1])), ["before"; 3]);
    assert_eq!(a.column::<String>(&errors(ids[2])), ["after"; 3]);
}

#[test]
fn a_bad_registration_is_refused() {
    let (db, mut a) = procedure("", SEE);
    a.run(
        "create function f(m pgaq.message) returns void language sql as '';
         create procedure plain(m pgaq.message) language sql as ''",
    );
    for (arguments, sqlstate) in [
        ("'q', 'typo'", "AQ311"),
        ("'q', 'f'", "AQ311"),
        ("'q', null", "AQ311"),
        ("'q', 'p(pgaq.message, jsonb)'", "AQ311"),
        ("'q', 'plain', context => '1'", "AQ311"),
        ("'q', 'p', mode => 'push'", "AQ006"),
        ("'q', 'p', max_parallel => 0", "AQ006"),
        ("'q', 'p', 'x'", "AQ015"),
    ] {
        a.refused(
            sqlstate,
            &format!("select pgaq.register_callback({arguments})"),
        );
    }

    let role = db.role("app");
    let grant = |right| {
        db.execute(&format!(
            "select pgaq.grant_queue('q', '{}', '{right}')",
            role.name()
        ))
    };
    let register = "select pgaq.register_callback('q', 'p')";
    grant("enqueue");
    assert_sqlstate(role.try_execute(register), "42501");
    grant("dequeue");
    let as_role = format!(
        "alter role {0} nologin; set role {0}; {register}",
        role.name()
    );
    assert_sqlstate(db.try_execute(&as_role), "AQ312");

    // Another role's callback is not its to replace, remove or run.
    a.run(&format!("{register}, pgaq.enqueue('q', '1')"));
    assert_sqlstate(role.try_execute(register), "42501");
    assert_sqlstate(
        role.try_execute("select pgaq.unregister_callback('q')"),
        "42501",
    );
    assert!(
        role.client()
            .column::<i64>("select message_id from pgaq.start_callback(1)")
            .is_empty()
    );
}
