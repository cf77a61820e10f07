use pgaq::{Config, ErrorKind, Queue, Worker};
use pgaq_testkit::{Pooler, Role, Server, server};

use crate::kit::{Kit, Running, Seen, insert, ms, write};

#[tokio::test]
async fn a_cut_at_commit_neither_loses_nor_repeats() {
    let kit = Kit::new("").await;
    let proxy = kit.db.proxy();
    for (round, after) in [(1, false), (2, true)] {
        kit.send(round * 10 - 9..=round * 10).await;
        match after {
            false => proxy.cut_before_commit(3),
            true => proxy.cut_after_commit(3),
        }
        let running = Running::start(Worker::new(proxy.config()).transactional(kit.queue(), write));
        kit.until("select count(*) = 0 from pgaq.messages('q')")
            .await;
        running.stop().await;
        assert_eq!(proxy.cuts(), round as usize);
    }
    assert_eq!(kit.results().await, Vec::from_iter(1..=20));
    assert_eq!(
        kit.rows("select n from results where attempt > 1").await,
        ["(4)"]
    );
}

#[tokio::test]
async fn a_worker_outlasts_refused_and_silently_dropped_connections() {
    let kit = Kit::new("").await;
    let proxy = kit.db.proxy();
    let worker = Worker::new(proxy.config()).response_timeout(ms(3000));
    let running = Running::start(worker.transactional(kit.queue(), write));
    kit.send([1]).await;
    kit.until_results(1).await;

    proxy.refuse();
    kit.send([2]).await;
    proxy.resume();
    kit.until_results(2).await;

    proxy.silence();
    // A dequeue that is under way would take the next message, and hold it until `hold_limit`.
    kit.until(
        "select count(*) = 0 from pg_stat_activity
         where datname = current_database() and state = 'active' and pid <> pg_backend_pid()",
    )
    .await;
    proxy.resume();
    kit.send([3]).await;
    kit.until_results(3).await;
    running.stop().await;
    assert_eq!(kit.results().await, [1, 2, 3]);
}

#[tokio::test]
async fn a_stop_does_not_wait_for_a_silent_database() {
    let kit = Kit::new("").await;
    let proxy = kit.db.proxy();
    let worker = Worker::new(proxy.config())
        .response_timeout(crate::kit::NEVER)
        .grace(ms(10));
    let running = Running::start(worker.transactional(kit.queue(), write));
    kit.send([1]).await;
    kit.until_results(1).await;
    proxy.silence();
    assert_eq!(running.stop().await.unread, None);
}

#[tokio::test]
async fn a_worker_leaves_a_primary_that_turns_read_only() {
    let (old, server) = (Kit::new("").await, Server::builder().start().unwrap());
    let (name, owner, password) = (old.db.name(), old.db.owner(), old.db.password());
    // The other host has a database of the same name, which the same login opens.
    let admin = Role::new(&server, "postgres", "postgres");
    admin.execute(&format!("create role {owner} login password '{password}'"));
    admin.execute(&format!("create database {name} owner {owner}"));
    let promoted = old.db.via(admin.port());
    promoted.execute(&pgaq::schema::script(Default::default()));
    promoted.execute("select pgaq.create_queue('q'); select pgaq.enqueue('q', '2')");

    let hosts = format!("127.0.0.1:{},127.0.0.1:{}", old.db.port(), promoted.port());
    let url = format!("postgresql://{owner}:{password}@{hosts}/{name}?sslmode=disable");
    let worker = Worker::new(Config::from_url_and_env(&url, |_| None).unwrap());
    let read_only = "set default_transaction_read_only = on";
    let (demote, seen) = (
        format!("alter database {name} {read_only}; {read_only}"),
        Seen::default(),
    );
    let saw = seen.clone();
    let running = Running::start(worker.transactional(old.queue(), move |tx, message| {
        saw.push(message.payload);
        let demote = (message.payload == 1).then(|| demote.clone());
        async move { Ok(tx.batch_execute(&demote.unwrap_or_default()).await?) }
    }));
    // The worker's socket stays open, and its take of the second is answered with 25006.
    old.send([1, 3]).await;
    seen.until(2).await;
    running.stop().await;
    assert_eq!(seen.all(), [1, 2]);
}

#[tokio::test]
async fn a_stopped_queue_is_waited_for_and_a_dropped_one_is_not() {
    let kit = Kit::new("").await;
    let running = Running::start(kit.worker().transactional(kit.queue(), write));
    kit.send([1]).await;
    kit.until_results(1).await;
    kit.db
        .execute("select pgaq.stop_queue('q', enqueue => false)");
    kit.send([2]).await;
    kit.until("select xact_rollback > 0 from pg_stat_database where datname = current_database()")
        .await;
    kit.db.execute("select pgaq.start_queue('q')");
    kit.until_results(2).await;

    kit.db.execute("select pgaq.drop_queue('q')");
    assert_eq!(
        running.end().await.unwrap_err().kind(),
        ErrorKind::UnknownQueue
    );
}

#[tokio::test]
async fn every_mode_works_behind_pgbouncer_and_leaves_nothing_there() {
    let kit =
        Kit::with("select pgaq.create_queue(name) from unnest('{q,batched,leased}'::text[]) name")
            .await;
    let Some(pooler) = Pooler::start(server(), 3) else {
        return;
    };
    let pooled = kit.db.via(pooler.port()).config();
    let (client, pool) = (pooled.connect().await.unwrap(), pooled.pool(2));
    let worker = (Worker::new(pooled).concurrency(3).batch_size(7))
        .transactional(kit.queue(), |tx, message| async move {
            assert!(message.payload != 5 || message.attempt > 1);
            write(tx, message).await
        })
        .batched(Queue::<i64>::new("batched"), |tx, batch| async move {
            for message in &batch {
                insert(&tx, message).await?;
            }
            Ok(())
        })
        .leased(Queue::<i64>::new("leased"), move |_, message| {
            let pool = pool.clone();
            async move { Ok(insert(&*pool.get().await?, &message).await?) }
        });
    let running = Running::start(worker);
    for (round, name) in ["q", "batched", "leased"].into_iter().enumerate() {
        let numbers = Vec::from_iter((0..30).map(|n| round as i64 * 30 + n));
        Queue::new(name)
            .enqueue_batch(&client, &numbers)
            .await
            .unwrap();
        kit.until_results(round * 30 + 30).await;
    }
    running.stop().await;
    assert_eq!(kit.results().await, Vec::from_iter(0..90));
    let locks = "select mode from pg_locks l join pg_database d on d.oid = l.database \
                 where locktype = 'advisory' and datname = current_database()";
    assert_eq!(kit.rows(locks).await, [""; 0]);
}

/// RDS Proxy stops sharing a connection that calls `set_config`, or runs `SET` without `LOCAL`.
#[tokio::test]
async fn a_worker_changes_settings_only_with_set_local() {
    let kit = Kit::new("").await;
    let log_all = format!(
        "alter role {} in database {} set log_statement = 'all'",
        kit.db.owner(),
        kit.db.name()
    );
    kit.db.as_superuser().execute(&log_all);
    kit.send([1]).await;
    crate::kit::drain(kit.worker().transactional(kit.queue(), write)).await;

    let log = server().log();
    let lines = log
        .lines()
        .filter(|line| line.contains("statement: ") || line.contains("execute <"));
    let changes =
        Vec::from_iter(lines.filter(|line| line.contains("set ") || line.contains("set_config")));
    assert!(!changes.is_empty(), "{log}");
    for line in changes {
        assert!(
            line.contains("begin; set local client_connection_check_interval"),
            "{line}"
        );
    }
}
