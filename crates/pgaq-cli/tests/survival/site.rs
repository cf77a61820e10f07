//! Where the load runs, and the `pgaq` processes that serve it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use pgaq::Config;
use pgaq_testkit::{Db, Role, Server};
use tempfile::NamedTempFile;

/// The two ends of the routes, and the way to them.
#[derive(Clone)]
pub struct Site {
    pub near: Role,
    /// `None`: the routes stay inside the near database.
    pub far: Option<Role>,
    /// A second server that every URL names.
    pub spare_port: Option<u16>,
    /// Connection parameters for every URL.
    pub parameters: String,
    /// The `pgaq` command that serves it.
    pub program: PathBuf,
}

impl Site {
    /// One database that holds the load's queues and routes.
    pub fn local(server: &Server) -> Self {
        Self::routed(furnished(server), None)
    }

    /// As [`local`](Self::local), in a database that has pgaq already.
    pub fn within(db: &Role) -> Self {
        Self::routed(furnish(db), None)
    }

    /// Two databases, joined by a link.
    pub fn linked(near: &Server, far: &Server) -> Self {
        Self::routed(furnished(near), Some(furnished(far)))
    }

    /// As [`linked`](Self::linked), in databases that have pgaq already.
    pub fn between(near: &Role, far: &Role) -> Self {
        Self::routed(furnish(near), Some(furnish(far)))
    }

    /// The same databases, served by another build of the command.
    pub fn run_by(self, program: &Path) -> Self {
        let program = program.to_owned();
        Self { program, ..self }
    }

    /// Databases that hold the queues and routes already.
    pub fn at(near: Role, far: Option<Role>) -> Self {
        Self {
            near,
            far,
            spare_port: None,
            parameters: String::new(),
            program: env!("CARGO_BIN_EXE_pgaq").into(),
        }
    }

    fn routed(near: Role, far: Option<Role>) -> Self {
        let site = Self::at(near, far);
        let link = site.link_url().map_or("null", |url| {
            (site.near).execute(&format!("select pgaq.create_link('far', '{url}')"));
            "'far'"
        });
        site.near.execute(&format!(
            "select pgaq.propagate(queue, queue || '_copy', {link}) from unnest('{{topic,ring}}'::text[]) queue"
        ));
        site
    }

    /// The same databases through another port: a pooler, a proxy or a promoted standby.
    pub fn via(&self, port: u16) -> Self {
        Self {
            near: self.near.via(port),
            far: self.far.as_ref().map(|far| far.via(port)),
            ..self.clone()
        }
    }

    /// The near database, or the one that the routes lead to.
    pub fn end(&self, far: bool) -> &Role {
        self.far.as_ref().filter(|_| far).unwrap_or(&self.near)
    }

    pub fn config(&self, far: bool) -> Config {
        Config::from_url_and_env(&self.url(self.end(far)), |_| None).unwrap()
    }

    /// Has the link lead to where the far database is now.
    pub fn relink(&self) {
        if let Some(url) = self.link_url() {
            (self.near).execute(&format!("select pgaq.alter_link('far', '{url}')"));
        }
    }

    fn link_url(&self) -> Option<String> {
        let far = self.far.as_ref()?;
        Some(self.url(far).replace(&format!(":{}@", far.password()), "@"))
    }

    /// The `pgaq` command, for the near database.
    pub fn pgaq(&self) -> Command {
        let mut command = Command::new(&self.program);
        (command.env_clear()).env("DATABASE_URL", self.url(&self.near));
        command
    }

    fn url(&self, login: &Role) -> String {
        let port = format!(":{}", login.port());
        let spare = (self.spare_port).map_or(String::new(), |port| format!(",127.0.0.1:{port}"));
        let url = (login.url()).replace(&format!("{port}/"), &format!("{port}{spare}/"));
        format!("{url}?{}", self.parameters)
    }
}

fn furnished(server: &Server) -> Role {
    furnish(&Db::on(server))
}

fn furnish(db: &Role) -> Role {
    let capacity = crate::ring_capacity().to_string();
    db.execute(&include_str!("load.sql").replace(":capacity", &capacity));
    db.clone()
}

/// A `pgaq run` process, which gets SIGKILL when this is dropped.
pub struct Daemon {
    process: Child,
    folder: tempfile::TempDir,
}

impl Daemon {
    pub fn start(site: &Site) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (mut file, passwords) = NamedTempFile::new_in(&folder).unwrap().keep().unwrap();
        writeln!(file, "*:*:*:*:{}", site.end(true).password()).unwrap();
        let log = std::fs::File::create(folder.path().join("log")).unwrap();
        let mut command = site.pgaq();
        command.args(["--tethered", "run"]).stdin(Stdio::piped());
        let process = command.env("PGPASSFILE", passwords).stderr(log).spawn();
        Self {
            process: process.unwrap(),
            folder,
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        if std::thread::panicking() {
            let log = std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            let last: Vec<_> = log.lines().rev().take(10).collect();
            eprintln!("The daemon's log, newest first:\n{}", last.join("\n"));
        }
    }
}
