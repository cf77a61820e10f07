//! Queues for programs that do not use async.
//!
//! | Feature | Driver | Pass |
//! |---|---|---|
//! | `postgres` | postgres | `&mut Client`, `&mut Transaction` |
//! | `diesel` | Diesel | `&mut PgConnection` |
//!
//! ```no_run
//! # #[cfg(feature = "postgres")]
//! # fn example(client: &mut postgres::Client) -> pgaq::Result<()> {
//! let payments = pgaq::blocking::Queue::<i64>::new("payments");
//! let mut tx = client.transaction()?;
//! if let Some(message) = payments.dequeue(&mut tx)? {
//!     tx.execute("insert into ledger values ($1)", &[&message.payload])?;
//! }
//! tx.commit()?;
//! # Ok(())
//! # }
//! ```
//!
//! Diesel has no type for a transaction, so there a dequeue outside one compiles, and fails with
//! [`ErrorKind::InvalidArgument`] before it takes anything.

use std::fmt;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;
use serde::Serialize;

use crate::client::{
    self, Attempt, Capture, DeadLetter, Decode, Direction, Encode, Job, Message, Nack, NewMessage,
    NewQueue, NewRing, Privilege, QueueChanges, Redrive, RingChanges, Select, Subscription,
};
use crate::driver::{BlockingDriver, Driver, Param, Row};
use crate::{Error, ErrorKind, Result};

/// A [`BlockingDriver`] that can have an open transaction. A dequeue needs one: without it, a
/// message would be gone before its consumer had seen it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a transaction",
    note = "begin one, or use `Queue::lease`"
)]
pub trait InTransaction: BlockingDriver {
    /// Whether the transaction is open. A type that exists only while it is keeps the default.
    fn is_open(&mut self) -> bool {
        true
    }
}

/// The blocking form of [`pgaq::Queue`](client::Queue), with the same methods.
pub struct Queue<T>(client::Queue<T>);

impl<T> Queue<T> {
    /// The queue of this name. Whether it exists shows on first use.
    pub fn new(name: impl Into<String>) -> Self {
        Self(client::Queue::new(name))
    }

    /// Reads as this subscriber of a queue with several consumers.
    #[must_use]
    pub fn consumer(self, name: impl Into<String>) -> Self {
        Self(self.0.consumer(name))
    }

    /// Has an enqueue wait this long for room in a full ring. By default it fails at once.
    #[must_use]
    pub fn wait_for_room(self, wait: Duration) -> Self {
        Self(self.0.wait_for_room(wait))
    }

    /// The queue's name.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The subscriber that it reads as.
    pub fn consumer_name(&self) -> Option<&str> {
        self.0.consumer_name()
    }

    /// The same queue, with its payloads read as another type.
    pub fn cast<U>(&self) -> Queue<U> {
        Queue(self.0.cast())
    }

    fn open<D: InTransaction>(&self, mut tx: D) -> Result<Blocking<D>> {
        if tx.is_open() {
            return Ok(Blocking(tx));
        }
        let text = format!(r#"queue "{}": a dequeue needs a transaction"#, self.name());
        Err(Error::new(ErrorKind::InvalidArgument, text)
            .with_hint("Begin one, or use Queue::lease."))
    }
}

/// Defines each method as a call of the async one of the same name.
macro_rules! blocking {
    ($(fn $name:ident $(<$life:lifetime>)? ($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("Blocks for [`client::Queue::", stringify!($name), "`].")]
        pub fn $name $(<$life>)? (
            &self,
            db: impl BlockingDriver,
            $($argument: $kind),*
        ) -> Result<$result> $(where T: $life)? {
            finish(self.0.$name(Blocking(db), $($argument),*))
        }
    )*};
}

impl<T: Encode> Queue<T> {
    blocking! {
        fn enqueue(payload: &T) -> i64;
        fn enqueue_with(message: NewMessage<'_, T>) -> Option<i64>;
        fn enqueue_batch<'a>(payloads: impl IntoIterator<Item = &'a T>) -> Vec<i64>;
        fn enqueue_messages<'a>(
            messages: impl IntoIterator<Item = NewMessage<'a, T>>
        ) -> Vec<Option<i64>>;
        fn feed<'a>(
            source: &str, first_seq: i64, messages: impl IntoIterator<Item = NewMessage<'a, T>>
        ) -> Vec<Option<i64>>;
    }
}

impl<T: Decode> Queue<T> {
    /// Blocks for [`client::Queue::dequeue`].
    pub fn dequeue(&self, tx: impl InTransaction) -> Result<Option<Message<T>>> {
        finish(self.0.dequeue(self.open(tx)?))
    }

    /// Blocks for [`client::Queue::dequeue_with`].
    pub fn dequeue_with(&self, tx: impl InTransaction, select: Select) -> Result<Vec<Message<T>>> {
        finish(self.0.dequeue_with(self.open(tx)?, select))
    }

    blocking! {
        fn browse(select: Select) -> Vec<Message<T>>;
        fn browse_after(select: Select, last: &Message<T>) -> Vec<Message<T>>;
        fn lease(duration: Duration, select: Select) -> Vec<Message<T>>;
    }
}

impl<T> Queue<T> {
    blocking! {
        fn cancel(id: i64) -> bool;
        fn record_failure(id: i64, error: &str) -> ();
        fn ack(receipt: &str) -> bool;
        fn nack(receipt: &str, nack: &Nack) -> bool;
        fn extend(receipt: &str, by: Duration) -> bool;
        fn ack_batch(receipts: &[&str]) -> Vec<String>;
        fn nack_batch(receipts: &[&str], nack: &Nack) -> Vec<String>;
        fn extend_batch(receipts: &[&str], by: Duration) -> Vec<String>;

        fn wait_for_job(id: i64, limit: Duration) -> Option<Job>;
        fn rerun(id: i64) -> i64;
        fn cancel_running(id: i64) -> bool;
        fn report_progress(receipt: &str, progress: &impl Serialize) -> bool;
        fn finish_with(message: &Message<T>, result: &impl Serialize) -> bool;
        fn pause_until(until: Timestamp) -> ();
        fn resume() -> ();
        fn time_until_next() -> Option<Duration>;

        fn create(settings: NewQueue) -> ();
        fn alter(changes: QueueChanges) -> ();
        fn drop() -> ();
        fn capture_table(table: &str, capture: Capture) -> ();
        fn uncapture_table(table: &str) -> bool;
        fn purge() -> i64;
        fn start(direction: Direction) -> ();
        fn stop(direction: Direction) -> ();
        fn subscribe(name: &str, subscription: Subscription) -> ();
        fn alter_subscriber(name: &str, subscription: Subscription) -> ();
        fn unsubscribe(name: &str) -> ();
        fn grant(role: &str, privilege: Privilege) -> ();
        fn revoke(role: &str, privilege: Privilege) -> ();
        fn dead_letters(limit: usize) -> Vec<DeadLetter>;
        fn redrive(which: Redrive) -> i64;

        fn create_ring(capacity: i64, settings: NewRing) -> ();
        fn alter_ring(changes: RingChanges) -> ();
        fn resize_ring(capacity: i64) -> ();
        fn skip_ring() -> ();
        fn rewind_ring(position: i64) -> ();
        fn release_ring() -> ();
    }
}

impl<T> From<client::Queue<T>> for Queue<T> {
    fn from(queue: client::Queue<T>) -> Self {
        Self(queue)
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        self.cast()
    }
}

impl<T> fmt::Debug for Queue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Blocks for [`Job::find`].
pub fn find_job(db: impl BlockingDriver, id: i64) -> Result<Vec<Job>> {
    finish(Job::find(Blocking(db), id))
}

/// Blocks for [`Job::attempts`].
pub fn job_attempts(db: impl BlockingDriver, id: i64) -> Result<Vec<Attempt>> {
    finish(Job::attempts(Blocking(db), id))
}

/// A blocking driver as an async one whose future is ready when first polled.
struct Blocking<D>(D);

impl<D: BlockingDriver> Driver for Blocking<D> {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.0.fetch(sql, params)
    }
}

impl<D: InTransaction> client::InTransaction for Blocking<D> {}

fn finish<R>(call: impl Future<Output = R>) -> R {
    (call.now_or_never()).expect("a queue's methods await nothing but their driver")
}
