//! Standard output for data that is removed from the database once it is written.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::io::Interest;
use tokio::net::unix::pipe;

/// How long a pipe's reader is watched. Some read only after the writer has exited.
const WATCH: Duration = Duration::from_secs(1);

/// Unbuffered standard output.
pub struct Sink(File);

impl Sink {
    pub fn stdout() -> io::Result<Self> {
        Ok(Self(io::stdout().as_fd().try_clone_to_owned()?.into()))
    }

    pub fn is_terminal(&self) -> bool {
        self.0.is_terminal()
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes())
    }

    /// Succeeds once all that was written has arrived, as far as a writer can know.
    pub async fn confirm(&self) -> io::Result<()> {
        let kind = self.0.metadata()?.file_type();
        if kind.is_file() {
            self.0.sync_data()?;
        } else if kind.is_fifo() {
            self.watch_reader().await?;
        }
        Ok(())
    }

    /// A write to a pipe succeeds even if the reader, such as `head`, leaves without reading it.
    async fn watch_reader(&self) -> io::Result<()> {
        let pipe = pipe::Sender::from_file_unchecked(self.0.try_clone()?)?;
        let (start, mut left) = (Instant::now(), false);
        while rustix::io::ioctl_fionread(&self.0)? > 0 && start.elapsed() < WATCH {
            if left {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
            let state = pipe.ready(Interest::WRITABLE).now_or_never().transpose()?;
            left = state.is_some_and(|state| state.is_write_closed());
        }
        Ok(())
    }
}
