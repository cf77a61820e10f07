//! What the converter knows of a program: types, routines, errors and what statements do.

pub(crate) mod catalog;
pub(crate) mod effect;
pub(crate) mod errors;
pub(crate) mod layer;
pub(crate) mod signature;
pub(crate) mod types;
