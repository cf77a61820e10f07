//! `pgaq ring`: what only rings have. `send`, `receive`, `work`, `subscriber` and `queue` serve them too.

use anyhow::{Result, ensure};
use indicatif::HumanBytes;
use serde::Serialize;
use serde_json::json;

use super::confirm::Confirmation;
use super::declare::Declare;
use crate::commands::words;
use crate::context::Context;
use crate::output::{Output, counted, note};
use crate::sql::{Rows, Sql};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Create a ring
    Create(Declare<Create>),
    /// Change a ring's own settings; `queue alter` has the others
    Alter(Settings),
    /// Show each reader's positions, and how full the ring is
    Status(Group),
    /// Stop reading, writing or one reader; given no option, reading and writing
    Hold(Hold),
    /// Undo a hold, or let a failing reader try again
    Release(Hold),
    /// Move a reader past its next message
    Skip(Skip),
    /// Have a reader read again
    Rewind(Rewind),
    /// Discard every message
    Clear {
        /// The ring
        name: String,
        #[command(flatten)]
        confirmation: Confirmation,
    },
    /// Change the capacity, and keep the messages
    Resize {
        /// The ring
        name: String,
        /// How many unread messages it holds
        capacity: u64,
    },
    /// Send writes to the main or the alternate tablespace
    Switch {
        /// The ring
        name: String,
        /// Where to write
        #[arg(value_parser = ["main", "alternate"])]
        to: String,
    },
    /// Say how much disk a ring would need
    Estimate(Estimate),
    /// List a ring's tables and their sizes
    Tables {
        /// The ring
        name: String,
    },
    /// Check that the tables are as pgaq made them; fails if they are not
    Check {
        /// Only this ring
        name: Option<String>,
    },
    /// Show how far each feeder of a ring or queue has come
    Feeders {
        /// The ring or queue
        name: String,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Create {
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Settings,
    /// How many unread messages it holds
    #[arg(long)]
    pub capacity: u64,
    /// Give it named readers, which `subscriber add` adds
    #[arg(long)]
    pub multiple_consumers: bool,
    /// jsonb, bytea or a composite type [default: jsonb]
    #[arg(long, value_name = "TYPE")]
    pub payload_type: Option<String>,
    /// Reads of a message before --on-failure applies [default: 6]
    #[arg(long, value_name = "N")]
    pub max_attempts: Option<u32>,
    /// Where its messages are stored
    #[arg(long)]
    pub tablespace: Option<String>,
    /// Where writes go on when that is full
    #[arg(long, value_name = "TABLESPACE")]
    pub alternate_tablespace: Option<String>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Settings {
    /// The ring
    pub name: String,
    /// The largest message; 32768 for a new ring
    #[arg(long, value_name = "BYTES")]
    pub max_message_bytes: Option<u32>,
    /// What happens when a message has used up its attempts; exception_queue for a new ring
    #[arg(long, value_parser = ["exception_queue", "hold"])]
    pub on_failure: Option<String>,
    /// How full it is when it warns; 80 for a new ring
    #[arg(long, value_name = "PERCENT")]
    pub warn_percent: Option<u8>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Group {
    /// The ring
    pub name: Option<String>,
    /// Every ring whose name is LIKE this, such as 'pay%'
    #[arg(long, conflicts_with = "name")]
    pub pattern: Option<String>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Hold {
    #[command(flatten)]
    #[serde(flatten)]
    pub group: Group,
    /// Reading
    #[arg(long)]
    pub reading: bool,
    /// Writing
    #[arg(long)]
    pub writing: bool,
    /// Only this reader
    #[arg(long, conflicts_with = "writing")]
    pub consumer: Option<String>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Skip {
    /// The ring
    pub name: String,
    /// The reader, if the ring has several
    #[arg(long)]
    pub consumer: Option<String>,
    /// Past every message up to and including this position
    #[arg(long, value_name = "POSITION")]
    pub up_to: Option<u64>,
    /// Past every message
    #[arg(long = "all", conflicts_with = "up_to")]
    pub everything: bool,
    #[command(flatten)]
    #[serde(skip)]
    pub confirmation: Confirmation,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Rewind {
    /// The ring
    pub name: String,
    /// The reader, if the ring has several
    #[arg(long)]
    pub consumer: Option<String>,
    /// The first position to read again [default: the oldest]
    #[arg(long = "to", value_name = "POSITION")]
    pub to_position: Option<u64>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Estimate {
    /// How many unread messages it holds
    #[arg(long)]
    capacity: u64,
    /// The size of a message
    #[arg(long, value_name = "BYTES")]
    message_bytes: u32,
    /// How many readers it has
    #[arg(long, default_value_t = 1)]
    readers: u32,
}

const STATUS: &[&str] = &[
    "ring",
    "consumer",
    "capacity",
    "unread",
    "level",
    "write_position",
    "read_position",
    "wraps",
    "writing_to",
    "reading_from",
    "writing_held",
    "hold_reason",
];

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let client = cx.connect().await?;
        let output = cx.output;
        match self {
            Self::Create(ring) => {
                client.call("create_ring", &ring).await?;
                note(ring.sentence(format_args!("Created ring \"{}\"", ring.it.settings.name)));
            }
            Self::Alter(settings) => {
                client.call("alter_ring", &settings).await?;
                words::done_to("Altered", "ring", &settings.name);
            }
            Self::Status(group) => {
                output.table(&client.call("ring_status", group).await?, STATUS)?
            }
            Self::Hold(hold) => hold.apply(&client, output, "hold_ring", "Held").await?,
            Self::Release(hold) => {
                hold.apply(&client, output, "release_ring", "Released")
                    .await?
            }
            Self::Skip(skip) => {
                if skip.everything || skip.up_to.is_some() {
                    (skip.confirmation).ask(&words::whether_to_skip(&skip.name))?;
                }
                tally(output, "Skipped", &client.call("skip_ring", skip).await?)?;
            }
            Self::Rewind(rewind) => tally(
                output,
                "Rewound",
                &client.call("rewind_ring", rewind).await?,
            )?,
            Self::Clear { name, confirmation } => {
                confirmation.ask(&format!("Discard every message of \"{name}\"?"))?;
                tally(
                    output,
                    "Discarded",
                    &client.call("clear_ring", json!({ "name": name })).await?,
                )?;
            }
            Self::Resize { name, capacity } => {
                client
                    .call("resize_ring", json!({ "name": name, "capacity": capacity }))
                    .await?;
                words::resized(&name, capacity);
            }
            Self::Switch { name, to } => {
                client
                    .call("switch_ring", json!({ "name": name, "write_to": to }))
                    .await?;
                note(format_args!(
                    "Ring \"{name}\" writes to its {to} tablespace."
                ));
            }
            Self::Estimate(ring) => {
                let bytes = client.call("estimate_ring", ring).await?.one()?;
                crate::output::print(&match output.json {
                    true => format!("{}\n", json!({ "bytes": bytes })),
                    false => format!("{}\n", HumanBytes(bytes)),
                })?;
            }
            Self::Tables { name } => output.table(
                &client.call("ring_tables", json!({ "name": name })).await?,
                &[],
            )?,
            Self::Check { name } => {
                let problems = client.call("check_rings", json!({ "name": name })).await?;
                if !problems.0.is_empty() {
                    output.table(&problems, &[])?;
                }
                ensure!(
                    problems.0.is_empty(),
                    "found {}",
                    counted(problems.0.len() as u64, "problem")
                );
                note("Every table is as pgaq made it.");
            }
            Self::Feeders { name } => output.table(
                &client
                    .call("feeder_marks", json!({ "queue": name }))
                    .await?,
                &[],
            )?,
        }
        Ok(())
    }
}

impl Hold {
    /// Whether reading is meant, and whether writing is. To name neither is to mean both.
    pub fn sides(&self) -> (bool, bool) {
        (self.reading || !self.writing, self.writing || !self.reading)
    }

    async fn apply(
        mut self,
        client: &impl Sql,
        output: Output,
        function: &str,
        done: &str,
    ) -> Result<()> {
        (self.reading, self.writing) = self.sides();
        let rings: Vec<String> = client.call(function, &self).await?.all()?;
        ensure!(!rings.is_empty(), "no ring that you may manage matches");
        words::done_to_rings(output, done, &rings)
    }
}

fn tally(output: Output, done: &str, count: &Rows) -> Result<()> {
    report_count(output, done, count.one()?)
}

pub fn report_count(output: Output, done: &str, count: u64) -> Result<()> {
    output.outcome(
        format_args!("{done} {}.", counted(count, "message")),
        json!({ "messages": count }),
    )
}
