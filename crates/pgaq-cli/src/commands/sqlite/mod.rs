//! The commands on a SQLite file. They take the same options as on a server, and refuse by name
//! those that a file has no use for.

mod messages;
mod ring;
mod route;
mod rows;
mod work;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use pgaq_sqlite::Edge;
use serde_json::{Value, json};

use self::rows::select;
use super::Command;
use crate::commands::words;
use crate::output::{Output, note};
use crate::{doctor, shutdown};

pub async fn run(command: Command, path: &Path, output: Output) -> Result<()> {
    let open = || Edge::open(path);
    match command {
        Command::Install(args) => {
            refuse(json!({ "oracle": args.oracle, "print": args.print }))?;
            Edge::install(path)?;
            let version = env!("CARGO_PKG_VERSION");
            let words = format!("Installed pgaq {version} in {}.", path.display());
            output.outcome(words, json!({ "installed": version }))
        }
        Command::Queue(super::queue::Command::Drop(ring)) => {
            let (edge, name) = (open()?, ring.name);
            (ring.confirmation).ask(&words::whether_to_drop(&name))?;
            edge.drop_ring(&name)?;
            note(format_args!("Dropped \"{name}\"."));
            Ok(())
        }
        Command::Ring(command) => ring::operate(command, &open()?, output),
        Command::Subscriber(command) => ring::subscribe(command, &open()?, output),
        Command::Link(command) => route::link(command, &open()?, output).await,
        Command::Route(command) => route::route(command, &open()?, output).await,
        Command::Send(args) => messages::send(args, &open()?, output).await,
        Command::Receive(args) => messages::receive(args, &open()?).await,
        Command::Dead(command) => messages::dead(command, &open()?, output),
        Command::Work(args) => work::work(args, &open()?, output).await,
        Command::Run(args) => {
            refuse(json!({ "max_routes": args.max_routes, "listen": args.console.listen }))?;
            // A wrong path should fail now, and not fill a log. A lock will pass.
            if let Some(error) = open().err().filter(|error| !error.is_locked()) {
                return Err(error.into());
            }
            tracing::info!(database = %path.display(), "serving");
            pgaq_sqlite::route::serve(path, shutdown::on_signal_then_exit()?).await;
            Ok(())
        }
        Command::Doctor(args) => {
            refuse(json!(args))?;
            let findings = select(&open()?, EXAMINE, [])?.all()?;
            doctor::report(output, path.display(), &findings)
        }
        _ => bail!(
            "a SQLite file has rings only, with the commands install, ring, subscriber, send, \
             receive, work, dead, link, route, run, doctor and `queue drop`"
        ),
    }
}

const EXAMINE: &str = "
    select * from pgaq_doctor
    union all
    select 'critical', 'file_corrupt', null, null, 'The file is corrupt: ' || quick_check,
      'Restore it, or try the command .recover of sqlite3.'
    from pragma_quick_check(1) where quick_check <> 'ok'
    order by severity, queue";

/// Fails if any of these options was given.
fn refuse(options: Value) -> Result<()> {
    let mut options = options.as_object().into_iter().flatten();
    match options.find(|(_, value)| !matches!(value, Value::Null | Value::Bool(false))) {
        Some((name, _)) => bail!(
            "--{} is not for a SQLite file [AQ016]",
            name.replace('_', "-")
        ),
        None => Ok(()),
    }
}

/// Fails for something that existed already, unless that was allowed.
fn require_new<T: clap::Args>(
    created: bool,
    declared: &super::declare::Declare<T>,
    what: &str,
) -> Result<()> {
    ensure!(created || declared.if_not_exists, "{what} exists already");
    Ok(())
}
