//! Text for a database whose encoding lacks some characters.
//!
//! The server refuses a statement with a character that it cannot store. An error's text must be
//! recorded all the same, so it is sent in ASCII, and the engine puts back the characters that fit.

use std::fmt::Write;

/// SQL for whether the database refuses some characters. SQL_ASCII stores any bytes.
pub(crate) const IS_NARROW: &str = "getdatabaseencoding() not in ('UTF8', 'SQL_ASCII')";

/// The text with each character that is not ASCII written as `<U+00FC>`.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_ascii() {
            true => escaped.push(character),
            false => _ = write!(escaped, "<U+{:04X}>", u32::from(character)),
        }
    }
    escaped
}

/// SQL for a text that any database takes, without a round trip to learn its encoding. The two
/// parameters are the text's UTF-8 as `bytea`, and the text [escaped](escape).
pub(crate) fn either(utf8: &str, escaped: &str) -> String {
    format!("case when {IS_NARROW} then {escaped} else convert_from({utf8}, 'UTF8') end")
}
