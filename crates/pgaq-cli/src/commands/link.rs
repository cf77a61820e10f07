//! `pgaq link`: the other databases that routes lead to.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::declare::Declare;
use crate::commands::words;
use crate::context::Context;
use crate::output::{Output, counted, note};
use crate::sql::Sql;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Create a link
    Create(Declare<Link>),
    /// Point a link at the same database under another URL
    Alter(Link),
    /// Connect through a link, as a daemon on this machine would
    Test {
        /// The link
        name: String,
    },
    /// List links, and what a daemon last found behind each
    List,
    /// Drop a link that no route uses
    Drop {
        /// The link
        name: String,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Link {
    /// The link
    pub name: String,
    /// postgresql://user@host/database; the daemon takes the password from ~/.pgpass or PGPASSWORD
    pub url: String,
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        if let Self::Create(Declare { it: link, .. }) | Self::Alter(link) = &self {
            link.check()?;
        }
        let client = cx.connect().await?;
        match self {
            Self::Create(link) => {
                client.call("create_link", &link).await?;
                note(link.sentence(format_args!("Created link \"{}\"", link.it.name)));
            }
            Self::Alter(link) => {
                client.call("alter_link", &link).await?;
                words::done_to("Altered", "link", &link.name);
            }
            Self::Test { name } => {
                let queues = pgaq::propagate::test_link(&client, &name).await?;
                report_test(cx.output, &name, &queues)?;
            }
            Self::List => {
                let links = client.select("select * from pgaq.links order by name", &[]);
                let columns = ["name", "url", "checked_at", "last_error"];
                cx.output.table(&links.await?, &columns)?;
            }
            Self::Drop { name } => {
                client.call("drop_link", json!({ "name": name })).await?;
                words::done_to("Dropped", "link", &name);
            }
        }
        Ok(())
    }
}

pub fn report_test(output: Output, name: &str, queues: &[impl Serialize]) -> Result<()> {
    let count = counted(queues.len() as u64, "queue");
    let words = format!("Link \"{name}\" works, and reaches {count}.");
    output.outcome(words, json!({ "link": name, "queues": queues }))
}

impl Link {
    /// A mistyped URL should fail now, and not in a daemon's log.
    pub fn check(&self) -> Result<()> {
        // The server refuses a password too, but by then it may have logged it.
        let address = self.url.split('?').next().unwrap_or_default();
        let in_login = (address.parse::<tokio_postgres::Config>())
            .is_ok_and(|config| config.get_password().is_some());
        ensure!(
            !in_login && !self.url.replace(' ', "").contains("password="),
            "the URL of link \"{}\" holds a password, and links store none; the daemon finds it in ~/.pgpass or PGPASSWORD",
            self.name
        );
        if !self.url.contains("service=") {
            pgaq::Config::from_url_and_env(&self.url, |_| None)?;
        }
        Ok(())
    }
}
