//! Rate limits and pauses. Most periods are an hour, so that no test depends on the clock.

use pgaq_testkit::Ask;

use crate::kit::{Jobs, NONE, in_parallel, queue};

const HOURLY: &str = ", rate_period => '1 hour'";
const BUCKETS: &str = "select count(*) from pg_class where relname like 'q%\\_rate\\_%'";

fn fill(count: usize) -> String {
    format!("select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, {count}) n")
}

#[test]
fn every_kind_of_delivery_counts_even_if_it_rolls_back() {
    let (_db, mut a) = queue(&format!(", rate_limit => 7 {HOURLY}"));
    assert_eq!(a.take(), NONE, "an empty take uses nothing up");
    a.run(&fill(20));
    a.run("begin; select pgaq.dequeue('q'); select pgaq.hold('q', 2); rollback");
    a.run("begin; select pgaq.lock_messages('q', 5); rollback");
    assert_eq!(a.numbers("lease('q', '1 hour')"), [1]);
    assert_eq!(
        a.numbers("dequeue('q', condition => 'payload::int = 9')"),
        [9]
    );
    assert_eq!(a.take(), [2, 3], "a batch comes back smaller");
    assert_eq!(a.take(), NONE);
    assert!(a.value::<bool>("select pgaq.time_until_next('q') between '55 min' and '61 min'"));
    assert!(a.value::<bool>("select pgaq.has_unfinished('q')"));
    assert!(a.value::<bool>("select throttled from pgaq.take_jobs('q')"));
    let untouched = "select max(attempts) = 0 from pgaq.messages('q') where payload::int > 3";
    assert!(a.value::<bool>(untouched));

    a.run("select pgaq.purge_queue('q')");
    a.run(&fill(5));
    assert_eq!(a.take(), NONE, "a purge gives no new allowance");
    a.run("select pgaq.alter_queue('q', rate_limit => 9)");
    assert_eq!(a.take(), [1, 2]);
    a.run("select pgaq.alter_queue('q', reset => '{rate_limit}')");
    assert_eq!(a.take(), [3, 4, 5]);
}

#[test]
fn racing_workers_get_exactly_the_limit() {
    let (db, mut a) = queue(&format!(", rate_limit => 60, max_attempts => 99 {HOURLY}"));
    a.run(&fill(500));
    let counts = in_parallel(&db, 6, |worker, client| {
        let mut got = 0;
        while !client.value::<bool>("select pgaq.throttled_for('q') is not null") {
            client.run("begin");
            got += client
                .numbers(&format!("dequeue('q', {})", 1 + worker % 3))
                .len();
            client.run(["commit", "rollback"][worker % 2]);
        }
        got
    });
    // A worker can have left while another's reservation stood.
    assert_eq!(counts.iter().sum::<usize>() + a.take().len(), 60);
}

#[test]
fn no_stretch_of_one_period_has_more_than_the_limit() {
    const LIMIT: usize = 4;
    const PERIOD: f64 = 0.2;
    const NOW: &str = "select date_part('epoch', clock_timestamp())";
    let (_db, mut a) = queue(&format!(
        ", rate_limit => {LIMIT}, rate_period => '{PERIOD} s'"
    ));
    a.run(&fill(5 * LIMIT));
    // Each delivery was made at some moment between these two.
    let mut times: Vec<(f64, f64)> = Vec::new();
    while times.len() < 5 * LIMIT {
        a.run("select pg_sleep_for(pgaq.time_until_next('q'))");
        let before = a.value(NOW);
        let taken = a.numbers("dequeue('q', 3)");
        times.extend(vec![(before, a.value(NOW)); taken.len()]);
    }
    for run in times.windows(LIMIT + 1) {
        assert!(run[LIMIT].1 - run[0].0 >= PERIOD, "{run:?}");
    }
}

#[test]
fn a_crowd_waits_until_there_is_a_place_for_each_but_not_for_long() {
    let (_db, mut a) = queue(&format!(", rate_limit => 40 {HOURLY}"));
    let start: i64 = a.value("select (date_part('epoch', now()) * 1000)::bigint - 60000");
    let of_queue = "from pgaq_private.queues q where name = 'q'";
    let deliveries = |bucket: i32, ms: i64, count: i32| {
        let at = start + ms;
        format!(
            "select pgaq_private.write_rate_bucket(q, null, {bucket}, {at}, {count}) {of_queue}"
        )
    };
    let end = format!(
        "select (date_part('epoch', pgaq_private.rate_limited_until(q, null) - q.rate_period) \
           * 1000)::bigint - {start} {of_queue}"
    );
    for (bucket, ms, count) in [(1, 100, 2), (2, 200, 2), (3, 900, 34)] {
        a.run(&deliveries(bucket, ms, count));
    }
    // Each round of refusals tells the next how many are waiting. Two places come free at a time,
    // and a new time for the first two makes a new round.
    let rounds = [(4, 0), (5, 100), (50, 200), (1, 3 + 250), (1, 4)];
    for (round, (refusals, expected_ms)) in (0..).zip(rounds) {
        a.run(&deliveries(0, round, 2));
        for _ in 0..refusals {
            assert_eq!(a.take(), NONE);
        }
        assert_eq!(a.value::<i64>(&end), expected_ms, "round {round}");
    }
}

#[test]
fn each_subscriber_has_its_own_rate_which_goes_with_it() {
    let (_db, mut a) = queue(&format!(
        ", multiple_consumers => true, rate_limit => 2 {HOURLY}"
    ));
    a.run("select pgaq.subscribe('q', 'x'), pgaq.subscribe('q', 'y')");
    a.run(&fill(5));
    a.send(6, ", recipients => '{z}'");
    for (consumer, expected) in [("x", &[1, 2][..]), ("y", &[1, 2]), ("z", &[6]), ("x", &[])] {
        assert_eq!(
            a.numbers(&format!("dequeue('q', 9, '{consumer}')")),
            expected
        );
    }
    a.run("select pgaq.reset()");
    a.run(&fill(5));
    assert_eq!(a.numbers("dequeue('q', 9, 'x')"), [1, 2]);

    let all: i64 = a.value(BUCKETS);
    a.run("select pgaq.unsubscribe('q', 'y')");
    assert_eq!(a.value::<i64>(BUCKETS), all / 3 * 2);
    a.run("select pgaq.drop_queue('q')");
    assert_eq!(a.value::<i64>(BUCKETS), 0);
}

#[test]
fn an_old_snapshot_sees_the_rate_as_it_is_and_its_conflict_uses_none() {
    let (db, mut a) = queue(&format!(", rate_limit => 3 {HOURLY}"));
    let role = db.role("app");
    a.run(&format!(
        "select pgaq.grant_queue('q', '{}', 'dequeue')",
        role.name()
    ));
    a.run(&fill(9));
    let mut old = role.client();
    let begin = "rollback; begin isolation level repeatable read; select";
    old.run(begin);
    assert_eq!(a.numbers("dequeue('q')"), [1]);
    old.refused("40001", "select pgaq.dequeue('q', 2)");
    old.run(begin);
    assert_eq!(a.take(), [2, 3]);
    assert_eq!(old.take(), NONE);
}

#[test]
fn a_rate_past_the_limit_is_refused() {
    let (_db, mut a) = queue("");
    let error = a.refused(
        "AQ007",
        "select pgaq.alter_queue('q', rate_limit => 2000001)",
    );
    assert!(error.message().contains("rate_limit"), "{error}");
}

#[test]
fn a_pause_stops_every_take_until_its_latest_end() {
    let (_db, mut a) = queue("");
    a.run(&fill(3));
    assert_eq!(a.numbers("dequeue('q')"), [1]);
    a.run("select pgaq.pause_queue('q', now() + '1 hour'), pgaq.pause_queue('q', now() + '1 ms')");
    for call in ["dequeue('q')", "hold('q')", "lease('q', '1 s')"] {
        assert_eq!(a.numbers(call), NONE, "{call}");
    }
    assert!(a.value::<bool>("select pgaq.time_until_next('q') > '55 min'"));
    a.run("select pgaq.housekeep('q'); select pgaq.create_queue('q', if_not_exists => true)");
    assert_eq!(a.take(), NONE);
    a.run("select pgaq.pause_queue('q', null)");
    assert_eq!(a.numbers("dequeue('q')"), [2]);

    a.run("select pgaq.pause_queue('q', clock_timestamp() + '100 ms')");
    assert_eq!(a.numbers("dequeue('q', wait => '1 min')"), [3]);
    a.run("select pgaq.housekeep('q')");
    let is_fast = "select plain_out is not null from pgaq_private.queues where name = 'q'";
    assert!(a.value::<bool>(is_fast));
    a.refused("AQ006", "select pgaq.pause_queue('q', 'infinity')");
}

#[test]
fn a_pause_is_one_subscribers_and_outlives_housekeeping_before_its_commit() {
    let (db, mut a) = queue(", multiple_consumers => true");
    a.run("select pgaq.subscribe('q', 'x'), pgaq.subscribe('q', 'y')");
    a.run(&fill(1));
    a.run("select pgaq.pause_queue('q', clock_timestamp() + '20 ms'), pg_sleep(0.03)");
    let mut pausers = [db.client(), db.client()];
    for pauser in &mut pausers {
        pauser.run("begin; set lock_timeout = '20 s'");
        pauser.run("select pgaq.pause_queue('q', now() + '1 hour', 'x')");
    }
    a.run("select pgaq.housekeep('q')");
    pausers.iter_mut().for_each(|pauser| pauser.run("commit"));
    assert_eq!(a.numbers("dequeue('q', 1, 'x')"), NONE);
    assert_eq!(a.numbers("dequeue('q', 1, 'y')"), [1]);
}
