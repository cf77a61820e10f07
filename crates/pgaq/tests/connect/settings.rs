use pgaq_testkit::{Db, eventually_async, server};

use crate::{ask, assert_says, config};

#[test]
fn urls_and_pairs_are_read_as_libpq_reads_them() {
    for (text, meaning) in [
        ("postgresql://u@h", "u@h:5432/u"),
        (" postgres://u:p@h:1/d\r\n", "u@h:1/d"),
        ("postgres://u:p@s@h/d", "u@h:5432/d"),
        ("postgres://u:p?s@h/d", "u@h:5432/d"),
        ("postgres://u@[::1]:2,b,c:3/d", "u@[::1]:2,b:5432,c:3/d"),
        ("postgres://%C3%BC@h/a%20b+c", "ü@h:5432/a b+c"),
        ("postgres://u@%2Fa%2Fb:7/d", "u@/a/b/.s.PGSQL.7/d"),
        ("postgres:///d?host=/a&user=u@x", "u@x@/a/.s.PGSQL.5432/d"),
        ("postgres://u@h:1/d?port=2&dbname=e", "u@h:2/e"),
        ("user=u host=a,b port=9", "u@a:9,b:9/u"),
        (r"user = u dbname='a \'b\'' host=h", "u@h:5432/a 'b'"),
        ("user=u hostaddr=::1 password=a://b", "u@[::1]:5432/u"),
    ] {
        assert_eq!(config(text, &[]).unwrap().to_string(), meaning, "{text}");
    }
}

#[test]
fn the_string_beats_the_service_file_which_beats_the_environment() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let services = "\u{feff}[other]\r\nport=1\r\n[shop]\r\n# main\r\nhost=file\r\nuser=file\r\n";
    std::fs::write(&file, format!("{services}[last]\r\nport=2")).unwrap();
    let env = [
        ("PGSERVICEFILE", file.path().to_str().unwrap()),
        ("PGSERVICE", "shop"),
        ("PGHOST", "env"),
        ("PGUSER", "env"),
        ("PGPORT", "3"),
        ("PGDATABASE", "env"),
    ];
    let found = config("postgres://url", &env).unwrap();
    assert_eq!(found.to_string(), "file@url:3/env");
    assert_says(config("service=nope", &env), "no service file defines");
}

#[test]
fn bad_settings_name_the_cause_and_never_the_password() {
    for (text, cause) in [
        ("mysql://u:secret@h/d", "must start with postgresql://"),
        ("u:secret@h/d?sslmode=require", "expected postgresql://"),
        ("postgres://u:secret/x@h/d", "%2F"),
        ("postgres://u:1/secret@h/d", "%2F"),
        ("postgres://u:secret", "a port must be"),
        ("postgres://u:secret%ff@h", "not UTF-8"),
        ("postgres://u:secret@h:70000", "a port must be"),
        ("postgres://u:secret@h?sslmode=on", "one of disable, allow"),
        (
            "postgres://u:secret@h?requirepeer=x",
            "\"requirepeer\" is not",
        ),
        ("sslpassword=secret sslcertmode=require", "sslcertmode"),
        ("sslnegotiation=direct", "needs sslmode=require"),
        ("ssl_min_protocol_version=SSLv3", "ssl_min_protocol_version"),
        ("ssl_max_protocol_version=TLSv1.1", "is below"),
        ("postgres://u:secret@h?sslmode=", "sslmode is empty"),
        ("postgres://h?secret", "has no \"=\""),
        ("password=my secret host=h", "key=value"),
        ("password='secret", "never closed"),
        ("host=a,b,c port=1,2", "differ in length"),
        ("connect_timeout=soon", "whole number"),
        ("gssencmode=require", "gssencmode"),
        ("sslrootcert=system sslmode=require", "verify-full"),
    ] {
        let error = assert_says(config(text, &[]), cause);
        assert!(!format!("{error} {error:?}").contains("secret"), "{text}");
        assert!(!error.is_transient());
    }
    assert_says(config("", &[("PGREQUIREAUTH", "x")]), "PGREQUIREAUTH");
    assert_says(config("", &[("PGSSLCERTMODE", "require")]), "sslcertmode");
    let good = config("postgres://u:secret@h", &[]).unwrap();
    assert_eq!(format!("{good:?}"), "Config(u@h:5432/u)");
}

#[tokio::test]
async fn variables_alone_are_enough() {
    let variables = server().env();
    let mut env: Vec<_> = variables.iter().map(|(k, v)| (*k, v.as_str())).collect();
    env.extend([("PGOPTIONS", "-c work_mem=77kB"), ("PGAPPNAME", "mine")]);
    let config = config("", &env).unwrap().application_name("fallback");
    let settings = "current_setting('work_mem'), current_setting('application_name')";
    assert_eq!(ask(&config, settings).await.unwrap(), "(77kB,mine)");
}

#[tokio::test]
async fn a_socket_ignores_sslmode() {
    let config = config(&server().socket_url(), &[("PGSSLMODE", "verify-full")]).unwrap();
    let local = ask(&config, "inet_client_addr() is null").await;
    assert_eq!(local.unwrap(), "true");
}

#[tokio::test]
async fn a_listener_gets_notifications_until_its_connection_ends() {
    let db = Db::empty();
    let proxy = db.proxy();
    let (client, mut notifications) = proxy.config().listen().await.unwrap();
    client.batch_execute("listen news").await.unwrap();
    db.execute("notify news, 'hello'");
    assert_eq!(notifications.recv().await.unwrap().payload(), "hello");
    proxy.cut();
    assert!(notifications.recv().await.is_none());
}

#[tokio::test]
async fn cancel_ends_a_running_statement() {
    let db = Db::empty();
    let (client, config) = (db.connect().await, db.config());
    let token = client.cancel_token();
    let sleep = tokio::spawn(async move { client.batch_execute("select pg_sleep(600)").await });
    eventually_async("the statement ends", async || {
        config.cancel(&token).await.unwrap();
        sleep.is_finished()
    })
    .await;
    pgaq_testkit::assert_sqlstate(sleep.await.unwrap(), "57014");
}
