//! Routes between a file's rings and a server's queues and rings, exactly once and in order.
//!
//! The edge opens every connection, and needs one right on the far queue: `enqueue` to push, and
//! `dequeue` to pull. It never has the file locked while it waits for the server.

mod daemon;
mod manage;
mod pull;
mod push;
mod resync;
mod state;

pub use daemon::serve;
pub use manage::{Direction, NewRoute, RouteName};
pub use resync::Resync;

/// The most messages in a batch.
const BATCH: u32 = 1000;

/// How an attempt to move a batch ended.
enum Outcome {
    Moved,
    /// Nothing waits, or the destination has no room.
    Idle,
}
