//! The state that the console's handlers share.

use std::sync::Arc;

use futures_util::future::join_all;

use super::actions::Outcomes;
use super::database::{Database, Status};
use super::guard::Guard;
use super::problem::Problem;

/// What every request sees.
pub struct App {
    pub databases: Vec<Arc<Database>>,
    pub guard: Guard,
    pub read_only: bool,
    pub outcomes: Outcomes,
}

pub type State = axum::extract::State<Arc<App>>;

impl App {
    /// The database that a URL names; the first, if it names none.
    pub fn database(&self, label: Option<&str>) -> Result<&Arc<Database>, Problem> {
        let found = self
            .databases
            .iter()
            .find(|database| label.is_none_or(|label| database.label == label));
        found.ok_or_else(|| Problem::not_found("This daemon serves no database of that name."))
    }

    /// Every database that has been read, with no wait for a new reading.
    pub fn latest_statuses(&self) -> Vec<(&Database, Arc<Status>)> {
        (self.databases.iter())
            .filter_map(|database| Some((&**database, database.latest()?)))
            .collect()
    }

    /// Every database, with its latest reading.
    pub async fn statuses(&self) -> Vec<(&Database, Arc<Status>)> {
        join_all(
            self.databases
                .iter()
                .map(async |database| (&**database, database.status().await)),
        )
        .await
    }
}
