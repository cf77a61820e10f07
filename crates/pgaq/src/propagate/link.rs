use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use deadpool_postgres::Pool;
use serde_json::Value;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::batch::call;
use super::narrow::fitted;
use super::session::{Session, within};
use crate::{Config, Error, Result, schema};

const RECORD: &str = "select pgaq_gate.record_link($1, $2, $3, $4, make_interval(secs => $5))";
const WATCH_EVERY: Duration = Duration::from_secs(2);
const ANSWER_WITHIN: Duration = Duration::from_secs(20);

/// The connections behind a link's URL, shared by its routes.
#[derive(Clone)]
pub(super) struct Far {
    url: String,
    size: usize,
    /// Made at the first success: a URL may name a file that is not there yet.
    pool: Arc<OnceLock<Pool>>,
}

impl Far {
    pub fn new(url: &str, size: usize) -> Self {
        let (url, pool) = (url.to_owned(), Arc::default());
        Self { url, size, pool }
    }

    pub fn pool(&self) -> Option<&Pool> {
        self.pool.get()
    }

    pub async fn session(&self) -> Result<Session> {
        let pool = match self.pool() {
            Some(pool) => pool,
            None => {
                let config = config(&self.url)?;
                self.pool.get_or_init(|| config.pool(self.size))
            }
        };
        Session::from(pool).await
    }

    /// Keeps the source's copy of this end's catalog fresh, for SQL that cannot look for itself.
    pub async fn watch(self, link: String, source: Pool) {
        loop {
            let began = Instant::now();
            let look = async {
                let far = self.session().await?;
                let shapes = within(ANSWER_WITHIN, shapes(&far)).await?;
                far.release();
                Ok(shapes)
            };
            let found = look.await;
            let note = async {
                let near = Session::from(&source).await?;
                record(&near, &link, &self.url, &found, began).await?;
                near.release();
                Ok(())
            };
            if let Err(error) = within(ANSWER_WITHIN, note).await {
                tracing::debug!(link, "the link's state was not recorded: {error}");
            }
            tokio::time::sleep(WATCH_EVERY).await;
        }
    }
}

/// Connects through a link of the `source` database as a daemon here would, and gives the names of
/// the queues that it may use there. The source records the result, for `pgaq.test_link`.
pub async fn test_link(source: &Client, link: &str) -> Result<Vec<String>> {
    let (_, shapes) = look_through(source, link).await?;
    let queues = shapes.as_object().into_iter().flat_map(|all| all.keys());
    Ok(queues.cloned().collect())
}

/// `pgaq.payload_types_match`, after a fresh look through the link: it needs no daemon or dblink.
pub async fn payload_types_match(
    source: &Client,
    queue: &str,
    to_queue: &str,
    link: Option<&str>,
) -> Result<bool> {
    let (url, shapes) = match link {
        Some(link) => Some(look_through(source, link).await?),
        None => None,
    }
    .unzip();
    let shapes = fitted(source, shapes).await?;
    let arguments = [
        (&queue as _, Type::TEXT),
        (&to_queue as _, Type::TEXT),
        (&link as _, Type::TEXT),
        (&url as _, Type::TEXT),
        (&shapes as _, Type::JSONB),
    ];
    // Reported in the same statement, which therefore waits for no daemon's look.
    let sql = match link {
        Some(_) => {
            "select pgaq.payload_types_match($1, $2, $3) from pgaq_gate.record_link($3, $4, $5, null)"
        }
        None => "select pgaq.payload_types_match($1, $2, $3)",
    };
    Ok(call(source, sql, &arguments).await?.get(0))
}

/// The link's URL, and the shapes of the queues there.
async fn look_through(source: &Client, link: &str) -> Result<(String, Value)> {
    let name = [(&link as _, Type::TEXT)];
    let found = source.query_typed("select url from pgaq.links where name = $1", &name);
    let Some(row) = found.await?.pop() else {
        let text = format!("link \"{link}\" does not exist");
        return Err(Error::from_server(
            "AQ101",
            &text,
            Some("pgaq.links lists them."),
        ));
    };
    let (url, began) = (row.get(0), Instant::now());
    let look = async { shapes(&config(url)?.connect().await?).await };
    let found = within(ANSWER_WITHIN, look).await;
    record(source, link, url, &found, began).await?;
    let found = found.map(|shapes| (url.to_owned(), shapes));
    found.map_err(|error| {
        let text = format!("link \"{link}\" does not work: {error}");
        Error::from_server("AQ105", &text, error.hint())
    })
}

pub(super) fn config(url: &str) -> Result<Config> {
    Ok(Config::from_url(url)?.application_name("pgaq link"))
}

async fn shapes(far: &Client) -> Result<Value> {
    schema::check_usable(far).await?;
    let row = call(far, "select pgaq_gate.queue_shapes()", &[]).await?;
    Ok(row.get(0))
}

async fn record(
    source: &Client,
    link: &str,
    url: &str,
    found: &Result<Value>,
    began: Instant,
) -> Result<()> {
    let took = began.elapsed().as_secs_f64();
    let shapes = found.as_ref().ok().cloned();
    let error = found.as_ref().err().map(Error::to_string);
    let (shapes, error) = fitted(source, (shapes, error)).await?;
    let arguments = [
        (&link as _, Type::TEXT),
        (&url as _, Type::TEXT),
        (&shapes as _, Type::JSONB),
        (&error as _, Type::TEXT),
        (&took as _, Type::FLOAT8),
    ];
    call(source, RECORD, &arguments).await.map(drop)
}
