//! Statements that hold no others.

use super::{Local, Rewriter};
use crate::model::effect::{Effect, Raised};
use crate::model::layer;
use crate::model::types::Type;
use crate::read::code::{Span, literal};

impl Rewriter<'_> {
    /// `span` has the semicolon.
    pub(super) fn simple(&mut self, span: Span) {
        let (at, end) = (span.start, span.end - 1);
        if self.code.find(at..end, ":=").is_some() || self.is_target(at) {
            return self.assignment(span);
        }
        match self.code.key(at) {
            "null" | "close" | "get" => {}
            "select" | "with" | "insert" | "update" | "delete" | "merge" | "lock" => {
                self.sql_statement(span);
            }
            "commit" | "rollback" => self.end_transaction(at..end),
            "raise" => self.raise(at..end),
            "return" => self.return_statement(span),
            "exit" | "continue" => {
                let condition = self.code.find(at..end, "when").map_or(end, |at| at + 1);
                self.scan(condition..end);
            }
            "open" => self.open(at..end),
            "fetch" => self.fetch(span),
            "perform" if self.from_ora2pg => self.perform(span),
            "execute" => {
                self.execute(at..end);
                self.commit_as_oracle_does(end);
            }
            word @ ("goto" | "forall" | "savepoint" | "pipe" | "set") => {
                self.unsupported(at, &format!("{} in a block", word.to_uppercase()));
            }
            _ => self.procedure_call(span),
        }
    }

    fn assignment(&mut self, span: Span) {
        let target = self.target(span.start);
        let sign = target.span.end;
        match self.code.key(sign) {
            "." => self.method_statement(span, target.span, &target.ty),
            ":=" => {
                if !self.array_call(span.clone(), &target) {
                    self.assigned(sign + 1..span.end - 1, &target.ty);
                }
            }
            _ => self.unsupported(span.start, "this statement"),
        }
    }

    fn method_statement(&mut self, span: Span, object: Span, ty: &Type) {
        let name = object.end + 1;
        let (end, arguments) = self.method_arguments(name);
        let method = self.code.name(name).to_owned();
        if layer::has_methods(ty) {
            self.call_method(object, end, !arguments.is_empty());
            return self.code.prepend(span.start, "CALL ");
        }
        let it = self.code.text(object);
        let count = match &arguments[..] {
            [count] => self.code.text(count.span.clone()),
            _ => "1".to_owned(),
        };
        let text = match (&*method, arguments.len()) {
            ("extend", 0 | 1) => {
                format!("{it}[coalesce(array_upper({it}, 1), 0) + {count}] := NULL")
            }
            ("trim", 0 | 1) => format!("{it} := trim_array({it}, ({count})::integer)"),
            ("delete", 0) => format!("{it} := '{{}}'"),
            _ => return self.unsupported(name, &format!("this use of the method {method}")),
        };
        self.code.replace(span.start..end, &text);
    }

    fn end_transaction(&mut self, span: Span) {
        if self.code.find(span.clone(), "to").is_some() {
            let remedy = "put the work in a block of its own and let an error undo it";
            return self.refuse(span.start, "PL/pgSQL has no savepoints", remedy);
        }
        self.code.remove(span.start + 1..span.end);
        self.effect.then(&Effect {
            ends_transaction: true,
            rolls_back: self.code.key(span.start) == "rollback",
            settles: true,
            ..Effect::default()
        });
    }

    /// Oracle commits after DDL and administration, which only a later `ROLLBACK` could tell, or
    /// another connection: that of a link, or of an `IMMEDIATE` call.
    pub(super) fn commit_as_oracle_does(&mut self, semicolon: usize) {
        let tells = ["rollback", "verify_queue_types", "dual @", ". immediate"];
        let shows = tells.iter().any(|keys| self.code.has(keys));
        if self.effect.administers && !self.effect.ends_transaction && shows && !self.is_function()
        {
            self.owed_commits.insert(semicolon);
            self.effect.ends_transaction = true;
        }
    }

    fn return_statement(&mut self, span: Span) {
        let value = span.start + 1..span.end - 1;
        if self.from_ora2pg && matches!(self.code.key(value.start), "next" | "query") {
            self.query(value.start + 1..value.end);
        } else {
            let routine = self.catalog.routines.get(&self.routine);
            let wanted = routine.and_then(|r| r.returns.clone()).unwrap_or_default();
            let value = self.value(value);
            self.between_text_and_raw(&value, &wanted);
        }
        let save = self.save_binds();
        self.code.prepend(span.start, &save);
    }

    /// ora2pg's `PERFORM`, which it also puts in front of procedures.
    fn perform(&mut self, span: Span) {
        let name = self
            .code
            .path(span.start + 1..self.code.path_end(span.start + 1));
        let routine = layer::routine(&name).or(self.catalog.routines.get(&name).cloned());
        if routine.is_some_and(|routine| routine.returns.is_none()) {
            self.code.replace(span.start..span.start + 1, "");
            self.code.close_up(span.start + 1);
            self.procedure_call(span.start + 1..span.end);
        } else {
            self.scan(span.start + 1..span.end - 1);
        }
    }

    fn open(&mut self, span: Span) {
        match self.code.find(span.clone(), "for") {
            Some(at) if matches!(self.code.key(at + 1), "select" | "with" | "(") => {
                self.query(at + 1..span.end);
            }
            Some(_) => self.unsupported(span.start, "a cursor over dynamic SQL"),
            None => _ = self.scan(span.start + 2..span.end),
        }
        self.may_fail();
        // A PL/pgSQL handler would find the cursor closed.
        self.effect.works |= self.code.has("exception when");
    }

    fn fetch(&mut self, span: Span) {
        if self.code.key(span.start + 2) != "into" {
            return self.unsupported(span.start, "this form of FETCH");
        }
        self.targets(span.start + 3);
        let cursor = self.code.name(span.start + 1).to_owned();
        if let Some(Local::Cursor(effect)) = self.local(&cursor).cloned() {
            self.effect.then(&effect);
        }
        self.may_fail();
        if self.code.has(&format!("{cursor} % found"))
            || self.code.has(&format!("{cursor} % notfound"))
        {
            (self.code).append(span.end - 1, &format!(" _{cursor}_found := FOUND;"));
        }
    }

    /// `EXECUTE IMMEDIATE` of a fixed string, as set-up scripts use it for DDL.
    fn execute(&mut self, span: Span) {
        let at = span.start;
        self.effect.then(&Effect::working([Raised::Ordinary]));
        if self.from_ora2pg && self.code.key(at + 1) != "immediate" {
            return;
        }
        let text = self.code.string(at + 2).filter(|_| span.len() == 3);
        match text.and_then(|text| (self.embedded)(&text, self.catalog)) {
            Some((sql, defines)) => {
                self.code.remove(at + 1..at + 2);
                self.code.set(at + 2, &literal(&sql));
                self.effect.administers |= defines;
                self.effect.settles |= defines;
            }
            None => self.unsupported(at, "this dynamic SQL"),
        }
    }
}
