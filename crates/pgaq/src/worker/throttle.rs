//! Until when a pause or the rate limit makes every take of a queue vain.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

/// A throttled worker hears no notification, so this is how soon it sees a limit or a pause lifted.
const LONGEST: Duration = Duration::from_secs(2);

/// What one slot has learned holds for all of the queue's.
#[derive(Default)]
pub(super) struct Throttle(Mutex<Option<Instant>>);

impl Throttle {
    pub fn start(&self, wait: Duration) {
        *self.0.lock().expect("no holder panics") = Some(Instant::now() + wait.min(LONGEST));
    }

    /// When it ends, if it is in force.
    pub fn end(&self) -> Option<Instant> {
        self.latest_end().filter(|&end| Instant::now() < end)
    }

    pub fn has_ever_started(&self) -> bool {
        self.latest_end().is_some()
    }

    fn latest_end(&self) -> Option<Instant> {
        *self.0.lock().expect("no holder panics")
    }
}
