//! An SQL statement as a handler.

use anyhow::{Context, Result, ensure};
use pgaq::worker::Transaction;
use pgaq::{Message, Payload};
use serde_json::{Value, json};
use tokio_postgres::Client;
use tokio_postgres::types::{Json, ToSql, Type};

use crate::sql::Sql;

const VERBS: [&str; 7] = [
    "call", "select", "insert", "update", "delete", "merge", "with",
];

/// The statement, and the types of its parameters.
pub struct Statement {
    sql: String,
    types: [Type; 4],
    gives_result: bool,
}

impl Statement {
    /// Fails if the server cannot make sense of `sql`.
    pub async fn check(
        client: &mut Client,
        queue: &str,
        sql: String,
        gives_result: bool,
    ) -> Result<Self> {
        // Anything else would end the transaction, or do nothing and so discard every message.
        let verb = sql.trim_start().split(|c: char| !c.is_alphabetic()).next();
        ensure!(
            VERBS
                .iter()
                .any(|known| verb.is_some_and(|verb| verb.eq_ignore_ascii_case(known))),
            "--sql must begin with one of: {}",
            VERBS.join(", ")
        );
        let bytes = "select from pgaq.queues where name = $1 and payload_type = 'bytea'";
        let payload = if client.select(bytes, &[json!(queue)]).await?.0.is_empty() {
            Type::JSONB
        } else {
            Type::BYTEA
        };
        let types = [payload, Type::INT8, Type::INT4, Type::JSONB];
        // In a transaction, so that a pooler sends the statement's close where it was prepared.
        let transaction = client.transaction().await?;
        let (parameters, first_column) = {
            let prepared = transaction
                .prepare_typed(&sql, &types)
                .await
                .context("--sql")?;
            let first_column = prepared.columns().first().map(|it| it.type_().clone());
            (prepared.params().len(), first_column)
        };
        transaction.rollback().await?;
        ensure!(
            !gives_result || matches!(first_column, Some(Type::JSON | Type::JSONB)),
            "with --result, the first column of --sql must be json or jsonb; use to_jsonb"
        );
        ensure!(
            parameters <= types.len(),
            "--sql has the parameters $1 to ${} only",
            types.len()
        );
        Ok(Self {
            sql,
            types,
            gives_result,
        })
    }

    /// Runs it in the transaction that holds `message`.
    pub async fn run(
        &self,
        transaction: &Transaction,
        message: &Message<Payload>,
    ) -> pgaq::Result<()> {
        let payload: &(dyn ToSql + Sync) = match &message.payload {
            Payload::Json(json) => &Json(json),
            Payload::Bytes(bytes) => bytes,
        };
        let values = [
            payload,
            &message.id,
            &message.attempt,
            &Json(&message.headers),
        ];
        let parameters: Vec<_> = values.into_iter().zip(self.types.clone()).collect();
        let rows = transaction.query_typed(&self.sql, &parameters).await?;
        if let (true, Some(row)) = (self.gives_result, rows.first())
            && let Some(result) = row.try_get::<_, Option<Value>>(0)?
        {
            transaction.set_result(message, &result).await?;
        }
        Ok(())
    }
}
