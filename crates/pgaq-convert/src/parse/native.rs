//! PL/pgSQL as ora2pg leaves it. It already means what it says to PostgreSQL, so the parser only
//! picks out the names, among which are the AQ calls that ora2pg does not know.

use super::{Parsed, Parser};
use crate::spelling::among;
use crate::syntax::{Expr, ExprKind, StatementKind};

const ENDS_EXPRESSION: &str = "; , ) .. := then loop when";

/// The first words of statements that are passed on as they are.
const STATEMENTS: &str = "select with insert update delete merge lock get open fetch move close \
    execute perform assert set create drop alter truncate";

impl Parser<'_> {
    pub(super) fn native_expression(&mut self) -> Parsed<Expr> {
        self.native_until(ENDS_EXPRESSION)
    }

    /// Everything up to one of `ends` that no parenthesis or `CASE` encloses.
    pub(super) fn native_until(&mut self, ends: &str) -> Parsed<Expr> {
        let (start, mut depth, mut references) = (self.at, 0, Vec::new());
        while depth > 0 || !among(ends, self.key()) {
            let follows = self.code.key(self.at.wrapping_sub(1));
            match self.key() {
                "(" | "[" | "case" => depth += 1,
                ")" | "]" | "end" => depth -= 1,
                _ if self.code.is_name(self.at) && !among(". :: as", follows) => {
                    references.push(self.reference()?);
                    continue;
                }
                _ => {}
            }
            self.advance()?;
        }
        Ok(
            match references.pop_if(|only| only.span == (start..self.at)) {
                Some(reference) => reference,
                None => self.expr(start, ExprKind::Native(references)),
            },
        )
    }

    /// A statement that the Oracle grammar does not cover, without its semicolon.
    pub(super) fn native_statement(&mut self) -> Parsed<Option<StatementKind>> {
        let is_native = match self.key() {
            "raise" => self.ahead(1) != ";" && self.ahead(2) != ";" || self.ahead(1) == "exception",
            "return" => among("next query", self.ahead(1)),
            "execute" => self.ahead(1) != "immediate",
            // ora2pg puts PERFORM in front of procedures too.
            "perform" if self.code.is_name(self.at + 1) => {
                let start = self.advance()?;
                match self.reference() {
                    Ok(call) if self.key() == ";" => return Ok(Some(StatementKind::Call(call))),
                    _ => self.at = start,
                }
                true
            }
            word => among(STATEMENTS, word) && self.ahead(1) != ":=",
        };
        if !is_native {
            return Ok(None);
        }
        let start = self.advance()?;
        let references = vec![self.native_until(";")?];
        Ok(Some(StatementKind::Native(
            self.expr(start, ExprKind::Native(references)),
        )))
    }
}
