//! The command's part in captures, replays, and the options of jobs.

use serde_json::json;

use crate::kit::{Run, count, depth, payloads, pgaq, send, with_queue};

#[test]
fn a_table_is_captured_listed_and_released() {
    let db = with_queue(&[]);
    db.execute("create table t (id int, secret text)");
    let add = "capture add q t --operations insert,delete --columns id --key-column id";
    pgaq(&db, &Vec::from_iter(add.split(' '))).ok();
    assert_eq!(
        pgaq(&db, &["capture", "list", "--json"]).ok().json(),
        [
            json!({"queue": "q", "source": "t", "operations": ["delete", "insert"], "columns": ["id"], "key_column": "id"})
        ]
    );
    db.execute("insert into t values (1, 'x')");
    pgaq(&db, &["uninstall", "--yes"]).fails(&["public.t is captured"]);
    pgaq(&db, &["capture", "remove", "q", "t"]).ok();
    pgaq(&db, &["capture", "remove", "q", "t"]).fails(&["not captured"]);
    db.execute("delete from t");
    let rows = Vec::from_iter(payloads(&db).iter().map(|event| event["new"].clone()));
    assert_eq!(rows, [json!({"id": 1})]);
}

#[test]
fn a_subscriber_starts_in_the_past() {
    let db = with_queue(&["--multiple-consumers", "--retention", "1h"]);
    pgaq(&db, &["subscriber", "add", "q", "old"]).ok();
    send(&db, "1\n2\n");
    pgaq(
        &db,
        &["subscriber", "add", "q", "new", "--since", "yesterday"],
    )
    .ok();
    assert_eq!(
        count(&db, "select count(*) from pgaq.dequeue('q', 9, 'new')"),
        2
    );
}

#[test]
fn the_options_of_a_job_reach_the_queue() {
    let db = with_queue(&[
        "--retry-jitter",
        "0.5",
        "--rate-limit",
        "900",
        "--rate-period",
        "2s",
        "--fair",
    ]);
    pgaq(
        &db,
        &[
            "queue",
            "alter",
            "q",
            "--max-running",
            "8",
            "--max-running-per-tenant",
            "2",
        ],
    )
    .ok();
    let settings = "select count(*) from pgaq.queues where fair and
        (retry_jitter, rate_limit, rate_period, max_running, max_running_per_tenant) = (0.5, 900, '2s'::interval, 8, 2)";
    assert_eq!(count(&db, settings), 1);

    let send = |options: &str, lines: &str| {
        let mut command = pgaq(&db, &["send", "q"]);
        command.args(options.split(' ')).input(lines);
        command
    };
    let lines = "{\"k\": \"a\", \"n\": 1}\n{\"k\": \"a\", \"n\": 2}\n";
    send(
        "--unique-field k --on-conflict replace --tenant-field k --max-attempts 1",
        lines,
    )
    .ok();
    send("--unique-key a", "3").ok();
    send("--unique-key a", "3\n4").fails(&["--unique-field"]);
    assert_eq!(depth(&db), 1);

    let parent = count(
        &db,
        "select id from pgaq.messages('q') where payload ->> 'n' = '2'",
    );
    send(&format!("--depends-on {parent} --run-after finished"), "5").ok();
    send("--run-at 2999-01-01", "6").ok();
    db.execute("select pgaq.nack('q', receipt) from pgaq.lease('q', '1 hour', 9)");
    assert_eq!(count(&db, "select count(*) from pgaq.dead_letters('q')"), 1);
    assert_eq!(
        count(&db, "select sum(payload::int) from pgaq.dequeue('q', 9)"),
        5
    );
}
