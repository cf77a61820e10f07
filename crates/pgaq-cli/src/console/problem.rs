//! A request that failed, as a page.

use askama::Template;
use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use tokio_postgres::error::DbError;

use super::render::render;
use crate::doctor::Finding;
use crate::failure::from_server;

#[derive(Debug, Template)]
#[template(path = "problem.html")]
pub struct Problem {
    status: StatusCode,
    message: String,
    hint: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            hint: None,
        }
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        let server = from_server(&error);
        let status = match server.map_or("", |server| server.code().code()) {
            "AQ001" | "AQ013" | "AQ103" => StatusCode::NOT_FOUND,
            "42501" => StatusCode::FORBIDDEN,
            code if code.starts_with("22") || code.starts_with("AQ") => StatusCode::BAD_REQUEST,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self {
            status,
            message: describe(&error),
            hint: server.and_then(DbError::hint).map(String::from),
        }
    }
}

/// A database that could not be read.
impl From<&Finding> for Problem {
    fn from(finding: &Finding) -> Self {
        Self {
            hint: Some(finding.remedy.clone()),
            ..Self::new(StatusCode::SERVICE_UNAVAILABLE, &finding.problem)
        }
    }
}

/// What the server said, or else the innermost cause.
pub fn describe(error: &anyhow::Error) -> String {
    from_server(error).map_or_else(
        || error.root_cause().to_string(),
        |server| server.message().to_owned(),
    )
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, render(&self)).into_response()
    }
}

/// A URL's query. A field that a form left empty counts as absent.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let bad = |message: String| Problem::new(StatusCode::BAD_REQUEST, message);
        let filled = parts
            .uri
            .query()
            .unwrap_or_default()
            .split('&')
            .filter(|pair| {
                pair.split_once('=')
                    .is_some_and(|(_, value)| !value.is_empty())
            });
        let uri = format!("/?{}", filled.collect::<Vec<_>>().join("&"))
            .parse()
            .map_err(|_| bad("The address is malformed.".into()))?;
        Query::try_from_uri(&uri)
            .map(|query| Self(query.0))
            .map_err(|error| bad(error.body_text()))
    }
}
