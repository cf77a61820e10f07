//! A file's rows in the form that the commands print.

use anyhow::Result;
use pgaq_sqlite::Edge;
use pgaq_sqlite::rusqlite::Params;
use pgaq_sqlite::rusqlite::types::ValueRef;
use serde_json::{Map, Value, json};

use crate::sql::Rows;

pub fn select(edge: &Edge, query: &str, parameters: impl Params) -> Result<Rows> {
    let run = || -> pgaq_sqlite::Result<Rows> {
        let mut query = edge.connection().prepare(query)?;
        let columns: Vec<String> = query.column_names().map(String::from).collect();
        let rows = query.query_map(parameters, |row| {
            let mut object = Map::new();
            for (index, column) in columns.iter().enumerate() {
                put(&mut object, column, row.get_ref(index)?);
            }
            Ok(Value::Object(object).to_string())
        })?;
        Ok(Rows(rows.collect::<Result<_, _>>()?))
    };
    Ok(run()?)
}

/// Adds a field as a server would give it: JSON as JSON, and a blob under the name `bytes`.
pub fn put(object: &mut Map<String, Value>, name: &str, value: ValueRef<'_>) {
    let (name, value) = match value {
        ValueRef::Null => (name, Value::Null),
        ValueRef::Integer(number) => (name, json!(number)),
        ValueRef::Real(number) => (name, json!(number)),
        ValueRef::Blob(bytes) => ("bytes", json!(format!("\\x{}", hex::encode(bytes)))),
        ValueRef::Text(text) => {
            let text = String::from_utf8_lossy(text);
            let json = matches!(name, "payload" | "headers").then(|| text.parse().ok());
            (name, json.flatten().unwrap_or_else(|| json!(text)))
        }
    };
    object.insert(name.to_owned(), value);
}
