use std::sync::Arc;

use anyhow::Context;
use pgaq::worker::Transaction;
use pgaq::{ErrorKind, NewMessage, Queue, Worker};
use pgaq_testkit::Db;
use tokio::sync::{Barrier, Mutex, Notify};

use crate::kit::{Kit, NEVER, Running, Seen, drain, insert, ms, until_idle, write};

#[tokio::test]
async fn every_message_is_written_once() {
    let kit = Kit::new("").await;
    kit.send(1..=500).await;
    let summary = drain(
        kit.worker()
            .concurrency(4)
            .transactional(kit.queue(), write),
    )
    .await;
    assert_eq!(
        (summary.processed, summary.failed, summary.unread),
        (500, 0, Some(0))
    );
    assert_eq!(kit.results().await, Vec::from_iter(1..=500));
}

#[tokio::test]
async fn handlers_run_side_by_side() {
    let kit = Kit::new("").await;
    kit.send(1..=8).await;
    let barrier = Arc::new(Barrier::new(4));
    let worker = kit
        .worker()
        .concurrency(4)
        .transactional(kit.queue(), move |_, _| {
            let barrier = barrier.clone();
            async move {
                barrier.wait().await;
                Ok(())
            }
        });
    assert_eq!(drain(worker).await.processed, 8);
}

#[tokio::test]
async fn each_way_to_fail_is_undone_counted_and_explained() {
    let kit = Kit::new("max_attempts => 3").await;
    kit.db
        .execute("create table once (n int unique deferrable initially deferred)");
    kit.send(1..=9).await;
    kit.db.execute(r#"select pgaq.enqueue('q', '"ten"')"#);
    let kept = Arc::new(Mutex::new(Vec::new()));
    let keep = kept.clone();
    let handler = move |tx: Transaction, message: pgaq::Message<i64>| {
        let keep = keep.clone();
        async move {
            insert(&tx, &message).await?;
            match message.payload {
                1 => Err(std::io::Error::other("disk")).context("saving")?,
                2 => panic!("at {}", message.payload),
                3 => tx.batch_execute("select 1 / 0").await?,
                4 => _ = tx.batch_execute("select 1 / 0").await,
                5 => tx.batch_execute("insert into once values (1), (1)").await?,
                6 => Err("a\0b")?,
                7 => tx.batch_execute("rollback").await?,
                8 => keep.lock().await.push(tx),
                _ => {}
            }
            Ok(())
        }
    };
    let running = Running::start(kit.worker().transactional(kit.queue(), handler));
    kit.until("select count(last_error) = 9 from pgaq.dead_letters('q')")
        .await;
    kit.until_results(1).await;
    let summary = running.stop().await;

    assert_eq!((summary.processed, summary.failed), (1, 27));
    assert_eq!(kit.results().await, [9]);
    let texts = [
        "saving: disk",
        "panicked: at 2",
        "division by zero",
        "one of its statements had failed",
        "once_n_key",
        "a\u{fffd}b",
        "ended the worker's transaction",
        "kept its transaction",
        "is not a valid i64",
    ];
    for ((payload, attempts, error), text) in kit.dead().await.iter().zip(texts) {
        assert!(
            *attempts == 3 && error.contains(text),
            "{payload}: {attempts}, {error}"
        );
    }
    assert!(kept.lock().await[0].batch_execute("select").await.is_err());
}

#[tokio::test]
async fn a_timeout_ends_the_handler_and_its_statement() {
    let kit = Kit::new("max_attempts => 1").await;
    kit.send([1, 2]).await;
    let worker =
        kit.worker()
            .timeout(ms(200))
            .transactional(kit.queue(), |tx, message| async move {
                match message.payload {
                    1 => Ok(tx.batch_execute("select pg_sleep(3600)").await?),
                    _ => std::future::pending().await,
                }
            });
    drain(worker.response_timeout(NEVER)).await;
    let timed_out = |n: &str| (n.into(), 1, "the handler timed out after 200ms".into());
    assert_eq!(kit.dead().await, [timed_out("1"), timed_out("2")]);
}

#[tokio::test]
async fn the_hold_limit_frees_a_hung_handlers_slot() {
    let kit = Kit::new("hold_limit => '1 s'").await;
    kit.send([1]).await;
    let worker = kit
        .worker()
        .transactional(kit.queue(), |tx, message| async move {
            if message.attempt == 1 {
                std::future::pending::<()>().await;
            }
            write(tx, message).await
        });
    let running = Running::start(worker);
    kit.until_results(1).await;
    assert!(running.stop().await.failed >= 1);
}

#[tokio::test]
async fn a_failure_waits_for_the_retry_delay() {
    let kit = Kit::new("retry_delay => '1 hour'").await;
    kit.send([1]).await;
    let summary = until_idle(
        kit.worker()
            .transactional(kit.queue(), |_, _| async { Err("no".into()) }),
    )
    .await;
    assert_eq!((summary.failed, summary.unread), (1, Some(1)));
    let left = kit
        .rows("select state, attempts, last_error from pgaq.messages('q')")
        .await;
    assert_eq!(left, ["(waiting,1,no)"]);
}

#[tokio::test]
async fn a_notification_wakes_an_idle_worker() {
    let kit = Kit::new("").await;
    let running = Running::start(
        kit.worker()
            .poll_interval(NEVER)
            .transactional(kit.queue(), write),
    );
    // Polling would find a message too, but a listener of our own hears only what is notified.
    let (listener, mut heard) = kit.db.config().listen().await.unwrap();
    let channel = kit.rows("select pgaq.channel('q')").await.remove(0);
    (listener
        .batch_execute(&format!("listen {}", channel.trim_matches(['(', ')'])))
        .await)
        .unwrap();
    let idle = "from pgaq.workers where idle";
    kit.until(&format!("select count(*) = 1 {idle}")).await;
    kit.send([1]).await;
    heard.recv().await.unwrap();
    kit.until_results(1).await;
    running.stop().await;
    kit.until(&format!("select count(*) = 0 {idle}")).await;
}

#[tokio::test]
async fn polling_finds_what_no_notification_announces() {
    let kit = Kit::new("").await;
    let running = Running::start(kit.worker().transactional(kit.queue(), write));
    (kit.queue
        .enqueue_with(&kit.client, NewMessage::new(&1).delay(ms(500)))
        .await)
        .unwrap();
    kit.until_results(1).await;
    assert_eq!(running.stop().await.processed, 1);
}

#[tokio::test]
async fn a_stop_lets_the_running_handler_finish_and_takes_no_more() {
    let kit = Kit::new("").await;
    kit.send(1..=3).await;
    let (seen, go) = (Seen::default(), Arc::new(Notify::new()));
    let (saw, wait) = (seen.clone(), go.clone());
    let running = Running::start(kit.worker().transactional(kit.queue(), move |tx, message| {
        saw.push(());
        let wait = wait.clone();
        async move {
            wait.notified().await;
            write(tx, message).await
        }
    }));
    seen.until(1).await;
    running.stop.cancel();
    go.notify_one();
    assert_eq!(running.stop().await.unread, Some(2));
    assert_eq!(kit.results().await, [1]);
    assert_eq!(kit.left().await, ["(2,ready,0)", "(3,ready,0)"]);
}

#[tokio::test]
async fn the_grace_period_ends() {
    let kit = Kit::new("").await;
    kit.send([1]).await;
    let seen = Seen::default();
    let saw = seen.clone();
    let running = Running::start(kit.worker().grace(ms(50)).transactional(
        kit.queue(),
        move |_, _| {
            saw.push(());
            std::future::pending()
        },
    ));
    seen.until(1).await;
    assert_eq!(running.stop().await.failed, 1);
    let left = kit
        .rows("select attempts, last_error from pgaq.messages('q')")
        .await;
    assert_eq!(
        left,
        [r#"(1,"the worker shut down before the handler finished")"#]
    );
}

#[tokio::test]
async fn a_drain_follows_messages_from_queue_to_queue() {
    let kit = Kit::with(
        "select pgaq.create_queue('q'), pgaq.create_queue('next', multiple_consumers => true);
         select pgaq.subscribe('next', 'a'), pgaq.subscribe('next', 'b')",
    )
    .await;
    kit.send([1, 2]).await;
    let next = || Queue::<i64>::new("next");
    let worker = (kit.worker())
        .transactional(next().consumer("a"), write)
        .transactional(next().consumer("b"), write)
        .transactional(kit.queue(), move |tx, message| async move {
            tx.batch_execute("select pg_sleep(0.05)").await?;
            next().enqueue(&tx, &(message.payload * 10)).await?;
            next()
                .enqueue_with(&tx, NewMessage::new(&0).recipients(["b"]))
                .await?;
            Ok(())
        });
    assert_eq!(drain(worker).await.processed, 8);
    assert_eq!(kit.results().await, [0, 0, 10, 10, 20, 20]);
}

#[tokio::test]
async fn a_group_shares_its_fate() {
    let kit = Kit::new("grouped => true, max_attempts => 2").await;
    kit.send([1, 2, 3]).await;
    kit.send([4, 5]).await;
    drain(
        kit.worker()
            .transactional(kit.queue(), |tx, message| async move {
                assert_ne!(message.payload, 2);
                write(tx, message).await
            }),
    )
    .await;
    assert_eq!(kit.results().await, [4, 5]);
    assert_eq!(kit.dead().await.len(), 3);
}

#[tokio::test]
async fn keys_stay_in_order_through_retries() {
    let kit = Kit::new("").await;
    let numbers = Vec::from_iter(0..60);
    let messages = numbers
        .iter()
        .map(|n| NewMessage::new(n).key((n % 3).to_string()));
    kit.queue
        .enqueue_messages(&kit.client, messages)
        .await
        .unwrap();
    drain(
        kit.worker()
            .concurrency(4)
            .transactional(kit.queue(), |tx, message| async move {
                if message.payload % 5 == 0 && message.attempt == 1 {
                    return Err("once".into());
                }
                write(tx, message).await
            }),
    )
    .await;
    let in_order = kit.rows("select n from results order by n % 3, n").await;
    assert_eq!(in_order.len(), 60);
    assert_eq!(
        kit.rows("select n from results order by n % 3, seq").await,
        in_order
    );
}

#[tokio::test]
async fn the_dequeue_right_is_enough() {
    let kit = Kit::new("max_attempts => 1").await;
    let role = kit.db.role("consumer");
    kit.db.execute(&format!(
        "select pgaq.grant_queue('q', '{}', 'dequeue')",
        role.name()
    ));
    kit.send([1]).await;
    let worker =
        Worker::new(role.config()).transactional(kit.queue(), |_, _| async { Err("no".into()) });
    assert_eq!(drain(worker).await.unread, Some(0));
    assert_eq!(kit.dead().await, [("1".into(), 1, "no".into())]);
}

#[tokio::test]
async fn a_bad_start_is_an_error_at_once() {
    let kit = Kit::with(
        "select pgaq.create_queue('q'), pgaq.create_queue('stopped'), pgaq.stop_queue('stopped')",
    )
    .await;
    let (empty, proxy) = (Db::empty(), kit.db.proxy());
    proxy.refuse();
    let on = |worker: Worker, queue: &str| worker.transactional(Queue::new(queue), write);
    for (worker, kind) in [
        (on(kit.worker(), "none"), ErrorKind::UnknownQueue),
        (on(kit.worker(), "stopped"), ErrorKind::Stopped),
        (
            on(Worker::new(empty.config()), "q"),
            ErrorKind::NotInstalled,
        ),
        (on(Worker::new(proxy.config()), "q"), ErrorKind::Connection),
        (
            on(kit.worker().concurrency(0), "q"),
            ErrorKind::InvalidArgument,
        ),
        (kit.worker(), ErrorKind::InvalidArgument),
        (
            kit.worker()
                .lease_duration(ms(0))
                .leased(kit.queue(), |_, _| async { Ok(()) }),
            ErrorKind::InvalidArgument,
        ),
    ] {
        assert_eq!(Running::start(worker).end().await.unwrap_err().kind(), kind);
    }
}
