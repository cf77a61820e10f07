//! Cursors.
//!
//! A declared cursor's query is written wherever it is opened. So a package's cursor needs no
//! counterpart in the database.

use std::rc::Rc;

use super::query::Rows;
use super::{Translated, Translator, Value};
use crate::diagnostic::BY_HAND;
use crate::read::code::Span;
use crate::resolve::catalog::Found;
use crate::resolve::effect::Effect;
use crate::resolve::scope::{Level, Symbol};
use crate::resolve::types::Type;
use crate::spelling::{identifier, shortened};
use crate::syntax::{Arguments, Cursor, CursorRows, Declared, Expr, ExprKind, Part, Targets};

/// The variable behind `SQL%ROWCOUNT`.
pub(super) const ROW_COUNT: &str = "_sql_rows";

/// What has become of a cursor that the present routine has opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Portal {
    Open,
    MayBeClosed,
}

/// The names of the variables that hold a cursor's state.
struct State {
    portal: String,
    found: String,
    rows: String,
}

impl<'a> Translator<'a, '_> {
    /// The declared cursor that a reference names, and its arguments.
    fn declared_cursor<'p>(
        &self,
        parts: &'p [Part],
        at: usize,
    ) -> Option<(Symbol<'a>, &'a Cursor, Option<&'p Arguments>)> {
        let mut rest = super::reference::Rest {
            parts,
            at,
            is_statement: false,
        };
        let names = Some(rest.names()).filter(|names| !names.is_empty())?;
        let (Found::Symbols(symbols), used) = self.catalog.find(&self.scope, &names, at)? else {
            return None;
        };
        rest.skip(used);
        symbols.into_iter().find_map(|symbol| match symbol.kind()? {
            Declared::Cursor(cursor) => Some((symbol, cursor, rest.arguments())),
            _ => None,
        })
    }

    /// Gives a cursor's parameters their values, and translates its query.
    pub(super) fn cursor_query(&mut self, expr: &Expr) -> Translated<Rows> {
        let at = expr.span.start;
        let Some((symbol, cursor, arguments)) = self.declared_cursor(parts_of(expr), at) else {
            let remedy =
                "if it is a package's, convert that package too, or name its file with --with";
            return self.refuse(at, "this cursor is not declared here", remedy);
        };
        let mut scope = symbol.scope.child(Level::Local, symbol.name(), &[]);
        scope.depth = self.frame.depth;
        let list = arguments.map_or(&[][..], |arguments| &arguments.list);
        for (position, parameter) in cursor.parameters.iter().enumerate() {
            let declared = self.catalog.type_of(&symbol.scope, &parameter.ty)?;
            let named = list.iter().find(|it| {
                it.name
                    .as_ref()
                    .is_some_and(|name| name.text == parameter.name.text)
            });
            let value = match (
                named.or(list.get(position).filter(|it| it.name.is_none())),
                &parameter.initial,
            ) {
                (Some(argument), _) => self.value_as(&argument.value, &declared.ty)?,
                (None, Some(default)) => self.within(symbol.scope.clone(), |this| {
                    this.value_as(default, &declared.ty)
                })?,
                (None, None) => {
                    return self.refuse(
                        at,
                        format!(
                            "the cursor's parameter {} has no value",
                            parameter.name.text
                        ),
                        BY_HAND,
                    );
                }
            };
            let variable = self.stored(&Value::new(value, declared.ty.clone()));
            scope.add(&parameter.name.text, variable.text, declared);
        }
        self.within(Rc::new(scope), |this| this.whole_query(&cursor.query, &[]))
    }

    /// A cursor of another routine or of a package can be used only where it was opened.
    fn state(&mut self, parts: &[Part], at: usize, opens: bool) -> Translated<State> {
        let (name, portal) = match self.declared_cursor(parts, at) {
            Some((symbol, ..)) => {
                let name = symbol.scope.variable_name(symbol.name());
                let is_own =
                    symbol.scope.level == Level::Local && symbol.scope.depth == self.frame.depth;
                if opens {
                    self.frame.opened.insert(name.clone());
                } else if !is_own
                    && !self.frame.opened.contains(&name)
                    && self.code().find(at..at + 6, "% isopen").is_none()
                {
                    return self.refuse(
                        at,
                        "this cursor is opened in another routine",
                        "open it here, or pass it as a SYS_REFCURSOR",
                    );
                }
                (name, None)
            }
            None => {
                let expr = Expr {
                    span: at..at + 1,
                    kind: ExprKind::Reference(parts.to_vec()),
                };
                let place = self.place(&expr)?;
                self.touch(&place);
                let Some(name) = place.plain().map(str::to_owned) else {
                    return self.unsupported(at, "a cursor that is no plain variable");
                };
                (name.clone(), Some(name))
            }
        };
        let variable =
            |suffix: &str| identifier(&shortened(&format!("_{}{suffix}", name.trim_matches('"'))));
        let portal = portal.unwrap_or_else(|| {
            self.add_variable(&variable("_cursor"), "refcursor");
            variable("_cursor")
        });
        let state = State {
            portal,
            found: variable("_found"),
            rows: variable("_rows"),
        };
        self.add_variable(&state.found, "boolean");
        self.add_variable(&state.rows, "bigint := 0");
        Ok(state)
    }

    pub(super) fn open(
        &mut self,
        cursor: &Expr,
        rows: Option<&CursorRows>,
        previous: Option<&crate::syntax::Statement>,
    ) -> Translated<()> {
        let State {
            portal,
            found,
            rows: count,
        } = self.state(parts_of(cursor), cursor.span.start, true)?;
        let query = match rows {
            None => self.cursor_query(cursor)?.text,
            Some(CursorRows::Query(query)) => self.whole_query(query, &[])?.text,
            Some(CursorRows::Dynamic(dynamic)) => self.dynamic_query(dynamic, previous)?,
        };
        self.frame.portals.insert(portal.clone(), Portal::Open);
        // A PL/pgSQL handler would find the cursor closed.
        self.frame.effect.works |= self.frame.guarded_blocks > 0;
        self.emit(format!(
            "{portal} := NULL; {found} := NULL; {count} := 0; OPEN {portal} FOR {query};"
        ));
        Ok(())
    }

    fn require_open(&mut self, portal: &str) {
        self.may_fail();
        self.emit(format!("PERFORM sys.require_open({portal});"));
    }

    /// The statement with which each turn of a `FOR` loop keeps its cursor's attributes, if `body`
    /// reads them.
    pub(super) fn counted_turn(
        &mut self,
        cursor: &Expr,
        mut body: Span,
    ) -> Translated<Option<String>> {
        let (code, at) = (self.code(), cursor.span.start);
        let name = code.name(code.path_end(at).saturating_sub(1));
        if !code.is_name(at) || !body.any(|at| code.name(at) == name && code.key(at + 1) == "%") {
            return Ok(None);
        }
        let State { found, rows, .. } = self.state(parts_of(cursor), at, true)?;
        self.emit(format!("{rows} := 0;"));
        Ok(Some(format!("{found} := true; {rows} := {rows} + 1;")))
    }

    pub(super) fn close(&mut self, cursor: &Expr) -> Translated<()> {
        let portal = self
            .state(parts_of(cursor), cursor.span.start, false)?
            .portal;
        self.require_open(&portal);
        // A commit may have closed it already.
        self.emit(format!(
            "IF sys.is_open({portal}) THEN CLOSE {portal}; END IF; {portal} := NULL;"
        ));
        Ok(())
    }

    pub(super) fn fetch(
        &mut self,
        cursor: &Expr,
        into: &Targets,
        limit: Option<&Expr>,
    ) -> Translated<()> {
        let State {
            portal,
            found,
            rows,
        } = self.state(parts_of(cursor), cursor.span.start, false)?;
        self.require_open(&portal);
        if self.frame.portals.get(&portal) == Some(&Portal::MayBeClosed) {
            let message =
                "in PostgreSQL, a COMMIT or ROLLBACK since the OPEN has closed this cursor";
            self.warn(
                cursor.span.start,
                message,
                "fetch before it, or write FOR record IN cursor LOOP",
            );
        }
        if into.is_bulk {
            let limit = limit
                .map(|limit| self.value_as(limit, &Type::Number))
                .transpose()?;
            return self.collect(into, |list, append, count| {
                let more = limit.map_or("true".to_owned(), |limit| format!("{count} < {limit}"));
                format!(
                    "WHILE {more} LOOP FETCH {portal} INTO {list}; {found} := FOUND; EXIT \
                     WHEN NOT FOUND; {append} {rows} := {rows} + 1; END LOOP;"
                )
            });
        }
        // When there is no row, Oracle leaves the variables as they were, and PL/pgSQL empties
        // them.
        let receivers = self.receivers(into, false)?;
        self.may_fail();
        self.emit(format!(
            "FETCH {portal} INTO {}; {found} := FOUND; {rows} := {rows} + FOUND::integer;",
            receivers.list
        ));
        self.copy_if(&found, receivers, cursor.span.start)
    }

    /// PostgreSQL closes a cursor at a commit, unless a `FOR` loop has it.
    pub(super) fn check_cursors_outlive_commits(
        &self,
        (start, end): (usize, usize),
        body: &Effect,
    ) -> Translated<()> {
        let code = self.code();
        let is_fetch =
            |&at: &usize| code.key(at) == "fetch" && !["first", "next"].contains(&code.key(at + 1));
        let is_opened_inside = |&at: &usize| {
            (start..at)
                .any(|open| code.key(open) == "open" && code.key(open + 1) == code.key(at + 1))
        };
        match (start..end)
            .filter(|_| body.ends_transaction && !self.frame.is_native)
            .filter(is_fetch)
            .find(|at| !is_opened_inside(at))
        {
            Some(at) => self.refuse(
                at,
                "this loop commits, which closes its cursor in PostgreSQL",
                "write it as FOR record IN cursor LOOP",
            ),
            None => Ok(()),
        }
    }

    /// A query that finds no row, and a commit, leave `SQL%ROWCOUNT` at 0.
    pub(super) fn forget_row_count(&mut self) {
        if self.counts_rows() {
            let step = crate::plan::Step::simple(format!("{ROW_COUNT} := 0;"), Effect::default());
            self.frame.before.push(step);
        }
    }

    pub(super) fn counts_rows(&mut self) -> bool {
        let counts = self.frame.reads_row_count;
        if counts {
            self.add_variable(ROW_COUNT, "bigint");
        }
        counts
    }

    /// `SQL%ROWCOUNT`, `c%NOTFOUND` and their like read variables that the statements fill.
    pub(super) fn cursor_attribute(
        &mut self,
        parts: &[Part],
        at: usize,
    ) -> Translated<Option<Value>> {
        let Some((Part::Attribute(attribute), cursor)) = parts.split_last() else {
            return Ok(None);
        };
        if matches!(cursor, [Part::Name(name)] if name.text == "sql") && self.frame.has_called_sql {
            let message = "in Oracle this tells of the last statement of the routine that was called, and here of this routine's";
            self.warn(
                at,
                message,
                "read it into a variable straight after its statement",
            );
        }
        let state = match cursor {
            [Part::Name(name)] if name.text == "sql" && self.counts_rows() => State {
                portal: "NULL".to_owned(),
                found: format!("({ROW_COUNT} > 0)"),
                rows: ROW_COUNT.to_owned(),
            },
            _ => self.state(cursor, at, false)?,
        };
        Ok(Some(match &*attribute.text {
            "found" => Value::new(state.found, Type::Boolean),
            "notfound" => Value::new(format!("(NOT {})", state.found), Type::Boolean),
            "isopen" => Value::new(format!("sys.is_open({})", state.portal), Type::Boolean),
            "rowcount" => Value::new(state.rows, Type::Bigint),
            other => return self.unsupported(at, &format!("%{}", other.to_uppercase())),
        }))
    }
}

fn parts_of(expr: &Expr) -> &[Part] {
    match &expr.kind {
        ExprKind::Reference(parts) => parts,
        _ => &[],
    }
}
