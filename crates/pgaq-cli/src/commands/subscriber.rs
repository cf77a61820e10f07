//! `pgaq subscriber`: the named consumers of a queue.

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::{Value, json};
use tokio_postgres::Client;

use super::confirm::Confirmation;
use super::declare::Declare;
use crate::commands::words;
use crate::context::Context;
use crate::output::note;
use crate::sql::Sql;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Add a subscriber, which gets every later message
    Add(Declare<NewSubscription>),
    /// Change a subscriber's rule or transformation; an empty one removes it
    Alter(Subscription),
    /// List subscribers
    List {
        /// Only those of this queue
        queue: Option<String>,
    },
    /// Remove a subscriber, and what is pending for it
    Remove {
        /// The queue
        queue: String,
        /// The subscriber
        name: String,
        #[command(flatten)]
        confirmation: Confirmation,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Subscription {
    /// A queue or ring with several consumers
    pub queue: String,
    /// The subscriber
    pub name: String,
    /// Only messages for which this SQL over payload, headers, priority and correlation is true
    #[arg(long, value_name = "SQL")]
    pub rule: Option<String>,
    /// Deliver what this SQL makes of the payload
    #[arg(long, value_name = "SQL")]
    pub transformation: Option<String>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct NewSubscription {
    #[command(flatten)]
    #[serde(flatten)]
    pub subscription: Subscription,
    /// Also give it what the queue retains from this time on, as in `yesterday` or `2030-01-31 09:00+01`
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub since: Option<String>,
}

/// Raises the error for an unknown queue, which a view cannot. `None` stands for every queue.
pub(super) async fn require_queue(client: &Client, name: Option<&str>) -> Result<()> {
    if let Some(name) = name {
        let arguments = json!({ "name": name, "count_limit": 1 });
        client.call("queue_stats", arguments).await?;
    }
    Ok(())
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let client = cx.connect().await?;
        let output = cx.output;
        match self {
            Self::Add(subscription) => {
                client.call("subscribe", &subscription).await?;
                let Subscription { name, queue, .. } = &subscription.it.subscription;
                note(subscription.sentence(words::subscribed(name, queue)));
            }
            Self::Alter(Subscription {
                queue,
                name,
                rule,
                transformation,
            }) => {
                require_queue(&client, Some(&queue)).await?;
                // The function replaces both expressions, so the one that is not given is passed as it is.
                let query = "
                    select pgaq.alter_subscriber(queue, name, nullif(coalesce($3, rule), ''), nullif(coalesce($4, transformation), ''))
                    from pgaq.subscribers where queue = $1 and name = $2";
                let altered = client
                    .select(
                        query,
                        &[
                            json!(queue),
                            json!(name),
                            json!(rule),
                            json!(transformation),
                        ],
                    )
                    .await?;
                altered
                    .one::<Value>()
                    .ok()
                    .with_context(|| format!("queue \"{queue}\" has no subscriber \"{name}\""))?;
                note(format_args!("Altered subscriber \"{name}\"."));
            }
            Self::List { queue } => {
                require_queue(&client, queue.as_deref()).await?;
                let query = "select * from pgaq.subscribers where queue = coalesce($1, queue) and subscribed order by queue, name";
                output.table(
                    &client.select(query, &[json!(queue)]).await?,
                    &["queue", "name", "address", "rule", "transformation"],
                )?;
            }
            Self::Remove {
                queue,
                name,
                confirmation,
            } => {
                confirmation.ask(&words::whether_to_unsubscribe(&name))?;
                client
                    .call("unsubscribe", json!({ "queue": queue, "name": name }))
                    .await?;
                words::unsubscribed(&name, &queue);
            }
        }
        Ok(())
    }
}
