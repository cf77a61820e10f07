//! An order and its message commit together, and a worker writes the order's report.
//!
//! Run it on an empty database: `DATABASE_URL=postgresql://… cargo run --example first`

use std::time::Duration;

use pgaq::{Config, NewQueue, Queue, Worker, schema};

#[derive(serde::Serialize, serde::Deserialize)]
struct Report {
    order: i64,
}

/// Sends one message, and handles it.
#[tokio::main]
pub async fn main() -> pgaq::Result<()> {
    let config = Config::from_url(&std::env::var("DATABASE_URL").unwrap_or_default())?;
    let mut client = config.connect().await?;

    // Set up: pgaq itself, the application's tables, and a queue that tries three times.
    schema::install(&client, Default::default()).await?;
    let tables = "create table orders (id bigint); create table reports (order_id bigint)";
    client.batch_execute(tables).await?;
    let reports = Queue::<Report>::new("reports");
    let settings = NewQueue::new()
        .max_attempts(3)
        .retry_delay(Duration::from_secs(5));
    reports.create(&client, settings).await?;

    // The order and its message exist together or not at all.
    let tx = client.transaction().await?;
    tx.execute("insert into orders values (42)", &[]).await?;
    reports.enqueue(&tx, &Report { order: 42 }).await?;
    tx.commit().await?;

    // The report is written in the transaction that removes the message. If the handler fails,
    // the worker rolls back and records why, and the message comes again after the retry delay.
    let summary = Worker::new(config)
        .concurrency(4)
        .drain(true) // Without this, it works until SIGTERM or Ctrl-C.
        .transactional(reports, |tx, message| async move {
            let order = message.payload.order;
            tx.execute("insert into reports values ($1)", &[&order])
                .await?;
            Ok(())
        })
        .run_until_signal()
        .await?;
    println!("processed {}", summary.processed);
    Ok(())
}
