//! Turns notifications into wake-ups, and tells producers which queues want them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use postgres_types::Type;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::{Instant, interval_at, sleep, timeout};
use tokio_postgres::Notification;

use super::connection::Connection;
use super::run::Shared;
use super::source::Source;
use crate::Result;

/// Polling delivers every message meanwhile, so no failure here is worth more than a log line.
pub(super) async fn listen(shared: Arc<Shared>, sources: Vec<Arc<Source>>) {
    let keep_listening = async {
        loop {
            let pause = match session(&shared, &sources).await {
                Ok(()) => {
                    tracing::info!("notifications do not arrive, as behind a pooler; polling");
                    Duration::from_secs(3600)
                }
                Err(error) => {
                    tracing::debug!("not listening: {error}");
                    Duration::from_secs(1)
                }
            };
            sleep(pause).await;
        }
    };
    shared.stop.run_until_cancelled(keep_listening).await;
}

/// Returns `Ok` only if this way to the database carries no notifications.
async fn session(shared: &Shared, sources: &[Arc<Source>]) -> Result<()> {
    let (sender, mut notifications) = mpsc::unbounded_channel();
    let connection = shared.pool.connect(Some(sender)).await?;
    if !hears(shared, &connection, &mut notifications).await? {
        return Ok(());
    }
    for source in sources {
        (connection.execute(&format!("listen {}", source.channel))).await?;
        let announce = "select pgaq.announce_worker($1)";
        if let Err(error) = source.queue.call(&connection, announce, &[]).await {
            // Release 0.1.0 lacks the function.
            tracing::debug!("the worker is not listed: {error}");
        }
    }

    let mut idle = shared.idle.subscribe();
    idle.mark_changed();
    let mut declared = HashMap::new();
    let period = connection.response_timeout.min(Duration::from_secs(30));
    let mut pings = interval_at(Instant::now() + period, period);
    let declare = async {
        loop {
            tokio::select! {
                _ = idle.changed() => {}
                _ = pings.tick() => connection.execute("").await?,
                () = connection.lost.cancelled() => connection.execute("").await?,
            }
            let wanted = idle.borrow_and_update().clone();
            for source in sources {
                // Consumers of one queue share its lock.
                let peers = || sources.iter().filter(|peer| peer.channel == source.channel);
                let idle = peers().any(|peer| wanted[peer.index]);
                if declared.insert(&source.channel, idle).unwrap_or(false) != idle {
                    let (sql, params) =
                        ("select pgaq.set_idle($1, $2)", [(&idle as _, Type::BOOL)]);
                    source.queue.call(&connection, sql, &params).await?;
                    if idle {
                        // For what was enqueued before producers could know.
                        peers().for_each(|peer| peer.bell.notify_one());
                    }
                }
            }
        }
    };
    let ring = async {
        while let Some(notification) = notifications.recv().await {
            (sources.iter())
                .filter(|source| source.channel == notification.channel())
                .for_each(|source| source.bell.notify_one());
        }
        std::future::pending().await
    };
    tokio::select! {
        failure = declare => failure,
        never = ring => never,
    }
}

/// Whether the connection is a session of its own. Behind a pooler in transaction mode it is not,
/// and `pgaq.set_idle` would leave its lock on a server connection for good.
async fn hears(
    shared: &Shared,
    connection: &Connection,
    notifications: &mut UnboundedReceiver<Notification>,
) -> Result<bool> {
    let channel = format!("pgaq_trial_{:016x}", rand::random::<u64>());
    connection.execute(&format!("listen {channel}")).await?;
    let other = shared.pool.connect(None).await?;
    other.execute(&format!("notify {channel}")).await?;
    drop(other);
    let heard = timeout(connection.response_timeout, notifications.recv()).await;
    connection.execute(&format!("unlisten {channel}")).await?;
    Ok(heard.is_ok())
}
