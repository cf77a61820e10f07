//! Translates everything until what is known of each routine stands still.
//!
//! How a call is written depends on what its routine does, which depends on the routines that it
//! calls in turn. So all jobs are translated once to find who calls whom, and then again from the
//! callees up. Only recursion needs more than that.

use std::collections::{BTreeSet, HashMap};

use super::{Frame, Output, Translator};
use crate::resolve::Source;
use crate::resolve::catalog::Catalog;
use crate::resolve::scope::{Entry, Symbol};
use crate::resolve::signature::{Behaviour, Behaviours};
use crate::syntax::{Declaration, Tree};

/// A unit, or one routine of a package's or a type's body.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub source: &'a Source,
    pub routine: Option<&'a Declaration>,
}

pub(crate) fn translate<'a>(
    catalog: &Catalog<'a>,
    sources: &'a [Source],
) -> Vec<(Job<'a>, Output)> {
    let jobs: Vec<Job> = sources.iter().flat_map(jobs_of).collect();
    let mut behaviours = Behaviours::new();
    let mut outputs: Vec<Output> = jobs
        .iter()
        .map(|&job| run(catalog, &behaviours, job, false))
        .collect();
    let (mut callers, mut definers) = (HashMap::<String, Vec<usize>>::new(), HashMap::new());
    for (index, output) in outputs.iter().enumerate() {
        // A routine's own behaviour decides on its commits, too.
        for key in output.callees.iter().chain(output.behaviours.keys()) {
            callers.entry(key.clone()).or_default().push(index);
        }
        definers.extend(output.behaviours.keys().map(|key| (key.clone(), index)));
        learn(&mut behaviours, output);
    }
    let order = callees_first(&outputs, &definers);
    let mut ranks = vec![0; order.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(rank, &index)| ranks[index] = rank);
    let depends = |index: &usize| {
        !outputs[*index].callees.is_empty()
            || outputs[*index].effect.administers
            || matches!(
                jobs[*index].source.tree,
                Tree::Declared(..) | Tree::Package(_)
            )
    };
    let mut waiting: BTreeSet<usize> = (0..jobs.len())
        .filter(depends)
        .map(|index| ranks[index])
        .collect();
    while let Some(rank) = waiting.pop_first() {
        let index = order[rank];
        outputs[index] = run(catalog, &behaviours, jobs[index], true);
        for key in learn(&mut behaviours, &outputs[index]) {
            waiting.extend(
                callers
                    .get(&key)
                    .into_iter()
                    .flatten()
                    .map(|&caller| ranks[caller]),
            );
        }
    }
    jobs.into_iter().zip(outputs).collect()
}

fn jobs_of(source: &Source) -> Vec<Job<'_>> {
    let declarations = if let Tree::Package(package) = &source.tree {
        &package.declarations[..]
    } else {
        &[]
    };
    let routines = declarations
        .iter()
        .filter(|it| it.defines_routine())
        .map(Some);
    [None]
        .into_iter()
        .chain(routines)
        .map(|routine| Job { source, routine })
        .collect()
}

fn run<'a>(
    catalog: &Catalog<'a>,
    behaviours: &Behaviours,
    job: Job<'a>,
    is_complete: bool,
) -> Output {
    let scope = catalog.scope_of(job.source);
    let mut translator = Translator {
        catalog,
        behaviours,
        is_complete,
        scope: scope.clone(),
        frame: Frame::default(),
        tables: Vec::new(),
        out: Output::default(),
    };
    let result = match job.routine {
        Some(declaration) => translator.routine(&Symbol {
            entry: Entry::Declared(declaration),
            scope,
        }),
        None => translator.unit(job.source),
    };
    if let Err(failure) = result {
        translator.report(failure);
        translator.out.items.clear();
    }
    translator.out
}

/// Adds to what is known, and gives the keys of what has changed. Nothing is ever taken back, so
/// the changes come to an end.
fn learn(behaviours: &mut Behaviours, output: &Output) -> Vec<String> {
    let mut changed = Vec::new();
    for (key, found) in &output.behaviours {
        let mut known: Behaviour = behaviours
            .get(key)
            .cloned()
            .unwrap_or_else(|| found.clone());
        let settles = known.effect.settles || found.effect.settles;
        known.effect.or(&found.effect);
        known.effect.settles = settles;
        known.can_hand_back |= found.can_hand_back;
        for (name, capture) in &found.captures {
            known
                .captures
                .entry(name.clone())
                .or_insert_with(|| capture.clone())
                .is_written |= capture.is_written;
        }
        if behaviours
            .insert(key.clone(), known.clone())
            .is_some_and(|old| old != known)
        {
            changed.push(key.clone());
        }
    }
    changed
}

/// The jobs, each after those that it calls, but for recursion.
fn callees_first(outputs: &[Output], definers: &HashMap<String, usize>) -> Vec<usize> {
    let callees = |index: usize| {
        outputs[index]
            .callees
            .iter()
            .filter_map(|key| definers.get(key).copied())
            .collect()
    };
    crate::order::after_what_they_need(outputs.len(), callees)
}
