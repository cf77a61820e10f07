use std::time::Duration;

use pgaq::client::Decode;
use pgaq::{
    Direction, ErrorKind, Nack, NewMessage, NewQueue, NewRing, Privilege, Queue, QueueChanges,
    Redrive, RingChanges, Select, Subscription,
};

use crate::kit::{Kit, NEVER, ms};

/// Dequeues all that is ready, and commits.
async fn take(kit: &Kit, queue: &Queue<i64>) -> Vec<i64> {
    let mut client = kit.db.connect().await;
    let tx = client.transaction().await.unwrap();
    let taken = queue.dequeue_with(&tx, Select::first(99)).await.unwrap();
    tx.commit().await.unwrap();
    taken.iter().map(|message| message.payload).collect()
}

#[tokio::test]
async fn each_setting_reaches_the_queue() {
    let kit =
        Kit::with("select pgaq.create_queue_table('t'), pgaq.create_exception_queue('e', 't')")
            .await;
    let (db, queue) = (&kit.client, kit.queue());
    let settings = NewQueue::new()
        .multiple_consumers(true)
        .payload_type("jsonb")
        .queue_table("t")
        .by_priority(false)
        .grouped(true)
        .max_attempts(3)
        .exception_queue("e")
        .retry_delay(ms(1500))
        .retry_backoff(2.5)
        .max_retry_delay(Duration::from_secs(60))
        .retention(Duration::from_secs(2))
        .hold_limit(Duration::from_secs(3))
        .discard_unrouted(true)
        .dedup_window(Duration::from_secs(4))
        .comment("it's;--");
    queue.create(db, settings).await.unwrap();
    let fixed = "select multiple_consumers, queue_table, by_priority, grouped, exception_queue, \
                 retry_backoff, max_retry_delay, retention, discard_unrouted, dedup_window, comment \
                 from pgaq.queues where name = 'q'";
    assert_eq!(
        kit.rows(fixed).await,
        ["(t,t,f,t,e,2.5,00:01:00,00:00:02,t,00:00:04,it's;--)"]
    );
    let changing = "select max_attempts, retry_delay, hold_limit from pgaq.queues where name = 'q'";
    assert_eq!(kit.rows(changing).await, ["(3,00:00:01.5,00:00:03)"]);

    let changes = QueueChanges::new().max_attempts(9).reset(&["hold_limit"]);
    queue.alter(db, changes).await.unwrap();
    assert_eq!(kit.rows(changing).await, ["(9,00:00:01.5,)"]);

    let odd = queue
        .alter(db, QueueChanges::new().reset(&[r#"a",\b"#]))
        .await
        .unwrap_err();
    assert_eq!(odd.kind(), ErrorKind::InvalidArgument);
    assert!(odd.to_string().contains(r#"a",\b"#), "{odd}");
    let again = queue.create(db, NewQueue::new()).await.unwrap_err();
    assert_eq!(again.kind(), ErrorKind::QueueExists);
    let declared = NewQueue::new().if_not_exists(true).max_attempts(1);
    queue.create(db, declared).await.unwrap();
    assert_eq!(kit.rows(changing).await, ["(9,00:00:01.5,)"]);
    queue.drop(db).await.unwrap();
    assert_eq!(
        queue.purge(db).await.unwrap_err().kind(),
        ErrorKind::UnknownQueue
    );
}

#[tokio::test]
async fn a_queue_is_stopped_started_purged_and_shared() {
    let kit = Kit::new("").await;
    let (db, queue) = (&kit.client, kit.queue());
    let open = "select enqueue_enabled, dequeue_enabled from pgaq.queues where name = 'q'";
    queue.stop(db, Direction::Enqueue).await.unwrap();
    assert_eq!(kit.rows(open).await, ["(f,t)"]);
    queue.stop(db, Direction::Both).await.unwrap();
    queue.start(db, Direction::Dequeue).await.unwrap();
    assert_eq!(kit.rows(open).await, ["(f,t)"]);
    queue.start(db, Direction::Both).await.unwrap();

    let role = kit.db.role("web");
    let web = role.connect().await;
    queue
        .grant(db, role.name(), Privilege::Enqueue)
        .await
        .unwrap();
    queue.enqueue_batch(&web, &[1, 2]).await.unwrap();
    assert_eq!(
        queue.purge(&web).await.unwrap_err().kind(),
        ErrorKind::PermissionDenied
    );
    queue
        .grant(db, role.name(), Privilege::Manage)
        .await
        .unwrap();
    assert_eq!(queue.purge(&web).await.unwrap(), 2);
    queue
        .revoke(db, role.name(), Privilege::Enqueue)
        .await
        .unwrap();
    let refused = queue.enqueue(&web, &3).await.unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::PermissionDenied);
}

#[tokio::test]
async fn subscribers_have_their_own_messages_and_dead_letters() {
    let kit = Kit::new("multiple_consumers => true").await;
    let (db, queue) = (&kit.client, kit.queue());
    let (all, big) = (kit.queue().consumer("all"), kit.queue().consumer("big"));
    queue
        .subscribe(db, "all", Subscription::new())
        .await
        .unwrap();
    queue
        .subscribe(db, "big", Subscription::new().rule("payload::int > 5"))
        .await
        .unwrap();
    kit.send([1]).await;
    let message = NewMessage::new(&9).correlation("nine").header("h", 1);
    let id = queue.enqueue_with(db, message).await.unwrap().unwrap();
    for consumer in [&all, &big] {
        for message in consumer.lease(db, NEVER, Select::first(9)).await.unwrap() {
            let nack = Nack::give_up(format!("not {}", message.payload));
            assert!(
                consumer
                    .nack(db, &message.receipt.unwrap(), &nack)
                    .await
                    .unwrap()
            );
        }
    }

    assert_eq!(queue.dead_letters(db, 2).await.unwrap().len(), 2);
    let dead = queue.dead_letters(db, usize::MAX).await.unwrap();
    let letter = (dead
        .iter()
        .find(|letter| letter.consumer.as_deref() == Some("big")))
    .unwrap();
    assert_eq!((dead.len(), letter.id, letter.attempts), (3, id, 1));
    assert_eq!(i64::decode(&letter.payload).unwrap(), 9);
    assert_eq!(
        (&*letter.reason, letter.last_error.as_deref()),
        ("given_up", Some("not 9"))
    );
    assert_eq!(
        (letter.correlation.as_deref(), letter.headers.len()),
        (Some("nine"), 1)
    );

    assert_eq!(queue.redrive(db, Redrive::new().ids(&[])).await.unwrap(), 0);
    assert_eq!(all.redrive(db, Redrive::new().ids(&[id])).await.unwrap(), 1);
    let ones = Redrive::new().reason("given_up").error_like("% 1");
    assert_eq!(queue.redrive(db, ones).await.unwrap(), 1);
    assert_eq!(take(&kit, &all).await.iter().sum::<i64>(), 10);
    assert_eq!(take(&kit, &big).await.len(), 0);

    let doubled = Subscription::new().transformation("to_jsonb(payload::int * 2)");
    let doubled = doubled.if_not_exists(true);
    queue.subscribe(db, "big", doubled.clone()).await.unwrap();
    queue.alter_subscriber(db, "big", doubled).await.unwrap();
    queue.unsubscribe(db, "all").await.unwrap();
    kit.send([2]).await;
    assert_eq!(take(&kit, &big).await, [4]);
    assert_eq!(
        kit.rows("select name from pgaq.subscribers").await,
        ["(big)"]
    );
}

#[tokio::test]
async fn a_ring_is_created_resized_and_read_again() {
    let kit = Kit::with("").await;
    let (db, ring) = (&kit.client, kit.queue().consumer("reader"));
    let settings = NewRing::new()
        .multiple_consumers(true)
        .max_attempts(2)
        .on_failure("hold");
    ring.create_ring(db, 2, settings).await.unwrap();
    ring.create_ring(db, 99, NewRing::new().if_not_exists(true))
        .await
        .unwrap();
    ring.subscribe(db, "reader", Subscription::new())
        .await
        .unwrap();
    kit.send([1, 2]).await;
    assert_eq!(
        ring.enqueue(db, &3).await.unwrap_err().kind(),
        ErrorKind::Full
    );
    ring.resize_ring(db, 10).await.unwrap();
    kit.send([3]).await;

    kit.db
        .execute("select pgaq.hold_ring('q', consumer => 'reader')");
    ring.release_ring(db).await.unwrap();
    ring.skip_ring(db).await.unwrap();
    let unread = ring.browse(db, Select::first(9)).await.unwrap();
    assert_eq!(take(&kit, &ring).await, [2, 3]);
    let last = unread[1].receipt.as_ref().unwrap().parse().unwrap();
    ring.rewind_ring(db, last).await.unwrap();
    assert_eq!(take(&kit, &ring).await, [3]);

    ring.alter_ring(db, RingChanges::new().max_message_bytes(2))
        .await
        .unwrap();
    let large = ring.enqueue(db, &1_000_000).await.unwrap_err();
    assert_eq!(large.kind(), ErrorKind::InvalidArgument);
}
