//! When a schedule's ticks fall.

use croner::Cron;
use croner::errors::CronError;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// A tick that is later than this counts as missed.
const GRACE: SignedDuration = SignedDuration::from_mins(1);
/// The most ticks of one schedule that a step makes up.
const ROUND: usize = 1000;

/// The ticks to enqueue, the time up to which that settles the schedule, and the tick after it.
#[derive(Debug, Default)]
pub(super) struct Plan {
    pub ticks: Vec<Timestamp>,
    pub until: Timestamp,
    pub next: Timestamp,
}

/// A cron expression in a time zone.
#[derive(Debug)]
pub struct Calendar {
    cron: Cron,
    zone: TimeZone,
}

impl Calendar {
    /// Reads an expression and the name of a zone; the error is a sentence for the user.
    pub fn new(cron: &str, time_zone: &str) -> Result<Self, String> {
        Ok(Self {
            cron: (as_croner_spells_it(cron).parse())
                .map_err(|e| format!("\"{cron}\" is not a cron expression: {e}"))?,
            zone: TimeZone::get(time_zone).map_err(|error| error.to_string())?,
        })
    }

    /// The ticks after a time, in order.
    pub fn ticks_after(&self, time: Timestamp) -> impl Iterator<Item = Timestamp> + '_ {
        std::iter::successors(self.next(time).ok(), |tick| self.next(*tick).ok())
    }

    fn next(&self, after: Timestamp) -> Result<Timestamp, Never> {
        let start = whole_second(after).to_zoned(self.zone.clone());
        Ok(self.cron.find_next_occurrence(&start, false)?.timestamp())
    }

    pub(super) fn plan(
        &self,
        missed: &str,
        done_until: Timestamp,
        now: Timestamp,
    ) -> Result<Plan, Never> {
        let from = match missed {
            "all" => done_until,
            _ => done_until.max(now - GRACE),
        };
        let due = self.ticks_after(from).take_while(|tick| *tick <= now);
        let mut ticks: Vec<_> = due.take(ROUND).collect();
        let until = ticks.get(ROUND - 1).copied().unwrap_or(now.max(done_until));
        if ticks.is_empty() && missed == "once" {
            ticks.extend(self.last_between(done_until, from));
        }
        let next = self.next(until)?;
        Ok(Plan { ticks, until, next })
    }

    /// The last tick in `(after, until]`. Halving needs only forward searches, so it agrees with
    /// them about the hour in which clocks change.
    fn last_between(&self, after: Timestamp, mut until: Timestamp) -> Option<Timestamp> {
        let within = |after, until| self.next(after).ok().filter(|tick| *tick <= until);
        let mut last = within(after, until)?;
        while within(last, until).is_some() {
            let middle = last + until.duration_since(last) / 2;
            match within(middle, until) {
                Some(later) => last = later,
                None => until = middle,
            }
        }
        Some(last)
    }
}

/// Rewrites what the parser would refuse or misread. It takes `sun` at the end of a range for day 7,
/// which suits `fri-sun` but makes `sun-sun` the whole week.
fn as_croner_spells_it(cron: &str) -> String {
    let cron = cron.trim().to_lowercase();
    if cron == "@midnight" {
        return "@daily".to_owned();
    }
    let Some((earlier_fields, weekdays)) = cron.rsplit_once(char::is_whitespace) else {
        return cron;
    };
    let weekdays = weekdays.split(',').map(|item| {
        let range = item.split_once('/').map_or(item, |(range, _step)| range);
        match range {
            "sun-sun" | "0-sun" | "00-sun" => "sun",
            _ => item,
        }
    });
    format!("{earlier_fields} {}", Vec::from_iter(weekdays).join(","))
}

fn whole_second(time: Timestamp) -> Timestamp {
    time - SignedDuration::from_nanos(time.subsec_nanosecond().into())
}

#[derive(Debug, thiserror::Error)]
#[error("the cron expression matches no future time")]
pub(super) struct Never(#[from] CronError);

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> Timestamp {
        format!("{time}Z").parse().unwrap()
    }

    fn berlin(cron: &str, after: &str, count: usize) -> Vec<String> {
        let calendar = Calendar::new(cron, "Europe/Berlin").unwrap();
        let ticks = calendar.ticks_after(at(after)).take(count);
        let local = |tick: Timestamp| {
            tick.to_zoned(calendar.zone.clone())
                .strftime("%d %H:%M%:z")
                .to_string()
        };
        ticks.map(local).collect()
    }

    #[test]
    fn a_fixed_time_that_the_clocks_skip_runs_right_after_the_gap() {
        let ticks = berlin("30 2 * * *", "2026-03-28T12:00", 2);
        assert_eq!(ticks, ["29 03:00+02:00", "30 02:30+02:00"]);
    }

    #[test]
    fn a_fixed_time_that_comes_twice_runs_once_wherever_the_daemon_starts() {
        let ticks = berlin("30 2 * * *", "2026-10-24T12:00", 2);
        assert_eq!(ticks, ["25 02:30+02:00", "26 02:30+01:00"]);
        for restart in ["2026-10-25T00:45", "2026-10-25T01:00", "2026-10-25T01:15"] {
            assert_eq!(berlin("30 2 * * *", restart, 1), ["26 02:30+01:00"]);
        }
    }

    #[test]
    fn an_interval_follows_real_time_through_both_changes() {
        let spring = berlin("30 * * * *", "2026-03-29T00:00", 2);
        assert_eq!(spring, ["29 01:30+01:00", "29 03:30+02:00"]);
        let autumn = berlin("30 * * * *", "2026-10-25T00:00", 3);
        assert_eq!(
            autumn,
            ["25 02:30+02:00", "25 02:30+01:00", "25 03:30+01:00"]
        );
    }

    #[test]
    fn a_list_of_times_counts_as_an_interval() {
        let spring = berlin("30 2,14 * * *", "2026-03-29T00:00", 1);
        assert_eq!(spring, ["29 14:30+02:00"]);
        let autumn = berlin("30 2,14 * * *", "2026-10-25T00:00", 2);
        assert_eq!(autumn, ["25 02:30+02:00", "25 02:30+01:00"]);
    }

    #[test]
    fn sunday_may_stand_at_either_end_of_a_range() {
        // The 4th is a Sunday.
        let days = |weekdays| berlin(&format!("0 0 * * {weekdays}"), "2026-01-01T12:00", 3);
        let midnights = |days: [u8; 3]| days.map(|day| format!("{day:02} 00:00+01:00"));
        for sundays in ["sun-sun", "SUN-SUN/2", "0-sun", "sun-0", "7-sun", "7-7"] {
            assert_eq!(days(sundays), midnights([4, 11, 18]), "{sundays}");
        }
        assert_eq!(days("sat-sun"), midnights([3, 4, 10]));
        assert_eq!(days("mon,sun-sun"), midnights([4, 5, 11]));
        assert_eq!(days("0-7"), midnights([2, 3, 4]));
    }

    #[test]
    fn midnight_is_daily() {
        let ticks = berlin("@midnight", "2026-01-01T12:00", 2);
        assert_eq!(ticks, ["02 00:00+01:00", "03 00:00+01:00"]);
    }

    fn plan(cron: &str, missed: &str, done_until: &str, now: &str) -> Plan {
        let calendar = Calendar::new(cron, "UTC").unwrap();
        calendar.plan(missed, at(done_until), at(now)).unwrap()
    }

    #[test]
    fn missed_ticks_follow_the_schedules_rule() {
        let ticks = |missed, now| plan("0 * * * *", missed, "2026-01-01T00:00", now).ticks;
        let hours = ["2026-01-01T01:00", "2026-01-01T02:00", "2026-01-01T03:00"].map(at);
        assert_eq!(ticks("all", "2026-01-01T03:30:00.5"), hours);
        assert_eq!(ticks("once", "2026-01-01T03:30:00.5"), hours[2..]);
        assert_eq!(ticks("skip", "2026-01-01T03:30:00.5"), []);
        for missed in ["once", "skip"] {
            assert_eq!(ticks(missed, "2026-01-01T03:00:59"), hours[2..]);
        }
    }

    #[test]
    fn a_long_outage_costs_a_bounded_step() {
        let (then, now) = ("1990-01-01T00:00", "2026-01-01T12:00");
        let once = plan("* * 3 * * *", "once", then, now);
        assert_eq!(once.ticks, [at("2026-01-01T03:59:59")]);
        let all = plan("* * * * *", "all", then, now);
        assert_eq!((all.ticks.len(), all.next), (ROUND, at("1990-01-01T16:41")));
    }

    #[test]
    fn a_clock_that_was_set_back_repeats_no_tick() {
        let plan = plan("* * * * *", "once", "2026-01-01T12:00", "2026-01-01T11:30");
        assert_eq!((plan.ticks, plan.next), (vec![], at("2026-01-01T12:01")));
    }
}
