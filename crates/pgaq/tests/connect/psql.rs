//! The same settings given to psql and to pgaq, with certificates made as PostgreSQL's manual says.

use std::fs;
use std::path::Path;
use std::process::Command;

use pgaq_testkit::{Role, Server, need_program, server};
use tempfile::TempDir;

use self::Outcome::{Encrypted, Plain, Refused};
use crate::{ask, assert_says, config};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Encrypted,
    Plain,
    Refused,
}

/// Parameters and variables, told apart by their case. `~` is the home directory.
type Case = (&'static str, Outcome);

const ENCRYPTED: &str = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";

const HBA: &str = "
    hostssl   all certified 127.0.0.1/32 cert
    hostssl   all lax       127.0.0.1/32 scram-sha-256
    hostnossl all lax       127.0.0.1/32 trust
    host      all postgres  127.0.0.1/32 scram-sha-256";

/// `issue NAME COMMON_NAME KEY [OPTIONS]` has the root sign a certificate with no extensions.
const FUNCTIONS: &str = r#"
    set -e; umask 077
    P256='ec -pkeyopt ec_paramgen_curve:P-256'
    authority() { openssl req -new -x509 -nodes -newkey $3 -keyout $1.key -out $1.crt -subj "/CN=$2"; }
    issue() {
        openssl req -new -nodes -newkey $3 -keyout $1.key -out $1.csr -subj "/CN=$2"
        openssl x509 -req -in $1.csr -CA root.crt -CAkey root.key -CAcreateserial -out $1.crt $4
    }"#;

struct Site {
    server: Server,
    home: TempDir,
}

impl Site {
    /// `script` makes `server.crt` and `server.key`, and may use the authority `root`.
    fn start(script: &str, settings: &[(&str, &str)]) -> Option<Self> {
        need_program("openssl")?;
        let home = TempDir::new().unwrap();
        run(
            home.path(),
            &format!(r#"authority root root.test "$P256"; {script}"#),
        );
        let mut builder = Server::builder().hba(HBA);
        for (name, value) in [("ssl", "on"), ("ssl_ca_file", "root.crt")]
            .iter()
            .chain(settings)
        {
            builder = builder.setting(name, value);
        }
        for name in ["server.crt", "server.key", "root.crt"] {
            builder = builder.file(name, fs::read(home.path().join(name)).unwrap());
        }
        let server = builder.start().unwrap();
        let users = "create user certified; create user lax password 'unknown'";
        Role::new(&server, "postgres", "postgres").execute(users);
        Some(Self { server, home })
    }

    /// Restarts the server with the certificate that `script` makes.
    fn recertify(&self, script: &str) {
        run(self.home.path(), script);
        for name in ["server.crt", "server.key"] {
            let contents = fs::read(self.home.path().join(name)).unwrap();
            fs::write(self.server.data_dir().join(name), contents).unwrap();
        }
        self.server.restart().unwrap();
    }

    async fn check(&self, cases: &[Case]) {
        check(&self.server, self.home.path(), cases).await;
    }
}

fn run(folder: &Path, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{FUNCTIONS}\n{script}")]);
    let done = shell.current_dir(folder).output().unwrap();
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&done.stderr)
    );
}

async fn check(server: &Server, home: &Path, cases: &[Case]) {
    // Before release 15, psql looks for this folder in the account's home, whatever HOME says.
    let psql_finds_files = server.version() >= 15 || !home.join(".postgresql").exists();
    let (home, port) = (home.to_str().unwrap(), server.port());
    for &(case, expected) in cases {
        let settings = case.replace('~', home);
        let (variables, parameters): (Vec<_>, Vec<_>) =
            (settings.split_whitespace()).partition(|word| word.starts_with("PG"));
        let mut env = vec![("HOME", home)];
        env.extend(variables.iter().filter_map(|word| word.split_once('=')));
        let text = format!(
            "host=db.test hostaddr=127.0.0.1 port={port} dbname=postgres user=postgres password={} {}",
            server.password(),
            parameters.join(" ")
        );

        let psql = (Command::new(server.bin_dir().join("psql"))
            .env_clear()
            .envs(env.clone()))
        .args(["-XAtw", "-c", ENCRYPTED, &text])
        .output()
        .unwrap();
        let theirs = match &psql.stdout[..] {
            b"t\n" => Encrypted,
            b"f\n" => Plain,
            _ => Refused,
        };
        let complaint = String::from_utf8_lossy(&psql.stderr);
        if psql_finds_files {
            assert_eq!(theirs, expected, "psql with {case}: {complaint}");
        }

        let answer = async { ask(&config(&text, &env)?, ENCRYPTED).await }.await;
        let ours = match answer.as_deref() {
            Ok("true") => Encrypted,
            Ok(_) => Plain,
            Err(_) => Refused,
        };
        assert_eq!(ours, expected, "pgaq with {case}: {answer:?}");
    }
}

#[tokio::test]
async fn each_kind_of_server_certificate_is_accepted() {
    let Some(site) = Site::start("issue server db.test rsa:2048", &[]) else {
        return;
    };
    let cases = [
        ("", Encrypted),
        ("sslmode=require", Encrypted),
        ("sslmode=verify-full sslrootcert=~/root.crt", Encrypted),
        (
            "sslmode=verify-full sslrootcert=~/root.crt host=x.test",
            Refused,
        ),
    ];
    site.check(&cases).await;
    site.check(&[("sslmode=require channel_binding=require", Encrypted)])
        .await;
    site.recertify("issue server db.test 'ec -pkeyopt ec_paramgen_curve:P-521'");
    site.check(&cases).await;
    site.recertify(r#"authority server db.test "$P256"; cp server.crt root.crt"#);
    site.check(&cases).await;
}

#[tokio::test]
async fn names_and_addresses_are_matched() {
    let Some(site) = Site::start(r#"issue server 127.0.0.1 "$P256""#, &[]) else {
        return;
    };
    run(
        site.home.path(),
        "mkdir .postgresql; cp root.crt .postgresql",
    );
    site.check(&[
        ("sslmode=verify-full host=127.0.0.1", Encrypted),
        ("sslmode=verify-full host=127.0.0.2", Refused),
    ])
    .await;
    site.recertify(
        r#"echo 'subjectAltName=DNS:*.db.test,IP:127.0.0.2' > names
           issue server 127.0.0.1 "$P256" '-extfile names'"#,
    );
    site.check(&[
        ("sslmode=verify-full host=127.0.0.1", Refused),
        ("sslmode=verify-full host=127.0.0.2", Encrypted),
        ("sslmode=verify-full host=a.DB.test", Encrypted),
        ("sslmode=verify-full host=a.b.db.test", Refused),
        ("sslmode=verify-full host=db.test", Refused),
    ])
    .await;
}

#[tokio::test]
async fn each_kind_of_client_key_logs_in() {
    let script = r#"
        issue server db.test "$P256"; issue client certified "$P256"
        authority stranger certified "$P256"
        openssl pkey -in client.key -outform der -out client.der
        openssl pkey -in client.key -aes128 -passout pass:sesame -out locked.key"#;
    let Some(site) = Site::start(script, &[]) else {
        return;
    };
    site.check(&[
        (
            "user=certified sslcert=~/client.crt sslkey=~/client.key",
            Encrypted,
        ),
        (
            "user=certified sslcert=~/client.crt sslkey=~/client.der",
            Encrypted,
        ),
        (
            "user=certified sslcert=~/client.crt sslkey=~/locked.key sslpassword=sesame",
            Encrypted,
        ),
        (
            "user=certified sslcert=~/client.crt sslkey=~/locked.key sslpassword=wrong",
            Refused,
        ),
        (
            "user=certified sslcert=~/client.crt sslkey=~/stranger.key",
            Refused,
        ),
        (
            "user=certified sslcert=~/stranger.crt sslkey=~/stranger.key",
            Refused,
        ),
        // A missing password is no reason to try without TLS.
        ("user=lax password=''", Refused),
    ])
    .await;

    let home = site.home.path().display();
    let text = format!(
        "{}?user=certified&sslcert={home}/client.crt&sslkey={home}/client.key",
        site.server.url()
    );
    let withheld = config(&text, &[("PGSSLCERTMODE", "disable")]).unwrap();
    assert_says(withheld.connect().await, "valid client certificate");
}

#[tokio::test]
async fn a_revoked_certificate_is_refused() {
    let script = r#"
        issue server db.test "$P256"
        printf '[ca]\ndefault_ca=a\n[a]\ndatabase=index\ndefault_md=sha256\n' > ca.cnf; touch index
        ca='openssl ca -config ca.cnf -cert root.crt -keyfile root.key'
        $ca -gencrl -crldays 1 -out clean.crl
        $ca -revoke server.crt; $ca -gencrl -crldays 1 -out revoked.crl
        mkdir .postgresql lists; cp root.crt .postgresql; cp revoked.crl .postgresql/root.crl
        cp clean.crl lists; openssl rehash lists"#;
    let Some(site) = Site::start(script, &[]) else {
        return;
    };
    site.check(&[
        ("sslmode=require", Refused),
        ("sslmode=verify-full", Refused),
        ("sslmode=verify-full PGSSLCRL=~/revoked.crl", Refused),
        ("sslmode=verify-full sslcrl=~/clean.crl", Encrypted),
        ("sslmode=verify-full PGSSLCRLDIR=~/lists", Encrypted),
        ("sslmode=verify-full sslcrldir=~", Refused),
    ])
    .await;

    // psql passes over a list that it cannot use.
    let (url, home) = (site.server.url(), site.home.path().to_str().unwrap());
    let missing = config(&url, &[("HOME", home), ("PGSSLCRL", "missing.crl")]);
    assert_says(missing.unwrap().connect().await, "missing.crl");
    let rootless = config(&url, &[("PGSSLCRL", &format!("{home}/clean.crl"))]);
    assert_says(rootless.unwrap().connect().await, "need sslrootcert");
}

#[tokio::test]
async fn the_bounds_on_the_version_hold() {
    let old = [("ssl_max_protocol_version", "TLSv1.2")];
    let Some(site) = Site::start(r#"issue server db.test "$P256""#, &old) else {
        return;
    };
    site.check(&[
        ("PGREQUIRESSL=1", Encrypted),
        (
            "sslmode=require ssl_max_protocol_version=tlsv1.2",
            Encrypted,
        ),
        ("sslmode=require PGSSLMINPROTOCOLVERSION=TLSv1.3", Refused),
        ("PGSSLMINPROTOCOLVERSION=TLSv1.3", Plain),
        (
            "PGSSLMINPROTOCOLVERSION=TLSv1.3 PGSSLMAXPROTOCOLVERSION=TLSv1.2",
            Refused,
        ),
        ("sslnegotiation=direct", Refused),
    ])
    .await;
    if site.server.version() >= 17 {
        site.check(&[("sslnegotiation=direct sslmode=require", Encrypted)])
            .await;
    }
}

#[tokio::test]
async fn a_server_without_tls_is_refused_however_tls_was_asked_for() {
    let home = TempDir::new().unwrap();
    let cases = [
        ("", Plain),
        ("PGREQUIRESSL=1", Refused),
        ("PGREQUIRESSL=0", Plain),
        ("PGREQUIRESSL=1 PGSSLMODE=prefer", Plain),
        ("PGREQUIRESSL=1 sslmode=disable", Plain),
        ("requiressl=1", Refused),
        ("PGSSLMODE=", Refused),
        ("sslmode='' PGSSLMODE=require", Refused),
        ("PGCHANNELBINDING=require", Refused),
        ("PGGSSENCMODE=require", Refused),
        ("connect_timeout=-1", Plain),
    ];
    check(server(), home.path(), &cases).await;
}
