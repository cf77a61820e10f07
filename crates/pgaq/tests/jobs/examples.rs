//! Runs the programs under `examples/` as their READMEs do. The TypeScript package's tests run
//! the shop.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pgaq_testkit::{Ask, Db, Server, need, need_program};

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
fn the_java_worker_writes_each_report_once_and_it_reaches_the_portal() {
    let driver = Path::new("/usr/share/java/postgresql.jar");
    let Some(java) = need_program("javac").and(need_program("java")) else {
        return;
    };
    if !need("libpostgresql-jdbc-java", driver.exists()) {
        return;
    }
    // A link holds no password, and the daemon here has no password file.
    let trusting = Server::builder().hba("local all all trust\nhost all all 127.0.0.1/32 trust");
    let server = trusting.start().unwrap();
    let (office, portal) = (Db::on(&server), Db::on(&server));
    portal.execute("select pgaq.create_queue('finished_reports')");
    let url = |db: &Db| {
        format!(
            "postgresql://127.0.0.1:{}/{}?user={}",
            db.port(),
            db.name(),
            db.owner()
        )
    };
    succeed(psql(&office, "java/reports.sql").arg(format!("--set=portal={}", url(&portal))));
    office.execute(r#"select pgaq.enqueue('report_requests', r) from jsonb_array_elements('[{"region": "north"}, {}, {"region": "south"}]') r"#);

    let jdbc = format!("jdbc:{}", url(&office));
    let mut worker = Command::new(java);
    worker
        .arg("-cp")
        .arg(driver)
        .arg(example("java/ReportWorker.java"));
    succeed(worker.args([&jdbc, "--drain"]));

    // The bad request waits for its retry. Without the delay, it uses up its attempts.
    let mut here = office.client();
    let states: Vec<String> = here.column("select state from pgaq.messages('report_requests')");
    assert_eq!(states, ["waiting"]);
    here.run(
        "select pgaq.alter_queue('report_requests', retry_delay => '0');
         select pgaq.expedite('report_requests', id) from pgaq.messages('report_requests')",
    );
    succeed(&mut worker);

    let reports: Vec<String> =
        here.column("select concat_ws(' ', region, orders, total) from reports order by 1");
    assert_eq!(reports, ["north 2 200.00", "south 1 310.00"]);
    assert!(here.value::<bool>("select attempts = 3 and last_error like '%no region' from pgaq.dead_letters('report_requests')"));

    let _daemon = Daemon::start([office.config()]);
    here.until("not exists (select from pgaq.messages('report_results'))");
    let arrived: Vec<serde_json::Value> = portal
        .client()
        .column("select payload from pgaq.dequeue('finished_reports', 9)");
    assert_eq!(
        arrived,
        here.column::<serde_json::Value>("select to_jsonb(r) from reports r order by request_id")
    );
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
