//! The conversions that Oracle makes without being asked.

use super::{Translator, Value};
use crate::resolve::types::Type;

impl Translator<'_, '_> {
    /// A value as Oracle's text for it.
    pub(super) fn as_text(&mut self, value: &Value, at: usize) -> String {
        match &value.ty {
            Type::Varchar | Type::Text | Type::Null => value.text.clone(),
            // A cast would drop the padding.
            Type::Char => format!("nullif(concat({}), '')", value.text),
            Type::Raw => format!("sys.rawtohex({})", value.text),
            Type::Integer | Type::Bigint | Type::Boolean | Type::Xml => value.cast("text"),
            Type::Json => format!("sys.json_text({})", value.text),
            ty => {
                if *ty == Type::Interval {
                    let message = "an interval becomes text as PostgreSQL writes it";
                    self.warn(at, message, "if the form matters, build it with EXTRACT");
                } else if ty.is_moment() {
                    self.depends_on_date_format(
                        at,
                        "a date becomes text in Oracle's default format, unless converted code \
                         sets another",
                    );
                }
                let has_time = matches!(ty, Type::Timestamp | Type::Zoned);
                format!(
                    "sys.{}({})",
                    if has_time {
                        "timestamp_to_char"
                    } else {
                        "to_char"
                    },
                    value.text
                )
            }
        }
    }

    fn depends_on_date_format(&mut self, at: usize, message: &str) {
        self.warn(
            at,
            message,
            "if your sessions set NLS_DATE_FORMAT, name that format with TO_CHAR or TO_DATE",
        );
    }

    /// A value on its way into a variable, a column or a parameter of type `to`.
    pub(super) fn coerce(&mut self, value: &Value, to: &Type, at: usize) -> String {
        let from = &value.ty;
        match to {
            _ if from == to || *from == Type::Null || self.frame.is_native => value.text.clone(),
            Type::Char if from.is_text() => value.text.clone(),
            _ if to.is_text() => self.as_text(value, at),
            _ if to.is_number() && from.is_text() => {
                self.may_fail();
                value.cast("numeric")
            }
            Type::Raw if from.is_text() => {
                self.may_fail();
                format!("sys.hextoraw({})", value.text)
            }
            _ if to.is_moment() && from.is_text() => {
                self.may_fail();
                self.depends_on_date_format(
                    at,
                    "text becomes a date with no format, as PostgreSQL reads it",
                );
                value.cast(&to.name().unwrap_or_default())
            }
            // Oracle cuts the fraction off, where PostgreSQL would round.
            Type::Date => format!("date_trunc('second', {})", value.cast("timestamp")),
            Type::Timestamp if *from == Type::Zoned => value.cast("timestamp"),
            Type::Json | Type::Interval if from.is_text() => {
                self.may_fail();
                value.cast(&to.name().unwrap_or_default())
            }
            _ => value.text.clone(),
        }
    }

    /// The same for an argument, where PostgreSQL converts less than in an assignment. An
    /// overloaded routine needs the very type.
    pub(super) fn pass(&mut self, value: &Value, to: &Type, exactly: bool, at: usize) -> String {
        // A query's row has no type that a parameter could take.
        if matches!(value.ty, Type::Row(_))
            && matches!(to, Type::Composite(_))
            && self.can_run_before()
        {
            return self.stored(&Value::new(&value.text, to.clone())).text;
        }
        let converted = Value::new(self.coerce(value, to, at), to.clone());
        let needs_cast = match (to, &value.ty) {
            (Type::Any, from) if from.is_text() => return value.cast("text"),
            (_, from) if exactly => from != to || to.is_text() || to.is_number(),
            (_, Type::Null) => false,
            (Type::Integer | Type::Bigint, from) => *from != Type::Integer,
            (Type::Number, from) => *from == Type::Float || !from.is_known(),
            (Type::Timestamp | Type::Raw | Type::Json, from) => !from.is_known(),
            (_, from) => self.frame.is_native && to.is_text() && !from.is_text(),
        };
        match to.cast_name().filter(|_| needs_cast) {
            Some(name) => converted.cast(&name),
            None => converted.text,
        }
    }

    /// Brings values that are compared, or that stand for one another, to one type.
    pub(super) fn unify(&mut self, values: &[Value], at: usize) -> (Vec<String>, Type) {
        let first = |test: fn(&Type) -> bool| {
            values
                .iter()
                .map(|value| &value.ty)
                .find(|ty| test(ty))
                .cloned()
        };
        let is_padded =
            |value: &Value| matches!(value.ty, Type::Char | Type::Null) || value.is_string();
        let ty =
            if values.iter().any(|value| value.ty == Type::Char) && values.iter().all(is_padded) {
                Type::Char
            } else {
                let others = first(|ty| !ty.is_text() && ty.is_known() && *ty != Type::Null);
                others
                    .or(first(Type::is_text).map(|_| Type::Varchar))
                    .unwrap_or_default()
            };
        let convert = |value: &Value| match value.ty.is_text() {
            true => self.coerce(value, &ty, at),
            false => value.text.clone(),
        };
        (values.iter().map(convert).collect(), widest(values, ty))
    }
}

/// The type that PostgreSQL gives values of one family.
fn widest(values: &[Value], ty: Type) -> Type {
    let has = |ty: Type| values.iter().any(|value| value.ty == ty);
    let all_are = |ty: &Type| {
        values
            .iter()
            .all(|value| value.ty == *ty || value.ty == Type::Null)
    };
    match ty {
        _ if all_are(&ty) => ty,
        _ if ty.is_number() => {
            if has(Type::Float) {
                Type::Float
            } else {
                Type::Number
            }
        }
        _ if ty.is_moment() => [Type::Zoned, Type::Timestamp]
            .into_iter()
            .find(|ty| has(ty.clone()))
            .unwrap_or(ty),
        _ => ty,
    }
}

/// Oracle orders text by its bytes, whatever the database's language.
pub(super) fn in_binary_order(value: &Value) -> String {
    match value.ty.is_text() {
        true => format!("{} COLLATE \"C\"", value.operand()),
        false => value.text.clone(),
    }
}
