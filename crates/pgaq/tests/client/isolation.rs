//! pgaq's own programs in a database whose transactions are SERIALIZABLE by default.

use std::sync::Arc;

use pgaq::daemon::Daemon;
use pgaq::worker::Isolation;
use pgaq::{CancellationToken, Worker, schema};
use pgaq_testkit::Db;
use tokio::sync::Barrier;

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
    let singly = |worker: Worker| {
        worker.transactional(kit.queue(), move |_, _| async move {
            pause().await;
            Ok(())
        })
    };
    let singly_at = |level| singly(worker().isolation(level));
    let batched = || {
        worker().batched(kit.queue(), move |_, _| async move {
            pause().await;
            Ok(())
        })
    };
    let leased = || worker().leased(kit.queue(), |_, _| async { Ok(()) });
    let pairs = [
        [worker(), worker()].map(singly),
        [Isolation::ReadCommitted; 2].map(singly_at),
        [Isolation::RepeatableRead; 2].map(singly_at),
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
async fn a_first_use_of_the_transaction_is_undone_with_its_attempt() {
    let setup = "select pgaq.create_queue('q', max_attempts => 2)";
    let kit = Kit::on(strict(Db::new()), setup).await;
    kit.send([1, 2, 3]).await;
    // The first job fails before any use, the second after one, and the third is dequeued.
    let worker = kit
        .worker()
        .transactional(kit.queue(), |tx, message| async move {
            if message.payload > 1 {
                insert(&tx, &message).await?;
            }
            match (message.payload, message.attempt) {
                (1, _) | (2, 1) => Err("no luck".into()),
                _ => Ok(()),
            }
        });
    drain(worker).await;
    assert_eq!(
        kit.rows("select n, attempt from results order by n").await,
        ["(2,2)", "(3,1)"]
    );
    assert_eq!(
        kit.dead().await,
        [("1".to_owned(), 2, "no luck".to_owned())]
    );
}

#[tokio::test]
async fn a_batch_whose_transaction_starts_late_charges_only_the_culprit() {
    let setup = "select pgaq.create_queue('q', max_attempts => 1, history => '1 day')";
    let kit = Kit::on(strict(Db::new()), setup).await;
    let ids = (kit.queue.enqueue_batch(&kit.client, &[1, 2, 3, 4, 5]).await).unwrap();
    // Two fails before any use, and four after one.
    let worker = kit.worker().batched(kit.queue(), |tx, batch| async move {
        for message in &batch {
            if message.payload == 2 {
                return Err("two".into());
            }
            insert(&tx, message).await?;
            tx.set_result(message, &message.payload).await?;
            if message.payload == 4 {
                return Err("four".into());
            }
        }
        Ok(())
    });
    let summary = drain(worker).await;
    assert_eq!((summary.processed, summary.failed), (3, 2));
    assert_eq!(
        kit.rows("select n, attempt from results order by n").await,
        ["(1,1)", "(3,1)", "(5,1)"]
    );
    let dead = |n: &str, error: &str| (n.to_owned(), 1, error.to_owned());
    assert_eq!(kit.dead().await, [dead("2", "two"), dead("4", "four")]);
    let last = pgaq::Job::find(&kit.client, ids[4]).await.unwrap();
    assert_eq!(last[0].result, Some(5.into()));
}

#[tokio::test]
async fn a_first_use_cannot_write_once_the_message_is_lost() {
    let kit = Kit::on(strict(Db::new()), "select pgaq.create_queue('q')").await;
    kit.send([1]).await;
    let turns = Arc::new(Barrier::new(2));
    let handlers_turns = turns.clone();
    let worker = Running::start(kit.worker().transactional(kit.queue(), move |tx, message| {
        let turns = handlers_turns.clone();
        async move {
            turns.wait().await;
            turns.wait().await;
            write(tx, message).await
        }
    }));
    turns.wait().await;
    kit.queue.purge(&kit.client).await.unwrap();
    turns.wait().await;
    let summary = worker.stop().await;
    assert_eq!((summary.processed, summary.failed), (0, 1));
    assert!(kit.results().await.is_empty());
}

#[tokio::test]
async fn a_rings_worker_can_ask_for_read_committed() {
    let kit = Kit::on(strict(Db::new()), "select pgaq.create_ring('q', 20)").await;
    kit.send([1, 2]).await;
    let worker = kit.worker().isolation(Isolation::ReadCommitted);
    drain(worker.transactional(kit.queue(), write)).await;
    assert_eq!(kit.results().await, [1, 2]);
}
