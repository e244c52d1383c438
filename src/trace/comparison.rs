//! One training column beside one feature, under one mapping.

use super::mapping::{Mapping, Transform};
use super::reading::{Reading, Remembered};
use super::scan::{Horizon, Peak, Scan};
use crate::cohort::Cohort;
use crate::features::Feature;
use crate::values::{Cell, DAY, mode, rows_where, sort_u32, spread};

/// Days are searched on this many rows. The verdict then checks every row.
pub const ROWS_SEARCHED: usize = 1500;

pub struct Comparison<'a> {
    pub feature: &'a Feature<'a>,
    pub cohort: &'a Cohort,
    pub column: &'a [Cell],
    pub horizon: Horizon,
    pub mapping: &'a Mapping,
    pub remembered: &'a Remembered,
}

/// About `most` rows, evenly spread, with enough that differ from the commonest value if those are rare.
pub fn telling_rows(column: &[Cell], most: usize) -> Vec<u32> {
    let usual = mode(spread(column, 5000)).map(|mode| mode.0);
    let unusual = spread(&rows_where(column.len(), |row| Some(column[row]) != usual), most / 3);
    let mut rows = [spread(&rows_where(column.len(), |_| true), most - most / 3), unusual].concat();
    sort_u32(&mut rows);
    rows.dedup();
    rows
}

impl Comparison<'_> {
    pub fn accepts(&self, reading: Reading, row: u32) -> bool {
        self.fits(row, reading.read(self.feature, &self.cohort.cases[row as usize]))
    }

    /// Whether a row holds what `value` of the feature maps to.
    pub fn fits(&self, row: u32, value: Cell) -> bool {
        self.mapping.accepts(self.cohort.period_of[row as usize], value, self.column[row as usize])
    }

    pub fn misses(&self, reading: Reading) -> Vec<u32> {
        let read = self.remembered.read_all(reading, self.feature, &self.cohort.cases);
        rows_where(read.len(), |row| !self.fits(row as u32, read[row]))
    }

    pub fn peaks(&self, rows: &[u32]) -> Vec<Peak> {
        Scan::new(self.feature, self.horizon, self.cohort, self.column, rows).peaks(self.mapping, None)
    }

    /// Whether a row matches at some moment within two days of the honest reading, and by the cutoff.
    /// A table built the night before was built at some hour, and windows are counted in several ways.
    pub fn matches_nearby(&self, honest: Reading, row: u32) -> bool {
        let case = &self.cohort.cases[row as usize];
        let at = honest.when.instant(case, &self.feature.exports.zone);
        let steps = self.feature.steps(case, at - 2 * DAY, at + 2 * DAY, honest.blinded().join);
        steps.0.iter().any(|step| self.fits(row, self.feature.seen_from(step.1, at)))
    }

    pub fn is_unmapped(&self) -> bool {
        self.mapping.transform == Transform::Same
    }
}
