//! Tries each host until one suits.

use std::future::poll_fn;
use std::sync::{Arc, OnceLock};

use rand::seq::SliceRandom;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinHandle;
use tokio_postgres::config::{LoadBalanceHosts, SslMode};
use tokio_postgres::{AsyncMessage, CancelToken, Client, Notification};

use super::error::Failure;
use super::handshake::Connector;
use super::host::Host;
use super::params::Params;
use super::tls::Tls;
use super::{Config, ConnectError};

/// A client, and the task that drives its socket.
pub(super) type Session = (Client, JoinHandle<()>);

/// Where a connection reports what the server sends unasked.
#[derive(Clone, Default)]
pub(crate) struct Events {
    pub notifications: Option<UnboundedSender<Notification>>,
    /// Why the connection ended, unless a running statement was told.
    pub ended: Arc<OnceLock<tokio_postgres::Error>>,
}

impl Config {
    /// Opens a connection, which a task of its own drives until the client is dropped.
    pub async fn connect(&self) -> Result<Client, ConnectError> {
        Ok(self.open(&Events::default()).await?.0)
    }

    /// Opens a connection for `LISTEN`. The channel closes when the connection does.
    pub async fn listen(&self) -> Result<(Client, UnboundedReceiver<Notification>), ConnectError> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let events = Events {
            notifications: Some(sender),
            ..Events::default()
        };
        Ok((self.open(&events).await?.0, receiver))
    }

    /// Asks the server to cancel the statement running on a connection made from this `Config`.
    pub async fn cancel(&self, token: &CancelToken) -> Result<(), ConnectError> {
        // The token does not say which host it is from, and any but a socket may have TLS.
        let hosts = &self.0.hosts;
        let host = hosts.iter().find(|host| !host.is_socket());
        let connector = self.tls_for(host.unwrap_or(&hosts[0])).connector()?;
        (self.in_time(async { Ok(token.cancel_query(connector).await?) }))
            .await
            .map_err(|failure| ConnectError::hosts(vec![(self.to_string(), failure)]))
    }

    pub(crate) async fn open(&self, events: &Events) -> Result<Session, ConnectError> {
        let hosts = self.in_order(self.0.hosts.clone());
        let rounds = match self.0.wanted {
            Wanted::PreferStandby => vec![Wanted::Standby, Wanted::Any],
            wanted => vec![wanted],
        };
        let mut failures = Vec::new();
        for wanted in rounds {
            failures.clear();
            for host in &hosts {
                if let Some(session) = self.try_host(host, wanted, events, &mut failures).await? {
                    return Ok(session);
                }
            }
        }
        Err(ConnectError::hosts(failures))
    }

    /// Tries each address of a host, and adds to `failures` why each gave no session.
    async fn try_host(
        &self,
        host: &Host,
        wanted: Wanted,
        events: &Events,
        failures: &mut Vec<(String, Failure)>,
    ) -> Result<Option<Session>, ConnectError> {
        let lookup = async { host.resolve().await.map_err(Failure::Lookup) };
        let addresses = match self.in_time(lookup).await {
            Ok(addresses) => self.in_order(addresses),
            Err(failure) => {
                failures.push((host.to_string(), failure));
                return Ok(None);
            }
        };
        for host in &addresses {
            let connector = self.tls_for(host).connector()?;
            let attempt = async {
                let session = self.log_in(host, connector, events).await?;
                wanted.check(&session.0).await?;
                Ok(session)
            };
            let place = match host.address {
                Some(address) if addresses.len() > 1 => format!("{host} ({address})"),
                _ => host.to_string(),
            };
            match self.in_time(attempt).await {
                Ok(session) => return Ok(Some(session)),
                Err(failure) => failures.push((place, failure)),
            }
        }
        Ok(None)
    }

    fn in_order(&self, mut hosts: Vec<Host>) -> Vec<Host> {
        if self.0.driver.get_load_balance_hosts() == LoadBalanceHosts::Random {
            hosts.shuffle(&mut rand::rng());
        }
        hosts
    }

    async fn log_in(
        &self,
        host: &Host,
        connector: Connector,
        events: &Events,
    ) -> Result<Session, Failure> {
        let mut driver = self.0.driver.clone();
        driver.host(host.name()).port(host.port);
        if let Some(address) = host.address {
            driver.hostaddr(address);
        }
        if let Some(password) = self.0.password(host) {
            driver.password(password);
        }
        let (first, second) = self.tls_for(host).attempts();
        let failure = match start(driver.ssl_mode(first), connector.clone(), events).await {
            Ok(session) => return Ok(session),
            Err(failure) => failure,
        };
        let Some(second) = second.filter(|_| failure.depends_on_tls()) else {
            return Err(failure);
        };
        match start(driver.ssl_mode(second), connector, events).await {
            Err(other) if other.depends_on_tls() => Err(failure),
            Ok(session) if second == SslMode::Disable && failure.is_handshake() => {
                tracing::warn!("connected to {host} without TLS, as sslmode allows: {failure}");
                Ok(session)
            }
            outcome => outcome,
        }
    }

    /// The driver's own timeout stops at the TCP handshake, which a hung server still completes.
    async fn in_time<T>(
        &self,
        attempt: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let Some(&limit) = self.0.driver.get_connect_timeout() else {
            return attempt.await;
        };
        (tokio::time::timeout(limit, attempt).await).unwrap_or(Err(Failure::TimedOut(limit)))
    }

    fn tls_for(&self, host: &Host) -> Tls {
        if host.is_socket() {
            self.0.tls.disabled()
        } else {
            self.0.tls.clone()
        }
    }
}

impl Failure {
    /// Whether turning TLS on or off might help: the handshake failed, or pg_hba.conf said no.
    /// A wrong password is not sent again in the clear.
    fn depends_on_tls(&self) -> bool {
        self.is_handshake() || self.code().is_some_and(|code| code.code() == "28000")
    }
}

async fn start(
    driver: &tokio_postgres::Config,
    connector: Connector,
    events: &Events,
) -> Result<Session, Failure> {
    let (client, mut connection) = driver.connect(connector).await?;
    let events = events.clone();
    let task = tokio::spawn(async move {
        while let Some(message) = poll_fn(|cx| connection.poll_message(cx)).await {
            match (message, &events.notifications) {
                (Ok(AsyncMessage::Notification(note)), Some(listener)) => _ = listener.send(note),
                // pgaq's own warnings are for the user.
                (Ok(AsyncMessage::Notice(notice)), _) if notice.code().code().starts_with("AQ") => {
                    tracing::warn!("{}", notice.message());
                }
                (Ok(AsyncMessage::Notice(notice)), _) => tracing::debug!("{notice}"),
                (Ok(_), _) => {}
                (Err(error), _) => {
                    tracing::debug!("connection lost: {error:?}");
                    _ = events.ended.set(error);
                    break;
                }
            }
        }
    });
    Ok((client, task))
}

/// `target_session_attrs`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

impl Wanted {
    /// Even a dequeue writes, so among several hosts the default is one that can.
    pub fn new(params: &Params, hosts: usize) -> Result<Self, ConnectError> {
        let choices = [
            ("any", Self::Any),
            ("read-write", Self::ReadWrite),
            ("read-only", Self::ReadOnly),
            ("primary", Self::Primary),
            ("standby", Self::Standby),
            ("prefer-standby", Self::PreferStandby),
        ];
        let default = if hosts > 1 {
            Self::ReadWrite
        } else {
            Self::Any
        };
        Ok((params.choice("target_session_attrs", &choices)?).unwrap_or(default))
    }

    async fn check(self, client: &Client) -> Result<(), Failure> {
        const READ_ONLY: &str = "select pg_catalog.current_setting('transaction_read_only')::bool";
        const STANDBY: &str = "select pg_catalog.pg_is_in_recovery()";
        let (question, answer, otherwise) = match self {
            Self::Any | Self::PreferStandby => return Ok(()),
            Self::ReadWrite => (READ_ONLY, false, "the server is read-only"),
            Self::ReadOnly => (READ_ONLY, true, "the server is not read-only"),
            Self::Primary => (STANDBY, false, "the server is a standby"),
            Self::Standby => (STANDBY, true, "the server is not a standby"),
        };
        let rows = client.query_typed(question, &[]).await?;
        if rows.iter().any(|row| row.get::<_, bool>(0) == answer) {
            Ok(())
        } else {
            Err(Failure::Unsuitable(otherwise))
        }
    }
}
