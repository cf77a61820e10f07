//! Whole units.

use super::declaration::last_name;
use super::{Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::read::split::{CREATE_OPTIONS, Form};
use crate::read::token::Kind;
use crate::spelling::among;
use crate::syntax::*;

impl Parser<'_> {
    pub(super) fn unit(&mut self, form: &Form) -> Parsed<Tree> {
        self.is_native |= self
            .code
            .tokens
            .iter()
            .any(|token| token.kind == Kind::Dollar);
        let tree = match form {
            Form::Command(..) | Form::Slash => return Ok(Tree::Command),
            Form::Opaque(_) => return self.unsupported("Java source, or wrapped code,"),
            Form::Execute => self
                .advance()
                .and_then(|_| self.statements_to_end())
                .map(Tree::Run)?,
            Form::Program | Form::Sql => self.script_statement(form)?,
        };
        match self.is_at_end() {
            true => Ok(tree),
            false => Err(self.expected("the end of the statement")),
        }
    }

    fn script_statement(&mut self, form: &Form) -> Parsed<Tree> {
        match self.key() {
            ";" => Ok(Tree::Command),
            "do" if self.is_native => self.native_block(),
            "declare" | "<<" | "call" => self.statements_to_end().map(Tree::Run),
            "begin" if *form == Form::Program => self.statements_to_end().map(Tree::Run),
            "begin" | "start" | "commit" | "rollback" | "savepoint" => self.rest(Tree::Transaction),
            "set" if among("transaction constraint constraints", self.ahead(1)) => {
                self.rest(Tree::Transaction)
            }
            "set" if self.ahead(1) != "role" => self.rest(Tree::Verbatim),
            "create" | "procedure" | "function" | "package" => self.create(),
            _ if self.is_native => self.rest(Tree::Verbatim),
            "select" | "with" | "insert" | "update" | "delete" | "merge" | "(" => {
                Ok(Tree::Sql(self.sql()?))
            }
            "alter" => self.alter(),
            "drop" => self.drop(),
            "grant" | "revoke" => self.grant(),
            "set" | "purge" | "analyze" | "audit" => self.rest(Tree::Administration),
            _ => self.about_table(),
        }
    }

    /// Passes what is left of a unit that is translated from its tokens.
    fn rest(&mut self, tree: Tree) -> Parsed<Tree> {
        while !self.is_at_end() {
            self.advance()?;
        }
        Ok(tree)
    }

    fn native_block(&mut self) -> Parsed<Tree> {
        while self.code.kind(self.at) != Some(Kind::Dollar) {
            self.advance()?;
        }
        let (block, span) = self.quoted_block()?;
        self.rest(Tree::NativeBlock(Box::new(block), span))
    }

    fn create(&mut self) -> Parsed<Tree> {
        self.eat("create");
        while CREATE_OPTIONS.contains(&self.key()) {
            self.at += 1;
        }
        match self.key() {
            "procedure" | "function"
                if self.is_native && !self.code.has("plpgsql") && !self.code.has("'plpgsql'") =>
            {
                self.rest(Tree::Verbatim)
            }
            "procedure" | "function" => self.stored_routine(),
            "type" if self.ahead(1) != "body" => self.stored_type(),
            _ if self.is_native => self.rest(Tree::Verbatim),
            "package" | "type" => self.package(),
            "trigger" => self.trigger(),
            "table" => self.create_table(),
            "view" => self.view(),
            "sequence" => self.sequence(),
            "index" => self.index(),
            "synonym" => self.synonym(),
            "schema" | "extension" => self.rest(Tree::Verbatim),
            "user" | "role" | "database" | "tablespace" | "directory" => {
                self.rest(Tree::Administration)
            }
            kind => self.unsupported(&format!("CREATE {}", kind.to_uppercase())),
        }
    }

    /// The name after a keyword.
    pub(super) fn object_name(&mut self) -> Parsed<Path> {
        self.advance()?;
        self.eat_any(&["if not exists", "if exists"]);
        self.path()
    }

    fn stored_routine(&mut self) -> Parsed<Tree> {
        let start = self.at;
        let mut routine = self.routine_heading()?;
        self.at = start;
        // With its heading known, it can stand as a routine that raises.
        match self.declared_routine() {
            Ok((_, Declared::Routine(whole)))
                if matches!(whole.body, Body::Block(_) | Body::Native(..)) =>
            {
                routine = *whole
            }
            Ok(_) => {
                let remedy = "paste it from the package's body";
                return Err(Diagnostic::error(
                    self.code.line(0),
                    "this routine has no body",
                    remedy,
                ));
            }
            Err(failure) if self.is_native => return Err(failure),
            Err(failure) => {
                self.at = self.code.len();
                routine = Routine {
                    span: self.since(start),
                    body: Body::Unreadable(failure),
                    ..routine
                };
            }
        }
        let (path, span) = (routine.path.clone(), routine.span.clone());
        let declaration = Declaration {
            span,
            name: last_name(&path),
            kind: Declared::Routine(Box::new(routine)),
        };
        Ok(Tree::Declared(path, Box::new(declaration)))
    }

    /// The options of a package or type. Says whether it runs with its caller's rights.
    fn options(&mut self) -> Parsed<bool> {
        let start = self.at;
        while !among("is as under", self.key()) && !self.is_at_end() {
            self.skip()?;
        }
        Ok(self
            .code
            .find(self.since(start), "authid current_user")
            .is_some())
    }

    fn stored_type(&mut self) -> Parsed<Tree> {
        let (start, path) = (self.at, self.object_name()?);
        self.options()?;
        let shape = if self.eat("under") {
            let supertype = self.path()?;
            self.object(Some(supertype))?
        } else if self.is("as enum") {
            return self.rest(Tree::Verbatim);
        } else if self.eat_any(&["is", "as"]) {
            self.is_native |= self.key() == "(";
            self.shape()?
        } else {
            return self.unsupported("a type that is declared ahead of its definition");
        };
        let declaration = Declaration {
            span: self.since(start),
            name: last_name(&path),
            kind: Declared::Type(unwrapped(&path, shape)),
        };
        Ok(Tree::Declared(path, Box::new(declaration)))
    }

    fn package(&mut self) -> Parsed<Tree> {
        let kind = match (self.key(), self.ahead(1)) {
            ("type", _) => PackageKind::TypeBody,
            (_, "body") => PackageKind::Body,
            _ => PackageKind::Specification,
        };
        self.at += usize::from(kind != PackageKind::Specification);
        let (name, has_callers_rights) = (self.object_name()?, self.options()?);
        self.advance()?;
        let mut declarations = Vec::new();
        while !among("begin end", self.key()) {
            declarations.push(self.package_declaration()?);
        }
        let initialization = (self.key() == "begin").then(|| self.body());
        match initialization {
            Some(Ok(_)) => {}
            Some(Err(_)) => self.at = self.code.len(),
            None => _ = self.end("")?,
        }
        Ok(Tree::Package(Box::new(Package {
            name,
            kind,
            has_callers_rights,
            declarations,
            initialization,
        })))
    }

    fn trigger(&mut self) -> Parsed<Tree> {
        let (name, start) = (self.object_name()?, self.at);
        if !self.eat_any(&["before", "after", "instead of"]) {
            return self.unsupported("a compound trigger");
        }
        // Oracle lets UPDATE's columns stand behind any of the events.
        let mut columns = Vec::new();
        while self.eat_any(&["insert", "delete", "update", "or"]) {
            if self.eat("of") {
                columns.extend(self.list(Self::name)?);
            }
        }
        let events = self.since(start);
        if !self.eat("on") {
            return self.unsupported("a trigger on this event");
        }
        let (table, mut new, mut old) = (self.path()?, "new".to_owned(), "old".to_owned());
        self.eat("referencing");
        while among("new old", self.key()) {
            let row = if self.code.key(self.advance()?) == "new" {
                &mut new
            } else {
                &mut old
            };
            self.eat("as");
            *row = self.name()?.text;
        }
        let for_each_row = self.eat("for each row") || self.code.key(start) == "instead";
        self.eat_any(&["for each statement", "enable"]);
        let is_disabled = self.eat("disable");
        let when = self
            .eat("when")
            .then(|| self.in_parentheses(Self::expression))
            .transpose()?;
        if !among("declare begin", self.key()) {
            return self.unsupported("a trigger with FOLLOWS, PRECEDES or CALL");
        }
        let block = self.block()?;
        Ok(Tree::Trigger(Box::new(Trigger {
            name,
            events,
            columns,
            table,
            new,
            old,
            for_each_row,
            is_disabled,
            when,
            block,
        })))
    }

    fn synonym(&mut self) -> Parsed<Tree> {
        let name = self.object_name()?;
        self.expect("for")?;
        let target = self.path()?;
        if self.key() == "@" {
            return self.unsupported("a synonym for something behind a link");
        }
        Ok(Tree::Synonym { name, target })
    }

    fn alter(&mut self) -> Parsed<Tree> {
        self.expect("alter")?;
        match self.key() {
            "session" if self.is("session set nls_date_format =") => {
                self.at += 4;
                let format = self.expression()?;
                Ok(Tree::DateFormat(format))
            }
            "system" | "session" | "user" => self.rest(Tree::Administration),
            "table" => self.alter_table(),
            _ if self.code.has("compile") => self.rest(Tree::Compile),
            _ if self.code.has("owner to") => self.rest(Tree::Verbatim),
            "trigger" if self.code.has("enable") || self.code.has("disable") => {
                let name = self.object_name()?;
                Ok(Tree::SwitchTrigger {
                    name,
                    enable: self.code.key(self.advance()?) == "enable",
                })
            }
            kind => self.unsupported(&format!("ALTER {}", kind.to_uppercase())),
        }
    }

    fn drop(&mut self) -> Parsed<Tree> {
        const KINDS: &str =
            "table type view sequence index procedure function package trigger synonym";
        self.expect("drop")?;
        self.eat("public");
        let mut kind = self.key().to_owned();
        if among("user role database tablespace directory", &kind) {
            return self.rest(Tree::Administration);
        } else if kind == "schema" || kind == "trigger" && self.code.has("on") {
            return self.rest(Tree::Verbatim);
        } else if !among(KINDS, &kind) {
            return self.unsupported(&format!("DROP {}", kind.to_uppercase()));
        } else if self.ahead(1) == "body" {
            kind += " body";
            self.at += 1;
        }
        let name = self.object_name()?;
        while self.eat_any(&[
            "cascade",
            "constraints",
            "constraint",
            "purge",
            "force",
            "validate",
        ]) {}
        Ok(Tree::Drop { kind, name })
    }

    fn grant(&mut self) -> Parsed<Tree> {
        let on = self.code.find(0..self.code.len(), "on");
        let Some(on) = on.filter(|&on| among("to from", self.code.key(self.code.path_end(on + 1))))
        else {
            let is_postgresqls = on.is_some_and(|on| {
                among("schema function procedure table all", self.code.key(on + 1))
            });
            return self.rest(if is_postgresqls {
                Tree::Verbatim
            } else {
                Tree::Administration
            });
        };
        self.at = on + 1;
        let (object, to) = (self.path()?, self.advance()?);
        self.list(Self::name)?;
        self.eat("with grant option");
        Ok(Tree::Grant { object, to })
    }

    fn about_table(&mut self) -> Parsed<Tree> {
        let is_column = self.is("comment on column");
        if !self.eat_any(&[
            "comment on table",
            "comment on column",
            "truncate table",
            "lock table",
        ]) {
            return Err(match self.code.is_name(0) {
                true => Diagnostic::error(
                    self.code.line(0),
                    "this is no statement of SQL, PL/SQL or SQL*Plus that can stand alone",
                    "put PL/SQL statements between BEGIN and END; and make other text a comment",
                ),
                false => self.expected("a statement"),
            });
        }
        let mut table = self.path()?;
        if is_column && table.names.len() > 1 {
            table.names.pop();
            table.span.end -= 2;
        }
        self.rest(Tree::AboutTable(table))
    }
}

/// ora2pg wraps a collection in a record of one field, which has the type's name.
fn unwrapped(path: &Path, shape: Shape) -> Shape {
    match &shape {
        Shape::Object(Object { fields, .. }) => match &fields[..] {
            [only] if only.ty.is_array && only.name.text == path.last() => Shape::Collection {
                element: TypeName {
                    is_array: false,
                    ..only.ty.clone()
                },
                limit: None,
                key: None,
            },
            _ => shape,
        },
        _ => shape,
    }
}
