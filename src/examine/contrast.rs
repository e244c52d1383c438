//! The ways in which two columns can be set against each other.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::stats::sorted;
use crate::values::{Cell, Kind, Values, spread};

/// A column's middle is read off this many rows.
const ROWS_FOR_MIDDLE: usize = 2000;

/// One number made of two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Combination {
    /// It is zero where numbers are equal, so it covers their equality.
    Difference,
    Ratio,
    Sum,
    Product,
    /// The first less this multiple of the second, for columns in different units.
    Weighted(f64),
    /// Positive where both lie on the same side of these middles: exclusive or, for flags and numbers alike.
    Sides(f64, f64),
    /// Whether two texts are the same.
    Equality,
}

impl Combination {
    /// Not finite where there is no answer.
    pub(super) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Difference => a - b,
            Self::Ratio => a / b,
            Self::Sum => a + b,
            Self::Product => a * b,
            Self::Weighted(slope) => a - slope * b,
            Self::Sides(middle_a, middle_b) => (a - middle_a) * (b - middle_b),
            Self::Equality if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Equality => f64::from(a == b),
        }
    }

    /// Completes "their …".
    pub fn name(self) -> &'static str {
        match self {
            Self::Difference => "difference",
            Self::Ratio => "ratio",
            Self::Sum => "sum",
            Self::Product => "product",
            Self::Weighted(_) => "weighted sum",
            Self::Sides(..) => "exclusive or",
            Self::Equality => "equality",
        }
    }
}

/// A column, ready to be combined with others.
pub(super) struct Operand<'a> {
    values: &'a Values,
    /// Its numbers on the screening rows. Blanks are NaN.
    pub sample: Vec<f64>,
    /// For text, a hash of each of those rows' labels, since two columns number their levels differently.
    pub labels: Vec<f64>,
    /// `None` for categories of more than two levels, which have no sides.
    middle: Option<f64>,
}

impl<'a> Operand<'a> {
    pub fn new(values: &'a Values, rows: &[u32]) -> Self {
        let seen = sorted(spread(&values.cells, ROWS_FOR_MIDDLE).into_iter().filter_map(Cell::value));
        let has_sides = values.kind.is_ordered() || seen.chunk_by(|a, b| a == b).count() == 2;
        let middle = seen.get(seen.len() / 2).filter(|_| has_sides).map(|&median| {
            // Many rows may hold the median itself, so the cut goes beside it, where the halves are more even.
            let (from, to) = (seen.partition_point(|&v| v < median), seen.partition_point(|&v| v <= median));
            let beside = if from > seen.len() - to { seen[from - 1] } else { *seen.get(to).unwrap_or(&median) };
            (median + beside) / 2.0
        });
        let mut operand = Self { values, sample: Vec::new(), labels: Vec::new(), middle };
        operand.sample = rows.iter().map(|&row| operand.number(row)).collect();
        if values.kind.is_text() {
            operand.labels = rows.iter().map(|&row| operand.label(row)).collect();
        }
        operand
    }

    pub fn number(&self, row: u32) -> f64 {
        self.values.cells[row as usize].value().unwrap_or(f64::NAN)
    }

    fn label(&self, row: u32) -> f64 {
        let (Kind::Text(levels), Some(code)) = (&self.values.kind, self.values.cells[row as usize].value()) else {
            return f64::NAN;
        };
        let mut hasher = DefaultHasher::new();
        levels.labels.get(code as u32).hash(&mut hasher);
        (hasher.finish() >> 12) as f64
    }

    /// The combinations that make sense of the two kinds, simplest first. The sample's first `renewers` rows renewed.
    pub fn combinations(&self, other: &Self, renewers: usize) -> Vec<Combination> {
        let mut found = match (&self.values.kind, &other.values.kind) {
            (Kind::Number, Kind::Number) => {
                vec![Combination::Difference, Combination::Ratio, Combination::Sum, Combination::Product]
            }
            (Kind::Text(_), Kind::Text(_)) => vec![Combination::Equality],
            (Kind::Boolean, Kind::Boolean) => vec![Combination::Difference, Combination::Sum],
            (ours, theirs) if ours.is_temporal() && theirs.is_temporal() => vec![Combination::Difference],
            _ => Vec::new(),
        };
        found.extend(self.middle.zip(other.middle).map(|(ours, theirs)| Combination::Sides(ours, theirs)));
        if !self.values.kind.is_text() && !other.values.kind.is_text() {
            found.extend(self.slope_on(other, renewers).map(Combination::Weighted));
        }
        found
    }

    /// The least-squares slope among rows of one outcome.
    fn slope_on(&self, other: &Self, renewers: usize) -> Option<f64> {
        let (mut products, mut squares) = (0.0, 0.0);
        for part in [0..renewers, renewers..self.sample.len()] {
            let both = self.sample[part.clone()].iter().zip(&other.sample[part]).filter(|(a, b)| !(*a + *b).is_nan());
            let [rows, sum_a, sum_b, ab, bb] = both
                .fold([0.0; 5], |sum, (a, b)| [sum[0] + 1.0, sum[1] + a, sum[2] + b, sum[3] + a * b, sum[4] + b * b]);
            products += ab - sum_a * sum_b / rows;
            squares += bb - sum_b * sum_b / rows;
        }
        Some(products / squares).filter(|slope| slope.is_finite())
    }

    /// The combination at one row of the study.
    pub fn combine(&self, other: &Self, how: Combination, row: u32) -> Cell {
        if [self, other].iter().any(|operand| operand.values.cells[row as usize].is_unknown()) {
            Cell::UNKNOWN
        } else if how == Combination::Equality {
            Cell::new(how.apply(self.label(row), other.label(row)))
        } else {
            Cell::new(how.apply(self.number(row), other.number(row)))
        }
    }
}
