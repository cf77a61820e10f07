use pgaq_testkit::{Ask, eventually};

use crate::kit::{Console, db_with, dead_letter, payloads};

#[test]
fn destructive_actions_ask_first() {
    let db = db_with("select pgaq.create_queue('q'); select pgaq.enqueue_batch('q', '{1,2,3}')");
    let console = Console::of(&db);
    let confirm = |path: &str, question: &str| {
        console
            .post(path)
            .expect(200, &[question])
            .addresses("action", "/act")
            .remove(0)
    };

    let cancel = confirm("/act?do=cancel&queue=q&id=2", "Cancel message 2 of q?");
    let stake = format!("<dd>{}</dd><dt>Pending</dt><dd>3</dd>", db.name());
    let purge = confirm("/act?do=purge&queue=q", &stake);
    confirm("/act?do=purge&queue=q", "Purge q?");
    confirm(
        "/act?do=purge&queue=default_exceptions",
        "dead letters</dt>",
    );
    let stop = confirm("/act?do=stop&queue=q", "Stop q?");
    db.execute("select pgaq.enqueue('q', '4')");
    assert_eq!(payloads(&db, "q"), ["1", "2", "3", "4"]);

    console.act(&cancel).expect(200, &["You cancelled"]);
    let again = "/act?do=cancel&queue=q&id=2&confirmed=true";
    console.act(again).expect(200, &["Nothing was cancelled"]);
    assert_eq!(payloads(&db, "q"), ["1", "3", "4"]);
    console.act(&purge).expect(200, &["Nothing was done"]); // The question did not count message 4.
    console
        .confirm("/confirm?do=purge&queue=q", &[])
        .expect(200, &["Purged 3 messages", "No messages here"]);
    console.act(&stop).expect(200, &["You stopped", ">Start<"]);
    db.client()
        .refused("AQ003", "select pgaq.enqueue('q', '5')");
    console
        .act("/act?do=start&queue=q")
        .expect(200, &["You started"]);
    db.execute("select pgaq.enqueue('q', '5')");
    assert!(console.log().contains("\"function\":\"purge_queue\""));
    console.stop();
}

#[test]
fn a_redrive_takes_just_what_the_search_found() {
    let db = db_with("select pgaq.create_queue('q', max_attempts => 1)");
    for (payload, error) in [
        ("\"a\"", "disk 100% full"),
        ("\"b\"", "disk 1000 full"),
        ("\"needle\"", "timeout"),
        ("\"d\"", "timeout"),
    ] {
        dead_letter(&db, "q", payload, error);
    }
    let console = Console::of(&db);
    let redrive = |filter: &str| {
        console.confirm(
            &format!("/confirm?do=redrive&queue=q&reason=&{filter}"),
            &[],
        )
    };
    redrive("error=100%25").expect(200, &["Sent back 1 dead letter."]);
    assert_eq!(payloads(&db, "q"), ["\"a\""]);
    redrive("text=NEEDLE").expect(200, &["Sent back 1 dead letter."]);
    assert_eq!(payloads(&db, "q"), ["\"a\"", "\"needle\""]);
    redrive("text=").expect(200, &["Sent back 2 dead letters."]);
}

#[test]
fn a_route_is_disabled_and_enabled_from_its_page() {
    let db = db_with(
        "select pgaq.create_queue('a', multiple_consumers => true), pgaq.create_queue('b'); select pgaq.propagate('a', 'b', name => 'r');
         select pgaq.schedule_propagation('a', duration => '1 hour', every => '2 hours')",
    );
    let console = Console::of(&db);
    let page = console
        .get("/route?queue=a&route=r")
        .expect(200, &[">running<", "02:00:00"]);
    let page = console
        .confirm(
            &page.addresses("href", "/confirm")[0],
            &["Disable the route r?"],
        )
        .expect(200, &["You disabled"]);
    db.execute("select pgaq.enqueue('a', '1')");
    assert_eq!(
        db.client()
            .value::<String>("select state || backlog from pgaq.propagations"),
        "disabled1"
    );
    console
        .act(&page.addresses("action", "/act")[0])
        .expect(200, &["You enabled"]);
    eventually("the message arrives", || payloads(&db, "b") == ["1"]);

    db.execute("select pgaq.disable_propagation_schedule('a'); select pgaq.enqueue('a', '2')");
    let page = console.shows(
        "/route?queue=a&route=r",
        &[">disabled<", "Enable its schedule"],
    );
    console
        .confirm(
            &page.addresses("href", "/confirm")[0],
            &["Enable the schedule of r?"],
        )
        .expect(200, &["You enabled the schedule", ">running<"]);
    eventually("the next arrives", || payloads(&db, "b") == ["1", "2"]);
}

#[test]
fn a_held_reader_is_let_try_again_and_no_other() {
    let db = db_with(
        "select pgaq.create_ring('r', 10, multiple_consumers => true, max_attempts => 1, on_failure => 'hold');
         select pgaq.subscribe('r', 'a'), pgaq.subscribe('r', 'b'); select pgaq.enqueue('r', '1')",
    );
    for reader in ["a", "b"] {
        db.execute(&format!(
            "begin; select pgaq.dequeue('r', consumer => '{reader}'); rollback"
        ));
    }
    let console = Console::of(&db);
    let page = console.shows("/queue?queue=r", &["failed once", "Try again"]);
    let buttons = page.addresses("action", "/act?do=release");
    let of_a = buttons.iter().find(|it| it.ends_with("consumer=a"));
    console.act(of_a.unwrap()).expect(200, &["attempts back"]);
    let mut client = db.client();
    assert_eq!(
        client.column::<String>(
            "select consumer from pgaq.ring_status('r') where hold_reason is not null"
        ),
        ["b"]
    );
    assert_eq!(
        client.column::<String>("select payload::text from pgaq.dequeue('r', consumer => 'a')"),
        ["1"]
    );
}
