use std::collections::HashMap;

use postgres_types::Type;

use super::{Encode, Executor, NewMessage, Param, Payload, Queue, interval};
use crate::telemetry::Operation;
use crate::{Error, ErrorKind, Result};

/// Passes on the columns that `jsonb_populate_record` reads from a message's properties.
const PROPERTIES: &str = "priority => priority, delay => delay, expiration => expiration, \
    correlation => correlation, headers => headers, recipients => recipients, key => key, \
    dedup_key => dedup_key, depends_on => depends_on";

/// The same for the properties that `pgaq.new_message` lacks, and then their types.
const JOB_OPTIONS: &str = "tenant => tenant, run_at => run_at, max_attempts => max_attempts, \
    unique_key => unique_key, on_conflict => coalesce(on_conflict, 'skip'), \
    run_after => coalesce(run_after, 'processed')";
const JOB_OPTION_TYPES: &str = "tenant text, run_at timestamptz, max_attempts int, \
    unique_key text, on_conflict text, run_after text";

const NO_PROPERTIES: &str = "{}";

impl<T: Encode> Queue<T> {
    /// Adds a message, and gives its id. It exists only if the transaction commits.
    pub async fn enqueue(&self, db: impl Executor, payload: &T) -> Result<i64> {
        let id = self.enqueue_with(db, NewMessage::new(payload)).await?;
        Ok(id.expect("a message without properties is no duplicate"))
    }

    /// Adds a message with properties. Gives its id, or `None` for a duplicate.
    pub async fn enqueue_with(
        &self,
        db: impl Executor,
        message: NewMessage<'_, T>,
    ) -> Result<Option<i64>> {
        let encoded = self.encode(message.payload)?;
        let sending = Operation::send(&self.name);
        let has_job_options = message.has_job_options;
        let properties = self.properties(message, &sending.headers())?;

        // The statement is parsed at each call, so it names only what the message may have.
        let (function, payload) = encoded.argument();
        let call = format!("select pgaq.{function}($1, {payload}, wait => $4::interval");
        let record = "jsonb_populate_record(null::pgaq.new_message, $5::jsonb)";
        let sql = if has_job_options {
            format!(
                "{call}, {PROPERTIES}, {JOB_OPTIONS}) \
                 from {record}, jsonb_to_record($5::jsonb) options ({JOB_OPTION_TYPES})"
            )
        } else if properties != NO_PROPERTIES {
            format!("{call}, {PROPERTIES}) from {record}")
        } else {
            format!("{call})")
        };
        let wait = interval(self.room_wait);
        let params = [
            (&encoded.json as _, Type::TEXT),
            (&encoded.bytes as _, Type::BYTEA),
            (&wait as _, Type::TEXT),
            (&properties as _, Type::TEXT),
        ];
        let id = self.send(db, &sql, &params, &sending).await?[0];
        id.inspect(|&id| sending.set_id(id));
        Ok(id)
    }

    /// Adds up to 10,000 messages in one statement, and gives their ids in order.
    pub async fn enqueue_batch<'a>(
        &self,
        db: impl Executor,
        payloads: impl IntoIterator<Item = &'a T>,
    ) -> Result<Vec<i64>>
    where
        T: 'a,
    {
        let batch = self.batch(payloads.into_iter().map(NewMessage::new))?;
        let ids = self.put(db, batch, None).await?;
        Ok(ids.into_iter().flatten().collect())
    }

    /// Adds up to 10,000 messages, each with its own properties. A duplicate's id is `None`.
    pub async fn enqueue_messages<'a>(
        &self,
        db: impl Executor,
        messages: impl IntoIterator<Item = NewMessage<'a, T>>,
    ) -> Result<Vec<Option<i64>>>
    where
        T: 'a,
    {
        self.put(db, self.batch(messages)?, None).await
    }

    /// As [`enqueue_messages`](Self::enqueue_messages), for a source that numbers its messages from
    /// `first_seq` on. Those that the queue has had from this source are duplicates.
    pub async fn feed<'a>(
        &self,
        db: impl Executor,
        source: &str,
        first_seq: i64,
        messages: impl IntoIterator<Item = NewMessage<'a, T>>,
    ) -> Result<Vec<Option<i64>>>
    where
        T: 'a,
    {
        (self.put(db, self.batch(messages)?, Some((source, first_seq)))).await
    }

    async fn put(
        &self,
        db: impl Executor,
        batch: Batch,
        source: Option<(&str, i64)>,
    ) -> Result<Vec<Option<i64>>> {
        let plain = batch.json.iter().all(Option::is_some)
            && batch.properties.iter().all(|text| text == NO_PROPERTIES);
        let rows =
            "unnest($2::jsonb[], $3, $4::jsonb[]) with ordinality m (payload, bytes, properties)";
        let (function, messages) = if plain {
            ("enqueue_batch", "$2::jsonb[]".to_owned())
        } else if batch.has_job_options {
            let messages = format!(
                "array(select pgaq.make_message(m.payload, m.bytes, {PROPERTIES}, {JOB_OPTIONS}) \
                 from {rows}, jsonb_populate_record(null::pgaq.new_message, properties), \
                 jsonb_to_record(properties) options ({JOB_OPTION_TYPES}) order by ordinality)"
            );
            ("enqueue_messages", messages)
        } else {
            let message = "jsonb_populate_record(pgaq.make_message(payload, bytes), properties)";
            (
                "enqueue_messages",
                format!("array(select {message} from {rows})"),
            )
        };
        let sql = format!(
            "select pgaq.{function}($1, {messages}, source => $5, source_seq => $6, wait => $7::interval)"
        );
        let ((source, source_seq), wait) = (source.unzip(), interval(self.room_wait));
        let params = [
            (&batch.json as _, Type::TEXT_ARRAY),
            (&batch.bytes as _, Type::BYTEA_ARRAY),
            (&batch.properties as _, Type::TEXT_ARRAY),
            (&source as _, Type::TEXT),
            (&source_seq as _, Type::INT8),
            (&wait as _, Type::TEXT),
        ];
        batch.sending.set_count(batch.json.len());
        self.send(db, &sql, &params, &batch.sending).await
    }

    async fn send(
        &self,
        db: impl Executor,
        sql: &str,
        params: &[Param<'_>],
        sending: &Operation,
    ) -> Result<Vec<Option<i64>>> {
        let rows = (self.call(db, sql, params).await)
            .inspect_err(|error| sending.fail(error.sqlstate(), &error.to_string()))?;
        rows.iter().map(|row| row.get(0, &Type::INT8)).collect()
    }

    fn batch<'a>(&self, messages: impl IntoIterator<Item = NewMessage<'a, T>>) -> Result<Batch>
    where
        T: 'a,
    {
        let mut batch = Batch {
            json: Vec::new(),
            bytes: Vec::new(),
            properties: Vec::new(),
            has_job_options: false,
            sending: Operation::send(&self.name),
        };
        let trace = batch.sending.headers();
        for message in messages {
            let Encoded { json, bytes } = self.encode(message.payload)?;
            batch.json.push(json);
            batch.bytes.push(bytes);
            batch.has_job_options |= message.has_job_options;
            batch.properties.push(self.properties(message, &trace)?);
        }
        Ok(batch)
    }

    fn encode(&self, payload: &T) -> Result<Encoded> {
        let (json, bytes) = match payload.encode()? {
            Payload::Json(json) => (Some(String::from(Box::<str>::from(json))), None),
            Payload::Bytes(bytes) => (None, Some(bytes)),
        };
        if json.as_deref().is_some_and(has_nul) {
            return Err(self.refuse_nul(ErrorKind::Payload, "the payload"));
        }
        Ok(Encoded { json, bytes })
    }

    /// A trace context that the caller has set wins over the current one.
    fn properties(
        &self,
        mut message: NewMessage<T>,
        trace: &HashMap<String, String>,
    ) -> Result<String> {
        if message.properties["headers"]["traceparent"].is_null() {
            for (name, value) in trace {
                message = message.header(name, value.as_str());
            }
        }
        let json = message.properties.to_string();
        if has_nul(&json) {
            return Err(self.refuse_nul(ErrorKind::InvalidArgument, "a header or a property"));
        }
        Ok(json)
    }
}

impl<T> Queue<T> {
    /// The server would only say "unsupported Unicode escape sequence".
    pub(super) fn refuse_nul(&self, kind: ErrorKind, part: &str) -> Error {
        let name = &self.name;
        let text =
            format!(r#"queue "{name}": {part} has a NUL character, which jsonb cannot hold"#);
        Error::new(kind, text).with_hint("Remove it, or send the text on a queue of bytea.")
    }
}

/// One of the two is set.
struct Encoded {
    json: Option<String>,
    bytes: Option<Vec<u8>>,
}

impl Encoded {
    /// The function that takes this payload, and the parameter that carries it.
    fn argument(&self) -> (&'static str, &'static str) {
        match self.json {
            Some(_) => ("enqueue", "$2::jsonb"),
            None => ("enqueue_bytes", "$3"),
        }
    }
}

struct Batch {
    json: Vec<Option<String>>,
    bytes: Vec<Option<Vec<u8>>>,
    properties: Vec<String>,
    has_job_options: bool,
    sending: Operation,
}

pub(super) fn has_nul(json: &str) -> bool {
    json.contains(r"\u0000") && json.replace(r"\\", "").contains(r"\u0000")
}
