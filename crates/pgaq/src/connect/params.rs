//! libpq's parameters, and the order in which their sources count.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use super::{ConnectError, service};

/// Looks up an environment variable.
pub(super) type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Each parameter that is understood, with the variable that supplies it.
const KNOWN: &[(&str, Option<&str>)] = &[
    ("application_name", Some("PGAPPNAME")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("client_encoding", None),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("dbname", Some("PGDATABASE")),
    ("fallback_application_name", None),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("keepalives", None),
    ("keepalives_count", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS")),
    ("options", Some("PGOPTIONS")),
    ("passfile", Some("PGPASSFILE")),
    ("password", Some("PGPASSWORD")),
    ("port", Some("PGPORT")),
    ("service", Some("PGSERVICE")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("sslpassword", None),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslsni", Some("PGSSLSNI")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("tcp_user_timeout", None),
    ("user", Some("PGUSER")),
];

/// Variables that ask for a check which is not made here. Ignoring one would weaken security.
const REFUSED: &[&str] = &["PGREQUIREAUTH", "PGREQUIREPEER"];

/// Parameters as text. Not `Debug`, because one is the password.
#[derive(Clone, Default)]
pub(super) struct Params {
    values: BTreeMap<&'static str, String>,
    home: Option<PathBuf>,
}

impl Params {
    pub fn set(&mut self, key: &str, value: impl Into<String>) -> Result<(), ConnectError> {
        // The older spelling of two of the modes.
        if key == "requiressl" {
            let required = value.into().starts_with('1');
            return self.set("sslmode", if required { "require" } else { "prefer" });
        }
        let Some((key, _)) = KNOWN.iter().find(|(known, _)| *known == key) else {
            let problem = format!("the parameter {key:?} is not supported");
            return Err(ConnectError::settings(problem));
        };
        self.values.insert(key, value.into());
        Ok(())
    }

    /// Fills the gaps from the service file, and then from the environment.
    pub fn complete(&mut self, env: Env<'_>) -> Result<(), ConnectError> {
        let mode_variable = env("PGSSLMODE");
        let env = |name: &str| env(name).filter(|value| !value.is_empty());
        if let Some(name) = REFUSED.iter().find(|name| env(name).is_some()) {
            return Err(ConnectError::settings(format!("{name} is not supported")));
        }
        self.home = env("HOME").map(PathBuf::from);
        if let Some(name) = self.get("service").map(String::from).or(env("PGSERVICE")) {
            let files = [
                (env("PGSERVICEFILE").map(PathBuf::from)).or(self.in_home(".pg_service.conf")),
                env("PGSYSCONFDIR").map(|dir| PathBuf::from(dir).join("pg_service.conf")),
            ];
            for (key, value) in service::find(&name, files.into_iter().flatten())?.values {
                self.values.entry(key).or_insert(value);
            }
        }
        for (key, variable) in KNOWN {
            if let Some(value) = variable.and_then(env) {
                self.values.entry(key).or_insert(value);
            }
        }
        // Most likely a script's unset variable. The default in its place would allow plaintext.
        if (self.values.get("sslmode").or(mode_variable.as_ref())).is_some_and(String::is_empty) {
            return Err(ConnectError::settings("sslmode is empty; name a mode"));
        }
        if env("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
            self.values.entry("sslmode").or_insert("require".into());
        }
        Ok(())
    }

    /// An empty value means the default, as in libpq.
    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.values.get(key)?;
        (!value.is_empty()).then_some(value)
    }

    pub fn number<T: FromStr>(&self, key: &str, default: T) -> Result<T, ConnectError> {
        self.get(key).map_or(Ok(default), |text| {
            let problem = || format!("{key} must be a whole number, not {text:?}");
            (text.trim().parse()).map_err(|_| ConnectError::settings(problem()))
        })
    }

    pub fn choice<T: Copy>(
        &self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, ConnectError> {
        let Some(text) = self.get(key) else {
            return Ok(None);
        };
        if let Some((_, choice)) = choices.iter().find(|(name, _)| *name == text) {
            return Ok(Some(*choice));
        }
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let problem = format!("{key} must be one of {}, not {text:?}", names.join(", "));
        Err(ConnectError::settings(problem))
    }

    /// The file that `key` names, or else its usual place in the home directory.
    pub fn file(&self, key: &str, usual: &str) -> Option<PathBuf> {
        self.get(key).map(PathBuf::from).or(self.in_home(usual))
    }

    pub fn in_home(&self, name: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(name))
    }
}
