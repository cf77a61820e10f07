//! Rings in a real file. The routes are tested with the command's, which has real daemons.

mod kit;
mod reading;
mod sharing;
mod writing;
