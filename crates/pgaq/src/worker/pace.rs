//! When to look at a queue again.

use std::time::Duration;

use postgres_types::Type;
use tokio::time::{Instant, sleep_until};

use super::connection::Connection;
use super::source::Source;
use crate::Result;
use crate::client::read_wait;

const FIRST_PAUSE: Duration = Duration::from_millis(1);

/// NOTIFY slows every producer's commit, so a lull shorter than this is bridged by polling.
const LULL: Duration = Duration::from_millis(4);

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

/// Seconds for which the queue is throttled, or else until its next message.
const OUTLOOK: &str = "select extract(epoch from coalesce(t, pgaq.time_until_next($1, $2)))::float8, \
                       t is not null from pgaq.throttled_for($1, $2) t";

/// Polls fast and then backs off: a producer that enqueued just before this queue became idle, and
/// commits just after, sends no notification. It looks sooner if a message is due by then, and not
/// at all while the queue is throttled.
pub(super) struct Pace<'a> {
    source: &'a Source,
    pause: Duration,
    failing: bool,
    due: Option<Instant>,
}

impl<'a> Pace<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            pause: FIRST_PAUSE,
            failing: false,
            due: None,
        }
    }

    /// Says whether the last look failed.
    pub fn set_failing(&mut self, failing: bool) {
        if failing != self.failing {
            self.pause = if failing { FIRST_RETRY } else { FIRST_PAUSE };
            (self.failing, self.due) = (failing, None);
        }
    }

    /// Says that there is work, or will be when the throttle ends.
    pub fn reset(&mut self) {
        (self.pause, self.failing, self.due) = (FIRST_PAUSE, false, None);
        self.set_idle(false);
    }

    /// Whether an empty look is worth a question. In a brief lull, the next look costs less.
    pub fn wants_outlook(&self) -> bool {
        let source = self.source;
        source.knows_jobs && !self.failing && self.pause >= LULL && source.throttle.end().is_none()
    }

    /// After an empty look, asks the database when the next is worth making.
    pub async fn ask_outlook(&mut self, connection: &Connection) -> Result<()> {
        let (source, consumer) = (self.source, self.source.queue.consumer_name());
        let params = [(&consumer as _, Type::TEXT)];
        let row = &source
            .queue
            .call(connection.alone(), OUTLOOK, &params)
            .await?[0];
        // Zero after an empty look may be a message that others hold, so the back-off goes on.
        let wait = read_wait(row, 0)?.filter(|wait| !wait.is_zero());
        let longest = self.pause.min(source.shared.settings.poll_interval);
        self.due = wait.map(|wait| Instant::now() + wait.min(longest));
        if let (Some(wait), true) = (wait, row.get(1, &Type::BOOL)?) {
            source.throttle.start(wait);
        }
        Ok(())
    }

    /// Returns when a look is due. It may be cancelled and called again.
    pub async fn wait(&mut self) {
        if let (Some(end), false) = (self.source.throttle.end(), self.failing) {
            self.reset();
            return sleep_until(end).await;
        }
        let longest = match self.failing {
            true => LONGEST_RETRY,
            false => self.source.shared.settings.poll_interval,
        };
        if self.pause >= LULL {
            self.set_idle(true);
        }
        let pause = self.pause.min(longest);
        let due = *self.due.get_or_insert_with(|| Instant::now() + pause);
        tokio::select! {
            () = self.source.bell.notified(), if !self.failing => {}
            () = sleep_until(due) => {
                (self.pause, self.due) = ((pause * 2).max(self.pause.min(LULL) * 2), None);
            }
        }
    }

    fn set_idle(&self, idle: bool) {
        let Source { shared, index, .. } = self.source;
        (shared.idle).send_if_modified(|all| std::mem::replace(&mut all[*index], idle) != idle);
    }
}
