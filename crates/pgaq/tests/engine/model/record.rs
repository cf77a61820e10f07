//! Random lives of jobs, each compared with what `job` and `job_attempts` tell of it. Which message
//! a take gives is left to the other models.

use std::collections::BTreeMap;

use rand::prelude::*;

use super::seeds;
use crate::*;

const MAX_ATTEMPTS: i32 = 3;
const STEPS: usize = 120;

#[test]
fn the_record_matches_the_model() {
    seeds(2).for_each(|seed| Run::new(seed).play());
}

/// A message's id, and its subscriber's name as SQL.
type Key = (i64, &'static str);

/// The record of one message for one consumer.
#[derive(Default)]
struct Job {
    state: &'static str,
    attempts: i32,
    /// Each attempt's number and outcome.
    story: Vec<(i32, &'static str)>,
    progress: Option<usize>,
    result: Option<usize>,
    /// Set while it is leased.
    receipt: Option<String>,
}

impl Job {
    fn start(&mut self) {
        self.attempts += 1;
        self.state = "running";
        self.story.push((self.attempts, "running"));
    }

    fn finish(&mut self, outcome: &'static str) {
        self.story.last_mut().unwrap().1 = outcome;
        self.receipt = None;
        self.attempts -= i32::from(outcome == "snoozed");
        self.state = match outcome {
            "processed" | "cancelled" => outcome,
            _ if self.attempts == MAX_ATTEMPTS => "dead",
            _ => "ready",
        };
    }

    fn cancel(&mut self) {
        match self.state {
            "running" => self.finish("cancelled"),
            "ready" => self.state = "cancelled",
            _ => {}
        }
    }

    /// As [`Run::compare`] has the database say it.
    fn told(&self) -> String {
        let number = |value: Option<usize>| value.map_or("-".to_owned(), |n| n.to_string());
        let (progress, result) = (number(self.progress), number(self.result));
        let story: Vec<_> = (self.story.iter())
            .map(|(attempt, outcome)| format!("{attempt} {outcome}"))
            .collect();
        let (state, attempts) = (self.state, self.attempts);
        format!(
            "{state} {attempts} {progress} {result}: {}",
            story.join(", ")
        )
    }
}

struct Run {
    seed: u64,
    rng: StdRng,
    _db: Db,
    worker: Client,
    observer: Client,
    consumers: &'static [&'static str],
    jobs: BTreeMap<Key, Job>,
    /// The number of the step, which serves as its progress or result.
    step: usize,
}

impl Run {
    fn new(seed: u64) -> Self {
        let has_subscribers = seed % 2 == 1;
        let (db, mut worker) = queue(&format!(
            "max_attempts => {MAX_ATTEMPTS}, history => '1 day', multiple_consumers => {has_subscribers}"
        ));
        if has_subscribers {
            worker.run("select pgaq.subscribe('q', 'a'), pgaq.subscribe('q', 'b')");
        }
        Self {
            seed,
            rng: StdRng::seed_from_u64(seed),
            worker,
            observer: db.client(),
            _db: db,
            consumers: if has_subscribers {
                &["'a'", "'b'"]
            } else {
                &["null"]
            },
            jobs: BTreeMap::new(),
            step: 0,
        }
    }

    fn play(mut self) {
        for step in 0..STEPS {
            self.step = step;
            let consumer = *self.consumers.choose(&mut self.rng).unwrap();
            let touched = match self.rng.random_range(0..100) {
                0..15 => self.enqueue(),
                15..35 => self.dequeue(consumer),
                35..45 => self.hold(consumer),
                45..62 => self.take("lease", consumer),
                62..85 => self.answer_lease(),
                85..91 => self.cancel(),
                91..99 => self.redrive(),
                _ => self.purge(),
            };
            touched.into_iter().for_each(|key| self.compare(key));
        }
        let all: Vec<Key> = self.jobs.keys().copied().collect();
        all.into_iter().for_each(|key| self.compare(key));
    }

    fn enqueue(&mut self) -> Option<Key> {
        let id = self.worker.put_with(0, "priority => 0");
        for consumer in self.consumers {
            self.jobs.entry((id, consumer)).or_default().state = "ready";
        }
        Some((id, self.consumers[0]))
    }

    /// Starts an attempt, and compares it while it runs.
    fn take(&mut self, function: &str, consumer: &'static str) -> Option<Key> {
        let duration = if function == "lease" {
            ", '1 hour'"
        } else {
            ""
        };
        let query =
            format!("select id, receipt from pgaq.{function}('q'{duration}, 1, {consumer})");
        let row = self.worker.query_opt(&query, &[]).unwrap()?;
        let key = (row.get(0), consumer);
        self.job(key).start();
        self.job(key).receipt = row.get(1);
        self.compare(key);
        Some(key)
    }

    fn dequeue(&mut self, consumer: &'static str) -> Option<Key> {
        self.worker.run("begin");
        let Some(key) = self.take("dequeue", consumer) else {
            self.worker.run("commit");
            return None;
        };
        let (id, step) = (key.0, self.step);
        let (sql, outcome) = match self.rng.random_range(0..3) {
            0 => ("rollback".to_owned(), "rolled back"),
            1 => (
                format!("rollback; select pgaq.record_failure('q', {id}, 'e', {consumer})"),
                "failed",
            ),
            _ => {
                self.job(key).result = Some(step);
                let report = format!("pgaq.report_result('q', {id}, '{step}', {consumer})");
                (format!("select {report}; commit"), "processed")
            }
        };
        self.worker.run(&sql);
        self.job(key).finish(outcome);
        Some(key)
    }

    fn hold(&mut self, consumer: &'static str) -> Option<Key> {
        self.worker.run("begin");
        let key = self.take("hold", consumer);
        match key {
            // It commits with no answer.
            Some(key) if self.rng.random_bool(0.2) => self.job(key).finish("failed"),
            Some(key) => self.answer(key),
            None => {}
        }
        self.worker.run("commit");
        key
    }

    fn answer_lease(&mut self) -> Option<Key> {
        let key = self.any(&["running"])?;
        let (receipt, step) = (self.job(key).receipt.clone()?, self.step);
        match self.rng.random_range(0..4) {
            0 => {
                self.redeem(&format!("report_progress('q', '{receipt}', '{step}')"));
                self.job(key).progress = Some(step);
            }
            1 => {
                self.redeem(&format!("extend('q', '{receipt}', '1 microsecond')"));
                self.job(key).finish("lease ran out");
            }
            _ => self.answer(key),
        }
        Some(key)
    }

    fn answer(&mut self, key: Key) {
        let (receipt, step) = (self.job(key).receipt.clone().unwrap(), self.step);
        let (call, outcome) = match self.rng.random_range(0..3) {
            0 => (format!("nack('q', '{receipt}')"), "failed"),
            1 => (format!("nack('q', '{receipt}', null, 'snooze')"), "snoozed"),
            _ => {
                self.job(key).result = Some(step);
                (format!("ack('q', '{receipt}', '{step}')"), "processed")
            }
        };
        self.redeem(&call);
        self.job(key).finish(outcome);
    }

    fn cancel(&mut self) -> Option<Key> {
        let key @ (id, consumer) = self.any(&["ready", "running"])?;
        self.redeem(&format!("cancel('q', {id}, {consumer}, running => true)"));
        self.job(key).cancel();
        Some(key)
    }

    fn redrive(&mut self) -> Option<Key> {
        let key @ (id, consumer) = self.any(&["dead"])?;
        self.redeem(&format!("rerun({id}, {consumer}) = {id}"));
        let job = self.job(key);
        (job.state, job.attempts, job.progress) = ("ready", 0, None);
        Some(key)
    }

    fn purge(&mut self) -> Option<Key> {
        self.worker.run("select pgaq.purge_queue('q')");
        self.jobs.values_mut().for_each(Job::cancel);
        self.any(&["cancelled"])
    }

    fn compare(&mut self, key @ (id, consumer): Key) {
        let told: String = self.observer.value(&format!(
            "select concat_ws(' ', state, attempts, coalesce(progress::text, '-'),
                 coalesce(result::text, '-') || ':', array_to_string(array(
                   select attempt || ' ' || outcome from pgaq.job_attempts({id})
                   where consumer is not distinct from {consumer}), ', '))
             from pgaq.job({id}) where consumer is not distinct from {consumer}"
        ));
        let (seed, step) = (self.seed, self.step);
        assert_eq!(
            told,
            self.job(key).told(),
            "seed {seed}, step {step}: {key:?}"
        );
    }

    /// Makes a call that must give true.
    fn redeem(&mut self, call: &str) {
        let held: bool = self.worker.value(&format!("select pgaq.{call}"));
        assert!(held, "seed {}: {call} gave false", self.seed);
    }

    /// Some job in one of these states.
    fn any(&mut self, states: &[&str]) -> Option<Key> {
        let fitting = (self.jobs.iter()).filter(|(_, job)| states.contains(&job.state));
        fitting.map(|(key, _)| *key).choose(&mut self.rng)
    }

    fn job(&mut self, key: Key) -> &mut Job {
        self.jobs.get_mut(&key).unwrap()
    }
}
