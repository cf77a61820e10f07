//! `pgaq uninstall`.

use anyhow::Result;
use pgaq::schema;
use serde_json::json;

use super::confirm::Confirmation;
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    confirmation: Confirmation,
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let config = cx.config().await?;
        self.confirmation.require(&format!(
            "Remove pgaq from {config}, with every queue and message?"
        ))?;
        schema::uninstall(&config.connect().await?).await?;
        cx.output.outcome(
            format_args!("Removed pgaq from {config}."),
            json!({ "installed": null }),
        )
    }
}
