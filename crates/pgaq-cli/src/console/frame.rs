//! The title and navigation around a page.

use super::app::App;

/// What surrounds every page.
pub struct Frame {
    pub title: String,
    pub section: &'static str,
    pub read_only: bool,
    pub several_databases: bool,
    pub notice: Option<String>,
}

impl Frame {
    pub fn new(app: &App, title: &str, section: &'static str) -> Self {
        Self {
            title: title.to_owned(),
            section,
            read_only: app.read_only,
            several_databases: app.databases.len() > 1,
            notice: None,
        }
    }
}
