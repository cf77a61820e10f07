//! The background work of one or several databases. Any number of daemons may run at once: they
//! share the work, and none holds state of its own.
//!
//! ```no_run
//! # async fn example() -> pgaq::Result<()> {
//! let stop = pgaq::CancellationToken::new();
//! pgaq::daemon::Daemon::new(vec![pgaq::Config::from_env()?]).run(stop).await;
//! # Ok(())
//! # }
//! ```

mod calendar;
mod callbacks;
mod housekeeping;
mod rings;
mod schedules;
mod service;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub use calendar::Calendar;
pub use callbacks::Callbacks;
pub use housekeeping::Housekeeping;
pub use schedules::Schedules;
pub use service::{Service, supervise};

use crate::Config;
use crate::propagate::{Dispatcher, Turns};

/// Runs every [`Service`] on each of its databases.
#[derive(Debug)]
#[must_use]
pub struct Daemon {
    databases: Vec<Config>,
    max_routes: usize,
}

impl Daemon {
    /// A daemon for these databases. It serves the queues that each login may manage.
    pub fn new(databases: Vec<Config>) -> Self {
        Self {
            databases,
            max_routes: 16,
        }
    }

    /// Caps the routes that move a batch at the same time, 16 by default. The others take turns.
    pub fn max_routes(mut self, routes: usize) -> Self {
        self.max_routes = routes.max(1);
        self
    }

    /// Works until `stop` is cancelled. An error is logged and the work tried again.
    pub async fn run(self, stop: CancellationToken) {
        let mut services = JoinSet::new();
        let turns = Turns::new(self.max_routes);
        for database in self.databases {
            let config = database.application_name("pgaq daemon");
            let callbacks = Callbacks::new(database);
            services.spawn(supervise(callbacks, config.clone(), stop.clone()));
            services.spawn(supervise(Schedules, config.clone(), stop.clone()));
            services.spawn(supervise(Housekeeping::new(), config.clone(), stop.clone()));
            services.spawn(rings::watch(config.clone(), stop.clone()));
            let routes = Dispatcher::new(config.clone(), turns.clone());
            services.spawn(supervise(routes, config.clone(), stop.clone()));
        }
        services.join_all().await;
    }
}
