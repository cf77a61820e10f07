//! What the buttons do: ask, do it once, and tell.
//!
//! A browser is only ever shown the answer to a GET, so that Back and Reload always work.

mod order;
mod outcomes;
mod question;
mod stakes;

use std::sync::Arc;

use askama::Template;
use axum::extract::RawQuery;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde_json::Value;

pub use self::order::{Action, SCHEDULE};
use self::order::{Direction, Order};
use self::outcomes::Outcome;
pub use self::outcomes::{Notice, Outcomes};
use self::question::Question;
use self::stakes::Seen;
use super::admission::is_browser;
use super::app::App;
use super::database::Database;
use super::frame::{Frame, Visit};
use super::link::Link;
use super::problem::{Params, Problem};
use super::render::render;

/// The answer to a question.
#[derive(Deserialize)]
pub struct Consent {
    #[serde(default)]
    confirmed: bool,
    /// Names the form, so that sending it twice does the work once.
    once: Option<String>,
    /// Whether more may be affected than the question has shown.
    #[serde(default)]
    and_more: bool,
    /// There were more, and so the question is asked again.
    #[serde(default)]
    again: bool,
    #[serde(default)]
    direction: Direction,
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct Confirm {
    frame: Frame,
    question: Question,
    again: bool,
    go: Link,
    back: Link,
}

/// Shows what an action would do.
pub async fn ask(
    visit: Visit,
    Params(order): Params<Order>,
    Params(consent): Params<Consent>,
) -> Result<Response, Problem> {
    let database = open(&visit.app, &order)?;
    let question = Question::about(&order, database).await?;
    let go = (order.link("/act").with("confirmed", true))
        .with("once", Outcomes::new_id())
        .maybe("at_most", question.seen.at_most)
        .maybe("newest", question.seen.newest);
    Ok(render(&Confirm {
        frame: visit.frame(question.verb, ""),
        question,
        again: consent.again,
        go,
        back: order.origin(&database.label),
    }))
}

/// Takes its fields from the address and from the form.
pub async fn act(
    visit: Visit,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
    form: String,
) -> Result<Response, Problem> {
    let fields = format!("{}&{form}", query.unwrap_or_default());
    let (order, consent) = (
        Params::<Order>::parse(&fields)?,
        Params::<Consent>::parse(&fields)?,
    );
    let database = open(&visit.app, &order.0)?.clone();
    if order.0.needs_consent() && !consent.0.confirmed {
        return ask(visit, order, consent).await;
    }

    let (order, consent) = (order.0, consent.0);
    let Params(seen) = Params::<Seen>::parse(if consent.and_more { "" } else { &fields })?;
    let id = consent.once.clone().unwrap_or_else(Outcomes::new_id);
    let origin = order.origin(&database.label);
    let work = async move { carry_out(&order, consent.direction, seen, &database).await };
    let page = match visit.app.outcomes.once(&id, work).await {
        Ok(outcome) => outcome.page,
        Err(_) if is_browser(&headers) => origin,
        Err(problem) => return Err(problem),
    };
    Ok(Redirect::to(&page.with("notice", id).to_string()).into_response())
}

fn open<'a>(app: &'a App, order: &Order) -> Result<&'a Arc<Database>, Problem> {
    if app.read_only {
        let refusal = "This console is read-only.";
        return Err(Problem::new(StatusCode::FORBIDDEN, refusal));
    }
    app.database(order.db.as_deref())
}

async fn carry_out(
    order: &Order,
    direction: Direction,
    seen: Seen,
    database: &Arc<Database>,
) -> Result<Outcome, Problem> {
    let ask_again = Outcome {
        page: order.link("/confirm").with("again", true),
        words: None,
    };
    if seen.newest.is_some() && (Question::about(order, database).await?.seen).has_grown_since(seen)
    {
        return Ok(ask_again);
    }
    let (function, arguments) = order.call(database, direction).await?;
    // More may yet come between that look and the call, so its own count has the last word.
    let is_as_asked = |answer: &Value| {
        seen.at_most
            .is_none_or(|most| answer.as_i64() <= Some(most))
    };
    let Some(answer) = database
        .change(function, arguments.clone(), is_as_asked)
        .await?
    else {
        return Ok(ask_again);
    };
    tracing::info!(database = database.label, function, %arguments, %answer, "an action was taken in the console");
    database.refresh().await;
    let count = answer.as_i64().or(answer.as_bool().map(i64::from));
    Ok(Outcome::of(order, &database.label, count.unwrap_or(0)))
}
