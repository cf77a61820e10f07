//! `pgaq work`: a worker whose handler is a program or an SQL statement.

mod group;
pub mod program;
mod statement;
pub mod warden;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use pgaq::worker::{BoxError, Isolation, Lease, Transaction};
use pgaq::{Message, Nack, Payload, Queue, Worker};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::program::Program;
use self::statement::Statement;
use crate::context::{Context, connect};
use crate::output::{Output, counted};
use crate::shutdown;

#[derive(Debug, clap::Args)]
#[command(
    override_usage = "pgaq work [OPTIONS] <QUEUE> -- <COMMAND>...\n       pgaq work [OPTIONS] <QUEUE> --sql <STATEMENT>",
    after_help = "COMMAND gets the payload on standard input, and PGAQ_QUEUE, PGAQ_MESSAGE_ID, PGAQ_ATTEMPT, PGAQ_PRIORITY,\n\
                  PGAQ_HEADERS, PGAQ_CORRELATION and PGAQ_KEY in its environment. A non-zero exit is a failed attempt.\n\
                  TRACEPARENT and TRACESTATE come from the headers of those names.\n\
                  A command's effects happen at least once; those of --sql, exactly once. When the grace period ends,\n\
                  a leased job is cancelled, or pgaq is killed, COMMAND's process group gets SIGTERM, and SIGKILL 3 seconds later."
)]
pub struct Args {
    /// The queue or ring
    #[arg(allow_hyphen_values = true)]
    pub queue: String,
    /// The subscriber, on a queue with several consumers
    #[arg(short, long, value_name = "NAME")]
    pub consumer: Option<String>,
    /// Handle this many messages at a time
    #[arg(short = 'j', long, value_name = "N", default_value = "1")]
    pub concurrency: NonZeroUsize,
    /// Exit when the queue is empty; waits for retries, but not for delayed messages
    #[arg(long)]
    pub drain: bool,
    /// Fail an attempt that takes longer than this, as in `30s`
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// After Ctrl-C or SIGTERM, how long the messages in hand may take
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "25s")]
    pub grace: Duration,
    /// For long jobs: keep no transaction open, but a lease of this length, renewed while COMMAND runs
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with = "sql")]
    pub lease: Option<Duration>,
    /// With --lease: these exit statuses make a message dead at once
    #[arg(
        long,
        value_name = "STATUSES",
        value_delimiter = ',',
        requires = "lease"
    )]
    pub give_up_on: Vec<i32>,
    /// Store each job's result in the queue's history: the JSON that COMMAND prints, or that --sql selects
    #[arg(long)]
    pub result: bool,
    /// Run this in the transaction that dequeues: $1 is the payload, $2 the id, $3 the attempt, $4 the headers
    #[arg(long, value_name = "STATEMENT", conflicts_with = "command")]
    pub sql: Option<String>,
    /// The program to run for each message, and its arguments
    #[arg(last = true, required_unless_present = "sql")]
    pub command: Vec<OsString>,
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let config = cx.config().await?;
        let mut client = connect(&config).await?;
        let mut queue = Queue::<Payload>::new(&self.queue);
        if let Some(consumer) = &self.consumer {
            queue = queue.consumer(consumer);
        }
        let mut worker = Worker::new(config)
            .concurrency(self.concurrency.get())
            .drain(self.drain)
            .grace(self.grace);
        if let Some(timeout) = self.timeout {
            worker = worker.timeout(timeout);
        }

        let grace_over = CancellationToken::new();

        // Both handlers are checked before the first dequeue, or a typo would kill every message.
        let worker = if let Some(sql) = self.sql {
            let statement =
                Arc::new(Statement::check(&mut client, &self.queue, sql, self.result).await?);
            worker.transactional(queue, move |tx: Transaction, message: Message<Payload>| {
                let statement = statement.clone();
                async move { Ok(statement.run(&tx, &message).await?) }
            })
        } else {
            let program = Program::find(
                self.queue,
                self.command,
                self.give_up_on,
                self.result,
                grace_over.clone(),
            )?;
            let program = Arc::new(program);
            // The worker holds on to a message while its program is being ended.
            let worker = worker.grace(self.grace + group::TIME_TO_END);
            // A command has no use for the transaction, so a stricter level could only fail it.
            let worker = worker.isolation(Isolation::ReadCommitted);
            match self.lease {
                None => worker.transactional(queue, move |tx, message| {
                    in_transaction(program.clone(), tx, message)
                }),
                Some(duration) => (worker.lease_duration(duration))
                    .leased(queue, move |lease, message| {
                        under_lease(program.clone(), lease, message)
                    }),
            }
        };
        drop(client);

        let stop = shutdown::on_signal()?;
        tokio::spawn(cancel_later(grace_over, stop.clone(), self.grace));
        let summary = shutdown::unless_signalled_again(&stop, worker.run(stop.clone())).await??;
        report(
            cx.output,
            summary.processed,
            summary.failed,
            summary.cancelled,
        )
    }
}

pub fn report(output: Output, processed: u64, failed: u64, cancelled: u64) -> Result<()> {
    let mut words = format!(
        "Processed {}; {} failed.",
        counted(processed, "message"),
        counted(failed, "attempt")
    );
    let mut counts = json!({ "processed": processed, "failed": failed });
    if cancelled > 0 {
        words += &format!(" Stopped {}.", counted(cancelled, "cancelled job"));
        counts["cancelled"] = cancelled.into();
    }
    output.outcome(words, counts)
}

async fn in_transaction(
    program: Arc<Program>,
    tx: Transaction,
    message: Message<Payload>,
) -> Result<(), BoxError> {
    let outcome = program
        .run(&(&message).into(), std::future::pending::<()>())
        .await;
    if let Some(result) = outcome.map_err(|failure| failure.text)? {
        tx.set_result(&message, &result).await?;
    }
    Ok(())
}

async fn under_lease(
    program: Arc<Program>,
    lease: Lease,
    message: Message<Payload>,
) -> Result<(), Nack> {
    match program.run(&(&message).into(), lease.cancelled()).await {
        Ok(Some(result)) => Ok(lease.set_result(&result)?),
        Ok(None) => Ok(()),
        Err(failure) if failure.is_final => Err(Nack::give_up(failure.text)),
        Err(failure) => Err(failure.text.into()),
    }
}

/// Cancels `token` this long after `start` has been cancelled.
pub async fn cancel_later(token: CancellationToken, start: CancellationToken, delay: Duration) {
    start.cancelled().await;
    tokio::time::sleep(delay).await;
    token.cancel();
}

/// `90s`, `5 minutes`, `1h 30m`; a bare number is seconds, as in an SQL interval.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let span = text
        .parse::<jiff::Span>()
        .or_else(|_| format!("{text}s").parse());
    let signed = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    let positive = signed.ok().filter(|duration| duration.is_positive());
    positive
        .map(|duration| duration.unsigned_abs())
        .ok_or("give a positive duration, such as `30s` or `5 minutes`")
}
