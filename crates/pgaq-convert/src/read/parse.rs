//! Finds the blocks and statements of a PL/SQL unit.

use super::code::{Code, MAX_DEPTH, Span};
use super::syntax::{Arm, Block, Handler, Shape, Statement};
use super::token::Kind;
use crate::diagnostic::{Diagnostic, ORA2PG};

type Parsed<T> = Result<T, Diagnostic>;

/// The block whose declarations begin at `at`, and the index after it.
pub(crate) fn block(code: &Code, at: usize) -> Parsed<(Block, usize)> {
    let mut parser = Parser { code, at, depth: 0 };
    let block = parser.block()?;
    parser.take(";");
    Ok((block, parser.at))
}

/// The statements from `at` to the end of the unit.
pub(crate) fn statements(code: &Code, at: usize) -> Parsed<Vec<Statement>> {
    let mut parser = Parser { code, at, depth: 0 };
    let body = parser.statements()?;
    match parser.at < code.len() {
        true => Err(parser.expected("a statement")),
        false => Ok(body),
    }
}

struct Parser<'a> {
    code: &'a Code,
    at: usize,
    depth: usize,
}

impl Parser<'_> {
    fn key(&self) -> &str {
        self.code.key(self.at)
    }

    fn take(&mut self, key: &str) -> bool {
        let found = self.key() == key;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, key: &str) -> Parsed<()> {
        match self.take(key) {
            true => Ok(()),
            false => Err(self.expected(&format!("\"{}\"", key.to_uppercase()))),
        }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.code.kind(self.at) {
            None => "the end of the block".to_owned(),
            Some(Kind::Text) => "a string".to_owned(),
            Some(_) => format!("\"{}\"", self.code.source(self.at..self.at + 1)),
        };
        Diagnostic::error(
            self.code.line(self.at),
            format!("expected {what} but found {found}"),
            "check that the block is complete and that Oracle compiles it",
        )
    }

    /// The tokens up to `key`, which is taken too.
    fn until(&mut self, key: &str) -> Parsed<Span> {
        let start = self.at;
        while self.key() != key && !matches!(self.key(), "" | ";" | "begin" | "end") {
            self.at = self.code.skip(self.at);
        }
        self.expect(key)?;
        Ok(start..self.at - 1)
    }

    fn condition(&mut self, key: &str) -> Parsed<Span> {
        match self.key() == key {
            true => Err(self.expected("an expression")),
            false => self.until(key),
        }
    }

    fn label(&mut self) -> Parsed<()> {
        if self.take("<<") {
            self.until(">>")?;
        }
        Ok(())
    }

    fn block(&mut self) -> Parsed<Block> {
        self.label()?;
        let has_declare = self.take("declare");
        let mut declarations = Vec::new();
        while !matches!(self.key(), "begin" | "") {
            if self.take("declare") {
                continue;
            }
            if matches!(self.key(), "procedure" | "function") {
                return Err(Diagnostic::error(
                    self.code.line(self.at),
                    "PostgreSQL has no routines inside a block",
                    &format!("move it in front of the block; or {ORA2PG}"),
                ));
            }
            declarations.push(self.condition(";")?.start..self.at);
        }
        let begin = self.at;
        self.expect("begin")?;
        let body = self.statements()?;
        let exception = self.take("exception").then(|| self.at - 1);
        let mut handlers = Vec::new();
        while exception.is_some() && (handlers.is_empty() || self.key() == "when") {
            self.expect("when")?;
            handlers.push(Handler {
                names: self.condition("then")?,
                body: self.statements()?,
            });
        }
        let end = self.at;
        self.expect("end")?;
        if matches!(self.key(), "if" | "loop" | "case") {
            return Err(self.expected("\";\""));
        }
        self.at += usize::from(self.code.is_name(self.at));
        Ok(Block {
            declarations,
            has_declare,
            begin,
            body,
            exception,
            handlers,
            end: end..self.at,
        })
    }

    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Diagnostic::error(
                self.code.line(self.at),
                format!("statements are nested more than {MAX_DEPTH} deep"),
                "move some into a procedure",
            ));
        }
        let mut body = Vec::new();
        while !["", "end", "exception", "when", "elsif", "else"].contains(&self.key()) {
            let start = self.at;
            self.label()?;
            let first = self.at;
            let shape = self.shape()?;
            body.push(Statement {
                span: start..self.at,
                first,
                shape,
            });
        }
        self.depth -= 1;
        Ok(body)
    }

    fn shape(&mut self) -> Parsed<Shape> {
        let shape = match self.key() {
            "declare" | "begin" => Shape::Block(self.block()?),
            "if" => {
                self.at += 1;
                self.choice(0..0, "elsif", "if")?
            }
            "case" => {
                self.at += 1;
                let selector = self.until("when")?;
                self.choice(selector, "when", "case")?
            }
            "loop" | "while" | "for" | "foreach" => {
                let head = self.until("loop")?;
                let body = self.statements()?;
                self.expect("end")?;
                self.expect("loop")?;
                Shape::Loop { head, body }
            }
            _ => return self.condition(";").map(|_| Shape::Simple),
        };
        self.at += usize::from(self.code.is_name(self.at) && self.code.key(self.at + 1) == ";");
        self.expect(";")?;
        Ok(shape)
    }

    fn choice(&mut self, selector: Span, next: &str, last: &str) -> Parsed<Shape> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.take(next) {
            arms.push(Arm {
                condition: self.condition("then")?,
                body: self.statements()?,
            });
        }
        if self.take("else") {
            arms.push(Arm {
                condition: 0..0,
                body: self.statements()?,
            });
        }
        self.expect("end")?;
        self.expect(last)?;
        Ok(Shape::Choice { selector, arms })
    }
}
