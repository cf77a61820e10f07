//! Loops, and `FORALL`, which is one.

use std::rc::Rc;

use super::cursor::ROW_COUNT;
use super::{Translated, Translator, Value};
use crate::plan::{Computed, Head, Loop, Step, StepKind, in_sequence};
use crate::resolve::effect::Effect;
use crate::resolve::scope::{Level, Scope};
use crate::resolve::types::{CollectionKind, Type};
use crate::spelling::identifier;
use crate::syntax::{Expr, ExprKind, Indexes, LoopHead, Name, Statement};

impl<'a> Translator<'a, '_> {
    /// `places` are those of `LOOP` and `END`.
    pub(super) fn repetition(
        &mut self,
        label: &str,
        head: &LoopHead,
        places: (usize, usize),
        body: &'a [Statement],
    ) -> Translated<()> {
        let mut scope = self.scope.child(Level::Local, label, &[]);
        let counting = match head {
            LoopHead::Rows { rows, .. } => self.counted_turn(rows, places.0..places.1)?,
            _ => None,
        };
        let head = match head {
            LoopHead::Endless => Head::Endless,
            LoopHead::While(test) => Head::While(self.compute(|this| Ok(this.value(test)?.text))?),
            LoopHead::Count {
                index,
                reverse,
                low,
                high,
            } => self.counting_head(&mut scope, index, *reverse, [low, high])?,
            LoopHead::Rows { record, rows } => self.rows_head(&mut scope, record, rows)?,
            LoopHead::Native(head) => {
                let head = self.compute(|this| Ok(this.value(head)?.text))?;
                Head::For(head.text, head.effect)
            }
        };
        let mut body = self.within(Rc::new(scope), |this| this.steps(body));
        body.splice(
            0..0,
            counting.map(|text| Step::simple(text, Effect::default())),
        );
        let code = self.code();
        let label = if label.is_empty() {
            String::new()
        } else {
            format!("<<{}>> ", identifier(label))
        };
        let opening = if matches!(head, Head::Endless) {
            code.text(places.0..places.0 + 1)
        } else {
            code.spaced(places.0)
        };
        let closing = code.spaced(places.1) + &code.spaced(places.1 + 1);
        self.check_cursors_outlive_commits(places, &in_sequence(&body))?;
        self.push_loop(Loop {
            label,
            head,
            opening,
            closing,
            body,
        });
        Ok(())
    }

    fn push_loop(&mut self, repeated: Loop) {
        let mut turn = match &repeated.head {
            Head::Endless => Effect::default(),
            Head::While(test) => test.whole_effect(),
            Head::For(_, effect) => effect.clone(),
        };
        turn.then(&in_sequence(&repeated.body));
        let mut effect = turn.clone();
        effect.then(&turn);
        self.push(StepKind::Loop(Box::new(repeated)), effect);
    }

    /// A bound that may fail is worked out beforehand, where it can have a guard.
    fn bound(&mut self, expr: &Expr) -> Translated<String> {
        let Computed {
            before,
            text,
            effect,
        } = self.compute(|this| this.value_as(expr, &Type::Integer))?;
        self.frame.before.extend(before);
        self.frame.effect.then(&effect);
        Ok(if effect.raises.is_empty() {
            text
        } else {
            self.stored(&Value::new(text, Type::Integer)).text
        })
    }

    fn counting_head(
        &mut self,
        scope: &mut Scope<'a>,
        index: &Name,
        reverse: bool,
        bounds: [&Expr; 2],
    ) -> Translated<Head> {
        let (low, high, name) = (
            self.bound(bounds[0])?,
            self.bound(bounds[1])?,
            scope.variable_name(&index.text),
        );
        scope.add(&index.text, name.clone(), Type::Integer.spelled());
        // Oracle names the lower bound first even in reverse.
        let range = if reverse {
            format!("REVERSE {high} .. {low}")
        } else {
            format!("{low} .. {high}")
        };
        Ok(Head::For(format!("{name} IN {range}"), Effect::default()))
    }

    fn rows_head(&mut self, scope: &mut Scope<'a>, record: &Name, rows: &Expr) -> Translated<Head> {
        let query = match &rows.kind {
            ExprKind::List(list)
                if let [
                    Expr {
                        kind: ExprKind::Query(query),
                        ..
                    },
                ] = &list[..] =>
            {
                self.whole_query(query, &[])?
            }
            _ => self.cursor_query(rows)?,
        };
        let name = scope.variable_name(&record.text);
        scope.add(
            &record.text,
            name.clone(),
            Type::Row(query.columns.clone().unwrap_or_default().into()).spelled(),
        );
        self.add_variable(&name, "record");
        Ok(Head::For(
            format!("{name} IN ({})", query.text),
            std::mem::take(&mut self.frame.effect),
        ))
    }

    /// As in Oracle, a handled error keeps the changes of the earlier turns.
    pub(super) fn forall(
        &mut self,
        index: &Name,
        indexes: &Indexes,
        change: &'a Statement,
    ) -> Translated<()> {
        let mut scope = self.scope.child(Level::Local, "", &[]);
        let head = match indexes {
            Indexes::Between(low, high) => {
                self.counting_head(&mut scope, index, false, [low, high])?
            }
            Indexes::Of(collection) => {
                let (value, name) = (self.value(collection)?, scope.variable_name(&index.text));
                let keys = match &value.ty {
                    Type::Collection(it) if matches!(it.kind, CollectionKind::Keyed(_)) => {
                        format!("unnest(({}).keys)", value.text)
                    }
                    _ => format!("generate_subscripts({}, 1)", value.text),
                };
                scope.add(&index.text, name.clone(), Type::Integer.spelled());
                self.add_variable(&name, "integer");
                Head::For(format!("{name} IN SELECT {keys}"), Effect::default())
            }
        };
        if self
            .code()
            .find(change.span.clone(), "bulk collect")
            .is_some()
        {
            return self.unsupported(change.first, "FORALL with RETURNING");
        }
        let mut body = self.within(Rc::new(scope), |this| this.statement(change, None));
        let total = self.counts_rows().then(|| self.temporary("bigint"));
        if let Some(total) = &total {
            self.emit(format!("{total} := 0;"));
            body.push(Step::simple(
                format!("{total} := {total} + {ROW_COUNT};"),
                Effect::default(),
            ));
        }
        self.push_loop(Loop {
            label: String::new(),
            head,
            opening: " LOOP".to_owned(),
            closing: " END LOOP".to_owned(),
            body,
        });
        total
            .into_iter()
            .for_each(|total| self.emit(format!("{ROW_COUNT} := {total};")));
        Ok(())
    }
}
