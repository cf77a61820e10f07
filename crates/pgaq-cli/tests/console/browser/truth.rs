//! The console never looks healthy or live when it is not.

use pgaq_testkit::{Ask, Db, Server};

use super::{browser, tile};
use crate::kit::{Console, db_with, dead_letter, link};

const LIVE: &str = "//*[@id='pulse'][.='Live']";
const TROUBLE: &str = "//*[@id='pulse'][.='Database trouble']";

#[test]
fn every_page_tells_of_an_outage_and_comes_back_after_it() {
    let browser = browser!();
    let server = Server::start().unwrap();
    let db = Db::on(&server);
    db.execute("select pgaq.create_queue('orders'); select pgaq.enqueue('orders', '1')");
    let console = Console::of(&db);
    let outage = format!(
        "//*[@id='outages'][contains(., '{}: The database cannot be read: ')]",
        db.name()
    );

    browser.go(&console.url("/map"));
    browser.sees(LIVE);
    server.stop().unwrap();
    browser.sees(&outage);
    for path in [
        "/map",
        "/",
        "/health",
        "/search?text=1",
        "/schedules",
        "/workers",
        "/message?queue=orders&id=1",
        "/queue?queue=orders",
    ] {
        browser.go(&console.url(path));
        browser.sees(&outage);
        browser.sees(TROUBLE);
        browser.sees("//nav/a[.='Health']");
        for comfort in [
            "No queues yet",
            "Nothing needs attention",
            "No message matches",
        ] {
            browser.lacks(&format!("//main[contains(., '{comfort}')]"));
        }
    }

    server.restart().unwrap();
    browser.sees(&tile("Ready", 1));
    browser.sees(LIVE);
    browser.lacks("//*[@id='outages']");
}

#[test]
fn a_database_that_falls_silent_is_not_live() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('q')");
    let proxy = db.proxy();
    let console = Console::of(&proxy);
    browser.go(&console.url("/"));
    browser.sees(LIVE);
    proxy.silence();
    browser.sees("//*[@id='outages'][contains(., 'slow to answer')]");
    browser.sees(TROUBLE);
}

#[test]
fn figures_and_messages_stay_fresh_under_a_selection_a_focus_and_typing() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('q', max_attempts => 1)");
    dead_letter(&db, "q", "0", "boom");
    let console = Console::of(&db);
    browser.go(&console.url("/queue?queue=q"));

    browser.evaluate("getSelection().selectAllChildren(document.querySelector('#alerts code'))");
    db.execute("select pgaq.enqueue('q', '\"first\"')");
    browser.sees(&tile("Ready", 1));
    browser.sees("//*[@id='found']//code[.='\"first\"']");
    assert_eq!(
        browser.evaluate("String(getSelection())"),
        "select pgaq.redrive('q')"
    );

    browser.type_into("//input[@name='text']", "half a wor");
    browser.evaluate("document.querySelector('#alerts .button').focus()");
    db.execute(
        "select pgaq.dequeue('q'); select pgaq.enqueue_batch('q', '{2,3}'), pgaq.stop_queue('q')",
    );
    browser.sees(&tile("Ready", 2));
    browser.sees("//li[contains(., 'is stopped')]");
    browser.lacks("//code[.='\"first\"']");
    assert_eq!(
        browser.evaluate("document.activeElement.textContent"),
        "Open"
    );
    assert_eq!(
        browser.evaluate("document.querySelector('[name=text]').value"),
        "half a wor"
    );
}

#[test]
fn no_queue_or_route_that_gets_nowhere_is_green() {
    let browser = browser!();
    let far = db_with(
        "select pgaq.create_ring('small', 100, max_message_bytes => 10), pgaq.create_ring('full', 2)",
    );
    let db = db_with(
        "select pgaq.create_queue('fine'), pgaq.create_queue('closed'), pgaq.create_queue('failing', retry_delay => '1 hour'),
           pgaq.create_queue('too_large', multiple_consumers => true), pgaq.create_queue('too_many', multiple_consumers => true);
         select pgaq.stop_queue('closed', dequeue => false), pgaq.enqueue_batch('failing', '{1,2,3}'), pgaq.enqueue('fine', '1');
         select pgaq.nack('failing', receipt, error => 'no exchange rate') from pgaq.lease('failing', '1 min', 3)",
    );
    link(&db, "far", far.name());
    db.execute(
        "select pgaq.propagate('too_large', 'small', link => 'far', name => 'r'), pgaq.propagate('too_many', 'full', link => 'far', name => 'r');
         select pgaq.enqueue('too_large', to_jsonb(repeat('x', 50))), pgaq.enqueue('too_many', '1') from generate_series(1, 5)",
    );
    let console = Console::of(&db);
    let dot = |queue: &str, tone: &str| format!("//td[a='{queue}']/span[@class='dot {tone}']");

    browser.go(&console.url("/"));
    browser.sees(&dot("fine", "good"));
    for (queue, tone) in [
        ("closed", "warning"),
        ("failing", "warning"),
        ("too_large", "critical"),
        ("too_many", "warning"),
    ] {
        browser.sees(&dot(queue, tone));
    }
    browser.go(&console.url("/health"));
    browser.sees("//li[contains(., 'is stopped for enqueue')]");
    browser.click("//li[contains(., 'are failing: 3 failed attempts')]/a");
    browser.sees("//*[@id='found']//*[.='no exchange rate']");

    browser.go(&console.url("/route?queue=too_large&route=r"));
    browser.sees("//h1/span[@class='tag critical'][.='rejecting']");
    browser.sees(
        "//li[contains(., 'rejected the last 5 messages. First error: ') and contains(., 'bytes')]",
    );
    browser.go(&console.url("/route?queue=too_many&route=r"));
    browser.sees("//h1/span[@class='tag warning'][.='blocked']");
    browser.sees("//li[contains(., 'the ring \"full\" is full')]");

    far.execute("select pgaq.resize_ring('full', 100)");
    browser.sees("//h1/span[@class='tag good'][.='running']");
}

#[test]
fn health_tells_of_an_older_schema_and_its_pages_still_work() {
    let browser = browser!();
    let db = Db::empty();
    let installed = db.psql(include_str!("../../survival/releases/0.1.0.sql"));
    assert!(installed.status.success(), "{installed:?}");
    db.execute("select pgaq.create_queue('q', max_attempts => 1)");
    let id = dead_letter(&db, "q", "\"needle\"", "boom");
    let console = Console::of(&db);

    browser.go(&console.url("/health"));
    browser.sees("//li[contains(., 'has pgaq 0.1.0, older than')]");
    for path in [
        "/?span=day",
        "/map",
        "/schedules",
        "/workers",
        "/queue?queue=q&state=dead",
        "/confirm?do=purge&queue=q",
    ] {
        console.get(path).expect(200, &[]);
    }
    browser.go(&console.url("/search?text=needle"));
    browser.click(&format!("//a[.='{id}']"));
    browser.click("//a[.='Redrive']");
    browser.click("//button[@id='confirm']");
    browser.sees("//p[.='Sent back 1 dead letter.']");
}

#[test]
fn a_notice_tells_what_was_done_and_goes() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('a', multiple_consumers => true), pgaq.create_queue('b'); select pgaq.propagate('a', 'b', name => 'r')",
    );
    let console = Console::of(&db);
    browser.go(&console.url("/route?queue=a&route=r"));
    browser.click("//a[.='Disable']");
    browser.click("//button[@id='confirm']");
    browser.sees("//*[@id='notice'][.='You disabled the route.']");
    db.client().run("select pgaq.enable_route('a', 'b')");
    browser.sees("//h1/span[.='running']");
    browser.sees("//main[not(*[@id='notice'])]");
}
