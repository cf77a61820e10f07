//! The crate's examples. Each runs in a process of its own: this binary again, which has their
//! source, since `cargo test --test client` does not build them.

use std::process::Command;

use pgaq_testkit::Db;

#[path = "../../examples/first.rs"]
mod first;
#[path = "../../examples/mail.rs"]
mod mail;
#[cfg(feature = "sqlx")]
#[path = "../../examples/with_sqlx.rs"]
mod with_sqlx;

/// What the example prints on an empty database.
fn run(db: &Db, example: &str) -> String {
    let child = Command::new(std::env::current_exe().unwrap())
        .args([
            "--ignored",
            "--exact",
            "examples::example_process",
            "--nocapture",
        ])
        .env("DATABASE_URL", db.url())
        .env("EXAMPLE", example)
        .output()
        .unwrap();
    assert!(
        child.status.success(),
        "{}",
        String::from_utf8_lossy(&child.stderr)
    );
    String::from_utf8(child.stdout).unwrap()
}

#[test]
#[ignore = "the other tests here run it as a child process"]
fn example_process() {
    match std::env::var("EXAMPLE").as_deref() {
        Ok("first") => first::main().unwrap(),
        Ok("mail") => mail::main().unwrap(),
        #[cfg(feature = "sqlx")]
        Ok("with_sqlx") => with_sqlx::main().unwrap(),
        _ => {}
    }
}

#[test]
fn the_first_writes_its_report() {
    let db = Db::empty();
    let printed = run(&db, "first");
    assert!(printed.contains("processed 1\n"), "{printed}");
    assert_eq!(db.psql("select order_id from reports").stdout, b"42\n");
}

#[test]
fn mail_is_retried_or_given_up() {
    let printed = run(&Db::empty(), "mail");
    let expected = "sent to ada@example.com at attempt 2\n\"nobody\" is dead: not an address\n";
    assert!(printed.contains(expected), "{printed}");
}

#[cfg(feature = "sqlx")]
#[test]
fn sqlx_fills_the_ledger() {
    let printed = run(&Db::empty(), "with_sqlx");
    assert!(printed.contains("the ledger holds 1000\n"), "{printed}");
}
