use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio_postgres::config::{ChannelBinding, LoadBalanceHosts};

use super::dial::Wanted;
use super::host::Host;
use super::params::Params;
use super::tls::Tls;
use super::{ConnectError, parse, passfile};

/// Where a database is and how to log in. Cheap to clone; never shows its password.
#[derive(Clone)]
pub struct Config(pub(super) Arc<Settings>);

#[derive(Clone)]
pub(super) struct Settings {
    params: Params,
    user: String,
    dbname: String,
    /// The password in `params` was given for another user, so the password file comes first.
    borrowed_password: bool,
    pub hosts: Vec<Host>,
    pub wanted: Wanted,
    pub tls: Tls,
    /// Whatever is the same for every host.
    pub driver: tokio_postgres::Config,
}

impl Config {
    /// Reads a URL or `key=value` pairs. The service file, the `PG*` variables and `.pgpass` fill
    /// the gaps.
    pub fn from_url(url: &str) -> Result<Self, ConnectError> {
        Self::from_url_and_env(url, |name| match name {
            // Where the variable is unset, as under systemd, psql still finds the user's files.
            "HOME" => std::env::home_dir()?.into_os_string().into_string().ok(),
            _ => std::env::var(name).ok(),
        })
    }

    /// Connects where psql would with no arguments.
    pub fn from_env() -> Result<Self, ConnectError> {
        Self::from_url("")
    }

    /// As [`from_url`](Self::from_url), with `env` in place of the process's environment.
    pub fn from_url_and_env(
        url: &str,
        env: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ConnectError> {
        let mut params = parse::connection_string(url)?;
        params.complete(&env)?;
        Settings::new(params).map(|settings| Self(Arc::new(settings)))
    }

    /// Whether a `PG*` variable picks a server, a database or a user.
    pub fn env_names_a_database() -> bool {
        ["HOST", "HOSTADDR", "PORT", "DATABASE", "USER", "SERVICE"]
            .iter()
            .any(|name| std::env::var_os(format!("PG{name}")).is_some_and(|v| !v.is_empty()))
    }

    /// A copy with one libpq parameter changed.
    pub fn with(&self, key: &str, value: &str) -> Result<Self, ConnectError> {
        let mut params = self.0.params.clone();
        params.set("dbname", &self.0.dbname)?;
        params.set(key, value)?;
        let mut settings = Settings::new(params)?;
        settings.borrowed_password =
            key != "password" && (self.0.borrowed_password || settings.user != self.0.user);
        Ok(Self(Arc::new(settings)))
    }

    /// The same database under another login, whose password is looked up in `.pgpass` first.
    pub fn user(&self, name: impl AsRef<str>) -> Self {
        (self.with("user", name.as_ref())).expect("any text is a user name")
    }

    /// A copy that `pg_stat_activity` shows under `name`, unless the user chose a name.
    pub fn application_name(&self, name: impl AsRef<str>) -> Self {
        (self.with("fallback_application_name", name.as_ref())).expect("any text is a name")
    }
}

impl Settings {
    fn new(params: Params) -> Result<Self, ConnectError> {
        let user = match params.get("user") {
            Some(user) => user.to_owned(),
            None => whoami::username().map_err(|error| {
                ConnectError::settings(format!("name a user; this process has none: {error}"))
            })?,
        };
        let dbname = params.get("dbname").unwrap_or(&user).to_owned();
        let hosts = Host::list(&params)?;
        let mut driver = driver(&params)?;
        let tls = Tls::new(&params)?;
        (driver.user(&user).dbname(&dbname)).ssl_negotiation(tls.negotiation);
        Ok(Self {
            wanted: Wanted::new(&params, hosts.len())?,
            tls,
            borrowed_password: false,
            params,
            user,
            dbname,
            hosts,
            driver,
        })
    }

    pub fn password(&self, host: &Host) -> Option<String> {
        let given = self.params.get("password").map(String::from);
        if given.is_some() && !self.borrowed_password {
            return given;
        }
        let port = host.port.to_string();
        let wanted = [host.name_in_passfile(), &port, &self.dbname, &self.user];
        (self.params.file("passfile", ".pgpass"))
            .and_then(|file| passfile::lookup(&file, wanted))
            .or(given)
    }
}

/// libpq waits for ever by default. A queue's consumer must notice a dead peer, so these
/// defaults give up on one in half a minute. Zero or less brings back the system's default.
fn driver(params: &Params) -> Result<tokio_postgres::Config, ConnectError> {
    let positive = |key, default: i64| -> Result<_, ConnectError> {
        let number = params.number(key, default)?;
        Ok((number > 0).then(|| u32::try_from(number).unwrap_or(u32::MAX)))
    };
    let mut driver = tokio_postgres::Config::new();
    if let Some(seconds) = positive("connect_timeout", 10)? {
        driver.connect_timeout(Duration::from_secs(seconds.into()));
    }
    if let Some(milliseconds) = positive("tcp_user_timeout", 30_000)? {
        driver.tcp_user_timeout(Duration::from_millis(milliseconds.into()));
    }
    driver.keepalives(params.number("keepalives", 1)? != 0);
    if let Some(seconds) = positive("keepalives_idle", 15)? {
        driver.keepalives_idle(Duration::from_secs(seconds.into()));
    }
    if let Some(seconds) = positive("keepalives_interval", 5)? {
        driver.keepalives_interval(Duration::from_secs(seconds.into()));
    }
    if let Some(count) = positive("keepalives_count", 3)? {
        driver.keepalives_retries(count);
    }
    if let Some(options) = params.get("options") {
        driver.options(options);
    }
    let name = (params.get("application_name")).or(params.get("fallback_application_name"));
    driver.application_name(name.unwrap_or("pgaq"));

    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    if let Some(binding) = params.choice("channel_binding", &bindings)? {
        driver.channel_binding(binding);
    }
    let orders = [
        ("disable", LoadBalanceHosts::Disable),
        ("random", LoadBalanceHosts::Random),
    ];
    if let Some(order) = params.choice("load_balance_hosts", &orders)? {
        driver.load_balance_hosts(order);
    }
    params.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
    Ok(driver)
}

impl std::str::FromStr for Config {
    type Err = ConnectError;

    fn from_str(url: &str) -> Result<Self, ConnectError> {
        Self::from_url(url)
    }
}

/// `user@host:port/database`, for messages.
impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.0.hosts.iter().map(Host::to_string).collect();
        write!(f, "{}@{}/{}", self.0.user, hosts.join(","), self.0.dbname)
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Config({self})")
    }
}
