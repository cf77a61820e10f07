//! Oracle's tokens.
//!
//! The splitter asks for one token at a time, because SQL*Plus reads some lines as plain text
//! (`PROMPT don't stop`). A tokenizer that takes the whole script at once cannot read those.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// `"Name"`
    Quoted,
    Number,
    /// `'a'`, `N'a'` or `q'[a]'`
    Text,
    Symbol,
    /// The `$body$` around a routine that is in PostgreSQL's form already.
    Dollar,
    /// `$if` and the other words of conditional compilation.
    Directive,
    /// `$$name`
    Inquiry,
    /// A `/` that runs the statement before it.
    Slash,
    /// A string, name or comment that runs to the end of the script.
    Unclosed,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    /// The white space and comments before it.
    pub gap: String,
    pub text: String,
    /// What to compare with: the text in lower case.
    pub key: String,
    pub line: usize,
}

impl Token {
    /// What a string literal stands for.
    pub fn string(&self) -> Option<String> {
        let (prefix, rest) = self.text.split_once('\'')?;
        let inner = rest
            .strip_suffix('\'')
            .filter(|_| self.kind == Kind::Text)?;
        if prefix.ends_with(['q', 'Q']) {
            let mut chars = inner.chars();
            chars.next();
            chars.next_back();
            Some(chars.as_str().to_owned())
        } else {
            Some(inner.replace("''", "'"))
        }
    }
}

/// A position in a script. Clone it to look ahead.
#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    source: &'a str,
    at: usize,
    line: usize,
}

const PAIRS: [&str; 14] = [
    ":=", "=>", "||", "..", "<<", ">>", "<=", ">=", "<>", "!=", "^=", "~=", "::", "**",
];

const DIRECTIVES: [&str; 6] = ["$if", "$then", "$elsif", "$else", "$end", "$error"];

/// A `/` in front of one of these is no division.
const NEVER_OPERANDS: [&str; 9] = [
    "create", "declare", "begin", "drop", "alter", "grant", "insert", "select", "commit",
];

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, line: usize) -> Self {
        Self {
            source,
            at: 0,
            line,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    /// Takes what is left of the line, without its end.
    pub fn rest_of_line(&mut self) -> &'a str {
        self.take(self.rest().find('\n').unwrap_or(self.rest().len()))
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.at += length;
        self.line += taken.matches('\n').count();
        taken
    }

    pub fn peek(&self) -> Option<Token> {
        self.clone().next()
    }

    fn gap(&mut self) -> &'a str {
        let start = self.at;
        loop {
            let rest = self.rest();
            self.take(rest.len() - rest.trim_start().len());
            if self.rest().starts_with("--") {
                self.rest_of_line();
            } else if let Some(end) = (self.rest().strip_prefix("/*")).and_then(|c| c.find("*/")) {
                self.take(end + 4);
            } else {
                return &self.source[start..self.at];
            }
        }
    }

    fn slash_ends_statement(&self) -> bool {
        let blank = |c: char| c.is_whitespace() && c != '\n';
        let before = self.source[..self.at].trim_end_matches(blank);
        let after = self.rest()[1..].trim_start_matches(blank);
        let is_alone = (before.is_empty() || before.ends_with('\n'))
            && (after.starts_with(['\n', ';']) || after.starts_with("--"));
        let next = after.trim_start();
        let word = next[..span(next, is_in_word)].to_lowercase();
        is_alone || before.ends_with(';') || next.is_empty() || NEVER_OPERANDS.contains(&&*word)
    }

    fn measure(&self, first: char) -> Option<(Kind, usize)> {
        let rest = self.rest();
        let digit_at = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        Some(match first {
            '\'' => (Kind::Text, string(rest)?),
            '"' => (Kind::Quoted, rest[1..].find('"')? + 2),
            '/' if rest.starts_with("/*") => return None,
            '/' if self.slash_ends_statement() => (Kind::Slash, 1),
            '$' => dollar(rest),
            _ if digit_at(0) || first == '.' && digit_at(1) => (Kind::Number, number(rest)),
            _ if first.is_alphabetic() || first == '_' => {
                let word = span(rest, is_in_word);
                let (prefix, after) = rest.split_at(word);
                match (&*prefix.to_lowercase(), after.starts_with('\'')) {
                    ("n", true) => (Kind::Text, word + string(after)?),
                    ("q" | "nq", true) => (Kind::Text, word + delimited_string(after)?),
                    _ => (Kind::Word, word),
                }
            }
            _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => (Kind::Symbol, 2),
            _ => (Kind::Symbol, first.len_utf8()),
        })
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    /// At the end, the last gap is left in [`rest`](Lexer::rest).
    fn next(&mut self) -> Option<Token> {
        let mut ahead = self.clone();
        let gap = ahead.gap().to_owned();
        let first = ahead.rest().chars().next()?;
        *self = ahead;
        let line = self.line;
        let (kind, length) = (self.measure(first)).unwrap_or((Kind::Unclosed, self.rest().len()));
        let text = self.take(length).to_owned();
        Some(Token {
            kind,
            gap,
            key: text.to_lowercase(),
            text,
            line,
        })
    }
}

fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || "_$#".contains(c)
}

/// What a `$` begins.
fn dollar(text: &str) -> (Kind, usize) {
    let word_end = |from: usize| from + span(&text[from..], |c| c.is_alphanumeric() || c == '_');
    let end = word_end(1);
    if DIRECTIVES.contains(&&*text[..end].to_lowercase()) && !text[end..].starts_with('$') {
        return (Kind::Directive, end);
    } else if !text[end..].starts_with('$') {
        return (Kind::Symbol, 1);
    }
    // `$$begin` is PostgreSQL's quote with a block close behind it.
    match &*text[end + 1..word_end(end + 1)].to_lowercase() {
        name if end > 1 || matches!(name, "" | "begin" | "declare" | "select" | "language") => {
            (Kind::Dollar, end + 1)
        }
        _ => (Kind::Inquiry, word_end(2)),
    }
}

fn string(text: &str) -> Option<usize> {
    let mut end = 0;
    while text[end..].starts_with('\'') {
        end += text[end + 1..].find('\'')? + 2;
    }
    Some(end)
}

fn delimited_string(text: &str) -> Option<usize> {
    let open = text[1..].chars().next()?;
    let close = match open {
        '[' => ']',
        '(' => ')',
        '{' => '}',
        '<' => '>',
        same => same,
    };
    let (start, close) = (1 + open.len_utf8(), format!("{close}'"));
    Some(start + text[start..].find(&close)? + close.len())
}

fn number(text: &str) -> usize {
    let digits = |from: usize| from + span(&text[from..], |c| c.is_ascii_digit());
    let mut end = digits(0);
    if text[end..].starts_with('.') && !text[end..].starts_with("..") {
        end = digits(end + 1);
    }
    if text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(exponent) > exponent {
            end = digits(exponent);
        }
    }
    end
}
