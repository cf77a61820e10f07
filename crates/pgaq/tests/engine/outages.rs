//! Far more messages fail than there are notes to count their attempts in.

use std::collections::BTreeMap;
use std::sync::Mutex;

use pgaq_testkit::{FAST_COMPRESSION, size};

use crate::*;

/// The payload of a message that never fails. Bad ones count from 1.
const GOOD: i32 = 0;

/// Enqueues so many bad messages, and three good ones behind them.
fn bad_then_good(client: &mut Client, bad: i32) {
    client.run(&format!(
        "select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, {bad}) n;
         select pgaq.enqueue_batch('q', '{{{GOOD},{GOOD},{GOOD}}}')"
    ));
}

/// Dequeues in a transaction, which fails if it has a bad message, and ends with `when_empty` if
/// it has none at all.
fn work(client: &mut Client, batch_size: i32, when_empty: &str) -> Vec<i32> {
    client.run("begin");
    let taken = client.take(batch_size);
    client.run(match taken.iter().max() {
        None => when_empty,
        Some(&GOOD) => "commit",
        Some(_) => "rollback",
    });
    taken
}

fn dead(client: &mut Client) -> i64 {
    client.value("select count(*) from pgaq.dead_letters('q')")
}

/// How many messages had each number of deliveries.
fn by_deliveries(delivered: &[i32]) -> BTreeMap<usize, i32> {
    let mut deliveries = BTreeMap::new();
    for number in delivered.iter().filter(|number| **number != GOOD) {
        *deliveries.entry(number).or_insert(0) += 1;
    }
    let mut messages = BTreeMap::new();
    for count in deliveries.into_values() {
        *messages.entry(count).or_insert(0) += 1;
    }
    messages
}

fn buffers_of_a_failed_dequeue(client: &mut Client) -> i64 {
    client.run("begin");
    let plan: serde_json::Value =
        client.value("explain (analyze, buffers, format json) select * from pgaq.dequeue('q')");
    client.run("rollback");
    plan[0]["Plan"]["Shared Hit Blocks"].as_i64().unwrap()
}

/// Fills the lane's notes, by failing twice each of some messages that are no neighbours.
fn use_up_the_notes(client: &mut Client) {
    let ids: Vec<i64> = (0..40)
        .map(|_| client.put_with(-1, "priority => 9"))
        .collect();
    for id in ids.iter().step_by(2).flat_map(|id| [id, id]) {
        client.run(&format!(
            "begin; select pgaq.dequeue('q', id => {id}); rollback"
        ));
    }
}

#[test]
fn each_of_many_failing_messages_gets_exactly_its_attempts() {
    for (batch_size, delay) in [(1, "0"), (10, "0"), (1, "5 ms"), (10, "5 ms")] {
        let bad = size(120, 5000);
        let (_db, mut a) = queue(&format!("max_attempts => 3, retry_delay => '{delay}'"));
        bad_then_good(&mut a, bad);
        let mut delivered = Vec::new();
        eventually("all the bad ones are dead", || {
            loop {
                let taken = work(&mut a, batch_size, "commit");
                if taken.is_empty() {
                    return dead(&mut a) >= bad.into();
                }
                delivered.extend(taken);
            }
        });
        assert_eq!(by_deliveries(&delivered), [(3, bad)].into());
    }
}

#[test]
fn workers_that_never_commit_count_exactly_beside_housekeeping() {
    let bad = size(400, 20_000);
    let (db, mut a) = queue("max_attempts => 3");
    bad_then_good(&mut a, bad);
    a.run("select pgaq.cancel('q', id) from pgaq.messages('q') where payload = '0'");
    let delivered = Mutex::new(Vec::new());
    let is_over = |client: &mut Client| {
        !client.value::<bool>("select exists (select from pgaq.messages('q', 1))")
    };
    std::thread::scope(|scope| {
        for batch_size in [1, 3, 7, 50] {
            let (mut client, delivered) = (db.client(), &delivered);
            scope.spawn(move || {
                eventually("the queue is empty", || {
                    loop {
                        let taken = work(&mut client, batch_size, "rollback");
                        if taken.is_empty() {
                            return is_over(&mut client);
                        }
                        delivered.lock().unwrap().extend(taken);
                    }
                });
            });
        }
        eventually("the queue is empty", || {
            a.run("select pgaq.housekeep('q')");
            is_over(&mut a)
        });
    });
    // A whole attempt can pass between the moment a take reads a mark and the one it locks the row.
    let messages = by_deliveries(&delivered.into_inner().unwrap());
    assert_eq!(messages.keys().next(), Some(&3), "{messages:?}");
    assert!(messages[&3] >= bad - bad / 200, "{messages:?}");
}

#[test]
fn retry_delays_hold_for_messages_that_found_no_note() {
    let (_db, mut a) = queue("retry_delay => '1 hour'");
    bad_then_good(&mut a, 100);
    let delivered: Vec<_> = (0..130).flat_map(|_| work(&mut a, 1, "commit")).collect();
    assert_eq!(by_deliveries(&delivered), [(1, 100)].into());
    let waiting = "select count(*) from pgaq.messages('q')
        where state = 'waiting' and attempts = 1 and ready_at > now() + '59 min'";
    assert_eq!(a.value::<i64>(waiting), 100);
}

#[test]
fn with_nothing_ever_committed_good_messages_are_reached_at_a_steady_cost() {
    let bad = size(400, 30_000);
    let (_db, mut a) = queue("retry_delay => '1 hour'");
    bad_then_good(&mut a, bad);
    let costs: Vec<_> = (0..bad)
        .map(|_| buffers_of_a_failed_dequeue(&mut a))
        .collect();
    let least = |costs: &[i64]| *costs.iter().min().unwrap();
    let (early, late) = (least(&costs[100..150]), least(&costs[costs.len() - 50..]));
    assert!(late <= early * 3 / 2, "{early} buffers, then {late}");
    assert_eq!(work(&mut a, 5, "rollback"), [GOOD; 3]);
}

#[test]
fn a_queue_that_is_never_empty_recovers_when_the_failures_end() {
    let (_db, mut a) = queue("");
    use_up_the_notes(&mut a);
    bad_then_good(&mut a, 300);
    let mut failed = 0;
    while failed < 300 {
        a.run("begin");
        failed += a.take(10).len();
        a.run("rollback");
    }
    let mut done = Vec::new();
    eventually("each has been retried", || {
        a.run("select pgaq.enqueue_batch('q', array_fill('0'::jsonb, array[50]))");
        done.extend(a.take(50).into_iter().filter(|number| *number > GOOD));
        done.len() >= 300
    });
    done.sort();
    assert_eq!(done, (1..=300).collect::<Vec<_>>());
}

#[test]
fn dozens_of_messages_die_one_by_one_in_order_though_nothing_commits() {
    let (_db, mut a) = queue("max_attempts => 2");
    bad_then_good(&mut a, 60);
    let delivered: Vec<_> = (0..121).flat_map(|_| work(&mut a, 1, "rollback")).collect();
    let in_order = (1..=60).flat_map(|number| [number, number]).chain([GOOD]);
    assert_eq!(delivered, in_order.collect::<Vec<_>>());
    assert_eq!(dead(&mut a), 60);
}

#[test]
fn a_failed_batch_with_gaps_comes_back_whole_and_charges_no_other_message() {
    let (db, mut a) = queue("max_attempts => 3");
    let mut late = db.client();
    let odd = "select pgaq.enqueue('q', to_jsonb(n), priority => n % 2)";
    a.run(&format!("{odd} from generate_series(1, 100) n"));
    late.run("begin; select pgaq.enqueue('q', '-1')");
    a.run(&format!("{odd} from generate_series(101, 200) n"));

    let even: Vec<_> = (2..=200).step_by(2).collect();
    for _ in 0..3 {
        assert_eq!(work(&mut a, 100, "rollback"), even);
    }
    late.run("commit");
    assert_eq!(dead(&mut a), 100);
    let first = "select (payload, attempt)::text from pgaq.dequeue('q', 2)";
    assert_eq!(a.column::<String>(first), ["(-1,1)", "(1,1)"]);
}

#[test]
fn a_message_taken_earlier_in_the_transaction_is_not_charged_with_its_neighbours() {
    let (_db, mut a) = queue("");
    let ids = [1, 2, 3].map(|number| a.put(number));
    for id in [ids[0], ids[2], ids[0], ids[2]] {
        a.run(&format!(
            "begin; select pgaq.dequeue('q', id => {id}); rollback"
        ));
    }
    a.run(&format!(
        "begin; select pgaq.dequeue('q', id => {}); select pgaq.dequeue('q', 2); rollback",
        ids[1]
    ));
    let attempts: Vec<i32> = a.column("select attempt from pgaq.dequeue('q', 3)");
    assert_eq!(attempts, [4, 2, 4]);
}

#[test]
fn one_queues_outage_leaves_notes_for_another() {
    let (_db, mut a) = queue("");
    use_up_the_notes(&mut a);
    a.run("select pgaq.create_queue('other', max_attempts => 4), pgaq.enqueue('other', '1')");
    for attempt in 1..=4 {
        a.run("begin");
        let got: i32 = a.value("select attempt from pgaq.dequeue('other')");
        assert_eq!(got, attempt);
        a.run("rollback");
    }
}

#[test]
fn notes_that_nobody_came_back_for_are_used_again() {
    let (_db, mut a) = queue("");
    for n in 0..50 {
        a.run(&format!(
            "select pgaq.create_queue('q{n}'), pgaq.enqueue('q{n}', '1')"
        ));
        a.run(&format!("begin; select pgaq.dequeue('q{n}'); rollback"));
        let attempt: i32 = a.value(&format!("select attempt from pgaq.dequeue('q{n}')"));
        assert_eq!(attempt, 2);
        if n % 2 == 0 {
            a.run(&format!("select pgaq.drop_queue('q{n}')"));
        }
    }
}

#[test]
fn a_dead_message_stays_dead_when_vacuum_wipes_its_mark() {
    let (_db, mut a) = queue("max_attempts => 3");
    a.put(1);
    assert_eq!([a.fail(), a.fail(), a.fail()], [1, 2, 3].map(Some));
    a.run("vacuum (freeze) pgaq_store.t1_deliveries");
    assert_eq!(dead(&mut a), 1);
    assert_eq!(a.fail(), None);
}

#[test]
fn housekeeping_does_not_let_a_message_overtake_one_that_has_just_failed() {
    let (db, mut a) = queue("");
    let mut keeper = db.client();
    a.put(1);
    a.put(2);
    for attempt in 1..=3 {
        assert_eq!(a.fail(), Some(attempt));
        keeper.run("commit; begin; select pgaq.housekeep('q')");
    }
    assert_eq!(a.take(2), [1, 2]);
}

#[test]
fn a_take_that_fails_charges_nothing() {
    let (_db, mut a) = queue("max_attempts => 3");
    a.run("select pgaq.enqueue_batch('q', '{1,2,3}')");
    a.fail();
    a.run(
        "create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
         create trigger no_room before insert on pgaq_store.t1_deliveries execute function no_room()",
    );
    for _ in 0..5 {
        a.refused("53100", "select pgaq.lease('q', '1 hour', 3)");
    }
    let attempts: Vec<i32> = a.column("select attempt from pgaq.dequeue('q', 3)");
    assert_eq!(attempts, [2, 1, 1]);
}

#[test]
fn a_full_disk_is_drained_past_dead_messages() {
    let (_db, mut a) = queue("max_attempts => 1");
    bad_then_good(&mut a, 20);
    a.run(
        "create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
         create trigger no_room before insert on pgaq_store.t1_deliveries execute function no_room()",
    );
    assert_eq!(work(&mut a, 20, "rollback").len(), 20);
    assert_eq!(a.take(5), [GOOD; 3]);
    assert_eq!(a.take(5), NONE);
    assert_eq!(dead(&mut a), 20);
}

#[test]
fn cancelling_many_messages_and_rolling_back_charges_none() {
    let (_db, mut a) = queue("");
    bad_then_good(&mut a, 100);
    a.run("begin; select pgaq.cancel('q', id) from pgaq.messages('q'); rollback");
    let attempts = "select max(attempt) from pgaq.dequeue('q', 200) having count(*) = 103";
    assert_eq!(a.value::<i32>(attempts), 1);
}

#[test]
fn a_batch_that_is_too_large_comes_back_smaller() {
    let (_db, mut a) = queue("payload_type => 'bytea'");
    a.run(FAST_COMPRESSION);
    a.run(
        "select pgaq.enqueue_bytes('q', payload)
         from (select repeat('x', 15000000)::bytea offset 0) large (payload), generate_series(1, 11)",
    );
    assert_eq!(
        a.value::<i64>("select count(*) from pgaq.browse('q', 100)"),
        9
    );
    for size in [9, 2] {
        let attempts: Vec<i32> = a.column("select attempt from pgaq.dequeue('q', 100)");
        assert_eq!(attempts, vec![1; size]);
    }
}

#[test]
fn the_doctor_says_what_to_do_when_nobody_stores_failures() {
    let (_db, mut a) = queue("");
    let findings =
        "select queue || ': ' || remedy from pgaq.doctor() where finding = 'unstored_failures'";
    assert_eq!(a.column::<String>(findings), [""; 0]);
    use_up_the_notes(&mut a);
    assert!(a.value::<String>(findings).starts_with("q: "));
    a.run("select pgaq.housekeep('q')");
    a.run("select pgaq.housekeep('q')");
    assert_eq!(a.column::<String>(findings), [""; 0]);
}

#[test]
fn good_messages_are_reached_behind_those_that_wait_for_failed_ones() {
    for (first, second) in [
        ("key => n::text", "key => n::text"),
        ("priority => 0", "depends_on => array[first]"),
    ] {
        let (_db, mut a) = queue("retry_delay => '1 hour'");
        a.run(&format!(
            "do $$ declare first bigint; begin for n in 1..100 loop
               first := pgaq.enqueue('q', to_jsonb(n), {first});
               perform pgaq.enqueue('q', '-1', {second});
             end loop; end $$"
        ));
        a.put(GOOD);
        let delivered: Vec<_> = (0..101).flat_map(|_| work(&mut a, 1, "rollback")).collect();
        assert_eq!(delivered, (1..=100).chain([GOOD]).collect::<Vec<_>>());
    }
}

#[test]
fn a_batch_behind_failed_messages_keeps_to_the_limit_on_bytes() {
    let (_db, mut a) = queue("payload_type => 'bytea', retry_delay => '1 hour'");
    a.run(FAST_COMPRESSION);
    a.run("select pgaq.enqueue_bytes('q', 'small') from generate_series(1, 20)");
    a.run("begin; select pgaq.dequeue('q', 20); rollback");
    a.run(
        "select pgaq.enqueue_bytes('q', payload)
         from (select repeat('x', 15000000)::bytea offset 0) large (payload), generate_series(1, 11)",
    );
    assert_eq!(
        a.value::<i64>("select count(*) from pgaq.dequeue('q', 20)"),
        9
    );
}

#[test]
fn outages_in_more_lanes_than_there_are_notes_are_counted_exactly() {
    const LANES: usize = 36;
    let (_db, mut a) = queue("max_attempts => 3, multiple_consumers => true");
    a.run(&format!(
        "select pgaq.subscribe('q', 's' || n) from generate_series(1, {LANES}) n;
         select pgaq.enqueue('q', to_jsonb(n), priority => n) from generate_series(1, 2) n"
    ));
    let mut attempts = vec![Vec::new(); LANES];
    eventually("all are dead", || {
        for (lane, attempts) in (1..).zip(&mut attempts) {
            a.run("begin");
            let taken: Vec<i32> = a.column(&format!(
                "select attempt from pgaq.dequeue('q', 2, 's{lane}')"
            ));
            a.run(if taken.is_empty() {
                "commit"
            } else {
                "rollback"
            });
            attempts.extend(taken);
            attempts.sort();
        }
        dead(&mut a) == 2 * LANES as i64
    });
    assert_eq!(attempts, vec![[1, 1, 2, 2, 3, 3]; LANES]);
}

#[test]
fn each_of_many_failing_groups_stays_whole_and_gets_its_attempts() {
    let (_db, mut a) = queue("grouped => true, max_attempts => 3, retry_delay => '5 ms'");
    for n in 1..=30 {
        a.run(&format!(
            "select pgaq.enqueue_batch('q', '{{{n},{n}}}', priority => {n})"
        ));
    }
    let mut delivered = Vec::new();
    eventually("all are dead", || {
        loop {
            let taken = work(&mut a, 2, "commit");
            if taken.is_empty() {
                return dead(&mut a) == 60;
            }
            assert!(by_deliveries(&taken).keys().eq([&2]), "{taken:?}");
            delivered.extend(taken);
        }
    });
    let groups = by_deliveries(&delivered);
    assert!(groups.keys().all(|count| *count >= 2 * 3), "{groups:?}");
}
