//! `pgaq receive` and `pgaq browse`.

use std::io;

use anyhow::{Context as _, Result};
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::commands::words;
use crate::context::Context;
use crate::output::{counted, json_line, progress};
use crate::sink::Sink;
use crate::sql::Sql;

/// The most messages that one transaction takes, and so the most that a failed write repeats.
const BATCH: u64 = 100;

/// Which messages.
#[derive(Debug, clap::Args, Serialize)]
pub struct Selection {
    /// The queue or ring
    pub queue: String,
    /// The subscriber, on a queue with several consumers
    #[arg(short, long, value_name = "NAME")]
    pub consumer: Option<String>,
    /// Only the message with this id
    #[arg(long)]
    pub id: Option<i64>,
    /// Only messages whose correlation is LIKE this
    #[arg(long, value_name = "PATTERN")]
    pub correlation: Option<String>,
    /// Only messages for which this SQL over payload, headers, priority and correlation is true
    #[arg(long, value_name = "SQL")]
    pub condition: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Receive {
    #[command(flatten)]
    pub selection: Selection,
    /// Take up to this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    pub count: u64,
    /// Take messages until none is ready
    #[arg(long, conflicts_with = "count")]
    pub all: bool,
    /// When none is ready, wait this long for one
    #[arg(long, value_name = "INTERVAL")]
    pub wait: Option<String>,
}

impl Receive {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let mut client = cx.connect().await?;
        let queue = &self.selection.queue;
        // A held message can be given back with no attempt charged; a ring has only the rollback.
        let ring = "select from pgaq.queues where name = $1 and kind = 'ring'";
        let holds = client.select(ring, &[json!(queue)]).await?.0.is_empty();
        let mut out = Sink::stdout()?;
        let bar = if self.all && !out.is_terminal() {
            progress(None)
        } else {
            ProgressBar::hidden()
        };
        let wanted = if self.all { u64::MAX } else { self.count };
        let mut request = json!(self.selection);
        request["wait"] = json!(self.wait);

        let mut received = 0;
        while received < wanted {
            request["batch_size"] = json!(BATCH.min(wanted - received));
            let transaction = client.transaction().await?;
            let function = if holds { "hold" } else { "dequeue" };
            let (receipts, written) =
                write_batch(&transaction, function, &request, &mut out).await?;
            // Only an empty batch is the end: one of large messages comes back smaller than asked.
            if receipts.is_empty() {
                transaction.commit().await?;
                break;
            }
            if holds {
                let (settle, action) = if written.is_ok() {
                    ("ack_batch", None)
                } else {
                    ("nack_batch", Some("snooze"))
                };
                transaction
                    .call(
                        settle,
                        json!({ "queue": queue, "receipts": receipts, "action": action }),
                    )
                    .await?;
            }
            if holds || written.is_ok() {
                transaction.commit().await?;
            }
            written.with_context(|| {
                format!(
                    "cannot write after {}; the rest stay in \"{queue}\"",
                    counted(received, "message")
                )
            })?;
            received += receipts.len() as u64;
            bar.set_message(counted(received, "message"));
        }
        drop(bar);
        if received == 0 {
            words::none_ready(queue);
        }
        Ok(())
    }
}

/// Takes a batch, and writes each message as it arrives. Gives the receipts, and whether all was
/// written: after a write has failed, the remaining receipts are still needed to give them back.
async fn write_batch(
    transaction: &impl Sql,
    function: &str,
    request: &Value,
    out: &mut Sink,
) -> Result<(Vec<Option<String>>, io::Result<()>)> {
    let mut receipts = Vec::new();
    let mut written = Ok(());
    let write = |message: &str| {
        let mut line = json_line(message);
        receipts.push(take_receipt(&mut line)?);
        if written.is_ok() {
            written = out.write(&line);
        }
        Ok(())
    };
    transaction.take_each(function, request, write).await?;
    if written.is_ok() && !receipts.is_empty() {
        written = out.confirm().await;
    }
    Ok((receipts, written))
}

/// Cuts the receipt out of the text, which is otherwise printed as the server wrote it.
fn take_receipt(message: &mut String) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Held {
        receipt: Option<String>,
    }
    let Held { receipt } = serde_json::from_str(message)?;
    let field = format!(",\"receipt\":{}", json!(receipt));
    if let Some(start) = message.rfind(&field) {
        message.replace_range(start..start + field.len(), "");
    }
    Ok(receipt)
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Browse {
    #[command(flatten)]
    #[serde(flatten)]
    selection: Selection,
    /// Show up to this many
    #[arg(short = 'n', long = "count", value_name = "N", default_value_t = 20)]
    batch_size: i32,
    /// Start after the message with this id
    #[arg(long, value_name = "ID")]
    after: Option<i64>,
}

impl Browse {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let client = cx.connect().await?;
        let columns = [
            "id",
            "priority",
            "attempt",
            "enqueued_at",
            "correlation",
            "key",
            "payload",
            "bytes",
        ];
        let mut listing = cx.output.listing(&columns);
        let mut request = json!(self);

        // A page of large messages comes back smaller than asked, so only an empty one is the end.
        loop {
            let mut last = None;
            let show = |message: &str| {
                last = Some(serde_json::from_str(message)?);
                listing.add(message)
            };
            client.call_each("browse", &request, show).await?;
            let wanted = self.batch_size - i32::try_from(listing.count())?;
            let Some(Place { id, priority }) = last.filter(|_| wanted > 0) else {
                return listing.finish();
            };
            request["batch_size"] = json!(wanted);
            request["after"] = json!(id);
            request["after_priority"] = json!(priority);
        }
    }
}

/// Where a message stands in the dequeue order.
#[derive(Deserialize)]
struct Place {
    id: i64,
    priority: Option<i32>,
}
