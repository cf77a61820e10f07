//! `pgaq dead`: the messages that died in a queue.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::{Output, counted, note};
use crate::sql::Sql;

/// How many dead letters a table shows, unless it is told.
const TABLE_ROWS: u32 = 100;

pub const COLUMNS: &[&str] = &[
    "id",
    "consumer",
    "reason",
    "attempts",
    "died_at",
    "last_error",
    "payload",
    "bytes",
];

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List dead letters, and why each died
    List {
        #[command(flatten)]
        filter: Filter,
        /// Show up to this many [default: 100 in a table, all as JSON]
        #[arg(short = 'n', long, value_name = "N")]
        count: Option<u32>,
    },
    /// Send dead letters back to their queue, with all their attempts restored
    Redrive(Filter),
}

/// The parameters of `pgaq.redrive`. A listing takes the same, to show what would be sent back.
#[derive(Debug, clap::Args, Serialize)]
pub struct Filter {
    /// The queue that they died in
    pub queue: String,
    /// Only these messages
    #[arg(long = "id", value_name = "IDS", value_delimiter = ',')]
    pub ids: Option<Vec<i64>>,
    /// Only those of this subscriber
    #[arg(short, long, value_name = "NAME")]
    pub consumer: Option<String>,
    /// Only those that died of this
    #[arg(long, value_parser = ["max_attempts", "expired", "rejected", "given_up", "dependency"])]
    pub reason: Option<String>,
    /// Only those whose last error is LIKE this, as in '%timeout%'
    #[arg(long, value_name = "PATTERN")]
    pub error_like: Option<String>,
    /// Only those whose correlation is LIKE this
    #[arg(long, value_name = "PATTERN")]
    pub correlation: Option<String>,
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let client = cx.connect().await?;
        let output = cx.output;
        match self {
            Self::List { filter, count } => list(&client, output, filter, count).await,
            Self::Redrive(filter) => {
                let redriven = client.call("redrive", &filter).await?.one()?;
                report_redrive(output, &filter.queue, redriven)
            }
        }
    }
}

pub fn report_redrive(output: Output, queue: &str, redriven: u64) -> Result<()> {
    let words = format!("Sent {} back to \"{queue}\".", counted(redriven, "message"));
    output.outcome(words, json!({ "redriven": redriven }))
}

async fn list(client: &impl Sql, output: Output, filter: Filter, count: Option<u32>) -> Result<()> {
    let query = "
        select * from pgaq.dead_letters($1, $2)
        where ($4::bigint[] is null or id = any($4)) and ($5::text is null or consumer = $5)
          and ($6::text is null or reason = $6) and ($7::text is null or last_error like $7)
          and ($8::text is null or correlation like $8)
        limit $3";
    let filters = [
        json!(filter.ids),
        json!(filter.consumer),
        json!(filter.reason),
        json!(filter.error_like),
        json!(filter.correlation),
    ];
    let limit = count.or((!output.json).then_some(TABLE_ROWS));
    // With no filter to pass, the server need read no more than is shown.
    let max_rows = limit
        .filter(|_| filters.iter().all(Value::is_null))
        .and_then(|limit| i32::try_from(limit).ok());
    let mut parameters = vec![json!(filter.queue), json!(max_rows), json!(limit)];
    parameters.extend(filters);

    let mut listing = output.listing(COLUMNS);
    (client.select_each(query, &parameters, |letter| listing.add(letter))).await?;
    let is_cut_short = count.is_none() && limit == u32::try_from(listing.count()).ok();
    listing.finish()?;
    if is_cut_short {
        note("There may be more: pass --count or --json.");
    }
    Ok(())
}
