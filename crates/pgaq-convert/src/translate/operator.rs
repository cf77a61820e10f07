//! Operators that mean something else to PostgreSQL: `||`, `/`, and arithmetic on dates.

use super::{Translated, Translator, Value};
use crate::plan::{Arm, Computed, Step, StepKind};
use crate::resolve::effect::Effect;
use crate::resolve::types::Type;
use crate::syntax::Expr;

/// Literals with so many digits in all have a sum and a product that fit an integer.
const SAFE_DIGITS: usize = 9;

impl Translator<'_, '_> {
    pub(super) fn chain(&mut self, operands: &[Expr]) -> Translated<Value> {
        let code = self.code();
        if matches!(code.key(operands[0].span.end), "and" | "or") {
            return self.logic(operands);
        }
        let mut left = self.value(&operands[0])?;
        let operator = |operand: &Expr| code.key(operand.span.start - 1);
        for run in
            operands[1..].chunk_by(|one, next| operator(one) == "||" && operator(next) == "||")
        {
            left = match operator(&run[0]) {
                "||" => self.concatenation(left, run)?,
                _ => self.arithmetic(left, &run[0])?,
            };
        }
        Ok(left)
    }

    /// `AND` and `OR` stop at the first operand that decides, so what must run before a later one
    /// runs only if that is reached.
    fn logic(&mut self, operands: &[Expr]) -> Translated<Value> {
        let code = self.code();
        let mut text = self.value(&operands[0])?.text;
        for operand in &operands[1..] {
            let at = operand.span.start;
            let Computed {
                mut before,
                text: right,
                effect,
            } = self.compute(|this| Ok(this.value(operand)?.text))?;
            if before.is_empty() {
                self.frame.effect.then(&effect);
                text += &format!("{}{}{right}", code.spaced(at - 1), code.gap(at));
                continue;
            }
            text = self.stored(&Value::new(text, Type::Boolean)).text;
            let (operator, decisive) = if code.key(at - 1) == "and" {
                ("AND", "FALSE")
            } else {
                ("OR", "TRUE")
            };
            before.push(Step::simple(
                format!("{text} := {text} {operator} ({right});"),
                effect,
            ));
            let test = Computed {
                before: Vec::new(),
                text: format!("{text} IS NOT {decisive}"),
                effect: Effect::default(),
            };
            let effect = crate::plan::in_sequence(&before);
            let arm = Arm {
                gap: String::new(),
                test: Some(test),
                body: before,
            };
            self.frame.before.push(Step::new(
                StepKind::Choice(vec![arm], " ".to_owned()),
                effect,
            ));
        }
        Ok(Value::new(text, Type::Boolean))
    }

    /// `||` takes NULL for the empty string, as `concat` does; and the empty string is NULL.
    fn concatenation(&mut self, first: Value, rest: &[Expr]) -> Translated<Value> {
        /// PostgreSQL passes a function at most 100 arguments.
        const MOST_PARTS: usize = 90;
        let code = self.code();
        let (mut has_text, mut is_lob) = (first.is_string(), first.ty == Type::Text);
        let mut parts = vec![self.concatenated(&first, rest[0].span.start)];
        for operand in rest {
            let (at, value) = (operand.span.start, self.value(operand)?);
            has_text |= value.is_string();
            is_lob |= value.ty == Type::Text;
            let gap = code.gap(at - 1).trim_end_matches(' ').to_owned() + &code.gap(at);
            parts.push(format!(
                "{}{}",
                if gap.is_empty() { " " } else { &gap },
                self.concatenated(&value, at)
            ));
        }
        let calls: Vec<String> = parts
            .chunks(MOST_PARTS)
            .map(|parts| format!("concat({})", parts.join(",")))
            .collect();
        let text = if let [only] = &calls[..] {
            only.clone()
        } else {
            format!("({})", calls.join(" || "))
        };
        Ok(Value::new(
            if has_text {
                text
            } else {
                format!("nullif({text}, '')")
            },
            if is_lob { Type::Text } else { Type::Varchar },
        ))
    }

    fn concatenated(&mut self, value: &Value, at: usize) -> String {
        match value.ty {
            Type::Char | Type::Integer | Type::Bigint => value.text.clone(),
            _ => self.as_text(value, at),
        }
    }

    fn arithmetic(&mut self, left: Value, operand: &Expr) -> Translated<Value> {
        let (code, at) = (self.code(), operand.span.start - 1);
        let right = self.value(operand)?;
        let [left, right] = [left, right].map(|value| match value.ty {
            Type::Null => Value::new("NULL::numeric", Type::Number),
            _ if value.ty.is_text() => {
                Value::new(self.coerce(&value, &Type::Number, at), Type::Number)
            }
            _ => value,
        });
        let operator = code.key(at);
        if let Some(value) = self.date_arithmetic(&left, operator, &right, at) {
            return Ok(value);
        }
        // PostgreSQL would work out `30 * 24 * 3600 * 1000` in 32 bits.
        let digits = left
            .text
            .chars()
            .chain(right.text.chars())
            .filter(char::is_ascii_digit)
            .count();
        let left =
            match left.ty == Type::Integer && right.ty == Type::Integer && digits > SAFE_DIGITS {
                true => Value::new(left.cast("numeric"), Type::Number),
                false => left,
            };
        let ty = result_type(&left.ty, &right.ty);
        let call = |function| {
            Value::new(
                format!("{function}({}, {})", left.text, right.text),
                Type::Number,
            )
        };
        Ok(match operator {
            "mod" => call("sys.mod"),
            "**" => Value::new(
                format!(
                    "trim_scale(power({}, {}))",
                    left.cast("numeric"),
                    right.text
                ),
                Type::Number,
            ),
            "/" if !matches!(ty, Type::Float | Type::Interval) => {
                self.may_fail();
                call("sys.divide")
            }
            _ => Value::new(
                format!(
                    "{}{}{}{}",
                    left.text,
                    code.spaced(at),
                    code.gap(at + 1),
                    right.text
                ),
                ty,
            ),
        })
    }

    /// A number that is added to a date is days, and so is the difference of two dates.
    fn date_arithmetic(
        &mut self,
        left: &Value,
        operator: &str,
        right: &Value,
        at: usize,
    ) -> Option<Value> {
        let days = |date: &Value, days: String| {
            Some(Value::new(
                format!("sys.add_days({}, {days})", date.cast("timestamp")),
                Type::Date,
            ))
        };
        let may_be_date = |ty: &Type| ty.is_moment() || !ty.is_known();
        match (operator, &left.ty, &right.ty) {
            ("+", moment, number) if moment.is_moment() && number.is_number() => {
                days(left, right.cast("numeric"))
            }
            ("+", number, moment) if moment.is_moment() && number.is_number() => {
                days(right, left.cast("numeric"))
            }
            ("-", moment, number) if moment.is_moment() && number.is_number() => {
                days(left, format!("-{}", right.cast("numeric")))
            }
            ("-", Type::Date, Type::Date) => Some(Value::new(
                format!("sys.days_between({}, {})", left.text, right.text),
                Type::Number,
            )),
            ("-", one, other)
                if may_be_date(one)
                    && may_be_date(other)
                    && !(one.is_known() && other.is_known()) =>
            {
                let message = "the types in this subtraction are not known; if both are DATE, \
                    it gives an interval and not days";
                self.warn(
                    at,
                    message,
                    "convert the table's definition too, or name its file with --with",
                );
                None
            }
            _ => None,
        }
    }
}

fn result_type(left: &Type, right: &Type) -> Type {
    match (left, right) {
        _ if left.is_moment() && right.is_moment() => Type::Interval,
        (moment, Type::Interval) | (Type::Interval, moment) if moment.is_moment() => moment.clone(),
        (Type::Interval, _) | (_, Type::Interval) => Type::Interval,
        _ if !left.is_number() || !right.is_number() => Type::Unknown,
        (Type::Float, _) | (_, Type::Float) => Type::Float,
        (Type::Integer, Type::Integer) => Type::Integer,
        _ => Type::Number,
    }
}
