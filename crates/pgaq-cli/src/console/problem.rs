//! A request that failed, as a page.

use std::fmt::{self, Display};

use askama::Template;
use axum::Extension;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use tokio_postgres::error::DbError;

use super::app::State;
use super::frame::{Frame, Pulse, Visit};
use super::render::render;
use crate::doctor::Finding;
use crate::failure::from_server;

#[derive(Clone, Debug)]
pub struct Problem {
    status: StatusCode,
    message: String,
    hint: Option<String>,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Page {
    frame: Frame,
    problem: Problem,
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

    pub fn with_hint(self, hint: &str) -> Self {
        Self {
            hint: Some(hint.to_owned()),
            ..self
        }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.", self.message.trim_end_matches('.'))?;
        self.hint.iter().try_for_each(|hint| write!(f, " {hint}"))
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        let server = from_server(&error);
        let status = match server.map_or("", |server| server.code().code()) {
            "AQ001" | "AQ013" | "AQ103" | "AQ304" => StatusCode::NOT_FOUND,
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
        Self::new(StatusCode::SERVICE_UNAVAILABLE, &finding.problem).with_hint(&finding.remedy)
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
        (self.status, Extension(self)).into_response()
    }
}

/// Makes a page of a handler's problem. Like any other it has the links, and keeps itself fresh, so
/// it gives way to the real page once the problem is over.
pub async fn show(app: State, visit: Result<Visit, Problem>, mut response: Response) -> Response {
    let Some(problem) = response.extensions_mut().remove::<Problem>() else {
        return response;
    };
    let title = problem.status.to_string();
    let mut frame = visit.map_or_else(|_| Frame::new(&app, &title, ""), |it| it.frame(&title, ""));
    if problem.status.is_server_error() {
        frame.pulse = Pulse::new("down", "Database trouble");
    }
    (problem.status, render(&Page { frame, problem })).into_response()
}

/// A URL's query. A field that a form left empty counts as absent.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned> Params<T> {
    pub fn parse(query: &str) -> Result<Self, Problem> {
        let is_filled = |pair: &&str| pair.split_once('=').is_some_and(|it| !it.1.is_empty());
        let filled: Vec<_> = query.split('&').filter(is_filled).collect();
        let malformed = |error| format!("The address is malformed: {error}");
        serde_urlencoded::from_str(&filled.join("&"))
            .map(Self)
            .map_err(|error| Problem::new(StatusCode::BAD_REQUEST, malformed(error)))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Self::parse(parts.uri.query().unwrap_or_default())
    }
}
