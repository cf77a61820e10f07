//! Turns an Oracle Advanced Queuing application into a script that psql runs on pgaq's Oracle
//! layer. Text in, text out; comments and most of the layout stay.
//!
//! ```
//! let script = "exec dbms_aqadm.start_queue('orders_q')";
//! let conversion = pgaq_convert::convert(script, &pgaq_convert::Options::default());
//! assert!(conversion.is_complete());
//! assert!(conversion.script.contains("CALL dbms_aqadm.start_queue('orders_q');"));
//! ```
//!
//! It is no general PL/SQL translator. It converts what is known to mean the same in PostgreSQL,
//! and reports the rest with a line and a remedy.
//!
//! The passes are the modules: `read` cuts files into units as SQL*Plus does, `parse` makes a tree
//! of each, `resolve` says what names mean across all files, `translate` makes a plan in PL/pgSQL,
//! and `write` gives the handlers their meaning and puts the script in order.

mod code_base;
mod conversion;
mod diagnostic;
mod options;
mod order;
mod parse;
mod plan;
mod read;
mod resolve;
mod spelling;
mod syntax;
mod translate;
mod write;

use std::path::Path;

pub use code_base::CodeBase;
pub use conversion::{Conversion, Object};
pub use diagnostic::{Diagnostic, Severity};
pub use options::{InvalidLink, Link, Options};
use parse::conditional::Constants;
use read::script::{Script, definitions_in_strings, read_code_base, read_text};
use resolve::catalog::Catalog;
use resolve::{Origin, Source};

/// The passes recurse as deep as the input nests, which is limited, but past a small thread's
/// stack.
const STACK_BYTES: usize = 64 << 20;

/// Converts a SQL*Plus script, a piece of PL/SQL, or what ora2pg made of either.
pub fn convert(source: &str, options: &Options) -> Conversion {
    on_large_stack(|| convert_scripts(vec![read_text(source, true)], options))
}

/// Converts scripts together, into one that runs them in an order that works. `read` gives a
/// file's text, or says why it cannot.
pub fn convert_code_base(
    code_base: &CodeBase,
    read: impl Fn(&Path) -> Result<String, String> + Sync,
    options: &Options,
) -> Conversion {
    on_large_stack(|| convert_scripts(read_code_base(code_base, &read), options))
}

fn on_large_stack(work: impl FnOnce() -> Conversion + Send) -> Conversion {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn convert_scripts(mut scripts: Vec<Script>, options: &Options) -> Conversion {
    let context = options
        .context
        .iter()
        .flat_map(|text| read_text(text, true).units)
        .map(|unit| (unit, 0, Origin::Context));
    let inputs = scripts.iter_mut().enumerate().flat_map(|(number, script)| {
        script
            .units
            .drain(..)
            .map(move |unit| (unit, number, Origin::Input))
    });
    let with_embedded = |(unit, script, origin)| {
        let embedded = definitions_in_strings(&unit)
            .into_iter()
            .map(move |it| (it, script, Origin::Context));
        embedded.chain([(unit, script, origin)])
    };
    let units: Vec<_> = context.chain(inputs).flat_map(with_embedded).collect();
    let mut constants = Constants::default();
    units
        .iter()
        .for_each(|(unit, ..)| constants.learn(&unit.code));
    let parse = |(index, (mut unit, script, origin))| {
        constants.apply(&mut unit);
        Source::parsed(unit, index, script, origin)
    };
    let sources: Vec<Source> = units.into_iter().enumerate().map(parse).collect();
    let embedded = typed_arena::Arena::new();
    let catalog = Catalog::new(&sources, &embedded);
    let translated = translate::jobs::translate(&catalog, &sources);
    write::write(&catalog, &scripts, &sources, translated, options)
}
