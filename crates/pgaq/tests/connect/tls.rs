use std::sync::LazyLock;

use pgaq::connect::ConnectError;
use pgaq_testkit::{Role, Server, server};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd,
};
use tempfile::TempDir;

use crate::{ask, assert_says, config};

type Authority = CertifiedIssuer<'static, KeyPair>;

/// OpenSSL's words for a chain that ends in a root which the client does not have.
const UNKNOWN_ISSUER: &str = "invalid peer certificate: self";

const HBA: &str = "
    hostssl   all certified 127.0.0.1/32 cert
    hostnossl all plain     127.0.0.1/32 password
    hostssl   all secure    127.0.0.1/32 password
    host      all postgres  127.0.0.1/32 scram-sha-256";

/// A server certified as db.test, and the files of its clients.
struct Site {
    server: Server,
    home: TempDir,
}

static SITE: LazyLock<Site> = LazyLock::new(|| {
    let ours = authority(named("our authority"));
    let (certificate, key) = issue(&ours, "db.test");
    let site = Site::start(&certificate, &key, &ours.pem());
    let (certificate, key) = issue(&ours, "certified");
    site.write("client.crt", &certificate);
    site.write("client.key", &key);
    site.write("other.crt", &authority(named("another authority")).pem());
    let password = site.server.password();
    Role::new(&site.server, "postgres", "postgres").execute(&format!(
        "create user certified;
         create user plain password '{password}';
         create user secure password '{password}'"
    ));
    site
});

impl Site {
    fn start(certificate: &str, key: &str, root: &str) -> Self {
        let builder = Server::builder()
            .setting("ssl", "on")
            .setting("ssl_ca_file", "root.crt")
            .file("server.crt", certificate)
            .file("server.key", key)
            .file("root.crt", root)
            .hba(HBA);
        let site = Self {
            server: builder.start().unwrap(),
            home: TempDir::new_in(scratch_dir()).unwrap(),
        };
        site.write("root.crt", root);
        site
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.home.path().join(name), text).unwrap();
    }

    /// Whether a connection with these settings is encrypted. `~` is the clients' directory.
    async fn encrypts(&self, settings: &str) -> Result<bool, ConnectError> {
        let (port, password) = (self.server.port(), self.server.password());
        let home = self.home.path().to_str().unwrap();
        let text = format!(
            "host=db.test hostaddr=127.0.0.1 port={port} dbname=postgres \
             user=postgres password={password} {}",
            settings.replace('~', home)
        );
        let question = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
        Ok(ask(&config(&text, &[("HOME", home)])?, question).await? == "true")
    }
}

/// A static is never dropped, so its files go where the shared server's clean-up finds them.
fn scratch_dir() -> std::path::PathBuf {
    server().scratch_dir("tls").unwrap()
}

fn named(name: &str) -> CertificateParams {
    let mut params = CertificateParams::new([name.to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

fn authority(mut params: CertificateParams) -> Authority {
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn issue(authority: &Authority, name: &str) -> (String, String) {
    let key = KeyPair::generate().unwrap();
    let certificate = named(name).signed_by(&key, authority).unwrap();
    (certificate.pem(), key.serialize_pem())
}

#[tokio::test]
async fn each_mode_encrypts_when_psql_would() {
    for (settings, encrypted) in [
        ("", true),
        ("sslmode=disable", false),
        ("sslmode=allow", false),
        ("sslmode=allow user=secure", true),
        ("sslmode=prefer user=plain", false),
        ("sslmode=prefer sslrootcert=~/other.crt", false),
        ("sslmode=require channel_binding=require", true),
        ("sslmode=verify-ca sslrootcert=~/root.crt host=x.test", true),
        ("sslmode=verify-full sslrootcert=~/root.crt", true),
    ] {
        let outcome = SITE.encrypts(settings).await;
        assert_eq!(outcome.expect(settings), encrypted, "{settings}");
    }
}

#[tokio::test]
async fn a_server_that_cannot_be_trusted_is_refused() {
    for (settings, cause) in [
        ("sslmode=require sslrootcert=~/other.crt", UNKNOWN_ISSUER),
        ("sslmode=verify-ca sslrootcert=~/other.crt", UNKNOWN_ISSUER),
        ("sslrootcert=system", UNKNOWN_ISSUER),
        ("sslmode=verify-full", ".postgresql/root.crt: no such root"),
        ("sslmode=verify-ca sslrootcert=~/client.key", "no PEM cert"),
        ("sslmode=require user=plain", "no pg_hba.conf entry"),
        (
            "sslmode=verify-full sslrootcert=~/root.crt host=x.test",
            "not valid for name \"x.test\"",
        ),
    ] {
        let error = assert_says(SITE.encrypts(settings).await, cause);
        assert!(!error.is_transient(), "{settings}");
    }
}

#[tokio::test]
async fn a_fallback_reports_the_refusal_that_the_user_can_mend() {
    for mode in ["prefer", "allow"] {
        for user in ["secure", "plain"] {
            let settings = format!("sslmode={mode} user={user} password=wrong");
            let outcome = SITE.encrypts(&settings).await;
            assert_says(outcome, "password authentication failed");
        }
    }
}

#[tokio::test]
async fn require_refuses_a_server_without_tls() {
    let config = config(&server().url(), &[("PGSSLMODE", "require")]).unwrap();
    assert_says(config.connect().await, "does not support TLS");
}

#[tokio::test]
async fn a_client_certificate_logs_in() {
    let settings = "user=certified sslmode=require sslcert=~/client.crt";
    let with_key = format!("{settings} sslkey=~/client.key");
    assert!(SITE.encrypts(&with_key).await.unwrap());
    assert_says(SITE.encrypts(settings).await, "postgresql.key");
    let without = SITE.encrypts("user=certified sslmode=require").await;
    assert_says(without, "valid client certificate");
}

#[tokio::test]
async fn a_self_signed_certificate_is_its_own_root_until_it_expires() {
    let outcome = async |params| {
        let own = authority(params);
        let site = Site::start(&own.pem(), &own.key().serialize_pem(), &own.pem());
        site.write("other.crt", &authority(named("db.test")).pem());
        let stranger = "sslmode=verify-full sslrootcert=~/other.crt";
        assert_says(site.encrypts(stranger).await, "invalid peer certificate");
        (site.encrypts("sslmode=verify-full sslrootcert=~/root.crt")).await
    };
    assert!(outcome(named("db.test")).await.unwrap());
    let mut old = named("db.test");
    old.not_after = date_time_ymd(2001, 1, 1);
    assert_says(outcome(old).await, "expired");
}
