//! `pgaq route`: forwarding a queue's messages to other queues.

pub mod resync;
mod schedule;

use std::fmt;

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use tokio_postgres::Client;

use super::confirm::Confirmation;
use super::declare::Declare;
use super::subscriber::require_queue;
use crate::commands::words;
use crate::context::Context;
use crate::sql::{Rows, Sql};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a route, which forwards every later message while `pgaq run` runs
    #[command(alias = "add")]
    Create(Declare<NewRoute>),
    /// List routes, with their state and backlog
    List {
        /// Only those of this queue
        queue: Option<String>,
    },
    /// Show all of a route's figures
    Show(Route),
    /// Check that two queues' payload types have the same structure; fails if not
    Check(Route),
    /// Let a route run: by its schedule if it has one, else always
    Enable(Route),
    /// Stop a route; its messages wait at the source
    Disable(Route),
    /// Say when routes run
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// Start a diverged route again, after saying what that means for its messages
    Resync(resync::Args),
    /// Remove a route, and what is pending for it
    #[command(alias = "remove")]
    Drop {
        #[command(flatten)]
        route: Route,
        #[command(flatten)]
        confirmation: Confirmation,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Route {
    /// The source: a queue or ring with several consumers
    pub queue: String,
    /// The destination
    pub to_queue: String,
    /// The link to the destination's database [default: this database]
    #[arg(long)]
    pub link: Option<String>,
    /// The one consumer that it reaches there [default: every subscriber]
    #[arg(long, value_name = "NAME")]
    pub to_consumer: Option<String>,
    /// On a SQLite file: the source is behind the link, and the destination is a ring in the file
    #[arg(long, requires = "link", conflicts_with = "to_consumer")]
    #[serde(skip)]
    pub pull: bool,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct NewRoute {
    #[command(flatten)]
    #[serde(flatten)]
    pub route: Route,
    /// Only messages for which this SQL over payload, headers, priority and correlation is true
    #[arg(long, value_name = "SQL")]
    pub rule: Option<String>,
    /// Send what this SQL makes of the payload
    #[arg(long, value_name = "SQL")]
    pub transformation: Option<String>,
    /// Collect messages, and send none until the route is scheduled or enabled
    #[arg(long = "disabled", action = clap::ArgAction::SetFalse)]
    pub enabled: bool,
    /// Take only messages that name the route among their recipients
    #[arg(long = "recipients-only", action = clap::ArgAction::SetFalse)]
    pub subscribed: bool,
    /// With --pull: the subscriber of the source whose messages it takes
    #[arg(long, value_name = "NAME", requires = "pull")]
    #[serde(skip)]
    pub from_consumer: Option<String>,
    /// Its name as a consumer of the source [default: TO_QUEUE@LINK]; on a SQLite file, the edge's name at the server
    #[arg(long)]
    pub name: Option<String>,
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        ensure!(
            !self.route().is_some_and(|route| route.pull),
            "--pull is for a SQLite file; between servers, make the route at its source"
        );
        let client = cx.connect().await?;
        match self {
            Self::Create(new) => {
                let name: String = client.call("propagate", &new).await?.one()?;
                let queue = &new.it.route.queue;
                let words = new.sentence(format_args!("Created route \"{name}\" of \"{queue}\""));
                cx.output.outcome(words, json!({ "name": name }))?;
            }
            Self::List { queue } => {
                require_queue(&client, queue.as_deref()).await?;
                // In a table without its time, an error that is over would pass for a present one.
                let error = match cx.output.json {
                    true => "",
                    false => ", case when state <> 'running' then last_error end as error",
                };
                let query = format!(
                    "select *{error} from pgaq.propagations where queue = coalesce($1, queue) order by queue, name"
                );
                let columns = [
                    "queue",
                    "name",
                    "state",
                    "backlog",
                    "oldest_age",
                    "messages",
                    "rejected",
                    "error",
                ];
                let routes = client.select(&query, &[json!(queue)]).await?;
                cx.output.table(&routes, &columns)?;
            }
            Self::Show(route) => cx.output.records(&route.select(&client, "*").await?)?,
            Self::Check(route) => {
                let (from, to, link) = (&route.queue, &route.to_queue, route.link.as_deref());
                ensure!(
                    pgaq::propagate::payload_types_match(&client, from, to, link).await?,
                    "the payload types differ {route}; a route's --transformation can bridge them"
                );
                (cx.output).outcome("The payload types match.", json!({ "match": true }))?;
            }
            Self::Enable(route) => {
                client.call("enable_route", &route).await?;
                words::done_to_route("Enabled", &route);
            }
            Self::Disable(route) => {
                client.call("disable_route", &route).await?;
                words::done_to_route("Disabled", &route);
            }
            Self::Schedule(command) => command.run(cx, &client).await?,
            Self::Resync(args) => args.run(cx, &client).await?,
            Self::Drop {
                route,
                confirmation,
            } => {
                confirmation.ask(&format!(
                    "Drop the route {route} and the messages that wait for it?"
                ))?;
                client.call("drop_route", &route).await?;
                words::done_to_route("Dropped", &route);
            }
        }
        Ok(())
    }

    /// The one route that it is about.
    fn route(&self) -> Option<&Route> {
        match self {
            Self::Create(new) => Some(&new.it.route),
            Self::Resync(args) => Some(&args.route),
            Self::Show(route)
            | Self::Check(route)
            | Self::Enable(route)
            | Self::Disable(route)
            | Self::Drop { route, .. } => Some(route),
            Self::List { .. } | Self::Schedule(_) => None,
        }
    }
}

impl Route {
    /// These columns of its row in `pgaq.propagations`.
    async fn select(&self, client: &Client, columns: &str) -> Result<Rows> {
        let query = format!(
            "select {columns} from pgaq.propagations
             where (queue, to_queue, link, to_consumer) is not distinct from ($1::text, $2::text, $3::text, $4::text)"
        );
        let parameters = [
            json!(self.queue),
            json!(self.to_queue),
            json!(self.link),
            json!(self.to_consumer),
        ];
        let rows = client.select(&query, &parameters).await?;
        (rows.one::<Value>().ok())
            .with_context(|| format!("there is no route {self}; `pgaq route list` shows them"))?;
        Ok(rows)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from \"{}\" to \"{}\"", self.queue, self.to_queue)?;
        if let Some(link) = &self.link {
            write!(f, " behind \"{link}\"")?;
        }
        if let Some(consumer) = &self.to_consumer {
            write!(f, " for \"{consumer}\"")?;
        }
        Ok(())
    }
}
