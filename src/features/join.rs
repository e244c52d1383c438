//! The ways in which the exports can be joined, and the instant at which they are.

use crate::cohort::Case;
use crate::history::Trust;
use crate::values::{Instant, Zone};

/// Which records are seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowFilter {
    /// Those that existed, less anything up to the cutoff that belongs to the renewal.
    Guarded,
    /// Those that existed, as a plain date filter finds them.
    Dated,
    /// All of them, as a join with no date filter finds them.
    Exported,
}

/// How the exports are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Join {
    pub rows: RowFilter,
    pub trust: Trust,
    /// Windows move on past the cutoff, but nothing written since is seen.
    pub blind_after_cutoff: bool,
    /// Windows start where they would at the cutoff, whenever they end.
    pub window_stays: bool,
}

impl Join {
    /// The time-aware join.
    pub const HONEST: Self = Self::new(RowFilter::Guarded, Trust::Known);
    /// The time-aware join, with gaps in history filled by assuming that nothing was written.
    pub const PRESUMED: Self = Self::new(RowFilter::Guarded, Trust::Guessed);
    /// [`Self::PRESUMED`], with each window's start tied to the cutoff.
    pub const ANCHORED: Self = Self { window_stays: true, ..Self::PRESUMED };
    /// A date filter that knows nothing of editions or rules.
    pub const DATED: Self = Self::new(RowFilter::Dated, Trust::Guessed);
    /// A current-state join.
    pub const EXPORTED: Self = Self::new(RowFilter::Exported, Trust::Exported);
    /// A join that filters rows by date and reads today's values in them.
    pub const REWRITTEN: Self = Self::new(RowFilter::Guarded, Trust::Exported);

    const fn new(rows: RowFilter, trust: Trust) -> Self {
        Self { rows, trust, blind_after_cutoff: false, window_stays: false }
    }
}

/// The instant at which each row is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// So many days after the row's own cutoff.
    Offset(i32),
    /// The midnight that starts one day, counted from 1970, for all rows.
    Day(i32),
}

impl When {
    pub const CUTOFF: Self = Self::Offset(0);

    pub fn instant(self, case: &Case, zone: &Zone) -> Instant {
        match self {
            Self::Offset(days) => zone.shift(case.cutoff, days),
            Self::Day(day) => zone.midnight(day),
        }
    }
}
