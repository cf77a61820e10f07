//! Calls of SQL functions by named arguments. What is left out keeps the function's own default.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use jiff::Timestamp;
use postgres_types::Type;

use super::{Executor, Param, Queue, Row, interval};
use crate::Result;

/// For each parameter's name, its SQL type and its value as text.
#[derive(Clone, Debug, Default)]
pub(super) struct Arguments(BTreeMap<&'static str, (&'static str, String)>);

impl Arguments {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with<V: Argument>(mut self, name: &'static str, value: V) -> Self {
        self.0.insert(name, (V::SQL_TYPE, value.into_text()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }

    pub fn with_some(self, name: &'static str, value: Option<impl Argument>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }
}

impl<T> Queue<T> {
    /// Calls a function of schema `pgaq` whose first parameter is the queue's name.
    pub(super) async fn call_named(
        &self,
        db: impl Executor,
        function: &str,
        arguments: Arguments,
    ) -> Result<Vec<Row>> {
        let mut sql = format!("select pgaq.{function}($1");
        let mut params: Vec<Param> = Vec::new();
        for ((name, (sql_type, value)), number) in arguments.0.iter().zip(2..) {
            _ = write!(sql, ", {name} => ${number}::{sql_type}");
            params.push((value, Type::TEXT));
        }
        self.call(db, &(sql + ")"), &params).await
    }
}

/// A Rust value that has a counterpart in SQL.
pub(super) trait Argument {
    const SQL_TYPE: &str;

    fn into_text(self) -> String;
}

macro_rules! argument {
    ($($rust:ty => $sql:literal, $into_text:expr;)*) => {$(
        impl Argument for $rust {
            const SQL_TYPE: &'static str = $sql;

            fn into_text(self) -> String {
                $into_text(&self)
            }
        }
    )*};
}

argument! {
    bool => "boolean", ToString::to_string;
    i32 => "int", ToString::to_string;
    i64 => "bigint", ToString::to_string;
    f64 => "float8", ToString::to_string;
    &str => "text", ToString::to_string;
    Duration => "interval", |&duration| interval(duration);
    Timestamp => "timestamptz", ToString::to_string;
    &[i64] => "bigint[]", |&items| array(items);
    &[&str] => "text[]", |&items| array(items);
}

/// The text of an array.
fn array(items: &[impl ToString]) -> String {
    let escaped = |text: String| text.replace('\\', r"\\").replace('"', r#"\""#);
    let items = (items.iter()).map(|item| format!(r#""{}""#, escaped(item.to_string())));
    format!("{{{}}}", Vec::from_iter(items).join(","))
}
