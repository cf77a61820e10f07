//! Statements about the database as a whole: links, users, grants and settings.

use super::Script;
use super::comment::commented;
use super::transaction::Role;
use crate::diagnostic::Diagnostic;
use crate::read::code::{Code, literal};

type Outcome = Result<(String, Role), Diagnostic>;

impl Script<'_> {
    /// `None` if the statement is of another kind.
    pub(super) fn administration(&mut self, code: &Code, object: usize) -> Option<Outcome> {
        let link = code.find(0..code.len().min(5), "database link");
        let text = match (code.key(0), code.key(object.max(1)), link) {
            ("create", _, Some(at)) => self.create_link(code, at + 2),
            ("drop", _, Some(at)) => Ok(format!(
                "SELECT pgaq.drop_link({});",
                link_name(code, at + 2)
            )),
            ("alter", "system" | "session", _) => self.setting(code),
            ("create" | "alter" | "drop", "user", _) => Ok(self.user(code)),
            ("grant" | "revoke", ..) => Ok(self.grant(code)?),
            _ => return None,
        };
        let role = if matches!(code.key(1), "system" | "session") {
            Role::Neutral
        } else {
            Role::Definition
        };
        Some(text.map(|text| (text, role)))
    }

    fn note(&mut self, code: &Code, message: impl Into<String>) {
        self.diagnostics
            .push(Diagnostic::note(code.line(0), message));
    }

    /// `CREATE DATABASE LINK name CONNECT TO user IDENTIFIED BY password USING 'alias'`
    fn create_link(&mut self, code: &Code, name: usize) -> Result<String, Diagnostic> {
        let using = code
            .outer(name..code.len())
            .filter(|&at| code.key(at) == "using");
        let alias = using.last().and_then(|at| code.string(at + 1));
        let own = code.path(name..code.path_end(name));
        // A whole connect descriptor is no name to type, so the link's own will do.
        let url = alias
            .iter()
            .chain([&own])
            .find_map(|key| self.options.url(key));
        let Some(url) = url else {
            let key = alias
                .filter(|alias| !alias.contains(['=', '(', '\n']))
                .unwrap_or(own);
            return Err(Diagnostic::error(
                code.line(0),
                format!("no database is given for '{key}'"),
                &format!("pass --link {key}=postgresql://user@host/database"),
            ));
        };
        if code.has("identified by") {
            let message = "the link's password is dropped, since pgaq stores none; \
                           put the login in the ~/.pgpass of the user who runs the daemon";
            self.note(code, message);
        }
        Ok(format!(
            "SELECT pgaq.create_link({}, {});",
            link_name(code, name),
            literal(url)
        ))
    }

    fn setting(&mut self, code: &Code) -> Result<String, Diagnostic> {
        let written = code.source(0..code.len());
        let (name, value) = (code.name(3), code.name(5));
        match name {
            "job_queue_processes" if value.parse::<u32>().is_ok_and(|cap| cap > 0) => {
                let run = format!("pgaq run --max-routes {value}");
                self.note(
                    code,
                    format!("job_queue_processes is the daemon's cap: {run}"),
                );
                return Ok(format!(
                    "{}\\warn 'Start the daemon with: {run}'\n",
                    commented(&written)
                ));
            }
            "job_queue_processes" => self.diagnostics.push(Diagnostic::warning(
                code.line(0),
                "job_queue_processes = 0 would stop all propagation, and is left out",
                "stop the daemon, or disable the schedules",
            )),
            "aq_tm_processes" | "global_names" | "current_schema" | "streams_pool_size" => {
                self.note(code, format!("{name} is not needed, and is left out"));
                if name == "current_schema" {
                    self.catalog.schemas.insert(value.to_owned());
                }
            }
            _ => self.diagnostics.push(Diagnostic::warning(
                code.line(0),
                "this setting of Oracle's is left out",
                "if the script depends on it, set its like in PostgreSQL",
            )),
        }
        Ok(commented(&written))
    }

    /// A user is a role, and no schema.
    fn user(&mut self, code: &Code) -> String {
        let at = if code.is(2, "if exists") { 4 } else { 2 };
        let role = code.text(at..at + 1);
        self.catalog.schemas.insert(code.name(at).to_owned());
        match code.key(0) {
            "create" => {
                let message = "the user becomes a role with no password; set one with \\password";
                self.note(code, message);
                format!("CREATE ROLE {role} LOGIN;")
            }
            "drop" => {
                self.note(
                    code,
                    "the role is dropped, and not what the script made for it",
                );
                format!("DROP ROLE IF EXISTS {role};")
            }
            _ => {
                self.note(code, "ALTER USER is left out");
                commented(&format!("ALTER USER {role} ..."))
            }
        }
    }

    /// Leaves out Oracle's roles, system privileges and rights on its packages; `None` for a
    /// right on one of the script's own objects.
    fn grant(&mut self, code: &Code) -> Option<String> {
        let object = code
            .find(0..code.len(), "on")
            .map(|on| code.path(on + 1..code.path_end(on + 1)));
        let is_oracles = |name: String| {
            ["sys.", "dbms_", "utl_", "v$", "v_$", "dba_"]
                .iter()
                .any(|stem| name.starts_with(stem))
        };
        if !object.is_none_or(is_oracles) {
            return None;
        }
        let message = "this privilege is Oracle's own and is left out; \
                       dbms_aqadm.grant_queue_privilege gives a role its rights on a queue";
        self.note(code, message);
        let end = code.find(0..code.len(), "identified").unwrap_or(code.len());
        Some(commented(&code.source(0..end)))
    }
}

/// A link's name as the layer folds it.
fn link_name(code: &Code, at: usize) -> String {
    literal(&code.path(at..code.link_end(at)))
}
