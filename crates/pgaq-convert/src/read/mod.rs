//! From files to units of tokens, as SQL*Plus would send them to Oracle one at a time.

pub(crate) mod code;
pub(crate) mod script;
pub(crate) mod split;
mod substitute;
pub(crate) mod token;
mod transcript;
