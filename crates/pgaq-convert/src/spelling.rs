//! How names, strings and comments are written for PostgreSQL and psql.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::read::token::{Kind, Token};

/// Words that PostgreSQL or PL/pgSQL does not take as a name everywhere.
const RESERVED: &str = "all analyse analyze and any array as asc asymmetric authorization begin \
    between bigint binary bit boolean both by case cast char character check coalesce collate \
    collation column concurrently constraint create cross current_catalog current_date \
    current_role current_schema current_time current_timestamp current_user dec decimal declare \
    default deferrable desc distinct do else end except execute exists extract false fetch float \
    for foreach foreign freeze from full grant greatest group grouping having if ilike in \
    initially inner inout int integer intersect interval into is isnull join lateral leading least \
    left like limit localtime localtimestamp loop national natural nchar none normalize not \
    notnull null nullif numeric offset on only or order out outer overlaps overlay placing \
    position precision primary real references returning right row select session_user setof \
    similar smallint some strict substring symmetric system_user table tablesample then time \
    timestamp to trailing treat trim true union unique user using values varchar variadic verbose \
    when where while window with";

static RESERVED_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());

/// PostgreSQL cuts a longer name off.
const LONGEST_NAME: usize = 63;

/// Whether `word` is one of the space-separated `words`.
pub(crate) fn among(words: &str, word: &str) -> bool {
    // Splitting the bytes is several times as fast as splitting the characters.
    (words.as_bytes().split(|&byte| byte == b' ')).any(|candidate| candidate == word.as_bytes())
}

/// A stored name, in quotes if it needs them.
pub(crate) fn identifier(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
        && (name.chars()).all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_$".contains(c));
    match is_plain && !RESERVED_WORDS.contains(name) {
        true => name.to_owned(),
        false => format!("\"{}\"", name.replace('"', "\"\"")),
    }
}

/// A name in a schema, or in psql's current one.
pub(crate) fn qualified(schema: Option<&str>, name: &str) -> String {
    let name = identifier(&shortened(name));
    schema.map_or(name.clone(), |schema| {
        format!("{}.{name}", identifier(schema))
    })
}

/// A name that fits, and still differs from others that begin alike.
pub(crate) fn shortened(name: &str) -> String {
    if name.len() <= LONGEST_NAME {
        return name.to_owned();
    }
    let suffix = format!("_{:08x}", hash(name));
    let room = name.floor_char_boundary(LONGEST_NAME - suffix.len());
    format!("{}{suffix}", &name[..room])
}

/// The same in every run and release, since converted code keeps what is made from it.
pub(crate) fn hash(text: &str) -> u32 {
    (text.bytes()).fold(0, |hash: u32, byte| {
        hash.wrapping_mul(131).wrapping_add(byte.into())
    })
}

/// `text` as a SQL string.
pub(crate) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// `text` between dollar quotes that it does not hold.
pub(crate) fn dollar_quoted(text: &str) -> String {
    let mut tags = (0..).map(|n| format!("${}$", "_".repeat(n)));
    let tag = tags
        .find(|tag| !format!("{text}$").contains(tag))
        .unwrap_or_default();
    format!("{tag}{text}{tag}")
}

/// `text` as one argument of a psql command.
pub(crate) fn psql_argument(text: &str) -> String {
    literal(&text.replace('\\', "\\\\").replace('\n', "\\n"))
}

/// `text` with each of its lines as a comment.
pub(crate) fn commented(text: &str) -> String {
    let line = |line: &str| format!("-- {line}").trim_end().to_owned() + "\n";
    text.lines().map(line).collect()
}

/// The tokens as they were written, but for what follows `IDENTIFIED BY`.
pub(crate) fn without_passwords(tokens: &[Token]) -> String {
    let mut text = String::new();
    let (mut secret, mut previous) = (false, "");
    for (n, token) in tokens.iter().enumerate() {
        // A password that is not quoted runs to the next space.
        secret &= token.key != ";" && (token.gap.is_empty() || matches!(previous, "by" | "values"));
        text += if n == 0 { "" } else { &token.gap };
        let quotes_one = token.kind != Kind::Word && token.key.contains("identified");
        text += if secret || quotes_one {
            "***"
        } else {
            &token.text
        };
        secret |= previous == "identified" && token.key == "by";
        previous = &token.key;
    }
    text
}
