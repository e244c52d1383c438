//! A feature at its honest instant, and what that proves.

use super::context::Context;
use super::rewrite::strata_of;
use super::standing::{Lack, Status};
use super::subject::Past;
use super::timing::timing;
use crate::cohort::Cohort;
use crate::features::{Feature, Join, Known, When};
use crate::history::Assumption;
use crate::stats::groups::compare;
use crate::stats::tails::FAMILY_ERROR;
use crate::values::Values;

/// Signal at the cutoff is looked for in this many groups of values.
const SIGNAL_GROUPS: usize = 12;

/// A feature at its honest instant, and what that proves if the given values are the same.
pub struct Rebuild {
    /// With gaps in history filled by assuming that nothing was written.
    pub presumed: Values,
    pub status: Status,
    pub past: Past,
}

impl Rebuild {
    pub fn new(feature: &Feature, when: When, cohort: &Cohort) -> Self {
        let Known { values, hidden, unknown_rows, rests_on } = Known::new(feature, cohort, when);
        let status = match (hidden.contains(&true), hidden.contains(&false)) {
            (false, _) if rests_on.contains(Assumption::Rule) => Status::Vouched,
            (false, _) => Status::Proved,
            (true, true) => Status::Unproved(Lack::SomeCutoffs),
            (true, false) => Status::Unproved(Lack::Evidence),
        };
        let is_whole = unknown_rows == 0 && status.is_known();
        let presumed = if is_whole { values } else { feature.values(&cohort.cases, when, Join::PRESUMED) };
        Self { presumed, status, past: Past { hidden, rests_on, timing: timing(feature, cohort), ..Past::default() } }
    }

    /// Records that the given values are not these, and whether these are worth having.
    pub fn fall_to(&mut self, status: Status, feature: &Feature, cohort: &Cohort, context: &Context) {
        let rows = &context.study.rows;
        let studied = cohort.pick(rows).relative(self.presumed.pick(rows), &feature.exports.zone);
        self.past.at_cutoff = self.presumed.varies().then(|| context.auc_of(&studied).estimate());
        let mut known = cohort.relative(self.presumed.clone(), &feature.exports.zone);
        cohort.hide(&mut known, &self.past.hidden);
        self.past.has_signal_at_cutoff = has_signal(&known, context);
        self.status = status;
    }
}

/// Whether some group of `values` is related to the outcome.
pub fn has_signal(values: &Values, context: &Context) -> bool {
    let groups = compare(context.population, &strata_of(values, SIGNAL_GROUPS, context), None);
    groups.iter().any(|group| group.p_value() * (groups.len() as f64) < FAMILY_ERROR)
}
