//! `ROWNUM`, which numbers the rows that pass `WHERE` before they are grouped or sorted.

use super::{Translated, Translator, Value};
use crate::read::code::Patches;
use crate::resolve::types::Type;
use crate::spelling::identifier;
use crate::syntax::{Expr, ExprKind, Query, Select};

const REMEDY: &str =
    "write ROWNUM <= n as one of the conditions that AND joins, or use FETCH FIRST n ROWS ONLY";

/// A condition without its `ROWNUM`, and the `LIMIT` that stands for that.
pub(super) struct Filter {
    pub text: String,
    pub limit: Option<String>,
}

impl Translator<'_, '_> {
    pub(super) fn filter(&mut self, filter: &Expr) -> Translated<Filter> {
        let code = self.code();
        let conditions = match &filter.kind {
            ExprKind::Chain(operands) if code.key(operands[0].span.end) == "and" => &operands[..],
            _ => std::slice::from_ref(filter),
        };
        let (mut texts, mut limit) = (Vec::new(), None);
        let numbers_rows = std::mem::take(&mut self.frame.numbers_rows);
        for condition in conditions {
            match &condition.kind {
                ExprKind::Compare(left, right)
                    if left.name() == Some("rownum") && limit.is_none() =>
                {
                    limit = Some(self.limit(&code.path(left.span.end..right.span.start), right)?);
                    texts.push("true".to_owned());
                }
                _ => texts.push(self.value(condition)?.text),
            }
        }
        if std::mem::replace(&mut self.frame.numbers_rows, numbers_rows) {
            return self.refuse(
                filter.span.start,
                "this use of ROWNUM is not converted",
                REMEDY,
            );
        }
        Ok(Filter {
            text: self.replaced(filter, conditions, texts),
            limit,
        })
    }

    fn limit(&mut self, sign: &str, bound: &Expr) -> Translated<String> {
        let text = self.value_as(bound, &Type::Number)?;
        Ok(match (sign, text.parse::<u32>()) {
            ("=", Ok(1)) | ("<=", Ok(_)) => text,
            ("<", Ok(number)) => number.saturating_sub(1).to_string(),
            // To PostgreSQL a null limit is none. GREATEST makes it zero.
            ("<=", _) => format!("greatest(floor({text}), 0)"),
            ("<", _) => format!("greatest(ceil({text}) - 1, 0)"),
            _ => {
                return self.refuse(
                    bound.span.start,
                    "this use of ROWNUM is not converted",
                    REMEDY,
                );
            }
        })
    }

    /// `ROWNUM` as a value.
    pub(super) fn row_number(&mut self) -> Value {
        self.frame.numbers_rows = true;
        Value::new("row_number() OVER ()", Type::Bigint)
    }

    /// A `SELECT` with its `FROM` and `WHERE`. If it groups or sorts, its rows are limited first.
    pub(super) fn filtered(
        &mut self,
        query: &Query,
        select: &Select,
        is_summary: bool,
        from: Patches,
        mut replaced: Patches,
    ) -> Translated<String> {
        let code = self.code();
        if std::mem::take(&mut self.frame.numbers_rows) && is_summary {
            return self.refuse(
                select.span.start,
                "ROWNUM beside an aggregate or DISTINCT is not converted",
                "number the rows in a subquery",
            );
        }
        let mut tables = code.patched(select.from.clone(), from);
        let is_bare_dual = code.is(select.from.start, "from dual")
            && select.from.len() == 2
            && select.levels.is_none();
        let has_star = select
            .items
            .iter()
            .any(|item| matches!(item.value.kind, ExprKind::Star));
        if is_bare_dual && !has_star && code.find(select.span.clone(), "dummy").is_none() {
            tables.clear();
        }
        let Some(condition) = &select.filter else {
            replaced.extend((!select.from.is_empty()).then(|| (select.from.clone(), tables)));
            return Ok(code.patched(select.span.clone(), replaced));
        };
        let Filter { text, limit } = self.filter(condition)?;
        match (limit, self.tables.last().map(Vec::as_slice)) {
            (Some(limit), Some([only]))
                if is_summary || !query.order.is_empty() || !query.limits.is_empty() =>
            {
                let limited = format!(
                    "FROM (SELECT * {tables} WHERE {text} LIMIT {limit}) AS {}",
                    identifier(&only.name)
                );
                replaced.push((select.from.start..condition.span.end, limited));
                Ok(code.patched(select.span.clone(), replaced))
            }
            (Some(_), _) if is_summary || !query.order.is_empty() => self.refuse(
                condition.span.start,
                "ROWNUM in a join that is grouped or sorted is not converted",
                "limit the rows in a subquery",
            ),
            (limit, _) => {
                replaced.extend([
                    (select.from.clone(), tables),
                    (condition.span.clone(), text),
                ]);
                let text = code.patched(select.span.clone(), replaced);
                Ok(match limit {
                    Some(limit) if query.terms.len() > 1 => format!("({text} LIMIT {limit})"),
                    Some(limit) => format!("{text} LIMIT {limit}"),
                    None => text,
                })
            }
        }
    }
}
