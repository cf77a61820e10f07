//! `pgaq doctor`. The findings come from `pgaq.doctor()`, but for those that keep it from being called.

use std::fmt::{Display, Write};

use anyhow::{Result, bail};
use pgaq::{Config, schema};
use serde::{Deserialize, Serialize};
use tokio_postgres::Client;

use crate::context::{Context, check_schema};
use crate::output::{Output, counted, inert, json_lines, note, print};
use crate::sql::Sql;

#[derive(Debug, clap::Args, Serialize)]
pub struct Args {
    /// How long a transaction may hold back vacuum [default: 1 minute]
    #[arg(long, value_name = "INTERVAL")]
    max_transaction_age: Option<String>,
    /// How long a ready message may wait for its consumer [default: 15 minutes]
    #[arg(long, value_name = "INTERVAL")]
    max_message_age: Option<String>,
}

/// A row of `pgaq.doctor()`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Finding {
    /// `critical` or `warning`.
    pub severity: String,
    #[serde(rename = "finding")]
    pub kind: String,
    pub queue: Option<String>,
    pub consumer: Option<String>,
    pub problem: String,
    pub remedy: String,
}

impl Finding {
    /// A database that could not be asked.
    pub fn unreadable(error: &str) -> Self {
        let remedy =
            "Check that the server is up and that the login is right; `pgaq doctor` tells more.";
        Self::critical(
            "unreadable",
            format!("The database cannot be read: {error}"),
            remedy,
        )
    }

    pub fn is_critical(&self) -> bool {
        self.severity == "critical"
    }

    pub fn is_about(&self, queue: &str, consumer: &str) -> bool {
        (self.queue.as_deref(), self.consumer.as_deref()) == (Some(queue), Some(consumer))
    }

    fn critical(kind: &str, problem: String, remedy: &str) -> Self {
        Self {
            severity: "critical".into(),
            kind: kind.into(),
            queue: None,
            consumer: None,
            problem,
            remedy: remedy.into(),
        }
    }
}

/// A schema that is not of this program's release.
pub struct Mismatch {
    /// Critical if the schema cannot be used. Halfway through a rolling upgrade everything works.
    pub finding: Finding,
    pub is_older: bool,
}

impl Mismatch {
    pub async fn of(client: &Client) -> Result<Option<Self>> {
        let error = match schema::check(client).await {
            Ok(()) => return Ok(None),
            Err(error) if matches!(error.sqlstate(), Some("AQ020" | "AQ021")) => error,
            Err(error) => return Err(error.into()),
        };
        let remedy = error.hint().unwrap_or("Run `pgaq install`.");
        let mut finding = Finding::critical("schema_version", error.to_string(), remedy);
        if check_schema(client).await.is_ok() {
            finding.severity = "warning".into();
        }
        let is_older = error.sqlstate() == Some("AQ020");
        Ok(Some(Self { finding, is_older }))
    }
}

impl Args {
    pub async fn run(self, cx: &Context) -> Result<()> {
        let config = cx.config().await?;
        let findings = self.examine(&config).await?;
        if !cx.output.json && findings.iter().all(|it| it.kind != "schema_version") {
            list_edges(cx).await?;
        }
        report(cx.output, &config, &findings)
    }

    async fn examine(&self, config: &Config) -> Result<Vec<Finding>> {
        let client = config.application_name("pgaq doctor").connect().await?;
        let mismatch = Mismatch::of(&client).await?.map(|it| it.finding);
        let mut findings = Vec::new();
        if !mismatch.as_ref().is_some_and(Finding::is_critical) {
            findings = client.call("doctor", self).await?.all()?;
        }
        findings.extend(mismatch);
        Ok(findings)
    }
}

/// Shows the SQLite files that have routes to this database, if there are any.
async fn list_edges(cx: &Context) -> Result<()> {
    let client = cx.connect().await?;
    // The findings say what is locked or wrong, and must not be lost for want of this list.
    client
        .batch_execute("begin; set local lock_timeout = '1s'")
        .await?;
    let edges = client.select("select * from pgaq.edges order by queue, name", &[]);
    let columns = ["queue", "name", "direction", "state", "heard_at", "backlog"];
    match edges.await {
        Ok(edges) if edges.0.is_empty() => Ok(()),
        Ok(edges) => cx.output.table(&edges, &columns).and_then(|()| print("\n")),
        Err(error) => {
            note(format_args!("The edges cannot be listed: {error:#}"));
            Ok(())
        }
    }
}

/// Prints the findings, and fails if there are any.
pub fn report(output: Output, database: impl Display, findings: &[Finding]) -> Result<()> {
    if output.json {
        print(&json_lines(
            &findings
                .iter()
                .map(serde_json::to_string)
                .collect::<Result<Vec<_>, _>>()?,
        ))?;
    } else {
        let mut text = String::new();
        for Finding {
            severity,
            problem,
            remedy,
            ..
        } in findings
        {
            writeln!(
                text,
                "{severity:8}  {}\n{:8}  {}\n",
                inert(problem),
                "  remedy",
                inert(remedy)
            )?;
        }
        print(&text)?;
    }
    if !findings.is_empty() {
        bail!(
            "{database} has {}",
            counted(findings.len() as u64, "problem")
        );
    }
    note(format_args!("{database} is healthy."));
    Ok(())
}
