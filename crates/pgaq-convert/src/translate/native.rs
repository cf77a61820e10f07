//! What ora2pg has converted already. Only what it leaves in Oracle's form is changed: the AQ
//! calls, constructors, subscripts, and exceptions.

use super::expression::{patches, texts};
use super::reference::Rest;
use super::{Translated, Translator, Value};
use crate::plan::{self, Item};
use crate::read::code::Span;
use crate::resolve::catalog::Found;
use crate::resolve::effect::{Effect, Raised, Site};
use crate::resolve::types::Type;
use crate::spelling::among;
use crate::syntax::{Declaration, Declared, Expr, Handled, Part, Routine};

/// Functions of Oracle's that ora2pg does not replace.
const LEFT_BY_ORA2PG: &str =
    "hextoraw rawtohex sys_guid nvl xmltype sqlcode raise_application_error";

impl<'a> Translator<'a, '_> {
    pub(super) fn native(&mut self, expr: &Expr, references: &[Expr]) -> Translated<Value> {
        let values = self.values(references)?;
        Ok(Value::new(
            self.replaced(expr, references, texts(values)),
            Type::Unknown,
        ))
    }

    /// Whether a reference names something that PostgreSQL would not understand as it stands.
    pub(super) fn is_oracles_in_native(&self, parts: &[Part]) -> bool {
        let (names, Some(Part::Name(first))) = (
            Rest {
                parts,
                at: 0,
                is_statement: false,
            }
            .names(),
            parts.first(),
        ) else {
            return false;
        };
        let is_called = |used: usize| matches!(parts.get(used), Some(Part::Arguments(_)));
        match self.catalog.find(&self.scope, &names, first.at) {
            _ if among(LEFT_BY_ORA2PG, &first.text) => true,
            Some((Found::Symbols(symbols), used)) => match symbols[0].kind() {
                _ if symbols[0].scope.is_library() => symbols[0].scope.name != "standard",
                Some(Declared::Routine(_)) => {
                    is_called(used) || self.code().key(first.at + 2 * used - 1) == ";"
                }
                Some(Declared::Type(_)) => is_called(used),
                _ => {
                    parts.len() > 2
                        || is_called(parts.len() - 1)
                        || self.has_methods(&symbols[0], parts)
                }
            },
            Some((Found::Package(package), _)) => package.is_library(),
            _ => false,
        }
    }

    fn has_methods(&self, variable: &crate::resolve::scope::Symbol<'a>, parts: &[Part]) -> bool {
        let ty = self.catalog.declared_type(variable).unwrap_or_default().ty;
        parts.len() > 1
            && (matches!(ty, Type::Collection(_))
                || ty
                    .name()
                    .is_some_and(|name| name.starts_with("sys.") || name.starts_with("dbms_")))
    }

    pub(super) fn is_variable_in_native(&self, parts: &[Part]) -> bool {
        let Some(Part::Name(first)) = parts.first() else {
            return false;
        };
        self.scope
            .find(&first.text, first.at)
            .first()
            .is_some_and(|symbol| symbol.routine().is_none())
    }

    /// A reference that stays as it is, but for what is in its arguments.
    pub(super) fn native_reference(&mut self, expr: &Expr, parts: &[Part]) -> Translated<Value> {
        let (code, at) = (self.code(), expr.span.start);
        // ora2pg writes SQLSTATE for SQLCODE, and leaves the number.
        let is_compared_with_number = (expr.span.end + 1..expr.span.end + 4)
            .find(|&at| !among("( in", code.key(at)))
            .is_some_and(|at| code.key(at) == "-");
        if let Some(name @ ("sqlstate" | "sqlerrm")) =
            expr.name().filter(|_| !self.frame.handlers.is_empty())
        {
            let message = self
                .error_information("sqlerrm", &[], at)?
                .unwrap_or_default()
                .text;
            let field = if is_compared_with_number {
                ".code"
            } else {
                ".state"
            };
            return Ok(Value::new(
                if name == "sqlerrm" {
                    message
                } else {
                    message.replace(".message", field)
                },
                Type::Unknown,
            ));
        }
        let arguments = || {
            parts
                .iter()
                .flat_map(|part| {
                    if let Part::Arguments(it) = part {
                        &it.list[..]
                    } else {
                        &[]
                    }
                })
                .map(|it| &it.value)
        };
        let values = self.values(arguments())?;
        Ok(Value::new(
            code.patched(expr.span.clone(), patches(arguments(), texts(values))),
            Type::Unknown,
        ))
    }

    pub(super) fn native_assignment(&mut self, target: &Expr, value: &Expr) -> Translated<()> {
        let text = self.value(value)?.text;
        self.frame.effect.or(&Effect::failing());
        match &target.kind {
            crate::syntax::ExprKind::Reference(parts)
                if self.is_variable_in_native(parts)
                    && parts.iter().any(|part| matches!(part, Part::Arguments(_))) =>
            {
                let place = self.place(target)?;
                self.store(&place, &text, target.span.start)
            }
            _ => {
                self.emit(format!(
                    "{} := {text};",
                    self.code().text(target.span.clone())
                ));
                Ok(())
            }
        }
    }

    pub(super) fn native_statement(&mut self, statement: &Expr) -> Translated<()> {
        let (code, span) = (self.code(), statement.span.clone());
        let site = if among(
            "insert update delete merge execute with lock",
            code.key(span.start),
        ) {
            Site::Change
        } else {
            Site::Query
        };
        let text = match code.key(span.start) {
            "raise" | "get" | "close" => self.value(statement)?.text,
            _ => self.as_statement(site, |this| this.value(statement))?.text,
        };
        if code.find(span.clone(), "into strict").is_some() {
            self.expect_one_row();
        }
        if code.key(span.start) == "raise"
            && !among("notice info log debug warning", code.key(span.start + 1))
        {
            let state = code
                .find(span, "errcode =")
                .and_then(|at| code.string(at + 2))
                .unwrap_or("P0001".to_owned());
            self.frame
                .effect
                .then(&Effect::raising([Raised::State(state)]));
        }
        // The script says for itself what a name means that is both a column and a variable.
        self.frame.has_sql = false;
        self.emit(text + ";");
        Ok(())
    }

    pub(super) fn native_declaration(&mut self, declaration: &Declaration) -> Translated<String> {
        let mut replaced = Vec::new();
        if let Declared::Variable(variable) = &declaration.kind {
            let ty = self
                .catalog
                .type_of(&self.scope, &variable.ty)
                .unwrap_or_default();
            if variable.ty.anchor.is_none()
                && !variable.ty.is_array
                && matches!(
                    ty.ty,
                    Type::Composite(_) | Type::Collection(_) | Type::Raw | Type::Xml
                )
            {
                replaced.push((variable.ty.span.clone(), ty.text));
            }
            if let Some(initial) = &variable.initial {
                replaced.push((
                    initial.span.clone(),
                    self.conditionally(|this| this.value(initial))?.text,
                ));
            }
        }
        Ok(self.code().patched(declaration.span.clone(), replaced))
    }

    /// A routine keeps its heading. `span` is what its dollar quotes hold.
    pub(super) fn native_routine(
        &mut self,
        routine: &Routine,
        span: &Span,
        body: plan::Body,
        effect: &Effect,
    ) -> Item {
        let code = self.code();
        if effect.ends_transaction && (routine.returns.is_some() || code.has("security definer")) {
            let message = "PostgreSQL lets no function, and no SECURITY DEFINER procedure, \
                commit or roll back";
            self.report(self.scope.error(
                routine.span.start,
                message,
                "convert the original PL/SQL, or move the COMMIT to the caller",
            ));
        }
        // ora2pg calls a function STABLE if it sees no DML in it.
        let text = |part: Span| {
            let stable = code.find(part.clone(), "stable").filter(|_| effect.works);
            code.patched(
                part,
                stable
                    .map(|at| (at..at + 1, "VOLATILE".to_owned()))
                    .into_iter()
                    .collect(),
            )
        };
        self.quoted_in_place(span, body, text)
    }

    /// The unit, with new PL/pgSQL between its dollar quotes.
    pub(super) fn quoted_in_place(
        &mut self,
        span: &Span,
        body: plan::Body,
        text: impl Fn(Span) -> String,
    ) -> Item {
        let code = self.code();
        let options = if code.key(span.start) == "#" { 3 } else { 0 };
        let after = text(span.end..code.len());
        self.out.needs += &format!(" {}", text(0..span.start));
        let after = format!("\n{after}{}", if after.ends_with(';') { "" } else { ";" });
        Item::Quoted {
            before: text(0..span.start + options),
            body,
            after,
            adds_quotes: false,
        }
    }

    /// ora2pg drops the `PRAGMA` of a declared exception, and keeps its name or numbers it from
    /// 50001. One that the routine handles but never raises was bound to an Oracle error.
    pub(super) fn lost_by_ora2pg(
        &mut self,
        handled: &Handled,
        at: usize,
        body: &Effect,
    ) -> Translated<Option<String>> {
        let code = self.code();
        let is_lost = |key: &str| match key.starts_with("'50") {
            true => !code.has(&format!("errcode = {key}")),
            false => {
                code.has(&format!("{key} exception ;"))
                    && !code.has(&format!("raise {key}"))
                    && !code.has(&format!("exception_init ( {key}"))
            }
        };
        let key = match handled {
            Handled::State(state) => format!("'{state}'"),
            Handled::Named(name) => name.dotted(),
            Handled::Others => return Ok(None),
        };
        if !self.frame.is_native || !is_lost(&key) {
            return Ok(None);
        }
        let handles = |at: &usize| among("when or sqlstate", code.key(at - 1));
        let is_alone = (1..code.len())
            .filter(handles)
            .all(|at| code.key(at) == key || !is_lost(code.key(at)));
        let remedy = "convert the original PL/SQL, or write the number of its PRAGMA \
            EXCEPTION_INIT here, as in SQLSTATE '25228'";
        let lost = format!("ora2pg dropped the Oracle error's number that {key} stands for");
        if !is_alone || !body.raises.contains(&Raised::state("25228")) {
            return self.refuse(at, lost, remedy);
        }
        let guess = if code.has("dbms_aq . listen") {
            "25254"
        } else {
            "25228"
        };
        self.warn(
            at,
            format!("{lost}; it is taken for ORA-{guess}, no message"),
            &format!("if it was another, {remedy}"),
        );
        Ok(Some(guess.to_owned()))
    }
}
