//! Expressions, from the operators that bind most loosely down to names and literals.

use super::{Nest, Parsed, Parser};
use crate::read::token::Kind;
use crate::spelling::among;
use crate::syntax::{Argument, Arguments, Expr, ExprKind, Name, Part};

/// Words that never begin an expression.
const KEYWORDS: &str = "all and any as asc begin between by connect desc distinct else end from \
    group having in intersect into is like minus of on or order select set then union update \
    values when where with";

const COMPARISONS: &str = "= <> != ^= ~= < > <= >=";

/// Functions with a grammar of their own, or with no counterpart.
const SPECIAL_FUNCTIONS: &str = "treat multiset cursor xmlelement xmlforest xmlagg xmlquery \
    xmlcast xmlserialize xmlparse xmltable xmlexists json_table json_object json_array \
    json_arrayagg json_objectagg";

type Operand<'a> = fn(&mut Parser<'a>) -> Parsed<Expr>;

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(Nest::Expression, |this| match this.is_native {
            true => this.native_expression(),
            false => this.chain("or", |this| this.chain("and", Self::negation)),
        })
    }

    pub(super) fn expr(&self, start: usize, kind: ExprKind) -> Expr {
        Expr {
            span: self.since(start),
            kind,
        }
    }

    fn chain(&mut self, operators: &str, operand: Operand<'a>) -> Parsed<Expr> {
        let (start, first) = (self.at, operand(self)?);
        if !among(operators, self.key()) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while among(operators, self.key()) {
            self.at += 1;
            operands.push(operand(self)?);
        }
        Ok(self.expr(start, ExprKind::Chain(operands)))
    }

    fn unary(&mut self, operand: Operand<'a>) -> Parsed<Expr> {
        let start = self.advance()?;
        let operand = self.nested(Nest::Expression, operand)?;
        Ok(self.expr(start, ExprKind::Unary(Box::new(operand))))
    }

    fn negation(&mut self) -> Parsed<Expr> {
        match self.key() {
            "not" => self.unary(Self::negation),
            _ => self.predicate(),
        }
    }

    fn predicate(&mut self) -> Parsed<Expr> {
        let (start, value) = (self.at, self.sum()?);
        let negated = self.key() == "not" && among("like between in member", self.ahead(1));
        self.at += usize::from(negated);
        let kind = match self.key() {
            sign if among(COMPARISONS, sign) => {
                self.at += 1;
                self.eat_any(&["=", ">"]); // Oracle lets a space stand inside `<=` and `<>`.
                self.eat_any(&["any", "all", "some"]);
                ExprKind::Compare(Box::new(value), Box::new(self.sum()?))
            }
            "is" if self.is("is null") || self.is("is not null") => {
                let negated = self.ahead(1) == "not";
                self.at += 2 + usize::from(negated);
                ExprKind::IsNull {
                    value: Box::new(value),
                    negated,
                }
            }
            "is" if among("of json empty not a nan", self.ahead(1)) => {
                return self.unsupported("this test with IS");
            }
            "like" | "between" | "in" | "member" => self.word_predicate(value, negated)?,
            _ => return Ok(value),
        };
        Ok(self.expr(start, kind))
    }

    fn word_predicate(&mut self, value: Expr, negated: bool) -> Parsed<ExprKind> {
        let word = self.code.key(self.advance()?);
        if word == "member" {
            self.eat("of");
        }
        let first = self.sum()?;
        Ok(match word {
            "like" if self.eat("escape") => ExprKind::Like(vec![value, first, self.sum()?]),
            "like" => ExprKind::Like(vec![value, first]),
            "between" => {
                self.expect("and")?;
                ExprKind::Among(Box::new(value), vec![first, self.sum()?])
            }
            "member" => ExprKind::MemberOf {
                value: Box::new(value),
                collection: Box::new(first),
                negated,
            },
            _ => match first.kind {
                ExprKind::List(list) => ExprKind::Among(Box::new(value), list),
                _ => ExprKind::Among(Box::new(value), vec![first]),
            },
        })
    }

    /// To Oracle, `||` binds as `+` does.
    pub(super) fn sum(&mut self) -> Parsed<Expr> {
        self.chain("+ - ||", |this| {
            this.chain("* / mod", |this| this.chain("**", Self::signed))
        })
    }

    fn signed(&mut self) -> Parsed<Expr> {
        if among("+ -", self.key()) {
            return self.unary(Self::signed);
        }
        let (start, value) = (self.at, self.primary()?);
        if !self.eat("at time zone") {
            return Ok(value);
        }
        let zone = self.primary()?;
        Ok(self.expr(start, ExprKind::AtTimeZone(vec![value, zone])))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let is_call = self.ahead(1) == "(";
        let kind = match (self.code.kind(start), self.key()) {
            (Some(Kind::Number), _) => self.advance().map(|_| ExprKind::Number)?,
            (Some(Kind::Text), _) => {
                ExprKind::Text(self.code.string(self.advance()?).unwrap_or_default())
            }
            (_, "null") => self.advance().map(|_| ExprKind::Null)?,
            (_, "true" | "false") => self.advance().map(|_| ExprKind::Boolean)?,
            (_, "*") => self.advance().map(|_| ExprKind::Star)?,
            (_, "date" | "timestamp" | "interval") if self.code.string(start + 1).is_some() => {
                self.typed_literal()?
            }
            (_, "case") => self.case()?,
            (_, "exists") if is_call => {
                self.at += 1;
                ExprKind::Exists(Box::new(self.in_parentheses(Self::query)?))
            }
            (_, "cast" | "extract" | "trim") if is_call && self.has_keyword_arguments() => {
                self.keyword_function()?
            }
            (_, word) if is_call && among(SPECIAL_FUNCTIONS, word) => {
                return self.unsupported(&word.to_uppercase());
            }
            (_, "prior") => return self.unsupported("CONNECT BY"),
            (_, "(") => return self.parenthesized(),
            (_, "new") if self.code.is_name(start + 1) && !among(KEYWORDS, self.ahead(1)) => {
                self.at += 1;
                self.reference()?.kind
            }
            (_, word) if among(KEYWORDS, word) => return Err(self.expected("a value")),
            _ => return self.reference(),
        };
        Ok(self.expr(start, kind))
    }

    fn parenthesized(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let list = self.in_parentheses(|this| match this.key() {
            "select" | "with" => Ok(vec![this.subquery()?]),
            _ => this.list(Self::expression),
        })?;
        let value = self.expr(start, ExprKind::List(list));
        match self.key() {
            "." => self.rest_of_reference(start, Part::Value(value)),
            "day" | "year" if self.ahead(1) == "to" || self.ahead(1) == "(" => {
                self.unsupported("this interval")
            }
            _ => Ok(value),
        }
    }

    pub(super) fn subquery(&mut self) -> Parsed<Expr> {
        let (start, query) = (self.at, self.query()?);
        Ok(self.expr(start, ExprKind::Query(Box::new(query))))
    }

    fn typed_literal(&mut self) -> Parsed<ExprKind> {
        let is_interval = self.key() == "interval";
        self.at += 2;
        while is_interval && among("year month day hour minute second to", self.key()) {
            self.at += 1;
            if self.key() == "(" {
                self.skip()?;
            }
        }
        Ok(ExprKind::Typed)
    }

    fn case(&mut self) -> Parsed<ExprKind> {
        self.expect("case")?;
        let selector = if self.key() == "when" {
            None
        } else {
            Some(Box::new(self.expression()?))
        };
        let (mut tests, mut results) = (Vec::new(), Vec::new());
        while tests.is_empty() || self.key() == "when" {
            self.expect("when")?;
            tests.push(self.expression()?);
            self.expect("then")?;
            results.push(self.expression()?);
        }
        if self.eat("else") {
            results.push(self.expression()?);
        }
        self.expect("end")?;
        Ok(ExprKind::Case {
            selector,
            tests,
            results,
        })
    }

    /// `EXTRACT` and `TRIM` are also called as plain functions are.
    fn has_keyword_arguments(&self) -> bool {
        self.key() == "cast"
            || self.ahead(3) == "from"
            || among("leading trailing both", self.ahead(2))
    }

    fn keyword_function(&mut self) -> Parsed<ExprKind> {
        let word = self.code.key(self.advance()?);
        self.in_parentheses(|this| match word {
            "cast" => {
                let value = Box::new(this.expression()?);
                this.expect("as")?;
                Ok(ExprKind::Cast(value, this.type_name()?))
            }
            "extract" => {
                let field = this.name()?;
                this.expect("from")?;
                Ok(ExprKind::Extract(field, Box::new(this.expression()?)))
            }
            _ => {
                this.eat_any(&["leading", "trailing", "both"]);
                let mut operands = if this.key() == "from" {
                    Vec::new()
                } else {
                    vec![this.expression()?]
                };
                this.expect("from")?;
                operands.push(this.expression()?);
                Ok(ExprKind::Trim(operands))
            }
        })
    }

    pub(super) fn reference(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let first = match self.key() {
            ":" if self.code.kind(start + 1) == Some(Kind::Number) => {
                self.at += 2;
                Part::Bind(Name {
                    text: self.code.key(start + 1).to_owned(),
                    at: start + 1,
                })
            }
            ":" => self.advance().and_then(|_| self.name()).map(Part::Bind)?,
            _ if self.code.is_name(start) => Part::Name(self.name()?),
            _ => return Err(self.expected("a value")),
        };
        self.rest_of_reference(start, first)
    }

    fn rest_of_reference(&mut self, start: usize, first: Part) -> Parsed<Expr> {
        let mut parts = vec![first];
        loop {
            match self.key() {
                "." if self.eat(". *") => return Ok(self.expr(start, ExprKind::Star)),
                "." if self.code.is_name(self.at + 1) => {
                    self.at += 1;
                    parts.push(Part::Name(self.name()?));
                }
                "(" if self.is("( + )") => return self.unsupported("an outer join with (+)"),
                "(" => parts.push(Part::Arguments(self.arguments()?)),
                "%" if !self.is_native => {
                    self.at += 1;
                    parts.push(Part::Attribute(self.name()?));
                }
                "@" if !self.is_native => return self.unsupported("a routine behind a link"),
                _ => return Ok(self.expr(start, ExprKind::Reference(parts))),
            }
        }
    }

    pub(super) fn arguments(&mut self) -> Parsed<Arguments> {
        let start = self.expect("(")?;
        let mut arguments = Arguments {
            is_distinct: !self.is_native && self.eat("distinct"),
            ..Arguments::default()
        };
        if self.key() != ")" {
            arguments.list = self.list(Self::argument)?;
        }
        self.expect(")")?;
        if !self.is_native {
            self.aggregate_clauses(&mut arguments)?;
        }
        arguments.span = self.since(start);
        Ok(arguments)
    }

    fn argument(&mut self) -> Parsed<Argument> {
        let name = if self.ahead(1) == "=>" {
            Some(self.name()?)
        } else {
            None
        };
        self.eat("=>");
        Ok(Argument {
            name,
            value: self.expression()?,
        })
    }

    fn aggregate_clauses(&mut self, arguments: &mut Arguments) -> Parsed<()> {
        if self.is("keep (") {
            return self.unsupported("KEEP");
        }
        if self.eat("within group ( order by") {
            let (start, keys) = (self.at, self.sort_keys()?);
            arguments.within = Some((self.since(start), keys));
            self.expect(")")?;
        }
        if self.eat("over (") {
            let mut keys = if self.eat("partition by") {
                self.list(Self::expression)?
            } else {
                Vec::new()
            };
            if self.eat("order by") {
                keys.extend(self.sort_keys()?);
            }
            const FRAME: &str = "rows range between and unbounded preceding following current row";
            while among(FRAME, self.key()) || self.code.kind(self.at) == Some(Kind::Number) {
                self.at += 1;
            }
            self.expect(")")?;
            arguments.window = Some(keys);
        }
        Ok(())
    }

    pub(super) fn sort_keys(&mut self) -> Parsed<Vec<Expr>> {
        self.list(|this| {
            let key = this.expression()?;
            this.eat_any(&["asc", "desc"]);
            this.eat_any(&["nulls first", "nulls last"]);
            Ok(key)
        })
    }
}
