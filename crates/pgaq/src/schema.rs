//! Installs and upgrades the SQL engine, which is embedded in this crate.
//!
//! ```no_run
//! # async fn example() -> pgaq::Result<()> {
//! let client = pgaq::Config::from_env()?.connect().await?;
//! pgaq::schema::install(&client, Default::default()).await?;
//! # Ok(())
//! # }
//! ```

use std::fmt::Write;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use include_dir::{Dir, DirEntry, File, include_dir};
use tokio_postgres::Client;

use crate::{Error, ErrorKind, Result};

static SQL: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/sql");

/// The release that this crate installs.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What to install beside the engine. A layer that is there already is upgraded in any case.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layers {
    /// DBMS_AQ, DBMS_AQADM and Oracle's views.
    pub oracle: bool,
}

/// Installs or upgrades pgaq in one transaction. It is safe to run twice at once, and under load:
/// rather than make others queue behind it for a lock, it steps back and tries again.
pub async fn install(client: &Client, layers: Layers) -> Result<()> {
    let script = script(layers);
    let attempt = || async {
        let outcome = client.batch_execute(&script).await;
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
    let installed: String = match client.query_typed_one("select pgaq.version()", &[]).await {
        Ok(row) => row.get(0),
        Err(error) => {
            let error = Error::from(error);
            return Err(match error.sqlstate() {
                Some("3F000" | "42883") => {
                    Error::from_server("AQ020", "pgaq is not installed in this database", None)
                        .with_hint("Run `pgaq install`.")
                }
                Some("42501") => {
                    error.with_hint("The owner of pgaq gives rights with pgaq.grant_queue.")
                }
                _ => error,
            });
        }
    };
    let (sqlstate, age, hint) = match numbers(&installed).cmp(&numbers(VERSION)) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Less => ("AQ020", "older", "Run `pgaq install` to upgrade it."),
        std::cmp::Ordering::Greater => ("AQ021", "newer", "Upgrade this program."),
    };
    let message = format!("the database has pgaq {installed}, {age} than this program's {VERSION}");
    Err(Error::from_server(sqlstate, &message, Some(hint)))
}

/// As [`check`], but a later release passes: a program written against one release works with the next.
pub async fn check_usable(client: &Client) -> Result<()> {
    match check(client).await {
        Err(error) if error.kind() == ErrorKind::SchemaNewer => Ok(()),
        outcome => outcome,
    }
}

/// What [`install`] runs, for psql or a migration tool.
pub fn script(layers: Layers) -> String {
    // An installer that has waited for another must see what that one did.
    let mut script = String::from("begin isolation level read committed;\n");
    _ = writeln!(script, "set local pgaq.installing = '{VERSION}';");
    script += text(SQL.get_file("begin.sql").expect("it is embedded"));
    script += &layer("migrations", &engine_folders());

    let oracle = layer("oracle/migrations", &["oracle"]);
    if layers.oracle {
        script += &oracle;
    } else {
        let present = "exists (select from pgaq_private.migrations where name like 'oracle/%')";
        script += &only_if(present, "oracle", &oracle);
    }
    script += text(SQL.get_file("finish.sql").expect("it is embedded"));
    script + "commit;\n"
}

/// Each migration once, and then every definition afresh.
fn layer(migrations: &str, definitions: &[&str]) -> String {
    let mut script = String::new();
    for file in files(migrations) {
        let name = file.path().to_string_lossy();
        let due = format!("not exists (select from pgaq_private.migrations where name = '{name}')");
        let record = format!("insert into pgaq_private.migrations values ('{name}');\n");
        script += &only_if(&due, "migration", &(record + text(file)));
    }
    for file in definitions.iter().flat_map(|folder| files(folder)) {
        if !file.path().starts_with(migrations) {
            _ = write!(script, "\n{}", definition(file));
        }
    }
    script
}

/// The folders of the engine's functions, and then that of the views, which call them.
fn engine_folders() -> Vec<&'static str> {
    let folders = SQL.dirs().filter_map(|folder| folder.path().to_str());
    let functions = folders.filter(|name| !["migrations", "views", "oracle"].contains(name));
    functions.chain(["views"]).collect()
}

/// A file as it is loaded. Those of `store/table` become the default queue table's functions, from
/// which every other table's are copied; see `store/entry_points.sql`.
fn definition(file: &'static File<'static>) -> String {
    if file.path().starts_with("store/table") {
        text(file).replace("pgaq_store.", "pgaq_store.t1_")
    } else {
        text(file).to_owned()
    }
}

fn only_if(condition: &str, tag: &str, sql: &str) -> String {
    format!(
        "\ndo $if_{tag}$ begin if {condition} then execute ${tag}$\n{sql}${tag}$; end if; end $if_{tag}$;\n"
    )
}

/// The files under a folder, by path.
fn files(folder: &str) -> Vec<&'static File<'static>> {
    let mut entries: Vec<_> = SQL
        .get_dir(folder)
        .into_iter()
        .flat_map(Dir::entries)
        .collect();
    let mut files = Vec::new();
    while let Some(entry) = entries.pop() {
        match entry {
            DirEntry::Dir(dir) => entries.extend(dir.entries()),
            DirEntry::File(file) => files.push(file),
        }
    }
    files.retain(|file| {
        file.path()
            .extension()
            .is_some_and(|ending| ending == "sql")
    });
    files.sort_by_key(|file| file.path().as_os_str());
    files
}

fn text(file: &'static File<'static>) -> &'static str {
    file.contents_utf8().expect("the SQL is UTF-8")
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').flat_map(str::parse).collect()
}
