//! A route: its state, figures, schedule and last error.

use askama::Template;
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;

use super::{Alert, Fact, facts, readable, status_with};
use crate::console::actions::{Action, SCHEDULE};
use crate::console::chart::Charts;
use crate::console::counts::Counts;
use crate::console::figures::{Count, Moment};
use crate::console::frame::{Frame, Visit};
use crate::console::history::Subject;
use crate::console::link::Link;
use crate::console::problem::{Params, Problem};
use crate::console::reading::Route;
use crate::console::render::render;
use crate::console::trends::Span;

#[derive(Deserialize)]
pub struct Wanted {
    db: Option<String>,
    queue: String,
    route: String,
    span: Option<Span>,
}

#[derive(Deserialize)]
struct Schedule {
    enabled: bool,
    start_at: Option<Moment>,
    duration: Option<String>,
    every: Option<String>,
    next_window: Option<String>,
    latency: Option<String>,
    window_start: Option<Moment>,
}

#[derive(Template)]
#[template(path = "route.html")]
struct Page<'a> {
    frame: Frame,
    db: &'a str,
    route: &'a Route,
    queue_link: Link,
    backlog_link: Link,
    switch: Option<(&'static str, Link)>,
    alerts: Vec<Alert>,
    backlog: Counts,
    charts: Charts,
    details: Vec<Fact>,
    schedule: Vec<Fact>,
}

pub async fn show(visit: Visit, Params(wanted): Params<Wanted>) -> Result<Response, Problem> {
    let database = visit.app.database(wanted.db.as_deref())?;
    let db = database.label.as_str();
    let status = status_with(database, |reading| {
        reading.route(&wanted.queue, &wanted.route).is_some()
    })
    .await;
    let reading = readable(&status)?;
    let route = reading
        .route(&wanted.queue, &wanted.route)
        .ok_or_else(|| Problem::not_found("There is no such route."))?;
    let scope = [json!(route.queue), json!(route.name)];
    let schedule = database.select::<Schedule>(SCHEDULE, &scope).await?.pop();

    let may_act = !visit.app.read_only
        && reading
            .queues
            .get(&route.queue)
            .is_some_and(|queue| queue.may_manage);
    let (name, action) = if schedule.as_ref().is_some_and(|it| !it.enabled) {
        ("Enable its schedule", Action::Resume)
    } else if route.state == "disabled" {
        ("Enable", Action::Enable)
    } else {
        ("Disable", Action::Disable)
    };
    let findings = (reading.findings.iter()).filter(|it| it.is_about(&route.queue, &route.name));
    let link = reading.link_of(route);
    let subject = Subject::Route(route.queue.clone(), route.name.clone());
    let page = Link::route(db, &route.queue, &route.name);
    let charts = Charts::load(&[database], &subject, wanted.span, &page).await?;
    Ok(render(&Page {
        frame: visit.frame(&route.name, "map"),
        db,
        route,
        queue_link: Link::queue(db, &route.queue),
        backlog_link: Link::queue(db, &route.queue).with("consumer", &route.name),
        switch: may_act.then(|| {
            (
                name,
                Link::action(action, db, &route.queue).with("route", &route.name),
            )
        }),
        alerts: findings
            .map(|finding| Alert {
                link: None,
                ..Alert::new(db, finding)
            })
            .collect(),
        backlog: reading.backlog(route),
        charts,
        details: facts([
            ("To queue", Some(route.to_queue.clone())),
            ("For consumer", route.to_consumer.clone()),
            ("Link", route.link.clone()),
            ("Link's URL", link.map(|link| link.url.clone())),
            ("Rule", route.rule.clone()),
            ("Transformation", route.transformation.clone()),
            ("Batches", Some(Count::exact(route.batches).to_string())),
            ("Bytes", Some(Count::exact(route.bytes).to_string())),
            ("Failures in a row", Some(route.failures.to_string())),
        ]),
        schedule: timing(route, schedule.as_ref()),
    }))
}

fn timing(route: &Route, schedule: Option<&Schedule>) -> Vec<Fact> {
    let summary = match schedule {
        None => "none: it runs whenever it is enabled",
        Some(schedule) if schedule.enabled => "enabled",
        Some(_) => "disabled",
    };
    facts([
        ("Schedule", Some(summary.to_owned())),
        (
            "Starts",
            schedule
                .and_then(|it| it.start_at.as_ref())
                .map(Moment::in_full),
        ),
        (
            "Window",
            schedule
                .and_then(|it| it.window_start.as_ref())
                .map(Moment::in_full),
        ),
        ("Open for", schedule.and_then(|it| it.duration.clone())),
        ("Every", schedule.and_then(|it| it.every.clone())),
        (
            "Next window",
            schedule.and_then(|it| it.next_window.clone()),
        ),
        ("Latency", schedule.and_then(|it| it.latency.clone())),
        (
            "Last batch",
            Some(
                route
                    .last_run_at
                    .as_ref()
                    .map_or_else(|| "never".to_owned(), Moment::in_full),
            ),
        ),
        ("Next run", route.next_run_at.as_ref().map(Moment::in_full)),
    ])
}
