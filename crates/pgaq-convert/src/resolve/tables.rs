//! Tables and views with their columns: the scripts' own, AQ's, and Oracle's dictionary.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::Source;
use super::catalog::{Catalog, Found};
use super::scope::Scope;
use super::types::{Field, Type, scalar};
use crate::parse::arguments_at;
use crate::spelling::{among, qualified};
use crate::syntax::{ExprKind, Path, TableDefinition};

/// A table or view of the scripts or of the library.
pub(crate) struct TableInfo<'a> {
    pub name: String,
    scope: Rc<Scope<'a>>,
    /// Its `CREATE TABLE`, and what adds columns to it. It is empty for a view.
    definitions: RefCell<Vec<&'a TableDefinition>>,
    columns: OnceCell<Option<Rc<[Field]>>>,
}

/// A table as a query sees it.
#[derive(Clone)]
pub(crate) struct Relation {
    pub name: String,
    /// `None` if they are not known.
    pub columns: Option<Rc<[Field]>>,
    /// It is one of Oracle's own, which is a view here.
    pub is_read_only: bool,
}

/// A queue table that a script creates, with the name of its payload's type.
pub(super) struct QueueTable {
    payload: Vec<String>,
}

impl<'a> TableInfo<'a> {
    pub(super) fn new(
        scope: Rc<Scope<'a>>,
        name: &Path,
        definition: Option<&'a TableDefinition>,
    ) -> Rc<Self> {
        let definitions = RefCell::new(definition.into_iter().collect());
        Rc::new(Self {
            name: scope.stored_name(name.last()),
            scope,
            definitions,
            columns: OnceCell::new(),
        })
    }
}

impl<'a> Catalog<'a> {
    pub(super) fn add_columns(&mut self, source: &'a Source, added: &'a TableDefinition) {
        let scope = Scope::of_unit(source, source.unit.owner.as_deref());
        if let Some((Found::Table(table), _)) = self.find_global(&scope, &added.name.parts()) {
            table.definitions.borrow_mut().push(added);
        }
    }

    fn columns(&self, table: &TableInfo<'a>) -> Option<Rc<[Field]>> {
        if let Some(known) = table.columns.get() {
            return known.clone();
        }
        let definitions = table.definitions.borrow();
        let is_listed = definitions
            .first()
            .is_some_and(|definition| definition.query.is_none());
        let columns = definitions
            .iter()
            .flat_map(|definition| &definition.elements)
            .filter_map(|element| {
                let declared = element
                    .ty
                    .as_ref()
                    .and_then(|ty| self.type_of(&table.scope, ty).ok());
                Some(Field {
                    name: element.column.as_ref()?.text.clone(),
                    declared: declared.unwrap_or_default(),
                })
            });
        let columns = is_listed.then(|| columns.collect());
        table.columns.get_or_init(|| columns).clone()
    }

    /// The table or view of this name. `Err` names one of Oracle's that the layer lacks.
    pub fn relation(&self, scope: &Rc<Scope<'a>>, names: &[&str]) -> Result<Relation, String> {
        let last = names[names.len() - 1];
        if let Some(relation) = self.defined_relation(scope, names) {
            return Ok(relation);
        } else if let Some(subject) = ["user_", "dba_"]
            .iter()
            .find_map(|scope| last.strip_prefix(scope))
            && let Some(all) = self.defined_relation(scope, &["sys", &format!("all_{subject}")])
        {
            return Ok(Relation {
                name: qualified(Some("sys"), last),
                ..all
            });
        } else if let Some(relation) = self.queue_relation(scope, last) {
            return Ok(relation);
        } else if is_oracles(last) {
            return Err(last.to_owned());
        }
        Ok(Relation {
            name: self.foreign_name(names),
            columns: None,
            is_read_only: false,
        })
    }

    fn defined_relation(&self, scope: &Rc<Scope<'a>>, names: &[&str]) -> Option<Relation> {
        match self.find_global(scope, names)? {
            (Found::Table(table), used) if used == names.len() => Some(Relation {
                name: table.name.clone(),
                columns: self.columns(&table),
                is_read_only: table.scope.is_library(),
            }),
            _ => None,
        }
    }

    /// A queue table, or one of its views. These are not in their owner's schema.
    fn queue_relation(&self, scope: &Rc<Scope<'a>>, name: &str) -> Option<Relation> {
        let (model, table) = match name
            .strip_prefix("aq$")
            .filter(|table| !table.starts_with('_'))
        {
            Some(table) if self.queue_tables.contains_key(table) => ("aq$model", table),
            Some(table) if table.ends_with("_s") || table.ends_with("_r") => ("aq$model_s", table),
            Some(table) => ("aq$model", table),
            None => (
                "model_queue_table",
                self.queue_tables.get(name).map(|_| name)?,
            ),
        };
        let payload = self
            .queue_tables
            .get(table)
            .map_or(Type::Unknown, |table| self.payload_type(scope, table));
        let mut columns = self
            .defined_relation(scope, &["sys", model])?
            .columns?
            .to_vec();
        columns.push(Field {
            name: "user_data".to_owned(),
            declared: payload.spelled(),
        });
        Some(Relation {
            name: qualified(None, name),
            columns: Some(columns.into()),
            is_read_only: true,
        })
    }

    fn payload_type(&self, scope: &Rc<Scope<'a>>, table: &QueueTable) -> Type {
        let names: Vec<&str> = table.payload.iter().map(String::as_str).collect();
        match (
            scalar(names[names.len() - 1]),
            self.find_global(scope, &names),
        ) {
            (Some((ty, _)), _) => ty,
            (_, Some((Found::Symbols(symbols), _))) => {
                self.declared_type(&symbols[0]).unwrap_or_default().ty
            }
            _ => Type::Unknown,
        }
    }
}

/// Whether a table that no script defines is one of Oracle's own.
fn is_oracles(name: &str) -> bool {
    const SUBJECTS: &str = "views types source errors tab_columns tab_cols tab_privs sys_privs \
        role_privs users roles jobs triggers sequences synonyms constraints cons_columns indexes \
        procedures arguments dependencies segments tablespaces directories rules";
    match name.split_once('_') {
        _ if ["v$", "gv$", "v_$", "aq$_"]
            .iter()
            .any(|stem| name.starts_with(stem)) =>
        {
            true
        }
        Some(("dba", _)) => true,
        Some(("user" | "all", subject)) => {
            among(SUBJECTS, subject)
                || subject.starts_with("scheduler_")
                || subject.starts_with("queue_")
        }
        _ => false,
    }
}

/// The queue tables that are created with literal names.
pub(super) fn queue_tables(sources: &[Source]) -> HashMap<String, QueueTable> {
    let mut tables = HashMap::new();
    for code in sources.iter().map(|source| &source.unit.code) {
        for at in 0..code.len() {
            let (name, payload_position) = match code.key(at) {
                "create_queue_table" => ("queue_table", 1),
                "create_sharded_queue" | "create_transactional_event_queue" => ("queue_name", 5),
                _ => continue,
            };
            let arguments = arguments_at(code, at + 1).unwrap_or_default().list;
            let parts = |name: &str, position: usize| -> Option<Vec<String>> {
                let named = arguments
                    .iter()
                    .find(|it| it.name.as_ref().is_some_and(|given| given.text == name));
                let ExprKind::Text(text) = &named
                    .or(arguments.get(position).filter(|it| it.name.is_none()))?
                    .value
                    .kind
                else {
                    return None;
                };
                Some(
                    text.to_lowercase()
                        .replace('"', "")
                        .split('.')
                        .map(str::to_owned)
                        .collect(),
                )
            };
            let payload =
                parts("queue_payload_type", payload_position).unwrap_or(vec![String::new()]);
            tables.extend(
                parts(name, 0)
                    .and_then(|mut table| table.pop())
                    .map(|table| (table, QueueTable { payload })),
            );
        }
    }
    tables
}
