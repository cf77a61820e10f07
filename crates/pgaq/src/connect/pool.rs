use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use deadpool_postgres::{Connect, Manager, ManagerConfig, Pool, Runtime};
use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::NoTls;

use super::dial::{Events, Session};
use super::{Config, ConnectError};

impl Config {
    /// A pool of up to `size` connections, opened when first needed.
    pub fn pool(&self, size: usize) -> Pool {
        let dialer = Dialer(self.clone());
        let manager = Manager::from_connect(Default::default(), dialer, ManagerConfig::default());
        (Pool::builder(manager)
            .max_size(size)
            .runtime(Runtime::Tokio1))
        .build()
        .expect("a runtime is set")
    }
}

struct Dialer(Config);

impl Connect for Dialer {
    fn connect(
        &self,
        _: &tokio_postgres::Config,
    ) -> BoxFuture<'_, Result<Session, tokio_postgres::Error>> {
        Box::pin(async {
            match self
                .0
                .open(&Events::default())
                .await
                .map_err(ConnectError::into_refusal)
            {
                Ok(session) => Ok(session),
                Err(Ok(refusal)) => Err(refusal),
                Err(Err(error)) => Err(into_driver_error(error).await),
            }
        })
    }
}

/// The pool takes only the driver's error type, which has no constructor. So the driver is given
/// a stream that fails with our error, and keeps that as its source.
async fn into_driver_error(error: ConnectError) -> tokio_postgres::Error {
    let stream = Failing(error.to_string());
    let mut driver = tokio_postgres::Config::new();
    let outcome = driver.user("pgaq").connect_raw(stream, NoTls).await;
    outcome.err().expect("the stream always fails")
}

struct Failing(String);

impl Failing {
    fn fail<T>(&self) -> Poll<io::Result<T>> {
        Poll::Ready(Err(io::Error::other(self.0.clone())))
    }
}

impl AsyncRead for Failing {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        _: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.fail()
    }
}

impl AsyncWrite for Failing {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, _: &[u8]) -> Poll<io::Result<usize>> {
        self.fail()
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.fail()
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.fail()
    }
}
