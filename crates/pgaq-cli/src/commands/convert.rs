//! `pgaq convert`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pgaq_convert::{CodeBase, Conversion, Options, Severity};
use walkdir::WalkDir;

use crate::input::Lines;
use crate::output::{counted, note, print};

/// The most that one script may hold. Its tokens take about a hundred times its size in memory.
const LARGEST: usize = 8 << 20;

/// How the files of a directory end that hold SQL or PL/SQL.
const EXTENSIONS: [&str; 22] = [
    "sql", "ddl", "pls", "plsql", "pks", "pkb", "pkh", "pck", "pkg", "spc", "bdy", "tps", "tpb",
    "typ", "prc", "fnc", "trg", "tab", "tbl", "vw", "seq", "plb",
];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A SQL*Plus script, PL/SQL, ora2pg's output, or a directory of them; - for standard input
    file: PathBuf,
    /// The database that a TNS alias stands for; may be repeated
    #[arg(long, value_name = "ALIAS=URL")]
    link: Vec<String>,
    /// Another script, read for the types and routines that FILE uses; may be repeated
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// The value of a substitution variable, such as &owner or &1; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    define: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        // Parsed here, since clap would repeat a refused URL with its password.
        let links = self.link.iter().map(|link| link.parse());
        let context = self.with.iter().map(|path| read(path));
        let options = Options {
            links: links.collect::<Result<_, _>>()?,
            context: context.collect::<Result<_>>()?,
        };
        // A single script that cannot be read is no finding, but the end.
        let only = (!self.file.is_dir())
            .then(|| read(&self.file))
            .transpose()?;
        let read = |path: &Path| match &only {
            Some(text) if path == self.file => Ok(text.clone()),
            _ => read(path).map_err(|error| format!("{error:#}")),
        };
        let conversion = pgaq_convert::convert_code_base(&self.code_base()?, read, &options);
        print(&conversion.script)?;
        report(&conversion);
        let is_error = |found: &&pgaq_convert::Diagnostic| found.severity == Severity::Error;
        let errors = conversion.diagnostics.iter().filter(is_error).count() as u64;
        let file = self.file.display();
        ensure!(
            errors == 0,
            "{file} is not fully converted: {}",
            counted(errors, "error")
        );
        Ok(())
    }

    fn code_base(&self) -> Result<CodeBase> {
        let mut code_base = CodeBase::default();
        for definition in &self.define {
            let (name, value) = definition
                .split_once('=')
                .context("--define takes NAME=VALUE")?;
            code_base
                .variables
                .push((name.trim_start_matches('&').to_owned(), value.to_owned()));
        }
        if self.file.is_dir() {
            code_base.scripts = scripts_in(&self.file)?;
            code_base.directory.clone_from(&self.file);
        } else {
            code_base.scripts.push(self.file.clone());
        }
        Ok(code_base)
    }
}

/// The scripts in a directory and below it, by name, with `2` before `10`.
fn scripts_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut scripts = Vec::new();
    for entry in WalkDir::new(directory).into_iter().filter_entry(is_shown) {
        let path = entry?.into_path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_file() && EXTENSIONS.iter().any(|known| extension == *known) {
            scripts.push(path);
        }
    }
    ensure!(
        !scripts.is_empty(),
        "{} has no file that ends in .{}",
        directory.display(),
        EXTENSIONS.join(", .")
    );
    scripts.sort_by(|one, other| {
        natord::compare_ignore_case(&one.to_string_lossy(), &other.to_string_lossy())
    });
    Ok(scripts)
}

fn report(conversion: &Conversion) {
    for found in &conversion.diagnostics {
        let file = found
            .file
            .as_deref()
            .unwrap_or(Path::new("--with"))
            .display();
        note(format_args!(
            "{file}:{}: {}: {}",
            found.line, found.severity, found.message
        ));
        if let Some(remedy) = &found.remedy {
            note(format_args!("  remedy: {remedy}"));
        }
    }
    if !conversion.objects.is_empty() {
        note("");
        conversion.summary().lines().for_each(note);
    }
}

fn read(path: &Path) -> Result<String> {
    let text = || match path == Path::new("-") {
        true => text(io::stdin()),
        false => text(File::open(path)?),
    };
    text().with_context(|| format!("cannot read {}", path.display()))
}

fn text(input: impl Read + 'static) -> Result<String> {
    let mut text = String::new();
    for line in Lines::new(input) {
        text.extend([&line?.text, "\n"]);
        ensure!(
            text.len() <= LARGEST,
            "it is past the limit of {} MiB. Split it, and convert the parts' directory",
            LARGEST >> 20
        );
    }
    Ok(text)
}
