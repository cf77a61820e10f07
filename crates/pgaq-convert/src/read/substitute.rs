//! SQL*Plus's `&name` variables, which it fills in before Oracle sees a statement.

use std::collections::BTreeMap;

use super::token::{Kind, Lexer, Token};
use crate::diagnostic::Diagnostic;

/// The most that a value may hold, as in SQL*Plus. It keeps values from doubling without end.
const LONGEST_VALUE: usize = 32_767;

#[derive(Clone)]
pub(super) struct Variables {
    /// What marks a variable; `None` under `SET DEFINE OFF`.
    pub sign: Option<char>,
    pub values: BTreeMap<String, String>,
}

impl Variables {
    pub fn new(given: &[(String, String)]) -> Self {
        let folded = |(name, value): &(String, String)| (name.to_lowercase(), value.clone());
        Self {
            sign: Some('&'),
            values: given.iter().map(folded).collect(),
        }
    }

    pub fn define(&mut self, name: &str, value: &str) {
        let value = value.trim().trim_end_matches(';').trim_end();
        let unquoted = ['\'', '"'].iter().find_map(|&quote| {
            let (inner, _) = value.strip_prefix(quote)?.rsplit_once(quote)?;
            Some(inner.replace(&format!("{quote}{quote}"), &quote.to_string()))
        });
        let value = unquoted.unwrap_or(value.split_whitespace().next().unwrap_or("").to_owned());
        if value.len() <= LONGEST_VALUE {
            self.values.insert(name.trim().to_lowercase(), value);
        }
    }

    /// `text` with its variables filled in, and those that have no value, as they were written.
    pub fn fill(&self, mut text: &str) -> (String, Vec<String>) {
        let (mut filled, mut missing) = (String::new(), Vec::new());
        while let Some((sign, at)) = self.sign.and_then(|sign| Some((sign, text.find(sign)?))) {
            let named = text[at..].trim_start_matches(sign);
            let rest = named.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            let name = &named[..named.len() - rest.len()];
            let written = &text[at..text.len() - rest.len()];
            filled += &text[..at];
            text = rest;
            if let Some(value) = self.values.get(&name.to_lowercase()) {
                filled += value;
                // A full stop only says where the name ends.
                text = rest.strip_prefix('.').unwrap_or(rest);
            } else {
                filled += written;
                missing.extend((!name.is_empty()).then(|| written.to_owned()));
            }
        }
        (filled + text, missing)
    }

    /// A unit's tokens with their variables filled in. Comments are left alone.
    pub fn fill_tokens(&self, tokens: Vec<Token>, found: &mut Vec<Diagnostic>) -> Vec<Token> {
        let has_sign = |token: &Token| self.sign.is_some_and(|sign| token.text.contains(sign));
        if !tokens.iter().any(has_sign) {
            return tokens;
        }
        let mut text = String::new();
        for run in tokens.chunk_by(|_, next| next.gap.is_empty()) {
            let written: String = run.iter().map(|token| &*token.text).collect();
            let (filled, missing) = self.fill(&written);
            let in_string = |token: &Token| !has_sign(token) || token.kind == Kind::Text;
            let in_string = run.iter().all(in_string);
            found.extend(
                missing
                    .first()
                    .map(|name| no_value(name, in_string, run[0].line)),
            );
            text.extend([&*run[0].gap, &filled]);
        }
        let first_line = tokens[0].line - tokens[0].gap.matches('\n').count();
        let filled: Vec<Token> = Lexer::new(&text, first_line).collect();
        if filled.is_empty() { tokens } else { filled }
    }
}

/// In a string, an `&` may be mere text whose author relied on `SET DEFINE OFF`.
pub(super) fn no_value(written: &str, in_string: bool, line: usize) -> Diagnostic {
    let name = written.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '_');
    let is_certain = !in_string || written.len() > name.len() + 1 || name.parse::<u8>().is_ok();
    let report = if is_certain {
        Diagnostic::error
    } else {
        Diagnostic::warning
    };
    report(
        line,
        format!("the substitution variable {written} has no value"),
        &format!("pass --define {name}=VALUE; if the & is mere text, SET DEFINE OFF first"),
    )
}
