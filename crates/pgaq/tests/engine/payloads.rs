use crate::*;

const TYPES: &str = "
    create type item as (sku text, quantity int);
    create type invoice as (number bigint, total numeric, rate float8, due timestamptz, lines item[], scan bytea, note text, extra jsonb);
    select pgaq.create_queue('invoices', payload_type => 'invoice')";

#[test]
fn a_composite_round_trips_exactly() {
    let (_db, mut a) = queue("");
    a.run(TYPES);
    for value in [
        r#"row(9007199254740993, 1.10, 0.1, '2030-01-02 03:04:05.678901+05', array[row('a"b', 2)::item], '\x00ff', '', '{"a": 1}')"#,
        "row(null, 'NaN', '-0', 'infinity', '[3:3]={\"(x,1)\"}', null, 'null', 'null')",
        "row(null, null, null, null, null, null, null, null)",
    ] {
        a.run(&format!(
            "select pgaq.enqueue_value('invoices', {value}::invoice)"
        ));
        let got: String = a.value(
            "select pgaq.payload_as(null::invoice, m)::text from pgaq.dequeue('invoices') m",
        );
        assert_eq!(
            got,
            a.value::<String>(&format!("select {value}::invoice::text"))
        );
    }
}

#[test]
fn json_for_a_composite_is_checked_and_the_field_is_named() {
    let (_db, mut a) = queue("");
    a.run(TYPES);
    for (payload, named) in [
        (r#"{"number": "seven"}"#, "\"number\""),
        (r#"{"numbre": 7}"#, "\"numbre\""),
        (r#"{"lines": [{"quantity": 1.5}]}"#, "\"lines\""),
        (r#"{"lines": [{"size": 1}]}"#, "\"lines.0.size\""),
        ("[1]", "array"),
    ] {
        let batch = format!(
            r#"select pgaq.enqueue_batch('invoices', array['{{"number": 1}}', '{payload}']::jsonb[])"#
        );
        let error = a.refused("AQ005", &batch);
        assert!(error.message().contains(named), "{error}");
    }
    a.run(r#"select pgaq.enqueue('invoices', '{"number": "7"}')"#);
    assert_eq!(
        a.column::<i32>("select (payload -> 'number')::int from pgaq.dequeue('invoices', 9)"),
        [7]
    );
}

#[test]
fn bytes_round_trip_exactly() {
    let (_db, mut a) = queue("payload_type => 'bytea'");
    for bytes in [
        Vec::new(),
        (0..=255).cycle().take(100_000).collect::<Vec<u8>>(),
    ] {
        a.execute("select pgaq.enqueue_bytes('q', $1)", &[&bytes])
            .unwrap();
        assert_eq!(
            a.value::<Vec<u8>>("select bytes from pgaq.dequeue('q')"),
            bytes
        );
    }
    a.refused("AQ005", "select pgaq.enqueue('q', '1')");
}

#[test]
fn a_large_payload_outlives_its_row() {
    let (_db, mut a) = queue("");
    let text = "(select string_agg(md5(n::text), '') from generate_series(1, 30000) n)";
    for _ in 0..3 {
        a.run(&format!("select pgaq.enqueue('q', to_jsonb({text}))"));
    }
    for _ in 0..3 {
        assert!(a.value::<bool>(&format!(
            "select payload #>> '{{}}' = {text} from pgaq.dequeue('q')"
        )));
    }
}

#[test]
fn a_payload_type_cannot_be_dropped_before_its_queue() {
    let db = Db::new();
    let mut client = db.client();
    client.run("create type t as (n int); select pgaq.create_queue('q', payload_type => 't')");
    client.refused("2BP01", "drop type t");
    client.run("alter type t add attribute m int; select pgaq.drop_queue('q'); drop type t");
}

#[test]
fn numbers_that_no_consumer_could_fetch_as_text_are_refused() {
    let (_db, mut a) = queue("");
    let many = |number: &str, count: usize| format!("[{}]", vec![number; count].join(","));
    for numbers in [many("1e130000", 200), many("0e-16000", 2000)] {
        a.run(&format!(
            "drop table if exists stored;
             create table stored as select '{numbers}'::jsonb as numbers"
        ));
        for call in [
            format!("enqueue('q', '{numbers}')"),
            format!(r#"enqueue('q', '1', headers => '{{"n": {numbers}}}')"#),
            format!("enqueue_batch('q', array['{numbers}'::jsonb])"),
            // In a table they are compressed to almost nothing.
            "enqueue('q', numbers) from stored".to_owned(),
            "enqueue('q', numbers, delay => '1 s') from stored".to_owned(),
        ] {
            a.refused("AQ007", &format!("select pgaq.{call}"));
        }
    }
    a.run(&format!(
        "select pgaq.enqueue('q', '{}')",
        many("1.5e300", 20_000)
    ));
}
