//! Handlers that run outside any transaction. They need no connection: one keeper leases, renews
//! and settles for them all, in batches.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use super::handler;
use super::keeper::Keeper;
use super::lease::{Claim, Lease};
use super::source::Source;
use crate::client::Decode;
use crate::{Message, Nack, Result};

/// How long a handler that asks about cancellation may go on after one.
const TIME_TO_WIND_UP: Duration = Duration::from_secs(5);

/// A group, or one message by itself.
pub(super) type Unit = Vec<Arc<Claim>>;

pub(super) type Outcome = (Arc<Claim>, Result<(), Nack>);

pub(super) async fn consume<T, F, Fut>(source: Arc<Source>, handler: F)
where
    T: Decode + Send + 'static,
    F: Fn(Lease, Message<T>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<(), Nack>> + Send + 'static,
{
    let (offer, offered) = mpsc::unbounded_channel::<Unit>();
    let (report, reports) = mpsc::unbounded_channel::<Outcome>();
    let (offered, handler) = (Arc::new(Mutex::new(offered)), Arc::new(handler));
    let stop = &source.shared.stop;

    let mut runners = JoinSet::new();
    for _ in 0..source.shared.settings.concurrency {
        let (offered, handler) = (offered.clone(), handler.clone());
        let (report, stop) = (report.clone(), stop.clone());
        runners.spawn(async move {
            let next = || async { offered.lock().await.recv().await };
            while let Some(Some(unit)) = stop.run_until_cancelled(next()).await {
                // The rest of a group must not overtake a message of it that failed.
                let mut outcome = Ok(());
                for claim in unit {
                    if outcome.is_ok() {
                        outcome = run(&claim, &*handler).await;
                    }
                    _ = report.send((claim, outcome.clone()));
                }
            }
        });
    }

    let return_unstarted = async {
        stop.cancelled().await;
        let mut offered = offered.lock().await;
        while let Some(unit) = offered.recv().await {
            for claim in unit {
                _ = report.send((claim, Err(Nack::snooze(Duration::ZERO))));
            }
        }
    };
    tokio::join!(Keeper::new(&source, offer).run(reports), return_unstarted);
}

async fn run<T: Decode, Fut: Future<Output = Result<(), Nack>>>(
    claim: &Arc<Claim>,
    handler: &impl Fn(Lease, Message<T>) -> Fut,
) -> Result<(), Nack> {
    let call = async {
        let mut message = claim.message.decode()?;
        message.receipt = None;
        handler(Lease(claim.clone()), message).await
    };
    let span = handler::span(&claim.source, &claim.message);
    let call = handler::call(&claim.source, span, call);
    let cancelled = async {
        claim.cancelled.cancelled().await;
        if claim.heeds_cancellation.load(SeqCst) {
            tokio::time::sleep(TIME_TO_WIND_UP).await;
        }
    };
    tokio::select! {
        biased;
        () = claim.lost.cancelled() => Err("the lease ran out before the handler finished".into()),
        () = cancelled => Err("the job was cancelled".into()),
        outcome = call => outcome,
    }
}
