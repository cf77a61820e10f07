//! A package's schema, types, constants and variables.
//!
//! A constant or a variable is a function of its name. A variable's value is kept for the session,
//! as text, by `sys.set_package_value`.

use std::rc::Rc;

use super::routine::NOT_CONVERTED;
use super::{Frame, FrameKind, Translated, Translator, Value};
use crate::diagnostic::{BY_HAND, Diagnostic};
use crate::plan::{self, Item, Manner, Step, StepKind, in_sequence};
use crate::resolve::effect::{Catch, Effect};
use crate::resolve::scope::{Entry, Level, Scope, Symbol};
use crate::spelling::{dollar_quoted, hash, literal};
use crate::syntax::{Body, Declaration, Declared, Package, PackageKind, Shape, Tree, Variable};

const INITIALIZE: &str = "_initialize";
const DEFINERS_RIGHTS: &str = "SECURITY DEFINER SET search_path FROM CURRENT";

impl<'a> Translator<'a, '_> {
    /// All of a specification or a body but its routines.
    pub(super) fn package(&mut self, package: &'a Package) {
        let (scope, schema) = (
            self.scope.clone(),
            self.scope.schema.clone().unwrap_or_default(),
        );
        let owner = scope.owner.as_deref().map_or("NULL".to_owned(), literal);
        // psql would go on after the error, and replace the other package's routines.
        self.out.items.push(Item::Text(format!(
            "CALL sys.create_package({}, {owner});\n\\if :ERROR\n\\quit\n\\endif\n",
            literal(&schema)
        )));
        self.out.provides.push(package_mark(
            &scope,
            package.kind != PackageKind::Specification,
        ));
        self.out.needs += &format!(" {}", package_mark(&scope, false));
        for declaration in &package.declarations {
            let symbol = Symbol {
                entry: Entry::Declared(declaration),
                scope: scope.clone(),
            };
            if let Err(failure) = self.package_declaration(&symbol, declaration) {
                self.report(failure);
            }
        }
        if has_state(&scope) {
            let has_routines = package
                .declarations
                .iter()
                .any(|it| matches!(it.kind, Declared::Routine(_)));
            if has_routines
                && package.kind == PackageKind::Specification
                && Rc::ptr_eq(&self.catalog.with_body(&scope), &scope)
            {
                let message = "this specification takes the place of its body's initialization";
                self.warn(0, message, "convert the body with it, and run both");
            }
            self.initializer(package);
        }
    }

    fn package_declaration(
        &mut self,
        symbol: &Symbol<'a>,
        declaration: &'a Declaration,
    ) -> Translated<()> {
        let gap = self.code().gap(declaration.span.start);
        if !gap.trim().is_empty()
            && symbol
                .routine()
                .is_none_or(|it| matches!(it.body, Body::Absent))
        {
            self.out.items.push(Item::Text(format!("{}\n", gap.trim())));
        }
        match &declaration.kind {
            Declared::Variable(variable) => self.accessors(symbol, variable),
            Declared::Type(Shape::Record(_)) => self.define_record(symbol),
            Declared::Type(_) => self.catalog.declared_type(symbol).map(|_| ()),
            Declared::Unreadable(failure) => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    fn accessors(&mut self, symbol: &Symbol<'a>, variable: &Variable) -> Translated<()> {
        let declared = self.catalog.declared_type(symbol)?;
        let (name, ty) = (
            symbol.scope.stored_name(symbol.name()),
            declared.ty.name().unwrap_or_default(),
        );
        if ty == "record" || ty == "refcursor" {
            return self.unsupported(variable.name.at, "a package's variable of a cursor's type");
        }
        self.out.needs += &format!(" {ty}");
        self.out.provides.push(name.clone());
        let heading = format!("CREATE OR REPLACE FUNCTION {name}() RETURNS {ty}");
        if let Some(value) = variable.initial.as_ref().filter(|_| is_fixed(variable)) {
            let value = Value::new(self.value_as(value, &declared.ty)?, declared.ty.clone());
            let value = declared
                .ty
                .cast_name()
                .map_or(value.text.clone(), |_| value.cast(&declared.text));
            self.out
                .items
                .push(Item::Text(format!("{heading} IMMUTABLE RETURN {value};\n")));
            return Ok(());
        }
        let (key, start) = (
            literal(&name),
            format!("PERFORM {}();", symbol.scope.stored_name(INITIALIZE)),
        );
        let read = dollar_quoted(&format!(
            " DECLARE _value {ty}; BEGIN {start} _value := \
             sys.package_value({key}); RETURN _value; END "
        ));
        let write = dollar_quoted(&format!(
            " DECLARE _value {} := $1; BEGIN {start} PERFORM \
             sys.set_package_value({key}, _value::text); END ",
            declared.text
        ));
        let setter = setter(symbol);
        self.out.items.push(Item::Text(format!(
            "{heading} LANGUAGE plpgsql STABLE\n  {DEFINERS_RIGHTS} AS {read};\n\
             CREATE OR REPLACE PROCEDURE {setter}({ty}) LANGUAGE plpgsql\n  {DEFINERS_RIGHTS} AS \
             {write};\n"
        )));
        let is_private =
            matches!(&symbol.scope.source.tree, Tree::Package(it) if it.kind == PackageKind::Body);
        if is_private && !symbol.scope.has_callers_rights {
            let revoke = format!("REVOKE ALL ON ROUTINE {name}(), {setter}({ty}) FROM PUBLIC;\n");
            self.out.items.push(Item::Text(revoke));
        }
        Ok(())
    }

    /// The function that gives the variables their first values and runs the body's own statements,
    /// once in a session. The body's takes the place of the specification's.
    fn initializer(&mut self, package: &'a Package) {
        let (scope, mut findings) = (self.scope.clone(), 0);
        let frame = Frame {
            kind: FrameKind::Routine,
            depth: 1,
            reads_row_count: self.code().has("sql %"),
            ..Frame::default()
        };
        let (mut steps, frame) = self.in_frame(frame, |this| {
            let mut parts: Vec<_> = scope
                .outwards()
                .filter(|part| part.level == Level::Package)
                .cloned()
                .collect();
            parts.reverse();
            let mut steps: Vec<Step> = parts
                .into_iter()
                .flat_map(|part| this.within(part, Self::first_values))
                .collect();
            findings = this.out.findings.len();
            let mut local = scope.child(Level::Local, "", &[]);
            (local.depth, local.prefix) = (1, format!("{INITIALIZE}__"));
            match &package.initialization {
                Some(Ok(block)) => {
                    steps.push(this.within(Rc::new(local), |this| this.block(block, "", None)))
                }
                Some(Err(failure)) => this.report(failure.clone()),
                None => {}
            }
            steps
        });
        if in_sequence(&steps).ends_transaction {
            self.report(scope.error(
                0,
                "the package's initialization commits, which PostgreSQL forbids there",
                BY_HAND,
            ));
        }
        // A new text starts afresh, in a session that has used the old one too.
        let (name, version) = (scope.stored_name(INITIALIZE), hash(&self.code().essence()));
        let start = Step::simple(
            format!(
                "IF NOT sys.starts_package({}, '{version:x}') THEN RETURN; END IF;",
                literal(&name)
            ),
            Effect::default(),
        );
        let is_broken = self.first_error(findings).is_some();
        if is_broken {
            let message = literal(&format!(
                "the initialization of {} was not converted from Oracle",
                scope.name
            ));
            steps = vec![Step::simple(
                format!("RAISE feature_not_supported USING MESSAGE = {message};"),
                Effect::default(),
            )];
        } else {
            steps.insert(0, start);
            steps.push(Step::simple(
                format!(
                    "PERFORM sys.set_package_value({}, '{version:x}');",
                    literal(&name)
                ),
                Effect::default(),
            ));
        }
        steps
            .iter_mut()
            .for_each(|step| step.gap = "\n  ".to_owned());
        let body = plan::Body {
            additions: frame.additions,
            steps,
            has_sql: frame.has_sql,
        };
        let before = format!(
            "CREATE OR REPLACE FUNCTION {name}() RETURNS void LANGUAGE plpgsql\n  \
             {DEFINERS_RIGHTS} AS "
        );
        self.out.items.push(Item::Quoted {
            before,
            body,
            after: ";\n".to_owned(),
            adds_quotes: true,
        });
    }

    fn first_values(&mut self) -> Vec<Step> {
        let scope = self.scope.clone();
        let symbols = scope.declarations.iter().map(|declaration| Symbol {
            entry: Entry::Declared(declaration),
            scope: scope.clone(),
        });
        symbols
            .filter_map(|symbol| self.first_value(&symbol))
            .collect()
    }

    /// A variable whose first value needs something that is not converted gets none, and raises
    /// when it is read. The rest of its package lives on.
    fn first_value(&mut self, symbol: &Symbol<'a>) -> Option<Step> {
        let variable = symbol.variable().filter(|variable| !is_fixed(variable))?;
        let (ty, at) = (
            self.catalog.declared_type(symbol).ok()?.ty,
            variable.name.at,
        );
        let key = literal(&symbol.scope.stored_name(symbol.name()));
        let body = self.run(|this| {
            let value = match &variable.initial {
                Some(initial) => Some(this.value_as(initial, &ty)?),
                None => this.initial_value(&ty)?,
            };
            match value {
                Some(value) => {
                    this.set_package_variable(symbol, &Value::new(value, ty.clone()), at)?
                }
                None => this.emit(format!("PERFORM sys.set_package_value({key}, NULL);")),
            }
            Ok(())
        });
        let lose = Step::simple(
            format!("PERFORM sys.lose_package_value({key});"),
            Effect::default(),
        );
        if body.is_empty() {
            return Some(lose);
        }
        let (body_effect, catch) = (
            in_sequence(&body),
            Catch {
                states: vec![NOT_CONVERTED.to_owned()],
                others: false,
            },
        );
        let handler = catch
            .catches_any(&body_effect.raises)
            .then(|| plan::Handler {
                gap: String::new(),
                catch,
                remark: String::new(),
                body: vec![lose],
                manner: Manner::Undoes,
            });
        let block = plan::Block {
            begin: "BEGIN".to_owned(),
            exception: " EXCEPTION".to_owned(),
            end: " END".to_owned(),
            body,
            body_effect: body_effect.clone(),
            handlers: handler.into_iter().collect(),
            ..plan::Block::default()
        };
        Some(Step::new(StepKind::Block(Box::new(block)), body_effect))
    }

    /// A routine starts its package if that could be noticed.
    pub(super) fn start_package(&mut self) {
        let mut parts = self
            .scope
            .outwards()
            .filter(|part| part.level == Level::Package);
        let is_computed = |it: &Variable| it.initial.as_ref().is_some_and(|it| !it.is_literal());
        if let Some(part) =
            parts.find(|part| has_initialization(part) || variables(part).any(is_computed))
        {
            let name = part.stored_name(INITIALIZE);
            self.frame.before.push(Step::simple(
                format!("PERFORM {name}();"),
                Effect::default(),
            ));
        }
    }

    pub(super) fn package_variable(&mut self, symbol: &Symbol<'a>) -> String {
        format!("{}()", symbol.scope.stored_name(symbol.name()))
    }

    pub(super) fn set_package_variable(
        &mut self,
        symbol: &Symbol<'a>,
        value: &Value,
        at: usize,
    ) -> Result<(), Diagnostic> {
        if symbol.scope.is_library() {
            return self.refuse(at, format!("{} is a constant", symbol.name()), BY_HAND);
        }
        let ty = self.catalog.declared_type(symbol)?.ty;
        let value = match ty.cast_name() {
            Some(name) => value.cast(&name),
            None => self.stored(&Value::new(&value.text, ty)).text,
        };
        self.emit(format!("CALL {}({value});", setter(symbol)));
        Ok(())
    }
}

/// What stands for a package's specification or body among the names that a unit provides.
pub(super) fn package_mark(scope: &Scope, is_body: bool) -> String {
    crate::spelling::qualified(
        scope.schema.as_deref(),
        if is_body { "_body" } else { "_specification" },
    )
}

fn setter(symbol: &Symbol) -> String {
    symbol.scope.stored_name(&format!("_set_{}", symbol.name()))
}

fn is_fixed(variable: &Variable) -> bool {
    variable.is_constant
        && variable
            .initial
            .as_ref()
            .is_some_and(|initial| initial.is_literal())
}

fn has_initialization(scope: &Scope) -> bool {
    matches!(&scope.source.tree, Tree::Package(package) if package.initialization.is_some())
}

/// A package's variables and constants, which stand in front of the routines' bodies.
fn variables<'a>(scope: &Scope<'a>) -> impl Iterator<Item = &'a Variable> {
    let items = scope
        .declarations
        .iter()
        .take_while(|it| !it.defines_routine());
    items.filter_map(|item| match &item.kind {
        Declared::Variable(variable) => Some(variable),
        _ => None,
    })
}

fn has_state(scope: &Rc<Scope>) -> bool {
    scope
        .outwards()
        .any(|part| has_initialization(part) || !variables(part).all(is_fixed))
}
