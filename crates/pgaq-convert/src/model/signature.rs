//! What a caller knows of a routine.

use super::effect::Effect;
use super::types::Type;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Routine {
    pub parameters: Vec<Parameter>,
    /// `None` for a procedure.
    pub returns: Option<Type>,
    pub effect: Effect,
    /// It was cut from a package, whose name its callers may still put in front.
    pub bare: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameter {
    pub name: String,
    pub ty: Type,
    pub out: bool,
}
