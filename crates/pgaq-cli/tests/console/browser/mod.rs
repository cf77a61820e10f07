//! The console in Chromium.

mod accessibility;
mod acting;
mod finding;
mod jobs;
mod truth;

use pgaq_testkit::Ask;
use serde_json::json;

use crate::kit::{Console, db_with, dead_letter};

/// A new browser. Without one, the test skips.
macro_rules! browser {
    () => {
        match crate::webdriver::Browser::open() {
            Some(browser) => browser,
            None => return,
        }
    };
}
use browser;

const CONFIRM: &str = "//button[@id='confirm']";

fn fact(name: &str, value: &str) -> String {
    format!("//dt[.='{name}']/following-sibling::dd[1][.='{value}']")
}

fn notice(words: &str) -> String {
    format!("//*[@id='notice'][.=\"{words}\"]")
}

/// The XPath of a figure at the top of a page.
fn tile(name: &str, value: u32) -> String {
    format!("//div[span='{name}'][b='{value}']")
}

#[test]
fn an_operator_signs_in_finds_a_dead_letter_redrives_it_and_sees_it_consumed() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('payments', max_attempts => 1)");
    dead_letter(&db, "payments", r#"{"order": 41}"#, "the card was declined");
    let id = dead_letter(&db, "payments", r#"{"order": 42}"#, "no exchange rate");
    let console = Console::start(&[&db], &["--token", "correct-horse-battery"]);

    browser.go(&console.url("/"));
    browser.type_into("//input[@name='token']", "correct-horse-battery\n");
    browser.click("//li[contains(., 'has 2 dead letters')]/a");
    browser.type_into("//input[@name='text']", "exchange\n");
    browser.sees("//*[@id='found'][count(tr)=1]");
    browser.click("//button[.='Redrive…']");
    browser.sees("//dd[.='exchange']");
    browser.click("//button[@id='confirm']");
    browser.sees("//p[.='Sent back 1 dead letter.']");
    browser.sees(&tile("Ready", 1));
    browser.sees(&tile("Dead", 1));

    browser.evaluate("window.sameLoad = true");
    assert_eq!(
        db.client()
            .column::<i64>("select id from pgaq.dequeue('payments', 10)"),
        [id]
    );
    browser.sees(&tile("Ready", 0));
    assert_eq!(browser.evaluate("window.sameLoad"), true);

    drop(console);
    browser.sees("//*[@id='pulse'][.='Not updating']");
}

#[test]
fn markup_stays_text_and_pages_fit_a_phone() {
    let browser = browser!();
    let markup =
        "</pre></code><img id=planted src=x onerror=window.ran=1><script>window.ran=1</script>";
    let name = format!("<b id=planted>{}", "long".repeat(10));
    let db = db_with(&format!(
        "select pgaq.create_queue('{name}', max_attempts => 1)"
    ));
    dead_letter(
        &db,
        &name,
        &format!(r#"["{markup}", 12345678901234567890123]"#),
        markup,
    );
    let console = Console::of(&db);
    let is_sound = || {
        let facts = "[document.querySelectorAll('#planted').length, window.ran ?? 0, document.documentElement.scrollWidth > innerWidth,
            performance.getEntriesByType('resource').filter((it) => !it.name.startsWith(location.origin)).length]";
        assert_eq!(
            browser.evaluate(facts),
            json!([0, 0, false, 0]),
            "{}",
            browser.evaluate("location.href")
        );
    };

    browser.be_a_phone();
    browser.go(&console.url("/map"));
    is_sound();
    browser.go(&console.url("/"));
    db.execute(&format!("select pgaq.enqueue('{name}', '1')"));
    browser.sees(&tile("Ready", 1)); // the script has swapped the figures
    is_sound();
    browser.click("//li[contains(., 'dead letter')]/a");
    browser.sees("//code[contains(., '<img id=planted')]");
    is_sound();
    browser.click("//a[@class='id']");
    browser.sees(&format!("//pre[.='{markup}']"));
    let button =
        "document.querySelector('td .button').getBoundingClientRect().right < innerWidth - 12";
    assert_eq!(browser.evaluate(button), true);
    assert_eq!(
        browser.evaluate("document.getElementById('payload').innerText"),
        format!("[\n    \"{markup}\",\n    12345678901234567890123\n]")
    );
    is_sound();
}
