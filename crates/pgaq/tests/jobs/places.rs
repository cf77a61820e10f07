//! `max_running` and `max_running_per_tenant`.

use std::collections::HashMap;
use std::sync::Mutex;

use pgaq_testkit::{Ask, Db, Pooler, Server, eventually, server, size};
use postgres::Client;
use postgres::error::SqlState;
use postgres::fallible_iterator::FallibleIterator;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::kit::{EMPTY, Jobs, NONE, assert_cheap, drain, in_parallel, queue, send_many};

const LEASE: &str = "lease('q', '1 hour', 100)";

/// Dequeues in a transaction that stays open.
fn start(client: &mut Client, batch_size: i32) -> Vec<i32> {
    client.run("begin");
    client.numbers(&format!("dequeue('q', {batch_size})"))
}

fn seconds_until_next(client: &mut Client) -> Option<f64> {
    client.value("select date_part('epoch', pgaq.time_until_next('q'))")
}

#[test]
fn dequeues_holds_and_leases_share_the_places() {
    let (db, mut a) = queue(", max_running => 5");
    let (mut b, mut c) = (db.client(), db.client());
    send_many(&mut a, 20, "");

    assert_eq!(start(&mut a, 2), [1, 2]);
    b.run("begin");
    assert_eq!(b.numbers("hold('q')"), [3]);
    let leased = c.jobs(LEASE);
    assert_eq!(leased.len(), 2);
    for client in [&mut a, &mut b, &mut c] {
        assert_eq!(client.take(), NONE);
    }

    assert!(c.redeem("ack", &leased[0], ""));
    assert_eq!(b.take(), [6]);
    a.run("commit");
    assert_eq!(c.numbers(LEASE), [7, 8]);
    assert_eq!(a.take(), NONE);

    // The hold was never answered. A message that was left waiting has been charged nothing.
    b.run("commit");
    assert_eq!(
        a.column::<i32>("select attempt from pgaq.dequeue('q', 9)"),
        [2, 1]
    );
}

#[test]
fn each_tenant_and_each_subscriber_has_its_own_places() {
    let (_db, mut a) = queue(", multiple_consumers => true, max_running_per_tenant => 2");
    a.run("select pgaq.subscribe('q', 'x'), pgaq.subscribe('q', 'y')");
    send_many(&mut a, 12, ", tenant => (array['a', 'b'])[(n + 3) / 4]");
    for consumer in ["x", "y"] {
        let lease = format!("lease('q', '1 hour', 100, '{consumer}')");
        assert_eq!(a.numbers(&lease), [1, 2, 5, 6, 9, 10]);
        assert_eq!(a.numbers(&lease), NONE);
    }
}

#[test]
fn selective_takes_need_a_place_and_locks_do_not() {
    let (db, mut a) = queue(", max_running_per_tenant => 1");
    let mut b = db.client();
    let ids = send_many(&mut a, 4, ", tenant => (n / 4)::text, correlation => 'c'");
    assert_eq!(start(&mut a, 1), [1]);
    assert_eq!(b.numbers(&format!("dequeue('q', id => {})", ids[1])), NONE);
    assert_eq!(
        b.numbers("dequeue('q', condition => 'payload::int = 3')"),
        NONE
    );
    assert_eq!(b.numbers("dequeue('q', 9, correlation => 'c')"), [4]);
    assert_eq!(b.numbers("lock_messages('q', 9)"), [2, 3]);
}

#[test]
fn a_message_that_waits_for_its_retry_holds_no_place() {
    let (db, mut a) = queue(", max_running_per_tenant => 1, retry_delay => '1 hour'");
    let mut b = db.client();
    for (number, tenant) in [(1, "a"), (2, "a"), (3, "b"), (4, "a")] {
        a.send(number, &format!(", tenant => '{tenant}'"));
    }
    let first = a.lease("1 hour");
    assert!(a.redeem("nack", &first, ""));
    assert_eq!(start(&mut a, 1), [2]);
    a.run("rollback");

    // This take finds that message 2 has failed, and must not keep its tenant's place.
    assert_eq!(start(&mut a, 1), [3]);
    assert_eq!(start(&mut b, 1), [4]);
}

#[test]
fn a_savepoint_gives_its_places_back() {
    let (db, mut a) = queue(", max_running => 1");
    send_many(&mut a, 2, "");
    a.run("begin; savepoint job");
    assert_eq!(a.take(), [1]);
    a.run("rollback to job");
    assert_eq!(db.client().take(), [1]);
    assert_eq!(a.take(), [2]);
}

#[test]
fn a_transaction_can_lease_again_in_the_place_that_it_has_freed() {
    let (_db, mut a) = queue(", max_running => 1");
    send_many(&mut a, 2, "");
    a.run("begin");
    let first = a.lease("1 hour");
    assert_eq!(a.numbers(LEASE), NONE);
    assert!(a.redeem("ack", &first, ""));
    assert_eq!(a.numbers(LEASE), [2]);
}

#[test]
fn a_dead_workers_place_is_free_when_its_message_is() {
    let (db, mut a) = queue(", max_running => 1");
    let mut victim = db.client();
    send_many(&mut a, 3, "");
    let pid: i32 = victim.value("select pg_backend_pid()");
    assert_eq!(start(&mut victim, 1), [1]);
    assert_eq!(a.take(), NONE);
    a.run(&format!("select pg_terminate_backend({pid}, 60000)"));
    assert_eq!(a.take(), [1]);

    db.client().lease("200 ms");
    let again = a.lease("1 hour");
    assert_eq!((again.number, again.attempt), (2, 2));
}

#[test]
fn an_extension_keeps_the_place_before_it_commits() {
    let (db, mut a) = queue(", max_running => 1");
    let (mut b, mut old) = (db.client(), db.client());
    send_many(&mut a, 2, "");
    let job = a.lease("1 hour");
    a.run("begin");
    assert!(a.redeem("extend", &job, ", '1 s'"));
    a.run("commit; begin");
    if !a.redeem("extend", &job, ", '1 hour'") {
        return; // The machine stalled for the whole second.
    }
    b.until("select state = 'in flight' from pgaq.messages('q') order by id limit 1");
    b.run("select pg_sleep(1)");
    assert_eq!(b.take(), NONE);

    old.run("begin isolation level repeatable read; select 1");
    a.run("commit");
    assert_eq!(b.take(), NONE);
    old.refused("40001", "select pgaq.dequeue('q')");
}

#[test]
fn an_old_snapshot_does_not_overlook_a_lease() {
    let (db, mut a) = queue(", max_running => 1");
    let mut old = db.client();
    let ids = send_many(&mut a, 2, "");
    old.run("begin isolation level repeatable read; select 1");
    let job = a.lease("1 hour");
    old.refused(
        "40001",
        &format!("select pgaq.dequeue('q', id => {})", ids[1]),
    );

    assert!(a.redeem("ack", &job, ""));
    old.run("rollback; begin isolation level repeatable read");
    assert_eq!(old.lease("1 hour").attempt, 1);
}

#[test]
fn leases_that_are_out_count_against_a_new_or_lower_limit() {
    let (_db, mut a) = queue("");
    send_many(&mut a, 30, "");
    let mut out = a.jobs("lease('q', '1 hour', 3)");
    a.run("select pgaq.alter_queue('q', max_running => 8)");
    out.extend(a.jobs(LEASE));
    assert_eq!(out.len(), 8);

    a.run("select pgaq.alter_queue('q', max_running => 2)");
    for job in &out[1..] {
        assert_eq!(a.numbers(LEASE), NONE);
        assert!(a.redeem("ack", job, ""));
    }
    assert_eq!(a.numbers(LEASE).len(), 1);
    a.run("select pgaq.alter_queue('q', reset => '{max_running}')");
    assert_eq!(a.numbers(LEASE).len(), 21);
}

#[test]
fn a_transaction_stops_before_it_fills_the_lock_table() {
    let (_db, mut a) = queue(", max_running => 1000000, max_running_per_tenant => 1000000");
    send_many(&mut a, 1100, "");
    a.run("begin");
    let sizes: Vec<_> = (0..5)
        .map(|_| a.numbers("dequeue('q', 10000)").len())
        .collect();
    assert_eq!(sizes, [250, 250, 250, 250, 0]);
    a.run("commit");
    assert_eq!(a.take().len(), 100);
}

#[test]
fn the_backlog_of_a_tenant_at_its_limit_costs_the_others_nothing() {
    let (db, mut a) = queue(", max_running_per_tenant => 1");
    send_many(&mut a, 10_000, ", tenant => 'hog'");
    let mut job = a.lease("1 hour");
    send_many(&mut a, 20, ", tenant => n::text");
    assert_cheap(&mut a, "dequeue('q')");
    a.run("reset all");
    assert_cheap(&mut a, "dequeue('q')");

    // Its messages go on in order, and before the later ones of the others.
    let mut b = db.client();
    for number in 2..40 {
        assert!(a.redeem("ack", &job, ""));
        job = if number % 3 == 0 { &mut a } else { &mut b }.lease("1 hour");
        assert_eq!(job.number, number);
        if number % 10 == 0 {
            assert!(a.numbers("dequeue('q')")[0] <= 20);
        }
    }
    a.run("select pgaq.alter_queue('q', reset => '{max_running_per_tenant}')");
    assert_eq!(a.numbers("dequeue('q')"), [40]);
    assert_eq!(b.numbers("dequeue('q', 10000)").len(), 9960 + 7);
}

#[test]
fn a_consumer_without_a_place_sleeps_and_is_woken() {
    let (db, mut a) = queue(", max_running => 1");
    let mut idle = db.client();
    send_many(&mut a, 3, "");
    assert_eq!(seconds_until_next(&mut idle), Some(0.0));
    start(&mut a, 1);
    assert!(seconds_until_next(&mut idle).is_some_and(|seconds| seconds <= 0.25));
    a.run("commit");

    let job = a.lease("1 hour");
    let channel: String = idle.value("select pgaq.channel('q')");
    idle.run(&format!(
        "listen {channel}; select pgaq.set_idle('q', true)"
    ));
    assert!(seconds_until_next(&mut idle).is_some_and(|seconds| seconds > 3000.0));
    assert!(a.redeem("ack", &job, ""));
    a.run(&format!("notify {channel}, 'end'"));
    let first = idle.notifications().blocking_iter().next().unwrap();
    assert_eq!(first.unwrap().payload(), "");
    assert_eq!(seconds_until_next(&mut idle), Some(0.0));
}

#[test]
fn the_doctor_does_not_call_a_limited_backlog_stale() {
    let (_db, mut a) = queue(", max_running_per_tenant => 1");
    let is_stale = "select exists (
        select from pgaq.doctor(max_message_age => '1 microsecond') d where d::text ~ 'stale_backlog')";
    send_many(&mut a, 3, ", tenant => 'a'");
    assert!(a.value::<bool>(is_stale));
    a.lease("1 hour");
    assert!(!a.value::<bool>(is_stale));
    a.send(4, ", tenant => 'b'");
    assert!(a.value::<bool>(is_stale));
}

#[test]
fn a_crash_frees_the_places_of_transactions_and_keeps_those_of_leases() {
    let server = Server::builder().start().unwrap();
    let db = Db::on(&server);
    let mut a = db.client();
    a.run("select pgaq.create_queue('q', max_running => 3, fair => true)");
    send_many(&mut a, 9, "");
    a.lease("1 hour");
    assert_eq!(start(&mut a, 9), [2, 3]);
    server.crash().unwrap();
    server.restart().unwrap();
    assert_eq!(db.client().numbers(LEASE), [2, 3]);
}

#[test]
fn single_dequeues_keep_to_the_places_and_to_the_order() {
    let (db, mut a) = queue(", max_running_per_tenant => 1");
    let mut b = db.client();
    send_many(&mut a, 100, ", tenant => 'busy'");
    let mut job = a.lease("1 hour");
    a.run("select pgaq.enqueue('q', to_jsonb(-n), tenant => 'x') from generate_series(1, 100) n");
    // Calls that follow each other closely take the short way.
    for round in 0..20 {
        for n in 1..=3 {
            assert_eq!(a.numbers("dequeue('q')"), [-4 * round - n]);
        }
        assert_eq!(start(&mut a, 1), [-4 * round - 4]);
        assert_eq!(b.numbers("dequeue('q')"), NONE);
        assert!(b.redeem("ack", &job, ""));
        a.run("commit");
        assert_eq!(a.numbers("dequeue('q')"), [2 * round + 2]);
        job = b.lease("1 hour");
    }
}

#[test]
fn a_take_that_finds_no_place_uses_none_of_the_rate() {
    let (_db, mut a) = queue(", max_running => 2, rate_limit => 5, rate_period => '1 hour'");
    send_many(&mut a, 9, "");
    let job = a.lease("1 hour");
    let other = a.lease("1 hour");
    assert_eq!(a.take(), NONE);
    assert!(a.redeem("ack", &job, ""));
    a.run("select pgaq.pause_queue('q', now() + '1 hour')");
    assert_eq!(a.numbers("dequeue('q')"), NONE);
    a.run("select pgaq.pause_queue('q', null)");
    assert_eq!(a.take(), [3]);
    assert!(a.redeem("ack", &other, ""));
    assert_eq!(a.numbers("dequeue('q')"), [4]);
    assert_eq!(a.take(), [5]);
    assert_eq!(a.numbers("dequeue('q')"), NONE);
}

#[test]
fn a_bad_limit_or_combination_is_refused_by_name() {
    let (_db, mut a) = queue(", grouped => true");
    a.run("select pgaq.create_ring('ring', 100), pgaq.create_queue('plain')");
    for (code, queue, setting, value) in [
        ("AQ006", "plain", "max_running", "0"),
        ("AQ006", "plain", "max_running_per_tenant", "-1"),
        ("AQ016", "q", "max_running", "1"),
        ("AQ016", "q", "fair", "true"),
        ("AQ016", "ring", "max_running_per_tenant", "1"),
        ("AQ016", "ring", "fair", "true"),
    ] {
        let alter = format!("select pgaq.alter_queue('{queue}', {setting} => {value})");
        let error = a.refused(code, &alter);
        assert!(error.message().contains(setting), "{error}");
    }
}

#[test]
fn places_are_kept_behind_a_pooler() {
    let Some(pooler) = Pooler::start(server(), 2) else {
        return;
    };
    let (db, mut a) = queue(", max_running => 2");
    let pooled = db.via(pooler.port());
    let (mut b, mut c) = (pooled.client(), pooled.client());
    send_many(&mut a, 9, "");
    for first in [1, 3, 5] {
        assert_eq!(start(&mut b, 9), [first, first + 1]);
        assert_eq!(c.take(), NONE);
        b.run("commit");
        std::mem::swap(&mut b, &mut c);
    }
}

/// How many messages the workers of a storm are running, by tenant. A worker counts a message only
/// while it surely has it, so a count past a limit is the queue's fault.
#[derive(Default)]
struct Running(Mutex<HashMap<i32, usize>>);

impl Running {
    const TENANTS: i32 = 3;

    fn work_on(&self, numbers: &[i32]) {
        let mut counts = self.0.lock().unwrap();
        for number in numbers {
            *counts.entry(number % Self::TENANTS).or_default() += 1;
        }
        let seen = counts.clone();
        drop(counts);
        assert!(seen.values().all(|count| *count <= 2), "{seen:?}");
        assert!(seen.values().sum::<usize>() <= 4, "{seen:?}");

        std::thread::sleep(std::time::Duration::from_millis(3));
        let mut counts = self.0.lock().unwrap();
        for number in numbers {
            *counts.get_mut(&(number % Self::TENANTS)).unwrap() -= 1;
        }
    }
}

/// One take of a random kind and its end, which may be the connection's. Says whether it got any.
fn storm_step(db: &Db, client: &mut Client, running: &Running, random: &mut StdRng) -> bool {
    let batch_size = random.random_range(1..4);
    let is_lease = random.random_bool(0.4);
    let call = match is_lease {
        true => format!("lease('q', '1 hour', {batch_size})"),
        false => format!("dequeue('q', {batch_size})"),
    };
    let level = ["read committed", "repeatable read"][usize::from(random.random_bool(0.2))];
    client.run(&format!("begin isolation level {level}"));
    let rows = match client.query_typed(
        &format!("select payload::int, receipt from pgaq.{call}"),
        &[],
    ) {
        Ok(rows) => rows,
        Err(error) => {
            assert_eq!(error.code(), Some(&SqlState::T_R_SERIALIZATION_FAILURE));
            client.run("rollback");
            return true;
        }
    };
    if is_lease {
        client.run("commit; begin");
    }
    running.work_on(&rows.iter().map(|row| row.get(0)).collect::<Vec<_>>());

    if is_lease {
        for row in &rows {
            let answer = if random.random_bool(0.2) {
                "nack"
            } else {
                "ack"
            };
            let receipt: &str = row.get(1);
            assert!(client.value::<bool>(&format!("select pgaq.{answer}('q', '{receipt}')")));
        }
    }
    match random.random_range(0..30) {
        0 if !is_lease && !rows.is_empty() => *client = db.client(),
        1..5 if !is_lease && !rows.is_empty() => client.run("rollback"),
        _ => client.run("commit"),
    }
    !rows.is_empty()
}

#[test]
fn no_limit_is_passed_in_a_storm() {
    for fair in [false, true] {
        let (db, mut a) = queue(&format!(
            ", max_running => 4, max_running_per_tenant => 2, max_attempts => 100, fair => {fair}"
        ));
        let tenants = format!(", tenant => (n % {})::text", Running::TENANTS);
        let running = Running::default();
        // Each wave is small, so that it drains within the deadline of a wait.
        for wave in 0..size(1, 30) {
            send_many(&mut a, 150, &tenants);
            in_parallel(&db, 6, |worker, client| {
                let mut random = StdRng::seed_from_u64(wave * 10 + worker as u64);
                drain(client, EMPTY, |client| {
                    storm_step(&db, client, &running, &mut random)
                });
            });
        }
        assert!(a.dead().is_empty());

        // Every place is free again.
        send_many(&mut a, 9, &tenants);
        eventually("four places", || a.take().len() == 4);
    }
}
