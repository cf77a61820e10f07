//! `pgaq job` and `pgaq rerun`: what has happened to a message, and running it again.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_postgres::{Client, IsolationLevel};

use crate::context::Context;
use crate::output::Output;
use crate::sql::{Rows, Sql};

/// A wait is made of calls of at most this many seconds, since a long one would hold back vacuum.
const LONGEST_CALL: f64 = 5.0;

/// A message, in whichever queue.
#[derive(Debug, clap::Args, Serialize)]
pub struct Which {
    /// The message
    id: i64,
    /// The subscriber, on a queue with several consumers
    #[arg(short, long, value_name = "NAME")]
    consumer: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Job {
    #[command(flatten)]
    which: Which,
    /// Wait this long for it to finish, and fail unless it was processed
    #[arg(long, value_name = "INTERVAL")]
    wait: Option<String>,
}

/// What `--wait` needs of a row of `pgaq.job`.
#[derive(Deserialize)]
struct Status {
    state: String,
    finished_at: Option<String>,
}

impl Job {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let mut client = cx.connect().await?;
        let id = self.which.id;
        let seconds = seconds_in(&client, self.wait.as_deref().unwrap_or("0")).await?;
        let jobs = wait_for(&mut client, &self.which, seconds).await?;
        ensure!(
            !jobs.0.is_empty(),
            "message {id} is not known: a finished one is kept for its queue's --history"
        );
        show(&client, cx.output, &self.which, &jobs).await?;

        let mut statuses = jobs.all::<Status>()?.into_iter();
        match statuses.find(|status| status.state != "processed") {
            Some(Status { state, .. }) if self.wait.is_some() => bail!("message {id} is {state}"),
            _ => Ok(()),
        }
    }
}

/// The server reads the interval, as it does those of every other option.
async fn seconds_in(client: &Client, interval: &str) -> Result<f64> {
    #[derive(Deserialize)]
    struct Length {
        seconds: f64,
    }
    let query = "select date_part('epoch', $1::interval) as seconds";
    let Length { seconds } = client.select(query, &[json!(interval)]).await?.one()?;
    ensure!(seconds >= 0.0, "--wait is negative");
    Ok(seconds)
}

/// The rows of `pgaq.job`, once all have finished or the time is up.
async fn wait_for(client: &mut Client, which: &Which, seconds: f64) -> Result<Rows> {
    let started = Instant::now();
    let mut request = json!(which);
    loop {
        let left = seconds - started.elapsed().as_secs_f64();
        request["wait"] = json!(format!("{:.3} s", left.clamp(0.0, LONGEST_CALL)));
        let transaction = (client.build_transaction())
            .isolation_level(IsolationLevel::ReadCommitted)
            .start()
            .await?;
        let jobs = transaction.call("wait_for_job", &request).await?;
        transaction.commit().await?;

        let statuses = jobs.all::<Status>()?;
        if left <= LONGEST_CALL || statuses.iter().all(|job| job.finished_at.is_some()) {
            return Ok(jobs);
        }
    }
}

/// Prints each consumer's row, with its attempts.
async fn show(client: &impl Sql, output: Output, which: &Which, jobs: &Rows) -> Result<()> {
    if output.json {
        // The server joins them, so that no digit of a result is lost.
        let query = "
            with attempts as materialized (select * from pgaq.job_attempts($1) with ordinality)
            select j.*, array(
                select to_jsonb(a) - '{queue,consumer,ordinality}'::text[] from attempts a
                where a.queue = j.queue and a.consumer is not distinct from j.consumer
                order by a.ordinality) as history
            from json_populate_recordset(null::pgaq.job_status, $2) j";
        let parameters = [json!(which.id), json!(format!("[{}]", jobs.0.join(",")))];
        return output.records(&client.select(query, &parameters).await?);
    }

    output.records(jobs)?;
    let query = "select * from pgaq.job_attempts($1) where $2::text is null or consumer = $2";
    let parameters = [json!(which.id), json!(which.consumer)];
    let attempts = client.select(query, &parameters).await?;
    if attempts.0.is_empty() {
        return Ok(());
    }
    let columns = [
        "consumer",
        "attempt",
        "outcome",
        "started_at",
        "finished_at",
        "worker",
        "error",
    ];
    output.table(&attempts, &columns)
}

pub async fn rerun(which: Which, cx: &Context) -> Result<()> {
    let client = cx.connect().await?;
    let id: i64 = client.call("rerun", &which).await?.one()?;
    let words = format!("Message {} runs again as {id}.", which.id);
    cx.output.outcome(words, json!({ "id": id }))
}
