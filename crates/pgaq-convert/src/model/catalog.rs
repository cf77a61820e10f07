//! What the scripts define. Names are folded and have no schema.

use std::collections::{BTreeMap, BTreeSet};

use super::layer;
use super::signature::{Parameter, Routine};
use super::types::Type;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Catalog {
    /// Object types and tables, with their attributes or columns.
    pub records: BTreeMap<String, Vec<Parameter>>,
    /// Collection types, with their elements.
    pub collections: BTreeMap<String, Type>,
    pub routines: BTreeMap<String, Routine>,
    /// The Oracle users that the scripts name. Their objects share one schema here.
    pub schemas: BTreeSet<String>,
}

impl Catalog {
    pub fn field(&self, of: &Type, name: &str) -> Option<Type> {
        let Type::Object(record) = of else {
            return None;
        };
        match self.records.get(record) {
            Some(fields) => Some(fields.iter().find(|field| field.name == name)?.ty.clone()),
            None => layer::field(record, name),
        }
    }

    /// The type of a column of any table, if all that have one of this name agree.
    pub fn column(&self, name: &str) -> Type {
        let fields = self.records.values().flatten();
        let mut types = fields.filter(|field| field.name == name).map(|f| &f.ty);
        match types.next() {
            Some(first) if types.all(|other| other == first) => first.clone(),
            Some(_) => Type::Unknown,
            None => layer::view_column(name),
        }
    }
}
