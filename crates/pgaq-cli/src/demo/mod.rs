//! `pgaq demo`: a tour on a private PostgreSQL, which checks every figure that it prints.

mod invoices;
mod process;
mod reports;
mod ring;
mod serve;
mod stage;
mod till;

use anyhow::Result;

use self::stage::Stage;
use crate::failure::Interrupted;
use crate::shutdown;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// After the tour, serve the console under light traffic until Ctrl-C
    #[arg(long)]
    serve: bool,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        // A signal only drops the tour, so all is cleaned up by the time that the prompt is back.
        let stop = shutdown::on_signal()?;
        let stage = Stage::start().await?;
        stop.run_until_cancelled(tour(&stage))
            .await
            .ok_or(Interrupted)??;
        if self.serve {
            stop.run_until_cancelled(serve::serve(&stage))
                .await
                .transpose()?;
        }
        Ok(())
    }
}

async fn tour(stage: &Stage) -> Result<()> {
    reports::play(stage).await?;
    invoices::play(stage).await?;
    ring::play(stage).await?;
    till::play(stage).await?;
    stage.applaud();
    Ok(())
}
