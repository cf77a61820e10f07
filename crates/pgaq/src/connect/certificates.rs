//! libpq's certificate files: whom the client trusts, and who it says it is.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use openssl::error::ErrorStack;
use openssl::pkey::{PKey, Private};
use openssl::ssl::SslFiletype;
use openssl::x509::store::{X509Lookup, X509Store, X509StoreBuilder};
use openssl::x509::verify::X509VerifyFlags;
use openssl::x509::{X509, X509Crl};

use super::ConnectError;
use super::params::Params;

/// Where the files are. Not `Debug`, because it holds the key's password.
#[derive(Clone)]
pub(super) struct Files {
    roots: Option<PathBuf>,
    crl: Option<PathBuf>,
    crl_dir: Option<PathBuf>,
    usual_crl: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
    key_password: String,
}

/// The client's certificate, those that lead from it to a root, and its key.
#[derive(Clone)]
pub(super) struct Identity {
    pub certificate: X509,
    pub chain: Vec<X509>,
    pub key: PKey<Private>,
}

/// The authorities that a server's certificate may lead to, and where they list revoked ones.
#[derive(Clone)]
pub(super) struct Roots {
    certificates: Vec<X509>,
    crl: Option<PathBuf>,
    crl_dir: Option<PathBuf>,
}

impl Roots {
    pub fn store(self) -> Result<X509Store, ErrorStack> {
        let mut store = X509StoreBuilder::new()?;
        for certificate in self.certificates {
            store.add_cert(certificate)?;
        }
        if let Some(file) = &self.crl {
            (store.add_lookup(X509Lookup::file())?).load_crl_file(file, SslFiletype::PEM)?;
        }
        if let Some(dir) = &self.crl_dir {
            let lookup = store.add_lookup(X509Lookup::hash_dir())?;
            lookup.add_dir(&dir.to_string_lossy(), SslFiletype::PEM)?;
        }
        if self.crl.is_some() || self.crl_dir.is_some() {
            store.set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL)?;
        }
        Ok(store.build())
    }
}

impl Files {
    pub fn new(params: &Params) -> Result<Self, ConnectError> {
        // Not "require": the driver cannot tell whether the server asked for the certificate.
        let sends = params.choice("sslcertmode", &[("disable", false), ("allow", true)])?;
        let roots = params.file("sslrootcert", ".postgresql/root.crt");
        let certificate = params.file("sslcert", ".postgresql/postgresql.crt");
        Ok(Self {
            roots: roots.filter(|file| file.as_os_str() != "system"),
            crl: params.get("sslcrl").map(PathBuf::from),
            crl_dir: params.get("sslcrldir").map(PathBuf::from),
            usual_crl: params.in_home(".postgresql/root.crl"),
            certificate: certificate.filter(|_| sends != Some(false)),
            key: params.file("sslkey", ".postgresql/postgresql.key"),
            key_password: params.get("sslpassword").unwrap_or_default().to_owned(),
        })
    }

    /// The authorities of the root file with their revocation lists, if there is such a file.
    pub fn roots(&self, needed: bool) -> Result<Option<Roots>, ConnectError> {
        let Some(file) = present(&self.roots) else {
            if needed {
                let file = self.roots.as_deref().unwrap_or(Path::new("root.crt"));
                let problem =
                    r#"no such root certificate file; set sslrootcert to one, or to "system""#;
                return Err(bad_file(file, problem));
            }
            if self.names_a_crl() {
                let problem = "sslcrl and sslcrldir need sslrootcert to name a file";
                return Err(ConnectError::settings(problem));
            }
            return Ok(None);
        };
        let usual_crl = present(&self.usual_crl).filter(|_| !self.names_a_crl());
        let roots = Roots {
            certificates: certificates(file)?,
            crl: self.crl.clone().or(usual_crl.map(PathBuf::from)),
            crl_dir: self.crl_dir.clone(),
        };
        // Found only in the handshake, a bad list would make `prefer` go on in plaintext.
        for list in roots.crl.iter().chain(&roots.crl_dir) {
            fs::File::open(list).map_err(|error| bad_file(list, error))?;
        }
        if let Some(list) = &roots.crl {
            parse(list, |pem| {
                X509Crl::from_pem(pem).map_err(|_| "it holds no PEM revocation list")
            })?;
        }
        Ok(Some(roots))
    }

    fn names_a_crl(&self) -> bool {
        self.crl.is_some() || self.crl_dir.is_some()
    }

    /// The client's certificate and key, if it has a certificate.
    pub fn identity(&self) -> Result<Option<Identity>, ConnectError> {
        let Some(file) = present(&self.certificate) else {
            return Ok(None);
        };
        let mut chain = certificates(file)?;
        let certificate = chain.remove(0);
        let key_file = (self.key.as_deref())
            .ok_or_else(|| ConnectError::settings("sslcert needs an sslkey"))?;
        let key = parse(key_file, |bytes| self.private_key(bytes))?;
        if !(certificate.public_key()).is_ok_and(|public| public.public_eq(&key)) {
            let problem = format!("it is not the key of {}", file.display());
            return Err(bad_file(key_file, problem));
        }
        Ok(Some(Identity {
            certificate,
            chain,
            key,
        }))
    }

    fn private_key(&self, bytes: &[u8]) -> Result<PKey<Private>, &'static str> {
        // Given no password at all, OpenSSL would ask for one at the terminal.
        let password = self.key_password.replace('\0', "");
        (PKey::private_key_from_pem_passphrase(bytes, password.as_bytes()))
            .or_else(|_| PKey::private_key_from_der(bytes))
            .map_err(|_| "expected a PEM or DER key, and its sslpassword if it is encrypted")
    }
}

fn present(file: &Option<PathBuf>) -> Option<&Path> {
    file.as_deref().filter(|file| file.exists())
}

/// At least one.
fn certificates(file: &Path) -> Result<Vec<X509>, ConnectError> {
    parse(file, |pem| match X509::stack_from_pem(pem) {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err("it holds no PEM certificate"),
    })
}

fn parse<T, E: Display>(
    file: &Path,
    parser: impl FnOnce(&[u8]) -> Result<T, E>,
) -> Result<T, ConnectError> {
    let bytes = fs::read(file).map_err(|error| bad_file(file, error))?;
    parser(&bytes).map_err(|error| bad_file(file, error))
}

fn bad_file(file: &Path, problem: impl Display) -> ConnectError {
    ConnectError::settings(format!("{}: {problem}", file.display()))
}
