//! pgaq's worker process, which is this program again. See `process` for what it prints.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, bail};
use pgaq::{CancellationToken, Config, Queue, Worker};

/// The variable that tells a worker process what to do.
pub const ROLE: &str = "PGAQ_BENCH_WORKER";

static HANDLED: AtomicUsize = AtomicUsize::new(0);

/// Decoded in full, as the peers' payloads are.
#[derive(serde::Deserialize)]
#[expect(dead_code, reason = "the jobs do nothing")]
struct Order {
    order: i64,
    customer: String,
    status: String,
    total: f64,
    currency: String,
    note: String,
    items: i32,
}

#[tokio::main]
pub async fn serve(role: &str) -> Result<()> {
    let config = Config::from_url(&std::env::var("DATABASE_URL")?)?;
    let worker = Worker::new(config.clone());
    let queue = Queue::<Order>::new("q");
    let worker = match role {
        "batched" => worker
            .concurrency(3)
            .batch_size(1000)
            .batched(queue, |_, batch| async move {
                HANDLED.fetch_add(batch.len(), Relaxed);
                Ok(())
            }),
        "leased" => worker
            .concurrency(24)
            .prefetch(1000)
            .leased(queue, |_, _| async {
                HANDLED.fetch_add(1, Relaxed);
                Ok(())
            }),
        "each" => worker.concurrency(24).transactional(queue, |_, _| async {
            println!("1");
            Ok(())
        }),
        "single" => worker.transactional(queue, |_, _| async {
            HANDLED.fetch_add(1, Relaxed);
            Ok(())
        }),
        "single-lease" => worker.leased(queue, |_, _| async {
            HANDLED.fetch_add(1, Relaxed);
            Ok(())
        }),
        "take-jobs" => worker,
        "hang" => worker.transactional(queue, |tx, _| async move {
            println!("1");
            Ok(tx.batch_execute("select pg_sleep(3600)").await?)
        }),
        _ => bail!("no worker role {role}"),
    };

    println!("0");
    std::io::stdin().read_line(&mut String::new())?;
    std::thread::spawn(|| {
        _ = std::io::stdin().read_line(&mut String::new());
        std::process::exit(0);
    });
    tokio::spawn(async {
        loop {
            tokio::time::sleep(Duration::from_millis(10)).await;
            if let count @ 1.. = HANDLED.swap(0, Relaxed) {
                println!("{count}");
            }
        }
    });
    if role == "take-jobs" {
        return take_jobs(&config).await;
    }
    worker.run(CancellationToken::new()).await?;
    Ok(())
}

/// The loop of the clients in other languages, without their notifications.
async fn take_jobs(config: &Config) -> Result<()> {
    const POLL_SECONDS: f64 = 0.25;
    let take = "select receipt, wait_seconds from pgaq.take_jobs('q', lease => '1 minute')";
    let finish = "select pgaq.finish_jobs('q', \
                  jsonb_build_array(jsonb_build_object('receipt', $1::text)))";
    let client = config.connect().await?;
    let (take, finish) = (client.prepare(take).await?, client.prepare(finish).await?);
    loop {
        let row = client.query_one(&take, &[]).await?;
        if let Some(receipt) = row.get::<_, Option<&str>>(0) {
            client.execute(&finish, &[&receipt]).await?;
            HANDLED.fetch_add(1, Relaxed);
        } else {
            let wait = row.get::<_, Option<f64>>(1).unwrap_or(POLL_SECONDS);
            tokio::time::sleep(Duration::from_secs_f64(wait)).await;
        }
    }
}
