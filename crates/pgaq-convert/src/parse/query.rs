//! Queries, and the statements that change tables.

use super::{Nest, Parsed, Parser};
use crate::spelling::among;
use crate::syntax::*;

/// Words that may follow a table or a column of a query, and so are no alias.
const NOT_ALIASES: &str = "from where group having order union intersect minus except into bulk \
    for fetch offset connect start on using join inner left right full cross natural set values \
    select with when returning return loop pivot unpivot model sample partition";

const JOIN_WORDS: &str = "inner left right full outer cross natural";

impl Parser<'_> {
    pub(super) fn sql(&mut self) -> Parsed<Sql> {
        match self.key() {
            "select" | "with" | "(" => self.query().map(Box::new).map(Sql::Query),
            _ => self.change().map(Box::new).map(Sql::Change),
        }
    }

    pub(super) fn query(&mut self) -> Parsed<Query> {
        self.nested(Nest::Statement, |this| {
            let start = this.at;
            let with = if this.eat("with") {
                this.list(Self::common_table)?
            } else {
                Vec::new()
            };
            let terms = this.terms()?;
            let order = if this.eat("order by") {
                this.sort_keys()?
            } else {
                Vec::new()
            };
            let (limits, lock) = (this.limits()?, this.lock()?);
            Ok(Query {
                span: this.since(start),
                with,
                terms,
                order,
                limits,
                lock,
            })
        })
    }

    fn common_table(&mut self) -> Parsed<CommonTable> {
        let (name, columns) = (self.name()?, self.optional_list(Self::name)?);
        self.expect("as")?;
        Ok(CommonTable {
            name,
            columns,
            query: self.in_parentheses(Self::query)?,
        })
    }

    fn terms(&mut self) -> Parsed<Vec<Term>> {
        let mut terms = Vec::new();
        let mut has_looser_operator = false;
        loop {
            terms.push(match self.key() {
                "(" => Term::Nested(self.in_parentheses(Self::query)?),
                _ => Term::Select(Box::new(self.select()?)),
            });
            // Oracle goes from left to right, and PostgreSQL takes INTERSECT first.
            if self.key() == "intersect" && has_looser_operator {
                return self.unsupported("INTERSECT after UNION or MINUS, without parentheses,");
            } else if self.eat_any(&["union all", "union", "minus", "except"]) {
                has_looser_operator = true;
            } else if !self.eat("intersect") {
                return Ok(terms);
            }
        }
    }

    fn limits(&mut self) -> Parsed<Vec<Expr>> {
        let mut limits = Vec::new();
        while self.eat_any(&["offset", "fetch first", "fetch next"]) {
            if !among("row rows", self.key()) {
                limits.push(self.sum()?);
            }
            if !self.eat_any(&["rows", "row"]) {
                return Err(self.expected("\"ROWS\""));
            }
            self.eat_any(&["only", "with ties"]);
        }
        Ok(limits)
    }

    fn lock(&mut self) -> Parsed<Option<Lock>> {
        if !self.eat("for update") {
            return Ok(None);
        }
        let start = self.at;
        let columns = if self.eat("of") {
            Some(self.list(Self::path)?)
        } else {
            None
        };
        let of = columns.map(|columns| (self.since(start), columns));
        self.eat_any(&["nowait", "skip locked"]);
        let wait = if self.eat("wait") {
            Some(self.at - 1..self.advance()? + 1)
        } else {
            None
        };
        Ok(Some(Lock { of, wait }))
    }

    fn select(&mut self) -> Parsed<Select> {
        let start = self.expect("select")?;
        let is_distinct = self.eat_any(&["distinct", "unique"]);
        self.eat("all");
        let items = self.list(|this| {
            Ok(Item {
                value: this.expression()?,
                alias: this.alias()?,
            })
        })?;
        let into = self.targets()?;
        let from = self.at;
        let (tables, join_conditions) = if self.eat("from") {
            self.tables()?
        } else {
            Default::default()
        };
        let (from, filter, levels) = (self.since(from), self.filter()?, self.levels()?);
        let mut grouping = Vec::new();
        while self.eat_any(&["group by", "having"]) {
            grouping.extend(self.list(Self::expression)?);
        }
        let span = self.since(start);
        Ok(Select {
            span,
            is_distinct,
            items,
            into,
            from,
            tables,
            join_conditions,
            filter,
            levels,
            grouping,
        })
    }

    fn alias(&mut self) -> Parsed<Option<Name>> {
        if self.is("as of") {
            return self.unsupported("a flashback query");
        }
        let is_keyword = among(NOT_ALIASES, self.key()) || self.is("log errors");
        let is_alias = self.eat("as") || self.code.is_name(self.at) && !is_keyword;
        is_alias.then(|| self.name()).transpose()
    }

    pub(super) fn targets(&mut self) -> Parsed<Option<Targets>> {
        let (start, is_bulk) = (self.at, self.eat("bulk collect"));
        if !self.eat("into") {
            return Ok(None);
        }
        let list = self.list(Self::reference)?;
        Ok(Some(Targets {
            span: self.since(start),
            is_bulk,
            list,
        }))
    }

    fn tables(&mut self) -> Parsed<(Vec<Table>, Vec<Expr>)> {
        let (mut tables, mut conditions) = (vec![self.table()?], Vec::new());
        loop {
            while among(JOIN_WORDS, self.key()) {
                self.at += 1;
            }
            if self.eat_any(&[",", "join"]) {
                tables.push(self.table()?);
            } else if self.eat("on") {
                conditions.push(self.expression()?);
            } else if self.is("using (") {
                self.at += 1;
                self.optional_list(Self::name)?;
            } else {
                return Ok((tables, conditions));
            }
        }
    }

    fn table(&mut self) -> Parsed<Table> {
        let start = self.at;
        let source = if self.key() == "(" {
            Rows::Query(Box::new(self.in_parentheses(Self::query)?))
        } else if self.eat("table") {
            Rows::Collection(self.in_parentheses(Self::expression)?)
        } else if among("xmltable json_table lateral", self.key()) {
            return self.unsupported(&self.key().to_uppercase());
        } else {
            let (path, mut link) = (self.path()?, None);
            if self.eat("@") {
                let name = self.at;
                self.at = self.code.link_end(name);
                link = Some(self.code.path(self.since(name)));
            }
            Rows::Named { path, link }
        };
        Ok(Table {
            span: self.since(start),
            source,
            alias: self.alias()?,
        })
    }

    fn filter(&mut self) -> Parsed<Option<Expr>> {
        if self.is("where current of") {
            return self.unsupported("WHERE CURRENT OF");
        }
        self.eat("where").then(|| self.expression()).transpose()
    }

    /// The one use of `CONNECT BY` that is no tree: it counts.
    fn levels(&mut self) -> Parsed<Option<(crate::read::code::Span, Expr)>> {
        let start = self.at;
        if self.eat("connect by level <=") {
            let count = self.sum()?;
            return Ok(Some((self.since(start), count)));
        } else if self.is("connect by") || self.is("start with") {
            return self.unsupported("CONNECT BY");
        }
        Ok(None)
    }

    fn change(&mut self) -> Parsed<Change> {
        let start = self.at;
        if self.is("insert all") || self.is("insert first") {
            return self.unsupported("an INSERT into several tables");
        } else if !self.eat_any(&[
            "insert into",
            "update",
            "delete from",
            "delete",
            "merge into",
        ]) {
            return Err(self.expected("a statement"));
        }
        let table = self.table()?;
        let (mut using, mut actions) = (None, Vec::new());
        if self.code.key(start) == "merge" {
            self.expect("using")?;
            let source = self.table()?;
            self.expect("on")?;
            using = Some((source, self.expression()?));
            while self.eat_any(&["when matched then", "when not matched then"]) {
                let keyword = self.advance()?;
                actions.push(self.action(keyword)?);
            }
        } else {
            actions.push(self.action(start)?);
        }
        let returning = self.returning()?;
        Ok(Change {
            span: self.since(start),
            table,
            using,
            actions,
            returning,
        })
    }

    fn action(&mut self, at: usize) -> Parsed<Action> {
        let kind = match self.code.key(at) {
            "insert" => {
                let is_query = among("select with", self.ahead(1));
                let columns = if is_query {
                    Vec::new()
                } else {
                    self.optional_list(Self::path)?
                };
                let values = if self.eat("values") {
                    self.expression()?
                } else {
                    self.subquery()?
                };
                ActionKind::Insert { columns, values }
            }
            "update" if self.is("set row =") => return self.unsupported("SET ROW"),
            "update" => {
                self.expect("set")?;
                ActionKind::Update(self.list(Self::assignment)?)
            }
            _ => ActionKind::Delete,
        };
        Ok(Action {
            at,
            kind,
            filter: self.filter()?,
        })
    }

    fn assignment(&mut self) -> Parsed<(Vec<Path>, Expr)> {
        let columns = if self.key() == "(" {
            self.optional_list(Self::path)?
        } else {
            vec![self.path()?]
        };
        self.expect("=")?;
        Ok((columns, self.expression()?))
    }

    fn returning(&mut self) -> Parsed<Option<Returning>> {
        let at = self.at;
        if !self.eat_any(&["returning", "return"]) {
            return Ok(None);
        }
        let values = self.list(Self::expression)?;
        let into = self.targets()?.ok_or_else(|| self.expected("\"INTO\""))?;
        Ok(Some(Returning { at, values, into }))
    }
}
