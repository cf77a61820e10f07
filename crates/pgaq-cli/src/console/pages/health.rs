//! Every finding of the doctor.

use askama::Template;
use axum::response::Response;

use super::Alert;
use crate::console::frame::{Frame, Visit};
use crate::console::render::render;

#[derive(Template)]
#[template(path = "health.html")]
struct Page {
    frame: Frame,
    alerts: Vec<Alert>,
}

pub async fn show(visit: Visit) -> Response {
    render(&Page {
        alerts: Alert::all(&visit.app.statuses().await),
        frame: visit.frame("Health", "health"),
    })
}
