//! The checked rows, in a temporary file, each ending in a NUL.
//!
//! Memory holds only the time and the place of each.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, Result};

use super::row::{Exported, Group};

/// A batch is full when it has this many rows, or this many bytes.
const BATCH_ROWS: usize = 1000;
const BATCH_BYTES: usize = 4 << 20;

pub struct Spool {
    /// What the places of rows are: lines, or a table's rows.
    unit: &'static str,
    writer: BufWriter<File>,
    reader: BufReader<File>,
    /// The bytes written so far, and later the place of the reader.
    offset: u64,
    entries: Vec<Entry>,
    groups: Vec<Group>,
    group_numbers: HashMap<Group, u32>,
    homes: Vec<String>,
}

/// They sort by queue, then by time, and then as the export has them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    home: u32,
    microsecond: i64,
    offset: u64,
    group: u32,
}

/// Rows for one queue.
pub struct Batch {
    pub queue: String,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub place: u64,
    /// Its index in [`Spool::groups`].
    pub group: usize,
    pub literal: String,
}

impl Spool {
    pub fn new(unit: &'static str) -> Result<Self> {
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        Ok(Self {
            unit,
            reader: BufReader::new(file.try_clone()?),
            writer: BufWriter::new(file),
            offset: 0,
            entries: Vec::new(),
            groups: Vec::new(),
            group_numbers: HashMap::new(),
            homes: Vec::new(),
        })
    }

    pub fn unit(&self) -> &'static str {
        self.unit
    }

    pub fn len(&self) -> u64 {
        self.entries.len() as u64
    }

    pub fn queues(&self) -> &[String] {
        &self.homes
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub fn add(&mut self, place: u64, row: Exported) -> Result<()> {
        let group = *(self.group_numbers.entry(row.group)).or_insert_with_key(|group| {
            self.groups.push(group.clone());
            self.groups.len() as u32 - 1
        });
        let known = self.homes.iter().position(|home| home == row.home);
        let home = known.unwrap_or_else(|| {
            self.homes.push(row.home.to_owned());
            self.homes.len() - 1
        });
        self.entries.push(Entry {
            home: home as u32,
            microsecond: row.enqueued_at.as_microsecond(),
            offset: self.offset,
            group,
        });
        let line = format!("{place} {}\0", row.literal);
        self.offset += line.len() as u64;
        (self.writer.write_all(line.as_bytes())).context("cannot write the temporary file")
    }

    /// Ends the writing.
    pub fn sort(&mut self) -> Result<()> {
        (self.writer.flush()).context("cannot write the temporary file")?;
        self.reader.rewind()?;
        self.offset = 0;
        // Batches are taken from the end.
        self.entries.sort_unstable_by(|one, other| other.cmp(one));
        Ok(())
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let Some(&Entry { home, .. }) = self.entries.last() else {
            return Ok(None);
        };
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while rows.len() < BATCH_ROWS
            && bytes < BATCH_BYTES
            && let Some(entry) = self.entries.pop_if(|entry| entry.home == home)
        {
            let row = self.read(entry)?;
            bytes += row.literal.len();
            rows.push(row);
        }
        let queue = self.homes[home as usize].clone();
        Ok(Some(Batch { queue, rows }))
    }

    fn read(&mut self, entry: Entry) -> Result<Row> {
        let mut bytes = Vec::new();
        (self.reader).seek_relative(entry.offset as i64 - self.offset as i64)?;
        self.offset = entry.offset + self.reader.read_until(0, &mut bytes)? as u64;
        bytes.pop();
        let mut line = String::from_utf8(bytes)?;
        let space = line.find(' ').context("the temporary file is damaged")?;
        Ok(Row {
            literal: line.split_off(space + 1),
            place: line.trim_end().parse()?,
            group: entry.group as usize,
        })
    }
}
