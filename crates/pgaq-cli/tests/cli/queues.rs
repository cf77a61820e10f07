//! Installing, and managing queues, subscribers and dead letters.

use nix::sys::signal::Signal;
use pgaq_testkit::{Db, eventually};
use serde_json::{Value, json};

use crate::kit::{Run, count, depth, payloads, pgaq, send, unconfigured, with_queue};

#[test]
fn installing_again_keeps_the_messages() {
    let db = Db::empty();
    pgaq(&db, &["install"]).ok();
    pgaq(&db, &["queue", "create", "q"]).ok();
    send(&db, "7");
    pgaq(&db, &["install"]).ok();
    assert_eq!(payloads(&db), [7]);
}

#[test]
fn the_printed_script_installs_through_psql() {
    let db = Db::empty();
    let script = unconfigured(&["install", "--print"]).ok().out;
    let psql = db.psql(&script);
    assert!(psql.status.success(), "{psql:?}");
    pgaq(&db, &["queue", "create", "q"]).ok();
}

#[test]
fn the_option_beats_database_url_which_beats_the_pg_variables() {
    let dbs = ["option", "url", "variables"].map(|name| {
        let db = Db::new();
        db.execute(&format!("select pgaq.create_queue('{name}')"));
        db
    });
    let mut list = unconfigured(&["queue", "list", "--json"]);
    list.envs(
        dbs[2]
            .command("psql")
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    assert_eq!(list.ok().json()[0]["queue"], "variables");
    assert_eq!(
        list.env("DATABASE_URL", dbs[1].url()).ok().json()[0]["queue"],
        "url"
    );
    assert_eq!(
        list.args(["--database-url", &dbs[0].url()]).ok().json()[0]["queue"],
        "option"
    );
}

#[test]
fn a_queue_is_created_altered_counted_purged_and_dropped() {
    let db = with_queue(&[
        "--max-attempts",
        "2",
        "--retry-delay",
        "90s",
        "--comment",
        "nightly",
    ]);
    pgaq(&db, &["queue", "create", "q"]).fails(&["[AQ002]"]);
    pgaq(
        &db,
        &[
            "queue",
            "alter",
            "q",
            "--retention",
            "1 day",
            "--reset",
            "max-attempts",
        ],
    )
    .ok();
    send(&db, "1\n2");
    pgaq(&db, &["send", "q", "--delay", "1 hour"])
        .input("3")
        .ok();

    let shown = &pgaq(&db, &["queue", "show", "q", "--json"]).ok().json()[0];
    let settings = ["max_attempts", "retry_delay", "retention", "comment"].map(|name| &shown[name]);
    assert_eq!(json!(settings), json!([6, "00:01:30", "1 day", "nightly"]));
    assert_eq!(shown["consumers"][0]["waiting"], 1);
    let table = pgaq(&db, &["queue", "list"]).ok().out;
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row[..6], ["q", "queue", "2", "1", "0", "0"], "{table}");

    assert_eq!(
        pgaq(&db, &["queue", "purge", "q", "--json"]).ok().json(),
        [json!({ "purged": 3 })]
    );
    assert_eq!(depth(&db), 0);
    pgaq(&db, &["queue", "drop", "q"]).ok();
    pgaq(&db, &["queue", "show", "q"]).fails(&["[AQ001]"]);
}

#[test]
fn any_name_works_and_stays_text() {
    let db = Db::new();
    let longest = "🦀".repeat(200);
    let names = [
        "Q",
        "q",
        "a b",
        "o'brien\"; drop table t; --",
        "$1 %s %I \\ {x,y}",
        "-n",
        "null",
        "$(id) `id`",
        "two\nlines\x1b[2J",
        &longest,
    ];
    for (n, name) in names.into_iter().enumerate() {
        pgaq(&db, &["queue", "create", "--", name]).ok();
        pgaq(&db, &["send", "--", name])
            .input(format!("{n}\n{n}"))
            .ok();
        assert_eq!(
            pgaq(&db, &["receive", "--", name]).ok().json()[0]["payload"],
            n
        );
        assert_eq!(
            pgaq(&db, &["queue", "show", "--json", "--", name])
                .ok()
                .json()[0]["name"],
            name
        );
        if name != "-n" {
            let worked = pgaq(
                &db,
                &["work", name, "--drain", "--", "printenv", "PGAQ_QUEUE"],
            )
            .ok();
            assert_eq!(worked.out, format!("{name}\n"));
        }
    }
    assert!(
        pgaq(&db, &["queue", "list"])
            .ok()
            .out
            .contains("two\\nlines\\u001b[2J")
    );
}

#[test]
fn subscribers_get_what_their_rules_select() {
    let db = with_queue(&["--multiple-consumers"]);
    let take = |consumer| -> Vec<Value> {
        let messages = pgaq(&db, &["receive", "q", "--all", "--consumer", consumer])
            .ok()
            .json();
        messages
            .iter()
            .map(|it| it["payload"]["n"].clone())
            .collect()
    };
    pgaq(&db, &["subscriber", "add", "q", "all"]).ok();
    pgaq(
        &db,
        &[
            "subscriber",
            "add",
            "q",
            "big",
            "--rule",
            "(payload ->> 'n')::int > 5",
        ],
    )
    .ok();
    send(&db, "{\"n\": 1}\n{\"n\": 9}");
    pgaq(&db, &["receive", "q"]).fails(&["[AQ012]"]);
    assert_eq!(take("all"), [1, 9]);
    assert_eq!(take("big"), [9]);

    pgaq(&db, &["subscriber", "alter", "q", "big", "--rule", ""]).ok();
    pgaq(&db, &["subscriber", "remove", "q", "all"]).ok();
    send(&db, "{\"n\": 2}");
    assert_eq!(take("big"), [2]);
    assert_eq!(
        pgaq(&db, &["subscriber", "list", "q", "--json"])
            .ok()
            .json()
            .len(),
        1
    );
}

#[test]
fn dead_letters_are_listed_and_sent_back_by_the_same_filter() {
    let db = with_queue(&[]);
    send(&db, "\"timeout\"\n\"refused\"");
    db.execute("select pgaq.nack('q', receipt, payload #>> '{}', 'give_up') from pgaq.lease('q', '1 hour', 2)");
    assert!(
        pgaq(&db, &["dead", "list", "q"])
            .ok()
            .out
            .contains("refused")
    );
    let listed = pgaq(
        &db,
        &["dead", "list", "q", "--json", "--error-like", "time%"],
    )
    .ok()
    .json();
    assert_eq!(
        (listed.len(), &listed[0]["last_error"]),
        (1, &json!("timeout"))
    );
    let redriven = pgaq(
        &db,
        &["dead", "redrive", "q", "--json", "--error-like", "time%"],
    )
    .ok();
    assert_eq!(redriven.json(), [json!({ "redriven": 1 })]);
    assert_eq!(payloads(&db), ["timeout"]);
}

#[test]
fn a_message_is_cancelled_once() {
    let db = with_queue(&[]);
    let id = pgaq(&db, &["send", "q", "--json"])
        .input("1\n2")
        .ok()
        .json()[0]["first_id"]
        .to_string();
    pgaq(&db, &["cancel", "q", &id]).ok();
    pgaq(&db, &["cancel", "q", &id]).fails(&[&id]);
    assert_eq!(payloads(&db), [2]);
}

#[test]
fn the_daemon_serves_each_database_logs_json_and_stops_on_sigterm() {
    let dbs = [Db::new(), Db::new()];
    let mut run = unconfigured(&["run", "--max-routes", "2", "--log-format", "json"]);
    let daemon = run.args(["-d", &dbs[0].url(), "-d", &dbs[1].url()]).start();
    for db in &dbs {
        eventually("a heartbeat", || {
            count(db, "select count(*) from pgaq.daemons") == 1
        });
    }
    daemon.signal(Signal::SIGTERM);
    let log = daemon.wait().ok().err;
    let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    assert!(lines.iter().any(|line| line["level"] == "INFO"), "{log}");
    assert!(!log.contains(dbs[0].password()));
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            unconfigured(&["completions", shell])
                .ok()
                .out
                .contains("redrive")
        );
    }
}

#[test]
fn a_cron_step_that_is_longer_than_its_range_gets_a_warning() {
    let db = with_queue(&[]);
    let add = |cron| pgaq(&db, &["schedule", "add", "s", "q", cron]).ok().err;
    assert!(add("*/90 * * * *").contains("matches only minute 0"));
    assert!(!add("*/60 */24 * * *").contains("matches only"));
}

#[test]
fn creating_again_fails_unless_it_is_allowed() {
    let db = Db::new();
    for command in [
        "queue create q --multiple-consumers",
        "ring create r --capacity 10",
        "subscriber add q s",
        "link create far dbname=far",
        "route create q in --link far",
        "route schedule create q --link far",
    ] {
        let plain: Vec<&str> = command.split(' ').collect();
        let repeatable = [&plain[..], &["--if-not-exists"]].concat();
        pgaq(&db, &repeatable).ok();
        pgaq(&db, &repeatable).ok();
        pgaq(&db, &plain).fails(&["already"]);
    }
}
