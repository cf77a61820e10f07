//! Cancelling a job while it runs.

use pgaq_testkit::Ask;
use postgres::Client;

use crate::history::{HISTORY, Record};
use crate::kit::{EMPTY, Job, Jobs, NONE, in_parallel, queue};

fn cancel(client: &mut Client, id: i64) -> bool {
    client.value(&format!("select pgaq.cancel('q', {id}, running => true)"))
}

fn was_cancelled(client: &mut Client, job: &Job) -> bool {
    let receipt = &job.receipt;
    client.value(&format!(
        "select exists (select from pgaq.cancelled_receipts('q', array['{receipt}']))"
    ))
}

#[test]
fn a_cancelled_job_keeps_its_key_until_its_worker_is_told() {
    let calls = [
        ("extend", ", '1 hour'"),
        ("report_progress", ", '1'"),
        ("ack", ""),
        ("nack", ""),
    ];
    for settings in [HISTORY, ""] {
        let (_db, mut a) = queue(settings);
        for (function, arguments) in calls {
            let id = a.send(1, ", key => 'k'");
            a.send(2, ", key => 'k'");
            let job = a.lease("1 hour");
            assert!(!a.value::<bool>(&format!("select pgaq.cancel('q', {id})")));
            assert!(!was_cancelled(&mut a, &job));
            assert!(cancel(&mut a, id));
            assert!(!cancel(&mut a, id));
            assert_eq!(a.job(id, "state, attempts"), ["cancelled 1"]);
            assert_eq!(a.take(), NONE);

            assert!(!a.redeem(function, &job, arguments));
            assert_eq!(a.take(), [2]);
            assert!(was_cancelled(&mut a, &job));
            assert_eq!(a.job(id, "state, attempts"), ["cancelled 1"]);
            assert_eq!(a.attempts(id), ["1 cancelled"]);
            assert!(a.value::<bool>(EMPTY));
        }
    }
}

#[test]
fn a_cancelled_job_whose_worker_is_gone_is_neither_retried_nor_dead() {
    let (_db, mut a) = queue(HISTORY);
    let id = a.send(1, ", key => 'k'");
    a.send(2, ", key => 'k'");
    let job = a.lease("1 hour");
    // In one statement, so that the short lease is surely still running.
    assert!(a.value::<bool>(&format!(
        "select pgaq.extend('q', '{}', '1 s') and pgaq.cancel('q', {id}, running => true)",
        job.receipt
    )));
    assert_eq!(a.lease("1 hour").number, 2);
    let is_gone = |a: &mut Client| {
        assert!(a.dead().is_empty());
        assert_eq!(a.value::<i64>("select dead from pgaq.queue_stats('q')"), 0);
        assert_eq!(a.job(id, "state, reason"), ["cancelled cancelled"]);
    };
    is_gone(&mut a);
    assert_eq!(a.value::<i64>("select pgaq.redrive('q')"), 0);
    is_gone(&mut a);
    assert_eq!(a.take(), NONE);
}

#[test]
fn a_lost_lease_is_no_cancellation() {
    let (_db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    let job = a.lease("10 ms");
    a.until_state(id, "ready");
    assert!(!a.redeem("report_progress", &job, ", '1'"));
    assert!(!was_cancelled(&mut a, &job));
    assert_eq!(a.job(id, "state, progress"), ["ready"]);
}

#[test]
fn a_held_job_is_not_cancelled_and_a_waiting_one_is() {
    let (db, mut a) = queue(HISTORY);
    let id = a.send(1, "");
    let child = a.send(2, &format!(", depends_on => '{{{id}}}'"));
    let mut worker = db.client();
    worker.run("begin; select pgaq.hold('q')");
    assert!(!cancel(&mut a, id));
    worker.run("rollback");
    assert!(cancel(&mut a, id));
    assert_eq!(a.attempts(id), ["1 rolled back"]);
    assert_eq!(a.job(child, "state, reason"), ["dead dependency"]);
}

#[test]
fn a_progress_report_in_an_open_transaction_keeps_nobody_waiting() {
    let (db, mut a) = queue("");
    let id = a.send(1, "");
    let job = a.lease("1 hour");
    let mut handler = db.client();
    handler.run("begin");
    assert!(handler.redeem("report_progress", &job, ", '1'"));
    a.run("set lock_timeout = '5 s'");
    assert!(a.redeem("extend", &job, ", '1 hour'"));
    assert!(cancel(&mut a, id));
    assert!(!handler.redeem("report_progress", &job, ", '2'"));
}

#[test]
fn of_a_cancel_and_an_ack_at_once_exactly_one_succeeds() {
    let (db, mut a) = queue(HISTORY);
    a.run("select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 60) n");
    let jobs = a.jobs("lease('q', '1 hour', 60)");
    let start = std::sync::Barrier::new(2);
    let won = in_parallel(&db, 2, |side, client| {
        let race = |job: &Job| {
            start.wait();
            match side {
                0 => cancel(client, job.id),
                _ => client.redeem("extend", job, ", '1 hour'") && client.redeem("ack", job, ""),
            }
        };
        jobs.iter().map(race).collect::<Vec<_>>()
    });
    for (n, job) in jobs.iter().enumerate() {
        assert_ne!(won[0][n], won[1][n]);
        let state = if won[0][n] { "cancelled" } else { "processed" };
        assert_eq!(a.job(job.id, "state"), [state]);
    }
    assert!(a.value::<bool>(EMPTY));
}

#[test]
fn a_snapshot_from_before_the_cancel_neither_reports_nor_acknowledges() {
    let (db, mut a) = queue(HISTORY);
    let mut handler = db.client();
    for call in ["report_progress('q', '{}', '1')", "ack('q', '{}')"] {
        let id = a.send(1, "");
        let job = a.lease("1 hour");
        handler.run("begin isolation level repeatable read; select 1");
        assert!(cancel(&mut a, id));
        let call = format!("select pgaq.{}", call.replace("{}", &job.receipt));
        handler.refused("40001", &call);
        handler.run("rollback");
        assert!(!handler.value::<bool>(&call));
        assert_eq!(a.job(id, "state, progress"), ["cancelled"]);
    }
}

#[test]
fn one_subscriber_is_cancelled_and_the_other_goes_on() {
    let (_db, mut a) = queue(&format!("{HISTORY}, multiple_consumers => true"));
    a.run("select pgaq.subscribe('q', 'a'), pgaq.subscribe('q', 'b')");
    let id = a.send(1, "");
    let [stopped, other] = ["a", "b"].map(|name| {
        a.jobs(&format!("lease('q', '1 hour', 1, '{name}')"))
            .remove(0)
    });
    assert!(a.value::<bool>(&format!(
        "select pgaq.cancel('q', {id}, 'a', running => true)"
    )));
    assert!(!was_cancelled(&mut a, &other) && a.redeem("ack", &other, ""));
    assert!(!a.redeem("ack", &stopped, ""));
    assert_eq!(a.job(id, "consumer, state"), ["a cancelled", "b processed"]);
    assert_eq!(
        a.value::<i64>("select count(*) from pgaq_store.t1_bodies"),
        0
    );
}
