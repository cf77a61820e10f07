//! What the commands that create something have in common.

use std::fmt::Display;

use serde::Serialize;

/// A command's own options, and whether it may find its work done.
#[derive(Debug, clap::Args, Serialize)]
pub struct Declare<T: clap::Args> {
    #[command(flatten)]
    #[serde(flatten)]
    pub it: T,
    /// If it exists already, leave it as it is and succeed
    #[arg(long)]
    // An older schema lacks the parameter, so it is passed only when it is needed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub if_not_exists: bool,
}

impl<T: clap::Args> Declare<T> {
    /// Finishes a sentence such as `Created queue "mail"`.
    pub fn sentence(&self, done: impl Display) -> String {
        match self.if_not_exists {
            true => format!("{done}, unless that was done before."),
            false => format!("{done}."),
        }
    }
}
