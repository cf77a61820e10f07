//! The guards that stand in for a block's handlers, and what they cannot keep.

use crate::diagnostic::Diagnostic;
use crate::plan::{Block, HANDED_BACK, Handler, Manner, in_sequence};
use crate::resolve::effect::{Catch, Effect, NO_MESSAGE, Raised, Site};
use crate::resolve::errors::raised_as;

/// A block whose handlers have moved into guards.
#[derive(Clone)]
pub(super) struct Frame {
    pub catch: Catch,
    /// Those of its handlers that expect the work before the error to be there.
    pub keeps: Catch,
    /// The variable for the error, and the label that a guard leaves by.
    pub error: String,
    pub label: String,
    /// It must tell a column's errors from a variable's.
    pub minds_site: bool,
    /// The line of its handlers, if it is not the frame of whoever calls the routine.
    line: Option<usize>,
    /// It waits for an empty queue, and no dequeue is in sight.
    awaits_unseen_dequeue: bool,
}

impl Frame {
    pub fn of_block(block: &Block, error: &str, minds_site: bool, is_outermost: bool) -> Self {
        let (mut catch, mut kept) = (Catch::default(), Catch::default());
        for handler in &block.handlers {
            catch.add(&handler.catch);
            if keeps(handler, is_outermost) {
                kept.add(&handler.catch);
            }
        }
        let is_no_message = |state: &String| NO_MESSAGE.contains(&&**state);
        let dequeues = block
            .body_effect
            .raises
            .iter()
            .any(|raised| matches!(raised, Raised::State(state) if is_no_message(state)));
        Self {
            awaits_unseen_dequeue: !dequeues && kept.states.iter().any(is_no_message),
            catch,
            keeps: kept,
            error: error.to_owned(),
            label: format!("_body_{}", block.number),
            minds_site,
            line: Some(block.line),
        }
    }

    /// Around the whole of a routine that hands its errors back.
    pub fn of_caller() -> Self {
        Self {
            catch: Catch::everything(),
            keeps: Catch::everything(),
            error: "_error_0".to_owned(),
            label: "_body_0".to_owned(),
            minds_site: true,
            line: None,
            awaits_unseen_dequeue: false,
        }
    }
}

/// An error that nothing catches again takes the work with it in Oracle too.
pub(super) fn keeps(handler: &Handler, is_outermost: bool) -> bool {
    match handler.manner {
        Manner::Keeps => true,
        Manner::GivesUp => !is_outermost || in_sequence(&handler.body).ends_transaction,
        Manner::RollsBack | Manner::Undoes => false,
    }
}

pub(super) fn caught_by(frames: &[Frame]) -> Catch {
    let mut catch = Catch::default();
    frames.iter().for_each(|frame| catch.add(&frame.catch));
    catch
}

/// What follows PL/pgSQL's `WHEN`.
pub(super) fn conditions(catch: &Catch, site: Site) -> String {
    if catch.others {
        return "OTHERS".to_owned();
    }
    let states = catch.states.iter().flat_map(|state| raised_as(state, site));
    states
        .map(|state| format!("SQLSTATE '{state}'"))
        .collect::<Vec<_>>()
        .join(" OR ")
}

/// The same as a test of a variable that may hold an error.
pub(super) fn tests(catch: &Catch, error: &str) -> String {
    let test = |state: &String| match state.strip_suffix("000") {
        Some(class) => format!("{error}.state LIKE '{class}%'"),
        None => format!("{error}.state = '{state}'"),
    };
    match catch.others {
        true => format!("{error}.state IS NOT NULL"),
        false => catch
            .states
            .iter()
            .map(test)
            .collect::<Vec<_>>()
            .join(" OR "),
    }
}

/// The statement by which a handler notes its error in Oracle's terms.
pub(super) fn recorded(error: &str, site: Site) -> String {
    let site = match site {
        Site::Plsql => "",
        Site::Query => ", 'query'",
        Site::Change => ", 'change'",
    };
    format!("{error} := sys.caught(SQLSTATE, SQLERRM{site});")
}

/// The frames that may catch something of `effect`, from the innermost.
fn catching<'f>(frames: &'f [Frame], effect: &Effect) -> Vec<&'f Frame> {
    let mut rest = effect.raises.clone();
    let catches = |frame: &&Frame| {
        let catches = frame.catch.catches_any(&rest);
        rest = frame.catch.missed(&rest);
        catches
    };
    frames.iter().rev().filter(catches).collect()
}

/// The end of a guard: for each frame, what it catches and the way out to it.
pub(super) fn exits(frames: &[Frame], effect: &Effect) -> String {
    let exit = |frame: &Frame| {
        format!(
            " WHEN {} THEN {} EXIT {};",
            conditions(&frame.catch, effect.site()),
            recorded(&frame.error, effect.site()),
            frame.label
        )
    };
    format!(
        "EXCEPTION{} END;",
        catching(frames, effect)
            .into_iter()
            .map(exit)
            .collect::<String>()
    )
}

/// The same for an error that a routine has handed back.
pub(super) fn dispatch(frames: &[Frame], effect: &Effect) -> String {
    let frames = catching(frames, effect);
    let exit = |frame: &&Frame| {
        format!(
            "{} THEN {} := {HANDED_BACK}; {HANDED_BACK} := NULL; EXIT {};",
            tests(&frame.catch, HANDED_BACK),
            frame.error,
            frame.label
        )
    };
    let mut arms: Vec<String> = frames.iter().map(exit).collect();
    if !frames.iter().any(|frame| frame.catch.others) {
        arms.push(format!(
            "{HANDED_BACK}.state IS NOT NULL THEN RAISE EXCEPTION USING ERRCODE = \
            {HANDED_BACK}.state, MESSAGE = {HANDED_BACK}.message;"
        ));
    }
    format!("IF {} END IF;", arms.join(" ELSIF "))
}

/// Reports a statement whose guard would undo what PL/SQL keeps.
pub(super) fn check(line: usize, effect: &Effect, frames: &[Frame]) -> Vec<Diagnostic> {
    let (mut rest, mut findings) = (effect.clone(), Vec::new());
    for frame in frames.iter().rev() {
        let handler = frame.line.map_or("a caller's handler".to_owned(), |line| {
            format!("the handler on line {line}")
        });
        if effect.ends_transaction && frame.catch.catches_any(&rest.raises) {
            let message = format!(
                "this call commits or rolls back, which PostgreSQL forbids under {handler}"
            );
            return vec![Diagnostic::error(
                line,
                message,
                "convert the routine together with this script, or move the handler into it",
            )];
        }
        let undone = frame.keeps.caught(&rest.late);
        let unseen = undone.iter().find_map(|raised| {
            if let Raised::Unseen(name) = raised {
                Some(name)
            } else {
                None
            }
        });
        if undone
            .iter()
            .any(|raised| !matches!(raised, Raised::Unseen(_)))
        {
            let message = format!(
                "this call may do work and then raise an error that {handler} catches; \
                 PL/SQL keeps that work, and PL/pgSQL would undo it"
            );
            let is_planned =
                frame.line.is_some() && undone.iter().any(|raised| frame.keeps.expects(raised));
            let report = if is_planned {
                Diagnostic::error
            } else {
                Diagnostic::warning
            };
            findings.push(report(
                line,
                message,
                "make the call a statement of its own, and \
                convert its routine together with this script",
            ));
        } else if let Some(name) = unseen.filter(|_| frame.awaits_unseen_dequeue) {
            let message = format!(
                "{name} is not in these scripts; PL/pgSQL would undo the dequeues that \
                 it makes before the error that {handler} waits for"
            );
            findings.push(Diagnostic::error(
                line,
                message,
                "convert its file too, or name that file with --with",
            ));
        }
        (rest.raises, rest.late) = (
            frame.catch.missed(&rest.raises),
            frame.catch.missed(&rest.late),
        );
    }
    findings
}
