//! Where one of the server's timeouts ends a job, the error names the setting.

use pgaq::worker::{BoxError, Transaction};
use pgaq_testkit::server;

use crate::kit::{Kit, Running};

/// Runs `sql`, and then waits to be dropped.
async fn hang(tx: Transaction, sql: &str) -> Result<(), BoxError> {
    tx.batch_execute(sql).await?;
    std::future::pending().await
}

/// The error that is recorded for a transactional handler, and for a batched one.
async fn errors(options: &str, sql: &'static str) -> [String; 2] {
    let kit = Kit::with(&format!(
        "create table locked ();
         select pgaq.create_queue(name, max_attempts => 1 {options}), pgaq.enqueue(name, '1')
         from unnest(array['q', 'batch']) name"
    ))
    .await;
    let holder = kit.db.connect().await;
    holder.batch_execute("begin; lock locked").await.unwrap();
    let worker = (kit.worker())
        .transactional(kit.queue(), move |tx, _| hang(tx, sql))
        .batched(pgaq::Queue::<i64>::new("batch"), move |tx, _| async move {
            Ok(hang(tx, sql).await?)
        });
    let running = Running::start(worker);
    let both = "select last_error from unnest(array['q', 'batch']) name, pgaq.dead_letters(name)";
    kit.until(&format!("select count(last_error) = 2 from ({both}) d"))
        .await;
    running.stop().await;
    kit.rows(both).await.try_into().unwrap()
}

async fn assert_names(setting: &str, sql: &'static str) {
    for error in errors("", sql).await {
        assert!(
            error.contains(&format!("(see the setting {setting})")),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_handler_that_is_idle_for_too_long() {
    let sql = "set local idle_in_transaction_session_timeout = 50";
    assert_names("idle_in_transaction_session_timeout", sql).await;
}

#[tokio::test]
async fn a_statement_that_runs_or_waits_for_too_long() {
    let sql = "set local statement_timeout = 50; select pg_sleep(600)";
    assert_names("statement_timeout", sql).await;
    assert_names("lock_timeout", "set local lock_timeout = 50; lock locked").await;
    if server().version() >= 17 {
        let sql = "set local transaction_timeout = 50; select pg_sleep(600)";
        assert_names("transaction_timeout", sql).await;
    }
}

#[tokio::test]
async fn a_hold_limit_is_named_where_the_queue_has_one() {
    for error in errors(", hold_limit => '1 s'", "").await {
        assert!(error.contains("the queue's hold_limit"), "{error}");
    }
}
