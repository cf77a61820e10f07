use pgaq::Select;

use crate::kit::Kit;

#[tokio::test]
async fn deadpool_joins_the_transaction() {
    let kit = Kit::new("").await;
    let (pool, queue) = (kit.db.config().pool(2), kit.queue());
    queue.enqueue(&pool, &1).await.unwrap();
    let mut client = pool.get().await.unwrap();
    let tx = client.transaction().await.unwrap();
    assert_eq!(queue.dequeue(&tx).await.unwrap().unwrap().payload, 1);
    queue.enqueue(&tx, &2).await.unwrap();
    tx.rollback().await.unwrap();

    let left = queue.browse(&client, Select::first(9)).await.unwrap();
    assert_eq!(
        Vec::from_iter(left.iter().map(|m| (m.payload, m.attempt))),
        [(1, 2)]
    );
}

#[cfg(feature = "sqlx")]
#[tokio::test]
async fn sqlx_joins_the_transaction() {
    use pgaq::{Bytes, ErrorKind, NewMessage, Queue};

    let kit =
        Kit::with("select pgaq.create_queue('q'), pgaq.create_queue('b', payload_type => 'bytea')")
            .await;
    let (pool, queue) = (
        sqlx::PgPool::connect(&kit.db.url()).await.unwrap(),
        kit.queue(),
    );
    queue.enqueue_batch(&pool, &[1, 2]).await.unwrap();
    let mut tx = pool.begin().await.unwrap();
    assert_eq!(queue.dequeue(&mut tx).await.unwrap().unwrap().payload, 1);
    queue.enqueue(&mut tx, &3).await.unwrap();
    tx.rollback().await.unwrap();

    let mut connection = pool.acquire().await.unwrap();
    (queue
        .enqueue_with(&mut connection, NewMessage::new(&4).header("h", 1))
        .await)
        .unwrap();
    let through_sqlx = queue
        .browse(&mut *connection, Select::first(9))
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(through_sqlx.iter().map(|m| m.payload)),
        [1, 2, 4]
    );
    assert_eq!(
        through_sqlx,
        queue.browse(&kit.client, Select::first(9)).await.unwrap()
    );

    let bytes = Queue::<Bytes>::new("b");
    bytes
        .enqueue_batch(&pool, [&Bytes(vec![0, 255])])
        .await
        .unwrap();
    let leased = bytes
        .lease(&pool, crate::kit::NEVER, Select::first(1))
        .await
        .unwrap();
    assert_eq!(leased[0].payload.0, [0, 255]);
    assert!(
        bytes
            .ack(&pool, leased[0].receipt.as_ref().unwrap())
            .await
            .unwrap()
    );

    let error = Queue::new("none").enqueue(&pool, &1).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.hint().is_some()),
        (ErrorKind::UnknownQueue, true)
    );
}

/// Sends and reads each type that crosses a driver, and meets an error.
#[cfg(any(feature = "postgres", feature = "diesel"))]
fn exercise<C>(connection: &mut C)
where
    for<'a> &'a mut C: pgaq::driver::BlockingDriver,
{
    use pgaq::blocking::Queue;
    use pgaq::{Bytes, ErrorKind, NewMessage, NewQueue};

    let (queue, payload) = (Queue::<Bytes>::new("b"), Bytes(vec![0, 255]));
    queue
        .create(&mut *connection, NewQueue::new().payload_type("bytea"))
        .unwrap();
    let id = queue.enqueue(&mut *connection, &payload).unwrap();
    let message = NewMessage::new(&payload).header("h", "ü").priority(1);
    queue.enqueue_messages(&mut *connection, [message]).unwrap();
    assert!(queue.cancel(&mut *connection, id).unwrap());

    let leased = queue
        .lease(&mut *connection, crate::kit::NEVER, Select::first(9))
        .unwrap();
    let [message] = &leased[..] else {
        panic!("{leased:?}")
    };
    assert_eq!((&message.payload, message.priority), (&payload, 1));
    assert_eq!(
        (message.headers["h"].as_str(), message.key.as_deref()),
        (Some("ü"), None)
    );
    assert!(
        queue
            .ack(&mut *connection, message.receipt.as_ref().unwrap())
            .unwrap()
    );

    let error = Queue::new("none")
        .enqueue(&mut *connection, &1)
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.hint().is_some()),
        (ErrorKind::UnknownQueue, true)
    );
    assert!(std::error::Error::source(&error).is_some());
}

#[cfg(feature = "postgres")]
#[test]
fn blocking_postgres_joins_the_transaction() {
    let db = pgaq_testkit::Db::new();
    let (mut client, queue) = (db.client(), pgaq::blocking::Queue::<i64>::new("q"));
    queue.create(&mut client, Default::default()).unwrap();
    queue.enqueue_batch(&mut client, &[1]).unwrap();
    let mut tx = client.transaction().unwrap();
    assert_eq!(queue.dequeue(&mut tx).unwrap().unwrap().payload, 1);
    queue.enqueue(&mut tx, &2).unwrap();
    tx.rollback().unwrap();

    let left = queue.browse(&mut client, Select::first(9)).unwrap();
    assert_eq!(
        Vec::from_iter(left.iter().map(|m| (m.payload, m.attempt))),
        [(1, 2)]
    );
    exercise::<postgres::Client>(&mut client);
}

#[cfg(feature = "diesel")]
#[test]
fn diesel_joins_the_transaction_and_dequeues_only_in_one() {
    use diesel::{Connection, PgConnection};
    use pgaq::{Error, ErrorKind};

    let db = pgaq_testkit::Db::new();
    let mut connection = PgConnection::establish(&db.url()).unwrap();
    let queue = pgaq::blocking::Queue::<i64>::new("q");
    queue.create(&mut connection, Default::default()).unwrap();
    queue.enqueue_batch(&mut connection, &[1]).unwrap();
    let outside = queue.dequeue(&mut connection).unwrap_err();
    assert_eq!(outside.kind(), ErrorKind::InvalidArgument);

    let undone = connection.transaction::<(), _, _>(|tx| {
        assert_eq!(queue.dequeue(&mut *tx)?.unwrap().payload, 1);
        queue.enqueue(tx, &2)?;
        Err(Error::new(ErrorKind::Other, "undo"))
    });
    assert_eq!(undone.unwrap_err().to_string(), "undo");
    let taken = connection.transaction(|tx| queue.dequeue_with(tx, Select::first(9)));
    let taken = Vec::from_iter(taken.unwrap().iter().map(|m| (m.payload, m.attempt)));
    assert_eq!(taken, [(1, 2)]);
    assert_eq!(queue.purge(&mut connection).unwrap(), 0);
    exercise::<PgConnection>(&mut connection);

    db.superuser()
        .batch_execute(&format!(
            "select pg_terminate_backend(pid, 60000) from pg_stat_activity
         where datname = current_database() and usename = '{}'",
            db.owner()
        ))
        .unwrap();
    let lost = queue.enqueue(&mut connection, &3).unwrap_err();
    assert_eq!(
        (lost.kind(), lost.is_transient()),
        (ErrorKind::Connection, true)
    );
}

#[tokio::test]
async fn a_driver_can_be_added_from_outside() {
    use pgaq::driver::{Driver, Param, Row};

    struct Counted<'a>(&'a tokio_postgres::Transaction<'a>, &'a mut usize);

    impl Driver for Counted<'_> {
        async fn fetch(self, sql: &str, params: &[Param<'_>]) -> pgaq::Result<Vec<Row>> {
            *self.1 += 1;
            let rows = self.0.query_typed(sql, params).await?;
            Ok(rows.into_iter().map(Row::from).collect())
        }
    }

    impl pgaq::client::InTransaction for Counted<'_> {}

    let mut kit = Kit::new("").await;
    let (tx, mut statements) = (kit.client.transaction().await.unwrap(), 0);
    kit.queue
        .enqueue(Counted(&tx, &mut statements), &1)
        .await
        .unwrap();
    let taken = kit
        .queue
        .dequeue(Counted(&tx, &mut statements))
        .await
        .unwrap();
    assert_eq!((taken.unwrap().payload, statements), (1, 2));
}
