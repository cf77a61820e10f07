//! The Oracle layer, as a ported PL/SQL program uses it.

mod admin;
mod callbacks;
mod dequeue;
mod driver_cases;
mod guide;
mod immediate;
mod isolation;
mod kit;
mod neighbours;
mod payloads;
mod propagation;
mod rights;
mod signatures;
mod subscribers;
mod views;
