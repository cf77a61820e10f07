//! The first pass: from a unit's tokens to its syntax tree.
//!
//! The grammar is a list of what the converter understands. Whatever is outside it is an error,
//! and is never passed on in the hope that PostgreSQL means the same by it.

pub(crate) mod conditional;
mod declaration;
mod definition;
mod expression;
mod native;
mod query;
mod statement;
mod table;

use crate::diagnostic::{BY_HAND, Diagnostic};
use crate::read::code::{Code, MAX_DEPTH, Span};
use crate::read::script::Unit;
use crate::read::token::Kind;
use crate::syntax::{Arguments, Name, Path, Tree};

pub(crate) type Parsed<T> = Result<T, Diagnostic>;

pub(crate) fn parse(unit: &Unit) -> Tree {
    let mut parser = Parser::new(&unit.code, 0);
    parser.is_native = unit.from_ora2pg;
    parser.unit(&unit.form).unwrap_or_else(Tree::Unreadable)
}

/// The arguments whose parenthesis is at `open`.
pub(crate) fn arguments_at(code: &Code, open: usize) -> Option<Arguments> {
    Parser::new(code, open).arguments().ok()
}

struct Parser<'a> {
    code: &'a Code,
    at: usize,
    /// How deep expressions and statements are nested here.
    depths: [usize; 2],
    /// The text is in PostgreSQL's dialect, as ora2pg leaves it.
    is_native: bool,
}

#[derive(Clone, Copy)]
enum Nest {
    Expression,
    Statement,
}

impl<'a> Parser<'a> {
    fn new(code: &'a Code, at: usize) -> Self {
        Self {
            code,
            at,
            depths: [0; 2],
            is_native: false,
        }
    }

    fn key(&self) -> &'a str {
        self.code.key(self.at)
    }

    fn ahead(&self, by: usize) -> &'a str {
        self.code.key(self.at + by)
    }

    fn is(&self, keys: &str) -> bool {
        self.code.is(self.at, keys)
    }

    /// Passes `keys` if they stand here.
    fn eat(&mut self, keys: &str) -> bool {
        let found = self.is(keys);
        if found {
            self.at += keys.split(' ').count();
        }
        found
    }

    fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|keys| self.eat(keys))
    }

    /// Passes `keys`, and gives their place.
    fn expect(&mut self, keys: &str) -> Parsed<usize> {
        let at = self.at;
        match self.eat(keys) {
            true => Ok(at),
            false => Err(self.expected(&format!("\"{}\"", keys.to_uppercase()))),
        }
    }

    /// Passes one token, and gives its place.
    fn advance(&mut self) -> Parsed<usize> {
        if self.at >= self.code.len() || self.code.kind(self.at) == Some(Kind::Unclosed) {
            return Err(self.expected("more"));
        }
        self.at += 1;
        Ok(self.at - 1)
    }

    fn since(&self, start: usize) -> Span {
        start..self.at
    }

    fn name(&mut self) -> Parsed<Name> {
        if !self.code.is_name(self.at) {
            return Err(self.expected("a name"));
        }
        let text = self.code.name(self.at).to_owned();
        Ok(Name {
            text,
            at: self.advance()?,
        })
    }

    fn path(&mut self) -> Parsed<Path> {
        let start = self.at;
        let mut names = vec![self.name()?];
        while self.key() == "." && self.code.is_name(self.at + 1) {
            self.at += 1;
            names.push(self.name()?);
        }
        Ok(Path {
            names,
            span: self.since(start),
        })
    }

    /// One or more, with commas between.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn in_parentheses<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let value = inner(self)?;
        self.expect(")")?;
        Ok(value)
    }

    /// A list in parentheses, if there is one.
    fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.key() != "(" || self.eat("( )") {
            return Ok(Vec::new());
        }
        self.in_parentheses(|this| this.list(item))
    }

    /// Passes a token, or a parenthesis with all that it holds.
    fn skip(&mut self) -> Parsed<()> {
        let mut depth = 0;
        loop {
            depth += i32::from(self.key() == "(") - i32::from(self.key() == ")");
            self.advance()?;
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    fn nested<T>(&mut self, nest: Nest, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depths[nest as usize] > MAX_DEPTH {
            let message = format!("this is nested more than {MAX_DEPTH} deep");
            return Err(Diagnostic::error(
                self.code.line(self.at),
                message,
                "split it up",
            ));
        }
        self.depths[nest as usize] += 1;
        let result = inner(self);
        self.depths[nest as usize] -= 1;
        result
    }

    fn is_at_end(&self) -> bool {
        self.at + usize::from(self.key() == ";") >= self.code.len()
    }

    fn expected(&self, what: &str) -> Diagnostic {
        const REMEDY: &str =
            "check that the script is complete; if Oracle takes it, rewrite this part";
        let line = self.code.line(self.at);
        let Some(token) = self.code.tokens.get(self.at) else {
            return Diagnostic::error(line, format!("expected {what}, but the text ends"), REMEDY);
        };
        match (
            token.kind,
            token.text.chars().find(|c| !c.is_ascii_graphic()),
        ) {
            (Kind::Unclosed, _) => Diagnostic::error(
                line,
                "a quotation or comment that begins here never ends",
                REMEDY,
            ),
            (Kind::Symbol, Some(sign)) => Diagnostic::error(
                line,
                format!("the character U+{:04X} is no part of SQL", u32::from(sign)),
                "if it came from a web page or a document, type a plain ' or - in its place",
            ),
            // A string may hold a password.
            (Kind::Text, _) => {
                Diagnostic::error(line, format!("expected {what} but found a string"), REMEDY)
            }
            _ => Diagnostic::error(
                line,
                format!("expected {what} but found \"{}\"", token.key),
                REMEDY,
            ),
        }
    }

    fn unsupported<T>(&self, what: &str) -> Parsed<T> {
        let message = format!("{what} is not converted");
        Err(Diagnostic::error(self.code.line(self.at), message, BY_HAND))
    }
}
