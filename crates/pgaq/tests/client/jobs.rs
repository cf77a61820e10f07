//! The options of a job, and its record: results, progress and cancellation.

use std::time::Duration;

use pgaq::{Capture, Job, JobState, NewMessage, NewQueue, Queue, Select, Subscription, Timestamp};
use serde_json::json;

use crate::kit::{Kit, NEVER, Running, Seen, drain};

const HISTORY: &str = "history => '1 day', max_attempts => 2";

async fn job(kit: &Kit, id: i64) -> Job {
    Job::find(&kit.client, id).await.unwrap().remove(0)
}

async fn send(kit: &Kit, n: i64) -> i64 {
    kit.queue.enqueue(&kit.client, &n).await.unwrap()
}

#[tokio::test]
async fn job_options_arrive_singly_and_in_a_batch() {
    let kit = Kit::new("").await;
    let (queue, db) = (&kit.queue, &kit.client);
    let later = Timestamp::now() + NEVER;
    let debounced = |n| NewMessage::new(n).unique_key("k").run_at(later);
    assert!(
        queue
            .enqueue_with(db, debounced(&1))
            .await
            .unwrap()
            .is_some()
    );
    assert!(
        queue
            .enqueue_with(db, debounced(&2))
            .await
            .unwrap()
            .is_none()
    );
    let once = NewMessage::new(&4).max_attempts(1).tenant("t").task("four");
    let batch = [debounced(&3).replace_pending(), once];
    let ids = queue.enqueue_messages(db, batch).await.unwrap();
    let after = NewMessage::new(&5).after_finished(ids[1]);
    queue.enqueue_with(db, after).await.unwrap();

    let summary = drain(kit.worker().leased(kit.queue(), |_, message| async move {
        message.task().map_or(Ok(()), |task| Err(task.into()))
    }))
    .await;
    assert_eq!(summary.processed, 1);
    assert_eq!(kit.dead().await, [("4".to_owned(), 1, "four".to_owned())]);
    assert_eq!(kit.left().await, ["(3,waiting,0)"]);
}

#[tokio::test]
async fn a_subscriber_gets_what_was_retained_since_a_time() {
    let kit = Kit::with("").await;
    let (queue, db) = (&kit.queue, &kit.client);
    let retained = NewQueue::new().multiple_consumers(true).retention(NEVER);
    queue.create(db, retained).await.unwrap();
    queue
        .subscribe(db, "first", Subscription::new())
        .await
        .unwrap();
    kit.send([1]).await;
    let since = Subscription::new().since(Timestamp::UNIX_EPOCH);
    queue.subscribe(db, "late", since).await.unwrap();
    let late: Queue<i64> = kit.queue().consumer("late");
    assert_eq!(
        late.browse(db, Select::first(9)).await.unwrap()[0].payload,
        1
    );
}

#[tokio::test]
async fn a_captured_table_enqueues_its_changes() {
    let kit = Kit::new("").await;
    let (queue, db) = (Queue::<serde_json::Value>::new("q"), &kit.client);
    db.batch_execute("create table orders (id int primary key, secret text)")
        .await
        .unwrap();
    let capture = Capture::new()
        .operations(&["insert"])
        .columns(&["id"])
        .key_column("id");
    queue.capture_table(db, "orders", capture).await.unwrap();
    db.batch_execute("insert into orders values (7, 'hush'); delete from orders")
        .await
        .unwrap();
    assert!(queue.uncapture_table(db, "orders").await.unwrap());
    db.batch_execute("insert into orders values (8, null)")
        .await
        .unwrap();

    let changes = queue.browse(db, Select::first(9)).await.unwrap();
    assert_eq!(changes.len(), 1);
    assert!(changes[0].key.is_some());
    assert_eq!(changes[0].payload["new"], json!({"id": 7}));
}

#[tokio::test]
async fn each_mode_keeps_the_result_of_the_attempt_that_succeeds() {
    let kit = Kit::new(HISTORY).await;
    let only_second = |attempt| match attempt {
        1 => Err("not yet"),
        _ => Ok(()),
    };
    let workers = [
        kit.worker()
            .transactional(kit.queue(), move |tx, message| async move {
                tx.set_result(&message, &message.attempt).await?;
                Ok(only_second(message.attempt)?)
            }),
        kit.worker()
            .batched(kit.queue(), move |tx, batch| async move {
                tx.set_result(&batch[0], &batch[0].attempt).await?;
                Ok(only_second(batch[0].attempt)?)
            }),
        kit.worker()
            .leased(kit.queue(), move |lease, message| async move {
                lease.set_result(&message.attempt)?;
                Ok(only_second(message.attempt)?)
            }),
    ];
    for worker in workers {
        let id = send(&kit, 1).await;
        let wait = kit
            .queue
            .wait_for_job(&kit.client, id, Duration::from_secs(60));
        let (summary, job) = tokio::join!(drain(worker), wait);
        let job = job.unwrap().unwrap();
        assert_eq!(
            (job.state, job.result, summary.processed),
            (JobState::Processed, Some(json!(2)), 1)
        );

        let attempts = Job::attempts(&kit.client, id).await.unwrap();
        let errors = Vec::from_iter(attempts.iter().map(|it| it.error.as_deref()));
        assert_eq!(errors, [Some("not yet"), None]);
        assert!(attempts.iter().all(|it| it.started_at.is_some()));
    }
}

/// Or `wait_for_job` would say that a job is dead whose last attempt has just succeeded.
#[tokio::test]
async fn a_holder_that_commits_during_a_look_has_not_failed() {
    let kit = Kit::new("").await;
    let (holder, observer) = (kit.db.connect().await, kit.db.connect().await);
    holder
        .batch_execute("begin; select pg_advisory_xact_lock(1)")
        .await
        .unwrap();
    let txid: i64 = (holder
        .query_one("select txid_current()", &[])
        .await
        .unwrap())
    .get(0);
    kit.send([1]).await; // A later transaction ends first.
    let look = format!("select pgaq_private.is_running({txid}) from pg_advisory_xact_lock(1)");
    let commit = async {
        let waiter =
            "from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
        kit.until(&format!("select exists (select {waiter})")).await;
        holder.batch_execute("commit").await.unwrap();
    };
    let (seen, ()) = tokio::join!(observer.query_one(&look, &[]), commit);
    assert!(seen.unwrap().get::<_, bool>(0));
    assert!(
        !observer
            .query_one(&look, &[])
            .await
            .unwrap()
            .get::<_, bool>(0)
    );
}

#[tokio::test]
async fn a_result_that_cannot_be_stored_fails_only_its_job() {
    let kit = Kit::new("history => '1 day', max_attempts => 1").await;
    let result_of = |n| (0..if n == 2 { 200 } else { 1 }).fold(json!(0), |inner, _| json!([inner]));
    let workers = [
        (kit.worker().concurrency(3)).leased(kit.queue(), move |lease, message| async move {
            Ok(lease.set_result(&result_of(message.payload))?)
        }),
        kit.worker()
            .batched(kit.queue(), move |tx, batch| async move {
                for message in &batch {
                    tx.set_result(message, &result_of(message.payload)).await?;
                }
                Ok(())
            }),
    ];
    for worker in workers {
        kit.send([1, 2, 3]).await;
        let summary = drain(worker).await;
        assert_eq!((summary.processed, summary.failed), (2, 1));
        assert!(kit.dead().await.last().unwrap().2.contains("limit"));
    }
}

#[tokio::test]
async fn a_cancelled_handler_is_told_at_its_next_report_and_can_be_run_again() {
    let kit = Kit::new(HISTORY).await;
    let (id, wound_up) = (send(&kit, 1).await, Seen::default());
    let seen = wound_up.clone();
    let worker = kit
        .worker()
        .lease_duration(NEVER)
        .leased(kit.queue(), move |lease, _| {
            let seen = seen.clone();
            async move {
                while lease.report_progress(&"halfway").await? {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
                tokio::task::yield_now().await;
                seen.push(lease.is_cancelled());
                Ok(())
            }
        });
    let worker = Running::start(worker);
    kit.until(&format!("select progress is not null from pgaq.job({id})"))
        .await;
    assert_eq!(job(&kit, id).await.progress, Some(json!("halfway")));
    assert!(!kit.queue.cancel(&kit.client, id).await.unwrap());
    assert!(kit.queue.cancel_running(&kit.client, id).await.unwrap());
    let summary = worker.stop().await;
    assert_eq!(wound_up.all(), [true]);
    assert_eq!(
        (summary.processed, summary.failed, summary.cancelled),
        (0, 0, 1)
    );
    assert_eq!(job(&kit, id).await.state, JobState::Cancelled);

    let again = kit.queue.rerun(&kit.client, id).await.unwrap();
    assert_eq!(job(&kit, again).await.state, JobState::Ready);
}
