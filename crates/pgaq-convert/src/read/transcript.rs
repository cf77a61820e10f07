//! Scripts that were copied from a SQL*Plus session, with its prompts, line numbers and answers.

const PROMPT: &str = "SQL>";

/// What was typed, with the answers as comments; `None` if `text` is no such copy.
/// Each line keeps its number.
pub(super) fn typed_text(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let first = lines.iter().position(|line| after_prompt(line).is_some())?;
    let mut typed: Vec<String> = lines[..first].iter().map(|&line| line.into()).collect();
    // The number that the statement's next line would have, and whether it may go on without one.
    let (mut number, mut is_open) = (0, false);
    for line in &lines[first..] {
        if let Some(rest) = after_prompt(line) {
            (number, is_open) = (2, goes_on(rest));
            typed.push(rest.to_owned());
        } else if let Some(rest) = after_number(line, number) {
            (number, is_open) = (number + 1, false);
            typed.push(rest.to_owned());
        } else if is_open || line.trim().is_empty() {
            is_open &= !matches!(line.trim(), "" | "/");
            typed.push((*line).to_owned());
        } else {
            number = 0;
            typed.push(format!("-- {line}"));
        }
    }
    Some(typed.join("\n"))
}

fn after_prompt(line: &str) -> Option<&str> {
    let mut rest = line.trim_start().strip_prefix(PROMPT)?;
    while let Some(more) = rest.trim_start().strip_prefix(PROMPT) {
        rest = more;
    }
    Some(rest.strip_prefix(' ').unwrap_or(rest))
}

fn after_number(line: &str, number: usize) -> Option<&str> {
    let rest = line.trim_start().strip_prefix(&number.to_string())?;
    let rest = rest.strip_prefix('*').unwrap_or(rest);
    (number > 0 && (rest.is_empty() || rest.starts_with([' ', '\t']))).then_some(rest)
}

/// Whether a statement that begins with this line must have more.
fn goes_on(line: &str) -> bool {
    const STATEMENTS: &str = "begin declare create select insert update delete alter grant with";
    let line = line.trim().to_lowercase();
    let first = line.split([' ', '(']).next().unwrap_or_default();
    line.ends_with(['-', '(', ','])
        || crate::spelling::among(STATEMENTS, first) && !line.ends_with(';')
}
