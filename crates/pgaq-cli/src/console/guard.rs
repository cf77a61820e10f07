//! Who may ask: the console's own host names, and its token.

use std::net::{IpAddr, SocketAddr};

use anyhow::ensure;
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, COOKIE};
use axum::http::uri::Authority;
use subtle::ConstantTimeEq;

use super::options::Options;
use super::sessions::Sessions;

const SHORTEST_TOKEN: usize = 16;
const COOKIE_RULES: &str = "Path=/; HttpOnly; SameSite=Lax";

pub struct Guard {
    address: IpAddr,
    names: Vec<String>,
    token: Option<String>,
    /// Browsers send a cookie to every port of a host, so it is named after the port, and holds a
    /// session's secret in place of the token.
    cookie: String,
    sessions: Sessions,
}

impl Guard {
    /// Refuses to go beyond loopback without a token, and a token that is easy to guess.
    pub fn check_token(address: IpAddr, token: Option<&str>) -> anyhow::Result<()> {
        ensure!(
            token.is_some() || address.is_loopback(),
            "{address} is not a loopback address, so the console needs a token: set PGAQ_TOKEN or pass --token"
        );
        ensure!(
            token.is_none_or(|token| token.trim().len() >= SHORTEST_TOKEN
                && token.trim().bytes().all(|byte| byte.is_ascii_graphic())),
            "the token must be {SHORTEST_TOKEN} or more ASCII characters without spaces: `openssl rand -hex 16` makes one"
        );
        Ok(())
    }

    pub fn new(address: SocketAddr, listen: &str, options: &Options) -> Self {
        let names = options
            .allow_host
            .iter()
            .map(String::as_str)
            .chain([listen, "localhost"]);
        Self {
            address: address.ip(),
            names: names.filter_map(host_of).collect(),
            token: options
                .token
                .as_deref()
                .map(|token| token.trim().to_owned()),
            cookie: format!("pgaq_{}=", address.port()),
            sessions: Sessions::default(),
        }
    }

    /// A foreign name that resolves to this machine is how a web page would reach a loopback
    /// server. The port is not compared, so that tunnels work.
    pub fn is_own_host(&self, authority: &str) -> bool {
        host_of(authority).is_some_and(|host| {
            let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
            self.names.contains(&host)
                || address.is_ok_and(|ip| {
                    ip.is_loopback() || ip == self.address || self.address.is_unspecified()
                })
        })
    }

    pub fn is_token(&self, offered: &str) -> bool {
        self.token
            .as_deref()
            .is_some_and(|token| same(token, offered.trim()))
    }

    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let bearer = text(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        self.token.is_none()
            || bearer.is_some_and(|(scheme, token)| {
                scheme.eq_ignore_ascii_case("bearer") && self.is_token(token)
            })
            || self
                .secrets(headers)
                .any(|secret| self.sessions.has(secret))
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// Begins a session, and gives its cookie.
    pub fn sign_in(&self) -> String {
        format!("{}{}; {COOKIE_RULES}", self.cookie, self.sessions.open())
    }

    /// Ends a request's session, and gives the cookie that makes its browser forget it.
    pub fn sign_out(&self, headers: &HeaderMap) -> String {
        (self.secrets(headers)).for_each(|secret| self.sessions.close(secret));
        format!("{}; {COOKIE_RULES}; Max-Age=0", self.cookie)
    }

    fn secrets<'a>(&self, headers: &'a HeaderMap) -> impl Iterator<Item = &'a [u8]> {
        let cookies = (headers.get_all(COOKIE).iter())
            .flat_map(|value| value.as_bytes().split(|byte| *byte == b';'));
        cookies.filter_map(|cookie| cookie.trim_ascii().strip_prefix(self.cookie.as_bytes()))
    }
}

fn host_of(authority: &str) -> Option<String> {
    let parsed: Authority = authority
        .trim()
        .parse()
        .ok()
        .filter(|_| !authority.contains('@'))?;
    Some(parsed.host().to_ascii_lowercase())
}

fn same(secret: &str, offered: &str) -> bool {
    secret.as_bytes().ct_eq(offered.as_bytes()).into()
}

/// A header that is present but not text matches nothing.
pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}
