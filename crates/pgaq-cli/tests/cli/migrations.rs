//! The recipes in examples/migrations, each run by its real tool.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pgaq_testkit::{Ask, Db, need, need_program};
use sqlx::{Connection, PgConnection};
use sqlx_core::migrate::Migrator;

use crate::kit::{Run, pgaq, unconfigured};

const RECIPES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/migrations");
const FIRST_RELEASE: &str = include_str!("../survival/releases/0.1.0.sql");

/// Text that one tool or another takes for a parameter, a placeholder or the end of a statement.
const AWKWARD: &str = "a :name, 5% or %s or %%, a ? and $1; ${name}";
const SETTINGS: &str = "select name, setting from pg_settings union select 'role', current_user";
const FAILURE: &str = "do $$ begin raise exception 'failed after pgaq %', pgaq.version(); end $$;";

/// A digest of the text of pgaq's functions.
const FUNCTIONS: &str = "
    select md5(string_agg(prosrc, '' order by oid::regprocedure::text)) from pg_proc
    where pronamespace::regnamespace::text like 'pgaq%'";

/// A copy of one recipe, and an empty database for it.
struct Project {
    folder: tempfile::TempDir,
    db: Db,
}

impl Project {
    fn new(recipe: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut copy = Command::new("cp");
        (copy.arg("-R").arg(format!("{RECIPES}/{recipe}/.")))
            .arg(folder.path())
            .ok();
        let db = Db::empty();
        Self { folder, db }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    /// Runs a tool in the project's folder, on its database. An error holds all that it printed.
    fn run(&self, program: &Path, arguments: &[&str]) -> Result<(), String> {
        let db = &self.db;
        let jdbc = format!("jdbc:postgresql://127.0.0.1:{}/{}", db.port(), db.name());
        let psql = db.command("psql");
        let login = (psql.get_envs()).filter_map(|(name, value)| Some((name, value?)));
        let output = Command::new(program)
            .args(arguments)
            .current_dir(&self.folder)
            .envs(login)
            .env("DATABASE_URL", db.url())
            .env("FLYWAY_URL", jdbc)
            .env("FLYWAY_USER", db.owner())
            .env("FLYWAY_PASSWORD", db.password())
            // Maven's runs are too short to repay Java's optimizing compiler.
            .env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1")
            // These keep Flyway and Prisma from reporting to their makers.
            .env("REDGATE_DISABLE_TELEMETRY", "true")
            .env("CHECKPOINT_DISABLE", "1")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
        output.status.success().then_some(()).ok_or(printed)
    }

    /// Has a migration fail after it has installed pgaq. Nothing may be left.
    fn fail(&self, file: &str, migrate: impl Fn() -> Result<(), String>) {
        self.write(file, &(script(&[]) + FAILURE));
        let error = migrate().unwrap_err();
        let installed = format!("failed after pgaq {}", pgaq::schema::VERSION);
        assert!(error.contains(&installed), "{error:.2000}");
        let schemas = "select count(*) from pg_namespace where nspname like 'pgaq%'";
        assert_eq!(self.db.client().value::<i64>(schemas), 0);
    }

    /// Installs pgaq and declares the queue. The script must arrive whole, and change no setting.
    fn install(&self, file: &str, migrate: impl Fn() -> Result<(), String>) {
        let watched = format!(
            "create table settings_before as {SETTINGS};
             {}
             create table changed as ({SETTINGS}) except table settings_before;
             do $$ begin create table awkward as select $text${AWKWARD}$text$::text; end $$;",
            script(&[])
        );
        self.write(file, &watched);
        migrate().unwrap_or_else(|error| panic!("{error:.2000}"));

        let mut client = self.db.client();
        assert_eq!(client.column::<String>("select name from changed"), [""; 0]);
        assert_eq!(client.value::<String>("table awkward"), AWKWARD);
        let reference: String = Db::new().client().value(FUNCTIONS);
        assert_eq!(client.value::<String>(FUNCTIONS), reference);
        let declared = "select retry_delay = '10 s' from pgaq.queues where name = 'emails'";
        assert!(client.value::<bool>(declared));
    }

    /// Puts the first release in the place of this one, and upgrades it with a message waiting.
    fn upgrade(&self, file: &str, migrate: impl Fn() -> Result<(), String>) {
        pgaq(&self.db, &["uninstall", "--yes"]).ok();
        self.db.execute(FIRST_RELEASE);
        (self.db).execute("select pgaq.create_queue('emails'); select pgaq.enqueue('emails', '7')");

        self.write(file, &script(&["--oracle"]));
        migrate().unwrap_or_else(|error| panic!("{error:.2000}"));
        let mut client = self.db.client();
        let version: String = client.value("select pgaq.version()");
        assert_eq!(version, pgaq::schema::VERSION);
        let kept: String = client.value("select payload::text from pgaq.dequeue('emails')");
        assert_eq!(kept, "7");
    }
}

fn script(options: &[&str]) -> String {
    let mut print = unconfigured(&["install", "--print", "--no-transaction"]);
    print.args(options).ok().out
}

#[test]
fn alembic_installs_and_upgrades_pgaq() {
    let Some(alembic) = need_program("alembic") else {
        return;
    };
    let project = Project::new("alembic");
    let migrate_to = |revision| project.run(&alembic, &["upgrade", revision]);
    let install = "migrations/versions/0001_install_pgaq.sql";
    project.fail(install, || migrate_to("0001"));
    project.install(install, || migrate_to("0001"));
    let upgrade = "migrations/versions/0002_upgrade_pgaq.sql";
    project.upgrade(upgrade, || migrate_to("head"));
}

#[test]
fn django_installs_and_upgrades_pgaq() {
    let Some(django) = need_program("django-admin") else {
        return;
    };
    let project = Project::new("django");
    let migrate_to = |name| {
        let (settings, path) = ("--settings=settings", "--pythonpath=.");
        project.run(&django, &["migrate", settings, path, "shop", name])
    };
    let install = "shop/migrations/0001_install_pgaq.sql";
    let upgrade = "shop/migrations/0002_upgrade_pgaq.sql";
    // Django loads every migration, also those that it does not run.
    project.write(upgrade, "");
    project.fail(install, || migrate_to("0001"));
    project.install(install, || migrate_to("0001"));
    project.upgrade(upgrade, || migrate_to("0002"));
}

#[test]
fn flyway_installs_and_upgrades_pgaq() {
    let Some(maven) = need_program("mvn") else {
        return;
    };
    let project = Project::new("flyway");
    let migrate = || project.run(&maven, &["--offline", "--quiet", "flyway:migrate"]);
    let fetched = project.run(&maven, &["--offline", "flyway:info", "-Dflyway.skip"]);
    let what = "Flyway, which `mvn flyway:info -Dflyway.skip` fetches in its recipe's folder";
    if !need(what, fetched.is_ok()) {
        return;
    }
    project.fail("sql/V1__install_pgaq.sql", migrate);
    project.install("sql/V1__install_pgaq.sql", migrate);
    project.upgrade("sql/V3__upgrade_pgaq.sql", migrate);
}

#[test]
fn prisma_installs_calls_and_upgrades_pgaq() {
    let (Some(prisma), Some(node)) = (need_program("prisma"), need_program("node")) else {
        return;
    };
    let project = Project::new("prisma");
    // The program is node_modules/.bin/prisma, and the recipe imports its neighbours.
    let modules = prisma.ancestors().nth(2).unwrap();
    let what = "the packages of examples/migrations/prisma, with their .bin folder on the path";
    if !need(what, modules.join("@prisma/adapter-pg").exists()) {
        return;
    }
    if !project.path("node_modules").exists() {
        std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    }
    let migrate = || project.run(&prisma, &["migrate", "deploy"]);
    let install = "prisma/migrations/0001_install_pgaq/migration.sql";
    project.fail(install, migrate);
    // Prisma remembers the failure, and `prisma migrate resolve` needs the native engine.
    project.db.execute("delete from _prisma_migrations");
    project.install(install, migrate);

    project.run(&prisma, &["generate"]).unwrap();
    project.run(&node, &["send.js"]).unwrap();
    let sent = r#"select max_attempts = 3 and payload = '{"order": 42}'
                  from pgaq.queues q, pgaq.dequeue('emails') where q.name = 'emails'"#;
    assert!(project.db.client().value::<bool>(sent));

    project.upgrade("prisma/migrations/0003_upgrade_pgaq/migration.sql", migrate);
}

/// `Migrator` is what `sqlx migrate run` and `sqlx::migrate!` run.
#[test]
fn sqlx_installs_and_upgrades_pgaq() {
    let project = Project::new("sqlx");
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let migrate = || {
        let outcome = runtime.block_on(async {
            let mut connection = PgConnection::connect(&project.db.url()).await.unwrap();
            let migrator = Migrator::new(project.path("migrations")).await.unwrap();
            migrator.run(&mut connection).await
        });
        outcome.map_err(|error| error.to_string())
    };
    project.fail("migrations/0001_install_pgaq.sql", migrate);
    project.install("migrations/0001_install_pgaq.sql", migrate);
    project.upgrade("migrations/0003_upgrade_pgaq.sql", migrate);
}
