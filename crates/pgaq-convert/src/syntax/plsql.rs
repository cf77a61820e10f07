//! Blocks, declarations and statements.

use super::{Expr, Name, Path, Query, Sql, Targets, TypeName};
use crate::diagnostic::Diagnostic;
use crate::read::code::Span;

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    /// The places of its keywords.
    pub declare: Option<usize>,
    pub begin: usize,
    pub exception: Option<usize>,
    pub end: usize,
    pub declarations: Vec<Declaration>,
    pub body: Vec<Statement>,
    pub handlers: Vec<Handler>,
}

impl Block {
    pub fn is_autonomous(&self) -> bool {
        (self.declarations.iter()).any(|found| matches!(found.kind, Declared::Autonomous))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Handler {
    /// From `WHEN` to `THEN`.
    pub span: Span,
    pub names: Vec<Handled>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub(crate) enum Handled {
    Others,
    Named(Path),
    /// PostgreSQL's `SQLSTATE '...'`.
    State(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub span: Span,
    pub name: Name,
    pub kind: Declared,
}

impl Declaration {
    /// Whether it is a routine with its body.
    pub fn defines_routine(&self) -> bool {
        matches!(&self.kind, Declared::Routine(routine) if !matches!(routine.body, Body::Absent))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Declared {
    Variable(Variable),
    Type(Shape),
    Cursor(Cursor),
    Exception,
    /// `PRAGMA EXCEPTION_INIT`, with the error's number and no sign.
    ErrorNumber(u32),
    Autonomous,
    /// A pragma that only advises the compiler, or a cursor without its query.
    Advice,
    Routine(Box<Routine>),
    /// A declaration in a package that could not be read. The rest of the package lives on.
    Unreadable(Diagnostic),
}

/// A variable, a constant, a parameter, or a field.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Name,
    pub ty: TypeName,
    pub initial: Option<Expr>,
    pub is_constant: bool,
    pub not_null: bool,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    In,
    Out,
    InOut,
}

/// What a type is defined as.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Record(Vec<Variable>),
    Object(Object),
    /// A nested table, a `VARRAY` with its limit, or an associative array with its key.
    Collection {
        element: TypeName,
        limit: Option<String>,
        key: Option<TypeName>,
    },
    RefCursor,
    Subtype(TypeName),
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub fields: Vec<Variable>,
    pub methods: Vec<Declaration>,
    pub supertype: Option<Path>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cursor {
    pub parameters: Vec<Variable>,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub span: Span,
    pub path: Path,
    pub role: Role,
    pub parameters: Vec<Variable>,
    pub returns: Option<TypeName>,
    pub is_pipelined: bool,
    pub has_callers_rights: bool,
    pub body: Body,
}

/// What a routine is to an object type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It has no `SELF`.
    Plain,
    Member,
    Constructor,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// It is only declared here.
    Absent,
    Block(Block),
    /// PL/pgSQL, and the span between its dollar quotes.
    Native(Block, Span),
    /// An entry of the library: what PostgreSQL calls it, or a template with `$1`, `$2`...
    Library(String),
    Unreadable(Diagnostic),
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    /// With its labels and its semicolon.
    pub span: Span,
    pub label: Option<Name>,
    /// The first token after the labels.
    pub first: usize,
    pub kind: StatementKind,
}

#[derive(Clone, Debug)]
pub(crate) enum StatementKind {
    Null,
    Assign {
        target: Expr,
        value: Expr,
    },
    Call(Expr),
    Block(Box<Block>),
    /// `IF` or `CASE`, and the place of its `END`.
    Choice {
        selector: Option<Expr>,
        arms: Vec<Arm>,
        end: usize,
    },
    /// With the places of `LOOP` and `END`.
    Loop {
        head: LoopHead,
        at: usize,
        body: Vec<Statement>,
        end: usize,
    },
    /// `EXIT` or `CONTINUE`.
    Leave {
        label: Option<Name>,
        when: Option<Expr>,
    },
    Return(Option<Expr>),
    Raise(Option<Path>),
    Sql(Sql),
    Open {
        cursor: Expr,
        rows: Option<CursorRows>,
    },
    Fetch {
        cursor: Expr,
        into: Targets,
        limit: Option<Expr>,
    },
    Close(Expr),
    Execute(Dynamic),
    Forall {
        index: Name,
        indexes: Indexes,
        change: Box<Statement>,
    },
    Commit,
    Rollback {
        to: Option<Name>,
    },
    Savepoint(Name),
    Pipe(Expr),
    /// `LOCK TABLE`
    Lock(Path),
    /// A statement that only PL/pgSQL has, or SQL in PostgreSQL's dialect.
    Native(Expr),
}

#[derive(Clone, Debug)]
pub(crate) struct Arm {
    /// Its first keyword.
    pub at: usize,
    /// `None` for `ELSE`.
    pub test: Option<Expr>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub(crate) enum LoopHead {
    Endless,
    While(Expr),
    Count {
        index: Name,
        reverse: bool,
        low: Expr,
        high: Expr,
    },
    /// Over a query, or over a cursor with its arguments.
    Rows {
        record: Name,
        rows: Expr,
    },
    /// Any other head in PostgreSQL's dialect.
    Native(Expr),
}

#[derive(Clone, Debug)]
pub(crate) enum Indexes {
    Between(Expr, Expr),
    Of(Expr),
}

#[derive(Clone, Debug)]
pub(crate) enum CursorRows {
    Query(Box<Query>),
    Dynamic(Dynamic),
}

/// SQL in a string.
#[derive(Clone, Debug)]
pub(crate) struct Dynamic {
    pub text: Expr,
    pub into: Option<Targets>,
    pub using: Vec<(Mode, Expr)>,
}
