//! Writes statements, and keeps the meaning of exception handlers.
//!
//! A PL/pgSQL handler undoes its whole block, and the block cannot commit. A PL/SQL handler undoes
//! nothing but the statement that failed. Where that could show, the block loses its handlers, and
//! each statement that may raise a handled error gets a guard of its own:
//!
//! ```sql
//! <<_body_1>> BEGIN
//!   LOOP
//!     BEGIN CALL dbms_aq.dequeue(...);
//!     EXCEPTION WHEN SQLSTATE '25228' THEN _error_1 := sys.caught(...); EXIT _body_1; END;
//!   END LOOP;
//! END;
//! IF _error_1.state = '25228' THEN ... END IF;
//! ```
//!
//! A guard still undoes its one statement. So a routine that works and then raises, or commits, is
//! called in a second form, which guards all of its own statements and hands the error back.

use std::collections::BTreeSet;

use super::guard::{Frame, caught_by, check, conditions, dispatch, exits, recorded, tests};
use crate::diagnostic::Diagnostic;
use crate::plan::{
    Arm, Block, Body, Call, Computed, HANDED_BACK, Head, Loop, Manner, RESULT, Step, StepKind,
    line_break,
};
use crate::resolve::effect::{Catch, Effect, Raised};
use crate::resolve::errors::depends_on_site;

#[derive(Default)]
pub(super) struct Writer {
    /// A function's result goes to a parameter.
    pub gives_by_parameter: bool,
    /// The second forms of routines cannot be asked for.
    pub calls_plainly: bool,
    /// The keys of the routines whose second form it has called.
    pub wanted: BTreeSet<String>,
    pub findings: Vec<Diagnostic>,
    additions: BTreeSet<String>,
}

/// A body that must stand by itself.
pub(crate) fn without_hand_backs(body: &Body) -> (String, Vec<Diagnostic>) {
    let mut writer = Writer {
        calls_plainly: true,
        ..Writer::default()
    };
    (writer.body(body), writer.findings)
}

impl Writer {
    /// What stands between a routine's or a `DO`'s dollar quotes.
    pub fn body(&mut self, body: &Body) -> String {
        let text = self.steps(&body.steps, &[]);
        let is_one_block = matches!(
            &body.steps[..],
            [Step {
                kind: StepKind::Block(_),
                ..
            }]
        );
        self.enclosed(body, text, is_one_block)
    }

    /// The same for a routine's second form. `restore` undoes its changes to its parameters.
    pub fn body_handing_back(
        &mut self,
        body: &Body,
        declarations: Vec<String>,
        restore: &str,
    ) -> String {
        let frame = Frame::of_caller();
        let text = self.steps(&body.steps, std::slice::from_ref(&frame));
        self.additions.remove(&format!("{HANDED_BACK} sys.error;"));
        self.additions.extend(
            declarations
                .into_iter()
                .chain([format!("{} sys.error;", frame.error)]),
        );
        let Frame { error, label, .. } = frame;
        let text = format!(
            "\n{HANDED_BACK} := NULL; <<{label}>> BEGIN{text}\nRETURN; END \
             {label};\n{HANDED_BACK} := {error};{restore}"
        );
        self.enclosed(body, text, false)
    }

    fn enclosed(&mut self, body: &Body, text: String, is_one_block: bool) -> String {
        // In Oracle a column hides a variable of its name. PostgreSQL would call that ambiguous.
        let options = if body.has_sql {
            " #variable_conflict use_column"
        } else {
            ""
        };
        let additions: String = body
            .additions
            .iter()
            .chain(&std::mem::take(&mut self.additions))
            .map(|it| format!(" {it}"))
            .collect();
        match additions.is_empty() {
            true if is_one_block => format!("{options}{text}\n"),
            true => format!("{options}\nBEGIN{text}\nEND;\n"),
            false => format!("{options}\nDECLARE{additions}\nBEGIN{text}\nEND;\n"),
        }
    }

    fn steps(&mut self, steps: &[Step], frames: &[Frame]) -> String {
        steps
            .iter()
            .map(|step| format!("{}{}", step.gap, self.step(step, frames)))
            .collect()
    }

    fn step(&mut self, step: &Step, frames: &[Frame]) -> String {
        let catch = caught_by(frames);
        if !catch.catches_any(&step.effect.raises) {
            return self.unguarded(step, &[]);
        }
        let is_whole = match &step.kind {
            StepKind::Call(call)
                if let Some(text) = self.call_handing_back(call, &step.effect, frames) =>
            {
                return text;
            }
            StepKind::Simple(_) | StepKind::Call(_) | StepKind::Return(_) => true,
            StepKind::Block(block)
                if block
                    .handlers
                    .iter()
                    .any(|handler| handler.manner == Manner::Undoes) =>
            {
                true
            }
            _ => {
                step.effect.is_safe_under(&catch)
                    && !(step.effect.has_mixed_sites()
                        && frames.iter().any(|frame| frame.minds_site))
            }
        };
        if !is_whole {
            return self.unguarded(step, frames);
        }
        self.findings.extend(check(step.line, &step.effect, frames));
        format!(
            "BEGIN {}{}{}",
            self.unguarded(step, &[]),
            line_break(&step.gap),
            exits(frames, &step.effect)
        )
    }

    fn call_handing_back(
        &mut self,
        call: &Call,
        effect: &Effect,
        frames: &[Frame],
    ) -> Option<String> {
        let is_needed = effect.ends_transaction
            || frames
                .iter()
                .any(|frame| frame.keeps.catches_any(&effect.late));
        let (key, text) = call
            .handing_back
            .as_ref()
            .filter(|_| is_needed && !self.calls_plainly)?;
        self.wanted.insert(key.clone());
        self.additions.insert(format!("{HANDED_BACK} sys.error;"));
        Some(format!("{text} {}", dispatch(frames, effect)))
    }

    fn unguarded(&mut self, step: &Step, frames: &[Frame]) -> String {
        match &step.kind {
            StepKind::Simple(text) | StepKind::Call(Call { text, .. }) => text.clone(),
            StepKind::Return(Some(value)) if self.gives_by_parameter => {
                format!("{RESULT} := {value}; RETURN;")
            }
            StepKind::Return(Some(value)) => format!("RETURN {value};"),
            StepKind::Return(None) => "RETURN;".to_owned(),
            StepKind::Block(block) => self.block(block, frames),
            StepKind::Choice(arms, end) => self.choice(step, arms, end, frames),
            StepKind::Loop(repeated) => self.repetition(step, repeated, frames),
        }
    }

    /// A condition, and the statements that must come before it. One that may raise a handled error
    /// is worked out by a statement, which can have a guard.
    fn condition(&mut self, test: &Computed, line: usize, frames: &[Frame]) -> (String, String) {
        let mut before: String = test
            .before
            .iter()
            .map(|step| self.step(step, frames) + " ")
            .collect();
        if !caught_by(frames).catches_any(&test.effect.raises) {
            return (before, test.text.clone());
        }
        self.additions.insert("_test boolean;".to_owned());
        before += &self.step(
            &Step {
                line,
                ..Step::simple(format!("_test := {};", test.text), test.effect.clone())
            },
            frames,
        );
        (before + " ", "_test".to_owned())
    }

    fn choice(&mut self, step: &Step, arms: &[Arm], end: &str, frames: &[Frame]) -> String {
        let (mut text, mut open) = (String::new(), 1);
        for (index, arm) in arms.iter().enumerate() {
            let gap = if arm.gap.is_empty() { " " } else { &arm.gap };
            text += &match arm
                .test
                .as_ref()
                .map(|test| self.condition(test, step.line, frames))
            {
                None => format!("{gap}ELSE"),
                Some((before, test)) if index == 0 => format!("{before}IF {test} THEN"),
                Some((before, test)) if before.is_empty() => format!("{gap}ELSIF {test} THEN"),
                Some((before, test)) => {
                    open += 1;
                    format!("{gap}ELSE {before}IF {test} THEN")
                }
            };
            text += &self.steps(&arm.body, frames);
        }
        format!(
            "{text}{}{}",
            if end.is_empty() { " " } else { end },
            vec!["END IF;"; open].join(" ")
        )
    }

    fn repetition(&mut self, step: &Step, repeated: &Loop, frames: &[Frame]) -> String {
        let Loop {
            label,
            opening,
            closing,
            ..
        } = repeated;
        let head = match &repeated.head {
            Head::Endless => opening.clone(),
            Head::For(head, _) => format!("FOR {head} {}", opening.trim_start_matches(' ')),
            Head::While(test) => match self.condition(test, step.line, frames) {
                (before, test) if before.is_empty() => {
                    format!("WHILE {test} {}", opening.trim_start_matches(' '))
                }
                (before, test) => format!("LOOP {before}EXIT WHEN ({test}) IS NOT TRUE;"),
            },
        };
        let text = format!(
            "{label}{head}{}{closing};",
            self.steps(&repeated.body, frames)
        );
        let Head::For(_, effect) = &repeated.head else {
            return text;
        };
        // The loop's own query has no statement to guard, but the whole loop.
        let caught = caught_by(frames).caught(&effect.raises);
        if caught.is_empty() {
            return text;
        }
        let (message, remedy) = (
            "an error in this loop's query cannot be handled as in PL/SQL",
            "work its values out in a statement of their own",
        );
        if caught.iter().any(|raised| *raised != Raised::Ordinary) && step.effect.works {
            self.findings
                .push(Diagnostic::warning(step.line, message, remedy));
        }
        if step.effect.ends_transaction {
            self.findings.push(Diagnostic::warning(
                step.line,
                "this loop commits, so an error in its query gets past the handlers",
                remedy,
            ));
            return text;
        }
        format!("BEGIN {text} {}", exits(frames, effect))
    }

    fn block(&mut self, block: &Block, frames: &[Frame]) -> String {
        let (setup, error) = (
            self.steps(&block.setup, frames),
            format!("_error_{}", block.number),
        );
        let is_moved = !block.handlers.is_empty() && !handlers_fit(block, frames);
        let inner = match block.handlers.is_empty() {
            true => self.steps(&block.body, frames),
            false if is_moved => self.moved_handlers(block, &error, frames),
            false if setup.is_empty() => self.native_handlers(block, &error, frames),
            false => format!(" BEGIN{} END;", self.native_handlers(block, &error, frames)),
        };
        let declarations = match (&*block.declarations, is_moved || block.reads_error) {
            ("", false) => String::new(),
            ("", true) => format!("DECLARE {error} sys.error;"),
            (text, false) => text.to_owned(),
            (text, true) => format!("DECLARE {error} sys.error;{}", &text["DECLARE".len()..]),
        };
        // The gap in front of a block's first word is its statement's.
        let begin = if declarations.is_empty() {
            ""
        } else {
            &block.begin[..block.begin.len() - "BEGIN".len()]
        };
        let space = if begin.is_empty() && !declarations.is_empty() {
            " "
        } else {
            ""
        };
        format!(
            "{}{declarations}{begin}{space}{}{setup}{inner}{};",
            block.label,
            &block.begin[block.begin.len() - "BEGIN".len()..],
            block.end
        )
    }

    fn native_handlers(&mut self, block: &Block, error: &str, frames: &[Frame]) -> String {
        let site = block.body_effect.site();
        let mut text = self.steps(&block.body, &[]) + &block.exception;
        for handler in &block.handlers {
            let record = if block.reads_error {
                format!(" {}", recorded(error, site))
            } else {
                String::new()
            };
            text += &format!(
                "{} WHEN {}{} THEN{record}",
                handler.gap.trim_end_matches(' '),
                conditions(&handler.catch, site),
                handler.remark
            );
            text += &self.steps(&handler.body, frames);
        }
        text
    }

    /// The handlers become an `IF` behind the body.
    fn moved_handlers(&mut self, block: &Block, error: &str, frames: &[Frame]) -> String {
        self.findings.push(Diagnostic::note(
            block.line,
            "a PL/pgSQL handler would undo this block's work or forbid its COMMIT, \
             so each statement that may fail now catches the error itself",
        ));
        let frame = Frame::of_block(block, error, minds_site(block), frames.is_empty());
        let label = frame.label.clone();
        let body = self.steps(&block.body, &[frames, &[frame]].concat());
        let mut text = format!(
            " <<{label}>> BEGIN{body}{} END {label};",
            block.exception[..block.exception.len() - "EXCEPTION".len()].trim_end_matches(' ')
        );
        for (index, handler) in block.handlers.iter().enumerate() {
            let keyword = if index == 0 { "IF" } else { "ELSIF" };
            text += &format!(
                "{} {keyword} {}{} THEN",
                handler.gap.trim_end_matches(' '),
                tests(&handler.catch, error),
                handler.remark
            );
            text += &self.steps(&handler.body, frames);
        }
        text + " END IF;"
    }
}

fn minds_site(block: &Block) -> bool {
    block.reads_error
        || block
            .handlers
            .iter()
            .flat_map(|handler| &handler.catch.states)
            .any(|state| depends_on_site(state))
}

/// Whether PL/pgSQL's own handlers do what the block's do.
fn handlers_fit(block: &Block, frames: &[Frame]) -> bool {
    let body = &block.body_effect;
    let mut all = Catch::default();
    block
        .handlers
        .iter()
        .for_each(|handler| all.add(&handler.catch));
    let keeps_work = |handler: &crate::plan::Handler| {
        handler.catch.catches_any(&body.late) && super::guard::keeps(handler, frames.is_empty())
    };
    let is_undone = block
        .handlers
        .iter()
        .any(|handler| handler.manner == Manner::Undoes);
    let loses_work = body.ends_transaction || block.handlers.iter().any(keeps_work);
    let is_caught_outside = caught_by(frames).catches_any(&all.missed(&body.raises));
    let mixes_sites = body.has_mixed_sites() && minds_site(block);
    is_undone || !(loses_work || is_caught_outside || mixes_sites)
}
