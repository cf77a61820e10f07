//! The ways in which clients reach the server and run their transactions.

use std::time::Duration;

use pgaq_testkit::{Ask, Pooler, Server};

use crate::clients::Manner;
use crate::crashes::crash;
use crate::load::Load;
use crate::rounds;
use crate::site::Site;

#[test]
fn everyone_goes_through_pgbouncer_in_transaction_mode() {
    let server = Server::start().unwrap();
    let Some(pooler) = Pooler::start(&server, 5) else {
        return;
    };
    let mut load = Load::start(Site::linked(&server, &server).via(pooler.port()));
    load.run();
    assert!(load.finish().dead > 0);
}

#[test]
fn enqueues_and_dequeues_commit_in_two_phases_through_a_crash() {
    let builder = Server::builder().setting("max_prepared_transactions", 30);
    let server = builder.start().unwrap();
    let manner = Manner {
        two_phase: true,
        ..Manner::default()
    };
    let mut load = Load::start_with(Site::linked(&server, &server), manner);
    (0..rounds()).for_each(|_| load.suffer(|_| crash(&server)));
    assert!(load.finish().dead > 0);
}

#[test]
fn callers_run_above_read_committed() {
    let server = Server::start().unwrap();
    for isolation in ["repeatable read", "serializable"] {
        let manner = Manner {
            isolation,
            ..Manner::default()
        };
        let mut load = Load::start_with(Site::linked(&server, &server), manner);
        load.run();
        assert!(load.finish().dead > 0, "{isolation}");
    }
}

#[test]
fn clients_daemon_and_link_verify_the_servers_certificate() {
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let root = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&root, certified.cert.pem()).unwrap();
    let builder = (Server::builder().setting("ssl", "on"))
        .setting("log_connections", "on")
        .file("server.crt", certified.cert.pem())
        .file("server.key", certified.signing_key.serialize_pem());
    let server = builder.start().unwrap();
    let mut site = Site::linked(&server, &server);
    site.parameters = format!("sslmode=verify-full&sslrootcert={}", root.path().display());

    let mut load = Load::start(site.clone());
    (0..rounds()).for_each(|_| load.suffer(|_| crash(&server)));
    let encrypted = "select bool_and(ssl) from pg_stat_ssl join pg_stat_activity using (pid)
                     where usename = current_user and pid <> pg_backend_pid()";
    assert!(site.near.client().value::<bool>(encrypted));
    load.finish();
}

/// The proxy answers keepalives, so only timeouts end what the silenced clients had begun.
#[test]
fn the_clients_connections_die_silently() {
    let builder = Server::builder().setting("idle_in_transaction_session_timeout", "5s");
    // The proxy answers keepalives, so each round leaves its idle connections behind.
    let server = builder.setting("max_connections", 400).start().unwrap();
    let site = Site::linked(&server, &server);
    let proxy = site.near.proxy();
    let manner = Manner {
        patience: Duration::from_secs(6),
        ..Manner::default()
    };
    let mut load = Load::start_with(site.via(proxy.port()), manner);
    for _ in 0..rounds() {
        load.serve(&site);
        // The first daemon went through the proxy. If the news of its death were swallowed too, its
        // batch would stay open for the minute that a handover may be silent.
        load.flow();
        load.suffer(|_| {
            proxy.silence();
            proxy.resume();
        });
    }
    load.site = site;
    load.finish();
}

#[test]
#[ignore = "the daemon's timeouts take over a minute"]
fn the_daemons_connections_die_silently() {
    let server = Server::start().unwrap();
    let site = Site::linked(&server, &server);
    let proxy = site.near.proxy();
    let mut load = Load::start(site.clone());
    load.serve(&site.via(proxy.port()));
    load.flow();
    load.suffer(|_| {
        proxy.silence();
        proxy.resume();
        std::thread::sleep(Duration::from_secs(45));
    });
    load.finish();
}
