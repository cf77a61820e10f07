//! A payload as a person can read it, and as a file.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::ser::PrettyFormatter;

use super::Wanted;
use crate::console::app::State;
use crate::console::database::Database;
use crate::console::figures::{Count, clip};
use crate::console::problem::{Params, Problem};

/// Characters of a payload that its page shows, and that a list shows.
const LONGEST: usize = 200_000;
const LONGEST_PREVIEW: usize = 200;
/// A larger payload is only fetched in part, and so cannot be indented.
const MOST_FETCHED: usize = 4 << 20;

// JSON comes as text, so that no number in it is ever rounded.
const PAYLOAD: &str = "
    select case when $4::int is null then json else left(json, $4) end as json,
      encode(case when $4::int is null then bytes else substr(bytes, 1, $4) end, 'hex') as hex,
      coalesce(octet_length(json), length(bytes), 0) as size
    from (select (message).payload::text as json, (message).bytes from pgaq.search_messages($1, id => $2, after => $3::numeric - 1)
      where delivery_state is not null limit 1 offset 0) m";

#[derive(Deserialize)]
struct Payload {
    json: Option<String>,
    hex: Option<String>,
    size: i64,
}

pub struct Content {
    pub text: String,
    pub form: &'static str,
    pub size: String,
    /// How many characters are shown, if that is not all.
    pub cut_at: Option<Count>,
}

impl Content {
    pub async fn load(database: &Database, wanted: &Wanted) -> Result<Option<Self>, Problem> {
        let Some(payload) = fetch(database, wanted, Some(MOST_FETCHED)).await? else {
            return Ok(None);
        };
        let (text, form) = match (payload.json, payload.hex) {
            (Some(json), _) => (indented(&json).unwrap_or(json), "JSON"),
            (None, hex) => legible(&hex.unwrap_or_default()),
        };
        let is_cut = text.chars().nth(LONGEST).is_some();
        Ok(Some(Self {
            text: clip(&text, LONGEST),
            form,
            size: Count::exact(payload.size).of("byte"),
            cut_at: is_cut.then_some(Count::exact(LONGEST as i64)),
        }))
    }
}

/// The whole payload, as it is stored.
pub async fn download(app: State, Params(wanted): Params<Wanted>) -> Result<Response, Problem> {
    let database = app.database(wanted.db.as_deref())?;
    let payload = (fetch(database, &wanted, None).await?).ok_or_else(|| wanted.gone())?;
    let (bytes, extension) = match payload.json {
        Some(json) => (json.into_bytes(), "json"),
        None => (decoded(&payload.hex.unwrap_or_default()), "bin"),
    };
    let file = format!("attachment; filename=\"message-{}.{extension}\"", wanted.id);
    let kind = "application/octet-stream".to_owned();
    Ok(([(CONTENT_TYPE, kind), (CONTENT_DISPOSITION, file)], bytes).into_response())
}

/// The start of a payload, on one line.
pub fn preview(json: Option<&str>, hex: Option<&str>) -> String {
    let text = json.map_or_else(|| legible(hex.unwrap_or_default()).0, String::from);
    clip(&text, LONGEST_PREVIEW)
}

async fn fetch(
    database: &Database,
    wanted: &Wanted,
    most: Option<usize>,
) -> Result<Option<Payload>, Problem> {
    let parameters = [&wanted.names()[..], &[most.into()]].concat();
    Ok(database.select(PAYLOAD, &parameters).await?.pop())
}

/// `None` for JSON that is cut off or nested too deeply. Numbers keep their digits.
pub fn indented(json: &str) -> Option<String> {
    let value: serde_json::Value = serde_json::from_str(json).ok()?;
    let mut text = Vec::new();
    let formatter = PrettyFormatter::with_indent(b"    ");
    let mut serializer = serde_json::Serializer::with_formatter(&mut text, formatter);
    value.serialize(&mut serializer).ok()?;
    String::from_utf8(text).ok()
}

/// Bytes as the text that they are, or else in groups of hexadecimal digits; and which it is.
fn legible(hex: &str) -> (String, &'static str) {
    let bytes = decoded(hex);
    // Only the start may have been fetched, and that may end within a character.
    let text = match str::from_utf8(&bytes) {
        Err(error) if error.error_len().is_none() && bytes.len() > LONGEST_PREVIEW => {
            str::from_utf8(&bytes[..error.valid_up_to()]).ok()
        }
        text => text.ok(),
    };
    match text.filter(|text| text.chars().all(|c| !c.is_control() || c.is_whitespace())) {
        Some(text) => (text.to_owned(), "bytes, as UTF-8 text"),
        None => {
            let groups: Vec<_> = bytes.chunks(4).take(LONGEST).map(hex::encode).collect();
            (groups.join(" "), "bytes, in hexadecimal")
        }
    }
}

fn decoded(hex: &str) -> Vec<u8> {
    hex::decode(hex).expect("the server wrote it")
}
