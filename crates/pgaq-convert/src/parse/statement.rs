//! Blocks and their statements.

use super::{Nest, Parsed, Parser};
use crate::spelling::among;
use crate::syntax::*;

impl Parser<'_> {
    /// A block, up to its semicolon. A routine's block has declarations without `DECLARE`.
    pub(super) fn block(&mut self) -> Parsed<Block> {
        let declare = self.eat("declare").then(|| self.at - 1);
        let mut declarations = Vec::new();
        while self.key() != "begin" {
            declarations.push(self.declaration()?);
        }
        Ok(Block {
            declare,
            declarations,
            ..self.body()?
        })
    }

    /// From `BEGIN` to the name after `END`.
    pub(super) fn body(&mut self) -> Parsed<Block> {
        let mut block = Block {
            begin: self.expect("begin")?,
            ..Block::default()
        };
        block.body = self.statements()?;
        block.exception = self.eat("exception").then(|| self.at - 1);
        while block.exception.is_some() && (block.handlers.is_empty() || self.key() == "when") {
            block.handlers.push(self.handler()?);
        }
        block.end = self.end("")?;
        Ok(block)
    }

    /// `END`, a keyword, and perhaps a name.
    pub(super) fn end(&mut self, keyword: &str) -> Parsed<usize> {
        let end = self.expect(format!("end {keyword}").trim_end())?;
        if self.code.is_name(self.at) && !among("if loop case", self.key()) {
            self.at += 1;
        }
        Ok(end)
    }

    fn handler(&mut self) -> Parsed<Handler> {
        let (start, mut names) = (self.expect("when")?, Vec::new());
        while names.is_empty() || self.eat("or") {
            names.push(match self.code.string(self.at + 1) {
                _ if self.eat("others") => Handled::Others,
                Some(state) if self.eat("sqlstate") => {
                    self.advance().map(|_| Handled::State(state))?
                }
                _ => Handled::Named(self.path()?),
            });
        }
        self.expect("then")?;
        Ok(Handler {
            span: self.since(start),
            names,
            body: self.statements()?,
        })
    }

    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        while !among("end else elsif when exception", self.key()) {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    /// The statements of a unit that has nothing else.
    pub(super) fn statements_to_end(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = vec![self.statement()?];
        while self.at < self.code.len() {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let (start, mut label) = (self.at, None);
        while self.eat("<<") {
            label = Some(self.name()?);
            self.expect(">>")?;
        }
        let first = self.at;
        let kind = self.nested(Nest::Statement, Self::statement_kind)?;
        // A unit's last semicolon is often left out.
        if self.at < self.code.len() {
            self.expect(";")?;
        }
        Ok(Statement {
            span: self.since(start),
            label,
            first,
            kind,
        })
    }

    fn statement_kind(&mut self) -> Parsed<StatementKind> {
        if self.is_native
            && let Some(kind) = self.native_statement()?
        {
            return Ok(kind);
        }
        let is_variable = among(":= .", self.ahead(1));
        match self.key() {
            _ if is_variable => self.assignment_or_call(),
            "declare" | "begin" => Ok(StatementKind::Block(Box::new(self.block()?))),
            "if" | "case" => self.choice(),
            "loop" | "while" | "for" => self.repetition(),
            "select" | "with" | "insert" | "update" | "delete" | "merge" => {
                Ok(StatementKind::Sql(self.sql()?))
            }
            "forall" => self.forall(),
            "open" | "fetch" | "close" if self.ahead(1) != "(" && self.ahead(1) != ";" => {
                self.cursor_statement()
            }
            "goto" => self.unsupported("GOTO"),
            "set" if self.ahead(1) == "transaction" => {
                self.unsupported("SET TRANSACTION in a block")
            }
            _ => self.simple_statement(),
        }
    }

    fn simple_statement(&mut self) -> Parsed<StatementKind> {
        Ok(if self.eat("null") {
            StatementKind::Null
        } else if self.eat_any(&["exit", "continue"]) {
            let label = (!among("when ;", self.key()))
                .then(|| self.name())
                .transpose()?;
            StatementKind::Leave {
                label,
                when: self.eat("when").then(|| self.expression()).transpose()?,
            }
        } else if self.eat("return") {
            StatementKind::Return((self.key() != ";").then(|| self.expression()).transpose()?)
        } else if self.eat("raise") {
            StatementKind::Raise((self.key() != ";").then(|| self.path()).transpose()?)
        } else if self.eat("commit") {
            while self.eat_any(&["work", "write", "wait", "nowait", "batch", "immediate"]) {}
            StatementKind::Commit
        } else if self.eat_any(&["rollback work", "rollback"]) {
            let to = self.eat_any(&["to savepoint", "to"]).then(|| self.name());
            StatementKind::Rollback {
                to: to.transpose()?,
            }
        } else if self.eat("savepoint") {
            StatementKind::Savepoint(self.name()?)
        } else if self.eat("pipe row") {
            StatementKind::Pipe(self.in_parentheses(Self::expression)?)
        } else if self.eat("execute immediate") {
            StatementKind::Execute(self.dynamic()?)
        } else if self.eat("lock table") {
            let table = self.path()?;
            while self.eat_any(&["in", "row", "share", "exclusive", "mode", "nowait"]) {}
            StatementKind::Lock(table)
        } else if self.eat("pragma inline") {
            self.skip().map(|()| StatementKind::Null)?
        } else {
            self.assignment_or_call()?
        })
    }

    fn assignment_or_call(&mut self) -> Parsed<StatementKind> {
        if self.code.is_name(self.at + 1) {
            self.eat("call");
        }
        let start = self.at;
        let mut target = self.reference()?;
        if self.is_native && self.key() == "[" {
            self.at = start;
            target = self.native_expression()?;
        }
        Ok(match self.eat(":=") || self.is_native && self.eat("=") {
            true => StatementKind::Assign {
                target,
                value: self.expression()?,
            },
            false => StatementKind::Call(target),
        })
    }

    fn choice(&mut self) -> Parsed<StatementKind> {
        let keyword = self.key();
        let (mut selector, mut arms) = (None, Vec::new());
        if self.eat("case") && self.key() != "when" {
            selector = Some(self.expression()?);
        }
        let (first, further) = if keyword == "if" {
            ("if", "elsif")
        } else {
            ("when", "when")
        };
        while arms.is_empty() || self.key() == further {
            let at = self.expect(if arms.is_empty() { first } else { further })?;
            let test = Some(self.expression()?);
            self.expect("then")?;
            arms.push(Arm {
                at,
                test,
                body: self.statements()?,
            });
        }
        if self.key() == "else" {
            arms.push(Arm {
                at: self.advance()?,
                test: None,
                body: self.statements()?,
            });
        }
        Ok(StatementKind::Choice {
            selector,
            arms,
            end: self.end(keyword)?,
        })
    }

    fn repetition(&mut self) -> Parsed<StatementKind> {
        let head = if self.eat("while") {
            LoopHead::While(self.expression()?)
        } else if self.eat("for") {
            self.for_head()?
        } else {
            LoopHead::Endless
        };
        let (at, body) = (self.expect("loop")?, self.statements()?);
        Ok(StatementKind::Loop {
            head,
            at,
            body,
            end: self.end("loop")?,
        })
    }

    fn for_head(&mut self) -> Parsed<LoopHead> {
        if self.is_native {
            return self.native_until("loop").map(LoopHead::Native);
        }
        let name = self.name()?;
        self.expect("in")?;
        let (reverse, first) = (self.eat("reverse"), self.sum()?);
        Ok(match self.eat("..") {
            true => LoopHead::Count {
                index: name,
                reverse,
                low: first,
                high: self.sum()?,
            },
            false => LoopHead::Rows {
                record: name,
                rows: first,
            },
        })
    }

    fn forall(&mut self) -> Parsed<StatementKind> {
        self.expect("forall")?;
        let index = self.name()?;
        self.expect("in")?;
        let indexes = if self.eat("indices of") {
            Indexes::Of(self.reference()?)
        } else {
            let low = self.sum()?;
            self.expect("..")?;
            Indexes::Between(low, self.sum()?)
        };
        if self.is("save exceptions") {
            return self.unsupported("SAVE EXCEPTIONS");
        }
        let (first, kind) = (self.at, self.nested(Nest::Statement, Self::statement_kind)?);
        let change = Box::new(Statement {
            span: self.since(first),
            label: None,
            first,
            kind,
        });
        Ok(StatementKind::Forall {
            index,
            indexes,
            change,
        })
    }

    fn cursor_statement(&mut self) -> Parsed<StatementKind> {
        let (keyword, cursor) = (self.code.key(self.advance()?), self.reference()?);
        Ok(match keyword {
            "close" => StatementKind::Close(cursor),
            "open" if !self.eat("for") => StatementKind::Open { cursor, rows: None },
            "open" if among("select with", self.key()) || self.is("( select") => {
                StatementKind::Open {
                    cursor,
                    rows: Some(CursorRows::Query(Box::new(self.query()?))),
                }
            }
            "open" => StatementKind::Open {
                cursor,
                rows: Some(CursorRows::Dynamic(self.dynamic()?)),
            },
            _ => {
                let into = self.targets()?.ok_or_else(|| self.expected("\"INTO\""))?;
                let limit = self.eat("limit").then(|| self.expression()).transpose()?;
                StatementKind::Fetch {
                    cursor,
                    into,
                    limit,
                }
            }
        })
    }

    fn dynamic(&mut self) -> Parsed<Dynamic> {
        let (text, into) = (self.expression()?, self.targets()?);
        let bound = |this: &mut Self| Ok((this.mode(), this.expression()?));
        let using = if self.eat("using") {
            self.list(bound)?
        } else {
            Vec::new()
        };
        if among("returning return", self.key()) {
            return self.unsupported("dynamic SQL with RETURNING");
        }
        Ok(Dynamic { text, into, using })
    }
}
