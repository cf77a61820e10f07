//! The third pass: from the syntax tree, with its names resolved, to a plan in PL/pgSQL.
//!
//! A *job* is one routine, or one unit that holds no routines. It is translated with what is known
//! so far of the routines that it calls, and again whenever that changes.

mod block;
mod builtin;
mod call;
mod change;
mod collection;
mod conversions;
mod cursor;
mod definition;
mod dynamic;
mod error;
mod expression;
mod formats;
mod from;
pub(crate) mod jobs;
mod library_call;
mod loops;
mod member;
mod native;
mod operator;
mod overload;
mod package;
mod place;
mod query;
mod receivers;
mod reference;
mod routine;
mod row_limit;
mod savepoint;
mod scheduler;
mod statement;
mod table;
mod trigger;
mod unit;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use self::query::Visible;
use crate::diagnostic::{BY_HAND, Diagnostic, Severity};
use crate::plan::{Computed, Item, Step};
use crate::read::code::Code;
use crate::resolve::catalog::Catalog;
use crate::resolve::effect::{Effect, Errors};
use crate::resolve::scope::Scope;
use crate::resolve::signature::{Behaviours, Capture};
use crate::resolve::types::Type;

type Translated<T> = Result<T, Diagnostic>;

/// An expression in PostgreSQL's dialect.
#[derive(Clone, Debug, Default)]
struct Value {
    text: String,
    ty: Type,
}

/// What a job gives.
#[derive(Default)]
pub(crate) struct Output {
    pub items: Vec<Item>,
    pub findings: Vec<Diagnostic>,
    /// What the unit does when it runs.
    pub effect: Effect,
    /// The names of what it defines, and the text that names what must exist by then.
    pub provides: Vec<String>,
    pub needs: String,
    /// The names of what it drops.
    pub drops: Vec<String>,
    /// The keys of the routines that it calls, and what it found out about its own.
    callees: BTreeSet<String>,
    behaviours: Behaviours,
}

struct Translator<'a, 'c> {
    catalog: &'c Catalog<'a>,
    behaviours: &'c Behaviours,
    /// Every routine has been looked at once, so one with no behaviour has no body.
    is_complete: bool,
    scope: Rc<Scope<'a>>,
    frame: Frame,
    /// The tables that are in sight, for each query around the present one.
    tables: Vec<Vec<Visible>>,
    out: Output,
}

/// The state of one routine or anonymous block.
#[derive(Default)]
struct Frame {
    kind: FrameKind,
    depth: usize,
    returns: Option<Type>,
    /// It is in PostgreSQL's dialect already.
    is_native: bool,
    /// It is the text of dynamic SQL.
    is_embedded: bool,
    /// It is known to commit, from an earlier translation.
    commits: bool,
    additions: Vec<String>,
    serial: usize,
    /// How many of its blocks have declared a routine, a type or an exception.
    blocks_with_names: usize,
    captures: BTreeMap<String, Capture>,
    /// The SQL*Plus bind variables that it uses.
    binds: BTreeSet<String>,
    /// The cursors of other scopes that it has opened.
    opened: BTreeSet<String>,
    portals: BTreeMap<String, cursor::Portal>,
    /// The sequences that the present SQL statement has named, and whether for `NEXTVAL`.
    drawn: BTreeMap<String, bool>,
    /// A routine with SQL of its own was called after the last SQL statement here.
    has_called_sql: bool,
    /// For each handler around: its block's number, and what it may have caught.
    handlers: Vec<(usize, Errors)>,
    /// How many of the blocks around the present statement have handlers.
    guarded_blocks: usize,
    /// The blocks whose error is read.
    errors_read: BTreeSet<usize>,
    has_sql: bool,
    reads_row_count: bool,
    /// The present query has an aggregate, or has `ROWNUM` as a value.
    has_aggregate: bool,
    numbers_rows: bool,
    /// It has work that is not committed, and has been told that it leaves a commit to its caller.
    has_worked: bool,
    has_left_commit: bool,
    /// What the present expression does, and the statements that must run before it.
    effect: Effect,
    before: Vec<Step>,
    /// The present statement assigns to a variable of an enclosing routine.
    writes_capture: bool,
    /// The present expression is not sure to be evaluated, so nothing can run before it.
    is_conditional: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum FrameKind {
    /// SQL outside any block.
    #[default]
    Script,
    Anonymous,
    Routine,
    Pipelined,
    Constructor,
    RowTrigger,
    StatementTrigger,
}

impl Value {
    fn new(text: impl Into<String>, ty: Type) -> Self {
        Self {
            text: text.into(),
            ty,
        }
    }

    /// Its text, in parentheses unless a cast can follow it as it is.
    fn operand(&self) -> String {
        let (mut depth, mut quote) = (0, None);
        let is_one = self.text.chars().all(|c| {
            match (quote, c) {
                (Some(open), _) if c == open => quote = None,
                (Some(_), _) => {}
                (None, '\'' | '"') => quote = Some(c),
                (None, '(' | '[') => depth += 1,
                (None, ')' | ']') => depth -= 1,
                _ => return depth > 0 || c.is_alphanumeric() || "_$.:".contains(c),
            }
            true
        });
        if is_one {
            self.text.clone()
        } else {
            format!("({})", self.text)
        }
    }

    fn cast(&self, to: &str) -> String {
        format!("{}::{to}", self.operand())
    }

    fn is_string(&self) -> bool {
        self.text.starts_with('\'') && self.text.ends_with('\'') && self.operand() == self.text
    }
}

impl<'a> Translator<'a, '_> {
    fn code(&self) -> &'a Code {
        self.scope.code()
    }

    fn report(&mut self, found: Diagnostic) {
        self.out
            .findings
            .push(found.in_file(self.scope.source.unit.file.as_deref()));
    }

    fn warn(&mut self, at: usize, message: impl Into<String>, remedy: &str) {
        self.report(Diagnostic::warning(self.code().line(at), message, remedy));
    }

    fn note(&mut self, at: usize, message: impl Into<String>) {
        self.report(Diagnostic::note(self.code().line(at), message));
    }

    fn refuse<T>(&self, at: usize, message: impl Into<String>, remedy: &str) -> Translated<T> {
        Err(self.scope.error(at, message, remedy))
    }

    fn unsupported<T>(&self, at: usize, what: &str) -> Translated<T> {
        self.refuse(at, format!("{what} is not converted"), BY_HAND)
    }

    /// The first error that was reported after the first `since` findings.
    fn first_error(&self, since: usize) -> Option<Diagnostic> {
        self.out.findings[since..]
            .iter()
            .find(|found| found.severity == Severity::Error)
            .cloned()
    }

    fn within<T>(&mut self, scope: Rc<Scope<'a>>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    fn conditionally<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_conditional, true);
        let result = work(self);
        self.frame.is_conditional = outer;
        result
    }

    /// Translates something apart from the present expression.
    fn compute(
        &mut self,
        work: impl FnOnce(&mut Self) -> Translated<String>,
    ) -> Translated<Computed> {
        let outer = (
            std::mem::take(&mut self.frame.effect),
            std::mem::take(&mut self.frame.before),
        );
        let text = work(self);
        let effect = std::mem::replace(&mut self.frame.effect, outer.0);
        let before = std::mem::replace(&mut self.frame.before, outer.1);
        Ok(Computed {
            before,
            text: text?,
            effect,
        })
    }

    fn may_fail(&mut self) {
        self.frame.effect.then(&Effect::failing());
    }

    /// Ends a statement that must run before the rest of the present one.
    fn emit(&mut self, text: impl Into<String>) {
        let effect = self.take_effect();
        self.frame.before.push(Step::simple(text, effect));
    }

    /// What the statement that is now complete does.
    fn take_effect(&mut self) -> Effect {
        let mut effect = std::mem::take(&mut self.frame.effect);
        effect.works |= std::mem::take(&mut self.frame.writes_capture);
        effect
    }

    fn serial(&mut self) -> usize {
        self.frame.serial += 1;
        self.frame.serial
    }

    /// Declares a variable for the whole routine. No name of Oracle's begins with `_`.
    fn add_variable(&mut self, name: &str, ty: &str) {
        let declaration = format!("{name} {ty};");
        if !self.frame.additions.contains(&declaration) {
            self.out.needs += &format!(" {ty}");
            self.frame.additions.push(declaration);
        }
    }

    fn temporary(&mut self, ty: &str) -> String {
        let name = format!("_value_{}", self.serial());
        self.add_variable(&name, ty);
        name
    }

    /// Works a value out now, for use in later statements.
    fn stored(&mut self, value: &Value) -> Value {
        let Some(ty) = value.ty.name() else {
            let row = self.temporary("record");
            self.emit(format!("SELECT {} AS value INTO {row};", value.text));
            return Value::new(format!("{row}.value"), value.ty.clone());
        };
        let name = self.temporary(&ty);
        self.emit(format!("{name} := {};", value.text));
        Value::new(name, value.ty.clone())
    }

    fn in_sql(&self) -> bool {
        !self.tables.is_empty()
    }

    fn can_run_before(&self) -> bool {
        !self.frame.is_conditional && !self.in_sql() && self.frame.kind != FrameKind::Script
    }
}
