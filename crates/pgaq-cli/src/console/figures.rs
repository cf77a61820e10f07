//! Numbers, times and long texts as a page shows them.

use std::fmt::{self, Display};

use jiff::Timestamp;

/// Digits in groups of three; an estimate begins with `≈`.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub value: i64,
    pub estimated: bool,
}

impl Count {
    pub fn exact(value: i64) -> Self {
        Self {
            value,
            estimated: false,
        }
    }

    /// "1 message", or "2 messages".
    pub fn of(self, noun: &str) -> String {
        format!("{self} {noun}{}", if self.value == 1 { "" } else { "s" })
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = self.value.unsigned_abs().to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        let about = if self.estimated && self.value != 0 {
            "≈"
        } else {
            ""
        };
        write!(
            f,
            "{about}{}{digits}",
            if self.value < 0 { "-" } else { "" }
        )
    }
}

/// A number in a few characters: 0.4, 12, 3.5k, 20M.
pub fn brief(value: f64) -> String {
    let (scaled, unit) = match value {
        999_500.0.. => (value / 1e6, "M"),
        999.5.. => (value / 1e3, "k"),
        _ => (value.max(0.0), ""),
    };
    let digits = format!("{scaled:.0$}", usize::from(scaled < 10.0));
    format!("{}{unit}", digits.trim_end_matches(".0"))
}

/// A length of time, given in seconds, in the one unit that suits it.
pub fn span(seconds: f64) -> String {
    match seconds.max(0.0) as u64 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// A time as PostgreSQL writes it in JSON, which may be one that no calendar has, such as `infinity`.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Moment(String);

impl Moment {
    /// Seconds since 1970.
    pub fn seconds(&self) -> Option<f64> {
        self.0
            .parse::<Timestamp>()
            .ok()
            .map(|at| at.as_duration().as_secs_f64())
    }

    /// "3 min ago", or "in 2 h".
    pub fn relative(&self) -> String {
        match self.seconds().map(|at| now() - at) {
            Some(-1.0..1.0) => "now".to_owned(),
            Some(ago @ 1.0..) => format!("{} ago", span(ago)),
            Some(ago) => format!("in {}", span(-ago)),
            None => self.0.clone(),
        }
    }

    /// The time, and how far off it is.
    pub fn in_full(&self) -> String {
        format!("{self} ({})", self.relative())
    }
}

impl Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.parse::<Timestamp>() {
            Ok(at) => write!(f, "{}", at.strftime("%F %T UTC")),
            Err(_) => f.write_str(&self.0),
        }
    }
}

/// Seconds since 1970.
pub fn now() -> f64 {
    Timestamp::now().as_duration().as_secs_f64()
}

pub fn time_of_day() -> String {
    Timestamp::now().strftime("%T UTC").to_string()
}

/// At most `length` characters, the last of them `…` if some were left out.
pub fn clip(text: &str, length: usize) -> String {
    match text.chars().nth(length) {
        Some(_) => text.chars().take(length - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_keep_every_digit() {
        let shown = [0, 999, 1000, 123_456, i64::MAX].map(|value| Count::exact(value).to_string());
        assert_eq!(
            shown,
            ["0", "999", "1,000", "123,456", "9,223,372,036,854,775,807"]
        );
    }

    #[test]
    fn brief_numbers_round_into_the_next_unit() {
        let shown = [-1.0, 0.44, 9.99, 100.0, 999.6, 3540.0, 999_999.0].map(brief);
        assert_eq!(shown, ["0", "0.4", "10", "100", "1k", "3.5k", "1M"]);
    }
}
