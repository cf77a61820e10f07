//! What a unit of a script is.

use super::{Block, Declaration, Expr, Name, Path, Query, Sql, Statement, TypeName};
use crate::diagnostic::Diagnostic;
use crate::read::code::Span;

#[derive(Clone, Debug)]
pub(crate) enum Tree {
    /// A command of SQL*Plus, a `/`, or a lone semicolon.
    Command,
    /// An anonymous block, as one statement, or the statements of `EXECUTE`.
    Run(Vec<Statement>),
    /// PostgreSQL's `DO`, and the span between its dollar quotes.
    NativeBlock(Box<Block>, Span),
    /// Any other statement in PostgreSQL's dialect.
    Verbatim,
    Sql(Sql),
    /// `COMMIT`, `SAVEPOINT` and their like.
    Transaction,
    /// A statement about users, links, settings or Oracle's own privileges.
    Administration,
    /// A routine or a type. Its declaration has only the last part of its name.
    Declared(Path, Box<Declaration>),
    Package(Box<Package>),
    Trigger(Box<Trigger>),
    Table(Box<TableDefinition>),
    View {
        name: Path,
        columns: Vec<Name>,
        query: Box<Query>,
    },
    Sequence(Path, Vec<Clause>),
    Index {
        name: Path,
        table: Path,
        keys: Vec<Expr>,
        end: usize,
    },
    Synonym {
        name: Path,
        target: Path,
    },
    Drop {
        kind: String,
        name: Path,
    },
    /// `GRANT` or `REVOKE` on an object, and the place of `TO` or `FROM`.
    Grant {
        object: Path,
        to: usize,
    },
    /// `COMMENT ON`, `TRUNCATE` or `LOCK TABLE`, which need only their table's name changed.
    AboutTable(Path),
    /// `ALTER TRIGGER`
    SwitchTrigger {
        name: Path,
        enable: bool,
    },
    /// `ALTER SESSION SET NLS_DATE_FORMAT`
    DateFormat(Expr),
    /// `ALTER ... COMPILE`
    Compile,
    Unreadable(Diagnostic),
}

/// A package's specification or body, or a type's body.
#[derive(Clone, Debug)]
pub(crate) struct Package {
    pub name: Path,
    pub kind: PackageKind,
    pub has_callers_rights: bool,
    pub declarations: Vec<Declaration>,
    /// The statements that run when a session first uses the package.
    pub initialization: Option<Result<Block, Diagnostic>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PackageKind {
    Specification,
    Body,
    TypeBody,
}

#[derive(Clone, Debug)]
pub(crate) struct Trigger {
    pub name: Path,
    /// From `BEFORE` or `AFTER` up to `ON`.
    pub events: Span,
    /// Those of `UPDATE OF`.
    pub columns: Vec<Name>,
    pub table: Path,
    pub new: String,
    pub old: String,
    pub for_each_row: bool,
    pub is_disabled: bool,
    pub when: Option<Expr>,
    pub block: Block,
}

/// `CREATE TABLE`, or `ALTER TABLE` with what it adds or modifies.
#[derive(Clone, Debug)]
pub(crate) struct TableDefinition {
    pub name: Path,
    pub verb: TableVerb,
    pub elements: Vec<Element>,
    pub query: Option<Query>,
    /// The storage clauses at its end.
    pub storage: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableVerb {
    Create,
    Add,
    Modify,
}

/// A column with its constraints, or a constraint of the table.
#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub span: Span,
    pub column: Option<Name>,
    pub ty: Option<TypeName>,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub span: Span,
    pub kind: ClauseKind,
}

#[derive(Clone, Debug)]
pub(crate) enum ClauseKind {
    /// PostgreSQL has it as it is.
    Same,
    /// It is about storage or speed alone.
    Needless,
    /// PostgreSQL has it in these words.
    Respelled(String),
    Columns(Vec<Name>),
    Default {
        value: Expr,
        on_null: bool,
    },
    Check(Expr),
    Computed(Expr),
    References(Path),
    Identity(Vec<Clause>),
    Disabled,
}

impl Tree {
    /// The name of the object that it creates.
    pub fn defined_name(&self) -> Option<&Path> {
        match self {
            Self::Declared(name, _) | Self::Sequence(name, _) => Some(name),
            Self::View { name, .. } | Self::Index { name, .. } | Self::Synonym { name, .. } => {
                Some(name)
            }
            Self::Package(package) => Some(&package.name),
            Self::Trigger(trigger) => Some(&trigger.name),
            Self::Table(table) if table.verb == TableVerb::Create => Some(&table.name),
            _ => None,
        }
    }
}
