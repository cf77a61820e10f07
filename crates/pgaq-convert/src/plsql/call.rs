//! Calls of functions, constructors and procedures.

use super::expression::Value;
use super::{Local, Rewriter};
use crate::model::effect::Effect;
use crate::model::layer;
use crate::model::signature::{Parameter, Routine};
use crate::model::types::Type;
use crate::read::code::Span;

/// An argument, with its name if it is written `name => value`.
pub(super) struct Argument {
    name: Option<String>,
    pub span: Span,
}

impl Rewriter<'_> {
    /// The end of the call whose name ends at `open`, and its arguments, not yet converted.
    pub(super) fn arguments(&self, open: usize) -> (usize, Vec<Argument>) {
        if self.code.key(open) != "(" {
            return (open, Vec::new());
        }
        let argument = |part: Span| match self.code.key(part.start + 1) == "=>" {
            true => Argument {
                name: Some(self.code.name(part.start).to_owned()),
                span: part.start + 2..part.end,
            },
            false => Argument {
                name: None,
                span: part,
            },
        };
        let parts = self.code.list(self.code.inside(open));
        (
            self.code.skip(open),
            parts.into_iter().map(argument).collect(),
        )
    }

    fn values(&mut self, arguments: &[Argument]) -> Vec<Value> {
        let spans = arguments.iter().map(|argument| argument.span.clone());
        spans.map(|span| self.value(span)).collect()
    }

    /// A function, constant or constructor; `None` if `path` is a column.
    pub(super) fn function(&mut self, path: Span) -> Option<Value> {
        let (end, arguments) = self.arguments(path.end);
        let (span, bare) = (path.start..end, end == path.end);
        let value = |ty| {
            Some(Value {
                span: span.clone(),
                ty,
            })
        };
        let is_new = |at| self.code.key(at) == "new";
        if is_new(path.start) && self.code.is_name(path.end) && !is_new(path.end) {
            self.code.remove(path.clone());
            let made = self.function(path.end..self.code.path_end(path.end))?;
            return Some(Value {
                span: path.start..made.span.end,
                ty: made.ty,
            });
        }
        if let Some(Local::Type(Type::Array(element), _)) = self.local(self.code.name(path.start)) {
            let element = (**element).clone();
            return value(self.collection(path, &arguments, element));
        }
        if self.code.is(path.start, "cast (") {
            return value(self.explicit_cast(self.code.inside(path.end)));
        }
        let name = self.global_name(path.clone());
        if layer::is_constant(&name) {
            self.code.append(end - 1, if bare { "()" } else { "" });
            return value(if name.ends_with("jms_type") {
                Type::Text
            } else {
                Type::Integer
            });
        }
        if let Some(element) = self.catalog.collections.get(&name).filter(|_| !bare) {
            return value(self.collection(path, &arguments, element.clone()));
        }
        if let Some(routine) = self.callee(&name).filter(|r| r.returns.is_some()) {
            if name.starts_with("dbms_aq.") {
                let remedy = "assign its result to a variable, in a statement of its own";
                self.refuse(
                    path.start,
                    format!("{name} is part of an expression"),
                    remedy,
                );
            }
            // In a query, a name without parentheses is a column first.
            if !bare || !self.in_sql || self.catalog.column(&name) == Type::Unknown {
                self.pass(&routine.parameters, &arguments);
                self.code.append(end - 1, if bare { "()" } else { "" });
                self.effect.then(&routine.effect);
                return value(routine.returns.unwrap_or_default());
            }
        }
        if let Some(ty) = self.constructor(&name, path.clone(), &arguments) {
            return value(ty);
        }
        if arguments.is_empty()
            && let Some(ty) = self.niladic(&name, span.clone())
        {
            return value(ty);
        }
        let is_package = ["dbms_", "utl_"].iter().any(|stem| name.starts_with(stem));
        if bare && !is_package && (self.in_sql || name == "found" || name.starts_with("current_")) {
            if name == "rownum" {
                self.refuse(
                    path.start,
                    "ROWNUM is not converted",
                    "use FETCH FIRST n ROWS ONLY",
                );
            }
            return None;
        }
        if bare && !is_package && (self.from_ora2pg || name.contains('.')) {
            self.undeclared(path.start, &name);
            return None;
        }
        let mut values = Vec::new();
        let effect = self.measure(|this| values = this.values(&arguments));
        self.effect.then(&effect);
        if !bare && let Some(ty) = self.builtin(&name, path.clone(), &values, effect.works) {
            if ["to_number", "to_date", "hextoraw", "json", "xmltype"].contains(&&*name) {
                self.may_fail();
            }
            return value(ty);
        }
        if bare && !is_package {
            self.undeclared(path.start, &name);
        }
        self.unseen(&name, span.clone(), bare);
        value(Type::Unknown)
    }

    fn undeclared(&mut self, at: usize, name: &str) {
        self.warn(
            at,
            format!("{name} is not declared in this script"),
            "if it is a package's variable or constant, declare it in the routine; \
             if it is a function, name its file with --with",
        );
    }

    fn callee(&self, name: &str) -> Option<Routine> {
        layer::routine(name).or_else(|| self.catalog.routines.get(name).cloned())
    }

    /// A call of something that is defined elsewhere, if at all.
    fn unseen(&mut self, name: &str, span: Span, bare: bool) {
        if layer::PACKAGES.contains(&name.split('.').next().unwrap_or_default()) {
            let remedy = "see the table of differences in docs/oracle.md";
            self.refuse(
                span.start,
                format!("the Oracle layer has no {name}"),
                remedy,
            );
        } else if name.starts_with("dbms_") || name.starts_with("utl_") {
            self.unsupported(span.start, name);
        }
        self.code.append(span.end - 1, if bare { "()" } else { "" });
        self.effect.then(&Effect::unseen(name));
    }

    fn constructor(&mut self, name: &str, path: Span, arguments: &[Argument]) -> Option<Type> {
        let bare = self.code.key(path.end) != "(";
        if let Some((class, method)) = name.rsplit_once('.')
            && let Some(ty) = layer::data_type(class).filter(layer::has_methods)
        {
            let parentheses = if bare { "()" } else { "" };
            self.code
                .replace(path, &format!("{class}_{method}{parentheses}"));
            self.values(arguments);
            return Some(ty);
        }
        let (ty, fields) = match self.catalog.records.get(name) {
            _ if bare => return None,
            Some(fields) => (Type::Object(name.to_owned()), fields.clone()),
            None => (layer::data_type(name)?, Vec::new()),
        };
        self.pass(&fields, arguments);
        self.may_fail();
        Some(ty)
    }

    /// `list_t(a, b)` is `ARRAY[a, b]`.
    fn collection(&mut self, path: Span, arguments: &[Argument], element: Type) -> Type {
        for value in self.values(arguments) {
            self.between_text_and_raw(&value, &element);
        }
        let ty = Type::Array(Box::new(element));
        let cast = ty.name().map_or(String::new(), |name| format!("::{name}"));
        if self.code.key(path.end) == "(" {
            self.code.set(path.end, "[");
            self.code
                .set(self.code.skip(path.end) - 1, &format!("]{cast}"));
        }
        self.code.replace(path, "ARRAY");
        ty
    }

    fn explicit_cast(&mut self, span: Span) -> Type {
        let Some(at) = self.code.find(span.clone(), "as") else {
            return self.scan(span);
        };
        self.scan(span.start..at);
        self.may_fail();
        self.data_type(at + 1..span.end)
    }

    /// Converts arguments for their parameters. Gives those that need a variable of their own:
    /// PL/pgSQL writes an `OUT` parameter only to a plain variable of exactly its type.
    fn pass(&mut self, parameters: &[Parameter], arguments: &[Argument]) -> Vec<(Span, Type)> {
        let mut detours = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let parameter = match &argument.name {
                Some(name) => parameters.iter().find(|p| p.name == *name),
                None => parameters.get(position),
            };
            let span = argument.span.clone();
            match parameter {
                Some(parameter) if parameter.out && self.is_target(span.start) => {
                    let given = self.target(span.start);
                    let wanted = match &parameter.ty {
                        Type::Unknown | Type::Array(_) => given.ty.clone(),
                        ty => ty.clone(),
                    };
                    let plain = span.len() == 1 || self.code.key(span.start) == ":";
                    if !plain || given.ty != Type::Unknown && given.ty.name() != wanted.name() {
                        detours.push((span, wanted));
                    }
                }
                _ => {
                    let value = self.value(span);
                    self.coerce(&value, parameter.map_or(&Type::Unknown, |p| &p.ty));
                }
            }
        }
        detours
    }

    /// Puts the detours that [`pass`](Self::pass) asked for around a statement.
    fn detour(&mut self, statement: Span, detours: Vec<(Span, Type)>) {
        for (span, ty) in detours {
            let Some(type_name) = ty.name() else {
                let message = "an OUT argument is a field or an element of unknown type";
                return self.refuse(span.start, message, "pass a plain variable");
            };
            let (target, variable) = (self.code.text(span.clone()), self.fresh("out"));
            let readable = span.len() <= 3 || self.code.find(span.clone(), ".").is_none();
            let initial = if readable { &target } else { "NULL" };
            let before = format!("DECLARE {variable} {type_name} := {initial}; BEGIN ");
            self.code.replace(span, &variable);
            (self.code).wrap(
                statement.clone(),
                &before,
                &format!(" {target} := {variable}; END;"),
            );
        }
    }

    /// A statement that calls a procedure. `span` has the semicolon.
    pub(super) fn procedure_call(&mut self, span: Span) {
        let has_call = self.code.key(span.start) == "call";
        let at = span.start + usize::from(has_call);
        let path = at..self.code.path_end(at);
        let (end, arguments) = self.arguments(path.end);
        if path.is_empty() || end + 1 != span.end {
            return self.unsupported(span.start, "this statement");
        }
        let name = self.global_name(path.clone());
        let mut detours = Vec::new();
        match (&*name, self.callee(&name)) {
            ("raise_application_error" | "dbms_standard.raise_application_error", _) => {
                return self.application_error(at..end, &arguments);
            }
            ("dbms_lock.sleep" | "dbms_session.sleep", _) => {
                self.values(&arguments);
                if arguments.first().is_some_and(|a| a.name.is_some()) {
                    self.code.replace(path.end + 1..path.end + 3, "");
                }
                return self.code.replace(span.start..path.end, "PERFORM pg_sleep");
            }
            ("dbms_output.put_line" | "dbms_output.put", _) => {
                for value in self.values(&arguments) {
                    self.between_text_and_raw(&value, &Type::Text);
                }
            }
            (_, Some(routine)) => {
                if name.starts_with("dbms_aq") {
                    self.learn_owners(&arguments);
                }
                detours = self.pass(&routine.parameters, &arguments);
                self.code
                    .append(end - 1, if end == path.end { "()" } else { "" });
                self.effect.then(&routine.effect);
                if routine.returns.is_some() {
                    let remedy = "assign its result to a variable";
                    self.refuse(at, format!("{name} is a function"), remedy);
                }
            }
            (_, None) if self.constructor(&name, path.clone(), &arguments).is_some() => {}
            (_, None) => {
                self.values(&arguments);
                self.unseen(&name, at..end, end == path.end);
            }
        }
        if let Some(procedure) = layer::output_procedure(&name) {
            let brackets = if end == path.end { "()" } else { "" };
            (self.code).replace(path.clone(), &format!("{procedure}{brackets}"));
        }
        self.code.prepend(at, if has_call { "" } else { "CALL " });
        self.detour(span.clone(), detours);
        self.commit_as_oracle_does(span.end - 1);
    }

    /// `'scott.orders_t'` as the name of a queue or its table shows that `scott` is an owner.
    fn learn_owners(&mut self, arguments: &[Argument]) {
        for (position, argument) in arguments.iter().enumerate() {
            let names_queue = match &argument.name {
                Some(name) => name == "queue_name" || name == "queue_table",
                None => position == 0,
            };
            let text = self
                .code
                .string(argument.span.start)
                .filter(|_| names_queue);
            if let Some((owner, _)) = text.unwrap_or_default().split_once('.') {
                self.catalog
                    .schemas
                    .insert(owner.trim_matches('"').to_lowercase());
            }
        }
    }

    /// `n := dbms_aq.dequeue_array(...)` is a procedure call whose last parameter is `result`.
    pub(super) fn array_call(&mut self, span: Span, target: &Value) -> bool {
        let start = target.span.end + 1;
        let path = start..self.code.path_end(start);
        let (end, arguments) = self.arguments(path.end);
        let name = self.code.path(path.clone());
        let routine = layer::routine(name.trim_start_matches("sys."));
        let Some(routine) = routine.filter(|_| name.ends_with("_array") && end + 1 == span.end)
        else {
            return false;
        };
        self.global_name(path);
        self.values(&arguments);
        self.effect.then(&routine.effect);
        let result = self.code.text(target.span.clone());
        self.code.replace(span.start..start, "CALL");
        self.code.append(end - 2, &format!(", result => {result}"));
        true
    }
}
