//! One row of `AQ$<queue table>`, checked, as a `sys.exported_message`.

use std::fmt::Display;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;

use super::payload::{Shape, hex_digits};
use super::queues::Queues;
use super::source::Cells;
use super::times::Times;

const MSGID_DIGITS: usize = 32;
const DELAY: [&str; 2] = ["delay_timestamp", "delay"];

/// What the counts are kept by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group {
    pub queue: String,
    pub consumer: Option<String>,
    pub address: Option<String>,
    pub state: &'static str,
}

pub struct Exported<'q> {
    /// The queue that it was enqueued to.
    pub home: &'q str,
    pub group: Group,
    pub enqueued_at: Timestamp,
    pub literal: String,
}

/// A composite value as PostgreSQL reads it, which costs it half of what JSON would.
struct Literal(String);

impl Literal {
    fn field(mut self, value: Option<impl Display>) -> Self {
        self.0.push(if self.0.is_empty() { '(' } else { ',' });
        if let Some(value) = value {
            self.0.push('"');
            for c in value.to_string().chars() {
                if matches!(c, '"' | '\\') {
                    self.0.push(c);
                }
                self.0.push(c);
            }
            self.0.push('"');
        }
        self
    }
}

struct Row<'c> {
    cells: &'c Cells,
    times: &'c Times,
}

impl<'q> Exported<'q> {
    pub fn from_cells(cells: &Cells, queues: &'q Queues, times: &Times) -> Result<Self> {
        let row = Row { cells, times };
        let shown = row.text("queue").context("QUEUE is empty")?;
        // A role needs no right on a table's own exception queue, which it then cannot see.
        let is_dead = shown.starts_with("AQ$_") || queues.named(shown)?.is_exception_queue;
        let home = match row.text("original_queue_name") {
            _ if !is_dead => queues.named(shown)?,
            Some(original) => queues.named(original)?,
            None => queues.only_source_of(queues.named(shown)?)?,
        };
        let group = Group {
            queue: shown.to_string(),
            consumer: row.text("consumer_name").map(String::from),
            address: row.text("address").map(String::from),
            state: row.state()?,
        };
        let enqueued_at =
            (row.time(["enq_timestamp", "enq_time"])?).context("ENQ_TIME is empty")?;
        Ok(Self {
            home: &home.name,
            literal: row.literal(&group, enqueued_at, is_dead, &home.payload)?,
            group,
            enqueued_at,
        })
    }
}

impl<'c> Row<'c> {
    /// The fields are in the order of `sys.exported_message`.
    fn literal(
        &self,
        group: &Group,
        enqueued_at: Timestamp,
        is_dead: bool,
        shape: &Shape,
    ) -> Result<String> {
        let (state, exception_queue) = match group.state {
            state if !is_dead => (state, self.text("exception_queue").and_then(without_owner)),
            "PROCESSED" => ("PROCESSED", None),
            _ => (
                "EXPIRED",
                Some(&*group.queue).filter(|name| !name.starts_with("AQ$_")),
            ),
        };
        ensure!(
            state != "WAIT" || DELAY.iter().any(|column| self.cells.get(column).is_some()),
            "the message waits, and the export has no column DELAY to say until when"
        );
        let (bytes, payload) = match shape {
            Shape::Bytes => (self.user_data(shape)?, None),
            _ => (None, self.user_data(shape)?),
        };
        let literal = Literal(String::with_capacity(
            self.cells.values.as_slice().len() * 2,
        ))
        .field(Some(self.msgid("msg_id")?.context("MSG_ID is empty")?))
        .field(group.consumer.as_ref())
        .field(group.address.as_ref())
        .field(Some(state))
        .field(self.text("expiration_reason"))
        .field(self.text("corr_id"))
        .field(self.number("msg_priority")?)
        .field(
            self.number("retry_count")?
                .map(|count| count.clamp(0, i32::MAX - 2)),
        )
        .field(Some(enqueued_at))
        .field(self.time(DELAY)?)
        .field(self.time(["deq_timestamp", "deq_time"])?)
        .field(self.number("expiration")?.filter(|&seconds| seconds >= 0))
        .field(self.text("enq_txn_id"))
        .field(exception_queue)
        .field(self.text("sender_name"))
        .field(self.text("sender_address"))
        .field(self.msgid("original_msgid")?)
        .field(payload)
        .field(bytes);
        Ok(literal.0 + ")")
    }

    /// SQL Developer can write `(null)` for a null.
    fn text(&self, column: &str) -> Option<&'c str> {
        (self.cells.get(column)).filter(|text| !["", "(null)"].contains(text))
    }

    fn state(&self) -> Result<&'static str> {
        let state = self.text("msg_state").unwrap_or_default().to_uppercase();
        Ok(match state.trim() {
            "READY" => "READY",
            "WAIT" | "WAITING" => "WAIT",
            "PROCESSED" | "RETAINED" => "PROCESSED",
            "EXPIRED" => "EXPIRED",
            "UNDELIVERABLE" => "UNDELIVERABLE",
            other => bail!(
                "MSG_STATE is \"{other}\", and not READY, WAIT, PROCESSED, EXPIRED or \
                 UNDELIVERABLE. Buffered messages cannot be imported"
            ),
        })
    }

    fn number(&self, column: &str) -> Result<Option<i32>> {
        let parse = |text: &str| {
            // A copy in a table may have a scale.
            let whole = text
                .split_once('.')
                .filter(|(_, fraction)| fraction.trim_matches('0').is_empty());
            (whole.map_or(text, |(whole, _)| whole).trim().parse().ok()).with_context(|| {
                format!(
                    "{} is \"{text}\", which is no whole number of 32 bits",
                    column.to_uppercase()
                )
            })
        };
        self.text(column).map(parse).transpose()
    }

    fn msgid(&self, column: &str) -> Result<Option<String>> {
        let parse = |text: &str| {
            let digits = hex_digits(text).filter(|digits| digits.len() == MSGID_DIGITS);
            (digits.map(|digits| format!("\\x{digits}"))).with_context(|| {
                format!(
                    "{} is \"{text}\", and not 32 hexadecimal digits",
                    column.to_uppercase()
                )
            })
        };
        self.text(column).map(parse).transpose()
    }

    /// The first of `columns` that has a value.
    fn time(&self, columns: [&str; 2]) -> Result<Option<Timestamp>> {
        let found = (columns.iter()).find_map(|column| Some((column, self.text(column)?)));
        let parse = |(column, text): (&&str, &str)| {
            (self.times.moment(text.trim())).with_context(|| column.to_uppercase())
        };
        found.map(parse).transpose()
    }

    fn user_data(&self, shape: &Shape) -> Result<Option<String>> {
        ensure!(
            self.cells.get("user_data").is_some(),
            "there is no column USER_DATA"
        );
        // Oracle's tools cut a long value off without a word. Its LENGTH counts as UTF-16 does.
        if let Some(wanted) = self.number("user_data_length")? {
            let text = self.text("user_data").unwrap_or_default();
            let found = text.encode_utf16().count();
            ensure!(
                found as i64 >= wanted.into(),
                "USER_DATA has {found} of its {wanted} characters. Export it with SET \
                 LONG 2000000000"
            );
        }
        let read = |cell| shape.read(cell, self.times).context("USER_DATA");
        self.text("user_data").map(read).transpose()
    }
}

fn without_owner(name: &str) -> Option<&str> {
    name.rsplit('.').next().map(|name| name.trim_matches('"'))
}
