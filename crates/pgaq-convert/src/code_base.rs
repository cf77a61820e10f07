//! Scripts that are converted together.

use std::path::{Path, PathBuf};

/// Gives a file's text, or says why it cannot.
pub(crate) type Read<'a> = &'a dyn Fn(&Path) -> Result<String, String>;

/// The files of an application. They may run each other with `@` and `@@`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CodeBase {
    /// The scripts to convert. One that another runs is converted there, and not again.
    pub scripts: Vec<PathBuf>,
    /// Where `@` looks last.
    pub directory: PathBuf,
    /// The names and values of `&` variables that the scripts do not define.
    pub variables: Vec<(String, String)>,
}
