//! Procedures and functions, wherever they are declared.

use std::rc::Rc;

use super::{Frame, FrameKind, Translated, Translator};
use crate::diagnostic::BY_HAND;
use crate::plan::{self, HANDS_BACK, Item, RESULT, Step, StepKind, in_sequence};
use crate::resolve::effect::{Effect, Raised};
use crate::resolve::scope::{Level, Scope, Symbol};
use crate::resolve::signature::{Behaviour, Signature};
use crate::resolve::types::Type;
use crate::spelling::{commented, without_passwords};
use crate::syntax::{Block, Body, Mode, Role, Routine};

/// What a routine that is not converted raises: `feature_not_supported`.
pub(super) const NOT_CONVERTED: &str = "0A000";

impl<'a> Translator<'a, '_> {
    /// Adds a routine to the output. An error in its body is reported, and leaves a routine that
    /// raises. An error in its heading leaves nothing.
    pub(super) fn routine(&mut self, symbol: &Symbol<'a>) -> Translated<()> {
        let (signature, findings) = (
            self.catalog.declared_signature(symbol)?,
            self.out.findings.len(),
        );
        let routine = symbol.routine().unwrap_or(signature.routine);
        self.check_name_is_free(&signature)?;
        let known = self
            .behaviours
            .get(&signature.key)
            .cloned()
            .unwrap_or_default();
        let frame = Frame {
            kind: match routine.role {
                Role::Constructor => FrameKind::Constructor,
                _ if routine.is_pipelined => FrameKind::Pipelined,
                _ => FrameKind::Routine,
            },
            depth: symbol.scope.depth + 1,
            returns: signature.returns.clone(),
            is_native: matches!(routine.body, Body::Native(..)),
            commits: known.effect.ends_transaction,
            reads_row_count: symbol
                .scope
                .code()
                .find(routine.span.clone(), "sql %")
                .is_some(),
            ..Frame::default()
        };
        let scope = Rc::new(self.routine_scope(symbol, &signature));
        let (steps, frame) = self.in_frame(frame, |this| {
            this.within(scope.clone(), |this| {
                this.routine_steps(&signature, routine)
            })
        });
        let is_autonomous = matches!(&routine.body, Body::Block(block) if block.is_autonomous());
        let inner = in_sequence(&steps);
        let behaviour = Behaviour {
            effect: if is_autonomous {
                Effect {
                    sites: inner.sites.clone(),
                    reads_callers_error: inner.reads_callers_error,
                    ..Effect::raising(inner.raises.clone())
                }
            } else {
                inner
            },
            captures: frame.captures.clone(),
            can_hand_back: !is_autonomous
                && !frame.is_native
                && self.scope.source.origin == crate::resolve::Origin::Input,
        };
        let body = plan::Body {
            additions: frame.additions,
            steps,
            has_sql: frame.has_sql,
        };
        self.out.provides.push(signature.stored_name(""));
        let item = match &routine.body {
            Body::Native(_, span) => self.within(scope, |this| {
                this.native_routine(routine, span, body, &behaviour.effect)
            }),
            _ => {
                let planned = self.within(scope, |this| {
                    this.planned(&signature, routine, &behaviour, is_autonomous)
                });
                let body = self.first_error(findings).map_or(Ok(body), Err);
                Item::Routine(Box::new(plan::Routine { body, ..planned }))
            }
        };
        self.out.items.push(item);
        self.learn(&signature.key, behaviour, findings);
        Ok(())
    }

    /// A nested routine or a method gets a name of two parts, which the program may have taken.
    fn check_name_is_free(&self, signature: &Signature<'a>) -> Translated<()> {
        let (name, at) = (&signature.name, signature.routine.span.start);
        if *name != signature.symbol.name() && self.catalog.find(&self.scope, &[name], at).is_some()
        {
            let message = format!("this would be named {name}, and something else has that name");
            return self.refuse(at, message, "rename one of them");
        }
        Ok(())
    }

    fn learn(&mut self, key: &str, mut behaviour: Behaviour, findings: usize) {
        if self.first_error(findings).is_some() {
            behaviour.effect.raises.insert(Raised::state(NOT_CONVERTED));
        }
        self.out.behaviours.insert(key.to_owned(), behaviour);
    }

    pub(super) fn in_frame<T>(
        &mut self,
        frame: Frame,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Frame) {
        let (outer, tables) = (
            std::mem::replace(&mut self.frame, frame),
            std::mem::take(&mut self.tables),
        );
        let result = work(self);
        self.tables = tables;
        (result, std::mem::replace(&mut self.frame, outer))
    }

    fn routine_scope(&self, symbol: &Symbol<'a>, signature: &Signature<'a>) -> Scope<'a> {
        let mut scope = symbol.scope.child(Level::Local, symbol.name(), &[]);
        scope.prefix = format!("{}__", signature.name);
        scope.depth += 1;
        scope.has_callers_rights |= symbol
            .routine()
            .is_some_and(|routine| routine.has_callers_rights);
        for parameter in &signature.parameters {
            scope.add(
                &parameter.name,
                scope.variable_name(&parameter.name),
                parameter.declared.clone(),
            );
        }
        if let (Role::Constructor, Some(ty)) = (signature.routine.role, &signature.returns) {
            scope.add("self", "self".to_owned(), ty.clone().spelled());
        }
        // A method names its object's fields as it would variables.
        let this = signature
            .parameters
            .first()
            .filter(|first| first.name == "self")
            .map(|first| &first.declared.ty);
        let fields = this
            .or(signature
                .returns
                .as_ref()
                .filter(|_| signature.routine.role == Role::Constructor))
            .map_or(&[][..], Type::fields);
        scope.fields_of_self = fields.iter().map(|field| field.name.clone()).collect();
        scope
    }

    fn routine_steps(&mut self, signature: &Signature<'a>, routine: &'a Routine) -> Vec<Step> {
        let block = match &routine.body {
            Body::Block(block) | Body::Native(block, _) => block,
            Body::Unreadable(failure) => {
                self.report(failure.clone());
                return Vec::new();
            }
            _ => return Vec::new(),
        };
        let mut steps = if self.frame.is_native {
            Vec::new()
        } else {
            self.run(|this| this.prologue(signature, block))
        };
        steps.push(self.block(block, "", None));
        if routine.is_pipelined {
            let remedy = "check that it ends by itself, and that its rows fit in memory";
            self.warn(
                routine.span.start,
                "a pipelined function gives all its rows at its end",
                remedy,
            );
            steps.push(Step::new(
                StepKind::Return(self.implied_result()),
                Effect::default(),
            ));
        }
        steps.iter_mut().for_each(|step| step.gap = "\n".to_owned());
        steps
    }

    /// What Oracle does by itself when a routine begins.
    fn prologue(&mut self, signature: &Signature<'a>, block: &Block) -> Translated<()> {
        if block.is_autonomous() && self.scope.schema.as_deref() == Some("pg_temp") {
            return self.refuse(
                block.begin,
                "an autonomous routine inside an anonymous block is not converted",
                "create it as a routine of its own",
            );
        }
        if let Some(at) = self
            .code()
            .find(block.begin..block.end, "dbms_output")
            .filter(|_| block.is_autonomous())
        {
            let message = "the output of an autonomous routine does not reach its caller";
            self.warn(at, message, "write it in the caller");
        }
        let returns = signature
            .returns
            .as_ref()
            .and_then(Type::name)
            .unwrap_or_default();
        match self.frame.kind {
            FrameKind::Constructor => {
                let nulls =
                    vec!["NULL"; signature.returns.as_ref().map_or(0, |ty| ty.fields().len())];
                self.add_variable("self", &format!("{returns} := ROW({})", nulls.join(", ")));
            }
            FrameKind::Pipelined => self.add_variable(RESULT, &format!("{returns} := '{{}}'")),
            _ => {}
        }
        if self.frame.depth == 1 {
            self.start_package();
        }
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let name = self.parameter_name(signature, position);
            if parameter.mode == Mode::Out {
                let initial = self
                    .initial_value(&parameter.declared.ty)?
                    .unwrap_or("NULL".to_owned());
                self.emit(format!("{name} := {initial};"));
            } else if parameter.declared.ty == Type::Varchar && self.frame.depth == 1 {
                // A caller from outside may pass '', which to Oracle is NULL.
                self.emit(format!("{name} := nullif({name}, '');"));
            }
        }
        Ok(())
    }

    /// A routine's plan, but for its body.
    fn planned(
        &mut self,
        signature: &Signature<'a>,
        routine: &Routine,
        behaviour: &Behaviour,
        is_autonomous: bool,
    ) -> plan::Routine {
        let (code, at) = (self.code(), routine.span.start);
        let mut parameters = Vec::new();
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let own = routine
                .parameters
                .iter()
                .find(|own| own.name.text == parameter.name);
            // The body may have a default that the specification lacks.
            let (scope, default) = match parameter.default {
                Some(default) => (signature.symbol.scope.clone(), Some(default)),
                None => (self.scope.clone(), own.and_then(|own| own.initial.as_ref())),
            };
            let default = default
                .and_then(|default| self.default_value(scope, default, &parameter.declared.ty));
            self.out.needs += &format!(
                " {} {}",
                parameter.declared.text,
                default.as_deref().unwrap_or_default()
            );
            parameters.push(plan::Parameter {
                gap: own.map_or(String::new(), |own| code.gap(own.name.at)),
                name: self.parameter_name(signature, position),
                ty: parameter.declared.text.clone(),
                mode: parameter.mode,
                is_captured: false,
                default,
            });
        }
        parameters.extend(
            behaviour
                .captures
                .iter()
                .map(|(name, capture)| plan::Parameter {
                    gap: " ".to_owned(),
                    name: name.clone(),
                    ty: capture.ty.name().unwrap_or_default(),
                    mode: if capture.is_written {
                        Mode::InOut
                    } else {
                        Mode::In
                    },
                    is_captured: true,
                    default: None,
                }),
        );
        let returns = signature.returns.as_ref().and_then(Type::name);
        self.out.needs += &format!(" {}", returns.as_deref().unwrap_or_default());
        let is_procedure = signature.is_procedure(behaviour);
        if is_procedure && returns.is_some() && self.scope.depth == 1 {
            let message = format!(
                "{} commits or has OUT parameters, so it becomes a procedure whose last \
                 parameter is its result",
                signature.written_name()
            );
            self.note(at, message);
        }
        plan::Routine {
            key: signature.key.clone(),
            name: signature.stored_name(""),
            name_handing_back: signature.stored_name(HANDS_BACK),
            name_when_autonomous: is_autonomous.then(|| signature.stored_name("__autonomous")),
            written_name: signature.written_name(),
            gap: if signature.symbol.scope.level == Level::Schema {
                String::new()
            } else {
                code.gap(at)
            },
            parameters,
            returns,
            is_procedure,
            is_definer: self.keeps_definers_rights(signature, behaviour, at),
            source: commented(&without_passwords(&code.tokens[routine.span.clone()])),
            body: Err(self.scope.error(at, "", BY_HAND)),
        }
    }

    fn default_value(
        &mut self,
        scope: Rc<Scope<'a>>,
        default: &crate::syntax::Expr,
        ty: &Type,
    ) -> Option<String> {
        let frame = Frame {
            depth: scope.depth + 1,
            ..Frame::default()
        };
        let (text, frame) = self.in_frame(frame, |this| {
            this.within(scope.clone(), |this| this.value_as(default, ty))
        });
        let uses_variable = scope.error(
            default.span.start,
            "a default that uses a local variable is not converted",
            "pass the value at each call",
        );
        let text = text.and_then(|text| {
            if frame.captures.is_empty() {
                Ok(text)
            } else {
                Err(uses_variable)
            }
        });
        text.map_err(|failure| self.report(failure)).ok()
    }

    /// A nested routine runs with whatever rights the one around it has.
    fn keeps_definers_rights(
        &mut self,
        signature: &Signature<'a>,
        behaviour: &Behaviour,
        at: usize,
    ) -> bool {
        let is_definer = !self.scope.has_callers_rights
            && self.scope.depth == 1
            && self.scope.schema.as_deref() != Some("pg_temp");
        if is_definer && behaviour.effect.ends_transaction {
            let message = format!(
                "{} commits, so PostgreSQL runs it with its caller's rights and not its owner's",
                signature.written_name()
            );
            self.warn(
                at,
                message,
                "if other roles call it, grant them what it uses, or move the COMMIT out to them",
            );
        }
        is_definer && !behaviour.effect.ends_transaction
    }
}
