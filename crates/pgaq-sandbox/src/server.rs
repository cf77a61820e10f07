use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::sys::signal::Signal;
use rand::distr::{Alphanumeric, SampleString};

use crate::binaries::run;
use crate::cluster::{self, SUPERUSER, Status, escape};
use crate::error::{At, Error, Result};
use crate::watchdog::Watchdog;
use crate::{Binaries, Builder, account, place, process};

/// A temporary server, on a loopback port with a random password.
///
/// Its processes and files go when it is dropped, or when this process ends in any way.
pub struct Server {
    builder: Builder,
    binaries: Binaries,
    dir: PathBuf,
    port: u16,
    password: String,
    postmaster: Mutex<Option<Child>>,
    watchdog: Watchdog,
}

impl Server {
    /// Starts a server with `fsync` off. Its files are in memory, if there is room.
    pub fn start() -> Result<Self> {
        Self::builder().start()
    }

    /// Describes a server with other settings.
    pub fn builder() -> Builder {
        Builder::new()
    }

    pub(crate) fn create(builder: Builder) -> Result<Self> {
        let server = Self::prepare(builder, random(24))?;
        let password = server.dir.join("password");
        account::create_file(&password, server.password.as_bytes())?;
        let mut initdb = cluster::initdb(&server.binaries, &server.data_dir());
        initdb.args(["--no-sync", "--pwfile"]).arg(password);
        run(&mut server.watchdog.guard(initdb)?)?;
        server.launch()
    }

    /// Starts a streaming standby, which `synchronous_standby_names` can name as `name`.
    pub fn standby(&self, name: &str) -> Result<Self> {
        let builder = self.builder.clone().binaries(self.binaries.clone());
        let standby = Self::prepare(builder.setting("cluster_name", name), self.password.clone())?;
        let mut backup = self.binaries.server_command("pg_basebackup");
        backup.envs(self.env());
        backup.args(["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]);
        backup.arg("--pgdata").arg(standby.data_dir());
        run(&mut standby.watchdog.guard(backup)?)?;
        standby.launch()
    }

    /// Makes a standby a primary.
    pub fn promote(&self) -> Result<()> {
        let mut pg_ctl = self.binaries.server_command("pg_ctl");
        run(pg_ctl.args(["promote", "--pgdata"]).arg(self.data_dir())).map(drop)
    }

    /// Shuts down cleanly, and keeps the data.
    pub fn stop(&self) -> Result<()> {
        self.end(|pid| process::signal(pid, Signal::SIGINT))
    }

    /// Kills every process of the server with SIGKILL, and keeps the data.
    pub fn crash(&self) -> Result<()> {
        self.end(process::kill_family)
    }

    /// Starts again on the same port, after a clean stop if it is running.
    pub fn restart(&self) -> Result<()> {
        self.stop()?;
        let log = self.dir.join("log");
        let mut postgres = self.binaries.server_command("postgres");
        postgres.arg("-D").arg(self.data_dir());
        postgres.stderr(
            File::options()
                .create(true)
                .append(true)
                .open(&log)
                .at(&log)?,
        );
        let spawned = self.spawn_guarded(postgres)?;
        let mut postmaster = self.postmaster();
        let child = postmaster.insert(spawned);
        let mut exited = false;
        let settled = process::wait_until(|| {
            exited = !matches!(child.try_wait(), Ok(None));
            exited || Status::read(&self.data_dir()).is_some_and(|s| s.ready && s.pid == child.id())
        });
        if exited || !settled {
            return Err(Error::program("postgres", &self.log()));
        }
        Ok(())
    }

    /// The URL of the database `postgres`, for the superuser `postgres`.
    pub fn url(&self) -> String {
        self.url_for(SUPERUSER, "postgres")
    }

    /// The URL of `database`, for a role that was given this server's [password](Self::password).
    pub fn url_for(&self, user: &str, database: &str) -> String {
        self.url_at("127.0.0.1", user, database)
    }

    /// As [`url`](Self::url), through the Unix socket.
    pub fn socket_url(&self) -> String {
        self.url_at(&self.socket_dir().to_string_lossy(), SUPERUSER, "postgres")
    }

    /// The `PG*` variables that mean the same as [`url`](Self::url).
    pub fn env(&self) -> [(&'static str, String); 5] {
        [
            ("PGHOST", "127.0.0.1".to_owned()),
            ("PGPORT", self.port.to_string()),
            ("PGUSER", SUPERUSER.to_owned()),
            ("PGPASSWORD", self.password.clone()),
            ("PGDATABASE", "postgres".to_owned()),
        ]
    }

    /// A client program such as `psql`, set to connect as the superuser.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.binaries.command(program);
        command.envs(self.env());
        command
    }

    /// The TCP port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The superuser's password.
    pub fn password(&self) -> &str {
        &self.password
    }

    /// The major version.
    pub fn version(&self) -> u32 {
        self.binaries.version()
    }

    /// The installation that it runs from.
    pub fn binaries(&self) -> &Binaries {
        &self.binaries
    }

    /// The directory of PostgreSQL's programs.
    pub fn bin_dir(&self) -> &Path {
        self.binaries.dir()
    }

    /// The data directory.
    pub fn data_dir(&self) -> PathBuf {
        self.dir.join("data")
    }

    /// A directory that the server owns and that goes with it, as for a tablespace.
    pub fn scratch_dir(&self, name: &str) -> Result<PathBuf> {
        let dir = self.dir.join(format!("scratch-{name}"));
        account::create_dir(&dir)?;
        Ok(dir)
    }

    /// Runs another program as the server's user, and ends it with the server at the latest.
    pub fn spawn_beside(&self, mut command: Command) -> Result<Child> {
        account::assume(&mut command);
        self.spawn_guarded(command)
    }

    /// All that the server has logged.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.dir.join("log")).unwrap_or_default()).into_owned()
    }

    fn spawn_guarded(&self, command: Command) -> Result<Child> {
        let mut command = self.watchdog.guard(command)?;
        command.spawn().at(command.get_program())
    }

    /// Everything but the contents of the data directory.
    fn prepare(builder: Builder, password: String) -> Result<Self> {
        let binaries = builder.binaries.clone().map_or_else(Binaries::find, Ok)?;
        let dir = place::choose(&format!("pgaq-{}", random(12)), builder.durable);
        let server = Self {
            watchdog: Watchdog::start(&dir)?,
            port: free_port()?,
            postmaster: Mutex::new(None),
            builder,
            binaries,
            dir,
            password,
        };
        fs::create_dir(&server.dir).at(&server.dir)?;
        account::seclude(&server.dir)?;
        account::create_dir(&server.data_dir())?;
        account::create_dir(&server.socket_dir())?;
        Ok(server)
    }

    fn launch(self) -> Result<Self> {
        let data = self.data_dir();
        let file = data.join("postgresql.conf");
        let mut conf = fs::read_to_string(&file).at(&file)?;
        let sockets = cluster::socket_setting(&self.socket_dir());
        conf += &cluster::setting("unix_socket_directories", &sockets);
        conf += &cluster::setting("port", &self.port.to_string());
        for (name, value) in &self.builder.settings {
            conf += &cluster::setting(name, value);
        }
        account::create_file(&file, conf.as_bytes())?;
        for (name, contents) in &self.builder.files {
            account::create_file(&data.join(name), contents)?;
        }
        self.restart()?;
        Ok(self)
    }

    fn end(&self, how: impl FnOnce(u32)) -> Result<()> {
        let Some(mut child) = self.postmaster().take() else {
            return Ok(());
        };
        // Once reaped, its id may be another process's.
        if let Ok(None) = child.try_wait() {
            how(child.id());
        }
        child.wait().map(drop).at(self.bin_dir().join("postgres"))
    }

    fn postmaster(&self) -> MutexGuard<'_, Option<Child>> {
        (self.postmaster.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn socket_dir(&self) -> PathBuf {
        self.dir.join("run")
    }

    fn url_at(&self, host: &str, user: &str, database: &str) -> String {
        let [host, user, database] = [host, user, database].map(escape);
        let Self { password, port, .. } = self;
        format!("postgresql://{user}:{password}@{host}:{port}/{database}")
    }
}

impl Drop for Server {
    /// The watchdog would end the server too, but only its parent can reap it.
    fn drop(&mut self) {
        _ = self.end(|pid| process::signal(pid, Signal::SIGQUIT));
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Server(port {}, {})", self.port, self.dir.display())
    }
}

fn random(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length)
}

/// A port below those that the system hands out, so that it stays free across a restart.
fn free_port() -> Result<u16> {
    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, rand::random_range(10_000..32_000)));
    let listener = (0..100).fold(bind(), |found, _| found.or_else(|_| bind()));
    Ok(listener
        .and_then(|it| it.local_addr())
        .at("127.0.0.1")?
        .port())
}
