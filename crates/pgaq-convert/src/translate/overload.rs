//! Picks the routine that Oracle would call. PostgreSQL's rules differ, so they are not relied on.

use super::{Translated, Translator};
use crate::resolve::scope::Symbol;
use crate::resolve::signature::Signature;
use crate::resolve::types::Type;
use crate::syntax::{Argument, Mode};

/// An argument's name, if it has one, and its type.
pub(super) type Given<'g> = (Option<&'g str>, Type);

/// How well the arguments fit, and the parameter that each is for; `None` if they do not.
pub(super) fn fit(signature: &Signature, given: &[Given]) -> Option<(u32, Vec<usize>)> {
    let parameters = &signature.parameters;
    let position = |(index, (name, _)): (usize, &Given)| match name {
        Some(name) => parameters
            .iter()
            .position(|parameter| parameter.name == *name),
        None => Some(index).filter(|&index| index < parameters.len()),
    };
    let positions: Vec<usize> = given
        .iter()
        .enumerate()
        .map(position)
        .collect::<Option<_>>()?;
    let has_value = |(index, parameter): (usize, &crate::resolve::signature::Parameter)| {
        positions
            .iter()
            .filter(|&&position| position == index)
            .count()
            == 1
            || parameter.default.is_some() && !positions.contains(&index)
    };
    parameters.iter().enumerate().all(has_value).then_some(())?;
    let costs = given
        .iter()
        .zip(&positions)
        .map(|((_, ty), &position)| cost(ty, &parameters[position].declared.ty));
    Some((costs.sum::<Option<u32>>()?, positions))
}

/// How far Oracle goes to pass a `from` as a `to`.
fn cost(from: &Type, to: &Type) -> Option<u32> {
    let is_scalar = |ty: &Type| {
        ty.is_number()
            || ty.is_moment()
            || matches!(ty, Type::Raw | Type::Interval | Type::Json | Type::Boolean)
    };
    let is_vague = |ty: &Type| !ty.is_known() || matches!(ty, Type::Null | Type::Foreign(_));
    match (from, to) {
        _ if from == to => Some(0),
        (Type::Integer, Type::Number) | (Type::Char, Type::Varchar) => Some(1),
        _ if [Type::is_number, Type::is_text, Type::is_moment]
            .iter()
            .any(|family| family(from) && family(to)) =>
        {
            Some(2)
        }
        _ if is_vague(from) || is_vague(to) => Some(3),
        (Type::Collection(_), Type::Collection(_)) => {
            Some(if from.name() == to.name() { 1 } else { 4 })
        }
        _ if from.is_record() && to.is_record()
            || from.has_fields() && from.name() == to.name() =>
        {
            Some(3)
        }
        _ if from.is_text() && is_scalar(to) || is_scalar(from) && to.is_text() => Some(10),
        _ => None,
    }
}

impl<'a> Translator<'a, '_> {
    /// The best of the routines that `is_wanted`, and the parameter that each argument is for.
    pub(super) fn choose(
        &mut self,
        overloads: &[Translated<Signature<'a>>],
        given: &[Given],
        wants_procedure: bool,
        at: usize,
    ) -> Translated<(Signature<'a>, Vec<usize>)> {
        let candidates = || {
            overloads
                .iter()
                .flatten()
                .filter(|it| it.returns.is_none() == wants_procedure)
        };
        let mut fitting: Vec<_> = candidates()
            .filter_map(|it| Some((fit(it, given)?, it)))
            .collect();
        fitting.sort_by_key(|((cost, _), _)| *cost);
        let Some(((cost, positions), best)) = fitting.first() else {
            return Err(
                match (
                    overloads.iter().find_map(|it| it.as_ref().err()),
                    overloads.iter().flatten().next(),
                ) {
                    (Some(failure), _) => self.scope.error(
                        at,
                        format!(
                            "this calls a routine that is not converted: {}",
                            failure.message
                        ),
                        crate::diagnostic::BY_HAND,
                    ),
                    (_, one) => {
                        let name = one.map_or(String::new(), Signature::written_name);
                        let kind = if wants_procedure {
                            "procedure"
                        } else {
                            "function"
                        };
                        self.scope.error(
                            at,
                            format!("no {kind} {name} that is known here takes these arguments"),
                            "check the call against its declaration",
                        )
                    }
                },
            );
        };
        let is_guess = fitting.get(1).is_some_and(|((next, _), _)| next == cost);
        if is_guess && !best.symbol.scope.is_library() {
            let message = format!(
                "the arguments' types fit several forms of {}, and the first is called",
                best.written_name()
            );
            self.warn(
                at,
                message,
                "convert the tables' definitions too, pass a variable, or name the parameters",
            );
        }
        Ok(((*best).clone(), positions.clone()))
    }

    /// Whether one of an object's own constructors takes arguments of these very types.
    pub(super) fn has_overload_for(
        &mut self,
        symbols: &[Symbol<'a>],
        list: &[Argument],
    ) -> Translated<bool> {
        const WITHOUT_CONVERSION: u32 = 10;
        let (mut given, findings) = (Vec::new(), self.out.findings.len());
        // Only the types are wanted here. The caller translates the arguments again.
        self.compute(|this| {
            for argument in list {
                given.push((
                    argument.name.as_ref().map(|name| &*name.text),
                    this.type_of_argument(&argument.value)?,
                ));
            }
            Ok(String::new())
        })?;
        self.out.findings.truncate(findings);
        let fits = |signature: &Signature| {
            signature.parameters.iter().all(|it| it.mode == Mode::In)
                && fit(signature, &given).is_some_and(|(cost, _)| cost < WITHOUT_CONVERSION)
        };
        Ok(self.catalog.overloads(symbols).iter().flatten().any(fits))
    }

    /// A call is left unread, or nested constructors would double the work at each level.
    fn type_of_argument(&mut self, expr: &crate::syntax::Expr) -> Translated<Type> {
        match self.code().find(expr.span.clone(), "(") {
            Some(_) => Ok(Type::Unknown),
            None => Ok(self.value(expr)?.ty),
        }
    }
}
