//! Writes what translation has planned for each unit.

use std::collections::{BTreeSet, HashMap};

use super::body::Writer;
use super::routine::{Written, routine, routine_handing_back};
use super::{Piece, Role};
use crate::conversion::Object;
use crate::diagnostic::Diagnostic;
use crate::plan::{Item, Routine};
use crate::spelling::dollar_quoted;
use crate::syntax::{PackageKind, Tree};
use crate::translate::Output;
use crate::translate::jobs::Job;

/// A piece for each unit. A package's has its routines.
pub(super) fn pieces<'a>(translated: Vec<(Job<'a>, Output)>) -> Vec<Piece<'a>> {
    let written: Vec<Vec<Written>> = translated
        .iter()
        .map(|(_, output)| output.items.iter().map(item).collect())
        .collect();
    let wanted = second_forms(&translated, &written);
    let mut pieces: Vec<Piece> = Vec::new();
    for ((job, mut output), written) in translated.into_iter().zip(written) {
        let mut text = String::new();
        for (item, written) in output.items.iter().zip(written) {
            let second = routine_of(item)
                .filter(|it| wanted.contains(&it.key))
                .map(routine_handing_back);
            for mut form in [written].into_iter().chain(second) {
                text += &form.text;
                output.findings.append(&mut form.findings);
            }
        }
        if let (Some(declaration), true, Some(failure)) =
            (job.routine, text.is_empty(), output.findings.first())
        {
            let source = crate::spelling::without_passwords(
                &job.source.unit.code.tokens[declaration.span.clone()],
            );
            text = crate::spelling::commented(&format!(
                "NOT CONVERTED, line {}: {}\n{source}",
                failure.line, failure.message
            ));
        }
        if job.routine.is_none() {
            let role = if matches!(
                job.source.tree,
                Tree::Run(_) | Tree::NativeBlock(..) | Tree::Sql(_)
            ) {
                Role::of(&output.effect)
            } else {
                role_of(&job)
            };
            let (prelude, text, needs) = Default::default();
            pieces.push(Piece {
                source: job.source,
                prelude,
                text,
                role,
                needs,
                findings: Vec::new(),
                objects: Vec::new(),
                provides: Vec::new(),
                drops: Vec::new(),
            });
        }
        let Some(piece) = pieces.last_mut() else {
            continue;
        };
        piece.objects.extend(object(&job, &output));
        piece.text += &format!("{}{text}", if job.routine.is_some() { "\n" } else { "" });
        piece.needs += &output.needs;
        piece.findings.append(&mut output.findings);
        piece.provides.append(&mut output.provides);
        piece.drops.append(&mut output.drops);
    }
    pieces
}

fn role_of(job: &Job) -> Role {
    match job.source.unit.code.key(0) {
        "set" => Role::Neutral,
        _ if matches!(job.source.tree, Tree::DateFormat(_)) => Role::Neutral,
        "lock" | "select" | "with" | "insert" | "update" | "delete" => Role::Work,
        _ => Role::Definition,
    }
}

fn item(item: &Item) -> Written {
    match item {
        Item::Text(text) => Written {
            text: text.clone(),
            ..Written::default()
        },
        Item::Routine(planned) => routine(planned),
        Item::Quoted {
            before,
            body,
            after,
            adds_quotes,
        } => {
            let mut writer = Writer::default();
            let body = writer.body(body);
            let body = if *adds_quotes {
                dollar_quoted(&body)
            } else {
                format!("\n{}", body.trim())
            };
            Written {
                text: format!("{before}{body}{after}"),
                findings: writer.findings,
                wanted: writer.wanted,
            }
        }
    }
}

fn routine_of(item: &Item) -> Option<&Routine> {
    match item {
        Item::Routine(routine) => Some(routine),
        _ => None,
    }
}

/// The keys of the routines that are called in the form that hands errors back. That form calls
/// others so in turn.
fn second_forms(translated: &[(Job, Output)], written: &[Vec<Written>]) -> BTreeSet<String> {
    let mut by_key: HashMap<&str, Vec<&Routine>> = HashMap::new();
    for routine in translated
        .iter()
        .flat_map(|(_, output)| &output.items)
        .filter_map(routine_of)
    {
        by_key.entry(&routine.key).or_default().push(routine);
    }
    let mut waiting: Vec<String> = written
        .iter()
        .flatten()
        .flat_map(|it| it.wanted.iter().cloned())
        .collect();
    let mut wanted = BTreeSet::new();
    while let Some(key) = waiting.pop() {
        if wanted.insert(key.clone()) {
            waiting.extend(
                by_key
                    .get(&*key)
                    .into_iter()
                    .flatten()
                    .flat_map(|routine| routine_handing_back(routine).wanted),
            );
        }
    }
    wanted
}

/// What a job is in the summary.
fn object(job: &Job, output: &Output) -> Option<Object> {
    let (unit, tree) = (&job.source.unit, &job.source.tree);
    let span = job
        .routine
        .map_or(0..unit.code.len(), |declaration| declaration.span.clone());
    let kind = match tree {
        Tree::Command => return None,
        Tree::Package(_) if job.routine.is_some() => "routine",
        Tree::Package(package) if package.kind == PackageKind::TypeBody => return None,
        Tree::Package(package) if package.kind == PackageKind::Body => "package body",
        Tree::Package(_) => "package",
        Tree::Declared(_, declaration)
            if matches!(declaration.kind, crate::syntax::Declared::Routine(_)) =>
        {
            "routine"
        }
        Tree::Declared(..) => "type",
        Tree::Trigger(_) => "trigger",
        Tree::Run(_) | Tree::NativeBlock(..) => "block",
        Tree::Table(_) | Tree::View { .. } if tree.defined_name().is_some() => "table or view",
        _ => "other statement",
    };
    let names = tree
        .defined_name()
        .map(|path| path.dotted())
        .into_iter()
        .chain(job.routine.map(|it| it.name.text.clone()));
    let mut keys = span.clone().map(|at| unit.code.name(at));
    Some(Object {
        kind,
        name: names.collect::<Vec<_>>().join("."),
        file: unit.file.as_deref().map(ToOwned::to_owned),
        line: unit.code.line(span.start),
        last_line: unit.code.line(span.end - 1),
        uses_queues: !kind.starts_with("package") && keys.any(|key| key.starts_with("dbms_aq")),
        worst: output
            .findings
            .iter()
            .map(|found: &Diagnostic| found.severity)
            .max(),
    })
}
