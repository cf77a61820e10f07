//! The script's transactions.
//!
//! In SQL*Plus a transaction is always open, and DDL commits it. psql commits each statement, and
//! a block that commits must not run inside a transaction. So the work in front of each `COMMIT`
//! or `ROLLBACK` gets a `BEGIN`, and the rest commits as it goes.

use super::Piece;
use crate::diagnostic::Diagnostic;
use crate::read::split::Form;
use crate::resolve::effect::Effect;
use crate::spelling::commented;

/// What a unit means to the transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Neutral,
    Work,
    /// Oracle commits before and after it.
    Definition,
    /// A block that commits or rolls back by itself.
    Manages {
        rolls_back: bool,
        leaves_work: bool,
    },
    /// PostgreSQL's own `BEGIN`.
    Begin,
    Commit,
    Rollback,
}

impl Role {
    pub fn of(effect: &Effect) -> Self {
        match effect {
            Effect {
                ends_transaction: true,
                ..
            } => Self::Manages {
                rolls_back: effect.rolls_back,
                leaves_work: effect.works && !effect.settles,
            },
            Effect {
                administers: true, ..
            } => Self::Manages {
                rolls_back: false,
                leaves_work: !effect.settles,
            },
            Effect { works: true, .. } => Self::Work,
            _ => Self::Neutral,
        }
    }
}

pub(super) fn bracket(pieces: &mut [Piece]) {
    // The first piece of the open transaction, and the line of a block whose last work is in it.
    let (mut open, mut leftover): (Option<usize>, Option<usize>) = (None, None);
    // Work that no COMMIT ends needs a transaction too, if a savepoint or an error may undo it.
    let (mut may_be_undone, mut errors_roll_back) = (false, false);
    for at in 0..pieces.len() {
        let (line, role) = (pieces[at].line(), pieces[at].role);
        if let Form::Command("whenever", rest) = &pieces[at].source.unit.form {
            let rest = rest.to_lowercase();
            errors_roll_back = if rest.contains("sqlerror") {
                rest.contains("exit") && rest.contains("rollback")
            } else {
                errors_roll_back
            };
        }
        let lost = match role {
            Role::Manages {
                rolls_back: true, ..
            } => open.map(|at| pieces[at].line()).or(leftover),
            Role::Rollback => leftover,
            _ => None,
        };
        if let Some(from) = lost {
            pieces[at].findings.push(Diagnostic::error(
                line,
                format!("a ROLLBACK here may undo work from line {from}, which psql has committed"),
                "put a COMMIT after that work, or move both into one block",
            ));
        }
        match (role, open) {
            (Role::Neutral, _) => continue,
            (Role::Work | Role::Begin, _) => {
                may_be_undone |=
                    errors_roll_back || pieces[at].text.to_lowercase().starts_with("savepoint");
                open = open.or(Some(at));
                continue;
            }
            (Role::Commit | Role::Rollback, Some(first)) => begin(&mut pieces[first..at]),
            // PostgreSQL would warn that there is no transaction.
            (Role::Commit | Role::Rollback, None) => {
                let text = &pieces[at].text;
                let (statement, quit) = text.split_at(text.find("\\quit").unwrap_or(text.len()));
                pieces[at].text = commented(statement) + quit;
            }
            (_, Some(first)) if may_be_undone => {
                begin(&mut pieces[first..at]);
                pieces[at].text.insert_str(0, "COMMIT;\n");
            }
            _ => {}
        }
        (open, may_be_undone) = (None, false);
        leftover = matches!(
            role,
            Role::Manages {
                leaves_work: true,
                ..
            }
        )
        .then_some(line);
    }
    if let (Some(first), true, Some(last)) = (open, may_be_undone, pieces.len().checked_sub(1)) {
        begin(&mut pieces[first..]);
        pieces[last].text += "\nCOMMIT;";
    }
}

/// Opens a transaction in front of `pieces`.
fn begin(pieces: &mut [Piece]) {
    if pieces[0].role != Role::Begin {
        pieces[0].text.insert_str(0, "BEGIN;\n");
        // In Oracle a statement that fails leaves the others be.
        if pieces.len() > 1 {
            pieces[0].text.insert_str(0, "\\set ON_ERROR_ROLLBACK on\n");
        }
    }
}
