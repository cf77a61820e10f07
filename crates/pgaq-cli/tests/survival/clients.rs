//! The producers and consumers of the load. After any error they connect again, and that is all
//! they know about faults.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use pgaq::{CancellationToken, Config, Queue, Worker};
use pgaq_testkit::size;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::time::{sleep, timeout};
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::{Client, Row};

use crate::history::{Event, Method, Outcome, SINKS, Sink};
use crate::ring_capacity;

/// Producers stay no further ahead of the slowest sink. It is more than the rings hold.
fn lead() -> i64 {
    ring_capacity() * 5 / 4
}

const PAUSE: Duration = Duration::from_millis(40);

/// How long a consumer rests when it finds nothing. Ten of them poll.
fn idle_pause() -> Duration {
    size(Duration::from_millis(100), PAUSE)
}

/// How long a producer rests between transactions while the test waits for something else, such as
/// a backup. At full speed the load would slow that down, and so grow the more.
fn trickle_pause() -> Duration {
    size(Duration::from_millis(500), Duration::ZERO)
}

/// How the clients run their transactions.
#[derive(Clone, Copy)]
pub struct Manner {
    pub isolation: &'static str,
    pub two_phase: bool,
    /// How long they wait for an answer.
    pub patience: Duration,
}

impl Default for Manner {
    fn default() -> Self {
        Self {
            isolation: "read committed",
            two_phase: false,
            patience: Duration::from_secs(30),
        }
    }
}

/// What the clients of one load have in common.
#[derive(Default)]
pub struct Record {
    history: Mutex<Vec<Event>>,
    pub issued: AtomicI64,
    pub committed: AtomicI64,
    /// The message that the test waits for, or last waited for.
    pub awaited: AtomicI64,
    /// The highest message that each sink has seen.
    reached: [AtomicI64; SINKS.len()],
    /// How often each error was met.
    pub errors: Mutex<std::collections::BTreeMap<String, usize>>,
}

impl Record {
    pub fn history(&self) -> MutexGuard<'_, Vec<Event>> {
        self.history.lock().unwrap()
    }

    pub fn note(&self, event: Event) -> usize {
        let mut history = self.history();
        history.push(event);
        history.len() - 1
    }

    /// The sink that is furthest behind, and the highest message that it has seen.
    pub fn slowest(&self) -> (i64, &'static str) {
        let reached = self.reached.iter().map(|n| n.load(Relaxed));
        reached
            .zip(SINKS.iter().map(|sink| sink.name))
            .min()
            .unwrap()
    }

    fn taken(&self, sink: &'static Sink, n: i64, attempt: usize, outcome: Outcome) -> usize {
        let place = SINKS.iter().position(|it| it.name == sink.name).unwrap();
        self.reached[place].fetch_max(n, Relaxed);
        self.note(Event::Taken {
            sink: sink.name,
            n,
            attempt,
            outcome,
        })
    }

    fn conclude(&self, entries: &[usize], ending: Outcome) {
        let mut history = self.history();
        for &at in entries {
            if let Event::Sent { outcome, .. } | Event::Taken { outcome, .. } = &mut history[at] {
                *outcome = ending;
            }
        }
    }
}

#[derive(Clone)]
pub struct Actor {
    pub config: Config,
    pub manner: Manner,
    pub record: Arc<Record>,
    pub stop: CancellationToken,
}

impl Actor {
    pub async fn produce(self, producer: usize, seed: u64) {
        let mut random = StdRng::seed_from_u64(seed * 100 + producer as u64);
        let mut connection = None;
        while let Some(client) = self.connected(&mut connection).await {
            let (count, keep) = (
                [1, 1, 1, 5][random.random_range(0..4)],
                random.random_ratio(9, 10),
            );
            let outcome = self.send(client, producer, count, keep).await;
            self.recover(&mut connection, outcome).await;
        }
    }

    pub async fn consume(self, sink: &'static Sink) {
        let mut connection = None;
        while let Some(client) = self.connected(&mut connection).await {
            let outcome = match sink.method {
                Method::Dequeue { batch } => self.dequeue(client, sink, batch).await,
                Method::Lease => self.lease(client, sink).await,
                Method::Worker => return self.work(sink).await,
            };
            self.recover(&mut connection, outcome).await;
        }
    }

    async fn send(&self, client: &Client, producer: usize, count: i64, keep: bool) -> Result<()> {
        let record = &self.record;
        if record.committed.load(Relaxed) > record.slowest().0 + lead() {
            sleep(PAUSE).await;
            return Ok(());
        }
        if record.slowest().0 > record.awaited.load(Relaxed) + lead() {
            sleep(trickle_pause()).await;
        }
        self.begin(client).await?;
        let last = record.issued.fetch_add(count, Relaxed) + count;
        let (first, outcome) = (last - count + 1, Outcome::RolledBack);
        let entries: Vec<_> = (first..=last)
            .map(|n| {
                record.note(Event::Sent {
                    producer,
                    n,
                    outcome,
                })
            })
            .collect();
        let (call, payload) = match count {
            1 => ("enqueue", format!("'{last}'")),
            _ => (
                "enqueue_batch",
                format!("array(select to_jsonb(generate_series({first}, {last})))"),
            ),
        };
        let statements = format!(
            "select pgaq.{call}('plain', {payload});
             select pgaq.{call}('ring', {payload});
             select pgaq.{call}('topic', {payload}, key => '{producer}');
             insert into sent select generate_series({first}, {last})"
        );
        self.run(client, &statements).await?;
        self.end(client, &entries, keep).await?;
        if keep {
            record.committed.fetch_max(last, Relaxed);
        }
        Ok(())
    }

    async fn dequeue(&self, client: &Client, sink: &'static Sink, batch: i32) -> Result<()> {
        match sink.queue.starts_with("ring") {
            true => self.run(client, "begin").await?, // a ring is read at READ COMMITTED only
            false => self.begin(client).await?,
        }
        let call = format!("dequeue('{}', {batch}, {})", sink.queue, consumer(sink));
        let (rows, entries) = self.take(client, sink, &call).await?;
        if rows.is_empty() {
            self.run(client, "commit").await?;
            sleep(idle_pause()).await;
            return Ok(());
        }
        let inserts: String = rows.iter().map(|row| handle(sink, row.get(0))).collect();
        self.run(client, &inserts).await?;
        self.end(client, &entries, !rows.iter().any(|row| fails(sink, row)))
            .await
    }

    async fn lease(&self, client: &Client, sink: &'static Sink) -> Result<()> {
        let call = format!("lease('{}', '1 s', 3, {})", sink.queue, consumer(sink));
        let (rows, entries) = self.take(client, sink, &call).await?;
        if rows.is_empty() {
            sleep(idle_pause()).await;
        }
        for (row, entry) in rows.iter().zip(entries) {
            let arguments = format!("('{}', '{}')", sink.queue, row.get::<_, &str>(2));
            if fails(sink, row) {
                self.run(client, &format!("select pgaq.nack{arguments}"))
                    .await?;
                continue;
            }
            self.begin(client).await?;
            self.run(client, &handle(sink, row.get(0))).await?;
            let acked = self
                .ask(client, &format!("select pgaq.ack{arguments}"))
                .await?;
            self.end(client, &[entry], acked[0].get(0)).await?;
        }
        Ok(())
    }

    /// The library's worker, which keeps its own connections and does not say how a commit ended.
    async fn work(&self, sink: &'static Sink) {
        let record = self.record.clone();
        let queue = Queue::<i64>::new(sink.queue).consumer(sink.name);
        let worker = Worker::new(self.config.clone())
            .response_timeout(self.manner.patience)
            .timeout(self.manner.patience)
            .transactional(queue, move |tx, message| {
                let (n, attempt) = (message.payload, message.attempt as usize);
                let fails = sink.fails(n, attempt);
                record.taken(
                    sink,
                    n,
                    attempt,
                    if fails {
                        Outcome::RolledBack
                    } else {
                        Outcome::Unknown
                    },
                );
                async move {
                    tx.batch_execute(&handle(sink, n)).await?;
                    if fails {
                        Err("as planned".into())
                    } else {
                        Ok(())
                    }
                }
            });
        (worker.run(self.stop.clone()).await).expect("the worker to outlast every fault");
    }

    async fn take(
        &self,
        client: &Client,
        sink: &'static Sink,
        call: &str,
    ) -> Result<(Vec<Row>, Vec<usize>)> {
        let query = format!("select payload::bigint, attempt, receipt from pgaq.{call}");
        let rows = (self.ask(client, &query).await)
            .inspect_err(|_| _ = self.record.note(Event::Unanswered { sink: sink.name }))?;
        let note = |row: &Row| {
            self.record
                .taken(sink, row.get(0), attempt(row), Outcome::RolledBack)
        };
        let entries = rows.iter().map(note).collect();
        Ok((rows, entries))
    }

    async fn begin(&self, client: &Client) -> Result<()> {
        self.run(
            client,
            &format!("begin isolation level {}", self.manner.isolation),
        )
        .await
    }

    /// Ends the transaction, and gives its outcome to these entries of the history.
    async fn end(&self, client: &Client, entries: &[usize], keep: bool) -> Result<()> {
        let verb = if keep { "commit" } else { "rollback" };
        if self.manner.two_phase {
            let name = entries[0];
            let prepared = self
                .run(client, &format!("prepare transaction '{name}'"))
                .await;
            let verb = if prepared.is_ok() { verb } else { "rollback" };
            self.resolve(client, &format!("{verb} prepared '{name}'"))
                .await;
            prepared?;
        } else if let Err(error) = self.run(client, verb).await {
            if keep && refusal(&error).is_none() {
                self.record.conclude(entries, Outcome::Unknown);
            }
            return Err(error);
        }
        if keep {
            self.record.conclude(entries, Outcome::Committed);
        }
        Ok(())
    }

    /// As a transaction manager does: repeats its decision until the server has carried it out.
    async fn resolve(&self, client: &Client, decision: &str) {
        let mut outcome = self.run(client, decision).await;
        while outcome.is_err_and(|error| refusal(&error) != Some(&SqlState::UNDEFINED_OBJECT)) {
            sleep(PAUSE).await;
            outcome = async { self.run(&self.config.connect().await?, decision).await }.await;
        }
    }

    async fn run(&self, client: &Client, sql: &str) -> Result<()> {
        Ok(timeout(self.manner.patience, client.batch_execute(sql)).await??)
    }

    async fn ask(&self, client: &Client, query: &str) -> Result<Vec<Row>> {
        Ok(timeout(self.manner.patience, client.query_typed(query, &[])).await??)
    }

    /// Gives `None` once it is time to stop.
    async fn connected<'a>(&self, connection: &'a mut Option<Client>) -> Option<&'a Client> {
        while connection.is_none() && !self.stop.is_cancelled() {
            match self.config.connect().await {
                Ok(client) => *connection = Some(client),
                Err(_) => sleep(PAUSE * 5).await,
            }
        }
        connection.as_ref().filter(|_| !self.stop.is_cancelled())
    }

    /// Keeps the connection only after a full ring or a conflict, which are the application's affair.
    async fn recover(&self, connection: &mut Option<Client>, outcome: Result<()>) {
        let Err(error) = outcome else { return };
        let code = refusal(&error).map(SqlState::code);
        let expected = matches!(code, Some("AQ201" | "40001"));
        let text = match code {
            Some(code) if expected => code.to_owned(),
            Some(code) => format!("{code} {error:#}"),
            None => "no answer".to_owned(),
        };
        *self.record.errors.lock().unwrap().entry(text).or_default() += 1;
        if let Some(client) = connection.take().filter(|_| expected) {
            *connection = self.run(&client, "rollback").await.ok().map(|()| client);
        }
        sleep(PAUSE).await;
    }
}

/// The SQLSTATE of an error that ended the statement and left the connection standing.
fn refusal(error: &anyhow::Error) -> Option<&SqlState> {
    let error = error
        .downcast_ref::<tokio_postgres::Error>()?
        .as_db_error()?;
    (error.parsed_severity() == Some(Severity::Error)).then(|| error.code())
}

fn handle(sink: &Sink, n: i64) -> String {
    format!(
        "insert into handled (sink, n) values ('{}', {n});",
        sink.name
    )
}

fn attempt(row: &Row) -> usize {
    row.get::<_, i32>(1) as usize
}

fn fails(sink: &Sink, row: &Row) -> bool {
    sink.fails(row.get(0), attempt(row))
}

/// The sink's consumer, as SQL.
pub fn consumer(sink: &Sink) -> String {
    (sink.consumer).map_or("null".to_owned(), |name| format!("'{name}'"))
}
