//! CSV rows as JSON objects, keyed by the header.
//!
//! Every cell stays text, and an empty one is null: `007` and `1.234` mean different things to
//! different people, so their type is left to the queue's payload type or the consumer.

use std::collections::HashSet;
use std::io::{self, Cursor, Read};

use anyhow::{Result, anyhow, bail, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};
use serde_json::{Map, Value};

use super::Payload;
use super::lines::{LONGEST, Line, too_long};
use super::typed::{Field, field_name};

const DELIMITERS: [u8; 4] = *b",;\t|";
const TITLE_REMEDY: &str = "If a title stands above the header, pass --skip-lines";

/// The rows below the header.
pub struct Rows {
    reader: Reader<Feed>,
    pub delimiter: u8,
    header: Vec<String>,
    /// Each column's key in the payload: its heading, or the field of the payload type that it means.
    keys: Vec<String>,
    header_line: u64,
    /// The header has spaces around its names, so those around cells are layout too.
    padded: bool,
}

impl Rows {
    /// Reads up to the header.
    pub fn new(
        mut lines: impl Iterator<Item = Result<Line>> + 'static,
        delimiter: Option<u8>,
        fields: &[Field],
    ) -> Result<Self> {
        let mut sample = Vec::new();
        let mut size = 0;
        while sample.len() < 50
            && size < 1 << 20
            && let Some(line) = lines.next().transpose()?
        {
            size += line.text.len();
            sample.push(line);
        }
        // Excel's way to name the delimiter.
        let declared = match sample.first().map(|line| line.text.as_bytes()) {
            Some(&[b's', b'e', b'p', b'=', declared]) => Some(declared),
            _ => None,
        };
        sample.drain(..usize::from(declared.is_some()));
        let delimiter = delimiter
            .or(declared)
            .unwrap_or_else(|| likeliest_delimiter(&sample));

        let feed = Feed::new(sample.into_iter().map(Ok).chain(lines));
        let mut rows = Self {
            reader: reader(delimiter, feed),
            delimiter,
            header: Vec::new(),
            keys: Vec::new(),
            header_line: 0,
            padded: false,
        };
        if let Some((line, names)) = rows.record()? {
            rows.header = names.iter().map(|name| name.trim().to_owned()).collect();
            let key = |heading: &String| field_name(heading, fields).to_owned();
            rows.keys = rows.header.iter().map(key).collect();
            rows.header_line = line;
            rows.padded = names.iter().skip(1).all(|name| name.starts_with(' ')) && names.len() > 1;
            rows.refuse_padded_quotes(line, &names)?;
            let mut seen = HashSet::new();
            if let Some(name) = rows
                .keys
                .iter()
                .find(|name| !name.is_empty() && !seen.insert(*name))
            {
                bail!(
                    "line {line}: the header names \"{name}\" twice. Give each column its own name"
                );
            }
        }
        Ok(rows)
    }

    /// The next record that is not blank, and the line on which it starts.
    fn record(&mut self) -> Result<Option<(u64, StringRecord)>> {
        let mut record = StringRecord::new();
        loop {
            let found = self.reader.read_record(&mut record);
            let feed = self.reader.get_mut();
            let line = feed.start_record()?;
            if !found? {
                return Ok(None);
            }
            // Every line is fed with an ending, so only an open quote carries a record to the end.
            ensure!(
                !feed.ended,
                "line {line} opens a quote that is never closed"
            );
            if record.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(Some((line, record)));
            }
        }
    }

    /// After a space, a quote is part of the cell and protects nothing.
    fn refuse_padded_quotes(&self, line: u64, cells: &StringRecord) -> Result<()> {
        let quoted = |cell: &str| cell.starts_with(' ') && cell.trim_start().starts_with('"');
        ensure!(
            !self.padded || !cells.iter().any(quoted),
            "line {line} has a space before an opening quote. Remove the spaces after the delimiters"
        );
        Ok(())
    }

    /// Each column's key. There are none if the input is empty.
    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    /// The next row's line, and its cells, of which there is one for each column that has a name.
    pub fn row(&mut self) -> Result<Option<(u64, StringRecord)>> {
        let Some((line, mut cells)) = self.record()? else {
            return Ok(None);
        };
        self.refuse_padded_quotes(line, &cells)?;
        if self.padded {
            cells.trim();
        }
        for column in 0..cells.len().max(self.header.len()) {
            let name = self.keys.get(column).filter(|name| !name.is_empty());
            match (name, cells.get(column)) {
                (Some(name), None) => bail!(
                    "line {line} has no cell for column \"{name}\" of the header on line {}",
                    self.header_line
                ),
                (None, Some(cell)) if !cell.trim().is_empty() => bail!(
                    "line {line} has a value in column {}, which the header on line {} does not name. {TITLE_REMEDY}; \
                     a cell that holds the delimiter needs quotes",
                    column + 1,
                    self.header_line
                ),
                _ => {}
            }
        }
        ensure!(
            !cells.iter().map(str::trim).eq(&self.header) || self.header.len() == 1,
            "line {line} repeats the header. Remove it"
        );
        Ok(Some((line, cells)))
    }

    fn payload(&mut self) -> Result<Option<Payload>> {
        let Some((line, cells)) = self.row()? else {
            return Ok(None);
        };
        let named = self
            .keys
            .iter()
            .zip(&cells)
            .filter(|(key, _)| !key.is_empty());
        let value = |cell: &str| {
            if cell.is_empty() {
                Value::Null
            } else {
                cell.into()
            }
        };
        let object: Map<String, Value> = named
            .map(|(key, cell)| (key.clone(), value(cell)))
            .collect();
        let json = Value::Object(object).to_string();
        Ok(Some(Payload { line, json }))
    }
}

impl Iterator for Rows {
    type Item = Result<Payload>;

    fn next(&mut self) -> Option<Self::Item> {
        self.payload().transpose()
    }
}

fn reader<R: Read>(delimiter: u8, input: R) -> Reader<R> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(input)
}

/// The delimiter that splits the most rows; of several, the one that splits the header most.
fn likeliest_delimiter(sample: &[Line]) -> u8 {
    let text: String = sample.iter().flat_map(|line| [&line.text, "\n"]).collect();
    let score = |delimiter: &u8| {
        let widths: Vec<usize> = reader(*delimiter, text.as_bytes())
            .records()
            .flatten()
            .map(|record| record.len())
            .collect();
        (
            widths.iter().filter(|width| **width > 1).count(),
            widths.first().copied(),
        )
    };
    DELIMITERS
        .into_iter()
        .rev()
        .max_by_key(score)
        .unwrap_or(b',')
}

/// Gives the parser one line at a time, and so knows which lines a record spans. The parser's own
/// positions are off after blank lines, and it has no limit on a record's size.
struct Feed {
    lines: Box<dyn Iterator<Item = Result<Line>>>,
    rest: Cursor<String>,
    first_line: Option<u64>,
    size: usize,
    ended: bool,
    fault: Option<anyhow::Error>,
}

impl Feed {
    fn new(lines: impl Iterator<Item = Result<Line>> + 'static) -> Self {
        Self {
            lines: Box::new(lines),
            rest: Cursor::default(),
            first_line: None,
            size: 0,
            ended: false,
            fault: None,
        }
    }

    /// Closes the account of the record just read, and gives its first line.
    fn start_record(&mut self) -> Result<u64> {
        self.size = 0;
        self.fault
            .take()
            .map_or(Ok(self.first_line.take().unwrap_or_default()), Err)
    }

    fn advance(&mut self) -> Result<()> {
        let Some(line) = self.lines.next().transpose()? else {
            self.ended = true;
            return Ok(());
        };
        if !line.text.is_empty() {
            self.first_line.get_or_insert(line.number);
        }
        if let Some(first) = self.first_line {
            self.size += line.text.len() + 1;
            ensure!(
                self.size <= LONGEST,
                anyhow!("{}. Is a quote left open?", too_long(first))
            );
        }
        self.rest = Cursor::new(line.text + "\n");
        Ok(())
    }
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rest.position() == self.rest.get_ref().len() as u64 {
            self.fault = self.advance().err();
        }
        self.rest.read(buffer)
    }
}
