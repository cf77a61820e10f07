//! Blocks, with their declarations and handlers.

use std::rc::Rc;

use super::savepoint::{Savepoint, undone_together};
use super::{Translated, Translator};
use crate::plan::{self, Item, Manner, Step, StepKind, in_sequence};
use crate::resolve::effect::{Catch, Effect};
use crate::resolve::scope::{Entry, Level, Symbol};
use crate::resolve::types::Type;
use crate::spelling::{dollar_quoted, identifier, literal};
use crate::syntax::{
    Block, Declaration, Declared, Handler, Shape, Statement, StatementKind, Variable,
};

impl<'a> Translator<'a, '_> {
    /// `previous` is the statement in front of it, which may be its savepoint.
    pub(super) fn block(
        &mut self,
        block: &'a Block,
        label: &str,
        previous: Option<&Statement>,
    ) -> Step {
        let name = if label.is_empty() && self.scope.declarations.is_empty() {
            &self.scope.name
        } else {
            label
        };
        let mut scope = self.scope.child(Level::Local, name, &block.declarations);
        // Two blocks of one routine may declare the same name.
        if self.frame.blocks_with_names > 0 {
            scope.prefix += &format!("{}__", self.frame.blocks_with_names);
        }
        let is_lifted = |found: &Declaration| {
            matches!(
                found.kind,
                Declared::Routine(_) | Declared::Type(_) | Declared::Exception
            )
        };
        self.frame.blocks_with_names += usize::from(block.declarations.iter().any(is_lifted));
        self.within(Rc::new(scope), |this| {
            this.block_in_scope(block, label, previous)
        })
    }

    fn block_in_scope(
        &mut self,
        block: &'a Block,
        label: &str,
        previous: Option<&Statement>,
    ) -> Step {
        let code = self.code();
        let mut planned = plan::Block {
            label: if label.is_empty() {
                String::new()
            } else {
                format!("<<{}>> ", identifier(label))
            },
            begin: code.spaced(block.begin),
            exception: block.exception.map_or(String::new(), |at| code.spaced(at)),
            end: code.spaced(block.end),
            number: self.serial(),
            line: code.line(block.exception.unwrap_or(block.begin)),
            ..plan::Block::default()
        };
        self.declarations(block, &mut planned);
        let savepoint = self.savepoint(block, previous);
        let undone = self.block_body(block, savepoint.as_ref(), &mut planned);
        let outcome = self.handlers(
            block,
            savepoint.as_ref().map(|it| (it, &undone)),
            &mut planned,
        );
        planned.reads_error = self.frame.errors_read.contains(&planned.number);
        let mut effect = in_sequence(&planned.setup);
        effect.then(&outcome);
        Step::new(StepKind::Block(Box::new(planned)), effect)
    }

    /// Translates the statements, and gives what those do that a rollback to `savepoint` undoes.
    fn block_body(
        &mut self,
        block: &'a Block,
        savepoint: Option<&Savepoint>,
        planned: &mut plan::Block,
    ) -> Effect {
        let (before, covered) = block
            .body
            .split_at(savepoint.map_or(block.body.len(), |it| it.first));
        let is_guarded = usize::from(!block.handlers.is_empty());
        self.frame.guarded_blocks += is_guarded;
        planned.body = self.steps(before);
        let covered = self.steps(covered);
        self.frame.guarded_blocks -= is_guarded;

        let mut undone = Effect::default();
        if savepoint.is_some() {
            let steps;
            (steps, undone) = undone_together(covered);
            // A commit that not every path reaches would leave the savepoint in force behind it.
            if steps
                .get(1)
                .is_some_and(|next| !next.effect.settles || !next.effect.raises.is_empty())
            {
                let message =
                    "a rollback to this block's savepoint cannot undo a statement that may commit";
                self.report(self.scope.error(
                    block.begin,
                    message,
                    "commit in a statement of its own, behind the work",
                ));
            }
            planned.body.extend(steps);
        }
        planned.body_effect = in_sequence(&planned.body);
        undone
    }

    /// Translates the handlers, and gives what the body does with them around it.
    fn handlers(
        &mut self,
        block: &'a Block,
        savepoint: Option<(&Savepoint, &Effect)>,
        planned: &mut plan::Block,
    ) -> Effect {
        let body = &planned.body_effect;
        let (mut all, mut paths) = (Catch::default(), Vec::new());
        for handler in &block.handlers {
            let catch = self.handled(handler, body).unwrap_or_else(|failure| {
                self.report(failure);
                Catch::default()
            });
            let is_undone = savepoint.is_some_and(|(it, _)| it.is_used_by(handler));
            if !is_undone
                && savepoint.is_some_and(|(_, undone)| catch.catches_any(&all.missed(&undone.late)))
            {
                let message =
                    "this handler keeps work that another undoes by a rollback to a savepoint";
                self.report(self.scope.error(
                    handler.span.start,
                    message,
                    "begin it with that rollback too",
                ));
            }
            self.frame
                .handlers
                .push((planned.number, catch.caught(&all.missed(&body.raises))));
            let steps = self.steps(&handler.body[usize::from(is_undone)..]);
            self.frame.handlers.pop();
            // The handler follows work only if what it catches may.
            let mut path = Effect {
                works: catch.catches_any(&body.late),
                ..Effect::default()
            };
            path.then(&in_sequence(&steps));
            // What is left when a handler does not commit was never the block's to settle.
            path.settles |= !path.works;
            paths.push(path);
            all.add(&catch);
            let names = self
                .code()
                .source(handler.span.start + 1..handler.span.end - 1)
                .replace(['*', '/'], " ");
            planned.handlers.push(plan::Handler {
                gap: self.code().gap(handler.span.start),
                remark: if catch.others || self.frame.is_native {
                    String::new()
                } else {
                    format!(" /* {names} */")
                },
                manner: self.manner(handler),
                catch,
                body: steps,
            });
        }
        let mut outcome = Effect {
            raises: all.missed(&body.raises),
            late: all.missed(&body.late),
            ..body.clone()
        };
        paths.iter().for_each(|path| outcome.or(path));
        outcome
    }

    fn manner(&self, handler: &Handler) -> Manner {
        let code = self.code();
        let first = handler
            .body
            .iter()
            .find(|statement| code.key(statement.first) != "dbms_output");
        let end = handler
            .body
            .last()
            .map_or(handler.span.end, |last| last.span.end);
        let has = |word| code.find(handler.span.end..end, word).is_some();
        let raises = handler.body.last().is_some_and(|last| {
            ["raise", "raise_application_error"].contains(&code.key(last.first))
        });
        match first.map(|first| &first.kind) {
            Some(StatementKind::Rollback { to: None }) => Manner::RollsBack,
            _ if raises
                && !self.frame.is_native
                && !["return", "exit", "continue"].into_iter().any(has) =>
            {
                Manner::GivesUp
            }
            _ => Manner::Keeps,
        }
    }

    fn declarations(&mut self, block: &'a Block, planned: &mut plan::Block) {
        let code = self.code();
        let mut text = String::new();
        for declaration in &block.declarations {
            let gap = code.gap(declaration.span.start);
            let mut declared = String::new();
            let mut setup =
                self.run(|this| this.declaration(declaration).map(|text| declared = text));
            for step in &mut setup {
                (step.gap, step.line) = (plan::line_break(&gap), code.line(declaration.span.start));
            }
            planned.setup.append(&mut setup);
            // A comment goes with its routine, and stays behind any other that leaves.
            let has_comment =
                !gap.trim().is_empty() && !matches!(declaration.kind, Declared::Routine(_));
            if !declared.is_empty() || has_comment {
                text += &format!("{}{declared}", if gap.is_empty() { " " } else { &gap });
            }
        }
        let keyword = block
            .declare
            .map_or("DECLARE".to_owned(), |at| code.text(at..at + 1));
        if !text.is_empty() {
            planned.declarations = keyword + &text;
        }
    }

    /// What stays of a declaration in its block.
    fn declaration(&mut self, declaration: &'a Declaration) -> Translated<String> {
        let symbol = Symbol {
            entry: Entry::Declared(declaration),
            scope: self.scope.clone(),
        };
        match &declaration.kind {
            Declared::Variable(_) | Declared::Advice
                if self.frame.is_native && self.code().key(declaration.span.start) != "pragma" =>
            {
                return self.native_declaration(declaration);
            }
            Declared::Variable(variable) => return self.local_variable(&symbol, variable),
            Declared::Type(Shape::Record(_)) => self.define_record(&symbol)?,
            Declared::Type(_) => _ = self.catalog.declared_type(&symbol)?,
            _ if declaration.defines_routine() => self.routine(&symbol)?,
            _ => {}
        }
        Ok(String::new())
    }

    /// An initial value that may fail is assigned by a statement, so that it can have a guard.
    fn local_variable(&mut self, symbol: &Symbol<'a>, variable: &Variable) -> Translated<String> {
        let (name, declared) = (
            self.scope.variable_name(&variable.name.text),
            self.catalog.declared_type(symbol)?,
        );
        self.out.needs += &format!(" {}", declared.text);
        let initial = match &variable.initial {
            Some(initial) => Some(self.value_as(initial, &declared.ty)?),
            None => self.initial_value(&declared.ty)?,
        };
        let is_fixed = variable
            .initial
            .as_ref()
            .is_none_or(|initial| initial.is_literal())
            && self.frame.effect.is_none();
        Ok(match initial {
            None => format!("{name} {};", declared.text),
            Some(initial) if is_fixed => {
                let constant = if variable.is_constant {
                    " CONSTANT"
                } else {
                    ""
                };
                format!(
                    "{name}{constant} {}{} := {initial};",
                    declared.text,
                    if variable.not_null { " NOT NULL" } else { "" }
                )
            }
            Some(initial) => {
                self.frame.effect.or(&Effect::failing());
                self.emit(format!("{name} := {initial};"));
                format!("{name} {};", declared.text)
            }
        })
    }

    /// A record type becomes a type of the database.
    pub(super) fn define_record(&mut self, symbol: &Symbol<'a>) -> Translated<()> {
        let Type::Composite(record) = self.catalog.declared_type(symbol)?.ty else {
            return Ok(());
        };
        let fields: Vec<String> = record
            .fields
            .iter()
            .map(|field| format!("{} {}", identifier(&field.name), field.declared.text))
            .collect();
        let fields = fields.join(", ");
        self.out.needs += &format!(" {fields}");
        self.out.provides.push(record.name.clone());
        self.out.items.push(Item::Text(format!(
            "CALL sys.define_record({}, {});\n",
            literal(&record.name),
            dollar_quoted(&fields)
        )));
        Ok(())
    }
}
