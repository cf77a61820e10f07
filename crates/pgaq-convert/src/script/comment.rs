//! Statements that stay in the output as comments.

use crate::read::token::{Kind, Token};

/// `text` with each of its lines as a comment.
pub(super) fn commented(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(|line| format!("-- {line}")).collect();
    lines
        .iter()
        .map(|line| line.trim_end())
        .collect::<Vec<_>>()
        .join("\n")
        + "\n"
}

/// The tokens as they were written, but for what follows `IDENTIFIED BY`.
pub(super) fn without_passwords(tokens: &[Token]) -> String {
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
