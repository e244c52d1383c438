//! Dates a training column: which feature of the exports it is, and when that was read.

mod dating;
mod mapping;
mod scan;
mod search;

pub use dating::{Dating, Outcome, date};
pub use mapping::mode;
pub use search::{Catalogue, by_name};

use crate::features::{Case, Feature, Lens, When};
use crate::table::Cell;

/// One way that a pipeline may have read a feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Probe {
    pub when: When,
    pub lens: Lens,
}

impl Probe {
    pub const CUTOFF: Self = Self::offset(0);
    pub const EXPORTED: Self = Self { when: When::CUTOFF, lens: Lens::EXPORTED };
    pub const REWRITTEN: Self = Self { when: When::CUTOFF, lens: Lens::REWRITTEN };

    pub const fn offset(days: i32) -> Self {
        Self { when: When::Offset(days), lens: Lens::PRESUMED }
    }

    pub const fn day(day: i32) -> Self {
        Self { when: When::Day(day), lens: Lens::DATED }
    }

    /// Whether it sees only what the honest join does.
    fn is_honest(self) -> bool {
        matches!(self.when, When::Offset(..=0)) && [Lens::PRESUMED, Lens::ANCHORED].contains(&self.lens)
    }

    /// The same reading, without anything that the honest join does not see.
    fn blinded(self) -> Self {
        Self { lens: Lens { blind_after_cutoff: true, window_stays: self.lens.window_stays, ..Lens::PRESUMED }, ..self }
    }

    /// The feature's value for one row, with days kept as fractions so that any rounding of them matches.
    fn read(self, feature: &Feature, case: &Case) -> Cell {
        let at = self.when.instant(case, &feature.exports.zone);
        feature.seen_from(feature.step(case, at, self.lens), at)
    }

    fn read_all(self, feature: &Feature, cases: &[Case]) -> Vec<Cell> {
        use rayon::prelude::*;
        cases.par_iter().with_min_len(8192).map(|case| self.read(feature, case)).collect()
    }
}
