//! The SQL engine, through its public functions.

mod attempts;
mod bad_input;
mod basics;
mod concurrency;
mod cursor;
mod dead;
mod declarations;
mod definers;
mod install;
mod model;
mod outages;
mod payloads;
mod pubsub;
mod queues;
mod quoting;
mod rights;
mod snapshots;
mod states;
mod upgrade;
mod waiting;

use pgaq_testkit::{Ask, Db, eventually};
use postgres::Client;

/// A database with a queue `q`, made with these further arguments, and a connection to it.
fn queue(arguments: &str) -> (Db, Client) {
    let db = Db::new();
    let mut client = db.client();
    let comma = if arguments.is_empty() { "" } else { "," };
    client.run(&format!("select pgaq.create_queue('q'{comma} {arguments})"));
    (db, client)
}

/// Queue `q`, with whole numbers for payloads.
trait Numbers {
    fn put(&mut self, n: i32) -> i64 {
        self.put_with(n, "priority => 0")
    }
    fn put_with(&mut self, n: i32, arguments: &str) -> i64;
    fn take(&mut self, batch_size: i32) -> Vec<i32>;
    /// Dequeues one and rolls back; gives the attempt.
    fn fail(&mut self) -> Option<i32>;
    /// Ends the connection from outside, and waits until it is gone.
    fn kill(&mut self, victim: i32);
}

impl Numbers for Client {
    #[track_caller]
    fn put_with(&mut self, n: i32, arguments: &str) -> i64 {
        self.value(&format!("select pgaq.enqueue('q', '{n}', {arguments})"))
    }

    #[track_caller]
    fn take(&mut self, batch_size: i32) -> Vec<i32> {
        self.column(&format!(
            "select payload::int from pgaq.dequeue('q', {batch_size})"
        ))
    }

    #[track_caller]
    fn fail(&mut self) -> Option<i32> {
        self.run("begin");
        let attempt = self.column("select attempt from pgaq.dequeue('q')").pop();
        self.run("rollback");
        attempt
    }

    fn kill(&mut self, victim: i32) {
        self.run(&format!("select pg_terminate_backend({victim})"));
        let gone = format!("select not exists (select from pg_stat_activity where pid = {victim})");
        eventually("the connection ends", || self.value(&gone));
    }
}

const NONE: [i32; 0] = [];
