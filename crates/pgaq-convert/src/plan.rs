//! What translation hands to the writer: PL/pgSQL statements, each with what it may do.
//!
//! Handlers still have PL/SQL's meaning here. The writer decides how to keep it.

use crate::diagnostic::Diagnostic;
use crate::resolve::effect::{Catch, Effect};
use crate::syntax::Mode;

/// The variable that receives an error which a routine hands back, and that routine's parameter.
pub(crate) const HANDED_BACK: &str = "_failure";
/// The parameter by which a function that became a procedure gives its result.
pub(crate) const RESULT: &str = "_result";
/// The suffix of the form of a routine that hands its errors back.
pub(crate) const HANDS_BACK: &str = "__try";

pub(crate) struct Step {
    /// The white space and comments in front of it.
    pub gap: String,
    pub line: usize,
    pub effect: Effect,
    pub kind: StepKind,
}

pub(crate) enum StepKind {
    Simple(String),
    Call(Call),
    Return(Option<String>),
    Block(Box<Block>),
    /// `IF`, with the gap in front of its `END`.
    Choice(Vec<Arm>, String),
    Loop(Box<Loop>),
}

/// A call of one of the program's own routines.
pub(crate) struct Call {
    pub text: String,
    /// The routine's key, and the call of its form that hands errors back.
    pub handing_back: Option<(String, String)>,
}

#[derive(Default)]
pub(crate) struct Block {
    pub label: String,
    /// With `DECLARE`, if there are any.
    pub declarations: String,
    /// The keywords, each with its gap.
    pub begin: String,
    pub exception: String,
    pub end: String,
    /// Initial values that take work. The block's own handlers do not cover them.
    pub setup: Vec<Step>,
    pub body: Vec<Step>,
    pub body_effect: Effect,
    pub handlers: Vec<Handler>,
    /// A number for the names that the writer needs, and the line of `EXCEPTION`.
    pub number: usize,
    pub line: usize,
    /// A handler reads `SQLCODE` or `SQLERRM`, or raises the error again.
    pub reads_error: bool,
}

pub(crate) struct Handler {
    pub gap: String,
    pub catch: Catch,
    /// The names that it was written with, as a comment.
    pub remark: String,
    pub body: Vec<Step>,
    pub manner: Manner,
}

/// What a handler expects of the work that came before the error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    Keeps,
    /// It begins with `ROLLBACK`.
    RollsBack,
    /// It is there to have its block undone.
    Undoes,
    /// It has no way out but an error.
    GivesUp,
}

pub(crate) struct Arm {
    pub gap: String,
    /// `None` for `ELSE`.
    pub test: Option<Computed>,
    pub body: Vec<Step>,
}

pub(crate) struct Loop {
    pub label: String,
    pub head: Head,
    /// `LOOP` and `END LOOP`, each with its gap.
    pub opening: String,
    pub closing: String,
    pub body: Vec<Step>,
}

pub(crate) enum Head {
    Endless,
    While(Computed),
    For(String, Effect),
}

/// An expression, and the statements that must run just before it.
pub(crate) struct Computed {
    pub before: Vec<Step>,
    pub text: String,
    pub effect: Effect,
}

/// A routine's or a `DO`'s statements, with the variables that translation added.
#[derive(Default)]
pub(crate) struct Body {
    pub additions: Vec<String>,
    pub steps: Vec<Step>,
    pub has_sql: bool,
}

pub(crate) struct Routine {
    pub key: String,
    /// Its name in PostgreSQL, and those of its other forms.
    pub name: String,
    pub name_handing_back: String,
    pub name_when_autonomous: Option<String>,
    pub written_name: String,
    /// The comments in front of it.
    pub gap: String,
    pub parameters: Vec<Parameter>,
    /// The type that it gives, by `RETURNS` or else by [`RESULT`].
    pub returns: Option<String>,
    pub is_procedure: bool,
    pub is_definer: bool,
    /// Its source as comments, and why, if it cannot be converted.
    pub source: String,
    pub body: Result<Body, Diagnostic>,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    /// The comments and line break in front of it.
    pub gap: String,
    pub name: String,
    pub ty: String,
    pub mode: Mode,
    /// It is a variable of an enclosing routine, so it keeps its changes after an error.
    pub is_captured: bool,
    pub default: Option<String>,
}

/// A part of a unit's output.
pub(crate) enum Item {
    Text(String),
    Routine(Box<Routine>),
    /// PL/pgSQL between two texts. For a `DO`, the writer adds the quotes.
    Quoted {
        before: String,
        body: Body,
        after: String,
        adds_quotes: bool,
    },
}

impl Step {
    pub fn simple(text: impl Into<String>, effect: Effect) -> Self {
        Self::new(StepKind::Simple(text.into()), effect)
    }

    /// A step whose gap and line are given later, with those of its statement.
    pub fn new(kind: StepKind, effect: Effect) -> Self {
        Self {
            gap: " ".to_owned(),
            line: 0,
            effect,
            kind,
        }
    }
}

impl Computed {
    pub fn whole_effect(&self) -> Effect {
        let mut effect = in_sequence(&self.before);
        effect.then(&self.effect);
        effect
    }
}

pub(crate) fn in_sequence(steps: &[Step]) -> Effect {
    let mut effect = Effect::default();
    steps.iter().for_each(|step| effect.then(&step.effect));
    effect
}

/// A line break and the indentation with which `gap` ends; or a space, if it has no line break.
pub(crate) fn line_break(gap: &str) -> String {
    match gap.rsplit_once('\n') {
        Some((_, indent)) if indent.trim().is_empty() => format!("\n{indent}"),
        _ => " ".to_owned(),
    }
}

impl Routine {
    /// A procedure of the converter's own making, with no parameters and its owner's rights.
    pub fn plain(name: &str, written_name: &str, body: Result<Body, Diagnostic>) -> Self {
        Self {
            key: name.to_owned(),
            name: name.to_owned(),
            name_handing_back: String::new(),
            name_when_autonomous: None,
            written_name: written_name.to_owned(),
            gap: String::new(),
            parameters: Vec::new(),
            returns: None,
            is_procedure: true,
            is_definer: true,
            source: String::new(),
            body,
        }
    }
}
