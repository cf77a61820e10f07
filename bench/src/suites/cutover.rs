//! Moving from Oracle: converting a code base, and importing the messages that wait.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pgaq::schema::{self, Layers};

use crate::daemon::{peak_megabytes, pgaq_command};
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

const LINES: usize = 100_000;
const MESSAGES: u32 = 1_000_000;
/// How often a running command's memory is looked at.
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// A package with its types, tables and triggers, and the names that each copy needs of its own.
const APPLICATION: &str =
    include_str!("../../../crates/pgaq-convert/tests/convert/scripts/application.sql");
const NAMES: [&str; 5] = ["job_api", "job_t", "jobs_", "orders", "done"];

/// The seconds that a command takes, and its peak memory in megabytes.
fn timed(command: &mut Command) -> Result<(f64, f64)> {
    let (start, mut peak) = (Instant::now(), 0.0);
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok((start.elapsed().as_secs_f64(), peak));
        }
        peak = peak_megabytes(child.id()).unwrap_or(peak);
        std::thread::sleep(LOOK_EVERY);
    }
}

pub fn convert(lab: &Lab, report: &mut Report) -> Result<()> {
    let directory = tempfile::tempdir()?;
    for copy in 0..LINES.div_ceil(APPLICATION.lines().count()) {
        let rename = |text: String, name: &&str| text.replace(name, &format!("n{copy}_{name}"));
        let text = NAMES.iter().fold(APPLICATION.to_owned(), rename);
        std::fs::write(directory.path().join(format!("{copy}.sql")), text)?;
    }
    let mut run = || Ok(timed(pgaq_command()?.arg("convert").arg(directory.path()))?.0);
    let [seconds] = lab.alternate([&mut run])?;
    report.add(Row::new("Convert 100,000 lines", seconds, "s").at_most(5.0));
    Ok(())
}

/// Writes the same payloads as Oracle's export and as JSON Lines.
fn write_inputs(export: &Path, lines: &Path) -> Result<()> {
    let mut export = BufWriter::new(File::create(export)?);
    let mut lines = BufWriter::new(File::create(lines)?);
    let quoted = PAYLOAD.replace('"', "\"\"");
    writeln!(
        export,
        "QUEUE,MSG_ID,MSG_STATE,MSG_PRIORITY,RETRY_COUNT,ENQ_TIMESTAMP,USER_DATA"
    )?;
    for n in 0..MESSAGES {
        // Oracle's ids count up in their first bytes, and end in those of the host.
        let id = format!("2A5C{n:08X}0B1DE0630100007F4C11");
        writeln!(
            export,
            "Q,{id},READY,1,0,2020-01-02T10:00:00.{n:06}Z,\"{quoted}\""
        )?;
        writeln!(lines, "{PAYLOAD}")?;
    }
    export.flush()?;
    Ok(lines.flush()?)
}

pub fn import(lab: &Lab, report: &mut Report) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let [export, lines] = ["export.csv", "lines.jsonl"].map(|name| directory.path().join(name));
    write_inputs(&export, &lines)?;
    let load = |arguments: [&str; 2], file: &Path| -> Result<(f64, f64)> {
        let db = lab.database("cutover")?;
        let db = db.with(&schema::script(Layers { oracle: true }))?.with(
            "call dbms_aqadm.create_queue_table('t', 'json');
             call dbms_aqadm.create_queue('q', 't'); call dbms_aqadm.start_queue('q')",
        )?;
        db.settle()?;
        let mut command = pgaq_command()?;
        command.args(arguments).arg("--file").arg(file);
        let (seconds, peak) = timed(command.env("DATABASE_URL", db.url()))?;
        let ready = db.number("select ready from pgaq.queue_stats('q', count_limit => 2000000)")?;
        ensure!(ready == f64::from(MESSAGES), "messages are missing");
        Ok((f64::from(MESSAGES) / seconds, peak))
    };
    let mut most_memory = 0.0_f64;
    let [imported, sent] = lab.alternate([
        &mut || {
            let (rate, peak) = load(["import", "--oracle"], &export)?;
            most_memory = most_memory.max(peak);
            Ok(rate)
        },
        &mut || Ok(load(["send", "q"], &lines)?.0),
    ])?;
    let row = Row::new("Import a million messages", imported, "/s");
    report.add(row.beside("`pgaq send`", sent).at_least(0.5));
    report.add(Row::new("Peak memory of that import", most_memory, "MB").at_most(100.0));
    Ok(())
}
