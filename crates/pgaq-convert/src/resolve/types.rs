//! Types, as far as they decide how an expression is written.

use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Type {
    #[default]
    Unknown,
    Null,
    /// A parameter of the library that takes a value as it is.
    Any,
    Boolean,
    Integer,
    Bigint,
    Number,
    Float,
    Varchar,
    Text,
    /// Text that is padded with spaces.
    Char,
    /// Oracle's `DATE`, a timestamp in whole seconds whose differences are days.
    Date,
    Timestamp,
    Zoned,
    Interval,
    Raw,
    Json,
    Xml,
    Cursor,
    /// `table.column%TYPE` of a table that is not at hand. It can declare, but not cast.
    Anchored(String),
    /// A type, or a table's row, that is not at hand.
    Foreign(String),
    Composite(Rc<Composite>),
    Collection(Rc<Collection>),
    /// A row of a query, with those of its columns that are known.
    Row(Rc<[Field]>),
}

/// A type, and how a declaration spells it, with its length.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spelled {
    pub ty: Type,
    pub text: String,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Composite {
    pub name: String,
    /// An object may be null, and is one value to `INTO`. A record takes a whole row.
    pub is_object: bool,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub declared: Spelled,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Collection {
    /// The domain that stands for it, if it is more than a plain array.
    pub name: Option<String>,
    pub element: Spelled,
    pub kind: CollectionKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CollectionKind {
    /// A nested table, or a `VARRAY` with its limit: an array from 1 with no gaps.
    Dense(Option<String>),
    /// One of AQ's lists of agents: an array from anywhere, whose nulls are gaps.
    Gapped,
    /// An associative array, with the type of its keys. It keeps its elements as text.
    Keyed(Type),
}

impl Type {
    /// Its name in PostgreSQL, with no length: a cast to a length would cut text off silently.
    pub fn name(&self) -> Option<String> {
        Some(String::from(match self {
            Self::Unknown | Self::Null | Self::Any => return None,
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Bigint => "bigint",
            Self::Number => "numeric",
            Self::Float => "float8",
            Self::Varchar => "varchar",
            Self::Text => "text",
            Self::Char => "bpchar",
            Self::Date | Self::Timestamp => "timestamp",
            Self::Zoned => "timestamptz",
            Self::Interval => "interval",
            Self::Raw => "bytea",
            Self::Json => "jsonb",
            Self::Xml => "xml",
            Self::Cursor => "refcursor",
            Self::Row(_) => "record",
            Self::Anchored(name) | Self::Foreign(name) => name,
            Self::Composite(composite) => &composite.name,
            Self::Collection(collection) => return collection.type_name(),
        }))
    }

    /// The name, if a value can be cast to it.
    pub fn cast_name(&self) -> Option<String> {
        self.name()
            .filter(|_| !matches!(self, Self::Anchored(_) | Self::Row(_)))
    }

    pub fn spelled(self) -> Spelled {
        Spelled {
            text: self.name().unwrap_or_default(),
            ty: self,
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Any | Self::Anchored(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(
            self,
            Self::Integer | Self::Bigint | Self::Number | Self::Float
        )
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Varchar | Self::Text | Self::Char)
    }

    pub fn is_moment(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::Zoned)
    }

    pub fn has_fields(&self) -> bool {
        matches!(self, Self::Composite(_) | Self::Row(_) | Self::Foreign(_))
    }

    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Composite(composite) => &composite.fields,
            Self::Row(fields) => fields,
            _ => &[],
        }
    }

    pub fn field(&self, name: &str) -> Option<&Spelled> {
        Some(
            &self
                .fields()
                .iter()
                .find(|field| field.name == name)?
                .declared,
        )
    }

    /// Whether a whole row goes into it, column by column.
    pub fn is_record(&self) -> bool {
        matches!(self, Self::Row(_)) || matches!(self, Self::Composite(it) if !it.is_object)
    }
}

impl Collection {
    fn type_name(&self) -> Option<String> {
        match (&self.kind, &self.name) {
            (CollectionKind::Keyed(Type::Integer), _) => Some("sys.table_by_integer".to_owned()),
            (CollectionKind::Keyed(_), _) => Some("sys.table_by_text".to_owned()),
            (_, Some(name)) => Some(name.clone()),
            (_, None) => Some(self.element.ty.cast_name()? + "[]"),
        }
    }
}

/// A built-in type by its first word, and whether its length or precision stays.
pub(crate) fn scalar(word: &str) -> Option<(Type, bool)> {
    let ty = match word {
        "number" | "numeric" | "decimal" | "dec" => return Some((Type::Number, true)),
        "varchar2" | "nvarchar2" | "varchar" | "string" => return Some((Type::Varchar, true)),
        "char" | "nchar" | "character" => return Some((Type::Char, true)),
        "timestamp" => return Some((Type::Timestamp, true)),
        "timestamptz" => return Some((Type::Zoned, true)),
        "integer" | "int" | "smallint" | "float" | "real" | "double" => Type::Number,
        "pls_integer" | "binary_integer" | "simple_integer" | "natural" | "naturaln"
        | "positive" | "positiven" | "signtype" => Type::Integer,
        "bigint" => Type::Bigint,
        "binary_double" | "binary_float" | "simple_double" => Type::Float,
        "clob" | "nclob" | "long" | "text" | "rowid" | "urowid" => Type::Text,
        "raw" | "blob" | "bytea" => Type::Raw,
        "date" => Type::Date,
        "interval" => Type::Interval,
        "boolean" => Type::Boolean,
        "json" | "jsonb" => Type::Json,
        "xmltype" | "xml" => Type::Xml,
        "sys_refcursor" | "refcursor" => Type::Cursor,
        _ => return None,
    };
    Some((ty, false))
}
