//! Lays out line charts in percentages, so that they stretch to any width while their text does not.

use serde::Serialize;

/// A line, in the data's own units.
pub struct Series {
    /// Picks its colour and dashes.
    pub class: &'static str,
    pub points: Vec<(f64, f64)>,
    /// Whether each point gets a dot and its value.
    pub labelled: bool,
}

#[derive(Serialize)]
struct Tick {
    at: f64,
    label: String,
}

#[derive(Serialize)]
struct Line {
    class: &'static str,
    path: String,
    dots: Vec<(f64, f64, String)>,
}

#[derive(Serialize)]
pub struct Chart {
    lines: Vec<Line>,
    band: String,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    marks: Vec<Tick>,
    /// The characters in the longest label of the y axis, which the margin must hold.
    label_width: usize,
    #[serde(skip)]
    ranges: [(f64, f64); 2],
}

/// Round values that cover `low..=high` in about `steps` steps.
pub fn round_ticks(low: f64, high: f64, steps: f64) -> Vec<f64> {
    let rough = (high - low).max(1e-9) / steps;
    let power = 10f64.powf(rough.log10().floor());
    let step =
        [1.0, 2.0, 5.0, 10.0].into_iter().map(|multiple| multiple * power).find(|&step| step >= rough).unwrap_or(rough);
    let first = (low / step + 1e-9).floor() as i64;
    (first..=((high / step - 1e-9).ceil() as i64).max(first + 1)).map(|tick| tick as f64 * step).collect()
}

impl Chart {
    /// The y axis spans its ticks.
    pub fn new(
        x_range: (f64, f64),
        x_ticks: Vec<(f64, String)>,
        y_ticks: &[f64],
        y_label: impl Fn(f64) -> String,
    ) -> Self {
        let ranges = [x_range, (y_ticks[0], y_ticks[y_ticks.len() - 1])];
        let mut chart = Self {
            lines: Vec::new(),
            band: String::new(),
            x_ticks: Vec::new(),
            y_ticks: Vec::new(),
            marks: Vec::new(),
            label_width: y_ticks.iter().map(|&y| y_label(y).chars().count()).max().unwrap_or(0),
            ranges,
        };
        chart.x_ticks = x_ticks.into_iter().map(|(x, label)| Tick { at: chart.place((x, 0.0)).0, label }).collect();
        chart.y_ticks = y_ticks.iter().map(|&y| Tick { at: chart.place((0.0, y)).1, label: y_label(y) }).collect();
        chart
    }

    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let share = |value: f64, (low, high): (f64, f64)| ((value - low) / (high - low).max(1e-9)).clamp(0.0, 1.0);
        let percent = |share: f64| (share * 1000.0).round() / 10.0;
        (percent(share(x, self.ranges[0])), percent(1.0 - share(y, self.ranges[1])))
    }

    fn path(&self, points: impl Iterator<Item = (f64, f64)>) -> String {
        points.map(|point| self.place(point)).map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
    }

    pub fn line(mut self, series: Series) -> Self {
        let dot = |&point: &(f64, f64)| (self.place(point).0, self.place(point).1, format!("{:.2}", point.1));
        let dots = series.points.iter().filter(|_| series.labelled).map(dot).collect();
        self.lines.push(Line { class: series.class, path: self.path(series.points.iter().copied()), dots });
        self
    }

    /// Shades between the low and high values at each x.
    pub fn band(mut self, points: &[(f64, f64, f64)]) -> Self {
        self.band = self.path(points.iter().map(|p| (p.0, p.2)).chain(points.iter().rev().map(|p| (p.0, p.1))));
        self
    }

    /// A labelled vertical line.
    pub fn mark(mut self, x: f64, label: &str) -> Self {
        self.marks.push(Tick { at: self.place((x, 0.0)).0, label: label.into() });
        self
    }
}

/// From 0% to 100%, in fifths.
pub fn share_ticks() -> Vec<(f64, String)> {
    (0..=5).map(|fifth| (f64::from(fifth) / 5.0, format!("{}%", fifth * 20))).collect()
}
