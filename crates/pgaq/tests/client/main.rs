//! The client and the worker, against a real server.

mod batched;
mod drain;
mod drivers;
mod isolation;
mod kit;
mod leased;
mod outages;
mod processes;
mod queue;
mod rings;
mod transactional;
