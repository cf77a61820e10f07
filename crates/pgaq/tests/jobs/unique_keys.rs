use pgaq_testkit::Ask;
use postgres::Client;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::kit::{Jobs, NONE, in_parallel, queue};

const SKIP: &str = ", unique_key => 'k'";
const REPLACE: &str = ", unique_key => 'k', on_conflict => 'replace'";

/// Enqueues to `q`, and says whether that made a message.
fn offer(client: &mut Client, number: i32, arguments: &str) -> bool {
    client.value(&format!(
        "select pgaq.enqueue('q', '{number}' {arguments}) is not null"
    ))
}

#[test]
fn a_pending_message_is_kept_or_replaced() {
    let (_db, mut a) = queue("");
    let first = a.send(1, SKIP);
    a.send(2, "");
    assert!(!offer(&mut a, 3, SKIP));
    assert!(offer(&mut a, 4, ", unique_key => 'K'"));
    assert_eq!(a.value::<i64>("select id from pgaq.browse('q', 1)"), first);
    assert!(offer(&mut a, 5, REPLACE));
    assert!(!offer(&mut a, 6, SKIP));
    assert_eq!(a.take(), [2, 4, 5]);
    assert!(offer(&mut a, 7, SKIP));
    assert_eq!(a.take(), [7]);
}

#[test]
fn replace_with_a_delay_debounces_and_skip_keeps_the_first_delay() {
    let (_db, mut a) = queue("");
    for number in 1..=20 {
        a.send(number, &format!("{REPLACE}, delay => '1 hour'"));
    }
    assert!(!offer(&mut a, 21, SKIP));
    assert_eq!(a.states(), ["waiting"]);
    a.send(22, &format!("{REPLACE}, delay => '20 ms'"));
    let job = a.lease("1 hour");
    assert_eq!((job.number, job.attempt), (22, 1));
    assert_eq!(a.states(), ["leased"]);
}

#[test]
fn a_key_is_free_while_its_message_runs_and_nobody_waits_for_the_worker() {
    let takes = ["dequeue('q')", "hold('q')", "lease('q', '1 hour')"];
    for (take, arguments) in takes.iter().flat_map(|t| [(t, SKIP), (t, REPLACE)]) {
        let (db, mut producer) = queue("");
        let mut worker = db.client();
        producer.run("set lock_timeout = '20 s'");
        producer.send(1, SKIP);
        worker.run("begin");
        assert_eq!(worker.numbers(take), [1]);
        assert!(offer(&mut producer, 2, arguments), "{take}");
        assert!(!offer(&mut producer, 3, SKIP));
        worker.run("rollback");
        assert_eq!(producer.take(), [1, 2]);
    }
}

#[test]
fn a_job_enqueues_its_own_key_again() {
    let (_db, mut a) = queue("");
    a.send(1, SKIP);
    a.run("begin");
    let job = a.jobs("hold('q')").remove(0);
    assert!(offer(&mut a, 2, REPLACE));
    assert!(a.redeem("ack", &job, ""));
    a.run("commit");
    assert_eq!(a.take(), [2]);
}

#[test]
fn the_kept_message_does_not_run_before_the_skipping_transaction_ends() {
    for end in ["commit", "rollback"] {
        let (db, mut producer) = queue(", max_attempts => 1");
        let mut worker = db.client();
        producer.send(1, SKIP);
        producer.send(2, "");
        producer.run("begin");
        assert!(!offer(&mut producer, 3, SKIP));
        assert_eq!(worker.take(), [2]);
        producer.run(end);
        assert_eq!(worker.take(), [1]);
    }
}

#[test]
fn a_replace_that_rolls_back_costs_no_attempt_and_leaves_the_key_held() {
    let (_db, mut a) = queue(", max_attempts => 1");
    a.send(1, SKIP);
    for number in 2..6 {
        a.run("begin");
        a.send(number, REPLACE);
        a.run("rollback");
    }
    assert!(!offer(&mut a, 6, SKIP));
    let job = a.lease("1 hour");
    assert_eq!((job.number, job.attempt), (1, 1));
}

#[test]
fn a_key_is_free_once_its_message_has_failed_expired_or_been_removed() {
    let ends = [
        "begin; select pgaq.dequeue('q'); rollback",
        "select pgaq.nack('q', receipt, delay => '1 hour') from pgaq.lease('q', '1 hour')",
        "select pgaq.cancel('q', id) from pgaq.messages('q')",
        "select pgaq.purge_queue('q')",
        "select pgaq.reset()",
    ];
    let (_db, mut a) = queue("");
    for (key, end) in ends.iter().enumerate() {
        a.run("select pgaq.purge_queue('q')");
        let arguments = format!(", unique_key => '{key}'");
        a.send(1, &arguments);
        a.run(end);
        assert!(offer(&mut a, 2, &arguments), "{end}");
        assert!(!offer(&mut a, 3, &arguments), "{end}");
    }
    a.send(4, &format!("{SKIP}, expiration => '1 ms'"));
    a.until("select count(*) = 1 from pgaq.dead_letters('q')");
    assert!(offer(&mut a, 5, REPLACE));
    assert_eq!(a.dead(), ["4 expired 0"]);
}

#[test]
fn a_batch_acts_as_its_messages_would_one_by_one() {
    let (_db, mut a) = queue("");
    a.send(1, ", unique_key => 'held'");
    a.send(2, ", unique_key => 'yields'");
    let stored: Vec<bool> = a.column(
        "select id is not null from pgaq.enqueue_messages('q', array(
           select pgaq.make_message(to_jsonb(n), unique_key => key, on_conflict => action)
           from (values (3, 'held', 'skip'), (4, 'new', 'skip'), (5, 'new', 'skip'), (6, null, null),
             (7, 'yields', 'replace'), (8, 'yields', 'replace'), (9, 'yields', 'skip'))
             m (n, key, action))) id",
    );
    assert_eq!(stored, [false, true, false, true, false, true, false]);
    assert_eq!(a.take(), [1, 4, 6, 8]);
}

#[test]
fn each_subscriber_holds_the_key_on_its_own() {
    let (_db, mut a) = queue(", multiple_consumers => true");
    a.run("select pgaq.subscribe('q', name) from unnest('{fast,slow}'::text[]) name");
    let fast = "dequeue('q', 9, consumer => 'fast')";
    a.send(1, SKIP);
    assert!(!offer(&mut a, 2, SKIP));
    assert_eq!(a.numbers(fast), [1]);
    assert!(offer(&mut a, 3, SKIP));
    assert_eq!(a.numbers("browse('q', 9, consumer => 'slow')"), [1]);
    assert_eq!(a.numbers("browse('q', 9, consumer => 'fast')"), [3]);
    a.send(4, REPLACE);
    assert_eq!(a.numbers(fast), [4]);
    assert_eq!(a.numbers("dequeue('q', 9, consumer => 'slow')"), [4]);
    assert_eq!(
        a.value::<i64>("select count(*) from pgaq_store.t1_bodies"),
        0
    );
}

#[test]
fn a_second_producer_waits_to_learn_whether_the_first_commits() {
    for (end, arguments, survivor) in [
        ("commit", SKIP, 1),
        ("rollback", SKIP, 2),
        ("commit", REPLACE, 2),
    ] {
        let (db, mut first) = queue("");
        first.run("begin");
        first.send(1, SKIP);
        std::thread::scope(|scope| {
            scope.spawn(|| offer(&mut db.client(), 2, arguments));
            first.until_one_waits();
            first.run(end);
        });
        assert_eq!(first.take(), [survivor]);
    }
}

#[test]
fn an_old_snapshot_neither_duplicates_a_message_nor_skips_for_one_that_has_run() {
    let (db, mut old) = queue("");
    let mut other = db.client();
    old.run("begin isolation level repeatable read; select 1");
    other.send(1, SKIP);
    old.refused("40001", &format!("select pgaq.enqueue('q', '2' {SKIP})"));
    old.run("rollback; begin isolation level repeatable read; select 1");
    assert_eq!(other.take(), [1]);
    assert!(offer(&mut old, 3, SKIP));
    old.run("commit");
    assert_eq!(other.take(), [3]);
}

#[test]
fn housekeeping_forgets_only_the_keys_of_messages_that_are_gone() {
    let (_db, mut a) = queue("");
    a.send(1, ", unique_key => 'purged'");
    a.run("select pgaq.purge_queue('q')");
    a.send(2, ", unique_key => 'done'");
    a.send(3, &format!("{SKIP}, delay => '1 hour'"));
    assert_eq!(a.take(), [2]);
    pgaq_testkit::eventually("the sweep", || {
        a.run("select pgaq.housekeep(name) from pgaq.queues");
        a.column::<String>("select key from pgaq_private.unique_keys") == ["k"]
    });
    assert!(!offer(&mut a, 4, SKIP));
}

/// Producers count up the sources of some copies, and ask for each copy to be refreshed.
#[test]
fn no_change_is_missed_by_racing_producers_and_workers() {
    let (db, mut a) = queue(", max_attempts => 1000");
    a.run(
        "create table changes (n int);
         create table refreshes (n int, saw bigint)",
    );
    let refresh = "do $$ declare taken int; begin
        select payload into taken from pgaq.dequeue('q');
        insert into refreshes select taken, count(*) from changes where n = taken;
      end $$";
    in_parallel(&db, 5, |worker, client| {
        let mut random = StdRng::seed_from_u64(worker as u64);
        // Each round has keys of its own, so that a later change cannot hide a missed one.
        for round in 0..20 {
            client.run("begin");
            if worker < 3 {
                let mut keys = Vec::from_iter(round * 3..round * 3 + 3);
                keys.shuffle(&mut random);
                let action = ["skip", "skip", "replace"][worker];
                client.run(&format!(
                    "insert into changes select unnest(array{keys:?});
                     select pgaq.enqueue_messages('q', array(
                       select pgaq.make_message(to_jsonb(n), unique_key => n::text,
                         on_conflict => '{action}')
                       from unnest(array{keys:?}) n))"
                ));
            } else {
                (0..3).for_each(|_| client.run(refresh));
            }
            let commits = random.random_bool(0.8);
            client.run(if commits { "commit" } else { "rollback" });
        }
    });
    crate::kit::drain(&mut a, crate::kit::EMPTY, |client| {
        client.run(refresh);
        !client.numbers("browse('q', 1)").is_empty()
    });
    let stale = "select n from changes c group by n
        having count(*) is distinct from (select max(saw) from refreshes r where r.n = c.n)";
    assert_eq!(a.column::<i32>(stale), NONE);
}
