//! `pgaq schedule`: messages that the daemon enqueues by the calendar.

use anyhow::{Result, anyhow, ensure};
use pgaq::daemon::Calendar;
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::output::note;
use crate::sql::Sql;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Add a schedule, or replace the one of that name
    Add(Box<Schedule>),
    /// List schedules
    List {
        /// Only those of this queue
        queue: Option<String>,
    },
    /// Stop a schedule for now; the ticks of the pause are not made up
    Pause(Named),
    /// Let a paused schedule go on
    Resume(Named),
    /// Remove a schedule
    Remove(Named),
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Named {
    /// The schedule
    name: String,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Schedule {
    /// The schedule
    name: String,
    /// The queue that gets its messages
    queue: String,
    /// Minute, hour, day of the month, month and day of the week, in quotes: '0 6 * * mon-fri'
    cron: String,
    /// Each message's payload [default: {}]
    #[arg(long, value_name = "JSON")]
    payload: Option<String>,
    /// The zone whose clocks the expression reads, such as Europe/Berlin
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    time_zone: String,
    /// Which ticks to make up after no daemon ran [default: once]
    #[arg(long, value_name = "RULE", value_parser = ["once", "all", "skip"])]
    missed: Option<String>,
    /// The time from which ticks count [default: now]
    #[arg(long, value_name = "TIME")]
    starts_at: Option<String>,
    /// Smaller goes first
    #[arg(long, allow_negative_numbers = true)]
    priority: Option<i32>,
    /// How long a message may wait before it dies, such as '10 minutes'
    #[arg(long, value_name = "INTERVAL")]
    expiration: Option<String>,
    /// Each message's correlation
    #[arg(long)]
    correlation: Option<String>,
    /// Each message's headers
    #[arg(long, value_name = "JSON")]
    headers: Option<String>,
    /// An ordered key, so that one run ends before the next begins
    #[arg(long)]
    key: Option<String>,
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let mut client = cx.connect().await?;
        match self {
            Self::Add(schedule) => {
                let transaction = client.transaction().await?;
                transaction.call("schedule", &schedule).await?;
                let Schedule {
                    name,
                    cron,
                    time_zone,
                    ..
                } = &*schedule;
                let calendar = Calendar::new(cron, time_zone).map_err(|error| anyhow!(error))?;
                let ticks = calendar.ticks_after(jiff::Timestamp::now()).next();
                ensure!(ticks.is_some(), "\"{cron}\" matches no future time");
                transaction.commit().await?;
                note(format_args!(
                    "Scheduled \"{name}\". It ticks while a daemon runs: pgaq run"
                ));
            }
            Self::List { queue } => {
                let query =
                    "select * from pgaq.schedules where queue = coalesce($1, queue) order by name";
                let columns = [
                    "name",
                    "queue",
                    "cron",
                    "time_zone",
                    "enabled",
                    "last_tick",
                    "next_tick",
                    "last_error",
                ];
                let mut listing = cx.output.listing(&columns);
                (client.select_each(query, &[json!(queue)], |row| listing.add(row))).await?;
                listing.finish()?;
            }
            Self::Pause(Named { name }) => {
                client
                    .call("enable_schedule", json!({ "name": name, "enabled": false }))
                    .await?;
                note(format_args!("Paused \"{name}\"."));
            }
            Self::Resume(schedule) => {
                client.call("enable_schedule", &schedule).await?;
                note(format_args!("Resumed \"{}\".", schedule.name));
            }
            Self::Remove(schedule) => {
                client.call("unschedule", &schedule).await?;
                note(format_args!("Removed \"{}\".", schedule.name));
            }
        }
        Ok(())
    }
}
