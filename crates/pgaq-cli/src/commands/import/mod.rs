//! `pgaq import`: loads the rows of Oracle's view `AQ$<queue table>`, all in one transaction.
//!
//! The whole export is checked and spooled first. It is then sent in the order of its enqueues,
//! which is the order that the messages have in their queues.

mod constructor;
mod file;
mod payload;
mod queues;
mod row;
mod source;
mod spool;
mod table;
mod times;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, bail};
use jiff::tz::TimeZone;
use serde_json::json;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, IsolationLevel, Transaction};

use self::file::FileRows;
use self::queues::Queues;
use self::row::{Exported, Group};
use self::source::Source;
use self::spool::{Batch, Spool};
use self::table::TableRows;
use self::times::Times;
use crate::context::Context;
use crate::failure::from_server;
use crate::output::{counted, note, progress};

/// Reading stops after this many bad rows.
const MOST_FAULTS: u64 = 20;
const UNDONE: &str = "nothing was imported";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The input has the columns of Oracle's view AQ$<queue table>
    #[arg(long, required = true)]
    oracle: bool,
    /// Read this CSV file [default: standard input]
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Read this table of the database, such as a copy that ora2pg made
    #[arg(long, value_name = "NAME", conflicts_with = "file")]
    table: Option<String>,
    /// The zone of times that name none, as in `Europe/Paris` [default: this machine's]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    time_zone: Option<TimeZone>,
    /// How times are written, as in `%d/%m/%Y %H:%M:%S` [default: ISO 8601, or Oracle's defaults]
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// Forget earlier imports into these queues, which must be empty, and load their rows anew
    #[arg(long)]
    again: bool,
}

/// What became of the rows of one [`Group`].
#[derive(Clone, Copy, Default)]
struct Counts {
    imported: u64,
    already_there: u64,
    not_retained: u64,
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let mut client = cx.connect().await?;
        let queues = Queues::read(&client).await?;
        let spool = self.read(&client, &queues).await.context(UNDONE)?;
        let counts = store(&mut client, spool, self.again).await?;
        report(cx, &counts)
    }

    /// Checks every row, and names each bad one.
    async fn read(&self, client: &Client, queues: &Queues) -> Result<Spool> {
        let mut source = match &self.table {
            Some(table) => Source::Table(TableRows::open(client, table).await?),
            None => Source::File(Box::new(FileRows::open(self.file.as_deref())?)),
        };
        let times = Times::new(self.time_zone.clone(), self.time_format.clone());
        let (mut spool, mut faults) = (Spool::new(source.unit())?, 0);
        while faults < MOST_FAULTS
            && let Some((place, cells)) = source.next().await?
        {
            match Exported::from_cells(&cells, queues, &times) {
                Ok(exported) => spool.add(place, exported)?,
                Err(error) => {
                    note(format_args!("{} {place}: {error:#}", source.unit()));
                    faults += 1;
                }
            }
        }
        if faults > 0 {
            let more = if faults == MOST_FAULTS {
                "at least "
            } else {
                ""
            };
            bail!("the export has {more}{}", counted(faults, "bad row"));
        }
        if let Some(zone) = times.assumed_zone() {
            note(format_args!(
                "Times without a zone were read in {zone}. Pass --time-zone for another."
            ));
        }
        Ok(spool)
    }
}

async fn store(
    client: &mut Client,
    mut spool: Spool,
    again: bool,
) -> Result<BTreeMap<Group, Counts>> {
    // Whatever the database's default, a row that another import stores meanwhile is only skipped.
    let builder = client.build_transaction();
    let mut transaction = (builder
        .isolation_level(IsolationLevel::ReadCommitted)
        .start())
    .await?;
    for queue in spool.queues().iter().filter(|_| again) {
        let forget = transaction
            .execute("select sys.forget_imports($1)", &[queue])
            .await;
        forget.context(UNDONE)?;
    }
    let bar = progress(Some(spool.len()));
    let mut counts = vec![Counts::default(); spool.groups().len()];
    spool.sort()?;
    while let Some(batch) = spool.next_batch()? {
        let results = match send(&transaction, &batch, batch.rows.len()).await {
            Ok(results) => results,
            Err(error) => {
                let _ = transaction.rollback().await;
                transaction = client.transaction().await?;
                let blamed = blame(&mut transaction, &batch, spool.unit(), error).await;
                return Err(blamed.context(UNDONE));
            }
        };
        for (row, result) in batch.rows.iter().zip(results) {
            let counts = &mut counts[row.group];
            *match result {
                Some(true) => &mut counts.imported,
                Some(false) => &mut counts.already_there,
                None => &mut counts.not_retained,
            } += 1;
        }
        bar.inc(batch.rows.len() as u64);
    }
    (transaction.commit().await).context("the commit was not confirmed. Run the import again")?;
    Ok(spool.groups().iter().cloned().zip(counts).collect())
}

/// Sends the first `count` rows of a batch.
async fn send(
    transaction: &Transaction<'_>,
    batch: &Batch,
    count: usize,
) -> Result<Vec<Option<bool>>> {
    const CALL: &str = "select sys.import_messages($1, $2::sys.exported_message[])";
    let rows: Vec<&str> = batch.rows[..count]
        .iter()
        .map(|row| &*row.literal)
        .collect();
    let parameters = [
        (&batch.queue as _, Type::TEXT),
        (&rows as _, Type::TEXT_ARRAY),
    ];
    let answer = transaction.query_typed(CALL, &parameters).await?;
    Ok(answer[0].get(0))
}

/// Finds the first row of a refused batch that the server refuses, by halving.
async fn blame(
    transaction: &mut Transaction<'_>,
    batch: &Batch,
    unit: &str,
    mut error: anyhow::Error,
) -> anyhow::Error {
    let (mut taken, mut refused) = (0, batch.rows.len());
    while from_server(&error).is_some() && refused - taken > 1 {
        let middle = taken.midpoint(refused);
        let Ok(trial) = transaction.transaction().await else {
            return error;
        };
        match send(&trial, batch, middle).await {
            Ok(_) => taken = middle,
            Err(earlier) => (refused, error) = (middle, earlier),
        }
    }
    match from_server(&error) {
        Some(_) => error.context(anyhow!("{unit} {}", batch.rows[refused - 1].place)),
        None => error,
    }
}

/// The table has the rows of Oracle's `GROUP BY queue, consumer_name, address, msg_state`.
fn report(cx: &Context, counts: &BTreeMap<Group, Counts>) -> Result<()> {
    let mut listing = cx.output.listing(&[]);
    for (group, counts) in counts {
        let row = json!({
            "queue": group.queue,
            "consumer": group.consumer,
            "address": group.address,
            "state": group.state,
            "rows": counts.imported + counts.already_there + counts.not_retained,
            "imported": counts.imported,
            "already_there": counts.already_there,
            "not_retained": counts.not_retained,
        });
        listing.add(&row.to_string())?;
    }
    listing.finish()?;
    if counts.values().any(|counts| counts.already_there > 0) {
        note(
            "A row that is already there may have been processed or purged since. To load it anew, pass --again.",
        );
    }
    Ok(())
}
