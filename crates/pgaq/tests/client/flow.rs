//! Workers on queues that are limited or paused.

use pgaq::{QueueChanges, Timestamp};

use crate::kit::{Kit, NEVER, Running, drain, ms, write};

#[tokio::test]
async fn a_drain_waits_for_the_rate_limit() {
    let kit = Kit::new("").await;
    let limit = QueueChanges::new().rate_limit(2).rate_period(ms(100));
    kit.queue.alter(&kit.client, limit).await.unwrap();
    let workers = [
        kit.worker().transactional(kit.queue(), write),
        kit.worker().leased(kit.queue(), |_, _| async { Ok(()) }),
    ];
    for worker in workers {
        kit.send(1..=7).await;
        assert_eq!(drain(worker.concurrency(3)).await.processed, 7);
    }
}

#[tokio::test]
async fn a_pause_holds_messages_back_until_it_is_lifted() {
    let kit = Kit::new("").await;
    let (queue, db) = (&kit.queue, &kit.client);
    assert_eq!(queue.time_until_next(db).await.unwrap(), None);
    kit.send([1]).await;
    queue
        .pause_until(db, Timestamp::now() + NEVER)
        .await
        .unwrap();
    assert!(queue.time_until_next(db).await.unwrap() > Some(NEVER / 2));

    let worker = Running::start(kit.worker().transactional(kit.queue(), write));
    let others =
        "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
    kit.until(&format!(
        "select bool_or(query like '%throttled_for%') {others}"
    ))
    .await;
    assert!(kit.results().await.is_empty());
    queue.resume(db).await.unwrap();
    kit.until_results(1).await;
    worker.stop().await;
}
