//! SQL statements outside blocks.

use super::definition::{self, name};
use super::transaction::Role;
use crate::plsql::Rewriter;

/// `object` is the place of the word after `CREATE` and its options.
pub(super) fn statement(rewriter: &mut Rewriter, object: usize, redefines: bool) -> Role {
    let code = &mut rewriter.code;
    let end = code.len() - 1;
    match (code.key(0), code.key(object.max(1))) {
        (";", _) => {
            code.set(0, "");
            return Role::Neutral;
        }
        ("select" | "with" | "insert" | "update" | "delete" | "merge" | "(", _) => {
            rewriter.query(0..end);
            return Role::of(rewriter.effect.clone());
        }
        ("rollback", _) if code.has("to") => return Role::Work,
        ("savepoint" | "lock", _) | ("set", "transaction" | "constraints") => return Role::Work,
        ("set", _) => return Role::Neutral,
        ("begin" | "start", _) => return Role::Begin,
        (word @ ("commit" | "rollback"), _) => {
            let role = if word == "commit" {
                Role::Commit
            } else {
                Role::Rollback
            };
            code.remove(1..end);
            return role;
        }
        ("create", "type") => definition::create_type(rewriter, object, redefines),
        ("create", "table") => definition::create_table(rewriter, object),
        ("create", "sequence") => sequence(rewriter, object),
        ("create", "view") => {
            code.remove(code.find(0..object, "force").unwrap_or(object)..object);
            let query = code.find(object..end, "as").map_or(end, |at| at + 1);
            name(rewriter, object + 1);
            rewriter.query(query..end);
        }
        ("create", "index" | "unique") => index(rewriter),
        ("create", "schema" | "extension" | "role") | ("comment", "on") => {}
        ("truncate", "table") => _ = name(rewriter, 2),
        ("drop", _) => drop_object(rewriter),
        ("grant" | "revoke", _) => grant(rewriter),
        ("alter", "procedure" | "function") if code.has("owner to") => {}
        ("create" | "alter", kind) if code.is_name(object.max(1)) => {
            let what = format!("{} {kind}", code.key(0)).to_uppercase();
            rewriter.unsupported(0, &what);
        }
        (_, ">" | "@") => rewriter.refuse(
            0,
            "this looks like a copy of a SQL*Plus session",
            "remove the prompts, the line numbers and the answers",
        ),
        _ => rewriter.refuse(
            0,
            "this is no statement of SQL, PL/SQL or SQL*Plus that can stand alone",
            "put PL/SQL statements between BEGIN and END; and make other text a comment",
        ),
    }
    Role::Definition
}

fn sequence(rewriter: &mut Rewriter, object: usize) {
    let (_, start) = name(rewriter, object + 1);
    let code = &mut rewriter.code;
    for at in start..code.len() {
        match code.key(at) {
            "nocache" | "order" | "noorder" | "nokeep" | "noscale" | "global" => {
                code.remove(at..at + 1);
            }
            word @ ("nocycle" | "nomaxvalue" | "nominvalue") => {
                code.set(at, &format!("NO {}", word[2..].to_uppercase()));
            }
            "maxvalue" if code.key(at + 1).parse::<i64>().is_err() => code.remove(at..at + 2),
            // Each PostgreSQL session has a cache of its own, which would show as large gaps.
            "cache" => code.remove(at..at + 2),
            _ => {}
        }
    }
}

fn index(rewriter: &mut Rewriter) {
    let end = rewriter.code.len() - 1;
    let places = rewriter
        .code
        .find(0..end, "index")
        .zip(rewriter.code.find(0..end, "on"));
    let Some((index, on)) = places else {
        return rewriter.unsupported(0, "this index");
    };
    name(rewriter, index + 1);
    let (_, open) = name(rewriter, on + 1);
    rewriter.column_expression(rewriter.code.inside(open));
    rewriter.code.remove(rewriter.code.skip(open)..end);
}

fn drop_object(rewriter: &mut Rewriter) {
    let kind = rewriter.code.key(1).to_owned();
    let kinds = [
        "table",
        "type",
        "view",
        "sequence",
        "index",
        "procedure",
        "function",
        "schema",
    ];
    if !kinds.contains(&&*kind) || rewriter.code.is(1, "type body") {
        return rewriter.unsupported(0, &format!("DROP {}", kind.to_uppercase()));
    }
    let at = if rewriter.code.is(2, "if exists") {
        4
    } else {
        2
    };
    let (name, after) = name(rewriter, at);
    let code = &mut rewriter.code;
    let end = code.len() - 1;
    if kind == "type" && !code.has("cascade") {
        code.remove(after..end);
        // The constructor depends on the type. CASCADE would take tables' columns with it.
        if !rewriter.catalog.collections.contains_key(&name) {
            let constructor = code.text(at..after);
            code.prepend(0, &format!("DROP FUNCTION IF EXISTS {constructor}; "));
        }
    } else if kind == "table" {
        let cascade = if code.has("cascade") { " CASCADE" } else { "" };
        code.remove(after..end);
        code.prepend(end, cascade);
    }
}

/// A right on one of the script's own objects.
fn grant(rewriter: &mut Rewriter) {
    let Some(on) = rewriter.code.find(0..rewriter.code.len(), "on") else {
        return;
    };
    if rewriter.code.is_name(on + 2) && !matches!(rewriter.code.key(on + 2), "to" | "from") {
        return;
    }
    let (name, _) = name(rewriter, on + 1);
    let catalog = &rewriter.catalog;
    let is_type = catalog.records.contains_key(&name) || catalog.collections.contains_key(&name);
    if rewriter.code.key(1) == "execute" && is_type {
        rewriter.code.set(1, "USAGE");
        rewriter.code.append(on, " TYPE");
    } else if rewriter.code.key(1) == "execute" || catalog.routines.contains_key(&name) {
        rewriter.code.append(on, " ROUTINE");
    }
}
