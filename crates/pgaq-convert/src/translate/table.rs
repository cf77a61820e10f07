//! Tables, views, indexes and sequences.

use super::expression::patches;
use super::query::Visible;
use super::{Translated, Translator};
use crate::read::code::Patches;
use crate::resolve::types::Type;
use crate::spelling::identifier;
use crate::syntax::{
    Clause, ClauseKind, Element, Expr, Name, Path, Query, TableDefinition, TableVerb,
};

impl Translator<'_, '_> {
    /// The unit without its semicolon, and with some of it replaced.
    pub(super) fn whole(&self, replaced: Patches) -> String {
        let code = self.code();
        code.patched(
            0..code.len() - usize::from(code.key(code.len() - 1) == ";"),
            replaced,
        )
    }

    /// The name that a `CREATE` gives.
    pub(super) fn define(&mut self, path: &Path) -> (std::ops::Range<usize>, String) {
        let name = self.scope.stored_name(path.last());
        self.out.provides.push(name.clone());
        (path.span.clone(), name)
    }

    /// Runs `work` with a table's columns in sight.
    fn over<T>(
        &mut self,
        table: &Path,
        work: impl FnOnce(&mut Self) -> Translated<T>,
    ) -> Translated<T> {
        let columns = self.table_name(table)?.columns;
        self.tables.push(vec![Visible::new(table.last(), columns)]);
        let result = work(self);
        self.tables.pop();
        result
    }

    pub(super) fn table_definition(&mut self, table: &TableDefinition) -> Translated<String> {
        let name = match table.verb {
            TableVerb::Create => self.define(&table.name),
            _ => (table.name.span.clone(), self.table_name(&table.name)?.name),
        };
        let elements = self.over(&table.name, |this| {
            table
                .elements
                .iter()
                .map(|element| this.element_text(element, table.verb))
                .collect::<Translated<Vec<_>>>()
        })?;
        if table.verb != TableVerb::Create {
            return Ok(format!("ALTER TABLE {} {}", name.1, elements.join(", ")));
        }
        let mut replaced = vec![name];
        replaced.extend(
            table
                .elements
                .iter()
                .map(|element| element.span.clone())
                .zip(elements),
        );
        if !table.storage.is_empty() {
            self.note(
                table.storage.start,
                "the table's storage clauses are left out",
            );
            replaced.push((table.storage.clone(), String::new()));
        }
        if let Some(query) = &table.query {
            replaced.push((query.span.clone(), self.query(query, &[])?.text));
        }
        Ok(self.whole(replaced))
    }

    fn element_text(&mut self, element: &Element, verb: TableVerb) -> Translated<String> {
        let column = element
            .column
            .as_ref()
            .map(|name| (name.span(), identifier(&name.text)));
        let mut declared = element
            .ty
            .as_ref()
            .map(|ty| self.catalog.type_of(&self.scope, ty))
            .transpose()?
            .unwrap_or_default();
        if element
            .clauses
            .iter()
            .any(|clause| matches!(clause.kind, ClauseKind::Identity(_)))
        {
            declared = Type::Bigint.spelled();
        }
        let mut clauses = Patches::new();
        for clause in &element.clauses {
            clauses.extend(
                self.clause(element, clause, &declared.ty, verb)?
                    .map(|text| (clause.span.clone(), text)),
            );
        }
        if let (TableVerb::Modify, Some((_, column))) = (verb, &column) {
            return self.modification(element, column, &declared.text, clauses);
        }
        clauses.extend(
            column.into_iter().chain(
                element
                    .ty
                    .as_ref()
                    .map(|ty| (ty.span.clone(), declared.text)),
            ),
        );
        Ok(format!(
            "{}{}",
            if verb == TableVerb::Create {
                ""
            } else {
                "ADD "
            },
            self.code().patched(element.span.clone(), clauses)
        ))
    }

    /// `MODIFY column ...`
    fn modification(
        &self,
        element: &Element,
        column: &str,
        ty: &str,
        clauses: Patches,
    ) -> Translated<String> {
        let mut changes = Vec::from_iter((!ty.is_empty()).then(|| format!("TYPE {ty}")));
        for clause in &element.clauses {
            let translated = clauses
                .iter()
                .find(|(span, _)| *span == clause.span)
                .map_or("", |(_, text)| text);
            match (&clause.kind, self.code().key(clause.span.start)) {
                (ClauseKind::Needless, _) | (_, "constraint") => {}
                (ClauseKind::Default { .. }, _) => changes.push(format!("SET {translated}")),
                (_, "not") => changes.push("SET NOT NULL".to_owned()),
                (_, "null") => changes.push("DROP NOT NULL".to_owned()),
                _ => return self.unsupported(clause.span.start, "this MODIFY"),
            }
        }
        Ok(changes
            .iter()
            .map(|change| format!("ALTER COLUMN {column} {change}"))
            .collect::<Vec<_>>()
            .join(", "))
    }

    /// `None` if it stays as it is.
    fn clause(
        &mut self,
        element: &Element,
        clause: &Clause,
        ty: &Type,
        verb: TableVerb,
    ) -> Translated<Option<String>> {
        let (code, at) = (self.code(), clause.span.start);
        Ok(Some(match &clause.kind {
            ClauseKind::Same => return Ok(None),
            ClauseKind::Needless => String::new(),
            ClauseKind::Respelled(text) => text.clone(),
            // An export makes a key's index first, under the name that the constraint then gets.
            ClauseKind::Columns(_)
                if verb == TableVerb::Add
                    && code.key(element.span.start) == "constraint"
                    && self
                        .catalog
                        .indexes
                        .contains(code.name(element.span.start + 1))
                    && ["primary", "unique"].contains(&code.key(element.span.start + 2)) =>
            {
                format!(
                    " USING INDEX {}",
                    identifier(code.name(element.span.start + 1))
                )
            }
            ClauseKind::Columns(names) => format!("({})", listed(names)),
            ClauseKind::Default { value, on_null } => {
                if *on_null {
                    self.warn(
                        at,
                        "a NULL that is inserted here is refused, and gets no default",
                        "leave the column out, or add a trigger",
                    );
                }
                format!(
                    "DEFAULT ({}){}",
                    self.value_as(value, ty)?,
                    if *on_null && verb == TableVerb::Create {
                        " NOT NULL"
                    } else {
                        ""
                    }
                )
            }
            ClauseKind::Check(condition) => format!("CHECK ({})", self.value(condition)?.text),
            ClauseKind::Computed(value) if ty.is_known() => {
                format!("GENERATED ALWAYS AS ({}) STORED", self.value_as(value, ty)?)
            }
            ClauseKind::Computed(_) => {
                return self.refuse(at, "a virtual column needs a type here", "name its type");
            }
            ClauseKind::References(table) => format!("REFERENCES {}", self.table_name(table)?.name),
            ClauseKind::Identity(options) => {
                let options: Vec<String> = options
                    .iter()
                    .filter_map(|option| self.sequence_option(option))
                    .collect();
                let options = if options.is_empty() {
                    String::new()
                } else {
                    format!(" ({})", options.join(" "))
                };
                format!(
                    "GENERATED {} AS IDENTITY{options}",
                    if code.key(at + 1) == "by" {
                        "BY DEFAULT"
                    } else {
                        "ALWAYS"
                    }
                )
            }
            ClauseKind::Disabled => {
                return self.refuse(
                    at,
                    "PostgreSQL has no disabled constraints",
                    "remove the constraint",
                );
            }
        }))
    }

    fn sequence_option(&self, option: &Clause) -> Option<String> {
        match &option.kind {
            ClauseKind::Respelled(text) => Some(text.clone()),
            ClauseKind::Same => Some(self.code().text(option.span.clone())),
            _ => None,
        }
    }

    pub(super) fn sequence_definition(&mut self, name: &Path, options: &[Clause]) -> String {
        let options: String = options
            .iter()
            .filter_map(|option| self.sequence_option(option))
            .map(|option| format!(" {option}"))
            .collect();
        format!("CREATE SEQUENCE {}{options}", self.define(name).1)
    }

    pub(super) fn view(
        &mut self,
        name: &Path,
        columns: &[Name],
        query: &Query,
    ) -> Translated<String> {
        let code = self.code();
        let columns = if columns.is_empty() {
            String::new()
        } else {
            format!(" ({})", listed(columns))
        };
        let (name, text) = (self.define(name).1, self.query(query, &[])?.text);
        let replace = if code.is(1, "or replace") {
            " OR REPLACE"
        } else {
            ""
        };
        let check = if code.is(query.span.end, "with check") {
            " WITH CHECK OPTION"
        } else {
            ""
        };
        Ok(format!(
            "CREATE{replace} VIEW {name}{columns} AS{}{text}{check}",
            code.gap(query.span.start)
        ))
    }

    /// An index is always in its table's schema.
    pub(super) fn index(
        &mut self,
        name: &Path,
        table: &Path,
        keys: &[Expr],
        end: usize,
    ) -> Translated<String> {
        let values = self.over(table, |this| this.values(keys))?;
        self.out.provides.push(identifier(name.last()));
        let texts = values.iter().zip(keys).map(|(value, key)| {
            if key.name().is_some() {
                value.text.clone()
            } else {
                format!("({})", value.text)
            }
        });
        let mut replaced = patches(keys, texts.collect());
        replaced.extend([
            (name.span.clone(), identifier(name.last())),
            (table.span.clone(), self.table_name(table)?.name),
        ]);
        replaced.extend(self.code().is(1, "bitmap").then(|| (1..2, String::new())));
        Ok(self.code().patched(0..end, replaced))
    }
}

fn listed(names: &[Name]) -> String {
    names
        .iter()
        .map(|name| identifier(&name.text))
        .collect::<Vec<_>>()
        .join(", ")
}
