//! Rings and feeder marks, against a real server.

mod alternate;
mod attempts;
mod daemon;
mod feeders;
mod full;
mod kit;
mod model;
mod operators;
mod outage;
mod packs;
mod reading;
mod restore;
mod snapshots;
mod storage;
mod wraps;
