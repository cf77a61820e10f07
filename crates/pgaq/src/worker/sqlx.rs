//! Handlers that run in an sqlx transaction, on a connection of the application's own pool.

use std::marker::PhantomData;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, PgPool, Postgres, Transaction};

use super::connection::in_time;
use super::mode::Taken;
use super::slots::{self, Consumer, lost_a_race};
use super::source::Source;
use super::transaction::blame_handler;
use super::{BoxError, Raw, Worker, handler, mode};
use crate::client::{Decode, Take};
use crate::{Message, Nack, Queue, Result};

/// A rollback that takes longer is waiting behind a statement that the handler left running.
/// Closing the connection ends both.
const ROLLBACK_PATIENCE: Duration = Duration::from_secs(1);

impl Worker {
    /// As [`transactional`](Self::transactional), but the handler gets an sqlx transaction. Needs
    /// the feature `sqlx`.
    ///
    /// Each running handler occupies a connection of `pool`, which must lead to the same database
    /// as the worker's `Config`. The worker commits or rolls back.
    ///
    /// ```no_run
    /// # fn example(worker: pgaq::Worker, pool: sqlx::PgPool) -> pgaq::Worker {
    /// worker.transactional_sqlx(pgaq::Queue::<i64>::new("payments"), pool, |tx, message| {
    ///     Box::pin(async move {
    ///         let insert = sqlx::query("insert into ledger values ($1)").bind(message.payload);
    ///         insert.execute(&mut **tx).await?;
    ///         Ok(())
    ///     })
    /// })
    /// # }
    /// ```
    pub fn transactional_sqlx<T, F>(self, queue: Queue<T>, pool: PgPool, handler: F) -> Self
    where
        T: Decode + Send + 'static,
        F: for<'t> Fn(&'t mut Transaction<'_, Postgres>, Message<T>) -> Handling<'t>,
        F: Send + Sync + 'static,
    {
        let consumer = Sqlx {
            pool,
            handler,
            payload: PhantomData,
        };
        self.serve(queue, |source| slots::consume(source, consumer))
    }
}

type Handling<'t> = BoxFuture<'t, Result<(), BoxError>>;

struct Sqlx<T, F> {
    pool: PgPool,
    handler: F,
    payload: PhantomData<fn(T)>,
}

impl<T, F> Consumer for Sqlx<T, F>
where
    T: Decode + Send + 'static,
    F: for<'t> Fn(&'t mut Transaction<'_, Postgres>, Message<T>) -> Handling<'t>,
    F: Send + Sync + 'static,
{
    type Open = Borrowed;

    async fn take(&self, source: &Source) -> Result<Option<(Borrowed, Vec<Raw>)>> {
        let shared = &source.shared;
        let Some(connection) = shared.stop.run_until_cancelled(self.pool.acquire()).await else {
            return Ok(None);
        };
        let mut borrowed = Borrowed(Some(connection?));
        let limit = shared.settings.response_timeout;
        let look = async {
            let connection = borrowed.connection();
            let begin = AssertSqlSafe(source.begin.as_str());
            connection.execute(begin).await?;
            source.take(connection, Take::Dequeue, 1).await
        };
        let (end, outcome) = match in_time(limit, look).await {
            Ok(messages) if !messages.is_empty() => return Ok(Some((borrowed, messages))),
            Ok(_) => ("commit", Ok(None)),
            Err(error) if lost_a_race(&error) => ("rollback", Err(error)),
            Err(error) => return Err(error),
        };
        in_time(limit, async {
            Ok(borrowed.connection().execute(end).await?)
        })
        .await?;
        borrowed.give_back();
        outcome
    }

    async fn finish(&self, source: &Source, mut open: Borrowed, messages: Vec<Raw>) -> Result<()> {
        let limit = source.shared.settings.response_timeout;
        let taken = Taken::new(&messages, Take::Dequeue);
        // sqlx's transaction borrows its connection, so `take` could not hand one over. This makes
        // one of the transaction that is open already.
        let adopt = open.connection().begin_with("select");
        let mut tx = in_time(limit, async { Ok(adopt.await?) }).await?;

        let (nack, ended) = match self.handle(source, &mut tx, &messages).await {
            Ok(()) => match blame_handler(in_time(limit, commit(tx)).await)? {
                Ok(()) => (None, true),
                Err(nack) => (Some(source.name_setting(nack)), false),
            },
            Err(nack) => {
                let rollback = async { Ok(tx.rollback().await?) };
                (
                    Some(nack),
                    in_time(ROLLBACK_PATIENCE, rollback).await.is_ok(),
                )
            }
        };
        // A handler that forgets a nested transaction turns the commit into a savepoint's release.
        let left_open = ended && open.connection().is_in_transaction();
        match ended && !left_open {
            true => open.give_back(),
            false => drop(open),
        }
        match nack.or(left_open.then(|| "the handler left a nested transaction open".into())) {
            Some(nack) => mode::abandon(source, &taken, nack.error().unwrap_or_default()).await,
            None => source.shared.progress.count(messages.len(), 0),
        }
        Ok(())
    }
}

impl<T, F> Sqlx<T, F>
where
    T: Decode + Send,
    F: for<'t> Fn(&'t mut Transaction<'_, Postgres>, Message<T>) -> Handling<'t> + Sync,
{
    /// A group shares one transaction, and fails at its first message that does.
    async fn handle(
        &self,
        source: &Source,
        tx: &mut Transaction<'_, Postgres>,
        messages: &[Raw],
    ) -> Result<(), Nack> {
        for message in messages {
            let call = async { Ok((self.handler)(tx, message.decode()?).await?) };
            handler::call(source, handler::span(source, message), call).await?;
        }
        Ok(())
    }
}

async fn commit(mut tx: Transaction<'_, Postgres>) -> Result<()> {
    // COMMIT reports success when the transaction has failed or is gone. SAVEPOINT does not.
    (&mut *tx).execute("savepoint pgaq_end").await?;
    Ok(tx.commit().await?)
}

/// A connection of the pool. Unless it is given back it is closed, since it may be silent, or have
/// a transaction open that sqlx does not know of.
struct Borrowed(Option<PoolConnection<Postgres>>);

impl Borrowed {
    fn connection(&mut self) -> &mut PgConnection {
        self.0.as_mut().expect("it is taken only at the end")
    }

    fn give_back(mut self) {
        drop(self.0.take());
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        drop(self.0.take().map(PoolConnection::detach));
    }
}
