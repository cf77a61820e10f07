//! Rewrites one unit of PL/SQL or SQL in place.
//!
//! The first stage converts declarations, statements and expressions, and gives each statement's
//! [`Effect`]. The second, in [`guard`], uses those to keep the meaning of exception handlers.

mod binds;
mod block;
mod builtin;
mod call;
mod data_type;
mod declaration;
mod expression;
mod guard;
mod name;
mod query;
mod raise;
mod reference;
mod routine;
mod statement;

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::{Diagnostic, ORA2PG};
use crate::model::catalog::Catalog;
use crate::model::effect::{Effect, Errors};
use crate::model::types::Type;
use crate::read::code::{Code, Span};

/// What a name means inside a block.
#[derive(Clone, Debug)]
enum Local {
    Variable(Type),
    /// With its SQLSTATE.
    Exception(String),
    /// A local type, which is written out wherever it is used.
    Type(Type, String),
    Cursor(Effect),
}

/// SQL*Plus's bind variables.
pub(crate) type Binds = BTreeMap<String, Type>;

/// Converts the statement in the string of an `EXECUTE IMMEDIATE`, and says whether it is DDL.
/// Such a string is a script of its own, so the converter of scripts supplies this.
pub(crate) type Embedded = fn(&str, &mut Catalog) -> Option<(String, bool)>;

pub(crate) struct Rewriter<'a> {
    pub code: Code,
    pub catalog: &'a mut Catalog,
    pub diagnostics: Vec<Diagnostic>,
    /// What the expressions since the start of the current statement do.
    pub effect: Effect,
    /// The unit has been through ora2pg, so its types and some statements are PostgreSQL's.
    pub from_ora2pg: bool,
    binds: &'a Binds,
    embedded: Embedded,
    used_binds: BTreeSet<String>,
    scopes: Vec<BTreeMap<String, Local>>,
    /// The routine's name; empty in an anonymous block.
    routine: String,
    /// What each enclosing handler may have caught.
    caught: Vec<Errors>,
    /// Declarations that the outermost block gains.
    additions: BTreeSet<String>,
    /// The semicolons of statements that a `COMMIT` is to follow, outside any guard.
    owed_commits: BTreeSet<usize>,
    /// Inside a SQL statement, where a name may be a column.
    in_sql: bool,
    has_sql: bool,
    serial: usize,
}

impl<'a> Rewriter<'a> {
    pub fn new(code: Code, catalog: &'a mut Catalog, binds: &'a Binds, embedded: Embedded) -> Self {
        Self {
            code,
            catalog,
            diagnostics: Vec::new(),
            effect: Effect::default(),
            from_ora2pg: false,
            binds,
            embedded,
            used_binds: BTreeSet::new(),
            scopes: Vec::new(),
            routine: String::new(),
            caught: Vec::new(),
            additions: BTreeSet::new(),
            owed_commits: BTreeSet::new(),
            in_sql: false,
            has_sql: false,
            serial: 0,
        }
    }

    pub fn refuse(&mut self, at: usize, message: impl Into<String>, remedy: &str) {
        (self.diagnostics).push(Diagnostic::error(self.code.line(at), message, remedy));
    }

    /// Refuses what is ordinary Oracle and has nothing to do with queues.
    pub fn unsupported(&mut self, at: usize, what: &str) {
        self.refuse(at, format!("{what} is not converted"), ORA2PG);
    }

    pub fn warn(&mut self, at: usize, message: impl Into<String>, remedy: &str) {
        (self.diagnostics).push(Diagnostic::warning(self.code.line(at), message, remedy));
    }

    pub fn note(&mut self, at: usize, message: impl Into<String>) {
        (self.diagnostics).push(Diagnostic::note(self.code.line(at), message));
    }

    fn local(&self, name: &str) -> Option<&Local> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    fn declare(&mut self, name: &str, local: Local) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name.to_owned(), local);
        }
    }

    /// A name that the program cannot have used.
    fn fresh(&mut self, stem: &str) -> String {
        self.serial += 1;
        format!("_{stem}_{}", self.serial)
    }

    /// Runs `convert` and gives what the code that it converted does.
    fn measure(&mut self, convert: impl FnOnce(&mut Self)) -> Effect {
        let outer = std::mem::take(&mut self.effect);
        convert(self);
        std::mem::replace(&mut self.effect, outer)
    }

    /// Replaces an expression by one that may repeat its parts, and so double at each level.
    fn expand(&mut self, span: Span, text: &str) {
        let fits = text.len() <= 100_000;
        if !fits {
            self.refuse(span.start, "this expression is too large", "split it up");
        }
        self.code.replace(span, if fits { text } else { "" });
    }

    fn may_fail(&mut self) {
        (self.effect).then(&Effect::raising([crate::model::effect::Raised::Ordinary]));
    }
}
