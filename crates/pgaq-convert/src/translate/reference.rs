//! Names in expressions, with the fields, elements and methods that follow them.

use super::call::Callee;
use super::place::{Place, Root};
use super::{FrameKind, Translated, Translator, Value};
use crate::diagnostic::BY_HAND;
use crate::plan::Step;
use crate::resolve::catalog::Found;
use crate::resolve::effect::Effect;
use crate::resolve::scope::{Entry, Level, Symbol};
use crate::resolve::signature::Capture;
use crate::resolve::types::Type;
use crate::spelling::{among, identifier, literal};
use crate::syntax::{Arguments, Declared, Expr, Name, Part};

/// Packages of Oracle's that are not in the library, by how their names begin.
const ORACLE_PACKAGES: [&str; 8] = [
    "dbms_", "utl_", "apex_", "wwv_", "owa", "htp", "ctx_", "sdo_",
];

/// What a reference comes to.
pub(super) enum Operand<'a> {
    Value(Value),
    Place(Place<'a>),
    /// A procedure was called, and its statements have been emitted.
    Done,
}

/// The parts of a reference that are still to be read.
pub(super) struct Rest<'p> {
    pub parts: &'p [Part],
    pub at: usize,
    /// The reference is a whole statement, so it may end in a procedure.
    pub is_statement: bool,
}

impl<'p> Rest<'p> {
    /// The names with which it goes on.
    pub fn names(&self) -> Vec<&'p str> {
        self.parts
            .iter()
            .map_while(|part| {
                if let Part::Name(name) = part {
                    Some(&*name.text)
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn skip(&mut self, count: usize) {
        self.parts = &self.parts[count..];
    }

    pub fn arguments(&mut self) -> Option<&'p Arguments> {
        let [Part::Arguments(arguments), rest @ ..] = self.parts else {
            return None;
        };
        self.parts = rest;
        Some(arguments)
    }

    /// Whether a procedure may be called here.
    pub fn takes_procedure(&self) -> bool {
        self.is_statement && self.parts.is_empty()
    }
}

impl<'a> Translator<'a, '_> {
    pub(super) fn reference(&mut self, expr: &Expr, parts: &[Part]) -> Translated<Value> {
        if self.frame.is_native && !self.is_oracles_in_native(parts) {
            return self.native_reference(expr, parts);
        }
        let operand = self.operand(parts, expr.span.start, false)?;
        self.read_operand(operand, expr.span.start)
    }

    pub(super) fn read_operand(&mut self, operand: Operand<'a>, at: usize) -> Translated<Value> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Place(place) => self.read(&place),
            Operand::Done => self.refuse(at, "a procedure has no value", BY_HAND),
        }
    }

    pub(super) fn operand(
        &mut self,
        parts: &[Part],
        at: usize,
        is_statement: bool,
    ) -> Translated<Operand<'a>> {
        if let Some(value) = self.cursor_attribute(parts, at)? {
            return Ok(Operand::Value(value));
        }
        let mut rest = Rest {
            parts,
            at,
            is_statement,
        };
        let mut operand = self.head(&mut rest)?;
        for _ in 0..=crate::read::code::MAX_DEPTH {
            let Some((part, later)) = rest.parts.split_first() else {
                return Ok(operand);
            };
            rest.parts = later;
            operand = match part {
                Part::Name(name) => self.member(operand, name, &mut rest)?,
                Part::Arguments(arguments) => self.element(operand, arguments)?,
                _ => return self.unsupported(at, "this attribute"),
            };
        }
        self.refuse(at, "this name has too many parts", "split it up")
    }

    fn head(&mut self, rest: &mut Rest) -> Translated<Operand<'a>> {
        let (names, at) = (rest.names(), rest.at);
        if names.is_empty() {
            let first = &rest.parts[0];
            rest.skip(1);
            return match first {
                Part::Bind(name) => self.bind(name),
                Part::Value(value) => self.value(value).map(Operand::Value),
                _ => self.unsupported(at, "this expression"),
            };
        } else if let Some(column) = self.column(rest) {
            return Ok(Operand::Value(column));
        }
        if self
            .scope
            .fields_of_self
            .iter()
            .any(|field| field == names[0])
            && self.scope.find(names[0], at).is_empty()
        {
            return self.symbol(self.scope.find("self", at), rest);
        }
        let found = self.catalog.find(&self.scope, &names, at);
        if let Some(done) = self.unresolved_builtin(rest, found.as_ref().map(|(found, _)| found))? {
            return Ok(done);
        }
        match found {
            Some((Found::Symbols(symbols), used)) => {
                rest.skip(used);
                match self.symbol(symbols, rest)? {
                    Operand::Place(place) if used > 1 && self.in_sql() => {
                        Ok(self.out_of_columns_way(place))
                    }
                    operand => Ok(operand),
                }
            }
            Some((Found::Sequence(sequence), used))
                if names
                    .get(used)
                    .is_some_and(|it| among("nextval currval", it)) =>
            {
                rest.skip(used + 1);
                Ok(Operand::Value(self.sequence(&sequence, names[used], at)))
            }
            Some((Found::Package(package), used)) => {
                let name = names[..names.len().min(used + 1)].join(".");
                match package.is_library() {
                    true => self.refuse(
                        at,
                        format!("the Oracle layer has no {name}"),
                        "see docs/convert.md for what it has",
                    ),
                    false => self.refuse(
                        at,
                        format!("{name} is not declared in that package's specification"),
                        BY_HAND,
                    ),
                }
            }
            _ => self.unknown(rest),
        }
    }

    /// `routine.id` is the variable, also where a table has a column `id`. So a copy is used, under
    /// a name that no column has.
    fn out_of_columns_way(&mut self, place: Place<'a>) -> Operand<'a> {
        let Some(name) = place.plain() else {
            return Operand::Place(place);
        };
        let copy = self.temporary(&place.ty().name().unwrap_or("text".to_owned()));
        (self.frame.before).push(Step::simple(
            format!("{copy} := {name};"),
            Effect::default(),
        ));
        let root = Root::Local {
            name: copy,
            depth: self.frame.depth,
        };
        Operand::Place(Place::new(root, place.ty().clone()))
    }

    fn sequence(&mut self, name: &str, function: &str, at: usize) -> Value {
        let draws = function == "nextval";
        let earlier = self
            .in_sql()
            .then(|| self.frame.drawn.insert(name.to_owned(), draws))
            .flatten();
        if earlier.is_some_and(|drew| drew || draws) {
            let message = "in one row a sequence gives one number in Oracle, and may give two here";
            self.warn(at, message, "put NEXTVAL in a variable first");
        }
        self.out.needs += &format!(" {name}");
        Value::new(format!("{function}({})", literal(name)), Type::Bigint)
    }

    fn symbol(&mut self, symbols: Vec<Symbol<'a>>, rest: &mut Rest) -> Translated<Operand<'a>> {
        let symbol = &symbols[0];
        match symbol.kind() {
            None | Some(Declared::Variable(_)) => self.variable(symbol).map(Operand::Place),
            Some(Declared::Routine(_)) => {
                let is_sibling = symbol.scope.level == Level::Type
                    && symbol
                        .routine()
                        .is_some_and(|it| it.role == crate::syntax::Role::Member);
                let this = self
                    .scope
                    .find("self", rest.at)
                    .first()
                    .filter(|_| is_sibling)
                    .map(|this| self.variable(this));
                let receiver = this.transpose()?.map(Operand::Place);
                self.call(Callee { symbols, receiver }, rest)
            }
            Some(Declared::Type(_)) => self.use_type(symbol, rest),
            Some(Declared::Unreadable(_)) => self.refuse(
                rest.at,
                format!(
                    "{} is used here, and its declaration was not converted",
                    symbol.name()
                ),
                BY_HAND,
            ),
            _ => self.refuse(rest.at, format!("{} has no value", symbol.name()), BY_HAND),
        }
    }

    pub(super) fn variable(&mut self, symbol: &Symbol<'a>) -> Translated<Place<'a>> {
        let (declared, scope) = (self.catalog.declared_type(symbol)?, &symbol.scope);
        if scope.level == Level::Package {
            return Ok(Place::new(Root::Package(symbol.clone()), declared.ty));
        }
        let name = match &symbol.entry {
            Entry::Implicit(name, _) => name.clone(),
            Entry::Declared(declaration) => scope.variable_name(&declaration.name.text),
        };
        self.capture(
            &name,
            Capture {
                ty: declared.ty.clone(),
                depth: scope.depth,
                is_written: false,
            },
        );
        Ok(Place::new(
            Root::Local {
                name,
                depth: scope.depth,
            },
            declared.ty,
        ))
    }

    /// Notes the use of a variable, in case it is an enclosing routine's.
    pub(super) fn capture(&mut self, name: &str, capture: Capture) {
        if capture.depth < self.frame.depth {
            let is_written = capture.is_written;
            self.frame
                .captures
                .entry(name.to_owned())
                .or_insert(capture)
                .is_written |= is_written;
        }
    }

    /// `:name`: a trigger's row, a parameter of dynamic SQL, or a variable of SQL*Plus.
    fn bind(&mut self, name: &Name) -> Translated<Operand<'a>> {
        if let Some(symbol) = self.scope.find(&format!(":{}", name.text), name.at).first() {
            return self.variable(symbol).map(Operand::Place);
        }
        let ty = self
            .catalog
            .bind_variable(&name.text)
            .filter(|_| self.frame.depth == 0);
        let Some((ty, spelled)) = ty.and_then(|ty| Some((ty.clone(), ty.name()?))) else {
            let remedy = "declare it with VARIABLE, or put a value or a parameter in its place";
            return self.refuse(
                name.at,
                format!("the bind variable :{} is not declared here", name.text),
                remedy,
            );
        };
        let name = &name.text;
        if self.frame.kind == FrameKind::Script {
            return Ok(Operand::Value(Value::new(
                format!("nullif(:'{name}', '')::{spelled}"),
                ty,
            )));
        }
        self.add_variable(
            &format!("_{name}"),
            &format!("{spelled} := nullif(current_setting('bind.{name}'), '')"),
        );
        self.frame.binds.insert(name.clone());
        Ok(Operand::Place(Place::new(
            Root::Local {
                name: format!("_{name}"),
                depth: 0,
            },
            ty,
        )))
    }

    /// A name that no script declares.
    fn unknown(&mut self, rest: &mut Rest) -> Translated<Operand<'a>> {
        let (names, at) = (rest.names(), rest.at);
        let (written, last) = (names.join("."), names[names.len() - 1]);
        let is_oracles = |name: &&str| {
            *name == "sys" || ORACLE_PACKAGES.iter().any(|stem| name.starts_with(stem))
        };
        if names.len() > 1 && among("nextval currval", last) {
            rest.skip(names.len());
            return Ok(Operand::Value(self.sequence(
                &self.catalog.foreign_name(&names[..names.len() - 1]),
                last,
                at,
            )));
        } else if names[..names.len() - 1].iter().any(is_oracles)
            || super::builtin::is_absent(&written)
        {
            return self.unsupported(at, &written);
        } else if self.in_sql() && rest.parts.len() == 1 {
            if self
                .tables
                .iter()
                .flatten()
                .all(|table| table.columns.is_some())
            {
                self.warn(
                    at,
                    format!("no table here is known to have a column {written}"),
                    "check that it has one in PostgreSQL",
                );
            }
            rest.skip(1);
            return Ok(Operand::Value(Value::new(identifier(last), Type::Unknown)));
        }
        rest.skip(names.len());
        let name = self.catalog.foreign_name(&names);
        self.warn(
            at,
            format!("{written} is not defined in these scripts, so its use is not checked"),
            "convert its file too, or name that file with --with",
        );
        let list = rest
            .arguments()
            .map_or(&[][..], |arguments| &arguments.list);
        let mut texts = Vec::new();
        for argument in list {
            let prefix = argument.name.as_ref().map_or(String::new(), |name| {
                format!("{} => ", identifier(&name.text))
            });
            texts.push(prefix + &self.value(&argument.value)?.text);
        }
        self.frame.effect.then(&Effect::unseen(&written));
        let call = format!("{name}({})", texts.join(", "));
        if !rest.takes_procedure() {
            return Ok(Operand::Value(Value::new(call, Type::Unknown)));
        }
        self.emit(format!("CALL {call};"));
        Ok(Operand::Done)
    }
}
