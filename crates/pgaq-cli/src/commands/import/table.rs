//! An export that is a table of the database, as ora2pg copies one.

use std::pin::Pin;

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use serde_json::Value;
use tokio_postgres::{Client, RowStream};

use super::source::Cells;

const FIND: &str = "
    select oid::regclass::text, exists (
      select from pg_attribute where attrelid = c.oid and lower(attname) = 'user_data'
        and atttypid in ('json'::regtype, 'jsonb'::regtype))
    from pg_class c where oid = to_regclass($1)";

pub struct TableRows {
    rows: Pin<Box<RowStream>>,
    /// `USER_DATA` has a type of JSON, so a string in it is no text to be read as JSON.
    is_payload_json: bool,
    count: u64,
}

impl TableRows {
    pub async fn open(client: &Client, name: &str) -> Result<Self> {
        let found = client.query_opt(FIND, &[&name]).await?;
        let found = found.with_context(|| format!("there is no table {name}"))?;
        // Rows that were enqueued at one moment stay in the table's own order.
        client
            .batch_execute("set synchronize_seqscans = off")
            .await?;
        let query = format!(
            "select to_jsonb(exported.*) from {} exported",
            found.get::<_, &str>(0)
        );
        Ok(Self {
            rows: Box::pin(client.query_raw(&query, [0; 0]).await?),
            is_payload_json: found.get(1),
            count: 0,
        })
    }

    pub async fn next(&mut self) -> Result<Option<(u64, Cells)>> {
        let Some(Value::Object(row)) = self.rows.try_next().await?.map(|row| row.get(0)) else {
            return Ok(None);
        };
        self.count += 1;
        let columns = row.keys().map(|name| name.to_lowercase()).collect();
        let text = |(name, value): (String, Value)| match value {
            Value::Null => String::new(),
            Value::String(text)
                if !(self.is_payload_json && name.eq_ignore_ascii_case("user_data")) =>
            {
                text
            }
            other => other.to_string(),
        };
        let values = row.into_iter().map(text).collect();
        Ok(Some((self.count, Cells { columns, values })))
    }
}
