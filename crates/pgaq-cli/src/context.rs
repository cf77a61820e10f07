//! What every command is given: the database, and the form of its output.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use pgaq::schema::{self, Layers};
use pgaq::{Config, ErrorKind};
use pgaq_sandbox::Local;
use tokio_postgres::Client;

use crate::output::{Output, note};

/// The global options.
#[derive(Debug, clap::Args)]
pub struct Context {
    /// The database, or sqlite:PATH [default: DATABASE_URL, else the PG* variables, else pgaq's local one]
    #[arg(
        short,
        long,
        global = true,
        value_name = "URL",
        help_heading = "Global options"
    )]
    database_url: Vec<String>,
    /// How data is printed.
    #[command(flatten)]
    pub output: Output,
}

impl Context {
    /// A connection to a database whose schema fits this binary.
    pub async fn connect(&self) -> Result<Client> {
        connect(&self.config().await?).await
    }

    /// The SQLite file that was named in place of a server.
    pub fn sqlite_file(&self) -> Result<Option<PathBuf>> {
        let from_env = std::env::var("DATABASE_URL").ok();
        let urls = match self.database_url.is_empty() {
            true => from_env.as_slice(),
            false => &self.database_url,
        };
        let Some(path) = urls.iter().find_map(|url| url.strip_prefix("sqlite:")) else {
            return Ok(None);
        };
        ensure!(urls.len() == 1, "a SQLite file needs a command of its own");
        // SQLAlchemy reads sqlite:///till.db as a relative path, and sqlx as an absolute one.
        ensure!(
            !path.is_empty() && !path.starts_with("//"),
            "name a SQLite file as sqlite:PATH, as in sqlite:till.db or sqlite:/var/till.db"
        );
        Ok(Some(path.into()))
    }

    /// The one database to use.
    pub async fn config(&self) -> Result<Config> {
        ensure!(
            self.database_url.len() < 2,
            "only `pgaq run` takes several --database-url"
        );
        Ok(self.configs().await?.remove(0))
    }

    /// Every database that was named; if none was, the local one, started.
    pub async fn configs(&self) -> Result<Vec<Config>> {
        if !self.database_url.is_empty() {
            return self
                .database_url
                .iter()
                .map(|url| Config::from_url(url).context("--database-url"))
                .collect();
        }
        let config =
            if let Some(url) = std::env::var_os("DATABASE_URL").filter(|url| !url.is_empty()) {
                Config::from_url(&url.to_string_lossy()).context("DATABASE_URL")?
            } else if Config::env_names_a_database() {
                Config::from_env()?
            } else {
                let local = Local::new()?;
                note(format_args!(
                    "No database is configured: using the local one in {}.",
                    local.dir().display()
                ));
                local_config(&start_local(local).await?)?
            };
        Ok(vec![config])
    }
}

/// Connects, and checks that the schema is there and fits this binary.
pub async fn connect(config: &Config) -> Result<Client> {
    let client = config.connect().await?;
    check_schema(&client).await?;
    Ok(client)
}

/// Accepts the schema of any release, unless it has a later major version than this binary.
pub async fn check_schema(client: &Client) -> pgaq::Result<()> {
    let major = |version: &str| version.split('.').next()?.parse::<u32>().ok();
    match major(&schema::installed_version(client).await?) > major(schema::VERSION) {
        true => schema::check(client).await,
        false => schema::check_usable(client).await,
    }
}

/// Creates, starts and installs the local database as far as needed, and gives its URL.
pub async fn start_local(local: Local) -> Result<String> {
    let server = tokio::task::spawn_blocking(move || local.start())
        .await?
        .context("cannot start the local database")?;
    let client = local_config(&server.url)?.connect().await?;
    let checked = schema::check(&client).await;
    if checked.is_err_and(|error| error.kind() != ErrorKind::SchemaNewer) {
        schema::install(&client, Layers { oracle: false }).await?;
    }
    if server.started {
        note("Started the local database. It runs until `pgaq local stop`.");
    }
    Ok(server.url)
}

/// Variables such as `PGSSLMODE` and `PGOPTIONS` are meant for other servers.
fn local_config(url: &str) -> Result<Config> {
    Ok(Config::from_url_and_env(url, |_| None)?)
}
