//! Queries: their parts, their columns, and their order.

use std::rc::Rc;

use super::conversions::in_binary_order;
use super::expression::{patches, texts};
use super::{Translated, Translator, Value};
use crate::read::code::Patches;
use crate::resolve::effect::{Effect, Raised, Site};
use crate::resolve::types::{Field, Type};
use crate::spelling::identifier;
use crate::syntax::{CommonTable, ExprKind, Item, Lock, Part, Query, Select, Term};

/// A table that a query has in sight.
#[derive(Clone)]
pub(super) struct Visible {
    pub name: String,
    /// `None` if they are not known.
    pub columns: Option<Rc<[Field]>>,
    /// The type of a whole row, in a collection of objects.
    pub row: Type,
    /// It is defined by `WITH`, and is in sight only once a `FROM` names it.
    pub is_definition: bool,
}

/// A translated query.
pub(super) struct Rows {
    pub text: String,
    pub columns: Option<Vec<Field>>,
}

impl Visible {
    pub fn new(name: &str, columns: Option<Rc<[Field]>>) -> Self {
        Self {
            name: name.to_owned(),
            columns,
            row: Type::Unknown,
            is_definition: false,
        }
    }

    pub fn column(&self, name: &str) -> Option<Type> {
        Some(
            self.columns
                .as_ref()?
                .iter()
                .find(|field| field.name == name)?
                .declared
                .ty
                .clone(),
        )
    }
}

impl Translator<'_, '_> {
    /// Translates a whole statement. One that fails is undone in Oracle too, with all that its
    /// functions did.
    pub(super) fn as_statement<T>(
        &mut self,
        site: Site,
        work: impl FnOnce(&mut Self) -> Translated<T>,
    ) -> Translated<T> {
        let outer = std::mem::take(&mut self.frame.effect);
        self.frame.has_sql = true;
        self.frame.drawn.clear();
        let result = work(self);
        let mut effect = std::mem::replace(&mut self.frame.effect, outer);
        self.frame.has_called_sql = false;
        effect.late.clear();
        effect.raises.insert(Raised::Ordinary);
        effect.sites = [site].into();
        effect.works |= site == Site::Change;
        self.frame.effect.then(&effect);
        result
    }

    pub(super) fn whole_query(&mut self, query: &Query, wanted: &[Type]) -> Translated<Rows> {
        self.as_statement(Site::Query, |this| this.query(query, wanted))
    }

    pub(super) fn scalar_query(&mut self, query: &Query) -> Translated<Value> {
        let rows = self.query(query, &[])?;
        let ty = rows.columns.and_then(|columns| {
            columns
                .first()
                .filter(|_| columns.len() == 1)
                .map(|only| only.declared.ty.clone())
        });
        Ok(Value::new(rows.text, ty.unwrap_or_default()))
    }

    pub(super) fn with_tables<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.tables.push(Vec::new());
        let result = work(self);
        self.tables.pop();
        result
    }

    /// `wanted` are the types that its columns go to, where those are known. Any `INTO` is left
    /// out.
    pub(super) fn query(&mut self, query: &Query, wanted: &[Type]) -> Translated<Rows> {
        self.with_tables(|this| {
            let mut replaced = Patches::new();
            for common in &query.with {
                this.common_table(common, &mut replaced)?;
            }
            let mut columns = None;
            for (index, term) in query.terms.iter().enumerate() {
                let (span, rows) = match term {
                    Term::Select(select) => (
                        &select.span,
                        this.with_tables(|this| this.select(query, select, wanted, &mut replaced))?,
                    ),
                    Term::Nested(nested) => (&nested.span, this.query(nested, wanted)?),
                };
                let operator = (span.end..query.span.end).find(|&at| this.code().key(at) != ")");
                replaced.extend(
                    operator
                        .filter(|&at| this.code().key(at) == "minus")
                        .map(|at| (at..at + 1, "EXCEPT".to_owned())),
                );
                replaced.push((span.clone(), rows.text));
                columns = if index == 0 { rows.columns } else { columns };
            }
            let limits = this.values(&query.limits)?;
            replaced.extend(patches(
                &query.limits,
                limits
                    .iter()
                    .map(|limit| format!("({})", limit.text))
                    .collect(),
            ));
            query
                .lock
                .iter()
                .for_each(|lock| this.lock(lock, &mut replaced));
            Ok(Rows {
                text: this.code().patched(query.span.clone(), replaced),
                columns,
            })
        })
    }

    fn common_table(&mut self, common: &CommonTable, replaced: &mut Patches) -> Translated<()> {
        let code = self.code();
        let names_itself = |at: usize| {
            ["from", "join"].contains(&code.key(at)) && code.name(at + 1) == common.name.text
        };
        if common.query.span.clone().any(names_itself) {
            return self.unsupported(common.name.at, "a recursive WITH");
        }
        let rows = self.query(&common.query, &[])?;
        let mut columns = rows.columns;
        columns
            .iter_mut()
            .flatten()
            .zip(&common.columns)
            .for_each(|(field, name)| field.name.clone_from(&name.text));
        let visible = Visible {
            is_definition: true,
            ..Visible::new(&common.name.text, columns.map(Into::into))
        };
        self.tables
            .last_mut()
            .into_iter()
            .for_each(|tables| tables.push(visible.clone()));
        replaced.extend(
            [&common.name]
                .into_iter()
                .chain(&common.columns)
                .map(|name| (name.span(), identifier(&name.text))),
        );
        replaced.push((common.query.span.clone(), rows.text));
        Ok(())
    }

    /// PostgreSQL locks by table, and has no time limit in the query.
    fn lock(&mut self, lock: &Lock, replaced: &mut Patches) {
        self.frame.effect.works = true;
        if let Some((span, columns)) = &lock.of {
            let tables: Option<Vec<String>> = columns
                .iter()
                .map(|column| column.qualifier().map(identifier))
                .collect();
            replaced.push((
                span.clone(),
                tables.map_or(String::new(), |tables| format!("OF {}", tables.join(", "))),
            ));
        }
        if let Some(span) = &lock.wait {
            self.warn(
                span.start,
                "the time limit of WAIT is left out",
                "set lock_timeout, whose error is ORA-00054",
            );
            replaced.push((span.clone(), String::new()));
        }
    }

    /// `outer` gets the patches for the query's `ORDER BY`, which sees this part's tables.
    fn select(
        &mut self,
        query: &Query,
        select: &Select,
        wanted: &[Type],
        outer: &mut Patches,
    ) -> Translated<Rows> {
        let (code, mut from) = (self.code(), Patches::new());
        for table in &select.tables {
            from.push(self.table(table, select.levels.as_ref().map(|(_, count)| count))?);
        }
        let conditions = self.values(&select.join_conditions)?;
        from.extend(patches(&select.join_conditions, texts(conditions)));
        let had_aggregate = std::mem::take(&mut self.frame.has_aggregate);
        let mut items = self.values(select.items.iter().map(|item| &item.value))?;
        let columns = self.columns_of(select, &items);
        let grouping = self.values(&select.grouping)?;
        let is_summary = std::mem::replace(&mut self.frame.has_aggregate, had_aggregate)
            || select.is_distinct
            || !grouping.is_empty();
        if !select
            .items
            .iter()
            .any(|item| matches!(item.value.kind, ExprKind::Star))
        {
            for (item, ty) in items.iter_mut().zip(wanted) {
                item.text = self.coerce(item, ty, select.span.start);
            }
        }
        if matches!(&query.terms[0], Term::Select(first) if first.span == select.span) {
            outer.extend(self.order(query, select, &mut items)?);
        }
        let mut replaced = patches(&select.grouping, texts(grouping));
        for (item, value) in select.items.iter().zip(items) {
            replaced.extend(self.item(item, value));
        }
        replaced.extend(
            select
                .into
                .iter()
                .map(|into| &into.span)
                .chain(select.levels.iter().map(|(span, _)| span))
                .map(|span| (span.clone(), String::new())),
        );
        replaced.extend(code.is(select.span.start, "select unique").then(|| {
            (
                select.span.start + 1..select.span.start + 2,
                "DISTINCT".to_owned(),
            )
        }));
        let text = self.filtered(query, select, is_summary, from, replaced)?;
        Ok(Rows { text, columns })
    }

    /// A column keeps its name through whatever it is wrapped in.
    fn item(&self, item: &Item, value: Value) -> Patches {
        let span = item.value.span.start
            ..item
                .alias
                .as_ref()
                .map_or(item.value.span.end, |alias| alias.at + 1);
        let name = name_of(item)
            .map(identifier)
            .filter(|name| item.alias.is_some() || !value.text.ends_with(name.as_str()));
        vec![(
            span,
            name.map_or(value.text.clone(), |name| {
                format!("{} AS {name}", value.text)
            }),
        )]
    }

    fn columns_of(&self, select: &Select, values: &[Value]) -> Option<Vec<Field>> {
        let mut columns = Vec::new();
        for (item, value) in select.items.iter().zip(values) {
            if !matches!(item.value.kind, ExprKind::Star) {
                columns.push(Field {
                    name: name_of(item).unwrap_or_default().to_owned(),
                    declared: value.ty.clone().spelled(),
                });
                continue;
            }
            let (span, tables) = (&item.value.span, self.tables.last()?);
            for table in tables
                .iter()
                .filter(|table| span.len() == 1 || table.name == self.code().name(span.end - 3))
            {
                columns.extend(table.columns.as_ref()?.iter().cloned());
            }
        }
        Some(columns)
    }

    /// A key that is a column of the result gets its collation there, as `DISTINCT` and `UNION`
    /// require.
    fn order(
        &mut self,
        query: &Query,
        select: &Select,
        items: &mut [Value],
    ) -> Translated<Patches> {
        let (code, mut replaced) = (self.code(), Patches::new());
        let mut collated = Vec::new();
        for key in &query.order {
            let written = code.path(key.span.clone());
            let is_key = |item: &Item| {
                key.name().is_some() && name_of(item) == key.name()
                    || code.path(item.value.span.clone()) == written
            };
            let position = written
                .parse::<usize>()
                .ok()
                .map(|n| n.wrapping_sub(1))
                .or(select.items.iter().position(is_key));
            let has_star = select
                .items
                .iter()
                .any(|item| matches!(item.value.kind, ExprKind::Star));
            match position.filter(|&position| position < items.len() && !has_star) {
                Some(position) => {
                    collated.push(position);
                    replaced.push((
                        key.span.clone(),
                        key.name()
                            .filter(|&name| name_of(&select.items[position]) == Some(name))
                            .map_or((position + 1).to_string(), identifier),
                    ));
                }
                None if key.name().is_some()
                    && select
                        .items
                        .iter()
                        .any(|item| item.alias.is_some() && is_key(item)) => {}
                None => replaced.push((key.span.clone(), in_binary_order(&self.value(key)?))),
            }
        }
        for (_, item) in items
            .iter_mut()
            .enumerate()
            .filter(|(position, _)| collated.contains(position))
        {
            item.text = in_binary_order(item);
        }
        Ok(replaced)
    }

    /// Notes that a `SELECT INTO` may find no row, or several.
    pub(super) fn expect_one_row(&mut self) {
        let states = [
            crate::resolve::errors::NO_DATA_FOUND,
            crate::resolve::errors::TOO_MANY_ROWS,
        ];
        self.frame
            .effect
            .or(&Effect::raising(states.map(Raised::state)));
    }
}

fn name_of(item: &Item) -> Option<&str> {
    match (&item.alias, &item.value.kind) {
        (Some(alias), _) => Some(&alias.text),
        (None, ExprKind::Reference(parts)) if let Some(Part::Name(name)) = parts.last() => {
            Some(&name.text)
        }
        _ => None,
    }
}
