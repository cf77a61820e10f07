//! The server that a suite runs on, and the rule that makes runs comparable.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use pgaq_sandbox::{Builder, Server};

use crate::Args;
use crate::database::Database;

/// About 200 bytes of JSON.
pub const PAYLOAD: &str = r#"{"order": 1234567, "customer": "c-0000421337", "status": "paid", "total": 1299.95, "currency": "EUR", "note": "leave the parcel with the neighbour on the left if nobody answers the door", "items": 3}"#;

pub struct Lab {
    pub server: Server,
    pub rounds: u32,
    pub seconds: u32,
    pub minutes: u32,
    /// The folder of downloaded peers.
    pub peers: PathBuf,
    pub pgque: Option<PathBuf>,
    /// The databases from which copies are made.
    originals: RefCell<HashSet<String>>,
}

/// One run of one contender, which gives its figure.
pub type Run<'a> = &'a mut dyn FnMut() -> Result<f64>;

impl Lab {
    pub fn open(args: &Args) -> Result<Self> {
        std::fs::create_dir_all(&args.peers)?;
        Ok(Self {
            server: Self::settings().start()?,
            rounds: args.rounds,
            seconds: args.seconds,
            minutes: args.minutes,
            peers: args.peers.canonicalize()?,
            pgque: args.pgque.clone(),
            originals: RefCell::default(),
        })
    }

    /// The settings of every server in a benchmark.
    pub fn settings() -> Builder {
        Server::builder()
            .durable()
            .setting("shared_buffers", "2GB")
            .setting("max_wal_size", "8GB")
            .setting("max_connections", 200)
    }

    /// An empty database; an earlier one of that name is dropped.
    pub fn database(&self, name: &str) -> Result<Database<'_>> {
        Database::create(&self.server, name)
    }

    /// A copy of the database that `make` gives, which is made once for each `original`.
    pub fn copy<'a>(
        &'a self,
        name: &str,
        original: &str,
        make: impl FnOnce(Database<'a>) -> Result<Database<'a>>,
    ) -> Result<Database<'a>> {
        let original = format!("original_{original}");
        if self.originals.borrow_mut().insert(original.clone()) {
            make(self.database(&original)?)?.settle()?;
        }
        Database::copy(&self.server, name, &original)
    }

    /// Runs the contenders in turn, round after round, and gives the median of each. The order is
    /// reversed every other round, so that none always follows the same one.
    pub fn alternate<const N: usize>(&self, runs: [Run<'_>; N]) -> Result<[f64; N]> {
        let mut figures = [const { Vec::new() }; N];
        for round in 0..self.rounds {
            for turn in 0..N {
                let which = if round % 2 == 0 { turn } else { N - 1 - turn };
                figures[which].push(runs[which]()?);
            }
        }
        eprintln!("  runs: {figures:.1?}");
        Ok(figures.map(median))
    }
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    (figures[(figures.len() - 1) / 2] + figures[figures.len() / 2]) / 2.0
}

/// Runs a program that must succeed, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {complaint}");
    Ok(String::from_utf8(output.stdout)?)
}
