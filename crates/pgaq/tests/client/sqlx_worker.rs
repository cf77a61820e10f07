use pgaq::worker::BoxError;
use pgaq::{Queue, Worker};
use sqlx::postgres::PgPoolOptions;
use sqlx::{Acquire, Executor, PgPool, Postgres, Transaction};

use crate::kit::{Kit, Running, drain, ms};

async fn pool(url: &str, size: u32) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .connect(url)
        .await
        .unwrap()
}

async fn insert(tx: &mut Transaction<'_, Postgres>, n: i64) -> Result<(), BoxError> {
    let insert = sqlx::query("insert into results (n) values ($1)").bind(n);
    insert.execute(&mut **tx).await?;
    Ok(())
}

#[tokio::test]
async fn writes_and_enqueues_commit_with_the_message_or_not_at_all() {
    let kit = Kit::with("select pgaq.create_queue('q'), pgaq.create_queue('next')").await;
    kit.send(1..=40).await;
    let pool = pool(&kit.db.url(), 3).await;
    let worker = kit.worker().concurrency(4);
    let summary = drain(
        worker.transactional_sqlx(kit.queue(), pool.clone(), |tx, message| {
            Box::pin(async move {
                insert(tx, message.payload).await?;
                let mut nested = tx.begin().await?;
                insert(&mut nested, -1).await?;
                nested.rollback().await?;
                Queue::new("next").enqueue(tx, &message.payload).await?;
                match (message.payload % 10, message.attempt) {
                    (0, 1) => Err("not yet".into()),
                    _ => Ok(()),
                }
            })
        }),
    )
    .await;
    assert_eq!((summary.processed, summary.failed), (40, 4));
    assert_eq!(kit.results().await, Vec::from_iter(1..=40));
    assert_eq!(
        kit.rows("select count(*) from pgaq.messages('next')").await,
        ["(40)"]
    );
    kit.until(
        "select count(*) = 0 from pg_stat_activity
         where datname = current_database() and state like 'idle in%'",
    )
    .await;
}

#[tokio::test]
async fn each_way_to_fail_is_recorded_and_undone() {
    let kit = Kit::with(
        "select pgaq.create_queue('q', max_attempts => 1);
         create table once (n int unique deferrable initially deferred)",
    )
    .await;
    kit.send(1..=8).await;
    let (worker, pool) = (kit.worker().timeout(ms(2000)), pool(&kit.db.url(), 1).await);
    drain(worker.transactional_sqlx(kit.queue(), pool, |tx, message| {
        Box::pin(async move {
            insert(tx, message.payload).await?;
            match message.payload {
                1 => panic!("oops"),
                2 => _ = tx.execute("select 1 / 0").await,
                3 => _ = tx.execute("insert into once values (1), (1)").await?,
                4 => _ = tx.execute("select pg_sleep(600)").await?,
                5 => std::mem::forget(tx.begin().await?),
                6 => {
                    _ = tx
                        .execute("set local statement_timeout = 10; select pg_sleep(600)")
                        .await?
                }
                7 => {
                    tx.execute("set local idle_in_transaction_session_timeout = 10")
                        .await?;
                    tokio::time::sleep(ms(500)).await;
                }
                _ => {}
            }
            Ok(())
        })
    }))
    .await;
    assert_eq!(kit.results().await, [8]);
    let causes = [
        "panicked: oops",
        "one of its statements had failed",
        "duplicate key",
        "timed out",
        "nested transaction",
        "the setting statement_timeout",
        "the setting idle_in_transaction_session_timeout",
    ];
    let dead = kit.dead().await;
    assert_eq!(dead.len(), causes.len());
    for ((_, _, error), cause) in dead.iter().zip(causes) {
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[tokio::test]
async fn it_goes_on_after_its_connections_are_cut() {
    let kit = Kit::new("").await;
    let proxy = kit.db.proxy();
    let (worker, pool) = (Worker::new(proxy.config()), pool(&proxy.url(), 2).await);
    let running = Running::start(worker.transactional_sqlx(kit.queue(), pool, |tx, message| {
        Box::pin(insert(tx, message.payload))
    }));
    kit.send([1]).await;
    kit.until_results(1).await;
    proxy.cut();
    kit.send([2]).await;
    kit.until_results(2).await;
    running.stop().await;
    assert_eq!(kit.results().await, [1, 2]);
}
