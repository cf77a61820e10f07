//! Every finding of the doctor.

use askama::Template;
use axum::response::Response;

use super::Alert;
use crate::console::app::State;
use crate::console::frame::Frame;
use crate::console::render::render;

#[derive(Template)]
#[template(path = "health.html")]
struct Page {
    frame: Frame,
    alerts: Vec<Alert>,
}

pub async fn show(app: State) -> Response {
    render(&Page {
        frame: Frame::new(&app, "Health", "health"),
        alerts: Alert::all(&app.statuses().await),
    })
}
