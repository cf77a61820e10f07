//! SQLite files with real daemons, which have one right on one queue.

mod chaos;
mod commands;
mod delivery;
mod restores;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use pgaq_sqlite::Edge;
use pgaq_sqlite::rusqlite::types::FromSql;
use pgaq_testkit::{Db, Role, eventually};
use tempfile::TempDir;

use crate::kit::link_url;

/// Gives a database the queues `sales` and `prices`, and a role for its tills.
fn set_up_office(office: &Db) -> Role {
    let till = office.role("till");
    office.execute(&format!(
        "select pgaq.create_queue('sales');
         select pgaq.create_queue('prices', multiple_consumers => true, max_attempts => 1);
         select pgaq.subscribe('prices', 'till');
         select pgaq.grant_queue('sales', '{0}', 'enqueue'), pgaq.grant_queue('prices', '{0}', 'dequeue')",
        till.name()
    ));
    till
}

/// A file whose ring `sales` is pushed, and whose ring `prices` can be pulled.
struct Till {
    path: PathBuf,
    password: String,
    _folder: TempDir,
}

impl Till {
    fn new(login: &Role, capacity: i32) -> Self {
        let till = Self::blank(login.password());
        till.ok("install");
        till.ok(&format!("ring create sales --capacity {capacity}"));
        till.ok(&format!("ring create prices --capacity {capacity}"));
        till.ok(&format!("link create office {}", link_url(login)));
        till.ok("route create sales sales --link office --name till");
        till
    }

    fn pulling(self) -> Self {
        self.ok("route create prices prices --link office --pull --from-consumer till --name till");
        self
    }

    fn blank(password: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            path: folder.path().join("till.db"),
            password: password.to_owned(),
            _folder: folder,
        }
    }

    /// The same file on another device.
    fn copy(&self) -> Self {
        let copy = Self::blank(&self.password);
        std::fs::copy(&self.path, &copy.path).unwrap();
        copy
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pgaq"));
        command.env_clear().env("PGPASSWORD", &self.password);
        command.env("DATABASE_URL", format!("sqlite:{}", self.path.display()));
        command.args(words.split(' '));
        command
    }

    #[track_caller]
    fn ok(&self, words: &str) -> String {
        said(self.command(words).output().unwrap(), true)
    }

    #[track_caller]
    fn fails(&self, words: &str) -> String {
        said(self.command(words).output().unwrap(), false)
    }

    fn daemon(&self) -> Running {
        let mut command = self.command("--tethered run");
        Running(
            command
                .env("PGAQ_LOG", "off")
                .stdin(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    #[track_caller]
    fn execute(&self, sql: &str) {
        Edge::open(&self.path)
            .unwrap()
            .connection()
            .execute_batch(sql)
            .expect(sql);
    }

    #[track_caller]
    fn column<T: FromSql>(&self, query: &str) -> Vec<T> {
        let edge = Edge::open(&self.path).unwrap();
        let mut query = edge.connection().prepare(query).unwrap();
        let rows = query.query_map([], |row| row.get(0)).unwrap();
        rows.map(Result::unwrap).collect()
    }

    fn sell(&self, numbers: RangeInclusive<i32>) {
        let (first, last) = numbers.into_inner();
        self.execute(&format!(
            "with recursive n (i) as (select {first} union all select i + 1 from n where i < {last})
             insert into pgaq_enqueue (queue, payload) select 'sales', i from n"
        ));
    }

    fn prices(&self) -> Vec<i32> {
        self.column("select cast(payload as integer) from pgaq_unread where queue = 'prices' order by position")
    }

    /// Waits until the route of a ring meets a condition on `pgaq_route_status`.
    #[track_caller]
    fn wait_for(&self, ring: &str, condition: &str) {
        let query =
            format!("select 1 from pgaq_route_status where ring = '{ring}' and {condition}");
        eventually(&query, || !self.column::<i32>(&query).is_empty());
    }

    /// Runs a daemon until then.
    #[track_caller]
    fn run_until(&self, ring: &str, condition: &str) {
        let _daemon = self.daemon();
        self.wait_for(ring, condition);
    }
}

#[track_caller]
fn said(output: Output, succeeds: bool) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.success(), succeeds, "{text}");
    text
}

/// A process that gets SIGKILL when this is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
