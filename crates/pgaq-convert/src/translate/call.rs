//! Calls of functions, procedures and methods.

use super::overload::Given;
use super::place::Place;
use super::reference::{Operand, Rest};
use super::{Translated, Translator, Value};
use crate::plan::{Call, HANDED_BACK, HANDS_BACK, RESULT, Step, StepKind};
use crate::read::code::Span;
use crate::resolve::effect::{Effect, Raised, Site};
use crate::resolve::errors::NO_DATA_FOUND;
use crate::resolve::scope::Symbol;
use crate::resolve::signature::{Behaviour, Signature};
use crate::resolve::types::Type;
use crate::spelling::{among, identifier};
use crate::syntax::{Arguments, Expr, ExprKind, Mode};

pub(super) struct Callee<'a> {
    pub symbols: Vec<Symbol<'a>>,
    /// The object whose method it is.
    pub receiver: Option<Operand<'a>>,
}

/// An argument before it is known which parameter it is for.
struct Supplied<'a, 'e> {
    name: Option<&'e str>,
    /// `None` for the receiver of a method.
    expr: Option<&'e Expr>,
    operand: Operand<'a>,
}

/// The arguments of a call, ready to be written.
#[derive(Default)]
pub(super) struct Passed<'a> {
    /// Each one's parameter, place in the source, and text.
    pub arguments: Vec<(usize, Option<Span>, String)>,
    /// The variables that stand in for `OUT` arguments, and where each goes afterwards.
    detours: Vec<(Value, Place<'a>)>,
}

impl<'a> Translator<'a, '_> {
    pub(super) fn call(&mut self, callee: Callee<'a>, rest: &mut Rest) -> Translated<Operand<'a>> {
        let (at, arguments) = (rest.at, rest.arguments());
        if arguments.is_some_and(|it| it.is_distinct || it.within.is_some() || it.window.is_some())
        {
            return self.unsupported(at, "this aggregate");
        }
        let mut supplied = Vec::from_iter(callee.receiver.map(|operand| Supplied {
            name: None,
            expr: None,
            operand,
        }));
        for argument in arguments.iter().flat_map(|arguments| &arguments.list) {
            let (name, expr) = (
                argument.name.as_ref().map(|name| &*name.text),
                &argument.value,
            );
            supplied.push(Supplied {
                name,
                expr: Some(expr),
                operand: self.argument(expr)?,
            });
        }
        let given: Vec<Given> = supplied
            .iter()
            .map(|it| (it.name, type_of(&it.operand)))
            .collect();
        let overloads = self.catalog.overloads(&callee.symbols);
        let has_procedure = overloads.iter().flatten().any(|it| it.returns.is_none());
        let wants_procedure = rest.takes_procedure() && (has_procedure || !self.frame.is_native);
        let (signature, positions) = self.choose(&overloads, &given, wants_procedure, at)?;
        let behaviour = self.behaviour(&signature, at);
        self.check_call(&signature, &behaviour.effect, &given, at);
        let is_statement = signature.is_procedure(&behaviour);
        if is_statement && !self.can_run_before() {
            let message = format!(
                "{} commits or has OUT parameters, so it can only be called as a procedure",
                signature.written_name()
            );
            return self.refuse(
                at,
                message,
                "assign its result to a variable, in a statement of its own",
            );
        }
        let exactly = overloads.len() > 1 && !signature.symbol.scope.is_library();
        let mut passed = self.pass_all(&signature, supplied, &positions, exactly, at)?;
        if among("dbms_scheduler dbms_job", &signature.symbol.scope.name) {
            let call = super::scheduler::JobCall {
                signature: &signature,
                written: arguments,
                passed: &mut passed.arguments,
            };
            self.job_call(call, at)?;
        }
        let value = match signature.symbol.scope.is_library() {
            true => self.library_call(&signature, &behaviour.effect, arguments, &passed, at)?,
            false => self.own_call(&signature, &behaviour, arguments, &passed),
        };
        for (variable, place) in &passed.detours {
            let text = self.coerce(variable, place.ty(), at);
            self.may_fail();
            self.store(place, &text, at)?;
        }
        Ok(value.map_or(Operand::Done, Operand::Value))
    }

    /// Warns of what is different about a call, though the routine itself is not.
    fn check_call(&mut self, signature: &Signature, effect: &Effect, given: &[Given], at: usize) {
        let name = signature.written_name();
        if self.in_sql() && effect.raises.contains(&Raised::state(NO_DATA_FOUND)) {
            let message =
                format!("{name} may raise NO_DATA_FOUND, which in SQL Oracle turns into NULL");
            self.warn(at, message, "if that can happen, handle it in the function");
        } else if name == "standard.length" && given[0].1 == Type::Raw {
            let message = "LENGTH counts bytes here, as Oracle does for a BLOB but not for a RAW";
            self.warn(
                at,
                message,
                "write DBMS_LOB.GETLENGTH, or LENGTH(RAWTOHEX(...))",
            );
        }
        self.frame.has_called_sql |= effect.sites.iter().any(|&site| site != Site::Plsql);
    }

    fn argument(&mut self, expr: &Expr) -> Translated<Operand<'a>> {
        match &expr.kind {
            ExprKind::Reference(parts)
                if !self.frame.is_native || self.is_variable_in_native(parts) =>
            {
                self.operand(parts, expr.span.start, false)
            }
            _ => self.value(expr).map(Operand::Value),
        }
    }

    fn behaviour(&mut self, signature: &Signature<'a>, at: usize) -> Behaviour {
        if let Some(effect) = signature.library_effect() {
            return Behaviour {
                effect,
                ..Behaviour::default()
            };
        }
        self.out.callees.insert(signature.key.clone());
        self.behaviours
            .get(&signature.key)
            .cloned()
            .unwrap_or_else(|| {
                let name = signature.written_name();
                if !self.is_complete {
                    return Behaviour::default();
                }
                self.warn(
                    at,
                    format!("{name} has no body in these scripts, so its use is not checked"),
                    "convert its file too, or name that file with --with",
                );
                Behaviour {
                    effect: Effect::unseen(&name),
                    ..Behaviour::default()
                }
            })
    }

    fn pass_all(
        &mut self,
        signature: &Signature<'a>,
        supplied: Vec<Supplied<'a, '_>>,
        positions: &[usize],
        exactly: bool,
        at: usize,
    ) -> Translated<Passed<'a>> {
        let mut passed = Passed::default();
        for (argument, &position) in supplied.into_iter().zip(positions) {
            let (parameter, at) = (
                &signature.parameters[position],
                argument.expr.map_or(at, |expr| expr.span.start),
            );
            let wanted = &parameter.declared.ty;
            let text = match (parameter.mode, argument.operand) {
                (Mode::In, operand) => {
                    let value = self.read_operand(operand, at)?;
                    self.pass(&value, wanted, exactly, at)
                }
                (mode, Operand::Place(place)) => {
                    self.pass_place(place, wanted, mode, &mut passed, at)?
                }
                _ => {
                    return self.refuse(
                        at,
                        format!(
                            "{} is an OUT parameter, and this is no variable",
                            parameter.name
                        ),
                        "pass a variable",
                    );
                }
            };
            passed
                .arguments
                .push((position, argument.expr.map(|expr| expr.span.clone()), text));
        }

        Ok(passed)
    }

    /// PL/pgSQL writes an `OUT` parameter only to a plain variable of exactly its type.
    fn pass_place(
        &mut self,
        place: Place<'a>,
        wanted: &Type,
        mode: Mode,
        passed: &mut Passed<'a>,
        at: usize,
    ) -> Translated<String> {
        let ty = if *wanted == Type::Any {
            place.ty()
        } else {
            wanted
        }
        .clone();
        if let Some(name) = place.plain().filter(|_| ty.name() == place.ty().name()) {
            self.touch(&place);
            return Ok(name.to_owned());
        }
        let Some(spelled) = ty.name() else {
            return self.refuse(
                at,
                "an OUT argument is a field of unknown type",
                "pass a plain variable",
            );
        };
        let variable = Value::new(self.temporary(&spelled), ty);
        if mode == Mode::InOut {
            let value = self.read(&place)?;
            let text = self.coerce(&value, &variable.ty, at);
            self.emit(format!("{} := {text};", variable.text));
        }
        passed.detours.push((variable.clone(), place));
        Ok(variable.text)
    }

    /// The arguments in their layout, with their parentheses, and with some more at the end.
    pub(super) fn argument_list(
        &self,
        signature: &Signature,
        arguments: Option<&Arguments>,
        passed: &Passed,
        more: &[String],
    ) -> String {
        let receiver = passed
            .arguments
            .iter()
            .filter(|(_, span, _)| span.is_none())
            .map(|(_, _, text)| text.clone());
        let written = arguments.filter(|it| !it.list.is_empty()).map(|arguments| {
            let mut patches: Vec<_> = passed
                .arguments
                .iter()
                .filter_map(|(_, span, text)| Some((span.clone()?, text.clone())))
                .collect();
            for (argument, (position, ..)) in arguments
                .list
                .iter()
                .rev()
                .zip(passed.arguments.iter().rev())
            {
                let name = self.parameter_name(signature, *position);
                patches.extend(
                    argument
                        .name
                        .as_ref()
                        .filter(|given| given.text != name)
                        .map(|given| (given.span(), name)),
                );
            }
            let text = self.code().patched(arguments.span.clone(), patches);
            text[1..text.len() - 1].to_owned()
        });
        format!(
            "({})",
            receiver
                .chain(written)
                .chain(more.iter().cloned())
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn own_call(
        &mut self,
        signature: &Signature<'a>,
        behaviour: &Behaviour,
        arguments: Option<&Arguments>,
        passed: &Passed<'a>,
    ) -> Option<Value> {
        let mut more = Vec::new();
        for (name, capture) in &behaviour.captures {
            self.capture(name, capture.clone());
            more.push(format!("{name} => {name}"));
        }
        let (name, is_procedure) = (signature.stored_name(""), signature.is_procedure(behaviour));
        let plain = self.argument_list(signature, arguments, passed, &more);
        // Only a statement of its own can be made to hand its error back.
        let may_hand_back = behaviour.can_hand_back
            && self.can_run_before()
            && (!behaviour.effect.late.is_empty() || behaviour.effect.ends_transaction);
        if let Some(ty) = signature
            .returns
            .clone()
            .filter(|_| !is_procedure && !may_hand_back)
        {
            self.frame.effect.then(&behaviour.effect);
            return Some(Value::new(name + &plain, ty));
        }
        let mut passed = Passed {
            arguments: passed.arguments.clone(),
            detours: Vec::new(),
        };
        if may_hand_back && !self.frame.effect.raises.is_empty() {
            self.work_out_arguments(signature, &mut passed);
        }
        let result = signature
            .returns
            .as_ref()
            .map(|ty| Value::new(self.temporary(&ty.name().unwrap_or_default()), ty.clone()));
        let plain = self.argument_list(signature, arguments, &passed, &more);
        more.extend(
            result
                .iter()
                .map(|result| format!("{RESULT} => {}", result.text)),
        );
        let text = match &result {
            Some(result) if !is_procedure => format!("{} := {name}{plain};", result.text),
            _ => format!(
                "CALL {name}{};",
                self.argument_list(signature, arguments, &passed, &more)
            ),
        };
        more.push(format!("{HANDED_BACK} => {HANDED_BACK}"));
        let other = format!(
            "CALL {}{};",
            signature.stored_name(HANDS_BACK),
            self.argument_list(signature, arguments, &passed, &more)
        );
        self.frame.effect.then(&behaviour.effect);
        let effect = self.take_effect();
        let call = Call {
            text,
            handing_back: may_hand_back.then(|| (signature.key.clone(), other)),
        };
        self.frame
            .before
            .push(Step::new(StepKind::Call(call), effect));
        result
    }

    /// A call that hands its error back has no guard, so nothing in its arguments may fail.
    fn work_out_arguments(&mut self, signature: &Signature<'a>, passed: &mut Passed<'a>) {
        let effect = std::mem::take(&mut self.frame.effect);
        for (position, _, text) in &mut passed.arguments {
            let parameter = &signature.parameters[*position];
            if parameter.mode == Mode::In && text.contains(['(', ':']) {
                self.frame.effect = effect.clone();
                *text = self
                    .stored(&Value::new(&*text, parameter.declared.ty.clone()))
                    .text;
            }
        }
    }

    /// A nested routine's parameter may have got another name, so as not to hide a variable.
    pub(super) fn parameter_name(&self, signature: &Signature, position: usize) -> String {
        let (name, scope) = (
            &signature.parameters[position].name,
            &signature.symbol.scope,
        );
        if scope.is_library() {
            return identifier(name);
        }
        scope
            .child(crate::resolve::scope::Level::Local, "", &[])
            .variable_name(name)
    }
}

fn type_of(operand: &Operand) -> Type {
    match operand {
        Operand::Value(value) => value.ty.clone(),
        Operand::Place(place) => place.ty().clone(),
        Operand::Done => Type::Unknown,
    }
}
