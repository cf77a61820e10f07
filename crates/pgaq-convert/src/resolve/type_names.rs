//! From a type as it is written to the type that it means.

use std::rc::Rc;

use super::catalog::{Catalog, Found};
use super::scope::{Entry, Level, Scope, Symbol};
use super::types::{Collection, CollectionKind, Composite, Field, Spelled, Type, scalar};
use crate::diagnostic::{BY_HAND, Diagnostic};
use crate::spelling::{among, identifier};
use crate::syntax::{Anchor, Declared, Shape, TypeName, Variable};

type Resolved = Result<Spelled, Diagnostic>;

/// Deeper than this, a type is taken to be made of itself.
const MAX_TYPE_DEPTH: usize = 24;

impl<'a> Catalog<'a> {
    pub fn type_of(&self, scope: &Rc<Scope<'a>>, name: &TypeName) -> Resolved {
        if self.depth.get() > MAX_TYPE_DEPTH {
            let message = format!("the type {} is made of itself", name.path.dotted());
            return Err(scope.error(name.span.start, message, BY_HAND));
        }
        self.depth.set(self.depth.get() + 1);
        let resolved = match name.anchor {
            Some(Anchor::Type) => self.anchored_type(scope, name),
            Some(Anchor::RowType) => self.row_type(scope, name),
            None => self.named_type(scope, name),
        };
        self.depth.set(self.depth.get() - 1);
        match name.is_array {
            true => resolved.map(|element| collection(None, element, CollectionKind::Gapped)),
            false => resolved,
        }
    }

    fn named_type(&self, scope: &Rc<Scope<'a>>, name: &TypeName) -> Resolved {
        let (names, at) = (name.path.parts(), name.span.start);
        let is_type = |(found, used): &(Found, usize)| match found {
            Found::Symbols(symbols) => {
                *used == names.len()
                    && matches!(
                        symbols[0].kind(),
                        Some(Declared::Type(_) | Declared::Unreadable(_))
                    )
            }
            _ => false,
        };
        let found = self
            .find(scope, &names, at)
            .filter(is_type)
            .or_else(|| self.find_global(scope, &names).filter(is_type));
        if let Some((Found::Symbols(symbols), _)) = found {
            let mut spelled = self.declared_type(&symbols[0])?;
            // A subtype may be given a length where it is used.
            if !name.sizes.is_empty() && !spelled.text.contains('(') {
                spelled.text += &format!("({})", name.sizes.join(","));
            }
            return Ok(spelled);
        } else if let Some(built_in) = built_in(scope, name) {
            return Ok(built_in);
        }
        let is_oracles = |name: &&str| {
            among("sys ctxsys mdsys bfile anytype anydataset", name)
                || [
                    "dbms_", "utl_", "json_", "aq$_", "apex_", "wwv_", "owa_", "sdo_",
                ]
                .iter()
                .any(|stem| name.starts_with(stem))
        };
        if names.iter().any(is_oracles) {
            return Err(scope.error(
                at,
                format!("the type {} is not converted", name.path.dotted()),
                BY_HAND,
            ));
        }
        Ok(Type::Foreign(self.foreign_name(&names)).spelled())
    }

    /// `variable%TYPE`, `record.field%TYPE` or `table.column%TYPE`.
    fn anchored_type(&self, scope: &Rc<Scope<'a>>, name: &TypeName) -> Resolved {
        let (names, at) = (name.path.parts(), name.span.start);
        let missing = || {
            scope.error(
                at,
                format!("{} has no type that is known here", name.path.dotted()),
                "name the type itself",
            )
        };
        if let Some((Found::Symbols(symbols), used)) = self.find(scope, &names, at)
            && symbols[0].routine().is_none()
        {
            let field = |of: Spelled, name: &&str| of.ty.field(name).cloned().ok_or_else(missing);
            return names[used..]
                .iter()
                .try_fold(self.declared_type(&symbols[0])?, field);
        }
        let (column, table) = names
            .split_last()
            .filter(|(_, table)| !table.is_empty())
            .ok_or_else(missing)?;
        // The names in Oracle's dictionary are all text.
        let Ok(relation) = self.relation(scope, table) else {
            return Ok(Type::Varchar.spelled());
        };
        let known = relation
            .columns
            .iter()
            .flat_map(|columns| columns.iter())
            .find(|field| field.name == *column);
        Ok(match known.filter(|field| field.declared.ty.is_known()) {
            Some(field) => field.declared.clone(),
            None => {
                Type::Anchored(format!("{}.{}%TYPE", relation.name, identifier(column))).spelled()
            }
        })
    }

    fn row_type(&self, scope: &Rc<Scope<'a>>, name: &TypeName) -> Resolved {
        let (names, at) = (name.path.parts(), name.span.start);
        if let Some((Found::Symbols(symbols), _)) = self.find(scope, &names, at)
            && matches!(symbols[0].kind(), Some(Declared::Cursor(_)))
        {
            return Ok(Type::Row([].into()).spelled());
        }
        self.table_row(scope, &names)
            .map_err(|view| scope.error(at, format!("PostgreSQL has no {view}"), BY_HAND))
    }

    /// A table's name is its row's type.
    pub fn table_row(&self, scope: &Rc<Scope<'a>>, names: &[&str]) -> Result<Spelled, String> {
        let relation = self.relation(scope, names)?;
        let fields = relation
            .columns
            .map_or(Vec::new(), |columns| columns.to_vec());
        Ok(Type::Composite(Rc::new(Composite {
            name: relation.name,
            is_object: false,
            fields,
        }))
        .spelled())
    }

    /// The type of a variable, or the type that a declaration defines.
    pub fn declared_type(&self, symbol: &Symbol<'a>) -> Resolved {
        let declaration = match &symbol.entry {
            Entry::Implicit(_, declared) => return Ok(declared.clone()),
            Entry::Declared(declaration) => declaration,
        };
        match &declaration.kind {
            Declared::Variable(variable) => self.type_of(&symbol.scope, &variable.ty),
            Declared::Type(shape) => {
                if let Some(known) = self.types.borrow().get(&(shape as *const Shape)) {
                    return Ok(known.clone());
                }
                let spelled = self.shape(symbol, shape)?;
                self.types.borrow_mut().insert(shape, spelled.clone());
                Ok(spelled)
            }
            Declared::Unreadable(failure) => Err(failure
                .clone()
                .in_file(symbol.scope.source.unit.file.as_deref())),
            _ => Err(symbol.scope.error(
                declaration.span.start,
                format!("{} has no type", symbol.name()),
                BY_HAND,
            )),
        }
    }

    fn shape(&self, symbol: &Symbol<'a>, shape: &'a Shape) -> Resolved {
        let (scope, name) = (&symbol.scope, symbol.scope.stored_name(symbol.name()));
        let (fields, is_object) = match shape {
            Shape::RefCursor => return Ok(Type::Cursor.spelled()),
            Shape::Subtype(base) => return self.type_of(scope, base),
            Shape::Collection {
                element,
                limit,
                key,
            } => return self.collection_type(symbol, element, limit, key.as_ref()),
            Shape::Record(fields) => (fields, false),
            Shape::Object(object) => match &object.supertype {
                Some(supertype) => {
                    return Err(scope.error(
                        supertype.span.start,
                        "a subtype with UNDER is not converted",
                        BY_HAND,
                    ));
                }
                None => (&object.fields, true),
            },
        };
        let field = |field: &Variable| {
            Ok(Field {
                name: field.name.text.clone(),
                declared: self.storable_type(scope, &field.ty)?,
            })
        };
        let fields = fields
            .iter()
            .map(field)
            .collect::<Result<_, Diagnostic>>()?;
        self.definitions
            .borrow_mut()
            .insert(name.clone(), symbol.clone());
        Ok(Type::Composite(Rc::new(Composite {
            name,
            is_object,
            fields,
        }))
        .spelled())
    }

    /// A type that can be a field's or an element's.
    fn storable_type(&self, scope: &Rc<Scope<'a>>, name: &TypeName) -> Resolved {
        let spelled = self.type_of(scope, name)?;
        let remedy = match spelled.ty {
            Type::Anchored(_) => "convert the table's definition too, or name its file with --with",
            Type::Row(_) => "declare a record type with the cursor's columns",
            _ => return Ok(spelled),
        };
        Err(scope.error(
            name.span.start,
            format!("the type of {} must be known here", name.path.dotted()),
            remedy,
        ))
    }

    fn collection_type(
        &self,
        symbol: &Symbol<'a>,
        element: &TypeName,
        limit: &Option<String>,
        key: Option<&TypeName>,
    ) -> Resolved {
        let scope = &symbol.scope;
        let spelled = self.storable_type(scope, element)?;
        let kind = match key.map(|key| self.type_of(scope, key)).transpose()? {
            Some(_) if scope.is_library() && scope.name.starts_with("dbms_aq") => {
                CollectionKind::Gapped
            }
            Some(key) if key.ty.is_number() => CollectionKind::Keyed(Type::Integer),
            Some(_) => CollectionKind::Keyed(Type::Text),
            None if spelled.text.ends_with("[]") => {
                let remedy =
                    "make the inner collection a type of the schema, or a field of a record";
                return Err(scope.error(
                    element.span.start,
                    "a local collection of collections is not converted",
                    remedy,
                ));
            }
            None => CollectionKind::Dense(limit.clone()),
        };
        let has_domain = scope.level == Level::Schema || scope.is_library();
        Ok(collection(
            has_domain.then(|| scope.stored_name(symbol.name())),
            spelled,
            kind,
        ))
    }

    /// The declaration of a composite type.
    pub fn definition(&self, ty: &Type) -> Option<Symbol<'a>> {
        self.definitions.borrow().get(&ty.name()?).cloned()
    }
}

fn collection(name: Option<String>, element: Spelled, kind: CollectionKind) -> Spelled {
    let is_plain = name.is_none() && !matches!(kind, CollectionKind::Keyed(_));
    let plain = is_plain.then(|| format!("{}[]", element.text));
    let spelled = Type::Collection(Rc::new(Collection {
        name,
        element,
        kind,
    }))
    .spelled();
    Spelled {
        text: plain.unwrap_or(spelled.text),
        ..spelled
    }
}

fn built_in(scope: &Scope, name: &TypeName) -> Option<Spelled> {
    let has = |word: &str| name.words.iter().any(|given| given == word);
    let is_native = scope.source.is_native;
    let word = match name.path.last() {
        _ if name
            .path
            .qualifier()
            .is_some_and(|owner| !among("sys standard", owner)) =>
        {
            return None;
        }
        "any" if scope.is_library() => return Some(Type::Any.spelled()),
        "long" if has("raw") => "raw",
        "timestamp" if has("with") => "timestamptz",
        "character" | "char" if has("varying") => "varchar",
        "integer" | "int" | "smallint" if is_native => "pls_integer",
        "double" | "real" if is_native => "binary_double",
        word => word,
    };
    let (ty, keeps_size) = scalar(word)?;
    let sizes: Vec<&str> = name.sizes.iter().map(String::as_str).collect();
    let text = match (word, &ty, &sizes[..]) {
        ("integer" | "int" | "smallint", ..) => "numeric(38)".to_owned(),
        (_, Type::Date, _) => "timestamp(0)".to_owned(),
        (_, Type::Char, _) => format!("char({})", sizes.first().unwrap_or(&"1")),
        (_, Type::Number, ["*", scale]) if keeps_size => format!("numeric(38,{scale})"),
        (_, Type::Timestamp | Type::Zoned, ["7" | "8" | "9"]) | (_, _, [] | ["*"]) => ty.name()?,
        _ if keeps_size => format!("{}({})", ty.name()?, sizes.join(",")),
        _ => ty.name()?,
    };
    Some(Spelled { ty, text })
}
