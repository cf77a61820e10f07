//! `pgaq capture`: the tables whose changes are enqueued.

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::context::Context;
use crate::output::note;
use crate::sql::Sql;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Enqueue every later change to a table; run it again to change the options, or for new partitions
    Add(Capture),
    /// List the captured tables
    List,
    /// Stop enqueuing a table's changes
    Remove(Pair),
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Pair {
    /// A queue or ring of jsonb
    queue: String,
    /// The table, as SQL names it
    #[arg(value_name = "TABLE")]
    source: String,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Capture {
    #[command(flatten)]
    #[serde(flatten)]
    pair: Pair,
    /// Only these kinds of change [default: all]
    #[arg(long, value_delimiter = ',', value_parser = ["insert", "update", "delete", "truncate"])]
    operations: Option<Vec<String>>,
    /// Only these columns, and only the updates that change one of them [default: all]
    #[arg(long, value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// Changes with one value in this column are handled one at a time, in order
    #[arg(long, value_name = "COLUMN")]
    key_column: Option<String>,
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let client = cx.connect().await?;
        match self {
            Self::Add(capture) => {
                client.call("capture_table", &capture).await?;
                let Pair { queue, source } = &capture.pair;
                note(format_args!("Changes to {source} go to \"{queue}\"."));
            }
            Self::List => {
                let query = "select * from pgaq.captures order by queue, source::text";
                let columns = ["queue", "source", "operations", "columns", "key_column"];
                cx.output
                    .table(&client.select(query, &[]).await?, &columns)?;
            }
            Self::Remove(pair) => {
                let was_captured: bool = client.call("uncapture_table", &pair).await?.one()?;
                let Pair { queue, source } = &pair;
                ensure!(
                    was_captured,
                    "table {source} is not captured for \"{queue}\""
                );
                note(format_args!(
                    "Changes to {source} no longer go to \"{queue}\"."
                ));
            }
        }
        Ok(())
    }
}
