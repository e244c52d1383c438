//! Aggregates of cells.

use crate::config::Aggregate;
use crate::values::Cell;

/// A sum of decimals as the decimal that it is: 0.1 and 0.2 make 0.3.
fn tidy(sum: f64) -> f64 {
    let rounded = (sum * 1e6).round() / 1e6;
    if (rounded - sum).abs() <= 4.0 * f64::EPSILON * sum.abs() { rounded } else { sum }
}

/// One aggregate of some cells. Blanks are skipped, and one unknown cell makes it unknown.
pub fn aggregate_of(aggregate: Aggregate, cells: impl Iterator<Item = Cell>) -> Cell {
    let of_sorted = match aggregate {
        Aggregate::Distinct => |sorted: &[Cell]| Cell::new(sorted.chunk_by(|a, b| a == b).count() as f64),
        Aggregate::Median => median,
        Aggregate::Std => standard_deviation,
        _ => return Total::of(cells).finish(aggregate),
    };
    let mut sorted: Vec<Cell> = cells.filter(|cell| !cell.is_blank()).collect();
    sorted.sort_unstable();
    if sorted.last() == Some(&Cell::UNKNOWN) { Cell::UNKNOWN } else { of_sorted(&sorted) }
}

fn median(sorted: &[Cell]) -> Cell {
    match sorted.len() {
        0 => Cell::BLANK,
        count if count % 2 == 1 => sorted[count / 2],
        count => Total::of(sorted[count / 2 - 1..=count / 2].iter().copied()).finish(Aggregate::Mean),
    }
}

/// Of a sample. It takes two passes, as a difference of squares loses a small spread among large values.
fn standard_deviation(sorted: &[Cell]) -> Cell {
    let [least, _, ..] = sorted else { return Cell::BLANK };
    // Measured from the least, equal values have no spread at all.
    let least = least.value().unwrap_or_default();
    let heights = || sorted.iter().filter_map(|cell| cell.value()).map(|value| value - least);
    let count = sorted.len() as f64;
    let mean = heights().sum::<f64>() / count;
    Cell::new((heights().map(|height| (height - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt())
}

/// The aggregates of some cells that follow from those of their parts.
#[derive(Clone, Copy)]
pub struct Total {
    unknown: bool,
    count: u32,
    sum: f64,
    /// What rounding lost from `sum`; adding it back makes the order of tied rows irrelevant.
    lost: f64,
    low: f64,
    high: f64,
}

impl Total {
    pub const EMPTY: Self =
        Self { unknown: false, count: 0, sum: 0.0, lost: 0.0, low: f64::INFINITY, high: f64::NEG_INFINITY };

    #[inline]
    pub fn of(cells: impl Iterator<Item = Cell>) -> Self {
        cells.fold(Self::EMPTY, Self::with)
    }

    #[inline]
    pub fn with(self, cell: Cell) -> Self {
        match cell.value() {
            Some(value) => self.merged(&Self { count: 1, sum: value, low: value, high: value, ..Self::EMPTY }),
            None => Self { unknown: self.unknown || cell.is_unknown(), ..self },
        }
    }

    #[inline]
    pub fn merged(self, other: &Self) -> Self {
        // Knuth's TwoSum, which finds the rounding error without a branch.
        let sum = self.sum + other.sum;
        let added = sum - self.sum;
        let error = (self.sum - (sum - added)) + (other.sum - added);
        Self {
            unknown: self.unknown | other.unknown,
            count: self.count + other.count,
            sum,
            lost: self.lost + (other.lost + error),
            low: if other.low < self.low { other.low } else { self.low },
            high: if other.high > self.high { other.high } else { self.high },
        }
    }

    /// Whether [`Self::finish`] can give an aggregate.
    pub fn gives(aggregate: Aggregate) -> bool {
        !matches!(aggregate, Aggregate::Distinct | Aggregate::Median | Aggregate::Std)
    }

    #[inline]
    pub fn finish(self, aggregate: Aggregate) -> Cell {
        match aggregate {
            _ if self.unknown => Cell::UNKNOWN,
            Aggregate::Count => Cell::new(self.count.into()),
            Aggregate::Sum | Aggregate::Changes => Cell::new(tidy(self.sum + self.lost)),
            Aggregate::Mean => Cell::new(tidy(tidy(self.sum + self.lost) / f64::from(self.count))),
            Aggregate::Min => Cell::new(self.low),
            Aggregate::Max | Aggregate::DaysSince | Aggregate::Latest => Cell::new(self.high),
            Aggregate::Distinct | Aggregate::Median | Aggregate::Std => Cell::UNKNOWN,
        }
    }
}
