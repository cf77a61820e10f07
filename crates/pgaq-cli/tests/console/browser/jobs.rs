//! The pages about jobs, schedules, callbacks and workers.

use std::process::Stdio;

use pgaq_testkit::{Ask, eventually};

use super::{CONFIRM, browser, fact, notice, tile};
use crate::kit::{Console, db_with, dead_letters, link, payloads, pgaq};

#[test]
fn dead_letters_are_grouped_by_error_and_a_group_is_redriven_or_discarded() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('q', max_attempts => 1), pgaq.create_queue('next')");
    dead_letters(
        &db,
        "q",
        60,
        "'order ' || id || ' got HTTP 503' || e'\\n  at line ' || id",
    );
    dead_letters(&db, "q", 7, "'order ' || id || ' got HTTP 404'");
    dead_letters(&db, "q", 2, "null");
    db.execute("select pgaq.enqueue('next', '1', depends_on => '{61}')");
    let console = Console::of(&db);
    let group =
        |name: &str, dead: u32| format!("//*[@id='groups']//tr[td[1]='{name}'][td[2]='{dead}']");

    browser.go(&console.url("/queue?queue=q&state=dead"));
    browser.click(&format!(
        "{}//a[.='Redrive']",
        group("order # got HTTP 503", 60)
    ));
    browser.click(CONFIRM);
    browser.sees(&notice("Sent back 60 dead letters."));
    browser.click(&format!(
        "{}//a[.='Discard']",
        group("order # got HTTP 404", 7)
    ));
    browser.sees(&fact("Dependents that then die", "1"));
    browser.click(CONFIRM);
    browser.sees(&notice("Discarded 7 dead letters."));
    browser.sees(&group("(max_attempts, with no error recorded)", 2));
    browser.sees(&tile("Ready", 60));
    assert_eq!(
        db.client()
            .column::<String>("select reason from pgaq.dead_letters('next')"),
        ["dependency"]
    );
}

#[test]
fn a_job_shows_its_attempts_and_progress_and_is_cancelled_and_run_again() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('q', history => '1 hour'); select pgaq.enqueue('q', '\"work\"')",
    );
    let mut worker = db.client();
    let lease = "select receipt from pgaq.lease('q', '1 hour')";
    worker.run("set application_name = 'night shift'");
    worker.run(
        "select pgaq.nack('q', receipt, error => 'out of paper') from pgaq.lease('q', '1 hour')",
    );
    let receipt: String = worker.value(lease);
    let report = format!("select pgaq.report_progress('q', '{receipt}', '{{\"page\": 7}}')");
    let console = Console::of(&db);

    browser.go(&console.url("/message?queue=q&id=1"));
    browser.sees("//*[@id='attempts']//li[1][contains(., 'failed')][contains(., 'night shift')][pre='out of paper']/*[@class='bar']");
    browser.sees("//*[@id='attempts']//li[2][contains(., 'running')]/*[@class='bar']");
    assert!(worker.value::<bool>(&report));
    browser.sees("//section[header/h2='Progress']/pre[contains(., '\"page\": 7')]");
    browser.click("//a[.='Cancel']");
    browser.click(CONFIRM);
    browser.sees(&notice("You cancelled the message."));
    assert!(!worker.value::<bool>(&report));

    browser.go(&console.url("/search?text=1"));
    browser.click("//tr[td/span='cancelled']//a");
    browser.click("//a[.='Run again']");
    browser.click(CONFIRM);
    browser.sees(&notice("You enqueued it again, as message 2."));
    browser.click("//a[@class='id'][.='2']");
    browser.sees("//*[@id='way']//a[.='q, where it was message 1']");
    worker.run(
        "select pgaq.ack('q', receipt, result => '{\"pages\": 9}') from pgaq.lease('q', '1 hour')",
    );
    browser.sees("//section[header/h2='Result']/pre[contains(., '\"pages\": 9')]");
    browser.sees("//*[@id='deliveries']//span[.='processed']");
}

#[test]
fn a_job_leads_across_a_route_and_back_and_to_its_dependents() {
    let browser = browser!();
    let far = db_with(
        "select pgaq.create_queue('inbox'); select pgaq.enqueue_batch('inbox', '{0,0,0,0}')",
    );
    let db = db_with(
        "select pgaq.create_queue('orders', multiple_consumers => true), pgaq.create_queue('mail')",
    );
    link(&db, "far", far.name());
    db.execute(
        "select pgaq.subscribe('orders', 'packer'), pgaq.propagate('orders', 'inbox', link => 'far');
         select pgaq.enqueue('mail', '2', depends_on => array[pgaq.enqueue('orders', '1')])",
    );
    let console = Console::start(&[&db, &far], &[]);
    eventually("it arrives", || payloads(&far, "inbox").len() == 5);

    browser.go(&console.url("/message?queue=orders&id=1"));
    browser.click("//tr[td='route to'][not(td/span)]//a");
    browser.click("//*[@id='found'][count(tr)=1]//a[.='5']");
    browser.click("//tr[td='came from']//a[.='orders, where it was message 1']");
    browser.click("//tr[td='holds back']//a[.='message 2 of mail']");
    browser.sees("//tr[td='depends on'][td/span='pending']");
}

#[test]
fn schedules_and_callbacks_are_paused_resumed_and_run_now() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('reports'), pgaq.create_queue('calls', retry_delay => '1 hour');
         select pgaq.schedule('yearly', 'reports', '0 0 29 2 *', '\"report\"');
         create table called (attempt int);
         create procedure answer(m pgaq.message) language plpgsql as $$ begin assert m.attempt > 1; insert into called values (m.attempt); end $$;
         select pgaq.register_callback('calls', 'answer')",
    );
    let console = Console::of(&db);
    let press = |table: &str, button: &str, outcome: &str| {
        browser.click(&format!("//*[@id='{table}']//a[.='{button}']"));
        browser.click(CONFIRM);
        browser.sees(&notice(outcome));
    };
    let resume = |table: &str| {
        browser.sees(&format!("//*[@id='{table}']//span[.='paused']"));
        browser.click(&format!("//*[@id='{table}']//button[.='Resume']"));
        browser.sees(&format!("//*[@id='{table}']//a[.='Pause']"));
    };

    browser.go(&console.url("/schedules"));
    press("schedules", "Pause", "You paused the schedule.");
    press(
        "schedules",
        "Run now",
        "You enqueued the schedule's message.",
    );
    assert_eq!(payloads(&db, "reports"), ["\"report\""]);
    resume("schedules");

    press("callbacks", "Pause", "You paused the callback.");
    db.execute("select pgaq.enqueue('calls', '1')");
    console.shows("/health", &["is paused, with 1 ready"]);
    assert_eq!(
        db.client()
            .column::<i64>("select message_id from pgaq.callbacks, pgaq.start_callback(id)"),
        [0; 0]
    );
    resume("callbacks");
    console.shows("/queue?queue=calls&state=waiting", &["assertion failed"]);
    browser.sees("//*[@id='callbacks']//span[.='failing']");
    press("callbacks", "Run now", "Ended the wait of 1 message.");
    eventually("the retry runs", || {
        db.client().column::<i32>("table called") == [2]
    });
}

#[test]
fn workers_daemons_limits_and_tenants_are_shown() {
    let browser = browser!();
    let db = db_with(
        "select pgaq.create_queue('idle'), pgaq.create_queue('q', rate_limit => 100, max_running => 5, max_running_per_tenant => 2, fair => true);
         select pgaq.enqueue('q', '1', tenant => case when n > 3 then 'acme' else 'tiny' end) from generate_series(1, 40) n;
         select pgaq.lease('q', '1 hour', 3); select pgaq.lease('q', '1 hour', 3)",
    );
    let console = Console::of(&db);
    browser.go(&console.url("/queue?queue=q"));
    browser.sees(&fact("Rate limit", "100 every 00:00:01"));
    browser.sees(&fact("Running", "4 of 5"));
    browser
        .sees("//*[@id='limits']//tbody/tr[1][td[1]='acme at its limit'][td[2]='37'][td[3]='2']");

    browser.click("//nav/a[.='Workers']");
    browser.sees("//*[@id='busy']//tr[td/a='q'][td/a='4']");
    browser.sees("//*[@id='daemons']//span[.='heard']");
    let mut command = pgaq(&[&db], &["--tethered", "work", "idle", "--sql", "select 1"]);
    let command = command
        .env("PGAPPNAME", "night shift")
        .stdin(Stdio::piped());
    let mut worker = command.stderr(Stdio::null()).spawn().unwrap();
    browser.sees("//*[@id='workers']//tr[td/b='night shift'][td/span='idle'][td//a='idle']");
    worker.kill().unwrap();
    worker.wait().unwrap();
    browser.sees("//p[.='No worker to show.']");
}

#[test]
fn charts_of_an_hour_a_day_and_a_week_survive_a_restart() {
    let browser = browser!();
    let db = db_with("select pgaq.create_queue('q', retry_delay => '1 hour')");
    let console = Console::of(&db);
    console.shows("/", &["Messages a second"]);
    db.execute(
        "select pgaq.enqueue('q', '1') from generate_series(1, 40);
         select pgaq.nack('q', receipt, error => 'boom') from pgaq.lease('q', '1 min', 30)",
    );
    let saved = "select exists (select from pgaq_gate.trends('q', null, '1 hour', '1 hour') where failures > 0 and waited > 1)";
    eventually("they are saved", || db.client().value(saved));
    console.stop();
    db.execute("select pgaq.purge_queue('q')");

    let console = Console::start(&[&db], &[]);
    for page in ["/", "/queue?queue=q"] {
        browser.go(&console.url(page));
        for (span, since) in [("Hour", "60 min"), ("Day", "24 h"), ("Week", "7 days")] {
            browser.click(&format!("//a[.='{span}']"));
            browser.sees(&format!("//*[@class='times']/span[.='{since} ago']"));
            let tops = browser.evaluate(
                "[...document.querySelectorAll('.scale :first-child')].map((it) => it.textContent)",
            );
            assert_eq!(tops[2], "40", "{page} {span}: {tops}");
            assert!(tops[1] != "2" && tops[3] != "2 s", "{page} {span}: {tops}");
        }
    }
}
