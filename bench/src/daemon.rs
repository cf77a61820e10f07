//! `pgaq run`, from the folder that holds this program.

use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use pgaq_sandbox::Server;

use crate::database::Database;

pub struct Daemon(Child);

impl Daemon {
    /// An ordinary role's daemon for the queue `q` of `source`, whose routes may lead to the server `far`.
    pub fn start(source: &Database, far: &Server) -> Result<Self> {
        source.execute("select pgaq.grant_queue('q', 'app', 'manage')")?;
        Self::serve(&source.app_url()?, far)
    }

    /// As [`start`](Self::start), for a server or a SQLite file with this URL.
    pub fn serve(url: &str, far: &Server) -> Result<Self> {
        let mut command = pgaq_command()?;
        command.args(["--tethered", "run"]).stdin(Stdio::piped());
        command.env_clear().env("DATABASE_URL", url);
        command.env("PGAQ_LOG", "error");
        let child = command.env("PGPASSWORD", far.password()).spawn();
        Ok(Self(child.context(
            "cannot start pgaq; run `cargo build --release` first",
        )?))
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        peak_megabytes(self.0.id())
    }

    pub fn cpu_seconds(&self) -> Result<f64> {
        cpu_seconds(self.0.id())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub fn pgaq_command() -> Result<Command> {
    Ok(Command::new(
        std::env::current_exe()?.with_file_name("pgaq"),
    ))
}

/// The processor time that a process's living threads have used.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in std::fs::read_dir(format!("/proc/{pid}/task"))? {
        let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        let running = figures.split(' ').next().context("no time in /proc")?;
        nanoseconds += running.parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}

pub fn peak_megabytes(pid: u32) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kilobytes = line.and_then(|line| line.split_whitespace().next());
    Ok(kilobytes.context("no peak in /proc")?.parse::<f64>()? * 1024.0 / 1e6)
}
