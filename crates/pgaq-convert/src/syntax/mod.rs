//! The syntax tree. Each node has the span of its tokens, so the output can keep their layout.

mod definition;
mod expression;
mod plsql;
mod query;

pub(crate) use self::definition::*;
pub(crate) use self::expression::*;
pub(crate) use self::plsql::*;
pub(crate) use self::query::*;
use crate::read::code::Span;

/// An identifier, as PostgreSQL stores it.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub at: usize,
}

impl Name {
    pub fn span(&self) -> Span {
        self.at..self.at + 1
    }
}

/// A dotted name. It has at least one part.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub names: Vec<Name>,
    pub span: Span,
}

impl Path {
    pub fn last(&self) -> &str {
        self.names.last().map_or("", |name| &name.text)
    }

    /// The part in front of the last.
    pub fn qualifier(&self) -> Option<&str> {
        Some(&self.names[self.names.len().checked_sub(2)?].text)
    }

    pub fn parts(&self) -> Vec<&str> {
        self.names.iter().map(|name| &*name.text).collect()
    }

    pub fn dotted(&self) -> String {
        self.parts().join(".")
    }
}

/// A type as a declaration names it.
#[derive(Clone, Debug)]
pub(crate) struct TypeName {
    pub span: Span,
    pub path: Path,
    pub anchor: Option<Anchor>,
    /// A length, or a precision and a scale.
    pub sizes: Vec<String>,
    /// Such as `with`, `time` and `zone`.
    pub words: Vec<String>,
    /// PostgreSQL's `[]`.
    pub is_array: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    Type,
    RowType,
}
