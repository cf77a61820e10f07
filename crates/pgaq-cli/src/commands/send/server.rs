//! Enqueues the batches on a server, and finds the line that it refuses.

use anyhow::{Context, Result};
use serde_json::json;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Transaction};

use super::options::{JobOptions, Properties};
use super::{Args, Tally, UNSENT};
use crate::failure::from_server;
use crate::input::{self, Format, Payload};
use crate::output::counted;
use crate::sql::Sql;

impl Args {
    pub(super) async fn send(&self, client: &mut Client) -> Result<Tally> {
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
