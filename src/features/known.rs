//! A feature where it is known. Which rows can be recovered depends on later edits, so a few unknown rows are
//! let through only if being one of them is unrelated to the outcome.

use super::feature::Feature;
use super::join::When;
use crate::cohort::{Cohort, Period};
use crate::history::{Assumption, AssumptionSet};
use crate::stats::bins;
use crate::stats::groups::compare;
use crate::values::Values;

/// Unknown values in more than this share of a period's rows hide the whole period.
const MOST_UNKNOWN: f64 = 0.01;
/// The chance of hiding a feature whose unknown rows are in truth unrelated to the outcome.
const RELATED: f64 = 0.001;

/// A feature through the honest join.
pub struct Known {
    /// Unknown throughout the hidden periods.
    pub values: Values,
    /// For each period, whether the feature cannot be recovered there.
    pub hidden: Vec<bool>,
    /// How many values were unknown before any period was hidden.
    pub unknown_rows: usize,
    /// What the values outside the hidden periods rest on.
    pub rests_on: AssumptionSet,
}

impl Known {
    pub fn new(feature: &Feature, cohort: &Cohort, when: When) -> Self {
        let (mut values, assumptions) = feature.facts(&cohort.cases, when);
        let mut unknown = vec![0usize; cohort.periods.len()];
        values
            .cells
            .iter()
            .zip(&cohort.period_of)
            .for_each(|(cell, &p)| unknown[p as usize] += usize::from(cell.is_unknown()));
        let too_many = |(&unknown, period): (&usize, &Period)| {
            period.rows == 0 || unknown as f64 > MOST_UNKNOWN * period.rows as f64
        };
        let mut hidden: Vec<bool> = unknown.iter().zip(&cohort.periods).map(too_many).collect();
        hide_where_related(cohort, &mut hidden, |row| values.cells[row].is_unknown());
        // A loader's soft delete leaves `modified` alone, which back-dates the deletions of lost accounts.
        hide_where_related(cohort, &mut hidden, |row| assumptions[row].contains(Assumption::DeletedAtLastEdit));
        cohort.hide(&mut values, &hidden);
        let shown = assumptions.iter().zip(&values.cells).filter(|(_, cell)| !cell.is_unknown());
        let rests_on = shown.fold(AssumptionSet::default(), |all, (&own, _)| all.union(own));
        Self { values, hidden, unknown_rows: unknown.iter().sum(), rests_on }
    }
}

/// Hides the periods in which being one of some rows is related to the outcome.
fn hide_where_related(cohort: &Cohort, hidden: &mut [bool], is_one: impl Fn(usize) -> bool) {
    let side = |row: usize| if hidden[cohort.period_of[row] as usize] { bins::UNKNOWN } else { u8::from(is_one(row)) };
    if cohort.churned.is_empty() || !(0..cohort.len()).any(|row| side(row) == 1) {
        return;
    }
    let groups = compare(cohort.population(), &(0..cohort.len()).map(side).collect::<Vec<_>>(), None);
    let [_, group] = groups.as_slice() else { return };
    let alpha = RELATED / hidden.len() as f64;
    for ((hidden, contrast), counts) in hidden.iter_mut().zip(&group.by_period).zip(&group.counts) {
        *hidden |= *counts != [0, 0] && (group.p_value() < RELATED || contrast.p_value(group.design_effect) < alpha);
    }
}
