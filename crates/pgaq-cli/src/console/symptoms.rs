//! The finding that `pgaq.doctor()` cannot make, because it needs rates.

use super::figures::Count;
use super::history::{History, Subject};
use super::reading::{Lane, Reading};
use crate::doctor::Finding;

pub const MESSAGES_FAILING: &str = "messages_failing";

/// The seconds in which successes are counted.
const OF_LATE: f64 = 30.0;
/// Fewer failures than this say nothing, unless every pending message has had one.
const TELLING: i64 = 3;
/// Failures must outnumber successes so many times. A busy queue always has a few retries waiting.
const OUTNUMBER: f64 = 10.0;

/// The finding `messages_failing`, for each consumer that fails and hardly ever succeeds.
pub fn find(reading: &Reading, history: &History) -> Vec<Finding> {
    let queues = reading.queues.values().filter(|it| !it.is_exception());
    let lanes = queues.flat_map(|queue| queue.lanes.iter().map(move |lane| (queue, lane)));
    lanes
        .filter(|(queue, lane)| is_failing(&queue.name, lane, history))
        // A reader that is held at its message has a finding already.
        .filter(|(queue, lane)| {
            (queue.readers.iter()).all(|it| it.consumer != lane.consumer || it.hold_reason.is_none())
        })
        .map(|(queue, lane)| {
            let who = match &lane.consumer {
                Some(name) => format!("subscriber \"{name}\" of \"{}\"", queue.name),
                None => format!("queue \"{}\"", queue.name),
            };
            let failures: Count = lane.counts.show(lane.counts.failures);
            Finding {
                severity: "warning".into(),
                kind: MESSAGES_FAILING.into(),
                queue: Some(queue.name.clone()),
                consumer: lane.consumer.clone(),
                problem: format!(
                    "The messages of {who} are failing: {} so far, and hardly a success of late.",
                    failures.of("failed attempt")
                ),
                remedy: "Read their errors and mend the cause. Stop its consumers meanwhile, to save the attempts that are left.".into(),
            }
        })
        .collect()
}

fn is_failing(queue: &str, lane: &Lane, history: &History) -> bool {
    let failures = lane.counts.failures;
    if failures == 0 || failures < TELLING.min(lane.counts.depth()) {
        return false;
    }
    let subject = Subject::of(queue, lane.consumer.as_deref(), false);
    (history.departures(&subject, OF_LATE)).is_some_and(|left| left * OUTNUMBER < failures as f64)
}
