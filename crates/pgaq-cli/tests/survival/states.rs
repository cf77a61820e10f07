//! A database with something in every state, for whatever must bring it through unchanged.

use pgaq_testkit::{Ask, Role};
use serde_json::{Map, Value};

use crate::site::{Daemon, Site};

/// The role that has a right in it. A dump does not carry roles.
pub fn create_role(db: &Role) {
    db.execute(
        "do $$ begin create role clerk role owner; exception when duplicate_object or unique_violation then end $$",
    );
}

pub fn create(db: &Role) {
    create_role(db);
    let output = db.psql(include_str!("states.sql"));
    assert!(output.status.success(), "{output:?}");
}

/// All that the public functions and views say, but for what changes with the time.
pub fn portrait(db: &Role) -> Vec<String> {
    let mut client = db.client();
    client.run("set time zone utc");
    let queues = "(select name from pgaq.queues where kind <> 'ring') q";
    let views = [
        "pgaq.queues it".to_owned(),
        "pgaq.queue_tables it".to_owned(),
        "pgaq.subscribers it".to_owned(),
        "pgaq.schedules it".to_owned(),
        "pgaq.propagation_schedules it".to_owned(),
        "(select queue, address, state, backlog, messages, batches from pgaq.propagations) it"
            .to_owned(),
        "pgaq.ring_status() it".to_owned(),
        "pgaq.feeder_marks('feed') it".to_owned(),
        format!("{queues}, pgaq.messages(q.name) it"),
        format!(
            "{queues}, lateral (select id, consumer, attempts, payload, reason, last_error from pgaq.dead_letters(q.name)) it"
        ),
    ];
    let rows = |from: &String| {
        let rows: Vec<String> =
            client.column(&format!("select to_jsonb(it)::text from {from} order by 1"));
        assert!(!rows.is_empty(), "{from} is empty");
        rows
    };
    views.iter().flat_map(rows).collect()
}

/// Two portraits must have the same rows, though a later release may give them more columns.
#[track_caller]
pub fn assert_kept(before: &[String], after: &[String]) {
    let parse = |row: &String| serde_json::from_str::<Map<String, Value>>(row).unwrap();
    let mut unmatched: Vec<_> = after.iter().map(parse).collect();
    for old in before.iter().map(parse) {
        let place = (unmatched.iter())
            .position(|new| old.iter().all(|(name, value)| new.get(name) == Some(value)))
            .unwrap_or_else(|| panic!("{old:?} is not among {unmatched:?}"));
        unmatched.remove(place);
    }
    assert!(unmatched.is_empty(), "new rows: {unmatched:?}");
}

/// Takes everything out, and checks that each state still means what it meant.
pub fn drain(db: &Role) {
    let mut client = db.client();
    let mut take = |arguments: &str| -> String {
        client.value(&format!(
            "select coalesce(string_agg(concat(payload #>> '{{}}', bytes, ' ', attempt), ', '), '')
             from pgaq.dequeue({arguments}, batch_size => 100)"
        ))
    };
    let first = "urgent 1, failed once 2, ready 1, first of key 1, parent 1, unique 1";
    assert_eq!(take("'jobs'"), first);
    assert_eq!(take("'jobs'"), "second of key 1, child 1");
    assert_eq!(take("'jobs'"), "");
    assert_eq!(take("'news', consumer => 'all'"), "odd 1");
    assert_eq!(take("'news', consumer => 'picky'"), "even 1");
    assert_eq!(take("'blobs'"), r"\x00ff 1");
    assert_eq!(take("'invoices'"), r#"{"total": 12.50, "number": 7} 1"#);
    assert_eq!(take("'feed', consumer => 'quick'"), "7 1");
    assert_eq!(take("'feed', consumer => 'slow'"), "5 1, 6 1, 7 1");

    for holds in [
        "pgaq.enqueue('jobs', '0', dedup_key => 'once') is null",
        "pgaq.enqueue('feed', '7', source => 'meter', source_seq => 7) is null",
        "(select pgaq.ack('jobs', receipt) from receipts)",
        "pgaq.redrive('jobs') = 3",
        "(select pgaq.expedite('jobs', id) from pgaq.messages('jobs') where payload = '\"delayed\"')",
        "(select count(*) = 3 from pgaq.dequeue('jobs', 100) where expires_at is null)",
    ] {
        assert!(client.value::<bool>(&format!("select {holds}")), "{holds}");
    }

    client.run("set role clerk; select pgaq.enqueue('news', '\"even\"')");
    client.refused("42501", "select pgaq.dequeue('news', consumer => 'all')");
    client.run("reset role");
    assert_eq!(
        client.value::<i64>("select count(*) from pgaq.browse('news', consumer => 'picky')"),
        1
    );

    let _daemon = Daemon::start(&Site::at(db.clone(), None));
    let copies = "select count(*) = 3 from pgaq.messages('archive')";
    pgaq_testkit::eventually("the route delivers", || client.value(copies));
}
