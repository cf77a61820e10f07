//! `USER_DATA` as the JSON that pgaq stores, guided by the queue's payload type.

use anyhow::{Context, Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value, json};
use tokio_postgres::types::{Kind, Type};

use super::constructor;
use super::times::Times;

/// A JMS message's kind, where Oracle keeps its body in Java's own serial form.
const JMS_MAP_MESSAGE: &str = "3";

/// What matters of a type for reading its values.
pub enum Shape {
    /// PostgreSQL reads it as Oracle writes it.
    Plain,
    Bytes,
    Json,
    Xml,
    Clock,
    Moment,
    List(Box<Shape>),
    Object(Vec<(String, Shape)>),
}

impl Shape {
    /// Oracle has a JMS header's properties as a collection, of the type `jms_properties`.
    pub fn of(ty: &Type, jms_properties: &Type) -> Self {
        let shape = |ty: &Type| Self::of(ty, jms_properties);
        match (ty.kind(), ty.name()) {
            (_, "xml_payload") => Self::Xml,
            (Kind::Domain(base), _) => shape(base),
            (Kind::Array(element), _) => Self::List(Box::new(shape(element))),
            (Kind::Composite(fields), name) => {
                let each = fields.iter().map(|field| {
                    let is_properties = name == "aq$_jms_header" && field.name() == "properties";
                    let ty = if is_properties {
                        jms_properties
                    } else {
                        field.type_()
                    };
                    (field.name().to_owned(), shape(ty))
                });
                Self::Object(each.collect())
            }
            (_, "bytea") => Self::Bytes,
            (_, "json" | "jsonb") => Self::Json,
            (_, "timestamp" | "date") => Self::Clock,
            (_, "timestamptz") => Self::Moment,
            _ => Self::Plain,
        }
    }

    /// A whole payload, as the text of its `jsonb` or `bytea`. An object is JSON, or a call of its
    /// constructor.
    pub fn read(&self, text: &str, times: &Times) -> Result<String> {
        let value = match self {
            Self::Xml => json!({ "xml": text }),
            Self::Json => return json_in::<IgnoredAny>(text).map(|_| text.to_owned()),
            Self::Bytes => text.into(),
            _ if text.trim_start().starts_with('{') => json_in(text)?,
            _ => constructor::parse(text)?,
        };
        let payload = self.fit(value, times)?;
        refuse_java_form(&payload, self)?;
        refuse_cut_body(&payload)?;
        Ok(match (self, payload) {
            (Self::Bytes, Value::String(bytes)) => bytes,
            (_, payload) => payload.to_string(),
        })
    }

    fn fit(&self, value: Value, times: &Times) -> Result<Value> {
        Ok(match (self, value) {
            (_, Value::Null) => Value::Null,
            (Self::Bytes, value) => {
                let text = value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned);
                let digits = hex_digits(&text).context("it is not whole bytes in hexadecimal")?;
                format!("\\x{digits}").into()
            }
            (Self::Clock, Value::String(text)) => times.clock(&text)?.to_string().into(),
            (Self::Moment, Value::String(text)) => times.moment(&text)?.to_string().into(),
            (Self::List(element), Value::Array(values)) => {
                let each = values.into_iter().map(|value| element.fit(value, times));
                each.collect::<Result<_>>()?
            }
            (Self::Object(fields), Value::Array(values)) => {
                let names = fields.iter().map(|(name, _)| name.clone());
                let has_more = can_hold_map(fields);
                ensure!(
                    values.len() == fields.len() || has_more && values.len() < fields.len(),
                    "it has {} attributes, and its type has {}",
                    values.len(),
                    fields.len()
                );
                fit_fields(fields, names.zip(values), times)?
            }
            (Self::Object(fields), Value::Object(given)) => fit_fields(fields, given, times)?,
            (Self::Plain | Self::Clock | Self::Moment, Value::Array(_) | Value::Object(_)) => {
                bail!("it has parts where its type has one value. Export it as JSON")
            }
            (_, value) => value,
        })
    }
}

/// Oracle writes the attributes' names in upper case.
fn fit_fields(
    fields: &[(String, Shape)],
    given: impl IntoIterator<Item = (String, Value)>,
    times: &Times,
) -> Result<Value> {
    let mut object = Map::new();
    for (key, value) in given {
        let exact = fields.iter().find(|(name, _)| *name == key);
        let folded = || fields.iter().find(|(name, _)| *name == key.to_lowercase());
        let Some((name, shape)) = exact.or_else(folded) else {
            bail!("its type has no attribute {key}");
        };
        object.insert(name.clone(), shape.fit(value, times).context(key)?);
    }
    Ok(object.into())
}

fn json_in<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => anyhow::anyhow!("its JSON is cut off. Export it with SET LONG 2000000000"),
        false => anyhow::anyhow!("it is not JSON: {error}"),
    })
}

/// The layer's types for JMS map messages have two fields of their own, behind Oracle's.
fn can_hold_map(fields: &[(String, Shape)]) -> bool {
    fields.last().is_some_and(|(name, _)| name == "unflushed")
}

/// The body of a map message would arrive as bytes that nothing here can read.
fn refuse_java_form(payload: &Value, shape: &Shape) -> Result<()> {
    let is_jms = matches!(shape, Shape::Object(fields) if can_hold_map(fields));
    let kind = payload.get("message_type").map(Value::to_string);
    let is_map = kind.is_none_or(|kind| kind.trim_matches('"') == JMS_MAP_MESSAGE);
    ensure!(
        !is_jms || !is_map || payload["entries"].is_object(),
        "it is a JMS map message, which only Oracle can read. Let its consumer drain it there"
    );
    Ok(())
}

/// A JMS message says how long its text is, and a tool shows only the start of a LOB.
fn refuse_cut_body(payload: &Value) -> Result<()> {
    let wanted = payload["text_len"]
        .to_string()
        .trim_matches('"')
        .parse()
        .unwrap_or(0);
    let text = payload["text_vc"].as_str().or(payload["text_lob"].as_str());
    // The length may count bytes or characters, and no encoding has more bytes for one than UTF-8.
    let found = text.map_or(0, str::len);
    ensure!(
        payload["header"].is_null() || found >= wanted,
        "its text has {found} of {wanted} characters. Export it as JSON, with SET LONG 2000000000"
    );
    Ok(())
}

/// The digits of whole bytes, as Oracle or PostgreSQL writes them.
pub fn hex_digits(text: &str) -> Option<&str> {
    let text = text.trim();
    let digits = (text.strip_prefix("\\x").or(text.strip_prefix("0x"))).unwrap_or(text);
    let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hex && digits.len().is_multiple_of(2)).then_some(digits)
}
