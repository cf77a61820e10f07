//! What a piece of code may do and may raise.
//!
//! A PL/SQL handler keeps the work that its block did before the error. A PL/pgSQL handler undoes
//! it. The two agree exactly when no handled error can come after work, which is what
//! [`Effect::late`] tracks. Every answer errs towards "it may".

use std::collections::BTreeSet;

use super::errors::{falls_under, is_deliberate, is_queueing};

/// The errors by which a dequeue or a listen says that there is no message.
pub(crate) const NO_MESSAGE: [&str; 4] = ["25228", "25235", "25254", "25263"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Raised {
    State(String),
    /// A `raise_application_error` whose number is worked out as it runs.
    Application,
    /// Any of the layer's errors but those of [`NO_MESSAGE`].
    Queueing,
    /// Any error of bad data or a broken constraint.
    Ordinary,
    /// Whatever a trigger or dynamic SQL raises.
    Anything,
    /// Whatever this routine raises, whose source is not at hand.
    Unseen(String),
}

impl Raised {
    pub fn state(state: &str) -> Self {
        Self::State(state.to_owned())
    }
}

pub(crate) type Errors = BTreeSet<Raised>;

/// What one or more handlers catch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catch {
    pub states: Vec<String>,
    pub others: bool,
}

impl Catch {
    pub fn everything() -> Self {
        Self {
            states: Vec::new(),
            others: true,
        }
    }

    pub fn add(&mut self, other: &Catch) {
        self.states.extend_from_slice(&other.states);
        self.others |= other.others;
    }

    pub fn may_catch(&self, raised: &Raised) -> bool {
        self.others || self.names(raised)
    }

    fn names(&self, raised: &Raised) -> bool {
        self.states.iter().any(|state| match raised {
            Raised::State(raised) => falls_under(raised, state),
            Raised::Application => state.starts_with("20"),
            Raised::Queueing => is_queueing(state) && !NO_MESSAGE.contains(&&**state),
            Raised::Ordinary => !is_queueing(state) && !is_deliberate(state),
            Raised::Anything | Raised::Unseen(_) => true,
        })
    }

    /// Whether the program plans for this error: it raises it, or a handler names it. The rest
    /// are faults, which only `WHEN OTHERS` catches.
    pub fn expects(&self, raised: &Raised) -> bool {
        match raised {
            Raised::State(_) | Raised::Application => self.may_catch(raised),
            Raised::Queueing | Raised::Ordinary => self.names(raised),
            Raised::Anything | Raised::Unseen(_) => false,
        }
    }

    /// Those of `errors` that may be caught.
    pub fn caught(&self, errors: &Errors) -> Errors {
        errors
            .iter()
            .filter(|e| self.may_catch(e))
            .cloned()
            .collect()
    }

    pub fn catches_any(&self, errors: &Errors) -> bool {
        errors.iter().any(|raised| self.may_catch(raised))
    }

    /// Those of `errors` that may get past.
    pub fn missed(&self, errors: &Errors) -> Errors {
        let certain =
            |raised: &Raised| matches!(raised, Raised::State(_)) && self.may_catch(raised);
        errors
            .iter()
            .filter(|e| !self.others && !certain(e))
            .cloned()
            .collect()
    }
}

/// Where bad data may be met. PostgreSQL has one error for a value that is too long; Oracle has
/// one for a column and another for a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Site {
    Query,
    Plsql,
    Change,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Effect {
    /// It changes the database or takes a lock.
    pub works: bool,
    pub raises: Errors,
    /// Those of `raises` that may come after its own work.
    pub late: Errors,
    pub sites: BTreeSet<Site>,
    /// It has a `COMMIT` or a `ROLLBACK`.
    pub ends_transaction: bool,
    pub rolls_back: bool,
    /// In Oracle it ends the transaction on every path, and does no work after that.
    pub settles: bool,
    /// Oracle commits it by itself, as it does DDL.
    pub administers: bool,
    /// It reads `SQLCODE` or `SQLERRM` outside a handler of its own.
    pub reads_callers_error: bool,
}

impl Effect {
    pub fn raising(raised: impl IntoIterator<Item = Raised>) -> Self {
        Self {
            raises: raised.into_iter().collect(),
            ..Self::default()
        }
    }

    /// It may meet bad data.
    pub fn failing() -> Self {
        Self {
            sites: [Site::Plsql].into(),
            ..Self::raising([Raised::Ordinary])
        }
    }

    pub fn and(mut self, raised: Raised) -> Self {
        self.raises.insert(raised);
        self
    }

    pub fn ending(rolls_back: bool) -> Self {
        Self {
            ends_transaction: true,
            rolls_back,
            settles: true,
            ..Self::default()
        }
    }

    pub fn unseen(routine: &str) -> Self {
        let raises: Errors = [Raised::Unseen(routine.to_owned())].into();
        Self {
            works: true,
            late: raises.clone(),
            raises,
            ..Self::default()
        }
    }

    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }

    /// This, followed by `next`.
    pub fn then(&mut self, next: &Effect) {
        if self.works {
            self.late.extend(next.raises.iter().cloned());
        }
        let settles = next.settles || self.settles && !next.works;
        self.or(next);
        self.settles = settles;
    }

    /// This or `other`.
    pub fn or(&mut self, other: &Effect) {
        self.works |= other.works;
        self.raises.extend(other.raises.iter().cloned());
        self.late.extend(other.late.iter().cloned());
        self.sites.extend(&other.sites);
        self.ends_transaction |= other.ends_transaction;
        self.rolls_back |= other.rolls_back;
        self.settles &= other.settles;
        self.administers |= other.administers;
        self.reads_callers_error |= other.reads_callers_error;
    }

    /// Whether a PL/pgSQL handler around it acts as a PL/SQL one would.
    pub fn is_safe_under(&self, catch: &Catch) -> bool {
        !self.ends_transaction && !catch.catches_any(&self.late)
    }

    /// Whether an error of bad data could be a column's or a variable's.
    pub fn has_mixed_sites(&self) -> bool {
        self.sites.contains(&Site::Change) && self.sites.len() > 1
    }

    pub fn site(&self) -> Site {
        self.sites.last().copied().unwrap_or(Site::Plsql)
    }
}
