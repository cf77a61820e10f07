//! The format models of `TO_CHAR`, `TO_DATE` and `TO_NUMBER`.

use super::{Translated, Translator, Value};
use crate::resolve::types::Type;
use crate::spelling::literal;
use crate::syntax::Expr;

/// The elements of a date format, longest first, with what PostgreSQL has for those that differ.
#[rustfmt::skip]
const DATE_ELEMENTS: [(&str, &str); 42] = [
    ("MONTH", ""), ("SSSSS", "SSSS"), ("YYYY", ""), ("RRRR", "YYYY"), ("IYYY", ""), ("HH24", ""),
    ("HH12", ""), ("A.M.", ""), ("P.M.", ""), ("MON", ""), ("DAY", ""), ("DDD", ""), ("YYY", ""),
    ("TZH", ""), ("TZM", ""), ("FF1", ""), ("FF2", ""), ("FF3", ""), ("FF4", ""), ("FF5", ""),
    ("FF6", ""), ("FF7", "FF6\"0\""), ("FF8", "FF6\"00\""), ("FF9", "FF6\"000\""), ("FF", "FF6"),
    ("YY", ""), ("RR", "YY"), ("MM", ""), ("DD", ""), ("DY", ""), ("HH", ""), ("MI", ""),
    ("SS", ""), ("AM", ""), ("PM", ""), ("IW", ""), ("WW", ""), ("FX", ""), ("X", "."), ("Q", ""),
    ("J", ""), ("D", ""),
];

impl Translator<'_, '_> {
    /// Sets the format in which a date becomes text where none is named.
    pub(super) fn date_format(&mut self, format: &Expr) -> Translated<String> {
        let model = self.constant_text(format).unwrap_or_default();
        match date_model(&model).filter(|native| !native.is_empty()) {
            Some(native) => Ok(format!(
                "CALL sys.set_context('date_format', {})",
                literal(&native)
            )),
            None => self.unsupported(
                format.span.start,
                &format!("the format {}", literal(&model)),
            ),
        }
    }

    pub(super) fn formatted(
        &mut self,
        name: &str,
        value: &Value,
        format: &Value,
        expr: &Expr,
    ) -> Translated<Value> {
        let (at, model) = (expr.span.start, self.constant_text(expr));
        let is_number = name == "to_number"
            || name == "to_char"
                && !value.ty.is_moment()
                && model.as_deref().is_none_or(is_number_model);
        let is_hex = is_number
            && model
                .as_ref()
                .is_some_and(|model| model.ends_with(['x', 'X']));
        let native = match &model {
            None => {
                self.warn(
                    at,
                    "this format is not known before it runs, and is read as PostgreSQL's",
                    "write it as a literal",
                );
                Some(format.text.clone())
            }
            Some(model) if is_number => is_number_model(model).then(|| literal(model)),
            Some(model) => date_model(model).map(|model| literal(&model)),
        };
        let Some(native) = native else {
            return self.unsupported(
                at,
                &format!("the format {}", literal(&model.unwrap_or_default())),
            );
        };
        self.may_fail();
        let upper = model.unwrap_or_default().to_uppercase();
        if !is_number
            && name != "to_char"
            && (upper.contains("RR") || upper.contains("YY") && !upper.contains("YYYY"))
        {
            self.warn(
                at,
                "PostgreSQL takes a year of two digits to lie from 1970 to 2069",
                "give the year four digits",
            );
        }
        let has_date = upper.contains('J')
            || upper.contains(['Y', 'R'])
                && ["MM", "MON", "DDD"].iter().any(|it| upper.contains(it));
        if !is_number && name != "to_char" && !upper.is_empty() && !has_date {
            let message = "Oracle takes what this format leaves out from this month, and PostgreSQL from the year 1";
            self.warn(at, message, "name the year and the month too");
        }
        let input = match name {
            "to_char" if is_number => self.coerce(value, &Type::Number, at),
            "to_char" => value.text.clone(),
            _ => self.as_text(value, at),
        };
        let (function, ty) = match name {
            "to_char" if is_hex => ("sys.to_hex", Type::Varchar),
            "to_char" => (name, Type::Varchar),
            "to_number" if is_hex => {
                return Ok(Value::new(format!("sys.from_hex({input})"), Type::Number));
            }
            "to_number" => (name, Type::Number),
            "to_date" => ("sys.to_timestamp", Type::Date),
            _ => ("sys.to_timestamp", Type::Timestamp),
        };
        Ok(Value::new(format!("{function}({input}, {native})"), ty))
    }
}

fn is_number_model(model: &str) -> bool {
    let model = model.to_uppercase();
    let digits = model.trim_start_matches("FM").trim_end_matches("MI");
    let is_hex = digits.ends_with('X') && digits.trim_start_matches('0').chars().all(|c| c == 'X');
    is_hex || digits.contains(['0', '9']) && digits.chars().all(|c| "09,.DGS".contains(c))
}

/// Oracle's `FM` holds until the next one, and PostgreSQL's for one element.
fn date_model(mut model: &str) -> Option<String> {
    let (mut native, mut fills) = (String::new(), true);
    while let Some(first) = model.chars().next() {
        let begins = |element: &str| {
            model
                .get(..element.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(element))
        };
        let length = if first == '"' {
            let length = model[1..].find('"')? + 2;
            native += &model[..length];
            length
        } else if " -/,.;:_".contains(first) {
            native.push(first);
            1
        } else if begins("FM") {
            fills = !fills;
            2
        } else {
            let (element, other) = DATE_ELEMENTS.iter().find(|(element, _)| begins(element))?;
            native += if fills { "" } else { "FM" };
            native += if other.is_empty() {
                &model[..element.len()]
            } else {
                other
            };
            element.len()
        };
        model = &model[length..];
    }
    Some(native)
}
