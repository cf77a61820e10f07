//! The client and the worker, against a real server.

mod batched;
mod drain;
mod drivers;
mod errors;
mod examples;
mod isolation;
mod kit;
mod leased;
mod manage;
mod outages;
mod processes;
mod queue;
mod rings;
#[cfg(feature = "sqlx")]
mod sqlx_worker;
mod timeouts;
mod transactional;
