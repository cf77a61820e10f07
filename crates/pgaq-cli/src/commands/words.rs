//! What the commands say and ask, where a server and a SQLite file must read alike.

use std::fmt::Display;

use anyhow::Result;
use serde_json::json;

use crate::output::{Output, counted, note};

/// As in `Dropped link "far".`
pub fn done_to(done: &str, kind: &str, name: &str) {
    note(format_args!("{done} {kind} \"{name}\"."));
}

pub fn done_to_route(done: &str, route: &impl Display) {
    note(format_args!("{done} the route {route}."));
}

pub fn done_to_rings(output: Output, done: &str, rings: &[String]) -> Result<()> {
    let words = format!("{done} \"{}\".", rings.join("\", \""));
    output.outcome(words, json!({ "rings": rings }))
}

pub fn resized(ring: &str, capacity: u64) {
    note(format_args!(
        "Ring \"{ring}\" now holds {}.",
        counted(capacity, "message")
    ));
}

pub fn none_ready(queue: &str) {
    note(format_args!("No message is ready in \"{queue}\"."));
}

pub fn unsubscribed(name: &str, queue: &str) {
    note(format_args!("Unsubscribed \"{name}\" from \"{queue}\"."));
}

/// The start of a sentence.
pub fn subscribed(name: &str, queue: &str) -> String {
    format!("Subscribed \"{name}\" to \"{queue}\"")
}

pub fn whether_to_skip(ring: &str) -> String {
    format!("Skip unread messages of \"{ring}\"?")
}

pub fn whether_to_unsubscribe(name: &str) -> String {
    format!("Remove \"{name}\" and the messages that wait for it?")
}

pub fn whether_to_drop(queue: &str) -> String {
    format!("Drop \"{queue}\" and its messages?")
}
