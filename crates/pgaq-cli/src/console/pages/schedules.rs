//! What the daemon runs by itself: schedules and callbacks.

use askama::Template;
use axum::response::Response;
use serde::Deserialize;

use super::{Listed, from_each};
use crate::console::actions::Action;
use crate::console::figures::Moment;
use crate::console::frame::{Frame, Visit};
use crate::console::link::Link;
use crate::console::problem::Problem;
use crate::console::render::render;
use crate::console::symptoms::MESSAGES_FAILING;

const SCHEDULES: &str = "
    select name, queue, cron, time_zone, enabled, last_tick, next_tick, last_error from pgaq.schedules order by name";
const CALLBACKS: &str = "
    select *, exists (select from pgaq.queues where name = c.queue and kind = 'ring') as on_ring
    from pgaq.callbacks c order by queue, consumer";

#[derive(Deserialize)]
struct Schedule {
    name: String,
    queue: String,
    cron: String,
    time_zone: String,
    enabled: bool,
    last_tick: Option<Moment>,
    next_tick: Option<Moment>,
    last_error: Option<String>,
}

#[derive(Deserialize)]
struct Callback {
    queue: String,
    consumer: Option<String>,
    procedure: String,
    mode: String,
    max_parallel: i64,
    role: String,
    /// Release 0.1.0 cannot pause one.
    enabled: Option<bool>,
    on_ring: bool,
    /// Why it cannot be run, or else that its calls fail.
    last_error: Option<String>,
}

#[derive(Template)]
#[template(path = "schedules.html")]
struct Page<'a> {
    frame: Frame,
    schedules: Vec<Listed<'a, Schedule>>,
    callbacks: Vec<Listed<'a, Callback>>,
}

pub async fn show(visit: Visit) -> Result<Response, Problem> {
    let statuses = visit.app.statuses().await;
    let mut callbacks = from_each::<Callback>(&statuses, CALLBACKS, false).await?;
    for Listed { db, row } in &mut callbacks {
        let readings = statuses
            .iter()
            .filter(|(database, _)| database.label == *db);
        let mut findings = readings
            .flat_map(|(_, it)| &it.reading)
            .flat_map(|it| &it.findings);
        let failing = findings.find(|it| {
            it.kind == MESSAGES_FAILING
                && (it.queue.as_ref(), &it.consumer) == (Some(&row.queue), &row.consumer)
        });
        row.last_error = (row.last_error.take()).or(failing.map(|it| it.problem.clone()));
    }
    Ok(render(&Page {
        schedules: from_each(&statuses, SCHEDULES, false).await?,
        callbacks,
        frame: visit.frame("Schedules", "schedules"),
    }))
}

impl Listed<'_, Schedule> {
    fn state(&self) -> (&'static str, &'static str) {
        state(self.row.enabled, self.row.last_error.is_some())
    }

    fn actions(&self) -> [(&'static str, Link); 2] {
        let link = |it| Link::action(it, self.db, &self.row.queue).with("schedule", &self.row.name);
        let switch = match self.row.enabled {
            true => ("Pause", link(Action::PauseSchedule)),
            false => ("Resume", link(Action::ResumeSchedule)),
        };
        [switch, ("Run now", link(Action::RunSchedule))]
    }
}

impl Listed<'_, Callback> {
    fn state(&self) -> (&'static str, &'static str) {
        state(
            self.row.enabled != Some(false),
            self.row.last_error.is_some(),
        )
    }

    fn actions(&self) -> Vec<(&'static str, Link)> {
        let Callback {
            queue, consumer, ..
        } = &self.row;
        let link = |it| Link::action(it, self.db, queue).maybe("consumer", consumer.as_ref());
        let pause = ("Pause", link(Action::PauseCallback));
        match self.row.enabled {
            // A ring has no retry delay to cut short.
            Some(true) if self.row.on_ring => vec![pause],
            Some(true) => vec![pause, ("Run now", link(Action::RunCallback))],
            Some(false) => vec![("Resume", link(Action::ResumeCallback))],
            None => Vec::new(),
        }
    }
}

/// A state, and its style.
fn state(is_enabled: bool, has_error: bool) -> (&'static str, &'static str) {
    match (is_enabled, has_error) {
        (false, _) => ("paused", "warning"),
        (true, true) => ("failing", "critical"),
        (true, false) => ("active", "good"),
    }
}
