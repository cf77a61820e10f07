//! `search_messages`, against the functions that list everything.

use pgaq_testkit::Ask;
use postgres::Client;

use crate::kit::{Console, db_with};

/// `id consumer` of every row, page after page, and how many pages it took.
fn page_through(client: &mut Client, arguments: &str) -> (Vec<String>, usize) {
    let (mut found, mut after) = (Vec::new(), "null".to_owned());
    for pages in 1..1000 {
        let query = format!(
            "select (message).id || ' ' || coalesce(recipient, ''), next::text from pgaq.search_messages({arguments}, after => {after})"
        );
        let rows = client.query(&query, &[]).expect(&query);
        found.extend(
            rows.iter()
                .filter_map(|row| row.get::<_, Option<String>>(0)),
        );
        match rows.first().and_then(|row| row.get(1)) {
            Some(next) => after = next,
            None => return (found, pages),
        }
    }
    panic!("{arguments} never ends");
}

#[test]
fn paging_misses_and_repeats_nothing_however_a_page_ends() {
    let db = db_with(
        "select pgaq.create_queue('q', multiple_consumers => true, max_attempts => 1, retention => '1 hour'), pgaq.create_ring('r', 1000, multiple_consumers => true);
         select pgaq.subscribe('q', 'a'), pgaq.subscribe('q', 'b', rule => 'priority = 0'), pgaq.subscribe('r', 'a'), pgaq.subscribe('r', 'b');
         select pgaq.enqueue('q', to_jsonb('N' || n), priority => n % 3 - 1, correlation => 'c' || n % 4, delay => case when n % 5 = 0 then interval '1 hour' end)
         from generate_series(1, 60) n;
         select pgaq.enqueue('r', to_jsonb('N' || n), correlation => 'c' || n % 4) from generate_series(1, 250) n",
    );
    let mut client = db.client();
    client.run("select pgaq.dequeue('q', 5, 'a'), pgaq.dequeue('r', 120, 'a')");
    client.run("begin; select pgaq.dequeue('q', 6, 'a'); rollback");
    client.run("select pgaq.housekeep('q')");
    client.run("begin; select pgaq.dequeue('q', 3, 'b'); rollback");
    for (arguments, truth) in [
        ("'q'", "messages('q') where state <> 'processed'"),
        ("'q', 'waiting'", "messages('q') where state = 'waiting'"),
        (
            "'q', 'processed'",
            "messages('q') where state = 'processed'",
        ),
        (
            "'q', 'ready', 'b'",
            "messages('q') where state = 'ready' and consumer = 'b'",
        ),
        (
            "'q', containing => 'n2'",
            "messages('q') where state <> 'processed' and payload::text like '%N2%'",
        ),
        (
            "'q', correlation => 'c1'",
            "messages('q') where state <> 'processed' and correlation = 'c1'",
        ),
        ("'q', 'dead'", "dead_letters('q')"),
        (
            "'q', 'dead', 'b', reason => 'max_attempts'",
            "dead_letters('q') where consumer = 'b'",
        ),
        (
            "'r', containing => 'n1'",
            "messages('r') where payload::text like '%N1%'",
        ),
        (
            "'r', correlation => 'c3'",
            "messages('r') where correlation = 'c3'",
        ),
    ] {
        let truth: Vec<String> = client.column(&format!(
            "select id || ' ' || consumer from pgaq.{truth} order by priority, id, consumer"
        ));
        assert!(truth.len() > 2, "{arguments}");
        for limit in [
            "max_rows => 2",
            "max_rows => 7",
            "max_rows => 2, time_limit => '0'",
        ] {
            let (found, pages) = page_through(&mut client, &format!("{arguments}, {limit}"));
            assert_eq!(found, truth, "{arguments}, {limit}");
            assert!(pages > 1 || limit.ends_with('7'), "{arguments}, {limit}");
        }
    }
}

#[test]
fn a_queue_page_leads_through_all_its_messages_and_finds_one() {
    let db = db_with(
        "select pgaq.create_queue('q'); select pgaq.enqueue('q', to_jsonb('text' || n)) from generate_series(1, 120) n",
    );
    let mut consumer = db.client();
    consumer.run("begin; select pgaq.dequeue('q', 2)");
    let console = Console::of(&db);
    let ids = |query: &str| {
        let (mut ids, mut path) = (Vec::new(), Some(format!("/queue?queue=q&{query}")));
        while let Some(page) = path.map(|path| console.get(&path)) {
            ids.extend(
                page.addresses("href", "/message")
                    .iter()
                    .map(|link| link.rsplit('=').next().unwrap().parse::<i64>().unwrap()),
            );
            let onward = ["rel=\"next\"", "Search on"].map(|mark| page.body.contains(mark));
            path = (page.addresses("href", "/queue").pop()).filter(|_| onward.contains(&true));
        }
        ids
    };
    assert_eq!(ids(""), (1..=120).collect::<Vec<_>>());
    assert_eq!(ids("text=TEXT12"), [12, 120]);
    assert_eq!(ids("text=%2377"), [77]);
    assert_eq!(ids("state=in+flight"), [1, 2]);
}

#[test]
fn text_is_found_as_it_reads_and_as_a_log_would_have_it() {
    let db = db_with(
        r#"select pgaq.create_queue('q'); select pgaq.enqueue('q', jsonb_build_object('n', 129, 'say', 'a "hi" in C:\tmp'))"#,
    );
    for (text, hits) in [
        (r#""hi""#, 1),
        (r"c:\tmp", 1),
        (r#""n":129,"say""#, 1),
        ("a_", 0),
        ("%", 0),
    ] {
        let found = "select from pgaq.search_messages('q', containing => $1)";
        assert_eq!(
            db.client().execute(found, &[&text]).unwrap(),
            hits,
            "{text}"
        );
    }
    let narrow = pgaq_testkit::Db::in_encoding("LATIN1");
    narrow.execute("select pgaq.create_queue('q')");
    Console::of(&narrow)
        .get("/queue?queue=q&text=%E2%82%AC")
        .expect(200, &["No message matches"]);
}
