use pgaq::daemon::Calendar;
use pgaq_testkit::{Ask, assert_sqlstate};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::daemon::Daemon;
use crate::kit::{Jobs, queue};

const TICKS: &str =
    "(select (headers ->> 'tick')::timestamptz as tick, * from pgaq.browse('q', 10000)) t";

#[test]
fn three_daemons_that_come_and_go_enqueue_each_tick_once() {
    let (db, mut a) = queue("");
    a.run("select pgaq.schedule('s', 'q', '* * * * * *', missed => 'all', starts_at => now() - interval '2500 s')");
    let mut daemons: Vec<_> = (0..3).map(|_| Daemon::start([db.config()])).collect();
    for count in [2502, 2503, 2504] {
        a.until(&format!("select count(*) >= {count} from {TICKS}"));
        daemons.pop();
    }
    assert!(a.value::<bool>(&format!(
        "select count(*) = count(distinct tick) and count(*) = extract(epoch from max(tick) - min(tick)) + 1
             and bool_and(tick <= enqueued_at) and array_agg(id order by id) = array_agg(id order by tick)
         from {TICKS}"
    )));
}

#[test]
fn ticks_that_no_daemon_saw_are_made_up_by_the_rule_and_in_the_zone() {
    let (db, mut a) = queue("");
    // Twelve hours from now on Kathmandu's clocks, so that no tick is on time.
    a.run(
        "select pgaq.schedule(rule, 'q', to_char((now() + '12 h') at time zone 'Asia/Kathmandu', 'FMMI FMHH24 * * *'),
             time_zone => 'asia/kathmandu', missed => rule, starts_at => now() - interval '72 h', correlation => rule)
         from unnest('{once,all,skip}'::text[]) rule",
    );
    let _daemon = Daemon::start([db.config()]);
    a.until("select bool_and(coalesce(next_tick > now() + '11 h', false)) from pgaq.schedules");
    let ages: Vec<String> = a.column(&format!(
        "select correlation || ' ' || round(extract(epoch from now() - tick) / 3600) from {TICKS} order by 1"
    ));
    assert_eq!(ages, ["all 12", "all 36", "all 60", "once 12"]);
}

#[test]
fn a_message_carries_its_schedules_properties() {
    let (db, mut a) = queue("");
    a.run(
        r#"select pgaq.schedule('it''s', 'q', '@yearly', '7', starts_at => '2020-01-01', priority => 3,
               expiration => '1 day', correlation => 'c', headers => '{"h": 1}', key => 'k')"#,
    );
    let _daemon = Daemon::start([db.config()]);
    a.until("exists (select from pgaq.browse('q'))");
    let shown: String = a.value(
        "select concat_ws(' ', payload, priority, expires_at - enqueued_at, correlation, key, headers - 'tick') from pgaq.dequeue('q')",
    );
    assert_eq!(shown, r#"7 3 1 day c k {"h": 1, "schedule": "it's"}"#);
}

#[test]
fn one_schedules_trouble_is_shown_and_stops_no_other() {
    let (db, mut a) = queue("");
    a.run(
        "select pgaq.create_queue('stopped'), pgaq.stop_queue('stopped');
         select pgaq.schedule('blocked', 'stopped', '@yearly', starts_at => '2020-01-01');
         select pgaq.schedule('never', 'q', '0 0 30 2 *');
         select pgaq.schedule('sound', 'q', '* * * * * *')",
    );
    let _daemon = Daemon::start([db.config()]);
    a.until("select count(*) > 1 from pgaq.browse('q', 9)");
    let errors: Vec<String> = a
        .column("select last_error from pgaq.schedules where last_error is not null order by name");
    assert!(
        errors[0].contains("stopped") && errors[1].contains("no future time"),
        "{errors:?}"
    );

    a.run("select pgaq.start_queue('stopped')");
    a.until("exists (select from pgaq.browse('stopped'))");
    a.until("select last_error is null from pgaq.schedules where name = 'blocked'");
}

/// Offers the ticks of these many days ago, as a daemon would.
fn fire(revision: i32, days: &str) -> String {
    format!(
        "select pgaq.fire_schedule(id, {revision}, array(select current_date::timestamptz - d * interval '1 day' from unnest('{days}'::int[]) d), now(), now())
         from pgaq.schedules"
    )
}

#[test]
fn declaring_a_schedule_again_keeps_its_progress_and_voids_older_plans() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.schedule('s', 'q', '@daily', '1', starts_at => '2020-01-01')");
    a.run("select pgaq.schedule('s', 'q', '@daily', '2')");
    assert_eq!(a.value::<i32>(&fire(1, "{2,1}")), 0);
    assert_eq!(a.value::<i32>(&fire(2, "{2,1,1,-2}")), 2);
    a.run("select pgaq.schedule('s', 'q', '@daily', '3', starts_at => '2020-01-01')");
    assert_eq!(a.value::<i32>(&fire(3, "{2,1}")), 0);
    assert_eq!(a.take(), [2, 2]);
}

#[test]
fn the_ticks_of_a_pause_are_not_made_up() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.schedule('s', 'q', '@daily', starts_at => '2020-01-01'), pgaq.enable_schedule('s', false)");
    assert_eq!(a.value::<i32>(&fire(2, "{1}")), 0);
    a.run("select pgaq.enable_schedule('s')");
    assert_eq!(a.value::<i32>(&fire(3, "{1}")), 0);
    assert!(a.value::<bool>("select enabled and revision = 3 from pgaq.schedules"));
    a.run("select pgaq.drop_queue('q')");
    a.refused("AQ304", "select pgaq.unschedule('s')");
}

#[test]
fn a_bad_schedule_is_refused_when_it_is_made() {
    let (_db, mut a) = queue("");
    a.run(
        "create type job as (n int); select pgaq.create_queue('typed', payload_type => 'job');
         select pgaq.schedule('taken', 'q', '@daily')",
    );
    for (arguments, sqlstate) in [
        ("'s', 'q', '* * * *'", "AQ301"),
        ("'s', 'q', '0 24 * * *'", "AQ301"),
        ("'s', 'q', '*/0 * * * *'", "AQ301"),
        ("'s', 'q', null", "AQ301"),
        ("'s', 'q', '@daily', time_zone => 'Europe/Berlim'", "AQ302"),
        ("'s', 'q', '@daily', time_zone => '+02'", "AQ302"),
        ("'s', 'q', '@daily', missed => 'some'", "AQ006"),
        ("'s', 'q', '@daily', starts_at => '-infinity'", "AQ006"),
        ("'s', 'q', '@daily', headers => '[]'", "AQ006"),
        ("'', 'q', '@daily'", "AQ006"),
        ("'s', 'typo', '@daily'", "AQ001"),
        (r#"'s', 'typed', '@daily', '{"n": "x"}'"#, "AQ005"),
        ("'taken', 'typed', '@daily'", "AQ303"),
    ] {
        a.refused(sqlstate, &format!("select pgaq.schedule({arguments})"));
    }
    for (cron, advice) in [
        ("5/15 * * * *", r#"write "5-59/15""#),
        ("0 22-2 * * *", "runs backwards"),
    ] {
        let sql = format!("select pgaq.schedule('s', 'q', '{cron}')");
        let error = a.refused("AQ301", &sql);
        assert!(error.message().contains(advice), "{error}");
    }
    assert_eq!(
        a.column::<String>("select name || queue from pgaq.schedules"),
        ["takenq"]
    );
}

#[test]
fn the_daemon_understands_every_expression_that_sql_accepts() {
    let (_db, mut a) = queue("");
    let items = "* */5 */05 */99 0 1 05 7 12 23 31 59 60 1-5 5-1 0-7 1-5/2 5/2 1,2 1, L LW 15W 5L 5#2 FRI#L friL ? mon MON-FRI fri-sun sun-tue sun-sun jan JAN-mar/2 x";
    let items: Vec<_> = items.split(' ').collect();
    let mut random = StdRng::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..1500 {
        let mut fields = vec!["*".to_owned(); random.random_range(5..7)];
        let (field, count) = (
            random.random_range(0..fields.len()),
            random.random_range(1..3),
        );
        fields[field] = Vec::from_iter(items.sample(&mut random, count).copied()).join(",");
        let cron = fields.join(" ");
        if a.batch_execute(&format!("select pgaq_private.check_cron('s', '{cron}')"))
            .is_ok()
        {
            Calendar::new(&cron, "UTC").unwrap();
            accepted += 1;
        }
    }
    assert!(accepted > 200, "only {accepted} were accepted");
}

#[test]
fn only_who_manages_and_may_enqueue_to_a_queue_schedules_for_it() {
    let (db, mut a) = queue("");
    let role = db.role("app");
    let mut grant = |right| {
        a.run(&format!(
            "select pgaq.grant_queue('q', '{}', '{right}')",
            role.name()
        ))
    };
    db.execute("select pgaq.schedule('s', 'q', '@daily')");
    grant("enqueue");
    for call in [
        "schedule('t', 'q', '@daily')",
        "unschedule('s')",
        "enable_schedule('s', false)",
        "fire_schedule(1, 1, '{}', now(), now())",
    ] {
        assert_sqlstate(role.try_execute(&format!("select pgaq.{call}")), "42501");
    }
    assert!(
        role.client()
            .column::<String>("select name from pgaq.schedules")
            .is_empty()
    );
    grant("manage");
    role.execute("select pgaq.schedule('t', 'q', '@daily'), pgaq.unschedule('s')");
}

#[test]
fn declaring_a_schedule_at_every_start_changes_nothing_and_uses_nothing_up() {
    let (db, mut a) = queue("");
    let declare = "select pgaq.schedule('s', 'q', '@daily', '1', starts_at => '2020-01-01')";
    let start_together = || {
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    db.execute(&format!("begin; {declare}; select pg_sleep(0.1); commit"))
                });
            }
        });
    };
    start_together();
    a.run("select pgaq.enable_schedule('s', false)");
    let stored = "select concat(xmin, xmax, s) from pgaq_private.schedules s";
    let paused: String = a.value(stored);
    start_together();
    assert_eq!(a.value::<String>(stored), paused);

    let shown =
        "select concat_ws(' ', id, revision, enabled, payload) from pgaq.schedules order by id";
    a.run("select pgaq.schedule('s', 'q', '@daily', '2'), pgaq.schedule('t', 'q', '@midnight')");
    assert_eq!(a.column::<String>(shown), ["1 3 f 2", "2 1 t {}"]);
    a.run("select pgaq.unschedule('t')");
    a.run(
        "select pgaq.schedule('s', 'q', '@daily', '2', starts_at => '2020-01-01', enabled => true)",
    );
    assert_eq!(a.column::<String>(shown), ["1 4 t 2"]);
    assert_eq!(
        a.value::<i32>(&fire(4, "{1}")),
        0,
        "the pause is not made up"
    );
}

#[test]
fn an_old_snapshot_never_acts_on_an_outdated_schedule_or_callback() {
    let (db, mut a) = queue("");
    a.run("create procedure p(m pgaq.message) language sql as ''; select pgaq.enqueue('q', '1')");
    let schedule = "schedule('s', 'q', '@daily', starts_at => '2020-01-01')";
    let register = "register_callback('q', 'p')";
    let unregister = "unregister_callback('q')";
    let fire = "fire_schedule(id, revision, array[now()], now(), now()) from pgaq.schedules";
    let start = "start_callback(id) from pgaq.callbacks";
    for level in ["repeatable read", "serializable"] {
        for (meanwhile, call) in [
            (schedule, schedule),
            ("enable_schedule('s', false)", "enable_schedule('s')"),
            ("enable_schedule('s')", "unschedule('s')"),
            (fire, fire),
            ("unschedule('s')", schedule),
            (register, unregister),
            (unregister, start),
            (register, register),
            (unregister, unregister),
        ] {
            a.run(&format!("begin isolation level {level}; select 1"));
            db.execute(&format!("select pgaq.{meanwhile}"));
            a.refused("40001", &format!("select pgaq.{call}"));
            a.run("rollback");
        }
        // With nothing in between, each of them works.
        for call in [
            schedule,
            schedule,
            fire,
            "unschedule('s')",
            unregister,
            register,
            start,
            unregister,
        ] {
            a.run(&format!(
                "begin isolation level {level}; select pgaq.{call}; commit"
            ));
        }
        a.run("select pgaq.enqueue('q', '1')");
    }
}
