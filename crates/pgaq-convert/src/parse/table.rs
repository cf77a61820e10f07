//! Tables, views, indexes and sequences.

use super::{Parsed, Parser};
use crate::read::token::Kind;
use crate::spelling::among;
use crate::syntax::*;

const CONSTRAINTS: &str = "constraint primary unique foreign check supplemental";

/// Words that only say how a table, an index or a LOB is stored.
const STORAGE: &str = "segment creation immediate deferred pctfree pctused initrans maxtrans \
    nocompress compress logging nologging storage cache nocache parallel noparallel monitoring \
    nomonitoring lob store securefile basicfile compute statistics organization heap index \
    rowdependencies norowdependencies result_cache no inmemory row movement pctthreshold online \
    local reverse visible basic advanced deduplicate keep_duplicates high medium low";

impl Parser<'_> {
    pub(super) fn create_table(&mut self) -> Parsed<Tree> {
        if self.code.find(0..self.at, "temporary").is_some() {
            return self.unsupported("a global temporary table");
        }
        let (name, elements) = (self.object_name()?, self.optional_list(Self::element)?);
        let start = self.at;
        while !self.is_at_end()
            && !self.is("as select")
            && !self.is("as with")
            && !self.is("as ( select")
        {
            if among("external of", self.key()) {
                return self.unsupported("this kind of table");
            }
            // Partitions too only say where rows are stored.
            if !self.eat_any(&[
                "partition by",
                "range",
                "list",
                "hash",
                "interval",
                "partitions",
                "enable",
                "disable",
                "as",
            ]) {
                self.storage_word()?;
            }
        }
        let storage = self.since(start);
        let query = self.eat("as").then(|| self.query()).transpose()?;
        Ok(Tree::Table(Box::new(TableDefinition {
            name,
            verb: TableVerb::Create,
            elements,
            query,
            storage,
        })))
    }

    fn is_at_storage(&self) -> bool {
        among(STORAGE, self.key())
            || self.key() == "tablespace"
            || self.code.kind(self.at) == Some(Kind::Number)
    }

    fn storage_word(&mut self) -> Parsed<()> {
        let is_segment = self.code.is_name(self.at) && self.ahead(1) == "(";
        if !self.eat("tablespace") && !self.is_at_storage() && self.key() != "(" && !is_segment {
            return Err(self.expected("a storage clause"));
        }
        self.skip()
    }

    pub(super) fn alter_table(&mut self) -> Parsed<Tree> {
        let name = self.object_name()?;
        let verb = match self.key() {
            "add" => TableVerb::Add,
            "modify" => TableVerb::Modify,
            _ if self.is("drop column")
                || self.is("drop constraint")
                || self.is("rename column") =>
            {
                self.at = self.code.len();
                return Ok(Tree::AboutTable(name));
            }
            _ => return self.unsupported("this ALTER TABLE"),
        };
        self.at += 1;
        let elements = if self.key() == "(" {
            self.optional_list(Self::element)?
        } else {
            vec![self.element()?]
        };
        let storage = self.at..self.at;
        Ok(Tree::Table(Box::new(TableDefinition {
            name,
            verb,
            elements,
            query: None,
            storage,
        })))
    }

    fn element(&mut self) -> Parsed<Element> {
        const AFTER_NAME: &str =
            "default not null constraint primary unique check references generated as , )";
        let start = self.at;
        let column = (!among(CONSTRAINTS, self.key()))
            .then(|| self.name())
            .transpose()?;
        let has_type = column.is_some() && !among(AFTER_NAME, self.key());
        let ty = has_type.then(|| self.type_name()).transpose()?;
        let mut clauses = Vec::new();
        while !among(", )", self.key()) && !self.is_at_end() {
            let (start, kind) = (self.at, self.constraint_clause()?);
            clauses.push(Clause {
                span: self.since(start),
                kind,
            });
        }
        Ok(Element {
            span: self.since(start),
            column,
            ty,
            clauses,
        })
    }

    fn constraint_clause(&mut self) -> Parsed<ClauseKind> {
        const SAME: [&str; 11] = [
            "not null",
            "null",
            "primary key",
            "unique",
            "foreign key",
            "on delete cascade",
            "on delete set null",
            "not deferrable",
            "deferrable",
            "initially immediate",
            "initially deferred",
        ];
        Ok(if self.eat_any(&SAME) {
            ClauseKind::Same
        } else if self.eat("constraint") {
            self.name().map(|_| ClauseKind::Same)?
        } else if self.key() == "(" {
            ClauseKind::Columns(self.optional_list(Self::name)?)
        } else if self.eat("default") {
            ClauseKind::Default {
                on_null: self.eat("on null"),
                value: self.sum()?,
            }
        } else if self.eat("check") {
            ClauseKind::Check(self.in_parentheses(Self::expression)?)
        } else if self.eat("references") {
            ClauseKind::References(self.path()?)
        } else if self.eat_any(&[
            "generated always as identity",
            "generated by default on null as identity",
            "generated by default as identity",
            "generated as identity",
        ]) {
            ClauseKind::Identity(if self.key() == "(" {
                self.in_parentheses(Self::sequence_options)?
            } else {
                self.sequence_options()?
            })
        } else if self.eat_any(&["generated always as", "as"]) {
            let value = self.in_parentheses(Self::expression)?;
            self.eat("virtual");
            ClauseKind::Computed(value)
        } else if self.eat("disable") {
            ClauseKind::Disabled
        } else {
            self.needless_clause().map(|()| ClauseKind::Needless)?
        })
    }

    fn needless_clause(&mut self) -> Parsed<()> {
        if self.eat_any(&[
            "enable",
            "validate",
            "novalidate",
            "rely",
            "norely",
            "collate \"using_nls_comp\"",
        ]) {
            return Ok(());
        } else if !self.eat("using index") {
            return Err(self.expected("a constraint"));
        }
        if !self.is_at_storage()
            && self.code.is_name(self.at)
            && !among("enable disable", self.key())
        {
            self.path()?;
        }
        while self.is_at_storage() || self.key() == "(" {
            self.storage_word()?;
        }
        Ok(())
    }

    pub(super) fn view(&mut self) -> Parsed<Tree> {
        let (name, columns) = (self.object_name()?, self.optional_list(Self::name)?);
        self.eat_any(&["bequeath definer", "default collation \"using_nls_comp\""]);
        self.expect("as")?;
        let query = Box::new(self.query()?);
        self.eat_any(&["with read only", "with check option"]);
        Ok(Tree::View {
            name,
            columns,
            query,
        })
    }

    pub(super) fn index(&mut self) -> Parsed<Tree> {
        let name = self.object_name()?;
        self.expect("on")?;
        let (table, keys) = (self.path()?, self.in_parentheses(Self::sort_keys)?);
        let end = self.at;
        while !self.is_at_end() {
            self.storage_word()?;
        }
        Ok(Tree::Index {
            name,
            table,
            keys,
            end,
        })
    }

    pub(super) fn sequence(&mut self) -> Parsed<Tree> {
        Ok(Tree::Sequence(
            self.object_name()?,
            self.sequence_options()?,
        ))
    }

    fn sequence_options(&mut self) -> Parsed<Vec<Clause>> {
        let mut options = Vec::new();
        loop {
            let (start, word) = (self.at, self.key());
            let kind = if self.eat_any(&[
                "start with",
                "increment by",
                "minvalue",
                "maxvalue",
                "cache",
            ]) {
                self.eat("-");
                let fits = self.code.key(self.advance()?).parse::<i64>().is_ok();
                // Each PostgreSQL session has a cache of its own, which would show as large gaps.
                if word == "cache" || word == "maxvalue" && !fits {
                    ClauseKind::Needless
                } else {
                    ClauseKind::Same
                }
            } else if self.eat_any(&["nocycle", "nomaxvalue", "nominvalue"]) {
                ClauseKind::Respelled(format!("NO {}", word[2..].to_uppercase()))
            } else if self.eat("cycle") {
                ClauseKind::Same
            } else if self.eat_any(&[
                "nocache",
                "order",
                "noorder",
                "nokeep",
                "noscale",
                "global",
                "nopartition",
            ]) {
                ClauseKind::Needless
            } else {
                return Ok(options);
            };
            options.push(Clause {
                span: self.since(start),
                kind,
            });
        }
    }
}
