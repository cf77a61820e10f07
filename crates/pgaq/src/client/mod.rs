//! Enqueue, dequeue and manage queues inside your own transactions.
//!
//! ```no_run
//! # async fn example(client: &mut tokio_postgres::Client) -> pgaq::Result<()> {
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Report {
//!     customer: i64,
//! }
//! let reports = pgaq::Queue::<Report>::new("reports");
//!
//! let tx = client.transaction().await?;
//! tx.execute("update customers set reported = true where id = 7", &[]).await?;
//! reports.enqueue(&tx, &Report { customer: 7 }).await?;
//! tx.commit().await?;
//! # Ok(())
//! # }
//! ```

mod arguments;
mod dead;
mod dequeue;
mod enqueue;
mod executor;
mod flow;
mod job;
mod lease;
mod manage;
mod message;
mod nack;
mod new_message;
mod options;
mod payload;
mod queue;
mod ring;
mod select;

pub use dead::DeadLetter;
pub(crate) use dequeue::Take;
pub use executor::{Executor, InTransaction};
pub(crate) use flow::read_wait;
pub use job::{Attempt, Job, JobState};
pub use manage::{Direction, Privilege};
pub use message::Message;
pub use nack::{BoxError, Nack};
pub use new_message::NewMessage;
pub use options::{Capture, NewQueue, NewRing, QueueChanges, Redrive, RingChanges, Subscription};
pub use payload::{Bytes, Decode, Encode, Payload};
pub use queue::Queue;
pub use select::Select;

pub(crate) use crate::driver::{Driver, Param, Row};

/// A duration as the text of an `interval`, rounded up so that none becomes zero.
fn interval(duration: std::time::Duration) -> String {
    let micros = duration.as_nanos().div_ceil(1000);
    // The server refuses far less than this, with a better message than an overflow gets.
    let seconds = (micros / 1_000_000).min(1 << 40);
    let (hours, seconds) = (seconds / 3600, seconds % 3600);
    format!("{hours} hours {seconds}.{:06} seconds", micros % 1_000_000)
}
