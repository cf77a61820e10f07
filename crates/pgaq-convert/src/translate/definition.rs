//! Types of the schema, and statements that drop an object or grant a right on one.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Translated, Translator};
use crate::resolve::catalog::Found;
use crate::resolve::scope::{Scope, Symbol};
use crate::resolve::types::Type;
use crate::spelling::{commented, identifier, literal};
use crate::syntax::{Declared, Path, Shape};

impl<'a> Translator<'a, '_> {
    /// An object type is a composite type, with a function of the same name as its constructor.
    /// A collection type is a domain over an array.
    pub(super) fn type_definition(&mut self, symbol: &Symbol<'a>) -> Translated<String> {
        let code = self.code();
        if let Some(earlier) = self.catalog.earlier_definition(self.scope.source) {
            let (other, place) = (&earlier.unit.code, earlier.unit.place());
            if other.essence() == code.essence() {
                self.out.needs += &format!(" {}", symbol.scope.stored_name(symbol.name()));
                return Ok(self.left_out(&format!("{place} has the same definition")));
            }
            let message =
                format!("{place} defines this type too, and PostgreSQL cannot replace one");
            return self.refuse(
                0,
                message,
                "drop the type first, or keep only one definition",
            );
        }
        let declared = self.catalog.declared_type(symbol)?;
        let name = declared.text;
        self.out.provides.push(name.clone());
        let (Type::Composite(object), Some(Shape::Object(written))) =
            (&declared.ty, symbol.shape())
        else {
            return match &declared.ty {
                Type::Collection(collection) if collection.name.is_some() => Ok(format!(
                    "CREATE DOMAIN {name} AS {}[]",
                    collection.element.text
                )),
                _ => self.unsupported(0, "this kind of type"),
            };
        };
        let (mut fields, mut parameters, mut assignments) = (Vec::new(), Vec::new(), String::new());
        for ((field, variable), number) in object.fields.iter().zip(&written.fields).zip(1..) {
            let field_name = identifier(&field.name);
            fields.push(format!(
                "{}{field_name} {}",
                code.gap(variable.name.at),
                field.declared.text
            ));
            parameters.push(format!(
                "{field_name} {}",
                field.declared.ty.name().unwrap_or_default()
            ));
            assignments += &format!(" _self.{field_name} := ${number};");
        }
        // It assigns each field, since a cast to the type would cut long text off without a word.
        Ok(format!(
            "CREATE TYPE {name} AS ({});\nCREATE FUNCTION {name}({}) RETURNS {name} \
             LANGUAGE plpgsql STABLE\n  \
             AS $new$ DECLARE _self {name}; BEGIN{assignments} RETURN _self; END $new$",
            fields.join(","),
            parameters.join(", ")
        ))
    }

    /// What a name stands for, and its name in PostgreSQL.
    fn object(&self, path: &Path) -> (Option<Found<'a>>, String) {
        let names = path.parts();
        let found = self
            .catalog
            .find_global(&self.scope, &names)
            .filter(|(_, used)| *used == names.len())
            .map(|(found, _)| found);
        let name = match &found {
            Some(Found::Symbols(symbols)) => symbols[0].scope.stored_name(symbols[0].name()),
            Some(Found::Package(package)) => {
                identifier(package.schema.as_deref().unwrap_or_default())
            }
            Some(Found::Table(table)) => table.name.clone(),
            Some(Found::Sequence(name)) => name.clone(),
            _ => self.catalog.foreign_name(&names),
        };
        (found, name)
    }

    pub(super) fn drop_object(&mut self, kind: &str, path: &Path) -> Translated<String> {
        let (code, (found, name)) = (self.code(), self.object(path));
        // A script's own clean-up must not stop it on a new database. Dynamic SQL has handlers.
        let if_exists = if code.has("if exists") || !self.frame.is_embedded {
            " IF EXISTS"
        } else {
            ""
        };
        self.out.drops.push(name.clone());
        Ok(match kind {
            "synonym" => {
                self.left_out("a synonym is resolved where it is used, so there is none to drop")
            }
            "package" | "package body" => {
                let schema = if found.is_some() {
                    name.trim_matches('"')
                } else {
                    path.last()
                };
                format!(
                    "CALL sys.drop_package({}, {})",
                    literal(schema),
                    kind == "package body"
                )
            }
            "type body" => format!("CALL sys.drop_routines({}, true)", literal(&name)),
            // The constructor and methods depend on the type. CASCADE would take tables' columns
            // too.
            "type" => format!(
                "CALL sys.drop_routines({}, false); DROP TYPE{if_exists} {name}",
                literal(&name)
            ),
            "procedure" | "function" => format!("DROP ROUTINE{if_exists} {name}"),
            // The trigger goes with its function.
            "trigger" => format!(
                "DROP FUNCTION{if_exists} {} CASCADE",
                self.scope.stored_name(&format!("{}__trigger", path.last()))
            ),
            _ => format!(
                "DROP {}{if_exists} {name}{}",
                kind.to_uppercase(),
                if code.has("cascade") { " CASCADE" } else { "" }
            ),
        })
    }

    /// The unit as a comment, with a note on why.
    pub(super) fn left_out(&mut self, why: &str) -> String {
        self.note(0, why);
        commented(&self.code().source(0..self.code().len()))
    }

    /// `to` is the place of `TO` or `FROM`.
    pub(super) fn grant(&mut self, object: &Path, to: usize) -> Translated<String> {
        let (code, (found, name)) = (self.code(), self.object(object));
        let is_oracles = object.qualifier() == Some("sys")
            || ["dbms_", "utl_", "v$", "v_$", "dba_", "aq$"]
                .iter()
                .any(|stem| object.last().starts_with(stem));
        let is_queue_table = self
            .catalog
            .relation(&self.scope, &object.parts())
            .is_ok_and(|it| it.is_read_only);
        if is_oracles || is_queue_table {
            return Ok(self.left_out(
                "this privilege is Oracle's own and is left out; \
                dbms_aqadm.grant_queue_privilege gives a role its rights on a queue",
            ));
        }
        let (verb, rest) = (code.text(0..1), self.whole(vec![(0..to, String::new())]));
        let grantees = (to + 1..code.len())
            .filter(|&at| code.is_name(at) && (at == to + 1 || code.key(at - 1) == ","));
        let grantees: Vec<String> = grantees.map(|at| literal(code.name(at))).collect();
        let by_procedure = |what: &str| {
            format!(
                "CALL sys.{}_execute({}, ARRAY[{}])",
                code.key(0),
                literal(what),
                grantees.join(", ")
            )
        };
        let schema = name
            .split_once('.')
            .filter(|_| code.key(0) == "grant")
            .map(|(schema, _)| format!("GRANT USAGE ON SCHEMA {schema}{rest}; "));
        let privileges = code.text(1..object.span.start - 1);
        self.out.needs += &format!(" {name}");
        Ok(match found {
            Some(Found::Package(package)) => {
                self.out.needs += &format!(" {}", super::package::package_mark(&package, true));
                let routines = self.public_routines(&package);
                let each = routines
                    .iter()
                    .map(|name| format!(";\n{}", by_procedure(name)));
                format!(
                    "{verb} USAGE ON SCHEMA {name}{rest}{}",
                    each.collect::<String>()
                )
            }
            Some(Found::Sequence(_)) => format!(
                "{}{verb} USAGE ON SEQUENCE {name}{rest}",
                schema.unwrap_or_default()
            ),
            Some(Found::Symbols(_)) => by_procedure(&name),
            _ if code.find(1..to, "execute").is_some() => by_procedure(&name),
            _ => format!(
                "{}{verb} {privileges} ON {name}{rest}",
                schema.unwrap_or_default()
            ),
        })
    }

    /// The routines of a package's specification, to which alone a right on the package extends.
    fn public_routines(&mut self, package: &Rc<Scope<'a>>) -> BTreeSet<String> {
        let (body, mut names) = (self.catalog.with_body(package), BTreeSet::new());
        for declaration in package.declarations {
            let name = &declaration.name.text;
            let public = self.catalog.overloads(&package.own(name));
            if self.catalog.overloads(&body.own(name)).len() > public.len()
                && matches!(declaration.kind, Declared::Routine(_))
            {
                let message = format!("this grant also covers the private forms of {name}");
                self.warn(0, message, "give those another name");
            }
            names.extend(public.iter().flatten().map(|it| it.stored_name("")));
        }
        names
    }
}
