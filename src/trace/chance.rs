//! Whether a later reading explains some rows better than another row's would.
//!
//! A count that is off by one equals some later count by chance. So each row is also tried against the later values
//! of rows that stood alike at the honest reading, which gives the rate at which chance explains it.

use super::comparison::{Comparison, ROWS_SEARCHED};
use super::reading::Reading;
use crate::stats::tails::binomial_at_least;
use crate::stats::{mean, rate, scramble};
use crate::values::{Cell, rows_where, spread};

/// Each row is tried against this many others ...
const NEIGHBOURS: usize = 40;
/// ... from a pool of this many.
const POOL_ROWS: usize = 8000;
/// A reading is the best of many days, of which about a hundred differ, and may be wrong once in a thousand.
const BY_CHANCE: f64 = 1e-5;
/// It must explain this share of the rows that chance would leave.
const LEAST_EXCESS: f64 = 0.4;

impl Comparison<'_> {
    /// `open` are the rows that nothing has explained yet, of which `reading` fits so many.
    pub fn beats_chance(&self, honest: Reading, reading: Reading, open: &[u32], explained: usize) -> bool {
        let read = |reading: Reading, row: u32| reading.read(self.feature, &self.cohort.cases[row as usize]);
        let pool = spread(&rows_where(self.cohort.len(), |_| true), POOL_ROWS);
        // Ties are shuffled, so that a row's neighbours are not its own account's.
        let mut pool: Vec<(Cell, u64, Cell)> =
            pool.into_iter().map(|row| (read(honest, row), scramble(row.into()), read(reading, row))).collect();
        pool.sort_unstable();
        let chance_of = |&row: &u32| {
            let own = (read(honest, row), scramble(row.into()));
            let place = pool.partition_point(|other| (other.0, other.1) < own);
            let near =
                pool[place.saturating_sub(NEIGHBOURS / 2)..].iter().filter(|other| other.1 != own.1).take(NEIGHBOURS);
            rate(near.map(|other| self.fits(row, other.2)))
        };
        let chance = mean(&spread(open, ROWS_SEARCHED).iter().map(chance_of).collect::<Vec<_>>());
        let (hits, trials) = (explained as f64, open.len() as f64);
        hits / trials >= chance + LEAST_EXCESS * (1.0 - chance) && binomial_at_least(hits, trials, chance) < BY_CHANCE
    }
}
