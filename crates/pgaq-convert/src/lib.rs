//! Turns the Advanced Queuing part of an Oracle code base into a script that psql runs on pgaq's
//! Oracle layer. Text in, text out; comments and layout stay.
//!
//! ```
//! let script = "exec dbms_aqadm.start_queue('orders_q')";
//! let conversion = pgaq_convert::convert(script, &pgaq_convert::Options::default());
//! assert!(conversion.is_complete());
//! assert!(conversion.script.contains("CALL dbms_aqadm.start_queue('orders_q');"));
//! ```
//!
//! It is no general PL/SQL translator. What it cannot convert, or cannot convert with the same
//! meaning, it reports with a line and a remedy and leaves as a comment.

mod conversion;
mod diagnostic;
mod model;
mod options;
mod plsql;
mod read;
mod script;

pub use conversion::Conversion;
pub use diagnostic::{Diagnostic, Severity};
pub use options::{InvalidLink, Link, Options};

/// Converts a SQL*Plus script, a piece of PL/SQL, or what ora2pg made of either.
pub fn convert(source: &str, options: &Options) -> Conversion {
    script::convert(source, options)
}
