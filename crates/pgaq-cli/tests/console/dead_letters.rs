//! Counting, grouping and discarding dead letters, where there are many or they are odd.

use pgaq_testkit::Ask;

use crate::kit::{Console, db_with, dead_letter, dead_letters};

const COUNT: &str =
    "select concat_ws(' ', dead, orphaned, dependents, complete) from pgaq.count_dead_letters";

#[test]
fn errors_of_one_cause_form_one_group() {
    let db = db_with("select pgaq.create_queue('q', max_attempts => 1)");
    for error in [
        "bad barcode 1234",
        "bad barcode 77",
        "charge 4a7f09c2d1 of 123e4567-e89b-12d3-a456-426614174000: status 402",
        "Traceback (most recent call last):\n  File \"a.py\", line 3\nKeyError: 'total'\n",
        "\t",
    ] {
        dead_letter(&db, "q", "1", error);
    }
    assert_eq!(
        db.client().column::<String>(r#"select dead || ' ' || name from pgaq.dead_letter_groups('q') order by name collate "C""#),
        ["1 (max_attempts, with no error recorded)", "1 KeyError: 'total'", "2 bad barcode #", "1 charge # of #: status 402"]
    );
    db.client().refused(
        "AQ006",
        "select pgaq.dead_letter_groups('q', max_rows => 0)",
    );
}

#[test]
fn a_count_knows_orphans_and_counts_a_dependent_once() {
    let db = db_with(
        "select pgaq.create_queue('q', multiple_consumers => true, max_attempts => 1), pgaq.create_queue('next');
         select pgaq.subscribe('q', 'a'), pgaq.subscribe('q', 'b'); select pgaq.enqueue_batch('q', '{1,2,3}');
         select pgaq.enqueue('next', '0', depends_on => '{1,2,3}');
         select pgaq.nack('q', l.receipt, error => name || l.id) from unnest('{a,b}'::text[]) name, pgaq.lease('q', '1 min', 3, name) l;
         select pgaq.unsubscribe('q', 'b')",
    );
    let mut client = db.client();
    assert_eq!(client.value::<String>(&format!("{COUNT}('q')")), "6 3 1 t");
    assert_eq!(
        client.value::<String>(&format!("{COUNT}('q', max_rows => 6)")),
        "6 3 1 t"
    );
    assert!(
        client
            .value::<String>(&format!("{COUNT}('q', max_rows => 5)"))
            .ends_with(" 1 f")
    );

    client.run("select pgaq.lease('default_exceptions', '1 hour')");
    assert_eq!(
        client.value::<i64>("select pgaq.discard_dead_letters('q')"),
        5
    );
}

#[test]
fn a_count_that_cannot_see_all_the_unmoved_says_so() {
    let db = db_with(
        "select pgaq.create_queue('q'); select pgaq.enqueue_batch('q', array_fill('1'::jsonb, '{1500}'), expiration => '1 ms')",
    );
    pgaq_testkit::eventually("they expire", || {
        db.client().value::<String>(&format!("{COUNT}('q')")) == "1000 0 0 f"
    });
}

#[test]
fn an_action_that_would_take_more_than_was_asked_takes_nothing() {
    let db = db_with("select pgaq.create_queue('q', max_attempts => 1)");
    dead_letters(&db, "q", 3, "'boom'");
    let console = Console::of(&db);
    let page = console.act("/act?do=discard&queue=q&confirmed=true&at_most=2");
    page.expect(200, &["Nothing was done", "Discard 3 dead letters"]);
    let page = console.get("/confirm?do=discard&queue=q&text=absent");
    assert!(
        !page
            .expect(200, &["nothing to do"])
            .body
            .contains("id=\"confirm\"")
    );
}

#[test]
fn dead_letters_of_many_subscribers_are_estimated_fairly() {
    let db = db_with(
        "select pgaq.create_queue('q', multiple_consumers => true); select pgaq.subscribe('q', 's' || n) from generate_series(1, 40) n;
         select pgaq.enqueue_batch('q', array_fill('1'::jsonb, '{100}'), expiration => '1 ms'); select pg_sleep(0.01)",
    );
    db.execute("select pgaq.redrive('q', containing => 'none of them')"); // which moves them all
    let estimate: i64 = db
        .client()
        .value("select sum(dead)::bigint from pgaq.queue_stats('q', 50)");
    assert!((3000..5500).contains(&estimate), "{estimate}");
}
