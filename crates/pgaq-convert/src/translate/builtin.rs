//! Built-in functions that the library cannot declare, since their types follow their arguments.

use super::conversions::in_binary_order;
use super::expression::{patches, texts};
use super::reference::{Operand, Rest};
use super::{Translated, Translator, Value};
use crate::resolve::catalog::Found;
use crate::resolve::types::Type;
use crate::spelling::{among, literal};
use crate::syntax::{Arguments, Expr};

const AGGREGATES: &str =
    "count sum avg min max listagg row_number rank dense_rank lag lead first_value last_value";

const GENERIC: &str = "nvl coalesce nvl2 nullif decode greatest least to_char to_clob \
    to_nchar to_number \
    to_date to_timestamp sys_context userenv xmltype value cardinality";

/// Functions and pseudocolumns of Oracle's that are not converted. PostgreSQL has some of these
/// names with another meaning, so they must not pass as routines of the user's.
const ABSENT: &str = "months_between next_day new_time from_tz tz_offset to_timestamp_tz \
    to_dsinterval \
    to_yminterval dbtimezone sessiontimezone regexp_instr substrb instrb soundex nlssort nls_upper \
    nls_lower unistr asciistr convert dump vsize ora_hash standard_hash lnnvl nanvl remainder log \
    median stddev variance ntile grouping rollup cube collect set deref ref json_query json_exists \
    xmlconcat xmlsequence updatexml sys_connect_by_path rowid ora_rowscn uid level width_bucket";

pub(super) fn is_absent(name: &str) -> bool {
    among(ABSENT, name)
}

impl<'a> Translator<'a, '_> {
    /// What the language itself provides under a name that nothing of the program's hides.
    pub(super) fn unresolved_builtin(
        &mut self,
        rest: &mut Rest,
        found: Option<&Found<'a>>,
    ) -> Translated<Option<Operand<'a>>> {
        if matches!(found, Some(Found::Symbols(symbols)) if !symbols[0].scope.is_library()) {
            return Ok(None);
        }
        let all = rest.names();
        let names = all.strip_prefix(&["sys"]).unwrap_or(&all);
        let name = names
            .strip_prefix(&["standard"])
            .or(names.strip_prefix(&["dbms_standard"]))
            .unwrap_or(names)
            .join(".");
        let mut ahead = Rest {
            parts: &rest.parts[all.len()..],
            ..*rest
        };
        let (at, arguments) = (rest.at, ahead.arguments());
        let list: Vec<&Expr> = arguments
            .iter()
            .flat_map(|it| &it.list)
            .map(|argument| &argument.value)
            .collect();
        let value = match (&*name, arguments) {
            ("raise_application_error", Some(_)) if ahead.takes_procedure() => {
                *rest = Rest {
                    parts: &[],
                    ..*rest
                };
                return self
                    .application_error(&list, at)
                    .map(|()| Some(Operand::Done));
            }
            ("rownum", None) if self.in_sql() => self.row_number(),
            (name, Some(arguments)) if among(AGGREGATES, name) && self.in_sql() => {
                self.aggregate(name, arguments, at)?
            }
            (name, Some(_)) if among(GENERIC, name) => self.generic(name, &list, at)?,
            (name, _) => match self
                .error_information(name, &list, at)?
                .or(self.trigger_event(name, &list, at)?)
            {
                Some(value) => value,
                None => return Ok(None),
            },
        };
        rest.skip(all.len());
        rest.arguments();
        Ok(Some(Operand::Value(value)))
    }

    fn generic(&mut self, name: &str, list: &[&Expr], at: usize) -> Translated<Value> {
        // NVL works out both arguments, and COALESCE does not.
        let second_works = self.frame.effect.works;
        let values = match name {
            "coalesce" | "decode" | "nvl2" => {
                self.conditionally(|this| this.values(list.iter().copied()))?
            }
            _ => self.values(list.iter().copied())?,
        };
        let works = self.frame.effect.works && !second_works;
        let call = |function: &str, (texts, ty): (Vec<String>, Type)| {
            Value::new(format!("{function}({})", texts.join(", ")), ty)
        };
        Ok(match (name, &values[..]) {
            ("nvl", [_, _]) if works => call("sys.nvl", self.like_first(&values, at)),
            ("nvl", [_, _]) => call("coalesce", self.like_first(&values, at)),
            ("coalesce", [_, _, ..]) => call(name, self.like_first(&values, at)),
            ("nullif", [_, _]) => call(name, self.unify(&values, at)),
            // One NULL makes Oracle's result NULL.
            ("greatest" | "least", [_, ..]) => {
                let (mut texts, ty) = self.like_first(&values, at);
                texts[0] = in_binary_order(&Value::new(&texts[0], ty.clone()));
                call(&format!("sys.{name}"), (texts, ty))
            }
            ("nvl2", [tested, results @ ..]) if results.len() == 2 => {
                let (texts, ty) = self.like_first(results, at);
                Value::new(
                    format!(
                        "CASE WHEN {} IS DISTINCT FROM NULL THEN {} ELSE {} END",
                        tested.operand(),
                        texts[0],
                        texts[1]
                    ),
                    ty,
                )
            }
            ("decode", [_, _, _, ..]) => self.decode(&values, works, at)?,
            ("to_clob", [value]) => Value::new(self.as_text(value, at), Type::Text),
            ("to_char" | "to_nchar", [value]) => Value::new(self.as_text(value, at), Type::Varchar),
            ("to_number", [value]) => {
                self.may_fail();
                Value::new(value.cast("numeric"), Type::Number)
            }
            ("to_date" | "to_timestamp", [value]) => {
                let ty = if name == "to_date" {
                    Type::Date
                } else {
                    Type::Timestamp
                };
                Value::new(self.coerce(value, &ty, at), ty)
            }
            ("to_char" | "to_number" | "to_date" | "to_timestamp", [value, format]) => {
                self.formatted(name, value, format, list[1])?
            }
            ("sys_context", [space, _, ..]) if space.text.eq_ignore_ascii_case("'userenv'") => {
                self.context(list[1])?
            }
            ("userenv", [_]) => self.context(list[0])?,
            ("xmltype", [text]) if !text.ty.has_fields() && text.ty != Type::Cursor => {
                self.may_fail();
                Value::new(format!("xmlparse(document {})", text.text), Type::Xml)
            }
            ("value", [row]) if self.in_sql() => row.clone(),
            ("cardinality", [collection]) => {
                Value::new(format!("cardinality({})", collection.text), Type::Integer)
            }
            _ => return self.unsupported(at, &format!("this use of {}", name.to_uppercase())),
        })
    }

    /// Oracle converts the other arguments to the type of the first, if that is text.
    fn like_first(&mut self, values: &[Value], at: usize) -> (Vec<String>, Type) {
        match values.iter().find(|value| value.ty != Type::Null) {
            Some(first) if first.ty.is_text() => (
                values.iter().map(|value| self.as_text(value, at)).collect(),
                Type::Varchar,
            ),
            Some(first) if !first.ty.is_known() && values.iter().any(Value::is_string) => {
                (texts(values.to_vec()), Type::Unknown)
            }
            _ => self.unify(values, at),
        }
    }

    /// Unlike `CASE`, `DECODE` matches NULL with NULL.
    fn decode(&mut self, values: &[Value], works: bool, at: usize) -> Translated<Value> {
        let pairs = values[1..].chunks_exact(2);
        let keys: Vec<Value> = [values[0].clone()]
            .into_iter()
            .chain(pairs.clone().map(|pair| pair[0].clone()))
            .collect();
        let results: Vec<Value> = pairs
            .clone()
            .map(|pair| &pair[1])
            .chain(pairs.remainder())
            .cloned()
            .collect();
        let may_be_null = keys[1..]
            .iter()
            .any(|key| !key.is_string() && key.text.parse::<f64>().is_err());
        if may_be_null && (works || values[0].text.contains("nextval(")) {
            return self.refuse(
                at,
                "DECODE would call a function more than once",
                "put its result in a variable first",
            );
        }
        let ((keys, _), (results, ty)) = (self.unify(&keys, at), self.like_first(&results, at));
        let (head, test) = match may_be_null {
            true => (
                String::new(),
                format!("({}) IS NOT DISTINCT FROM ", keys[0]),
            ),
            false => (format!(" {}", keys[0]), String::new()),
        };
        let arms: String = keys[1..]
            .iter()
            .zip(&results)
            .map(|(key, result)| format!(" WHEN {test}{key} THEN {result}"))
            .collect();
        let otherwise = results
            .get(keys.len() - 1)
            .map_or(String::new(), |result| format!(" ELSE {result}"));
        Ok(Value::new(format!("CASE{head}{arms}{otherwise} END"), ty))
    }

    /// `SYS_CONTEXT('USERENV', name)`
    fn context(&mut self, name: &Expr) -> Translated<Value> {
        let attribute = self.constant_text(name).unwrap_or_default().to_lowercase();
        let owner = self
            .scope
            .owner
            .as_ref()
            .filter(|_| self.frame.depth > 0 && !self.scope.has_callers_rights);
        let text = match &*attribute {
            "current_schema" | "current_user" => owner
                .map_or("upper(current_user::text)".to_owned(), |owner| {
                    literal(&owner.to_uppercase())
                }),
            "session_user" => "upper(session_user::text)".to_owned(),
            "db_name" | "db_unique_name" | "con_name" | "instance_name" | "service_name" => {
                "upper(current_database()::text)".to_owned()
            }
            "sid" | "sessionid" => "pg_backend_pid()::text".to_owned(),
            "instance" => "'1'::text".to_owned(),
            "ip_address" => "host(inet_client_addr())".to_owned(),
            "module" => "nullif(current_setting('application_name'), '')".to_owned(),
            "action" | "client_identifier" | "client_info" => format!("sys.context('{attribute}')"),
            "os_user" | "host" | "terminal" | "server_host" | "proxy_user" | "bg_job_id"
            | "fg_job_id" => {
                let message = format!(
                    "PostgreSQL does not know a session's {}; it becomes NULL",
                    attribute.to_uppercase()
                );
                self.warn(
                    name.span.start,
                    message,
                    "have the application pass it, if it is needed",
                );
                "NULL::text".to_owned()
            }
            _ => return self.unsupported(name.span.start, "this attribute of SYS_CONTEXT"),
        };
        Ok(Value::new(text, Type::Varchar))
    }

    fn aggregate(&mut self, name: &str, arguments: &Arguments, at: usize) -> Translated<Value> {
        self.frame.has_aggregate = true;
        let list = || arguments.list.iter().map(|argument| &argument.value);
        let values = self.values(list())?;
        let first = values.first().cloned().unwrap_or_default();
        let keys = || {
            arguments
                .window
                .iter()
                .flatten()
                .chain(arguments.within.iter().flat_map(|(_, keys)| keys))
        };
        let ordered = self.values(keys())?.iter().map(in_binary_order).collect();
        let mut replaced = patches(keys(), ordered);
        if name == "listagg" {
            let (Some((span, _)), None, false) =
                (&arguments.within, &arguments.window, values.is_empty())
            else {
                return self.unsupported(at, "this use of LISTAGG");
            };
            let separator = values
                .get(1)
                .map_or("''".to_owned(), |it| format!("concat({})", it.text));
            let order = self.code().patched(span.clone(), replaced);
            let distinct = if arguments.is_distinct {
                "DISTINCT "
            } else {
                ""
            };
            return Ok(Value::new(
                format!(
                    "string_agg({distinct}{}, {separator} ORDER BY {order})",
                    self.as_text(&first, at)
                ),
                Type::Varchar,
            ));
        }
        let each = |value: &Value| {
            if among("min max", name) {
                in_binary_order(value)
            } else {
                value.text.clone()
            }
        };
        replaced.extend(patches(list(), values.iter().map(each).collect()));
        let text = self.code().text(at..arguments.span.start)
            + &self.code().patched(arguments.span.clone(), replaced);
        Ok(match name {
            "count" | "row_number" | "rank" | "dense_rank" => Value::new(text, Type::Bigint),
            "sum" | "avg" if first.ty == Type::Float || !first.ty.is_known() => {
                Value::new(text, first.ty)
            }
            "sum" => Value::new(text, Type::Number),
            "avg" => Value::new(format!("trim_scale({text})"), Type::Number),
            _ => Value::new(text, first.ty),
        })
    }
}
