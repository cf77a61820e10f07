//! `pgaq install`.

use anyhow::Result;
use pgaq::schema::{self, Layers};
use serde_json::json;

use crate::context::Context;
use crate::output::{print, progress};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Add the Oracle layer: dbms_aq, dbms_aqadm and dbms_transform
    #[arg(long)]
    pub oracle: bool,
    /// Print the SQL for psql or a migration tool, and connect to nothing
    #[arg(long)]
    pub print: bool,
    /// With --print: join the migration tool's transaction, in place of beginning and committing one
    #[arg(long, requires = "print")]
    pub no_transaction: bool,
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let layers = Layers {
            oracle: self.oracle,
        };
        if self.no_transaction {
            return print(&schema::migration_script(layers));
        } else if self.print {
            return print(&schema::script(layers));
        }
        let config = cx.config().await?;
        let client = config.connect().await?;
        let bar = progress(None).with_message("installing");
        schema::install(&client, layers).await?;
        drop(bar);
        let version = env!("CARGO_PKG_VERSION");
        let extra = if self.oracle {
            " with the Oracle layer"
        } else {
            ""
        };
        cx.output.outcome(
            format_args!("Installed pgaq {version}{extra} in {config}."),
            json!({ "installed": version }),
        )
    }
}
