//! `CREATE FUNCTION` and `CREATE PROCEDURE`, for each form that a routine has.

use std::collections::BTreeSet;

use super::body::Writer;
use crate::diagnostic::{Diagnostic, Severity};
use crate::plan::{HANDED_BACK, Parameter, RESULT, Routine};
use crate::spelling::{commented, dollar_quoted, literal};
use crate::syntax::Mode;

/// A routine's text, what there is to say of it, and the second forms that it calls.
#[derive(Default)]
pub(super) struct Written {
    pub text: String,
    pub findings: Vec<Diagnostic>,
    pub wanted: BTreeSet<String>,
}

/// One way in which a routine can be called.
struct Form<'r> {
    name: &'r str,
    is_procedure: bool,
    hands_back: bool,
    is_definer: bool,
}

pub(super) fn routine(routine: &Routine) -> Written {
    let form = Form {
        name: &routine.name,
        is_procedure: routine.is_procedure,
        hands_back: false,
        is_definer: routine.is_definer,
    };
    let mut writer = Writer::default();
    writer.gives_by_parameter = routine.is_procedure || routine.name_when_autonomous.is_some();
    let body = routine.body.as_ref().map(|body| writer.body(body));
    let failure = writer
        .findings
        .iter()
        .find(|found| found.severity == Severity::Error);
    let text = match (
        body.and_then(|text| failure.map_or(Ok(text), Err)),
        &routine.name_when_autonomous,
    ) {
        (Err(failure), _) => {
            let heading = commented(&format!(
                "NOT CONVERTED, line {}: {}",
                failure.line, failure.message
            ));
            heading + &routine.source + &create(routine, &form, &raising(routine, failure))
        }
        (Ok(body), None) => create(routine, &form, &body),
        (Ok(body), Some(name)) => {
            let inner = Form {
                name,
                is_procedure: true,
                hands_back: false,
                is_definer: false,
            };
            create(routine, &inner, &body)
                + &create(routine, &form, &on_second_connection(routine, &inner))
        }
    };
    let comments = if routine.gap.trim().is_empty() {
        String::new()
    } else {
        format!("{}\n", routine.gap.trim())
    };
    Written {
        text: comments + &text,
        findings: writer.findings,
        wanted: writer.wanted,
    }
}

/// The form that hands an error back to its caller, and so leaves its own work standing.
pub(super) fn routine_handing_back(routine: &Routine) -> Written {
    let form = Form {
        name: &routine.name_handing_back,
        is_procedure: true,
        hands_back: true,
        is_definer: routine.is_definer,
    };
    let mut writer = Writer::default();
    writer.gives_by_parameter = true;
    // After an error, Oracle leaves the caller's variables as they were.
    let written = routine
        .parameters
        .iter()
        .filter(|it| it.mode != Mode::In && !it.is_captured)
        .zip(1..);
    let (saved, restore): (Vec<String>, String) = written
        .map(|(Parameter { name, ty, .. }, n)| {
            (
                format!("_given_{n} {ty} := {name};"),
                format!(" {name} := _given_{n};"),
            )
        })
        .unzip();
    let body = match &routine.body {
        Ok(body) => writer.body_handing_back(body, saved, &restore),
        Err(failure) => raising(routine, failure),
    };
    writer
        .findings
        .retain(|found| found.severity > Severity::Note);
    let remark = format!(
        "-- {} for callers whose handlers must keep its work.\n",
        routine.written_name.replace('\n', " ")
    );
    Written {
        text: remark + &create(routine, &form, &body),
        findings: writer.findings,
        wanted: writer.wanted,
    }
}

fn raising(routine: &Routine, failure: &Diagnostic) -> String {
    let message = format!(
        "{} was not converted from Oracle: {}",
        routine.written_name, failure.message
    );
    format!(
        " BEGIN RAISE feature_not_supported USING MESSAGE = {}; END ",
        literal(&message)
    )
}

/// The parameters that a form has.
fn parameters(routine: &Routine, form: &Form) -> Vec<Parameter> {
    let added = |name: &str, ty: &str| Parameter {
        gap: " ".to_owned(),
        name: name.to_owned(),
        ty: ty.to_owned(),
        mode: Mode::InOut,
        is_captured: true,
        default: Some("NULL".to_owned()),
    };
    let result = routine
        .returns
        .iter()
        .filter(|_| form.is_procedure)
        .map(|ty| added(RESULT, ty));
    routine
        .parameters
        .iter()
        .cloned()
        .chain(result)
        .chain(form.hands_back.then(|| added(HANDED_BACK, "sys.error")))
        .collect()
}

fn create(routine: &Routine, form: &Form, body: &str) -> String {
    let (parameters, name) = (parameters(routine, form), form.name);
    // After one default, PostgreSQL wants one for every parameter. Only INOUT can have one.
    let first_default = parameters
        .iter()
        .position(|it| it.default.is_some())
        .unwrap_or(usize::MAX);
    let each = parameters.iter().enumerate().map(|(position, it)| {
        let default = if position < first_default {
            String::new()
        } else {
            format!(" DEFAULT {}", it.default.as_deref().unwrap_or("NULL"))
        };
        format!(
            "{}{}{} {}{default}",
            it.gap,
            it.name,
            if it.mode == Mode::In { "" } else { " INOUT" },
            it.ty
        )
    });
    let list = each.collect::<Vec<_>>().join(",");
    let heading = match routine.returns.as_ref().filter(|_| !form.is_procedure) {
        Some(ty) => format!(
            "FUNCTION {name}({}) RETURNS {ty}",
            list.trim_start_matches(' ')
        ),
        None => format!("PROCEDURE {name}({})", list.trim_start_matches(' ')),
    };
    let rights = if form.is_definer {
        " SECURITY DEFINER SET search_path FROM CURRENT"
    } else {
        ""
    };
    let mut text = format!(
        "CREATE OR REPLACE {heading}\nLANGUAGE plpgsql{rights} AS {};\n",
        dollar_quoted(body)
    );
    // In Oracle only those who are granted it may run a routine, and in PostgreSQL everyone.
    if form.is_definer {
        let types: Vec<&str> = parameters.iter().map(|it| &*it.ty).collect();
        text += &format!(
            "REVOKE ALL ON ROUTINE {name}({}) FROM PUBLIC;\n",
            types.join(", ")
        );
    }
    text
}

/// The body that runs an autonomous routine's other form, with its arguments as literals.
fn on_second_connection(routine: &Routine, inner: &Form) -> String {
    let parameters = parameters(routine, inner);
    let argument = |it: &Parameter| {
        if it.name == RESULT {
            "NULL".to_owned()
        } else {
            format!("format('%L::%s', {0}, pg_typeof({0}))", it.name)
        }
    };
    let arguments: Vec<String> = parameters
        .iter()
        .map(|it| {
            if it.name == RESULT {
                literal(&argument(it))
            } else {
                argument(it)
            }
        })
        .collect();
    let written: Vec<&Parameter> = parameters.iter().filter(|it| it.mode != Mode::In).collect();
    let mut text = format!(
        "\nDECLARE _values text[];\nBEGIN\n  _values := \
         sys.call_autonomously({}, ARRAY[{}]::text[], {});\n",
        literal(inner.name),
        arguments.join(", "),
        written.len()
    );
    for (parameter, number) in written.into_iter().zip(1..) {
        let cast = if parameter.ty.ends_with("%TYPE") {
            String::new()
        } else {
            format!("::{}", parameter.ty)
        };
        text += &match parameter.name == RESULT && !routine.is_procedure {
            true => format!("  RETURN _values[{number}]{cast};\n"),
            false => format!("  {} := _values[{number}]{cast};\n", parameter.name),
        };
    }
    text + "END;\n"
}
