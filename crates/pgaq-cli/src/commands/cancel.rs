//! `pgaq cancel`: removes a message that nobody has taken, or stops one that is leased.

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::context::Context;
use crate::output::note;
use crate::sql::Sql;

#[derive(Debug, clap::Args, Serialize)]
pub struct Cancel {
    /// The queue
    queue: String,
    /// The message
    id: i64,
    /// Only for this subscriber [default: for all]
    #[arg(short, long, value_name = "NAME")]
    consumer: Option<String>,
    /// Also if it is leased: its worker stops at its next renewal or progress report
    #[arg(long)]
    // Release 0.1.0 has no such parameter.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    running: bool,
}

impl Cancel {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let client = cx.connect().await?;
        let cancelled: bool = client.call("cancel", &self).await?.one()?;
        let remedy = if self.running {
            ""
        } else {
            "; --running stops one that is leased"
        };
        ensure!(
            cancelled,
            "message {} is not in \"{}\", or a consumer has it{remedy}",
            self.id,
            self.queue
        );
        note(format_args!("Cancelled message {}.", self.id));
        Ok(())
    }
}
