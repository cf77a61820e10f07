//! An action does what its question says.

use pgaq_testkit::{Ask, Db};

use super::{CONFIRM, browser, fact, notice, tile};
use crate::kit::{Console, db_with, dead_letter, dead_letters, payloads};
use crate::webdriver::Browser;

const TOKEN: &str = "correct-horse-battery";

#[test]
fn stop_offers_a_choice_and_spares_producers_by_default() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('q')");
    let console = Console::of(&db);
    browser.go(&console.url("/queue?queue=q"));
    for (choice, tag) in [
        (None, "dequeue stopped"),
        (Some("producers"), "enqueue stopped"),
        (Some("both"), "stopped"),
    ] {
        browser.click("//a[.='Stop']");
        if let Some(choice) = choice {
            browser.click(&format!("//input[@value='{choice}']"));
        }
        browser.click(CONFIRM);
        browser.sees(&format!("//h1/span[.='{tag}']"));
        browser.click("//button[.='Start']");
        browser.sees(&notice("You started the queue."));
    }
}

#[test]
fn purge_and_cancel_say_all_that_they_take_and_take_no_more() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('q', retention => '1 hour'), pgaq.create_queue('next'); select pgaq.enqueue_batch('q', '{1,2,3}');
         select pgaq.dequeue('q', 2); select pgaq.enqueue('next', '0', depends_on => '{3}') from generate_series(1, 4)",
    );
    let console = Console::of(&db);
    let send = |count: u32| {
        db.execute(&format!(
            "select pgaq.enqueue('q', '0') from generate_series(1, {count})"
        ))
    };

    browser.go(&console.url("/message?queue=q&id=3"));
    browser.click("//a[.='Cancel']");
    browser.sees(&fact("Dependents that then die", "4"));

    browser.go(&console.url("/queue?queue=q"));
    send(499);
    browser.click("//a[.='Purge']");
    browser.sees(&fact("Pending", "500"));
    browser.sees(&fact("Processed and retained", "2"));
    browser.sees(&fact("Dependents that then die", "4"));
    // As many leave as arrive, so the count alone would not tell.
    db.execute("select pgaq.cancel('q', id) from pgaq.messages('q') where payload = '0' limit 1");
    send(1);
    browser.click(CONFIRM);
    browser.sees("//p[contains(., 'Nothing was done')]");
    send(7);
    browser.click(CONFIRM);
    browser.sees("//p[contains(., 'Nothing was done')]");
    browser.sees(&fact("Pending", "507"));
    send(1);
    browser.click("//input[@name='and_more']");
    browser.click(CONFIRM);
    browser.sees(&notice("Purged 508 messages."));
}

#[test]
fn a_double_click_does_the_work_once_and_reports_it() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('q'); select pgaq.enqueue_batch('q', '{1,2,3}')");
    let console = Console::of(&db);
    browser.go(&console.url("/confirm?do=purge&queue=q"));
    // The first request is over before the second is sent, which is the worst case.
    browser.evaluate("fetch(document.forms[0].action, { method: 'POST' }).then((it) => it.status)");
    db.execute("select pgaq.enqueue('q', '4')");
    browser.click(CONFIRM);
    browser.sees(&notice("Purged 3 messages."));
    assert_eq!(payloads(&db, "q"), ["4"]);
}

#[test]
fn each_subscribers_dead_letter_has_buttons_of_its_own() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('q', multiple_consumers => true, max_attempts => 1);
         select pgaq.subscribe('q', name) from unnest('{a,b,c}'::text[]) name; select pgaq.enqueue('q', '1');
         select pgaq.nack('q', l.receipt, error => name) from unnest('{a,b,c}'::text[]) name, pgaq.lease('q', '1 min', consumer => name) l",
    );
    let console = Console::of(&db);
    let dead = || {
        db.client()
            .column::<String>("select consumer from pgaq.dead_letters('q')")
    };
    let press = |queue: &str, consumer: &str, button: &str, outcome: &str| {
        browser.go(&console.url(&format!("/message?queue={queue}&id=1")));
        browser.click(&format!("//tr[td='{consumer}']//a[.='{button}']"));
        browser.sees(&format!("//h1[.='{button} 1 dead letter of q?']"));
        browser.click(CONFIRM);
        browser.sees(&notice(outcome));
    };

    browser.go(&console.url("/confirm?do=cancel&queue=default_exceptions&id=1"));
    browser.sees(&fact("Removes the dead letter of", "b of q"));
    press("q", "c", "Redrive", "Sent back 1 dead letter.");
    assert_eq!(dead(), ["a", "b"]);
    press(
        "default_exceptions",
        "b",
        "Discard",
        "Discarded 1 dead letter.",
    );
    assert_eq!(dead(), ["a"]);
}

#[test]
fn a_redrive_says_how_many_and_takes_all_that_is_typed_for() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('q', max_attempts => 1)");
    dead_letters(&db, "q", 70, "'Timeout after ' || id || ' ms'");
    dead_letters(&db, "q", 5, "'declined'");
    let console = Console::of(&db);
    browser.go(&console.url("/queue?queue=q&state=dead"));
    browser.type_into("//input[@name='text']", "timeout ");
    browser.click("//button[.='Redrive…']");
    browser.sees("//h1[.='Redrive 70 dead letters of q?']");
    browser.click(CONFIRM);
    browser.sees(&notice("Sent back 70 dead letters."));
    browser.sees(&tile("Dead", 5));
    browser.click("//button[.='Redrive…']");
    browser.sees("//h1[.='Redrive 5 dead letters of q?']");
}

#[test]
fn try_again_leaves_a_stop_and_an_operators_hold_has_a_release() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_ring('one', 10, max_attempts => 1, on_failure => 'hold'), pgaq.create_ring('many', 10, multiple_consumers => true);
         select pgaq.subscribe('many', 'a'); select pgaq.enqueue('one', '1'), pgaq.enqueue('many', '1')",
    );
    db.execute("begin; select pgaq.dequeue('one'); rollback");
    db.execute("select pgaq.stop_queue('one'), pgaq.hold_ring('many', consumer => 'a')");
    let console = Console::of(&db);

    browser.go(&console.url("/queue?queue=one"));
    browser.click("//button[.='Try again']");
    browser.sees(&notice("You gave the reader its attempts back."));
    browser.sees("//h1/span[.='stopped']");
    browser.lacks("//button[.='Try again' or .='Release']");

    let advice = "select string_agg(remedy, ' ') from pgaq.doctor(max_message_age => '0') where queue = 'many'";
    assert_eq!(
        db.client().value::<String>(advice),
        "Release it: select pgaq.release_ring('many', consumer => 'a')."
    );
    browser.go(&console.url("/health"));
    browser.click("//li[contains(., 'An operator holds reader \"a\"')]/a");
    browser.click("//button[.='Release']");
    browser.sees(&notice("You released the reader."));
    assert_eq!(
        db.client()
            .column::<i64>("select id from pgaq.dequeue('many', consumer => 'a')")
            .len(),
        1
    );
}

fn sign_in(browser: &Browser, token: &str) {
    browser.type_into("//input[@name='token']", &format!("{token}\n"));
}

#[test]
fn back_works_after_a_sign_in_an_action_and_a_failure() {
    let browser = browser!();
    let db =
        db_with("select pgaq.create_queue('q', max_attempts => 1), pgaq.create_queue('brief')");
    dead_letter(&db, "q", "1", "boom");
    let console = Console::start(&[&db], &["--token", TOKEN]);
    browser.go(&console.url("/queue?queue=q"));
    sign_in(&browser, "wrong");
    browser.sees("//p[.='That is not the token.']");
    sign_in(&browser, TOKEN);
    browser.click("//a[.='Purge']");
    browser.click(CONFIRM);
    browser.sees(&notice("Purged 0 messages."));
    browser.go(&console.url("/confirm?do=stop&queue=brief"));
    db.execute("select pgaq.drop_queue('brief')");
    browser.click(CONFIRM);
    browser.sees("//p[contains(., 'That failed: queue \"brief\" does not exist')]");

    browser.go(&console.url("/health"));
    while browser.evaluate("navigation.canGoBack") == true {
        browser.back();
        browser.sees("//a[@class='brand']");
    }
    browser.sees("//h1[starts-with(., 'q')]");
}

#[test]
fn a_sign_out_ends_that_browsers_session_and_no_other() {
    let (first, second) = (browser!(), browser!());
    let db = Db::new();
    let console = Console::start(&[&db], &["--token", TOKEN]);
    for browser in [&first, &second] {
        browser.go(&console.url("/health"));
        sign_in(browser, TOKEN);
        browser.sees("//h1[.='Health']");
    }
    let cookie = first.cookie();
    assert_ne!(cookie, second.cookie());
    first.click("//button[.='Sign out']");
    first.sees("//h1[.='Sign in']");
    first.back();
    first.sees("//h1[.='Sign in']");
    console
        .send("GET", "/", &[("Cookie", &cookie)])
        .expect(401, &[]);
    second.go(&console.url("/map"));
    second.sees("//h1[.='Map']");
}
