//! The converter. What it makes is run by psql on PostgreSQL.

mod findings;
mod handlers;
mod input;
mod kit;
mod packages;
mod scripts;
