use crate::kit::Till;

#[test]
fn a_message_exists_only_if_its_transaction_commits() {
    let till = Till::new(10);
    till.run("begin; insert into pgaq_enqueue (queue, payload) values ('r', '1'); rollback");
    till.run("begin; insert into pgaq_enqueue (queue, payload) values ('r', '2'); commit");
    assert_eq!(till.unread(""), [2]);
}

#[test]
fn a_full_ring_refuses_whatever_the_conflict_clause() {
    let till = Till::new(3);
    till.write(1..=2);
    for clause in ["", "or ignore", "or replace", "or fail"] {
        let two =
            format!("insert {clause} into pgaq_enqueue (queue, payload) values ('r', 8), ('r', 9)");
        till.refused("AQ201", &two);
    }
    assert_eq!(till.unread(""), [1, 2]);
}

#[test]
fn the_slowest_reader_decides_when_it_is_full() {
    let till = Till::with(2, |ring| ring.multiple_consumers = true);
    till.write(1..=5);
    for name in ["fast", "slow"] {
        assert!(till.edge.subscribe("r", name).unwrap());
    }
    till.write(6..=7);
    till.run("insert into pgaq_ack values ('r', 'fast', 6, 7)");
    till.refused(
        "AQ201",
        "insert into pgaq_enqueue (queue, payload) values ('r', 8)",
    );
    till.run("insert into pgaq_ack values ('r', 'slow', 6, null)");
    till.write([8]);
    assert_eq!(
        (till.unread("fast"), till.unread("slow")),
        (vec![8], vec![7, 8])
    );
}

#[test]
fn the_file_stops_growing_after_the_first_wrap() {
    let till = Till::new(500);
    let mut pages = Vec::new();
    for wrap in 0..40 {
        till.run(&format!(
            "with recursive n (i) as (select 1 union all select i + 1 from n where i < 500)
             insert into pgaq_enqueue (queue, payload) select 'r', json_quote(hex(randomblob(100))) from n;
             insert into pgaq_ack values ('r', null, {wrap} * 500 + 1, {wrap} * 500 + 500)"
        ));
        pages.extend(till.column::<i64>("pragma page_count"));
    }
    assert!(pages[39] <= pages[1] + 2, "{pages:?}");
    assert_eq!(
        till.column::<i64>("select wraps from pgaq_ring_status"),
        [40]
    );
}

#[test]
fn a_feeder_may_send_again() {
    let till = Till::new(3);
    let send = "insert or ignore into pgaq_enqueue (queue, payload, source, source_seq) values";
    till.run(&format!("{send} ('r', 1, 'a', 1), ('r', 2, 'a', 2)"));
    till.run(&format!(
        "{send} ('r', 2, 'a', 2), ('r', 3, 'a', 3), ('r', 3, 'a', 3)"
    ));
    assert_eq!(till.unread(""), [1, 2, 3]);
    assert_eq!(
        till.column::<i64>("select source_seq from pgaq_feeder_marks"),
        [3]
    );
}

#[test]
fn what_a_ring_cannot_do_is_refused_by_name() {
    let till = Till::with(3, |ring| ring.max_message_bytes = 20);
    for (words, column, values) in [
        ("no ring", "key", "'other', '1', null"),
        ("no priority", "priority", "'r', '1', 5"),
        ("no delay", "delay", "'r', '1', '5 s'"),
        ("no expiration", "expiration", "'r', '1', 5"),
        ("no key", "key", "'r', '1', 'k'"),
        ("not JSON", "key", "'r', '{a', null"),
        ("not JSON", "key", "'r', null, null"),
        ("not JSON", "key", "'r', x'31', null"),
        ("not a JSON object", "headers", "'r', '1', '[]'"),
        ("not a JSON object", "headers", "'r', '1', '{'"),
        ("max_message_bytes", "correlation", "'r', '1', 'éééééééééé'"),
        ("source_seq", "source", "'r', '1', 'a'"),
    ] {
        let insert =
            format!("insert into pgaq_enqueue (queue, payload, {column}) values ({values})");
        till.refused(words, &insert);
    }
    assert_eq!(till.unread(""), [0; 0]);
}

#[test]
fn a_resize_keeps_what_is_unread() {
    let till = Till::new(5);
    till.write(1..=5);
    till.edge.skip("r", None, Some(3)).unwrap();
    assert_eq!(
        till.edge.resize_ring("r", 1).unwrap_err().code(),
        Some("AQ201")
    );
    till.edge.resize_ring("r", 3).unwrap();
    assert_eq!(
        till.edge.rewind("r", None, Some(2)).unwrap_err().code(),
        Some("AQ202")
    );
    assert_eq!(till.edge.rewind("r", None, None).unwrap(), 1);
    till.edge.resize_ring("r", 4).unwrap();
    till.write([6]);
    assert_eq!(till.unread(""), [3, 4, 5, 6]);
}
