//! What `job` and `job_attempts` say, results, waiting for a job, and running it again.

use pgaq_testkit::Ask;
use postgres::Client;

use crate::kit::{Jobs, NONE, queue};

pub const HISTORY: &str = ", history => '1 day'";

/// Shorthand for the record of a message.
pub trait Record: Jobs {
    /// These columns of each row of `job`, without the nulls.
    #[track_caller]
    fn job(&mut self, id: i64, columns: &str) -> Vec<String> {
        self.column(&format!(
            "select concat_ws(' ', {columns}) from pgaq.job({id})"
        ))
    }

    /// Each attempt, as `number outcome error`.
    #[track_caller]
    fn attempts(&mut self, id: i64) -> Vec<String> {
        self.column(&format!(
            "select concat_ws(' ', attempt, outcome, error) from pgaq.job_attempts({id})"
        ))
    }

    #[track_caller]
    fn until_state(&mut self, id: i64, state: &str) {
        self.until(&format!("select state = '{state}' from pgaq.job({id})"));
    }
}

impl Record for Client {}

#[test]
fn every_kind_of_attempt_is_told_with_its_times_and_worker() {
    let (db, mut a) = queue(HISTORY);
    let mut b = db.client();
    a.run("set application_name = 'a'");
    b.run("set application_name = 'b'");
    let id = a.send(1, "");
    assert_eq!(a.job(id, "queue, consumer, state, attempts"), ["q ready 0"]);

    a.run("begin; select pgaq.dequeue('q')");
    assert_eq!(b.job(id, "state, attempts"), ["running 1"]);
    assert_eq!(b.attempts(id), ["1 running"]);
    a.run("rollback");
    a.run("begin; select pgaq.dequeue('q'); rollback");
    a.run(&format!(
        "select pgaq.record_failure('q', {id}, 'recorded')"
    ));
    b.lease("10 ms");
    a.until_state(id, "ready");
    assert_eq!(a.job(id, "attempts, last_error"), ["3 the lease ran out"]);
    let job = a.lease("1 hour");
    assert!(a.redeem("nack", &job, ", 'later', 'snooze'"));
    b.run("begin");
    let job = b.jobs("hold('q')").remove(0);
    assert!(b.redeem("nack", &job, ", 'refused'"));
    b.run("commit");
    let job = a.lease("1 hour");
    assert!(a.redeem("report_progress", &job, ", '10'"));
    assert!(a.redeem("report_progress", &job, ", '50'"));
    assert_eq!(b.job(id, "state, progress, finished_at"), ["running 50"]);
    assert!(a.redeem("ack", &job, r#", '{"sent": true}'"#));

    assert_eq!(
        b.job(id, "state, attempts, progress, result, last_error"),
        [r#"processed 5 50 {"sent": true} refused"#]
    );
    let told = [
        "1 rolled back",
        "2 failed recorded",
        "3 lease ran out the lease ran out",
        "4 snoozed later",
        "4 failed refused",
        "5 processed",
    ];
    assert_eq!(b.attempts(id), told);
    let details = format!(
        "select concat_ws(' ', worker, started_at < finished_at, login = user)
         from pgaq.job_attempts({id})"
    );
    let details: Vec<String> = b.column(&details);
    assert_eq!(details, ["", "a t", "b t t", "a t t", "b t t", "a t t"]);
    let in_order = "enqueued_at < started_at and started_at < finished_at";
    assert_eq!(b.job(id, in_order), ["t"]);
}

#[test]
fn a_lease_that_ran_out_ended_where_it_was_last_extended_to() {
    let (_db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    let job = a.lease("1 hour");
    assert!(a.redeem("extend", &job, ", '1 ms'"));
    a.until_state(id, "ready");
    a.lease("1 hour");
    let in_time = format!("select finished_at < clock_timestamp() from pgaq.job_attempts({id})");
    assert_eq!(a.column::<Option<bool>>(&in_time), [Some(true), None]);
}

#[test]
fn a_failure_that_is_recorded_late_goes_to_its_own_attempt() {
    let (_db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    (0..2).for_each(|_| a.run("begin; select pgaq.dequeue('q'); rollback"));
    assert_eq!(a.take(), [1]);
    a.run(&format!(
        "select pgaq.record_failure('q', {id}, 'second');
         select pgaq.record_failure('q', {id}, 'first', attempt => 1, started_at => '2020-01-01')"
    ));
    let told = ["1 failed first", "2 failed second", "3 processed"];
    assert_eq!(a.attempts(id), told);
    let started = format!("select min(started_at) = '2020-01-01' from pgaq.job_attempts({id})");
    assert!(a.value::<bool>(&started));
}

#[test]
fn each_way_of_finishing_keeps_its_result() {
    let (_db, mut a) = queue(HISTORY);
    let ids: Vec<i64> = (0..60).map(|n| a.send(n, "")).collect();
    // The first dequeues take the general path, and later ones the fast path.
    for id in &ids[..20] {
        a.run(&format!(
            "select pgaq.report_result('q', id, payload) from pgaq.dequeue('q') where id = {id}"
        ));
    }
    for take in ["hold('q', 20)", "lease('q', '1 hour', 20)"] {
        a.run(&format!(
            "select pgaq.ack_batch('q', array_agg(receipt order by id desc),
               array_agg(payload order by id desc)) from pgaq.{take}"
        ));
    }
    for (n, id) in ids.iter().enumerate() {
        let told = a.job(*id, "state, attempts, result, started_at < finished_at");
        assert_eq!(told, [format!("processed 1 {n} t")]);
    }
}

#[test]
fn a_batch_keeps_each_message_once_whichever_way_it_is_finished() {
    let (_db, mut a) = queue(HISTORY);
    let finishes = [
        "select pgaq.dequeue('q', 20)",
        "select pgaq.ack_batch('q', array_agg(receipt) || array_agg(receipt)) from pgaq.hold('q', 20)",
        "select pgaq.ack_batch('q', array_agg(receipt)) from pgaq.lease('q', '1 hour', 20)",
    ];
    a.run("set application_name = 'a'");
    for finish in finishes {
        let options = r#", priority => 3, correlation => 'c', headers => '{"task": "t"}'"#;
        let ids: Vec<i64> = (0..20).map(|n| a.send(n, options)).collect();
        a.run(finish);
        let id = ids[7];
        let attempts =
            format!("select concat_ws(' ', outcome, worker) from pgaq.job_attempts({id})");
        assert_eq!(a.column::<String>(&attempts), ["processed a"]);
        a.run(&format!("select pgaq.rerun({id})"));
        let copy = "select concat_ws(' ', payload, priority, correlation, headers)
            from pgaq.dequeue('q', 2)";
        assert_eq!(a.column::<String>(copy), [r#"7 3 c {"task": "t"}"#]);
    }
}

#[test]
fn a_bad_result_is_refused_and_the_job_is_kept() {
    let (_db, mut a) = queue(HISTORY);
    let done = a.send(1, "");
    a.take();
    a.refused(
        "AQ006",
        &format!("select pgaq.report_result('q', {done}, '1')"),
    );
    a.send(2, "");
    let job = a.lease("1 hour");
    let receipt = &job.receipt;
    let uneven = format!("select pgaq.ack_batch('q', array['{receipt}'], '{{1,2}}')");
    a.refused("AQ006", &uneven);
    let deep = "(repeat('[', 200) || repeat(']', 200))::jsonb";
    for function in ["ack", "report_progress"] {
        let call = format!("select pgaq.{function}('q', '{receipt}', {deep})");
        a.refused("AQ007", &call);
    }
    a.refused("AQ006", "select pgaq.report_progress('q', 'junk', '1')");
    assert!(a.redeem("ack", &job, ""));
}

#[test]
fn each_end_is_told_with_its_reason() {
    let (_db, mut a) = queue(&format!("{HISTORY}, max_attempts => 1"));
    let failed = a.send(1, "");
    a.run("begin; select pgaq.dequeue('q'); rollback");
    let given_up = a.send(2, "");
    let job = a.lease("1 hour");
    a.redeem("nack", &job, ", 'no such user', 'give_up'");
    let expired = a.send(3, ", expiration => '1 ms'");
    let cancelled = a.send(4, "");
    let orphan = a.send(5, &format!(", depends_on => '{{{cancelled}}}'"));
    a.run(&format!("select pgaq.cancel('q', {cancelled})"));
    let purged = a.send(6, ", delay => '1 hour'");
    a.until_state(expired, "dead");

    let ends = [
        (failed, "dead max_attempts 1"),
        (given_up, "dead given_up 1 no such user"),
        (expired, "dead expired 0"),
        (cancelled, "cancelled cancelled 0"),
        (orphan, "dead dependency 0"),
        (purged, "cancelled purged 0"),
    ];
    let check = |a: &mut Client, ends: &[(i64, &str)]| {
        for (id, end) in ends {
            assert_eq!(a.job(*id, "state, reason, attempts, last_error"), [*end]);
            assert_eq!(a.job(*id, "queue, finished_at is not null"), ["q t"]);
        }
    };
    // Where they died, in the exception queue, and with nothing left but the history.
    check(&mut a, &ends[..5]);
    a.run("select pgaq.purge_queue('q')");
    check(&mut a, &ends);
    a.run("select pgaq.purge_queue(name) from pgaq.queues where kind = 'exception'");
    check(&mut a, &ends);

    a.run("select pgaq.reset()");
    assert!(ends.iter().all(|(id, _)| a.job(*id, "state").is_empty()));
}

#[test]
fn each_subscriber_has_its_own_record() {
    let (_db, mut a) = queue(&format!("{HISTORY}, multiple_consumers => true"));
    a.run("select pgaq.subscribe('q', name) from unnest('{a,b,c,d}'::text[]) name");
    let id = a.send(1, "");
    a.run(
        "select pgaq.report_result('q', id, '1', 'a') from pgaq.dequeue('q', consumer => 'a');
         select pgaq.report_progress('q', receipt, '2') from pgaq.lease('q', '1 hour', 1, 'b');
         select pgaq.unsubscribe('q', 'c')",
    );
    let told = [
        "a processed 1",
        "b running 2",
        "c cancelled unsubscribed",
        "d ready",
    ];
    assert_eq!(a.job(id, "consumer, state, result, progress, reason"), told);

    let waited = format!("select state from pgaq.wait_for_job({id}, '1 hour', 'a')");
    assert_eq!(a.value::<String>(&waited), "processed");
    a.refused("AQ012", &format!("select pgaq.rerun({id})"));
    a.refused("AQ013", &format!("select pgaq.rerun({id}, 'c')"));
    let again = a.value(&format!("select pgaq.rerun({id}, 'a')"));
    assert_eq!(a.job(again, "consumer, state"), ["a ready"]);
    assert_eq!(a.numbers("dequeue('q', consumer => 'a')"), [1]);
}

#[test]
fn without_history_a_message_is_known_while_it_is_in_its_queue() {
    let (_db, mut a) = queue("");
    let id = a.send(1, ", delay => '1 hour', priority => 3");
    assert_eq!(a.job(id, "queue, state, attempts"), ["q waiting 0"]);
    a.run(&format!("select pgaq.expedite('q', {id})"));
    let job = a.lease("1 hour");
    a.redeem("nack", &job, ", 'oops'");
    let job = a.lease("1 hour");
    assert!(a.redeem("report_progress", &job, ", '7'"));
    let told = a.job(id, "state, attempts, progress, last_error");
    assert_eq!(told, ["running 2 7 oops"]);
    assert_eq!(a.attempts(id), ["1 failed", "2 running"]);
    assert!(a.redeem("ack", &job, ", '1'"));
    assert!(a.job(id, "state").is_empty());

    a.run("select pgaq.alter_queue('q', retention => '1 hour')");
    let retained = a.send(2, "");
    a.take();
    assert_eq!(
        a.job(retained, "state, finished_at < now()"),
        ["processed t"]
    );
    a.refused("AQ006", &format!("select pgaq.rerun({retained})"));
}

#[test]
fn a_role_sees_what_its_rights_allow() {
    let (db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    a.run("select pgaq.nack('q', receipt, 'secret') from pgaq.hold('q')");
    a.run("select pgaq.ack('q', receipt, '42') from pgaq.hold('q'); select pgaq.create_queue('other')");
    let with = |queue: &str, right: &str| {
        let role = db.role(right);
        let name = role.name();
        db.execute(&format!(
            "select pgaq.grant_queue('{queue}', '{name}', '{right}')"
        ));
        role.client()
    };
    let rerun = format!("select pgaq.rerun({id})");

    let mut stranger = with("other", "manage");
    assert!(stranger.job(id, "state").is_empty() && stranger.attempts(id).is_empty());
    stranger.refused("AQ006", &rerun);
    let mut producer = with("q", "enqueue");
    assert_eq!(producer.job(id, "result, last_error"), ["42"]);
    assert!(producer.attempts(id).is_empty());
    producer.refused("42501", &rerun);
    let mut worker = with("q", "dequeue");
    assert_eq!(worker.job(id, "result, last_error"), ["42 secret"]);
    assert_eq!(worker.attempts(id), ["1 failed secret", "2 processed"]);
}

#[test]
fn a_wait_ends_with_the_job_or_at_its_deadline() {
    let (db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    let wait = |time: &str| {
        format!("select concat_ws(' ', state, result) from pgaq.wait_for_job({id}, '{time}')")
    };
    assert_eq!(a.value::<String>(&wait("20 ms")), "ready");
    a.refused(
        "AQ018",
        &format!("begin isolation level repeatable read; {}", wait("1 s")),
    );
    a.run("rollback");

    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| db.client().value::<String>(&wait("1 hour")));
        a.until("exists (select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database())");
        a.run("select pgaq.ack('q', receipt, '42') from pgaq.hold('q')");
        assert_eq!(waiter.join().unwrap(), "processed 42");
    });
    let unknown = "select count(*) from pgaq.wait_for_job(999, '1 hour')";
    assert_eq!(a.value::<i64>(unknown), 0);
}

#[test]
fn a_rerun_copies_the_message_whichever_path_took_it() {
    let (_db, mut a) = queue(HISTORY);
    let options = r#", priority => 3, correlation => 'c', headers => '{"task": "t"}',
        tenant => 'acme', max_attempts => 2"#;
    let ids: Vec<i64> = (0..10).map(|n| a.send(n, options)).collect();
    a.refused("AQ006", &format!("select pgaq.rerun({})", ids[0]));
    (0..10).for_each(|n| assert_eq!(a.numbers("dequeue('q')"), [n]));

    for (n, id) in ids.iter().enumerate() {
        let again = a.value(&format!("select pgaq.rerun({id})"));
        let copy = "select concat_ws(' ', payload, priority, correlation, headers, original_id)
            from pgaq.browse('q')";
        let expected = format!(r#"{n} 3 c {{"task": "t"}} {id}"#);
        assert_eq!(a.value::<String>(copy), expected);
        (0..2).for_each(|_| a.run("select pgaq.nack('q', receipt) from pgaq.hold('q')"));
        assert_eq!(a.job(again, "state, attempts"), ["dead 2"]);
        assert_eq!(a.job(*id, "state"), ["processed"]);
    }
}

#[test]
fn a_dead_job_runs_again_under_its_own_id() {
    let (_db, mut a) = queue(&format!("{HISTORY}, max_attempts => 2"));
    let id = a.send(1, "");
    a.run("select pgaq.nack('q', receipt, 'down') from pgaq.hold('q')");
    a.run("begin; select pgaq.dequeue('q'); rollback");
    assert_eq!(a.value::<i64>(&format!("select pgaq.rerun({id})")), id);
    assert_eq!(a.job(id, "state, attempts, finished_at"), ["ready 0"]);
    assert!(a.dead().is_empty());
    assert_eq!(a.take(), [1]);
    assert_eq!(
        a.attempts(id),
        ["1 failed down", "2 rolled back", "1 processed"]
    );
    assert_eq!(a.job(id, "state, attempts"), ["processed 1"]);
    assert_eq!(a.take(), NONE);
}

#[test]
fn two_reruns_at_once_run_a_dead_job_once() {
    let (db, mut a) = queue(&format!("{HISTORY}, max_attempts => 1"));
    let id = a.send(1, "");
    a.run("select pgaq.nack('q', receipt) from pgaq.hold('q')");
    let rerun = format!("select pgaq.rerun({id})");
    a.run(&format!("begin; {rerun}"));
    db.client().refused("AQ006", &rerun);
    a.run("commit");
    assert_eq!(a.take(), [1]);
}

#[test]
fn a_failure_that_is_recorded_in_the_wrong_queue_hides_no_job() {
    let (_db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    a.run(&format!(
        "select pgaq.create_queue('other' {HISTORY});
         select pgaq.record_failure('other', {id}, 'not mine', attempt => 1)"
    ));
    assert_eq!(a.job(id, "queue, state, last_error"), ["q ready"]);
}

#[test]
fn a_replay_to_a_name_that_was_used_before_starts_its_record_afresh() {
    let (_db, mut a) = queue(&format!(
        "{HISTORY}, multiple_consumers => true, retention => '1 day', max_attempts => 1"
    ));
    a.run("select pgaq.subscribe('q', 'other'), pgaq.subscribe('q', 'search')");
    let [done, left] = [1, 2].map(|n| a.send(n, ""));
    a.run(
        "select pgaq.ack('q', receipt, '42') from pgaq.hold('q', consumer => 'search');
         select pgaq.unsubscribe('q', 'search');
         select pgaq.subscribe('q', 'search', since => '-infinity')",
    );
    let columns = "consumer, state, result";
    assert_eq!(a.job(done, columns), ["other ready", "search ready"]);

    let jobs = a.jobs("lease('q', '1 hour', 2, consumer => 'search')");
    for job in &jobs {
        assert!(a.redeem("nack", job, ""));
        assert_eq!(a.job(job.id, columns), ["other ready", "search dead"]);
    }
    assert_eq!(a.attempts(done), ["1 processed", "1 failed"]);
    assert_eq!(a.attempts(left), ["1 failed"]);
    let cancelled = format!(
        "select pgaq.cancelled_receipts('q', '{{{}}}')",
        jobs[1].receipt
    );
    assert!(a.column::<String>(&cancelled).is_empty());
}

#[test]
fn a_job_that_is_redriven_from_its_exception_queue_is_found_at_home() {
    let (_db, mut a) = queue("");
    a.run(
        "select pgaq.create_exception_queue('e'), pgaq.alter_queue('e', history => '1 day'),
           pgaq.alter_queue('q', max_attempts => 1, exception_queue => 'e')",
    );
    let id = a.send(1, "");
    a.run("select pgaq.nack('q', receipt) from pgaq.hold('q')");
    a.run("select pgaq.nack('e', receipt) from pgaq.hold('e')");
    a.run("select pgaq.redrive('q')");
    assert_eq!(a.job(id, "queue, state"), ["q ready"]);
}

#[test]
fn a_progress_report_costs_no_attempt() {
    let (_db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    a.run("select pgaq.report_progress('q', receipt, '1') from pgaq.lease('q', '1 s')");
    a.until_state(id, "ready");
    assert_eq!(a.lease("1 hour").attempt, 2);
    assert_eq!(
        a.attempts(id),
        ["1 lease ran out the lease ran out", "2 running"]
    );
}

#[test]
fn when_everything_fails_under_repeatable_read_every_attempt_is_told() {
    let (_db, mut a) = queue(&format!("{HISTORY}, max_attempts => 3"));
    a.run("set default_transaction_isolation = 'repeatable read'");
    let ids: Vec<i64> =
        a.column("select pgaq.enqueue_batch('q', array_fill('1'::jsonb, array[300]))");
    a.run("begin; select pgaq.dequeue('q', 300); rollback");
    a.run("select pgaq.lease('q', '1 microsecond', 300)");
    a.run("select pgaq.nack_batch('q', array_agg(receipt), 'down') from pgaq.hold('q', 300)");
    assert_eq!(a.dead().len(), ids.len());
    let told = [
        "1 rolled back",
        "2 lease ran out the lease ran out",
        "3 failed down",
    ];
    for id in ids.into_iter().step_by(23) {
        assert_eq!(a.job(id, "state, attempts, last_error"), ["dead 3 down"]);
        assert_eq!(a.attempts(id), told);
    }
}
