//! Transactional message queues inside stock PostgreSQL.
//!
//! A program enqueues a message in the transaction that changes its data, so the two exist
//! together or not at all. A worker dequeues it in the transaction that stores the result. If that
//! commits, the message is done. If it rolls back, or the worker dies, the message is delivered
//! again, and after too many attempts it is set aside as a dead letter.
//!
//! The queues are SQL functions and tables in your own database. They need no extension and no
//! other server. This crate installs them, calls them, and runs your handlers.
//!
//! # A first program
//!
//! ```no_run
#![doc = include_str!("../examples/first.rs")]
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | connect as psql would | [`Config`] |
//! | install or upgrade pgaq in a database | [`schema::install`] |
//! | create and manage a queue | [`Queue::create`], with [`NewQueue`] |
//! | send | [`Queue::enqueue`], or [`Queue::enqueue_with`] for a delay, a priority or a key |
//! | run a handler for each message | [`Worker`] |
//! | receive in a transaction of your own | [`Queue::dequeue`] |
//! | see and retry what has failed | [`Queue::dead_letters`], [`Queue::redrive`] |
//! | ask what became of a job, or wait for its result | [`Job::find`], [`Queue::wait_for_job`] |
//! | tell errors apart | [`Error::kind`] |
//! | do without async | [`blocking`] |
//! | use another database driver | [`driver`] |
//! | run schedules, propagation and housekeeping in your program | [`daemon`] |
//!
//! # What happens exactly once
//!
//! What a handler writes in the transaction that it is given happens exactly once. Anything else
//! that it does, such as sending mail, happens at least once: the worker can die after the mail has
//! gone and before the commit. For such work, and for any that takes long, use [`Worker::leased`],
//! which keeps no transaction open.
//!
//! # Drivers and features
//!
//! A [`Queue`] holds no connection. Each method runs one statement on the connection or transaction
//! that you pass, so it works with the driver that your program has already.
//!
//! | Feature | Adds |
//! |---|---|
//! | none | tokio-postgres and deadpool-postgres |
//! | `sqlx` | sqlx, and handlers that get an sqlx transaction |
//! | `postgres` | the blocking crate `postgres` |
//! | `diesel` | Diesel's `PgConnection` |
//! | `opentelemetry` | spans from the producer to the handler |
//!
//! The crate's folder `examples` has whole programs. Each takes its database from `DATABASE_URL`.

pub mod blocking;
pub mod client;
pub mod connect;
pub mod daemon;
pub mod driver;
mod encoding;
mod error;
pub mod propagate;
pub mod schema;
mod telemetry;
pub mod worker;

pub use client::{
    Attempt, Bytes, Capture, DeadLetter, Direction, Job, JobState, Message, Nack, NewMessage,
    NewQueue, NewRing, Payload, Privilege, Queue, QueueChanges, Redrive, RingChanges, Select,
    Subscription,
};
pub use connect::Config;
pub use error::{Error, ErrorKind, Result};
pub use jiff::Timestamp;
pub use tokio_util::sync::CancellationToken;
pub use worker::Worker;
