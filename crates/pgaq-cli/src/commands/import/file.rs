//! An export in CSV, with whatever Oracle's tools write around the rows.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::source::Cells;
use crate::input::{CsvRows, Line, Lines};

/// The columns without which a row says too little.
const NEEDED: [&str; 4] = ["queue", "msg_id", "msg_state", "user_data"];
const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
/// The header is looked for in this many lines, since a spool may begin with an echoed script.
const LONGEST_PREAMBLE: usize = 200;

pub struct FileRows {
    rows: CsvRows,
    columns: Rc<[String]>,
    count: u64,
    /// The sum of the lines "N rows selected", if there are any.
    selected: Rc<Cell<Option<u64>>>,
}

impl FileRows {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let input: Box<dyn Read> = match path.filter(|path| path.as_os_str() != "-") {
            Some(path) => Box::new(
                File::open(path).with_context(|| format!("cannot open {}", path.display()))?,
            ),
            None => Box::new(io::stdin()),
        };
        let (mut lines, selected) = (Lines::new(input), Rc::default());
        let start = start_of_table(&mut lines)?;
        let header = start.last().map(|line| line.text.clone());
        let lines = without_chatter(lines, header.unwrap_or_default(), Rc::clone(&selected));
        let rows = CsvRows::new(start.into_iter().map(Ok).chain(lines), None, &[])?;
        let columns: Rc<[String]> = rows.keys().iter().map(|key| key.to_lowercase()).collect();
        let is_missing =
            |name: &&&str| !columns.is_empty() && !columns.iter().any(|it| it == *name);
        if let Some(missing) = NEEDED.iter().find(is_missing) {
            bail!(
                "the header has no column {}. Save the export as CSV: in SQL*Plus with \
                 SET MARKUP CSV ON, and in SQLcl with SET SQLFORMAT CSV",
                missing.to_uppercase()
            );
        }
        Ok(Self {
            rows,
            columns,
            count: 0,
            selected,
        })
    }

    pub fn next(&mut self) -> Result<Option<(u64, Cells)>> {
        let Some((line, values)) = self.rows.row()? else {
            let (count, selected) = (self.count, self.selected.get().unwrap_or(self.count));
            ensure!(
                selected == count,
                "Oracle selected {selected} rows, and the file has {count}. Export it again"
            );
            return Ok(None);
        };
        self.count += 1;
        let columns = self.columns.clone();
        Ok(Some((line, Cells { columns, values })))
    }
}

/// Reads up to the header, and gives it with Excel's line `sep=` if that stands in front. An export
/// of no rows may have no header.
fn start_of_table(lines: &mut Lines) -> Result<Vec<Line>> {
    let (mut start, mut has_no_rows) = (Vec::new(), false);
    for line in lines.take(LONGEST_PREAMBLE) {
        let line = line?;
        let text = line.text.to_lowercase();
        refuse_oracle_error(&line)?;
        has_no_rows |= text.starts_with("no rows selected") || text.starts_with("0 rows selected");
        // An echoed query names the columns too, but in a cell with other words.
        let mut cells = text
            .split(DELIMITERS)
            .map(|cell| cell.trim_matches(['"', ' ']));
        if cells.clone().any(|cell| cell == "msg_id") && cells.all(|cell| !cell.contains(' ')) {
            start.push(line);
            return Ok(start);
        } else if text.starts_with("sep=") {
            start.push(line);
        }
    }
    ensure!(
        has_no_rows,
        "no header with the column MSG_ID was found. Export AQ$<queue table> as CSV, with headings"
    );
    Ok(Vec::new())
}

fn refuse_oracle_error(line: &Line) -> Result<()> {
    ensure!(
        !line.text.starts_with("ORA-") && !line.text.starts_with("SP2-"),
        "line {}: the export failed with {}",
        line.number,
        line.text
    );
    Ok(())
}

/// Leaves out what the tool said between the rows, and the header where it is repeated.
fn without_chatter(
    lines: Lines,
    header: String,
    selected: Rc<Cell<Option<u64>>>,
) -> impl Iterator<Item = Result<Line>> {
    let mut is_in_quotes = false;
    let mut keep = move |mut line: Line| {
        if !is_in_quotes {
            refuse_oracle_error(&line)?;
            let text = line.text.trim_end();
            if let Some(count) = rows_selected(text) {
                selected.set(Some(selected.get().unwrap_or(0) + count));
                return Ok(None);
            } else if text == header.trim_end() || text == "ERROR:" || is_chatter(text) {
                return Ok(None);
            }
        }
        is_in_quotes ^= line.text.bytes().filter(|&byte| byte == b'"').count() % 2 == 1;
        // Without SET TRIMSPOOL ON, each line is filled up with spaces.
        if !is_in_quotes {
            line.text.truncate(line.text.trim_end_matches(' ').len());
        }
        Ok(Some(line))
    };
    lines.filter_map(move |line| line.and_then(&mut keep).transpose())
}

/// The number in "1,234 rows selected."
fn rows_selected(text: &str) -> Option<u64> {
    let count = (text.strip_suffix(" rows selected.")).or(text.strip_suffix(" row selected."))?;
    count.replace([',', '.'], "").parse().ok()
}

/// A prompt, or words in any language that are not cut into cells.
fn is_chatter(text: &str) -> bool {
    text.starts_with("SQL>")
        || text.contains(' ') && !text.contains(DELIMITERS) && !text.contains('"')
}
