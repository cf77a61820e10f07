//! A contender's database, and load on it from pgbench.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use pgaq::schema::{self, Layers};
use pgaq_sandbox::Server;
use postgres::{Client, NoTls};

use crate::lab::output;

/// The ordinary role as which pgbench, pgaq's Rust workers and its routes log in.
/// A superuser would be spared every check of a right.
pub const APP: &str = "app";

pub struct Database<'a> {
    server: &'a Server,
    name: String,
    has_admitted_app: AtomicBool,
}

/// When a run of pgbench ends.
#[derive(Clone, Copy)]
pub enum Until {
    Seconds(u32),
    /// In all, shared among the connections.
    Transactions(u32),
}

impl<'a> Database<'a> {
    pub fn create(server: &'a Server, name: &str) -> Result<Self> {
        Self::copy(server, name, "template0")
    }

    pub fn copy(server: &'a Server, name: &str, original: &str) -> Result<Self> {
        let mut admin = Client::connect(&server.url(), NoTls)?;
        if (admin.query("select from pg_roles where rolname = $1", &[&APP])?).is_empty() {
            let password = server.password();
            admin.batch_execute(&format!("create role {APP} login password '{password}'"))?;
        }
        admin.batch_execute(&format!("drop database if exists {name} with (force)"))?;
        admin.batch_execute(&format!("create database {name} template {original}"))?;
        Ok(Self {
            server,
            name: name.to_owned(),
            has_admitted_app: AtomicBool::new(false),
        })
    }

    pub fn with_pgaq(self) -> Result<Self> {
        self.with(&schema::script(Layers::default()))
    }

    /// The database after these statements.
    pub fn with(self, sql: &str) -> Result<Self> {
        self.execute(sql)?;
        Ok(self)
    }

    pub fn url(&self) -> String {
        self.server.url_for("postgres", &self.name)
    }

    pub fn client(&self) -> Result<Client> {
        Ok(Client::connect(&self.url(), NoTls)?)
    }

    /// The URL of the ordinary role, which gets its rights on the queues that there are by then.
    pub fn app_url(&self) -> Result<String> {
        if !self.has_admitted_app.swap(true, Relaxed) {
            self.execute(include_str!("admit_app.sql"))?;
        }
        Ok(self.server.url_for(APP, &self.name))
    }

    pub fn app(&self) -> Result<Client> {
        Ok(Client::connect(&self.app_url()?, NoTls)?)
    }

    pub fn execute(&self, sql: &str) -> Result<()> {
        Ok(self.client()?.batch_execute(sql)?)
    }

    /// The number that a query gives.
    pub fn number(&self, query: &str) -> Result<f64> {
        let query = format!("select ({query})::float8");
        Ok(self.client()?.query_one(&query, &[])?.get(0))
    }

    /// Leaves nothing for autovacuum or the checkpointer to do during the next run.
    pub fn settle(&self) -> Result<()> {
        self.execute("vacuum analyze")?;
        self.execute("checkpoint")
    }

    /// How many bytes of WAL the server writes while `work` runs.
    pub fn wal_of(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        const POSITION: &str = "pg_current_wal_insert_lsn() - '0/0'";
        let before = self.number(POSITION)?;
        work()?;
        Ok(self.number(POSITION)? - before)
    }

    /// Runs a script of prepared statements over loopback TCP as the ordinary role, and gives the runs a second.
    pub fn pgbench(&self, script: &str, connections: u32, until: Until) -> Result<f64> {
        let mut file = tempfile::NamedTempFile::new()?;
        writeln!(file, "{script}")?;
        let length = match until {
            Until::Seconds(seconds) => format!("--time={seconds}"),
            Until::Transactions(total) => format!("--transactions={}", total / connections),
        };
        let mut pgbench = self.server.command("pgbench");
        pgbench.args(["--no-vacuum", "--protocol=prepared", &length]);
        pgbench.arg(format!("--client={connections}"));
        pgbench.arg("--file").arg(file.path()).arg(self.app_url()?);
        let printed = output(pgbench.env("LC_ALL", "C"))?;
        let rate = printed.lines().find_map(|line| line.strip_prefix("tps = "));
        let rate = rate.and_then(|rest| rest.split(' ').next());
        Ok(rate.context("pgbench printed no rate")?.parse()?)
    }
}
