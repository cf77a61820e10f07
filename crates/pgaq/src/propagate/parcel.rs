use std::collections::{BTreeSet, HashMap};
use std::error::Error as StdError;

use bytes::BytesMut;
use jiff::Timestamp;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Row};

use super::narrow::refusal;
use super::route::Route;
use crate::Result;
use crate::encoding::escape;

const ACCEPT: &str = "select taken, rejected, reasons from pgaq_gate.accept_parcel(
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)";

/// The columns with a text for each message, which a message that cannot be sent travels without.
const TEXTS: [&str; 4] = ["payloads", "correlations", "headers", "keys"];
/// The columns with one text for the whole parcel.
const NAMES: [&str; 2] = ["source", "shape"];

/// Values to send in place of some columns, by their names.
type StandIns<'a> = HashMap<&'static str, Box<dyn ToSql + Send + Sync + 'a>>;

/// One row of `pgaq_gate.read_route`: messages as columns, which pass through here undecoded.
pub(super) struct Parcel {
    row: Row,
    pub ids: Vec<i64>,
    /// It was full, and another may follow it in the same batch.
    pub more: bool,
}

/// What the destination has done with the messages of a batch so far.
#[derive(Debug, Default)]
pub(super) struct Manifest {
    pub ids: Vec<i64>,
    pub stamps: Vec<Timestamp>,
    pub bytes: i64,
    pub rejected: Vec<i64>,
    pub reasons: Vec<String>,
    /// The destination is a ring, and had no room for the rest.
    pub full: bool,
}

impl Parcel {
    /// `None` if the row's columns are null: there was nothing to read.
    pub fn new(row: Row) -> Option<Self> {
        let ids = row.get::<_, Option<_>>("ids")?;
        let more = row.get("more");
        Some(Self { row, ids, more })
    }

    /// Where its rows lie at the source, which spares a search for them.
    pub fn places(&self) -> Option<Undecoded<'_>> {
        self.row.get("places")
    }

    /// Enqueues the messages in the open transaction of a destination, whose encoding may be
    /// [narrow](super::narrow).
    pub async fn deliver(
        &self,
        to: &Client,
        narrow: bool,
        route: &Route,
        manifest: &mut Manifest,
    ) -> Result<()> {
        let stand_ins = match narrow {
            true => self.stand_ins(to).await?,
            false => StandIns::new(),
        };
        let columns = self.row.columns().iter().enumerate();
        let cargo: Vec<(Option<Undecoded>, _)> = columns
            .skip_while(|(_, column)| column.name() != "ids")
            .map(|(index, column)| (self.row.get(index), column))
            .collect();
        let mut arguments: Vec<(&(dyn ToSql + Sync), _)> = vec![
            (&route.to_queue, Type::TEXT),
            (&route.to_consumer, Type::TEXT),
        ];
        for (value, column) in &cargo {
            let stand_in = stand_ins.get(column.name()).map(|boxed| &**boxed as _);
            arguments.push((stand_in.unwrap_or(value), column.type_().clone()));
        }
        let answer = to.query_typed_one(ACCEPT, &arguments).await?;

        let taken = answer.get::<_, i32>("taken") as usize;
        let stamps: Vec<Timestamp> = self.row.get("stamps");
        let sizes: Vec<i32> = self.row.get("sizes");
        manifest.full = taken < self.ids.len();
        manifest.ids.extend(&self.ids[..taken]);
        manifest.stamps.extend(&stamps[..taken]);
        manifest.bytes += sizes[..taken].iter().copied().map(i64::from).sum::<i64>();
        (manifest.rejected).append(&mut answer.get("rejected"));
        (manifest.reasons).append(&mut answer.get("reasons"));
        Ok(())
    }

    /// One character that the destination lacks would have it refuse the whole parcel. So each
    /// message with such a character travels empty, with a fault, and is rejected like any other.
    async fn stand_ins(&self, to: &Client) -> Result<StandIns<'_>> {
        let mut stand_ins = StandIns::new();
        for name in NAMES {
            let text: &str = self.row.get(name);
            if refusal(to, text).await?.is_some() {
                stand_ins.insert(name, Box::new(escape(text)));
            }
        }

        // Usually everything fits, and one question shows that.
        let mut texts = TEXTS.map(|name| self.elements::<Undecoded>(name));
        let mut faults = self.elements::<String>("faults");
        let fault_texts = faults.iter().flatten().map(String::as_bytes);
        let every_text = texts.iter().flatten().flatten().map(|text| text.0);
        let characters = beyond_ascii(every_text.chain(fault_texts));
        if refusal(to, &characters).await?.is_none() {
            return Ok(stand_ins);
        }

        for (index, fault) in faults.iter_mut().enumerate() {
            let own = texts.iter().filter_map(|column| column[index].as_ref());
            let characters = beyond_ascii(own.map(|text| text.0));
            if let Some(objection) = refusal(to, &characters).await? {
                texts.iter_mut().for_each(|column| column[index] = None);
                fault.get_or_insert(format!("the destination cannot store it: {objection}"));
            }
            // A transformation's error may quote the very character.
            if let Some(text) = fault
                && refusal(to, text).await?.is_some()
            {
                *text = escape(text);
            }
        }
        for (name, column) in TEXTS.into_iter().zip(texts) {
            stand_ins.insert(name, Box::new(column));
        }
        stand_ins.insert("faults", Box::new(faults));
        Ok(stand_ins)
    }

    /// A column's value for each message. A null column stands for one of nulls.
    fn elements<'a, T: FromSql<'a>>(&'a self, column: &str) -> Vec<Option<T>> {
        let mut elements: Vec<_> = self.row.get::<_, Option<_>>(column).unwrap_or_default();
        elements.resize_with(self.ids.len(), || None);
        elements
    }
}

/// Each character of these texts that is not ASCII, once. The binary form of `text` is its UTF-8,
/// and so is that of `jsonb`, after a first byte of 1.
fn beyond_ascii<'a>(texts: impl Iterator<Item = &'a [u8]>) -> String {
    let mut characters = BTreeSet::new();
    for text in texts.filter(|text| !text.is_ascii()) {
        characters.extend(
            String::from_utf8_lossy(text)
                .chars()
                .filter(|it| !it.is_ascii()),
        );
    }
    characters.into_iter().collect()
}

/// A value of a built-in type in its binary form, which every server reads alike.
#[derive(Debug)]
pub(super) struct Undecoded<'a>(&'a [u8]);

type BoxError = Box<dyn StdError + Sync + Send>;

impl<'a> FromSql<'a> for Undecoded<'a> {
    fn from_sql(_: &Type, raw: &'a [u8]) -> Result<Self, BoxError> {
        Ok(Self(raw))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl ToSql for Undecoded<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, BoxError> {
        out.extend_from_slice(self.0);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
