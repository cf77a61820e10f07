//! `pgaq route schedule`: when routes run.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use crate::commands::declare::Declare;
use crate::commands::subscriber::require_queue;
use crate::context::Context;
use crate::output::note;
use crate::sql::Sql;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a schedule for one route, or for every route of a queue behind one link
    #[command(alias = "add")]
    Create(Declare<Schedule>),
    /// Change the settings given; an empty one goes back to its default
    Alter(Schedule),
    /// Let a schedule's routes run again
    Enable(Scope),
    /// Stop a schedule's routes
    Disable(Scope),
    /// List schedules
    List {
        /// Only those of this queue
        queue: Option<String>,
    },
    /// Remove a schedule
    #[command(alias = "remove")]
    Drop(Scope),
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Scope {
    /// The source
    queue: String,
    /// The destination [default: all behind the link]
    to_queue: Option<String>,
    /// The link [default: this database]
    #[arg(long)]
    link: Option<String>,
    /// Only the route to this consumer
    #[arg(long, value_name = "NAME", requires = "to_queue")]
    to_consumer: Option<String>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Schedule {
    #[command(flatten)]
    #[serde(flatten)]
    scope: Scope,
    /// When the first window opens [default: now]
    #[arg(long, value_name = "TIME")]
    start_at: Option<String>,
    /// How long a window stays open [default: for ever]
    #[arg(long, value_name = "INTERVAL")]
    duration: Option<String>,
    /// From the start of one window to the start of the next
    #[arg(long, value_name = "INTERVAL")]
    every: Option<String>,
    /// SQL that gives the start of the next window, evaluated when one closes
    #[arg(long, value_name = "SQL", conflicts_with = "every")]
    next_window: Option<String>,
    /// The longest that a message waits in an open window [default: 0]
    #[arg(long, value_name = "INTERVAL")]
    latency: Option<String>,
}

impl Schedule {
    /// The function replaces every setting, so those that are not given are passed as they are.
    async fn with_the_rest(mut self, client: &Client) -> Result<Self> {
        let query = "select array[duration::text, every::text, next_window, latency::text] from pgaq.propagation_schedules
            where (queue, to_queue, link, to_consumer) is not distinct from ($1::text, $2::text, $3::text, $4::text)";
        let Scope {
            queue,
            to_queue,
            link,
            to_consumer,
        } = &self.scope;
        let scope = [
            (queue as _, Type::TEXT),
            (to_queue as _, Type::TEXT),
            (link as _, Type::TEXT),
            (to_consumer as _, Type::TEXT),
        ];
        let rows = client.query_typed(query, &scope).await?;
        let mut kept: Vec<Option<String>> = rows.first().map_or(vec![None; 4], |row| row.get(0));
        if self.every.is_some() || self.next_window.is_some() {
            kept[1..3].fill(None);
        }
        let given = [
            &mut self.duration,
            &mut self.every,
            &mut self.next_window,
            &mut self.latency,
        ];
        for (setting, kept) in given.into_iter().zip(kept) {
            *setting = setting.take().or(kept).filter(|value| !value.is_empty());
        }
        Ok(self)
    }
}

impl Command {
    pub async fn run(self, cx: &Context, client: &Client) -> Result<()> {
        let (function, arguments, done) = match self {
            Self::Create(it) => {
                client.call("schedule_propagation", &it).await?;
                note(it.sentence("Created the schedule"));
                return Ok(());
            }
            Self::Alter(it) => (
                "alter_propagation_schedule",
                json!(it.with_the_rest(client).await?),
                "Altered",
            ),
            Self::Enable(it) => ("enable_propagation_schedule", json!(it), "Enabled"),
            Self::Disable(it) => ("disable_propagation_schedule", json!(it), "Disabled"),
            Self::Drop(it) => ("unschedule_propagation", json!(it), "Dropped"),
            Self::List { queue } => {
                require_queue(client, queue.as_deref()).await?;
                let query = "select * from pgaq.propagation_schedules where queue = coalesce($1, queue) order by 1, 2, 3, 4";
                let schedules = client.select(query, &[json!(queue)]).await?;
                return cx.output.table(&schedules, &[]);
            }
        };
        client.call(function, arguments).await?;
        note(format_args!("{done} the schedule."));
        Ok(())
    }
}
