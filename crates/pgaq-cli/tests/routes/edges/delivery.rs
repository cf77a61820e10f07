use pgaq_testkit::{Db, eventually, size};

use super::{Till, set_up_office};
use crate::kit::{column, numbers, send, upto, value, wait_for};

#[test]
fn headers_and_digits_survive_both_ways() {
    let office = Db::new();
    let login = set_up_office(&office);
    office.execute(&format!(
        "alter role {} set default_transaction_isolation = 'repeatable read';
         select pgaq.enqueue('prices', '0.10000000000000000001', correlation => 'ü', headers => '{{\"a\": 1}}')",
        login.name()
    ));
    let till = Till::new(&login, 10).pulling();
    till.run_until("prices", "messages = 1");
    till.execute(
        "insert into pgaq_enqueue (queue, payload, headers, correlation)
         select 'sales', payload, headers, correlation from pgaq_unread",
    );
    till.run_until("sales", "messages = 1");
    let arrived = "select concat_ws(' ', payload, headers, correlation, original_queue) from pgaq.browse('sales')";
    assert_eq!(
        value::<String>(&office, arrived),
        r#"0.10000000000000000001 {"a": 1} ü sales@till"#
    );
}

#[test]
fn a_message_that_the_other_end_cannot_take_is_set_aside() {
    let office = Db::new();
    let till = Till::new(&set_up_office(&office), 100).pulling();
    till.sell(1..=20);
    till.execute(
        r#"insert into pgaq_enqueue (queue, payload)
           values ('sales', '"\u0000"'), ('sales', 21), ('sales', cast(x'22ff22' as text))"#,
    );
    till.sell(22..=30);
    office.execute("select pgaq.enqueue('prices', to_jsonb(repeat('x', 40000)))");
    send(&office, "prices", 1..=3);

    let _daemon = till.daemon();
    till.wait_for("sales", "backlog = 0 and rejected = 2");
    till.wait_for("prices", "messages = 3 and rejected = 1");
    assert_eq!(
        (numbers(&office, "sales"), till.prices()),
        (upto(30), upto(3))
    );
    let dead = till.column::<Option<i32>>("select position from pgaq_dead_letters order by 1");
    assert_eq!(dead, [None, Some(21), Some(23)]);

    till.ok("ring alter prices --max-message-bytes 50000");
    assert!(till.ok("dead redrive prices").contains("1 message"));
}

#[test]
fn dead_letters_at_their_limit_stop_only_a_message_that_would_add_one() {
    let office = Db::new();
    let till = Till::new(&set_up_office(&office), 5);
    let write_bad = |count| {
        let rows = vec![r#"('sales', '"\u0000"')"#; count].join(", ");
        till.execute(&format!(
            "insert into pgaq_enqueue (queue, payload) values {rows}"
        ));
    };
    write_bad(5);
    till.run_until("sales", "rejected = 5");
    till.sell(1..=2);
    write_bad(1);
    till.sell(3..=4);
    let _daemon = till.daemon();
    till.wait_for("sales", "error like '%as many dead letters%'");
    assert_eq!(numbers(&office, "sales"), upto(2));

    till.ok("ring resize sales 6");
    till.wait_for("sales", "backlog = 0");
    assert_eq!(numbers(&office, "sales"), upto(4));
}

#[test]
fn a_full_ring_at_either_end_pushes_back() {
    let office = Db::new();
    let login = office.role("till");
    office.execute(&format!(
        "select pgaq.create_ring('sales', 10), pgaq.create_ring('prices', 100, multiple_consumers => true);
         select pgaq.subscribe('prices', 'till');
         select pgaq.grant_queue('sales', '{0}', 'enqueue'), pgaq.grant_queue('prices', '{0}', 'dequeue')",
        login.name()
    ));
    let till = Till::new(&login, 20).pulling();
    till.sell(1..=20);
    send(&office, "prices", 1..=30);
    let _daemon = till.daemon();
    till.wait_for("prices", "messages = 20");
    wait_for(
        &office,
        "select string_agg(backlog::text, ' ') = '10 10' from pgaq.edges",
    );

    assert_eq!(till.prices(), upto(20));
    till.ok("ring skip prices --all");
    let mut arrived: Vec<i32> = Vec::new();
    eventually("all arrive", || {
        arrived.extend(column::<i32>(
            &office,
            "select payload::int from pgaq.dequeue('sales', 10)",
        ));
        arrived.len() == 20
    });
    till.wait_for("prices", "messages = 30");
    assert_eq!((arrived, till.prices()), (upto(20), (21..=30).collect()));
}

#[test]
fn a_commit_that_goes_unheard_doubles_and_charges_nothing() {
    let office = Db::new();
    let line = set_up_office(&office).proxy();
    let till = Till::new(&line, 100);
    till.sell(1..=10);
    line.cut_after_commit(0);
    till.run_until("sales", "backlog = 0");

    let till = till.pulling();
    send(&office, "prices", 1..=10);
    line.cut_after_commit(0);
    till.run_until("prices", "messages = 10");
    assert_eq!(
        (line.cuts(), numbers(&office, "sales"), till.prices()),
        (2, upto(10), upto(10))
    );
}

#[test]
fn many_edges_feed_one_queue() {
    const EACH: i32 = 500;
    let (office, count) = (Db::new(), size(8, 200));
    let login = set_up_office(&office);
    let tills: Vec<_> = (0..count).map(|_| Till::new(&login, EACH)).collect();
    for (number, till) in (0..).zip(&tills) {
        till.sell(number * EACH + 1..=(number + 1) * EACH);
    }
    let _daemons: Vec<_> = tills.iter().map(Till::daemon).collect();
    wait_for(
        &office,
        &format!("select count(*) = {count} from pgaq.edges where backlog = 0"),
    );

    // A stable sort by till leaves each one's sales in the order of their arrival.
    let mut arrived = numbers(&office, "sales");
    arrived.sort_by_key(|number| (number - 1) / EACH);
    assert_eq!(arrived, upto(count * EACH));
}
