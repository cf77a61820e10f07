//! `pgaq work` with results and cancellation, and on the schema of the first release.

use nix::sys::signal::Signal;
use pgaq_testkit::{Db, eventually};
use serde_json::{Value, json};

use crate::kit::{Run, count, depth, pgaq, send};

const MODES: [&[&str]; 2] = [&[], &["--lease", "1 minute"]];

fn with_history() -> Db {
    let db = Db::new();
    db.execute("select pgaq.create_queue('q', max_attempts => 1, history => '1 day')");
    db
}

/// The state of the newest message, its result, and its error.
fn outcome(db: &Db, payload: &str, arguments: &[&str]) -> Value {
    let id = count(db, &format!("select pgaq.enqueue('q', '{payload}')"));
    pgaq(db, &["work", "q", "--drain", "--result"])
        .args(arguments)
        .ok();
    let query = "select jsonb_build_array(state, result, last_error) from pgaq.job($1)";
    db.client().query_one(query, &[&id]).unwrap().get(0)
}

#[test]
fn what_a_command_prints_is_its_result() {
    let db = with_history();
    for mode in MODES {
        let run = |script| outcome(&db, "[7]", &[mode, &["--", "sh", "-c", script]].concat());
        assert_eq!(run("cat"), json!(["processed", [7], null]));
        assert_eq!(run("true"), json!(["processed", null, null]));
        for (script, complaint) in [("echo done", "not JSON"), ("yes 1", "more than")] {
            let failed = run(script);
            assert_eq!(failed[0], "dead");
            assert!(failed[2].as_str().unwrap().contains(complaint), "{failed}");
        }
    }
}

#[test]
fn what_a_statement_selects_is_its_result() {
    let db = with_history();
    let doubled = outcome(&db, "21", &["--sql", "select to_jsonb($1::int * 2)"]);
    assert_eq!(doubled, json!(["processed", 42, null]));
    pgaq(&db, &["work", "q", "--result", "--sql", "select 1"]).fails(&["to_jsonb"]);
}

#[test]
fn a_cancelled_command_gets_sigterm() {
    let db = with_history();
    let id = count(&db, "select pgaq.enqueue('q', '1')");
    let script = "trap 'echo told; exit' TERM; echo begun; while true; do sleep 0.05; done";
    let worker = pgaq(
        &db,
        &[
            "work", "q", "--json", "--lease", "4s", "--", "sh", "-c", script,
        ],
    )
    .start();
    eventually("the command runs", || worker.out().contains("begun"));
    db.execute(&format!("select pgaq.cancel('q', {id}, running => true)"));
    eventually("the command is told", || worker.out().contains("told"));
    worker.signal(Signal::SIGTERM);
    let summary: Value = worker
        .wait()
        .ok()
        .out
        .lines()
        .last()
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(
        summary,
        json!({"processed": 0, "failed": 0, "cancelled": 1})
    );
}

#[test]
fn it_works_with_the_schema_of_the_first_release() {
    let db = Db::empty();
    assert!(
        db.psql(include_str!("../survival/releases/0.1.0.sql"))
            .status
            .success()
    );
    db.execute("select pgaq.create_queue('q', retry_delay => '50 ms')");
    for mode in MODES {
        send(&db, "1\n2");
        let fail_once = ["--", "sh", "-c", "[ $PGAQ_ATTEMPT = 2 ]"];
        let ran = pgaq(&db, &["work", "q", "--json", "--drain"])
            .args(mode)
            .args(fail_once)
            .ok();
        assert_eq!(ran.json(), [json!({"processed": 2, "failed": 2})]);
        assert_eq!(depth(&db), 0);
    }
}
