use std::net::TcpListener;
use std::process::Command;

use deadpool_postgres::PoolError;
use pgaq::Config;
use pgaq_testkit::{Db, Server, need, server};

use crate::{ask, assert_says, config};

#[tokio::test]
async fn among_several_hosts_the_writable_one_is_found() {
    let primary = Server::start().unwrap();
    let standby = primary.standby("standby").unwrap();
    let (first, second) = (standby.port(), primary.port());
    let login = format!("user=postgres password={}", primary.password());
    let both = format!("host=127.0.0.1,127.0.0.1 port={first},{second} {login}");
    let both = config(&both, &[]).unwrap();
    let port_for = async |wanted| {
        let config = both.with("target_session_attrs", wanted)?;
        let port = ask(&config, "inet_server_port()").await;
        port.map(|port| port.parse::<u16>().unwrap())
    };
    for wanted in ["", "read-write", "primary"] {
        assert_eq!(port_for(wanted).await.unwrap(), second, "{wanted}");
    }
    for wanted in ["any", "read-only", "standby", "prefer-standby"] {
        assert_eq!(port_for(wanted).await.unwrap(), first, "{wanted}");
    }

    primary.crash().unwrap();
    let error = assert_says(
        port_for("").await,
        &format!("{first}: the server is read-only"),
    );
    assert!(error.is_transient());
    assert_says(
        Err::<(), _>(error),
        &format!("{second}: Connection refused"),
    );

    standby.promote().unwrap();
    for wanted in ["", "prefer-standby"] {
        assert_eq!(port_for(wanted).await.unwrap(), first, "{wanted}");
    }
}

#[tokio::test]
async fn a_host_that_accepts_and_says_nothing_is_given_up() {
    let db = Db::empty();
    let proxy = db.proxy();
    proxy.silence();
    let config = proxy.config().with("connect_timeout", "1").unwrap();
    assert!(assert_says(config.connect().await, "no answer in 1 s").is_transient());
}

#[tokio::test]
async fn a_pool_passes_on_the_cause_and_recovers() {
    let db = Db::empty();
    let proxy = db.proxy();
    let config = proxy.config();
    let failure = async |config: pgaq::Config| match config.pool(1).get().await {
        Err(PoolError::Backend(error)) => error,
        other => panic!("{other:?}"),
    };
    let error = failure(config.with("dbname", "nope").unwrap()).await;
    assert_eq!(error.code().unwrap().code(), "3D000");
    let error = failure(config.with("target_session_attrs", "standby").unwrap()).await;
    let cause = std::error::Error::source(&error).unwrap().to_string();
    assert!(cause.contains("not a standby"), "{cause}");

    let pool = config.pool(1);
    let client = pool.get().await.unwrap();
    proxy.cut();
    client.batch_execute("select").await.unwrap_err();
    drop(client);
    let client = pool.get().await.unwrap();
    client.batch_execute("select").await.unwrap();
}

#[tokio::test]
async fn a_limit_below_zero_is_no_limit() {
    for key in ["connect_timeout", "tcp_user_timeout", "keepalives_idle"] {
        let config = config(&server().url(), &[]).unwrap().with(key, "-1");
        assert_eq!(ask(&config.unwrap(), "1").await.unwrap(), "1", "{key}");
    }
}

/// nss_wrapper gives a child process a hosts file of its own.
#[test]
fn a_name_whose_first_address_hangs_is_reached_at_its_second() {
    let library = format!(
        "/usr/lib/{}-linux-gnu/libnss_wrapper.so",
        std::env::consts::ARCH
    );
    if !need("nss_wrapper", std::fs::exists(&library).unwrap()) {
        return;
    }
    let (port, password) = (server().port(), server().password());
    let silent = TcpListener::bind(("127.0.0.2", port)).unwrap();
    silent.set_nonblocking(true).unwrap();
    let hosts = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&hosts, "127.0.0.2 twice.test\n127.0.0.1 twice.test\n").unwrap();

    let url = format!("postgresql://postgres:{password}@twice.test:{port}?connect_timeout=2");
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "hosts::connecting_process"])
        .env("LD_PRELOAD", library)
        .env("NSS_WRAPPER_HOSTS", hosts.path())
        .env("CHILD_URL", url)
        .output()
        .unwrap();
    assert!(
        child.status.success(),
        "{}",
        String::from_utf8_lossy(&child.stdout)
    );
    silent.accept().expect("the first address was tried");
}

#[tokio::test]
#[ignore = "another test here runs it as a child process"]
async fn connecting_process() {
    if let Ok(url) = std::env::var("CHILD_URL") {
        let config = Config::from_url_and_env(&url, |_| None).unwrap();
        let address = ask(&config, "host(inet_server_addr())").await;
        assert_eq!(address.unwrap(), "127.0.0.1");
    }
}
