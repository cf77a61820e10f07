//! A program as a handler.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use pgaq::{Message, Payload};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, Command};
use tokio_util::sync::CancellationToken;

use super::group::Group;
use super::warden::Warden;

/// How much of the end of its standard error is kept with a failed attempt.
const TAIL_BYTES: usize = 2000;

/// How long its standard error is read after it has ended: a child of its own may hold that open.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// What is run for each message.
pub struct Program {
    queue: String,
    command: Vec<OsString>,
    final_statuses: Vec<i32>,
    grace_over: CancellationToken,
    warden: Warden,
}

/// A failed attempt.
pub struct Failure {
    pub text: String,
    /// Another attempt would fail too.
    pub is_final: bool,
}

impl Program {
    /// Fails if the first word of `command` is no program. Once `grace_over` is cancelled, every
    /// run is ended, and fails.
    pub fn find(
        queue: String,
        command: Vec<OsString>,
        final_statuses: Vec<i32>,
        grace_over: CancellationToken,
    ) -> Result<Self> {
        let name = command.first().context("name a command")?;
        which::which(name).ok().with_context(|| {
            format!(
                "cannot run \"{}\": no such program, or it is not executable",
                name.display()
            )
        })?;
        Ok(Self {
            queue,
            command,
            final_statuses,
            grace_over,
            warden: Warden::start().context("cannot start a second pgaq process")?,
        })
    }

    /// Runs it once. Dropping the future kills it, with all that it started.
    pub async fn run(&self, message: &Message<Payload>) -> Result<(), Failure> {
        let name = Path::new(&self.command[0]).display();
        match self.execute(message).await {
            // It may answer SIGTERM with success and yet have left its work undone.
            Ok((None, _)) => Err(Failure {
                text: format!("the worker shut down before {name} finished"),
                is_final: false,
            }),
            Ok((Some(status), _)) if status.success() => Ok(()),
            Ok((Some(status), tail)) => Err(Failure {
                text: format!(
                    "{name} ended with {status}{}{tail}",
                    if tail.is_empty() { "" } else { ": " }
                ),
                is_final: status
                    .code()
                    .is_some_and(|code| self.final_statuses.contains(&code)),
            }),
            Err(error) => Err(Failure {
                text: format!("cannot run {name}: {error}"),
                is_final: false,
            }),
        }
    }

    /// Gives its status, unless it had to be ended, and the end of its standard error.
    async fn execute(
        &self,
        message: &Message<Payload>,
    ) -> io::Result<(Option<ExitStatus>, String)> {
        let mut group = Group::spawn(self.command_for(message), &self.warden)?;
        let mut stdin = group.leader.stdin.take().expect("it is piped");
        let stderr = group.leader.stderr.take().expect("it is piped");
        let mut tail = Vec::new();
        let feed = async move {
            // A program need not read its input. JSON ends as a line does, for the shell's `read`.
            _ = stdin.write_all(message.payload.as_bytes()).await;
            if let Payload::Json(_) = message.payload {
                _ = stdin.write_all(b"\n").await;
            }
        };
        let status = {
            let mut talk = std::pin::pin!(async { tokio::join!(feed, relay(stderr, &mut tail)) });
            let mut ended = std::pin::pin!(group.wait(&self.grace_over));
            tokio::select! {
                _ = &mut talk => ended.await?,
                status = &mut ended => {
                    _ = tokio::time::timeout(LAST_WORDS, talk).await;
                    status?
                }
            }
        };
        Ok((
            status,
            String::from_utf8_lossy(&tail).trim().replace('\0', ""),
        ))
    }

    fn command_for(&self, message: &Message<Payload>) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs([
            ("PGAQ_QUEUE", self.queue.clone()),
            ("PGAQ_MESSAGE_ID", message.id.to_string()),
            ("PGAQ_ATTEMPT", message.attempt.to_string()),
            ("PGAQ_PRIORITY", message.priority.to_string()),
            ("PGAQ_HEADERS", json!(message.headers).to_string()),
            (
                "PGAQ_CORRELATION",
                message.correlation.clone().unwrap_or_default(),
            ),
            ("PGAQ_KEY", message.key.clone().unwrap_or_default()),
        ]);
        // OpenTelemetry's variables. The worker's own would put the message in the wrong trace.
        for (variable, header) in [("TRACEPARENT", "traceparent"), ("TRACESTATE", "tracestate")] {
            match message.headers.get(header).and_then(|value| value.as_str()) {
                Some(value) => command.env(variable, value),
                None => command.env_remove(variable),
            };
        }
        command.stdin(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

/// Copies a program's standard error to ours, and keeps its end.
async fn relay(mut stderr: ChildStderr, tail: &mut Vec<u8>) {
    let mut buffer = [0; 8192];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        _ = io::stderr().write_all(&buffer[..length]);
        tail.extend(&buffer[..length]);
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
}
