//! Types and tables.

use crate::model::signature::Parameter;
use crate::model::types::Type;
use crate::plsql::Rewriter;
use crate::read::code::Span;

/// Rewrites the name at `at`; gives it and its end.
pub(super) fn name(rewriter: &mut Rewriter, at: usize) -> (String, usize) {
    let end = rewriter.code.path_end(at);
    (rewriter.defined_name(at..end), end)
}

pub(super) fn create_type(rewriter: &mut Rewriter, keyword: usize, redefines: bool) {
    let (type_name, after) = name(rewriter, keyword + 1);
    let code = &mut rewriter.code;
    let end = code.len() - 1;
    let is = code
        .outer(after..end)
        .find(|&at| matches!(code.key(at), "as" | "is"));
    let Some(is) = is.filter(|_| after > keyword + 1) else {
        return rewriter.unsupported(0, "a subtype, or a type declared ahead of its definition,");
    };
    if redefines {
        let remedy = "drop the type first, or keep only its last definition";
        return rewriter.refuse(0, "PostgreSQL cannot replace a type", remedy);
    }
    code.remove(1..keyword);
    code.remove(after..is);
    code.set(is, "AS");
    match code.key(is + 1) {
        "object" if code.key(is + 2) == "(" => {
            code.remove(is + 1..is + 2);
            object(rewriter, type_name, keyword + 1..after, is + 2);
        }
        // ora2pg wraps a collection in a record of one field, which has the type's name.
        "(" if code.name(is + 2) == type_name && code.list(code.inside(is + 1)).len() == 1 => {
            rewriter.from_ora2pg = true;
            let element = is + 3..code_bracket(rewriter, is + 3..end);
            collection(rewriter, type_name, keyword, is + 1..end, element);
        }
        "(" => {
            rewriter.from_ora2pg = true;
            object(rewriter, type_name, keyword + 1..after, is + 1);
        }
        _ => match code.find(is..end, "of") {
            Some(of) => {
                let element = of + 1..rewriter.type_end(of + 1..end);
                collection(rewriter, type_name, keyword, is + 1..end, element);
            }
            None => rewriter.unsupported(is, "this kind of type"),
        },
    }
}

/// Where the `[` of an array type stands in `span`, or else the end of its parenthesis.
fn code_bracket(rewriter: &Rewriter, span: Span) -> usize {
    let mut places = rewriter.code.outer(span.clone());
    (places.find(|&at| matches!(rewriter.code.key(at), "[" | ")"))).unwrap_or(span.end)
}

/// A domain over an array.
fn collection(rewriter: &mut Rewriter, name: String, keyword: usize, rest: Span, element: Span) {
    let ty = rewriter.element_type(element.clone());
    let text = rewriter.code.text(element);
    rewriter.code.set(keyword, "DOMAIN");
    rewriter.code.replace(rest, &format!("{text}[]"));
    rewriter.catalog.collections.insert(name, ty);
}

/// A composite type, and a function of the same name as its constructor. The function assigns
/// each field, since a cast to the type would cut long text off without a word.
fn object(rewriter: &mut Rewriter, name: String, path: Span, open: usize) {
    let mut fields = Vec::new();
    let (mut parameters, mut assignments) = (Vec::new(), String::new());
    for (span, n) in rewriter
        .code
        .list(rewriter.code.inside(open))
        .into_iter()
        .zip(1..)
    {
        let is_method = |at| matches!(rewriter.code.key(at), "function" | "procedure");
        if span.clone().any(is_method) {
            return rewriter.unsupported(span.start, "a type's method");
        }
        let field = column(rewriter, span.clone()).0;
        let text = rewriter.code.text(span.start..span.start + 1);
        let ty = field
            .ty
            .name()
            .unwrap_or(rewriter.code.text(span.start + 1..span.end));
        parameters.push(format!(
            "\"{}\" {ty}",
            rewriter.code.stored_name(span.start)
        ));
        assignments += &format!(" _self.{text} := ${n};");
        fields.push(field);
    }
    let code = &mut rewriter.code;
    let (ty, end) = (code.text(path), code.len() - 1);
    code.remove(code.skip(open)..end);
    let constructor = format!(
        "\nCREATE FUNCTION {ty}({}) RETURNS {ty} LANGUAGE plpgsql STABLE\n  \
         AS $new$ DECLARE _self {ty}; BEGIN{assignments} RETURN _self; END $new$;",
        parameters.join(", ")
    );
    code.append(end, &constructor);
    rewriter.catalog.records.insert(name, fields);
}

/// A name and a type, and the end of the type.
fn column(rewriter: &mut Rewriter, span: Span) -> (Parameter, usize) {
    let end = rewriter.type_end(span.start + 1..span.end);
    rewriter.quote_reserved(span.start);
    let field = Parameter {
        name: rewriter.code.name(span.start).to_owned(),
        ty: rewriter.data_type(span.start + 1..end),
        out: false,
    };
    (field, end)
}

/// The plain tables that queue programs write their results to.
pub(super) fn create_table(rewriter: &mut Rewriter, keyword: usize) {
    let skipped = if rewriter.code.is(keyword + 1, "if not exists") {
        4
    } else {
        1
    };
    let (table, open) = name(rewriter, keyword + skipped);
    let end = rewriter.code.len() - 1;
    if rewriter.code.key(open) == "as" {
        return rewriter.query(open + 1..end);
    }
    let rest = rewriter.code.skip(open)..end;
    if rewriter.code.key(open) != "(" || rewriter.code.find(rest.clone(), "partition").is_some() {
        return rewriter.unsupported(open, "this kind of table");
    }
    let mut columns = Vec::new();
    for span in rewriter.code.list(rewriter.code.inside(open)) {
        let constraints = ["constraint", "primary", "unique", "foreign", "check"];
        let mut after = span.start;
        if !constraints.contains(&rewriter.code.key(span.start)) {
            let (mut field, end) = column(rewriter, span.clone());
            if rewriter.code.find(span.clone(), "identity").is_some() {
                rewriter.code.replace(span.start + 1..end, "bigint");
                field.ty = Type::Plain("bigint");
            }
            columns.push(field);
            after = end;
        }
        constraint(rewriter, after..span.end);
    }
    if !rest.is_empty() {
        rewriter.note(rest.start, "the table's storage clauses are left out");
        rewriter.code.remove(rest);
    }
    rewriter.catalog.records.insert(table, columns);
}

fn constraint(rewriter: &mut Rewriter, span: Span) {
    for at in rewriter.code.outer(span.clone()).collect::<Vec<_>>() {
        let code = &mut rewriter.code;
        match code.key(at) {
            "enable" => code.remove(at..at + 1),
            "on" if code.key(at + 1) == "null" => code.remove(at..at + 2),
            "check" => rewriter.column_expression(at + 1..rewriter.code.skip(at + 1)),
            "references" => _ = name(rewriter, at + 1),
            "default" if code.previous(at) != "by" => {
                let start = at + if code.is(at + 1, "on null") { 3 } else { 1 };
                rewriter.column_expression(start..rewriter.type_end(start..span.end));
            }
            _ => {}
        }
    }
}
