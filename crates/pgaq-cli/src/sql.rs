//! Calls pgaq's SQL functions by parameter name, and reads any result as JSON.
//!
//! Values travel as untyped text parameters, which the server reads as the function declares them.
//! A command's options can therefore be the function's parameters, with no code between the two.
//! No statement is prepared, so all of this works behind a transaction pooler.

use std::borrow::Cow;
use std::error::Error;
use std::fmt::Write;
use std::pin::pin;

use anyhow::{Context, Result, bail};
use bytes::BytesMut;
use futures_util::TryStreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio_postgres::GenericClient;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

/// A row travels in pieces of this size, because the driver reads several ahead, however large.
const PIECE_BYTES: usize = 256 * 1024;

/// Queries on a connection or in a transaction.
pub trait Sql: GenericClient {
    /// Calls `pgaq.FUNCTION` with the fields of `arguments`; a null field keeps its default.
    async fn call(&self, function: &str, arguments: impl Serialize) -> Result<Rows> {
        let mut rows = Rows::default();
        self.call_each(function, arguments, |row| rows.push(row))
            .await?;
        Ok(rows)
    }

    /// Runs a query with the parameters `$1`, `$2` and so on.
    async fn select(&self, query: &str, parameters: &[Value]) -> Result<Rows> {
        let mut rows = Rows::default();
        self.select_each(query, parameters, |row| rows.push(row))
            .await?;
        Ok(rows)
    }

    /// As [`call`](Self::call), for rows that may be large: each is given to `visit` as it arrives.
    async fn call_each(
        &self,
        function: &str,
        arguments: impl Serialize,
        visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let (call, arguments) = invocation(function, arguments)?;
        visit_rows(self, &call, arguments.values(), visit).await
    }

    /// As [`call_each`](Self::call_each), for a function that takes messages. Bytes that are no
    /// Unicode are spelled out, where they would fail the call and charge every message in it.
    async fn take_each(
        &self,
        function: &str,
        arguments: impl Serialize,
        visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        // Release 0.1.0 cannot do that.
        let screens = "select where getdatabaseencoding() <> 'UTF8' \
                       and to_regproc('pgaq_gate.screen_message') is not null";
        let (mut call, arguments) = invocation(function, arguments)?;
        if !self.select(screens, &[]).await?.0.is_empty() {
            call = format!("(select (message).* from {call} m, pgaq_gate.screen_message(m))");
        }
        visit_rows(self, &call, arguments.values(), visit).await
    }

    /// As [`select`](Self::select), with each row given to `visit` as it arrives.
    async fn select_each(
        &self,
        query: &str,
        parameters: &[Value],
        visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        visit_rows(self, &format!("({query})"), parameters.iter(), visit).await
    }
}

impl<C: GenericClient> Sql for C {}

/// The SQL of a call by parameter name, and its arguments in the order of their numbers.
fn invocation(function: &str, arguments: impl Serialize) -> Result<(String, Map<String, Value>)> {
    let Value::Object(mut arguments) = serde_json::to_value(arguments)? else {
        bail!("the arguments of pgaq.{function} have no names");
    };
    arguments.retain(|_, value| !value.is_null());
    let named = arguments
        .keys()
        .zip(1..)
        .map(|(name, n)| format!("\"{name}\" => ${n}"));
    let call = format!("pgaq.{function}({})", named.collect::<Vec<_>>().join(", "));
    Ok((call, arguments))
}

async fn visit_rows<'a>(
    client: &(impl GenericClient + ?Sized),
    source: &str,
    parameters: impl Iterator<Item = &'a Value>,
    mut visit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let parameters: Vec<_> = parameters
        .map(|value| (Literal(literal(value)), Type::UNKNOWN))
        .collect();
    // In SQL_ASCII a text can be any bytes, such as half a character that a query has cut off. The
    // server would refuse to convert that.
    let encoding = "case getdatabaseencoding() when 'SQL_ASCII' then 'SQL_ASCII' else 'UTF8' end";
    let query = format!(
        "select substr(utf8, start, {PIECE_BYTES}), start + {PIECE_BYTES} > length(utf8)
         from {source} whole_row,
           lateral (select convert_to(coalesce(to_json(whole_row)::text, 'null'), {encoding}) offset 0) j (utf8),
           generate_series(1, length(utf8), {PIECE_BYTES}) start"
    );
    let mut pieces = pin!(client.query_typed_raw(&query, parameters).await?);
    let mut row = Vec::new();
    while let Some(piece) = pieces.try_next().await? {
        row.extend_from_slice(piece.get(0));
        let is_last: bool = piece.get(1);
        if is_last {
            visit(&legible(&row))?;
            row.clear();
        }
    }
    Ok(())
}

/// Bytes as text, with those that are not UTF-8 spelled out as the engine does it.
fn legible(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        (chunk.invalid().iter()).for_each(|byte| _ = write!(text, "<0x{byte:02X}>"));
    }
    text.into()
}

/// A result: each row as the JSON text that the server wrote, so that no digit is lost.
#[derive(Debug, Default)]
pub struct Rows(pub Vec<String>);

impl Rows {
    fn push(&mut self, row: &str) -> Result<()> {
        self.0.push(row.to_owned());
        Ok(())
    }

    /// Every row, decoded.
    pub fn all<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.0
            .iter()
            .map(|row| Ok(serde_json::from_str(row)?))
            .collect()
    }

    /// The first row, decoded.
    pub fn one<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(
            self.0.first().context("the query gave no row")?,
        )?)
    }
}

/// A value as SQL would spell it between quotes; `None` for null.
fn literal(value: &Value) -> Option<String> {
    let element = |value| match literal(value) {
        Some(text) => format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")),
        None => "null".to_owned(),
    };
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => Some(format!(
            "{{{}}}",
            items.iter().map(element).collect::<Vec<_>>().join(",")
        )),
        other => Some(other.to_string()),
    }
}

/// A parameter in text format.
#[derive(Debug)]
struct Literal(Option<String>);

impl ToSql for Literal {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        self.0.to_sql(&Type::TEXT, out)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
