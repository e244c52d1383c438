//! Whether what was known at the cutoff already makes a group nearly as pure as it is, as for "no order in a year".

use super::purity::Purity;
use crate::examine::Subject;
use crate::stats::mean;
use crate::stats::tails::binomial_at_least;

/// A group says more than was known if it has this many times fewer exceptions than that predicts, beyond chance.
const FEWER_EXCEPTIONS: f64 = 5.0;
const BY_CHANCE: f64 = 0.01;

/// A column that a pipeline made, and that no history dates, may be a band or a segment of what was known.
pub fn may_be_explained(subject: &Subject) -> bool {
    subject.is_supplied
        && !subject.is_late()
        && (subject.status().is_vouched() || !subject.status().is_known_anywhere())
}

/// `known_risk` is for the study's rows, and `is_in` picks the group's.
pub fn is_explained(purity: &Purity, known_risk: &[f64], is_in: impl Fn(usize) -> bool) -> bool {
    let risks = Vec::from_iter((0..known_risk.len()).filter(|&row| is_in(row)).map(|row| known_risk[row]));
    let usual = |churn_rate: f64| if purity.churned { churn_rate } else { 1.0 - churn_rate };
    let (rows, expected, seen) = (purity.rows as f64, usual(mean(&risks)), usual(purity.churn_rate));
    let is_purer = (1.0 - seen) * FEWER_EXCEPTIONS <= 1.0 - expected
        && binomial_at_least((seen * rows).round(), rows, expected) < BY_CHANCE;
    !risks.is_empty() && !is_purer
}
