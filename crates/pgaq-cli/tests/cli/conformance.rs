//! The Rust worker in the clients' conformance suite. The subject is this binary again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pgaq::worker::{BoxError, Transaction};
use pgaq::{Config, Message, Nack, Queue, Worker};
use pgaq_testkit::{Db, need_program};
use serde_json::json;

/// A Rust handler picks the task itself. A transactional one fails by a rollback, which is the
/// fastest way to succeed, but has no other outcome and takes more trips.
const WITHOUT: &str = "tasks,round_trips,transactional:snooze,transactional:give_up";

#[test]
fn the_rust_worker_conforms() {
    if need_program("python3").is_none() {
        return;
    }
    let db = Db::empty();
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../clients/conformance/run");
    let ran = Command::new(suite)
        .env("PGAQ_TEST_URL", db.superuser_url())
        .env("PGAQ_BIN", env!("CARGO_BIN_EXE_pgaq"))
        .args(["--without", WITHOUT, "--"])
        .arg(std::env::current_exe().unwrap())
        .args([
            "--ignored",
            "--exact",
            "conformance::subject",
            "--nocapture",
        ])
        .output()
        .unwrap();
    let [out, err] = [&ran.stdout, &ran.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    println!("{out}");
    assert!(ran.status.success(), "{err}");
}

#[derive(serde::Deserialize)]
struct Probe {
    n: i32,
    act: String,
    gate: PathBuf,
}

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("SUBJECT_{name}")).ok()
}

fn seconds(name: &str) -> Option<Duration> {
    setting(name).map(|text| Duration::from_secs_f64(text.parse().unwrap()))
}

#[tokio::test]
#[ignore = "the conformance suite runs it as a child process"]
async fn subject() {
    let Some(url) = setting("URL") else { return };
    println!(); // The test harness has left a line open.
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .init();
    let mut worker = Worker::new(Config::from_url_and_env(&url, |_| None).unwrap())
        .concurrency(setting("CONCURRENCY").unwrap().parse().unwrap())
        .batch_size(10)
        .lease_duration(seconds("LEASE").unwrap())
        .grace(seconds("GRACE").unwrap())
        .drain(setting("DRAIN").is_some());
    if let Some(limit) = seconds("TIMEOUT") {
        worker = worker.timeout(limit);
    }

    let queue = Queue::<Probe>::new(setting("QUEUE").unwrap());
    let worker = match setting("MODE").unwrap().as_str() {
        "transactional" => worker.transactional(queue, |tx, job| async move {
            let as_error = |nack: Nack| BoxError::from(nack.error().unwrap_or_default());
            probe(Some(&tx), &job).await.map_err(as_error)?;
            Ok(tx.set_result(&job, &json!({"n": job.payload.n})).await?)
        }),
        "batched" => worker.batched(queue, |tx, batch| async move {
            for job in &batch {
                probe(Some(&tx), job).await?;
            }
            Ok(())
        }),
        _ => worker.leased(queue, |lease, job| async move {
            probe(None, &job).await?;
            Ok(lease.set_result(&json!({"n": job.payload.n}))?)
        }),
    };
    worker.run_until_signal().await.unwrap();
}

async fn probe(tx: Option<&Transaction>, job: &Message<Probe>) -> Result<(), Nack> {
    let (Probe { n, act, gate }, attempt) = (&job.payload, job.attempt);
    println!("start {n} {attempt}");
    if let Some(tx) = tx {
        let insert = format!("insert into effects (n, attempt) values ({n}, {attempt})");
        tx.batch_execute(&insert).await?;
    }
    match act.as_str() {
        "fail" => return Err("probe failed".into()),
        "snooze" => return Err(Nack::snooze(Duration::from_hours(1))),
        "give_up" => return Err(Nack::give_up("probe gave up")),
        "wait" => {
            let _waiting = Waiting(&job.payload);
            while !gate.exists() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The worker stops a handler by dropping it.
struct Waiting<'a>(&'a Probe);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if !self.0.gate.exists() {
            println!("stopped {}", self.0.n);
        }
    }
}
