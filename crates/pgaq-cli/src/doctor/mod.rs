//! `pgaq doctor`. The findings come from `pgaq.doctor()`, but for those that keep it from being called.

use std::fmt::{Display, Write};

use anyhow::{Result, bail};
use pgaq::{Config, schema};
use serde::{Deserialize, Serialize};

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
        let mut mismatch = match schema::check(&client).await {
            Ok(()) => return client.call("doctor", self).await?.all(),
            Err(error) if matches!(error.sqlstate(), Some("AQ020" | "AQ021")) => {
                let remedy = error.hint().unwrap_or("Run `pgaq install`.");
                Finding::critical("schema_version", error.to_string(), remedy)
            }
            Err(error) => return Err(error.into()),
        };
        // Halfway through a rolling upgrade everything works, and may be examined.
        let mut findings = Vec::new();
        if check_schema(&client).await.is_ok() {
            mismatch.severity = "warning".into();
            findings = client.call("doctor", self).await?.all()?;
        }
        findings.push(mismatch);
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
