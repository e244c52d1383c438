//! A feature at its honest instant, and what that proves.

use super::context::Context;
use super::subject::{Proof, Support};
use super::timing::timing;
use crate::cohort::Cohort;
use crate::features::{Feature, Join, When};
use crate::model::Encoded;
use crate::values::Values;

/// A feature at its honest instant, and what that proves if the given values are the same.
pub struct Rebuild {
    /// With gaps in history filled by assuming that nothing was written.
    pub presumed: Values,
    pub proof: Proof,
}

impl Rebuild {
    pub fn new(feature: &Feature, when: When, cohort: &Cohort) -> Self {
        let read = |join| feature.values(&cohort.cases, when, join);
        let proved = read(Join::PROVED);
        let is_complete = !proved.cells.iter().any(|cell| cell.is_unknown());
        let unproved = cohort.unknown_periods(&proved);
        let hidden =
            if unproved.contains(&true) { cohort.unknown_periods(&read(Join::HONEST)) } else { unproved.clone() };
        let support = if !unproved.contains(&true) {
            Support::Proved
        } else if !hidden.contains(&true) {
            Support::Vouched
        } else if hidden.contains(&false) {
            Support::Partial
        } else {
            Support::Unproved
        };
        let presumed = if is_complete { proved } else { read(Join::PRESUMED) };

        Self { presumed, proof: Proof { support, hidden, timing: timing(feature, cohort), ..Proof::default() } }
    }

    /// Records that the given values are later ones, and whether the earlier ones are worth having.
    pub fn mark_late(&mut self, feature: &Feature, cohort: &Cohort, context: &Context) {
        let rows = &context.study.rows;
        let studied = cohort.pick(rows).relative(self.presumed.pick(rows), &feature.exports.zone);
        let auc = || Encoded::new(&studied, context.study, context.folds).auc(context.folds).estimate();
        self.proof.at_cutoff = self.presumed.varies().then(auc);
        self.proof.support = Support::Unproved;
    }
}
