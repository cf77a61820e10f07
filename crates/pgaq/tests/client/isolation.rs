//! pgaq's own programs in a database whose transactions are SERIALIZABLE by default.

use pgaq::daemon::Daemon;
use pgaq::worker::Isolation;
use pgaq::{CancellationToken, schema};
use pgaq_testkit::Db;

use crate::kit::{Kit, Running, drain, insert, ms, write};

fn strict(db: Db) -> Db {
    db.execute(&format!(
        "alter database {} set default_transaction_isolation = serializable",
        db.name()
    ));
    db
}

#[tokio::test]
async fn two_first_installs_at_once_both_succeed() {
    let db = strict(Db::empty());
    let (a, b) = (db.connect().await, db.connect().await);
    let install = |client| schema::install(client, Default::default());
    tokio::try_join!(install(&a), install(&b)).unwrap();
    schema::check(&a).await.unwrap();
}

#[tokio::test]
async fn the_daemon_keeps_floors() {
    let kit = Kit::on(strict(Db::new()), "select pgaq.create_queue('q')").await;
    let stop = CancellationToken::new();
    let daemon = tokio::spawn(Daemon::new(vec![kit.db.config()]).run(stop.clone()));
    kit.until("exists (select from pgaq_private.floors)").await;
    stop.cancel();
    daemon.await.unwrap();
}

#[tokio::test]
async fn handlers_keep_the_databases_level_and_write_each_message_once() {
    let setup = "select pgaq.create_queue('q', max_attempts => 100)";
    let kit = Kit::on(strict(Db::new()), setup).await;
    kit.send(1..=100).await;
    let worker = || kit.worker().concurrency(4).batch_size(5);
    let singly = worker().transactional(kit.queue(), |tx, message| async move {
        let level = tx.query_one("show transaction_isolation", &[]).await?;
        assert_eq!(level.get::<_, &str>(0), "serializable");
        write(tx, message).await
    });
    drain(singly).await;
    kit.send(101..=200).await;
    let batched = worker().batched(kit.queue(), |tx, batch| async move {
        for message in &batch {
            insert(&tx, message).await?;
        }
        Ok(())
    });
    drain(batched).await;
    assert_eq!(kit.results().await, Vec::from_iter(1..=200));
}

#[tokio::test]
async fn a_rings_worker_stops_and_says_why() {
    let kit = Kit::on(strict(Db::new()), "select pgaq.create_ring('q', 20)").await;
    let worker = kit.worker().transactional(kit.queue(), write);
    let error = Running::start(worker).end().await.unwrap_err();
    assert_eq!(error.sqlstate(), Some("AQ018"));
}

/// With one attempt each, any conflict would leave a dead letter.
#[tokio::test]
async fn handlers_that_leave_the_database_alone_never_fail() {
    let setup = "select pgaq.create_queue('q', max_attempts => 1)";
    let kit = Kit::on(strict(Db::new()), setup).await;
    let worker = || kit.worker().concurrency(4).batch_size(3);
    let pause = || tokio::time::sleep(ms(2));
    let singly = |level| {
        worker()
            .isolation(level)
            .transactional(kit.queue(), move |_, _| async move {
                pause().await;
                Ok(())
            })
    };
    let batched = || {
        let worker = worker().isolation(Isolation::ReadCommitted);
        worker.batched(kit.queue(), |_, _| async { Ok(()) })
    };
    let leased = || worker().leased(kit.queue(), |_, _| async { Ok(()) });
    let pairs = [
        [Isolation::ReadCommitted; 2].map(singly),
        [Isolation::RepeatableRead; 2].map(singly),
        [batched(), batched()],
        [leased(), leased()],
    ];
    for (round, [one, other]) in pairs.into_iter().enumerate() {
        kit.send(1..=60).await;
        let (one, other) = tokio::join!(drain(one), drain(other));
        let outcome = (one.processed + other.processed, one.failed + other.failed);
        assert_eq!(outcome, (60, 0), "round {round}: {:?}", kit.dead().await);
    }
}

#[tokio::test]
async fn a_rings_worker_can_ask_for_read_committed() {
    let kit = Kit::on(strict(Db::new()), "select pgaq.create_ring('q', 20)").await;
    kit.send([1, 2]).await;
    let worker = kit.worker().isolation(Isolation::ReadCommitted);
    drain(worker.transactional(kit.queue(), write)).await;
    assert_eq!(kit.results().await, [1, 2]);
}
