//! Whole units: procedures, functions and anonymous blocks.

use std::collections::BTreeSet;

use super::Rewriter;
use crate::diagnostic::Diagnostic;
use crate::model::effect::Effect;
use crate::model::signature::{Parameter, Routine};
use crate::model::types::Type;
use crate::read::code::Span;
use crate::read::parse;
use crate::read::token::Kind;

type Outcome = Result<Effect, Diagnostic>;

impl Rewriter<'_> {
    pub(super) fn is_function(&self) -> bool {
        (self.catalog.routines.get(&self.routine)).is_some_and(|routine| routine.returns.is_some())
    }

    /// `DECLARE`, `BEGIN`, or PostgreSQL's `DO`.
    pub fn anonymous_block(&mut self) -> Outcome {
        let dollar = (0..self.code.len()).find(|&at| self.code.kind(at) == Some(Kind::Dollar));
        if let Some(dollar) = dollar.filter(|_| self.code.key(0) == "do") {
            self.from_ora2pg = true;
            return self.body(dollar + 1, true);
        }
        self.scopes.push(Default::default());
        let (block, end) = parse::block(&self.code, 0)?;
        self.expect_end(end)?;
        let converted = self.block(&block);
        self.guard_unit(&converted);
        self.enclose(end, "\n");
        Ok(converted.effect)
    }

    /// The statements of `EXECUTE`, or a top-level `CALL`, from `start`.
    pub fn execute_command(&mut self, start: usize) -> Outcome {
        self.scopes.push(Default::default());
        let statements = parse::statements(&self.code, start)?;
        let steps = self.steps(&statements);
        self.guard_statements(&steps);
        let mut effect = Effect::default();
        steps.iter().for_each(|step| effect.then(&step.effect));
        self.code.replace(0..start, "");
        self.code.close_up(start);
        // A plain CALL reads best, but it cannot take a subquery, and psql would print its results.
        let text = self.code.text(0..self.code.len()).to_lowercase();
        let plain = statements.len() == 1 && self.additions.is_empty() && !self.has_sql;
        if !(plain && text.trim_start().starts_with("call ")) {
            self.enclose(self.code.len(), " ");
        }
        Ok(effect)
    }

    /// Makes a `DO` of the whole unit.
    fn enclose(&mut self, end: usize, space: &str) {
        let whole = 0..end;
        let is_block = space == "\n";
        if self.code.key(end - 1) != ";" {
            self.code.append(end - 1, ";");
        }
        if !self.additions.is_empty() || !is_block {
            let after = format!(" {}END;", self.save_binds());
            let before = format!("{}BEGIN{space}", self.added_declarations());
            self.code.wrap(whole.clone(), &before, &after);
        }
        let (tag, (load, store)) = (self.dollar_tag(), self.bind_exchange());
        let before = format!("{load}DO {tag}{}{space}", self.options());
        self.code
            .wrap(whole, &before, &format!("{space}{tag};{store}"));
    }

    fn added_declarations(&self) -> String {
        let each = self.additions.iter().map(|text| format!("{text} "));
        match each.collect::<String>() {
            all if all.is_empty() => all,
            all => format!("DECLARE {all}"),
        }
    }

    /// In Oracle a column hides a variable of its name. PostgreSQL would call that ambiguous.
    fn options(&self) -> &'static str {
        if self.has_sql {
            " #variable_conflict use_column"
        } else {
            ""
        }
    }

    fn dollar_tag(&self) -> String {
        let text = self.code.render(0..self.code.len());
        let tags = (0..).map(|n| format!("${}$", "_".repeat(n)));
        { tags }.find(|tag| !text.contains(tag)).unwrap_or_default()
    }

    fn expect_end(&self, end: usize) -> Result<(), Diagnostic> {
        match end < self.code.len() {
            true => Err(Diagnostic::error(
                self.code.line(end),
                "the block has ended, and more follows",
                "check that each BEGIN, IF, CASE and LOOP has its END",
            )),
            false => Ok(()),
        }
    }

    /// A procedure or function; `keyword` is the place of that word. `defined` names those that
    /// the script has defined so far.
    pub fn routine(
        &mut self,
        keyword: usize,
        defined: &mut BTreeSet<String>,
    ) -> Result<(), Diagnostic> {
        let length = self.code.len();
        let mut outer = self.code.outer(keyword..length);
        let is = outer.find(|&at| matches!(self.code.key(at), "is" | "as"));
        drop(outer);
        let path = keyword + 1..self.code.path_end(keyword + 1);
        let Some(is) = is.filter(|&is| !path.is_empty() && is >= path.end) else {
            let message = "this routine has no body";
            return Err(Diagnostic::error(
                self.code.line(0),
                message,
                "paste it from the package's body",
            ));
        };
        self.from_ora2pg = self.code.kind(is + 1) == Some(Kind::Dollar);
        self.routine = self.defined_name(path.clone());
        self.scopes.push(Default::default());
        let (parameters, rest) = self.parameters(path.end);
        let mut routine = Routine {
            returns: self.returns(rest..is),
            effect: Effect::default(),
            bare: keyword == 0,
            parameters,
        };
        let again = !defined.insert(self.routine.clone());
        let mut differs = false;
        if let Some(earlier) = self.catalog.routines.get(&self.routine) {
            // A call of itself does what the previous pass found it to do.
            routine.effect = earlier.effect.clone();
            differs = again
                && (earlier.parameters != routine.parameters || earlier.returns != routine.returns);
        }
        if differs && routine.bare {
            let message = format!("{} is overloaded", self.routine);
            self.refuse(keyword, message, "give each a name of its own");
        }
        self.catalog
            .routines
            .insert(self.routine.clone(), routine.clone());
        let body = match self.from_ora2pg {
            true => self.body(is + 2, true),
            false => self.body(is + 1, false),
        };
        routine.effect = body.clone().unwrap_or(Effect::unseen(&self.routine));
        self.check_routine(keyword, &routine);
        self.catalog.routines.insert(self.routine.clone(), routine);
        body?;
        self.code.replace(0..keyword, "CREATE OR REPLACE");
        if keyword == 0 {
            self.code.prepend(0, "CREATE OR REPLACE ");
        }
        if differs {
            // PostgreSQL would keep both.
            let old = format!(
                "DROP ROUTINE IF EXISTS {};\n",
                self.code.text(path).trim_end_matches("()")
            );
            self.code.prepend(0, &old);
        }
        if !self.from_ora2pg {
            let tag = self.dollar_tag();
            self.code.set(is, &format!("LANGUAGE plpgsql AS {tag}"));
            let ended = self.code.key(length - 1) == ";";
            self.code.append(
                length - 1,
                &format!("{}\n{tag};", if ended { "" } else { ";" }),
            );
        }
        Ok(())
    }

    /// The block of a routine, or of anything in dollar quotes.
    fn body(&mut self, start: usize, quoted: bool) -> Outcome {
        let has_options = self.code.key(start) == "#";
        let (block, end) = parse::block(&self.code, start + if has_options { 3 } else { 0 })?;
        if !quoted || self.code.kind(end) != Some(Kind::Dollar) {
            self.expect_end(end)?;
        }
        let converted = self.block(&block);
        self.guard_unit(&converted);
        if !self.used_binds.is_empty() {
            self.refuse(
                start,
                "a routine uses a bind variable",
                "make it a parameter",
            );
        }
        let needs_declare = !block.has_declare && !block.declarations.is_empty();
        let mut opening = if has_options { "" } else { self.options() }.to_owned();
        opening += if needs_declare { " DECLARE" } else { "" };
        self.code.append(start - 1, &opening);
        let additions = self.added_declarations();
        // In front of BEGIN, where PL/pgSQL takes a second DECLARE.
        self.code.prepend(block.begin, &additions);
        Ok(converted.effect)
    }

    fn check_routine(&mut self, at: usize, routine: &Routine) {
        let is_function = routine.returns.is_some();
        if is_function && routine.effect.ends_transaction {
            self.refuse(
                at,
                "this function commits or rolls back, which PostgreSQL allows only in procedures",
                "move the COMMIT to its caller, or make it a procedure with an OUT parameter",
            );
        }
        if is_function && !self.from_ora2pg && routine.parameters.iter().any(|p| p.out) {
            self.refuse(
                at,
                "a PostgreSQL function cannot have both OUT parameters and a result",
                "make it a procedure with one more OUT parameter",
            );
        }
        if routine.effect.ends_transaction && self.code.has("security definer") {
            let message = "PostgreSQL lets no SECURITY DEFINER procedure commit or roll back";
            self.refuse(at, message, "remove SECURITY DEFINER");
        }
        // ora2pg calls a function STABLE if it sees no DML in it.
        if let Some(stable) = self.code.find(at..self.code.len(), "stable")
            && routine.effect.works
        {
            self.code.set(stable, "VOLATILE");
        }
    }

    /// The parameters at `open`, and their end.
    fn parameters(&mut self, open: usize) -> (Vec<Parameter>, usize) {
        if self.code.key(open) != "(" {
            self.code.append(open - 1, "()");
            return (Vec::new(), open);
        }
        let mut defaults = false;
        let mut parameters = Vec::new();
        for span in self.code.list(self.code.inside(open)) {
            let is_mode = |key: &str| matches!(key, "in" | "out" | "inout" | "nocopy");
            let name = span.start + usize::from(is_mode(self.code.key(span.start)));
            let start = (name + 1..span.end).find(|&at| !is_mode(self.code.key(at)));
            let start = start.unwrap_or(span.end);
            let has = |key| self.code.find(span.start..start, key).is_some();
            let (reads, out) = (has("in") || has("inout"), has("out") || has("inout"));
            let ty = self.variable(name, start..span.end);
            let sign = self.code.find(span.clone(), ":=");
            sign.inspect(|&sign| self.code.set(sign, " DEFAULT "));
            // After one default, PostgreSQL wants one for every parameter, and OUT can have none.
            if sign.or(self.code.find(span.clone(), "default")).is_some() {
                defaults = true;
            } else if defaults {
                self.code.append(span.end - 1, " DEFAULT NULL");
            }
            if out {
                self.code.replace(span.start..name, "");
                self.code.remove(name + 1..start);
                self.code
                    .append(name, if reads || defaults { " INOUT" } else { " OUT" });
            }
            let name = self.code.name(name).to_owned();
            parameters.push(Parameter { name, ty, out });
        }
        (parameters, self.code.skip(open))
    }

    /// What stands between the parameters and `IS`.
    fn returns(&mut self, span: Span) -> Option<Type> {
        let is_function = matches!(self.code.key(span.start), "return" | "returns");
        let mut end = span.start;
        let mut ty = None;
        if self.from_ora2pg {
            let owned = span.len() == 4 && self.code.key(span.start + 2) == ".";
            let simple = owned || (span.len() == 2 && self.code.key(span.start + 1) != "void");
            return is_function.then(|| match simple {
                true => self.data_type(span.start + 1..span.end),
                false => Type::Unknown,
            });
        }
        if is_function {
            end = self.type_end(span.start + 1..span.end);
            self.code.set(span.start, "RETURNS");
            ty = Some(self.data_type(span.start + 1..end));
        }
        if let Some(at) = self.code.find(end..span.end, "pipelined") {
            self.unsupported(at, "a pipelined function");
        }
        self.code.remove(end..span.end);
        ty
    }
}
