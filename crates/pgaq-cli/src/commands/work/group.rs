//! A running program with all that it has started, and how those are ended.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::warden::Warden;

/// The time between SIGTERM and SIGKILL. With the default grace period, it fits into the 30 seconds
/// that Kubernetes allows.
pub const TIME_TO_END: Duration = Duration::from_secs(3);

/// How often a group is looked for meanwhile. Nothing announces that it has become empty.
const POLL: Duration = Duration::from_millis(20);

/// A process group, which is killed if this is dropped before its time.
pub struct Group<'a> {
    pub leader: Child,
    id: Pid,
    warden: &'a Warden,
    is_done: bool,
}

impl<'a> Group<'a> {
    /// Starts a program in a group of its own, which also keeps the terminal's Ctrl-C from it.
    pub fn spawn(mut command: Command, warden: &'a Warden) -> io::Result<Self> {
        let leader = command.process_group(0).spawn()?;
        let id = Pid::from_raw(leader.id().expect("it has just begun").cast_signed());
        warden.add(id);
        Ok(Self {
            leader,
            id,
            warden,
            is_done: false,
        })
    }

    /// Waits for the leader's status. If `cut_short` comes first, it ends the whole group
    /// and gives none.
    pub async fn wait(&mut self, cut_short: impl Future) -> io::Result<Option<ExitStatus>> {
        let status = tokio::select! {
            biased;
            _ = cut_short => None,
            status = self.leader.wait() => Some(status),
        };
        if status.is_none() {
            // The leader counts as a member until it has been waited for.
            _ = tokio::join!(end(self.id), self.leader.wait());
        }
        self.is_done = true;
        status.transpose()
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        if !self.is_done {
            _ = killpg(self.id, Signal::SIGKILL);
        }
        self.warden.remove(self.id);
    }
}

/// Asks a group to end, and kills what is left of it after [`TIME_TO_END`].
pub async fn end(group: Pid) {
    _ = killpg(group, Signal::SIGTERM);
    let emptied = async {
        while killpg(group, None).is_ok() {
            sleep(POLL).await;
        }
    };
    if timeout(TIME_TO_END, emptied).await.is_err() {
        _ = killpg(group, Signal::SIGKILL);
    }
}
