//! The worker's own connections. Unlike the driver's, they can be cut while a statement is
//! unanswered, or while a handler still has its `Transaction`.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;
use tokio::time::timeout;
use tokio_postgres::{Client, Notification, SimpleQueryMessage};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Isolation, Settings};
use crate::connect::Events;
use crate::driver::{Driver, Param, ReadCommitted, Row, Type};
use crate::{Config, Error, ErrorKind, Result};

/// Has the server notice a killed worker even in mid-statement, and let go of its messages. It is
/// set for each transaction, since a pooler would hand a session's setting to others. RDS Proxy
/// lets `set local` pass, and pins a connection that calls `set_config`.
const WATCH_CLIENT: &str = "set local client_connection_check_interval = 250";

/// Spare connections. The last used is the next, so an idle worker keeps to one.
pub(super) struct Pool {
    config: Config,
    response_timeout: Duration,
    isolation: Option<Isolation>,
    spare: Mutex<Vec<Connection>>,
}

impl Pool {
    pub fn new(config: &Config, settings: &Settings) -> Result<Self> {
        // After a failover, the first host that answers may be the old primary.
        let config = config.with("target_session_attrs", "read-write")?;
        Ok(Self {
            config,
            response_timeout: settings.response_timeout,
            isolation: settings.isolation,
            spare: Mutex::default(),
        })
    }

    pub async fn get(&self) -> Result<Connection> {
        while let Some(connection) = self.pop() {
            if !connection.client.is_closed() {
                return Ok(connection);
            }
        }
        let mut connection = self.connect(None).await?;
        connection.adapt(self.isolation).await?;
        Ok(connection)
    }

    /// Takes back a connection that has no open transaction.
    pub fn put(&self, connection: Connection) {
        (self.spare.lock().expect("no holder panics")).push(connection);
    }

    pub fn clear(&self) {
        self.spare.lock().expect("no holder panics").clear();
    }

    fn pop(&self) -> Option<Connection> {
        self.spare.lock().expect("no holder panics").pop()
    }

    pub async fn connect(
        &self,
        notifications: Option<UnboundedSender<Notification>>,
    ) -> Result<Connection> {
        let events = Events {
            notifications,
            ..Events::default()
        };
        let (client, driver) = self.config.open(&events).await?;
        let (driver, lost) = (AbortOnDropHandle::new(driver), CancellationToken::new());
        let tell = lost.clone().drop_guard();
        let task = tokio::spawn(async move {
            _ = driver.await;
            drop(tell);
        });
        Ok(Connection {
            client: Arc::new(client),
            lost,
            is_strict: false,
            is_serializable: false,
            ended: events.ended,
            begin: self.isolation.map_or("begin", Isolation::begin).to_owned(),
            backend: AtomicI32::new(0),
            response_timeout: self.response_timeout,
            task: Some(AbortOnDropHandle::new(task)),
        })
    }
}

pub(super) struct Connection {
    pub client: Arc<Client>,
    /// Cancelled when the socket closes.
    pub lost: CancellationToken,
    pub response_timeout: Duration,
    /// The statements that start a handler's transaction.
    pub begin: String,
    /// Whether that transaction is SERIALIZABLE.
    pub is_serializable: bool,
    /// A statement outside a transaction would not run at READ COMMITTED.
    is_strict: bool,
    ended: Arc<OnceLock<tokio_postgres::Error>>,
    /// The server process of the open transaction. Behind a pooler it differs from one to the next.
    backend: AtomicI32,
    task: Option<AbortOnDropHandle<()>>,
}

impl Connection {
    /// Learns what the server allows, and which isolation level it uses by default.
    async fn adapt(&mut self, chosen: Option<Isolation>) -> Result<()> {
        let level = "select current_setting('default_transaction_isolation')";
        let trial = format!("begin; {WATCH_CLIENT}");
        let (level, tried, ended) = tokio::join!(
            biased;
            self.fetch(level, &[]),
            self.execute(&trial),
            self.execute("rollback"),
        );
        let level: String = level?[0].get(0, &Type::TEXT)?;
        self.is_strict = level != "read committed";
        self.is_serializable =
            chosen.map_or(level == "serializable", |it| it == Isolation::Serializable);
        match tried {
            Ok(()) => self.begin += &format!("; {WATCH_CLIENT}"),
            // Servers on Windows, and 14 on any system but Linux, refuse the setting.
            Err(error) if error.sqlstate() == Some("22023") => {}
            Err(error) => return Err(error),
        }
        ended
    }

    /// Sends as soon as it is first polled, so statements that are joined share a round trip.
    pub async fn execute(&self, sql: &str) -> Result<()> {
        (self.in_time(async { Ok(self.client.batch_execute(sql).await?) })).await
    }

    pub async fn in_time<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        match in_time(self.response_timeout, call).await {
            // The driver says only that the connection is closed.
            Err(error) if error.kind() == ErrorKind::Connection => {
                Err((self.farewell().filter(Error::is_transient)).unwrap_or(error))
            }
            outcome => outcome,
        }
    }

    /// The reason that the server gave for ending the connection.
    pub fn farewell(&self) -> Option<Error> {
        let reason = self.ended.get().filter(|error| error.code().is_some());
        reason.map(Error::from)
    }

    /// For a statement outside any handler's transaction.
    pub fn alone(&self) -> Alone<'_> {
        Alone(self)
    }

    /// Starts a transaction.
    pub async fn begin(&self) -> Result<()> {
        let sql = format!("{}; select pg_backend_pid()", self.begin);
        let answers = self.in_time(async { Ok(self.client.simple_query(&sql).await?) });
        for answer in answers.await? {
            if let SimpleQueryMessage::Row(row) = answer {
                let backend = row.get(0).and_then(|pid| pid.parse().ok());
                self.backend.store(backend.unwrap_or(0), Relaxed);
            }
        }
        Ok(())
    }

    /// Ends the statements that a failed handler left running.
    ///
    /// The driver's cancel request returns before the server has acted on it, and so could hit the
    /// next message's statement. `pg_cancel_backend` has signalled by the time it returns.
    pub async fn interrupt(&self, pool: &Pool) -> Result<()> {
        let mut free = std::pin::pin!(self.execute(""));
        loop {
            match timeout(Duration::from_millis(100), &mut free).await {
                Ok(Err(error)) if error.sqlstate() == Some("57014") => return Ok(()),
                Ok(outcome) => return outcome,
                Err(_) => {}
            }
            let cancel = format!("select pg_cancel_backend({})", self.backend.load(Relaxed));
            let cancelled = async {
                let other = pool.get().await?;
                other.execute(&cancel).await?;
                pool.put(other);
                Ok::<_, Error>(())
            };
            // Dropping the connection ends the statement too.
            cancelled.await.map_err(|error| {
                Error::new(
                    ErrorKind::Connection,
                    format!("cannot cancel a handler's statement: {error}"),
                )
            })?;
        }
    }
}

impl Drop for Connection {
    /// Gives the driver a moment to say goodbye, or the server would log each close as a fault.
    fn drop(&mut self) {
        let unshared = Arc::strong_count(&self.client) == 1;
        if let (Some(task), true, Ok(runtime)) = (
            self.task.take(),
            unshared,
            tokio::runtime::Handle::try_current(),
        ) {
            runtime.spawn(timeout(Duration::from_millis(50), task));
        }
    }
}

impl Driver for &Connection {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.in_time((&*self.client).fetch(sql, params)).await
    }
}

/// Runs a statement in a transaction of its own, at READ COMMITTED.
pub(super) struct Alone<'a>(&'a Connection);

impl Driver for Alone<'_> {
    async fn fetch(self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        if !self.0.is_strict {
            return self.0.fetch(sql, params).await;
        }
        let call = ReadCommitted(&self.0.client).fetch(sql, params);
        self.0.in_time(call).await
    }
}

/// Gives up on a database that stays silent. The connection is then of no more use.
pub(super) async fn in_time<T>(
    limit: Duration,
    call: impl Future<Output = Result<T>>,
) -> Result<T> {
    timeout(limit, call).await.unwrap_or_else(|_| {
        let text = format!("the database did not answer within {limit:?}");
        Err(Error::new(ErrorKind::Connection, text))
    })
}
