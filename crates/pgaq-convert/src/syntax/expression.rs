//! Expressions.

use super::{Name, Query, TypeName};
use crate::read::code::Span;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Number,
    Text(String),
    Null,
    Boolean,
    /// `*` or `t.*`
    Star,
    /// `DATE '...'`, `TIMESTAMP '...'` or `INTERVAL '...' DAY`
    Typed,
    /// A name with the fields, arguments and attributes that follow it.
    Reference(Vec<Part>),
    /// A sign or `NOT`, which is the first token.
    Unary(Box<Expr>),
    /// Operands with operators of one precedence between them. It is flat, so that a long
    /// concatenation needs no deep recursion.
    Chain(Vec<Expr>),
    /// Two operands, with a comparison and perhaps `ANY` or `ALL` between them.
    Compare(Box<Expr>, Box<Expr>),
    IsNull {
        value: Box<Expr>,
        negated: bool,
    },
    /// The value, the pattern, and the escape character if there is one.
    Like(Vec<Expr>),
    /// A value and what `BETWEEN` or `IN` compares it with.
    Among(Box<Expr>, Vec<Expr>),
    MemberOf {
        value: Box<Expr>,
        collection: Box<Expr>,
        negated: bool,
    },
    Exists(Box<Query>),
    /// A query, without its parentheses.
    Query(Box<Query>),
    /// What stands in parentheses.
    List(Vec<Expr>),
    Case {
        selector: Option<Box<Expr>>,
        tests: Vec<Expr>,
        results: Vec<Expr>,
    },
    Cast(Box<Expr>, TypeName),
    Extract(Name, Box<Expr>),
    /// `TRIM(LEADING 'x' FROM text)`, with the text last.
    Trim(Vec<Expr>),
    /// Two operands.
    AtTimeZone(Vec<Expr>),
    /// Text in PostgreSQL's dialect, and the references in it.
    Native(Vec<Expr>),
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Name(Name),
    /// `:name`, which can only come first.
    Bind(Name),
    /// An expression in parentheses, which can only come first.
    Value(Expr),
    Arguments(Arguments),
    /// `%FOUND` and its like.
    Attribute(Name),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Arguments {
    /// With the parentheses, and with any `WITHIN GROUP` or `OVER` behind them.
    pub span: Span,
    pub list: Vec<Argument>,
    pub is_distinct: bool,
    /// What follows `WITHIN GROUP (ORDER BY`, and the keys in it.
    pub within: Option<(Span, Vec<Expr>)>,
    /// The keys of `OVER`.
    pub window: Option<Vec<Expr>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

impl Expr {
    /// The name, if that is all that it is.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Reference(parts) => match &parts[..] {
                [Part::Name(name)] => Some(&name.text),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether it is a literal, perhaps with a sign.
    pub fn is_literal(&self) -> bool {
        match &self.kind {
            ExprKind::Unary(operand) => operand.is_literal(),
            ExprKind::Number | ExprKind::Text(_) | ExprKind::Null | ExprKind::Boolean => true,
            _ => false,
        }
    }
}
