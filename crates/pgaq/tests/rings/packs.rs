//! A batch of small messages is stored in a few rows. No reader may be able to tell.

use std::ops::RangeInclusive;

use pgaq_testkit::Ask;
use postgres::Client;

use crate::kit::*;

fn write_batch(client: &mut Client, numbers: RangeInclusive<i32>) -> Vec<i64> {
    let (first, last) = numbers.into_inner();
    client.column(&format!(
        "select pgaq.enqueue_batch('r', array(select to_jsonb(n) from generate_series({first}, {last}) n))"
    ))
}

fn rows(client: &mut Client) -> i64 {
    let tables: Vec<String> =
        client.column("select relation from pgaq.ring_tables('r') where holds <> 'journal'");
    (tables
        .iter()
        .map(|table| client.value::<i64>(&format!("select count(*) from {table}"))))
    .sum()
}

#[test]
fn a_batch_is_a_few_rows_and_is_read_in_any_steps_with_its_properties() {
    let (_db, mut c) = ring("1000");
    let ids = write_batch(&mut c, 1..=600);
    assert_eq!(rows(&mut c), 5); // Segments end at 255 and 511, and a pack after 128.
    c.write(601..=602);
    c.run(
        r#"select pgaq.enqueue_batch('r', '{603,604}', correlation => 'c', headers => '{"h": 1}')"#,
    );

    assert_eq!(c.column::<i64>("select id from pgaq.browse('r', 600)"), ids);
    assert_eq!(
        c.value::<i32>(&format!(
            "select (message).payload::int from pgaq.search_messages('r', id => {})",
            ids[299]
        )),
        300
    );
    let read: Vec<_> = [1, 1, 125, 2, 130, 343]
        .into_iter()
        .flat_map(|size| c.read(size))
        .collect();
    assert_eq!(read, numbers(1..=602));
    let rest = "select concat_ws(' ', payload, correlation, headers) from pgaq.dequeue('r', 10)";
    assert_eq!(
        c.column::<String>(rest),
        [r#"603 c {"h": 1}"#, r#"604 c {"h": 1}"#]
    );
}

#[test]
fn one_message_of_a_pack_dies_alone_and_is_redriven() {
    let (_db, mut c) = ring("1000, max_attempts => 2");
    write_batch(&mut c, 1..=5);
    assert_eq!(c.read(2), [1, 2]);
    assert_eq!([c.fail(1), c.fail(1)], [["3@1"], ["3@2"]]);
    assert_eq!(c.read(10), [4, 5]);
    assert_eq!(c.value::<i64>("select pgaq.redrive('r')"), 1);
    assert_eq!(c.read(10), [3]);
}

#[test]
fn a_resize_keeps_packs_that_are_half_read_and_those_a_rewind_reaches() {
    let (_db, mut c) = ring("2000");
    write_batch(&mut c, 1..=1500);
    assert_eq!(c.read(700), numbers(1..=700));
    for capacity in [1100, 9000] {
        c.run(&format!("select pgaq.resize_ring('r', {capacity})"));
        assert_eq!(
            c.column::<i32>("select payload::int from pgaq.browse('r', 2000)"),
            numbers(701..=1500)
        );
    }
    c.run("select pgaq.rewind_ring('r', to_position => 601)");
    assert_eq!(c.read(2000), numbers(601..=1500));
}

#[test]
fn batches_that_race_with_single_writes_lose_and_reorder_nothing() {
    const EACH: i32 = 3000;
    let (db, mut c) = ring("10000");
    let mut single = db.client();
    std::thread::scope(|threads| {
        threads.spawn(|| single.write(-EACH..=-1));
        (0..EACH / 150).for_each(|n| _ = write_batch(&mut c, n * 150 + 1..=n * 150 + 150));
    });
    let (singles, batches): (Vec<_>, Vec<_>) = c.read(10_000).into_iter().partition(|n| *n < 0);
    assert_eq!((singles, batches), (numbers(-EACH..=-1), numbers(1..=EACH)));
}

#[test]
fn what_cannot_be_packed_is_still_written_or_refused() {
    let (_db, mut c) = ring("100, max_message_bytes => 5000");
    c.run("select pgaq.enqueue_batch('r', '[0:1]={1,2}'), pgaq.enqueue_batch('r', '{{3,4},{5,6}}'), pgaq.enqueue_batch('r', '{}')");
    assert_eq!(c.read(10), numbers(1..=6));
    c.run("select pgaq.enqueue_batch('r', array['1', to_jsonb(repeat('x', 3000))])");
    assert_eq!(
        c.column::<i32>("select length(payload::text) from pgaq.dequeue('r', 10)"),
        [1, 3002]
    );
    c.refused(
        "AQ007",
        "select pgaq.enqueue_batch('r', array['1', to_jsonb(repeat('x', 6000))])",
    );
    c.refused("AQ005", "select pgaq.enqueue_batch('r', '{1,null}')");
    c.refused(
        "AQ006",
        "select pgaq.enqueue_batch('r', '{1}', wait => '-1 s')",
    );
    c.refused(
        "AQ016",
        "select pgaq.enqueue_batch('r', '{1}', priority => 1)",
    );
}
