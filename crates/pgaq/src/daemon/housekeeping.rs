use std::time::{Duration, Instant};

use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::Service;
use crate::driver::{Driver, ReadCommitted};
use crate::{Error, ErrorKind, Result};

const MANAGED: &str = "select name from pgaq.queues where pgaq.has_queue_privilege(name, 'manage')";

/// Moves the dead, folds failures into their rows and reclaims space, in every queue that the
/// login may manage. It also tells the database that a daemon is alive.
#[derive(Debug)]
pub struct Housekeeping {
    daemon: String,
}

impl Housekeeping {
    /// Housekeeping under the name of this host and process.
    #[expect(clippy::new_without_default, reason = "it asks the system")]
    pub fn new() -> Self {
        let host = whoami::hostname().unwrap_or_default();
        Self {
            daemon: format!("{host}:{}", std::process::id()),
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

        let mut most_changed = 0;
        for row in client.query_typed(MANAGED, &[]).await? {
            let queue: &str = row.get(0);
            match housekeep(client, queue).await {
                Ok(changed) => most_changed = changed.max(most_changed),
                Err(error) if error.kind() == ErrorKind::UnknownQueue => {}
                Err(error) if error.is_transient() => return Err(error),
                // One queue's trouble must not stop the others' housekeeping.
                Err(error) => tracing::warn!(queue, "housekeeping failed: {error}"),
            }
        }
        // A full round has left more to do. Otherwise keep to a tenth of one core, however many queues there are.
        Ok(match most_changed {
            1000.. => Duration::ZERO,
            _ => (started.elapsed() * 10).clamp(Duration::from_secs(1), Duration::from_secs(20)),
        })
    }
}

/// Floors and rings need READ COMMITTED, whatever the database's default.
async fn housekeep(client: &Client, queue: &str) -> Result<i64, Error> {
    let queue = [(&queue as _, Type::TEXT)];
    let rows = ReadCommitted(client).fetch("select pgaq.housekeep($1)", &queue);
    rows.await?[0].get(0, &Type::INT8)
}
