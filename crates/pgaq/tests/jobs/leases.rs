use pgaq_testkit::Ask;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::kit::{EMPTY, Job, Jobs, NONE, drain, in_parallel, queue};

const LAPSED: &str = "not exists (select from pgaq.messages('q') where state = 'leased')";

#[test]
fn a_lease_outlives_its_connection_and_ack_ends_it() {
    let (db, mut a) = queue("");
    a.send(1, "");
    let job = db.client().lease("1 hour");
    assert_eq!((job.number, job.attempt), (1, 1));
    assert_eq!(a.states(), ["leased"]);
    assert_eq!(a.take(), NONE);
    assert_eq!(a.numbers(&format!("dequeue('q', id => {})", job.id)), NONE);
    assert!(a.redeem("ack", &job, ""));
    assert!(!a.redeem("ack", &job, ""));
    assert!(a.value::<bool>(EMPTY));
}

#[test]
fn each_expired_lease_is_one_attempt_with_no_daemon() {
    let (_db, mut a) = queue(", max_attempts => 3");
    a.send(1, "");
    let attempts: Vec<_> = (0..3).map(|_| a.lease("20 ms").attempt).collect();
    assert_eq!(attempts, [1, 2, 3]);
    a.until(LAPSED);
    assert_eq!(a.dead(), ["1 max_attempts 3"]);
    assert_eq!(a.take(), NONE);
    assert_eq!(a.dead(), ["1 max_attempts 3"]);
}

#[test]
fn an_expired_lease_waits_out_the_retry_delay() {
    let (_db, mut a) = queue(", retry_delay => '1 hour'");
    a.send(1, "");
    a.lease("10 ms");
    a.until(LAPSED);
    assert_eq!(a.states(), ["waiting"]);
    assert_eq!(a.take(), NONE);
}

#[test]
fn a_worker_that_wakes_after_its_lease_cannot_change_the_outcome() {
    let (db, mut slow) = queue(", retention => '1 hour'");
    let mut other = db.client();
    slow.send(1, "");
    let stale = slow.lease("10 ms");
    let mut refused = || {
        assert!(!slow.redeem("ack", &stale, ""));
        assert!(!slow.redeem("extend", &stale, ", '1 hour'"));
        assert!(!slow.redeem("nack", &stale, ", 'late', 'give_up'"));
    };
    other.until(LAPSED);
    refused();
    let fresh = other.lease("1 hour");
    refused();
    assert!(other.redeem("ack", &fresh, ""));
    refused();
    assert_eq!(other.states(), ["processed"]);
    assert!(other.dead().is_empty());
}

#[test]
fn a_repeated_nack_makes_one_dead_letter_and_one_redriven_copy() {
    let (db, mut a) = queue(", max_attempts => 1");
    a.send(1, "");
    let job = a.lease("1 hour");
    let accepted = in_parallel(&db, 4, |_, c| c.redeem("nack", &job, ", 'no'"));
    assert_eq!(accepted.iter().filter(|yes| **yes).count(), 1);
    assert_eq!(a.dead(), ["1 max_attempts 1"]);
    assert_eq!(a.value::<i64>("select pgaq.redrive('q')"), 1);
    assert!(!a.redeem("nack", &job, ""));
    assert_eq!(a.take(), [1]);
}

#[test]
fn nack_retries_snoozes_without_charge_or_gives_up() {
    let (_db, mut a) = queue(", max_attempts => 3");
    let id = a.send(1, "");
    for _ in 0..5 {
        let job = a.lease("1 hour");
        assert_eq!(job.attempt, 1);
        assert!(a.redeem("nack", &job, ", action => 'snooze'"));
    }
    let job = a.lease("1 hour");
    assert!(a.redeem("nack", &job, ", 'it''s down', delay => '1 hour'"));
    assert_eq!(a.states(), ["waiting"]);
    assert_eq!(a.take(), NONE);
    assert!(a.value::<bool>(&format!("select pgaq.expedite('q', {id})")));

    let job = a.lease("1 hour");
    assert!(a.redeem("nack", &job, ", 'hopeless', 'give_up'"));
    assert_eq!(a.dead(), ["1 given_up 2"]);
    let errors: Vec<String> = a.column(&format!("select error from pgaq.errors('q', {id})"));
    assert_eq!(errors, ["it's down", "hopeless"]);
}

#[test]
fn extend_moves_the_end_of_a_lease_and_keeps_its_receipt() {
    let (db, mut a) = queue("");
    a.send(1, "");
    a.send(2, "");
    // One statement, so that a slow machine cannot lose the lease first.
    let kept = a.jobs("lease('q', '1 second') l where pgaq.extend('q', l.receipt, '1 hour')");
    let marker = a.lease("1 hour");
    assert!(a.redeem("extend", &marker, ", '1 second'"));
    let mut b = db.client();
    let again = b.lease("1 hour");
    assert_eq!((again.number, again.attempt), (2, 2));
    assert!(a.redeem("ack", &kept[0], ""));
}

#[test]
fn ack_joins_the_callers_transaction() {
    let (db, mut a) = queue("");
    a.send(1, "");
    let job = a.lease("1 hour");
    a.run("begin");
    assert!(a.redeem("ack", &job, ""));
    a.run("rollback");
    assert_eq!(a.states(), ["leased"]);

    assert!(a.redeem("extend", &job, ", '10 ms'"));
    assert_eq!(db.client().lease("1 hour").attempt, 2);
}

#[test]
fn a_lease_that_ends_while_its_ack_is_uncommitted_goes_to_no_one_else() {
    let (db, mut a) = queue("");
    let mut b = db.client();
    a.send(1, "");
    let job = a.lease("1 second");
    a.run("begin");
    assert!(a.redeem("ack", &job, ""));
    b.until(LAPSED);
    assert_eq!(b.take(), NONE);
    b.run("select pgaq.housekeep('q')");
    a.run("commit");
    assert!(b.value::<bool>(EMPTY));
}

#[test]
fn an_ack_that_waits_for_a_heartbeat_still_counts() {
    let (db, mut heartbeat) = queue("");
    heartbeat.send(1, "");
    let job = heartbeat.lease("1 hour");
    heartbeat.run("begin");
    assert!(heartbeat.redeem("extend", &job, ", '2 hours'"));
    std::thread::scope(|scope| {
        let ack = scope.spawn(|| db.client().redeem("ack", &job, ""));
        heartbeat.until_one_waits();
        heartbeat.run("commit");
        assert!(ack.join().unwrap());
    });
    assert!(heartbeat.value::<bool>(EMPTY));
}

#[test]
fn batch_forms_give_the_receipts_that_still_held() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.enqueue_batch('q', '{1,2,3,4}')");
    let jobs = a.jobs("lease('q', '1 hour', 10)");
    assert_eq!(
        jobs.iter().map(|j| j.number).collect::<Vec<_>>(),
        [1, 2, 3, 4]
    );
    let mut batch = |function: &str, jobs: &[Job], rest: &str| {
        let receipts: String = jobs
            .iter()
            .map(|j| format!("'{0}', '{0}', ", j.receipt))
            .collect();
        let sql = format!("select pgaq.{function}('q', array[{receipts} '1:1:1:0:0'] {rest})");
        a.column::<String>(&sql).len()
    };
    assert_eq!(batch("ack_batch", &jobs[..1], ""), 1);
    assert_eq!(batch("extend_batch", &jobs, ", '2 hours'"), 3);
    assert_eq!(batch("nack_batch", &jobs[..3], ", 'no'"), 2);
    assert_eq!(batch("ack_batch", &jobs, ""), 1);
    assert_eq!(a.take(), [2, 3]);
}

#[test]
fn a_receipt_is_good_only_for_its_own_queue_and_subscriber() {
    let (_db, mut a) = queue(", multiple_consumers => true");
    a.run("select pgaq.subscribe('q', 'x'), pgaq.subscribe('q', 'y'), pgaq.create_queue('other')");
    a.send(1, "");
    let x = a.jobs("lease('q', '1 hour', consumer => 'x')").remove(0);
    a.refused(
        "AQ006",
        &format!("select pgaq.ack('other', '{}')", x.receipt),
    );
    assert!(a.redeem("ack", &x, ""));
    assert_eq!(a.numbers("dequeue('q', consumer => 'y')"), [1]);
}

#[test]
fn what_is_no_receipt_is_an_error_and_finishes_nothing() {
    let (_db, mut a) = queue("");
    a.send(1, "");
    let job = a.lease("1 hour");
    let mut parts: Vec<_> = job.receipt.split(':').collect();
    parts[2] = "99999999999999999999";
    for receipt in ["", "::::", "junk", &parts.join(":")] {
        a.refused("AQ006", &format!("select pgaq.nack('q', '{receipt}')"));
    }
    let batch = format!("select pgaq.ack_batch('q', array['{}', null])", job.receipt);
    a.refused("AQ006", &batch);
    assert_eq!(a.states(), ["leased"]);
}

#[test]
fn a_receipt_from_before_a_purge_is_only_out_of_date() {
    let (_db, mut a) = queue("");
    a.send(1, "");
    let job = a.lease("1 hour");
    a.run("select pgaq.purge_queue('q')");
    assert!(!a.redeem("ack", &job, ""));
}

#[test]
fn bad_arguments_are_refused_and_lose_nothing() {
    let (_db, mut a) = queue("");
    a.send(1, "");
    for call in [
        "lease('q', null)",
        "lease('q', '0')",
        "lease('q', '-1 s')",
        "lease('q', '1 s', 0)",
        "extend('q', 'r', null)",
        "nack('q', 'r', action => 'drop')",
        "nack('q', 'r', delay => '-1 s')",
    ] {
        a.refused("AQ006", &format!("select pgaq.{call}"));
    }
    assert_eq!(a.lease("1 hour").attempt, 1);
}

#[test]
fn a_message_does_not_expire_under_its_lease() {
    let (_db, mut a) = queue("");
    let job = (a
        .jobs("enqueue('q', '1', expiration => '500 ms') e, pgaq.lease('q', '1 hour', id => e)"))
    .remove(0);
    a.run("select pg_sleep(0.5), pgaq.housekeep('q')");
    assert!(a.dead().is_empty());
    assert!(a.redeem("ack", &job, ""));
}

#[test]
fn held_messages_are_acked_or_nacked_in_their_transaction() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.enqueue_batch('q', '{1,2}')");
    a.run("begin");
    let first = a.jobs("hold('q')").remove(0);
    assert!(a.redeem("ack", &first, ""));
    let second = a.jobs("hold('q')").remove(0);
    assert!(a.redeem("nack", &second, ", 'no'"));
    a.run("commit");
    let again = a.lease("1 hour");
    assert_eq!((again.number, again.attempt), (2, 2));
}

#[test]
fn a_transaction_is_not_given_again_what_it_holds() {
    for key in ["null", "n::text"] {
        let (_db, mut a) = queue(", max_attempts => 2");
        a.run(&format!(
            "select pgaq.enqueue('q', to_jsonb(n), key => {key}) from generate_series(1, 6) n"
        ));
        a.run("begin");
        let mut held = a.jobs("hold('q')");
        held.extend(a.jobs("hold('q', 2)"));
        let seen = Vec::from_iter(held.iter().map(|job| (job.number, job.attempt)));
        assert_eq!(seen, [(1, 1), (2, 1), (3, 1)]);
        assert_eq!(a.numbers("dequeue('q')"), [4]);
        assert_eq!(a.numbers("lease('q', '1 hour')"), [5]);
        let by_id = format!("dequeue('q', id => {})", held[0].id);
        assert_eq!(a.numbers(&by_id), NONE);

        a.run("savepoint s");
        assert_eq!(a.numbers("hold('q', 10)"), [6]);
        assert_eq!(a.numbers("hold('q', 10)"), NONE);
        a.run("rollback to s");
        assert_eq!(a.take(), [6]);

        assert!(held.iter().all(|job| a.redeem("ack", job, "")));
        a.run("commit");
        assert_eq!(a.states(), ["leased"]);
        assert!(a.dead().is_empty());
    }
}

#[test]
fn a_large_ack_takes_each_valid_receipt_once_and_no_other() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 90) n");
    let hold =
        |a: &mut postgres::Client| a.column::<String>("select receipt from pgaq.hold('q', 20)");
    let ack = |a: &mut postgres::Client, receipts: &[String]| {
        let sql = "select r from pgaq.ack_batch('q', $1) r order by r collate \"C\"";
        let rows = a.query(sql, &[&receipts]).unwrap();
        Vec::from_iter(rows.iter().map(|row| row.get::<_, String>(0)))
    };
    let leased = a.lease("1 hour").receipt;
    let of_another_transaction = hold(&mut a);

    a.run("begin");
    let mut held = hold(&mut a);
    assert!(ack(&mut a, &of_another_transaction).is_empty());
    let given_back = held.pop().unwrap();
    a.run(&format!(
        "select pgaq.nack('q', '{given_back}', delay => '1 hour')"
    ));
    let mixed = [&held[..], &held[..3], &[given_back, leased.clone()]].concat();
    held.push(leased);
    held.sort();
    assert_eq!(ack(&mut a, &mixed), held);
    assert!(ack(&mut a, &mixed).is_empty());

    let mut held = hold(&mut a);
    // A receipt whose place cannot be read still names its message.
    held[0] = held[0].replace(',', ",,");
    assert_eq!(ack(&mut a, &held).len(), 20);
    a.run("commit");
    assert_eq!(a.states().len(), 90 - 20 - 20);
}

#[test]
fn racing_workers_whose_leases_lapse_ack_each_message_once() {
    let (db, mut a) = queue(", max_attempts => 1000");
    a.run("create table done (number int)");
    a.run("select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 200) n");
    in_parallel(&db, 6, |worker, client| {
        let mut random = StdRng::seed_from_u64(worker as u64);
        drain(client, EMPTY, |client| {
            let duration = [2, 5, 500][random.random_range(0..3)];
            let jobs = client.jobs(&format!("lease('q', '{duration} ms', 3)"));
            for job in &jobs {
                match random.random_range(0..6) {
                    0 => {}
                    1 => _ = client.redeem("nack", job, ""),
                    _ => client.run(&format!(
                        "insert into done select {} where pgaq.ack('q', '{}')",
                        job.number, job.receipt
                    )),
                }
            }
            !jobs.is_empty()
        });
    });
    let done: Vec<i32> = a.column("select number from done order by 1");
    assert_eq!(done, Vec::from_iter(1..=200));
}
