//! Pauses, and how long a consumer has to wait.

use std::time::Duration;

use jiff::Timestamp;
use postgres_types::Type;

use super::{Executor, Queue, Row};
use crate::Result;

/// Flow control. The limits are settings; see [`NewQueue`](super::NewQueue).
impl<T> Queue<T> {
    /// Delivers nothing until then, as for a provider's "retry after". A handle with a
    /// [`consumer`](Self::consumer) pauses only that one.
    pub async fn pause_until(&self, db: impl Executor, until: Timestamp) -> Result<()> {
        self.set_pause(db, Some(until)).await
    }

    /// Ends a pause before its time.
    pub async fn resume(&self, db: impl Executor) -> Result<()> {
        self.set_pause(db, None).await
    }

    /// How long until a message can be had: zero for now, and `None` if none is in sight.
    pub async fn time_until_next(&self, db: impl Executor) -> Result<Option<Duration>> {
        let sql = "select extract(epoch from pgaq.time_until_next($1, $2))::float8";
        let params = [(&self.consumer as _, Type::TEXT)];
        read_wait(&self.call(db, sql, &params).await?[0], 0)
    }

    async fn set_pause(&self, db: impl Executor, until: Option<Timestamp>) -> Result<()> {
        let params = [
            (&until as _, Type::TIMESTAMPTZ),
            (&self.consumer as _, Type::TEXT),
        ];
        let sql = "select pgaq.pause_queue($1, $2, $3)";
        self.call(db, sql, &params).await.map(drop)
    }
}

/// Reads a number of seconds, which may be null.
pub(crate) fn read_wait(row: &Row, column: usize) -> Result<Option<Duration>> {
    let seconds: Option<f64> = row.get(column, &Type::FLOAT8)?;
    Ok(seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
}
