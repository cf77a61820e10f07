//! Installs and upgrades the SQL engine, which is embedded in this crate.
//!
//! ```no_run
//! # async fn example() -> pgaq::Result<()> {
//! let client = pgaq::Config::from_env()?.connect().await?;
//! pgaq::schema::install(&client, Default::default()).await?;
//! # Ok(())
//! # }
//! ```

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use include_dir::{Dir, DirEntry, File, include_dir};
use tokio_postgres::Client;

use crate::{Error, Result};

static SQL: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/sql");

/// The release that this crate installs.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

const FIRST_RELEASE: &str = "0.1.0";

/// For each layer, what the first release put in schemas that users share. Later ones record it.
const SHARED_LIST: &str = "install/shared_in_0.1.0.txt";

/// What to install beside the engine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layers {
    /// DBMS_AQ, DBMS_AQADM and Oracle's views.
    pub oracle: bool,
}

/// Installs or upgrades pgaq in one transaction. A layer that is there already is upgraded too.
///
/// It is safe to run twice at once, and under load. If there is nothing to change it blocks no
/// call. An upgrade makes calls wait; rather than make them wait long for a lock, it steps back
/// and tries again.
pub async fn install(client: &Client, layers: Layers) -> Result<()> {
    let has_oracle = "select to_regnamespace('pgaq_oracle') is not null";
    let oracle = layers.oracle || client.query_typed_one(has_oracle, &[]).await?.get(0);
    run_patiently(
        client,
        &in_transaction(&install_statement(Layers { oracle })),
    )
    .await?;
    drop_retired_functions(client).await
}

/// One sweep drops only so many, so it is repeated until it drops none.
async fn drop_retired_functions(client: &Client) -> Result<()> {
    let sweep = in_transaction(text("install/sweep.sql"));
    let count = "select count(*) from pg_catalog.pg_proc";
    let mut before: i64 = client.query_typed_one(count, &[]).await?.get(0);
    loop {
        run_patiently(client, &sweep).await?;
        let after = client.query_typed_one(count, &[]).await?.get(0);
        if after >= before {
            return Ok(());
        }
        before = after;
    }
}

/// Removes pgaq with every queue and message, in one transaction. If something of the user's
/// depends on pgaq, it changes nothing and the error names that. Without pgaq it does nothing.
pub async fn uninstall(client: &Client) -> Result<()> {
    let mut paths = paths(Layers { oracle: true });
    paths.retain(|path| path.contains("migrations/") || path.ends_with(SHARED_LIST));
    let statement = with_files("install/uninstall.sql", &paths);
    run_patiently(client, &in_transaction(&statement)).await
}

/// Runs a script that commits by itself, and runs it again if it could not get a lock.
async fn run_patiently(client: &Client, script: &str) -> Result<()> {
    let attempt = || async {
        let outcome = client.batch_execute(script).await;
        if outcome.is_err() {
            _ = client.batch_execute("rollback").await;
        }
        Ok(outcome?)
    };
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(200))
        .with_max_times(5)
        .with_jitter();
    let lost_a_lock = |error: &Error| matches!(error.sqlstate(), Some("55P03" | "40P01"));
    attempt.retry(pauses).when(lost_a_lock).await
}

/// Fails unless the database has this very release of pgaq.
pub async fn check(client: &Client) -> Result<()> {
    compare(&installed_version(client).await?)
}

/// As [`check`], but any other release passes too, so that programs and databases can be upgraded
/// in any order. With an earlier release, a call that needs something new fails by itself.
pub async fn check_usable(client: &Client) -> Result<()> {
    let installed = installed_version(client).await?;
    match numbers(&installed) < numbers(FIRST_RELEASE) {
        true => compare(&installed),
        false => Ok(()),
    }
}

/// The release of pgaq that the database has.
pub async fn installed_version(client: &Client) -> Result<String> {
    let unusable = |message| Error::from_server("AQ020", message, Some("Run `pgaq install`."));
    match client.query_typed_one("select pgaq.version()", &[]).await {
        Ok(row) => (row.try_get::<_, Option<String>>(0)?)
            .ok_or_else(|| unusable("pgaq is not installed in full: its tables were emptied")),
        Err(error) => {
            let error = Error::from(error);
            Err(match error.sqlstate() {
                Some("3F000" | "42883" | "42P01") => {
                    unusable("pgaq is not installed in this database")
                }
                Some("42501") => {
                    error.with_hint("The owner of pgaq gives rights with pgaq.grant_queue.")
                }
                _ => error,
            })
        }
    }
}

fn compare(installed: &str) -> Result<()> {
    let (sqlstate, age, hint) = match numbers(installed).cmp(&numbers(VERSION)) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Less => ("AQ020", "older", "Run `pgaq install` to upgrade it."),
        std::cmp::Ordering::Greater => ("AQ021", "newer", "Upgrade this program."),
    };
    let message = format!("the database has pgaq {installed}, {age} than this program's {VERSION}");
    Err(Error::from_server(sqlstate, &message, Some(hint)))
}

/// What [`install`] runs, for psql. It begins and commits its own transaction.
///
/// Without the Oracle layer, it refuses to upgrade a database that has that layer.
pub fn script(layers: Layers) -> String {
    in_transaction(&install_statement(layers)) + &in_transaction(text("install/sweep.sql"))
}

/// As [`script`], for a migration tool. It joins the transaction that it is run in, and leaves
/// every setting and the role as they were.
pub fn migration_script(layers: Layers) -> String {
    install_statement(layers) + text("install/sweep.sql")
}

/// An installer that has waited for another must see what that one did. And the install is one
/// statement, which may outlast a limit that was meant for queries.
fn in_transaction(statement: &str) -> String {
    let begin = "begin isolation level read committed;\nset local statement_timeout = 0;";
    format!("{begin}\n{statement}commit;\n")
}

fn install_statement(layers: Layers) -> String {
    with_files("install/main.sql", &paths(layers))
}

/// A statement, with this release's version and the given files in the places that it has for them.
fn with_files(statement: &str, paths: &[String]) -> String {
    let entry = |path: &String| format!("\n['{path}', $pgaq_file$\n{}$pgaq_file$]", text(path));
    let files: Vec<String> = paths.iter().map(entry).collect();
    text(statement)
        .replace(":version", &format!("'{VERSION}'"))
        .replace(":files", &files.join(",\n"))
}

/// The files of the installer, the engine and the layers. The client packages list the same ones.
fn paths(layers: Layers) -> Vec<String> {
    // These are statements of their own.
    let apart = [
        "install/main.sql",
        "install/sweep.sql",
        "install/uninstall.sql",
    ];
    let mut paths = Vec::new();
    let mut entries: Vec<_> = SQL.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        match entry {
            DirEntry::Dir(dir) => entries.extend(dir.entries()),
            DirEntry::File(file) => paths.push(file.path().to_string_lossy().into_owned()),
        }
    }
    paths.retain(|path| path.ends_with(".sql") || path.ends_with(SHARED_LIST));
    paths.retain(|path| !apart.contains(&path.as_str()));
    paths.retain(|path| layers.oracle || !path.starts_with("oracle/"));
    paths.sort();
    paths
}

fn text(path: &str) -> &'static str {
    (SQL.get_file(path).and_then(File::contents_utf8)).expect("the file is embedded, and UTF-8")
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').flat_map(str::parse).collect()
}
