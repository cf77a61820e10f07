//! Counters that outgrow 32 and 53 bits.

use std::os::unix::fs::{MetadataExt, chown};

use pgaq_testkit::{Ask, Server, size};

use crate::crashes::admin;
use crate::load::Load;
use crate::site::Site;
use crate::succeed;

/// Has a new server give out transaction ids from `next` on.
pub fn advance_transaction_ids(server: &Server, next: u64) {
    admin(server).run("alter database template0 allow_connections true");
    let (epoch, last) = ((next >> 32).to_string(), next as u32);
    // PostgreSQL compares ids in a circle, so the way is taken in steps, with a freeze after each.
    let steps = [0x6000_0000, 0xC000_0000].into_iter();
    for id in steps.filter(|&step| step < last).chain([last]) {
        server.stop().unwrap();
        let data = server.data_dir();
        let (statuses, owner) = (
            data.join(format!("pg_xact/{:04X}", id >> 20)),
            data.metadata().unwrap(),
        );
        std::fs::write(&statuses, vec![0; 1 << 18]).unwrap();
        chown(statuses, Some(owner.uid()), Some(owner.gid())).unwrap();
        let mut reset = server.binaries().server_command("pg_resetwal");
        succeed(reset.args(["-e", &epoch, "-x", &id.to_string()]).arg(data));
        server.restart().unwrap();
        succeed(server.command("vacuumdb").args(["--all", "--freeze"]));
    }
}

#[test]
fn transaction_ids_pass_2_to_the_32() {
    let server = Server::start().unwrap();
    advance_transaction_ids(&server, (1 << 32) - size(1200, 3000));
    let passed = || admin(&server).value::<bool>("select txid_current() > 2 ^ 32 + 500");
    let mut load = Load::start(Site::linked(&server, &server));
    assert!(!passed());
    while !passed() {
        load.flow();
    }
    load.run();
    load.finish();
}

#[test]
fn sequences_pass_2_to_the_31_and_53() {
    for edge in [1_i64 << 31, 1 << 53] {
        let server = Server::start().unwrap();
        let site = Site::linked(&server, &server);
        for end in [site.end(false), site.end(true)] {
            end.execute(&format!(
                "select setval('pgaq_private.message_ids', {edge} - 20), setval('pgaq_private.rewrites', 5 - {edge});
                 select setval(deliveries, {edge} - 20) from pgaq_private.queues;
                 select setval(head, {edge} - 20) from pgaq_private.rings;
                 update pgaq_private.rings set first_position = {edge} - 19;
                 update pgaq_private.ring_readers set unread = '{{[{},)}}'",
                edge - 19
            ));
        }
        let mut load = Load::start(site.clone());
        load.run();
        load.finish();
        let reached = "select least(pgaq.enqueue('plain', '0'), min(write_position)) from pgaq.ring_status('ring')";
        assert!(site.near.client().value::<i64>(reached) > edge);
    }
}
