//! Starts, paces and ends the load.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use pgaq::CancellationToken;
use pgaq_testkit::{Ask, eventually, size};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::checker::{Verdict, check};
use crate::clients::{Actor, Manner, Record, consumer};
use crate::history::{Event, Ledger, MAX_ATTEMPTS, SINKS};
use crate::site::{Daemon, Site};

const PRODUCERS: usize = 3;

pub struct Load {
    /// Where the ledger is read at the end.
    pub site: Site,
    daemon: Option<Daemon>,
    manner: Manner,
    record: Arc<Record>,
    random: StdRng,
    producers: Crew,
    consumers: Crew,
    runtime: Runtime,
    faults: usize,
    longest_recovery: Duration,
}

#[derive(Default)]
struct Crew {
    tasks: JoinSet<()>,
    stop: CancellationToken,
}

impl Crew {
    fn dismiss(&mut self, runtime: &Runtime) {
        let Self { tasks, stop } = std::mem::take(self);
        stop.cancel();
        runtime.block_on(tasks.join_all());
    }
}

impl Load {
    /// Returns once messages flow, and one has failed for good.
    pub fn start(site: Site) -> Self {
        Self::start_with(site, Manner::default())
    }

    pub fn start_with(site: Site, manner: Manner) -> Self {
        let mut load = Self {
            site: site.clone(),
            daemon: None,
            manner,
            record: Arc::default(),
            random: StdRng::seed_from_u64(crate::seed()),
            producers: Crew::default(),
            consumers: Crew::default(),
            runtime: Runtime::new().unwrap(),
            faults: 0,
            longest_recovery: Duration::ZERO,
        };
        load.resume(site);
        eventually("a message has had its last attempt", || {
            let is_last =
                |it: &Event| matches!(it, Event::Taken { attempt, .. } if *attempt == MAX_ATTEMPTS);
            load.record.history().iter().any(is_last)
        });
        load
    }

    /// Starts the clients and the daemon on a site, and returns once messages flow.
    pub fn resume(&mut self, site: Site) {
        self.serve(&site);
        // Producers must not wait for messages that the database may have lost.
        self.record.committed.store(0, Relaxed);
        let actor = |far, crew: &Crew| Actor {
            config: site.config(far),
            manner: self.manner,
            record: self.record.clone(),
            stop: crew.stop.clone(),
        };
        let runtime = self.runtime.handle();
        for producer in 0..PRODUCERS {
            let work = actor(false, &self.producers).produce(producer, crate::seed());
            self.producers.tasks.spawn_on(work, runtime);
        }
        for sink in SINKS.iter().flat_map(|sink| vec![sink; sink.clients]) {
            let work = actor(sink.far, &self.consumers).consume(sink);
            self.consumers.tasks.spawn_on(work, runtime);
        }
        self.site = site;
        self.flow();
    }

    /// Replaces the daemon with one that goes to this site.
    pub fn serve(&mut self, site: &Site) {
        site.relink();
        self.daemon = Some(Daemon::start(site));
    }

    /// Stops the clients and the daemon, and leaves a backlog everywhere.
    pub fn halt(&mut self) {
        self.consumers.dismiss(&self.runtime);
        self.producers.dismiss(&self.runtime);
        self.record.note(Event::Fault);
        self.daemon = None;
    }

    /// Waits until every sink has seen messages that are yet to be sent, and then a random while.
    pub fn flow(&mut self) {
        let more = self.random.random_range(size(8..20, 20..60));
        self.reach(self.record.issued.load(Relaxed) + more);
    }

    /// Lets the load run for a while, which is longer in the long form.
    pub fn run(&mut self) {
        (0..crate::rounds()).for_each(|_| self.flow());
    }

    fn reach(&self, n: i64) {
        self.record.awaited.store(n, Relaxed);
        for step in (self.record.slowest().0..n).step_by(20).chain([n]) {
            eventually("messages flow", || self.record.slowest().0 >= step);
        }
    }

    /// Causes a fault, and waits until messages flow again with no other help.
    pub fn suffer(&mut self, fault: impl FnOnce(&mut Self)) {
        self.faults += 1;
        self.record.note(Event::Fault);
        fault(self);
        self.record.note(Event::Fault);
        let since = Instant::now();
        self.reach(self.record.issued.load(Relaxed) + 1);
        self.longest_recovery = self.longest_recovery.max(since.elapsed());
        self.flow();
    }

    /// Says that the database has gone back in time. The load must be halted.
    pub fn rewind(&self) {
        self.record.note(Event::Rewind);
    }

    /// Drains the queues, and judges the history.
    pub fn judge(&mut self) -> Verdict {
        self.producers.dismiss(&self.runtime);
        let mut ends = [false, true].map(|far| self.site.end(far).client());
        // In this order, nothing can be on its way to a queue that has been found empty.
        for sink in SINKS {
            let left = match sink.queue.starts_with("ring") {
                true => format!(
                    "select from pgaq.ring_status('{}') where unread > 0",
                    sink.queue
                ),
                false => format!("select from pgaq.messages('{}')", sink.queue),
            };
            let client = &mut ends[usize::from(sink.far)];
            eventually(&left, || {
                client.value(&format!("select not exists ({left})"))
            });
        }
        self.halt();

        let mut ledger = Ledger {
            sent: ends[0].column("select n from sent"),
            ..Ledger::default()
        };
        for sink in SINKS {
            let (client, name) = (&mut ends[usize::from(sink.far)], sink.name);
            let handled = format!("select n from handled where sink = '{name}' order by turn");
            let dead = format!(
                "select payload::bigint from pgaq.dead_letters('{}') where coalesce(consumer = {}, true)",
                sink.queue,
                consumer(sink)
            );
            ledger.handled.insert(name, client.column(&handled));
            ledger.dead.insert(name, client.column(&dead));
        }
        let verdict = check(&self.record.history(), &ledger);
        println!(
            "{}: {} messages, {} deliveries, {} dead, {} extra attempts, {} rewound, {} faults, longest recovery {:.1?}, errors {:?}",
            std::thread::current().name().unwrap_or_default(),
            ledger.sent.len(),
            verdict.deliveries,
            verdict.dead,
            verdict.extra_attempts,
            verdict.rewound,
            self.faults,
            self.longest_recovery,
            self.record.errors.lock().unwrap(),
        );
        verdict
    }

    /// As [`judge`](Self::judge), for a history that must be sound.
    #[track_caller]
    pub fn finish(mut self) -> Verdict {
        let verdict = self.judge();
        for (breach, cases) in &verdict.breaches {
            let (sink, first) = cases[0];
            let history = self.record.history();
            let story = history
                .iter()
                .enumerate()
                .filter(|(_, event)| match **event {
                    Event::Sent { n, .. } => n == first,
                    Event::Taken { n, sink: at, .. } => (at, n) == (sink, first),
                    _ => false,
                });
            eprintln!(
                "{breach:?}, first of {}: {:?}",
                cases.len(),
                story.collect::<Vec<_>>()
            );
        }
        assert!(verdict.breaches.is_empty(), "{:?}", verdict.breaches);
        let errors = self.record.errors.lock().unwrap().clone();
        let explained = |error: &String| {
            ["AQ201", "40001", "no answer", "25006"]
                .iter()
                .any(|it| error.starts_with(it))
        };
        assert!(errors.keys().all(explained), "clients met {errors:?}");
        verdict
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let (slowest, errors) = (self.record.slowest(), self.record.errors.lock());
            eprintln!(
                "seed {}, furthest behind {slowest:?}, errors {errors:?}",
                crate::seed()
            );
        }
    }
}
