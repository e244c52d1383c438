//! The rows under audit, and each feature's value for them at an instant and over time.

mod cohort;
mod declare;
mod generate;
mod measure;
mod outcomes;
mod roster;
mod scoring;
mod steps;
mod writes;

use rayon::prelude::*;

pub use cohort::{Case, Cohort, Period};
pub use declare::declared;
pub use generate::{fields, generated, traceable};
pub use measure::Measure;
pub use outcomes::{Dataset, Joined, load};
pub use roster::labels;
pub use scoring::cohort_at;
pub use steps::Steps;
pub use writes::Write;

use crate::config::FieldRule;
use crate::table::{Cell, Kind, Values};
use crate::time::{Instant, Zone};
use crate::timeline::{Exports, Sight};

/// Which records are seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    /// Those that existed, less anything up to the cutoff that belongs to the renewal.
    Guarded,
    /// Those that existed, as a plain date filter finds them.
    Dated,
    /// All of them, as a join with no date filter finds them.
    Exported,
}

/// How the exports are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lens {
    pub rows: Rows,
    pub sight: Sight,
    /// Windows move on past the cutoff, but nothing written since is seen.
    pub blind_after_cutoff: bool,
    /// Windows start where they would at the cutoff, whenever they end.
    pub window_stays: bool,
}

impl Lens {
    /// The time-aware join.
    pub const HONEST: Self = Self::new(Rows::Guarded, Sight::Known);
    /// The time-aware join, taking no rule's word.
    pub const PROVED: Self = Self::new(Rows::Guarded, Sight::Proved);
    /// The time-aware join, with gaps in history filled by assuming that nothing was written.
    pub const PRESUMED: Self = Self::new(Rows::Guarded, Sight::Guessed);
    /// [`Self::PRESUMED`], with each window's start tied to the cutoff.
    pub const ANCHORED: Self = Self { window_stays: true, ..Self::PRESUMED };
    /// A date filter that knows nothing of editions or rules.
    pub const DATED: Self = Self::new(Rows::Dated, Sight::Guessed);
    /// A current-state join.
    pub const EXPORTED: Self = Self::new(Rows::Exported, Sight::Exported);
    /// A join that filters rows by date and reads today's values in them.
    pub const REWRITTEN: Self = Self::new(Rows::Guarded, Sight::Exported);

    const fn new(rows: Rows, sight: Sight) -> Self {
        Self { rows, sight, blind_after_cutoff: false, window_stays: false }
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

#[derive(Clone)]
pub enum Recipe<'a> {
    Measure(Measure<'a>),
    Ratio(Box<[Recipe<'a>; 2]>),
}

impl<'a> Recipe<'a> {
    fn cell(&self, case: &Case, at: Instant, lens: Lens) -> Cell {
        match self {
            Self::Measure(measure) => measure.finish(measure.raw(case, at, lens), at),
            Self::Ratio(parts) => match (parts[0].cell(case, at, lens), parts[1].cell(case, at, lens)) {
                (Cell::UNKNOWN, _) | (_, Cell::UNKNOWN) => Cell::UNKNOWN,
                (top, bottom) => bottom.value().map_or(Cell::BLANK, |bottom| top.map(|top| top / bottom)),
            },
        }
    }

    /// Reads each measure at the start of renewal if the user's rule says so, or if `always`.
    fn set_renewal(&mut self, always: bool) {
        match self {
            Self::Measure(measure) => measure.renewal = measure.renewal_by_user || always,
            Self::Ratio(parts) => parts.iter_mut().for_each(|part| part.set_renewal(always)),
        }
    }

    /// The measures that it is made of.
    pub fn measures(&self) -> Vec<&Measure<'a>> {
        match self {
            Self::Measure(measure) => vec![measure],
            Self::Ratio(parts) => parts.iter().flat_map(Self::measures).collect(),
        }
    }
}

/// A column that can be computed from the exports.
#[derive(Clone)]
pub struct Feature<'a> {
    pub name: String,
    pub exports: &'a Exports,
    pub recipe: Recipe<'a>,
    /// The rule that speaks of it by name, or else of a field that it reads.
    pub rule: Option<FieldRule>,
}

impl<'a> Feature<'a> {
    pub fn of(name: String, measure: Measure<'a>) -> Self {
        Self { name, exports: measure.exports, rule: measure.rule().cloned(), recipe: Recipe::Measure(measure) }
    }

    pub fn kind(&self) -> Kind {
        match &self.recipe {
            Recipe::Measure(measure) => measure.kind(),
            Recipe::Ratio(_) => Kind::Number,
        }
    }

    pub fn cell(&self, case: &Case, when: When, lens: Lens) -> Cell {
        self.recipe.cell(case, when.instant(case, &self.exports.zone), lens)
    }

    pub fn values(&self, cases: &[Case], when: When, lens: Lens) -> Values {
        let cells = cases.par_iter().with_min_len(8192).map(|case| self.cell(case, when, lens)).collect();
        Values { kind: self.kind(), cells }
    }

    /// The fields that it reads, as `table.column` or `table.*`.
    pub fn sources(&self) -> Vec<String> {
        let mut sources: Vec<String> = Vec::new();
        for name in self.recipe.measures().iter().flat_map(|measure| measure.sources()) {
            if !sources.contains(&name) {
                sources.push(name);
            }
        }
        sources
    }

    /// How it is computed, in a few words.
    pub fn describe(&self) -> String {
        let parts: Vec<String> = self.recipe.measures().iter().map(|measure| measure.describe()).collect();
        parts.join(", divided by ")
    }

    /// The feature read at the cutoff itself, if only a built-in rule has it read at the start of renewal.
    pub fn without_built_in_rules(&self) -> Option<Self> {
        let mut feature = self.clone();
        feature.recipe.set_renewal(false);
        self.recipe.measures().iter().any(|measure| measure.renewal && !measure.renewal_by_user).then_some(feature)
    }

    pub fn read_at_renewal_start(&self) -> Self {
        let mut feature = self.clone();
        feature.recipe.set_renewal(true);
        feature
    }

    pub fn has_window(&self) -> bool {
        self.recipe.measures().iter().any(|measure| measure.days.is_some())
    }

    /// Whether the honest join can differ from a plain date filter for it.
    pub fn is_guarded(&self) -> bool {
        self.recipe.measures().iter().any(|measure| measure.renewal || measure.table.has_editions())
    }
}
