//! Opening a file, and installing pgaq in it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::{Error, Result};

/// A statement waits about 5 s for the application to let go of the file. SQLite's own wait looks
/// only ten times a second, and would miss the gaps between a busy application's transactions.
const LOCK_TRIES: i32 = 5000;
const BETWEEN_TRIES: Duration = Duration::from_millis(1);

/// A file of format N has had the first N of these. A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("../sql/001_tables.sql")];
/// These hold no data, so an install replaces them.
const VIEWS: [&str; 3] = [
    include_str!("../sql/writing.sql"),
    include_str!("../sql/reading.sql"),
    include_str!("../sql/watching.sql"),
];

/// A SQLite file with pgaq in it. It leaves the file's journal mode as the application set it.
#[derive(Debug)]
pub struct Edge {
    pub(crate) db: Connection,
    pub(crate) path: PathBuf,
    inode: u64,
}

impl Edge {
    /// Installs or upgrades pgaq in a file, which is created if there is none.
    pub fn install(path: impl AsRef<Path>) -> Result<Self> {
        let edge = Self::connect(path.as_ref(), OpenFlags::SQLITE_OPEN_CREATE)?;
        let transaction = edge.write()?;
        for migration in &MIGRATIONS[edge.format()?..] {
            transaction.execute_batch(migration)?;
        }
        for script in VIEWS {
            let definitions = script.split("\ncreate view ").skip(1);
            for name in definitions.filter_map(|text| text.split_whitespace().next()) {
                transaction.execute_batch(&format!("drop view if exists {name}"))?;
            }
            transaction.execute_batch(script)?;
        }
        transaction.commit()?;
        Ok(edge)
    }

    /// Opens a file in which pgaq is installed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let absent = |what| {
            let text = format!("{} {what}; run `pgaq install` on it", path.display());
            Error::refused("AQ020", text)
        };
        if !path.try_exists()? {
            return Err(absent("does not exist"));
        }
        let edge = Self::connect(path, OpenFlags::empty())?;
        if edge.format()? < MIGRATIONS.len() {
            return Err(absent("lacks this release of pgaq"));
        }
        Ok(edge)
    }

    /// The connection, for the views and for [`enqueue`](crate::enqueue).
    pub fn connection(&self) -> &Connection {
        &self.db
    }

    /// Begins with the write lock. A transaction that read first could not wait for it later.
    pub fn write(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(
            &self.db,
            TransactionBehavior::Immediate,
        )?)
    }

    /// Whether another file has been moved to its path, as a restore may do.
    pub(crate) fn was_replaced(&self) -> bool {
        !self.path.metadata().is_ok_and(|it| it.ino() == self.inode)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        // An absolute path cannot be taken for a URI or for ":memory:".
        let path = std::path::absolute(path)?;
        let mut db = Connection::open_with_flags(&path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.busy_handler(Some(|tries| {
            std::thread::sleep(BETWEEN_TRIES);
            tries < LOCK_TRIES
        }))?;
        // A commit must outlast a power cut before the server hears of it, in any journal mode.
        db.execute_batch("pragma synchronous = extra; pragma foreign_keys = on")?;
        let inode = path.metadata()?.ino();
        let path = path.canonicalize()?;
        Ok(Self { db, path, inode })
    }

    fn format(&self) -> Result<usize> {
        if !self.db.table_exists(None, "pgaq_format")? {
            return Ok(0);
        }
        let query = "select version from pgaq_format";
        let format = self.db.query_one(query, [], |row| row.get::<_, u32>(0))? as usize;
        if format > MIGRATIONS.len() {
            let text = "the file was installed by a later release of pgaq";
            return Err(Error::refused("AQ021", text));
        }
        Ok(format)
    }
}
