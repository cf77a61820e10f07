//! Everything that the scripts define at the level of a schema.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use typed_arena::Arena;

use super::scope::{Entry, Level, Scope, Symbol};
use super::tables::{QueueTable, TableInfo, queue_tables};
use super::types::{Spelled, Type, scalar};
use super::{Source, library};
use crate::read::script::owner_named;
use crate::read::split::Form;
use crate::read::token::{Kind, Lexer};
use crate::spelling::among;
use crate::syntax::{Body, Package, PackageKind, Path, Shape, TableVerb, Tree};

/// Schemas that a package cannot have for itself.
const TAKEN_SCHEMAS: &str = "public sys pgaq information_schema dbms_aq dbms_aqadm dbms_output";

#[derive(Default)]
pub(crate) struct Catalog<'a> {
    pub(super) objects: HashMap<String, Vec<Object<'a>>>,
    /// The Oracle users that the scripts name.
    pub(super) owners: BTreeSet<String>,
    /// The scope of each package, package body and type body, by its unit's index.
    scopes: HashMap<usize, Rc<Scope<'a>>>,
    /// The last body of each package, by its schema.
    bodies: HashMap<String, Rc<Scope<'a>>>,
    /// The table of each trigger, and the names of those tables and of the indexes.
    pub triggers: HashMap<&'a str, &'a Path>,
    pub triggered_tables: BTreeSet<&'a str>,
    pub indexes: BTreeSet<&'a str>,
    /// Each `DROP`'s unit and name.
    dropped: Vec<(usize, &'a str)>,
    pub(super) queue_tables: HashMap<String, QueueTable>,
    /// The types that have been worked out, by the address of their definition.
    pub(super) types: RefCell<HashMap<*const Shape, Spelled>>,
    /// The definition of each composite type, by its name in PostgreSQL.
    pub(super) definitions: RefCell<HashMap<String, Symbol<'a>>>,
    pub(super) depth: Cell<usize>,
    /// The type of each of SQL*Plus's bind variables.
    binds: HashMap<String, Type>,
    /// Where the statements of dynamic SQL are kept.
    embedded: Option<&'a Arena<Source>>,
}

pub(super) struct Object<'a> {
    pub owner: Option<String>,
    pub source: &'a Source,
    pub found: Found<'a>,
}

impl Object<'_> {
    /// Oracle's own routines replace one another, unless they were cut from a package.
    pub fn can_be_overload(&self) -> bool {
        let routine = if let Found::Symbols(symbols) = &self.found {
            symbols[0].routine()
        } else {
            None
        };
        routine.is_some_and(|routine| {
            matches!(routine.body, Body::Native(..)) || self.source.unit.code.key(0) != "create"
        })
    }
}

/// What a name stands for.
#[derive(Clone)]
pub(crate) enum Found<'a> {
    /// One declaration, or the overloads of a routine.
    Symbols(Vec<Symbol<'a>>),
    Package(Rc<Scope<'a>>),
    Table(Rc<TableInfo<'a>>),
    /// A sequence, by its name in PostgreSQL.
    Sequence(String),
    Synonym(&'a Path),
}

impl<'a> Catalog<'a> {
    pub fn new(sources: &'a [Source], embedded: &'a Arena<Source>) -> Self {
        let mut catalog = Self {
            embedded: Some(embedded),
            ..Self::default()
        };
        sources
            .iter()
            .for_each(|source| catalog.learn_owners(source));
        catalog.binds = sources
            .iter()
            .filter_map(|source| bind_variable(&source.unit.form))
            .collect();
        let homes = package_homes(sources);
        // A body needs its specification, which may come later.
        for bodies in [false, true] {
            for source in library::SOURCES.iter().chain(sources) {
                match &source.tree {
                    Tree::Package(package)
                        if bodies == (package.kind != PackageKind::Specification) =>
                    {
                        catalog.add_package(source, package, &homes);
                    }
                    Tree::Table(table) if bodies && table.verb == TableVerb::Add => {
                        catalog.add_columns(source, table)
                    }
                    _ if bodies => {}
                    _ => catalog.add(source),
                }
            }
        }
        catalog.queue_tables = queue_tables(sources);
        catalog
    }

    /// Keeps a statement that was found in a string for as long as the scripts' own.
    pub fn keep(&self, source: Source) -> &'a Source {
        self.embedded
            .expect("the catalog was made by `new`")
            .alloc(source)
    }

    pub fn bind_variable(&self, name: &str) -> Option<&Type> {
        self.binds.get(name)
    }

    fn learn_owners(&mut self, source: &Source) {
        let code = &source.unit.code;
        self.owners.extend(source.unit.owner.clone());
        if code.is(0, "create user") {
            self.owners.insert(code.name(2).to_owned());
        }
        // `'scott.orders_t'` as the name of a queue shows that `scott` is an owner.
        for at in (4..code.len()).filter(|&at| code.kind(at) == Some(Kind::Text)) {
            if code.key(at - 4).starts_with("dbms_aq")
                || among("queue_name queue_table", code.key(at - 2))
            {
                let name = code.string(at).unwrap_or_default().to_lowercase();
                self.owners.extend(
                    name.split_once('.')
                        .map(|(owner, _)| owner.trim_matches('"').to_owned()),
                );
            }
        }
    }

    fn add(&mut self, source: &'a Source) {
        let unit_scope = |path| Rc::new(Scope::of_unit(source, owner_of(source, path).as_deref()));
        let (path, found) = match &source.tree {
            Tree::Declared(path, declaration) => (
                path,
                Found::Symbols(vec![Symbol {
                    entry: Entry::Declared(declaration),
                    scope: unit_scope(path),
                }]),
            ),
            Tree::Table(table) if table.verb == TableVerb::Create => (
                &table.name,
                Found::Table(TableInfo::new(
                    unit_scope(&table.name),
                    &table.name,
                    Some(table),
                )),
            ),
            Tree::View { name, .. } => (
                name,
                Found::Table(TableInfo::new(unit_scope(name), name, None)),
            ),
            Tree::Sequence(name, _) => (
                name,
                Found::Sequence(unit_scope(name).stored_name(name.last())),
            ),
            Tree::Synonym { name, target } => (name, Found::Synonym(target)),
            Tree::Trigger(trigger) => {
                self.triggers.insert(trigger.name.last(), &trigger.table);
                self.triggered_tables.insert(trigger.table.last());
                return;
            }
            Tree::Drop { name, .. } => return self.dropped.push((source.index, name.last())),
            Tree::Index { name, .. } => {
                self.indexes.insert(name.last());
                return;
            }
            _ => return,
        };
        self.insert(source, path, found);
    }

    fn insert(&mut self, source: &'a Source, path: &Path, found: Found<'a>) {
        let is_public = source.unit.code.find(0..4, "public synonym").is_some();
        let owner = owner_of(source, path).filter(|_| !is_public);
        self.owners.extend(owner.clone());
        self.objects
            .entry(path.last().to_owned())
            .or_default()
            .push(Object {
                owner,
                source,
                found,
            });
    }

    fn add_package(
        &mut self,
        source: &'a Source,
        package: &'a Package,
        homes: &HashMap<&str, BTreeSet<String>>,
    ) {
        let (name, owner) = (package.name.last(), owner_of(source, &package.name));
        let unit = Rc::new(Scope::of_unit(source, owner.as_deref()));
        let specification = match (package.kind, self.object(name, &unit)) {
            (PackageKind::Body, Some(Found::Package(scope)))
                if scope.owner == owner || scope.owner.is_none() || owner.is_none() =>
            {
                Some(scope)
            }
            (PackageKind::TypeBody, Some(Found::Symbols(symbols))) => methods_of(&symbols[0]),
            _ => None,
        };
        let level = if package.kind == PackageKind::TypeBody {
            Level::Type
        } else {
            Level::Package
        };
        // A second body takes the place of one that stood without a specification.
        let specification = specification.filter(|scope| match &scope.source.tree {
            Tree::Package(it) => it.kind != PackageKind::Body,
            _ => true,
        });
        let mut scope =
            specification
                .as_ref()
                .unwrap_or(&unit)
                .child(level, name, &package.declarations);
        scope.source = source;
        if specification.is_none() && level == Level::Package {
            let is_shared = homes.get(name).is_some_and(|owners| owners.len() > 1);
            let is_taken =
                among(TAKEN_SCHEMAS, name) || name.starts_with("pg_") || self.owners.contains(name);
            scope.schema = Some(match owner.as_deref() {
                Some(owner) if is_shared => format!("{owner}_{name}"),
                _ if is_taken && !scope.is_library() => format!("{name}_package"),
                _ => name.to_owned(),
            });
            scope.has_callers_rights = package.has_callers_rights;
        }
        let scope = Rc::new(scope);
        if specification.is_none() && level == Level::Package {
            self.insert(source, &package.name, Found::Package(scope.clone()));
        }
        if package.kind == PackageKind::Body {
            self.bodies
                .insert(scope.schema.clone().unwrap_or_default(), scope.clone());
        }
        if !scope.is_library() {
            self.scopes.insert(source.index, scope);
        }
    }

    /// The scope in which a unit's own text is read.
    pub fn scope_of(&self, source: &'a Source) -> Rc<Scope<'a>> {
        let owner = source
            .tree
            .defined_name()
            .map_or(source.unit.owner.clone(), |path| owner_of(source, path));
        (self.scopes.get(&source.index).cloned())
            .unwrap_or_else(|| Rc::new(Scope::of_unit(source, owner.as_deref())))
    }

    /// The unit that has defined the same name before, with no `DROP` between them.
    pub fn earlier_definition(&self, source: &Source) -> Option<&'a Source> {
        let path = source.tree.defined_name()?;
        let is_same = |object: &&Object| {
            object.source.index < source.index
                && object.source.origin == source.origin
                && object.owner == owner_of(source, path)
        };
        let earlier = self
            .objects
            .get(path.last())
            .into_iter()
            .flatten()
            .rfind(is_same);
        earlier.map(|earlier| earlier.source).filter(|earlier| {
            !self.dropped.iter().any(|(index, name)| {
                (earlier.index..source.index).contains(index) && *name == path.last()
            })
        })
    }

    /// A package with its body, if that is at hand.
    pub fn with_body(&self, package: &Rc<Scope<'a>>) -> Rc<Scope<'a>> {
        self.bodies
            .get(package.schema.as_deref().unwrap_or_default())
            .unwrap_or(package)
            .clone()
    }
}

/// The owner under which a unit defines `path`.
pub(crate) fn owner_of(source: &Source, path: &Path) -> Option<String> {
    match path.qualifier() {
        Some("sys") if source.origin == super::Origin::Library => Some("sys".to_owned()),
        Some(owner) => owner_named(owner),
        None => source.unit.owner.clone(),
    }
}

/// The scope of an object type's methods.
pub(crate) fn methods_of<'a>(ty: &Symbol<'a>) -> Option<Rc<Scope<'a>>> {
    let Some(Shape::Object(object)) = ty.shape() else {
        return None;
    };
    let mut scope = ty.scope.child(Level::Type, ty.name(), &object.methods);
    scope.prefix = format!("{}__", ty.name());
    scope.has_callers_rights = scope.code().has("authid current_user");
    Some(Rc::new(scope))
}

/// The owners that have a package of each name.
fn package_homes(sources: &[Source]) -> HashMap<&str, BTreeSet<String>> {
    let mut homes: HashMap<&str, BTreeSet<String>> = HashMap::new();
    for source in sources {
        if let Tree::Package(package) = &source.tree {
            homes
                .entry(package.name.last())
                .or_default()
                .extend(owner_of(source, &package.name));
        }
    }
    homes
}

/// The name and type that a `VARIABLE` command declares.
pub(crate) fn bind_variable(form: &Form) -> Option<(String, Type)> {
    let Form::Command("variable", argument) = form else {
        return None;
    };
    let words: Vec<String> = Lexer::new(argument, 1).map(|token| token.key).collect();
    let is_plain = |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let name = words
        .first()
        .filter(is_plain)
        .filter(|_| !words.iter().any(|word| word == "="))?;
    let (ty, _) = scalar(words.get(1)?)?;
    (ty != Type::Cursor).then(|| (name.clone(), ty))
}
