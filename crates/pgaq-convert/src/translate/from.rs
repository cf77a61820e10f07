//! The tables that a query has in sight, and the columns that its names stand for.

use super::query::Visible;
use super::reference::Rest;
use super::{Translated, Translator, Value};
use crate::resolve::tables::Relation;
use crate::resolve::types::{Collection, CollectionKind, Field, Type};
use crate::spelling::{identifier, literal};
use crate::syntax::{self, Expr, Part, Path, Table};

impl Translator<'_, '_> {
    pub(super) fn table_name(&mut self, path: &Path) -> Translated<Relation> {
        self.catalog
            .relation(&self.scope, &path.parts())
            .map_err(|view| {
                self.scope.error(
                    path.span.start,
                    format!("PostgreSQL has no {view}"),
                    "ask PostgreSQL's catalog, or one of the views of queues",
                )
            })
    }

    /// Brings a table into sight, and gives its text with its alias. `levels` is the count of a
    /// `CONNECT BY LEVEL`.
    pub(super) fn table(
        &mut self,
        table: &Table,
        levels: Option<&Expr>,
    ) -> Translated<(std::ops::Range<usize>, String)> {
        let (at, alias) = (
            table.span.start,
            table.alias.as_ref().map(|alias| &*alias.text),
        );
        let mut suffix = "";
        let (text, mut visible) = match &table.source {
            syntax::Rows::Named { path, link } if path.last() == "dual" => {
                self.dual(link.as_deref(), levels)?
            }
            _ if levels.is_some() => return self.unsupported(at, "CONNECT BY"),
            syntax::Rows::Named { link: Some(_), .. } => {
                return self.unsupported(at, "a table behind a link");
            }
            syntax::Rows::Named { path, .. } => self.named_table(path)?,
            syntax::Rows::Query(query) => {
                // It cannot see the tables beside it.
                let beside = self.tables.pop().unwrap_or_default();
                let rows = self.with_tables(|this| this.query(query, &[]));
                self.tables.push(beside);
                let rows = rows?;
                (
                    format!("({})", rows.text),
                    Visible::new(
                        &format!("_rows_{}", self.serial()),
                        rows.columns.map(Into::into),
                    ),
                )
            }
            syntax::Rows::Collection(collection) => {
                let value = self.value(collection)?;
                let Type::Collection(kind) = &value.ty else {
                    return self.refuse(
                        at,
                        "this is not known to be a collection",
                        "convert its type's definition too, or name that file with --with",
                    );
                };
                suffix = if kind.element.ty.has_fields() {
                    ""
                } else {
                    " (column_value)"
                };
                unnested(&value.text, kind, format!("_rows_{}", self.serial()))
            }
        };
        let is_named = alias.is_some() || !text.ends_with(&identifier(&visible.name));
        visible.name = alias.map_or(visible.name, str::to_owned);
        let text = if is_named {
            format!("{text} AS {}{suffix}", identifier(&visible.name))
        } else {
            text
        };
        self.tables
            .last_mut()
            .into_iter()
            .for_each(|tables| tables.push(visible.clone()));
        Ok((
            at..table
                .alias
                .as_ref()
                .map_or(table.span.end, |alias| alias.at + 1),
            text,
        ))
    }

    fn named_table(&mut self, path: &Path) -> Translated<(String, Visible)> {
        let common = self
            .tables
            .iter()
            .flatten()
            .rfind(|table| table.is_definition && path.parts() == [&*table.name]);
        if let Some(common) = common {
            return Ok((
                identifier(&common.name),
                Visible {
                    is_definition: false,
                    ..common.clone()
                },
            ));
        }
        let relation = self.table_name(path)?;
        Ok((relation.name, Visible::new(path.last(), relation.columns)))
    }

    fn dual(&mut self, link: Option<&str>, levels: Option<&Expr>) -> Translated<(String, Visible)> {
        let field = |name: &str, ty: Type| Field {
            name: name.to_owned(),
            declared: ty.spelled(),
        };
        let mut columns = vec![field("dummy", Type::Varchar)];
        let rest = match (link, levels) {
            // The test raises an error if the link does not work, as the query would.
            (Some(link), _) => format!(" FROM pgaq.test_link({})", literal(link)),
            (None, Some(count)) => {
                columns.push(field("level", Type::Number));
                format!(
                    ", level FROM generate_series(1, greatest({}, 1)) level",
                    self.value_as(count, &Type::Number)?
                )
            }
            (None, None) => String::new(),
        };
        Ok((
            format!("(SELECT 'X'::text AS dummy{rest})"),
            Visible::new("dual", Some(columns.into())),
        ))
    }

    /// The column with which a reference begins, if it is known to be one.
    pub(super) fn column(&mut self, rest: &mut Rest) -> Option<Value> {
        let names = rest.names();
        let tables = || {
            self.tables
                .iter()
                .rev()
                .flatten()
                .filter(|table| !table.is_definition)
        };
        let is_call = |count: usize| matches!(rest.parts.get(count), Some(Part::Arguments(_)));
        // `table.column`, perhaps with an owner in front.
        let qualified = (0..names.len().saturating_sub(1).min(2)).find_map(|owner| {
            let table = tables().find(|table| table.name == names[owner])?;
            let ty = table.column(names[owner + 1]);
            let is_variable = !self.scope.find(names[0], rest.at).is_empty();
            let is_column = ty.is_some()
                || table.row == Type::Unknown
                    && !is_call(owner + 2)
                    && !(is_variable && (owner > 0 || table.columns.is_some()));
            let text = format!(
                "{}.{}",
                identifier(&table.name),
                identifier(names[owner + 1])
            );
            is_column.then(|| (Value::new(text, ty.unwrap_or_default()), owner + 2))
        });
        let plain = || {
            tables()
                .find_map(|table| table.column(names[0]))
                .filter(|_| {
                    !is_call(1)
                        && (names.len() == 1 || self.scope.find(names[0], rest.at).is_empty())
                })
        };
        let row = || {
            tables()
                .find(|table| table.name == names[0] && table.row != Type::Unknown)
                .map(|table| table.row.clone())
        };
        let (value, used) = qualified
            .or_else(|| Some((Value::new(identifier(names[0]), plain().or_else(row)?), 1)))?;
        rest.skip(used);
        Some(value)
    }
}

/// `TABLE(collection)`
fn unnested(text: &str, collection: &Collection, name: String) -> (String, Visible) {
    let element = &collection.element;
    let text = match collection.kind {
        CollectionKind::Keyed(_) => format!(
            "unnest(({text}).elements::{}[])",
            element.ty.name().unwrap_or_default()
        ),
        _ => format!("unnest({text})"),
    };
    let visible = match &element.ty {
        ty if ty.has_fields() => Visible {
            row: ty.clone(),
            ..Visible::new(&name, (!ty.fields().is_empty()).then(|| ty.fields().into()))
        },
        _ => Visible::new(
            &name,
            Some(
                [Field {
                    name: "column_value".to_owned(),
                    declared: element.clone(),
                }]
                .into(),
            ),
        ),
    };
    (text, visible)
}
