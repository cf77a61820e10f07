use pgaq_testkit::Ask;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::kit::{Jobs, NONE, drain, in_parallel, queue};

const A: &str = ", key => 'a'";
const B: &str = ", key => 'b'";

#[test]
fn a_key_is_handled_one_at_a_time_while_others_go_on() {
    let (db, mut first) = queue("");
    let mut second = db.client();
    for (number, key) in [(1, A), (2, A), (3, B), (4, ""), (5, B)] {
        first.send(number, key);
    }
    first.run("begin");
    assert_eq!(first.numbers("dequeue('q')"), [1]);
    assert_eq!(second.take(), [3, 4]);
    assert_eq!(second.take(), [5]);
    assert_eq!(second.take(), NONE);
    first.run("commit");
    assert_eq!(second.take(), [2]);
}

#[test]
fn a_retry_keeps_its_place_and_holds_up_only_its_key() {
    let (_db, mut a) = queue(", retry_delay => '1 hour'");
    a.run("select pgaq.create_queue('unrelated')");
    let failing = a.send(1, A);
    a.run("begin; select pgaq.dequeue('q'); rollback");
    a.send(2, A);
    a.send(3, B);
    a.run("select pgaq.enqueue('unrelated', '4', key => 'a')");
    assert_eq!(a.take(), [3]);
    assert_eq!(a.take(), NONE);
    assert_eq!(a.numbers("dequeue('unrelated')"), [4]);
    a.run(&format!("select pgaq.expedite('q', {failing})"));
    assert_eq!(a.take(), [1]);
    assert_eq!(a.take(), [2]);
}

#[test]
fn a_lease_holds_its_key_and_keeps_its_place_when_it_lapses() {
    let (_db, mut a) = queue("");
    a.send(1, A);
    a.send(2, A);
    let job = a.lease("1 hour");
    assert_eq!(a.take(), NONE);
    a.redeem("extend", &job, ", '10 ms'");
    let again = a.lease("1 hour");
    assert_eq!((again.number, again.attempt), (1, 2));
    a.redeem("ack", &again, "");
    assert_eq!(a.take(), [2]);
}

#[test]
fn a_message_that_commits_late_waits_for_the_one_being_handled() {
    for take in ["dequeue('q')", "lease('q', '1 hour')"] {
        let (db, mut late) = queue("");
        let (mut worker, mut rival) = (db.client(), db.client());
        late.run("begin");
        late.send(1, A);
        rival.send(2, A);
        worker.run("begin");
        assert_eq!(worker.numbers(take), [2]);
        late.run("commit");
        assert_eq!(rival.take(), NONE);
        worker.run("commit");
        assert_eq!(rival.take().is_empty(), take.starts_with("lease"));
    }
}

#[test]
fn a_dead_message_frees_its_key_and_a_redriven_one_goes_first() {
    let (_db, mut a) = queue(", max_attempts => 1");
    (1..=3).for_each(|number| _ = a.send(number, A));
    a.run("begin; select pgaq.dequeue('q'); rollback");
    assert_eq!(a.take(), [2]);
    assert_eq!(a.dead(), ["1 max_attempts 1"]);
    a.run("select pgaq.redrive('q')");
    assert_eq!(a.take(), [1]);
    assert_eq!(a.take(), [3]);
}

#[test]
fn a_redriven_message_waits_for_the_lease_on_its_key() {
    let (_db, mut a) = queue("");
    a.send(1, A);
    a.send(2, A);
    let first = a.lease("1 hour");
    a.redeem("nack", &first, ", action => 'give_up'");
    let second = a.lease("1 hour");
    a.run("select pgaq.redrive('q')");
    assert_eq!(a.take(), NONE);
    a.redeem("ack", &second, "");
    assert_eq!(a.take(), [1]);
}

#[test]
fn an_expired_or_cancelled_message_frees_its_key() {
    let (_db, mut a) = queue("");
    a.send(1, ", key => 'a', expiration => '1 microsecond'");
    let delayed = a.send(2, ", key => 'a', delay => '1 hour'");
    a.send(3, A);
    assert_eq!(a.take(), NONE);
    a.run(&format!("select pgaq.cancel('q', {delayed})"));
    assert_eq!(a.take(), [3]);
}

#[test]
fn priority_orders_keys_but_not_the_messages_of_one() {
    let (_db, mut a) = queue("");
    a.send(1, ", key => 'a', priority => 5");
    a.send(2, ", key => 'a', priority => -5");
    a.send(3, B);
    let order: Vec<_> = (0..4).flat_map(|_| a.numbers("dequeue('q')")).collect();
    assert_eq!(order, [3, 1, 2]);
}

#[test]
fn a_selective_dequeue_cannot_jump_its_key() {
    let (_db, mut a) = queue("");
    a.send(1, A);
    let id = a.send(2, ", key => 'a', correlation => 'second'");
    let by_id = format!("id => {id}");
    for how in [
        &by_id,
        "correlation => 'second'",
        "correlation => 's%'",
        "condition => 'payload::int = 2'",
    ] {
        assert_eq!(a.numbers(&format!("dequeue('q', {how})")), NONE, "{how}");
    }
    assert_eq!(a.take(), [1]);
    assert_eq!(a.numbers("dequeue('q', correlation => 'second')"), [2]);
}

#[test]
fn each_subscriber_has_its_own_turn_at_a_key() {
    let (_db, mut a) = queue(", multiple_consumers => true");
    a.run("select pgaq.subscribe('q', 'x'), pgaq.subscribe('q', 'y')");
    a.send(1, A);
    a.send(2, A);
    assert_eq!(a.numbers("lease('q', '1 hour', 9, 'x')"), [1]);
    assert_eq!(a.numbers("dequeue('q', 9, 'y')"), [1]);
    assert_eq!(a.numbers("dequeue('q', 9, 'y')"), [2]);
    assert_eq!(a.numbers("dequeue('q', 9, 'x')"), NONE);
}

#[test]
fn a_key_is_respected_by_a_connection_that_knew_the_queue_without_keys() {
    let (db, mut worker) = queue("");
    let mut other = db.client();
    for round in 0..20 {
        let key = format!(", key => '{round}'");
        other.run("select pgaq.enqueue_batch('q', '{0,0,0}')");
        assert_eq!(worker.numbers("dequeue('q')"), [0]);
        other.send(1, &key);
        other.send(2, &key);
        other.run("begin");
        assert_eq!(other.take(), [0, 0, 1]);
        assert_eq!(worker.numbers("dequeue('q')"), NONE);
        other.run("commit");
        assert_eq!(worker.numbers("dequeue('q')"), [2]);
    }
}

#[test]
fn a_lease_that_commits_in_the_middle_of_a_dequeue_holds_its_key() {
    let (db, mut worker) = queue("");
    let mut other = db.client();
    assert_eq!(worker.take(), NONE);
    other.send(1, A);
    other.send(2, A);
    // The lock stops the worker just before it looks for what is new.
    other.run("begin; lock table pgaq_store.t1_deliveries");
    assert_eq!(other.lease("1 hour").number, 1);
    let dequeue = std::thread::spawn(move || worker.take());
    other.until_one_waits();
    other.run("commit");
    assert_eq!(dequeue.join().unwrap(), NONE);
}

#[test]
fn a_message_that_commits_late_and_is_leased_in_the_middle_of_a_dequeue_holds_its_key() {
    let (db, mut worker) = queue("");
    let (mut late, mut other) = (db.client(), db.client());
    late.run("begin");
    late.send(1, A);
    other.send(2, A);
    // The lock stops the worker once it has found message 2.
    other.run("begin; lock table pgaq_private.dependencies");
    let dequeue = std::thread::spawn(move || worker.take());
    other.until_one_waits();
    late.run("commit");
    assert_eq!(other.lease("1 hour").number, 1);
    other.run("commit");
    assert_eq!(dequeue.join().unwrap(), NONE);
}

#[test]
fn eight_failing_workers_keep_each_keys_order_while_producers_write() {
    let (db, mut a) = queue(", max_attempts => 1000");
    a.run(
        "create table turns (key text primary key, done int default 0);
         insert into turns select generate_series(0, 9);
         create function handle(key text, number int) returns void language plpgsql as $$ begin
           perform from turns where turns.key = handle.key and done = number - 1 for update nowait;
           assert found, format('message %s of key %s is out of turn', number, key);
           update turns set done = number where turns.key = handle.key;
         end $$",
    );
    in_parallel(&db, 10, |worker, client| {
        let mut random = StdRng::seed_from_u64(worker as u64);
        if worker < 2 {
            return (1..=60).for_each(|number| client.run(&format!(
                "select pgaq.enqueue('q', '{number}', key => k::text, priority => {}) from generate_series({worker}, 9, 2) k",
                random.random_range(0..2)
            )));
        }
        drain(client, "select sum(done) = 600 from turns", |client| {
            let batch = random.random_range(1..4);
            let fails = random.random_bool(0.2);
            if worker % 2 == 0 {
                client.run("begin");
                let sql = format!(
                    "select count(handle(key, payload::int)) from pgaq.dequeue('q', {batch})"
                );
                let handled: i64 = client.value(&sql);
                client.run(if fails { "rollback" } else { "commit" });
                return handled > 0;
            }
            let sql = format!(
                "select array[receipt, key, payload::text] from pgaq.lease('q', '1 hour', {batch})"
            );
            let jobs: Vec<Vec<String>> = client.column(&sql);
            for job in &jobs {
                client.run(&match fails {
                    true => format!("select pgaq.nack('q', '{}')", job[0]),
                    false => format!(
                        "select handle('{}', {}), pgaq.ack('q', '{}')",
                        job[1], job[2], job[0]
                    ),
                });
            }
            !jobs.is_empty()
        });
    });
    assert_eq!(a.take(), NONE);
}
