//! `pgaq work` on a file: one message at a time, since a ring is ordered.

use std::future::pending;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pgaq_sqlite::rusqlite::{Connection, ToSql};
use pgaq_sqlite::{Edge, Message, Reader};
use serde_json::json;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::messages::LOOK_EVERY;
use super::refuse;
use crate::commands::work::program::{Delivery, Program};
use crate::commands::work::{Args, cancel_later, report};
use crate::output::Output;
use crate::shutdown;

/// The parameters of `--sql`, as on a server.
const PARAMETERS: [&str; 4] = ["$1", "$2", "$3", "$4"];

/// `None` if there was no message, and otherwise how the attempt ended.
type Attempt = pgaq_sqlite::Result<Option<Result<(), String>>>;

enum Handler {
    Statement(String),
    Program(Program, Duration),
}

pub async fn work(args: Args, edge: &Edge, output: Output) -> Result<()> {
    refuse(json!({
        "lease": args.lease.is_some(),
        "result": args.result,
        "concurrency": args.concurrency.get() > 1,
    }))?;
    let (stop, grace_over) = (shutdown::on_signal()?, CancellationToken::new());
    tokio::spawn(cancel_later(grace_over.clone(), stop.clone(), args.grace));
    // Both handlers are checked first, or a typo would kill every message.
    let handler = match &args.sql {
        Some(sql) => {
            ensure!(
                args.timeout.is_none(),
                "on a SQLite file, --timeout is only for a program"
            );
            check(edge.connection(), sql).context("--sql")?;
            Handler::Statement(sql.clone())
        }
        None => {
            let (queue, command) = (args.queue.clone(), args.command.clone());
            let program = Program::find(queue, command, Vec::new(), false, grace_over)?;
            Handler::Program(program, args.timeout.unwrap_or(Duration::MAX))
        }
    };
    let reading = read(&args, edge, &handler, &stop);
    let (processed, failed) = shutdown::unless_signalled_again(&stop, reading).await??;
    report(output, processed, failed, 0)
}

/// Gives how many messages were processed, and how many attempts failed.
async fn read(
    args: &Args,
    edge: &Edge,
    handler: &Handler,
    stop: &CancellationToken,
) -> Result<(u64, u64)> {
    let (mut processed, mut failed, mut reader) = (0, 0, None);
    while !stop.is_cancelled() {
        let attempt = match &mut reader {
            Some(reader) => handler.attempt(reader).await,
            // While another process reads, this one stands by.
            None => match edge.reader(&args.queue, args.consumer.as_deref()) {
                Ok(found) => {
                    reader = found;
                    if reader.is_none() {
                        sleep(LOOK_EVERY).await;
                    }
                    continue;
                }
                Err(error) => Err(error),
            },
        };
        match attempt {
            Ok(Some(Ok(()))) => processed += 1,
            Ok(Some(Err(error))) => {
                tracing::warn!(queue = args.queue, "an attempt failed: {error}");
                failed += 1;
            }
            Ok(None) if args.drain => break,
            Ok(None) => sleep(LOOK_EVERY).await,
            Err(error) if error.is_locked() => {
                tracing::warn!("{error}; waiting");
                sleep(LOOK_EVERY).await;
            }
            Err(error) if error.code() == Some("AQ004") && !args.drain => sleep(LOOK_EVERY).await,
            Err(error) => return Err(error.into()),
        }
    }
    Ok((processed, failed))
}

impl Handler {
    async fn attempt(&self, reader: &mut Reader<'_>) -> Attempt {
        let (program, limit) = match self {
            Self::Statement(sql) => {
                return reader.handle(|db, message| Ok(execute(db, sql, message)?));
            }
            Self::Program(program, limit) => (program, *limit),
        };
        let Some(message) = reader.take()? else {
            return Ok(None);
        };
        let outcome = run(program, limit, &message).await;
        // The program has acted, so a busy application must not make it act again.
        loop {
            let settled = match &outcome {
                Ok(()) => reader.finish(),
                Err(error) => reader.fail(error),
            };
            match settled {
                Err(error) if error.is_locked() => sleep(LOOK_EVERY).await,
                // An operator has moved the reader meanwhile.
                Err(error) if error.code() == Some("AQ202") => return Ok(Some(outcome)),
                settled => return settled.map(|()| Some(outcome)),
            }
        }
    }
}

async fn run(program: &Program, limit: Duration, message: &Message) -> Result<(), String> {
    let headers = message.headers.as_deref().map(serde_json::from_str);
    let headers = headers
        .transpose()
        .map_err(|error| format!("the headers: {error}"))?;
    let delivery = Delivery {
        id: message.position,
        attempt: message.attempt,
        priority: 0,
        payload: &message.payload,
        is_json: message.is_json,
        headers: &headers.unwrap_or_default(),
        correlation: message.correlation.as_deref(),
        key: None,
    };
    let ending = timeout(limit, program.run(&delivery, pending::<()>())).await;
    let ending = ending.map_err(|_| format!("timed out after {limit:?}"))?;
    ending.map(drop).map_err(|failure| failure.text)
}

fn check(db: &Connection, sql: &str) -> Result<()> {
    let statement = db.prepare(sql)?;
    ensure!(
        !statement.readonly(),
        "the statement writes nothing, so messages would vanish"
    );
    let is_known = |index| {
        statement
            .parameter_name(index)
            .is_some_and(|it| PARAMETERS.contains(&it))
    };
    ensure!(
        (1..=statement.parameter_count()).all(is_known),
        "the parameters are $1 (payload), $2 (position), $3 (attempt) and $4 (headers)"
    );
    Ok(())
}

fn execute(db: &Connection, sql: &str, message: &Message) -> pgaq_sqlite::rusqlite::Result<()> {
    let mut statement = db.prepare_cached(sql)?;
    let payload = message.payload_sql();
    let values: [&dyn ToSql; 4] = [
        &payload,
        &message.position,
        &message.attempt,
        &message.headers,
    ];
    for (name, value) in PARAMETERS.into_iter().zip(values) {
        if let Some(index) = statement.parameter_index(name)? {
            statement.raw_bind_parameter(index, value)?;
        }
    }
    // With RETURNING it has rows, and has done its work by the first.
    statement.raw_query().next().map(drop)
}
