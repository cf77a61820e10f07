//! The front page: what is wrong, the totals, and every queue.

use std::cmp::Reverse;

use askama::Template;
use axum::response::Response;
use serde::Deserialize;

use super::Alert;
use crate::console::chart::Charts;
use crate::console::counts::Counts;
use crate::console::figures::brief;
use crate::console::frame::{Frame, Visit};
use crate::console::history::Subject;
use crate::console::link::Link;
use crate::console::problem::{Params, Problem};
use crate::console::reading::Queue;
use crate::console::render::render;
use crate::console::trends::Span;

const QUEUES_A_PAGE: usize = 100;
const ALERTS_SHOWN: usize = 4;

#[derive(Deserialize)]
pub struct Wanted {
    #[serde(default)]
    name: String,
    #[serde(default)]
    page: usize,
    span: Option<Span>,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Page<'a> {
    frame: Frame,
    alerts: Vec<Alert>,
    more_alerts: usize,
    is_new: bool,
    /// Whether no database could be read.
    is_blind: bool,
    totals: Counts,
    charts: Charts,
    name: &'a str,
    rows: &'a [Row<'a>],
    matching: usize,
    previous: Option<Link>,
    next: Option<Link>,
}

struct Row<'a> {
    db: &'a str,
    queue: &'a Queue,
    link: Link,
    counts: Counts,
    inflow: String,
    outflow: String,
    tone: &'a str,
}

pub async fn show(visit: Visit, Params(wanted): Params<Wanted>) -> Result<Response, Problem> {
    let statuses = visit.app.statuses().await;
    let mut rows = Vec::new();
    for (database, status) in &statuses {
        let Ok(reading) = &status.reading else {
            continue;
        };
        let history = database.history();
        let tones = reading.troubles();
        for queue in reading.queues.values() {
            let (db, flow) = (
                database.label.as_str(),
                history.latest(&Subject::Queue(queue.name.clone())),
            );
            rows.push(Row {
                db,
                queue,
                link: Link::queue(db, &queue.name),
                counts: queue.counts(),
                inflow: brief(flow.inflow),
                outflow: brief(flow.outflow),
                tone: tones.get(queue.name.as_str()).copied().unwrap_or(
                    if queue.is_exception() || queue.stopped().is_some() {
                        "idle"
                    } else {
                        "good"
                    },
                ),
            });
        }
    }
    let is_new = rows
        .iter()
        .all(|row| row.queue.is_exception() && row.counts.depth() == 0)
        && statuses.iter().all(|(_, status)| status.reading.is_ok());
    let totals = rows
        .iter()
        .filter(|row| !row.queue.is_exception())
        .map(|row| row.counts)
        .sum();
    let needle = wanted.name.trim().to_lowercase();
    rows.retain(|row| row.queue.name.to_lowercase().contains(&needle));
    rows.sort_by_key(|row| {
        (
            Reverse((row.tone == "critical", row.tone == "warning")),
            row.queue.is_exception(),
        )
    });

    let last_page = rows.len().saturating_sub(1) / QUEUES_A_PAGE;
    let page = wanted.page.min(last_page);
    let turn_to = |page: usize| Link::to("/").with("name", &wanted.name).with("page", page);
    let mut alerts = Alert::all(&statuses);
    // The frame tells of those already.
    alerts.retain(|alert| alert.finding.kind != "unreadable");
    let more_alerts = alerts.len().saturating_sub(ALERTS_SHOWN);
    alerts.truncate(ALERTS_SHOWN);
    let answering = statuses.iter().filter(|(_, status)| status.answers());
    let charted: Vec<_> = answering.map(|(database, _)| *database).collect();
    let charts = Charts::load(&charted, &Subject::Database, wanted.span, &Link::to("/")).await?;
    Ok(render(&Page {
        frame: visit.frame("Overview", "overview"),
        is_blind: statuses.iter().all(|(_, status)| status.reading.is_err()),
        alerts,
        more_alerts,
        is_new,
        totals,
        charts,
        name: &wanted.name,
        rows: rows.chunks(QUEUES_A_PAGE).nth(page).unwrap_or_default(),
        matching: rows.len(),
        previous: page.checked_sub(1).map(turn_to),
        next: (page < last_page).then(|| turn_to(page + 1)),
    }))
}
