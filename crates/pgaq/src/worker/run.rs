//! A worker from its first connection to its last word.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::connection::Pool;
use super::progress::Progress;
use super::source::Source;
use super::{Settings, Summary, Worker, drain, listener};
use crate::{Error, ErrorKind, Result, schema};

/// How long the last statements may take, so that an unreachable database cannot hold up a stop.
const PARTING: Duration = Duration::from_secs(3);

/// What all the queues of a running worker share.
pub(super) struct Shared {
    pub settings: Settings,
    pub pool: Pool,
    pub progress: Arc<Progress>,
    /// For each queue, whether it wants to be notified.
    pub idle: watch::Sender<Vec<bool>>,
    /// Take no more messages.
    pub stop: CancellationToken,
    /// Drop the running handlers too.
    pub halt: CancellationToken,
    /// The first error that waiting cannot cure.
    pub fatal: Mutex<Option<Error>>,
}

impl Worker {
    /// Works until `stop` is cancelled, and then lets the running handlers finish.
    ///
    /// It fails at once if the database or a queue cannot be used. Later it waits out lost
    /// connections and stopped queues, and fails only on what cannot pass, such as a dropped queue.
    pub async fn run(self, stop: CancellationToken) -> Result<Summary> {
        (self.work(stop.child_token(), CancellationToken::new())).await
    }

    /// As [`run`](Self::run), until SIGTERM or Ctrl-C. A second signal ends the grace period.
    pub async fn run_until_signal(self) -> Result<Summary> {
        let (stop, halt) = (CancellationToken::new(), CancellationToken::new());
        let mut signals = Signals::new()
            .map_err(|cause| Error::new(ErrorKind::Other, format!("no signals: {cause}")))?;
        let obey = async {
            signals.next().await;
            tracing::info!("stopping once the running handlers finish");
            stop.cancel();
            signals.next().await;
            halt.cancel();
            std::future::pending().await
        };
        tokio::select! {
            outcome = self.work(stop.clone(), halt.clone()) => outcome,
            never = obey => never,
        }
    }

    async fn work(self, stop: CancellationToken, halt: CancellationToken) -> Result<Summary> {
        self.check()?;
        let (queues, consumers): (Vec<_>, Vec<_>) = self.queues.into_iter().unzip();
        let shared = Arc::new(Shared {
            pool: Pool::new(&self.config, &self.settings)?,
            progress: Arc::new(Progress::new(queues.len())),
            idle: watch::Sender::new(vec![false; queues.len()]),
            fatal: Mutex::new(None),
            settings: self.settings,
            stop,
            halt,
        });

        let start = async {
            let connection = shared.pool.get().await?;
            (connection.in_time(schema::check_usable(&connection.client))).await?;
            let mut sources = Vec::new();
            for (index, queue) in queues.into_iter().enumerate() {
                sources.push(Source::open(&shared, &connection, index, queue).await?);
            }
            shared.pool.put(connection);
            Ok::<_, Error>(sources)
        };
        let Some(sources) = shared.stop.run_until_cancelled(start).await.transpose()? else {
            return Ok(Summary::default());
        };

        let mut tasks = JoinSet::new();
        for (consume, source) in consumers.into_iter().zip(&sources) {
            tasks.spawn(consume(source.clone()));
        }
        if shared.settings.listen {
            tasks.spawn(listener::listen(shared.clone(), sources.clone()));
        }
        if shared.settings.drain {
            tasks.spawn(drain::stop_when_drained(shared.clone(), sources.clone()));
        }
        tokio::select! {
            _ = tasks.join_all() => {}
            () = shared.out_of_time() => {}
        }

        if let Some(error) = shared.fatal.lock().expect("no holder panics").take() {
            return Err(error);
        }
        let mut summary = shared.progress.summary();
        summary.unread = (timeout(PARTING, unread(&shared, &sources)).await)
            .ok()
            .and_then(Result::ok);
        Ok(summary)
    }

    fn check(&self) -> Result<()> {
        let settings = &self.settings;
        let faults = [
            (self.queues.is_empty(), "at least one queue"),
            (
                !(1..=10_000).contains(&settings.concurrency),
                "a concurrency from 1 to 10000",
            ),
            (settings.batch_size == 0, "a batch size above zero"),
            (settings.prefetch > 10_000, "a prefetch of at most 10000"),
            (
                settings.poll_interval.is_zero(),
                "a poll interval above zero",
            ),
            (
                settings.timeout == Some(Duration::ZERO) || settings.response_timeout.is_zero(),
                "timeouts above zero",
            ),
        ];
        match faults.iter().find(|(wrong, _)| *wrong) {
            Some((_, need)) => Err(Error::new(
                ErrorKind::InvalidArgument,
                format!("a worker needs {need}"),
            )),
            None => Ok(()),
        }
    }
}

impl Shared {
    /// Ends the grace period, and returns when even the clearing up after it has had its time.
    async fn out_of_time(&self) {
        self.stop.cancelled().await;
        (self.halt.run_until_cancelled(sleep(self.settings.grace))).await;
        self.halt.cancel();
        sleep(PARTING).await;
    }
}

async fn unread(shared: &Shared, sources: &[Arc<Source>]) -> Result<u64> {
    let connection = shared.pool.get().await?;
    let mut total = 0;
    for source in sources {
        let unread = source.unread(&connection).await?;
        let (queue, consumer) = (source.queue.name(), source.queue.consumer_name());
        tracing::info!(queue, consumer, unread, "worker stopped");
        total += unread;
    }
    Ok(total)
}

/// Requests to stop.
struct Signals {
    #[cfg(unix)]
    terminate: tokio::signal::unix::Signal,
    #[cfg(unix)]
    interrupt: tokio::signal::unix::Signal,
    #[cfg(windows)]
    interrupt: tokio::signal::windows::CtrlC,
}

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        let interrupt = tokio::signal::windows::ctrl_c()?;
        Ok(Self { interrupt })
    }

    async fn next(&mut self) {
        self.interrupt.recv().await;
    }
}
