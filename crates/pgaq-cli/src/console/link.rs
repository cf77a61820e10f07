//! Addresses of the console's pages. Names go in the query, where any text is safe; in a path,
//! a browser would resolve a queue named `..`.

use std::fmt::{self, Display};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::actions::Action;

const QUESTION: &str = "/confirm";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

#[derive(Clone, Debug, PartialEq)]
pub struct Link(String);

impl Link {
    pub fn to(path: &str) -> Self {
        Self(path.to_owned())
    }

    pub fn queue(db: &str, queue: &str) -> Self {
        Self::to("/queue").with("db", db).with("queue", queue)
    }

    pub fn message(db: &str, queue: &str, id: i64) -> Self {
        Self::to("/message")
            .with("db", db)
            .with("queue", queue)
            .with("id", id)
    }

    pub fn route(db: &str, queue: &str, route: &str) -> Self {
        Self::to("/route")
            .with("db", db)
            .with("queue", queue)
            .with("route", route)
    }

    /// Leads to the action's question, if it has one.
    pub fn action(action: Action, db: &str, queue: &str) -> Self {
        Self::to(if action.asks() { QUESTION } else { "/act" })
            .with("do", json!(action).as_str().unwrap_or_default())
            .with("db", db)
            .with("queue", queue)
    }

    pub fn is_question(&self) -> bool {
        self.0.starts_with(QUESTION)
    }

    pub fn with(self, name: &str, value: impl Display) -> Self {
        let joint = if self.0.contains('?') { '&' } else { '?' };
        Self(format!(
            "{}{joint}{name}={}",
            self.0,
            utf8_percent_encode(&value.to_string(), RESERVED)
        ))
    }

    pub fn maybe(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
