//! Runs the programs under `examples/` as their READMEs do. The TypeScript package's tests run
//! the shop, and the Java check runs the report service.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pgaq_testkit::{Ask, Db};

use crate::daemon::Daemon;
use crate::kit::Jobs;

fn example(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../examples")
        .join(path)
}

#[track_caller]
fn succeed(command: &mut Command) {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(
        status.success(),
        "{}",
        String::from_utf8_lossy(&[stdout, stderr].concat())
    );
}

fn psql(db: &Db, file: &str) -> Command {
    let mut psql = db.command("psql");
    psql.args(["-Xq", "--set=ON_ERROR_STOP=1", "--file"])
        .arg(example(file));
    psql
}

#[test]
fn the_warehouse_load_runs_each_task_once_after_its_parents_and_in_parallel() {
    let db = Db::new();
    succeed(&mut psql(&db, "warehouse/load.sql"));
    let _daemon = Daemon::start([db.config()]);
    let mut a = db.client();
    a.run("select start_load()");
    a.until("exists (select from runs where task = 'publish')");

    assert_eq!(
        a.column::<String>("select task from runs order by 1"),
        a.column::<String>("select name from tasks order by 1")
    );
    let early = "select child.task from runs child join tasks t on t.name = child.task
                 join runs parent on parent.task = any(t.after) where child.started_at < parent.ended_at";
    assert!(a.column::<String>(early).is_empty());
    let widest = "select max((select count(*) from runs o where r.started_at between o.started_at and o.ended_at)) from runs r";
    assert!((2..=4).contains(&a.value::<i64>(widest)));
}
