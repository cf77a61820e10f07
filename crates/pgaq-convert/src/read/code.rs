//! The tokens of one unit. They never change: the output is a copy with some spans replaced, so
//! whatever needs no translation keeps its layout and its comments.

use std::ops::Range;

use super::token::{Kind, Token};
use crate::spelling::{identifier, literal};

/// Tokens by index.
pub(crate) type Span = Range<usize>;

/// Spans and the texts that take their places. An empty span puts its text in front of a token.
pub(crate) type Patches = Vec<(Span, String)>;

/// Bounds every recursion over a unit.
pub(crate) const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub tokens: Vec<Token>,
}

impl Code {
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The token in lower case; empty past the end.
    pub fn key(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.key)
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
        keys.starts_with(self.key(at))
            && (keys.split(' ').zip(at..)).all(|(key, at)| self.key(at) == key)
    }

    /// The first place in `span` where `keys` stand.
    pub fn find(&self, mut span: Span, keys: &str) -> Option<usize> {
        span.find(|&at| self.is(at, keys))
    }

    /// Whether `keys` stand anywhere in the unit.
    pub fn has(&self, keys: &str) -> bool {
        self.find(0..self.len(), keys).is_some()
    }

    pub fn is_name(&self, at: usize) -> bool {
        matches!(self.kind(at), Some(Kind::Word | Kind::Quoted))
    }

    /// An identifier as PostgreSQL stores it. `"ORDERS"` is `orders` to Oracle, and exported DDL
    /// writes every name that way.
    pub fn name(&self, at: usize) -> &str {
        match self.tokens.get(at) {
            Some(token)
                if token.kind == Kind::Quoted && token.text.contains(char::is_lowercase) =>
            {
                token.text.trim_matches('"')
            }
            _ => self.key(at).trim_matches('"'),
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

    /// The end of a link's name, with its dots and any `@qualifier`.
    pub fn link_end(&self, at: usize) -> usize {
        match self.path_end(at) {
            end if self.key(end) == "@" => self.path_end(end + 1),
            end => end,
        }
    }

    /// A dotted name, folded.
    pub fn path(&self, span: Span) -> String {
        span.map(|at| self.name(at)).collect()
    }

    /// What stays of the unit without its layout, and without the case of its words.
    pub fn essence(&self) -> String {
        let each = self.tokens.iter().map(|token| match token.kind {
            Kind::Text | Kind::Quoted => &*token.text,
            _ => &token.key,
        });
        each.collect::<Vec<_>>().join(" ")
    }

    /// The white space and comments in front of a token.
    pub fn gap(&self, at: usize) -> String {
        (self.tokens.get(at)).map_or(String::new(), |token| portable_gap(&token.gap))
    }

    /// A token with its gap.
    pub fn spaced(&self, at: usize) -> String {
        self.gap(at) + &self.text(at..at + 1)
    }

    /// The tokens as they were written, on one line and without comments.
    pub fn source(&self, span: Span) -> String {
        let tokens = self.tokens.get(span).unwrap_or_default();
        let spaced = |t: &Token| format!("{}{}", if t.gap.is_empty() { "" } else { " " }, t.text);
        tokens.iter().map(spaced).collect::<String>().trim().into()
    }

    /// The tokens in their layout and in PostgreSQL's spelling, without the gap before the first.
    pub fn text(&self, span: Span) -> String {
        self.patched(span, Vec::new())
    }

    /// The same, with some of them replaced.
    pub fn patched(&self, span: Span, mut patches: Patches) -> String {
        patches.sort_by_key(|(span, _)| (span.start, span.end));
        let mut patches = patches.into_iter().peekable();
        let (mut at, end) = (span.start, span.end.min(self.len()));
        let mut out = String::new();
        let gap = |at: usize| {
            if at == span.start {
                String::new()
            } else {
                self.gap(at)
            }
        };
        loop {
            if let Some((replaced, text)) = patches.next_if(|(next, _)| next.start <= at) {
                if !replaced.is_empty() {
                    let gap = gap(at);
                    // What is removed takes its space along, but not a comment.
                    let stays = !text.is_empty() || !gap.trim().is_empty();
                    out += if stays { &gap } else { "" };
                }
                at = at.max(replaced.end);
                out += &text;
                let joins = |c: char| c.is_alphanumeric() || c == '_';
                if at < end && self.is_name(at) && self.gap(at).is_empty() && out.ends_with(joins) {
                    out.push(' ');
                }
            } else if at < end {
                out += &gap(at);
                out += &self.portable_text(at);
                at += 1;
            } else {
                return out;
            }
        }
    }

    fn portable_text(&self, at: usize) -> String {
        let token = &self.tokens[at];
        match token.kind {
            Kind::Quoted => identifier(self.name(at)),
            Kind::Word if token.text.contains('#') => identifier(&token.key),
            Kind::Text => literal(&token.string().unwrap_or_default()),
            Kind::Symbol if matches!(&*token.key, "^=" | "~=") => "<>".to_owned(),
            _ => token.text.clone(),
        }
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
