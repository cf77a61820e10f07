//! Propagation, with real daemons between real databases.

mod chaos;
mod commands;
mod crashes;
mod daemons;
mod delivery;
mod edges;
mod encodings;
mod isolation;
mod kit;
mod links;
mod rejection;
mod restores;
mod rings;
mod schedules;
mod shards;
