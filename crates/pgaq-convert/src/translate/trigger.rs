//! Triggers. Each becomes a function and a trigger that runs it.

use std::rc::Rc;

use super::{Frame, FrameKind, Translated, Translator, Value};
use crate::plan::{self, Arm, Item, Step, StepKind, in_sequence};
use crate::resolve::effect::Effect;
use crate::resolve::scope::Level;
use crate::resolve::types::Type;
use crate::spelling::{commented, identifier, without_passwords};
use crate::syntax::{Expr, Mode, Trigger};

/// What holds `TG_OP` in a trigger's scope. No name of Oracle's has a space.
const EVENT: &str = "the event";

impl<'a> Translator<'a, '_> {
    pub(super) fn trigger(&mut self, trigger: &'a Trigger) -> Translated<()> {
        let (code, findings, name) = (self.code(), self.out.findings.len(), trigger.name.last());
        let table = self.table_name(&trigger.table)?;
        if table.is_read_only {
            return self.refuse(
                trigger.table.span.start,
                "a trigger on a queue table is not converted",
                "register a callback, or add a subscriber",
            );
        }
        let row = self
            .catalog
            .table_row(&self.scope, &trigger.table.parts())
            .unwrap_or_default();
        let mut scope = self.scope.child(Level::Local, name, &[]);
        (scope.depth, scope.prefix) = (1, format!("{name}__"));
        scope.add(EVENT, "tg_op".to_owned(), Type::Text.spelled());
        for (written, native) in [(&trigger.new, "new"), (&trigger.old, "old")] {
            scope.add(&format!(":{written}"), native.to_owned(), row.clone());
            // `WHEN` names the rows with no colon. The entry also keeps a variable from hiding
            // them.
            scope.add(written, native.to_owned(), row.clone());
        }
        let kind = if trigger.for_each_row {
            FrameKind::RowTrigger
        } else {
            FrameKind::StatementTrigger
        };
        let frame = Frame {
            kind,
            depth: 1,
            returns: Some(Type::Unknown),
            reads_row_count: code.has("sql %"),
            ..Frame::default()
        };
        let (scope, function) = (
            Rc::new(scope),
            self.scope.stored_name(&format!("{name}__trigger")),
        );
        let (steps, frame) = self.in_frame(frame, |this| {
            this.within(scope, |this| this.trigger_steps(trigger, &row.text))
        });
        let body = plan::Body {
            additions: frame.additions,
            steps: steps?,
            has_sql: frame.has_sql,
        };
        self.out.needs += &format!(" {}", table.name);
        self.out.provides.push(function.clone());
        let routine = plan::Routine {
            source: commented(&without_passwords(&code.tokens)),
            ..plan::Routine::plain(
                &function,
                name,
                self.first_error(findings).map_or(Ok(body), Err),
            )
        };
        self.out.items.push(Item::Routine(Box::new(plan::Routine {
            returns: Some("trigger".to_owned()),
            is_procedure: false,
            ..routine
        })));
        let (name, each) = (
            identifier(name),
            if trigger.for_each_row {
                "ROW"
            } else {
                "STATEMENT"
            },
        );
        let mut text = format!(
            "CREATE OR REPLACE TRIGGER {name} {} ON {}\n  FOR EACH {each} EXECUTE \
             FUNCTION {function}();\n",
            self.events(trigger),
            table.name
        );
        if trigger.is_disabled {
            text += &format!("ALTER TABLE {} DISABLE TRIGGER {name};\n", table.name);
        }
        self.out.items.push(Item::Text(text));
        Ok(())
    }

    /// `ALTER TRIGGER name ENABLE`, or `DISABLE`.
    pub(super) fn switch_trigger(&mut self, name: &str, enable: bool) -> Translated<String> {
        let Some(table) = self.catalog.triggers.get(name) else {
            return self.refuse(
                0,
                "the table of this trigger is not known",
                "convert its CREATE TRIGGER too",
            );
        };
        self.out.needs += &format!(" {}", self.scope.stored_name(&format!("{name}__trigger")));
        let (table, verb) = (
            self.table_name(table)?.name,
            if enable { "ENABLE" } else { "DISABLE" },
        );
        Ok(format!(
            "ALTER TABLE {table} {verb} TRIGGER {}",
            identifier(name)
        ))
    }

    /// Such as `AFTER INSERT OR UPDATE OF state`.
    fn events(&self, trigger: &Trigger) -> String {
        let (code, span) = (self.code(), &trigger.events);
        let timing = match code.key(span.start) {
            "instead" => "INSTEAD OF".to_owned(),
            word => word.to_uppercase(),
        };
        let columns: Vec<String> = trigger
            .columns
            .iter()
            .map(|it| identifier(&it.text))
            .collect();
        let written = |event: &str| match event {
            "update" if !columns.is_empty() => format!("UPDATE OF {}", columns.join(", ")),
            _ => event.to_uppercase(),
        };
        let events = ["insert", "update", "delete"]
            .into_iter()
            .filter(|event| code.find(span.clone(), event).is_some());
        format!(
            "{timing} {}",
            events.map(written).collect::<Vec<_>>().join(" OR ")
        )
    }

    /// The condition is tested in the function, since PostgreSQL's `WHEN` cannot name the old row
    /// of an insert.
    fn trigger_steps(&mut self, trigger: &'a Trigger, row: &str) -> Translated<Vec<Step>> {
        let test = trigger
            .when
            .as_ref()
            .map(|when| self.compute(|this| Ok(this.value(when)?.operand())))
            .transpose()?;
        let mut steps = match trigger.block.is_autonomous() {
            true => self.autonomous_trigger(trigger, row),
            false => vec![self.block(&trigger.block, "", None)],
        };
        steps.iter_mut().for_each(|step| step.gap = "\n".to_owned());
        if test.is_some() {
            let effect = in_sequence(&steps);
            steps = vec![Step::new(
                StepKind::Choice(
                    vec![Arm {
                        gap: String::new(),
                        test,
                        body: steps,
                    }],
                    "\n".to_owned(),
                ),
                effect,
            )];
        }
        steps.push(Step {
            gap: "\n".to_owned(),
            ..Step::new(StepKind::Return(self.implied_result()), Effect::default())
        });
        Ok(steps)
    }

    /// The block becomes an autonomous procedure that is given the rows.
    fn autonomous_trigger(&mut self, trigger: &'a Trigger, row: &str) -> Vec<Step> {
        let (findings, stem) = (self.out.findings.len(), self.scope.clone());
        let frame = Frame {
            kind: FrameKind::Routine,
            depth: 1,
            reads_row_count: self.frame.reads_row_count,
            ..Frame::default()
        };
        let (step, frame) = self.in_frame(frame, |this| this.block(&trigger.block, "", None));
        let body = plan::Body {
            additions: frame.additions,
            steps: vec![step],
            has_sql: frame.has_sql,
        };
        let rows = if trigger.for_each_row {
            vec![("new", row, Mode::InOut), ("old", row, Mode::In)]
        } else {
            Vec::new()
        };
        let parameters: Vec<_> = [("tg_op", "text", Mode::In)]
            .into_iter()
            .chain(rows)
            .collect();
        let parameter = |&(name, ty, mode): &(&str, &str, Mode)| plan::Parameter {
            gap: " ".to_owned(),
            name: name.to_owned(),
            ty: ty.to_owned(),
            mode,
            is_captured: false,
            default: None,
        };
        let name = stem.stored_name("block");
        self.out.items.push(Item::Routine(Box::new(plan::Routine {
            name_when_autonomous: Some(stem.stored_name("autonomous")),
            parameters: parameters.iter().map(parameter).collect(),
            ..plan::Routine::plain(
                &name,
                trigger.name.last(),
                self.first_error(findings).map_or(Ok(body), Err),
            )
        })));
        let arguments: Vec<&str> = parameters.iter().map(|(name, ..)| *name).collect();
        vec![Step::simple(
            format!("CALL {name}({});", arguments.join(", ")),
            Effect::default(),
        )]
    }

    /// `INSERTING`, `UPDATING` and `DELETING`.
    pub(super) fn trigger_event(
        &mut self,
        name: &str,
        list: &[&Expr],
        at: usize,
    ) -> Translated<Option<Value>> {
        let event = match name {
            "inserting" => "INSERT",
            "updating" => "UPDATE",
            "deleting" => "DELETE",
            _ => return Ok(None),
        };
        let Some(symbol) = self.scope.find(EVENT, at).pop() else {
            return self.refuse(
                at,
                format!(
                    "{} is known only in the trigger itself",
                    name.to_uppercase()
                ),
                "pass it as a parameter",
            );
        };
        if !list.is_empty() {
            let remedy = "compare the column's :OLD and :NEW, or make a trigger with UPDATE OF";
            return self.refuse(
                at,
                "PostgreSQL cannot tell which columns an UPDATE names",
                remedy,
            );
        }
        let place = self.variable(&symbol)?;
        Ok(Some(Value::new(
            format!("({} = '{event}')", self.read(&place)?.text),
            Type::Boolean,
        )))
    }
}
