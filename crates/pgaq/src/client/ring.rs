//! Creates and manages rings. Each call is one SQL function.

use super::arguments::Arguments;
use super::{Executor, NewRing, Queue, RingChanges};
use crate::Result;

/// Managing a ring: a bounded queue whose messages are read in order, and can be read again.
impl<T> Queue<T> {
    /// Creates a ring of this name, whose slowest reader may have `capacity` messages unread.
    pub async fn create_ring(
        &self,
        db: impl Executor,
        capacity: i64,
        settings: NewRing,
    ) -> Result<()> {
        let arguments = settings.0.with("capacity", capacity);
        self.call_named(db, "create_ring", arguments)
            .await
            .map(drop)
    }

    /// Changes the settings that only a ring has. [`alter`](Self::alter) changes the others.
    pub async fn alter_ring(&self, db: impl Executor, changes: RingChanges) -> Result<()> {
        self.call_named(db, "alter_ring", changes.0).await.map(drop)
    }

    /// Changes its capacity, and keeps the unread messages. Readers and writers wait meanwhile.
    pub async fn resize_ring(&self, db: impl Executor, capacity: i64) -> Result<()> {
        let arguments = Arguments::new().with("capacity", capacity);
        self.call_named(db, "resize_ring", arguments)
            .await
            .map(drop)
    }

    /// Moves this handle's reader past its next message.
    pub async fn skip_ring(&self, db: impl Executor) -> Result<()> {
        self.call_named(db, "skip_ring", self.reader())
            .await
            .map(drop)
    }

    /// Has this handle's reader read again from a position. The
    /// [`receipt`](super::Message::receipt) of a ring's message is its position.
    pub async fn rewind_ring(&self, db: impl Executor, position: i64) -> Result<()> {
        let arguments = self.reader().with("to_position", position);
        self.call_named(db, "rewind_ring", arguments)
            .await
            .map(drop)
    }

    /// Lets this handle's reader go on after it was held, with all its attempts.
    pub async fn release_ring(&self, db: impl Executor) -> Result<()> {
        let arguments = self.reader().with("writing", false);
        self.call_named(db, "release_ring", arguments)
            .await
            .map(drop)
    }

    fn reader(&self) -> Arguments {
        Arguments::new().with_some("consumer", self.consumer_name())
    }
}
