//! The optional arguments of the calls that manage queues. Each setter has the name of a parameter
//! of the SQL function, which holds the defaults and checks the values.

use std::time::Duration;

use jiff::Timestamp;

use super::arguments::Arguments;

macro_rules! options {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        #[must_use]
        pub struct $name(pub(super) Arguments);

        impl $name {
            /// With nothing set.
            pub fn new() -> Self {
                Self::default()
            }
        }
    )*};
}

/// Gives the same setters to each of the types.
macro_rules! setters {
    ($name:ident { $($(#[$doc:meta])* $setter:ident: $kind:ty,)* }) => {
        impl $name {$(
            $(#[$doc])*
            pub fn $setter(self, value: $kind) -> Self {
                Self(self.0.with(stringify!($setter), value))
            }
        )*}
    };
    ([$($name:ident),+] $setters:tt) => {
        $(setters!($name $setters);)+
    };
}

options! {
    /// The settings of a queue, for [`Queue::create`](super::Queue::create).
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let patient = pgaq::NewQueue::new().max_attempts(10).retry_delay(Duration::from_secs(5));
    /// ```
    NewQueue;
    /// The settings that [`Queue::alter`](super::Queue::alter) changes. The others stay.
    QueueChanges;
    /// The settings of a ring, for [`Queue::create_ring`](super::Queue::create_ring).
    NewRing;
    /// The settings that [`Queue::alter_ring`](super::Queue::alter_ring) changes. The others stay.
    RingChanges;
    /// What a subscriber gets. By default that is every message, as it was enqueued.
    Subscription;
    /// Which changes [`Queue::capture_table`](super::Queue::capture_table) enqueues. By default,
    /// all.
    Capture;
    /// Which dead letters [`Queue::redrive`](super::Queue::redrive) sends back. By default, all.
    Redrive;
}

setters! {
    [NewQueue, NewRing, Subscription] {
        /// If true, one of this name that exists is left just as it is, so the call can run at
        /// every start of a program. By default that is an error.
        if_not_exists: bool,
    }
}

setters! {
    [NewQueue, NewRing] {
        /// If true, each subscriber gets its own copy of a message. By default there is one consumer,
        /// which needs no name.
        multiple_consumers: bool,
        /// `jsonb`, which is the default, `bytea`, or the name of a composite type.
        payload_type: &str,
    }
}

setters! {
    [NewQueue, QueueChanges, NewRing] {
        /// How often a message is delivered before it is dead.
        max_attempts: i32,
        /// The queue that takes its dead messages.
        exception_queue: &str,
        /// Any text, for operators.
        comment: &str,
    }
}

setters! {
    [NewQueue, QueueChanges] {
        /// The wait after a message's first failure.
        retry_delay: Duration,
        /// Multiplies the wait after each further failure.
        retry_backoff: f64,
        /// The longest wait between attempts.
        max_retry_delay: Duration,
        /// How long processed messages are kept for inspection.
        retention: Duration,
        /// The server ends a consumer's transaction that hangs for this long.
        hold_limit: Duration,
        /// If true, a message that no subscriber would get is dropped. By default that is an error.
        discard_unrouted: bool,
        /// How long a de-duplication key counts.
        dedup_window: Duration,
        /// The most deliveries that each consumer gets in any `rate_period`, across all workers.
        rate_limit: i32,
        /// The period of `rate_limit`; a second by default.
        rate_period: Duration,
        /// The most messages that each consumer may be working on at once, across all workers.
        max_running: i32,
        /// The same, for the messages of one [`tenant`](super::NewMessage::tenant).
        max_running_per_tenant: i32,
        /// If true, tenants take turns within a priority.
        fair: bool,
        /// The largest share of a retry's wait that is cut off at random, from 0 to 1.
        retry_jitter: f64,
        /// How long a [`Job`](super::Job) is remembered after its end, with its attempts and result.
        history: Duration,
    }
}

setters! {
    [NewQueue] {
        /// The queue table that stores its messages.
        queue_table: &str,
        /// If false, messages are ordered by enqueue alone.
        by_priority: bool,
        /// If true, the messages that one transaction enqueues are dequeued together.
        grouped: bool,
    }
}

setters! {
    [QueueChanges] {
        /// The names of the settings to put back to their defaults.
        reset: &[&str],
    }
}

setters! {
    [NewRing, RingChanges] {
        /// The largest message: its payload, headers and correlation together.
        max_message_bytes: i32,
        /// What follows a message's last attempt: `exception_queue` makes it a dead letter, and `hold`
        /// stops its reader.
        on_failure: &str,
        /// How full the ring is when it warns its writer.
        warn_percent: i32,
    }
}

setters! {
    [NewRing] {
        /// The tablespace that stores its messages.
        tablespace: &str,
        /// The tablespace in which writing goes on when the main one is full.
        alternate_tablespace: &str,
    }
}

setters! {
    [Subscription] {
        /// An SQL condition that a message must meet. Never build it from untrusted text.
        rule: &str,
        /// An SQL expression for the payload that the subscriber gets. Never build it from untrusted
        /// text.
        transformation: &str,
        /// A new subscriber also gets the retained messages that were enqueued from this time on.
        since: Timestamp,
    }
}

setters! {
    [Capture] {
        /// Only these of `insert`, `update`, `delete` and `truncate`.
        operations: &[&str],
        /// Only these columns.
        columns: &[&str],
        /// The column whose value is each message's key, so that a row's changes are handled in order.
        key_column: &str,
    }
}

setters! {
    [Redrive] {
        /// Only the messages with these ids.
        ids: &[i64],
        /// Only those with this [`reason`](super::DeadLetter::reason).
        reason: &str,
        /// Only those whose last error matches this `LIKE` pattern.
        error_like: &str,
        /// Only those whose correlation matches this `LIKE` pattern.
        correlation: &str,
    }
}
