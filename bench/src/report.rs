//! What was measured, as a table and as a chart.

use std::fmt::Write;

use crate::timeline::{self, Series};

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
    pub timeline: Vec<Series>,
}

/// One figure of pgaq's.
pub struct Row {
    work: String,
    unit: &'static str,
    ours: f64,
    peer: Option<(String, f64)>,
    floor: Option<f64>,
    target: Option<Target>,
}

/// A bound on the ratio to the peer or, where there is none, on the figure itself.
#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Row {
    pub fn new(work: impl Into<String>, ours: f64, unit: &'static str) -> Self {
        Self {
            work: work.into(),
            unit,
            ours,
            peer: None,
            floor: None,
            target: None,
        }
    }

    pub fn beside(mut self, peer: impl Into<String>, figure: f64) -> Self {
        self.peer = Some((peer.into(), figure));
        self
    }

    /// What plain statements on a bare table reach.
    pub fn floor(mut self, figure: f64) -> Self {
        self.floor = Some(figure);
        self
    }

    pub fn at_least(mut self, bound: f64) -> Self {
        self.target = Some(Target::AtLeast(bound));
        self
    }

    pub fn at_most(mut self, bound: f64) -> Self {
        self.target = Some(Target::AtMost(bound));
        self
    }

    fn ratio(&self) -> Option<f64> {
        self.peer.as_ref().map(|(_, figure)| self.ours / figure)
    }

    /// How many times over the target is met.
    fn margin(&self) -> Option<f64> {
        let value = self.ratio().unwrap_or(self.ours);
        self.target.map(|target| match target {
            Target::AtLeast(bound) => value / bound,
            Target::AtMost(bound) => bound / value,
        })
    }

    fn markdown(&self) -> String {
        let peer = (self.peer.as_ref()).map(|(name, figure)| format!("{name}: {}", short(*figure)));
        let unit = if self.peer.is_some() { "x" } else { self.unit };
        let target = self.target.map(|target| {
            let verdict = if self.margin() >= Some(1.0) {
                "met"
            } else {
                "**missed**"
            };
            match target {
                Target::AtLeast(bound) => format!("≥ {bound} {unit}, {verdict}"),
                Target::AtMost(bound) => format!("≤ {bound} {unit}, {verdict}"),
            }
        });
        let cells = [
            Some(self.work.clone()),
            Some(format!("{} {}", short(self.ours), self.unit)),
            peer,
            self.ratio().map(|ratio| format!("{ratio:.2} x")),
            target,
            self.floor.map(short),
        ];
        format!("| {} |\n", cells.map(Option::unwrap_or_default).join(" | "))
    }
}

impl Report {
    pub fn add(&mut self, row: Row) {
        eprint!("{}", row.markdown());
        self.rows.push(row);
    }

    pub fn markdown(&self) -> String {
        let head =
            "| Work | pgaq | Beside | Ratio | Target | Bare table |\n|---|--:|---|--:|---|--:|\n";
        head.to_owned() + &self.rows.iter().map(Row::markdown).collect::<String>()
    }

    pub fn chart(&self) -> String {
        match self.timeline.is_empty() {
            true => self.bars(),
            false => timeline::draw(&self.timeline),
        }
    }

    /// A bar for each ratio, on a logarithmic scale around 1. Right is better.
    fn bars(&self) -> String {
        const AXIS: f64 = 640.0;
        let bars = self
            .rows
            .iter()
            .filter_map(|row| Some((row, row.ratio()?, row.margin()?)));
        let (mut body, mut y) = (String::new(), 10);
        for (row, ratio, margin) in bars {
            let better = match row.target {
                Some(Target::AtMost(_)) => 1.0 / ratio,
                _ => ratio,
            };
            let length = (better.log2() * 70.0).clamp(-110.0, 220.0);
            let (x, width, text_y) = (AXIS + length.min(0.0), length.abs().max(1.0), y + 13);
            let colour = if margin >= 1.0 { "#1a7f5a" } else { "#c2571a" };
            let peer = row.peer.as_ref().map_or("", |(name, _)| name);
            let label = format!("{} / {peer}", row.work).replace('`', "");
            let label_x = AXIS + length.max(0.0) + 6.0;
            _ = writeln!(
                body,
                r#"<text x="10" y="{text_y}">{label}</text><rect x="{x:.0}" y="{y}" width="{width:.0}" height="16" fill="{colour}"/><text x="{label_x:.0}" y="{text_y}">{ratio:.2} x</text>"#
            );
            y += 24;
        }
        let (note_y, height) = (y + 16, y + 28);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 930 {height}" font-family="sans-serif" font-size="12">
<rect width="930" height="{height}" fill="#fff"/>
{body}<path d="M{AXIS} 4V{y}" stroke="#555"/>
<text x="10" y="{note_y}" fill="#555">Right of the line is better than the peer (logarithmic). Green meets its target; orange misses it.</text>
</svg>
"##
        )
    }
}

/// Three significant digits.
pub fn short(figure: f64) -> String {
    match figure {
        ..10.0 => format!("{figure:.2}"),
        ..100.0 => format!("{figure:.1}"),
        ..1000.0 => format!("{figure:.0}"),
        _ => {
            let step = 10f64.powf(figure.log10().floor() - 2.0);
            let digits = format!("{:.0}", (figure / step).round() * step);
            let groups: Vec<_> = digits
                .as_bytes()
                .rchunks(3)
                .rev()
                .map(String::from_utf8_lossy)
                .collect();
            groups.join(",")
        }
    }
}
