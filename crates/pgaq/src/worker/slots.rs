//! The loop of the modes that handle messages inside a transaction.
//!
//! Each slot takes and handles messages by itself while there are any. Of the idle slots, one
//! watches the queue and the others wait for its place, so polling does not grow with concurrency.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::task::JoinSet;

use super::Raw;
use super::pace::Pace;
use super::progress::Turn;
use super::source::Source;
use crate::{Error, Result};

/// Takes messages in a transaction, and handles them there.
pub(super) trait Consumer: Send + Sync + 'static {
    /// A connection whose open transaction holds messages.
    type Open: Send;

    /// Gives `None` if there is no message, or the worker stops.
    fn take(
        &self,
        source: &Source,
    ) -> impl Future<Output = Result<Option<(Self::Open, Vec<Raw>)>>> + Send;

    /// Handles what was taken, and ends the transaction.
    fn finish(
        &self,
        source: &Source,
        open: Self::Open,
        messages: Vec<Raw>,
    ) -> impl Future<Output = Result<()>> + Send;
}

pub(super) async fn consume(source: Arc<Source>, consumer: impl Consumer) {
    let (consumer, watch) = (Arc::new(consumer), Arc::new(Mutex::new(())));
    let mut slots = JoinSet::new();
    for slot in 0..source.shared.settings.concurrency {
        let (source, consumer, watch) = (source.clone(), consumer.clone(), watch.clone());
        slots.spawn(async move {
            // A slot opens no connection until the one before it has found work.
            let mut busy = slot == 0;
            while let Some(found) = next(&source, &*consumer, &watch, busy).await {
                let (open, messages, _turn) = found;
                if let Err(error) = consumer.finish(&source, open, messages).await {
                    source.report(error);
                }
                busy = true;
            }
        });
    }
    slots.join_all().await;
}

type Found<C> = (<C as Consumer>::Open, Vec<Raw>, Turn);

/// The next messages, or `None` once the worker stops.
async fn next<C: Consumer>(
    source: &Source,
    consumer: &C,
    watch: &Mutex<()>,
    busy: bool,
) -> Option<Found<C>> {
    let stop = &source.shared.stop;
    if busy && !stop.is_cancelled() && source.throttle.end().is_none() {
        match look(source, consumer).await {
            Ok(None) => {}
            Ok(found) => {
                source.bell.notify_one();
                return found;
            }
            Err(error) => source.report(error),
        }
    }

    let (_watching, mut due) = match watch.try_lock() {
        Ok(place) => (place, !busy),
        Err(_) => (stop.run_until_cancelled(watch.lock()).await?, true),
    };
    let mut pace = Pace::new(source);
    loop {
        if !std::mem::take(&mut due) {
            stop.run_until_cancelled(rest(source, &mut pace)).await?;
        }
        if stop.is_cancelled() {
            return None;
        }
        match look(source, consumer).await {
            Ok(None) => pace.set_failing(false),
            Ok(found) => {
                pace.reset();
                return found;
            }
            Err(error) => {
                source.report(error);
                pace.set_failing(true);
            }
        }
    }
}

/// Returns when the next look is due.
async fn rest(source: &Source, pace: &mut Pace<'_>) {
    let ask = async {
        if pace.wants_outlook() {
            let connection = source.shared.pool.get().await?;
            pace.ask_outlook(&connection).await?;
            source.shared.pool.put(connection);
        }
        Ok(())
    };
    if let Err(error) = ask.await {
        source.report(error);
    }
    pace.wait().await;
}

async fn look<C: Consumer>(source: &Source, consumer: &C) -> Result<Option<Found<C>>> {
    let turn = source.shared.progress.begin();
    loop {
        match consumer.take(source).await {
            Ok(Some((open, messages))) => return Ok(Some((open, messages, turn))),
            Ok(None) => {
                turn.found_empty(source.index);
                return Ok(None);
            }
            Err(error) if lost_a_race(&error) && !source.shared.stop.is_cancelled() => {}
            Err(error) => return Err(error),
        }
    }
}

/// Above READ COMMITTED, a look fails when another consumer gets there first. That is no fault,
/// and the next look can follow at once.
pub(super) fn lost_a_race(error: &Error) -> bool {
    error.sqlstate() == Some("40001")
}
