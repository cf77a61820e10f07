//! The messages that were set aside.

use rusqlite::{Connection, params};

use crate::{Edge, Error, Message, Result};

/// Why a message died, and for whom.
pub(crate) struct Death<'a> {
    /// `None` if it never got into the ring.
    pub consumer: Option<&'a str>,
    pub reason: &'a str,
    pub attempts: i32,
    pub error: &'a str,
}

/// Keeps a dead letter. Fails with AQ201 if the ring has as many as its capacity.
pub(crate) fn set_aside(db: &Connection, ring: i64, message: &Message, death: Death) -> Result<()> {
    if room(db, ring)? == 0 {
        return Err(no_room(death.error));
    }
    let mut insert = db.prepare_cached(
        "insert into pgaq_dead (ring_id, consumer, position, reason, attempts, last_error,
           headers, correlation, payload)
         values (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
    )?;
    insert.execute(params![
        ring,
        death.consumer,
        death.consumer.map(|_| message.position),
        death.reason,
        death.attempts,
        death.error,
        message.headers,
        message.correlation,
        message.payload_sql()
    ])?;
    Ok(())
}

/// How many more dead letters a ring keeps.
pub(crate) fn room(db: &Connection, ring: i64) -> Result<usize> {
    let mut query = db.prepare_cached(
        "select max(0, capacity - (select count(*) from pgaq_dead where ring_id = ?1))
         from pgaq_rings where id = ?1",
    )?;
    Ok(query.query_one([ring], |row| row.get::<_, u32>(0))? as usize)
}

/// The error for a message that died of `cause` and cannot be kept.
pub(crate) fn no_room(cause: &str) -> Error {
    let text = format!(
        "the ring has as many dead letters as its capacity, so redrive them or resize it; \
         the next would be for this: {cause}"
    );
    Error::refused("AQ201", text)
}

impl Edge {
    /// Writes a ring's dead letters again as its newest messages, all or those with these ids, as
    /// far as it has room. Gives their number.
    ///
    /// Every reader would get them again, so it refuses a ring with several. A program can then
    /// take them from the view `pgaq_dead_letters`, and delete them there.
    pub fn redrive(&self, name: &str, ids: Option<&[i64]>) -> Result<usize> {
        let ids = ids.map(serde_json::to_string).transpose()?;
        self.change(name, |db, ring| {
            let count = "select count(*) from pgaq_readers where ring_id = ?1";
            if db.query_one(count, [ring.id], |row| row.get::<_, i64>(0))? != 1 {
                let text = "a SQLite ring redrives only if it has one reader, since all would get \
                            the messages; they are in the view pgaq_dead_letters";
                return Err(Error::refused("AQ016", text));
            }
            let chosen = "select id from pgaq_dead
                where ring_id = ?1 and (?2 is null or id in (select value from json_each(?2)))
                order by id limit ?3";
            let room = ring.capacity - ring.unread;
            if room == 0 {
                return Err(Error::refused("AQ201", "the ring is full"));
            }
            let write = format!(
                "insert into pgaq_enqueue (queue, payload, headers, correlation)
                 select ?4, payload, headers, correlation from pgaq_dead
                 where id in ({chosen}) order by id"
            );
            db.execute(&write, params![ring.id, ids, room, name])?;
            let delete = format!("delete from pgaq_dead where id in ({chosen})");
            Ok(db.execute(&delete, params![ring.id, ids, room])?)
        })
    }
}
