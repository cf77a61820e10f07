//! What has become of a message, and the calls that add to that record.

use std::time::Duration;

use jiff::Timestamp;
use postgres_types::{Json, Type};
use serde::Serialize;
use serde_json::Value;

use super::enqueue::has_nul;
use super::{Executor, Message, Param, Queue, Row, interval};
use crate::{Error, ErrorKind, Result};

/// Where a job stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JobState {
    /// It waits for its time, its retry or its turn.
    Waiting,
    /// A worker can take it.
    Ready,
    /// A worker has it.
    Running,
    /// It has succeeded.
    Processed,
    /// It is a dead letter.
    Dead,
    /// It was removed unprocessed.
    Cancelled,
}

impl JobState {
    /// Whether the job has ended, in whatever way.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Processed | Self::Dead | Self::Cancelled)
    }
}

/// A message's state for one consumer. After its end it is known for its queue's
/// [`history`](super::NewQueue::history).
///
/// ```no_run
/// # async fn example(client: &tokio_postgres::Client) -> pgaq::Result<()> {
/// for job in pgaq::Job::find(client, 123).await? {
///     println!("{:?} in {}, after {} attempts", job.state, job.queue, job.attempts);
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Job {
    /// The queue to which it was sent.
    pub queue: String,
    /// The subscriber, on a queue with several consumers.
    pub consumer: Option<String>,
    /// Where it stands.
    pub state: JobState,
    /// How often it has been delivered.
    pub attempts: i32,
    /// When it was started.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub finished_at: Option<Timestamp>,
    /// Its handler's latest report.
    pub progress: Option<Value>,
    /// What its handler gave as the result.
    pub result: Option<Value>,
    /// The last failure that was recorded.
    pub last_error: Option<String>,
    /// Why it is dead or cancelled.
    pub reason: Option<String>,
}

/// One delivery of a message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// The subscriber, on a queue with several consumers.
    pub consumer: Option<String>,
    /// Its number, from 1. The one after a snooze has the same number.
    pub attempt: Option<i32>,
    /// `running`, `processed`, `failed`, `snoozed`, `rolled back`, `lease ran out` or `cancelled`.
    pub outcome: String,
    /// When it began, if that is known.
    pub started_at: Option<Timestamp>,
    /// When it ended, if that is known.
    pub finished_at: Option<Timestamp>,
    /// Why it failed.
    pub error: Option<String>,
    /// The `application_name` of the worker's connection.
    pub worker: Option<String>,
}

impl Job {
    const COLUMNS: &str = "queue, consumer, to_jsonb(state), attempts, started_at, finished_at, \
        progress, result, last_error, reason";

    /// The message with this id, once for each of its consumers. There is none if it is unknown,
    /// forgotten, or in a queue on which you have no right.
    pub async fn find(db: impl Executor, id: i64) -> Result<Vec<Self>> {
        let sql = format!("select {} from pgaq.job($1)", Self::COLUMNS);
        let rows = db.fetch(&sql, &[(&id as _, Type::INT8)]).await?;
        rows.iter().map(Self::from_row).collect()
    }

    /// Each delivery of the message with this id.
    pub async fn attempts(db: impl Executor, id: i64) -> Result<Vec<Attempt>> {
        let sql = "select consumer, attempt, outcome, started_at, finished_at, error, worker \
                   from pgaq.job_attempts($1)";
        let rows = db.fetch(sql, &[(&id as _, Type::INT8)]).await?;
        rows.iter().map(Attempt::from_row).collect()
    }

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            queue: row.get(0, &Type::TEXT)?,
            consumer: row.get(1, &Type::TEXT)?,
            state: row.get::<Json<_>>(2, &Type::JSONB)?.0,
            attempts: row.get(3, &Type::INT4)?,
            started_at: row.get(4, &Type::TIMESTAMPTZ)?,
            finished_at: row.get(5, &Type::TIMESTAMPTZ)?,
            progress: row.get(6, &Type::JSONB)?,
            result: row.get(7, &Type::JSONB)?,
            last_error: row.get(8, &Type::TEXT)?,
            reason: row.get(9, &Type::TEXT)?,
        })
    }
}

impl Attempt {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            consumer: row.get(0, &Type::TEXT)?,
            attempt: row.get(1, &Type::INT4)?,
            outcome: row.get(2, &Type::TEXT)?,
            started_at: row.get(3, &Type::TIMESTAMPTZ)?,
            finished_at: row.get(4, &Type::TIMESTAMPTZ)?,
            error: row.get(5, &Type::TEXT)?,
            worker: row.get(6, &Type::TEXT)?,
        })
    }
}

/// The record of jobs.
impl<T> Queue<T> {
    /// Waits until the message has finished, and gives its state for this consumer, or `None` if
    /// it is unknown. After `limit` it gives the job as it is then, so look at its state.
    ///
    /// Call it after the enqueue has been committed, at READ COMMITTED.
    pub async fn wait_for_job(
        &self,
        db: impl Executor,
        id: i64,
        limit: Duration,
    ) -> Result<Option<Job>> {
        let sql = format!(
            "select {} from pgaq.wait_for_job($2, $4::interval, $3) where queue = $1",
            Job::COLUMNS
        );
        let limit = interval(limit);
        let rows = (self.call_on(db, &sql, &id, &[(&limit as _, Type::TEXT)])).await?;
        rows.first().map(Job::from_row).transpose()
    }

    /// Runs a finished message again, and gives the id under which it now waits.
    pub async fn rerun(&self, db: impl Executor, id: i64) -> Result<i64> {
        let rows = (self.call_on(db, "select pgaq.rerun($2, $3)", &id, &[])).await?;
        rows[0].get(0, &Type::INT8)
    }

    /// As [`cancel`](Self::cancel), but a leased message is cancelled too. Its handler is told at
    /// the next renewal or progress report.
    pub async fn cancel_running(&self, db: impl Executor, id: i64) -> Result<bool> {
        let sql = "select pgaq.cancel($1, $2, $3, running => true)";
        self.call_on(db, sql, &id, &[]).await?[0].get(0, &Type::BOOL)
    }

    /// Stores how far a leased message has come. False if it is no longer yours.
    pub async fn report_progress(
        &self,
        db: impl Executor,
        receipt: &str,
        progress: &impl Serialize,
    ) -> Result<bool> {
        let progress = self.report_as_json("the progress", progress)?;
        let params = [(&receipt as _, Type::TEXT), (&progress as _, Type::TEXT)];
        let sql = "select pgaq.report_progress($1, $2, $3::jsonb)";
        self.call(db, sql, &params).await?[0].get(0, &Type::BOOL)
    }

    /// Stores a message's result, which is kept for the queue's `history`.
    ///
    /// For a dequeued message, call it in the same transaction. For a leased one it takes the
    /// place of [`ack`](Self::ack), and gives false if the message is no longer yours.
    pub async fn finish_with<U>(
        &self,
        db: impl Executor,
        message: &Message<U>,
        result: &impl Serialize,
    ) -> Result<bool> {
        let Some(receipt) = &message.receipt else {
            return (self.report_result(db, message.id, result).await).map(|()| true);
        };
        let result = self.report_as_json("the result", result)?;
        let acked = self.ack_results(db, &[receipt], &[Some(&result)]).await?;
        Ok(!acked.is_empty())
    }

    /// Stores the result of a message that this transaction has removed.
    pub(crate) async fn report_result(
        &self,
        db: impl Executor,
        id: i64,
        result: &impl Serialize,
    ) -> Result<()> {
        let result = self.report_as_json("the result", result)?;
        let sql = "select pgaq.report_result($1, $2, $4::jsonb, $3)";
        (self
            .call_on(db, sql, &id, &[(&result as _, Type::TEXT)])
            .await)
            .map(drop)
    }

    /// A result as JSON, unless an ack would refuse it.
    pub(crate) async fn checked_result(
        &self,
        db: impl Executor,
        result: &impl Serialize,
    ) -> Result<String> {
        let result = self.report_as_json("the result", result)?;
        let sql = "select pgaq_gate.check_result($1, $2::jsonb)";
        self.call(db, sql, &[(&result as _, Type::TEXT)]).await?;
        Ok(result)
    }

    /// [`ack_batch`](Self::ack_batch), with each message's result as JSON.
    pub(crate) async fn ack_results(
        &self,
        db: impl Executor,
        receipts: &[&str],
        results: &[Option<&str>],
    ) -> Result<Vec<String>> {
        // The schema of release 0.1.0 knows no results.
        if results.iter().all(Option::is_none) {
            return self.ack_batch(db, receipts).await;
        }
        let params = [
            (&receipts as _, Type::TEXT_ARRAY),
            (&results as _, Type::TEXT_ARRAY),
        ];
        let sql = "select pgaq.ack_batch($1, $2, $3::jsonb[])";
        self.redeem(db, sql, &params).await
    }

    /// Of receipts that have been refused, those whose messages were cancelled.
    pub(crate) async fn cancelled_receipts(
        &self,
        db: impl Executor,
        receipts: &[&str],
    ) -> Result<Vec<String>> {
        let params = [(&receipts as _, Type::TEXT_ARRAY)];
        let sql = "select pgaq.cancelled_receipts($1, $2)";
        self.redeem(db, sql, &params).await
    }

    pub(crate) fn report_as_json(&self, what: &str, report: &impl Serialize) -> Result<String> {
        let json = serde_json::to_string(report).map_err(|cause| {
            let text = format!(r#"queue "{}": {what} is not JSON: {cause}"#, self.name);
            Error::new(ErrorKind::InvalidArgument, text).with_source(cause)
        })?;
        if has_nul(&json) {
            return Err(self.refuse_nul(ErrorKind::InvalidArgument, what));
        }
        Ok(json)
    }

    /// Runs a statement whose first parameters are the queue, a message's id and the consumer.
    async fn call_on(
        &self,
        db: impl Executor,
        sql: &str,
        id: &i64,
        more: &[Param<'_>],
    ) -> Result<Vec<Row>> {
        let first = [(id as _, Type::INT8), (&self.consumer as _, Type::TEXT)];
        self.call(db, sql, &[&first, more].concat()).await
    }
}
