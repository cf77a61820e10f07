//! A program as a handler.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use pgaq::{Message, Payload};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdout, Command};
use tokio_util::sync::CancellationToken;

use super::group::Group;
use super::warden::Warden;

/// How much of the end of its standard error is kept with a failed attempt.
const TAIL_BYTES: usize = 2000;

/// How long its standard error is read after it has ended: a child of its own may hold that open.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// No queue stores a larger result, so no more than this is kept in memory.
const RESULT_BYTES: u64 = 16 << 20;

/// What is run for each message.
pub struct Program {
    queue: String,
    command: Vec<OsString>,
    final_statuses: Vec<i32>,
    gives_result: bool,
    grace_over: CancellationToken,
    warden: Warden,
}

/// What a program is given of a message, whichever database that is in.
pub struct Delivery<'a> {
    pub id: i64,
    pub attempt: i32,
    pub priority: i32,
    pub payload: &'a [u8],
    pub is_json: bool,
    pub headers: &'a Map<String, Value>,
    pub correlation: Option<&'a str>,
    pub key: Option<&'a str>,
}

impl<'a> From<&'a Message<Payload>> for Delivery<'a> {
    fn from(message: &'a Message<Payload>) -> Self {
        Self {
            id: message.id,
            attempt: message.attempt,
            priority: message.priority,
            payload: message.payload.as_bytes(),
            is_json: matches!(message.payload, Payload::Json(_)),
            headers: &message.headers,
            correlation: message.correlation.as_deref(),
            key: message.key.as_deref(),
        }
    }
}

/// A failed attempt.
pub struct Failure {
    pub text: String,
    /// Another attempt would fail too.
    pub is_final: bool,
}

impl From<String> for Failure {
    fn from(text: String) -> Self {
        let is_final = false;
        Self { text, is_final }
    }
}

/// How a run ended.
#[derive(Default)]
struct Ending {
    /// None if the program had to be ended.
    status: Option<ExitStatus>,
    /// Its standard output, if that is its result.
    output: Vec<u8>,
    /// The end of its standard error.
    tail: Vec<u8>,
}

impl Program {
    /// Fails if the first word of `command` is no program. Once `grace_over` is cancelled, every
    /// run is ended, and fails.
    pub fn find(
        queue: String,
        command: Vec<OsString>,
        final_statuses: Vec<i32>,
        gives_result: bool,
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
            gives_result,
            grace_over,
            warden: Warden::start().context("cannot start a second pgaq process")?,
        })
    }

    /// Runs it once, or until the job is `cancelled`, and gives its result. Dropping the future
    /// kills it, with all that it started.
    pub async fn run(
        &self,
        message: &Delivery<'_>,
        cancelled: impl Future,
    ) -> Result<Option<Box<RawValue>>, Failure> {
        let name = Path::new(&self.command[0]).display();
        let ending = (self.execute(message, cancelled).await)
            .map_err(|error| format!("cannot run {name}: {error}"))?;
        // It may answer SIGTERM with success and yet have left its work undone.
        let status = (ending.status)
            .ok_or_else(|| format!("the worker shut down before {name} finished"))?;
        if ending.output.len() as u64 > RESULT_BYTES {
            return Err(
                format!("{name} printed a result of more than {RESULT_BYTES} bytes").into(),
            );
        }
        if !status.success() {
            let tail = String::from_utf8_lossy(&ending.tail)
                .trim()
                .replace('\0', "");
            let colon = if tail.is_empty() { "" } else { ": " };
            return Err(Failure {
                text: format!("{name} ended with {status}{colon}{tail}"),
                is_final: (status.code()).is_some_and(|code| self.final_statuses.contains(&code)),
            });
        }
        if ending.output.trim_ascii().is_empty() {
            return Ok(None);
        }
        let result = serde_json::from_slice(&ending.output);
        Ok(Some(result.map_err(|error| {
            format!("what {name} printed is not JSON: {error}")
        })?))
    }

    async fn execute(&self, message: &Delivery<'_>, cancelled: impl Future) -> io::Result<Ending> {
        let mut group = Group::spawn(self.command_for(message), &self.warden)?;
        let mut stdin = group.leader.stdin.take().expect("it is piped");
        let stderr = group.leader.stderr.take().expect("it is piped");
        let stdout = group.leader.stdout.take();
        let mut ending = Ending::default();
        let cut_short = async {
            tokio::select! {
                () = self.grace_over.cancelled() => {}
                _ = cancelled => {}
            }
        };
        let feed = async move {
            // A program need not read its input. JSON ends as a line does, for the shell's `read`.
            _ = stdin.write_all(message.payload).await;
            if message.is_json {
                _ = stdin.write_all(b"\n").await;
            }
        };
        ending.status = {
            let (output, tail) = (
                collect(stdout, &mut ending.output),
                relay(stderr, &mut ending.tail),
            );
            let mut talk = std::pin::pin!(async { tokio::join!(feed, output, tail) });
            let mut ended = std::pin::pin!(group.wait(cut_short));
            tokio::select! {
                _ = &mut talk => ended.await?,
                status = &mut ended => {
                    _ = tokio::time::timeout(LAST_WORDS, talk).await;
                    status?
                }
            }
        };
        Ok(ending)
    }

    fn command_for(&self, message: &Delivery<'_>) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs([
            ("PGAQ_QUEUE", self.queue.clone()),
            ("PGAQ_MESSAGE_ID", message.id.to_string()),
            ("PGAQ_ATTEMPT", message.attempt.to_string()),
            ("PGAQ_PRIORITY", message.priority.to_string()),
            ("PGAQ_HEADERS", json!(message.headers).to_string()),
            (
                "PGAQ_CORRELATION",
                message.correlation.unwrap_or_default().to_owned(),
            ),
            ("PGAQ_KEY", message.key.unwrap_or_default().to_owned()),
        ]);
        // OpenTelemetry's variables. The worker's own would put the message in the wrong trace.
        for (variable, header) in [("TRACEPARENT", "traceparent"), ("TRACESTATE", "tracestate")] {
            match message.headers.get(header).and_then(|value| value.as_str()) {
                Some(value) => command.env(variable, value),
                None => command.env_remove(variable),
            };
        }
        command.stdin(Stdio::piped()).stderr(Stdio::piped());
        if self.gives_result {
            command.stdout(Stdio::piped());
        }
        command
    }
}

/// Reads a program's result, up to one byte past the limit.
async fn collect(stdout: Option<ChildStdout>, output: &mut Vec<u8>) {
    if let Some(stdout) = stdout {
        _ = stdout.take(RESULT_BYTES + 1).read_to_end(output).await;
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
