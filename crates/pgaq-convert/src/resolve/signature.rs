//! What a caller knows of a routine.

use std::collections::{BTreeMap, HashMap};

use super::catalog::{Catalog, Found};
use super::effect::Effect;
use super::library;
use super::scope::{Level, Symbol};
use super::types::{Spelled, Type};
use crate::diagnostic::{BY_HAND, Diagnostic};
use crate::spelling::qualified;
use crate::syntax::{Body, Expr, Mode, Role, Routine};

#[derive(Clone)]
pub(crate) struct Signature<'a> {
    pub symbol: Symbol<'a>,
    pub routine: &'a Routine,
    /// The same for a routine's declaration and its body, and for no other routine.
    pub key: String,
    /// Its name in its schema, before quoting.
    pub name: String,
    pub parameters: Vec<Parameter<'a>>,
    pub returns: Option<Type>,
}

#[derive(Clone)]
pub(crate) struct Parameter<'a> {
    pub name: String,
    pub declared: Spelled,
    pub mode: Mode,
    pub default: Option<&'a Expr>,
}

/// What is learnt of a routine from its body.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Behaviour {
    pub effect: Effect,
    /// The variables of enclosing routines that it uses. They become parameters.
    pub captures: BTreeMap<String, Capture>,
    /// It is converted here, so a form of it that hands its errors back can be written too.
    pub can_hand_back: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Capture {
    pub ty: Type,
    /// The depth of the routine that declares it.
    pub depth: usize,
    pub is_written: bool,
}

/// By the key of each routine's signature.
pub(crate) type Behaviours = HashMap<String, Behaviour>;

impl<'a> Signature<'a> {
    /// Its name in PostgreSQL, with a suffix for one of its other forms.
    pub fn stored_name(&self, suffix: &str) -> String {
        qualified(
            self.symbol.scope.schema.as_deref(),
            &format!("{}{suffix}", self.name),
        )
    }

    /// The name that its author knows it by.
    pub fn written_name(&self) -> String {
        let around = self
            .symbol
            .scope
            .outwards()
            .filter(|scope| scope.level != Level::Schema);
        let mut names: Vec<&str> = around
            .map(|scope| &*scope.name)
            .filter(|name| !name.is_empty())
            .collect();
        names.dedup();
        names.reverse();
        names.push(self.symbol.name());
        names.join(".")
    }

    pub fn library_effect(&self) -> Option<Effect> {
        let scope = &self.symbol.scope;
        scope
            .is_library()
            .then(|| library::effect(&scope.name, self.symbol.name()))
    }

    /// PostgreSQL lets only a procedure commit, or write to its caller's variables.
    pub fn is_procedure(&self, behaviour: &Behaviour) -> bool {
        let is_native = matches!(self.routine.body, Body::Native(..));
        let writes = self
            .parameters
            .iter()
            .any(|parameter| parameter.mode != Mode::In)
            || behaviour
                .captures
                .values()
                .any(|capture| capture.is_written);
        self.returns.is_none() || !is_native && (writes || behaviour.effect.ends_transaction)
    }

    /// The types by which PostgreSQL tells overloads apart.
    fn native_types(&self) -> Vec<Option<String>> {
        self.parameters
            .iter()
            .map(|parameter| parameter.declared.ty.name())
            .collect()
    }
}

impl<'a> Catalog<'a> {
    /// The distinct routines among `symbols`. Oracle tells overloads apart by more than PostgreSQL
    /// does, so one that would replace an earlier one gets a number.
    pub fn overloads(&self, symbols: &[Symbol<'a>]) -> Vec<Result<Signature<'a>, Diagnostic>> {
        let mut all: Vec<Result<Signature, Diagnostic>> = Vec::new();
        for symbol in symbols {
            let signature = self.signature(symbol).map(|mut signature| {
                let alike = all
                    .iter()
                    .flatten()
                    .filter(|other| other.native_types() == signature.native_types());
                if let alike @ 1.. = alike.count() {
                    signature.name += &format!("_{}", alike + 1);
                }
                signature
            });
            if !all
                .iter()
                .flatten()
                .any(|other| signature.as_ref().is_ok_and(|it| it.key == other.key))
            {
                all.push(signature);
            }
        }
        all
    }

    /// The signature of a routine's body, as its first declaration has it.
    pub fn declared_signature(&self, body: &Symbol<'a>) -> Result<Signature<'a>, Diagnostic> {
        let own = self.signature(body)?;
        let siblings = match self.find_global(&body.scope, &[body.name()]) {
            Some((Found::Symbols(symbols), _))
                if body.scope.level == Level::Schema && symbols.len() > 1 =>
            {
                symbols
            }
            _ => body.scope.own(body.name()),
        };
        let declared = self
            .overloads(&siblings)
            .into_iter()
            .flatten()
            .find(|it| it.key == own.key);
        Ok(declared.unwrap_or(own))
    }

    fn signature(&self, symbol: &Symbol<'a>) -> Result<Signature<'a>, Diagnostic> {
        let scope = &symbol.scope;
        let not_one = || scope.error(0, format!("{} is no routine", symbol.name()), BY_HAND);
        let routine = symbol.routine().ok_or_else(not_one)?;
        let mut parameters = Vec::new();
        for parameter in routine
            .parameters
            .iter()
            .filter(|it| routine.role != Role::Constructor || it.name.text != "self")
        {
            let declared = self.type_of(scope, &parameter.ty)?;
            // A parameter has no length of its own.
            let declared = Spelled {
                text: declared.ty.name().unwrap_or_default(),
                ..declared
            };
            parameters.push(Parameter {
                name: parameter.name.text.clone(),
                declared,
                mode: parameter.mode,
                default: parameter.initial.as_ref(),
            });
        }
        let mut returns = routine
            .returns
            .as_ref()
            .map(|ty| self.type_of(scope, ty))
            .transpose()?
            .map(|it| it.ty);
        let mut name = format!("{}{}", scope.prefix, symbol.name());
        if routine.role == Role::Constructor {
            (name, returns) = (
                symbol.name().to_owned(),
                Some(self.type_of_self(symbol)?.ty),
            );
        } else if routine.role == Role::Member
            && parameters.first().is_none_or(|first| first.name != "self")
        {
            let mode = if returns.is_some() {
                Mode::In
            } else {
                Mode::InOut
            };
            parameters.insert(
                0,
                Parameter {
                    name: "self".to_owned(),
                    declared: self.type_of_self(symbol)?,
                    mode,
                    default: None,
                },
            );
        }
        // A declaration and its body spell their types alike, and overloads such as those for DATE
        // and TIMESTAMP differ in nothing else.
        let each = (routine
            .parameters
            .iter()
            .filter(|it| it.name.text != "self"))
        .map(|it| format!("{} {}", it.name.text, it.ty.path.last()))
        .chain(parameters.iter().map(|it| it.declared.text.clone()));
        let kind = if returns.is_some() {
            "function"
        } else {
            "procedure"
        };
        let key = format!(
            "{kind} {}({})",
            qualified(scope.schema.as_deref(), &name),
            each.collect::<Vec<_>>().join(", ")
        );
        Ok(Signature {
            symbol: symbol.clone(),
            routine,
            key,
            name,
            parameters,
            returns,
        })
    }

    fn type_of_self(&self, method: &Symbol<'a>) -> Result<Spelled, Diagnostic> {
        match self.find_global(&method.scope, &[&method.scope.name]) {
            Some((Found::Symbols(symbols), _)) => self.declared_type(&symbols[0]),
            _ => Err(method.scope.error(
                0,
                "the type of this body is not defined",
                "convert its CREATE TYPE too",
            )),
        }
    }
}
