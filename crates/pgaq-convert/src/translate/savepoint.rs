//! `SAVEPOINT` with a `ROLLBACK TO` in a handler. PL/pgSQL has no savepoints, but a handler of its
//! own undoes its block, so the statements behind the savepoint become such a block.

use super::Translator;
use crate::plan::{self, Manner, Step, StepKind, in_sequence};
use crate::resolve::effect::{Catch, Effect};
use crate::syntax::{Block, Handler, Statement, StatementKind};

/// A savepoint that a block's handlers can roll back to.
pub(super) struct Savepoint<'a> {
    name: &'a str,
    /// The first statement of the block's body that it covers.
    pub first: usize,
}

impl Savepoint<'_> {
    /// Whether a handler begins by rolling back to it.
    pub fn is_used_by(&self, handler: &Handler) -> bool {
        match handler.body.first().map(|first| &first.kind) {
            Some(StatementKind::Rollback { to: Some(name) }) => name.text == self.name,
            _ => false,
        }
    }
}

impl<'a> Translator<'a, '_> {
    /// It is one of the block's own statements, or the one in front of the block, and is set once.
    pub(super) fn savepoint<'s>(
        &self,
        block: &'s Block,
        previous: Option<&'s Statement>,
    ) -> Option<Savepoint<'s>> {
        let code = self.code();
        let as_savepoint = |(first, statement): (usize, &'s Statement)| {
            let StatementKind::Savepoint(name) = &statement.kind else {
                return None;
            };
            let sets_it = |at: usize| {
                code.key(at) == "savepoint"
                    && code.key(at - 1) != "to"
                    && code.name(at + 1) == name.text
            };
            let savepoint = Savepoint {
                name: &name.text,
                first,
            };
            let is_used = block.handlers.iter().any(|it| savepoint.is_used_by(it));
            (is_used && !(statement.span.end..block.end).any(sets_it)).then_some(savepoint)
        };
        let candidates = block
            .body
            .iter()
            .enumerate()
            .chain(previous.map(|it| (0, it)));
        candidates.into_iter().find_map(as_savepoint)
    }
}

/// Makes one statement of the `steps` that come before any commit, which an error undoes whole.
/// Gives also what they did as several.
pub(super) fn undone_together(mut steps: Vec<Step>) -> (Vec<Step>, Effect) {
    let commit = steps.iter().position(|step| step.effect.ends_transaction);
    let rest = steps.split_off(commit.unwrap_or(steps.len()));
    let body_effect = in_sequence(&steps);
    let (gap, line) = steps.first().map_or((" ".to_owned(), 0), |it| {
        (plan::line_break(&it.gap), it.line)
    });
    let block = plan::Block {
        begin: "BEGIN".to_owned(),
        exception: format!("{gap}EXCEPTION"),
        end: " END".to_owned(),
        body: steps,
        body_effect: body_effect.clone(),
        handlers: vec![plan::Handler {
            gap: String::new(),
            catch: Catch::everything(),
            remark: String::new(),
            body: vec![Step::simple("RAISE;", Effect::default())],
            manner: Manner::Undoes,
        }],
        ..plan::Block::default()
    };
    let effect = Effect {
        late: Default::default(),
        ..body_effect.clone()
    };
    let step = Step {
        gap,
        line,
        effect,
        kind: StepKind::Block(Box::new(block)),
    };
    ([step].into_iter().chain(rest).collect(), body_effect)
}
