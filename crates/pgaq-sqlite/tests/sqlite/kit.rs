use std::path::PathBuf;

use pgaq_sqlite::rusqlite::Connection;
use pgaq_sqlite::rusqlite::types::FromSql;
use pgaq_sqlite::{Edge, NewRing};
use tempfile::TempDir;

/// A file with the ring `r`, and an application's own connection to it.
pub struct Till {
    pub edge: Edge,
    pub app: Connection,
    pub path: PathBuf,
    _folder: TempDir,
}

impl Till {
    pub fn new(capacity: u32) -> Self {
        Self::with(capacity, |_| {})
    }

    pub fn with(capacity: u32, change: impl FnOnce(&mut NewRing)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("till.db");
        let edge = Edge::install(&path).unwrap();
        let mut ring = NewRing::new("r", capacity);
        change(&mut ring);
        assert!(edge.create_ring(&ring).unwrap());
        let app = Connection::open(&path).unwrap();
        let setup = "pragma synchronous = off; create table done (n)";
        app.execute_batch(setup).unwrap();
        Self {
            edge,
            app,
            path,
            _folder: folder,
        }
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.app.execute_batch(sql).expect(sql);
    }

    #[track_caller]
    pub fn refused(&self, words: &str, sql: &str) {
        let error = self.app.execute_batch(sql).expect_err(sql).to_string();
        assert!(error.contains(words), "{sql}: {error}");
    }

    #[track_caller]
    pub fn write(&self, numbers: impl IntoIterator<Item = i64>) {
        for number in numbers {
            pgaq_sqlite::enqueue(&self.app, "r", &number).unwrap();
        }
    }

    #[track_caller]
    pub fn column<T: FromSql>(&self, query: &str) -> Vec<T> {
        let mut query = self.app.prepare(query).unwrap();
        let rows = query.query_map([], |row| row.get(0)).unwrap();
        rows.map(Result::unwrap).collect()
    }

    pub fn unread(&self, consumer: &str) -> Vec<i64> {
        self.column(&format!(
            "select cast(payload as integer) from pgaq_unread
             where queue = 'r' and consumer = '{consumer}' order by position"
        ))
    }
}
