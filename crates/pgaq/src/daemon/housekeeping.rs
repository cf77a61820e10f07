use std::collections::HashSet;
use std::time::{Duration, Instant};

use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::Service;
use crate::driver::{Driver, ReadCommitted};
use crate::{Error, ErrorKind, Result};

/// A step starts no further round after this long, so that heartbeats stay frequent.
const STEP_TIME: Duration = Duration::from_secs(1);
/// A pause is this many times the work before it, which keeps an idle daemon under a tenth of a core.
const PAUSE_FACTOR: u32 = 12;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// The doctor takes a minute without a heartbeat for a dead daemon.
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A round that changed this many rows has probably left more to do.
const FULL_ROUND: i64 = 100;

/// Moves the dead, folds failures into their rows and reclaims space, in every queue that the
/// login may manage. It also tells the database that a daemon is alive.
#[derive(Debug)]
pub struct Housekeeping {
    daemon: String,
    /// The queues that this pass has yet to visit. With many queues, a pass takes several steps.
    unvisited: Vec<String>,
    /// The queues whose latest round was full. While there are any, the daemon does not pause.
    behind: HashSet<String>,
}

impl Housekeeping {
    /// Housekeeping under the name of this host and process.
    #[expect(clippy::new_without_default, reason = "it asks the system")]
    pub fn new() -> Self {
        let host = whoami::hostname().unwrap_or_default();
        Self {
            daemon: format!("{host}:{}", std::process::id()),
            unvisited: Vec::new(),
            behind: HashSet::new(),
        }
    }
}

impl Service for Housekeeping {
    const NAME: &'static str = "housekeeping";

    async fn step(&mut self, client: &mut Client) -> Result<Duration> {
        let started = Instant::now();
        let daemon = [(&self.daemon as _, Type::TEXT)];
        ReadCommitted(client)
            .fetch("select pgaq.heartbeat($1)", &daemon)
            .await?;

        if self.unvisited.is_empty() {
            self.unvisited = queues_to_keep(client).await?;
            self.behind.retain(|queue| self.unvisited.contains(queue));
        }
        while let Some(queue) = self.unvisited.pop() {
            self.behind.remove(&queue);
            match housekeep(client, &queue).await {
                Ok(FULL_ROUND..) => _ = self.behind.insert(queue),
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::UnknownQueue => {}
                Err(error) if error.is_transient() => return Err(error),
                // One queue's trouble must not stop the others' housekeeping.
                Err(error) => tracing::warn!(queue, "housekeeping failed: {error}"),
            }
            if started.elapsed() >= STEP_TIME {
                break;
            }
        }

        Ok(if self.behind.is_empty() {
            (started.elapsed() * PAUSE_FACTOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
        } else {
            Duration::ZERO
        })
    }
}

/// Every queue that holds messages, and some of the empty ones.
async fn queues_to_keep(client: &Client) -> Result<Vec<String>> {
    let rows = ReadCommitted(client).fetch("select pgaq_gate.queues_to_keep()", &[]);
    let rows = rows.await?;
    rows.iter().map(|row| row.get(0, &Type::TEXT)).collect()
}

/// Floors and rings need READ COMMITTED, whatever the database's default.
async fn housekeep(client: &Client, queue: &str) -> Result<i64, Error> {
    let queue = [(&queue as _, Type::TEXT)];
    let rows = ReadCommitted(client).fetch("select pgaq.housekeep($1)", &queue);
    rows.await?[0].get(0, &Type::INT8)
}
