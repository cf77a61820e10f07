//! Every view gives a message the same state, an estimate hides nothing, and looking costs little.

use crate::*;

/// Counts by state, as `messages`, `search_messages`, `queue_stats` and `quick_stats` give them.
fn states(client: &mut Client) -> Vec<String> {
    let listed = |rows: &str| {
        format!(
            "select concat_ws(' ', count(*) filter (where s = 'ready'), count(*) filter (where s = 'waiting'),
               count(*) filter (where s in ('in flight', 'leased'))) from ({rows}) listed (s)"
        )
    };
    let counted = |call: &str| {
        format!(
            "select concat_ws(' ', ready, waiting, in_flight) from pgaq.{call} where queue = 'q'"
        )
    };
    let views = [
        listed("select state from pgaq.messages('q')"),
        listed("select delivery_state from pgaq.search_messages('q', time_limit => '1 min')"),
        listed(
            "select delivery_state from unnest('{ready,waiting,in flight}'::text[]) wanted,
               pgaq.search_messages('q', wanted, time_limit => '1 min')",
        ),
        counted("queue_stats('q')"),
        counted("quick_stats()"),
    ];
    views.iter().map(|view| client.value(view)).collect()
}

/// The fewest buffers that a query touches in three runs.
fn buffers(client: &mut Client, query: &str) -> i64 {
    let explain = format!("explain (analyze, buffers, format json) {query}");
    let run = |_| {
        let plan = &client.value::<serde_json::Value>(&explain)[0]["Plan"];
        plan["Shared Hit Blocks"].as_i64().unwrap() + plan["Shared Read Blocks"].as_i64().unwrap()
    };
    (0..3).map(run).min().unwrap()
}

fn fill(client: &mut Client, queue: &str, count: i32, arguments: &str) {
    client.run(&format!(
        "select count(*) from generate_series(1, {count}, 10000) n, pgaq.enqueue_batch('{queue}',
           array_fill('0'::jsonb, array[least(10000, {count} - n + 1)]), {arguments})"
    ));
}

const PLAIN: &str = "priority => 0";
const DELAYED: &str = "delay => '1 hour'";

#[test]
fn a_held_message_is_in_flight_in_every_view_however_it_is_held() {
    for hold in [
        "select pgaq.dequeue('q')",
        "select pgaq.hold('q')",
        "savepoint s; select pgaq.dequeue('q')",
        "savepoint s; select pgaq.dequeue('q'); release s",
        "do $$ begin perform pgaq.dequeue('q'); exception when others then raise; end $$",
    ] {
        let (db, mut a) = queue("");
        a.run("select pgaq.enqueue_batch('q', '{1,2,3}'), pgaq.lease('q', '1 hour')");
        a.put_with(4, DELAYED);
        let mut holder = db.client();
        // The second time, it has failed once already.
        for _ in 0..2 {
            holder.run(&format!("begin; {hold}"));
            assert_eq!(states(&mut a), ["1 1 2"; 5], "{hold}");
            holder.run("rollback");
            assert_eq!(states(&mut a), ["2 1 1"; 5], "{hold}");
        }
    }
}

#[test]
fn a_message_that_died_for_several_subscribers_is_found_once_for_each() {
    let (_db, mut a) = queue("multiple_consumers => true");
    a.run(
        "select pgaq.subscribe('q', name) from unnest('{a,b,c}'::text[]) name;
         select pgaq.enqueue_batch('q', '{1,2}');
         select pgaq.nack('q', receipt, 'no ' || name, 'give_up')
         from unnest('{a,b,c}'::text[]) name, pgaq.lease('q', '1 hour', 2, name)",
    );
    let mut found = |arguments: &str| -> Vec<String> {
        a.column(&format!(
            "select concat_ws(' ', (message).payload, death ->> 'consumer', last_error)
             from pgaq.search_messages({arguments}) order by 1"
        ))
    };
    let first = ["1 a no a", "1 b no b", "1 c no c"];
    assert_eq!(found("'q', 'dead', max_rows => 1"), first);
    assert_eq!(found("'q', 'dead', time_limit => '0'"), first);
    assert_eq!(found("'default_exceptions', max_rows => 1"), first);
    assert_eq!(
        found("'q', 'dead', 'b', time_limit => '1 min'"),
        ["1 b no b", "2 b no b"]
    );
}

#[test]
fn a_search_pages_through_all_the_dead_that_nobody_has_moved() {
    let (_db, mut a) = queue("");
    fill(&mut a, "q", 2300, "expiration => '1 us'");
    let found: i64 = a.value(
        "with recursive pages (found, next) as (
           select 0::bigint, 0::numeric
           union all
           select page.* from pages p, lateral (
             select count((message).id), max(s.next)
             from pgaq.search_messages('q', 'dead', after => p.next, max_rows => 1000) s) page
           where p.next is not null)
         select sum(found)::bigint from pages",
    );
    assert_eq!(found, 2300);
}

#[test]
fn an_estimate_hides_no_ready_message() {
    for others in [DELAYED, "expiration => '1 us'"] {
        let (_db, mut a) = queue("");
        fill(&mut a, "q", 3000, others);
        fill(&mut a, "q", 20, PLAIN);
        fill(&mut a, "q", 300, others);
        for limit in [25, 100, 333, 1000, 2990] {
            let counts = format!(
                "select concat_ws(' ', ready, oldest_ready_at is not null, estimated)
                 from pgaq.queue_stats('q', {limit})"
            );
            assert_eq!(a.value::<String>(&counts), "20 t t", "{others}, {limit}");
        }
    }
}

#[test]
fn an_estimate_hides_neither_failed_messages_nor_those_among_a_blocked_key() {
    let (_db, mut a) = queue("");
    let counts = "select ready > 0 and oldest_ready_at is not null and estimated
                  from pgaq.queue_stats('q', 25)";
    a.put_with(0, &format!("key => 'k', {DELAYED}"));
    let behind = "select pgaq.enqueue('q', '1', key => 'k') from generate_series(1, 500)";
    a.run(behind);
    a.put(2);
    a.run(behind);
    assert!(a.value::<bool>(counts));

    a.run("select pgaq.purge_queue('q')");
    fill(&mut a, "q", 500, DELAYED);
    a.put(3);
    fill(&mut a, "q", 500, DELAYED);
    a.fail();
    assert!(a.value::<bool>(counts));
}

#[test]
fn other_queues_ids_do_not_inflate_a_count() {
    let (_db, mut a) = queue("");
    a.run("select pgaq.create_queue('other')");
    for burst in [600, 1, 150] {
        fill(&mut a, "q", burst, "expiration => '1 us'");
        fill(&mut a, "other", 3000, "expiration => '1 hour'");
    }
    let dead = "select dead from pgaq.queue_stats('q', 100)";
    assert_eq!(a.value::<i64>(dead), 751);
    a.run("select pgaq.housekeep('q')");
    assert_eq!(
        a.value::<i64>("select ready from pgaq.queue_stats('default_exceptions')"),
        751
    );
    assert_eq!(a.value::<i64>(dead), 751);
}

#[test]
fn waiting_for_a_key_or_a_parent_is_no_stale_backlog() {
    let (_db, mut a) = queue("");
    a.run(
        "select pgaq.create_queue(name, retry_delay => '10 hours')
         from unnest('{acked,asleep,cancelled,dead,graph,ignored,retried}'::text[]) name;
         select pgaq.enqueue(name, to_jsonb(n), key => 'k')
         from unnest('{acked,asleep,cancelled,dead,ignored,retried}'::text[]) name, generate_series(1, 3) n;
         select pgaq.nack(name, receipt) from unnest('{asleep,cancelled,retried}'::text[]) name, pgaq.lease(name, '1 hour');
         create table leases as select name, receipt from unnest('{acked,dead}'::text[]) name, pgaq.lease(name, '1 hour');
         select pgaq.enqueue('graph', '2', depends_on => array[pgaq.enqueue('graph', '1')]);
         select pg_sleep(1.1)",
    );
    a.run("create table times as select clock_timestamp() as before_the_turn");
    a.run(
        "select pgaq.ack(name, receipt) from leases where name = 'acked';
         select pgaq.nack(name, receipt, action => 'give_up') from leases where name = 'dead';
         select pgaq.cancel('cancelled', id) from pgaq.messages('cancelled', 1);
         select pgaq.expedite('retried', id) from pgaq.messages('retried', 1)",
    );
    a.run("select pgaq.dequeue('retried'), pgaq.dequeue('graph')");
    let ages = "
        select queue || case when oldest_ready_at is null then ' none' when oldest_ready_at < before_the_turn then ' old' else ' new' end
        from pgaq.queue_stats(), times where ready > 0 and queue <> 'default_exceptions'";
    assert_eq!(
        a.column::<String>(ages),
        [
            "acked new",
            "asleep none",
            "cancelled new",
            "dead new",
            "graph new",
            "ignored old",
            "retried new"
        ]
    );
}

#[test]
fn one_message_with_many_parents_does_not_slow_a_listing() {
    let (db, mut a) = queue("");
    fill(&mut a, "q", 1000, PLAIN);
    let listing = "select * from pgaq.messages('q')";
    a.run(
        "select pgaq.create_queue('graph');
         select pgaq.enqueue('graph', '0', depends_on => array(select pgaq.enqueue('graph', '1')));
         analyze",
    );
    let before = buffers(&mut db.client(), listing);
    a.run(
        "select pgaq.enqueue('graph', '0',
           depends_on => array(select pgaq.enqueue('graph', '1') from generate_series(1, 500)));
         analyze",
    );
    let after = buffers(&mut db.client(), listing);
    // Its index has grown by a level.
    assert!(after < before + 1500, "{after} buffers, against {before}");
}

#[test]
fn an_empty_dequeue_of_the_exception_queue_does_not_visit_every_queue() {
    let (_db, mut a) = queue("");
    let dequeue = "select * from pgaq.dequeue('default_exceptions')";
    let mut add_queues = |from: i32, to: i32, then: &str| {
        a.run(&format!(
            "select pgaq.create_queue('q' || n) from generate_series({from}, {to}) n"
        ));
        a.run(&format!(
            "select {then} from generate_series({from}, {to}) n"
        ));
        buffers(&mut a, dequeue)
    };
    let empty = add_queues(1, 150, "1");
    assert!(empty < 150, "{empty} buffers with 150 empty queues");
    let few = add_queues(151, 260, "pgaq.enqueue('q' || n, '1')");
    let many = add_queues(261, 480, "pgaq.enqueue('q' || n, '1')");
    assert!(many < few * 2, "{many} buffers, against {few}");

    a.run("select pgaq.enqueue('q400', '7', expiration => '1 us')");
    eventually("some dequeue finds the dead letter", || {
        a.column::<i32>("select payload::int from pgaq.dequeue('default_exceptions')") == [7]
    });
    // One that only a few queues name is searched whole at once.
    a.run(
        "select pgaq.create_exception_queue('e'), pgaq.alter_queue('q', exception_queue => 'e');
         select pgaq.enqueue('q', '8', expiration => '1 us')",
    );
    assert_eq!(
        a.column::<i32>("select payload::int from pgaq.dequeue('e')"),
        [8]
    );
}

#[test]
fn dead_letters_are_listed_and_redriven_without_reading_delayed_messages() {
    for max_attempts in [1, 3] {
        let (_db, mut a) = queue(&format!("max_attempts => {max_attempts}"));
        let delayed = pgaq_testkit::size(15_000, 150_000);
        fill(&mut a, "q", delayed, DELAYED);
        let failed = a.put(1);
        for attempt in 1..=max_attempts {
            assert_eq!(a.fail(), Some(attempt));
        }
        a.put(2);
        fill(&mut a, "q", delayed, DELAYED);

        let listing = "select payload::int from pgaq.dead_letters('q', 10)";
        let touched = buffers(&mut a, listing);
        assert!(touched < 200, "dead_letters touched {touched} buffers");
        let parent = a.put_with(3, DELAYED);
        a.put_with(4, &format!("{DELAYED}, depends_on => '{{{parent}}}'"));
        a.run(&format!("select pgaq.cancel('q', {parent})"));
        assert_eq!(a.column::<i32>(listing), [1, 4]);
        let touched = buffers(&mut a, &format!("select pgaq.redrive('q', '{{{failed}}}')"));
        assert!(touched < 200, "redrive touched {touched} buffers");
        assert_eq!(a.take(9), [1, 2]);
    }
}

#[test]
fn a_message_that_waits_for_a_retry_that_it_will_not_get_is_a_dead_letter() {
    let (_db, mut a) = queue("retry_delay => '1 hour'");
    a.put(1);
    a.run("select pgaq.nack('q', receipt) from pgaq.lease('q', '1 hour')");
    a.run("select pgaq.housekeep('q'), pgaq.alter_queue('q', max_attempts => 1)");
    assert_eq!(
        a.value::<i64>("select count(*) from pgaq.dead_letters('q', 10)"),
        1
    );
    assert_eq!(a.value::<i64>("select dead from pgaq.queue_stats('q')"), 1);
    assert_eq!(a.value::<i64>("select pgaq.redrive('q')"), 1);
}

#[test]
fn a_redrive_under_an_old_snapshot_neither_loses_nor_repeats_nor_revives() {
    for level in ["repeatable read", "serializable"] {
        for change in [
            "purge_queue('q')",
            "purge_queue('default_exceptions')",
            "redrive('q')",
            "dequeue('default_exceptions')",
            "unsubscribe('q', 'c')",
        ] {
            let (db, mut a) = queue("multiple_consumers => true");
            a.run("select pgaq.subscribe('q', 'c'), pgaq.enqueue('q', '1', expiration => '1 us')");
            a.run("select pgaq.housekeep('q')");
            a.run(&format!("begin isolation level {level}; select 1"));
            db.execute(&format!("select pgaq.{change}"));
            a.refused("40001", "select pgaq.redrive('q')");
        }
    }
}
