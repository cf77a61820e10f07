use std::collections::BTreeSet;

use pgaq_testkit::{Ask, Db, Server};

use crate::kit::{Console, db_with, dead_letter, link};

/// Follows every link from the front page, expects each to work, and gives the pages.
fn crawl(console: &Console) -> Vec<String> {
    let (mut seen, mut due, mut pages) = (BTreeSet::new(), vec!["/".to_owned()], Vec::new());
    while let Some(path) = due.pop() {
        // The tabs of each consumer are many, and all alike.
        if seen.insert(path.clone()) && !(path.contains("state=") && path.contains("consumer=")) {
            // A download is no page, and the browser's tests have it.
            if path.starts_with("/payload") {
                continue;
            }
            let page = console.get(&path);
            assert_eq!(page.status, 200, "{path}: {}", page.body);
            for attribute in ["href", "src"] {
                assert!(
                    page.addresses(attribute, "")
                        .iter()
                        .all(|it| it.starts_with('/') && !it.starts_with("//")),
                    "{path} points outside"
                );
                due.extend(page.addresses(attribute, "/"));
            }
            pages.push(page.body);
        }
    }
    pages
}

#[test]
fn a_new_database_says_how_to_begin() {
    let db = Db::new();
    let console = Console::of(&db);
    console
        .get("/")
        .expect(200, &["No queues yet", "pgaq queue create"]);
    console.get("/map").expect(200, &["No queues yet"]);
    db.execute("select pgaq.create_queue('first')");
    console
        .get("/queue?queue=first")
        .expect(200, &["No messages here"]);
}

#[test]
fn every_link_works_and_names_stay_text() {
    let db = db_with(
        r#"select pgaq.create_queue('<xss>&"''/../?#%+ é', multiple_consumers => true), pgaq.create_queue('..', max_attempts => 1);
           select pgaq.subscribe('<xss>&"''/../?#%+ é', '<xss>sub', rule => $$correlation <> '<xss>'$$);
           select pgaq.propagate('<xss>&"''/../?#%+ é', '..', name => '<xss>route', enabled => false);
           select pgaq.enqueue('<xss>&"''/../?#%+ é', '"<xss>"', correlation => '<xss>c', key => '<xss>k', headers => '{"<xss>": 1}');
           select pgaq.create_ring('<xss>ring', 10, payload_type => 'bytea');
           select pgaq.enqueue_bytes('<xss>ring', '\xdeadbeef00')"#,
    );
    dead_letter(&db, "..", "\"<xss>dead\"", "<xss>error");
    let pages = crawl(&Console::of(&db)).concat();
    assert!(!pages.contains("<xss"));
    for text in ["sub", "route", "c", "k", "ring", "dead", "error"] {
        assert!(pages.contains(&format!("&#60;xss&#62;{text}")), "{text}");
    }
    assert!(pages.contains("deadbeef 00"));
}

#[test]
fn a_message_shows_its_history_and_keeps_its_digits() {
    let db = db_with(
        "select pgaq.create_queue('q', max_attempts => 1), pgaq.create_queue('next'), pgaq.create_queue('source', multiple_consumers => true);
         select setval('pgaq_private.message_ids', 9007199254740992)",
    );
    let id = dead_letter(
        &db,
        "q",
        r#"{"n": 123456789012345678901234567890.10}"#,
        "no exchange rate",
    );
    let child: i64 = db.client().value(&format!(
        "select pgaq.enqueue('next', '2', depends_on => '{{{id}}}')"
    ));
    db.execute(
        "select pgaq.propagate('source', 'q'); select pgaq.enqueue('source', '\"forwarded\"')",
    );
    let console = Console::of(&db);
    let words = [
        "9007199254740993",
        "123456789012345678901234567890.10",
        "no exchange rate",
        "max_attempts",
    ];
    console.get("/queue?queue=q&state=dead").expect(200, &words);
    console
        .get(&format!("/message?queue=q&id={id}"))
        .expect(200, &words)
        .expect(200, &["holds back", &child.to_string()]);
    console
        .get(&format!("/message?queue=next&id={child}"))
        .expect(200, &["depends on", ">waiting<"]);
    let forwarded = console
        .shows("/queue?queue=q", &["forwarded"])
        .addresses("href", "/message")
        .remove(0);
    console
        .get(&forwarded)
        .expect(200, &["source, where it was message 9007199254740995"]);

    // A dead letter still tells where it came from; its exception queue, where it died.
    db.execute("begin; select pgaq.dequeue('q'); rollback");
    let moved = console
        .shows("/queue?queue=default_exceptions", &["forwarded"])
        .addresses("href", "/message")
        .remove(1);
    console.get(&moved).expect(200, &["died in", ">q</a>"]);
    console.get(&forwarded).expect(
        200,
        &[">dead<", "source, where it was message 9007199254740995"],
    );
}

#[test]
fn the_map_joins_databases_and_marks_a_failing_route() {
    let (near, far) = (
        db_with("select pgaq.create_queue('orders', multiple_consumers => true)"),
        db_with("select pgaq.create_queue('inbox')"),
    );
    link(&near, "far", far.name());
    link(&near, "broken", "no_such_database");
    near.execute(
        "select pgaq.subscribe('orders', 'mailer'), pgaq.propagate('orders', 'inbox', link => 'far'), pgaq.propagate('orders', 'lost', link => 'broken');
         select pgaq.enqueue_batch('orders', '{1,2,3}')",
    );
    let console = Console::start(&[&near, &far], &[]);
    let arrived = format!("{} · 3 pending", far.name());
    let map = console.shows(
        "/map",
        &[
            "link broken · failing",
            "link far · running",
            "3 behind",
            "mailer",
            "wire critical",
            &arrived,
        ],
    );
    assert_eq!(map.body.matches("<title>inbox</title>").count(), 1);
    assert_eq!(map.body.matches("node outside").count(), 1);
    console.shows(
        "/route?queue=orders&route=lost@broken",
        &["Last error", "no_such_database&#34; does not exist"],
    );
    console.shows("/", &["is failing"]);
}

#[test]
fn a_long_list_of_queues_is_paged_with_the_troubled_first() {
    let db = db_with(
        "select pgaq.create_queue('q' || n, max_attempts => 1) from generate_series(100, 210) n",
    );
    dead_letter(&db, "q205", "1", "boom");
    let console = Console::of(&db);
    let names = |path: &str| {
        let page = console.get(path);
        let rows = page.body.split("<td class=\"name\">").skip(1);
        rows.map(|row| {
            row.split("</a>")
                .next()
                .unwrap()
                .rsplit('>')
                .next()
                .unwrap()
                .to_owned()
        })
        .collect::<Vec<_>>()
    };
    let (first, second) = (names("/"), names("/?page=1"));
    assert_eq!((first[0].as_str(), first.len()), ("q205", 100));
    assert_eq!(
        first.iter().chain(&second).collect::<BTreeSet<_>>().len(),
        112
    );
    assert_eq!(names("/?name=Q21"), ["q210"]);

    let map = console.get("/map").expect(200, &["1 dead"]).body;
    assert_eq!(map.matches("node queue warning").count(), 1);
    let places = map.split("translate(").skip(1);
    let places: BTreeSet<_> = places.map(|it| it.split(')').next()).collect();
    assert_eq!(places.len(), 111);
}

#[test]
fn bad_requests_get_a_clear_page() {
    let db = db_with("select pgaq.create_queue('q')");
    let console = Console::of(&db);
    for (path, status, words) in [
        ("/queue?queue=nope", 404, "no queue"),
        ("/queue?queue=q&db=nope", 404, "no database"),
        ("/queue", 400, "queue"),
        ("/queue?queue=q&state=nope", 400, "The states are"),
        ("/queue?queue=q&after=1;drop", 400, "numeric"),
        ("/queue?queue=q&text=%00", 400, "0x00"),
        ("/message?queue=q&id=7", 404, "may have been processed"),
        ("/message?queue=q&id=99999999999999999999", 400, "too large"),
        ("/route?queue=q&route=nope", 404, "no such route"),
        ("/nowhere", 404, "no such page"),
    ] {
        console.get(path).expect(status, &[words]);
    }
    console
        .get("/?page=18446744073709551615")
        .expect(200, &[">q<"]);
}

#[test]
fn an_outage_shows_and_passes() {
    let server = Server::start().unwrap();
    let db = Db::on(&server);
    let console = Console::of(&db);
    console.get("/healthz").expect(200, &["ok"]);
    server.stop().unwrap();
    pgaq_testkit::eventually("/healthz fails", || console.get("/healthz").status == 503);
    console
        .get("/metrics")
        .expect(200, &[&format!("pgaq_up{{database=\"{}\"}} 0", db.name())]);
    console.get("/").expect(200, &["cannot be read"]);
    server.restart().unwrap();
    console.shows("/healthz", &["ok"]);
}

#[test]
fn watching_writes_nothing_and_adds_no_write() {
    let server = Server::builder()
        .setting("autovacuum", "off")
        .start()
        .unwrap();
    let db = Db::on(&server);
    // A role that manages nothing leaves its daemon no housekeeping, so all that runs is watching.
    let watcher = db.role("watcher");
    let mut client = db.client();
    client.run(&format!(
        "select pgaq.create_queue('plain'), pgaq.create_queue('q', retry_delay => '1 hour'), pgaq.create_queue('once', max_attempts => 1), pgaq.create_ring('r', 10);
         select pgaq.grant_queue(name, '{}', 'dequeue'), pgaq.enqueue(name, '1') from pgaq.queues where kind <> 'exception'",
        watcher.name()
    ));
    // Whoever looks at these with leave to write locks them, and notes the failure in a sequence.
    client
        .run("begin; select pgaq.dequeue('q'), pgaq.dequeue('once'), pgaq.dequeue('r'); rollback");
    let traces = "select concat(pg_snapshot_xmax(pg_current_snapshot()), (select array_agg(last_value order by sequencename) from pg_sequences))";
    let before: String = client.value(traces);
    let console = Console::of(&watcher);
    assert!(crawl(&console).len() > 20);
    console.get("/metrics").expect(200, &["queue=\"once\""]);
    assert_eq!(client.value::<String>(traces), before);

    let mut fresh = db.client();
    fresh.run("begin; select pgaq.enqueue('plain', '2'); select pgaq.dequeue('plain')");
    // A slow dequeue leaves a floor for the next one, watched or not.
    let writes = "select concat_ws(' ', relname, n_tup_ins, n_tup_upd, n_tup_del) from pg_stat_xact_all_tables
        where n_tup_ins + n_tup_upd + n_tup_del > 0 and relname <> 'floors'";
    assert_eq!(fresh.column::<String>(writes), ["t1_deliveries 1 0 1"]);
}

#[test]
fn a_queue_lists_its_edges() {
    let db = db_with(
        "select pgaq.create_queue('sales');
         select pgaq_gate.report_edge('sales', 'push', gen_random_uuid()::text, '<till>', 4321, 'no room', null)",
    );
    let words = ["Edges", "Last heard", "4,321", "failing: no room"];
    let page = Console::of(&db).shows("/queue?queue=sales", &words);
    assert!(!page.body.contains("<till>"));
}
