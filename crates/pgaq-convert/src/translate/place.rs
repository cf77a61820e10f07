//! Variables and their parts, which can be read and assigned to.
//!
//! PL/pgSQL assigns to a field or an array's element by itself. A package's variable and an
//! associative array's element are no variables of its own, so a part of one is changed in a copy.

use std::rc::Rc;

use super::reference::Operand;
use super::{Translated, Translator, Value};
use crate::resolve::effect::{Effect, Raised};
use crate::resolve::errors::NO_DATA_FOUND;
use crate::resolve::scope::Symbol;
use crate::resolve::signature::Capture;
use crate::resolve::types::{Collection, CollectionKind, Type};
use crate::spelling::identifier;
use crate::syntax::{Arguments, Expr, ExprKind, Shape, Variable};

/// JMS keeps its properties as JSON, and Oracle shows them as a collection.
pub(super) fn is_jms_properties(owner: &Type, field: &str) -> bool {
    field == "properties"
        && owner
            .name()
            .is_some_and(|name| name == "sys.aq$_jms_header")
}

#[derive(Clone)]
pub(super) struct Place<'a> {
    root: Root<'a>,
    root_type: Type,
    steps: Vec<(Selector, Type)>,
}

#[derive(Clone)]
pub(super) enum Root<'a> {
    /// By its name in PL/pgSQL, and the depth of its routine.
    Local {
        name: String,
        depth: usize,
    },
    Package(Symbol<'a>),
}

#[derive(Clone)]
enum Selector {
    Field(String),
    Element(String, Rc<Collection>),
}

impl<'a> Place<'a> {
    pub fn new(root: Root<'a>, root_type: Type) -> Self {
        Self {
            root,
            root_type,
            steps: Vec::new(),
        }
    }

    pub fn ty(&self) -> &Type {
        self.steps.last().map_or(&self.root_type, |(_, ty)| ty)
    }

    pub fn field(mut self, name: &str, ty: Type) -> Self {
        self.steps.push((Selector::Field(name.to_owned()), ty));
        self
    }

    /// The name, if it is a whole variable of PL/pgSQL.
    pub fn plain(&self) -> Option<&str> {
        match &self.root {
            Root::Local { name, .. } if self.steps.is_empty() => Some(name),
            _ => None,
        }
    }

    fn prefix(&self, steps: usize) -> Self {
        Self {
            steps: self.steps[..steps].to_vec(),
            ..self.clone()
        }
    }
}

impl<'a> Translator<'a, '_> {
    pub(super) fn place(&mut self, expr: &Expr) -> Translated<Place<'a>> {
        let at = expr.span.start;
        let tables = std::mem::take(&mut self.tables);
        let operand = match &expr.kind {
            ExprKind::Reference(parts) => self.operand(parts, at, false).map(Some),
            _ => Ok(None),
        };
        self.tables = tables;
        match operand? {
            Some(Operand::Place(place)) => Ok(place),
            _ => self.refuse(
                at,
                format!(
                    "{} is not a variable that is declared here",
                    self.code().source(expr.span.clone())
                ),
                "if it is a package's, convert that package too, or name its file with --with",
            ),
        }
    }

    /// `(index)` after a collection.
    pub(super) fn element(
        &mut self,
        operand: Operand<'a>,
        arguments: &Arguments,
    ) -> Translated<Operand<'a>> {
        let at = arguments.span.start;
        let ty = match &operand {
            Operand::Place(place) => place.ty(),
            Operand::Value(value) => &value.ty,
            Operand::Done => &Type::Unknown,
        };
        let (Type::Collection(collection), [index]) = (ty.clone(), &arguments.list[..]) else {
            let remedy = "convert its type's definition too, or name that file with --with";
            return self.refuse(at, "this is not known to be a collection", remedy);
        };
        let index = self.key(&collection, &index.value)?;
        let element = collection.element.ty.clone();
        Ok(match operand {
            Operand::Place(mut place) => {
                place
                    .steps
                    .push((Selector::Element(index, collection), element));
                Operand::Place(place)
            }
            other => {
                let value = self.read_operand(other, at)?;
                Operand::Value(self.element_of(&value, &collection, &index))
            }
        })
    }

    /// An index or key. It may be written twice, so a call in it is made beforehand.
    pub(super) fn key(&mut self, collection: &Collection, expr: &Expr) -> Translated<String> {
        let ty = if let CollectionKind::Keyed(key) = &collection.kind {
            key
        } else {
            &Type::Integer
        };
        let key = self.compute(|this| {
            this.value(expr)
                .map(|value| this.pass(&value, ty, false, expr.span.start))
        })?;
        self.frame.before.extend(key.before);
        self.frame.effect.then(&key.effect);
        let key_works = key.effect.works || key.text.contains("nextval(");
        Ok(match key_works && self.can_run_before() {
            true => self.stored(&Value::new(key.text, ty.clone())).text,
            false => key.text,
        })
    }

    pub(super) fn read(&mut self, place: &Place<'a>) -> Translated<Value> {
        let text = match &place.root {
            Root::Local { name, .. } => name.clone(),
            Root::Package(symbol) => self.package_variable(symbol),
        };
        let mut value = Value::new(text, place.root_type.clone());
        for (selector, ty) in &place.steps {
            value = match selector {
                Selector::Field(name) => self.field_of(&value, name, ty.clone())?,
                Selector::Element(index, collection) => self.element_of(&value, collection, index),
            };
        }
        Ok(value)
    }

    pub(super) fn field_of(&mut self, value: &Value, name: &str, ty: Type) -> Translated<Value> {
        // `a.b.c` would be a schema, a table and a column.
        let is_variable = !self.in_sql() && !value.text.contains(['.', '(', ':']);
        let owner = if is_variable || matches!(value.ty, Type::Row(_)) {
            value.text.clone()
        } else {
            format!("({})", value.text)
        };
        if is_jms_properties(&value.ty, name) {
            return Ok(Value::new(format!("sys.properties_of({})", value.text), ty));
        }
        let text = format!("{owner}.{}", identifier(name));
        let default = self
            .field_defaults(&value.ty, true)?
            .into_iter()
            .find(|(field, _)| field == name);
        Ok(Value::new(
            default.map_or(text.clone(), |(_, default)| {
                format!("coalesce({text}, {default})")
            }),
            ty,
        ))
    }

    fn element_of(&mut self, value: &Value, collection: &Collection, index: &str) -> Value {
        let element = collection.element.ty.clone();
        if matches!(collection.kind, CollectionKind::Dense(_)) {
            self.may_fail();
        } else {
            self.frame
                .effect
                .then(&Effect::raising([Raised::state(NO_DATA_FOUND)]));
        }
        let text = match collection.kind {
            CollectionKind::Dense(_) => format!("sys.element({}, {index})", value.text),
            CollectionKind::Gapped => format!("sys.present_element({}, {index})", value.text),
            CollectionKind::Keyed(_) => format!(
                "sys.element({}, {index})::{}",
                value.text,
                element.name().unwrap_or_default()
            ),
        };
        Value::new(text, element)
    }

    /// The defaults of a record's fields. The layer's own records hold null for a default, so
    /// theirs apply on reading; all others, when a variable is made.
    fn field_defaults(&mut self, ty: &Type, of_library: bool) -> Translated<Vec<(String, String)>> {
        let definition = self
            .catalog
            .definition(ty)
            .filter(|it| it.scope.is_library() == of_library);
        let Some((Shape::Record(fields), scope)) =
            definition.and_then(|it| Some((it.shape()?, it.scope)))
        else {
            return Ok(Vec::new());
        };
        let default = |this: &mut Self, field: &Variable| -> Translated<Option<(String, String)>> {
            let ty = ty
                .field(&field.name.text)
                .map(|it| it.ty.clone())
                .unwrap_or_default();
            let text = match &field.initial {
                Some(initial) => Some(this.conditionally(|this| this.value_as(initial, &ty))?),
                None => this.initial_value(&ty)?,
            };
            Ok(text.map(|text| (field.name.text.clone(), text)))
        };
        let (is_native, tables) = (
            std::mem::take(&mut self.frame.is_native),
            std::mem::take(&mut self.tables),
        );
        let defaults = self.within(scope, |this| {
            fields
                .iter()
                .filter_map(|field| default(this, field).transpose())
                .collect()
        });
        (self.frame.is_native, self.tables) = (is_native, tables);
        defaults
    }

    /// What a new variable of this type holds, unless that is null.
    pub(super) fn initial_value(&mut self, ty: &Type) -> Translated<Option<String>> {
        let defaults = self.field_defaults(ty, false)?;
        if defaults
            .iter()
            .any(|(_, text)| text.len() > super::expression::LONGEST_EXPRESSION)
        {
            return self.refuse(
                0,
                "a record's defaults would become too large",
                "nest it less",
            );
        }
        let default = |name: &str| {
            defaults
                .iter()
                .find(|(field, _)| field == name)
                .map_or("NULL", |(_, text)| text)
        };
        let fields: Vec<&str> = ty
            .fields()
            .iter()
            .map(|field| default(&field.name))
            .collect();
        Ok((!defaults.is_empty()).then(|| {
            format!(
                "ROW({})::{}",
                fields.join(", "),
                ty.name().unwrap_or_default()
            )
        }))
    }

    /// Notes that a place is written. An enclosing routine must keep that after an error.
    pub(super) fn touch(&mut self, place: &Place<'a>) {
        if let Root::Local { name, depth } = &place.root
            && *depth < self.frame.depth
        {
            self.capture(
                name,
                Capture {
                    ty: place.root_type.clone(),
                    depth: *depth,
                    is_written: true,
                },
            );
            self.frame.writes_capture = true;
        }
    }

    /// Emits the statements that give a place a value.
    pub(super) fn store(&mut self, place: &Place<'a>, value: &str, at: usize) -> Translated<()> {
        self.touch(place);
        let is_keyed = |(selector, _): &(Selector, Type)| match selector {
            Selector::Element(_, it) => matches!(it.kind, CollectionKind::Keyed(_)),
            Selector::Field(_) => false,
        };
        let keyed = place.steps.iter().rposition(is_keyed);
        // The part of the place that is copied, if any.
        let whole = match (&place.root, keyed) {
            (_, Some(step)) => place.prefix(step + 1),
            (Root::Package(_), None) => place.prefix(0),
            (Root::Local { name, .. }, None) => return self.assign(name, place, 0, value, at),
        };
        let mut value = value.to_owned();
        if whole.steps.len() < place.steps.len() || keyed.is_some() {
            let copy = self.copy_of(&whole, whole.steps.len() < place.steps.len())?;
            self.assign(&copy, place, whole.steps.len(), &value, at)?;
            value = copy;
        }
        match (whole.steps.last(), &whole.root) {
            (Some((Selector::Element(key, _), _)), _) => {
                let table = whole.prefix(whole.steps.len() - 1);
                let text = format!(
                    "sys.with_element({}, {key}, {value}::text)",
                    self.read(&table)?.text
                );
                self.store(&table, &text, at)
            }
            (_, Root::Package(symbol)) => {
                self.set_package_variable(symbol, &Value::new(value, Type::Unknown), at)
            }
            _ => self.unsupported(at, "this assignment"),
        }
    }

    /// A variable for a package's variable or an associative array's element. An element that
    /// does not exist yet starts as a new variable would.
    fn copy_of(&mut self, whole: &Place<'a>, is_read: bool) -> Translated<String> {
        let ty = whole.ty().name().unwrap_or_default();
        let Some((Selector::Element(key, collection), _)) = whole.steps.last() else {
            let (value, copy) = (self.read(whole)?, self.temporary(&ty));
            self.frame.before.push(crate::plan::Step::simple(
                format!("{copy} := {};", value.text),
                Effect::default(),
            ));
            return Ok(copy);
        };
        let copy = self.temporary(&collection.element.text);
        if is_read {
            let table = self.read(&whole.prefix(whole.steps.len() - 1))?.text;
            let initial = self.initial_value(whole.ty())?.unwrap_or("NULL".to_owned());
            let text = format!(
                "{copy} := coalesce(sys.element_or_null({table}, {key})::{ty}, {initial});"
            );
            self.frame
                .before
                .push(crate::plan::Step::simple(text, Effect::default()));
        }
        Ok(copy)
    }

    /// Assigns to a variable, or to what the steps of `place` from the `first` on select in it.
    fn assign(
        &mut self,
        variable: &str,
        place: &Place<'a>,
        first: usize,
        value: &str,
        at: usize,
    ) -> Translated<()> {
        let (mut target, mut read) = (variable.to_owned(), variable.to_owned());
        let mut value = value.to_owned();
        for (step, (selector, _)) in place.steps.iter().enumerate().skip(first) {
            let part = match selector {
                Selector::Field(name) if is_jms_properties(place.prefix(step).ty(), name) => {
                    if step + 1 < place.steps.len() || self.code().key(at) == "extend" {
                        let message = "a change inside a JMS header's collection of properties \
                            is not converted";
                        return self.refuse(
                            at,
                            message,
                            "assign the whole collection, or call the message's setters",
                        );
                    }
                    value = format!("sys.properties_from({value})");
                    ".properties".to_owned()
                }
                Selector::Field(name) => format!(".{}", identifier(name)),
                Selector::Element(index, collection)
                    if collection.kind == CollectionKind::Gapped =>
                {
                    format!("[{index}]")
                }
                Selector::Element(index, _) => {
                    self.may_fail();
                    format!("[sys.subscript({index}, cardinality({read}))]")
                }
            };
            target += &part;
            read = format!("({read}){part}");
        }
        self.emit(format!("{target} := {value};"));
        Ok(())
    }
}
