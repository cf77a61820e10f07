//! What pgaq's tests share. Everything here panics on failure, as a test should.

mod ask;
mod db;
mod need;
mod pooler;
mod proxy;
mod role;
mod size;
mod sqlstate;
mod wait;

pub use ask::Ask;
pub use db::{Db, FAST_COMPRESSION, server};
pub use need::{need, need_program};
pub use pgaq_sandbox::Server;
pub use pooler::Pooler;
pub use proxy::Proxy;
pub use role::Role;
pub use size::size;
pub use sqlstate::assert_sqlstate;
pub use wait::{eventually, eventually_async, eventually_some};

/// Has `cargo test` compile the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
