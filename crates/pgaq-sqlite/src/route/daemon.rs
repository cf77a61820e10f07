//! Running a file's routes: a thread for each, since SQLite's calls block.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{sleep, timeout};
use tokio_postgres::Client;
use tokio_util::sync::CancellationToken;

use super::Outcome;
use super::pull::pull;
use super::push::push;
use super::state::Route;
use crate::{Edge, Error, Result};

const FIND_ROUTES_EVERY: Duration = Duration::from_secs(2);
const LOOK_AT_FILE_EVERY: Duration = Duration::from_millis(200);
const ASK_SERVER_EVERY: Duration = Duration::from_secs(1);
/// How often the server hears how a route is doing: when that has changed, and when it has not.
const REPORT_CHANGES_EVERY: Duration = Duration::from_secs(1);
const REPORT_EVERY: Duration = Duration::from_secs(60);
/// A route that has had nothing to push for this long leaves the server's connection to others.
const HANG_UP_AFTER: Duration = Duration::from_secs(5);
/// A line that has died silently is given up after this. It may only be slow, so the next turn
/// gets twice as long.
const FIRST_PATIENCE: Duration = Duration::from_secs(120);
const LONGEST_PATIENCE: Duration = Duration::from_secs(3600);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

/// Runs the routes of a file, also those made later, until `stop` is cancelled. Whatever fails is
/// tried again, and shown in the view `pgaq_route_status`.
pub async fn serve(path: impl AsRef<Path>, stop: CancellationToken) {
    let path = path.as_ref();
    // The threads must end with this future, even if it is dropped.
    let stop = stop.child_token();
    let _guard = stop.clone().drop_guard();
    let mut runners: HashMap<i64, JoinHandle<()>> = HashMap::new();
    while !stop.is_cancelled() {
        runners.retain(|_, runner| !runner.is_finished());
        let file = path.to_owned();
        match spawn_blocking(move || route_ids(&file)).await {
            Ok(Ok(ids)) => ids.into_iter().for_each(|id| {
                (runners.entry(id))
                    .or_insert_with(|| Runner::spawn(path.to_owned(), id, stop.clone()));
            }),
            Ok(Err(error)) => tracing::warn!("cannot read {}: {error}", path.display()),
            Err(error) => tracing::error!("cannot read {}: {error}", path.display()),
        }
        stop.run_until_cancelled(sleep(FIND_ROUTES_EVERY)).await;
    }
    for runner in runners.into_values() {
        _ = runner.await;
    }
}

fn route_ids(path: &Path) -> Result<Vec<i64>> {
    let edge = Edge::open(path)?;
    let mut query = edge.db.prepare("select id from pgaq_routes")?;
    let ids = query.query_map([], |row| row.get(0))?;
    Ok(ids.collect::<Result<_, _>>()?)
}

/// What the server is told of a route: its backlog, its error and its divergence.
type Condition = (Option<i64>, Option<String>, Option<String>);

/// One route's loop.
struct Runner {
    edge: Edge,
    id: i64,
    /// With the URL that it was made from.
    server: Option<(String, Client)>,
    last_used: Instant,
    reported: Option<(Instant, Condition)>,
}

impl Runner {
    /// The thread ends when the route is gone, or the file has been replaced.
    fn spawn(path: PathBuf, id: i64, stop: CancellationToken) -> JoinHandle<()> {
        spawn_blocking(move || {
            let Ok(edge) = Edge::open(path) else {
                return;
            };
            let runner = Self {
                edge,
                id,
                server: None,
                last_used: Instant::now(),
                reported: None,
            };
            // Stopping at any point is as safe as a crash.
            Handle::current().block_on(stop.run_until_cancelled(runner.run()));
        })
    }

    async fn run(mut self) {
        let (mut retry, mut patience) = (FIRST_RETRY, FIRST_PATIENCE);
        while !self.edge.was_replaced() {
            let route = match Route::read(&self.edge.db, self.id) {
                Ok(Some(route)) => route,
                Ok(None) => return,
                Err(error) => {
                    tracing::warn!("cannot read a route: {error}");
                    sleep(ASK_SERVER_EVERY).await;
                    continue;
                }
            };
            let turn = timeout(patience, self.turn(&route))
                .await
                .unwrap_or_else(|_| {
                    patience = LONGEST_PATIENCE.min(patience * 2);
                    Err(Error::refused("08006", "the server does not answer"))
                });
            let pause = match turn {
                Ok(pause) => {
                    retry = FIRST_RETRY;
                    // A pause means that the backlog is gone.
                    if !pause.is_zero() {
                        patience = FIRST_PATIENCE;
                    }
                    pause
                }
                Err(error) => {
                    self.note_failure(&route, &error);
                    retry = LONGEST_RETRY.min(retry * 2);
                    retry
                }
            };
            sleep(pause).await;
        }
    }

    /// Reports and moves a batch, as far as either is due. Gives the pause before the next turn.
    async fn turn(&mut self, route: &Route) -> Result<Duration> {
        let condition = (
            route.backlog,
            route.last_error.clone(),
            route.divergence.clone(),
        );
        let report_is_due = self.reported.as_ref().is_none_or(|(at, reported)| {
            at.elapsed()
                >= if *reported == condition {
                    REPORT_EVERY
                } else {
                    REPORT_CHANGES_EVERY
                }
        });
        let has_work = route.may_run && (route.backlog != Some(0) || route.last_error.is_some());
        if !report_is_due && !has_work {
            self.server
                .take_if(|_| self.last_used.elapsed() > HANG_UP_AFTER);
            return Ok(LOOK_AT_FILE_EVERY);
        }

        // A failure drops the connection, so that the server rolls back whatever was open.
        let server = match self.server.take() {
            Some((url, server)) if url == route.url && !server.is_closed() => server,
            _ => route.connect().await?,
        };
        if report_is_due {
            route.report(&server).await?;
            self.reported = Some((Instant::now(), condition));
        }
        let outcome = match (route.may_run, route.reader) {
            (false, _) => Outcome::Idle,
            (true, Some(_)) => push(&self.edge, route, &server).await?,
            (true, None) => pull(&self.edge, route, &server).await?,
        };
        route.note_error(&self.edge, None)?;
        (self.server, self.last_used) = (Some((route.url.clone(), server)), Instant::now());
        Ok(match (outcome, route.reader) {
            (Outcome::Moved, _) => Duration::ZERO,
            (Outcome::Idle, Some(_)) => LOOK_AT_FILE_EVERY,
            (Outcome::Idle, None) => ASK_SERVER_EVERY,
        })
    }

    fn note_failure(&self, route: &Route, error: &Error) {
        let text = error.to_string();
        // A day offline is one line in the log.
        if route.last_error.as_ref() != Some(&text) {
            tracing::warn!(ring = route.ring, "the route is failing: {text}");
        }
        // If the file itself is what fails, the log must do.
        _ = route.note_error(&self.edge, Some(&text));
    }
}
