//! `pgaq queue`. The fields of each command are the parameters of its SQL function.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use tokio_postgres::Client;

use super::confirm::Confirmation;
use super::declare::Declare;
use super::pacing::Pacing;
use crate::commands::words;
use crate::context::Context;
use crate::output::{Output, counted, note};
use crate::sql::{Rows, Sql};

const COUNTS: &[&str] = &[
    "queue",
    "kind",
    "consumer",
    "ready",
    "waiting",
    "in_flight",
    "dead",
    "oldest_ready_at",
    "stopped",
];

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Create a queue, started
    Create(Declare<Create>),
    /// Change a queue's settings
    Alter(Alter),
    /// List queues and rings, with their counts
    List,
    /// Show a queue's settings and counts
    Show {
        /// The queue
        name: String,
    },
    /// Allow enqueue and dequeue, or just one of them
    Start(Directions),
    /// Refuse enqueue and dequeue, or just one of them
    Stop(Directions),
    /// Remove every message
    Purge(Doomed),
    /// Drop a queue with its messages, subscribers and routes
    Drop(Doomed),
    /// Give a role a right on a queue
    Grant(Right),
    /// Take a right back
    Revoke(Right),
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Create {
    /// Any text of up to 200 characters
    name: String,
    /// Give each subscriber its own copy of every message
    #[arg(long)]
    multiple_consumers: bool,
    /// jsonb, bytea or a composite type [default: jsonb]
    #[arg(long, value_name = "TYPE")]
    payload_type: Option<String>,
    /// The queue table that holds it [default: a shared one for its payload type]
    #[arg(long, value_name = "TABLE")]
    queue_table: Option<String>,
    /// Deliver in enqueue order alone
    #[arg(long = "ignore-priority", action = clap::ArgAction::SetFalse)]
    by_priority: bool,
    /// Give all that one transaction enqueued to one consumer
    #[arg(long)]
    grouped: bool,
    #[command(flatten)]
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Alter {
    /// The queue
    name: String,
    #[command(flatten)]
    #[serde(flatten)]
    settings: Settings,
    /// Put these settings back to their defaults
    #[arg(long, value_name = "SETTINGS", value_delimiter = ',', value_parser = |name: &str| Ok::<_, String>(name.replace('-', "_")))]
    reset: Option<Vec<String>>,
}

#[derive(Debug, clap::Args, Serialize)]
struct Settings {
    /// Deliveries before a message is dead [default: 6]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_attempts: Option<i32>,
    /// The pause after a failed attempt, as in `30s` [default: 0]
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    retry_delay: Option<String>,
    /// What each further failure multiplies that pause by [default: 1]
    #[arg(long, value_name = "FACTOR")]
    retry_backoff: Option<String>,
    /// The longest pause [default: 1 hour]
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    max_retry_delay: Option<String>,
    /// How long processed messages are kept [default: 0]
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    retention: Option<String>,
    /// How long `pgaq job` knows what happened to a message [default: 0]
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    history: Option<String>,
    /// Where dead messages go [default: the queue table's]
    #[arg(long, value_name = "QUEUE")]
    exception_queue: Option<String>,
    /// How long a consumer may hang with a message before it is disconnected [default: no limit]
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    hold_limit: Option<String>,
    /// How long a de-duplication key is remembered [default: 1 hour]
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    dedup_window: Option<String>,
    /// Drop a message that no subscriber wants, in place of refusing it
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    discard_unrouted: Option<bool>,
    /// What the queue is for
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pacing: Pacing,
}

#[derive(Debug, clap::Args)]
pub struct Directions {
    /// The queue
    name: String,
    /// Only enqueue
    #[arg(long)]
    enqueue: bool,
    /// Only dequeue
    #[arg(long)]
    dequeue: bool,
}

#[derive(Debug, clap::Args)]
pub struct Doomed {
    /// The queue
    pub name: String,
    #[command(flatten)]
    pub confirmation: Confirmation,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Right {
    /// The queue
    queue: String,
    /// A PostgreSQL role
    role: String,
    /// The right
    #[arg(value_parser = ["enqueue", "dequeue", "manage"])]
    privilege: String,
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let client = cx.connect().await?;
        let output = cx.output;
        let (function, arguments, done) = match self {
            Self::List => return output.table(&counts(&client, None).await?, COUNTS),
            Self::Show { name } => return show(&client, &name, output).await,
            Self::Purge(Doomed { name, confirmation }) => {
                confirmation.ask(&format!("Remove every message of \"{name}\"?"))?;
                let purged = client
                    .call("purge_queue", json!({ "name": name }))
                    .await?
                    .one()?;
                let words = format!("Removed {} from \"{name}\".", counted(purged, "message"));
                return output.outcome(words, json!({ "purged": purged }));
            }
            Self::Drop(Doomed { name, confirmation }) => {
                confirmation.ask(&words::whether_to_drop(&name))?;
                (
                    "drop_queue",
                    json!({ "name": name }),
                    format!("Dropped \"{name}\"."),
                )
            }
            Self::Create(queue) => (
                "create_queue",
                json!(queue),
                queue.sentence(format_args!("Created queue \"{}\"", queue.it.name)),
            ),
            Self::Alter(queue) => (
                "alter_queue",
                json!(queue),
                format!("Altered \"{}\".", queue.name),
            ),
            Self::Start(which) => (
                "start_queue",
                which.arguments(),
                format!("Started \"{}\".", which.name),
            ),
            Self::Stop(which) => (
                "stop_queue",
                which.arguments(),
                format!("Stopped \"{}\".", which.name),
            ),
            Self::Grant(right) => (
                "grant_queue",
                json!(right),
                format!("Granted {} to \"{}\".", right.privilege, right.role),
            ),
            Self::Revoke(right) => (
                "revoke_queue",
                json!(right),
                format!("Revoked {} from \"{}\".", right.privilege, right.role),
            ),
        };
        client.call(function, arguments).await?;
        note(done);
        Ok(())
    }
}

impl Directions {
    /// Naming neither direction means both.
    fn arguments(&self) -> Value {
        json!({ "name": self.name, "enqueue": self.enqueue || !self.dequeue, "dequeue": self.dequeue || !self.enqueue })
    }
}

/// A row for each consumer, and one for a queue that has none yet.
async fn counts(client: &Client, name: Option<&str>) -> Result<Rows> {
    let query = "
        select q.name as queue, q.kind, s.consumer, s.ready, s.waiting, s.in_flight, s.dead, s.processed, s.oldest_ready_at,
          nullif(concat_ws(', ', case when not q.enqueue_enabled and q.kind <> 'exception' then 'enqueue' end,
            case when not q.dequeue_enabled then 'dequeue' end), '') as stopped
        from pgaq.queues q left join pgaq.queue_stats($1::text) s on s.queue = q.name
        where q.name = coalesce($1, q.name) order by q.kind = 'exception', q.name, s.consumer";
    client.select(query, &[json!(name)]).await
}

async fn show(client: &Client, name: &str, output: Output) -> Result<()> {
    // This raises the error for an unknown queue, which a view cannot.
    let stats = client.call("queue_stats", json!({ "name": name })).await?;
    let mut queue: Value = client
        .select("select * from pgaq.queues where name = $1", &[json!(name)])
        .await?
        .one()?;
    if output.json {
        queue["consumers"] = stats.all::<Value>()?.into();
        return output.records(&Rows(vec![queue.to_string()]));
    }
    output.records(&Rows(vec![queue.to_string()]))?;
    output.table(
        &stats,
        &[
            "consumer",
            "ready",
            "waiting",
            "in_flight",
            "dead",
            "processed",
            "oldest_ready_at",
        ],
    )
}
