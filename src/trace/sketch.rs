//! A summary of some values, by which a column is compared with thousands of candidates.

use crate::cohort::Case;
use crate::stats::Standardised;
use crate::stats::dense_ranks;
use crate::values::{Cell, group_by};

/// What survives any transform of some values: their order, and which are equal.
pub struct Sketch {
    pub ranks: Standardised,
    /// Rows of different accounts that hold the same value.
    equal_pairs: Vec<(u16, u16)>,
}

impl Sketch {
    pub fn new(cells: &[Cell], cases: &[Case]) -> Self {
        let dense = dense_ranks(&cells.iter().filter_map(|cell| cell.value()).collect::<Vec<_>>());
        let levels = dense.iter().max().map_or(0, |top| top + 1);
        // Blanks may have been filled with anything, so they sit in the middle and pull neither way.
        let middle = dense.iter().map(|&rank| f64::from(rank)).sum::<f64>() / dense.len().max(1) as f64;
        let mut dense = dense.into_iter();
        let place = |cell: &Cell| match cell.value().and_then(|_| dense.next()) {
            Some(rank) => (rank, f64::from(rank)),
            None => (levels + u32::from(cell.is_unknown()), middle),
        };
        let (groups, ranks): (Vec<u32>, Vec<f64>) = cells.iter().map(place).unzip();
        let (starts, order) = group_by(levels as usize + 2, groups.iter().copied().zip(0u16..));
        let runs = starts.windows(2).map(|run| &order[run[0] as usize..run[1] as usize]);
        // An account's rows lie together, so pairing the two halves of a run avoids them.
        let pairs = runs.flat_map(|run| run.iter().zip(&run[run.len().div_ceil(2)..]));
        let differ = |&(a, b): &(u16, u16)| cases[usize::from(a)].account != cases[usize::from(b)].account;
        Self { ranks: Standardised::new(&ranks), equal_pairs: pairs.map(|(a, b)| (*a, *b)).filter(differ).collect() }
    }

    /// Near 1 if the column is a function of these values. `variety` is the chance that two of its rows differ.
    pub fn likeness(&self, column: &[Cell], column_ranks: &Standardised, variety: f64) -> f64 {
        let expected = variety * self.equal_pairs.len() as f64;
        let differing =
            self.equal_pairs.iter().filter(|&&(a, b)| column[usize::from(a)] != column[usize::from(b)]).count();
        let follows = 1.0 - (differing as f64 + 1.0) / (expected + 1.0);
        let correlation = self.ranks.correlation(column_ranks).abs();
        follows.max(correlation) + 0.1 * follows.min(correlation).max(0.0)
    }
}
