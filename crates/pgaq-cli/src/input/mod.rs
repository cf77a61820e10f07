//! Reads payloads from JSON Lines and CSV, one at a time, each with its line number.

mod csv;
mod lines;
mod typed;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::de::IgnoredAny;

pub use self::csv::Rows as CsvRows;
pub use self::lines::{Line, Lines};
pub use self::typed::{FIELDS, Field};

/// A payload as JSON text. It is never decoded here, so its numbers keep every digit.
#[derive(Debug)]
pub struct Payload {
    /// The line of the input on which it starts.
    pub line: u64,
    /// The JSON text.
    pub json: String,
}

/// Payloads in the order of the input. The first error ends them.
pub type Payloads = Box<dyn Iterator<Item = Result<Payload>>>;

/// A form of input.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// One JSON value a line
    Jsonl,
    /// A header row, then one message a row
    Csv,
    /// The whole input as one message, for a queue of bytea
    Bytes,
}

/// How to read the input.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Options {
    /// The form of the input [default: csv for a .csv or .tsv file, else jsonl]
    #[arg(long)]
    format: Option<Format>,
    /// What separates the cells of CSV [default: comma, semicolon, tab or bar, as the file shows]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// Leave out the first lines, such as a title above the header
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_lines: usize,
    #[command(flatten)]
    spelling: typed::Spelling,
}

impl Options {
    /// The format that was asked for, or else the one that the file's name implies.
    pub fn format(&self, file: Option<&Path>) -> Format {
        let extension = file
            .and_then(Path::extension)
            .map(|extension| extension.to_ascii_lowercase());
        let tabular = extension.is_some_and(|extension| extension == "csv" || extension == "tsv");
        self.format
            .unwrap_or(if tabular { Format::Csv } else { Format::Jsonl })
    }

    /// Starts reading. [`Format::Bytes`] gives one JSON string, which holds a bytea literal.
    pub fn read(
        &self,
        format: Format,
        fields: Vec<Field>,
        input: impl Read + 'static,
    ) -> Result<Payloads> {
        if format == Format::Bytes {
            let mut bytes = Vec::new();
            input
                .take(lines::LONGEST as u64)
                .read_to_end(&mut bytes)
                .context("cannot read the input")?;
            anyhow::ensure!(bytes.len() < lines::LONGEST, lines::too_long(1));
            let json = format!(r#""\\x{}""#, hex::encode(bytes));
            return Ok(Box::new(std::iter::once(Ok(Payload { line: 1, json }))));
        }
        let lines = Lines::new(input).skip(self.skip_lines);
        let (payloads, semicolons): (Payloads, _) = if format == Format::Csv {
            let rows = csv::Rows::new(lines, self.delimiter, &fields)?;
            let semicolons = rows.delimiter == b';';
            (Box::new(rows), semicolons)
        } else {
            (
                Box::new(lines.filter_map(|line| line.and_then(json_line).transpose())),
                false,
            )
        };
        let spelling = self.spelling;
        Ok(Box::new(payloads.map(move |payload| {
            spelling.settle(payload?, &fields, semicolons)
        })))
    }
}

fn json_line(line: lines::Line) -> Result<Option<Payload>> {
    if line.text.trim().is_empty() {
        return Ok(None);
    }
    serde_json::from_str::<IgnoredAny>(&line.text).map_err(|error| {
        let fault = error
            .to_string()
            .replace(" at line 1 column ", " at column ");
        let remedy = match error.is_eof() {
            true => "Each line must hold a whole value; `jq -c .` makes such lines, and `jq -c '.[]'` splits an array",
            false => "Each line must hold one JSON value; for CSV, pass --format csv",
        };
        anyhow!("line {} is not JSON: {fault}. {remedy}", line.number)
    })?;
    Ok(Some(Payload {
        line: line.number,
        json: line.text,
    }))
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}
