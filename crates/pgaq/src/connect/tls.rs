//! libpq's TLS parameters: when to use TLS, and how much of a certificate to check.

use openssl::ssl::SslVersion;
use tokio_postgres::config::{SslMode, SslNegotiation};

use super::ConnectError;
use super::certificates::Files;
use super::handshake::{Connector, Trust};
use super::params::Params;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: &[(&str, Mode)] = &[
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

/// Oldest first.
const VERSIONS: [(&str, SslVersion); 4] = [
    ("TLSv1", SslVersion::TLS1),
    ("TLSv1.1", SslVersion::TLS1_1),
    ("TLSv1.2", SslVersion::TLS1_2),
    ("TLSv1.3", SslVersion::TLS1_3),
];

#[derive(Clone)]
pub(super) struct Tls {
    mode: Mode,
    pub negotiation: SslNegotiation,
    system_roots: bool,
    sni: bool,
    oldest: SslVersion,
    newest: Option<SslVersion>,
    files: Files,
}

impl Tls {
    pub fn new(params: &Params) -> Result<Self, ConnectError> {
        let system_roots = params.get("sslrootcert") == Some("system");
        let mode = match (params.choice("sslmode", MODES)?, system_roots) {
            (None, false) => Mode::Prefer,
            (Some(mode), false) => mode,
            (None | Some(Mode::VerifyFull), true) => Mode::VerifyFull,
            // Anybody can get a certificate for some name from a public authority.
            (Some(_), true) => {
                let problem = "sslrootcert=system needs sslmode=verify-full";
                return Err(ConnectError::settings(problem));
            }
        };
        let (oldest, newest) = versions(params)?;
        Ok(Self {
            mode,
            negotiation: negotiation(params, mode)?,
            system_roots,
            sni: params.number("sslsni", 1)? != 0,
            oldest,
            newest,
            files: Files::new(params)?,
        })
    }

    /// The same settings for a Unix socket, where PostgreSQL has no TLS.
    pub fn disabled(&self) -> Self {
        Self {
            mode: Mode::Disable,
            ..self.clone()
        }
    }

    /// How to connect, and how to try again if the server refuses that.
    pub fn attempts(&self) -> (SslMode, Option<SslMode>) {
        match self.mode {
            Mode::Disable => (SslMode::Disable, None),
            Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            _ => (SslMode::Require, None),
        }
    }

    /// Reads the files anew, so a renewed certificate needs no restart.
    pub fn connector(&self) -> Result<Connector, ConnectError> {
        let (trust, identity) = match self.mode {
            Mode::Disable => (Trust::Anyone, None),
            _ => (self.trust()?, self.files.identity()?),
        };
        Ok(Connector {
            trust,
            identity,
            check_name: self.mode == Mode::VerifyFull,
            sni: self.sni,
            oldest: self.oldest,
            newest: self.newest,
        })
    }

    /// As in libpq, a root file that exists is used in every mode.
    fn trust(&self) -> Result<Trust, ConnectError> {
        let needs_roots = self.mode >= Mode::VerifyCa && !self.system_roots;
        Ok(match self.files.roots(needs_roots)? {
            Some(roots) => Trust::Roots(roots),
            None if self.system_roots => Trust::System,
            None => Trust::Anyone,
        })
    }
}

fn negotiation(params: &Params, mode: Mode) -> Result<SslNegotiation, ConnectError> {
    let choices = [
        ("postgres", SslNegotiation::Postgres),
        ("direct", SslNegotiation::Direct),
    ];
    match params.choice("sslnegotiation", &choices)? {
        // A server that does not know direct TLS would else get the login in plaintext.
        Some(SslNegotiation::Direct) if mode < Mode::Require => Err(ConnectError::settings(
            "sslnegotiation=direct needs sslmode=require, verify-ca or verify-full",
        )),
        choice => Ok(choice.unwrap_or(SslNegotiation::Postgres)),
    }
}

/// The oldest and the newest version of TLS that are allowed.
fn versions(params: &Params) -> Result<(SslVersion, Option<SslVersion>), ConnectError> {
    let rank = |key: &str, text: &str| {
        let found = (VERSIONS.iter()).position(|(name, _)| name.eq_ignore_ascii_case(text));
        let problem = || format!("{key} must be from TLSv1 to TLSv1.3, not {text:?}");
        found.ok_or_else(|| ConnectError::settings(problem()))
    };
    let (min, max) = ("ssl_min_protocol_version", "ssl_max_protocol_version");
    let oldest = rank(min, params.get(min).unwrap_or("TLSv1.2"))?;
    let newest = params.get(max).map(|text| rank(max, text)).transpose()?;
    if newest.is_some_and(|newest| newest < oldest) {
        return Err(ConnectError::settings(format!("{max} is below {min}")));
    }
    Ok((VERSIONS[oldest].1, newest.map(|newest| VERSIONS[newest].1)))
}
