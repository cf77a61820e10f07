//! Connections, configured as psql configures them.
//!
//! ```no_run
//! # async fn example() -> Result<(), pgaq::connect::ConnectError> {
//! let config = pgaq::Config::from_url("postgresql://app@db1,db2/shop?sslmode=verify-full")?;
//! let client = config.connect().await?;
//! # Ok(())
//! # }
//! ```

mod certificates;
mod config;
mod dial;
mod error;
mod handshake;
mod host;
mod params;
mod parse;
mod passfile;
mod pool;
mod service;
mod tls;

pub use config::Config;
pub(crate) use dial::Events;
pub use error::ConnectError;
