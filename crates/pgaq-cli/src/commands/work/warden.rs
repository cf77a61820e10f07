//! Ends a worker's programs when the worker is killed, and so cannot do that itself.
//!
//! The warden is a second process. The worker writes to its standard input a line `+ID` for each
//! process group that begins, and `-ID` when that is over. However the worker dies, the kernel
//! closes the pipe, and the warden then ends the groups that are left.

use std::collections::HashSet;
use std::io::{self, PipeWriter, Write};
use std::process::Stdio;

use anyhow::Result;
use futures_util::future::join_all;
use nix::unistd::Pid;
use tokio::process::Command;

use super::group;
use crate::shutdown;

/// The worker's end of the pipe.
pub struct Warden(PipeWriter);

impl Warden {
    pub fn start() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        // In a group of its own, it outlives a signal to the worker's group.
        Command::new(std::env::current_exe()?)
            .arg("warden")
            .stdin(reader)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self(writer))
    }

    pub fn add(&self, group: Pid) {
        self.tell(&format!("+{group}\n"));
    }

    pub fn remove(&self, group: Pid) {
        self.tell(&format!("-{group}\n"));
    }

    /// So short a write is never mixed with another. If the warden is gone, work goes on without.
    fn tell(&self, line: &str) {
        _ = (&self.0).write_all(line.as_bytes());
    }
}

/// The warden's process.
pub async fn watch() -> Result<()> {
    // A service manager may send SIGTERM to both processes, and SIGKILL to the worker later.
    shutdown::on_signal()?;
    let mut groups = HashSet::new();
    for line in io::stdin().lines() {
        let id: i32 = line?.parse()?;
        if id > 0 {
            groups.insert(id);
        } else {
            groups.remove(&-id);
        }
    }
    join_all(groups.into_iter().map(Pid::from_raw).map(group::end)).await;
    Ok(())
}
