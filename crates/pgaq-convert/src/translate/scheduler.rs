//! Jobs of `DBMS_SCHEDULER`. A job's action becomes a procedure, which the daemon calls.

use std::rc::Rc;

use super::{Translated, Translator};
use crate::read::code::Span;
use crate::resolve::scope::{Entry, Scope, Symbol};
use crate::resolve::signature::Signature;
use crate::spelling::{among, hash, literal};
use crate::syntax::{Arguments, Expr, Tree};

/// Attributes of a job that have no bearing on when or what it runs.
const IDLE_ATTRIBUTES: &str = "restartable restart_on_failure restart_on_recovery logging_level \
    comments job_priority \
     instance_stickiness store_output";

/// A call's arguments as they were written, and as they are to be passed.
pub(super) struct JobCall<'c, 'a> {
    pub signature: &'c Signature<'a>,
    pub written: Option<&'c Arguments>,
    pub passed: &'c mut [(usize, Option<Span>, String)],
}

impl<'c> JobCall<'c, '_> {
    fn index(&self, name: &str) -> Option<usize> {
        let parameters = &self.signature.parameters;
        (self.passed.iter()).position(|(position, ..)| parameters[*position].name == name)
    }

    fn given(&self, name: &str) -> Option<&'c Expr> {
        Some(&self.written?.list.get(self.index(name)?)?.value)
    }
}

impl<'a> Translator<'a, '_> {
    /// Checks a call of `DBMS_SCHEDULER` or `DBMS_JOB`, and puts a procedure in an action's place.
    pub(super) fn job_call(&mut self, mut call: JobCall<'_, 'a>, at: usize) -> Translated<()> {
        let code = self.code();
        let mut constant = |name: &str| {
            let text = call.given(name).and_then(|expr| self.constant_text(expr));
            text.unwrap_or_default().to_lowercase()
        };
        match call.signature.symbol.name() {
            "create_job" if !among("stored_procedure plsql_block", &constant("job_type")) => {
                self.unsupported(at, "a job that is no STORED_PROCEDURE or PLSQL_BLOCK")
            }
            "create_job"
                if call
                    .given("number_of_arguments")
                    .is_some_and(|count| code.path(count.span.clone()) != "0") =>
            {
                self.unsupported(at, "a job with arguments")
            }
            "create_job" => self.lift_action(&mut call, "job_action", at),
            "submit" if call.given("interval").is_some() => self.refuse(
                at,
                "a DBMS_JOB that repeats is not converted",
                "use DBMS_SCHEDULER",
            ),
            "submit" => self.lift_action(&mut call, "what", at),
            "set_attribute" if among(IDLE_ATTRIBUTES, &constant("attribute")) => {
                let remedy = "a run that fails is logged by the daemon, and not started again";
                self.warn(at, "this attribute of a job is left out", remedy);
                Ok(())
            }
            "set_attribute" => self.refuse(
                at,
                "this attribute of a job is not converted",
                "pass it to create_job",
            ),
            "stop_job" => {
                let message = "stop_job stops no run, and always raises ORA-27366";
                self.warn(at, message, "end the run with pg_cancel_backend");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn lift_action(
        &mut self,
        call: &mut JobCall<'_, 'a>,
        parameter: &str,
        at: usize,
    ) -> Translated<()> {
        let action = call
            .given(parameter)
            .and_then(|expr| self.constant_text(expr));
        let (Some(action), Some(index)) = (action, call.index(parameter)) else {
            let remedy = "make it of literals and constants";
            return self.refuse(at, "a job's action must be known before it runs", remedy);
        };
        let action = action.trim_end().trim_end_matches(';');
        let procedure = format!("job_action_{:x}", hash(action));
        let text =
            format!("create procedure {procedure} authid current_user is begin\n{action};\nend;");
        let source = self.parse_embedded(&text, at)?;
        let Tree::Declared(_, declaration) = &source.tree else {
            return self.unsupported(at, "this job's action");
        };
        let symbol = Symbol {
            entry: Entry::Declared(declaration),
            scope: Rc::new(Scope::of_unit(source, self.scope.owner.as_deref())),
        };
        self.routine(&symbol)?;
        call.passed[index].2 = literal(&symbol.scope.stored_name(symbol.name()));
        self.note(at, "the job runs only while `pgaq run` does");
        Ok(())
    }
}
