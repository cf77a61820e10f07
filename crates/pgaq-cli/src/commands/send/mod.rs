//! `pgaq send`: enqueues a file in one transaction.

mod options;
mod read;
mod server;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

pub use self::options::Args;
use crate::context::Context;
use crate::output::{Output, counted};

pub const UNSENT: &str = "nothing was sent";

/// What became of the input.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub sent: u64,
    pub duplicates: u64,
    first_id: Option<i64>,
    last_id: Option<i64>,
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let mut client = cx.connect().await?;
        let tally = self.send(&mut client).await?;
        self.report(cx.output, &tally)
    }

    pub fn report(&self, output: Output, tally: &Tally) -> Result<()> {
        let mut words = format!(
            "Sent {} to \"{}\"",
            counted(tally.sent, "message"),
            self.queue
        );
        if let (1, Some(id)) = (tally.sent, tally.first_id) {
            words += &format!(", with id {id}");
        }
        if tally.duplicates > 0 {
            words += &format!("; left out {}", counted(tally.duplicates, "duplicate"));
        }
        output.outcome(words + ".", json!(tally))
    }
}

impl Tally {
    fn add(&mut self, ids: &[Option<i64>]) {
        for id in ids {
            *(if id.is_some() {
                &mut self.sent
            } else {
                &mut self.duplicates
            }) += 1;
            self.first_id = self.first_id.or(*id);
            self.last_id = id.or(self.last_id);
        }
    }
}
