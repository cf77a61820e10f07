//! Many messages to a transaction.
//!
//! A rollback would charge them all. So they are held, the handler runs under a savepoint, and
//! each is acked or nacked in a transaction that commits. In a [late start](super::late_start) they
//! are leased, and each call of the handler has a transaction of its own.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use postgres_types::Type;

use super::connection::Connection;
use super::late_start::Leases;
use super::mode::{self, Mode, Taken};
use super::source::{Source, units};
use super::transaction::{Custody, Results};
use super::{Raw, Transaction, handler, transaction};
use crate::client::{Decode, Executor, Take};
use crate::{Error, ErrorKind, Message, Nack, Result};

/// Tries the deferred constraints, which at COMMIT would fail the whole batch, and leaves them
/// deferred for the rest of it. A role that the handler took may have no right to ack.
const KEEP: &str = "savepoint pgaq_trial; set constraints all immediate; rollback to pgaq_trial; \
                    release pgaq_part; set local role to default";
const UNDO: &str = "rollback to pgaq_part; release pgaq_part";

pub(super) struct Batched<T, F> {
    handler: F,
    /// How many of the coming looks take one message only.
    singly: AtomicUsize,
    payload: PhantomData<fn(T)>,
}

/// What is to become of held messages.
#[derive(Default)]
struct Verdicts<'a> {
    done: Vec<&'a Raw>,
    results: Results,
    failed: Vec<(&'a [Raw], Nack)>,
    untried: Vec<&'a Raw>,
}

impl<T, F, Fut> Mode for Batched<T, F>
where
    T: Decode + Send + 'static,
    F: Fn(Transaction, Vec<Message<T>>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<(), Nack>> + Send,
{
    fn wants(&self, source: &Source) -> (Take, usize) {
        let size = source.shared.settings.batch_size;
        if source.is_ring {
            return (Take::Dequeue, size);
        }
        let singly = (self.singly).fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        let count = if singly.is_ok() { 1 } else { size };
        (source.way_to_take(Take::Hold), count)
    }

    async fn handle(
        &self,
        source: &Source,
        connection: &Connection,
        how: Take,
        messages: Vec<Raw>,
    ) -> Result<()> {
        if source.is_ring {
            // A ring gives no receipts. It has a failed batch read again one message at a time.
            let call = |tx| async {
                let batch = messages.iter().map(Raw::decode).collect::<Result<_>>()?;
                (self.handler)(tx, batch).await
            };
            let (taken, span) = (
                Taken::new(&messages, how),
                handler::batch_span(source, &messages),
            );
            let handled =
                transaction::lend(source, connection, Custody::Dequeued, span, call).await;
            return mode::conclude(source, connection, &taken, handled).await;
        }

        let (since, are_leased) = (Instant::now(), matches!(how, Take::Lease(_)));
        let units = units(messages);
        let mut leases =
            are_leased.then(|| Leases::new(source, connection, receipts(units.iter().flatten())));
        let mut verdicts = Verdicts::default();
        // A message that kills its worker charges its whole batch, so last attempts are made alone.
        let last_chance = source.max_attempts.max(2);
        let at_risk = (units.iter()).rposition(|unit| unit[0].attempt == last_chance);
        let at_risk = at_risk.filter(|_| units.len() > 1);
        if at_risk.is_some() {
            verdicts.untried.extend(units.iter().flatten());
        } else if let Err(error) =
            (self.judge(source, connection, leases.as_mut(), &units, &mut verdicts)).await
        {
            let mut all = units.concat();
            if are_leased {
                // What has succeeded was committed by itself.
                all.retain(|message| !verdicts.done.iter().any(|done| done.id == message.id));
            }
            mode::abandon(
                source,
                &Taken::new(&all, how).since(since),
                &error.to_string(),
            )
            .await;
            return Err(error);
        }

        if are_leased {
            verdicts.give_back(source, || connection.alone()).await?;
        } else {
            verdicts.ack(source, connection).await?;
            verdicts.give_back(source, || connection).await?;
            if let Err(refusal) = transaction::commit(connection).await? {
                let all = units.concat();
                let taken = Taken::new(&all, how).since(since);
                return mode::conclude(source, connection, &taken, Ok(Err(refusal))).await;
            }
        }
        (self.singly).fetch_max(at_risk.map_or(0, |last| last + 1), Relaxed);
        source.shared.progress.count(verdicts.done.len(), 0);
        for (unit, nack) in &verdicts.failed {
            if let Some(error) = nack.error() {
                unit.iter()
                    .for_each(|message| source.failed(message, error));
            }
        }
        Ok(())
    }
}

impl<T, F, Fut> Batched<T, F>
where
    T: Decode + Send,
    F: Fn(Transaction, Vec<Message<T>>) -> Fut + Sync,
    Fut: Future<Output = Result<(), Nack>>,
{
    pub fn new(handler: F) -> Self {
        Self {
            handler,
            singly: AtomicUsize::new(0),
            payload: PhantomData,
        }
    }

    /// Runs the handler on all that decodes, and again on each half of whatever fails.
    async fn judge<'a>(
        &self,
        source: &Source,
        connection: &Connection,
        mut leases: Option<&mut Leases<'_>>,
        units: &'a [Vec<Raw>],
        verdicts: &mut Verdicts<'a>,
    ) -> Result<()> {
        let mut parts = vec![units.iter().map(Vec::as_slice).collect::<Vec<_>>()];
        let mut first = true;
        while let Some(mut part) = parts.pop() {
            if !std::mem::take(&mut first) && source.shared.stop.is_cancelled() {
                verdicts.untried.extend(part.into_iter().flatten());
                continue;
            }
            let mut batch = Vec::with_capacity(part.len());
            part.retain(|&unit| match decode(unit) {
                Ok(messages) => {
                    batch.extend(messages);
                    true
                }
                Err(nack) => {
                    verdicts.failed.push((unit, nack));
                    false
                }
            });
            if part.is_empty() {
                continue;
            }
            let outcome = match &mut leases {
                Some(leases) => {
                    let span = handler::batch_span(source, &batch);
                    let handler = |tx| (self.handler)(tx, batch);
                    let call = |start| {
                        transaction::lend(source, connection, Custody::Leased(start), span, handler)
                    };
                    leases
                        .attempt(&receipts(part.iter().copied().flatten()), call)
                        .await?
                }
                None => (self.attempt(source, connection, batch).await?)
                    .map(|results| verdicts.results.extend(results)),
            };
            match outcome {
                Ok(()) => verdicts.done.extend(part.into_iter().flatten()),
                Err(nack) if part.len() == 1 => verdicts.failed.push((part[0], nack)),
                Err(_) => parts.extend([part.split_off(part.len() / 2), part]),
            }
        }
        Ok(())
    }

    /// Runs the handler once, and undoes its writes if it fails.
    async fn attempt(
        &self,
        source: &Source,
        connection: &Connection,
        batch: Vec<Message<T>>,
    ) -> Result<Result<Results, Nack>> {
        let span = handler::batch_span(source, &batch);
        let results = Arc::new(Mutex::new(Results::new()));
        let custody = Custody::Held(results.clone());
        // The savepoint is sent first, and the handler starts without waiting for the answer.
        let (saved, handled) = tokio::join!(
            biased;
            connection.execute("savepoint pgaq_part"),
            transaction::lend(source, connection, custody, span, |tx| (self.handler)(tx, batch)),
        );
        let mut outcome = handled?;
        saved?;
        if outcome.is_ok() {
            outcome = transaction::blame_handler(connection.execute(KEEP).await)?
                .map_err(|nack| source.name_setting(nack));
        }
        if outcome.is_err()
            && let Err(lost) = transaction::blame_handler(connection.execute(UNDO).await)?
        {
            return Err(Error::new(
                ErrorKind::Connection,
                lost.error().unwrap_or_default(),
            ));
        }
        Ok(outcome.map(|()| std::mem::take(&mut *results.lock().expect("no holder panics"))))
    }
}

fn decode<T: Decode>(unit: &[Raw]) -> Result<Vec<Message<T>>, Nack> {
    let decode = || Ok(unit.iter().map(Raw::decode).collect::<Result<_>>()?);
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|panic| Err(handler::panicked(&*panic)))
}

impl Verdicts<'_> {
    async fn ack(&self, source: &Source, connection: &Connection) -> Result<()> {
        let queue = &source.queue;
        // Whole groups can make a batch larger than one call takes.
        for receipts in receipts(self.done.iter().copied()).chunks(super::LARGEST_CALL) {
            if self.results.is_empty() {
                let sql = "select count(*) from pgaq.ack_batch($1, $2)";
                (queue.call(connection, sql, &[(&receipts, Type::TEXT_ARRAY)])).await?;
            } else {
                let result_of = |&receipt: &&str| self.results.get(receipt).map(String::as_str);
                let results = Vec::from_iter(receipts.iter().map(result_of));
                queue.ack_results(connection, receipts, &results).await?;
            }
        }
        Ok(())
    }

    async fn give_back<E: Executor>(&self, source: &Source, db: impl Fn() -> E) -> Result<()> {
        let uncharged = Nack::snooze(Duration::ZERO);
        let failed = (self.failed.iter()).map(|(unit, nack)| (receipts(*unit), nack));
        let untried = (receipts(self.untried.iter().copied()), &uncharged);
        for (receipts, nack) in Vec::from_iter(failed.chain([untried])) {
            for receipts in receipts.chunks(super::LARGEST_CALL) {
                source.give_back(db(), receipts, nack).await?;
            }
        }
        Ok(())
    }
}

pub(super) fn receipts<'a>(messages: impl IntoIterator<Item = &'a Raw>) -> Vec<&'a str> {
    (messages.into_iter())
        .filter_map(|message| message.receipt.as_deref())
        .collect()
}
