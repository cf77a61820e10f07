//! The second pass: what each name means, across all files.

pub(crate) mod catalog;
pub(crate) mod effect;
pub(crate) mod errors;
mod library;
mod lookup;
pub(crate) mod scope;
pub(crate) mod signature;
pub(crate) mod tables;
mod type_names;
pub(crate) mod types;

use crate::read::script::Unit;
use crate::syntax::Tree;

/// A parsed unit, and its place among all.
pub(crate) struct Source {
    pub unit: Unit,
    pub tree: Tree,
    pub index: usize,
    /// The number of the script that it is in, or that runs its file.
    pub script: usize,
    pub origin: Origin,
    /// It is in PostgreSQL's dialect.
    pub is_native: bool,
}

impl Source {
    pub fn parsed(unit: Unit, index: usize, script: usize, origin: Origin) -> Self {
        Self {
            tree: crate::parse::parse(&unit),
            is_native: unit.from_ora2pg || unit.code.has("plpgsql"),
            unit,
            index,
            script,
            origin,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It is converted.
    Input,
    /// It is only read for what it defines.
    Context,
    /// It describes something of Oracle's own.
    Library,
}
