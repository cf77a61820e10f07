use std::thread::JoinHandle;

use pgaq::CancellationToken;
use pgaq::daemon::Daemon;
use pgaq_testkit::{Ask, Db, eventually};
use postgres::Client;

/// A database with the functions of fixture.sql, after `sql`, and a connection to it.
pub fn start(sql: &str) -> (Db, Client) {
    let db = Db::with_oracle();
    let mut client = db.client();
    client.run(include_str!("fixture.sql"));
    client.run(sql);
    (db, client)
}

/// What a dequeue loop with these options gets.
#[track_caller]
pub fn drain(client: &mut Client, queue: &str, options: &str) -> Vec<i32> {
    client.column(&format!("select drain('{queue}', '{{{options}}}')"))
}

/// Each row of a query as text, such as `(Q,READY)`.
#[track_caller]
pub fn rows(client: &mut Client, query: &str) -> Vec<String> {
    client.column(&format!("select r::text from ({query}) r"))
}

/// Waits until another session of the database sleeps between two looks at a queue.
pub fn until_waiting(db: &Db) {
    let mut client = db.client();
    eventually("a session waits", || {
        client.value(
            "select exists (select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep')",
        )
    });
}

/// A daemon that stops when it is dropped.
pub struct Running(CancellationToken, Option<JoinHandle<()>>);

pub fn daemon(db: &Db) -> Running {
    let stop = CancellationToken::new();
    let work = Daemon::new(vec![db.config()]).run(stop.clone());
    let thread = std::thread::spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(work));
    Running(stop, Some(thread))
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.cancel();
        _ = self.1.take().map(JoinHandle::join);
    }
}
