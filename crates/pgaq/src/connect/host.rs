use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::{fmt, io};

use super::ConnectError;
use super::params::Params;

/// Where builds of PostgreSQL put their socket: Linux distributions, then the rest.
const SOCKET_DIRS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// One server to try.
#[derive(Clone)]
pub(super) struct Host {
    /// A host name, or the directory of a socket. `None` is the default socket.
    name: Option<String>,
    /// Spares the look-up of `name`, which then serves only to check the certificate.
    pub address: Option<IpAddr>,
    pub port: u16,
}

impl Host {
    /// Pairs up the lists `host`, `hostaddr` and `port`. Gives at least one host.
    pub fn list(params: &Params) -> Result<Vec<Self>, ConnectError> {
        let list = |key| -> Vec<&str> {
            let items = params.get(key).into_iter().flat_map(|text| text.split(','));
            items.map(str::trim).collect()
        };
        let (names, addresses, mut ports) = (list("host"), list("hostaddr"), list("port"));
        let count = names.len().max(addresses.len()).max(1);
        if let [port] = ports[..] {
            ports = vec![port; count];
        }
        let lists = [&names, &addresses, &ports];
        if lists.iter().any(|l| !l.is_empty() && l.len() != count) {
            return Err(ConnectError::settings(
                "the lists host, hostaddr and port differ in length",
            ));
        }
        let host = |index: usize| {
            let [name, address, port] =
                lists.map(|list| list.get(index).copied().filter(|item| !item.is_empty()));
            Ok(Self {
                name: name.or(address).map(String::from),
                address: (address.map(str::parse).transpose())
                    .map_err(|_| ConnectError::settings("hostaddr must be an IP address"))?,
                port: (port.map_or(Some(5432), |port| port.parse().ok()))
                    .filter(|port| *port != 0)
                    .ok_or_else(|| ConnectError::settings("a port must be from 1 to 65535"))?,
            })
        };
        (0..count).map(host).collect()
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_else(|| {
            let has_socket = |dir: &&str| Path::new(&self.socket_in(dir)).exists();
            (SOCKET_DIRS.into_iter().find(has_socket))
                .or(SOCKET_DIRS.into_iter().find(|dir| Path::new(dir).is_dir()))
                .unwrap_or("localhost")
        })
    }

    pub fn name_in_passfile(&self) -> &str {
        match self.name() {
            dir if SOCKET_DIRS.contains(&dir) => "localhost",
            name => name,
        }
    }

    /// One copy for each address of its name, so that each is tried with a timeout of its own.
    pub async fn resolve(&self) -> io::Result<Vec<Self>> {
        if self.address.is_some() || self.is_socket() {
            return Ok(vec![self.clone()]);
        }
        let found = tokio::net::lookup_host((self.name(), self.port)).await?;
        let at = |found: SocketAddr| Self {
            address: Some(found.ip()),
            ..self.clone()
        };
        Ok(found.map(at).collect())
    }

    pub fn is_socket(&self) -> bool {
        self.address.is_none() && self.name().starts_with('/')
    }

    fn socket_in(&self, dir: &str) -> String {
        format!("{dir}/.s.PGSQL.{}", self.port)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            dir if self.is_socket() => f.write_str(&self.socket_in(dir)),
            v6 if v6.contains(':') => write!(f, "[{v6}]:{}", self.port),
            name => write!(f, "{name}:{}", self.port),
        }
    }
}
