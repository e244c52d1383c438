//! A column that can be computed from the exports.

use rayon::prelude::*;

use super::join::{Join, When};
use super::measure::Measure;
use crate::cohort::{Case, Exports};
use crate::config::{Aggregate, FieldRule};
use crate::history::AssumptionSet;
use crate::values::{Cell, Instant, Kind, Values};

#[derive(Clone)]
pub enum Recipe<'a> {
    Measure(Measure<'a>),
    Ratio(Box<[Recipe<'a>; 2]>),
}

impl<'a> Recipe<'a> {
    pub(super) fn cell(&self, case: &Case, at: Instant, join: Join) -> Cell {
        self.fact(case, at, join).0
    }

    fn fact(&self, case: &Case, at: Instant, join: Join) -> (Cell, AssumptionSet) {
        let parts = match self {
            Self::Measure(measure) => return measure.fact(case, at, join),
            Self::Ratio(parts) => parts,
        };
        let [(top, ours), (bottom, theirs)] = parts.each_ref().map(|part| part.fact(case, at, join));
        let ratio = match (top, bottom) {
            (Cell::UNKNOWN, _) | (_, Cell::UNKNOWN) => Cell::UNKNOWN,
            _ => bottom.value().map_or(Cell::BLANK, |bottom| top.map(|top| top / bottom)),
        };
        (ratio, ours.union(theirs))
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

    pub fn cell(&self, case: &Case, when: When, join: Join) -> Cell {
        self.recipe.cell(case, when.instant(case, &self.exports.zone), join)
    }

    pub fn values(&self, cases: &[Case], when: When, join: Join) -> Values {
        let cells = cases.par_iter().with_min_len(8192).map(|case| self.cell(case, when, join)).collect();
        Values { kind: self.kind(), cells }
    }

    /// The honest join's value for each row, and what each rests on.
    pub fn facts(&self, cases: &[Case], when: When) -> (Values, Vec<AssumptionSet>) {
        let fact = |case: &Case| self.recipe.fact(case, when.instant(case, &self.exports.zone), Join::HONEST);
        let (cells, assumptions) = cases.par_iter().with_min_len(8192).map(fact).unzip();
        (Values { kind: self.kind(), cells }, assumptions)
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
        self.describe_hiding(&|_| false)
    }

    /// The same, without the values that a `where` asks of the fields that `hides` picks.
    pub fn describe_hiding(&self, hides: &dyn Fn(&str) -> bool) -> String {
        let parts: Vec<String> = self.recipe.measures().iter().map(|measure| measure.describe(hides)).collect();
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

    /// Whether it is a field as it stands, and no aggregate.
    pub fn is_plain(&self) -> bool {
        matches!(&self.recipe, Recipe::Measure(measure) if measure.aggregate == Aggregate::Latest)
    }

    pub fn has_window(&self) -> bool {
        self.recipe.measures().iter().any(|measure| measure.days.is_some())
    }

    /// Whether the honest join can differ from a plain date filter for it.
    pub fn is_guarded(&self) -> bool {
        self.recipe.measures().iter().any(|measure| measure.renewal || measure.table.has_editions())
    }
}
