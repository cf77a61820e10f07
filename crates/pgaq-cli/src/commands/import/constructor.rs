//! An object as SQL*Plus and SQL Developer show it: `ORDER_T(1, 'tea', LINES(LINE_T(2, NULL)))`.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

const MAX_DEPTH: usize = 64;
const REMEDY: &str = "Export it as JSON, with the query in the documentation";

/// An object or a collection becomes an array of its values, and every other value a string.
pub fn parse(text: &str) -> Result<Value> {
    let mut rest = text;
    match value(&mut rest, 0) {
        Ok(object @ Value::Array(_)) if rest.trim().is_empty() => Ok(object),
        Ok(_) => bail!("it is neither JSON nor an object's constructor. {REMEDY}"),
        Err(error) => bail!("{error}. {REMEDY}"),
    }
}

fn value(rest: &mut &str, depth: usize) -> Result<Value> {
    ensure!(depth < MAX_DEPTH, "it is nested more than {MAX_DEPTH} deep");
    *rest = rest.trim_start();
    if rest.starts_with('\'') {
        return string(rest);
    }
    let (word, after) = rest.split_at(rest.find(['(', ',', ')']).unwrap_or(rest.len()));
    *rest = after;
    let word = word.trim();
    if eat(rest, '(') {
        return arguments(rest, depth);
    }
    // A Java object's name stands where the tool could not show a LOB or a date.
    ensure!(
        !word.starts_with("oracle.") && !word.starts_with('['),
        "it has \"{word}\" in place of a value"
    );
    let is_null = word.is_empty() || word.eq_ignore_ascii_case("null");
    Ok(if is_null { Value::Null } else { word.into() })
}

fn arguments(rest: &mut &str, depth: usize) -> Result<Value> {
    let mut values = Vec::new();
    while !eat(rest, ')') {
        ensure!(
            values.is_empty() || eat(rest, ','),
            "it is cut off, or a text in it has an apostrophe that is not doubled"
        );
        values.push(value(rest, depth + 1)?);
    }
    Ok(values.into())
}

fn string(rest: &mut &str) -> Result<Value> {
    let mut pieces = Vec::new();
    while let Some(inside) = rest.strip_prefix('\'') {
        let (piece, after) = inside.split_once('\'').context("it is cut off")?;
        pieces.push(piece);
        *rest = after;
    }
    let text = pieces.join("'");
    ensure!(
        !text.starts_with("oracle.sql."),
        "it has \"{text}\" in place of a value"
    );
    Ok(if text.is_empty() {
        Value::Null
    } else {
        text.into()
    })
}

fn eat(rest: &mut &str, sign: char) -> bool {
    let after = rest.trim_start().strip_prefix(sign);
    *rest = after.unwrap_or(rest);
    after.is_some()
}
