//! Leases messages for a queue's handlers, renews the leases, and settles them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep_until};

use super::LARGEST_CALL;
use super::connection::Connection;
use super::lease::{self, Claim};
use super::leased::{Outcome, Unit};
use super::pace::Pace;
use super::progress::Turn;
use super::source::{Source, units};
use crate::client::Take;
use crate::{Error, ErrorKind, Nack, Result};

pub(super) struct Keeper<'a> {
    source: &'a Arc<Source>,
    offer: UnboundedSender<Unit>,
    connection: Option<Connection>,
    /// By receipt, every lease that is not yet settled.
    held: HashMap<String, Held>,
    unsettled: Vec<Outcome>,
    renewal: Instant,
    pace: Pace<'a>,
}

struct Held {
    claim: Arc<Claim>,
    /// Measured from before the request, so never later than the server's.
    until: Instant,
    _turn: Arc<Turn>,
}

impl<'a> Keeper<'a> {
    pub fn new(source: &'a Arc<Source>, offer: UnboundedSender<Unit>) -> Self {
        Self {
            source,
            offer,
            connection: None,
            held: HashMap::new(),
            unsettled: Vec::new(),
            renewal: Instant::now(),
            pace: Pace::new(source),
        }
    }

    /// Renews through a stop, until the last handler has ended.
    pub async fn run(mut self, mut reports: UnboundedReceiver<Outcome>) {
        let stop = &self.source.shared.stop;
        let mut look = true;
        while !(stop.is_cancelled() && self.held.is_empty()) {
            let failure = self.step(look).await.err();
            let failing = failure.is_some();
            if let Some(error) = failure {
                self.source.report(error);
            }
            self.pace.set_failing(failing);
            self.give_up_expired();
            if stop.is_cancelled() && self.held.is_empty() {
                break;
            }

            let has_room = self.room() > 0;
            look = tokio::select! {
                _ = reports.recv_many(&mut self.unsettled, LARGEST_CALL), if !failing => true,
                () = self.pace.wait(), if failing || has_room => true,
                () = sleep_until(self.renewal), if !self.held.is_empty() => false,
                () = stop.cancelled(), if self.held.is_empty() => false,
            };
            while let Ok(outcome) = reports.try_recv() {
                self.unsettled.push(outcome);
                look = true;
            }
        }
    }

    async fn step(&mut self, look: bool) -> Result<()> {
        let renew = !self.held.is_empty() && self.renewal <= Instant::now();
        if renew {
            // Should this fail, there is time for several more tries.
            self.renewal = Instant::now() + self.duration() / 10;
        }
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => {
                // A silent connection must be found out while the leases can still be saved.
                let mut connection = self.source.shared.pool.get().await?;
                let limit = (self.duration() / 3).max(Duration::from_secs(2));
                connection.response_timeout = connection.response_timeout.min(limit);
                connection
            }
        };
        self.settle(&connection).await?;
        if renew {
            self.renew(&connection).await?;
        }
        let leased = match look && self.room() > 0 && self.source.throttle.end().is_none() {
            true => self.lease(&connection).await,
            false => Ok(()),
        };
        if !matches!(&leased, Err(error) if error.kind() != ErrorKind::Stopped) {
            self.connection = Some(connection);
        }
        leased
    }

    async fn lease(&mut self, connection: &Connection) -> Result<()> {
        let (source, duration) = (self.source, self.duration());
        let (turn, asked_at) = (source.shared.progress.begin(), Instant::now());
        let (how, count) = (Take::Lease(duration), self.room().min(LARGEST_CALL));
        let messages = source.take(connection.alone(), how, count).await?;
        if messages.is_empty() {
            turn.found_empty(source.index);
            if self.pace.wants_outlook() {
                self.pace.ask_outlook(connection).await?;
            }
            return Ok(());
        }
        if self.held.is_empty() {
            self.renewal = asked_at + duration / 3;
        }
        let turn = Arc::new(turn);
        for unit in units(messages) {
            let claim = |message| Claim::new(source.clone(), message);
            let unit: Unit = unit.into_iter().map(claim).map(Arc::new).collect();
            for claim in &unit {
                let held = Held {
                    claim: claim.clone(),
                    until: asked_at + duration,
                    _turn: turn.clone(),
                };
                self.held.insert(claim.receipt().to_owned(), held);
            }
            _ = self.offer.send(unit);
        }
        self.pace.reset();
        Ok(())
    }

    async fn renew(&mut self, connection: &Connection) -> Result<()> {
        let (duration, asked_at) = (self.duration(), Instant::now());
        let claims = self.held.values().map(|held| &held.claim);
        let receipts = Vec::from_iter(claims.filter(|c| is_kept(c)).map(|c| c.receipt()));
        let mut valid = HashSet::new();
        for receipts in receipts.chunks(LARGEST_CALL) {
            valid.extend(
                (self
                    .source
                    .queue
                    .extend_batch(connection.alone(), receipts, duration))
                .await?,
            );
        }
        let mut refused = Vec::new();
        for (receipt, held) in &mut self.held {
            if valid.contains(receipt) {
                held.until = asked_at + duration;
            } else if is_kept(&held.claim) {
                refused.push(&*held.claim);
            }
        }
        lease::stop_handlers(self.source, connection, &refused).await;
        self.renewal = asked_at + duration / 3;
        Ok(())
    }

    /// Acks and nacks for the handlers that have ended. What fails is left for the next try.
    async fn settle(&mut self, connection: &Connection) -> Result<()> {
        self.unsettled.sort_by_key(|(_, outcome)| outcome.is_err());
        let mut at_once = LARGEST_CALL;
        while let Some((_, outcome)) = self.unsettled.first() {
            let alike =
                (self.unsettled.iter().take(at_once)).take_while(|(_, other)| other == outcome);
            let claims = Vec::from_iter(alike.map(|(claim, _)| &**claim));
            let valid = match enter(self.source, connection, &claims, outcome).await {
                Ok(valid) => HashSet::<String>::from_iter(valid),
                // A result that cannot be stored fails its own job, and no other.
                Err(error) if outcome.is_ok() && refuses_a_value(&error) => {
                    if claims.len() == 1 {
                        self.unsettled[0].1 = Err(error.into());
                    }
                    at_once = 1;
                    continue;
                }
                Err(error) => return Err(error),
            };
            let is_refused = |claim: &&Claim| is_kept(claim) && !valid.contains(claim.receipt());
            let refused = Vec::from_iter(claims.iter().copied().filter(is_refused));
            lease::stop_handlers(self.source, connection, &refused).await;
            let count = claims.len();
            for (claim, outcome) in Vec::from_iter(self.unsettled.drain(..count)) {
                self.release(&(claim.clone(), outcome), valid.contains(claim.receipt()));
            }
        }
        Ok(())
    }

    /// While the database is out of reach, others may take what it leased to us.
    fn give_up_expired(&mut self) {
        let now = Instant::now();
        let expired = |held: &Held| held.until <= now;
        (self.held.values())
            .filter(|held| expired(held) && is_kept(&held.claim))
            .for_each(|held| held.claim.lost.cancel());
        let too_late =
            |(claim, _): &mut Outcome| self.held.get(claim.receipt()).is_none_or(expired);
        for outcome in Vec::from_iter(self.unsettled.extract_if(.., too_late)) {
            self.release(&outcome, false);
        }
    }

    fn release(&mut self, (claim, outcome): &Outcome, settled: bool) {
        let (source, message) = (self.source, &claim.message);
        match outcome.as_ref().map_err(|nack| nack.error()) {
            _ if claim.cancelled.is_cancelled() => {
                tracing::info!(queue = source.queue.name(), id = message.id, "cancelled");
                source.shared.progress.count_cancelled();
            }
            Ok(()) if settled || claim.acked.load(SeqCst) => source.shared.progress.count(1, 0),
            Ok(()) => source.failed(message, "the lease ran out before the ack"),
            Err(Some(error)) => source.failed(message, error),
            Err(None) => {}
        }
        self.held.remove(claim.receipt());
    }

    fn room(&self) -> usize {
        let shared = &self.source.shared;
        let places = shared.settings.concurrency + shared.settings.prefetch;
        match shared.stop.is_cancelled() {
            true => 0,
            false => places.saturating_sub(self.held.len()),
        }
    }

    fn duration(&self) -> Duration {
        self.source.shared.settings.lease_duration
    }
}

/// Gives messages one outcome, and gives the receipts that were still valid.
async fn enter(
    source: &Source,
    connection: &Connection,
    claims: &[&Claim],
    outcome: &Result<(), Nack>,
) -> Result<Vec<String>> {
    let receipts = Vec::from_iter(claims.iter().map(|claim| claim.receipt()));
    if let Err(nack) = outcome {
        return source.give_back(connection.alone(), &receipts, nack).await;
    }
    let results = Vec::from_iter(claims.iter().map(|claim| claim.result()));
    (source.queue)
        .ack_results(connection.alone(), &receipts, &results)
        .await
}

/// Past one of pgaq's limits (AQ007), not fit for the database (22), or past one of its own (54).
fn refuses_a_value(error: &Error) -> bool {
    let is_such = |code: &str| code == "AQ007" || code.starts_with("22") || code.starts_with("54");
    error.sqlstate().is_some_and(is_such)
}

/// Whether the lease is the keeper's to renew.
fn is_kept(claim: &Claim) -> bool {
    !claim.handed_over.load(SeqCst) && !claim.lost.is_cancelled() && !claim.cancelled.is_cancelled()
}
