//! Moves messages along routes, exactly once and without two-phase commit.
//!
//! A [`Daemon`](crate::daemon::Daemon) does the moving. This module also has what an operator does
//! by hand: [`test_link`] and [`Resync`].
//!
//! ```text
//! Dispatcher (a database) ─┬─ Runner (a route) ── Batch ── source ⇄ destination
//!                          ├─ Bell: wakes idle runners on NOTIFY
//!                          └─ Far::watch (a link): copies the far catalog
//! ```

mod batch;
mod bell;
mod dispatcher;
mod link;
mod narrow;
mod parcel;
mod resync;
mod route;
mod runner;
mod session;
mod turns;

pub(crate) use dispatcher::Dispatcher;
pub use link::{payload_types_match, test_link};
pub use resync::{Plan, Resync};
pub(crate) use turns::Turns;
