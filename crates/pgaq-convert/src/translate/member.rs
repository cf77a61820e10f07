//! What follows a type or a value: a constructor, a field or a method.

use super::call::Callee;
use super::reference::{Operand, Rest};
use super::{Translated, Translator};
use crate::resolve::catalog::methods_of;
use crate::resolve::scope::Symbol;
use crate::resolve::types::Type;
use crate::spelling::among;
use crate::syntax::{Name, Part};

impl<'a> Translator<'a, '_> {
    /// A constructor, or a static method.
    pub(super) fn use_type(
        &mut self,
        symbol: &Symbol<'a>,
        rest: &mut Rest,
    ) -> Translated<Operand<'a>> {
        let ty = self.catalog.declared_type(symbol)?.ty;
        let methods = |name: &str| match symbol.scope.is_library() {
            true => self
                .catalog
                .library_member(&format!("{}_statics", symbol.name()), name),
            false => methods_of(symbol)
                .map(|methods| methods.own(name))
                .filter(|own| !own.is_empty()),
        };
        if let Some(name) = rest.names().first() {
            let Some(symbols) = methods(name) else {
                return self.unsupported(rest.at, &format!("{}.{name}", symbol.name()));
            };
            rest.skip(1);
            return self.call(
                Callee {
                    symbols,
                    receiver: None,
                },
                rest,
            );
        }
        let constructors = methods(symbol.name()).unwrap_or_default();
        self.construct(&ty, constructors, rest)
    }

    /// `.name` after a value.
    pub(super) fn member(
        &mut self,
        operand: Operand<'a>,
        name: &Name,
        rest: &mut Rest,
    ) -> Translated<Operand<'a>> {
        let ty = match &operand {
            Operand::Value(value) => value.ty.clone(),
            Operand::Place(place) => place.ty().clone(),
            Operand::Done => Type::Unknown,
        };
        if let Type::Collection(collection) = &ty {
            return self.collection_method(operand, collection, name, rest);
        } else if ty.field(&name.text).is_none()
            && let Some(symbols) = self.methods(&ty, &name.text)
        {
            return self.call(
                Callee {
                    symbols,
                    receiver: Some(operand),
                },
                rest,
            );
        }
        let is_open = matches!(ty, Type::Row(_))
            || ty.fields().is_empty() && (ty.has_fields() || !ty.is_known());
        let is_called =
            matches!(rest.parts.first(), Some(Part::Arguments(_))) || rest.takes_procedure();
        if ty.field(&name.text).is_none()
            && (!is_open
                || is_called
                || matches!(ty, Type::Foreign(_)) && among("count first last", &name.text))
        {
            let owner = ty.name().unwrap_or("this value".to_owned());
            let remedy =
                "if its type is yours, convert its definition too, or name that file with --with";
            return self.refuse(
                name.at,
                format!(
                    "{owner} has no field or method {} that is known here",
                    name.text
                ),
                remedy,
            );
        }
        let field = ty
            .field(&name.text)
            .map(|field| field.ty.clone())
            .unwrap_or_default();
        Ok(match operand {
            Operand::Place(place) => Operand::Place(place.field(&name.text, field)),
            other => {
                let value = self.read_operand(other, name.at)?;
                Operand::Value(self.field_of(&value, &name.text, field)?)
            }
        })
    }

    fn methods(&self, ty: &Type, name: &str) -> Option<Vec<Symbol<'a>>> {
        let library = |package: &str| {
            self.catalog
                .library_member(&format!("{package}_methods"), name)
        };
        match self.catalog.definition(ty) {
            Some(it) if it.scope.is_library() => library(if it.name().starts_with("aq$_jms") {
                "aq$_jms"
            } else {
                it.name()
            }),
            Some(it) => methods_of(&it)
                .map(|methods| methods.own(name))
                .filter(|own| !own.is_empty()),
            None if *ty == Type::Xml => library("xmltype"),
            // The payload of a queue table that no script creates.
            None if *ty == Type::Unknown && name.starts_with("get") => {
                library("aq$_jms").or(library("xmltype"))
            }
            None => None,
        }
    }
}
