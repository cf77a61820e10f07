use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use pgaq_sandbox::Server;

use crate::Role;

/// Owns every test database. It is no superuser, as on a managed service.
pub(crate) const OWNER: &str = "owner";

/// Each check of a SCRAM password costs the server more than the rest of the login.
const CHEAP_PASSWORDS: &str = "set password_encryption = md5";

/// Has a connection compress with LZ4 where the server has it. Huge payloads then cost far less.
pub const FAST_COMPRESSION: &str = "select set_config(name, 'lz4', false) from pg_settings
    where name = 'default_toast_compression' and 'lz4' = any(enumvals)";

/// The server that the tests of one binary share. Do not stop it or change its settings.
pub fn server() -> &'static Server {
    static SERVER: LazyLock<Server> = LazyLock::new(|| {
        let builder = Server::builder()
            .setting("max_connections", 400)
            .setting("full_page_writes", "off")
            .setting("shared_preload_libraries", "plpgsql");
        builder.start().unwrap_or_else(|error| panic!("{error}"))
    });
    &SERVER
}

/// A database for one test. It dereferences to its owner's [`Role`].
#[derive(Debug)]
pub struct Db {
    owner: Role,
    shared: bool,
}

impl Db {
    /// A fresh database on the shared server, with pgaq installed.
    #[expect(clippy::new_without_default, reason = "it may start a server")]
    pub fn new() -> Self {
        Self::cached("engine", || Self::empty().installed(false))
    }

    /// As [`new`](Self::new), with the Oracle layer.
    pub fn with_oracle() -> Self {
        Self::cached("oracle", || Self::empty().installed(true))
    }

    /// A copy of the database that `make` gives on the shared server. It is made once for each key.
    pub fn cached(key: &str, make: impl FnOnce() -> Self) -> Self {
        static TEMPLATES: Mutex<BTreeMap<String, Arc<OnceLock<Db>>>> = Mutex::new(BTreeMap::new());
        let template = Arc::clone(TEMPLATES.lock().unwrap().entry(key.to_owned()).or_default());
        Self::create(server(), template.get_or_init(make).name(), true)
    }

    /// A fresh database on the shared server, without pgaq.
    pub fn empty() -> Self {
        Self::create(server(), "template0", true)
    }

    /// A fresh database on the shared server in this encoding, with pgaq and the Oracle layer.
    pub fn in_encoding(encoding: &str) -> Self {
        let template = format!("template0 encoding '{encoding}' locale 'C'");
        Self::cached(&template, || {
            Self::create(server(), &template, true).installed(true)
        })
    }

    /// A fresh database on the test's own server, with pgaq installed.
    pub fn on(server: &Server) -> Self {
        Self::empty_on(server).installed(false)
    }

    /// A fresh database on the test's own server, without pgaq.
    pub fn empty_on(server: &Server) -> Self {
        Self::create(server, "template0", false)
    }

    /// The database's name.
    pub fn name(&self) -> &str {
        self.owner.database.as_str()
    }

    /// The name of the role that owns it.
    pub fn owner(&self) -> &str {
        self.owner.name()
    }

    /// The URL for the superuser.
    pub fn superuser_url(&self) -> String {
        self.as_superuser().url()
    }

    /// A blocking connection as the superuser.
    pub fn superuser(&self) -> postgres::Client {
        self.as_superuser().client()
    }

    /// The superuser's login to this database.
    pub fn as_superuser(&self) -> Role {
        self.owner.renamed("postgres")
    }

    /// Gives the owner the second connection that the Oracle layer needs, as its hint says to.
    pub fn set_up_loopback(&self) {
        let (port, name, owner, password) =
            (self.port(), self.name(), self.owner(), self.password());
        self.as_superuser().execute(&format!(
            "create extension dblink;
             create server pgaq_loopback foreign data wrapper dblink_fdw
               options (host '127.0.0.1', port '{port}', dbname '{name}');
             grant usage on foreign server pgaq_loopback to {owner};
             create user mapping for {owner} server pgaq_loopback
               options (user '{owner}', password '{password}')"
        ));
    }

    /// A new login with no rights. Roles belong to the server, so its name only begins with `stem`.
    pub fn role(&self, stem: &str) -> Role {
        let role = self.owner.renamed(&unique(stem));
        let (name, password) = (role.name().replace('"', "\"\""), &role.password);
        self.execute(&format!(
            r#"{CHEAP_PASSWORDS}; create role "{name}" login password '{password}' role {OWNER}"#
        ));
        role
    }

    fn create(server: &Server, template: &str, shared: bool) -> Self {
        let (name, password) = (unique("test"), server.password());
        let admin = Role::new(server, "postgres", "postgres");
        admin.execute(&format!(
            "{CHEAP_PASSWORDS};
             do $$ begin
                 create role {OWNER} login createrole createdb password '{password}';
                 alter role postgres password '{password}';
             exception when duplicate_object or unique_violation then
             end $$"
        ));
        // Copying files takes half the time of logging each page. PostgreSQL 14 always copies files.
        let strategy = match server.version() {
            ..15 => "",
            _ => "strategy file_copy",
        };
        admin.execute(&format!(
            "create database {name} owner {OWNER} template {template} {strategy}"
        ));
        Self {
            owner: Role::new(server, OWNER, &name),
            shared,
        }
    }

    fn installed(self, oracle: bool) -> Self {
        self.execute(&pgaq::schema::script(pgaq::schema::Layers { oracle }));
        self
    }
}

impl Deref for Db {
    type Target = Role;

    fn deref(&self) -> &Role {
        &self.owner
    }
}

impl Drop for Db {
    /// Ends what the test left running, since an open transaction holds back the whole server.
    /// Dropping the database would cost a checkpoint.
    fn drop(&mut self) {
        if self.shared {
            _ = Role::new(server(), "postgres", "postgres").try_execute(&format!(
                "select pg_terminate_backend(pid) from pg_stat_activity where datname = '{}'",
                self.name()
            ));
        }
    }
}

fn unique(stem: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    format!("{stem}_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
