//! Queries, and the statements that change tables.

use super::{Expr, Name, Path};
use crate::read::code::Span;

#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub span: Span,
    pub with: Vec<CommonTable>,
    /// What `UNION` and its like join. The operator stands between their spans.
    pub terms: Vec<Term>,
    pub order: Vec<Expr>,
    /// The numbers of `OFFSET` and `FETCH FIRST`.
    pub limits: Vec<Expr>,
    pub lock: Option<Lock>,
}

#[derive(Clone, Debug)]
pub(crate) struct CommonTable {
    pub name: Name,
    pub columns: Vec<Name>,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub(crate) enum Term {
    Select(Box<Select>),
    Nested(Query),
}

/// `FOR UPDATE`
#[derive(Clone, Debug)]
pub(crate) struct Lock {
    /// `OF` and its columns.
    pub of: Option<(Span, Vec<Path>)>,
    /// `WAIT` and its seconds.
    pub wait: Option<Span>,
}

#[derive(Clone, Debug)]
pub(crate) struct Select {
    pub span: Span,
    pub is_distinct: bool,
    pub items: Vec<Item>,
    pub into: Option<Targets>,
    /// From `FROM` to the end of the tables.
    pub from: Span,
    pub tables: Vec<Table>,
    pub join_conditions: Vec<Expr>,
    pub filter: Option<Expr>,
    /// `CONNECT BY LEVEL <= n`, and the `n`.
    pub levels: Option<(Span, Expr)>,
    /// The keys of `GROUP BY`, and the condition of `HAVING`.
    pub grouping: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub value: Expr,
    pub alias: Option<Name>,
}

/// `INTO a, b`, with `BULK COLLECT` in front or without.
#[derive(Clone, Debug)]
pub(crate) struct Targets {
    pub span: Span,
    pub is_bulk: bool,
    pub list: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// Without the alias.
    pub span: Span,
    pub source: Rows,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug)]
pub(crate) enum Rows {
    Named {
        path: Path,
        link: Option<String>,
    },
    Query(Box<Query>),
    /// `TABLE(collection)`
    Collection(Expr),
}

#[derive(Clone, Debug)]
pub(crate) enum Sql {
    Query(Box<Query>),
    Change(Box<Change>),
}

/// `INSERT`, `UPDATE`, `DELETE` or `MERGE`.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub span: Span,
    pub table: Table,
    /// `MERGE`'s source and condition.
    pub using: Option<(Table, Expr)>,
    /// One, or up to two for `MERGE`.
    pub actions: Vec<Action>,
    pub returning: Option<Returning>,
}

#[derive(Clone, Debug)]
pub(crate) struct Action {
    /// Its keyword.
    pub at: usize,
    pub kind: ActionKind,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) enum ActionKind {
    /// `values` is a list, a record or a query.
    Insert {
        columns: Vec<Path>,
        values: Expr,
    },
    /// Each assignment has one column, or several for a subquery.
    Update(Vec<(Vec<Path>, Expr)>),
    Delete,
}

#[derive(Clone, Debug)]
pub(crate) struct Returning {
    pub at: usize,
    pub values: Vec<Expr>,
    pub into: Targets,
}
