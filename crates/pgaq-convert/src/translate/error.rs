//! Raising errors, naming them in handlers, and reading them.

use super::{Translated, Translator, Value};
use crate::resolve::catalog::Found;
use crate::resolve::effect::{Catch, Effect, Raised};
use crate::resolve::errors;
use crate::resolve::scope::Symbol;
use crate::resolve::types::Type;
use crate::spelling::literal;
use crate::syntax::{Declared, Expr, Handled, Handler, Path};

impl<'a> Translator<'a, '_> {
    pub(super) fn raise(&mut self, name: Option<&Path>, at: usize) -> Translated<()> {
        let Some(name) = name else {
            let Some((_, caught)) = self.frame.handlers.last() else {
                return self.refuse(at, "RAISE is outside a handler", "name an exception");
            };
            self.frame.effect = Effect::raising(caught.clone());
            let error = self.current_error();
            self.emit(format!(
                "RAISE EXCEPTION USING ERRCODE = {error}.state, MESSAGE = {error}.message;"
            ));
            return Ok(());
        };
        let (state, number) = self.exception(name)?;
        let message = number.map_or(name.dotted(), |number| {
            format!("ORA-{number:05}: {}", name.dotted())
        });
        self.frame.effect = Effect::raising([Raised::state(&state)]);
        self.emit(format!(
            "RAISE SQLSTATE '{state}' USING MESSAGE = {};",
            literal(&message)
        ));
        Ok(())
    }

    /// `raise_application_error(number, message)`
    pub(super) fn application_error(&mut self, list: &[&Expr], at: usize) -> Translated<()> {
        let [number, message, ..] = list else {
            return self.refuse(
                at,
                "raise_application_error lacks an argument",
                "give it a number and a message",
            );
        };
        let (number, message) = (self.value(number)?, self.value_as(message, &Type::Text)?);
        let (state, heading, raised) = match negative_number(&number) {
            Some(n) => (
                literal(&errors::sqlstate(n)),
                format!("'ORA-{n}: '"),
                Raised::State(errors::sqlstate(n)),
            ),
            None => {
                let n = self
                    .stored(&Value::new(
                        format!("abs({})", number.cast("integer")),
                        Type::Integer,
                    ))
                    .text;
                (
                    format!("replace({n}::text, '20000', '2000A')"),
                    format!("'ORA-', {n}, ': '"),
                    Raised::Application,
                )
            }
        };
        self.frame.effect.then(&Effect::raising([raised]));
        self.emit(format!(
            "RAISE EXCEPTION USING ERRCODE = {state}, MESSAGE = concat({heading}, {message});"
        ));
        Ok(())
    }

    /// The SQLSTATE of an exception, and its number if it has one.
    fn exception(&mut self, name: &Path) -> Translated<(String, Option<u32>)> {
        let number = match self
            .catalog
            .find(&self.scope, &name.parts(), name.span.start)
        {
            Some((Found::Symbols(symbols), _))
                if matches!(symbols[0].kind(), Some(Declared::Exception)) =>
            {
                let Some(number) = error_number(&symbols[0]) else {
                    return Ok((
                        errors::user_defined(&symbols[0].scope.stored_name(symbols[0].name())),
                        None,
                    ));
                };
                number
            }
            _ => errors::predefined(name.last()).ok_or_else(|| {
                let message = format!("the exception {} is not declared here", name.dotted());
                self.scope.error(
                    name.span.start,
                    message,
                    "convert the package that declares it too, or name its file with --with",
                )
            })?,
        };
        Ok((errors::sqlstate(number), Some(number)))
    }

    /// What a handler catches. `body` is what its block does.
    pub(super) fn handled(&mut self, handler: &Handler, body: &Effect) -> Translated<Catch> {
        let mut catch = Catch::default();
        for name in &handler.names {
            match name {
                _ if let Some(state) = self.lost_by_ora2pg(name, handler.span.start, body)? => {
                    catch.states.push(state)
                }
                Handled::Others => catch.others = true,
                Handled::State(state) => catch.states.push(state.clone()),
                Handled::Named(name) => {
                    let (state, number) = self.exception(name)?;
                    if let Some(number) =
                        number.filter(|_| !body.raises.contains(&Raised::state(&state)))
                    {
                        self.check_arises(number, name.span.start);
                    }
                    catch.states.push(state);
                }
            }
        }
        Ok(catch)
    }

    fn check_arises(&mut self, number: u32, at: usize) {
        if !errors::arises(number) {
            let message = format!("nothing in PostgreSQL raises ORA-{number:05}");
            self.warn(
                at,
                message,
                "if its cause can still occur, name PostgreSQL's SQLSTATE in the output",
            );
        }
    }

    /// The variable that holds the error of the nearest handler.
    fn current_error(&mut self) -> String {
        let Some(&(number, _)) = self.frame.handlers.last() else {
            self.frame.effect.reads_callers_error = self.frame.depth > 0;
            return "(sys.callers_error())".to_owned();
        };
        self.frame.errors_read.insert(number);
        format!("_error_{number}")
    }

    /// Lets the routines that a handler calls read its error, as they can in Oracle.
    pub(super) fn share_error(&mut self, steps: &mut Vec<crate::plan::Step>) {
        let error = self.current_error();
        let share = |value: &str| {
            crate::plan::Step::simple(
                format!("PERFORM sys.share_error({value});"),
                Effect::default(),
            )
        };
        steps.insert(0, share(&error));
        steps.push(share("NULL"));
    }

    /// `SQLCODE`, `SQLERRM` and their like.
    pub(super) fn error_information(
        &mut self,
        name: &str,
        list: &[&Expr],
        at: usize,
    ) -> Translated<Option<Value>> {
        let (field, ty) = match (name, list) {
            ("sqlcode", []) => ("code", Type::Integer),
            ("sqlerrm" | "dbms_utility.format_error_stack", []) => ("message", Type::Varchar),
            ("sqlerrm", [code]) if code.name() == Some("sqlcode") => ("message", Type::Varchar),
            ("sqlerrm", _) => return self.unsupported(at, "SQLERRM of another error"),
            ("dbms_utility.format_error_backtrace" | "dbms_utility.format_call_stack", []) => {
                self.warn(
                    at,
                    format!("{name} becomes NULL"),
                    "GET STACKED DIAGNOSTICS gives PG_EXCEPTION_CONTEXT in a handler",
                );
                return Ok(Some(Value::new("NULL::text", Type::Varchar)));
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::new(
            format!("{}.{field}", self.current_error()),
            ty,
        )))
    }

    /// Oracle has several numbers for some of PostgreSQL's errors, and `SQLCODE` gives only one.
    /// `value` is what `other` has become, which is compared with `subject`.
    pub(super) fn as_error_number(&mut self, subject: &Expr, other: &Expr, value: &mut Value) {
        if let Some(number) = negative_number(value).filter(|_| subject.name() == Some("sqlcode")) {
            self.check_arises(number, other.span.start);
            value.text = format!("-{}", errors::reported_number(number));
        }
    }

    /// An error's number is Oracle's, and so is the text of the best known. Other texts differ.
    pub(super) fn check_error_text(&mut self, subject: &Expr, pattern: &Value) {
        let has_words = pattern
            .text
            .to_uppercase()
            .replace("ORA", "")
            .contains(char::is_alphabetic);
        if self.code().find(subject.span.clone(), "sqlerrm").is_some() && has_words {
            self.warn(
                subject.span.start,
                "an error's text may not be the one that Oracle gives",
                "test SQLCODE",
            );
        }
    }
}

fn negative_number(value: &Value) -> Option<u32> {
    value.text.strip_prefix('-')?.trim().parse().ok()
}

/// What `PRAGMA EXCEPTION_INIT` binds an exception to.
fn error_number(exception: &Symbol) -> Option<u32> {
    exception
        .scope
        .declarations
        .iter()
        .find_map(|declaration| match declaration.kind {
            Declared::ErrorNumber(number) if declaration.name.text == exception.name() => {
                Some(number)
            }
            _ => None,
        })
}
