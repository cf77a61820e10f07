//! What surrounds every page: its title, the navigation, and whether it can be believed.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde::Deserialize;

use super::actions::Notice;
use super::app::App;
use super::figures::span;
use super::guard::text;
use super::problem::{Params, Problem};

/// Figures that are older than this are shown with their age, and not as live.
const LIVE_FOR: Duration = Duration::from_secs(6);

/// A request for a page.
pub struct Visit {
    pub app: Arc<App>,
    pub part: Part,
    notice: Option<Notice>,
}

/// How much of a page the script asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    /// All but what is marked `data-keep`.
    Figures,
    /// The next results of a search.
    List,
}

pub struct Frame {
    pub title: String,
    pub section: &'static str,
    pub read_only: bool,
    pub several_databases: bool,
    pub may_sign_out: bool,
    pub notice: Option<Notice>,
    /// A sentence for each database whose figures are missing or overdue.
    pub outages: Vec<String>,
    pub pulse: Pulse,
}

/// What the script shows for as long as it can fetch the page.
pub struct Pulse {
    pub state: &'static str,
    pub words: String,
}

#[derive(Deserialize)]
struct Wanted {
    notice: Option<String>,
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let Params(wanted) = Params::<Wanted>::from_request_parts(parts, app).await?;
        Ok(Self {
            app: app.clone(),
            part: match text(&parts.headers, "x-part") {
                Some("figures") => Part::Figures,
                Some("list") => Part::List,
                _ => Part::Whole,
            },
            notice: wanted.notice.and_then(|id| app.outcomes.notice(&id)),
        })
    }
}

impl Visit {
    /// Call it last, so that it speaks of the readings from which the page is drawn.
    pub fn frame(&self, title: &str, section: &'static str) -> Frame {
        Frame {
            notice: self.notice.clone(),
            ..Frame::new(&self.app, title, section)
        }
    }
}

impl Frame {
    pub fn new(app: &App, title: &str, section: &'static str) -> Self {
        let (mut outages, mut oldest) = (Vec::new(), Duration::ZERO);
        for (database, status) in app.latest_statuses() {
            let (label, age) = (&database.label, status.began.elapsed());
            oldest = oldest.max(age);
            match &status.reading {
                Err(finding) => outages.push(format!("{label}: {}", finding.problem)),
                Ok(_) if status.is_overdue() => outages.push(format!(
                    "{label}: The database is slow to answer. Its figures are {} old.",
                    span(age.as_secs_f64())
                )),
                Ok(_) => {}
            }
        }
        let pulse = if !outages.is_empty() {
            Pulse::new("down", "Database trouble")
        } else if oldest > LIVE_FOR {
            Pulse::new("aged", &format!("Read {} ago", span(oldest.as_secs_f64())))
        } else {
            Pulse::new("live", "Live")
        };
        Self {
            title: title.to_owned(),
            section,
            read_only: app.read_only,
            several_databases: app.databases.len() > 1,
            may_sign_out: app.guard.has_token(),
            notice: None,
            outages,
            pulse,
        }
    }
}

impl Pulse {
    pub fn new(state: &'static str, words: &str) -> Self {
        Self {
            state,
            words: words.to_owned(),
        }
    }
}
