//! What a command prints: data on standard output, as tables or JSON, and all else on standard error.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Map, Value};

use crate::sql::Rows;

/// A table cuts a longer payload short; `--json` never does.
const PAYLOAD_WIDTH: usize = 120;

/// The form in which data is printed.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Output {
    /// Print one JSON object a line, with every field, in place of a table
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
}

impl Output {
    /// Prints rows: for people, a table of those `columns` that some row fills (none named: of all).
    pub fn table(self, rows: &Rows, columns: &[&str]) -> Result<()> {
        let mut listing = self.listing(columns);
        for row in &rows.0 {
            listing.add(row)?;
        }
        listing.finish()
    }

    /// As [`table`](Self::table), for rows that come one at a time.
    pub fn listing(self, columns: &[&str]) -> Listing {
        Listing {
            json: self.json,
            columns: columns.iter().map(|name| (*name).to_owned()).collect(),
            cells: Vec::new(),
            count: 0,
        }
    }

    /// Prints rows that are too wide for a table: for people, a field a line.
    pub fn records(self, rows: &Rows) -> Result<()> {
        if self.json {
            return print(&json_lines(&rows.0));
        }
        for record in rows.all::<Map<String, Value>>()? {
            let mut table = blank_table();
            for (name, value) in record.iter().filter(|(_, value)| !value.is_null()) {
                table.add_row([name.clone(), cell(name, value)]);
            }
            print(&format!("{}\n\n", table.trim_fmt()))?;
        }
        Ok(())
    }

    /// Says what was done: in words for people, as `figures` for programs.
    pub fn outcome(self, words: impl Display, figures: Value) -> Result<()> {
        if self.json {
            return print(&json_lines(&[figures.to_string()]));
        }
        note(words);
        Ok(())
    }
}

/// Rows on their way out. JSON is printed at once. A table needs all its rows first, but keeps only
/// what it will show of each. So a listing of large messages never has many of them in memory.
pub struct Listing {
    json: bool,
    columns: Vec<String>,
    cells: Vec<Vec<Option<Cell>>>,
    count: usize,
}

/// A value that is not null, as a table shows it.
struct Cell {
    text: String,
    is_number: bool,
}

impl Listing {
    /// Takes a row, as the JSON text of an object.
    pub fn add(&mut self, row: &str) -> Result<()> {
        self.count += 1;
        if self.json {
            return print(&json_line(row));
        }
        let row: Map<String, Value> = serde_json::from_str(row)?;
        if self.columns.is_empty() {
            self.columns = row.keys().cloned().collect();
        }
        let cells = self.columns.iter().map(|name| {
            let value = row.get(name).filter(|value| !value.is_null())?;
            Some(Cell {
                text: cell(name, value),
                is_number: value.is_number(),
            })
        });
        self.cells.push(cells.collect());
        Ok(())
    }

    /// How many rows it has been given.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Prints the table, if there is to be one.
    pub fn finish(self) -> Result<()> {
        if self.json {
            return Ok(());
        } else if self.count == 0 {
            note("None.");
            return Ok(());
        }
        print(&format!("{}\n", self.tabulate()))
    }

    /// Lays out the columns that some row fills.
    fn tabulate(&self) -> String {
        let cells_of = |column: usize| self.cells.iter().map(move |row| row[column].as_ref());
        let filled: Vec<usize> = (0..self.columns.len())
            .filter(|column| cells_of(*column).any(|cell| cell.is_some()))
            .collect();

        let mut table = blank_table();
        let heading = |column: &usize| self.columns[*column].replace('_', " ").to_uppercase();
        table.set_header(filled.iter().map(heading));
        for row in &self.cells {
            let text = |column: &usize| row[*column].as_ref().map_or("", |cell| &cell.text);
            table.add_row(filled.iter().map(text));
        }
        for (shown, column) in table.column_iter_mut().zip(filled) {
            if cells_of(column).all(|cell| cell.is_some_and(|cell| cell.is_number)) {
                shown.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }
}

fn blank_table() -> Table {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic);
    table
}

fn cell(column: &str, value: &Value) -> String {
    let mut text = match value {
        Value::Null => String::new(),
        Value::String(text) if column.ends_with("_at") => {
            text.parse().map_or_else(|_| text.clone(), local_time)
        }
        Value::String(text) if column != "payload" => text.clone(),
        Value::Bool(yes) if column != "payload" => if *yes { "yes" } else { "no" }.to_owned(),
        other => other.to_string(),
    };
    if let ("payload" | "bytes", Some((end, _))) = (column, text.char_indices().nth(PAYLOAD_WIDTH))
    {
        text.replace_range(end.., "…");
    }
    inert(&text)
}

fn local_time(at: jiff::Timestamp) -> String {
    at.to_zoned(jiff::tz::TimeZone::system())
        .strftime("%F %T")
        .to_string()
}

/// Spells out the characters that would steer a terminal or reorder a line, as JSON would.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len() + "\n".len());
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            c if c.is_control()
                || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') =>
            {
                let _ = write!(shown, "\\u{:04x}", u32::from(c));
            }
            c => shown.push(c),
        }
    }
    shown
}

/// A one-line JSON text as a line of JSON Lines. Control characters occur only inside its strings,
/// where the escapes of [`inert`] mean the same.
pub fn json_line(row: &str) -> String {
    inert(row) + "\n"
}

/// A [`json_line`] for each text.
pub fn json_lines(rows: &[String]) -> String {
    rows.iter().map(|row| json_line(row)).collect()
}

/// Writes to standard output. A reader that has gone, such as `head`, has seen all that it wanted.
pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a line to standard error, if anyone is there.
pub fn note(words: impl Display) {
    let _ = writeln!(io::stderr(), "{}", inert(&words.to_string()));
}

/// "1 message", "2 messages".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A bar up to `total`, or a spinner. It shows only on a terminal, and goes when dropped.
pub fn progress(total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{bar:40} {percent:>3}% {msg}, {eta} left",
        None => "{spinner} {msg}",
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(total.unwrap_or(0))
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}
