//! Creates and manages queues. Each call is one SQL function.

use postgres_types::Type;

use super::arguments::Arguments;
use super::{Capture, Executor, NewQueue, Queue, QueueChanges, Subscription};
use crate::Result;

/// Which use of a queue to start or stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Its producers'.
    Enqueue,
    /// Its consumers'.
    Dequeue,
    /// Both.
    Both,
}

impl Direction {
    fn arguments(self) -> Arguments {
        (Arguments::new().with("enqueue", self != Self::Dequeue))
            .with("dequeue", self != Self::Enqueue)
    }
}

/// A right on one queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Privilege {
    /// To add messages.
    Enqueue,
    /// To take and browse messages.
    Dequeue,
    /// To alter, start, stop, purge and drop it, change its subscribers, and redrive.
    Manage,
}

impl Privilege {
    fn arguments(self, role: &str) -> Arguments {
        let privilege = match self {
            Self::Enqueue => "enqueue",
            Self::Dequeue => "dequeue",
            Self::Manage => "manage",
        };
        Arguments::new()
            .with("role", role)
            .with("privilege", privilege)
    }
}

/// Managing a queue. The owner of pgaq creates queues and gives rights. The other calls need
/// [`Privilege::Manage`].
impl<T> Queue<T> {
    /// Creates the queue, started.
    pub async fn create(&self, db: impl Executor, settings: NewQueue) -> Result<()> {
        self.call_named(db, "create_queue", settings.0)
            .await
            .map(drop)
    }

    /// Changes its settings.
    pub async fn alter(&self, db: impl Executor, changes: QueueChanges) -> Result<()> {
        self.call_named(db, "alter_queue", changes.0)
            .await
            .map(drop)
    }

    /// Drops the queue or ring, with its messages, subscribers and routes.
    pub async fn drop(&self, db: impl Executor) -> Result<()> {
        self.call_named(db, "drop_queue", Arguments::new())
            .await
            .map(drop)
    }

    /// Removes every message, and gives their number. Dead letters stay.
    pub async fn purge(&self, db: impl Executor) -> Result<i64> {
        self.call_named(db, "purge_queue", Arguments::new()).await?[0].get(0, &Type::INT8)
    }

    /// Allows enqueues, dequeues or both again.
    pub async fn start(&self, db: impl Executor, direction: Direction) -> Result<()> {
        let arguments = direction.arguments();
        self.call_named(db, "start_queue", arguments)
            .await
            .map(drop)
    }

    /// Has enqueues, dequeues or both fail with [`Stopped`](crate::ErrorKind::Stopped). The
    /// messages stay.
    pub async fn stop(&self, db: impl Executor, direction: Direction) -> Result<()> {
        let arguments = direction.arguments();
        self.call_named(db, "stop_queue", arguments).await.map(drop)
    }

    /// Adds a subscriber, which gets the messages that are enqueued from then on. Read them with
    /// [`consumer`](Self::consumer).
    pub async fn subscribe(
        &self,
        db: impl Executor,
        name: &str,
        subscription: Subscription,
    ) -> Result<()> {
        let arguments = subscription.0.with("name", name);
        self.call_named(db, "subscribe", arguments).await.map(drop)
    }

    /// Replaces a subscriber's rule and its transformation.
    pub async fn alter_subscriber(
        &self,
        db: impl Executor,
        name: &str,
        subscription: Subscription,
    ) -> Result<()> {
        let arguments = subscription
            .0
            .without("if_not_exists")
            .without("since")
            .with("name", name);
        self.call_named(db, "alter_subscriber", arguments)
            .await
            .map(drop)
    }

    /// Removes a subscriber, and the messages that it has not processed.
    pub async fn unsubscribe(&self, db: impl Executor, name: &str) -> Result<()> {
        let arguments = Arguments::new().with("name", name);
        self.call_named(db, "unsubscribe", arguments)
            .await
            .map(drop)
    }

    /// Has each change to a table enqueue a message, in the transaction that makes it. `table` is
    /// written as in SQL, with quotes where it needs them.
    pub async fn capture_table(
        &self,
        db: impl Executor,
        table: &str,
        capture: Capture,
    ) -> Result<()> {
        let arguments = capture.0.with("source", table);
        self.call_named(db, "capture_table", arguments)
            .await
            .map(drop)
    }

    /// Ends a [capture](Self::capture_table). False if there was none.
    pub async fn uncapture_table(&self, db: impl Executor, table: &str) -> Result<bool> {
        let arguments = Arguments::new().with("source", table);
        self.call_named(db, "uncapture_table", arguments).await?[0].get(0, &Type::BOOL)
    }

    /// Gives a role a right on the queue.
    pub async fn grant(&self, db: impl Executor, role: &str, privilege: Privilege) -> Result<()> {
        let arguments = privilege.arguments(role);
        self.call_named(db, "grant_queue", arguments)
            .await
            .map(drop)
    }

    /// Takes back a right that [`grant`](Self::grant) gave.
    pub async fn revoke(&self, db: impl Executor, role: &str, privilege: Privilege) -> Result<()> {
        let arguments = privilege.arguments(role);
        self.call_named(db, "revoke_queue", arguments)
            .await
            .map(drop)
    }
}
