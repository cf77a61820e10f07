//! `pgaq receive` commits only what it wrote; `pgaq browse` takes nothing.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use pgaq_testkit::eventually;
use serde_json::Value;

use crate::kit::{Run, count, depth, payloads, pgaq, send, with_queue};

#[test]
fn one_message_is_taken_unless_more_are_asked_for() {
    let db = with_queue(&[]);
    send(&db, "1\n2\n3\n4\nnull");
    assert_eq!(pgaq(&db, &["browse", "q", "--json"]).ok().json().len(), 5);
    let first = pgaq(&db, &["receive", "q"]).ok().json();
    assert_eq!((first.len(), first[0]["attempt"].as_i64()), (1, Some(1)));
    assert!(first[0]["id"].is_i64() && first[0].get("receipt").is_none());
    assert_eq!(
        pgaq(&db, &["receive", "q", "--condition", "payload = '3'"])
            .ok()
            .json()[0]["payload"],
        3
    );
    assert_eq!(pgaq(&db, &["receive", "q", "-n", "2"]).ok().json().len(), 2);
    assert_eq!(payloads(&db), [Value::Null]);
    assert_eq!(pgaq(&db, &["receive", "q"]).ok().out, "");
}

#[test]
fn a_closed_pipe_costs_no_message_and_no_attempt() {
    let db = with_queue(&["--max-attempts", "1"]);
    send(&db, "1\n2\n3");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = pgaq(&db, &["receive", "q", "--all"])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(ran.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("stay in \"q\""));
    assert_eq!(payloads(&db), [1, 2, 3]);
}

#[test]
fn a_reader_that_leaves_early_loses_nothing_that_it_did_not_read() {
    let db = with_queue(&[]);
    db.execute("select pgaq.enqueue('q', to_jsonb(n)) from generate_series(1, 1000) n");
    let mut receive = pgaq(&db, &["receive", "q", "--all"]);
    let mut child = receive
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::with_capacity(1, child.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    let mut seen: BTreeSet<_> = payloads(&db)
        .iter()
        .map(|it| it.as_i64().unwrap())
        .collect();
    seen.insert(line.parse::<Value>().unwrap()["payload"].as_i64().unwrap());
    assert_eq!(seen, (1..=1000).collect());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_costs_no_message() {
    let db = with_queue(&[]);
    send(&db, "1");
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    assert_eq!(
        pgaq(&db, &["receive", "q"])
            .stdout(full)
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );
    assert_eq!(depth(&db), 1);
}

#[test]
fn a_wait_ends_with_the_first_message() {
    let db = with_queue(&[]);
    let receiver = pgaq(&db, &["receive", "q", "--wait", "10 minutes"]).start();
    let waiting = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    eventually("it waits", || count(&db, waiting) == 1);
    send(&db, "8");
    assert_eq!(receiver.wait().ok().json()[0]["payload"], 8);
}

/// The most memory that the command has had at once, in megabytes, and what it printed.
#[cfg(target_os = "linux")]
fn peak_memory(command: &mut std::process::Command) -> (u64, crate::kit::Ran) {
    let mut running = command.start();
    let status = format!("/proc/{}/status", running.pid());
    let mut peak_kilobytes = 0;
    eventually("pgaq ends", || {
        let status = std::fs::read_to_string(&status).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        if let Some(peak) = peak {
            peak_kilobytes = peak.trim_end_matches("kB").trim().parse().unwrap();
        }
        running.child.try_wait().unwrap().is_some()
    });
    (peak_kilobytes / 1024, running.wait().ok())
}

#[cfg(target_os = "linux")]
#[test]
fn large_messages_all_come_and_few_are_in_memory_at_once() {
    let (messages, megabytes) = pgaq_testkit::size((40, 1), (20, 10));
    let db = with_queue(&[]);
    let bytes = megabytes << 20;
    db.execute(&format!(
        "select pgaq.create_queue('doomed');
         select pgaq.enqueue('q', p), pgaq.enqueue('doomed', p, expiration => '1 us')
         from to_jsonb(repeat('x', {bytes})) p, generate_series(1, {messages})"
    ));
    let (idle, _) = peak_memory(&mut pgaq(
        &db,
        &[
            "browse",
            "q",
            "--condition",
            "pg_sleep(0.1) is null",
            "--id",
            "1",
        ],
    ));
    for (arguments, heading) in [
        (&["browse", "q", "-n", "99"][..], 1),
        (&["dead", "list", "doomed", "--json"], 0),
        (&["receive", "q", "--all"], 0),
    ] {
        let (peak, ran) = peak_memory(&mut pgaq(&db, arguments));
        assert_eq!(ran.out.lines().count(), heading + messages, "{arguments:?}");
        assert!(
            peak < idle + 10 + 10 * megabytes,
            "{arguments:?} took {peak} MB, against {idle}"
        );
    }
}
