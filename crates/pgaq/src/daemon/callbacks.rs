use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};

use super::Service;
use crate::error::timeout_setting;
use crate::{Config, Error, ErrorKind, Result};

/// How long a new callback may go unnoticed, and the pause after an error.
const POLL: Duration = Duration::from_secs(1);
/// An idle callback looks for messages less and less often, between these bounds.
const IDLE: (Duration, Duration) = (Duration::from_millis(5), Duration::from_millis(250));
/// A look that takes longer has met a connection that died silently.
const LOOK_LIMIT: Duration = Duration::from_secs(60);

const LIST: &str = "
    select id, role, queue, mode = 'notify', max_parallel, last_error
    from pgaq.callbacks where pgaq.has_queue_privilege(queue, 'manage')";

/// Runs the callbacks of every queue that the login may manage, each on connections that are
/// logged in as its registrar: `SET ROLE` would let a procedure reset itself to the daemon's role.
///
/// Dropping it abandons the calls that are running, and their messages come back.
#[derive(Debug)]
pub struct Callbacks {
    config: Config,
    crews: HashMap<Callback, Crew>,
    runners: JoinSet<()>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Callback {
    id: i32,
    role: String,
    queue: String,
    notifies: bool,
    max_parallel: i32,
}

/// Why a callback's runners last failed, if they did. They stop once it is dropped.
type Crew = watch::Receiver<Option<Trouble>>;
type Trouble = Option<String>;

impl Callbacks {
    /// Callbacks on this database. Each registrar's password is looked up as by [`Config::user`].
    pub fn new(config: Config) -> Self {
        Self {
            config,
            crews: HashMap::new(),
            runners: JoinSet::new(),
        }
    }

    fn hire(&mut self, callback: &Callback) -> Crew {
        let (trouble, crew) = watch::channel(None);
        let runner = Arc::new(Runner {
            config: (self.config.user(&callback.role)).application_name("pgaq callback"),
            callback: callback.clone(),
            lookout: Mutex::new(()),
            finished: Notify::new(),
            trouble,
        });
        for _ in 0..callback.max_parallel {
            self.runners.spawn(Arc::clone(&runner).run());
        }
        crew
    }
}

impl Service for Callbacks {
    const NAME: &'static str = "callbacks";

    async fn step(&mut self, client: &mut Client) -> Result<Duration> {
        let mut crews = HashMap::new();
        for row in client.query_typed(LIST, &[]).await? {
            let callback = Callback {
                id: row.get(0),
                role: row.get(1),
                queue: row.get(2),
                notifies: row.get(3),
                max_parallel: row.get(4),
            };
            let known = self.crews.get(&callback).cloned();
            let crew = known.unwrap_or_else(|| self.hire(&callback));
            let trouble = crew.borrow().clone();
            if let Some(error) = trouble.filter(|error| error.as_deref() != row.get(5)) {
                let arguments = [(&callback.id as _, Type::INT4), (&error as _, Type::TEXT)];
                (client.query_typed("select pgaq.report_callback($1, $2)", &arguments)).await?;
            }
            crews.insert(callback, crew);
        }
        self.crews = crews;
        while self.runners.try_join_next().is_some() {}
        Ok(POLL)
    }
}

/// What the runners of one callback share.
struct Runner {
    config: Config,
    callback: Callback,
    /// Held by the one runner that looks for a message, so that idle ones cost nothing.
    lookout: Mutex<()>,
    /// Wakes the lookout: a call that has ended may have freed a key or a dependent.
    finished: Notify,
    trouble: watch::Sender<Option<Trouble>>,
}

/// A runner's connections. A `notify` procedure may commit, so it is called on a second one while
/// the first keeps the transaction that holds its place.
struct Connections {
    holder: Client,
    caller: Option<Client>,
}

impl Runner {
    async fn run(self: Arc<Self>) {
        while !self.trouble.is_closed() {
            if let Err(Some(error)) = self.serve().await {
                let trouble = Some(Some(error.to_string()));
                if self.trouble.send_replace(trouble.clone()) != trouble {
                    let queue = &self.callback.queue;
                    tracing::warn!(queue, database = %self.config, "a callback cannot run: {error}");
                }
                let _one_try_for_all = self.lookout.lock().await;
                sleep(POLL).await;
            }
        }
    }

    /// Handles messages until an error, or with `None` until the callback is withdrawn.
    async fn serve(&self) -> Result<Infallible, Option<Error>> {
        let mut lookout = self.lookout.lock().await;
        let connections = self.connect().await?;
        let mut pause = IDLE.0;
        while !self.trouble.is_closed() {
            let calls = timeout(LOOK_LIMIT, self.look(&connections.holder)).await;
            let calls = calls
                .map_err(|_| Error::new(ErrorKind::Connection, "the server does not answer"))??;
            self.trouble.send_replace(Some(None));
            if calls.is_empty() {
                _ = timeout(pause, self.finished.notified()).await;
                pause = (pause * 2).min(IDLE.1);
            } else {
                drop(lookout);
                self.handle(&connections, &calls).await?;
                self.finished.notify_one();
                pause = IDLE.0;
                lookout = self.lookout.lock().await;
            }
        }
        Err(None)
    }

    async fn connect(&self) -> Result<Connections> {
        let holder = self.config.connect().await?;
        let caller = match self.callback.notifies {
            true => Some(self.config.connect().await?),
            false => None,
        };
        Ok(Connections { holder, caller })
    }

    /// The calls to make. Unless there are none, their transaction is left open.
    async fn look(&self, holder: &Client) -> Result<Vec<Row>> {
        holder
            .batch_execute("begin isolation level read committed")
            .await?;
        // Between a change of mode and the next step, these may be the wrong connections.
        let start = "select s.* from pgaq.callbacks c, pgaq.start_callback(c.id) s where c.id = $1 and (c.mode = 'notify') = $2";
        let Callback { id, notifies, .. } = &self.callback;
        let calls =
            (holder.query_typed(start, &[(id, Type::INT4), (notifies, Type::BOOL)])).await?;
        if calls.is_empty() {
            holder.batch_execute("commit").await?;
        }
        Ok(calls)
    }

    async fn handle(&self, connections: &Connections, calls: &[Row]) -> Result<()> {
        let Connections { holder, caller } = connections;
        let outcome = async {
            for call in calls {
                let (message, context): (&str, Option<&str>) =
                    (call.get("message"), call.get("context"));
                let arguments = [(&message as _, Type::TEXT), (&context as _, Type::TEXT)];
                (caller
                    .as_ref()
                    .unwrap_or(holder)
                    .query_typed(call.get("call"), &arguments))
                .await?;
            }
            holder.batch_execute("commit").await
        };
        let Err(error) = outcome.await.map_err(Error::from) else {
            return Ok(());
        };

        if caller.is_none() {
            holder.batch_execute("rollback").await?;
        }
        let text = match error.sqlstate().and_then(timeout_setting) {
            Some(setting) => format!("{error} (see the setting {setting})"),
            None => error.to_string(),
        };
        for call in calls {
            let id: i64 = call.get("message_id");
            tracing::warn!(queue = self.callback.queue, id, "a callback failed: {text}");
            let arguments = [
                (&self.callback.id as _, Type::INT4),
                (&id as _, Type::INT8),
                (&text as _, Type::TEXT),
            ];
            (holder.query_typed("select pgaq.fail_callback($1, $2, $3)", &arguments)).await?;
        }
        if let Some(caller) = caller {
            holder.batch_execute("commit").await?;
            if caller.is_closed() || error.kind() == ErrorKind::Connection {
                return Err(error);
            }
        }
        Ok(())
    }
}
