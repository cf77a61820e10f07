use pgaq_testkit::eventually_some;

use crate::*;

const ATTEMPT: &str = "select attempt from pgaq.dequeue('q')";

#[test]
fn rollback_savepoint_and_kill_each_count_once() {
    let (db, mut a) = queue("");
    a.put(1);
    assert_eq!(a.fail(), Some(1));

    a.run("begin; savepoint s");
    assert_eq!(a.value::<i32>(ATTEMPT), 2);
    a.run("rollback to s");
    assert_eq!(a.value::<i32>(ATTEMPT), 3);
    a.run("rollback to s; commit");

    let mut victim = db.client();
    victim.run("begin");
    assert_eq!(victim.value::<i32>(ATTEMPT), 4);
    a.kill(victim.value("select pg_backend_pid()"));
    assert_eq!(a.value::<i32>(ATTEMPT), 5);
}

#[test]
fn a_message_is_dead_after_exactly_max_attempts_though_nothing_ever_commits() {
    for limit in [1, 2, 6] {
        let (_db, mut a) = queue(&format!("max_attempts => {limit}"));
        a.put(1);
        let attempts: Vec<_> = (0..9).filter_map(|_| a.fail()).collect();
        assert_eq!(attempts, (1..=limit).collect::<Vec<_>>());
        let dead: String = a.value("select (attempts, reason)::text from pgaq.dead_letters('q')");
        assert_eq!(dead, format!("({limit},max_attempts)"));
    }
}

#[test]
fn each_message_of_a_large_failing_batch_gets_exactly_its_attempts() {
    let (_db, mut a) = queue("max_attempts => 3");
    a.run("select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 1000) n");
    let mut deliveries = vec![0; 1001];
    for _ in 0..5 {
        a.run("begin");
        a.take(1000)
            .into_iter()
            .for_each(|n| deliveries[n as usize] += 1);
        a.run("rollback");
    }
    assert_eq!(deliveries[1..], [3; 1000]);
    assert_eq!(
        a.value::<i64>("select count(*) from pgaq.dead_letters('q')"),
        1000
    );
}

const TWO_FAR_APART: &str = "
    select pgaq.enqueue('q', to_jsonb(n)) from generate_series(0, 256) n;
    select pgaq.cancel('q', id) from pgaq.browse('q', 300) where payload::int % 256 > 0";

#[test]
fn two_failing_messages_far_apart_both_see_their_delays_end() {
    let (_db, mut a) = queue("max_attempts => 3, retry_delay => '50 ms'");
    a.run(TWO_FAR_APART);
    let mut seen = Vec::new();
    eventually("each has had its attempts", || {
        a.run("begin");
        seen.extend(a.take(2));
        a.run("rollback");
        seen.len() >= 6
    });
    seen.sort();
    assert_eq!(seen, [0, 0, 0, 256, 256, 256]);
}

#[test]
fn two_failing_messages_far_apart_both_die_on_time() {
    let (db, mut a) = queue("max_attempts => 4");
    let mut b = db.client();
    a.run(TWO_FAR_APART);
    let attempt = "select attempt from pgaq.dequeue('q')";
    for wanted in [&[1][..], &[2], &[3], &[4], &[]] {
        for c in [&mut a, &mut b] {
            c.run("begin");
            assert_eq!(c.column::<i32>(attempt), wanted);
        }
        a.run("rollback");
        b.run("rollback");
    }
}

#[test]
fn the_last_attempt_is_not_dead_while_it_runs() {
    let (db, mut a) = queue("max_attempts => 1");
    let mut b = db.client();
    a.put(1);
    a.run("begin; select pgaq.dequeue('q')");
    b.run("select pgaq.housekeep('q')");
    assert_eq!(
        b.value::<i64>("select count(*) from pgaq.dead_letters('q')"),
        0
    );
    a.run("rollback");
    assert_eq!(
        b.value::<i64>("select count(*) from pgaq.dead_letters('q')"),
        1
    );
}

#[test]
fn the_retry_delay_holds_though_whoever_notices_rolls_back() {
    let (_db, mut a) = queue("retry_delay => '1 hour'");
    a.put(1);
    assert_eq!([a.fail(), a.fail(), a.fail()], [Some(1), None, None]);
    assert_eq!(
        a.value::<String>("select state from pgaq.messages('q')"),
        "waiting"
    );

    a.run("select pgaq.alter_queue('q', retry_delay => '100 ms')");
    assert_eq!(eventually_some("the retry", || a.fail()), 2);
}

#[test]
fn backoff_multiplies_the_delay_up_to_its_cap() {
    let (_db, mut a) =
        queue("retry_delay => '10 min', retry_backoff => 2, max_retry_delay => '30 min'");
    let id = a.put(1);
    for minutes in [10, 20, 30, 30] {
        a.fail().unwrap();
        a.run(&format!("select pgaq.record_failure('q', {id}, 'no')"));
        let left =
            "select round(extract(epoch from ready_at - now()) / 60)::int from pgaq.messages('q')";
        assert_eq!(a.value::<i32>(left), minutes);
        assert!(a.value::<bool>(&format!("select pgaq.expedite('q', {id})")));
    }
    assert_eq!(a.value::<i32>(ATTEMPT), 5);
}

#[test]
fn the_hold_limit_frees_a_hung_consumers_message() {
    let (db, mut hung) = queue("hold_limit => '300 ms'");
    hung.put(1);
    hung.run("begin; select pgaq.dequeue('q')");
    assert_eq!(
        db.client()
            .value::<i32>("select attempt from pgaq.dequeue('q', wait => '1 min')"),
        2
    );
    assert!(hung.batch_execute("commit").is_err());
}

#[test]
fn a_purge_or_housekeeping_that_rolls_back_costs_no_attempt() {
    let (_db, mut a) = queue("");
    let id = a.put(1);
    for call in [
        "purge_queue('q')",
        "housekeep('q')",
        "redrive('q')",
        "lock_messages('q')",
        &format!("cancel('q', {id})"),
    ] {
        a.run(&format!("begin; select pgaq.{call}; rollback"));
    }
    assert_eq!(a.value::<i32>(ATTEMPT), 1);
}

#[test]
fn counts_survive_housekeeping_and_vacuum() {
    let (_db, mut a) = queue("");
    a.put(1);
    assert_eq!([a.fail(), a.fail()], [Some(1), Some(2)]);
    a.run("select pgaq.housekeep('q')");
    a.run("vacuum (freeze) pgaq_store.t1_deliveries");
    assert_eq!(a.fail(), Some(3));
}

#[test]
fn a_failure_that_was_stored_in_the_row_is_not_counted_again() {
    let (_db, mut a) = queue("");
    for n in 0..20 {
        let id = a.put(n);
        a.run(&format!(
            "select pgaq.nack('q', receipt) from pgaq.hold('q', id => {id})"
        ));
    }
    assert_eq!(
        (0..20).map(|_| a.value(ATTEMPT)).collect::<Vec<i32>>(),
        [2; 20]
    );
}

#[test]
fn a_transaction_that_waits_out_the_retry_delay_is_charged_when_it_rolls_back() {
    let (_db, mut a) = queue("max_attempts => 3, retry_delay => '50 ms'");
    a.put(1);
    for attempt in 1..=3 {
        a.run("begin");
        let waiting = "select attempt from pgaq.dequeue('q', wait => '1 min')";
        assert_eq!(a.value::<i32>(waiting), attempt);
        a.run("rollback");
    }
    assert_eq!(
        a.value::<i32>("select attempts from pgaq.dead_letters('q')"),
        3
    );
}

#[test]
fn an_attempt_on_a_message_whose_failure_the_same_transaction_recorded_counts() {
    let (_db, mut a) = queue("");
    let id = a.put(1);
    a.fail();
    a.run(&format!(
        "begin; select pgaq.record_failure('q', {id}, 'first')"
    ));
    assert_eq!(a.take(1), [1]);
    a.run("rollback");
    assert_eq!(a.fail(), Some(3));
}

#[test]
fn expedite_ends_a_retry_delay_that_nobody_has_stored() {
    let (_db, mut a) = queue("retry_delay => '1 hour'");
    let id = a.put(1);
    a.fail();
    assert!(a.value::<bool>(&format!("select pgaq.expedite('q', {id})")));
    assert_eq!(a.value::<i32>(ATTEMPT), 2);
}

#[test]
fn the_hold_limit_shortens_a_transaction_timeout_that_is_running() {
    let (db, mut hung) = queue("hold_limit => '300 ms'");
    if hung.value::<i32>("select current_setting('server_version_num')::int") < 170_000 {
        return; // There is no such timeout.
    }
    hung.put(1);
    hung.run("set transaction_timeout = '1h'");
    hung.run("begin; select pgaq.dequeue('q')");
    // Busy, so that neither of the other two timeouts ends it.
    eventually("the transaction ends", || {
        hung.batch_execute("select").is_err()
    });
    assert_eq!(db.client().value::<i32>(ATTEMPT), 2);
}

/// Fails the first message, and has an open transaction wait out the delay and hold it.
fn hold_after_a_retry_delay(client: &mut Client) -> String {
    assert_eq!(client.fail(), Some(1));
    client.run("begin");
    client.value("select receipt from pgaq.hold('q', wait => '1 min')")
}

#[test]
fn a_snooze_after_waiting_out_the_retry_delay_is_no_attempt() {
    let (_db, mut a) = queue("max_attempts => 2, retry_delay => '20 ms'");
    a.put(1);
    let receipt = hold_after_a_retry_delay(&mut a);
    a.run(&format!(
        "select pgaq.nack('q', '{receipt}', action => 'snooze'); commit"
    ));
    assert_eq!(a.column::<i32>(ATTEMPT), [2]);
}

#[test]
fn a_rollback_counts_after_a_nack_by_a_transaction_that_waited_out_the_retry_delay() {
    let (_db, mut a) = queue("retry_delay => '20 ms'");
    a.put(1);
    let receipt = hold_after_a_retry_delay(&mut a);
    a.run(&format!("select pgaq.nack('q', '{receipt}'); commit"));
    for attempt in [3, 4] {
        assert_eq!(eventually_some("the retry", || a.fail()), attempt);
    }
}

#[test]
fn a_batch_that_waited_out_its_retry_delay_charges_no_message_that_commits_late() {
    let (db, mut a) = queue("max_attempts => 2, retry_delay => '20 ms'");
    let mut late = db.client();
    a.put(1);
    late.run("begin");
    late.put(2);
    a.put(3);
    for _ in 0..2 {
        a.run("begin");
        let batch = "select payload::int from pgaq.dequeue('q', 2, wait => '1 min')";
        assert_eq!(a.column::<i32>(batch), [1, 3]);
        a.run("rollback");
    }
    late.run("commit");
    assert_eq!(a.column::<i32>(ATTEMPT), [1]);
}

#[test]
fn a_hold_that_meets_a_conflict_charges_nothing() {
    for hold in ["select pgaq.hold('q', 2)", "select pgaq.take_jobs('q', 2)"] {
        let (db, mut a) = queue("max_attempts => 1");
        let mut old = db.client();
        a.put(1);
        let second = a.put(2);
        old.run("begin isolation level repeatable read; select");
        a.run(&format!("select pgaq.dequeue('q', id => {second})"));
        old.refused("40001", hold);
        old.run("rollback");
        assert_eq!(a.take(2), [1], "{hold}");
    }
}

#[test]
fn a_retry_delay_does_not_start_while_the_attempt_runs() {
    let (db, mut a) = queue("retry_delay => '20 ms'");
    let mut other = db.client();
    a.put(1);
    // The row is locked and replaced in different subtransactions, so its mark names no holder.
    hold_after_a_retry_delay(&mut a);
    assert_eq!(other.take(1), NONE);
    let failed_at: String = a.value("select clock_timestamp()::text from pg_sleep(0.03)");
    a.run("rollback");
    let delay_holds =
        format!("select ready_at >= '{failed_at}'::timestamptz + '20 ms' from pgaq.messages('q')");
    a.run("select pgaq.housekeep('q')");
    assert!(a.value::<bool>(&delay_holds));
}
