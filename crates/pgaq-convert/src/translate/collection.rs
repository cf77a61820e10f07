//! The constructors of objects, records and collections, and the methods of collections.

use super::call::Callee;
use super::reference::{Operand, Rest};
use super::{Translated, Translator, Value};
use crate::resolve::scope::Symbol;
use crate::resolve::types::{Collection, CollectionKind, Type};
use crate::syntax::{Argument, Name};

impl<'a> Translator<'a, '_> {
    /// `type(arguments)`. One of the type's own `constructors` goes before the one of its fields.
    pub(super) fn construct(
        &mut self,
        ty: &Type,
        constructors: Vec<Symbol<'a>>,
        rest: &mut Rest,
    ) -> Translated<Operand<'a>> {
        let mut ahead = Rest { ..*rest };
        let list = ahead
            .arguments()
            .map_or(&[][..], |arguments| &arguments.list);
        if !constructors.is_empty()
            && (list.len() != ty.fields().len() || self.has_overload_for(&constructors, list)?)
        {
            return self.call(
                Callee {
                    symbols: constructors,
                    receiver: None,
                },
                rest,
            );
        }
        rest.arguments();
        self.may_fail();
        let text = match ty {
            Type::Collection(collection) => self.collection_of(ty, collection, list, rest.at)?,
            Type::Composite(_) => self.composite_of(ty, list, rest.at)?,
            _ => return self.unsupported(rest.at, "this constructor"),
        };
        Ok(Operand::Value(Value::new(text, ty.clone())))
    }

    fn collection_of(
        &mut self,
        ty: &Type,
        collection: &Collection,
        list: &[Argument],
        at: usize,
    ) -> Translated<String> {
        let name = ty.name().unwrap_or_default();
        if list.iter().any(|argument| argument.name.is_some()) {
            return self.unsupported(at, "a collection's constructor with keys");
        }
        let mut elements = Vec::new();
        for argument in list {
            let value = self.value(&argument.value)?;
            elements.push(self.pass(&value, &collection.element.ty, value.ty == Type::Null, at));
        }
        let element = collection.element.ty.name().unwrap_or_default();
        let array = format!("ARRAY[{}]::{element}[]", elements.join(", "));
        Ok(match &collection.kind {
            CollectionKind::Keyed(Type::Integer) => format!("sys.numbered({array})"),
            CollectionKind::Keyed(_) if list.is_empty() => format!("NULL::{name}"),
            CollectionKind::Keyed(_) => return self.unsupported(at, "this constructor"),
            _ => array,
        })
    }

    fn composite_of(&mut self, ty: &Type, list: &[Argument], at: usize) -> Translated<String> {
        let (name, fields) = (ty.name().unwrap_or_default(), ty.fields());
        let definition = self.catalog.definition(ty);
        let is_library = definition.as_ref().is_some_and(|it| it.scope.is_library());
        if list.is_empty() && ty.is_record() {
            return Ok(self.initial_value(ty)?.unwrap_or(format!("NULL::{name}")));
        } else if list.len() > fields.len() || list.len() < fields.len() && !is_library {
            return self.refuse(
                at,
                format!(
                    "{name} has {} fields, and {} are given",
                    fields.len(),
                    list.len()
                ),
                "give each a value",
            );
        }
        let mut texts = vec!["NULL".to_owned(); fields.len()];
        for (position, argument) in list.iter().enumerate() {
            let named = argument
                .name
                .as_ref()
                .map(|name| fields.iter().position(|field| field.name == name.text));
            let Some(position) = named.unwrap_or(Some(position)) else {
                return self.refuse(
                    argument.value.span.start,
                    format!("{name} has no such field"),
                    "check its name",
                );
            };
            let (value, wanted) = (self.value(&argument.value)?, &fields[position].declared.ty);
            texts[position] = self.pass(&value, wanted, false, argument.value.span.start);
            if super::place::is_jms_properties(ty, &fields[position].name) {
                texts[position] = format!("sys.properties_from({})", texts[position]);
            }
        }
        // An object's constructor checks lengths, where a cast would cut text off.
        Ok(match is_library || ty.is_record() {
            true => format!("ROW({})::{name}", texts.join(", ")),
            false => format!("{name}({})", texts.join(", ")),
        })
    }

    pub(super) fn collection_method(
        &mut self,
        operand: Operand<'a>,
        collection: &Collection,
        method: &Name,
        rest: &mut Rest,
    ) -> Translated<Operand<'a>> {
        let list = rest
            .arguments()
            .map_or(&[][..], |arguments| &arguments.list);
        let keys = list
            .iter()
            .map(|argument| self.key(collection, &argument.value))
            .collect::<Translated<Vec<_>>>()?;
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        if let (Operand::Place(place), true) = (&operand, rest.takes_procedure()) {
            let it = self.read(place)?.text;
            self.may_fail();
            let Some(changed) = changed(&it, collection, &method.text, &keys) else {
                return self.unsupported(
                    method.at,
                    &format!("this use of {}", method.text.to_uppercase()),
                );
            };
            match (place.plain(), &collection.kind, &*method.text, keys.len()) {
                // PL/pgSQL adds an element in place, where a function would copy the array.
                (Some(name), CollectionKind::Dense(None), "extend", 0) => {
                    self.touch(place);
                    self.emit(format!("{name}[sys.size({name}) + 1] := NULL;"));
                }
                _ => self.store(place, &changed, method.at)?,
            }
            return Ok(Operand::Done);
        }
        let it = self.read_operand(operand, method.at)?.text;
        let key_type = if let CollectionKind::Keyed(key) = &collection.kind {
            key.clone()
        } else {
            Type::Integer
        };
        let (text, ty) = match (&*method.text, &collection.kind, &keys[..]) {
            ("count", CollectionKind::Gapped, []) => (
                format!("coalesce(cardinality(array_remove({it}, NULL)), 0)"),
                Type::Integer,
            ),
            ("count", _, []) => (format!("sys.size({it})"), Type::Integer),
            ("limit", CollectionKind::Dense(Some(limit)), []) => (limit.clone(), Type::Integer),
            ("limit", _, []) => ("NULL::integer".to_owned(), Type::Integer),
            ("exists", CollectionKind::Gapped, [key]) => (
                format!("(({it})[{key}] IS DISTINCT FROM NULL)"),
                Type::Boolean,
            ),
            ("exists", _, [key]) => (format!("sys.has_key({it}, {key})"), Type::Boolean),
            ("next" | "prior", CollectionKind::Gapped, [key]) => (
                format!("sys.{}_present({it}, {key})", method.text),
                key_type,
            ),
            ("first" | "last", _, []) => (format!("sys.{}_key({it})", method.text), key_type),
            ("next" | "prior", _, [key]) => {
                (format!("sys.{}_key({it}, {key})", method.text), key_type)
            }
            _ => {
                return self.unsupported(
                    method.at,
                    &format!("this use of {}", method.text.to_uppercase()),
                );
            }
        };
        Ok(Operand::Value(Value::new(text, ty)))
    }
}

/// What a collection is after one of its procedures. An array cannot have a gap, so no single
/// element is deleted from a nested table.
fn changed(it: &str, collection: &Collection, method: &str, keys: &[&str]) -> Option<String> {
    Some(match (method, &collection.kind, keys) {
        ("extend", CollectionKind::Dense(limit), _) if keys.len() <= 2 => {
            let (count, model) = (keys.first().unwrap_or(&"1"), keys.get(1).unwrap_or(&"NULL"));
            format!(
                "sys.extended({it}, {count}, {model}, {})",
                limit.as_deref().unwrap_or("NULL")
            )
        }
        ("trim", CollectionKind::Dense(_), [] | [_]) => {
            format!("sys.trimmed({it}, {})", keys.first().unwrap_or(&"1"))
        }
        ("delete", CollectionKind::Keyed(_), []) => "NULL".to_owned(),
        ("delete", CollectionKind::Keyed(_), [key]) => {
            format!("sys.without_keys({it}, {key}, {key})")
        }
        ("delete", CollectionKind::Keyed(_), [low, high]) => {
            format!("sys.without_keys({it}, {low}, {high})")
        }
        ("delete", _, []) => "'{}'".to_owned(),
        _ => return None,
    })
}
