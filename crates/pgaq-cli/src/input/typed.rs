//! Fits input to a queue's payload type: the names of its fields, and its dates and numbers.
//!
//! The server reads `01/02/2024` by its own DateStyle and `1.234` as a fraction, whatever the file's
//! author meant. Such a value is refused until an option says how to read it.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Payload;

/// A field of a composite payload type.
#[derive(Debug, Deserialize)]
pub struct Field {
    name: String,
    is_date: bool,
    is_number: bool,
}

/// The name of the one field that a column's heading means, whatever its letter case. A heading
/// that fits none or several is left as it is, for the server to accept or refuse.
pub fn field_name<'a>(heading: &'a str, fields: &'a [Field]) -> &'a str {
    let lowercase = heading.to_lowercase();
    let mut alike = (fields.iter()).filter(|field| field.name.to_lowercase() == lowercase);
    match (alike.next(), alike.next()) {
        (Some(only), None) => &only.name,
        _ => heading,
    }
}

/// The fields of the payload type of the queue `$1`.
pub const FIELDS: &str = "
    select a.attname as name, f.typcategory = 'D' as is_date, f.typcategory = 'N' as is_number
    from pgaq.queues q
      join pg_catalog.pg_type t on q.payload_type = t.oid::regtype::text
      join pg_catalog.pg_attribute a on a.attrelid = t.typrelid and a.attnum > 0
      join pg_catalog.pg_type f on f.oid = a.atttypid
    where q.name = $1 and t.typtype = 'c'";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum DecimalMark {
    Point,
    Comma,
}

/// How the input spells dates and numbers.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Spelling {
    /// How to read 01/02/2024 into a date field of the queue's payload type
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// How to read 1.234 and 1,234 into a number field; the other mark then separates thousands
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
}

impl Spelling {
    /// Respells the text in `fields` so that every server reads it alike. A file with semicolons
    /// most likely comes from where a point separates thousands.
    pub fn settle(self, payload: Payload, fields: &[Field], semicolons: bool) -> Result<Payload> {
        let doubtful = || fields.iter().filter(|it| it.is_date || it.is_number);
        let Some(Ok(mut object)) =
            (doubtful().next()).map(|_| serde_json::from_str::<Map<_, _>>(&payload.json))
        else {
            return Ok(payload);
        };
        let line = payload.line;
        for Field { name, is_date, .. } in doubtful() {
            if let Some(Value::String(text)) = object.get_mut(name) {
                let settled = if *is_date {
                    self.date(text.trim())
                } else {
                    self.number(text.trim(), semicolons)
                };
                *text = settled
                    .map_err(|error| error.context(format!("line {line}: field \"{name}\"")))?;
            }
        }
        Ok(Payload {
            line,
            json: Value::Object(object).to_string(),
        })
    }

    fn date(self, text: &str) -> Result<String> {
        let (date, time) = text.split_at(text.find([' ', 'T']).unwrap_or(text.len()));
        let parts: Vec<&str> = date.split(['/', '.', '-']).collect();
        let [first, second, year] = parts[..] else {
            return Ok(text.to_owned());
        };
        if first.len() > 2 || !parts.iter().all(|part| is_digits(part)) {
            return Ok(text.to_owned());
        }
        ensure!(year.len() == 4, "\"{text}\" has no year of four digits");
        match self.date_order {
            Some(DateOrder::Dmy) => Ok(format!("{year}-{second:0>2}-{first:0>2}{time}")),
            Some(DateOrder::Mdy) => Ok(format!("{year}-{first:0>2}-{second:0>2}{time}")),
            None => bail!("\"{text}\" does not begin with its year. Pass --date-order dmy or mdy"),
        }
    }

    fn number(self, text: &str, semicolons: bool) -> Result<String> {
        let (mark, other) = match self.decimal {
            Some(DecimalMark::Point) => ('.', ','),
            Some(DecimalMark::Comma) => (',', '.'),
            None if text.contains(',')
                || (semicolons && text.contains('.') && ungrouped(text, '.').is_some()) =>
            {
                bail!("\"{text}\" can be read in two ways. Pass --decimal point or comma")
            }
            None => return Ok(text.to_owned()),
        };
        let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
        let whole = ungrouped(whole, other).unwrap_or_else(|| whole.to_owned());
        ensure!(
            !whole.contains(other) && !fraction.contains(other),
            "\"{text}\" does not have \"{mark}\" for its decimal mark"
        );
        Ok(whole + &fraction.replace(mark, "."))
    }
}

/// `text` without its separators, if they part it into thousands.
fn ungrouped(text: &str, separator: char) -> Option<String> {
    let groups: Vec<&str> = text.split([separator, ' ', '\u{a0}', '\u{202f}']).collect();
    let lead = groups[0].trim_start_matches(['-', '+']);
    let thousands = groups[1..]
        .iter()
        .all(|group| group.len() == 3 && is_digits(group));
    (thousands && lead.len() <= 3 && is_digits(lead) && !lead.starts_with('0'))
        .then(|| groups.concat())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
