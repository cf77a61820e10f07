//! Runs handlers on the messages of one or more queues.
//!
//! | Mode | The handler gets | Its effects happen |
//! |---|---|---|
//! | [`transactional`](Worker::transactional) | a message, and the transaction that holds it | in that transaction, exactly once |
//! | [`batched`](Worker::batched) | many messages, and their transaction | in that transaction, exactly once |
//! | [`leased`](Worker::leased) | a message and its lease; no transaction is open | at least once |
//!
//! With the feature `sqlx`, `transactional_sqlx` gives a handler an sqlx transaction.
//!
//! ```no_run
//! # async fn example() -> pgaq::Result<()> {
//! use pgaq::{Config, Queue, Worker};
//!
//! Worker::new(Config::from_env()?)
//!     .concurrency(8)
//!     .transactional(Queue::<i64>::new("payments"), |tx, message| async move {
//!         tx.execute("insert into ledger values ($1)", &[&message.payload]).await?;
//!         Ok(())
//!     })
//!     .run_until_signal()
//!     .await?;
//! # Ok(())
//! # }
//! ```

mod batched;
mod connection;
mod drain;
mod handler;
mod isolation;
mod keeper;
mod late_start;
mod lease;
mod leased;
mod listener;
mod mode;
mod pace;
mod progress;
mod run;
mod slots;
mod source;
#[cfg(feature = "sqlx")]
mod sqlx;
mod throttle;
mod transaction;
mod transactional;

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use self::batched::Batched;
pub use self::isolation::Isolation;
pub use self::lease::Lease;
pub use self::progress::Summary;
use self::source::Source;
pub use self::transaction::Transaction;
use self::transactional::Transactional;
pub use crate::client::BoxError;
use crate::client::Decode;
use crate::{Config, Message, Nack, Payload, Queue};

/// The most messages or receipts that the engine takes in one call.
const LARGEST_CALL: usize = 10_000;

/// A message whose payload is not yet decoded.
type Raw = Message<Payload>;

/// Serves one queue until the worker stops.
type Consume = Box<dyn FnOnce(Arc<Source>) -> BoxFuture<'static, ()> + Send>;

/// Queues, their handlers, and settings that apply to each of them.
#[must_use]
pub struct Worker {
    config: Config,
    settings: Settings,
    queues: Vec<(Queue<Payload>, Consume)>,
}

#[derive(Clone, Debug)]
struct Settings {
    concurrency: usize,
    batch_size: usize,
    prefetch: usize,
    lease_duration: Duration,
    timeout: Option<Duration>,
    grace: Duration,
    poll_interval: Duration,
    response_timeout: Duration,
    isolation: Option<Isolation>,
    listen: bool,
    drain: bool,
    await_unfinished: bool,
}

impl Worker {
    /// A worker with no queue yet. It opens its own connections.
    pub fn new(config: Config) -> Self {
        let settings = Settings {
            concurrency: 1,
            batch_size: 100,
            prefetch: 0,
            lease_duration: Duration::from_secs(30),
            timeout: None,
            grace: Duration::from_secs(25),
            poll_interval: Duration::from_millis(250),
            response_timeout: Duration::from_secs(30),
            isolation: None,
            listen: true,
            drain: false,
            await_unfinished: true,
        };
        Self {
            config,
            settings,
            queues: Vec::new(),
        }
    }

    /// How many handlers run at once for each queue; 1 by default. A transactional or batched one
    /// occupies a connection.
    pub fn concurrency(mut self, handlers: usize) -> Self {
        self.settings.concurrency = handlers;
        self
    }

    /// The most messages that a batched handler gets at once; 100 by default.
    pub fn batch_size(mut self, messages: usize) -> Self {
        self.settings.batch_size = messages;
        self
    }

    /// How many messages to lease beyond those being handled; none by default. They go back
    /// uncharged on shutdown, but a kill costs each an attempt.
    pub fn prefetch(mut self, messages: usize) -> Self {
        self.settings.prefetch = messages;
        self
    }

    /// How long a lease outlives a dead worker; 30 s by default. A live one renews it every third
    /// of that.
    pub fn lease_duration(mut self, duration: Duration) -> Self {
        self.settings.lease_duration = duration;
        self
    }

    /// Drops a handler that runs for longer, as a failed attempt. By default there is no limit.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.timeout = Some(limit);
        self
    }

    /// How long running handlers may go on after a stop, before they are dropped as failed
    /// attempts. The default, 25 s, ends before Kubernetes would kill the process.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.settings.grace = grace;
        self
    }

    /// The longest pause between looks at an idle queue; 250 ms by default. It bounds the wait for
    /// what nothing announces, such as a killed worker's message.
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.settings.poll_interval = interval;
        self
    }

    /// How long the worker's own statements, commits included, may go unanswered before it gives
    /// up the connection; 30 s by default.
    pub fn response_timeout(mut self, limit: Duration) -> Self {
        self.settings.response_timeout = limit;
        self
    }

    /// The isolation level of the handlers' transactions. By default it is the login's
    /// `default_transaction_isolation`, which their statements may rely on. A handler that reads a
    /// ring must ask for [`Isolation::ReadCommitted`].
    pub fn isolation(mut self, level: Isolation) -> Self {
        self.settings.isolation = Some(level);
        self
    }

    /// Whether to keep a connection for wake-ups; true by default. Polling goes on regardless.
    pub fn listen(mut self, listen: bool) -> Self {
        self.settings.listen = listen;
        self
    }

    /// Whether to stop once the queues are empty. It waits for retries, and for messages that
    /// others hold, since those may come back. It does not wait for delayed ones.
    pub fn drain(mut self, drain: bool) -> Self {
        self.settings.drain = drain;
        self
    }

    /// Stops as soon as no handler runs and no message is ready: a [`drain`](Self::drain) that
    /// waits for nothing.
    pub fn until_idle(mut self) -> Self {
        (self.settings.drain, self.settings.await_unfinished) = (true, false);
        self
    }

    /// Handles each message in the transaction that dequeues it. `Ok` commits; an error or a panic
    /// rolls back, and is recorded as a failed attempt. A group shares one transaction.
    pub fn transactional<T, F, Fut>(self, queue: Queue<T>, handler: F) -> Self
    where
        T: Decode + Send + 'static,
        F: Fn(Transaction, Message<T>) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<(), BoxError>> + Send + 'static,
    {
        let mode = Transactional::new(handler);
        self.serve(queue, |source| slots::consume(source, mode))
    }

    /// Handles many messages in one transaction. A batch that fails is undone and handled again in
    /// halves, until the [`Nack`] is known to be for one message; the others are not charged.
    ///
    /// ```no_run
    /// # fn example(worker: pgaq::Worker) -> pgaq::Worker {
    /// worker.batched(pgaq::Queue::<f64>::new("readings"), |tx, batch| async move {
    ///     let values: Vec<f64> = batch.iter().map(|message| message.payload).collect();
    ///     tx.execute("insert into readings select unnest($1::float8[])", &[&values]).await?;
    ///     Ok(())
    /// })
    /// # }
    /// ```
    pub fn batched<T, F, Fut>(self, queue: Queue<T>, handler: F) -> Self
    where
        T: Decode + Send + 'static,
        F: Fn(Transaction, Vec<Message<T>>) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<(), Nack>> + Send + 'static,
    {
        let mode = Batched::new(handler);
        self.serve(queue, |source| slots::consume(source, mode))
    }

    /// Handles each message under a lease, which the worker renews meanwhile. A handler whose
    /// lease is lost is dropped, and one whose job is [cancelled](Lease::cancelled) is stopped.
    /// Rings give no leases.
    ///
    /// ```no_run
    /// # async fn send(_: &str) -> std::io::Result<()> { Ok(()) }
    /// # fn example(worker: pgaq::Worker) -> pgaq::Worker {
    /// worker.leased(pgaq::Queue::<String>::new("mail"), |_, message| async move {
    ///     if !message.payload.contains('@') {
    ///         return Err(pgaq::Nack::give_up("not an address"));
    ///     }
    ///     Ok(send(&message.payload).await?)
    /// })
    /// # }
    /// ```
    pub fn leased<T, F, Fut>(self, queue: Queue<T>, handler: F) -> Self
    where
        T: Decode + Send + 'static,
        F: Fn(Lease, Message<T>) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<(), Nack>> + Send + 'static,
    {
        self.serve(queue, |source| leased::consume(source, handler))
    }

    fn serve<T, Fut: Future<Output = ()> + Send + 'static>(
        mut self,
        queue: Queue<T>,
        consume: impl FnOnce(Arc<Source>) -> Fut + Send + 'static,
    ) -> Self {
        let consume: Consume = Box::new(|source| consume(source).boxed());
        self.queues.push((queue.cast(), consume));
        self
    }
}
