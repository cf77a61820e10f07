//! Statements that hold no others, and branches.

use super::reference::Operand;
use super::{FrameKind, Translated, Translator, Value};
use crate::plan::{Arm, Computed, RESULT, Step, StepKind, in_sequence, line_break};
use crate::resolve::effect::{Effect, Raised};
use crate::resolve::errors::sqlstate;
use crate::resolve::types::Type;
use crate::spelling::identifier;
use crate::syntax::{self, Expr, ExprKind, Statement, StatementKind};

const CASE_NOT_FOUND: u32 = 6592;

impl<'a> Translator<'a, '_> {
    pub(super) fn steps(&mut self, body: &'a [Statement]) -> Vec<Step> {
        let each = body.iter().enumerate().flat_map(|(index, statement)| {
            self.statement(statement, index.checked_sub(1).map(|before| &body[before]))
        });
        each.collect()
    }

    /// A statement that cannot be translated is reported and left out, so that the next is tried.
    pub(super) fn statement(
        &mut self,
        statement: &'a Statement,
        previous: Option<&Statement>,
    ) -> Vec<Step> {
        let mut steps = self.run(|this| this.statement_kind(statement, previous));
        if !self.frame.handlers.is_empty()
            && steps.iter().any(|step| step.effect.reads_callers_error)
        {
            steps
                .iter_mut()
                .for_each(|step| step.effect.reads_callers_error = false);
            self.share_error(&mut steps);
        }
        if !matches!(
            statement.kind,
            StatementKind::Block(_) | StatementKind::Choice { .. } | StatementKind::Loop { .. }
        ) {
            self.commit_as_oracle_does(statement, &mut steps);
            if steps.iter().any(|step| step.effect.ends_transaction) {
                (self.frame.portals.values_mut())
                    .for_each(|portal| *portal = super::cursor::Portal::MayBeClosed);
            }
        }
        self.place_at(statement.span.start, &mut steps);
        steps
    }

    /// The steps that `work` emits.
    pub(super) fn run(&mut self, work: impl FnOnce(&mut Self) -> Translated<()>) -> Vec<Step> {
        let computed = self.compute(|this| work(this).map(|()| String::new()));
        computed
            .map(|computed| computed.before)
            .unwrap_or_else(|failure| {
                self.report(failure);
                Vec::new()
            })
    }

    /// Gives steps the line and the layout of the token that they came from.
    pub(super) fn place_at(&self, at: usize, steps: &mut [Step]) {
        let gap = self.code().gap(at);
        for (index, step) in steps.iter_mut().enumerate() {
            step.gap = if index == 0 && !gap.is_empty() {
                gap.clone()
            } else {
                line_break(&gap)
            };
            step.line = self.code().line(at);
        }
    }

    pub(super) fn push(&mut self, kind: StepKind, effect: Effect) {
        self.frame.before.push(Step::new(kind, effect));
    }

    fn statement_kind(
        &mut self,
        statement: &'a Statement,
        previous: Option<&Statement>,
    ) -> Translated<()> {
        let (code, at) = (self.code(), statement.first);
        let label = statement
            .label
            .as_ref()
            .map_or(String::new(), |label| label.text.clone());
        match &statement.kind {
            StatementKind::Null | StatementKind::Savepoint(_) => {
                self.emit(if code.key(at) == "null" {
                    code.text(at..at + 1) + ";"
                } else {
                    "NULL;".to_owned()
                })
            }
            StatementKind::Assign { target, value } => self.assignment(target, value)?,
            StatementKind::Call(call) => self.call_statement(call, at)?,
            StatementKind::Block(block) => {
                let step = self.block(block, &label, previous);
                self.frame.before.push(step);
            }
            StatementKind::Choice {
                selector,
                arms,
                end,
            } => self.choice(selector.as_ref(), arms, *end)?,
            StatementKind::Loop {
                head,
                at,
                body,
                end,
            } => self.repetition(&label, head, (*at, *end), body)?,
            StatementKind::Leave { label, when } => {
                let label = label.as_ref().map_or(String::new(), |label| {
                    format!(" {}", identifier(&label.text))
                });
                let when = when.as_ref().map(|when| self.value(when)).transpose()?;
                self.emit(format!(
                    "{}{label}{};",
                    code.text(at..at + 1),
                    when.map_or(String::new(), |when| format!(" WHEN {}", when.text))
                ));
            }
            StatementKind::Return(value) => self.return_statement(value.as_ref())?,
            StatementKind::Raise(name) => self.raise(name.as_ref(), at)?,
            StatementKind::Sql(sql) => self.sql_statement(sql)?,
            StatementKind::Open { cursor, rows } => self.open(cursor, rows.as_ref(), previous)?,
            StatementKind::Fetch {
                cursor,
                into,
                limit,
            } => self.fetch(cursor, into, limit.as_ref())?,
            StatementKind::Close(cursor) => self.close(cursor)?,
            StatementKind::Execute(dynamic) => self.execute(dynamic, previous)?,
            StatementKind::Forall {
                index,
                indexes,
                change,
            } => self.forall(index, indexes, change)?,
            StatementKind::Commit => self.end_transaction(at, false),
            StatementKind::Rollback { to: None } => self.end_transaction(at, true),
            StatementKind::Rollback { to: Some(_) } => {
                let remedy = "put SAVEPOINT once among a block's statements, and ROLLBACK TO first in that \
                    block's handlers";
                return self.refuse(
                    at,
                    "PL/pgSQL has no savepoints but those of a block's handlers",
                    remedy,
                );
            }
            StatementKind::Pipe(row) => {
                let row = self.value(row)?;
                self.emit(format!("{RESULT} := array_append({RESULT}, {});", row.text));
            }
            StatementKind::Lock(table) => {
                let name = self.table_name(table)?.name;
                self.frame.effect = Effect {
                    works: true,
                    ..Effect::failing()
                };
                self.emit(code.patched(at..statement.span.end, vec![(table.span.clone(), name)]));
            }
            StatementKind::Native(native) => self.native_statement(native)?,
        }
        Ok(())
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) -> Translated<()> {
        let at = value.span.start;
        if self.frame.is_native {
            return self.native_assignment(target, value);
        }
        let (place, computed) = (self.place(target)?, self.value(value)?);
        let text = self.coerce(&computed, place.ty(), at);
        // Only a length can fail it, which is no reason to take `n := next_message` for work that
        // an error may follow.
        let is_fixed = matches!(computed.ty, Type::Null | Type::Boolean)
            || place.ty().has_fields()
            || is_number_for(&computed, place.ty());
        if !is_fixed {
            self.frame.effect.or(&Effect::failing());
        }
        self.store(&place, &text, at)
    }

    fn call_statement(&mut self, call: &Expr, at: usize) -> Translated<()> {
        let ExprKind::Reference(parts) = &call.kind else {
            return self.unsupported(at, "this statement");
        };
        let is_perform = self.code().key(at) == "perform";
        if self.frame.is_native && !self.is_oracles_in_native(parts) {
            let text = self.native_reference(call, parts)?.text;
            self.frame.effect.then(&Effect::unseen(
                &self
                    .code()
                    .path(call.span.start..self.code().path_end(call.span.start)),
            ));
            self.emit(format!(
                "{} {text};",
                if is_perform { "PERFORM" } else { "CALL" }
            ));
            return Ok(());
        }
        match self.operand(parts, call.span.start, true)? {
            Operand::Done => {}
            Operand::Value(value) if is_perform => self.emit(format!("PERFORM {};", value.text)),
            _ => {
                return self.refuse(
                    at,
                    format!("{} is no procedure", self.code().source(call.span.clone())),
                    "assign its value to a variable",
                );
            }
        }
        Ok(())
    }

    fn return_statement(&mut self, value: Option<&Expr>) -> Translated<()> {
        let wanted = self.frame.returns.clone().unwrap_or_default();
        let text = match value {
            Some(value) => Some(self.value_as(value, &wanted)?),
            None => self.implied_result(),
        };
        let effect = std::mem::take(&mut self.frame.effect);
        self.push(StepKind::Return(text), effect);
        Ok(())
    }

    /// What a routine gives where PL/SQL names nothing.
    pub(super) fn implied_result(&self) -> Option<String> {
        Some(String::from(match self.frame.kind {
            FrameKind::Constructor => "self",
            FrameKind::Pipelined => RESULT,
            // A row trigger that gave NULL would stop its statement from changing the row.
            FrameKind::RowTrigger => "CASE tg_op WHEN 'DELETE' THEN old ELSE new END",
            FrameKind::StatementTrigger => "NULL",
            _ => return None,
        }))
    }

    fn end_transaction(&mut self, at: usize, rolls_back: bool) {
        self.forget_row_count();
        self.frame.effect = Effect::ending(rolls_back);
        self.emit(self.code().text(at..at + 1) + ";");
    }

    /// Oracle commits before and after DDL and administration. A routine that did so here could not
    /// be called in a transaction, so it does only if it commits anyway, or if a second connection
    /// must see the result.
    fn commit_as_oracle_does(&mut self, statement: &Statement, steps: &mut Vec<Step>) {
        let (code, effect) = (self.code(), in_sequence(steps));
        let had_worked = self.frame.has_worked;
        self.frame.has_worked = (had_worked || effect.works) && !effect.settles;
        if !effect.administers || effect.ends_transaction || self.frame.is_embedded {
            return;
        }
        let is_seen_elsewhere = || {
            ["verify_queue_types", "dual @"]
                .iter()
                .any(|keys| code.has(keys))
        };
        let commit = || Step::simple("COMMIT;", Effect::ending(false));
        if self.frame.kind == FrameKind::Anonymous
            || self.frame.commits
            || self.frame.returns.is_none() && is_seen_elsewhere()
        {
            // psql commits after the last statement of a block.
            if statement.span.end + 2 < code.len() || self.frame.kind != FrameKind::Anonymous {
                steps.push(commit());
            }
            if had_worked {
                steps.insert(0, commit());
            }
        } else if !std::mem::replace(&mut self.frame.has_left_commit, true) {
            let message = "Oracle commits at this call, and here the routine's caller decides";
            self.warn(
                statement.first,
                message,
                "if the change must outlive a later error or rollback, add COMMIT",
            );
        }
    }

    /// `IF`, and `CASE` as an `IF`.
    fn choice(
        &mut self,
        selector: Option<&Expr>,
        arms: &'a [syntax::Arm],
        end: usize,
    ) -> Translated<()> {
        let code = self.code();
        let written = selector;
        let selector = selector
            .map(|selector| self.selector(selector))
            .transpose()?;
        let (mut planned, mut heads, mut bodies) = (
            Vec::new(),
            Effect::default(),
            Effect {
                settles: true,
                ..Effect::default()
            },
        );
        for arm in arms {
            let test = arm
                .test
                .as_ref()
                .map(|test| {
                    self.compute(|this| this.arm_test(written.zip(selector.as_ref()), test))
                })
                .transpose()?;
            heads.then(
                &test
                    .as_ref()
                    .map(Computed::whole_effect)
                    .unwrap_or_default(),
            );
            planned.push(Arm {
                gap: code.gap(arm.at),
                test,
                body: self.steps(&arm.body),
            });
        }
        let has_else = arms.last().is_some_and(|arm| arm.test.is_none());
        if !has_else && code.key(end + 1) == "case" {
            let state = sqlstate(CASE_NOT_FOUND);
            let text = format!(
                "RAISE SQLSTATE '{state}' USING MESSAGE = 'ORA-06592: CASE not found \
                 while executing CASE statement';"
            );
            let body = vec![Step::simple(text, Effect::raising([Raised::State(state)]))];
            planned.push(Arm {
                gap: line_break(&code.gap(end)),
                test: None,
                body,
            });
        }
        planned
            .iter()
            .for_each(|arm| bodies.or(&in_sequence(&arm.body)));
        bodies.settles &= has_else;
        heads.then(&bodies);
        self.push(StepKind::Choice(planned, code.gap(end)), heads);
        Ok(())
    }

    fn selector(&mut self, expr: &Expr) -> Translated<Value> {
        let value = self.value(expr)?;
        Ok(if value.text.contains(['(', ' ']) {
            self.stored(&value)
        } else {
            value
        })
    }

    fn arm_test(&mut self, selector: Option<(&Expr, &Value)>, test: &Expr) -> Translated<String> {
        let mut value = self.value(test)?;
        let Some((written, selector)) = selector else {
            // PL/pgSQL would take the THEN of a CASE for the end of the condition.
            return Ok(if value.text.to_lowercase().contains("case ") {
                value.operand()
            } else {
                value.text
            });
        };
        self.as_error_number(written, test, &mut value);
        let mut values = [selector.clone(), value];
        let texts = self.unify(&values, test.span.start).0;
        values[1].text.clone_from(&texts[1]);
        Ok(format!("{} = {}", texts[0], values[1].operand()))
    }
}

/// A number that needs no conversion, or one of the layer's constants.
fn is_number_for(value: &Value, ty: &Type) -> bool {
    ty.is_number() && (value.text.parse::<i16>().is_ok() || value.text.starts_with("dbms_aq"))
}
