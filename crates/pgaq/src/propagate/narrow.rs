//! Routes to or from a database whose encoding is *narrow*: it lacks some characters.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use crate::encoding::{IS_NARROW, escape};
use crate::{Error, Result};

pub(super) async fn is_narrow(client: &Client) -> Result<bool> {
    let sql = format!("select {IS_NARROW}");
    Ok(client.query_typed_one(&sql, &[]).await?.get(0))
}

/// What another database has said, such as an error, in a form that this one takes.
pub(super) async fn fitted<T: Serialize + DeserializeOwned>(client: &Client, said: T) -> Result<T> {
    let json = serde_json::to_string(&said)?;
    if json.is_ascii() || !is_narrow(client).await? {
        return Ok(said);
    }
    Ok(serde_json::from_str(&escape(&json))?)
}

/// The database's objection to these characters, if it has one. Its open transaction goes on.
pub(super) async fn refusal(client: &Client, characters: &str) -> Result<Option<String>> {
    if characters.is_ascii() {
        return Ok(None);
    }
    let arguments = [(&characters as _, Type::TEXT)];
    let (saved, tried, undone) = tokio::join!(
        biased;
        client.batch_execute("savepoint trial"),
        client.query_typed("select length($1)", &arguments),
        client.batch_execute("rollback to trial; release trial"),
    );
    saved.and(undone)?;
    match tried {
        Ok(_) => Ok(None),
        Err(error) if error.code() == Some(&SqlState::UNTRANSLATABLE_CHARACTER) => {
            Ok(Some(Error::from(error).to_string()))
        }
        Err(error) => Err(error.into()),
    }
}
