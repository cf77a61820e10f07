//! `pgaq send`: enqueues a file in one transaction.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Transaction};

use crate::context::Context;
use crate::failure::from_server;
use crate::input::{self, Field, Format, Payload};
use crate::output::{Output, counted, progress};
use crate::sql::Sql;

/// A batch is sent when it has this many messages, or this many bytes.
const BATCH_MESSAGES: usize = 1000;
const BATCH_BYTES: usize = 4 << 20;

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

/// What became of the input.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub sent: u64,
    pub duplicates: u64,
    first_id: Option<i64>,
    last_id: Option<i64>,
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let mut client = cx.connect().await?;
        let tally = self.send(&mut client).await?;
        self.report(cx.output, &tally)
    }

    pub fn report(&self, output: Output, tally: &Tally) -> Result<()> {
        let mut words = format!(
            "Sent {} to \"{}\"",
            counted(tally.sent, "message"),
            self.queue
        );
        if let (1, Some(id)) = (tally.sent, tally.first_id) {
            words += &format!(", with id {id}");
        }
        if tally.duplicates > 0 {
            words += &format!("; left out {}", counted(tally.duplicates, "duplicate"));
        }
        output.outcome(words + ".", json!(tally))
    }

    async fn send(&self, client: &mut Client) -> Result<Tally> {
        const UNSENT: &str = "nothing was sent";
        let format = self.input.format(self.file.as_deref());
        let fields = client
            .select(input::FIELDS, &[json!(self.queue)])
            .await?
            .all()?;
        let (mut batches, bar) = self.read(format, fields)?;
        let transaction = client.transaction().await?;
        // An empty batch finds a wrong queue or option before any input is awaited or blamed.
        self.enqueue(&transaction, format, &[], 0).await?;

        let mut tally = Tally::default();
        while let Some(batch) = batches.recv().await {
            let batch = &batch.context(UNSENT)?;
            let before = tally.sent + tally.duplicates;
            self.check(batch, before).context(UNSENT)?;
            match self.enqueue(&transaction, format, batch, before).await {
                Ok(ids) => tally.add(&ids),
                Err(error) => {
                    let _ = transaction.rollback().await;
                    return Err(self
                        .blame(client, format, batch, before, error)
                        .await
                        .context(UNSENT));
                }
            }
            bar.set_message(counted(tally.sent, "message"));
        }
        transaction
            .commit()
            .await
            .context("the commit was not confirmed")?;
        Ok(tally)
    }

    /// Reads on a thread of its own, a batch ahead of the server.
    pub fn read(
        &self,
        format: Format,
        fields: Vec<Field>,
    ) -> Result<(mpsc::Receiver<Result<Vec<Payload>>>, ProgressBar)> {
        let (source, size): (Box<dyn Read + Send>, _) = match &self.file {
            Some(path) if path.as_os_str() != "-" => {
                let file =
                    File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
                let size = file.metadata()?.len();
                (Box::new(file), (size > 0).then_some(size))
            }
            _ => (Box::new(io::stdin()), None),
        };
        let typed = size.is_none() && io::IsTerminal::is_terminal(&io::stdin());
        let bar = if typed {
            ProgressBar::hidden()
        } else {
            progress(size)
        };
        let (options, source) = (self.input.clone(), bar.wrap_read(source));
        let (sender, batches) = mpsc::channel(1);
        std::thread::spawn(move || {
            let forward = || {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                for payload in options.read(format, fields, source)? {
                    let payload = payload?;
                    bytes += payload.json.len();
                    batch.push(payload);
                    if batch.len() == BATCH_MESSAGES || bytes >= BATCH_BYTES {
                        bytes = 0;
                        if sender
                            .blocking_send(Ok(std::mem::take(&mut batch)))
                            .is_err()
                        {
                            break;
                        }
                    }
                }
                Ok(batch)
            };
            let _ = sender.blocking_send(forward());
        });
        Ok((batches, bar))
    }

    /// Refuses options that would silently do something else than was meant.
    fn check(&self, batch: &[Payload], before: u64) -> Result<()> {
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

    /// The start of the SQL call, in which `m` holds the properties and `j` the job options.
    fn call(&self, format: Format) -> String {
        let Properties {
            key_field,
            dedup_key,
            dedup_field,
            depends_on,
            ..
        } = &self.properties;
        let has_job_options = self.job != JobOptions::default();
        let alike = [key_field, dedup_key, dedup_field]
            .iter()
            .all(|option| option.is_none())
            && depends_on.is_none();
        let content = match format {
            Format::Bytes => "null, (p #>> '{}')::bytea",
            _ if alike && !has_job_options => {
                return "enqueue_batch($1, $2::jsonb[], m.priority, m.delay, m.expiration,
                    m.correlation, m.headers, m.recipients, m.key"
                    .to_owned();
            }
            _ => "p, null",
        };
        let fields = format!(
            "{content}, m.priority, m.delay, m.expiration, m.correlation, m.headers, m.recipients,
             coalesce(m.key, p ->> ($3 ->> 'key_field')), coalesce(m.dedup_key, p ->> ($3 ->> 'dedup_field')),
             m.depends_on"
        );
        // The schema of release 0.1.0 serves whatever needs no job options.
        let message = match has_job_options {
            true => format!(
                "pgaq.make_message({fields}, coalesce(j.tenant, p ->> j.tenant_field), j.run_at, j.max_attempts,
                   coalesce(j.unique_key, p ->> j.unique_field), j.on_conflict, j.run_after)"
            ),
            false => format!("row({fields}, null, null, null)::pgaq.new_message"),
        };
        format!("enqueue_messages($1, array(select {message} from unnest($2::jsonb[]) p)")
    }

    /// Gives an id for each message, and none for a duplicate. `before` messages came before these.
    async fn enqueue(
        &self,
        transaction: &Transaction<'_>,
        format: Format,
        batch: &[Payload],
        before: u64,
    ) -> Result<Vec<Option<i64>>> {
        let call = self.call(format);
        let query = format!(
            "select id from jsonb_populate_record(null::pgaq.new_message, $3) m,
               jsonb_to_record($7) j (run_after text, run_at timestamptz, max_attempts int, tenant text,
                 tenant_field text, unique_key text, unique_field text, on_conflict text),
               pgaq.{call}, source => $4, source_seq => $5, wait => $6::interval) id"
        );
        let payloads: Vec<&str> = batch.iter().map(|payload| payload.json.as_str()).collect();
        let sequence = self
            .source
            .as_ref()
            .map(|_| self.source_seq.saturating_add_unsigned(before));
        let rows = transaction
            .query_typed(
                &query,
                &[
                    (&self.queue, Type::TEXT),
                    (&payloads, Type::TEXT_ARRAY),
                    (&json!(self.properties), Type::JSONB),
                    (&self.source, Type::TEXT),
                    (&sequence, Type::INT8),
                    (&self.wait, Type::TEXT),
                    (&json!(self.job), Type::JSONB),
                ],
            )
            .await?;
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    /// Finds the first message of a refused batch that the server refuses alone, by halving.
    ///
    /// A savepoint for each batch would do without the retries, but past 64 of them a transaction
    /// slows every snapshot on the server.
    async fn blame(
        &self,
        client: &mut Client,
        format: Format,
        batch: &[Payload],
        before: u64,
        error: anyhow::Error,
    ) -> anyhow::Error {
        if !is_about_a_payload(&error) {
            return error;
        }
        let mut refusal = async |part: &[Payload]| {
            let transaction = client.transaction().await.ok()?;
            self.enqueue(&transaction, format, part, before)
                .await
                .err()
                .filter(is_about_a_payload)
        };
        let mut suspects = batch;
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            suspects = if refusal(first).await.is_some() {
                first
            } else {
                second
            };
        }
        // A limit that an empty payload breaks as well was broken by an option.
        let blank = [Payload {
            line: 0,
            json: "{}".to_owned(),
        }];
        let is_limit = |error: &anyhow::Error| {
            from_server(error).is_some_and(|it| it.code().code() == "AQ007")
        };
        if refusal(&blank).await.is_some_and(|error| is_limit(&error)) {
            return error;
        }
        match (refusal(suspects).await, suspects) {
            (Some(own), [suspect]) => own.context(format!("line {}", suspect.line)),
            _ => error,
        }
    }
}

/// Bad data, a broken constraint, a limit, the wrong payload type, no recipient, a failing rule.
fn is_about_a_payload(error: &anyhow::Error) -> bool {
    let codes = ["22", "23", "54", "AQ005", "AQ007", "AQ011", "AQ017"];
    from_server(error).is_some_and(|server| {
        codes
            .iter()
            .any(|code| server.code().code().starts_with(code))
    })
}

impl Tally {
    fn add(&mut self, ids: &[Option<i64>]) {
        for id in ids {
            *(if id.is_some() {
                &mut self.sent
            } else {
                &mut self.duplicates
            }) += 1;
            self.first_id = self.first_id.or(*id);
            self.last_id = id.or(self.last_id);
        }
    }
}
