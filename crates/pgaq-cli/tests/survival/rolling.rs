//! Programs, daemons and the two ends of a route are upgraded one at a time, under load.

use std::path::Path;
use std::process::{Child, Stdio};

use pgaq_testkit::{Ask, Db, Role, Server, eventually};

use crate::load::Load;
use crate::site::Site;
use crate::{released, succeed};

fn linked(server: &Server, script: &str) -> Site {
    let [near, far] = [(); 2].map(|()| {
        let db = Db::empty_on(server);
        db.execute(script);
        db
    });
    Site::between(&near, &far)
}

fn upgrade(load: &mut Load, far: bool) {
    let end = load.site.end(far).clone();
    succeed(Site::at(end, None).pgaq().arg("install"));
    load.flow();
}

#[test]
fn this_release_serves_a_route_whose_ends_are_upgraded_one_at_a_time() {
    let server = Server::start().unwrap();
    for script in released::files("sql") {
        for far_first in pgaq_testkit::size(vec![false], vec![false, true]) {
            let mut load = Load::start(linked(&server, &script));
            upgrade(&mut load, far_first);
            upgrade(&mut load, !far_first);
            load.finish();
        }
    }
}

#[test]
fn commands_work_with_a_later_release_and_the_doctor_warns_of_it() {
    let db = Db::new();
    db.execute("update pgaq_private.release set version[2] = version[2] + 1");
    let site = Site::at((*db).clone(), None);
    succeed(site.pgaq().args(["queue", "create", "q"]));
    succeed(
        site.pgaq()
            .args(["work", "q", "--drain", "--sql", "select"]),
    );
    let doctor = site.pgaq().args(["doctor", "--json"]).output().unwrap();
    let findings = String::from_utf8_lossy(&doctor.stdout);
    let warning = r#""severity":"warning","finding":"schema_version""#;
    assert!(findings.contains(warning), "{findings}");
}

/// `pgaq work` in a transaction and under a lease. Both get SIGKILL when this is dropped.
struct Workers(Vec<Child>);

impl Workers {
    fn start(site: &Site) -> Self {
        let record = "insert into side_effects values ($1::jsonb::int)";
        let ways = [
            &["side", "-j", "2", "--sql", record][..],
            &["side_leased", "--lease", "10s", "--", "true"],
        ];
        let start = |way: &&[&str]| {
            let mut command = site.pgaq();
            command.env("PATH", std::env::var_os("PATH").unwrap());
            command.args(["--tethered", "work"]).args(*way);
            command.stdin(Stdio::piped()).spawn().unwrap()
        };
        Self(ways.iter().map(start).collect())
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        for worker in &mut self.0 {
            _ = (worker.kill(), worker.wait());
        }
    }
}

/// Keeps the workers busy while `work` runs, and checks that each job succeeded at its first try.
fn keep_busy(db: &Role, work: impl FnOnce() + Send) {
    let mut client = db.client();
    let mut sent = 0;
    let backlog = "select count(*) from unnest('{side,side_leased}'::text[]) q, pgaq.messages(q)";
    std::thread::scope(|scope| {
        let work = scope.spawn(work);
        while !work.is_finished() {
            sent += 1;
            client.run(&format!(
                "select pgaq.enqueue('side', '{sent}'), pgaq.enqueue('side_leased', '{sent}')"
            ));
            eventually("the workers keep up", || client.value::<i64>(backlog) < 20);
        }
    });
    eventually("the workers finish", || client.value::<i64>(backlog) == 0);
    let effects: Vec<i32> = client.column("select n from side_effects order by n");
    assert_eq!(effects, (1..=sent).collect::<Vec<_>>());
    let dead = "select count(*) from unnest('{side,side_leased}'::text[]) q, pgaq.dead_letters(q)";
    assert_eq!(client.value::<i64>(dead), 0);
}

#[test]
#[ignore = "needs PGAQ_OLD_BINARY, the pgaq command of an earlier release"]
fn an_earlier_releases_workers_and_daemon_run_through_an_upgrade() {
    let Some(old) = std::env::var_os("PGAQ_OLD_BINARY") else {
        return eprintln!("skipped: PGAQ_OLD_BINARY is not set");
    };
    let script = succeed(std::process::Command::new(&old).args(["install", "--print"]));
    let server = Server::start().unwrap();
    for far_first in [true, false] {
        let site = linked(&server, &script).run_by(Path::new(&old));
        site.near.execute(
            "create table side_effects (n int);
             select pgaq.create_queue(name, max_attempts => 1)
             from unnest('{side,side_leased}'::text[]) name",
        );
        let mut workers = Workers::start(&site);
        let mut load = Load::start(site.clone());
        keep_busy(&site.near, || {
            upgrade(&mut load, far_first);
            upgrade(&mut load, !far_first);
            load.serve(&Site::at(site.near.clone(), site.far.clone()));
            load.flow();
        });
        for worker in &mut workers.0 {
            assert_eq!(worker.try_wait().unwrap(), None);
        }
        load.finish();
    }
}
