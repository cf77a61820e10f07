//! Deliveries by state.

use serde::Deserialize;

use super::figures::{Count, span};

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Counts {
    pub ready: i64,
    pub waiting: i64,
    pub in_flight: i64,
    pub dead: i64,
    pub processed: i64,
    /// The age in seconds of the oldest ready message.
    #[serde(deserialize_with = "any_number")]
    pub oldest: Option<f64>,
    pub estimated: bool,
    /// The failed attempts at those that are pending. Release 0.1.0 does not count them.
    #[serde(default)]
    pub failures: i64,
}

impl Counts {
    /// The deliveries that are still to be processed.
    pub fn depth(&self) -> i64 {
        self.ready + self.waiting + self.in_flight
    }

    /// One of these counts, marked if it is an estimate.
    pub fn show(&self, value: impl std::borrow::Borrow<i64>) -> Count {
        Count {
            value: *value.borrow(),
            estimated: self.estimated,
        }
    }

    pub fn age(&self) -> String {
        self.oldest.map_or_else(|| "–".to_owned(), span)
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            ready: a.ready + b.ready,
            waiting: a.waiting + b.waiting,
            in_flight: a.in_flight + b.in_flight,
            dead: a.dead + b.dead,
            processed: a.processed + b.processed,
            oldest: a.oldest.into_iter().chain(b.oldest).reduce(f64::max),
            estimated: a.estimated || b.estimated,
            failures: a.failures + b.failures,
        })
    }
}

/// In a flattened struct, serde_json's arbitrary precision hands a fraction over as a map.
fn any_number<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    Ok(serde_json::Value::deserialize(from)?.as_f64())
}
