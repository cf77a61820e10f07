//! A file or a server that went back, and a file on two devices.

use pgaq_testkit::Db;

use super::{Till, set_up_office};
use crate::kit::{column, numbers, pgaq, send, upto, wait_for};

#[test]
fn a_copy_with_other_sales_stops_until_it_is_resynced() {
    let office = Db::new();
    let till = Till::new(&set_up_office(&office), 100);
    till.sell(1..=5);
    till.execute(r#"insert into pgaq_enqueue (queue, payload) values ('sales', '"\u0000"')"#);
    let copy = till.copy();
    till.sell(6..=7);
    copy.sell(8..=9);
    till.run_until("sales", "backlog = 0");

    let daemon = copy.daemon();
    wait_for(
        &office,
        "select count(*) = 1 from pgaq.doctor() where finding = 'edge_diverged'",
    );
    assert_eq!(numbers(&office, "sales"), upto(7));
    assert!(
        copy.fails("doctor")
            .contains("another file has the same route")
    );

    assert!(
        copy.ok("route resync sales sales --link office")
            .contains("6 messages: known to have arrived")
    );
    copy.wait_for("sales", "backlog = 0");
    wait_for(&office, "select count(*) = 1 from pgaq.edges");
    drop(daemon);
    till.sell(10..=10);
    till.run_until("sales", "backlog = 0");
    assert_eq!(numbers(&office, "sales"), upto(10));
    assert_eq!(
        column::<i64>(&office, "select count(distinct name) from pgaq.edges"),
        [2]
    );
    assert_eq!(
        copy.column::<i32>("select position from pgaq_dead_letters"),
        [6]
    );
    assert_eq!(
        column::<String>(&office, "select state from pgaq.edges"),
        ["running"; 2]
    );
}

#[test]
fn a_restored_file_says_what_may_come_twice() {
    let office = Db::new();
    let till = Till::new(&set_up_office(&office), 100);
    till.sell(1..=5);
    let backup = till.copy();
    till.run_until("sales", "backlog = 0");
    till.sell(6..=7);
    till.run_until("sales", "backlog = 0");

    let _daemon = till.daemon();
    std::fs::rename(&backup.path, &till.path).unwrap();
    till.wait_for("sales", "state = 'diverged'");
    let plan = till.ok("route resync sales sales --link office --dry-run");
    assert!(plan.contains("5 messages: may have arrived"), "{plan}");
    assert_eq!(numbers(&office, "sales"), upto(7));
}

#[test]
fn a_server_that_lost_messages_gets_them_again() {
    let (office, replacement) = (Db::new(), Db::new());
    let till = Till::new(&set_up_office(&office), 100);
    till.sell(1..=5);
    till.run_until("sales", "backlog = 0");
    let url = crate::kit::link_url(&set_up_office(&replacement));
    till.ok(&format!("link alter office {url}"));
    till.run_until("sales", "error like 'the server was restored%'");

    till.ok("route resync sales sales --link office --replay");
    till.run_until("sales", "backlog = 0");
    assert_eq!(numbers(&replacement, "sales"), upto(5));

    // What went under the first key is not missed under the second.
    till.sell(6..=6);
    till.run_until("sales", "backlog = 0");
    replacement.execute("delete from pgaq_private.handovers");
    till.run_until("sales", "state = 'diverged'");
    till.ok("route resync sales sales --link office");
    till.sell(7..=8);
    till.run_until("sales", "backlog = 0");
    replacement.execute("delete from pgaq_private.handovers");
    till.run_until("sales", "state = 'diverged'");
    let plan = till.ok("route resync sales sales --link office --dry-run");
    assert!(plan.contains("  2 messages: sent earlier"), "{plan}");
}

#[test]
fn two_files_cannot_share_a_subscriber() {
    let office = Db::new();
    let till = Till::new(&set_up_office(&office), 100).pulling();
    let copy = till.copy();
    send(&office, "prices", 1..=3);
    let daemon = till.daemon();
    wait_for(
        &office,
        "select count(*) = 1 from pgaq.edges where direction = 'pull' and batches = 1",
    );
    drop(daemon);
    send(&office, "prices", 4..=5);
    copy.run_until("prices", "state = 'diverged'");
    assert_eq!(copy.prices(), [0; 0]);

    copy.ok("route resync prices prices --link office --pull");
    copy.run_until("prices", "messages = 2");
    till.run_until("prices", "state = 'diverged'");
    assert_eq!((till.prices(), copy.prices()), (upto(3), vec![4, 5]));
}

#[test]
fn head_office_misses_an_edge_until_it_forgets_it() {
    let office = Db::new();
    let till = Till::new(&set_up_office(&office), 100);
    till.sell(1..=42);
    till.execute("update pgaq_messages set enqueued_at = enqueued_at - 1");
    assert!(till.fails("doctor").contains("`pgaq run` is running"));
    till.ok("route disable sales sales --link office");
    let daemon = till.daemon();
    wait_for(&office, "select count(*) = 1 from pgaq.edges");
    drop(daemon);
    office.execute("update pgaq_private.edges set heard_at = now() - interval '3 days'");

    let examine = || String::from_utf8(pgaq(&office, &["doctor"]).stdout).unwrap();
    let report = examine();
    assert!(
        report.contains("last heard 3 days ago") && report.contains(" 42\n"),
        "{report}"
    );
    office.execute("select pgaq.forget_edge('sales', 'till')");
    assert!(!examine().contains("till"));
}
