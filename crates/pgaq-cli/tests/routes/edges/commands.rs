//! The commands on a file alone.

use std::process::{Command, Stdio};

use pgaq_testkit::eventually;

use super::{Running, Till, said};

fn offline() -> Till {
    let till = Till::blank("");
    till.ok("install");
    till.ok("ring create sales --capacity 3 --max-attempts 2");
    till.ok("ring create prices --capacity 3");
    till
}

#[test]
fn a_file_is_sent_whole_or_not_at_all() {
    let till = offline();
    let input = till.path.with_extension("jsonl");
    let send = format!("send sales --file {}", input.display());
    std::fs::write(&input, "{\"n\": 1.10}\r\n2\r\n").unwrap();
    till.ok(&format!("{send} --source a"));
    assert!(
        till.ok(&format!("{send} --source a"))
            .contains("2 duplicates")
    );
    assert!(
        till.fails(&send)
            .contains("line 2: the ring is full [AQ201]")
    );
    let received = till.ok("receive sales --all");
    assert!(
        received.starts_with(r#"{"id":1,"payload":{"n":1.10},"#),
        "{received}"
    );
    assert_eq!(received.lines().count(), 2);
    assert!(till.ok("receive sales").contains("No message"));
}

#[test]
fn what_a_file_lacks_is_refused_by_name() {
    let till = offline();
    for (command, words) in [
        ("send sales --priority 1", "--priority"),
        ("send sales --delay 5s", "--delay"),
        ("work sales --lease 5s -- /bin/true", "--lease"),
        ("work sales --sql oops", "syntax error"),
        ("queue create jobs", "rings only"),
        ("ring create sales --capacity 1", "exists already"),
        ("route create sales sales", "--link"),
    ] {
        assert!(till.fails(command).contains(words), "{command}");
    }
}

#[test]
fn a_statement_commits_with_its_message() {
    let till = offline();
    till.execute("create table booked (n integer check (n <> 2), attempt)");
    till.sell(1..=3);
    let mut work = till.command("work sales --drain --sql");
    let summary = said(
        work.arg("insert into booked values ($1, $3)")
            .output()
            .unwrap(),
        true,
    );
    assert!(
        summary.contains("Processed 2 messages; 2 attempts failed"),
        "{summary}"
    );
    assert_eq!(till.column::<i32>("select n from booked"), [1, 3]);
    assert!(till.ok("dead list sales").contains("CHECK constraint"));
}

#[test]
fn a_message_that_kills_its_worker_is_set_aside() {
    let till = offline();
    till.sell(1..=2);
    let script = r#"read n; if [ "$n" = 1 ]; then kill -9 $PPID; fi"#;
    eventually("a worker survives", || {
        let mut work = till.command("work sales --drain -- /bin/sh -c");
        let mut worker = Running(work.arg(script).stderr(Stdio::null()).spawn().unwrap());
        worker.0.wait().unwrap().success()
    });
    let dead = "select payload || ' ' || attempts from pgaq_dead_letters";
    assert_eq!(till.column::<String>(dead), ["1 2"]);
    assert_eq!(
        till.column::<i32>("select sum(unread) from pgaq_ring_status"),
        [0]
    );
}

#[test]
fn the_example_sells_with_pythons_own_sqlite() {
    let till = offline();
    let sell = |succeeds| {
        let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/till/till.py");
        let mut python = Command::new("python3");
        said(
            python
                .arg(example)
                .arg(&till.path)
                .arg("tea")
                .output()
                .unwrap(),
            succeeds,
        )
    };
    till.execute(r#"insert into pgaq_enqueue (queue, payload) values ('prices', '{"item": "tea", "cents": 250}')"#);
    for _ in 0..3 {
        assert_eq!(sell(true), "Sold tea for 250 cents.\n");
    }
    assert!(sell(false).contains("the ring is full"));
    let sold = till.column::<i32>("select payload ->> 'sale' from pgaq_unread order by position");
    assert_eq!(
        (till.column("select id from sales"), sold),
        (vec![1, 2, 3], vec![1, 2, 3])
    );
}
