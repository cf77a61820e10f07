//! SQL statements in a block, and those that change a table.

use super::cursor::ROW_COUNT;
use super::expression::{patches, texts};
use super::query::Visible;
use super::row_limit::Filter;
use super::{Translated, Translator};
use crate::read::code::Patches;
use crate::resolve::effect::{Raised, Site};
use crate::resolve::types::Type;
use crate::spelling::identifier;
use crate::syntax::{
    Action, ActionKind, Change, Expr, ExprKind, Path, Query, Rows, Sql, Targets, Term,
};

impl Translator<'_, '_> {
    pub(super) fn sql_statement(&mut self, sql: &Sql) -> Translated<()> {
        match sql {
            Sql::Query(query) => self.select_into(query),
            Sql::Change(change) => {
                let into = change.returning.as_ref().map(|returning| &returning.into);
                self.run_sql(into, false, |this, _| this.change(change))
            }
        }
    }

    fn select_into(&mut self, query: &Query) -> Translated<()> {
        let Some(into) = (if let Term::Select(select) = &query.terms[0] {
            select.into.as_ref()
        } else {
            None
        }) else {
            return self.refuse(
                query.span.start,
                "a SELECT in a block has no INTO",
                "add one",
            );
        };
        self.run_sql(Some(into), true, |this, wanted| {
            Ok(this.whole_query(query, wanted)?.text)
        })
    }

    /// Emits a statement, and puts the rows that it gives into variables. `translate` gets the
    /// types of those. A query must give one row, and a change may give none.
    pub(super) fn run_sql(
        &mut self,
        into: Option<&Targets>,
        is_query: bool,
        translate: impl FnOnce(&mut Self, &[Type]) -> Translated<String>,
    ) -> Translated<()> {
        if let Some(into) = into.filter(|into| into.is_bulk) {
            let text = translate(self, &[])?;
            return self.collect(into, |list, append, _| {
                format!("FOR {list} IN {text} LOOP {append} END LOOP;")
            });
        }
        let receivers = into
            .map(|into| self.receivers(into, is_query))
            .transpose()?;
        let text = translate(
            self,
            receivers.as_ref().map_or(&[], |receivers| &receivers.types),
        )?;
        let count = if self.counts_rows() {
            format!(" GET DIAGNOSTICS {ROW_COUNT} = ROW_COUNT;")
        } else {
            String::new()
        };
        self.frame.has_called_sql = false;
        let (Some(into), Some(receivers)) = (into, receivers) else {
            self.emit(format!("{text};{count}"));
            return Ok(());
        };
        if is_query {
            self.forget_row_count();
            self.expect_one_row();
        }
        let (command, using) = text
            .split_once(super::dynamic::USING)
            .unwrap_or((&text, ""));
        let using = if using.is_empty() {
            String::new()
        } else {
            format!(" USING {using}")
        };
        self.emit(format!(
            "{command} INTO {}{}{using};{count}",
            if is_query { "STRICT " } else { "" },
            receivers.list
        ));
        match is_query {
            true => self.copy(receivers, into.span.start),
            false => self.copy_if("FOUND", receivers, into.span.start),
        }
    }

    /// The statement, without the `INTO` of its `RETURNING`.
    pub(super) fn change(&mut self, change: &Change) -> Translated<String> {
        self.as_statement(Site::Change, |this| {
            this.with_tables(|this| this.change_in_scope(change))
        })
    }

    fn change_in_scope(&mut self, change: &Change) -> Translated<String> {
        let (code, at) = (self.code(), change.span.start);
        let Rows::Named { path, .. } = &change.table.source else {
            return self.unsupported(at, "a change to a subquery or a collection");
        };
        if self.table_name(path)?.is_read_only {
            let remedy = "dequeue the messages, or call dbms_aqadm.purge_queue_table";
            return self.refuse(
                at,
                format!("{} is a view here, and cannot be changed", path.last()),
                remedy,
            );
        } else if self.catalog.triggered_tables.contains(path.last()) {
            self.frame.effect.raises.insert(Raised::Anything);
        }
        let (span, table) = self.table(&change.table, None)?;
        let target = self
            .tables
            .last()
            .and_then(|tables| tables.last())
            .cloned()
            .unwrap_or(Visible::new("", None));
        let from = if code.key(at) == "delete" && code.key(at + 1) != "from" {
            "FROM "
        } else {
            ""
        };
        let mut replaced = vec![(span, format!("{from}{table}"))];
        if let Some((source, condition)) = &change.using {
            self.note(at, "MERGE needs PostgreSQL 15 or later");
            replaced.push(self.table(source, None)?);
            replaced.push((condition.span.clone(), self.value(condition)?.text));
        }
        for action in &change.actions {
            self.action(action, &target, &mut replaced)?;
            self.action_filter(change, action, &table, &mut replaced)?;
        }
        if std::mem::take(&mut self.frame.numbers_rows) {
            return self.unsupported(at, "this use of ROWNUM");
        }
        if let Some(returning) = &change.returning {
            let values = self.values(&returning.values)?;
            replaced.extend(patches(&returning.values, texts(values)));
            replaced.extend([
                (returning.at..returning.at + 1, "RETURNING".to_owned()),
                (returning.into.span.clone(), String::new()),
            ]);
        }
        Ok(code.patched(change.span.clone(), replaced))
    }

    fn action(
        &mut self,
        action: &Action,
        target: &Visible,
        replaced: &mut Patches,
    ) -> Translated<()> {
        // PostgreSQL wants no alias in front of a column that is set.
        let bare = |column: &Path| (column.span.clone(), identifier(column.last()));
        let type_of = |column: &Path| target.column(column.last()).unwrap_or_default();
        match &action.kind {
            ActionKind::Insert { columns, values } => {
                let all = target
                    .columns
                    .iter()
                    .flat_map(|columns| columns.iter())
                    .map(|field| field.declared.ty.clone());
                let types: Vec<Type> = if columns.is_empty() {
                    all.collect()
                } else {
                    columns.iter().map(type_of).collect()
                };
                replaced.extend(columns.iter().map(bare));
                // The new row's own columns are not in sight of its values.
                let own = self.tables.last_mut().map(|tables| tables.remove(0));
                let text = self.row(values, &types);
                self.tables
                    .last_mut()
                    .zip(own)
                    .into_iter()
                    .for_each(|(tables, own)| tables.insert(0, own));
                replaced.push((values.span.clone(), text?));
            }
            ActionKind::Update(assignments) => {
                for (columns, value) in assignments {
                    let text = match &columns[..] {
                        [column]
                            if column.names.len() > 2
                                || column.qualifier().is_some_and(|it| it != target.name) =>
                        {
                            return self.unsupported(
                                column.span.start,
                                "an UPDATE of an object's attribute",
                            );
                        }
                        [column] => self.column_value(value, &type_of(column))?,
                        _ => self.value(value)?.text,
                    };
                    replaced.extend(columns.iter().map(bare).chain([(value.span.clone(), text)]));
                }
            }
            ActionKind::Delete => {}
        }
        Ok(())
    }

    fn column_value(&mut self, value: &Expr, ty: &Type) -> Translated<String> {
        match value.name() {
            Some("default") => Ok("DEFAULT".to_owned()),
            _ => self.value_as(value, ty),
        }
    }

    /// What is inserted: a list, a query, or a whole record.
    fn row(&mut self, values: &Expr, types: &[Type]) -> Translated<String> {
        match &values.kind {
            ExprKind::Query(query) => Ok(self.query(query, types)?.text),
            ExprKind::List(list) => {
                let each = list.iter().enumerate().map(|(n, value)| {
                    self.column_value(value, types.get(n).unwrap_or(&Type::Unknown))
                });
                let texts = each.collect::<Translated<_>>()?;
                Ok(self.replaced(values, list, texts))
            }
            _ => Ok(format!("(({}).*)", self.value(values)?.text)),
        }
    }

    fn action_filter(
        &mut self,
        change: &Change,
        action: &Action,
        table: &str,
        replaced: &mut Patches,
    ) -> Translated<()> {
        let Some(condition) = &action.filter else {
            return Ok(());
        };
        match (self.filter(condition)?, &change.using) {
            (Filter { text, limit: None }, None) => replaced.push((condition.span.clone(), text)),
            (
                Filter {
                    text,
                    limit: Some(limit),
                },
                None,
            ) => {
                replaced.push((
                    condition.span.clone(),
                    format!(
                        "ctid = ANY(ARRAY(SELECT ctid \
                    FROM {table} WHERE {text} LIMIT {limit} FOR UPDATE))"
                    ),
                ));
            }
            // PostgreSQL has the condition of a MERGE's action in front of THEN.
            (Filter { text, limit: None }, Some(_)) => {
                replaced.extend([
                    (action.at - 1..action.at, format!("AND ({text}) THEN")),
                    (condition.span.start - 1..condition.span.end, String::new()),
                ]);
            }
            _ => return self.unsupported(condition.span.start, "ROWNUM in a MERGE"),
        }
        Ok(())
    }
}
