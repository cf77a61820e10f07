//! `pgaq route resync`: starting a diverged route again.

use anyhow::Result;
use pgaq::propagate::{Plan, Resync};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_postgres::Client;

use super::Route;
use crate::commands::confirm::Confirmation;
use crate::context::Context;
use crate::output::{Output, counted, note};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub route: Route,
    /// Send again, from the source's retention, what the destination has lost
    #[arg(long)]
    pub replay: bool,
    /// Only say what it would do
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub confirmation: Confirmation,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Args {
    pub async fn run(self, cx: &Context, client: &Client) -> Result<()> {
        let Named { name } = self.route.select(client, "name").await?.one()?;
        let resync = Resync::new(&cx.config().await?, &self.route.queue, &name).await?;
        let plan = resync.plan().await?;
        explain(&plan, self.replay);
        let apply = async { Ok(json!(resync.apply(self.replay).await?)) };
        self.conclude(cx.output, json!(plan), apply).await
    }

    /// Once a plan has been explained: asks, applies it, and tells what that gave.
    pub async fn conclude(
        &self,
        output: Output,
        plan: Value,
        apply: impl Future<Output = Result<Value>>,
    ) -> Result<()> {
        if self.dry_run {
            return output.outcome("Nothing was changed.", plan);
        }
        self.confirmation.ask("Resync the route?")?;
        output.outcome("The route may run again.", apply.await?)
    }
}

/// Tells of those consequences that affect any message.
pub fn list(consequences: &[(i64, &str)]) {
    for (count, what) in consequences.iter().filter(|(count, _)| *count > 0) {
        note(format_args!(
            "  {}: {what}",
            counted(count.cast_unsigned(), "message")
        ));
    }
}

fn explain(plan: &Plan, replay: bool) {
    let (replayed, passed_over) = match replay {
        true => (plan.retained, 0),
        false => (0, plan.retained),
    };
    let consequences = [
        (
            plan.missing,
            "sent earlier and now missing at the destination",
        ),
        (replayed, "will be sent again from retention"),
        (passed_over, "retained, and sent again only with --replay"),
        (
            plan.missing - plan.retained,
            "not retained, and cannot be sent again",
        ),
        (
            plan.already_delivered,
            "in the destination's last batch, and will be removed at the source",
        ),
        (
            plan.may_repeat,
            "at most, waiting at the source, delivered before, and will arrive a second time",
        ),
    ];
    note(format_args!(
        "The source is at batch {} and the destination at batch {}. The route will carry on with what the source holds.",
        plan.source_batch, plan.destination_batch
    ));
    list(&consequences);
}
