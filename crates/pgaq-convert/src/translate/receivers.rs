//! The variables that a row goes into, by `INTO` or `BULK COLLECT INTO`.

use super::cursor::ROW_COUNT;
use super::place::Place;
use super::{Translated, Translator, Value};
use crate::diagnostic::BY_HAND;
use crate::resolve::effect::Effect;
use crate::resolve::types::{CollectionKind, Type};
use crate::syntax::Targets;

/// What PL/pgSQL's `INTO` is given, and what must be done with that afterwards.
pub(super) struct Receivers<'a> {
    pub list: String,
    pub types: Vec<Type>,
    copies: Vec<(Value, Place<'a>)>,
}

impl<'a> Translator<'a, '_> {
    /// PL/pgSQL would spread a row over an object's fields, and cannot put one into a part of a
    /// variable. Such targets get a variable in between; an object's holds it as text. So do all,
    /// unless there is sure to be a row.
    pub(super) fn receivers(&mut self, into: &Targets, has_row: bool) -> Translated<Receivers<'a>> {
        let (mut names, mut types, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        for target in &into.list {
            let place = self.place(target)?;
            let takes_row = into.list.len() == 1 && place.ty().is_record();
            let is_object = place.ty().has_fields() && !takes_row;
            types.extend(match takes_row {
                true => place
                    .ty()
                    .fields()
                    .iter()
                    .map(|field| field.declared.ty.clone())
                    .collect(),
                false => vec![place.ty().clone()],
            });
            if let Some(name) = place.plain().filter(|_| !is_object && has_row) {
                self.touch(&place);
                names.push(name.to_owned());
                continue;
            }
            let name = place
                .ty()
                .name()
                .filter(|_| !is_object)
                .unwrap_or("text".to_owned());
            names.push(self.temporary(&name));
            let variable = Value::new(&names[names.len() - 1], place.ty().clone());
            let cast = place
                .ty()
                .cast_name()
                .filter(|_| is_object)
                .map(|name| variable.cast(&name));
            copies.push((
                Value::new(cast.unwrap_or(variable.text), variable.ty),
                place,
            ));
        }
        Ok(Receivers {
            list: names.join(", "),
            types,
            copies,
        })
    }

    pub(super) fn copy(&mut self, receivers: Receivers<'a>, at: usize) -> Translated<()> {
        receivers
            .copies
            .iter()
            .try_for_each(|(value, place)| self.store(place, &value.text, at))
    }

    pub(super) fn copy_if(
        &mut self,
        found: &str,
        receivers: Receivers<'a>,
        at: usize,
    ) -> Translated<()> {
        let body = self.run(|this| this.copy(receivers, at));
        if !body.is_empty() {
            let effect = crate::plan::in_sequence(&body);
            let test = Some(crate::plan::Computed {
                before: Vec::new(),
                text: found.to_owned(),
                effect: Effect::default(),
            });
            self.push(
                crate::plan::StepKind::Choice(
                    vec![crate::plan::Arm {
                        gap: String::new(),
                        test,
                        body,
                    }],
                    " ".to_owned(),
                ),
                effect,
            );
        }
        Ok(())
    }

    /// `BULK COLLECT INTO`. `repeat` writes the loop from the variables for a row, the statements
    /// that add it, and the variable that counts.
    pub(super) fn collect(
        &mut self,
        into: &Targets,
        repeat: impl FnOnce(&str, &str, &str) -> String,
    ) -> Translated<()> {
        let count = self.temporary("bigint");
        let (mut start, mut append, mut list) = (
            format!("{count} := 0;"),
            format!("{count} := {count} + 1;"),
            Vec::new(),
        );
        let mut results = Vec::new();
        for target in &into.list {
            let place = self.place(target)?;
            let Type::Collection(collection) = place.ty().clone() else {
                return self.refuse(
                    target.span.start,
                    "this is not known to be a collection",
                    BY_HAND,
                );
            };
            let element = &collection.element;
            let is_object =
                element.ty.has_fields() && !(into.list.len() == 1 && element.ty.is_record());
            let (row, name) = (
                self.temporary(if is_object { "text" } else { &element.text }),
                element.ty.name().unwrap_or_default(),
            );
            // An array of arrays would have two dimensions.
            let name = if name.ends_with("[]") {
                "text".to_owned()
            } else {
                name
            };
            let rows = self.temporary(&format!("{name}[]"));
            start += &format!(" {rows} := '{{}}';");
            append += &format!(" {rows}[{count}] := {row}::{name};");
            let is_keyed = matches!(collection.kind, CollectionKind::Keyed(_));
            results.push((
                place,
                if is_keyed {
                    format!("sys.numbered({rows})")
                } else {
                    rows
                },
            ));
            list.push(row);
        }
        self.frame.effect.or(&Effect::failing());
        let counted = if self.counts_rows() {
            format!(" {ROW_COUNT} := {count};")
        } else {
            String::new()
        };
        self.emit(format!(
            "{start} {}{counted}",
            repeat(&list.join(", "), &append, &count)
        ));
        results
            .iter()
            .try_for_each(|(place, rows)| self.store(place, rows, into.span.start))
    }
}
