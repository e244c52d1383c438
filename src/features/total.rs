//! Aggregates of cells.

use crate::config::Aggregate;
use crate::values::Cell;

/// A sum of decimals as the decimal that it is: 0.1 and 0.2 make 0.3.
fn tidy(sum: f64) -> f64 {
    let rounded = (sum * 1e6).round() / 1e6;
    if (rounded - sum).abs() <= 4.0 * f64::EPSILON * sum.abs() { rounded } else { sum }
}

/// Every aggregate of some cells at once.
#[derive(Default)]
pub struct Total {
    unknown: bool,
    count: usize,
    sum: f64,
    /// What rounding lost from `sum`; adding it back makes the order of tied rows irrelevant.
    lost: f64,
    range: Option<(f64, f64)>,
}

impl Total {
    pub fn add(&mut self, cell: Cell) {
        self.unknown |= cell.is_unknown();
        let Some(value) = cell.value() else { return };
        let sum = self.sum + value;
        self.lost += if self.sum.abs() >= value.abs() { (self.sum - sum) + value } else { (value - sum) + self.sum };
        self.sum = sum;
        self.count += 1;
        self.range = Some(self.range.map_or((value, value), |(low, high)| (low.min(value), high.max(value))));
    }

    pub fn finish(self, aggregate: Aggregate) -> Cell {
        let (low, high) = self.range.unwrap_or((f64::NAN, f64::NAN));
        match aggregate {
            _ if self.unknown => Cell::UNKNOWN,
            Aggregate::Count => Cell::new(self.count as f64),
            Aggregate::Sum | Aggregate::Changes => Cell::new(tidy(self.sum + self.lost)),
            Aggregate::Mean => Cell::new(tidy(tidy(self.sum + self.lost) / self.count as f64)),
            Aggregate::Min => Cell::new(low),
            Aggregate::Max | Aggregate::DaysSince | Aggregate::Latest => Cell::new(high),
        }
    }
}
