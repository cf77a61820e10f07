//! A leased message, as its handler sees it and as it shares it with the keeper.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::source::Source;
use super::{LARGEST_CALL, Raw};
use crate::client::Executor;
use crate::{Error, ErrorKind, Result};

/// A handler's hold on its message. Most handlers ignore it: the worker acks when they return.
pub struct Lease(pub(super) Arc<Claim>);

impl Lease {
    /// Finishes the message in a transaction of your own, so that what you write there happens
    /// exactly once. On `false` the message is no longer yours: roll back.
    ///
    /// Renewal ends here, so commit soon, and return an error if you do not.
    pub async fn ack(self, db: impl Executor) -> Result<bool> {
        let claim = &self.0;
        claim.handed_over.store(true, SeqCst);
        let (receipts, results) = ([claim.receipt()], [claim.result()]);
        let acked = claim
            .source
            .queue
            .ack_results(db, &receipts, &results)
            .await?;
        claim.acked.store(!acked.is_empty(), SeqCst);
        Ok(!acked.is_empty())
    }

    /// Gives the job its result, once. If the job succeeds, the queue keeps that for its
    /// [`history`](crate::NewQueue::history).
    pub fn set_result(&self, result: &impl Serialize) -> Result<()> {
        let refuse = |kind, text: &str| Err(Error::new(kind, text));
        if !self.0.source.knows_jobs {
            return refuse(
                ErrorKind::NotInstalled,
                "results need pgaq 0.2.0 in the database",
            );
        }
        let json = self.0.source.queue.report_as_json("the result", result)?;
        (self.0.result.set(json))
            .or_else(|_| refuse(ErrorKind::InvalidArgument, "the job has a result already"))
    }

    /// Stores how far the job has come, for [`Job::progress`](crate::Job::progress). On `false` it
    /// has been cancelled: clean up and return, within 5 seconds.
    ///
    /// While the database is out of reach, the report is left out, and the job goes on.
    pub async fn report_progress(&self, progress: &impl Serialize) -> Result<bool> {
        let (claim, source) = (&*self.0, &*self.0.source);
        claim.heeds_cancellation.store(true, SeqCst);
        let report = async {
            let _turn = source.reporting.lock().await;
            let connection = source.shared.pool.get().await?;
            let report =
                (source.queue).report_progress(connection.alone(), claim.receipt(), progress);
            let is_ours = report.await?;
            if !is_ours {
                stop_handlers(source, &connection, &[claim]).await;
            }
            source.shared.pool.put(connection);
            Ok(is_ours)
        };
        report
            .await
            .or_else(|error: Error| match error.is_transient() {
                true => Ok(!self.is_cancelled()),
                false => Err(error),
            })
    }

    /// Returns when the job has been [cancelled](crate::Queue::cancel_running), which the worker
    /// learns at the next renewal or progress report.
    ///
    /// A handler that has asked, in this or one of the other two ways, then has 5 seconds to clean
    /// up and return. Any other is dropped at once.
    pub fn cancelled(&self) -> impl Future<Output = ()> + Send + use<> {
        self.0.heeds_cancellation.store(true, SeqCst);
        self.0.cancelled.clone().cancelled_owned()
    }

    /// Whether [`cancelled`](Self::cancelled) would return now.
    pub fn is_cancelled(&self) -> bool {
        self.0.heeds_cancellation.store(true, SeqCst);
        self.0.cancelled.is_cancelled()
    }
}

pub(super) struct Claim {
    pub source: Arc<Source>,
    pub message: Raw,
    /// The lease has run out, or was refused renewal.
    pub lost: CancellationToken,
    pub cancelled: CancellationToken,
    /// The handler has asked whether it is cancelled, and so can be expected to end by itself.
    pub heeds_cancellation: AtomicBool,
    /// The handler has called [`Lease::ack`], so its transaction may have the row locked.
    pub handed_over: AtomicBool,
    pub acked: AtomicBool,
    result: OnceLock<String>,
}

impl Claim {
    pub fn new(source: Arc<Source>, message: Raw) -> Self {
        Self {
            source,
            message,
            lost: CancellationToken::new(),
            cancelled: CancellationToken::new(),
            heeds_cancellation: false.into(),
            handed_over: false.into(),
            acked: false.into(),
            result: OnceLock::new(),
        }
    }

    pub fn receipt(&self) -> &str {
        self.message.receipt.as_deref().unwrap_or_default()
    }

    /// As JSON.
    pub fn result(&self) -> Option<&str> {
        self.result.get().map(String::as_str)
    }
}

/// Marks each claim whose receipt has been refused as cancelled or as lost. If the database does
/// not say which, it is lost.
pub(super) async fn stop_handlers(source: &Source, connection: &Connection, refused: &[&Claim]) {
    for claims in refused.chunks(LARGEST_CALL) {
        let mut cancelled = Vec::new();
        if source.knows_jobs {
            let receipts = Vec::from_iter(claims.iter().map(|claim| claim.receipt()));
            let asked = source
                .queue
                .cancelled_receipts(connection.alone(), &receipts);
            cancelled = asked.await.unwrap_or_default();
        }
        for claim in claims {
            match cancelled.iter().any(|receipt| receipt == claim.receipt()) {
                true => claim.cancelled.cancel(),
                false => claim.lost.cancel(),
            }
        }
    }
}
