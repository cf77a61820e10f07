//! Reading with counted attempts.
//!
//! A rollback leaves no trace in SQLite, so an attempt is counted in a transaction of its own,
//! before the work begins. A crash is then a failed attempt like any other.

use std::fs::{File, TryLockError};

use pgaq::worker::BoxError;
use rusqlite::{OptionalExtension, Transaction, params};

use crate::dead::{Death, set_aside};
use crate::error::trouble_with_file;
use crate::ring::{Ring, move_reader};
use crate::{Edge, Error, Message, Result};

const CRASHED: &str = "the reader ended without an outcome";
const LONGEST_ERROR: u32 = 2000;

/// One consumer of a ring. While it lives, no other `Reader` can be had for that consumer.
#[derive(Debug)]
pub struct Reader<'a> {
    edge: &'a Edge,
    ring: String,
    consumer: String,
    id: i64,
    /// A message whose attempt is counted and has no outcome yet, because the file failed.
    in_hand: Option<Message>,
    /// The kernel frees it when the process dies, so it needs no lease.
    _lock: File,
}

/// Where a reader stands.
struct Standing {
    ring: i64,
    position: i64,
    attempts: i32,
    max_attempts: i32,
    holds_on_failure: bool,
    last_error: String,
}

impl Edge {
    /// A reader of a ring; `None` while another process has it. It locks an empty file beside the
    /// database.
    pub fn reader(&self, ring: &str, consumer: Option<&str>) -> Result<Option<Reader<'_>>> {
        let (id, _) = Ring::named(&self.db, ring)?.reader(&self.db, consumer)?;
        // A read-only file must fail now, and not after a message has been acted on.
        if self.db.is_readonly(rusqlite::MAIN_DB)? {
            return Err(Error::refused("25006", "the file is read-only"));
        }
        let mut path = self.path.clone().into_os_string();
        path.push(format!("-reader-{id}"));
        // Another user may have made it.
        let lock = File::open(&path).or_else(|_| File::create(&path))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
            Ok(()) => Ok(Some(Reader {
                edge: self,
                ring: ring.to_owned(),
                consumer: consumer.unwrap_or_default().to_owned(),
                id,
                in_hand: None,
                _lock: lock,
            })),
        }
    }
}

impl Reader<'_> {
    /// Gives the next message to a handler, whose writes commit with the reader's position.
    /// Gives `None` if there is no message, and otherwise the handler's outcome.
    ///
    /// The file is locked for writing while the handler runs. For slow work, call
    /// [`take`](Self::take), then [`finish`](Self::finish) or [`fail`](Self::fail).
    pub fn handle(
        &mut self,
        handler: impl FnOnce(&Transaction<'_>, &Message) -> Result<(), BoxError>,
    ) -> Result<Option<Result<(), String>>> {
        let Some(message) = self.take()? else {
            return Ok(None);
        };
        let transaction = self.edge.write()?;
        self.pass(message.position, message.position)?;
        let outcome = handler(&transaction, &message).and_then(|()| Ok(transaction.commit()?));
        let error = match outcome.map_err(|error| error.downcast::<rusqlite::Error>()) {
            Ok(()) => {
                self.in_hand = None;
                return Ok(Some(Ok(())));
            }
            // A locked file or a full disk is not the message's fault.
            Err(Ok(error)) if trouble_with_file(&error).is_some() => return Err((*error).into()),
            Err(Ok(error)) => error.to_string(),
            Err(Err(error)) => error.to_string(),
        };
        self.fail(&error)?;
        Ok(Some(Err(error)))
    }

    /// Counts an attempt at the next message, and gives it. One that has had all its attempts is
    /// set aside first, or stops the reader.
    pub fn take(&mut self) -> Result<Option<Message>> {
        // Looking first keeps an idle reader from taking the write lock.
        let Some(next) = self.peek(1)?.pop() else {
            return Ok(None);
        };
        if let Some(message) = self.in_hand.as_ref().filter(|it| it.stamp == next.stamp) {
            return Ok(Some(message.clone()));
        }
        let transaction = self.edge.write()?;
        if self.give_up_if_spent()? {
            transaction.commit()?;
            return self.take();
        }
        let message = self.peek(1)?.pop();
        if message.is_some() {
            let count =
                "update pgaq_readers set attempts = attempts + 1, last_error = ?2 where id = ?1";
            transaction.execute(count, params![self.id, CRASHED])?;
        }
        transaction.commit()?;
        self.in_hand.clone_from(&message);
        Ok(message)
    }

    /// Moves past the message that was taken.
    pub fn finish(&mut self) -> Result<()> {
        if let Some(message) = &self.in_hand {
            self.pass(message.position, message.position)?;
        }
        self.in_hand = None;
        Ok(())
    }

    /// Records why the attempt at the message that was taken has failed.
    pub fn fail(&mut self, error: &str) -> Result<()> {
        let transaction = self.edge.write()?;
        let record = "update pgaq_readers set last_error = substr(?2, 1, ?3) where id = ?1";
        transaction.execute(record, params![self.id, error, LONGEST_ERROR])?;
        self.give_up_if_spent()?;
        transaction.commit()?;
        self.in_hand = None;
        Ok(())
    }

    /// The next messages, with no attempt counted. Fails with AQ004 if the reader is held.
    pub fn peek(&self, most: u32) -> Result<Vec<Message>> {
        let standing = self.standing()?;
        let mut messages = Message::after(&self.edge.db, standing.ring, standing.position, most)?;
        if let Some(first) = messages.first_mut() {
            first.attempt += standing.attempts;
        }
        Ok(messages)
    }

    /// Moves past the messages from `first` to `last`. Fails unless `first` is the next one.
    pub fn pass(&self, first: i64, last: i64) -> Result<()> {
        let ack = "insert into pgaq_ack (queue, consumer, position, up_to) values (?1, ?2, ?3, ?4)";
        let mut ack = self.edge.db.prepare_cached(ack)?;
        ack.execute(params![self.ring, self.consumer, first, last])?;
        Ok(())
    }

    /// Sets the next message aside if it has had its attempts, or stops the reader at it. Says
    /// whether it did either.
    fn give_up_if_spent(&self) -> Result<bool> {
        let (db, standing) = (&self.edge.db, self.standing()?);
        if standing.attempts < standing.max_attempts {
            return Ok(false);
        }
        let Some(message) = self.peek(1)?.pop() else {
            return Ok(false);
        };
        let death = Death {
            consumer: Some(&self.consumer),
            reason: "max_attempts",
            attempts: standing.attempts,
            error: &standing.last_error,
        };
        let why = match standing.holds_on_failure {
            true => standing.last_error.clone(),
            false => match set_aside(db, standing.ring, &message, death) {
                Ok(()) => return move_reader(db, self.id, message.position).map(|()| true),
                Err(Error::Refused { message, .. }) => message,
                Err(error) => return Err(error),
            },
        };
        let hold =
            "update pgaq_readers set hold_reason = 'max_attempts', last_error = ?2 where id = ?1";
        db.execute(hold, params![self.id, why])?;
        Ok(true)
    }

    fn standing(&self) -> Result<Standing> {
        let mut query = self.edge.db.prepare_cached(
            "select *, r.reading_held or c.hold_reason is not null as is_held
             from pgaq_readers c join pgaq_rings r on r.id = c.ring_id
             where c.id = ?1 and not c.is_route",
        )?;
        let found = query.query_one([self.id], |row| {
            let standing = Standing {
                ring: row.get("ring_id")?,
                position: row.get("position")?,
                attempts: row.get("attempts")?,
                max_attempts: row.get("max_attempts")?,
                holds_on_failure: row.get("holds_on_failure")?,
                last_error: row.get::<_, Option<_>>("last_error")?.unwrap_or_default(),
            };
            Ok((standing, row.get("is_held")?))
        });
        match found.optional()? {
            Some((standing, false)) => Ok(standing),
            Some(_) => Err(Error::refused(
                "AQ004",
                "the reader is held; see `pgaq ring status`",
            )),
            None => Err(Error::refused("AQ013", "the reader has been removed")),
        }
    }
}
