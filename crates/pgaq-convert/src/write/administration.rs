//! Statements about the database as a whole: links, users, Oracle's privileges, and settings.

use super::command::Session;
use super::transaction::Role;
use crate::diagnostic::{BY_HAND, Diagnostic};
use crate::read::code::Code;
use crate::spelling::{commented, literal};

impl Session<'_> {
    pub(super) fn administration(&mut self, code: &Code) -> Result<(String, Role), Diagnostic> {
        let link = code.find(0..code.len().min(5), "database link");
        let text = match (code.key(0), code.key(1), link) {
            ("create", _, Some(at)) => self.create_link(code, at + 2)?,
            ("drop", _, Some(at)) => format!("SELECT pgaq.drop_link({});", link_name(code, at + 2)),
            ("alter", "system" | "session", _) => return Ok((self.setting(code), Role::Neutral)),
            ("create" | "alter" | "drop", "user" | "role", _) => self.user(code),
            ("grant" | "revoke", ..) => self.grant(code),
            ("purge" | "analyze", ..) | (_, "tablespace", _) => {
                self.note(code, "this statement about Oracle's storage is left out");
                commented(&code.source(0..code.len()))
            }
            _ => {
                return Err(Diagnostic::error(
                    code.line(0),
                    "this statement is not converted",
                    BY_HAND,
                ));
            }
        };
        Ok((text, Role::Definition))
    }

    fn note(&mut self, code: &Code, message: impl Into<String>) {
        self.findings.push(Diagnostic::note(code.line(0), message));
    }

    /// `CREATE DATABASE LINK name CONNECT TO user IDENTIFIED BY password USING 'alias'`
    fn create_link(&mut self, code: &Code, name: usize) -> Result<String, Diagnostic> {
        let using = (name..code.len()).find(|&at| code.key(at) == "using");
        if let Some(end) = using
            .map(|at| at + 2)
            .filter(|&end| !["", ";"].contains(&code.key(end)))
        {
            let remedy = "end each statement with a semicolon";
            return Err(Diagnostic::error(
                code.line(end),
                "more follows the link's alias",
                remedy,
            ));
        }
        let alias = using.and_then(|at| code.string(at + 1));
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

    fn setting(&mut self, code: &Code) -> String {
        let written = code.source(0..code.len());
        let (name, value) = (code.name(3), code.name(5));
        match name {
            "job_queue_processes" if value.parse::<u32>().is_ok_and(|cap| cap > 0) => {
                let run = format!("pgaq run --max-routes {value}");
                self.note(
                    code,
                    format!("job_queue_processes is the daemon's cap: {run}"),
                );
                return format!(
                    "{}\\warn 'Start the daemon with: {run}'\n",
                    commented(&written)
                );
            }
            "job_queue_processes" => self.findings.push(Diagnostic::warning(
                code.line(0),
                "job_queue_processes = 0 would stop all propagation, and is left out",
                "stop the daemon, or disable the schedules",
            )),
            // The reader has taken note of these two.
            "current_schema" | "plsql_ccflags" => {}
            "aq_tm_processes" | "global_names" | "streams_pool_size" | "plsql_warnings" => {
                self.note(code, format!("{name} is not needed, and is left out"));
            }
            _ => self.findings.push(Diagnostic::warning(
                code.line(0),
                "this setting of Oracle's is left out",
                "if the script depends on it, set its like in PostgreSQL",
            )),
        }
        commented(&written)
    }

    /// A user is a role. Its schema is made when something is put in it.
    fn user(&mut self, code: &Code) -> String {
        let at = if code.is(2, "if exists") { 4 } else { 2 };
        let role = code.text(at..at + 1);
        match code.key(0) {
            "create" if code.key(1) == "role" => format!("CREATE ROLE {role};"),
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

    /// A grant of roles or system privileges. Only the roles that the script has made are given.
    fn grant(&mut self, code: &Code) -> String {
        let to = (0..code.len())
            .find(|&at| ["to", "from"].contains(&code.key(at)))
            .unwrap_or(code.len());
        if (1..to)
            .step_by(2)
            .all(|at| self.roles.contains(code.name(at)))
            && !code.has("identified")
        {
            return code.text(0..code.len()).trim_end_matches(';').to_owned() + ";";
        }
        let message = "this privilege is Oracle's own and is left out; \
                       dbms_aqadm.grant_queue_privilege gives a role its rights on a queue";
        self.note(code, message);
        let end = code.find(0..code.len(), "identified").unwrap_or(code.len());
        commented(&code.source(0..end))
    }
}

/// A link's name as the layer folds it.
fn link_name(code: &Code, at: usize) -> String {
    literal(&code.path(at..code.link_end(at)))
}
