//! pgaq's own programs in a database whose transactions are SERIALIZABLE by default.

use pgaq::daemon::Daemon;
use pgaq::{CancellationToken, schema};
use pgaq_testkit::Db;

use crate::kit::{Kit, Running, drain, insert, write};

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
