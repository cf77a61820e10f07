//! The TLS handshake. It is OpenSSL's, as psql's is, so the two accept the same certificates.

use std::convert::Infallible;
use std::error::Error;
use std::sync::{Arc, LazyLock, OnceLock};
use std::{fmt, io};

use futures_util::future::BoxFuture;
use openssl::error::ErrorStack;
use openssl::nid::Nid;
use openssl::ssl::{
    self, ConnectConfiguration, ErrorCode, SslConnector, SslMethod, SslVerifyMode, SslVersion,
};
use openssl::x509::{X509Ref, X509StoreContextRef, X509VerifyResult};
use postgres_openssl::{TlsConnector, TlsStream};
use tokio_postgres::Socket;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};

use super::certificates::{Identity, Roots};

type BoxError = Box<dyn Error + Send + Sync>;

// OpenSSL's codes, for which its bindings have no names.
const X509_V_ERR_HOSTNAME_MISMATCH: i32 = 62;
const X509_V_ERR_IP_ADDRESS_MISMATCH: i32 = 64;
const SSL_R_UNEXPECTED_EOF_WHILE_READING: i32 = 294;

/// Making one reads all the system's roots, so a process makes one, when a server first offers TLS.
static CONTEXT: LazyLock<Result<SslConnector, ErrorStack>> = LazyLock::new(|| {
    let mut builder = SslConnector::builder(SslMethod::tls_client())?;
    postgres_openssl::set_postgresql_alpn(&mut builder)?;
    Ok(builder.build())
});

/// Whose signature a server's certificate needs.
#[derive(Clone)]
pub(super) enum Trust {
    Anyone,
    System,
    Roots(Roots),
}

/// All that one handshake needs but the server's name.
#[derive(Clone)]
pub(super) struct Connector {
    pub trust: Trust,
    pub identity: Option<Identity>,
    pub check_name: bool,
    pub sni: bool,
    pub oldest: SslVersion,
    pub newest: Option<SslVersion>,
}

/// The driver asks for one before it knows whether there will be TLS, so it is cheap until used.
pub(super) struct Handshake {
    connector: Connector,
    name: String,
}

/// The server answered, and the two sides could not agree on TLS.
#[derive(Debug)]
pub(super) struct Disagreement(String);

impl MakeTlsConnect<Socket> for Connector {
    type Stream = TlsStream<Socket>;
    type TlsConnect = Handshake;
    type Error = Infallible;

    fn make_tls_connect(&mut self, name: &str) -> Result<Handshake, Infallible> {
        let (connector, name) = (self.clone(), name.to_owned());
        Ok(Handshake { connector, name })
    }
}

impl TlsConnect<Socket> for Handshake {
    type Stream = TlsStream<Socket>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Stream, BoxError>>;

    fn connect(self, socket: Socket) -> Self::Future {
        Box::pin(async move {
            let (name, fault) = (self.name.clone(), Arc::new(OnceLock::new()));
            let connector = TlsConnector::new(self.configure(fault.clone())?, &name);
            let outcome = connector.connect(socket).await;
            outcome.map_err(|error| explain(error, fault.get(), &name))
        })
    }
}

impl Handshake {
    /// What is wrong with the server's certificate, if anything, is left in `fault`.
    fn configure(
        self,
        fault: Arc<OnceLock<X509VerifyResult>>,
    ) -> Result<ConnectConfiguration, ErrorStack> {
        let Self { connector, name } = self;
        let mut ssl = CONTEXT.as_ref().map_err(Clone::clone)?.configure()?;
        ssl.set_use_server_name_indication(connector.sni);
        ssl.set_verify_hostname(connector.check_name);
        ssl.set_min_proto_version(Some(connector.oldest))?;
        ssl.set_max_proto_version(connector.newest)?;
        if let Some(identity) = connector.identity {
            ssl.set_certificate(&identity.certificate)?;
            ssl.set_private_key(&identity.key)?;
            for certificate in identity.chain {
                ssl.add_chain_cert(certificate)?;
            }
        }
        match connector.trust {
            Trust::Anyone => {
                ssl.set_verify(SslVerifyMode::NONE);
                return Ok(ssl);
            }
            Trust::System => {}
            Trust::Roots(roots) => ssl.set_verify_cert_store(roots.store()?)?,
        }
        ssl.set_verify_callback(SslVerifyMode::PEER, move |passed, check| {
            let passed = passed || passes_in_libpq(check, &name);
            if !passed {
                _ = fault.set(check.error());
            }
            passed
        });
        Ok(ssl)
    }
}

/// OpenSSL looks for an IP address among a certificate's addresses only. libpq also looks among
/// its names.
fn passes_in_libpq(check: &X509StoreContextRef, address: &str) -> bool {
    check.error().as_raw() == X509_V_ERR_IP_ADDRESS_MISMATCH
        && (check.current_cert()).is_some_and(|certificate| is_named(certificate, address))
}

fn is_named(certificate: &X509Ref, address: &str) -> bool {
    let names = Vec::from_iter(certificate.subject_alt_names().into_iter().flatten());
    let common_name = (certificate
        .subject_name()
        .entries_by_nid(Nid::COMMONNAME)
        .next())
    .filter(|_| names.iter().all(|name| name.ipaddress().is_none()));
    names.iter().any(|name| name.dnsname() == Some(address))
        || common_name.is_some_and(|name| name.data().as_slice() == address.as_bytes())
}

/// A broken connection becomes an I/O error, since trying again may help.
fn explain(error: BoxError, fault: Option<&X509VerifyResult>, name: &str) -> BoxError {
    let cause = error
        .source()
        .and_then(|cause| cause.downcast_ref::<ssl::Error>());
    let text = match (fault, cause) {
        (Some(fault), _) => match fault.as_raw() {
            X509_V_ERR_HOSTNAME_MISMATCH | X509_V_ERR_IP_ADDRESS_MISMATCH => {
                format!("invalid peer certificate: it is not valid for name {name:?}")
            }
            _ => format!("invalid peer certificate: {fault}"),
        },
        (None, Some(cause)) if is_broken(cause) => {
            let text = "the connection broke during the TLS handshake";
            return io::Error::new(io::ErrorKind::ConnectionAborted, text).into();
        }
        (None, _) => {
            let reason = cause.and_then(|cause| cause.ssl_error()?.errors().first()?.reason());
            let reason = reason.map_or_else(|| error.to_string(), String::from);
            format!("the TLS handshake failed: {reason}")
        }
    };
    Disagreement(text).into()
}

/// Whether the connection ended, with no word from the other side on why.
pub(super) fn is_broken(error: &ssl::Error) -> bool {
    let mut reasons = error.ssl_error().into_iter().flat_map(ErrorStack::errors);
    error.code() != ErrorCode::SSL
        || reasons.any(|reason| reason.reason_code() == SSL_R_UNEXPECTED_EOF_WHILE_READING)
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for Disagreement {}
