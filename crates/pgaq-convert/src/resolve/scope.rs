//! What is declared in a package, a routine or a block, and what those around it declare.

use std::collections::HashMap;
use std::rc::Rc;

use super::types::Spelled;
use super::{Origin, Source};
use crate::diagnostic::Diagnostic;
use crate::read::code::Code;
use crate::spelling::{identifier, qualified};
use crate::syntax::{Declaration, Declared, Routine, Shape, Variable};

#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub parent: Option<Rc<Scope<'a>>>,
    pub source: &'a Source,
    pub level: Level,
    /// The package, type, routine or label by which its names can be qualified.
    pub name: String,
    /// The Oracle user whose schema it is in.
    pub owner: Option<String>,
    /// PostgreSQL has no local routines or types. They go to this schema, with this prefix.
    pub schema: Option<String>,
    pub prefix: String,
    /// How many routines lie around it.
    pub depth: usize,
    pub has_callers_rights: bool,
    pub declarations: &'a [Declaration],
    /// In a method, the fields of its object.
    pub fields_of_self: Vec<String>,
    entries: HashMap<String, Vec<Entry<'a>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Schema,
    Package,
    /// The methods of an object type.
    Type,
    Local,
}

#[derive(Clone)]
pub(crate) enum Entry<'a> {
    Declared(&'a Declaration),
    /// A parameter, a loop's variable, `SELF` or a trigger's row, by its name in PL/pgSQL.
    Implicit(String, Spelled),
}

/// An entry, and the scope in which its own names are looked up.
#[derive(Clone)]
pub(crate) struct Symbol<'a> {
    pub entry: Entry<'a>,
    pub scope: Rc<Scope<'a>>,
}

impl<'a> Scope<'a> {
    /// The scope of a whole unit, in its owner's schema.
    pub fn of_unit(source: &'a Source, owner: Option<&str>) -> Self {
        Self {
            parent: None,
            source,
            level: Level::Schema,
            name: String::new(),
            owner: owner.map(str::to_owned),
            schema: owner.map(str::to_owned),
            prefix: String::new(),
            depth: 0,
            has_callers_rights: false,
            declarations: &[],
            fields_of_self: Vec::new(),
            entries: HashMap::new(),
        }
    }

    pub fn child(
        self: &Rc<Self>,
        level: Level,
        name: &str,
        declarations: &'a [Declaration],
    ) -> Self {
        let mut entries: HashMap<String, Vec<Entry>> = HashMap::new();
        let is_pragma = |kind: &Declared| {
            matches!(
                kind,
                Declared::ErrorNumber(_) | Declared::Advice | Declared::Autonomous
            )
        };
        for declaration in declarations.iter().filter(|found| !is_pragma(&found.kind)) {
            entries
                .entry(declaration.name.text.clone())
                .or_default()
                .push(Entry::Declared(declaration));
        }
        Self {
            parent: Some(self.clone()),
            source: self.source,
            level,
            name: name.to_owned(),
            owner: self.owner.clone(),
            schema: self.schema.clone(),
            prefix: self.prefix.clone(),
            depth: self.depth,
            has_callers_rights: self.has_callers_rights,
            declarations,
            fields_of_self: self.fields_of_self.clone(),
            entries,
        }
    }

    pub fn add(&mut self, name: &str, native: String, declared: Spelled) {
        self.entries
            .insert(name.to_owned(), vec![Entry::Implicit(native, declared)]);
    }

    pub fn code(&self) -> &'a Code {
        &self.source.unit.code
    }

    pub fn is_library(&self) -> bool {
        self.source.origin == Origin::Library
    }

    /// Itself, and those around it.
    pub fn outwards(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |scope| scope.parent.as_ref())
    }

    /// What it declares under a name. A package's body has its specification's too, and those
    /// come first.
    pub fn own(self: &Rc<Self>, name: &str) -> Vec<Symbol<'a>> {
        let specification = self
            .parent
            .as_ref()
            .filter(|parent| self.level != Level::Local && parent.level == self.level);
        let symbols = |scope: &Rc<Self>| -> Vec<Symbol<'a>> {
            let entries = scope.entries.get(name).into_iter().flatten();
            entries
                .map(|entry| Symbol {
                    entry: entry.clone(),
                    scope: scope.clone(),
                })
                .collect()
        };
        specification
            .into_iter()
            .chain([self])
            .flat_map(symbols)
            .collect()
    }

    /// What a name means at the token `at`. A local declaration counts only once it has ended.
    pub fn find(self: &Rc<Self>, name: &str, at: usize) -> Vec<Symbol<'a>> {
        let visible = |scope: &Rc<Self>| {
            let mut symbols = scope.own(name);
            symbols.retain(|symbol| match symbol.entry {
                Entry::Declared(found) if scope.level == Level::Local => {
                    found.span.end <= at || symbol.routine().is_some()
                }
                // Inside a type, its name is the type's, and not that of a constructor.
                _ => scope.level != Level::Type || scope.name != name,
            });
            Some(symbols).filter(|symbols| !symbols.is_empty())
        };
        self.outwards().find_map(visible).unwrap_or_default()
    }

    /// The name in PL/pgSQL for a variable of this scope. None hides another, so that a cursor's
    /// query or a nested routine's variables mean the same wherever they are put.
    pub fn variable_name(&self, name: &str) -> String {
        let around = self.parent.iter().flat_map(|parent| parent.outwards());
        match around
            .filter(|scope| scope.level == Level::Local && scope.entries.contains_key(name))
            .count()
        {
            // PL/pgSQL sets FOUND by itself.
            0 if name != "found" => identifier(name),
            hidden => identifier(&format!("{name}__{}", hidden + 1)),
        }
    }

    /// The name in the database for a routine or type of this scope.
    pub fn stored_name(&self, name: &str) -> String {
        qualified(self.schema.as_deref(), &format!("{}{name}", self.prefix))
    }

    pub fn error(&self, at: usize, message: impl Into<String>, remedy: &str) -> Diagnostic {
        Diagnostic::error(self.code().line(at), message, remedy)
            .in_file(self.source.unit.file.as_deref())
    }
}

impl<'a> Symbol<'a> {
    pub fn declaration(&self) -> Option<&'a Declaration> {
        match self.entry {
            Entry::Declared(declaration) => Some(declaration),
            Entry::Implicit(..) => None,
        }
    }

    pub fn kind(&self) -> Option<&'a Declared> {
        Some(&self.declaration()?.kind)
    }

    pub fn name(&self) -> &'a str {
        self.declaration()
            .map_or("", |declaration| &declaration.name.text)
    }

    pub fn routine(&self) -> Option<&'a Routine> {
        match self.kind()? {
            Declared::Routine(routine) => Some(routine),
            _ => None,
        }
    }

    pub fn variable(&self) -> Option<&'a Variable> {
        match self.kind()? {
            Declared::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub fn shape(&self) -> Option<&'a Shape> {
        match self.kind()? {
            Declared::Type(shape) => Some(shape),
            _ => None,
        }
    }
}
