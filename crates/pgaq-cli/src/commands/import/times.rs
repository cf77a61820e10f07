//! Times as Oracle's tools write them.

use std::cell::Cell;

use anyhow::{Result, bail};
use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

/// Oracle's default formats, and the usual settings that cannot be misread. Two digits come before
/// four, which would take 26 for the year 26.
const FORMATS: [&str; 10] = [
    "%d-%b-%y %I.%M.%S%.f %p",
    "%d-%b-%y %H.%M.%S%.f",
    "%d-%b-%y %H:%M:%S%.f",
    "%d-%b-%y %I:%M:%S%.f %p",
    "%d-%b-%Y %I.%M.%S%.f %p",
    "%d-%b-%Y %H.%M.%S%.f",
    "%d-%b-%Y %H:%M:%S%.f",
    "%d-%b-%Y %I:%M:%S%.f %p",
    "%d.%m.%y %H:%M:%S%.f",
    "%d.%m.%Y %H:%M:%S%.f",
];

pub struct Times {
    zone: TimeZone,
    is_zone_given: bool,
    format: Option<String>,
    has_used_zone: Cell<bool>,
}

impl Times {
    pub fn new(zone: Option<TimeZone>, format: Option<String>) -> Self {
        Self {
            is_zone_given: zone.is_some(),
            zone: zone.unwrap_or_else(TimeZone::system),
            format,
            has_used_zone: Cell::new(false),
        }
    }

    /// The machine's zone, if some time was read in it.
    pub fn assumed_zone(&self) -> Option<&str> {
        let name = self.zone.iana_name().unwrap_or("this machine's zone");
        (self.has_used_zone.get() && !self.is_zone_given).then_some(name)
    }

    pub fn moment(&self, text: &str) -> Result<Timestamp> {
        let in_given_format = || Timestamp::strptime(self.format.as_ref()?, text).ok();
        if let Some(moment) = text.parse().ok().or_else(in_given_format) {
            return Ok(moment);
        }
        let named = text.rsplit_once(' ').and_then(|(clock, zone)| {
            let offset = || strtime::parse("%:z", zone).ok()?.offset();
            let zone = (offset().map(TimeZone::fixed)).or_else(|| TimeZone::get(zone).ok())?;
            Some((clock, zone))
        });
        self.has_used_zone
            .set(self.has_used_zone.get() || named.is_none());
        let (clock, zone) = named.unwrap_or((text, self.zone.clone()));
        Ok(zone.to_timestamp(self.clock(clock)?)?)
    }

    /// A date and a time of day, with no zone.
    pub fn clock(&self, text: &str) -> Result<DateTime> {
        // A date alone is what Oracle shows by default, and it hides the time of day.
        let iso = || text.parse().ok().filter(|_| text.contains(':'));
        let given = self.format.as_ref().and_then(|it| in_format(it, text));
        let usual = || {
            FORMATS
                .iter()
                .find_map(|it| in_format(it, &text.replace(',', ".")))
        };
        match given.or_else(iso).or_else(usual) {
            Some(clock) => Ok(clock),
            None => bail!(
                "\"{text}\" has no time of day, or is in no known format. Export it with \
                 NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS', or pass --time-format"
            ),
        }
    }
}

fn in_format(format: &str, text: &str) -> Option<DateTime> {
    let clock = DateTime::strptime(format, text).ok()?;
    match clock.year() {
        // Two digits were given where the format has four.
        ..100 if !text.contains(&format!("{:04}", clock.year())) => None,
        // Oracle's RR takes 50 for 1950.
        2050.. if format.contains("%y") => clock.checked_sub(100.years()).ok(),
        _ => Some(clock),
    }
}
