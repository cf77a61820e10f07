//! Two servers, two daemons and concurrent producers, while things break at random.
//!
//! `PGAQ_CHAOS_MESSAGES=100000` gives the long form, and `PGAQ_CHAOS_SEED` another run.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use pgaq_testkit::{Db, Proxy, Role, Server, size};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::kit::*;

const PRODUCERS: i32 = 4;

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillDaemon(usize),
    CrashServer(usize),
    CutConnections(usize),
    LoseCommit(usize),
    LoseReply(usize),
}

fn setting(name: &str, default: i32) -> i32 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[test]
fn nothing_is_lost_doubled_or_reordered() {
    let messages = setting("PGAQ_CHAOS_MESSAGES", size(3000, 6000));
    let seed = setting("PGAQ_CHAOS_SEED", 1) as u64;
    let mut random = StdRng::seed_from_u64(seed);
    let mut faults = Vec::new();
    for _ in 0..(messages / 6000).max(1) {
        let kinds = [
            Fault::KillDaemon,
            Fault::CrashServer,
            Fault::CutConnections,
            Fault::LoseCommit,
            Fault::LoseReply,
        ];
        faults.extend(kinds.into_iter().flat_map(|kind| [kind(0), kind(1)]));
    }
    faults.shuffle(&mut random);

    let servers = [(); 2].map(|()| Server::start().unwrap());
    let pair = Pair::between(Db::on(&servers[0]), Db::on(&servers[1]));
    let proxies = [pair.source.proxy(), pair.destination.proxy()];
    pair.relink(&proxies[1]);
    pair.source.execute(
        "create table produced (producer int primary key, last int not null);
         select pgaq.alter_queue('out', max_attempts => 1), pgaq.propagate('out', 'in', 'far')",
    );
    let start = || Daemon::with(&proxies[0], servers[1].password(), &[]);
    let mut daemons = [start(), start()];

    // Producers are let on a stretch at a time, and each fault strikes while one is in flight.
    let (share, allowed) = (messages / PRODUCERS, AtomicI32::new(0));
    thread::scope(|scope| {
        let _finish = Finish(&allowed);
        for producer in 0..PRODUCERS {
            let (source, allowed) = (&pair.source, &allowed);
            scope.spawn(move || produce(source, producer, share, allowed, seed));
        }
        for (done, fault) in (1..).zip(&faults) {
            let stretch = share * done / (faults.len() as i32 + 1);
            let before = allowed.swap(stretch, Relaxed);
            let some = before * PRODUCERS + random.random_range(1..=stretch - before);
            wait_for(
                &pair.source,
                &format!("select messages >= {some} from pgaq.propagations"),
            );
            match *fault {
                Fault::KillDaemon(which) => daemons[which] = start(),
                Fault::CrashServer(end) => {
                    servers[end].crash().unwrap();
                    servers[end].restart().unwrap();
                }
                Fault::CutConnections(end) => proxies[end].cut(),
                Fault::LoseCommit(end) => proxies[end].cut_before_commit(0),
                Fault::LoseReply(end) => proxies[end].cut_after_commit(0),
            }
        }
    });
    pair.wait_until_sent();

    for producer in 0..PRODUCERS {
        let query = format!(
            "select (payload -> 1)::int from pgaq.messages('in', max_rows => null) where payload -> 0 = '{producer}' order by id"
        );
        assert!(
            column::<i32>(&pair.destination, &query) == upto(share),
            "producer {producer}, seed {seed}"
        );
    }
    assert_eq!(pair.figure::<i64>("messages"), i64::from(share * PRODUCERS));
    let cuts = proxies.each_ref().map(Proxy::cuts);
    assert!(cuts.iter().all(|cuts| *cuts > 0), "{cuts:?}");
    let (batches, failures) = (
        pair.figure::<i64>("batches"),
        pair.figure::<i64>("total_failures"),
    );
    println!(
        "{messages} messages, {} faults, {batches} batches, {failures} failed, cuts at COMMIT {cuts:?}",
        faults.len()
    );
}

/// Lets the producers finish, also when the test has failed.
struct Finish<'a>(&'a AtomicI32);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.store(i32::MAX, Relaxed);
    }
}

/// Enqueues `[producer, n]` for n up to `share`. Its place is kept in the same transactions.
fn produce(source: &Role, producer: i32, share: i32, allowed: &AtomicI32, seed: u64) {
    let mut random = StdRng::seed_from_u64(seed * 100 + producer as u64);
    let mut connection = None;
    let mut step = || -> Result<i32, postgres::Error> {
        let mut client = match connection.take() {
            Some(client) => client,
            None => postgres::Client::connect(&source.url(), postgres::NoTls)?,
        };
        let mut transaction = client.transaction()?;
        let place = "insert into produced values ($1, 0) on conflict (producer) do update set last = produced.last returning last";
        let last: i32 = transaction.query_one(place, &[&producer])?.get(0);
        let next = (last + random.random_range(1..30))
            .min(share)
            .min(allowed.load(Relaxed));
        transaction.batch_execute(&format!(
            "select pgaq.enqueue('out', jsonb_build_array({producer}, n)) from generate_series({last} + 1, {next}) n;
             update produced set last = {next} where producer = {producer}"
        ))?;
        // A late commit, which other producers' later ids overtake.
        if next == last || random.random_ratio(1, 5) {
            thread::sleep(Duration::from_millis(random.random_range(5..40)));
        }
        match random.random_ratio(1, 10) {
            true => transaction.rollback()?,
            false => transaction.commit()?,
        }
        connection = Some(client);
        Ok(last)
    };
    let mut worked_at = Instant::now();
    loop {
        match step() {
            Ok(last) if last == share => return,
            Ok(_) => worked_at = Instant::now(),
            Err(error) => {
                assert!(worked_at.elapsed() < Duration::from_secs(60), "{error:?}");
                thread::sleep(Duration::from_millis(50));
            }
        }
    }
}
