//! Rate and disk over time, as SVG.

use std::fmt::Write;

use crate::report::short;

const COLOURS: [&str; 4] = ["#1a5fb4", "#c2571a", "#1a7f5a", "#813d9c"];
/// The size of each of the two plots.
const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 220.0;

pub struct Series {
    pub name: &'static str,
    pub minutes: Vec<Minute>,
}

pub struct Minute {
    pub rate: f64,
    pub megabytes: f64,
}

pub fn draw(all: &[Series]) -> String {
    let values = |of: fn(&Minute) -> f64| all.iter().flat_map(|it| &it.minutes).map(of);
    let powers = |round: fn(f64) -> f64, rate: f64| round(rate.log10()) as i32;
    let low = powers(f64::floor, values(|it| it.rate).fold(f64::MAX, f64::min));
    let high = powers(f64::ceil, values(|it| it.rate).fold(1.0, f64::max));
    let rates: Vec<_> = (low..=high).map(|power| 10f64.powi(power)).collect();
    let least = (values(|it| it.megabytes).fold(0.0, f64::min) / 100.0).floor() as i32;
    let most = (values(|it| it.megabytes).fold(1.0, f64::max) / 100.0).ceil() as i32;
    let sizes: Vec<_> = (least..=most)
        .map(|hundreds| f64::from(hundreds * 100))
        .collect();

    let rate = plot(
        all,
        "Messages a second while at work (logarithmic)",
        &rates,
        f64::log10,
        |it| it.rate,
    );
    let disk = plot(
        all,
        "Growth on disk, in MB",
        &sizes,
        |size| size,
        |it| it.megabytes,
    );
    let mut legend = String::new();
    for ((series, colour), x) in all.iter().zip(COLOURS).zip((240..).step_by(120)) {
        let name = series.name;
        _ = writeln!(
            legend,
            r#"<path d="M{x} 306h20" stroke="{colour}" stroke-width="3"/><text x="{}" y="310">{name}</text>"#,
            x + 26
        );
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 930 325" font-family="sans-serif" font-size="12">
<rect width="930" height="325" fill="#fff"/>
<g transform="translate(80,40)">{rate}</g>
<g transform="translate(540,40)">{disk}</g>
{legend}</svg>
"##
    )
}

/// One measure of every series. The `ticks` rise, and are spaced by `scale`.
fn plot(
    all: &[Series],
    title: &str,
    ticks: &[f64],
    scale: fn(f64) -> f64,
    of: fn(&Minute) -> f64,
) -> String {
    let (bottom, top) = (scale(ticks[0]), scale(ticks[ticks.len() - 1]));
    let y = |value: f64| HEIGHT * (top - scale(value)) / (top - bottom);
    let minutes = all[0].minutes.len();
    let x = |minute: usize| WIDTH * minute as f64 / minutes as f64;

    let mut svg = format!("\n<text y=\"-16\" font-weight=\"bold\">{title}</text>\n");
    for &tick in ticks {
        let (y, label) = (
            y(tick),
            if tick < 100.0 {
                tick.to_string()
            } else {
                short(tick)
            },
        );
        _ = writeln!(
            svg,
            r##"<path d="M0 {y:.1}h{WIDTH}" stroke="#ddd"/><text x="-8" y="{:.1}" text-anchor="end">{label}</text>"##,
            y + 4.0
        );
    }
    for minute in (0..=minutes).step_by(10) {
        _ = writeln!(
            svg,
            r#"<text x="{:.1}" y="{}" text-anchor="middle">{minute} min</text>"#,
            x(minute),
            HEIGHT + 18.0
        );
    }
    for (series, colour) in all.iter().zip(COLOURS) {
        let points: Vec<_> = (series.minutes.iter().zip(1..))
            .map(|(it, minute)| format!("{:.1},{:.1}", x(minute), y(of(it))))
            .collect();
        _ = writeln!(
            svg,
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
            points.join(" ")
        );
    }
    svg
}
