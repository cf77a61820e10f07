//! Conditional compilation: `$IF` picks tokens before the parser sees them.

use std::collections::HashMap;

use super::Parser;
use crate::diagnostic::Diagnostic;
use crate::read::code::Code;
use crate::read::script::Unit;
use crate::read::token::{Kind, Lexer, Token};
use crate::spelling::{among, literal};
use crate::syntax::{Expr, ExprKind};

/// The release of Oracle that `DBMS_DB_VERSION` is taken to describe.
const VERSION: i64 = 19;

/// A number, with 1 and 0 for true and false; or NULL.
type Static = Option<i64>;

/// The flags of `PLSQL_CCFLAGS` as `$$name`, and packages' constants as `package.name`.
#[derive(Default)]
pub(crate) struct Constants(HashMap<String, Static>);

impl Constants {
    /// Notes what a unit sets.
    pub fn learn(&mut self, code: &Code) {
        let flags = code
            .find(0..code.len().min(6), "plsql_ccflags =")
            .and_then(|at| code.string(at + 2));
        for (name, value) in flags
            .iter()
            .flat_map(|flags| flags.split(','))
            .filter_map(|flag| flag.split_once(':'))
        {
            self.0.insert(
                format!("$${}", name.trim().to_lowercase()),
                static_value(&value.trim().to_lowercase()),
            );
        }
        let Some(package) =
            unit_name(code).filter(|_| code.find(0..code.len().min(6), "package").is_some())
        else {
            return;
        };
        for at in
            (1..code.len()).filter(|&at| code.key(at) == "constant" && code.key(at + 4) == ";")
        {
            if let Some(value) = static_value(code.key(at + 3)) {
                self.0
                    .insert(format!("{package}.{}", code.name(at - 1)), Some(value));
            }
        }
    }

    /// Leaves only the branches that Oracle would compile, and fills in `$$name`.
    pub fn apply(&self, unit: &mut Unit) {
        let is_special = |token: &Token| matches!(token.kind, Kind::Directive | Kind::Inquiry);
        if unit.from_ora2pg || !unit.code.tokens.iter().any(is_special) {
            return;
        }
        let code = &unit.code;
        // For each open `$IF`: whether this branch is kept, and whether one has been.
        let (mut branches, mut kept, mut at) = (Vec::<(bool, bool)>::new(), Vec::new(), 0);
        let mut gap = String::new();
        while let Some(token) = code.tokens.get(at) {
            if among("$elsif $else $end", &token.key) && branches.is_empty() {
                break;
            }
            let earlier = if among("$elsif $else $end", &token.key) {
                branches.pop()
            } else {
                None
            };
            let is_live = branches.last().is_none_or(|branch| branch.0);
            let is_settled = !is_live || earlier.is_some_and(|branch| branch.1);
            gap += if is_live { &token.gap } else { "" };
            match &*token.key {
                "$if" | "$elsif" => {
                    let then = code.find(at..code.len(), "$then").unwrap_or(code.len());
                    let holds = !is_settled && self.holds(code, at + 1..then, &mut unit.findings);
                    branches.push((holds, is_settled || holds));
                    at = then;
                }
                "$else" => branches.push((!is_settled, true)),
                "$error" if !is_live => {
                    at = code.find(at..code.len(), "$end").unwrap_or(code.len())
                }
                "$end" => {}
                _ if is_live => kept.push(Token {
                    gap: std::mem::take(&mut gap),
                    ..self.filled(token, unit.owner.as_deref(), code)
                }),
                _ => {}
            }
            at += 1;
        }
        if at < code.len() || !branches.is_empty() || kept.is_empty() {
            let message = "the $IF and $END of conditional compilation do not match";
            unit.findings.push(Diagnostic::error(
                code.line(at),
                message,
                "check that Oracle compiles it",
            ));
        } else {
            unit.code = Code { tokens: kept };
        }
    }

    fn filled(&self, token: &Token, owner: Option<&str>, code: &Code) -> Token {
        let text = match &*token.key {
            _ if token.kind != Kind::Inquiry => return token.clone(),
            "$$plsql_line" => token.line.to_string(),
            "$$plsql_unit" => literal(&unit_name(code).unwrap_or_default().to_uppercase()),
            "$$plsql_unit_owner" => {
                owner.map_or("user".to_owned(), |owner| literal(&owner.to_uppercase()))
            }
            flag => self
                .0
                .get(flag)
                .copied()
                .flatten()
                .map_or("null".to_owned(), |value| value.to_string()),
        };
        Lexer::new(&text, token.line)
            .next()
            .unwrap_or(token.clone())
    }

    fn holds(
        &self,
        code: &Code,
        span: std::ops::Range<usize>,
        findings: &mut Vec<Diagnostic>,
    ) -> bool {
        let line = code.line(span.start);
        let filled = |token: &Token| self.filled(token, None, code);
        let condition = Code {
            tokens: code.tokens[span.clone()].iter().map(filled).collect(),
        };
        let parsed = Parser::new(&condition, 0)
            .expression()
            .ok()
            .filter(|parsed| parsed.span.end == condition.len());
        let value = parsed.and_then(|parsed| self.value(&condition, &parsed));
        if value.is_none() {
            findings.push(Diagnostic::warning(
                line,
                format!(
                    "conditional compilation cannot tell whether {}; it is taken for false",
                    code.source(span)
                ),
                "convert the package that defines the constant too, or remove the $IF",
            ));
        }
        value == Some(Some(1))
    }

    /// `None` if it is not known.
    fn value(&self, code: &Code, expr: &Expr) -> Option<Static> {
        let truth = |holds: bool| Some(i64::from(holds));
        Some(match &expr.kind {
            ExprKind::Number | ExprKind::Boolean | ExprKind::Null => {
                static_value(code.key(expr.span.start))
            }
            ExprKind::List(list) if list.len() == 1 => self.value(code, &list[0])?,
            ExprKind::Unary(operand) if code.key(expr.span.start) == "not" => {
                self.value(code, operand)?.map(|value| 1 - value)
            }
            ExprKind::IsNull { value, negated } => {
                truth(self.value(code, value)?.is_none() != *negated)
            }
            ExprKind::Reference(_) => self.constant(&code.path(expr.span.clone()))?,
            ExprKind::Compare(left, right) => {
                let order = self
                    .value(code, left)?
                    .zip(self.value(code, right)?)
                    .map(|(left, right)| left.cmp(&right));
                let sign = code
                    .key(left.span.end)
                    .replace(['!', '^', '~'], "<>")
                    .replace("<>=", "<>");
                order.and_then(|order| {
                    truth(sign.contains(['<', '=', '>'][(order as i8 + 1) as usize]))
                })
            }
            ExprKind::Chain(operands) => {
                let values: Vec<Static> = operands
                    .iter()
                    .map(|operand| self.value(code, operand))
                    .collect::<Option<_>>()?;
                let decisive = match code.key(operands[0].span.end) {
                    "or" => 1,
                    "and" => 0,
                    _ => return None,
                };
                match values.contains(&Some(decisive)) {
                    true => Some(decisive),
                    false => (!values.contains(&None)).then_some(1 - decisive),
                }
            }
            _ => return None,
        })
    }

    fn constant(&self, path: &str) -> Option<Static> {
        let names: Vec<&str> = path.split('.').collect();
        match names[names.len().saturating_sub(2)..] {
            ["dbms_db_version", "version"] => Some(Some(VERSION)),
            ["dbms_db_version", "release"] => Some(Some(0)),
            ["dbms_db_version", name] => {
                let most: i64 = name
                    .strip_prefix("ver_le_")?
                    .split('_')
                    .next()?
                    .parse()
                    .ok()?;
                Some(Some(i64::from(VERSION <= most)))
            }
            [package, name] => self.0.get(&format!("{package}.{name}")).copied(),
            _ => None,
        }
    }
}

fn static_value(key: &str) -> Static {
    match key {
        "true" => Some(1),
        "false" => Some(0),
        number => number.parse().ok(),
    }
}

/// The name that a `CREATE` gives its routine, package, type or trigger.
fn unit_name(code: &Code) -> Option<&str> {
    let keyword = (0..code.len().min(6))
        .find(|&at| among("procedure function package type trigger", code.key(at)))?;
    let name = keyword + 1 + usize::from(code.key(keyword + 1) == "body");
    Some(code.name(code.path_end(name).checked_sub(1)?))
}
