//! Calls of Oracle's own routines, as the library says to write them.

use super::call::Passed;
use super::{Translated, Translator, Value};
use crate::resolve::effect::Effect;
use crate::resolve::signature::{Behaviour, Signature};
use crate::resolve::types::Type;
use crate::spelling::{among, literal};
use crate::syntax::{Arguments, Body, Expr};

/// The packages whose routines have Oracle's own names and parameters in the layer.
const LAYER_PACKAGES: &str = "dbms_aq dbms_aqadm dbms_transform";

impl<'a> Translator<'a, '_> {
    pub(super) fn library_call(
        &mut self,
        signature: &Signature<'a>,
        effect: &Effect,
        arguments: Option<&Arguments>,
        passed: &Passed<'a>,
        at: usize,
    ) -> Translated<Option<Value>> {
        let (package, own_name) = (&signature.symbol.scope.name, signature.symbol.name());
        let is_procedure = signature.is_procedure(&Behaviour::default());
        let result = signature
            .returns
            .as_ref()
            .filter(|_| is_procedure)
            .map(|_| Value::new(self.temporary("integer"), Type::Integer));
        let mut more = Vec::from_iter(
            result
                .iter()
                .map(|result| format!("result => {}", result.text)),
        );
        if own_name == "convertobject" || own_name == "convertcollection" {
            more.extend(
                arguments
                    .and_then(|it| it.list.first())
                    .map(|it| self.oracle_type_name(&it.value))
                    .transpose()?,
            );
        }
        let mut effect = effect.clone();
        effect.administers &= !arguments.is_some_and(|it| {
            self.code()
                .find(it.span.clone(), "auto_commit => false")
                .is_some()
        });
        effect.settles = effect.administers;
        let call = if is_procedure { "CALL " } else { "" };
        let text = match &signature.routine.body {
            _ if among(LAYER_PACKAGES, package) => {
                let name = self
                    .code()
                    .source(at..arguments.map_or(at, |it| it.span.start));
                let native = format!("{package}.{own_name}");
                let name = if name.to_lowercase() == native {
                    name
                } else {
                    native
                };
                format!(
                    "{call}{name}{}",
                    self.argument_list(signature, arguments, passed, &more)
                )
            }
            Body::Library(template)
                if !template
                    .chars()
                    .all(|c| c.is_ascii_alphabetic() || "_.".contains(c))
                    && !template.starts_with("sys.aq$")
                    || template == "NULL" =>
            {
                filled(template, &self.in_order(signature, passed)?)
            }
            body => {
                let name = match body {
                    Body::Library(name) => name.clone(),
                    _ if package == "standard" => own_name.to_owned(),
                    _ => format!("sys.{own_name}"),
                };
                format!(
                    "{call}{name}({})",
                    [self.in_order(signature, passed)?, more]
                        .concat()
                        .join(", ")
                )
            }
        };
        self.frame.effect.then(&effect);
        if is_procedure {
            self.emit(text + ";");
            return Ok(result);
        }
        Ok(signature.returns.clone().map(|ty| Value::new(text, ty)))
    }

    /// A text for each parameter, which is its default if the call has none.
    fn in_order(
        &mut self,
        signature: &Signature<'a>,
        passed: &Passed<'a>,
    ) -> Translated<Vec<String>> {
        let code = signature.symbol.scope.code();
        let text = |(index, parameter): (usize, &crate::resolve::signature::Parameter)| {
            let given = passed
                .arguments
                .iter()
                .find(|(position, ..)| *position == index);
            given.map(|(_, _, text)| text.clone()).or(parameter
                .default
                .map(|default| code.text(default.span.clone())))
        };
        Ok(signature
            .parameters
            .iter()
            .enumerate()
            .filter_map(text)
            .collect())
    }

    /// What `GetTypeName` gives for a value in an `ANYDATA`.
    fn oracle_type_name(&mut self, expr: &Expr) -> Translated<String> {
        let mut ty = Type::Unknown;
        self.compute(|this| {
            this.value(expr)
                .map(|value| ty = value.ty)
                .map(|()| String::new())
        })?;
        let Some(name) = ty.cast_name().filter(|name| !name.ends_with("[]")) else {
            return self.refuse(
                expr.span.start,
                "the type of this value is not known",
                "pass a variable of its type",
            );
        };
        let name = name.replace('"', "").to_uppercase();
        Ok(if name.contains('.') {
            literal(&name)
        } else {
            format!(
                "upper(current_user::text) || {}",
                literal(&format!(".{name}"))
            )
        })
    }
}

/// A template of the library, with `$1`, `$2` and so on filled in.
fn filled(template: &str, arguments: &[String]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let argument = piece[..piece.len() - rest.len()]
            .parse::<usize>()
            .ok()
            .and_then(|n| arguments.get(n - 1));
        let argument = Value::new(argument.map_or("$", String::as_str), Type::Unknown);
        let stands_alone =
            text.ends_with(['(', ' ']) && rest.starts_with([',', ')']) && !text.ends_with("|| ");
        text += &if stands_alone || rest.len() == piece.len() {
            argument.text
        } else {
            argument.operand()
        };
        text += rest;
    }
    text
}
