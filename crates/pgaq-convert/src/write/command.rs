//! SQL*Plus's own commands, and the statements that begin and end its transactions.

use std::collections::BTreeSet;

use super::transaction::Role;
use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::read::code::Code;
use crate::read::script::login;
use crate::read::split::Form;
use crate::read::token::Lexer;
use crate::resolve::catalog::bind_variable;
use crate::spelling::{commented, psql_argument};

/// What psql must remember from one unit to the next.
pub(super) struct Session<'a> {
    pub options: &'a Options,
    /// Other scripts follow, so one's `EXIT` must not end them all.
    pub has_many_scripts: bool,
    /// The roles that the scripts create.
    pub roles: BTreeSet<&'a str>,
    pub binds: BTreeSet<String>,
    /// The alias of the last `CONNECT`.
    pub database: Option<String>,
    pub findings: Vec<Diagnostic>,
}

impl Session<'_> {
    pub fn command(&mut self, form: &Form, code: &Code) -> Result<(String, Role), Diagnostic> {
        let Form::Command(name, rest) = form else {
            return Ok((String::new(), Role::Neutral));
        };
        let written = format!("{}{rest}", code.tokens[0].text);
        let words: Vec<String> = Lexer::new(rest, 1)
            .map(|token| token.key)
            .filter(|key| key != ";")
            .collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let refuse = |message: &str, remedy| Err(Diagnostic::error(code.line(0), message, remedy));
        let quit = if self.has_many_scripts {
            ""
        } else {
            "\\quit\n"
        };
        let text = match (*name, &words[..]) {
            ("remark", _) => format!("--{}\n", rest.trim_end()),
            ("\\", _) => format!("{written}\n"),
            ("prompt", _) => format!("\\echo {}\n", psql_argument(rest.trim())),
            ("whenever", ["sqlerror", "exit", ..]) => "\\set ON_ERROR_STOP on\n".to_owned(),
            ("whenever", ["sqlerror", ..]) => "\\set ON_ERROR_STOP off\n".to_owned(),
            ("exit" | "quit", _) if words.contains(&"rollback") => {
                return Ok((format!("ROLLBACK;\n{quit}"), Role::Rollback));
            }
            ("exit" | "quit", _) => return Ok((quit.to_owned(), Role::Definition)),
            ("connect", _) => return Ok((self.connect(code.line(0), rest)?, Role::Definition)),
            ("disconnect", _) => return Ok((commented(&written), Role::Definition)),
            ("set", [option, value, ..])
                if option.starts_with("auto")
                    && "autocommit".starts_with(option)
                    && *value != "off" =>
            {
                return refuse(
                    "SET AUTOCOMMIT is not converted",
                    "write COMMIT where it is meant",
                );
            }
            ("variable", [_, ..]) => {
                let Some((variable, _)) = bind_variable(form) else {
                    return refuse(
                        "this VARIABLE is not converted",
                        "give it a plain name and type, and set it with EXECUTE",
                    );
                };
                self.binds.insert(variable.clone());
                format!("\\set {variable} ''\n")
            }
            ("print", _) => {
                let named = self
                    .binds
                    .iter()
                    .filter(|variable| words.is_empty() || words.contains(&variable.as_str()));
                match &named
                    .map(|variable| format!(":'{variable}' AS \"{variable}\""))
                    .collect::<Vec<_>>()[..]
                {
                    [] => {
                        return refuse(
                            "there is no such bind variable",
                            "declare it with VARIABLE",
                        );
                    }
                    columns => format!("SELECT {};", columns.join(", ")),
                }
            }
            ("column", _)
                if words
                    .iter()
                    .any(|word| word.starts_with("new_v") || word.starts_with("old_v")) =>
            {
                let message = "a query's result cannot become a substitution variable";
                self.findings.push(Diagnostic::warning(
                    code.line(0),
                    message,
                    "pass its value with --define",
                ));
                commented(&written)
            }
            ("describe", [.., object]) => format!("\\d {}\n", psql_argument(object)),
            ("host" | "!", _) => {
                return refuse("a shell command is not converted", "use psql's \\!");
            }
            // A variable or an argument may well hold a password.
            ("define" | "accept", [variable, ..]) => {
                commented(&format!("{} {variable}", name.to_uppercase()))
            }
            ("@" | "start", _) => commented(&format!(
                "@{}",
                rest.split_whitespace().next().unwrap_or_default()
            )),
            // The rest only shape SQL*Plus's display.
            _ => commented(&written),
        };
        Ok((text, Role::Neutral))
    }

    /// `CONNECT user/password@alias`
    fn connect(&mut self, line: usize, rest: &str) -> Result<String, Diagnostic> {
        let (user, alias) = login(rest);
        let previous = self.database.replace(alias.clone());
        if let Some(url) = self.options.url(&alias) {
            return Ok(format!("\\connect {}\n", psql_argument(url)));
        } else if previous.is_some_and(|previous| previous != alias) {
            let remedy = "give each CONNECT an @alias, and each alias a --link alias=URL";
            return Err(Diagnostic::error(
                line,
                "this CONNECT goes to another database",
                remedy,
            ));
        }
        let message = "CONNECT is left out with its password; the script goes on as psql's \
            user, in this user's schema";
        self.findings.push(Diagnostic::note(line, message));
        Ok(commented(&format!(
            "CONNECT {user}{}{alias}",
            if alias.is_empty() { "" } else { "@" }
        )))
    }
}

/// `COMMIT`, `SAVEPOINT` and their like.
pub(super) fn transaction_statement(code: &Code) -> (String, Role) {
    let whole = code.text(0..code.len()).trim_end_matches(';').to_owned() + ";";
    match code.key(0) {
        "rollback" if code.has("to") => (whole, Role::Work),
        "commit" => (code.text(0..1) + ";", Role::Commit),
        "rollback" => (code.text(0..1) + ";", Role::Rollback),
        "begin" | "start" => (whole, Role::Begin),
        _ => (whole, Role::Work),
    }
}
