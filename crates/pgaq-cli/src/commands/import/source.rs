//! The rows of an export, from a file or from a table.

use std::rc::Rc;

use anyhow::Result;
use csv::StringRecord;

use super::file::FileRows;
use super::table::TableRows;

/// A row, and the names of its columns in lower case.
pub struct Cells {
    pub columns: Rc<[String]>,
    pub values: StringRecord,
}

impl Cells {
    /// `None` if there is no such column.
    pub fn get(&self, column: &str) -> Option<&str> {
        (self.values).get(self.columns.iter().position(|name| name == column)?)
    }
}

pub enum Source {
    File(Box<FileRows>),
    Table(TableRows),
}

impl Source {
    pub fn unit(&self) -> &'static str {
        match self {
            Self::File(_) => "line",
            Self::Table(_) => "row",
        }
    }

    /// The next row, and its place.
    pub async fn next(&mut self) -> Result<Option<(u64, Cells)>> {
        match self {
            Self::File(rows) => rows.next(),
            Self::Table(rows) => rows.next().await,
        }
    }
}
