//! The JMS provider, beside ActiveMQ Artemis. The program that they both run is in `bench/java`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::database::Database;
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

/// Of producers, and as many of consumers.
const SESSIONS: u32 = 4;

/// A run's messages, and how many of them share a transaction.
type Load = (u32, u32);

/// Runs that do not count, in which Java compiles its code.
const WARM_UPS: u32 = 3;

pub fn singly(lab: &Lab, report: &mut Report) -> Result<()> {
    rates(lab, report, (2000, 1))
}

pub fn in_tens(lab: &Lab, report: &mut Report) -> Result<()> {
    rates(lab, report, (8000, 10))
}

fn rates(lab: &Lab, report: &mut Report, load: Load) -> Result<()> {
    let classpath = build()?;
    let start = |provider, db| -> Result<Program> {
        let mut program = Program::start(lab, &classpath, provider, db, "1g")?;
        for _ in 0..WARM_UPS {
            program.pass(load)?;
        }
        Ok(program)
    };
    let mut ours = start("pgaq", with_queue(lab)?)?;
    let mut tuned = start("artemis-jdbc", lab.database("tuned")?)?;
    let mut shipped = start("artemis-jdbc-as-shipped", lab.database("shipped")?)?;
    let mut journal = start("artemis-journal", lab.database("unused")?)?;
    let [ours, tuned, shipped, journal] = lab.alternate([
        &mut || ours.pass(load),
        &mut || tuned.pass(load),
        &mut || shipped.pass(load),
        &mut || journal.pass(load),
    ])?;

    let work = format!("JMS: send and receive, {} to a transaction", load.1);
    let row = |peer, rate| Row::new(&work, ours, "/s").beside(peer, rate);
    report.add(row("Artemis, JDBC store at its best", tuned.max(shipped)).at_least(2.0));
    report.add(row("Artemis, JDBC store as shipped", shipped));
    report.add(row("Artemis, journal", journal));
    Ok(())
}

/// The program ends, and so the suite fails, if its heap is too small.
pub fn heap(lab: &Lab, report: &mut Report) -> Result<()> {
    let classpath = build()?;
    let db = with_queue(lab)?;
    let mut client = db.client()?;
    let enqueue = "select pgaq.enqueue_batch('q', array_fill($1::text::jsonb, '{5000}'))";
    for _ in 0..1_000_000 / 5000 {
        client.execute(enqueue, &[&PAYLOAD])?;
    }
    let used = Program::start(lab, &classpath, "pgaq", db, "64m")?.ask("consume 10000")?;
    let work = "JMS: what a consumer uses of a 64 MB heap, a million waiting";
    report.add(Row::new(work, used, "MB").at_most(64.0));
    Ok(())
}

fn with_queue(lab: &Lab) -> Result<Database<'_>> {
    (lab.database("pgaq")?.with_pgaq()?).with("select pgaq.create_queue('q')")
}

/// Compiles the provider and the program, and gives their class path. Maven fetches Artemis.
fn build() -> Result<String> {
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", "--activate-profiles=bench"]);
    maven.args(["--projects=:pgaq-jms-bench", "--also-make", "compile"]);
    maven.current_dir(bench.join("../clients/java"));
    let status = maven.stdout(std::io::stderr()).status();
    ensure!(status.context("cannot run mvn")?.success(), "mvn failed");
    let target = bench.join("java/target");
    let libraries = std::fs::read_to_string(target.join("classpath"))?;
    Ok(format!("{}:{libraries}", target.join("classes").display()))
}

/// A contender's process, which answers each line with a figure.
struct Program<'a> {
    db: Database<'a>,
    process: Child,
}

impl<'a> Program<'a> {
    fn start(
        lab: &Lab,
        classpath: &str,
        provider: &str,
        db: Database<'a>,
        heap: &str,
    ) -> Result<Self> {
        let mut java = Command::new("java");
        java.arg(format!("-Xmx{heap}"));
        java.args(["-XX:+ExitOnOutOfMemoryError", "-XX:+UseParallelGC"]);
        java.arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
        java.args(["-cp", classpath, "pgaq.bench.Main", provider]);
        java.arg(jdbc_url(&db)?);
        // A journal there is on the same disk as PostgreSQL's log.
        java.arg(lab.server.scratch_dir(provider)?);
        java.arg(PAYLOAD).stdin(Stdio::piped());
        let process = java.stdout(Stdio::piped()).spawn()?;
        Ok(Self { db, process })
    }

    fn pass(&mut self, (messages, per_transaction): Load) -> Result<f64> {
        self.db.settle()?;
        self.ask(&format!("pass {messages} {SESSIONS} {per_transaction}"))
    }

    fn ask(&mut self, command: &str) -> Result<f64> {
        writeln!(self.process.stdin.as_mut().expect("piped"), "{command}")?;
        let mut answer = String::new();
        BufReader::new(self.process.stdout.as_mut().expect("piped")).read_line(&mut answer)?;
        let figure = answer.trim().parse();
        figure.with_context(|| format!("Java answered {command:?} with {answer:?}"))
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        _ = (self.process.kill(), self.process.wait());
    }
}

/// JDBC takes the login as parameters.
fn jdbc_url(db: &Database) -> Result<String> {
    let url = db.url();
    let (login, place) = (url.split_once("://"))
        .and_then(|(_, rest)| rest.split_once('@'))
        .context("the server's URL has no login")?;
    let login = login.replacen(':', "&password=", 1);
    Ok(format!("jdbc:postgresql://{place}?user={login}"))
}
