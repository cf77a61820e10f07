//! What is there can be found and read.

use pgaq_testkit::size;
use serde_json::json;

use super::browser;
use crate::kit::{Console, db_with, dead_letter};

const ROWS: &str = "[...document.querySelectorAll('#found .id')].map((it) => Number(it.text))";

#[test]
fn one_box_finds_a_message_in_any_state_and_any_queue() {
    let browser = browser!();
    let db = db_with(
        r##"select pgaq.create_queue('q', max_attempts => 1, retention => '1 hour'), pgaq.create_ring('r', 10),
              pgaq.create_queue('raw', payload_type => 'bytea');
            select pgaq.enqueue('q', '"Ticket #5 is done"'); select pgaq.dequeue('q')"##,
    );
    dead_letter(&db, "q", "\"ticket two\"", "Card DECLINED");
    db.execute(
        "select pgaq.enqueue('q', '\"ticket three\"', correlation => '50%_off'), pgaq.enqueue('r', '\"ticket four\"'),
           pgaq.enqueue_bytes('raw', convert_to('Grüße', 'UTF8'))",
    );
    let console = Console::of(&db);
    let finds = |page: &str, text: &str, ids: &[i64]| {
        browser.go(&console.url(page));
        browser.type_into("//input[@name='text']", &format!("{text}\n"));
        browser.sees(&format!("//input[@value='{}']", text.trim()));
        browser.sees("//*[@id='onward'][not(.//progress)]");
        assert_eq!(browser.evaluate(ROWS), json!(ids), "{text}");
    };

    finds("/search", "TICKET", &[2, 3, 4, 1]);
    finds("/search", "#5", &[5, 1]);
    finds("/search", "50%_", &[3]);
    finds("/search", "%off", &[]);
    finds("/search", "grüße", &[5]);
    browser.sees("//code[.='Grüße']");
    finds("/queue?queue=q", "card declined ", &[2]);
    finds("/queue?queue=q", "ticket", &[2, 3, 1]);
    browser.type_into("//input[@name='text']", " t");
    browser.click("//a[.='Ready']");
    browser.sees("//a[@aria-current][.='Ready']/following::input[@value='ticket t']");
    assert_eq!(browser.evaluate(ROWS), json!([3]));
}

#[test]
fn a_long_search_runs_by_itself_and_shows_its_progress() {
    let browser = browser!();
    let orders = size(30_000, 500_000);
    let db = db_with(&format!(
        "select pgaq.create_queue('q', multiple_consumers => true); select pgaq.subscribe('q', 'a'), pgaq.subscribe('q', 'b');
         select pgaq.enqueue_batch('q', array_agg(jsonb_build_object('order', 'n' || n || '.'))) from generate_series(1, {orders}) n
         group by n / 5000 order by n / 5000"
    ));
    let console = Console::of(&db);
    let path = format!("/queue?queue=q&text=n{orders}.");
    console
        .get(&path)
        .expect(200, &["<progress", "% searched, now in q"]);
    browser.go(&console.url(&path));
    browser.sees("//*[@id='onward'][contains(., 'As of ')]");
    assert_eq!(browser.evaluate(ROWS), json!([orders, orders]));
    browser.lacks("//progress");
}

#[test]
fn lists_turn_both_ways_and_a_finger_opens_a_message_anywhere_in_its_row() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('q'); select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 120) n",
    );
    let console = Console::of(&db);
    browser.be_a_phone();
    browser.go(&console.url("/queue?queue=q"));
    for (button, first) in [
        ("Next", 51),
        ("Next", 101),
        ("Previous", 51),
        ("Previous", 1),
    ] {
        browser.click(&format!("//a[.='{button}']"));
        browser.sees(&format!("//*[@id='found']/tr[1]//a[.='{first}']"));
    }
    browser.lacks("//a[.='Previous']");
    browser.tap("//*[@id='found']/tr[3]//code");
    browser.sees("//h1[.='Message 3']");
}

#[test]
fn a_large_payload_is_indented_and_can_be_had_whole_and_text_in_bytes_is_text() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('q'), pgaq.create_queue('raw', payload_type => 'bytea');
         select pgaq.enqueue('q', (select jsonb_agg(jsonb_build_object('line', n)) from generate_series(1, lines) n))
         from unnest('{1500,60000}'::int[]) lines;
         select pgaq.enqueue_bytes('raw', convert_to(e'<a>Grüße</a>\\n', 'UTF8'))",
    );
    let console = Console::of(&db);
    let shown = || browser.evaluate("document.getElementById('payload').textContent");
    let is_indented = || {
        shown()
            .as_str()
            .unwrap()
            .starts_with("[\n    {\n        \"line\": 1\n")
    };
    let cut = "//p[contains(., 'Only the first 200,000 characters')]";

    browser.go(&console.url("/message?queue=q&id=1"));
    assert!(is_indented());
    browser.lacks(cut);
    browser.go(&console.url("/message?queue=q&id=2"));
    assert!(is_indented());
    browser.sees(cut);
    let download = "fetch(document.querySelector('[download]').href).then((it) => it.json()).then((it) => it.length)";
    assert_eq!(browser.evaluate(download), 60_000);
    browser.go(&console.url("/message?queue=raw&id=3"));
    assert_eq!(shown(), "<a>Grüße</a>\n");
}

#[test]
fn the_map_tells_databases_of_one_name_apart_and_shows_the_subscriber_that_is_behind() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('plain')");
    let namesake = db.proxy(); // It has another port, and so is another server to the console.
    db.execute(
        "select pgaq.create_queue('q', multiple_consumers => true);
         select pgaq.subscribe('q', 's' || n) from generate_series(100, 269) n; select pgaq.enqueue('q', '1', recipients => '{s269}')",
    );
    let console = Console::start(&[&db, &namesake], &[]);
    let texts = |selector: &str| {
        browser.evaluate(&format!(
            "[...document.querySelectorAll('{selector}')].map((it) => it.textContent)"
        ))
    };

    browser.go(&console.url("/map"));
    browser.sees("//*[local-name()='text'][.='s269']");
    browser.sees(&format!(
        "//*[@id='databases']/*[contains(., '(2) is 127.0.0.1:{}/')]",
        namesake.port()
    ));
    browser.go(&console.url("/map?name=plain"));
    let details = texts(".queue .small");
    let nickname = |n: usize| details[n].as_str().unwrap().split(" · ").next().unwrap();
    assert_ne!(nickname(0), nickname(1));
    browser.go(&console.url("/map"));
    browser.type_into("//input[@name='name']", "S26\n");
    browser.sees("//input[contains(@value, 'S26')]");
    assert_eq!(texts(".subscriber title").as_array().unwrap().len(), 20);
}
