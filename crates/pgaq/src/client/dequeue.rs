use std::time::Duration;

use postgres_types::Type;

use super::flow::read_wait;
use super::{Decode, Executor, InTransaction, Message, Payload, Queue, Row, Select, interval};
use crate::encoding::{either, escape};
use crate::{Error, ErrorKind, Result};

/// The ways of reading a queue.
#[derive(Clone, Copy)]
pub(crate) enum Take {
    Dequeue,
    Hold,
    Lease(Duration),
    /// After the message with this id and priority.
    Browse(Option<(i64, i32)>),
}

impl<T: Decode> Queue<T> {
    /// Takes the first ready message. Commit, and it is done; roll back, and that was a failed
    /// attempt. Roll back also after an error, such as a payload that is no `T`.
    ///
    /// A grouped queue gives whole groups: use [`dequeue_with`](Self::dequeue_with) there.
    ///
    /// ```no_run
    /// # async fn example(client: &mut tokio_postgres::Client) -> pgaq::Result<()> {
    /// let payments = pgaq::Queue::<i64>::new("payments");
    /// let tx = client.transaction().await?;
    /// if let Some(message) = payments.dequeue(&tx).await? {
    ///     tx.execute("insert into ledger values ($1)", &[&message.payload]).await?;
    /// }
    /// tx.commit().await?;
    /// # Ok(())
    /// # }
    /// ```
    pub async fn dequeue(&self, tx: impl InTransaction) -> Result<Option<Message<T>>> {
        let mut taken = self.dequeue_with(tx, Select::first(1)).await?;
        if taken.len() > 1 {
            let (name, size) = (&self.name, taken.len());
            let text = format!(r#"queue "{name}" gave a group of {size} messages"#);
            return Err(Error::new(ErrorKind::InvalidArgument, text)
                .with_hint("Roll back, and read a grouped queue with dequeue_with."));
        }
        Ok(taken.pop())
    }

    /// As [`dequeue`](Self::dequeue), for several messages, chosen ones, or with a wait.
    pub async fn dequeue_with(
        &self,
        tx: impl InTransaction,
        select: Select,
    ) -> Result<Vec<Message<T>>> {
        self.decoded(tx, Take::Dequeue, select).await
    }

    /// Shows ready messages in dequeue order, and takes none.
    pub async fn browse(&self, db: impl Executor, select: Select) -> Result<Vec<Message<T>>> {
        self.decoded(db, Take::Browse(None), select).await
    }

    /// The page that follows the message `last`.
    pub async fn browse_after(
        &self,
        db: impl Executor,
        select: Select,
        last: &Message<T>,
    ) -> Result<Vec<Message<T>>> {
        let after = Some((last.id, last.priority));
        self.decoded(db, Take::Browse(after), select).await
    }

    pub(super) async fn decoded(
        &self,
        db: impl Executor,
        how: Take,
        select: Select,
    ) -> Result<Vec<Message<T>>> {
        let taken = self.take(db, how, select).await?;
        taken.iter().map(Message::decode).collect()
    }
}

impl<T> Queue<T> {
    /// Removes a message unprocessed. False if it is gone, held or leased.
    pub async fn cancel(&self, db: impl Executor, id: i64) -> Result<bool> {
        let params = [(&id as _, Type::INT8), (&self.consumer as _, Type::TEXT)];
        let sql = "select pgaq.cancel($1, $2, consumer => $3)";
        self.call(db, sql, &params).await?[0].get(0, &Type::BOOL)
    }

    /// After a rollback: stores why the attempt failed, and starts the retry delay.
    pub async fn record_failure(&self, db: impl Executor, id: i64, error: &str) -> Result<()> {
        self.record_attempt(db, id, error, None).await
    }

    /// `attempt` is the number of the one that failed and how long ago it began, for the history.
    pub(crate) async fn record_attempt(
        &self,
        db: impl Executor,
        id: i64,
        error: &str,
        attempt: Option<(i32, Duration)>,
    ) -> Result<()> {
        let (number, age) = attempt.map(|(number, age)| (number, interval(age))).unzip();
        let error = super::nack::storable(error);
        let (utf8, escaped) = (error.as_bytes(), escape(&error));
        let params = [
            (&id as _, Type::INT8),
            (&utf8 as _, Type::BYTEA),
            (&escaped as _, Type::TEXT),
            (&self.consumer as _, Type::TEXT),
            (&number as _, Type::INT4),
            (&age as _, Type::TEXT),
        ];
        let error = either("$3", "$4");
        let details = match attempt {
            Some(_) => ", attempt => $6, started_at => clock_timestamp() - $7::interval",
            None => "",
        };
        let sql = format!("select pgaq.record_failure($1, $2, {error}, consumer => $5{details})");
        self.call(db, &sql, &params).await.map(drop)
    }

    pub(crate) async fn take(
        &self,
        db: impl Executor,
        how: Take,
        select: Select,
    ) -> Result<Vec<Message<Payload>>> {
        self.messages(&self.take_rows(db, how, select, |take| take).await?)
    }

    /// If there are no messages, it also says for how long a pause or the rate limit allows none.
    pub(crate) async fn take_unless_throttled(
        &self,
        db: impl Executor,
        how: Take,
        select: Select,
    ) -> Result<(Vec<Message<Payload>>, Option<Duration>)> {
        let or_wait = |take| {
            format!(
                "select taken.*, case when taken.id is null \
                   then extract(epoch from pgaq.throttled_for($1, $3))::float8 end \
                 from (select) one left join ({take}) taken on true"
            )
        };
        let rows = self.take_rows(db, how, select, or_wait).await?;
        if rows[0].get::<Option<i64>>(0, &Type::INT8)?.is_some() {
            return Ok((self.messages(&rows)?, None));
        }
        let last_column = Message::COLUMNS.split(',').count() + usize::from(self.screens);
        Ok((Vec::new(), read_wait(&rows[0], last_column)?))
    }

    fn messages(&self, rows: &[Row]) -> Result<Vec<Message<Payload>>> {
        (rows.iter().map(|row| Message::from_row(row, self.screens))).collect()
    }

    /// `complete` makes the statement from the query that takes.
    async fn take_rows(
        &self,
        db: impl Executor,
        how: Take,
        select: Select,
        complete: impl FnOnce(String) -> String,
    ) -> Result<Vec<Row>> {
        let (function, duration, after) = match how {
            Take::Dequeue => ("dequeue", None, None),
            Take::Hold => ("hold", None, None),
            Take::Lease(duration) => ("lease", Some(interval(duration)), None),
            Take::Browse(after) => ("browse", None, after),
        };
        // The statement is parsed at each call, so it names only what differs from the default.
        let waits = !select.wait.is_zero() && !matches!(how, Take::Browse(_));
        let arguments = [
            (
                select.count != 1 || matches!(how, Take::Browse(_)),
                ", batch_size => $2",
            ),
            (self.consumer.is_some(), ", consumer => $3"),
            (select.correlation.is_some(), ", correlation => $4"),
            (select.id.is_some(), ", id => $5"),
            (select.condition.is_some(), ", condition => $6"),
            (waits, ", wait => $7::interval"),
            (duration.is_some(), ", duration => $8::interval"),
            (after.is_some(), ", after => $9, after_priority => $10"),
        ];
        let given = arguments.iter().filter(|(given, _)| *given);
        let given = String::from_iter(given.map(|(_, argument)| *argument));
        let (columns, call) = (Message::COLUMNS, format!("pgaq.{function}($1{given})"));
        let sql = match self.screens {
            false => format!("select {columns} from {call}"),
            true => format!(
                "select {columns}, fault from ( \
                 select (message).*, fault from {call} taken, pgaq_gate.screen_message(taken)) m"
            ),
        };
        let (wait, (after, after_priority)) = (interval(select.wait), after.unzip());
        let params = [
            (&select.count as _, Type::INT4),
            (&self.consumer as _, Type::TEXT),
            (&select.correlation as _, Type::TEXT),
            (&select.id as _, Type::INT8),
            (&select.condition as _, Type::TEXT),
            (&wait as _, Type::TEXT),
            (&duration as _, Type::TEXT),
            (&after as _, Type::INT8),
            (&after_priority as _, Type::INT4),
        ];
        self.call(db, &complete(sql), &params).await
    }
}
