//! An application on sqlx: it enqueues in its own transaction, and its handler gets one.
//!
//! Run it on an empty database:
//! `DATABASE_URL=postgresql://… cargo run --features sqlx --example with_sqlx`

use pgaq::{Config, NewQueue, Queue, Worker, schema};
use sqlx::PgPool;

/// Books two payments.
#[tokio::main]
pub async fn main() -> pgaq::Result<()> {
    let url = std::env::var("DATABASE_URL").unwrap_or_default();
    let (config, pool) = (Config::from_url(&url)?, PgPool::connect(&url).await?);
    schema::install(&config.connect().await?, Default::default()).await?;

    let payments = Queue::<i64>::new("payments");
    let mut tx = pool.begin().await?;
    sqlx::query("create table ledger (amount bigint)")
        .execute(&mut *tx)
        .await?;
    payments.create(&mut tx, NewQueue::new()).await?;
    payments.enqueue_batch(&mut tx, &[250, 750]).await?;
    tx.commit().await?;

    Worker::new(config)
        .drain(true)
        .transactional_sqlx(payments, pool.clone(), |tx, message| {
            Box::pin(async move {
                let insert = sqlx::query("insert into ledger values ($1)").bind(message.payload);
                insert.execute(&mut **tx).await?;
                Ok(())
            })
        })
        .run_until_signal()
        .await?;

    let total = sqlx::query_scalar::<_, i64>("select sum(amount)::bigint from ledger");
    println!("the ledger holds {}", total.fetch_one(&pool).await?);
    Ok(())
}
