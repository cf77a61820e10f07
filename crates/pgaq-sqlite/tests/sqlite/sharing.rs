//! The file is the application's, and can be in any state.

use std::time::Duration;

use pgaq_sqlite::Edge;

use crate::kit::Till;

#[test]
fn an_install_keeps_the_messages_and_the_journal_mode() {
    for mode in ["wal", "delete"] {
        let till = Till::new(3);
        assert_eq!(
            till.column::<String>(&format!("pragma journal_mode = {mode}")),
            [mode]
        );
        till.write([1]);
        let again = Edge::install(&till.path).unwrap();
        let found = again
            .connection()
            .query_one("pragma journal_mode", [], |row| row.get(0));
        assert_eq!(
            (found.ok(), till.unread("")),
            (Some(mode.to_owned()), vec![1])
        );
    }
}

#[test]
fn a_locked_file_charges_nothing() {
    let till = Till::new(3);
    till.write([1]);
    till.edge.connection().busy_timeout(Duration::ZERO).unwrap();
    let mut reader = till.edge.reader("r", None).unwrap().unwrap();
    for _ in 0..3 {
        till.run("begin immediate");
        let error = reader.handle(|_, _| Ok(())).unwrap_err();
        assert!(
            error.to_string().contains("locked by another program"),
            "{error}"
        );
        till.run("rollback");
        assert_eq!(reader.take().unwrap().unwrap().attempt, 1);
    }
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let till = Till::new(100);
    till.write([1]);
    till.column::<i64>("pragma max_page_count = 1");
    let error = pgaq_sqlite::enqueue(&till.app, "r", &"x".repeat(30_000)).unwrap_err();
    assert!(error.to_string().contains("disk is full"), "{error}");
    assert_eq!(till.unread(""), [1]);
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let till = Till::new(3);
    let other = till.path.with_file_name("other.db");
    let why = || Edge::open(&other).unwrap_err().to_string();
    assert!(why().contains("does not exist"));
    std::fs::write(&other, "").unwrap();
    assert!(why().contains("pgaq install"));
    std::fs::write(&other, "sale,amount\n".repeat(100)).unwrap();
    assert!(why().contains("not a SQLite database"));
    std::fs::write(&other, &std::fs::read(&till.path).unwrap()[..9000]).unwrap();
    assert!(why().contains("corrupt"));
    till.run("update pgaq_format set version = 99");
    assert_eq!(Edge::install(&till.path).unwrap_err().code(), Some("AQ021"));

    till.run("pragma query_only = on");
    let error = pgaq_sqlite::enqueue(&till.app, "r", &1).unwrap_err();
    assert!(error.to_string().contains("read-only"), "{error}");
}
