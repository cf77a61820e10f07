//! The tokens of one unit, and the edits made to them. What is not edited keeps its layout.

use std::collections::HashMap;
use std::ops::Range;

use super::token::{Kind, Token};
use crate::diagnostic::Diagnostic;

/// Tokens by index.
pub(crate) type Span = Range<usize>;

/// Bounds every recursion over a unit.
pub(crate) const MAX_DEPTH: usize = 64;

#[derive(Clone, Default)]
struct Edit {
    gap: String,
    before: String,
    text: String,
    after: String,
}

#[derive(Default)]
pub(crate) struct Code {
    tokens: Vec<Token>,
    edits: Vec<Edit>,
    /// For a `(`, `[` or `CASE`, the token that closes it; for any other, itself.
    closers: Vec<usize>,
    /// Where each key stands.
    places: HashMap<String, Vec<usize>>,
}

impl Code {
    pub fn new(tokens: &[Token]) -> Result<Self, Diagnostic> {
        let edits = tokens.iter().map(|token| Edit {
            gap: portable_gap(&token.gap),
            text: portable_text(token),
            ..Edit::default()
        });
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, token) in tokens.iter().enumerate() {
            places.entry(token.key.clone()).or_default().push(at);
        }
        Ok(Self {
            places,
            closers: closers(tokens)?,
            edits: edits.collect(),
            tokens: tokens.to_vec(),
        })
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The token in lower case; empty past the end.
    pub fn key(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.key)
    }

    /// The key of the token before.
    pub fn previous(&self, at: usize) -> &str {
        self.key(at.wrapping_sub(1))
    }

    pub fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    pub fn line(&self, at: usize) -> usize {
        (self.tokens.get(at).or(self.tokens.last())).map_or(1, |token| token.line)
    }

    pub fn string(&self, at: usize) -> Option<String> {
        self.tokens.get(at)?.string()
    }

    /// Whether the tokens from `at` are the space-separated `keys`.
    pub fn is(&self, at: usize, keys: &str) -> bool {
        (keys.split(' ').zip(at..)).all(|(key, at)| self.key(at) == key)
    }

    pub fn is_name(&self, at: usize) -> bool {
        matches!(self.kind(at), Some(Kind::Word | Kind::Quoted))
    }

    /// An identifier, folded and without quotes.
    pub fn name(&self, at: usize) -> &str {
        self.key(at).trim_matches('"')
    }

    /// An identifier as PostgreSQL stores it.
    pub fn stored_name(&self, at: usize) -> String {
        match self
            .tokens
            .get(at)
            .filter(|token| token.kind == Kind::Quoted)
        {
            Some(token) => portable_text(token).replace('"', ""),
            None => self.key(at).to_owned(),
        }
    }

    /// The end of the dotted name at `at`.
    pub fn path_end(&self, at: usize) -> usize {
        let mut end = at + usize::from(self.is_name(at));
        while end > at && self.key(end) == "." && self.is_name(end + 1) {
            end += 2;
        }
        end
    }

    /// A dotted name, folded.
    pub fn path(&self, span: Span) -> String {
        span.map(|at| self.name(at)).collect()
    }

    /// The end of a link's name, with its dots and any `@qualifier`.
    pub fn link_end(&self, at: usize) -> usize {
        match self.path_end(at) {
            end if self.key(end) == "@" => self.path_end(end + 1),
            end => end,
        }
    }

    /// The index after the token at `at` and all that it encloses.
    pub fn skip(&self, at: usize) -> usize {
        self.closers.get(at).unwrap_or(&at) + 1
    }

    /// What the parenthesis at `open` encloses.
    pub fn inside(&self, open: usize) -> Span {
        open + 1..(self.skip(open) - 1).max(open + 1)
    }

    /// The indexes in `span` that nothing inside it encloses.
    pub fn outer(&self, span: Span) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(span.start), |&at| Some(self.skip(at)))
            .take_while(move |&at| at < span.end)
    }

    /// The first unenclosed place where `keys` stand.
    pub fn find(&self, span: Span, keys: &str) -> Option<usize> {
        self.outer(span).find(|&at| self.is(at, keys))
    }

    /// Whether `keys` stand anywhere in the unit.
    pub fn has(&self, keys: &str) -> bool {
        let places = self.places.get(keys.split(' ').next().unwrap_or(keys));
        places.is_some_and(|places| places.iter().any(|&at| self.is(at, keys)))
    }

    /// The parts of a list with commas.
    pub fn list(&self, span: Span) -> Vec<Span> {
        let mut start = span.start;
        let commas = self.outer(span.clone()).filter(|&at| self.key(at) == ",");
        (commas.chain([span.end]))
            .map(|end| std::mem::replace(&mut start, end + 1)..end)
            .filter(|part| !part.is_empty())
            .collect()
    }

    /// Puts `text` in front of the token and of what was put there earlier.
    pub fn prepend(&mut self, at: usize, text: &str) {
        if let Some(edit) = self.edits.get_mut(at) {
            edit.before.insert_str(0, text);
        }
    }

    /// Puts `text` behind the token and behind what was put there earlier.
    pub fn append(&mut self, at: usize, text: &str) {
        if let Some(edit) = self.edits.get_mut(at) {
            edit.after += text;
        }
    }

    /// A later wrap goes around an earlier one.
    pub fn wrap(&mut self, span: Span, before: &str, after: &str) {
        if !span.is_empty() {
            self.prepend(span.start, before);
            self.append(span.end - 1, after);
        }
    }

    /// Changes one token and keeps what was put around it.
    pub fn set(&mut self, at: usize, text: &str) {
        if let Some(edit) = self.edits.get_mut(at) {
            edit.text = text.to_owned();
        }
    }

    /// Replaces tokens and their edits. Comments between them stay.
    pub fn replace(&mut self, span: Span, text: &str) {
        for at in span.start..span.end.min(self.len()) {
            let gap = std::mem::take(&mut self.edits[at].gap);
            self.edits[at] = Edit::default();
            if at == span.start || !gap.trim().is_empty() {
                self.edits[at].gap = gap;
            }
        }
        if !span.is_empty() {
            self.set(span.start, text);
        }
    }

    /// Removes tokens with the space before them.
    pub fn remove(&mut self, span: Span) {
        if !span.is_empty() {
            self.replace(span.clone(), "");
            let next = self.edits.get(span.end);
            if next.is_none_or(|next| !next.gap.is_empty() || !self.is_name(span.end)) {
                self.close_up(span.start);
            }
        }
    }

    /// Drops the space before a token, unless it holds a line break or a comment.
    pub fn close_up(&mut self, at: usize) {
        if let Some(edit) = self.edits.get_mut(at)
            && edit.gap.trim_matches([' ', '\t']).is_empty()
        {
            edit.gap.clear();
        }
    }

    /// Turns tokens into a comment.
    pub fn comment_out(&mut self, span: Span) {
        let text = self.source(span.clone()).replace("*/", "* /");
        self.replace(span, &format!("/* {} */", text.replace("/*", "/ *")));
    }

    /// A line break and the token's indentation if it begins a line; otherwise a space.
    pub fn break_before(&self, at: usize) -> String {
        let gap = self.tokens.get(at).map_or("", |token| &token.gap);
        match gap.rsplit_once('\n') {
            Some((_, indent)) if indent.trim().is_empty() => format!("\n{}", portable_gap(indent)),
            _ if at == 0 => "\n".to_owned(),
            _ => " ".to_owned(),
        }
    }

    /// The tokens as they were written, on one line and without comments.
    pub fn source(&self, span: Span) -> String {
        let tokens = self.tokens.get(span).unwrap_or_default();
        let spaced = |t: &Token| format!("{}{}", if t.gap.is_empty() { "" } else { " " }, t.text);
        tokens.iter().map(spaced).collect::<String>().trim().into()
    }

    /// The edited tokens on one line and without comments, to be put elsewhere.
    pub fn text(&self, span: Span) -> String {
        self.join(span, |gap| if gap.is_empty() { "" } else { " " })
    }

    /// The edited tokens in their layout, without the gap before the first.
    pub fn render(&self, span: Span) -> String {
        self.join(span, |gap| gap)
    }

    fn join(&self, span: Span, gap: impl Fn(&str) -> &str) -> String {
        let mut out = String::new();
        for (n, edit) in self.edits.get(span).unwrap_or_default().iter().enumerate() {
            let gap = if n == 0 { "" } else { gap(&edit.gap) };
            out.extend([gap, &edit.before, &edit.text, &edit.after]);
        }
        out
    }
}

fn closers(tokens: &[Token]) -> Result<Vec<usize>, Diagnostic> {
    const REMEDY: &str = "check that the script is complete, and is Oracle SQL or PL/SQL";
    let fail = |at: usize, message: &str| Err(Diagnostic::error(tokens[at].line, message, REMEDY));
    let key = |at: usize| tokens.get(at).map_or("", |token| &token.key);
    let mut closers: Vec<usize> = (0..tokens.len()).collect();
    let mut open: Vec<usize> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let in_case = open.last().is_some_and(|&opener| key(opener) == "case");
        match &*token.key {
            _ if token.kind == Kind::Unclosed => {
                return fail(at, "a quotation or comment that begins here never ends");
            }
            sign if token.kind == Kind::Symbol && !sign.chars().all(|c| c.is_ascii_graphic()) => {
                let number = sign.chars().next().map_or(0, u32::from);
                return Err(Diagnostic::error(
                    token.line,
                    format!("the character U+{number:04X} is no part of SQL"),
                    "if it came from a web page or a document, type a plain ' or - in its place",
                ));
            }
            "(" | "[" => open.push(at),
            "case" if key(at.wrapping_sub(1)) != "end" => open.push(at),
            "end" if in_case => closers[open.pop().unwrap_or(at)] = at,
            // No expression holds a semicolon, so this CASE is a statement: the parser's affair.
            ";" if open.iter().all(|&opener| key(opener) == "case") => open.clear(),
            ")" | "]" if !in_case && !open.is_empty() => closers[open.pop().unwrap_or(at)] = at,
            ")" | "]" => return fail(at, "this parenthesis closes nothing"),
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            let message = format!("an expression is nested more than {MAX_DEPTH} deep");
            return Err(Diagnostic::error(token.line, message, "split it up"));
        }
    }
    match open.first() {
        Some(&at) => fail(at, &format!("this {} is never closed", tokens[at].text)),
        None => Ok(closers),
    }
}

/// A gap that PostgreSQL reads as Oracle does. Its comments nest, and the spaces that come with
/// text from a web page are letters to it.
pub(crate) fn portable_gap(mut gap: &str) -> String {
    let mut out = String::new();
    while let Some(first) = gap.chars().next() {
        let mut length = first.len_utf8();
        if gap.starts_with("--") {
            length = gap.find('\n').unwrap_or(gap.len());
            out += &gap[..length];
        } else if let Some((comment, _)) = gap.strip_prefix("/*").and_then(|c| c.split_once("*/")) {
            length = comment.len() + 4;
            let pad = if comment.ends_with('/') { " " } else { "" };
            out += &format!("/*{}{pad}*/", comment.replace("/*", "/ *"));
        } else {
            out.push(if "\n\t".contains(first) { first } else { ' ' });
        }
        gap = &gap[length..];
    }
    out
}

fn portable_text(token: &Token) -> String {
    let plain = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "_$#\"".contains(c);
    match token.kind {
        // `"ORDERS"` is `orders` to Oracle, and exported DDL writes every name that way.
        Kind::Quoted if token.text.chars().all(plain) => token.key.clone(),
        Kind::Word if token.text.contains('#') => format!("\"{}\"", token.key),
        Kind::Text => literal(&token.string().unwrap_or_default()),
        Kind::Symbol if matches!(&*token.key, "^=" | "~=") => "<>".to_owned(),
        _ => token.text.clone(),
    }
}

/// `text` as a SQL string.
pub(crate) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
