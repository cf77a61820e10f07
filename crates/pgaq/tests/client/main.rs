//! The client and the worker, against a real server.

mod batched;
mod drain;
mod drivers;
mod errors;
mod examples;
mod flow;
mod isolation;
mod jobs;
mod kit;
mod leased;
mod manage;
mod outages;
mod processes;
mod queue;
mod rings;
#[cfg(feature = "sqlx")]
mod sqlx_worker;
#[cfg(feature = "opentelemetry")]
mod telemetry;
mod timeouts;
mod transactional;
