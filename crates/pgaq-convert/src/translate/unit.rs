//! Whole units that are SQL or PL/SQL. The writer has those that only SQL*Plus knows.

use std::rc::Rc;

use super::{Frame, FrameKind, Translated, Translator};
use crate::plan::{self, Item, Step, StepKind, in_sequence};
use crate::resolve::Source;
use crate::resolve::effect::Effect;
use crate::resolve::scope::{Entry, Level, Symbol};
use crate::spelling::hash;
use crate::syntax::{Declared, PackageKind, Sql, Statement, Tree};

impl<'a> Translator<'a, '_> {
    pub(super) fn unit(&mut self, source: &'a Source) -> Translated<()> {
        match &source.tree {
            Tree::Command | Tree::Transaction | Tree::Administration => {}
            Tree::Run(statements) => self.run_unit(statements),
            Tree::NativeBlock(block, span) => {
                let frame = Frame {
                    kind: FrameKind::Anonymous,
                    is_native: true,
                    ..Frame::default()
                };
                let (step, frame) = self.in_frame(frame, |this| this.block(block, "", None));
                self.out.effect = step.effect.clone();
                let (code, body) = (
                    self.code(),
                    plan::Body {
                        additions: frame.additions,
                        steps: vec![step],
                        has_sql: false,
                    },
                );
                let item = self.quoted_in_place(span, body, |part| code.text(part));
                self.out.items.push(item);
            }
            Tree::Declared(_, declaration) if matches!(declaration.kind, Declared::Routine(_)) => {
                let symbol = Symbol {
                    entry: Entry::Declared(declaration),
                    scope: self.scope.clone(),
                };
                self.routine(&symbol)?;
            }
            Tree::Package(package) if package.kind == PackageKind::TypeBody => {}
            Tree::Package(package) => self.package(package),
            Tree::Trigger(trigger) => self.trigger(trigger)?,
            _ => {
                let text = self.sql_unit(source)?;
                self.out.effect = std::mem::take(&mut self.frame.effect);
                self.out.needs += &format!(" {text}");
                self.out.items.push(Item::Text(if text.ends_with('\n') {
                    text
                } else {
                    text + ";"
                }));
            }
        }
        Ok(())
    }

    /// A unit that is one statement of SQL, without its semicolon.
    fn sql_unit(&mut self, source: &'a Source) -> Translated<String> {
        Ok(match &source.tree {
            Tree::Sql(sql) => match sql {
                Sql::Query(query) => self.whole_query(query, &[])?.text,
                Sql::Change(change) if change.returning.is_some() => {
                    return self.unsupported(0, "RETURNING outside a block");
                }
                Sql::Change(change) => self.change(change)?,
            },
            Tree::Verbatim => self.whole(Vec::new()),
            Tree::Declared(_, declaration) => self.type_definition(&Symbol {
                entry: Entry::Declared(declaration),
                scope: self.scope.clone(),
            })?,
            Tree::Table(table) => self.table_definition(table)?,
            Tree::View {
                name,
                columns,
                query,
            } => self.view(name, columns, query)?,
            Tree::Sequence(name, options) => self.sequence_definition(name, options),
            Tree::Index {
                name,
                table,
                keys,
                end,
            } => self.index(name, table, keys, *end)?,
            Tree::Synonym { .. } => self.left_out(
                "a synonym is resolved where these scripts \
                use it; other callers must name its object",
            ),
            Tree::Drop { kind, name } => self.drop_object(kind, name)?,
            Tree::Grant { object, to } => self.grant(object, *to)?,
            Tree::AboutTable(table) => {
                let name = self.table_name(table)?.name;
                self.whole(vec![(table.span.clone(), name)])
            }
            Tree::SwitchTrigger { name, enable } => self.switch_trigger(name.last(), *enable)?,
            Tree::DateFormat(format) => self.date_format(format)?,
            Tree::Compile => self.left_out("PostgreSQL compiles a routine when it is called"),
            Tree::Unreadable(failure) => return Err(failure.clone()),
            _ => return self.unsupported(0, "this statement"),
        })
    }

    /// What an anonymous block declares of routines and types lasts for psql's session.
    fn anonymous(&mut self, statements: &'a [Statement]) -> (Vec<Step>, Frame) {
        let code = self.code();
        let mut scope = self.scope.child(Level::Local, "", &[]);
        scope.schema = Some("pg_temp".to_owned());
        scope.prefix = format!("block_{:x}__", hash(&code.essence()));
        let frame = Frame {
            kind: FrameKind::Anonymous,
            reads_row_count: code.has("sql %"),
            is_embedded: self.frame.is_embedded,
            ..Frame::default()
        };
        self.in_frame(frame, |this| {
            this.within(Rc::new(scope), |this| this.steps(statements))
        })
    }

    fn run_unit(&mut self, statements: &'a [Statement]) {
        let (mut steps, frame) = self.anonymous(statements);
        self.out.effect = in_sequence(&steps);
        steps
            .first_mut()
            .into_iter()
            .for_each(|first| first.gap = "\n".to_owned());
        // A plain CALL reads best, but psql would print the values of its OUT parameters.
        if let Some(call) =
            lone_call(&steps).filter(|_| frame.additions.is_empty() && !self.code().is(0, "begin"))
        {
            return self.out.items.push(Item::Text(call.to_owned()));
        }
        // psql fills nothing in inside a `DO`, so a bind variable goes in and out through a
        // setting.
        let (mut before, mut after) = (String::new(), ";".to_owned());
        for name in &frame.binds {
            before += &format!("SET bind.\"{name}\" = :'{name}';\n");
            steps.push(Step::simple(
                format!("PERFORM set_config('bind.{name}', concat(_{name}), false);"),
                Effect::default(),
            ));
            after += &format!("\nSELECT current_setting('bind.{name}') AS \"{name}\" \\gset\n");
        }
        if !frame.binds.is_empty() && self.code().has("return ;") {
            self.warn(
                0,
                "a RETURN in this block leaves its bind variables as they were",
                "end the block at its END",
            );
        }
        let body = plan::Body {
            additions: frame.additions,
            steps,
            has_sql: frame.has_sql,
        };
        self.out.items.push(Item::Quoted {
            before: before + "DO ",
            body,
            after,
            adds_quotes: true,
        });
    }

    /// The statement of dynamic SQL, and what it does. Parameters reach only SQL and a lone call.
    pub(super) fn embedded_unit(
        &mut self,
        source: &'a Source,
        may_be_block: bool,
    ) -> Translated<(String, Effect)> {
        let Tree::Run(statements) = &source.tree else {
            let text = self.sql_unit(source)?;
            let defines = !matches!(source.tree, Tree::Sql(_) | Tree::DateFormat(_));
            let effect = Effect {
                works: true,
                administers: true,
                settles: true,
                ..Effect::failing()
            };
            return Ok((
                if text.ends_with('\n') {
                    "SELECT".to_owned()
                } else {
                    text
                },
                if defines {
                    effect
                } else {
                    std::mem::take(&mut self.frame.effect)
                },
            ));
        };
        let (steps, frame) = self.anonymous(statements);
        let effect = in_sequence(&steps);
        let inner = if let [
            Step {
                kind: StepKind::Block(block),
                ..
            },
        ] = &steps[..]
            && block.handlers.is_empty()
            && block.declarations.is_empty()
        {
            &block.body
        } else {
            &steps
        };
        match lone_call(inner).filter(|_| frame.additions.is_empty()) {
            Some(call) => Ok((call.trim_end_matches(';').to_owned(), effect)),
            None if may_be_block && self.out.items.is_empty() => {
                let body = plan::Body {
                    additions: frame.additions,
                    steps,
                    has_sql: frame.has_sql,
                };
                let (text, findings) = crate::write::body::without_hand_backs(&body);
                findings.into_iter().for_each(|found| self.report(found));
                Ok((format!("{}{text}", super::dynamic::BLOCK), effect))
            }
            None => self.unsupported(
                0,
                "a block with parameters, or with routines or records of its own,",
            ),
        }
    }
}

fn lone_call(steps: &[Step]) -> Option<&str> {
    let text = match steps {
        [
            Step {
                kind: StepKind::Simple(text),
                ..
            },
        ] => text,
        [
            Step {
                kind: StepKind::Call(call),
                ..
            },
        ] => &call.text,
        _ => return None,
    };
    text.starts_with("CALL ").then_some(text)
}
