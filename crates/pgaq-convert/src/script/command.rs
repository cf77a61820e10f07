//! SQL*Plus's own commands.

use super::Script;
use super::comment::commented;
use super::transaction::Role;
use crate::diagnostic::Diagnostic;
use crate::model::types::scalar;
use crate::read::code::Code;
use crate::read::token::{Lexer, Token};

/// `text` as one argument of a psql command.
fn argument(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Script<'_> {
    /// SQL*Plus fills in `&name` inside strings too. With no value in sight, it may be mere text.
    pub(super) fn check_substitution(&mut self, code: &Code) {
        let Some(known) = &self.substitutes else {
            return;
        };
        for at in 0..code.len() {
            let text = code.string(at).unwrap_or_default().to_lowercase();
            let after = text.split('&').skip(1);
            let mut names = after.filter_map(|rest| rest.split(|c| !is_plain(c)).next());
            let Some(name) = names.find(|name| !name.is_empty()) else {
                continue;
            };
            let certain =
                known.contains(name) || name.len() == 1 && name < "a" || text.contains("&&");
            let report = match certain {
                true => Diagnostic::error,
                false => Diagnostic::warning,
            };
            self.diagnostics.push(report(
                code.line(at),
                "a string has a substitution variable, which psql does not fill in",
                "put the value in its place; if the & is mere text, SET DEFINE OFF first",
            ));
        }
    }

    pub(super) fn command(&mut self, word: &Token, name: &str, rest: &str) -> (String, Role) {
        let written = format!("{}{rest}", word.text);
        let tokens = Lexer::new(rest).filter(|token| token.key != ";");
        let words: Vec<String> = tokens.map(|token| token.key).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut refuse = |message: &str, remedy| {
            (self.diagnostics).push(Diagnostic::error(word.line, message, remedy));
            written.clone()
        };
        let text = match (name, &words[..]) {
            ("remark", _) => format!("--{}\n", rest.trim_end()),
            ("\\", _) => format!("{written}\n"),
            ("prompt", _) => format!("\\echo {}\n", argument(rest.trim())),
            ("whenever", ["sqlerror", "exit", ..]) => "\\set ON_ERROR_STOP on\n".to_owned(),
            ("whenever", ["sqlerror", ..]) => "\\set ON_ERROR_STOP off\n".to_owned(),
            ("exit" | "quit", _) if words.contains(&"rollback") => {
                return ("ROLLBACK;\n\\quit\n".to_owned(), Role::Rollback);
            }
            ("exit" | "quit", _) => return ("\\quit\n".to_owned(), Role::Definition),
            ("connect", _) => return (self.connect(word.line, rest), Role::Definition),
            ("disconnect", _) => return (commented(&written), Role::Definition),
            ("set", [option, value, ..])
                if option.starts_with("auto")
                    && "autocommit".starts_with(option)
                    && *value != "off" =>
            {
                refuse(
                    "SET AUTOCOMMIT is not converted",
                    "write COMMIT where it is meant",
                )
            }
            ("variable", [variable, ty, ..]) => match scalar(ty) {
                Some((ty, ..)) if variable.chars().all(is_plain) && !words.contains(&"=") => {
                    self.binds.insert((*variable).to_owned(), ty);
                    format!("\\set {variable} ''\n")
                }
                _ => refuse(
                    "this VARIABLE is not converted",
                    "give it a plain name and type, and set it with EXECUTE",
                ),
            },
            ("set", [option, value, ..]) if option.starts_with("def") || *option == "scan" => {
                let known = self.substitutes.take().unwrap_or_default();
                self.substitutes = (*value != "off").then_some(known);
                commented(&written)
            }
            ("define", [variable, "=", ..]) => {
                if let Some(known) = &mut self.substitutes {
                    known.insert((*variable).to_owned());
                }
                commented(&written)
            }
            ("print", _) => {
                let named =
                    |variable: &&String| words.is_empty() || words.contains(&variable.as_str());
                let column = |variable| format!(":'{variable}' AS \"{variable}\"");
                let columns: Vec<String> = self.binds.keys().filter(named).map(column).collect();
                match columns.is_empty() {
                    true => refuse("there is no such bind variable", "declare it with VARIABLE"),
                    false => format!("SELECT {};", columns.join(", ")),
                }
            }
            ("describe", [.., object]) => format!("\\d {}\n", argument(object)),
            ("@" | "start", _) => refuse(
                "a script that is run from this one is not converted with it",
                "convert that file too, and run its output with psql's \\ir",
            ),
            ("host" | "!", _) => refuse("a shell command is not converted", "use psql's \\!"),
            ("accept", _) => refuse("ACCEPT is not converted", "put the value where it is used"),
            // The rest only shape SQL*Plus's display.
            _ => commented(&written),
        };
        (text, Role::Neutral)
    }

    /// `CONNECT user/password@alias`
    fn connect(&mut self, line: usize, rest: &str) -> String {
        let login = rest.trim().trim_end_matches(';');
        let user = login.split(['/', '@', ' ']).next().unwrap_or_default();
        let user = user.trim_matches('"').to_lowercase();
        let alias = login
            .rsplit_once('@')
            .and_then(|(_, alias)| alias.split_whitespace().next());
        // An `@` may be part of a quoted password.
        let alias = alias
            .filter(|alias| !alias.contains('"'))
            .unwrap_or_default()
            .to_lowercase();
        let shown = format!(
            "CONNECT {user}{}{alias}",
            if alias.is_empty() { "" } else { "@" }
        );
        if !user.is_empty() && user != "sys" {
            self.catalog.schemas.insert(user);
        }
        let previous = self.database.replace(alias.clone());
        if let Some(url) = self.options.url(&alias) {
            return format!("\\connect {}\n", argument(url));
        }
        if previous.is_some_and(|previous| previous != alias) {
            self.diagnostics.push(Diagnostic::error(
                line,
                "this CONNECT goes to another database",
                "give each CONNECT an @alias, and each alias a --link alias=URL",
            ));
            return shown;
        }
        let message = "CONNECT is left out with its password; the script goes on as psql's user";
        self.diagnostics.push(Diagnostic::note(line, message));
        commented(&shown)
    }
}
