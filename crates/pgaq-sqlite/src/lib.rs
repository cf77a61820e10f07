//! pgaq's rings in an application's own SQLite file, for a till, a kiosk or a field device.
//!
//! A program writes a sale and its message in one transaction, offline. When the line is back, a
//! route hands the message to a PostgreSQL queue exactly once. Messages come down the same way.
//!
//! The rings are plain tables, views and triggers, so any language can use them. This crate
//! installs them, reads with counted attempts ([`Reader`]) and runs the routes ([`route::serve`]).
//!
//! ```
//! use pgaq_sqlite::{Edge, NewRing};
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("till.db");
//! let edge = Edge::install(&path)?;
//! edge.create_ring(&NewRing::new("sales", 10_000))?;
//!
//! let mut till = pgaq_sqlite::rusqlite::Connection::open(&path)?;
//! till.execute("create table receipts (amount integer)", [])?;
//! let sale = till.transaction()?;
//! pgaq_sqlite::enqueue(&sale, "sales", &5)?;
//! sale.commit()?;
//!
//! let mut reader = edge.reader("sales", None)?.ok_or("another process is reading")?;
//! let handled = reader.handle(|transaction, message| {
//!     transaction.execute("insert into receipts values (?1)", [message.decode::<i64>()?])?;
//!     Ok(())
//! })?;
//! assert_eq!(handled, Some(Ok(())));
//! # Ok(())
//! # }
//! ```

mod dead;
mod edge;
mod error;
mod message;
mod reader;
mod ring;
pub mod route;

pub use edge::Edge;
pub use error::{Error, Result};
pub use message::{Message, Properties, enqueue, enqueue_with};
pub use reader::Reader;
pub use ring::{Hold, NewRing};
pub use rusqlite;
