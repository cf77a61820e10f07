use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use deadpool_postgres::Pool;
use tokio::time::sleep;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::Turns;
use super::batch::{Batch, Outcome, call};
use super::bell::Ear;
use super::link::Far;
use super::narrow::fitted;
use super::route::Route;
use super::session::{Session, within};
use crate::{Error, Result};

const FAIL: &str = "select pgaq_gate.fail_route($1::uuid, $2, $3)";
const NOTE_FULL: &str = "select pgaq_gate.note_full_route($1::uuid)";

/// Longer than a statement of a batch may take.
const BATCH_LIMIT: Duration = Duration::from_secs(60);
/// How often an idle route compares its ends, and any route moves expired messages.
const AUDIT_EVERY: Duration = Duration::from_secs(2);
/// Parcels start small and double while they are full and quick, so a slow network or a slow
/// transformation still gets its batches through in time.
const FIRST_PARCEL: i32 = 64;
const LARGEST_PARCEL: i32 = 4096;
const SLOW_BATCH: Duration = Duration::from_secs(2);
/// An idle route looks again soon, and then less often: a wake-up can be missed.
const FIRST_LOOK: Duration = Duration::from_millis(10);
const LONGEST_LOOK: Duration = Duration::from_millis(500);
/// A route that may wait longer than this still looks this often.
const LONGEST_LATENCY: Duration = Duration::from_secs(5);

/// Moves one route's batches, until it is dropped.
pub(super) struct Runner {
    pub route: Route,
    pub source: Pool,
    pub destination: Option<Far>,
    pub turns: Turns,
    pub ear: Ear,
}

impl Runner {
    pub async fn run(self) {
        let mut retries = backoff();
        let mut wanted = FIRST_PARCEL;
        let mut look = FIRST_LOOK;
        let mut audited: Option<Instant> = None;
        let mut busy_for = 0_u32;
        loop {
            let audit = audited.is_none_or(|at| at.elapsed() > AUDIT_EVERY);
            let (outcome, took) = match self.batch(wanted, audit).await {
                Ok(done) => done,
                Err(error) => {
                    let pause = retries.next().unwrap_or_default();
                    self.ear.set_idle(false);
                    self.report(&error, pause).await;
                    sleep(pause).await;
                    (wanted, audited) = ((wanted / 4).max(1), None);
                    continue;
                }
            };
            if !matches!(outcome, Outcome::NotOurs | Outcome::Recovered) {
                retries = backoff();
                audited = audited.filter(|_| !audit).or(Some(Instant::now()));
            }

            // Producers pay for a NOTIFY while a route is idle; a lone message does not end that.
            busy_for = match outcome {
                Outcome::Empty => 0,
                _ => busy_for.saturating_add(1),
            };
            (self.ear).set_idle(busy_for < 3 && self.route.latency.is_zero());

            match outcome {
                Outcome::Moved { .. } if took > SLOW_BATCH => wanted = (wanted / 2).max(1),
                Outcome::Moved { more: true } => wanted = (wanted * 2).min(LARGEST_PARCEL),
                Outcome::Moved { more: false } | Outcome::Recovered => {}
                Outcome::Full { taken } => {
                    if audit {
                        self.note_full().await;
                    }
                    wanted = (taken as i32 * 2).clamp(1, wanted);
                    sleep(if taken == 0 {
                        FIRST_LOOK * 10
                    } else {
                        FIRST_LOOK
                    })
                    .await;
                }
                Outcome::Empty if !self.route.latency.is_zero() => {
                    sleep(self.route.latency.clamp(FIRST_LOOK, LONGEST_LATENCY)).await;
                }
                Outcome::Empty | Outcome::NotOurs => {
                    self.ear.wait(look).await;
                    look = (look * 2).min(LONGEST_LOOK);
                    continue;
                }
                Outcome::Diverged(why) => {
                    let Route { queue, name, .. } = &self.route;
                    tracing::error!(queue, route = name, "the route has stopped: {why}");
                    sleep(LONGEST_LOOK).await;
                }
            }
            look = FIRST_LOOK;
        }
    }

    async fn batch(&self, wanted: i32, audit: bool) -> Result<(Outcome, Duration)> {
        // A destination that cannot be reached costs no one else a turn.
        let destination = match &self.destination {
            Some(far) => Some(far.session().await?),
            None => None,
        };
        let _turn = self.turns.take().await;
        let source = Session::from(&self.source).await?;
        let started = Instant::now();
        let batch = Batch {
            route: &self.route,
            source: &source,
            destination: destination.as_deref(),
            wanted,
            audit,
        };
        let outcome = within(BATCH_LIMIT, batch.run()).await?;
        source.release();
        destination.into_iter().for_each(Session::release);
        Ok((outcome, started.elapsed()))
    }

    async fn report(&self, error: &Error, pause: Duration) {
        if error.sqlstate() == Some("AQ103") {
            return; // dropped, as the dispatcher is about to see
        }
        let Route { queue, name, .. } = &self.route;
        tracing::warn!(queue, route = name, sqlstate = error.sqlstate(), "{error}");
        let seconds = pause.as_secs_f64();
        self.record(async |source| {
            let text = fitted(source, error.to_string()).await?;
            let arguments = [
                (&self.route.key as _, Type::TEXT),
                (&text as _, Type::TEXT),
                (&seconds as _, Type::FLOAT8),
            ];
            call(source, FAIL, &arguments).await.map(drop)
        })
        .await;
    }

    async fn note_full(&self) {
        self.record(async |source| {
            let route = [(&self.route.key as _, Type::TEXT)];
            call(source, NOTE_FULL, &route).await.map(drop)
        })
        .await;
    }

    /// Tells the source of a trouble. That is only for those who watch, so it may fail.
    async fn record(&self, write: impl AsyncFnOnce(&Client) -> Result<()>) {
        let record = async {
            let source = Session::from(&self.source).await?;
            write(&source).await?;
            source.release();
            Ok(())
        };
        if let Err(error) = within(Duration::from_secs(10), record).await {
            let Route { queue, name, .. } = &self.route;
            tracing::debug!(queue, route = name, "the trouble was not recorded: {error}");
        }
    }
}

fn backoff() -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(Duration::from_secs(5))
        .without_max_times()
        .build()
}
