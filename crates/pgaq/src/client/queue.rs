use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use postgres_types::Type;

use super::{Executor, Param, Row};
use crate::Result;

/// The name of a queue or a ring, and the type of its payloads. It holds no connection: each call
/// is one statement on the [`Executor`] that it is given, so it is part of that transaction.
///
/// `T` is a serde type for a queue of `jsonb` or of a composite type, [`Bytes`](super::Bytes) for
/// one of `bytea`, or [`Payload`](super::Payload) for any.
pub struct Queue<T> {
    pub(super) name: String,
    pub(super) consumer: Option<String>,
    pub(super) room_wait: Duration,
    /// Whether a take has the server look for text that it could not send as UTF-8.
    pub(crate) screens: bool,
    payload: PhantomData<fn(T) -> T>,
}

impl<T> Queue<T> {
    /// The queue of this name. Whether it exists shows on first use.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            consumer: None,
            room_wait: Duration::ZERO,
            screens: false,
            payload: PhantomData,
        }
    }

    /// Reads as this subscriber of a queue with several consumers.
    #[must_use]
    pub fn consumer(mut self, name: impl Into<String>) -> Self {
        self.consumer = Some(name.into());
        self
    }

    /// Has an enqueue wait this long for room in a full ring. By default it fails at once.
    #[must_use]
    pub fn wait_for_room(mut self, wait: Duration) -> Self {
        self.room_wait = wait;
        self
    }

    /// The queue's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The subscriber that it reads as.
    pub fn consumer_name(&self) -> Option<&str> {
        self.consumer.as_deref()
    }

    /// The same queue, with its payloads read as another type.
    pub fn cast<U>(&self) -> Queue<U> {
        Queue {
            name: self.name.clone(),
            consumer: self.consumer.clone(),
            room_wait: self.room_wait,
            screens: self.screens,
            payload: PhantomData,
        }
    }

    /// Runs a statement whose first parameter is the queue's name.
    pub(crate) async fn call(
        &self,
        db: impl Executor,
        sql: &str,
        params: &[Param<'_>],
    ) -> Result<Vec<Row>> {
        let params = [&[(&self.name as _, Type::TEXT)], params].concat();
        db.fetch(sql, &params).await
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        self.cast()
    }
}

impl<T> fmt::Debug for Queue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Queue"))
            .field("name", &self.name)
            .field("consumer", &self.consumer)
            .finish()
    }
}
