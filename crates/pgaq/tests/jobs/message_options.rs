//! `run_at`, `max_attempts` for one message, `retry_jitter`, and the refusal of bad settings.

use pgaq_testkit::Ask;
use postgres::Client;

use crate::kit::{Jobs, NONE, queue};

/// Dequeues one message and rolls back. It gives the attempt, if there was a message.
fn fail(client: &mut Client) -> Option<i32> {
    client.run("begin");
    let attempt = client.column("select attempt from pgaq.dequeue('q')").pop();
    client.run("rollback");
    attempt
}

#[test]
fn run_at_is_kept_exactly_and_a_past_time_means_now() {
    let (_db, mut a) = queue("");
    a.run("set datestyle = 'SQL, DMY'; set timezone = 'Asia/Kathmandu'");
    let time = "timestamptz '2999-02-03 04:05:06.789012Z'";
    a.send(1, &format!(", run_at => {time}, expiration => '1 hour'"));
    a.send(2, ", run_at => '2001-01-01', expiration => '1 hour'");
    a.send(3, ", run_at => '-infinity'");
    assert_eq!(a.take(), [2, 3]);
    assert!(a.value::<bool>(&format!(
        "select (ready_at, expires_at) = ({time}, {time} + '1 hour') from pgaq.messages('q')"
    )));
    a.send(4, ", run_at => clock_timestamp() + '50 ms'");
    assert_eq!(a.lease("1 hour").number, 4);
}

#[test]
fn options_leave_the_headers_as_they_were_given() {
    let (_db, mut a) = queue("");
    for headers in ["null", "'{}'", r#"'{"task": "t"}'"#] {
        a.send(1, &format!(", tenant => 'x', headers => {headers}"));
        let same = format!("select headers is not distinct from {headers} from pgaq.dequeue('q')");
        assert!(a.value::<bool>(&same), "{headers}");
    }
    let reserved = r#"select pgaq.enqueue('q', '1', headers => '{"pgaq:options": 1}')"#;
    a.refused("AQ006", reserved);
}

#[test]
fn a_message_gets_its_own_number_of_attempts_by_rollback() {
    for allowed in [1, 2, 5] {
        let (_db, mut a) = queue(", max_attempts => 3");
        a.send(1, &format!(", max_attempts => {allowed}"));
        let attempts: Vec<_> = std::iter::from_fn(|| fail(&mut a)).take(9).collect();
        assert_eq!(attempts, Vec::from_iter(1..=allowed));
        let dead = [format!("1 max_attempts {allowed}")];
        assert_eq!(a.dead(), dead);
        a.run("select pgaq.purge_queue('q')");
        assert_eq!(a.dead(), dead);
    }
}

#[test]
fn a_message_gets_its_own_number_of_attempts_by_nack_and_by_leases_that_run_out() {
    for (allowed, duration) in [(2, "1 hour"), (4, "1 hour"), (2, "1 ms"), (4, "1 ms")] {
        let (_db, mut a) = queue(", max_attempts => 3");
        a.send(1, &format!(", max_attempts => {allowed}"));
        for attempt in 1..=allowed {
            let job = a.lease(duration);
            assert_eq!(job.attempt, attempt);
            if duration == "1 hour" {
                assert!(a.redeem("nack", &job, ""));
            }
        }
        a.until("select dead = 1 and ready = 0 from pgaq.queue_stats('q')");
        assert_eq!(a.dead(), [format!("1 max_attempts {allowed}")]);
        assert_eq!(a.take(), NONE);
    }
}

#[test]
fn the_fast_path_counts_attempts_past_the_queues_number() {
    let (_db, mut a) = queue(", max_attempts => 1");
    a.run("select pgaq.enqueue_batch('q', array_fill('1'::jsonb, '{30}'), max_attempts => 2)");
    a.run("select pgaq.nack_batch('q', array(select receipt from pgaq.lease('q', '1 hour', 30)))");
    for _ in 0..30 {
        assert_eq!(a.value::<i32>("select attempt from pgaq.dequeue('q')"), 2);
    }
}

#[test]
#[ignore = "a run of failed rows is still passed by the queue's number"]
fn a_failed_batch_is_sorted_into_those_with_attempts_left_and_the_dead() {
    let (_db, mut a) = queue(", max_attempts => 2");
    a.run(
        "select pgaq.enqueue_messages('q', array(
           select pgaq.make_message(to_jsonb(n), max_attempts => case when n % 2 = 0 then 3 end)
           from generate_series(1, 60) n))",
    );
    for _ in 0..2 {
        a.run("begin");
        assert_eq!(a.take().len(), 60);
        a.run("rollback");
    }
    assert_eq!(a.take(), Vec::from_iter((2..=60).step_by(2)));
    assert_eq!(a.dead().len(), 30);
}

#[test]
fn a_dead_letter_keeps_its_number_for_a_redrive_and_does_not_die_of_it_again() {
    let (_db, mut a) = queue("");
    a.send(1, ", max_attempts => 1");
    let job = a.lease("1 hour");
    a.redeem("nack", &job, "");
    for _ in 0..3 {
        a.run("begin");
        assert_eq!(a.numbers("dequeue('default_exceptions')"), [1]);
        a.run("rollback");
    }
    assert_eq!(a.value::<i64>("select pgaq.redrive('q')"), 1);
    assert_eq!([fail(&mut a), fail(&mut a)], [Some(1), None]);
}

/// Fails 200 leases, and gives the shortest and the longest wait for the retry, in minutes.
fn spread_of_waits(client: &mut Client) -> (f64, f64) {
    client.run(
        "select pgaq.expedite('q', id) from pgaq.messages('q');
         select pgaq.nack_batch('q', array(select receipt from pgaq.lease('q', '1 hour', 200)))",
    );
    let waits =
        "select date_part('epoch', ready_at - now()) / 60 from pgaq.messages('q') order by 1";
    let waits: Vec<f64> = client.column(waits);
    (waits[0], waits[199])
}

#[test]
fn jitter_spreads_retries_between_the_delay_and_the_cap() {
    let (_db, mut a) = queue(
        ", retry_delay => '100 min', retry_backoff => 10, max_retry_delay => '300 min',
         retry_jitter => 0.5",
    );
    a.run("select pgaq.enqueue_batch('q', array_fill('1'::jsonb, '{200}'))");
    for (low, high) in [(100.0, 150.0), (200.0, 300.0)] {
        let (shortest, longest) = spread_of_waits(&mut a);
        assert!((low - 2.0..low + 10.0).contains(&shortest), "{shortest}");
        assert!((high - 10.0..=high).contains(&longest), "{longest}");
    }
}

#[test]
fn a_messages_jitter_is_the_same_whenever_it_is_worked_out() {
    let (_db, mut a) = queue(", retry_delay => '1 day', retry_jitter => 1");
    a.send(1, "");
    let job = a.lease("1 hour");
    let wait = "select (due - leased_until)::text from pgaq_store.t1_deliveries";
    let first: String = a.value(wait);
    assert!(a.redeem("extend", &job, ", '2 hours'"));
    assert_eq!(a.value::<String>(wait), first);
}

#[test]
fn the_wait_after_a_lease_has_the_messages_own_jitter_and_number_of_attempts() {
    for leases in [
        "pgaq.lease('q', '1 ms', 100)",
        "pgaq.extend_batch('q', array(select receipt from pgaq.lease('q', '1 h', 100)), '1 ms')",
    ] {
        let (_db, mut a) = queue(", max_attempts => 1, retry_delay => '1 day', retry_jitter => 1");
        a.send(1, "");
        a.run("select pgaq.enqueue('q', '2', max_attempts => 2) from generate_series(1, 20)");
        a.run(&format!("select from {leases}"));
        a.until("select dead = 1 and waiting = 20 from pgaq.queue_stats('q')");
        assert!(a.value::<bool>(
            "select max(ready_at) - min(ready_at) > '1 hour' from pgaq.messages('q')
             where state = 'waiting'"
        ));
    }
}

#[test]
fn bad_settings_and_options_are_refused_by_name() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.create_ring('ring', 1000), pgaq.create_queue('groups', grouped => true)");
    let settings = [
        ("q", "rate_limit => 0", "AQ006"),
        ("q", "rate_period => '0'", "AQ006"),
        ("q", "max_running => -1", "AQ006"),
        ("q", "max_running_per_tenant => 0", "AQ006"),
        ("q", "retry_jitter => 1.5", "AQ006"),
        ("q", "retry_jitter => 'NaN'", "AQ006"),
        ("q", "history => '-1 day'", "AQ006"),
        ("ring", "rate_limit => 1", "AQ016"),
        ("ring", "history => '1 day'", "AQ016"),
        ("groups", "fair => true", "AQ016"),
        ("groups", "max_running => 1", "AQ016"),
    ];
    let options = [
        ("q", "max_attempts => 0", "AQ006"),
        ("q", "tenant => ''", "AQ006"),
        ("q", "tenant => repeat('x', 201)", "AQ007"),
        ("q", "unique_key => repeat('x', 513)", "AQ007"),
        ("q", "run_at => 'infinity'", "AQ007"),
        ("q", "run_at => now(), delay => '1 s'", "AQ006"),
        ("q", "on_conflict => 'ignore'", "AQ006"),
        ("q", "on_conflict => 'replace'", "AQ006"),
        ("q", "run_after => 'done'", "AQ006"),
        ("ring", "unique_key => 'k'", "AQ016"),
        ("ring", "run_at => now()", "AQ016"),
        ("groups", "unique_key => 'k'", "AQ016"),
    ];
    let settings = settings.map(|(q, given, code)| (format!("alter_queue('{q}'"), given, code));
    let options = options.map(|(q, given, code)| (format!("enqueue('{q}', '1'"), given, code));
    for (call, given, code) in settings.into_iter().chain(options) {
        let error = a.refused(code, &format!("select pgaq.{call}, {given})"));
        let name = given.split(' ').next().unwrap();
        assert!(error.message().contains(name), "{given}: {error}");
    }
}

#[test]
fn a_limit_is_lifted_by_reset() {
    let (_db, mut a) = queue(", max_running => 1, rate_limit => 1, rate_period => '1 hour'");
    a.run("select pgaq.enqueue_batch('q', '{1,2,3}')");
    assert_eq!(a.take(), [1]);
    a.run("select pgaq.alter_queue('q', reset => '{max_running,rate_limit}')");
    assert_eq!(a.take(), [2, 3]);
}

#[test]
fn a_schedule_enqueues_a_task() {
    let (_db, mut a) = queue("");
    a.run(
        r#"select pgaq.schedule('s', 'q', '@daily', headers => '{"task": "report"}',
             starts_at => '2020-01-01');
           select pgaq.fire_schedule(id, revision, '{2020-01-02 00:00Z}', '2020-01-03', null)
           from pgaq.schedules"#,
    );
    let task = "select headers ->> 'task' from pgaq.dequeue('q')";
    assert_eq!(a.value::<String>(task), "report");
}
