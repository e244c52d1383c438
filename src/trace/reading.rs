//! One way that a pipeline may have read a feature.

use std::cell::RefCell;
use std::rc::Rc;

use rayon::prelude::*;

use crate::cohort::Case;
use crate::features::{Feature, Join, When};
use crate::values::Cell;

/// One way that a pipeline may have read a feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    pub when: When,
    pub join: Join,
}

impl Reading {
    pub const CUTOFF: Self = Self::offset(0);
    pub const EXPORTED: Self = Self { when: When::CUTOFF, join: Join::EXPORTED };
    pub const REWRITTEN: Self = Self { when: When::CUTOFF, join: Join::REWRITTEN };

    pub const fn offset(days: i32) -> Self {
        Self { when: When::Offset(days), join: Join::PRESUMED }
    }

    pub const fn day(day: i32) -> Self {
        Self { when: When::Day(day), join: Join::DATED }
    }

    /// Whether it sees only what the honest join does.
    pub fn is_honest(self) -> bool {
        matches!(self.when, When::Offset(..=0)) && [Join::PRESUMED, Join::ANCHORED].contains(&self.join)
    }

    /// The same reading, without anything that the honest join does not see.
    pub fn blinded(self) -> Self {
        Self { join: Join { blind_after_cutoff: true, window_stays: self.join.window_stays, ..Join::PRESUMED }, ..self }
    }

    /// The feature's value for one row, with days kept as fractions so that any rounding of them matches.
    pub fn read(self, feature: &Feature, case: &Case) -> Cell {
        let at = self.when.instant(case, &feature.exports.zone);
        feature.seen_from(feature.step(case, at, self.join), at)
    }

    pub fn read_all(self, feature: &Feature, cases: &[Case]) -> Vec<Cell> {
        cases.par_iter().with_min_len(8192).map(|case| self.read(feature, case)).collect()
    }
}

/// The readings of one feature that have been made for every row, as dating a column asks for the same ones again.
#[derive(Default)]
pub struct Remembered(RefCell<Vec<(Reading, Rc<Vec<Cell>>)>>);

impl Remembered {
    pub fn read_all(&self, reading: Reading, feature: &Feature, cases: &[Case]) -> Rc<Vec<Cell>> {
        if let Some((_, cells)) = self.0.borrow().iter().find(|known| known.0 == reading) {
            return cells.clone();
        }
        let cells = Rc::new(reading.read_all(feature, cases));
        self.0.borrow_mut().push((reading, cells.clone()));
        cells
    }
}

/// Several readings of features for the same rows. They take the rows a few at a time, so that an account's records
/// are fetched from memory once for all of them.
pub fn read_together(readings: &[(&Feature, Reading)], cases: &[Case]) -> Vec<Vec<Cell>> {
    const ROWS_AT_A_TIME: usize = 8;
    let mut columns: Vec<Vec<Cell>> = readings.iter().map(|_| Vec::with_capacity(cases.len())).collect();
    for cases in cases.chunks(ROWS_AT_A_TIME) {
        for (column, (feature, reading)) in columns.iter_mut().zip(readings) {
            column.extend(cases.iter().map(|case| reading.read(feature, case)));
        }
    }
    columns
}
