//! Servers that are killed, and standbys that take over.

use pgaq_testkit::{Ask, Role, Server, eventually};

use crate::checker::Breach;
use crate::load::Load;
use crate::rounds;
use crate::site::{Daemon, Site};

pub fn crash(server: &Server) {
    server.crash().unwrap();
    server.restart().unwrap();
}

pub fn admin(server: &Server) -> postgres::Client {
    Role::new(server, "postgres", "postgres").client()
}

fn set(server: &Server, name: &str, value: &str) {
    let mut admin = admin(server);
    admin.run(&format!("alter system set {name} = '{value}'"));
    admin.run("select pg_reload_conf()");
}

/// Has commits wait for the one standby, and returns once it has all that came before.
fn synchronise(primary: &Server) {
    set(primary, "synchronous_standby_names", "*");
    let streams = "select exists (select from pg_stat_replication where sync_state = 'sync' and state = 'streaming')";
    eventually("the standby streams", || admin(primary).value(streams));
    admin(primary).run("select pg_logical_emit_message(true, 'pgaq', '')");
}

/// Brings a dead primary back as a standby of its successor.
fn rejoin(old: &Server, new: &Server) {
    admin(new).run("checkpoint");
    let settings = old.data_dir().join("postgresql.conf");
    let own = std::fs::read(&settings).unwrap();
    let mut rewind = old.binaries().server_command("pg_rewind");
    rewind.args([
        "--write-recovery-conf",
        "--no-sync",
        "--source-server",
        &new.url(),
    ]);
    crate::succeed(rewind.arg("--target-pgdata").arg(old.data_dir()));
    std::fs::write(settings, own).unwrap();
    old.restart().unwrap();
}

#[test]
fn either_server_or_the_daemon_is_killed() {
    let servers = [(); 2].map(|()| Server::start().unwrap());
    let mut load = Load::start(Site::linked(&servers[0], &servers[1]));
    for _ in 0..rounds() {
        load.suffer(|_| crash(&servers[0]));
        load.suffer(|_| crash(&servers[1]));
        load.suffer(|load| load.serve(&load.site.clone()));
    }
    assert!(load.finish().dead > 0);
}

#[test]
fn a_synchronous_standby_takes_over_and_the_old_primary_comes_back_read_only() {
    let builder = Server::builder().setting("wal_log_hints", "on");
    let first = builder.setting("wal_keep_size", "256MB").start().unwrap();
    let mut site = Site::linked(&first, &first);
    let second = first.standby("second").unwrap();
    site.spare_port = Some(second.port());
    let (mut primary, mut standby) = (&first, &second);
    synchronise(primary);
    // A standby cannot read unlogged tables, and the doctor must do without them.
    let replica = site.near.via(standby.port());
    replica.execute("select * from pgaq.doctor()");

    let mut load = Load::start(site.clone());
    for _ in 0..rounds() {
        load.suffer(|_| {
            primary.crash().unwrap();
            set(standby, "synchronous_standby_names", "");
            standby.promote().unwrap();
        });
        (primary, standby) = (standby, primary);
        rejoin(standby, primary);
        synchronise(primary);
        // Everybody must connect again, and at first the read-only server heads their lists.
        load.suffer(|_| crash(primary));
    }
    load.site = site.via(primary.port());
    load.finish();
}

/// Kills the primary after it has run ahead of a standby for a while, and promotes that.
fn fail_over_late(load: &mut Load, primary: &Server) -> Server {
    let standby = primary.standby("late").unwrap();
    load.run();
    set(&standby, "primary_conninfo", "");
    let cut_off = "select not exists (select from pg_stat_replication)";
    eventually("the standby is cut off", || admin(primary).value(cut_off));
    load.flow();
    primary.crash().unwrap();
    load.halt();
    standby.promote().unwrap();
    standby
}

#[test]
fn an_asynchronous_standby_loses_whole_transactions_from_the_end_and_nothing_else() {
    let primary = Server::start().unwrap();
    let mut load = Load::start(Site::local(&primary));
    let standby = fail_over_late(&mut load, &primary);
    load.resume(load.site.via(standby.port()));
    // The checker sees the loss, until it is told that the database went back in time.
    assert!(load.judge().breaches.contains_key(&Breach::Forgotten));
    load.rewind();
    load.resume(load.site.clone());
    assert!(load.finish().rewound > 0);
}

#[test]
fn routes_stop_when_either_end_fails_over_to_an_asynchronous_standby() {
    for far in [false, true] {
        let servers = [(); 2].map(|()| Server::start().unwrap());
        let mut load = Load::start(Site::linked(&servers[0], &servers[1]));
        let standby = fail_over_late(&mut load, &servers[usize::from(far)]);
        let mut site = load.site.clone();
        let moved = site.end(far).via(standby.port());
        match far {
            true => site.far = Some(moved),
            false => site.near = moved,
        }
        site.relink();

        let newest = "select array[(select max(id) from pgaq.messages('topic_copy')), write_position] from pgaq.ring_status('ring_copy')";
        let (mut source, mut destination) = (site.near.client(), site.end(true).client());
        let before: Vec<Option<i64>> = destination.value(newest);
        let _daemon = Daemon::start(&site);
        let stopped =
            "select bool_and(state = 'diverged' and last_error <> '') from pgaq.propagations";
        eventually("both routes stop", || source.value(stopped));
        assert_eq!(destination.value::<Vec<Option<i64>>>(newest), before);
    }
}
