//! Line charts, drawn as SVG. A time in which nobody watched is a gap, and not a zero.

use std::fmt::Write;

use anyhow::Result;
use askama::Template;

use super::database::Database;
use super::figures::{brief, now, span};
use super::history::{KEPT, Point, Subject};
use super::link::Link;
use super::trends::{self, Span};

/// The size of the drawing, which the page stretches.
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 100.0;
const STEPS: u32 = 240;
/// Readings that are more seconds apart than this had an outage between them.
const LONGEST_GAP: f64 = 45.0;

const SPANS: [(&str, Option<Span>); 4] = [
    ("Now", None),
    ("Hour", Some(Span::Hour)),
    ("Day", Some(Span::Day)),
    ("Week", Some(Span::Week)),
];

#[derive(Template)]
#[template(path = "parts/charts.html")]
pub struct Charts {
    tabs: Vec<(&'static str, Link, bool)>,
    charts: [Chart; 4],
    since: String,
    is_blank: bool,
}

struct Chart {
    title: &'static str,
    lines: Vec<Line>,
    top: String,
    middle: String,
}

struct Line {
    name: &'static str,
    latest: String,
    stroke: String,
    area: String,
}

type Measure = (&'static str, fn(&Point) -> f64);

impl Charts {
    /// The charts of a subject on a page, summed over some databases.
    pub async fn load(
        databases: &[&Database],
        subject: &Subject,
        wanted: Option<Span>,
        page: &Link,
    ) -> Result<Self> {
        let mut series = Vec::new();
        for database in databases {
            series.push(match wanted {
                Some(span) => trends::load(database, subject, span).await?,
                None => database.history().points(subject),
            });
        }
        let end = now();
        let window = wanted.map_or_else(|| window_for(&series, end), |span| span.seconds().0);
        let sample = |step: u32| {
            let at = end - window * f64::from(STEPS - step) / f64::from(STEPS);
            let points = series.iter().filter_map(|points| match wanted {
                Some(span) => within(points, at, span.seconds().1),
                None => between(points, at),
            });
            points.reduce(Point::plus)
        };
        let samples: Vec<_> = (0..=STEPS).map(sample).collect();
        let tab = |(name, span): (&'static str, Option<Span>)| {
            let link = (page.clone()).maybe("span", span.map(|_| name.to_lowercase()));
            (name, link, span == wanted)
        };
        Ok(Self {
            tabs: SPANS.map(tab).into(),
            charts: Chart::all(&samples),
            since: span(window),
            is_blank: wanted.is_some() && samples.iter().all(Option::is_none),
        })
    }
}

impl Chart {
    fn all(samples: &[Option<Point>]) -> [Self; 4] {
        let chart = |title, measures: &[Measure], show| Self::new(title, measures, show, samples);
        let rates: [Measure; 2] = [("in", |it| it.inflow), ("out", |it| it.outflow)];
        [
            chart("Messages a second", &rates, brief as fn(f64) -> String),
            chart(
                "Failures a minute",
                &[("failed", |it| it.failures * 60.0)],
                brief,
            ),
            chart("Backlog", &[("pending", |it| it.depth)], brief),
            chart(
                "Time waited",
                &[("longest", |it| it.waited)],
                length_of_time,
            ),
        ]
    }

    fn new(
        title: &'static str,
        measures: &[Measure],
        show: fn(f64) -> String,
        samples: &[Option<Point>],
    ) -> Self {
        let values = (measures.iter()).flat_map(|(_, of)| samples.iter().flatten().map(of));
        let top = round_up(values.fold(2.0, f64::max));
        let line = |&(name, of): &Measure| {
            let heights: Vec<_> = (samples.iter().enumerate())
                .map(|(n, sample)| (n, sample.map(|it| HEIGHT * (1.0 - of(&it) / top))))
                .collect();
            let (stroke, area) = paths(&heights);
            let latest = samples.iter().flatten().next_back();
            Line {
                name,
                latest: latest.map_or_else(|| "–".to_owned(), |it| show(of(it))),
                stroke,
                area,
            }
        };
        Self {
            title,
            lines: measures.iter().map(line).collect(),
            top: show(top),
            middle: show(top / 2.0),
        }
    }
}

/// Unlike [`span`], it keeps a decimal, since the marks of a scale must add up.
fn length_of_time(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{} s", brief(seconds)),
        ..7200.0 => format!("{} min", brief(seconds / 60.0)),
        _ => format!("{} h", brief(seconds / 3600.0)),
    }
}

/// The line through each unbroken run of heights, and the area below it.
fn paths(heights: &[(usize, Option<f64>)]) -> (String, String) {
    let x = |step: usize| WIDTH * step as f64 / f64::from(STEPS);
    let (mut stroke, mut area) = (String::new(), String::new());
    for run in heights.split(|(_, y)| y.is_none()) {
        let Some((first, _)) = run.first() else {
            continue;
        };
        let corners: Vec<_> = (run.iter())
            .filter_map(|(step, y)| Some(format!("{:.1},{:.1}", x(*step), (*y)?)))
            .collect();
        let corners = corners.join(" ");
        // The `h0` makes a dot of a run of one.
        _ = write!(stroke, "M{corners}h0");
        _ = write!(area, "M{:.1},{HEIGHT} {corners}V{HEIGHT}z", x(*first));
    }
    (stroke, area)
}

/// A daemon that has just started shows the little that it has, and not a blank quarter of an hour.
fn window_for(series: &[Vec<Point>], end: f64) -> f64 {
    let starts = series.iter().filter_map(|points| points.first());
    let age = end - starts.map(|point| point.at).fold(end, f64::min);
    let mut windows = [30.0, 60.0, 120.0, 300.0].into_iter();
    windows.find(|window| age < window * 1.5).unwrap_or(KEPT)
}

/// The stored point whose step holds this time.
fn within(points: &[Point], at: f64, step: f64) -> Option<Point> {
    let later = points.partition_point(|point| point.at <= at);
    Some(points[later.checked_sub(1)?]).filter(|point| at < point.at + step)
}

/// The series at a time between two of its readings.
fn between(points: &[Point], at: f64) -> Option<Point> {
    let a = within(points, at, LONGEST_GAP)?;
    let Some(b) = points.get(points.partition_point(|point| point.at <= at)) else {
        return Some(a);
    };
    let mix = |from: f64, to: f64| from + (to - from) * (at - a.at) / (b.at - a.at);
    (b.at - a.at < LONGEST_GAP).then(|| Point {
        at,
        inflow: mix(a.inflow, b.inflow),
        outflow: mix(a.outflow, b.outflow),
        failures: mix(a.failures, b.failures),
        depth: mix(a.depth, b.depth),
        waited: mix(a.waited, b.waited),
    })
}

/// The next round number with a round half.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 4.0, 6.0, 8.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|top| *top >= value)
        .unwrap_or(power * 10.0)
}
