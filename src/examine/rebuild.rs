//! A feature at its honest instant, and what that proves.

use super::context::Context;
use super::rewrite::strata_of;
use super::subject::{Proof, Support};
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
    pub proof: Proof,
}

impl Rebuild {
    pub fn new(feature: &Feature, when: When, cohort: &Cohort) -> Self {
        let Known { values, hidden, unknown_rows, rests_on } = Known::new(feature, cohort, when);
        let support = match (hidden.contains(&true), hidden.contains(&false)) {
            (false, _) if rests_on.contains(Assumption::Rule) => Support::Vouched,
            (false, _) => Support::Proved,
            (true, true) => Support::Partial,
            (true, false) => Support::Unproved,
        };
        let is_whole = unknown_rows == 0 && support > Support::Partial;
        let presumed = if is_whole { values } else { feature.values(&cohort.cases, when, Join::PRESUMED) };
        Self {
            presumed,
            proof: Proof { support, hidden, rests_on, timing: timing(feature, cohort), ..Proof::default() },
        }
    }

    /// Records that the given values are later ones, and whether the earlier ones are worth having.
    pub fn mark_late(&mut self, feature: &Feature, cohort: &Cohort, context: &Context) {
        let rows = &context.study.rows;
        let studied = cohort.pick(rows).relative(self.presumed.pick(rows), &feature.exports.zone);
        self.proof.at_cutoff = self.presumed.varies().then(|| context.auc_of(&studied).estimate());
        let mut known = cohort.relative(self.presumed.clone(), &feature.exports.zone);
        cohort.hide(&mut known, &self.proof.hidden);
        self.proof.has_signal_at_cutoff = has_signal(&known, context);
        self.proof.support = Support::Unproved;
    }
}

/// Whether some group of `values` is related to the outcome.
pub fn has_signal(values: &Values, context: &Context) -> bool {
    let groups = compare(context.population, &strata_of(values, SIGNAL_GROUPS, context), None);
    groups.iter().any(|group| group.p_value() * (groups.len() as f64) < FAMILY_ERROR)
}
