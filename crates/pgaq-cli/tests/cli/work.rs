//! `pgaq work`, in both modes.

use std::process::Command;

use nix::sys::signal::Signal;
use nix::unistd::Pid;
use pgaq_testkit::{Db, eventually, eventually_some};
use serde_json::{Value, json};

use crate::kit::{Run, Running, count, depth, payloads, pgaq, send, with_queue};

const MODES: [&[&str]; 2] = [&[], &["--lease", "1 minute"]];

/// Says that it has begun, and ends when the file `$1` has gone.
const BLOCKED: &str = r#"echo $$; while [ -e "$1" ]; do sleep 0.02; done"#;

fn work(db: &Db, options: &[&str], script: &str) -> Command {
    let mut command = pgaq(db, &["work", "q"]);
    command.args(options).args(["--", "sh", "-c", script, "sh"]);
    command
}

fn drain(db: &Db, options: &[&str], script: &str) -> Command {
    work(db, &[options, &["--drain"]].concat(), script)
}

fn dead(db: &Db) -> Vec<Value> {
    pgaq(db, &["dead", "list", "q", "--json"]).ok().json()
}

/// The process id that a handler printed first.
fn printed_pid(worker: &Running) -> Pid {
    Pid::from_raw(eventually_some("a handler runs", || {
        worker.out().lines().next()?.parse().ok()
    }))
}

fn has_ended(pid: Pid) -> bool {
    let ps = Command::new("ps")
        .args(["-o", "stat=", "-p", &pid.to_string()])
        .output()
        .unwrap();
    ps.stdout
        .trim_ascii()
        .first()
        .is_none_or(|state| *state == b'Z')
}

#[test]
fn the_command_gets_the_payload_and_the_properties_as_text() {
    for mode in MODES {
        let db = with_queue(&[]);
        pgaq(
            &db,
            &["send", "q", "--correlation", "$(id)", "--priority", "4"],
        )
        .input("{\"a\": \"`id`\"}\n2")
        .ok();
        let script =
            r#"read -r line && echo "$line $PGAQ_ATTEMPT $PGAQ_PRIORITY $PGAQ_CORRELATION""#;
        assert_eq!(
            drain(&db, mode, script).ok().out,
            "{\"a\": \"`id`\"} 1 4 $(id)\n2 1 4 $(id)\n"
        );
        assert_eq!(depth(&db), 0);
    }
}

#[test]
fn a_failure_is_retried_then_dead_with_its_last_words() {
    for mode in MODES {
        let db = with_queue(&["--max-attempts", "3"]);
        send(&db, "1");
        let ran = drain(
            &db,
            mode,
            r"echo $PGAQ_ATTEMPT; printf 'no \0\377 paper' >&2; exit 7",
        )
        .ok();
        assert_eq!(ran.out, "1\n2\n3\n");
        assert!(ran.err.contains("3 attempts failed"), "{}", ran.err);
        let letter = &dead(&db)[0];
        assert_eq!(
            (&letter["attempts"], &letter["reason"]),
            (&json!(3), &json!("max_attempts"))
        );
        assert_eq!(
            letter["last_error"],
            "sh ended with exit status: 7: no \u{fffd} paper"
        );
    }
}

#[test]
fn a_command_may_ignore_a_large_payload_and_write_much() {
    let db = with_queue(&[]);
    send(&db, &format!("\"{}\"", "x".repeat(1 << 20)));
    let ran = drain(&db, &["--json"], "head -c 300000 /dev/zero >&2").ok();
    assert_eq!(ran.json(), [json!({ "processed": 1, "failed": 0 })]);
}

#[test]
fn a_mistyped_handler_costs_no_attempt() {
    let db = with_queue(&["--max-attempts", "1"]);
    send(&db, "1");
    pgaq(&db, &["work", "q", "--", "no-such-program"]).fails(&["no-such-program"]);
    pgaq(
        &db,
        &["work", "q", "--sql", "insert into nowhere values ($1)"],
    )
    .fails(&["nowhere", "[42P01]"]);
    pgaq(&db, &["work", "q", "--sql", "select $5::int"]).fails(&["$4"]);
    for empty in [" ", ";", "-- to do", "commit", "ROLLBACK;"] {
        pgaq(&db, &["work", "q", "--drain", &format!("--sql={empty}")]).fails(&["--sql"]);
    }
    pgaq(&db, &["work", "q", "--timeout=-1s", "--", "true"]).fails(&["positive"]);
    assert_eq!(payloads(&db), [1]);
}

#[test]
fn a_timeout_kills_all_that_the_command_started() {
    for mode in MODES {
        let db = with_queue(&["--max-attempts", "1"]);
        send(&db, "1");
        let worker = drain(
            &db,
            &[mode, &["--timeout", "1s"]].concat(),
            "sleep 600 & echo $!; wait",
        )
        .start();
        let grandchild = printed_pid(&worker);
        worker.wait().ok();
        eventually("the grandchild has ended", || has_ended(grandchild));
        assert_eq!(dead(&db).len(), 1);
    }
}

#[test]
fn sigterm_lets_the_message_in_hand_finish_and_takes_no_other() {
    for mode in MODES {
        let (db, gate) = (with_queue(&[]), tempfile::NamedTempFile::new().unwrap());
        send(&db, "1\n2");
        let worker = work(&db, mode, BLOCKED).arg(gate.path()).start();
        printed_pid(&worker);
        worker.signal(Signal::SIGTERM);
        eventually("it is stopping", || worker.err().contains("signal"));
        drop(gate);
        worker.wait().ok();
        let left = pgaq(&db, &["receive", "q", "--all"]).ok().json();
        assert_eq!(
            (left.len(), &left[0]["payload"], &left[0]["attempt"]),
            (1, &json!(2), &json!(1))
        );
    }
}

#[test]
fn a_second_signal_kills_the_command_and_keeps_the_message() {
    let (db, gate) = (with_queue(&[]), tempfile::NamedTempFile::new().unwrap());
    send(&db, "1");
    let worker = work(&db, &["--grace", "1 hour"], BLOCKED)
        .arg(gate.path())
        .start();
    let handler = printed_pid(&worker);
    worker.signal(Signal::SIGINT);
    eventually("it is stopping", || worker.err().contains("signal"));
    worker.signal(Signal::SIGINT);
    assert_eq!(worker.wait().status.code(), Some(130));
    eventually("the command has ended", || has_ended(handler));
    assert_eq!(depth(&db), 1);
}

/// Starts a child that says when it gets SIGTERM and then goes on, and prints that child's id.
const STUBBORN: &str =
    r#"sh -c 'trap "echo asked" TERM; echo $$; while :; do sleep 0.02; done' 2>/dev/null & wait"#;

#[test]
fn after_the_grace_period_a_command_is_asked_to_end_and_then_killed() {
    let db = with_queue(&[]);
    send(&db, "1");
    let worker = work(&db, &["--grace", "1ms"], STUBBORN).start();
    let grandchild = printed_pid(&worker);
    worker.signal(Signal::SIGTERM);
    assert!(worker.wait().ok().out.ends_with("asked\n"));
    eventually("the grandchild has ended", || has_ended(grandchild));
    assert_eq!(depth(&db), 1);
}

#[test]
fn a_command_that_was_asked_to_end_has_failed_whatever_its_status() {
    for mode in MODES {
        let db = with_queue(&[]);
        send(&db, "1");
        let script = "trap 'exit 0' TERM; echo $$; while :; do sleep 0.02; done";
        let worker = work(&db, &[mode, &["--grace", "1ms"]].concat(), script).start();
        printed_pid(&worker);
        worker.signal(Signal::SIGTERM);
        worker.wait().ok();
        assert_eq!(pgaq(&db, &["receive", "q"]).ok().json()[0]["attempt"], 2);
    }
}

#[test]
fn a_command_ends_with_a_worker_that_is_killed() {
    let db = with_queue(&[]);
    send(&db, "1");
    let worker = work(&db, &[], &format!("read -r payload; {STUBBORN}")).start();
    let grandchild = printed_pid(&worker);
    worker.signal(Signal::SIGKILL);
    eventually("the grandchild has ended", || has_ended(grandchild));
    assert!(worker.out().ends_with("asked\n"));
}

#[test]
fn a_lease_is_renewed_while_the_worker_lives_and_runs_out_when_it_is_killed() {
    let (db, gate) = (with_queue(&[]), tempfile::NamedTempFile::new().unwrap());
    send(&db, "1");
    let worker = work(&db, &["--lease", "3s"], BLOCKED)
        .arg(gate.path())
        .start();
    let handler = printed_pid(&worker);
    let end = "select coalesce(max(extract(epoch from ready_at) * 1000)::bigint, 0) from pgaq.messages('q') where state = 'leased'";
    let first_end = count(&db, end);
    eventually("the lease is renewed", || count(&db, end) > first_end);
    drop(worker);
    eventually("the command has ended", || has_ended(handler));
    let successor = work(&db, &[], "echo $PGAQ_ATTEMPT").start();
    eventually("the message is done", || depth(&db) == 0);
    assert_eq!(successor.out(), "2\n");
}

#[test]
fn a_named_exit_status_gives_up_at_once() {
    let db = with_queue(&[]);
    send(&db, "1");
    drain(&db, &["--lease", "60", "--give-up-on", "64,65"], "exit 65").ok();
    let letter = &dead(&db)[0];
    assert_eq!(
        (&letter["attempts"], &letter["reason"]),
        (&json!(1), &json!("given_up"))
    );
}

#[test]
fn commands_run_side_by_side() {
    let (db, gate) = (with_queue(&[]), tempfile::NamedTempFile::new().unwrap());
    send(&db, "1\n2\n3");
    let worker = drain(&db, &["-j", "3"], BLOCKED).arg(gate.path()).start();
    eventually("three commands run", || worker.out().lines().count() == 3);
    drop(gate);
    worker.wait().ok();
    assert_eq!(depth(&db), 0);
}

#[test]
fn a_statement_gets_its_parameters_and_outlives_a_lost_connection() {
    let db = with_queue(&[]);
    db.execute("create table seen (payload jsonb, id bigint, attempt int, headers jsonb)");
    let proxy = db.proxy();
    let _worker = pgaq(
        &db.via(proxy.port()),
        &[
            "work",
            "q",
            "--sql",
            "insert into seen values ($1, $2, $3, $4)",
        ],
    )
    .start();
    let seen = "select count(*) from seen where payload = '0.10000000000000000000001' and id > 0 and attempt >= 1 and headers = '{\"h\": 1}'";
    for round in 1..=2 {
        pgaq(&db, &["send", "q", "--headers", "{\"h\": 1}"])
            .input("0.10000000000000000000001")
            .ok();
        eventually("the row is written", || count(&db, seen) == round);
        proxy.cut();
    }
}

#[test]
fn a_command_does_not_fail_under_a_serializable_default() {
    let db = with_queue(&["--max-attempts", "1"]);
    let strict = "set default_transaction_isolation = serializable";
    db.execute(&format!("alter database {} {strict}", db.name()));
    for mode in MODES {
        send(&db, &"1\n".repeat(24));
        let options = [mode, &["-j", "8"]].concat();
        let ran = drain(&db, &options, "echo ran; sleep 0.05").ok();
        assert_eq!(ran.out.matches("ran\n").count(), 24);
        assert_eq!(dead(&db), [] as [Value; 0]);
    }
}
