//! Dynamic SQL.
//!
//! A statement that is put together from literals and values is translated like any other, with a
//! name standing in for each value. The result is then cut at those names, and put together again
//! when it runs.

use std::rc::Rc;

use super::{Frame, FrameKind, Translated, Translator, Value};
use crate::diagnostic::{BY_HAND, Diagnostic};
use crate::read::script::read_text;
use crate::read::token::{Kind, Lexer, Token};
use crate::resolve::catalog::Found;
use crate::resolve::effect::{Effect, Raised};
use crate::resolve::scope::{Level, Scope};
use crate::resolve::{Origin, Source};
use crate::spelling::{among, literal};
use crate::syntax::{Dynamic, Expr, ExprKind, Mode, Part, Statement, StatementKind, Tree};

/// What stands for the value of this number. It is a plain name in any case.
const HOLE: &str = "pgaq_hole_";

/// Stands between a command and its parameters, where `INTO` may have to go. No script holds it.
pub(super) const USING: &str = "\u{0}";

/// Stands in front of a block's text, which is quoted only once its values are in it.
pub(super) const BLOCK: &str = "\u{1}";
/// The words after which a value can only be the name of something.
const BEFORE_NAMES: &str = "from join into update table type sequence view index trigger procedure function package synonym begin call on .";
const REMEDY: &str = "check that what it builds means the same to PostgreSQL";
/// Constants that are made of constants are followed this far.
const MOST_LOOKUPS: usize = 100;

/// A statement's text, with [`HOLE`] and a number for each of its values.
#[derive(Default)]
struct Template {
    text: String,
    values: Vec<String>,
    /// The holes whose values are numbers.
    numbers: Vec<String>,
    lookups: usize,
}

impl Template {
    /// Whether a value stands where it could be a condition or a clause, and not only a name, a
    /// number or a part of a string.
    fn may_hold_code(&self) -> bool {
        let tokens: Vec<Token> = Lexer::new(&self.text, 1).collect();
        tokens.windows(2).any(|pair| {
            let key = &pair[1].key;
            key.starts_with(HOLE)
                && key.ends_with('_')
                && !self.numbers.contains(key)
                && !among(BEFORE_NAMES, &pair[0].key)
        })
    }
}

impl<'a> Translator<'a, '_> {
    /// The text of an expression that is made of literals and constants.
    pub(super) fn constant_text(&mut self, expr: &Expr) -> Option<String> {
        let (mut template, findings) = (Template::default(), self.out.findings.len());
        self.compute(|this| this.fill(expr, &mut template).map(|()| String::new()))
            .ok()?;
        self.out.findings.truncate(findings);
        template.values.is_empty().then_some(template.text)
    }

    fn fill(&mut self, expr: &Expr, template: &mut Template) -> Translated<()> {
        let code = self.code();
        match &expr.kind {
            ExprKind::Text(text) => template.text += text,
            ExprKind::Chain(operands)
                if operands[1..]
                    .iter()
                    .all(|it| code.key(it.span.start - 1) == "||") =>
            {
                operands
                    .iter()
                    .try_for_each(|operand| self.fill(operand, template))?;
            }
            ExprKind::List(list) if list.len() == 1 => self.fill(&list[0], template)?,
            _ if code.is(expr.span.start, "chr ( 10 )") && expr.span.len() == 4 => {
                template.text.push('\n')
            }
            ExprKind::Reference(parts)
                if template.lookups < MOST_LOOKUPS
                    && let Some((scope, value)) = self.constant(parts, expr.span.start) =>
            {
                template.lookups += 1;
                self.within(scope, |this| this.fill(value, template))?;
            }
            _ => {
                let (hole, value) = (
                    format!("{HOLE}{}_", template.values.len()),
                    self.value(expr)?,
                );
                template.text += &hole;
                template
                    .numbers
                    .extend(value.ty.is_number().then_some(hole));
                template.values.push(self.as_text(&value, expr.span.start));
            }
        }
        Ok(())
    }

    /// The initial value of a constant, or of a local variable that is named only where it is
    /// declared and where it is run, if that value begins with text.
    fn constant(&self, parts: &[Part], at: usize) -> Option<(Rc<Scope<'a>>, &'a Expr)> {
        let names = super::reference::Rest {
            parts,
            at,
            is_statement: false,
        }
        .names();
        let (Found::Symbols(symbols), used) =
            self.catalog
                .find(&self.scope, names.get(..parts.len())?, at)?
        else {
            return None;
        };
        let (symbol, code) = (
            symbols.first().filter(|_| used == parts.len())?,
            self.code(),
        );
        let (variable, initial) = (symbol.variable()?, symbol.variable()?.initial.as_ref()?);
        let is_untouched = symbol.scope.level == Level::Local
            && (initial.span.end..at).all(|at| code.name(at) != variable.name.text)
            && code.key(at - 1) == "immediate";
        let is_literal = initial
            .span
            .clone()
            .all(|at| symbol.scope.code().kind(at) != Some(Kind::Word));
        (variable.is_constant && is_literal || is_untouched)
            .then(|| (symbol.scope.clone(), initial))
    }

    pub(super) fn execute(
        &mut self,
        dynamic: &Dynamic,
        previous: Option<&Statement>,
    ) -> Translated<()> {
        self.run_sql(dynamic.into.as_ref(), true, |this, _| {
            let text = this.command(dynamic, this.statement_text(dynamic, previous))?;
            let is_single = dynamic.into.as_ref().is_some_and(|into| !into.is_bulk);
            Ok(if is_single {
                text
            } else {
                text.replace(USING, " USING ")
            })
        })
    }

    pub(super) fn dynamic_query(
        &mut self,
        dynamic: &Dynamic,
        previous: Option<&Statement>,
    ) -> Translated<String> {
        let command = self.command(dynamic, self.statement_text(dynamic, previous))?;
        Ok(command.replace(USING, " USING "))
    }

    /// `text := 'select ...'; execute immediate text;` is as good as one statement, unless working
    /// the text out a second time could give another.
    fn statement_text<'e>(
        &self,
        dynamic: &'e Dynamic,
        previous: Option<&'e Statement>,
    ) -> &'e Expr {
        let (code, variable) = (self.code(), dynamic.text.name());
        let is_steady = |at: usize| Some(code.name(at)) != variable && code.key(at) != "(";
        match previous.map(|previous| &previous.kind) {
            Some(StatementKind::Assign { target, value })
                if variable.is_some()
                    && target.name() == variable
                    && value.span.clone().all(is_steady) =>
            {
                value
            }
            _ => &dynamic.text,
        }
    }

    /// `EXECUTE`, the statement, and its parameters.
    fn command(&mut self, dynamic: &Dynamic, text: &Expr) -> Translated<String> {
        let at = dynamic.text.span.start;
        if dynamic.using.iter().any(|(mode, _)| *mode != Mode::In) {
            return self.unsupported(at, "dynamic SQL with an OUT parameter");
        }
        let mut template = Template::default();
        self.fill(text, &mut template)?;
        if template.text.to_lowercase().contains("identified by") {
            return self.unsupported(at, "dynamic SQL with a password");
        }
        let parameters = self.values(dynamic.using.iter().map(|(_, value)| value))?;
        let (command, effect) = match self.embedded(&template.text, &parameters, at) {
            Ok((sql, effect)) => {
                if template.may_hold_code() {
                    let message = "a part of this dynamic SQL is not known before it runs, and is not converted";
                    self.warn(at, message, REMEDY);
                }
                (runnable(&sql, &template.values), effect)
            }
            Err(failure) if template.values.is_empty() => {
                return self.refuse(
                    at,
                    format!("in this dynamic SQL, {}", failure.message),
                    failure.remedy.as_deref().unwrap_or(BY_HAND),
                );
            }
            Err(_) => {
                self.warn(
                    at,
                    "this dynamic SQL is not known before it runs, so only its \
                    parameters are converted",
                    REMEDY,
                );
                (
                    format!(
                        "sys.dynamic_sql({})",
                        assembled(&template.text, &template.values)
                    ),
                    Effect {
                        works: true,
                        ..Effect::failing()
                    },
                )
            }
        };
        // One statement is undone whole. A block is not, and PostgreSQL lets it commit nothing.
        if effect.ends_transaction {
            return self.refuse(
                at,
                "this dynamic SQL commits, which PostgreSQL forbids",
                "move the COMMIT out of the string",
            );
        }
        self.frame
            .effect
            .then(&effect.and(if template.values.is_empty() {
                Raised::Ordinary
            } else {
                Raised::Anything
            }));
        let parameters: Vec<String> = parameters
            .iter()
            .map(|value| {
                if value.is_string() {
                    value.cast("text")
                } else {
                    value.text.clone()
                }
            })
            .collect();
        Ok(format!(
            "EXECUTE {command}{}",
            if parameters.is_empty() {
                String::new()
            } else {
                format!("{USING}{}", parameters.join(", "))
            }
        ))
    }

    /// Parses a text of its own, which lives as long as the scripts do.
    pub(super) fn parse_embedded(&self, text: &str, at: usize) -> Translated<&'a Source> {
        let mut units = read_text(text, false).units;
        units.retain(|unit| unit.form != crate::read::split::Form::Slash);
        let (Some(mut unit), true) = (units.pop(), units.is_empty()) else {
            return self.refuse(at, "the text is not one statement", BY_HAND);
        };
        let outer = self.scope.source;
        (unit.file, unit.owner) = (outer.unit.file.clone(), self.scope.owner.clone());
        unit.code
            .tokens
            .iter_mut()
            .for_each(|token| token.line = self.code().line(at));

        Ok(self.catalog.keep(Source::parsed(
            unit,
            outer.index,
            outer.script,
            Origin::Input,
        )))
    }

    /// Translates the statement in a string.
    fn embedded(
        &mut self,
        text: &str,
        parameters: &[Value],
        at: usize,
    ) -> Translated<(String, Effect)> {
        let source = self.parse_embedded(&numbered(text), at)?;
        let mut scope = Rc::new(Scope::of_unit(source, self.scope.owner.as_deref())).child(
            Level::Local,
            "",
            &[],
        );
        for (parameter, number) in parameters.iter().zip(1..) {
            scope.add(
                &format!(":{number}"),
                format!("${number}"),
                parameter.ty.clone().spelled(),
            );
        }
        let kind = if matches!(source.tree, Tree::Run(_)) {
            FrameKind::Anonymous
        } else {
            FrameKind::Script
        };
        let frame = std::mem::replace(
            &mut self.frame,
            Frame {
                kind,
                is_embedded: true,
                ..Frame::default()
            },
        );
        let (tables, outer) = (
            std::mem::take(&mut self.tables),
            std::mem::take(&mut self.out),
        );
        let result = self.within(Rc::new(scope), |this| {
            this.embedded_unit(source, parameters.is_empty())
        });
        let inner = std::mem::replace(&mut self.out, outer);
        (self.frame, self.tables) = (frame, tables);
        self.out.callees.extend(inner.callees);
        if self.frame.kind == FrameKind::Anonymous {
            self.out.provides.extend(inner.provides);
        }
        // What is said of a name that only stands for a value would mean nothing to the reader.
        let findings: Vec<Diagnostic> = inner
            .findings
            .into_iter()
            .filter(|found| {
                found.severity == crate::Severity::Error || !found.message.contains(HOLE)
            })
            .collect();
        match findings
            .iter()
            .find(|found| found.severity == crate::Severity::Error)
        {
            Some(failure) => Err(failure.clone()),
            None => result.inspect(|_| self.out.findings.extend(findings)),
        }
    }
}

/// The text with its parameters numbered from 1. In SQL each is a new one; in a block, each name.
fn numbered(text: &str) -> String {
    let tokens: Vec<_> = Lexer::new(text, 1).collect();
    let is_block = tokens
        .first()
        .is_some_and(|first| first.key == "begin" || first.key == "declare");
    let (mut names, mut numbered) = (Vec::new(), String::new());
    for (index, token) in tokens.iter().enumerate() {
        let is_parameter = index > 0 && tokens[index - 1].key == ":" && tokens[0].key != "create";
        let known = names
            .iter()
            .position(|name| is_block && *name == &token.key);
        if is_parameter && known.is_none() {
            names.push(&token.key);
        }
        let text = if is_parameter {
            known.map_or(names.len(), |known| known + 1).to_string()
        } else {
            token.text.clone()
        };
        numbered.extend([&*token.gap, &text]);
    }
    numbered
}

/// An expression that gives a translated statement.
fn runnable(sql: &str, values: &[String]) -> String {
    match sql.strip_prefix(BLOCK) {
        Some(block) => format!("'DO ' || quote_literal({})", assembled(block, values)),
        None => assembled(sql, values),
    }
}

/// An expression that gives `text` with the values in their holes.
fn assembled(text: &str, values: &[String]) -> String {
    let (mut parts, mut rest) = (Vec::new(), text);
    while let Some(at) = rest.to_ascii_lowercase().find(HOLE) {
        let Some((value, after)) = rest[at + HOLE.len()..]
            .split_once('_')
            .and_then(|(number, after)| Some((values.get(number.parse::<usize>().ok()?)?, after)))
        else {
            break;
        };
        // A string that holds only the value is NULL to Oracle if that is empty.
        let opened = rest[..at]
            .strip_suffix('\'')
            .filter(|it| !it.ends_with('\''));
        let closed = after.strip_prefix('\'').filter(|it| !it.starts_with('\''));
        let (before, value, after) = match opened.zip(closed) {
            Some((before, after)) => (
                before,
                format!("coalesce('''' || nullif({value}, '') || '''', 'NULL')"),
                after,
            ),
            None => (&rest[..at], value.clone(), after),
        };
        parts.extend([literal(before), value]);
        rest = after;
    }
    parts.push(literal(rest));
    parts.retain(|part| part != "''");
    if values.is_empty() {
        parts.concat()
    } else {
        format!("concat({})", parts.join(", "))
    }
}
