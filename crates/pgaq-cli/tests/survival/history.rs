//! What the clients saw, and what the databases hold at the end.
//!
//! A message is a number. A producer's transaction puts it in a queue, a topic and a ring, and so
//! it must reach each of the [`SINKS`].

use std::collections::BTreeMap;

/// As in load.sql.
pub const MAX_ATTEMPTS: usize = 4;

/// Somewhere that every message must come out.
#[derive(Debug)]
pub struct Sink {
    pub name: &'static str,
    pub queue: &'static str,
    pub consumer: Option<&'static str>,
    pub method: Method,
    pub clients: usize,
    /// It lies at the end of a route.
    pub far: bool,
    /// Each producer's messages must come out in order.
    pub ordered: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Method {
    Dequeue { batch: i32 },
    Lease,
    Worker,
}

pub const SINKS: &[Sink] = &[
    Sink {
        ordered: false,
        ..Sink::near("plain", None, Method::Dequeue { batch: 1 }, 2)
    },
    Sink::near("topic", Some("keyed"), Method::Dequeue { batch: 1 }, 2),
    Sink::near("topic", Some("leased"), Method::Lease, 1),
    Sink::near("topic", Some("worker"), Method::Worker, 1),
    Sink::near("ring", Some("reader"), Method::Dequeue { batch: 8 }, 2),
    Sink::far("topic_copy"),
    Sink::far("ring_copy"),
];

impl Sink {
    const fn near(
        queue: &'static str,
        consumer: Option<&'static str>,
        method: Method,
        clients: usize,
    ) -> Self {
        Self {
            name: match consumer {
                Some(consumer) => consumer,
                None => queue,
            },
            queue,
            consumer,
            method,
            clients,
            far: false,
            ordered: true,
        }
    }

    const fn far(queue: &'static str) -> Self {
        Self {
            far: true,
            ..Self::near(queue, None, Method::Dequeue { batch: 8 }, 1)
        }
    }

    /// Whether its handler fails: always for some messages, and for others once.
    pub fn fails(&self, n: i64, attempt: usize) -> bool {
        let fatal_every = pgaq_testkit::size(23, 41);
        !self.far && (n % fatal_every == 0 || (n % 11 == 0 && attempt == 1))
    }
}

/// How a transaction ended, as far as its client knows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Committed,
    RolledBack,
    Unknown,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// Recorded when the transaction begins, and given its outcome later.
    Sent {
        producer: usize,
        n: i64,
        outcome: Outcome,
    },
    /// Recorded when the dequeue returns, likewise.
    Taken {
        sink: &'static str,
        n: i64,
        attempt: usize,
        outcome: Outcome,
    },
    /// A dequeue failed, so it may have taken messages that its client never saw.
    Unanswered { sink: &'static str },
    /// The start or the end of a fault.
    Fault,
    /// The database went back in time, so any earlier commit may be gone.
    Rewind,
}

/// What committed.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub sent: Vec<i64>,
    /// By sink, in the order of handling.
    pub handled: BTreeMap<&'static str, Vec<i64>>,
    pub dead: BTreeMap<&'static str, Vec<i64>>,
}
