//! Rings at either end of a route.

use pgaq_testkit::eventually;

use crate::kit::*;

#[test]
fn a_ring_is_a_source_through_doubt_a_stop_and_rejection() {
    let pair = Pair::unrouted();
    (pair.destination).execute("select pgaq.create_queue('picky', true), pgaq.subscribe('picky', 'a', 'payload::int <> 2')");
    (pair.source).execute(
        "select pgaq.create_ring('log', 100, true), pgaq.propagate('log', 'picky', 'far')",
    );
    send(&pair.source, "log", 1..=3);
    leave_in_doubt(&pair);
    pair.source.execute("select pgaq.stop_queue('log')");
    let _daemon = Daemon::start(&pair.source);
    pair.wait_until_sent();
    pair.source.execute("select pgaq.start_queue('log')");
    send(&pair.source, "log", 4..=90);
    pair.wait_until_sent();
    let accepted: Vec<_> = (1..=90).filter(|n| *n != 2).collect();
    assert_eq!(numbers(&pair.destination, "picky"), accepted);
    assert_eq!(
        value::<String>(
            &pair.source,
            "select payload || reason from pgaq.dead_letters('log')"
        ),
        "2rejected"
    );

    pair.destination
        .execute("select pgaq.alter_subscriber('picky', 'a')");
    pair.source.execute("select pgaq.redrive('log')");
    pair.wait_until_sent();
    assert_eq!(
        numbers(&pair.destination, "picky"),
        [accepted, vec![2]].concat()
    );
}

#[test]
fn a_full_ring_holds_messages_back_at_the_source() {
    let pair = Pair::unrouted();
    pair.destination
        .execute("select pgaq.create_ring('small', 10)");
    pair.source.execute(
        "select pgaq.propagate('out', 'small', 'far');
         select pgaq.enqueue('out', to_jsonb(n), priority => 5, key => 'k') from generate_series(1, 45) n",
    );
    let _daemon = Daemon::start(&pair.source);
    wait_for(
        &pair.source,
        "select messages = 10 and backlog = 35 from pgaq.propagations",
    );
    let mut read = Vec::new();
    eventually("every message", || {
        read.extend(column::<i32>(
            &pair.destination,
            "select payload::int from pgaq.dequeue('small', 7)",
        ));
        read.len() >= 45
    });
    assert_eq!(read, upto(45));
    assert_eq!(pair.figure::<i64>("total_failures + rejected"), 0);
}

#[test]
fn packs_cross_between_rings_once_and_in_order_through_doubt_gaps_and_a_late_commit() {
    const LAST: i32 = 20_000;
    let pair = Pair::unrouted();
    (pair.destination).execute("select pgaq.create_ring('copy', 30000)");
    (pair.source).execute(
        "select pgaq.create_ring('log', 30000, true), pgaq.propagate('log', 'copy', 'far')",
    );
    let batch = |first: i32, last: i32| {
        format!(
            r#"select pgaq.enqueue_batch('log', array(select to_jsonb(n) from generate_series({first}, {last}) n), headers => '{{"h": 1}}')"#
        )
    };
    pair.source.execute(&batch(1, 9_000));
    pair.source
        .execute(&format!("begin; {}; rollback", batch(-300, -1)));
    let mut late = pair.source.client();
    late.batch_execute(&format!("begin; {}", batch(LAST - 199, LAST)))
        .unwrap();
    pair.source.execute(&batch(9_001, 15_000));
    pair.source.execute(&batch(15_001, LAST - 200));
    leave_in_doubt(&pair);
    let _daemon = Daemon::start(&pair.source);
    wait_for(
        &pair.source,
        &format!("select messages = {LAST} - 200 from pgaq.propagations"),
    );
    late.batch_execute("commit").unwrap();
    wait_for(
        &pair.source,
        &format!("select messages = {LAST} from pgaq.propagations"),
    );

    let arrived =
        "select payload::int from generate_series(1, 3) n, pgaq.dequeue('copy', 10000 + 0 * n)
        where original_queue = 'log' and original_id is not null and headers ? 'h'";
    assert_eq!(column::<i32>(&pair.destination, arrived), upto(LAST));
    assert_eq!(pair.figure::<i64>("backlog + rejected"), 0);
}
