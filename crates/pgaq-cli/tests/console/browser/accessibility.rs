//! axe-core on every page. `PGAQ_AXE` names its file `axe.min.js`, from npm.

use pgaq_testkit::need;
use serde_json::json;

use super::browser;
use crate::kit::{Console, db_with, dead_letters, link};

const TOKEN: &str = "correct-horse-battery";
const SERIOUS: &str = "axe.run({ resultTypes: ['violations'] }).then((found) => found.violations
    .filter((it) => ['serious', 'critical'].includes(it.impact))
    .flatMap((it) => it.nodes.map((node) => `${it.id}: ${node.html.slice(0, 150)}: ${node.failureSummary}`)))";

const PAGES: [&str; 16] = [
    "/",
    "/map",
    "/health",
    "/search?text=1",
    "/schedules",
    "/workers",
    "/queue?queue=jobs&span=week",
    "/queue?queue=jobs&state=dead",
    "/queue?queue=events",
    "/queue?queue=feed",
    "/message?queue=jobs&id=1",
    "/message?queue=jobs&id=4",
    "/route?queue=events&route=r",
    "/confirm?do=stop&queue=jobs",
    "/confirm?do=purge&queue=jobs&again=true",
    "/nowhere",
];

#[test]
fn no_page_has_a_serious_finding_in_light_or_dark_or_on_a_phone() {
    let browser = browser!();
    let path = std::env::var("PGAQ_AXE");
    if !need("PGAQ_AXE", path.is_ok()) {
        return;
    }
    let axe = std::fs::read_to_string(path.unwrap()).unwrap();
    let db = db_with(
        "select pgaq.create_queue('jobs', max_attempts => 1, history => '1 hour', max_running_per_tenant => 1),
           pgaq.create_queue('events', multiple_consumers => true), pgaq.create_ring('feed', 10, multiple_consumers => true)",
    );
    dead_letters(&db, "jobs", 3, "'no rate for ' || id");
    link(&db, "far", "no_such_database");
    db.execute(
        "select pgaq.enqueue('jobs', '1', tenant => 'acme', headers => '{\"a\": 1}'), pgaq.enqueue('jobs', '2', delay => '1 hour');
         select pgaq.report_progress('jobs', receipt, '50') from pgaq.lease('jobs', '1 hour');
         select pgaq.subscribe('events', 's'), pgaq.propagate('events', 'x', link => 'far', name => 'r'), pgaq.subscribe('feed', 'a');
         select pgaq.enqueue('events', '1'), pgaq.enqueue('feed', '1'), pgaq.hold_ring('feed', consumer => 'a');
         select pgaq.stop_queue('events');
         select pgaq.schedule('yearly', 'jobs', '0 0 29 2 *', '1')",
    );
    let mut worker = db.client();
    worker
        .batch_execute("select pgaq.announce_worker('jobs')")
        .unwrap();
    let console = Console::start(&[&db], &["--token", TOKEN]);
    let mut findings = Vec::new();
    let mut examine = |page: &str| {
        browser.evaluate(&format!("(() => {{ {axe} \n}})()"));
        for (scheme, width) in [("light", 1280), ("dark", 1280), ("light", 375)] {
            browser.look(scheme, width);
            let found = browser.evaluate(SERIOUS);
            let overflows = browser.evaluate("document.documentElement.scrollWidth > innerWidth");
            if (&found, &overflows) != (&json!([]), &json!(false)) {
                findings.push(format!(
                    "{page}, {scheme}, {width} px, overflows: {overflows}: {found:#}"
                ));
            }
        }
    };

    browser.go(&console.url("/login?wrong=true"));
    examine("/login");
    browser.type_into("//input[@name='token']", &format!("{TOKEN}\n"));
    browser.sees("//li[contains(., 'is failing')]");
    for page in PAGES {
        browser.go(&console.url(page));
        examine(page);
    }
    assert!(findings.is_empty(), "{}", findings.join("\n"));

    // Text that is too faint is found, so the checks did run.
    browser.evaluate("document.querySelector('h1').style.opacity = 0.2");
    assert!(
        browser
            .evaluate(SERIOUS)
            .to_string()
            .contains("color-contrast")
    );
}
