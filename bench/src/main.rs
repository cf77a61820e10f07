//! Benchmarks of pgaq beside its peers, on a private server with `fsync` on.

mod daemon;
mod database;
mod lab;
mod peers;
mod report;
mod suites;
mod timeline;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use clap::builder::PossibleValuesParser;

use lab::Lab;
use report::Report;

/// Measures pgaq beside its peers, and prints a Markdown table.
#[derive(Parser)]
pub struct Args {
    /// What to measure
    #[arg(default_value = "core", value_parser = PossibleValuesParser::new(suites::names()))]
    suites: Vec<String>,
    /// Runs of each contender, taken in turn; the median counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Length of a timed run
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Length of the suite `hour`
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
    /// PgQue's file sql/pgque.sql, which no registry has; `rings` and `hour` need it
    #[arg(long, env = "PGAQ_BENCH_PGQUE", value_name = "FILE")]
    pgque: Option<PathBuf>,
    /// Where downloaded peers are kept
    #[arg(long, env = "PGAQ_BENCH_PEERS", default_value = "target/peers")]
    peers: PathBuf,
    /// Also draw the ratios, or the course of the suite `hour`, as SVG in this file
    #[arg(long)]
    chart: Option<PathBuf>,
}

fn main() -> Result<()> {
    if let Ok(role) = std::env::var(suites::workers::ROLE) {
        return suites::workers::serve(&role);
    }
    if let Ok(url) = std::env::var(suites::killed_workers::WORKER_URL) {
        return suites::killed_workers::work(&url);
    }
    let args = Args::parse();
    let mut report = Report::default();
    for name in &args.suites {
        for suite in suites::named(name) {
            // A server of its own, so that no suite inherits another's vacuum or checkpoint.
            let lab = Lab::open(&args)?;
            suite(&lab, &mut report)?;
        }
    }
    print!("{}", report.markdown());
    if let Some(file) = args.chart {
        std::fs::write(file, report.chart())?;
    }
    Ok(())
}
