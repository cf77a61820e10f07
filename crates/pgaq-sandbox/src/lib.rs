//! A private PostgreSQL server for pgaq's demo, tests and local database.
//!
//! A [`Server`] is temporary and leaves nothing behind; the [`Local`] database stays. Both need
//! nothing set up, and work as root. Every call blocks.
//!
//! ```no_run
//! let server = pgaq_sandbox::Server::start()?;
//! println!("psql {}", server.url());
//! # Ok::<(), pgaq_sandbox::Error>(())
//! ```

mod account;
mod binaries;
mod builder;
mod cluster;
mod error;
mod local;
mod place;
mod process;
mod server;
mod watchdog;

pub use binaries::Binaries;
pub use builder::Builder;
pub use error::{Error, Result};
pub use local::{Local, Started};
pub use server::Server;
