//! Unbinned encodings for the effect models: straight lines, level indicators and linear splines.

use crate::stats::bins::{BLANK, Bins};
use crate::stats::sorted;
use crate::stats::{mean, variance};
use crate::values::{Cell, Values, spread};

const MOST_LEVELS: usize = 20;
const LEAST_LEVEL_ROWS: usize = 20;
/// Knots, as quantiles. The fine ones fall between the coarse ones, and are used only on evidence of their own.
const KNOTS: [&[f64]; 2] = [&[0.2, 0.5, 0.8], &[0.07, 0.35, 0.65, 0.93]];

#[derive(Clone)]
enum Piece {
    /// The value, held within the range seen in training. A blank is the mean.
    Line { low: f64, high: f64, mean: f64 },
    /// How far the value is above a knot.
    Hinge { knot: f64, high: f64 },
    /// Whether the value is in one group.
    Indicator(std::sync::Arc<Bins>, u8),
}

impl Piece {
    fn of(&self, cell: Cell) -> f64 {
        match *self {
            Self::Line { low, high, mean } => cell.value().map_or(mean, |value| value.clamp(low, high)),
            Self::Hinge { knot, high } => cell.value().map_or(0.0, |value| (value.min(high) - knot).max(0.0)),
            Self::Indicator(ref bins, group) => f64::from(bins.group(cell) == group),
        }
    }
}

/// The columns of one feature, made uncorrelated with unit variance so that each can be judged alone.
pub struct SplineBasis {
    shapes: Vec<Piece>,
    /// For each column: its shape's mean, its part in each earlier column, and what is left of its spread.
    steps: Vec<(f64, Vec<f64>, f64)>,
    /// For each column, 0 if it is plain, and 1 or 2 if it is a coarse or fine bend.
    pub detail: Vec<usize>,
}

impl SplineBasis {
    pub fn learn(values: &Values, rows: &[u32], bends: bool) -> Self {
        let cells: Vec<Cell> = spread(rows, 20_000).iter().map(|&row| values.cells[row as usize]).collect();
        let bins =
            std::sync::Arc::new(Bins::learn(cells.iter().copied(), &values.kind, 1, MOST_LEVELS, LEAST_LEVEL_ROWS));
        let groups = (0..bins.rest().unwrap_or(0)).chain([BLANK]);
        let mut shapes: Vec<(Piece, usize)> = groups.map(|group| (Piece::Indicator(bins.clone(), group), 0)).collect();
        let sorted = sorted(cells.iter().filter_map(|cell| cell.value()));
        if let (true, Some(&low), Some(&high)) = (values.kind.is_ordered(), sorted.first(), sorted.last()) {
            let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64) as usize];
            // A spline's outer pieces are flat past the last percent, where a few rows would steer them.
            let (low, high) = if bends && quantile(0.005) < quantile(0.995) {
                (quantile(0.005), quantile(0.995))
            } else {
                (low, high)
            };
            shapes.push((Piece::Line { low, high, mean: mean(&sorted) }, 0));
            for (detail, knots) in (1..).zip(KNOTS).filter(|_| bends) {
                shapes.extend(knots.iter().map(|&share| (Piece::Hinge { knot: quantile(share), high }, detail)));
            }
        }
        let mut basis = Self { shapes: Vec::new(), steps: Vec::new(), detail: Vec::new() };
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for (shape, detail) in shapes {
            let mut column: Vec<f64> = cells.iter().map(|&cell| shape.of(cell)).collect();
            let (centre, whole) = (mean(&column), variance(&column).sqrt());
            let part = |earlier: &Vec<f64>| {
                earlier.iter().zip(&column).map(|(a, b)| a * b).sum::<f64>() / (column.len().max(2) - 1) as f64
            };
            let parts: Vec<f64> = columns.iter().map(part).collect();
            remove(&mut column, centre, &parts, &columns, 1.0);
            let left = variance(&column).sqrt();
            if left > 1e-4 * whole && whole > 1e-12 * centre.abs() {
                columns.push(column.iter().map(|value| value / left).collect());
                basis.shapes.push(shape);
                basis.steps.push((centre, parts, left));
                basis.detail.push(detail);
            }
        }
        basis
    }

    pub fn columns(&self, values: &Values, rows: &[u32]) -> Vec<Vec<f64>> {
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for (shape, (centre, parts, left)) in self.shapes.iter().zip(&self.steps) {
            let mut column: Vec<f64> = rows.iter().map(|&row| shape.of(values.cells[row as usize])).collect();
            remove(&mut column, *centre, parts, &columns, *left);
            columns.push(column);
        }
        columns
    }
}

/// One step of Gram-Schmidt.
fn remove(column: &mut [f64], centre: f64, parts: &[f64], earlier: &[Vec<f64>], scale: f64) {
    for (part, earlier) in parts.iter().zip(earlier) {
        column.iter_mut().zip(earlier).for_each(|(value, other)| *value -= part * other);
    }
    column.iter_mut().for_each(|value| *value = (*value - centre) / scale);
}
