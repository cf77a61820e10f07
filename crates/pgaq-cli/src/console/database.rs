//! One of the daemon's databases: its connections, its latest reading and its recent history.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use deadpool_postgres::{Object, Pool};
use pgaq::Config;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{sleep, timeout};
use tokio_postgres::Transaction;
use tokio_postgres::error::SqlState;

use super::history::History;
use super::problem::describe;
use super::reading::Reading;
use super::{symptoms, trends};
use crate::doctor::{Finding, Mismatch};
use crate::failure::from_server;
use crate::sql::Sql;

const CONNECTIONS: usize = 4;
/// The shortest pause between readings, which is otherwise ten times as long as the last one took.
const PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// While readings take less than this, each request gets a new one.
const CHEAP: Duration = Duration::from_millis(100);
/// How long a request waits for that before it takes the one before.
const WAIT: Duration = Duration::from_millis(150);
/// A reading is overdue when the next has been due for this long, beyond the time it needs.
const SLACK: Duration = Duration::from_secs(3);
/// When a database that does not answer counts as down.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Database {
    /// Its name; with the server's too, where two have the same.
    pub label: String,
    /// `host:port/name`, by which a link is seen to lead here.
    pub place: String,
    pool: Pool,
    status: Mutex<Option<Arc<Status>>>,
    turn: tokio::sync::Mutex<()>,
    history: Mutex<History>,
}

/// The outcome of one reading.
pub struct Status {
    pub reading: Result<Reading, Finding>,
    pub began: Instant,
    pub took: Duration,
}

impl Status {
    /// Whether the next reading should long have come.
    pub fn is_overdue(&self) -> bool {
        self.began.elapsed() > self.pause() + self.took * 3 + SLACK
    }

    /// Whether a query is worth sending.
    pub fn answers(&self) -> bool {
        self.reading.is_ok() && !self.is_overdue()
    }

    fn pause(&self) -> Duration {
        match self.reading {
            Ok(_) => (self.took * 10).clamp(PAUSE, LONGEST_PAUSE),
            Err(_) => PAUSE,
        }
    }
}

impl Database {
    pub fn all(configs: &[Config]) -> Vec<Arc<Self>> {
        let mut places: Vec<(String, &Config)> = Vec::new();
        for config in configs {
            if places.iter().all(|(place, _)| *place != place_of(config)) {
                places.push((place_of(config), config));
            }
        }
        let database = |(place, config): &(String, &Config)| {
            let unique = places
                .iter()
                .filter(|(other, _)| name_in(other) == name_in(place))
                .count()
                == 1;
            Arc::new(Self {
                label: if unique { name_in(place) } else { place }.to_owned(),
                place: place.clone(),
                pool: config.application_name("pgaq console").pool(CONNECTIONS),
                status: Mutex::default(),
                turn: tokio::sync::Mutex::default(),
                history: Mutex::default(),
            })
        };
        places.iter().map(database).collect()
    }

    /// Reads the database for ever, and keeps the history.
    pub async fn watch(&self) {
        let (mut was_up, mut recorded) = (true, Instant::now());
        loop {
            let status = self.refresh().await;
            match &status.reading {
                Ok(reading) => {
                    let since = std::mem::replace(&mut recorded, Instant::now()).elapsed();
                    if let Err(error) = trends::record(self, reading, since).await {
                        let error = describe(&error);
                        tracing::warn!(database = self.label, error, "the charts were not saved");
                    }
                }
                Err(finding) if was_up => {
                    self.history().interrupt();
                    let error = &finding.problem;
                    tracing::warn!(
                        database = self.label,
                        error,
                        "the console cannot read the database"
                    );
                }
                Err(_) => {}
            }
            was_up = status.reading.is_ok();
            sleep(status.pause()).await;
        }
    }

    /// The freshest reading that can be had without keeping a request waiting.
    pub async fn status(self: &Arc<Self>) -> Arc<Status> {
        let Some(latest) = self.latest() else {
            return self.refresh().await;
        };
        if latest.took >= CHEAP
            || self.turn.try_lock().is_err() && latest.began.elapsed() > PAUSE + WAIT * 2
        {
            return latest;
        }
        let database = self.clone();
        let fresh = timeout(WAIT, tokio::spawn(async move { database.refresh().await })).await;
        fresh.ok().and_then(Result::ok).unwrap_or(latest)
    }

    /// A reading that began after this call. Callers that wait together share one.
    pub async fn refresh(&self) -> Arc<Status> {
        let asked = Instant::now();
        let _turn = self.turn.lock().await;
        if let Some(latest) = self.latest().filter(|latest| latest.began >= asked) {
            return latest;
        }
        let began = Instant::now();
        let reading = match timeout(PATIENCE, self.read()).await {
            Ok(Ok(reading)) => reading,
            Ok(Err(error)) => Err(self.explain(&error).await),
            Err(_) => Err(Finding::unreadable("it does not answer")),
        };
        let status = Arc::new(Status {
            reading,
            began,
            took: began.elapsed(),
        });
        *self.status.lock().expect("no holder panics") = Some(status.clone());
        status
    }

    pub fn name(&self) -> &str {
        name_in(&self.place)
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().expect("no holder panics")
    }

    /// Runs a query in a read-only transaction.
    pub async fn select<T: DeserializeOwned>(
        &self,
        query: &str,
        parameters: &[Value],
    ) -> Result<Vec<T>> {
        patiently(async {
            let mut client = self.connect().await?;
            look(&mut client)
                .await?
                .select(query, parameters)
                .await?
                .all()
        })
        .await
    }

    /// As [`select`](Self::select), for a query that an older schema cannot answer. That gives no rows.
    pub async fn select_new<T: DeserializeOwned>(
        &self,
        query: &str,
        parameters: &[Value],
    ) -> Result<Vec<T>> {
        match self.is_upgraded() {
            true => self.select(query, parameters).await,
            false => Ok(Vec::new()),
        }
    }

    /// Calls one of pgaq's functions in a read-only transaction.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: Value,
    ) -> Result<Vec<T>> {
        patiently(async {
            let mut client = self.connect().await?;
            look(&mut client)
                .await?
                .call(function, arguments)
                .await?
                .all()
        })
        .await
    }

    /// Calls one of pgaq's functions, and commits if its answer `is_wanted`. That may take long, as
    /// a large redrive does.
    pub async fn change(
        &self,
        function: &str,
        arguments: Value,
        is_wanted: impl FnOnce(&Value) -> bool,
    ) -> Result<Option<Value>> {
        let mut client = self.connect().await?;
        let transaction = begin_change(&mut client).await?;
        let mut answers = transaction.call(function, arguments).await?.all()?;
        let answer = Some(answers.pop().unwrap_or_default()).filter(is_wanted);
        match answer {
            Some(_) => transaction.commit().await?,
            None => transaction.rollback().await?,
        }
        Ok(answer)
    }

    /// Runs a query that writes little, and commits.
    pub async fn write(&self, query: &str, parameters: &[Value]) -> Result<()> {
        patiently(async {
            let mut client = self.connect().await?;
            let transaction = begin_change(&mut client).await?;
            transaction.select(query, parameters).await?;
            Ok(transaction.commit().await?)
        })
        .await
    }

    pub fn latest(&self) -> Option<Arc<Status>> {
        self.status.lock().expect("no holder panics").clone()
    }

    /// False while the schema is known to be that of an earlier release.
    pub fn is_upgraded(&self) -> bool {
        (self.latest()).is_none_or(|it| !it.reading.as_ref().is_ok_and(|it| !it.is_upgraded))
    }

    /// A reading, or the finding that the schema allows none.
    async fn read(&self) -> Result<Result<Reading, Finding>> {
        let mut client = self.connect().await?;
        let mismatch = Mismatch::of(&client).await?;
        if let Some(unusable) = mismatch.as_ref().filter(|it| it.finding.is_critical()) {
            return Ok(Err(unusable.finding.clone()));
        }
        let is_upgraded = mismatch.as_ref().is_none_or(|it| !it.is_older);
        let mut reading = Reading::take(&look(&mut client).await?, is_upgraded).await?;
        let symptoms = symptoms::find(&reading, &self.history());
        reading.findings.extend(symptoms);
        reading.findings.extend(mismatch.map(|it| it.finding));
        Ok(Ok(reading))
    }

    /// Why a reading failed. If a lock was in its way, the doctor knows whose.
    async fn explain(&self, error: &anyhow::Error) -> Finding {
        if from_server(error).is_some_and(|it| *it.code() == SqlState::LOCK_NOT_AVAILABLE) {
            let culprit = "select * from pgaq.doctor() where finding = 'tables_locked'";
            if let Some(finding) = self.select(culprit, &[]).await.unwrap_or_default().pop() {
                return finding;
            }
        }
        Finding::unreadable(&describe(error))
    }

    async fn connect(&self) -> Result<Object> {
        patiently(async { Ok(self.pool.get().await?) }).await
    }
}

async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = timeout(PATIENCE, work).await.ok();
    outcome.context("the database does not answer")?
}

async fn begin_change(client: &mut tokio_postgres::Client) -> Result<Transaction<'_>> {
    let transaction = client.transaction().await?;
    let settings = "set transaction isolation level read committed; set local lock_timeout = '10s'";
    transaction.batch_execute(settings).await?;
    Ok(transaction)
}

/// Begins a transaction in which the server itself sees to it that watching writes nothing.
async fn look(client: &mut tokio_postgres::Client) -> Result<Transaction<'_>> {
    let transaction = client.transaction().await?;
    let settings = "set transaction isolation level read committed, read only;
        set local statement_timeout = '10s'; set local lock_timeout = '3s'; set local jit = off";
    transaction.batch_execute(settings).await?;
    Ok(transaction)
}

fn name_in(place: &str) -> &str {
    place.rsplit('/').next().unwrap_or_default()
}

/// Where a configuration leads, whoever logs in.
pub fn place_of(config: &Config) -> String {
    let shown = config.to_string();
    shown
        .rsplit('@')
        .next()
        .unwrap_or_default()
        .replacen("localhost:", "127.0.0.1:", 1)
}
