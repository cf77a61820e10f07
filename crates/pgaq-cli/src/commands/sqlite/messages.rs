//! `pgaq send`, `pgaq receive` and `pgaq dead` on a file.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use pgaq::Payload;
use pgaq_sqlite::rusqlite::params;
use pgaq_sqlite::rusqlite::types::ValueRef;
use pgaq_sqlite::{Edge, Message, Properties, enqueue_with};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::refuse;
use super::rows::{put, select};
use crate::commands::send::{Tally, UNSENT};
use crate::commands::work::duration;
use crate::commands::{dead, receive, send, words};
use crate::input::Format;
use crate::output::{Output, counted, json_line};
use crate::sink::Sink;

/// The most messages that a failed write repeats.
const RECEIVE_BATCH: u64 = 100;
/// SQLite has no notifications.
pub const LOOK_EVERY: Duration = Duration::from_millis(100);

pub async fn send(args: send::Args, edge: &Edge, output: Output) -> Result<()> {
    let mut properties = json!(args.properties);
    let (headers, correlation) = (
        properties["headers"].take(),
        properties["correlation"].take(),
    );
    refuse(properties)?;
    refuse(json!(args.job))?;
    refuse(json!({ "wait": args.wait != "0" }))?;
    let headers = (!headers.is_null()).then(|| headers.to_string());

    // All is read first, so that slow input does not keep the application from its file.
    let format = args.input.format(args.file.as_deref());
    let payloads = read_input(&args, format, edge.capacity(&args.queue)?).await?;
    let transaction = edge.write()?;
    let mut tally = Tally::default();
    for (before, input) in (0..).zip(payloads) {
        let payload = match format {
            Format::Bytes => {
                let literal: String = serde_json::from_str(&input.json)?;
                Payload::Bytes(hex::decode(literal.trim_start_matches("\\x"))?)
            }
            _ => Payload::Json(RawValue::from_string(input.json)?),
        };
        let properties = Properties {
            headers: headers.as_deref(),
            correlation: correlation.as_str(),
            source: (args.source.as_deref()).zip(Some(args.source_seq.saturating_add(before))),
        };
        let is_new = enqueue_with(&transaction, &args.queue, &payload, properties);
        match is_new.with_context(|| format!("{UNSENT}: line {}", input.line))? {
            true => tally.sent += 1,
            false => tally.duplicates += 1,
        }
    }
    transaction
        .commit()
        .map_err(pgaq_sqlite::Error::from)
        .context(UNSENT)?;
    args.report(output, &tally)
}

async fn read_input(
    args: &send::Args,
    format: Format,
    capacity: i64,
) -> Result<Vec<crate::input::Payload>> {
    let (mut batches, _bar) = args.read(format, Vec::new())?;
    let mut payloads = Vec::new();
    while let Some(batch) = batches.recv().await {
        payloads.extend(batch.context(UNSENT)?);
        // A feeder's input may be mostly messages that it has sent before.
        ensure!(
            args.source.is_some() || payloads.len() as i64 <= capacity,
            "{UNSENT}: the input has more messages than the ring's capacity of {capacity} [AQ201]"
        );
    }
    Ok(payloads)
}

pub async fn receive(args: receive::Receive, edge: &Edge) -> Result<()> {
    let it = &args.selection;
    refuse(json!({ "id": it.id, "correlation": it.correlation, "condition": it.condition }))?;
    let wait = args
        .wait
        .as_deref()
        .filter(|wait| *wait != "0")
        .map(duration);
    let wait = wait.transpose().map_err(|why| anyhow!("--wait: {why}"))?;
    let reader = edge.reader(&it.queue, it.consumer.as_deref())?;
    let reader = reader.context("another process is reading for that consumer")?;

    let mut out = Sink::stdout()?;
    let wanted = if args.all { u64::MAX } else { args.count };
    let (mut received, mut idle_since) = (0, Instant::now());
    while received < wanted {
        let batch = reader.peek(RECEIVE_BATCH.min(wanted - received) as u32)?;
        let (Some(first), Some(last)) = (batch.first(), batch.last()) else {
            if idle_since.elapsed() >= wait.unwrap_or_default() {
                break;
            }
            tokio::time::sleep(LOOK_EVERY).await;
            continue;
        };
        let stay = || {
            format!(
                "cannot go on after {}; the rest stay",
                counted(received, "message")
            )
        };
        out.write(&batch.iter().map(line).collect::<String>())
            .with_context(stay)?;
        out.confirm().await.with_context(stay)?;
        reader
            .pass(first.position, last.position)
            .with_context(stay)?;
        (received, idle_since) = (received + batch.len() as u64, Instant::now());
    }
    if received == 0 {
        words::none_ready(&it.queue);
    }
    Ok(())
}

fn line(message: &Message) -> String {
    let mut object = Map::new();
    let fields = [
        ("id", ValueRef::Integer(message.position)),
        ("payload", message.payload_sql()),
        ("attempt", ValueRef::Integer(message.attempt.into())),
        ("correlation", message.correlation.as_deref().into()),
        ("headers", message.headers.as_deref().into()),
        ("enqueued_at", message.enqueued_at.as_str().into()),
    ];
    for (name, value) in fields {
        put(&mut object, name, value);
    }
    json_line(&Value::Object(object).to_string())
}

pub fn dead(command: dead::Command, edge: &Edge, output: Output) -> Result<()> {
    let (dead::Command::List { filter, .. } | dead::Command::Redrive(filter)) = &command;
    refuse(json!({
        "consumer": filter.consumer,
        "reason": filter.reason,
        "error_like": filter.error_like,
        "correlation": filter.correlation,
    }))?;
    let (queue, ids) = (&filter.queue, &filter.ids);
    let dead::Command::List { count, .. } = command else {
        let redriven = edge.redrive(queue, ids.as_deref())?;
        return dead::report_redrive(output, queue, redriven as u64);
    };
    edge.capacity(queue)?;
    let query = "select * from pgaq_dead_letters
                 where queue = ?1 and (?2 = 'null' or id in (select value from json_each(?2)))
                 order by id limit coalesce(?3, -1)";
    let letters = select(edge, query, params![queue, json!(ids).to_string(), count])?;
    output.table(&letters, dead::COLUMNS)
}
