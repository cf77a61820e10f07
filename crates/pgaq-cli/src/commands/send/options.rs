//! What can be said about the messages.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;

use crate::input::{self, Payload};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The queue or ring
    pub queue: String,
    /// Read this file [default: standard input]
    #[arg(short, long)]
    pub file: Option<PathBuf>,
    /// The name of this feeder: messages that it has sent before, by their number, are left out
    #[arg(long, value_name = "NAME")]
    pub source: Option<String>,
    /// The feeder's number for the first message of this input
    #[arg(long, value_name = "N", default_value_t = 1, requires = "source")]
    pub source_seq: i64,
    /// Wait this long for room in a full ring
    #[arg(long, value_name = "INTERVAL", default_value = "0")]
    pub wait: String,
    #[command(flatten)]
    pub properties: Properties,
    #[command(flatten)]
    pub job: JobOptions,
    #[command(flatten)]
    pub input: input::Options,
}

/// The fields of `pgaq.new_message`, and where to find those that differ by message.
#[derive(Debug, clap::Args, Serialize)]
#[command(next_help_heading = "Properties of every message")]
pub struct Properties {
    /// Smaller goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub priority: Option<i32>,
    /// Not ready before this has passed, as in `30s` or `2 hours`
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    pub delay: Option<String>,
    /// Dead if still there this long after it became ready
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    pub expiration: Option<String>,
    /// A label to find it by
    #[arg(long, value_name = "TEXT")]
    pub correlation: Option<String>,
    /// A JSON object
    #[arg(long, value_name = "JSON", value_parser = |text: &str| text.parse::<Value>())]
    pub headers: Option<Value>,
    /// Send to this consumer, in place of the subscribers (repeatable)
    #[arg(long = "recipient", value_name = "NAME")]
    pub recipients: Option<Vec<String>>,
    /// Messages with one key are handled one at a time, in order
    #[arg(long)]
    pub key: Option<String>,
    /// Take the key from this field of each payload
    #[arg(long, value_name = "FIELD", conflicts_with = "key")]
    pub key_field: Option<String>,
    /// Leave the message out if this key was sent within the queue's window
    #[arg(long, value_name = "KEY")]
    pub dedup_key: Option<String>,
    /// Take the de-duplication key from this field of each payload
    #[arg(long, value_name = "FIELD", conflicts_with = "dedup_key")]
    pub dedup_field: Option<String>,
    /// Not ready until these messages are processed
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    pub depends_on: Option<Vec<i64>>,
}

/// The parameters of `pgaq.make_message` that are no fields of `pgaq.new_message`.
#[derive(Debug, Default, PartialEq, clap::Args, Serialize)]
#[command(next_help_heading = "Properties of every message")]
pub struct JobOptions {
    /// Whether the messages in --depends-on must be processed, or only finished in any way [default: processed]
    #[arg(long, value_name = "OUTCOME", value_parser = ["processed", "finished"], requires = "depends_on")]
    run_after: Option<String>,
    /// Not ready before this time, as in `2030-01-31 09:00+01`
    #[arg(long, value_name = "TIME", conflicts_with = "delay")]
    run_at: Option<String>,
    /// Deliveries before it is dead [default: the queue's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_attempts: Option<i32>,
    /// Whose message it is, for a queue that is fair or limits each tenant
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
    /// Take the tenant from this field of each payload
    #[arg(long, value_name = "FIELD", conflicts_with = "tenant")]
    tenant_field: Option<String>,
    /// Keep only one message with this key waiting for its first attempt
    #[arg(long, value_name = "KEY", group = "unique")]
    unique_key: Option<String>,
    /// Take the unique key from this field of each payload
    #[arg(long, value_name = "FIELD", group = "unique")]
    unique_field: Option<String>,
    /// If a message with that key is waiting, leave the new one out, or replace the old [default: skip]
    #[arg(long, value_name = "ACTION", value_parser = ["skip", "replace"], requires = "unique")]
    on_conflict: Option<String>,
}

impl Args {
    /// Refuses options that would silently do something else than was meant.
    pub(super) fn check(&self, batch: &[Payload], before: u64) -> Result<()> {
        let Properties {
            dedup_key,
            key_field,
            dedup_field,
            ..
        } = &self.properties;
        ensure!(
            dedup_key.is_none() || before + batch.len() as u64 <= 1,
            "--dedup-key would keep only the first of several messages. Use --dedup-field"
        );
        ensure!(
            self.job.unique_key.is_none() || before + batch.len() as u64 <= 1,
            "--unique-key would keep only one of several messages. Use --unique-field"
        );
        let fields = [
            key_field,
            dedup_field,
            &self.job.tenant_field,
            &self.job.unique_field,
        ];
        for field in fields.into_iter().flatten() {
            for Payload { line, json } in batch {
                let found = json
                    .parse::<Value>()
                    .is_ok_and(|payload| !payload[field].is_null());
                ensure!(found, "line {line} has no value in field \"{field}\"");
            }
        }
        Ok(())
    }
}
