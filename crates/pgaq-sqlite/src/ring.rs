//! Creating and operating rings.

use rusqlite::{Connection, OptionalExtension, params};

use crate::{Edge, Error, Result};

const LONGEST_NAME: usize = 200;
const LARGEST_MESSAGE: u32 = 16 << 20;

/// The settings of a ring. They mean what they do on a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewRing {
    /// What programs call it.
    pub name: String,
    /// How many messages its slowest reader may have unread.
    pub capacity: u32,
    /// Whether it has named readers, or one with no name.
    pub multiple_consumers: bool,
    /// Whether its payloads are blobs, or JSON.
    pub holds_bytes: bool,
    /// The most that payload, headers and correlation may have together.
    pub max_message_bytes: u32,
    /// How often a [`Reader`](crate::Reader) is given a message that keeps failing.
    pub max_attempts: u32,
    /// Whether a reader then stops at the message, or sets it aside.
    pub holds_on_failure: bool,
    /// How full it is when the doctor warns.
    pub warn_percent: u8,
}

impl NewRing {
    /// A ring of JSON with one reader, and a server's defaults.
    pub fn new(name: impl Into<String>, capacity: u32) -> Self {
        Self {
            name: name.into(),
            capacity,
            multiple_consumers: false,
            holds_bytes: false,
            max_message_bytes: 32_768,
            max_attempts: 6,
            holds_on_failure: false,
            warn_percent: 80,
        }
    }

    fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        let bounds = [
            ("capacity", self.capacity, u32::MAX),
            ("max_message_bytes", self.max_message_bytes, LARGEST_MESSAGE),
            ("max_attempts", self.max_attempts, i32::MAX.cast_unsigned()),
            ("warn_percent", self.warn_percent.into(), 100),
        ];
        for (setting, value, most) in bounds {
            if !(1..=most).contains(&value) {
                let text = format!("{setting} must be from 1 to {most}");
                return Err(Error::refused("AQ006", text));
            }
        }
        Ok(())
    }
}

/// What [`Edge::hold`] stops or starts.
#[derive(Clone, Copy, Debug)]
pub enum Hold<'a> {
    /// Every write.
    Writing,
    /// Every reader and pushing route.
    Reading,
    /// One reader; `None` for the only one.
    Reader(Option<&'a str>),
}

/// A ring as it is now.
pub(crate) struct Ring {
    pub id: i64,
    pub capacity: i64,
    pub multiple_consumers: bool,
    pub max_message_bytes: i64,
    pub write_position: i64,
    /// Of its slowest reader.
    pub unread: i64,
}

impl Ring {
    pub fn named(db: &Connection, name: &str) -> Result<Self> {
        let mut query = db.prepare_cached(
            "select id, capacity, multiple_consumers, max_message_bytes, write_position,
               coalesce(write_position - slowest_position, 0) as unread
             from pgaq_ring_ends where name = ?1",
        )?;
        let ring = query.query_one([name], |row| {
            Ok(Self {
                id: row.get("id")?,
                capacity: row.get("capacity")?,
                multiple_consumers: row.get("multiple_consumers")?,
                max_message_bytes: row.get("max_message_bytes")?,
                write_position: row.get("write_position")?,
                unread: row.get("unread")?,
            })
        });
        let absent = || Error::refused("AQ001", format!("ring \"{name}\" does not exist"));
        ring.optional()?.ok_or_else(absent)
    }

    /// The id and position of a reader that is no route.
    pub fn reader(&self, db: &Connection, consumer: Option<&str>) -> Result<(i64, i64)> {
        if self.multiple_consumers && consumer.is_none() {
            let text = "the ring has several consumers, and none was named";
            return Err(Error::refused("AQ012", text));
        }
        let name = consumer.unwrap_or_default();
        let query =
            "select id, position, is_route from pgaq_readers where ring_id = ?1 and name = ?2";
        let found = db.query_one(query, params![self.id, name], |row| row.try_into());
        match found.optional()? {
            Some((id, position, false)) => Ok((id, position)),
            Some(_) => Err(Error::refused(
                "AQ013",
                "that reader of the ring is a route",
            )),
            None => {
                let text = format!("the ring has no subscriber \"{name}\"");
                Err(Error::refused("AQ013", text))
            }
        }
    }

    /// Adds a reader that gets every later message. Gives its id, unless the name is taken.
    pub fn add_reader(&self, db: &Connection, name: &str) -> Result<Option<i64>> {
        let insert = "insert into pgaq_readers (ring_id, name, position) values (?1, ?2, ?3)
                      on conflict do nothing returning id";
        let values = params![self.id, name, self.write_position];
        Ok(db.query_one(insert, values, |row| row.get(0)).optional()?)
    }

    /// The position of the oldest message that can still be read.
    pub fn oldest_position(&self, db: &Connection) -> Result<i64> {
        let query = "select coalesce(min(position), 1) from pgaq_messages where ring_id = ?1";
        let stored: i64 = db.query_one(query, [self.id], |row| row.get(0))?;
        Ok(stored.max(self.write_position - self.capacity + 1))
    }
}

/// Puts a reader just past this position, with a clean record.
pub(crate) fn move_reader(db: &Connection, reader: i64, position: i64) -> Result<()> {
    let update = "update pgaq_readers
                  set position = ?2, attempts = 0, last_error = null,
                    hold_reason = nullif(hold_reason, 'max_attempts')
                  where id = ?1";
    db.prepare_cached(update)?.execute([reader, position])?;
    Ok(())
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        let text = format!("a name has 1 to {LONGEST_NAME} characters, and no control character");
        return Err(Error::refused("AQ006", text));
    }
    Ok(())
}

impl Edge {
    /// Creates a ring. Gives false, and changes nothing, if there is one of that name.
    pub fn create_ring(&self, new: &NewRing) -> Result<bool> {
        new.check()?;
        let transaction = self.write()?;
        let created = transaction.execute(
            "insert into pgaq_rings (name, capacity, multiple_consumers, holds_bytes,
               max_message_bytes, max_attempts, holds_on_failure, warn_percent)
             values (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) on conflict do nothing",
            params![
                new.name,
                new.capacity,
                new.multiple_consumers,
                new.holds_bytes,
                new.max_message_bytes,
                new.max_attempts,
                new.holds_on_failure,
                new.warn_percent
            ],
        )? == 1;
        if created && !new.multiple_consumers {
            Ring::named(&self.db, &new.name)?.add_reader(&self.db, "")?;
        }
        transaction.commit()?;
        Ok(created)
    }

    /// Drops a ring with its messages, readers and routes.
    pub fn drop_ring(&self, name: &str) -> Result<()> {
        self.change(name, |db, ring| {
            db.execute("delete from pgaq_messages where ring_id = ?1", [ring.id])?;
            db.execute("delete from pgaq_routes where ring_id = ?1", [ring.id])?;
            db.execute("delete from pgaq_rings where id = ?1", [ring.id])?;
            Ok(())
        })
    }

    /// Changes those settings of a ring that are given.
    pub fn alter_ring(
        &self,
        name: &str,
        max_message_bytes: Option<u32>,
        holds_on_failure: Option<bool>,
        warn_percent: Option<u8>,
    ) -> Result<()> {
        let mut probe = NewRing::new(name, 1);
        probe.max_message_bytes = max_message_bytes.unwrap_or(probe.max_message_bytes);
        probe.warn_percent = warn_percent.unwrap_or(probe.warn_percent);
        probe.check()?;
        self.change(name, |db, ring| {
            db.execute(
                "update pgaq_rings
                 set max_message_bytes = coalesce(?2, max_message_bytes),
                   holds_on_failure = coalesce(?3, holds_on_failure),
                   warn_percent = coalesce(?4, warn_percent)
                 where id = ?1",
                params![ring.id, max_message_bytes, holds_on_failure, warn_percent],
            )?;
            Ok(())
        })
    }

    /// How many unread messages a ring can hold.
    pub fn capacity(&self, name: &str) -> Result<i64> {
        Ok(Ring::named(&self.db, name)?.capacity)
    }

    /// Changes a ring's capacity, and keeps its unread messages.
    pub fn resize_ring(&self, name: &str, capacity: u32) -> Result<()> {
        NewRing::new(name, capacity).check()?;
        self.change(name, |db, ring| {
            let capacity = i64::from(capacity);
            if ring.unread > capacity {
                let text = format!("the ring has {} messages unread", ring.unread);
                return Err(Error::refused("AQ201", text));
            }
            let resize = "update pgaq_rings set capacity = ?2 where id = ?1";
            db.execute(resize, [ring.id, capacity])?;
            let trim = "delete from pgaq_messages where ring_id = ?1 and position <= ?2";
            db.execute(trim, [ring.id, ring.write_position - capacity])?;
            Ok(())
        })
    }

    /// Adds a reader, which gets every later message. Gives false if the ring has it already.
    pub fn subscribe(&self, name: &str, consumer: &str) -> Result<bool> {
        check_name(consumer)?;
        self.change(name, |db, ring| {
            if !ring.multiple_consumers {
                let text = "the ring has a single consumer, so none can be added";
                return Err(Error::refused("AQ015", text));
            }
            Ok(ring.add_reader(db, consumer)?.is_some())
        })
    }

    /// Removes a reader.
    pub fn unsubscribe(&self, name: &str, consumer: &str) -> Result<()> {
        check_name(consumer)?;
        self.change(name, |db, ring| {
            let (reader, _) = ring.reader(db, Some(consumer))?;
            db.execute("delete from pgaq_readers where id = ?1", [reader])?;
            Ok(())
        })
    }

    /// Stops something, or starts it again. A reader that had stopped at a failing message gets
    /// its attempts back.
    pub fn hold(&self, name: &str, what: Hold<'_>, held: bool) -> Result<()> {
        self.change(name, |db, ring| {
            let (update, id) = match what {
                Hold::Writing => ("pgaq_rings set writing_held = ?2", ring.id),
                Hold::Reading => ("pgaq_rings set reading_held = ?2", ring.id),
                Hold::Reader(consumer) => (
                    "pgaq_readers set hold_reason = iif(?2, 'operator', null), attempts = 0",
                    ring.reader(db, consumer)?.0,
                ),
            };
            db.execute(&format!("update {update} where id = ?1"), params![id, held])?;
            if let (Hold::Reading, false) = (what, held) {
                let release = "update pgaq_readers set hold_reason = null, attempts = 0
                               where ring_id = ?1 and hold_reason is not null";
                db.execute(release, [ring.id])?;
            }
            Ok(())
        })
    }

    /// Moves a reader past its next message, or past all up to a position. Gives their number.
    pub fn skip(&self, name: &str, consumer: Option<&str>, up_to: Option<i64>) -> Result<i64> {
        self.change(name, |db, ring| {
            let (reader, from) = ring.reader(db, consumer)?;
            let to = up_to.unwrap_or(from + 1).min(ring.write_position).max(from);
            move_reader(db, reader, to)?;
            Ok(to - from)
        })
    }

    /// Has a reader read again from a position, or from the oldest. Gives how many messages.
    pub fn rewind(&self, name: &str, consumer: Option<&str>, to: Option<i64>) -> Result<i64> {
        self.change(name, |db, ring| {
            let (reader, from) = ring.reader(db, consumer)?;
            let (oldest, next) = (ring.oldest_position(db)?, from + 1);
            let to = to.unwrap_or(oldest);
            if !(oldest..=next).contains(&to) {
                let text = format!("the reader can go back to a position from {oldest} to {next}");
                return Err(Error::refused("AQ202", text));
            }
            move_reader(db, reader, to - 1)?;
            Ok(next - to)
        })
    }

    /// Does something to a ring, in a transaction of its own.
    pub(crate) fn change<T>(
        &self,
        name: &str,
        change: impl FnOnce(&Connection, Ring) -> Result<T>,
    ) -> Result<T> {
        let transaction = self.write()?;
        let done = change(&transaction, Ring::named(&transaction, name)?)?;
        transaction.commit()?;
        Ok(done)
    }
}
