//! `pgaq job`, `pgaq rerun` and `pgaq cancel --running`.

use pgaq_testkit::{Ask, Db};
use postgres::Client;
use serde_json::json;

use crate::kit::{Run, payloads, pgaq};

const LEASE: &str = "select receipt from pgaq.lease('q', '1 hour')";

/// A queue with history, and the id of its one message.
fn one_job() -> (Db, Client, String) {
    let db = Db::new();
    let mut client = db.client();
    pgaq(&db, &["queue", "create", "q", "--history", "1 day"]).ok();
    client.run("set application_name = 'mailer'");
    let id = client.value("select pgaq.enqueue('q', '7')::text");
    (db, client, id)
}

#[test]
fn job_waits_for_the_end_and_tells_the_story() {
    let (db, mut client, id) = one_job();
    let waiting = pgaq(&db, &["job", &id, "--wait", "1 hour", "--json"]).start();
    let receipt: String = client.value(LEASE);
    client.run(&format!("select pgaq.nack('q', '{receipt}', 'no route')"));
    let receipt: String = client.value(LEASE);
    let result = "12345678901234567890.123456789";
    client.run(&format!("select pgaq.ack('q', '{receipt}', '{result}')"));

    let ran = waiting.wait().ok();
    assert!(ran.out.contains(result), "{ran:?}");
    let job = &ran.json()[0];
    assert_eq!(job["state"], "processed");
    assert_eq!(job["history"][0]["error"], "no route");
    assert_eq!(job["history"][1]["outcome"], "processed");

    let table = pgaq(&db, &["job", &id]).ok().out;
    for word in ["processed", "no route", "mailer", "OUTCOME"] {
        assert!(table.contains(word), "no {word} in {table}");
    }
    pgaq(&db, &["job", "999"]).fails(&["999 is not known", "--history"]);
}

#[test]
fn a_running_job_is_cancelled_and_run_again() {
    let (db, mut client, id) = one_job();
    client.run(LEASE);
    client.run(
        "do $$ begin execute format('alter database %I set default_transaction_isolation = serializable',
           current_database()); end $$",
    );
    pgaq(&db, &["job", &id, "--wait=-1s"]).fails(&["negative"]);
    let fails_as = |state: &str| {
        let ran = pgaq(&db, &["job", &id, "--wait", "10 ms"]).start().wait();
        assert_eq!(ran.status.code(), Some(1));
        assert!(ran.err.contains(&format!("is {state}")), "{ran:?}");
    };
    fails_as("running");
    pgaq(&db, &["rerun", &id]).fails(&["has not finished"]);
    pgaq(&db, &["cancel", "q", &id]).fails(&["--running"]);

    pgaq(&db, &["cancel", "q", &id, "--running"]).ok();
    fails_as("cancelled");
    let again = pgaq(&db, &["rerun", &id, "--json"]).ok().json()[0]["id"].to_string();
    assert_eq!(payloads(&db), [json!(7)]);
    pgaq(&db, &["job", &again, "--wait", "0"]).ok();
}
