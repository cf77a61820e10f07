//! The question before something is destroyed.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

use crate::output::inert;

#[derive(Debug, clap::Args)]
pub struct Confirmation {
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

impl Confirmation {
    /// As [`ask`](Self::ask), but a script must say `--yes`.
    pub fn require(&self, question: &str) -> Result<()> {
        ensure!(
            self.yes || io::stdin().is_terminal(),
            "nothing was changed: there is no terminal to ask at, so this needs --yes"
        );
        self.ask(question)
    }

    /// Asks a person at a terminal, and fails unless they agree. A script is not asked.
    pub fn ask(&self, question: &str) -> Result<()> {
        if self.yes || !io::stdin().is_terminal() {
            return Ok(());
        }
        eprint!("{} [y/N] ", inert(question));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(
            matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
            "nothing was changed"
        );
        Ok(())
    }
}
