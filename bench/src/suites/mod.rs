//! Each suite sets up its contenders, measures them in turn, and adds its rows to the report.

mod batches;
mod capture;
mod connections;
mod console;
mod contender;
mod core;
mod cutover;
mod fan_out;
mod history;
mod hour;
mod jms;
pub mod killed_workers;
mod logs;
mod oracle;
mod outage;
mod propagation;
mod rings;
mod scale;
mod snapshot;
mod sqlite;
mod tenants;
pub mod workers;

use anyhow::Result;

use crate::lab::Lab;
use crate::report::Report;

type Suite = fn(&Lab, &mut Report) -> Result<()>;

/// A name may stand for several.
const SUITES: &[(&str, Suite)] = &[
    ("core", core::run),
    ("core", snapshot::over_dead_rows),
    ("single", core::run),
    ("batches", batches::run),
    ("outage", outage::in_batches),
    ("outage", outage::singly),
    ("fan-out", fan_out::run),
    ("capture", capture::run),
    ("propagation", propagation::catching_up),
    ("propagation", propagation::bounds),
    ("catch-up", propagation::catching_up),
    ("rings", rings::run),
    ("sqlite", sqlite::writes),
    ("sqlite", sqlite::routes),
    ("history", history::run),
    ("oracle", oracle::run),
    ("convert", cutover::convert),
    ("import", cutover::import),
    ("scale", scale::run),
    ("connections", connections::many),
    ("connections", connections::first_dequeue),
    ("fair", tenants::fair),
    ("tenant-limit", tenants::at_limit),
    ("killed-workers", killed_workers::run),
    ("console-deep", console::deep),
    ("console-wide", console::wide),
    ("hour", hour::run),
    ("rate-limit", workers::rate::run),
    ("jms", jms::singly),
    ("jms-tens", jms::in_tens),
    ("jms-heap", jms::heap),
    ("workers", workers::drains),
    ("workers", workers::run),
    ("drains", workers::drains),
    ("river", workers::beside_river),
    ("python", workers::python::run),
    ("typescript", workers::typescript::run),
];

pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = SUITES.iter().map(|(name, _)| *name).collect();
    names.dedup();
    names
}

pub fn named(name: &str) -> impl Iterator<Item = Suite> {
    SUITES
        .iter()
        .filter(move |(known, _)| *known == name)
        .map(|(_, suite)| *suite)
}
