//! Peers come from their registries when a benchmark first needs them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::lab::{Lab, output};

/// The SQL of pgmq 1.13.0, which its Python client carries.
pub fn pgmq(lab: &Lab) -> Result<String> {
    let folder = lab.peers.join("pgmq");
    if !folder.exists() {
        let mut pip = Command::new("python3");
        pip.args([
            "-m",
            "pip",
            "install",
            "--no-deps",
            "pgmq==1.1.4",
            "--target",
        ]);
        output(pip.arg(&folder))?;
    }
    Ok(std::fs::read_to_string(folder.join("pgmq/sql/pgmq.sql"))?)
}

/// The SQL of PgQue. No registry has it, so it is the one peer that the user brings.
pub fn pgque(lab: &Lab) -> Result<String> {
    let file = lab
        .pgque
        .as_ref()
        .context("pass --pgque with PgQue's file sql/pgque.sql")?;
    std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// A folder with graphile-worker, and a Node.js new enough for it.
pub fn graphile(lab: &Lab) -> Result<PathBuf> {
    let folder = lab.peers.join("graphile");
    if !folder.join("node_modules/.bin/node").exists() {
        let mut npm = Command::new("npm");
        npm.args(["install", "graphile-worker@0.18.0", "node@24", "--prefix"]);
        output(npm.arg(&folder))?;
    }
    Ok(folder)
}

/// The command of River's Rust client. Building it takes some minutes.
pub fn river(lab: &Lab) -> Result<PathBuf> {
    let folder = lab.peers.join("river");
    let program = folder.join("bin/riverqueue");
    if !program.exists() {
        let mut cargo = Command::new("cargo");
        cargo.args(["install", "riverqueue-cli@0.5.0", "--locked"]);
        cargo.args(["--no-default-features", "--features=postgres", "--root"]);
        output(cargo.arg(&folder))?;
    }
    Ok(program)
}
