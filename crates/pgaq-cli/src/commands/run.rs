//! `pgaq run`: the daemon.

use std::num::NonZeroUsize;

use anyhow::{Context as _, Result};
use pgaq::daemon::Daemon;

use crate::console::{self, Console};
use crate::context::{Context, connect};
use crate::shutdown;

#[derive(Debug, clap::Args)]
#[command(after_help = "Repeat --database-url to serve several databases.")]
pub struct Args {
    /// The most routes that move messages at one time
    #[arg(long, value_name = "N", env = "PGAQ_MAX_ROUTES")]
    pub max_routes: Option<NonZeroUsize>,
    #[command(flatten)]
    pub console: console::Options,
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let configs = cx.configs().await?;
        // A wrong URL or a missing schema should fail now, and not fill a log. Later outages are retried.
        for config in &configs {
            connect(config)
                .await
                .with_context(|| format!("cannot serve {config}"))?;
            tracing::info!(database = %config, "serving");
        }
        let stop = shutdown::on_signal_then_exit()?;
        let console = Console::bind(&self.console, &configs).await?;
        let mut daemon = Daemon::new(configs);
        if let Some(cap) = self.max_routes {
            daemon = daemon.max_routes(cap.get());
        }
        match console {
            Some(console) => _ = tokio::join!(console.serve(stop.clone()), daemon.run(stop)),
            None => daemon.run(stop).await,
        }
        Ok(())
    }
}
