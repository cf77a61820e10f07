//! Declarations: variables, types, cursors and routines.

use super::{Nest, Parsed, Parser};
use crate::read::split::Nesting;
use crate::read::token::Kind;
use crate::spelling::among;
use crate::syntax::*;

/// Words that may stand in front of a method.
const METHOD_WORDS: &str = "member static constructor map order overriding final instantiable not";

/// Words that go on with the name of a built-in type.
const TYPE_WORDS: &str =
    "precision varying raw with without local time zone year month day second to";

impl Parser<'_> {
    /// A declaration with its semicolon.
    pub(super) fn declaration(&mut self) -> Parsed<Declaration> {
        let start = self.at;
        let (name, kind) = match self.key() {
            _ if self.is_at_routine() => self.nested(Nest::Statement, Self::declared_routine)?,
            "pragma" => self.pragma()?,
            "type" | "subtype" if among("is as", self.ahead(2)) => {
                let (is_subtype, name) =
                    (self.code.key(self.advance()?) == "subtype", self.name()?);
                self.at += 1;
                let shape = if is_subtype {
                    Shape::Subtype(self.type_name()?)
                } else {
                    self.shape()?
                };
                if self.key() == "range" || is_subtype && self.is("not null") {
                    return self.unsupported("a subtype with a constraint");
                }
                (name, Declared::Type(shape))
            }
            "cursor" if !self.is_native => self.cursor()?,
            _ if self.ahead(1) == "exception" => {
                (self.name()?, self.advance().map(|_| Declared::Exception)?)
            }
            _ if self.is_native && self.ahead(1) == "cursor" => (
                self.name()?,
                self.native_until(";").map(|_| Declared::Advice)?,
            ),
            _ => self
                .variable()
                .map(|variable| (variable.name.clone(), Declared::Variable(variable)))?,
        };
        self.expect(";")?;
        Ok(Declaration {
            span: self.since(start),
            name,
            kind,
        })
    }

    /// The same, but what cannot be read is passed over, so that the rest of the package is.
    pub(super) fn package_declaration(&mut self) -> Parsed<Declaration> {
        let start = self.at;
        let failure = match self.declaration() {
            Ok(declaration) => return Ok(declaration),
            Err(failure) => failure,
        };
        self.at = start;
        let is_routine = self.is_at_routine();
        let heading = is_routine.then(|| self.routine_heading().ok()).flatten();
        self.at = start;
        let mut nesting = Nesting::default();
        loop {
            let token = &self.code.tokens[self.advance().map_err(|_| failure.clone())?];
            if nesting.feed(token) || !is_routine && token.key == ";" {
                break;
            }
        }
        let span = self.since(start);
        let at = (span
            .clone()
            .find(|&at| !among("procedure function type subtype cursor", self.code.key(at))))
        .unwrap_or(start);
        let (name, kind) = match heading {
            Some(routine) => {
                let routine = Routine {
                    span: span.clone(),
                    body: Body::Unreadable(failure),
                    ..routine
                };
                (
                    last_name(&routine.path),
                    Declared::Routine(Box::new(routine)),
                )
            }
            None => (
                Name {
                    text: self.code.name(at).to_owned(),
                    at,
                },
                Declared::Unreadable(failure),
            ),
        };
        Ok(Declaration { span, name, kind })
    }

    fn pragma(&mut self) -> Parsed<(Name, Declared)> {
        self.expect("pragma")?;
        if self.eat("exception_init (") {
            let name = self.name()?;
            self.expect(",")?;
            self.eat_any(&["-", "+"]);
            let number = self
                .key()
                .trim_matches(['\'', '-'])
                .parse()
                .map_err(|_| self.expected("an error's number"))?;
            self.at += 1;
            self.expect(")")?;
            return Ok((name, Declared::ErrorNumber(number)));
        } else if self.key() == "serially_reusable" {
            return self.unsupported("PRAGMA SERIALLY_REUSABLE");
        }
        let name = self.name()?;
        if self.key() == "(" {
            self.skip()?;
        }
        let kind = if name.text == "autonomous_transaction" {
            Declared::Autonomous
        } else {
            Declared::Advice
        };
        Ok((name, kind))
    }

    fn cursor(&mut self) -> Parsed<(Name, Declared)> {
        self.expect("cursor")?;
        let (name, parameters) = (self.name()?, self.optional_list(Self::variable)?);
        if self.eat("return") {
            self.type_name()?;
        }
        Ok(match self.eat("is") {
            true => (
                name,
                Declared::Cursor(Cursor {
                    parameters,
                    query: self.query()?,
                }),
            ),
            false => (name, Declared::Advice),
        })
    }

    pub(super) fn mode(&mut self) -> Mode {
        let mode = match () {
            () if self.eat_any(&["in out", "inout"]) => Mode::InOut,
            () if self.eat("out") => Mode::Out,
            () => {
                self.eat("in");
                Mode::In
            }
        };
        self.eat("nocopy");
        mode
    }

    /// A variable, a constant, a parameter or a field.
    fn variable(&mut self) -> Parsed<Variable> {
        let (before, name, after) = (self.mode(), self.name()?, self.mode());
        let (is_constant, ty) = (self.eat("constant"), self.type_name()?);
        let not_null = self.eat("not null");
        self.eat("null");
        let has_value = self.eat_any(&[":=", "default"]) || self.is_native && self.eat("=");
        let initial = has_value.then(|| self.expression()).transpose()?;
        let mode = if before == Mode::In { after } else { before };
        Ok(Variable {
            name,
            ty,
            initial,
            is_constant,
            not_null,
            mode,
        })
    }

    pub(super) fn type_name(&mut self) -> Parsed<TypeName> {
        if self.key() == "ref" && self.code.is_name(self.at + 1) {
            return self.unsupported("a REF to an object");
        }
        let (start, path) = (self.at, self.path()?);
        let mut ty = TypeName {
            span: start..start,
            path,
            anchor: None,
            sizes: Vec::new(),
            words: Vec::new(),
            is_array: false,
        };
        if self.eat("% type") {
            ty.anchor = Some(Anchor::Type);
        } else if self.eat("% rowtype") {
            ty.anchor = Some(Anchor::RowType);
        }
        let takes_words = among(
            "double character char long timestamp interval time",
            ty.path.last(),
        );
        loop {
            if self.key() == "(" {
                ty.sizes = self.optional_list(Self::size)?;
            } else if takes_words && among(TYPE_WORDS, self.key()) {
                ty.words.push(self.name()?.text);
            } else if self.eat("character set") {
                self.reference()?;
            } else if self.eat("[") {
                self.at += usize::from(self.key() != "]");
                ty.is_array = self.expect("]").map(|_| true)?;
            } else {
                return Ok(TypeName {
                    span: self.since(start),
                    ..ty
                });
            }
        }
    }

    fn size(&mut self) -> Parsed<String> {
        let start = self.at;
        self.eat("-");
        if self.key() != "*" && self.code.kind(self.at) != Some(Kind::Number) {
            return Err(self.expected("a number"));
        }
        self.at += 1;
        let size = self.code.path(self.since(start));
        self.eat_any(&["byte", "char"]);
        Ok(size)
    }

    /// What follows `TYPE name IS`.
    pub(super) fn shape(&mut self) -> Parsed<Shape> {
        if self.eat("record") {
            return Ok(Shape::Record(self.optional_list(Self::variable)?));
        } else if self.eat("object") || self.key() == "(" {
            return self.object(None);
        } else if self.eat("ref cursor") {
            if self.eat("return") {
                self.type_name()?;
            }
            return Ok(Shape::RefCursor);
        }
        let limit = match self.eat_any(&["varray", "varying array", "array"]) {
            true => Some(self.in_parentheses(Self::size)?),
            false => self.expect("table").map(|_| None)?,
        };
        self.expect("of")?;
        let element = self.type_name()?;
        self.eat("not null");
        let key = self.eat("index by").then(|| self.type_name()).transpose()?;
        Ok(Shape::Collection {
            element,
            limit,
            key,
        })
    }

    pub(super) fn object(&mut self, supertype: Option<Path>) -> Parsed<Shape> {
        let mut object = Object {
            fields: Vec::new(),
            methods: Vec::new(),
            supertype,
        };
        self.optional_list(|this| {
            let start = this.at;
            if this.is_at_routine() {
                let (name, kind) = this.declared_routine()?;
                object.methods.push(Declaration {
                    span: this.since(start),
                    name,
                    kind,
                });
            } else if this.key() == "pragma" {
                this.pragma()?;
            } else {
                object.fields.push(this.variable()?);
            }
            Ok(())
        })?;
        while self.eat_any(&["not", "final", "instantiable", "persistable"]) {}
        Ok(Shape::Object(object))
    }

    fn is_at_routine(&self) -> bool {
        let keyword = (0..)
            .map(|by| self.ahead(by))
            .find(|key| !among(METHOD_WORDS, key));
        keyword.is_some_and(|keyword| among("procedure function", keyword))
    }

    pub(super) fn declared_routine(&mut self) -> Parsed<(Name, Declared)> {
        let mut routine = self.routine_heading()?;
        if self.eat_any(&["is", "as"]) {
            routine.body = self.routine_body()?;
        }
        routine.span.end = self.at;
        Ok((
            last_name(&routine.path),
            Declared::Routine(Box::new(routine)),
        ))
    }

    pub(super) fn routine_heading(&mut self) -> Parsed<Routine> {
        let (start, mut role) = (self.at, Role::Plain);
        while among(METHOD_WORDS, self.key()) {
            match self.code.key(self.advance()?) {
                "member" => role = Role::Member,
                "constructor" => role = Role::Constructor,
                _ => {}
            }
        }
        self.advance()?;
        let (path, parameters) = (self.path()?, self.optional_list(Self::variable)?);
        let has_result = !self.eat("return self as result")
            && self.eat_any(&["returns setof", "returns", "return"]);
        let returns = has_result.then(|| self.type_name()).transpose()?;
        let options = self.at;
        while !among("is as ; , )", self.key()) && self.at < self.code.len() {
            if self.key() == "aggregate" {
                return self.unsupported("an aggregate function");
            }
            self.skip()?;
        }
        let has = |keys| self.code.find(self.since(options), keys).is_some();
        Ok(Routine {
            span: self.since(start),
            path,
            role,
            parameters,
            returns,
            is_pipelined: has("pipelined"),
            has_callers_rights: has("authid current_user"),
            body: Body::Absent,
        })
    }

    fn routine_body(&mut self) -> Parsed<Body> {
        if let Some(native) = self.code.string(self.at) {
            return self.advance().map(|_| Body::Library(native));
        } else if among("language external", self.key()) {
            return self.unsupported("a routine in Java or C");
        } else if self.code.kind(self.at) != Some(Kind::Dollar) {
            return self.block().map(Body::Block);
        }
        let (block, span) = self.quoted_block()?;
        while !self.is_at_end() {
            self.advance()?;
        }
        Ok(Body::Native(block, span))
    }

    /// PL/pgSQL in dollar quotes, and the span between them.
    pub(super) fn quoted_block(&mut self) -> Parsed<(Block, crate::read::code::Span)> {
        let start = self.advance()? + 1;
        if self.key() == "#" {
            self.at += 3;
        }
        let block = self.block()?;
        self.eat(";");
        if self.code.kind(self.at) != Some(Kind::Dollar) {
            return Err(self.expected("the closing dollar quote"));
        }
        Ok((block, start..self.advance()?))
    }
}

pub(super) fn last_name(path: &Path) -> Name {
    path.names[path.names.len() - 1].clone()
}
