//! Expressions: literals, tests and `CASE`.

use super::conversions::in_binary_order;
use super::{Translated, Translator, Value};
use crate::read::code::Patches;
use crate::resolve::types::Type;
use crate::spelling::{among, literal};
use crate::syntax::{Expr, ExprKind, Name, TypeName};

/// A few rewrites repeat an argument, so nesting them could double the text at each level.
pub(super) const LONGEST_EXPRESSION: usize = 1 << 20;

impl<'a> Translator<'a, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Translated<Value> {
        let (code, at) = (self.code(), expr.span.start);
        let written = |ty| Ok(Value::new(code.text(expr.span.clone()), ty));
        let value = match &expr.kind {
            ExprKind::Number if code.key(at).parse::<i32>().is_ok() => written(Type::Integer),
            ExprKind::Number => written(Type::Number),
            ExprKind::Text(text) if text.is_empty() => Ok(Value::new("NULL", Type::Null)),
            ExprKind::Text(text) => Ok(Value::new(literal(text), Type::Varchar)),
            ExprKind::Null => written(Type::Null),
            ExprKind::Boolean => written(Type::Boolean),
            ExprKind::Star => written(Type::Unknown),
            ExprKind::Typed => Ok(self.typed_literal(expr)),
            ExprKind::Reference(parts) => self.reference(expr, parts),
            ExprKind::Unary(operand) => self.unary(expr, operand),
            ExprKind::Chain(operands) => self.chain(operands),
            ExprKind::List(list) => self.list(expr, list),
            ExprKind::Query(query) => self.scalar_query(query),
            ExprKind::Case {
                selector,
                tests,
                results,
            } => self.case(expr, selector.as_deref(), tests, results),
            ExprKind::Cast(value, ty) => self.cast(value, ty),
            ExprKind::Extract(field, value) => self.extract(expr, field, value),
            ExprKind::Trim(operands) => self.trim(expr, operands),
            ExprKind::AtTimeZone(operands) => self.at_time_zone(operands, at),
            ExprKind::Native(references) => self.native(expr, references),
            _ => self.test(expr).map(|text| Value::new(text, Type::Boolean)),
        }?;
        match value.text.len() > LONGEST_EXPRESSION {
            true => self.refuse(at, "this expression would become too large", "split it up"),
            false => Ok(value),
        }
    }

    pub(super) fn values<'e>(
        &mut self,
        list: impl IntoIterator<Item = &'e Expr>,
    ) -> Translated<Vec<Value>> {
        list.into_iter().map(|expr| self.value(expr)).collect()
    }

    /// A value that is wanted as a certain type.
    pub(super) fn value_as(&mut self, expr: &Expr, ty: &Type) -> Translated<String> {
        let value = self.value(expr)?;
        Ok(self.coerce(&value, ty, expr.span.start))
    }

    /// The text of `expr`, with new texts for some of its parts.
    pub(super) fn replaced<'e>(
        &self,
        expr: &Expr,
        parts: impl IntoIterator<Item = &'e Expr>,
        texts: Vec<String>,
    ) -> String {
        self.code()
            .patched(expr.span.clone(), patches(parts, texts))
    }

    fn typed_literal(&self, expr: &Expr) -> Value {
        let (code, at) = (self.code(), expr.span.start);
        let text = code.string(at + 1).unwrap_or_default();
        match code.key(at) {
            "date" => Value::new(format!("{}::timestamp", literal(&text)), Type::Date),
            "timestamp" if text.split_whitespace().count() > 2 || text.contains('+') => {
                Value::new(format!("{}::timestamptz", literal(&text)), Type::Zoned)
            }
            "timestamp" => Value::new(format!("{}::timestamp", literal(&text)), Type::Timestamp),
            _ => {
                let fields = (at + 2..expr.span.end)
                    .filter(|&at| code.is_name(at))
                    .map(|at| code.key(at));
                let interval = format!(
                    "interval {} {}",
                    literal(text.trim_start_matches('-')),
                    fields.collect::<Vec<_>>().join(" ")
                );
                // To PostgreSQL the sign would belong to the first field alone.
                Value::new(
                    if text.starts_with('-') {
                        format!("(- {interval})")
                    } else {
                        interval
                    },
                    Type::Interval,
                )
            }
        }
    }

    fn unary(&mut self, expr: &Expr, operand: &Expr) -> Translated<Value> {
        let mut value = self.value(operand)?;
        if value.ty.is_text() {
            value = Value::new(
                self.coerce(&value, &Type::Number, expr.span.start),
                Type::Number,
            );
        }
        Ok(Value::new(
            self.replaced(expr, [operand], vec![value.text]),
            value.ty,
        ))
    }

    fn list(&mut self, expr: &Expr, list: &[Expr]) -> Translated<Value> {
        let values = self.values(list)?;
        let ty = if let [only] = &values[..] {
            only.ty.clone()
        } else {
            Type::Unknown
        };
        Ok(Value::new(self.replaced(expr, list, texts(values)), ty))
    }

    fn test(&mut self, expr: &Expr) -> Translated<String> {
        match &expr.kind {
            ExprKind::Compare(left, right) => self.comparison(expr, left, right),
            ExprKind::IsNull { value, negated } => self.null_test(expr, value, *negated),
            ExprKind::Like(operands) => self.like(expr, operands),
            ExprKind::Among(value, others) => {
                let parts = || std::iter::once(&**value).chain(others);
                let mut values = self.values(parts())?;
                for (other, translated) in others.iter().zip(&mut values[1..]) {
                    self.as_error_number(value, other, translated);
                }
                let (mut texts, ty) = self.unify(&values, expr.span.start);
                if self
                    .code()
                    .find(value.span.end..value.span.end + 2, "between")
                    .is_some()
                {
                    texts[0] = in_binary_order(&Value::new(&texts[0], ty));
                } else if self.code().key(expr.span.end - 1) != ")"
                    || others[0].span.end == expr.span.end
                {
                    texts[1] = format!("({})", texts[1]);
                }
                Ok(self.replaced(expr, parts(), texts))
            }
            ExprKind::MemberOf {
                value,
                collection,
                negated,
            } => {
                let (value, collection) = (self.value(value)?, self.value(collection)?);
                Ok(format!(
                    "{}({} = ANY({}))",
                    if *negated { "NOT " } else { "" },
                    value.text,
                    collection.text
                ))
            }
            ExprKind::Exists(query) => {
                let text = self.query(query, &[])?.text;
                Ok(self
                    .code()
                    .patched(expr.span.clone(), vec![(query.span.clone(), text)]))
            }
            _ => self.unsupported(expr.span.start, "this expression"),
        }
    }

    fn comparison(&mut self, expr: &Expr, left: &Expr, right: &Expr) -> Translated<String> {
        let (code, sign) = (self.code(), left.span.end..right.span.start);
        let mut values = self.values([left, right])?;
        if values
            .iter()
            .any(|value| matches!(value.ty, Type::Composite(_) | Type::Collection(_)))
        {
            return self.unsupported(sign.start, "a comparison of objects or collections");
        }
        self.as_error_number(left, right, &mut values[1]);
        self.as_error_number(right, left, &mut values[0]);
        let (mut texts, ty) = self.unify(&values, sign.start);
        let signs = sign.clone().filter(|&at| !code.is_name(at));
        let operator = signs
            .clone()
            .map(|at| code.text(at..at + 1))
            .collect::<String>();
        if among("< > <= >=", &operator) {
            texts[0] = in_binary_order(&Value::new(&texts[0], ty));
        }
        // PostgreSQL would read `!=-` as one operator.
        let space = if code.gap(sign.end).is_empty() && texts[1].starts_with(['-', '+']) {
            " "
        } else {
            ""
        };
        let mut patches = patches([left, right], texts);
        patches.push((sign.start..sign.start + signs.count(), operator + space));
        Ok(code.patched(expr.span.clone(), patches))
    }

    /// To PostgreSQL a row "is null" if all its fields are, and "is not null" if none is.
    fn null_test(&mut self, expr: &Expr, operand: &Expr, negated: bool) -> Translated<String> {
        let value = self.value(operand)?;
        let may_be_row =
            value.ty.has_fields() || self.code().key(operand.span.end - 1) == "user_data";
        Ok(match may_be_row {
            true => format!(
                "{} IS {}DISTINCT FROM NULL",
                value.text,
                if negated { "" } else { "NOT " }
            ),
            false => self.replaced(expr, [operand], vec![value.text]),
        })
    }

    /// Oracle's `LIKE` has no escape character unless it names one.
    fn like(&mut self, expr: &Expr, operands: &[Expr]) -> Translated<String> {
        let values = self.values(operands)?;
        self.check_error_text(&operands[0], &values[1]);
        let mut texts: Vec<String> = values
            .iter()
            .map(|value| self.as_text(value, expr.span.start))
            .collect();
        if operands.len() == 2 && (!values[1].is_string() || texts[1].contains('\\')) {
            texts[1] += " ESCAPE ''";
        }
        Ok(self.replaced(expr, operands, texts))
    }

    fn case(
        &mut self,
        expr: &Expr,
        selector: Option<&Expr>,
        tests: &[Expr],
        results: &[Expr],
    ) -> Translated<Value> {
        let compared = || selector.into_iter().chain(tests);
        let (keys, values) = self.conditionally(|this| {
            Ok::<_, crate::Diagnostic>((this.values(compared())?, this.values(results)?))
        })?;
        let mut texts = self.unify(&keys, expr.span.start).0;
        let (unified, ty) = self.unify(&values, expr.span.start);
        texts.extend(unified);
        Ok(Value::new(
            self.replaced(expr, compared().chain(results), texts),
            ty,
        ))
    }

    fn cast(&mut self, operand: &Expr, ty: &TypeName) -> Translated<Value> {
        let to = self.catalog.type_of(&self.scope, ty)?;
        let converted = Value::new(self.value_as(operand, &to.ty)?, to.ty.clone());
        self.may_fail();
        Ok(Value::new(converted.cast(&to.text), to.ty))
    }

    fn extract(&mut self, expr: &Expr, field: &Name, operand: &Expr) -> Translated<Value> {
        if !among("year month day hour minute second", &field.text) {
            return self.unsupported(
                field.at,
                &format!("EXTRACT of {}", field.text.to_uppercase()),
            );
        }
        let value = self.value(operand)?;
        let text = match value.ty {
            // Oracle's intervals carry hours over into days, and it reads a zoned time in UTC.
            Type::Interval if !among("year month", &field.text) => {
                format!("sys.in_days({})", value.text)
            }
            Type::Zoned => format!("{} AT TIME ZONE 'UTC'", value.operand()),
            _ => value.text,
        };
        Ok(Value::new(
            self.replaced(expr, [operand], vec![text]),
            Type::Number,
        ))
    }

    /// Oracle's result is the same moment, shown in that zone. PostgreSQL keeps no zone with one.
    fn at_time_zone(&mut self, operands: &[Expr], at: usize) -> Translated<Value> {
        let values = self.values(operands)?;
        let message =
            "AT TIME ZONE gives the clock's time in that zone, and no longer says which zone it is";
        self.warn(
            at,
            message,
            "check that it is only shown, or compared with times of that zone",
        );
        Ok(Value::new(
            format!(
                "({} AT TIME ZONE {})",
                values[0].cast("timestamptz"),
                values[1].operand()
            ),
            Type::Timestamp,
        ))
    }

    fn trim(&mut self, expr: &Expr, operands: &[Expr]) -> Translated<Value> {
        let texts = operands
            .iter()
            .map(|operand| self.value_as(operand, &Type::Text))
            .collect::<Translated<_>>()?;
        Ok(Value::new(
            format!("nullif({}, '')", self.replaced(expr, operands, texts)),
            Type::Varchar,
        ))
    }
}

pub(super) fn texts(values: Vec<Value>) -> Vec<String> {
    values.into_iter().map(|value| value.text).collect()
}

pub(super) fn patches<'e>(
    parts: impl IntoIterator<Item = &'e Expr>,
    texts: Vec<String>,
) -> Patches {
    parts
        .into_iter()
        .map(|part| part.span.clone())
        .zip(texts)
        .collect()
}
