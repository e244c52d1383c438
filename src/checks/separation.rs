//! `separation` and `near-perfect`: a feature that splits the outcomes as honest ones do not.

use super::deciding_group::{self, Purity};
use super::profile::Cut;
use super::{Check, Context, Flag, Subject};
use crate::report::{Estimate, Verdict};
use crate::stats::auc::Auc;
use crate::stats::near_copies;
use crate::text;

/// A single feature this good is the outcome in disguise. The best honest measurements, in problems
/// where many are strong, come close to it, so the bar is higher there.
const NEAR_PERFECT: f64 = 0.97;
const NEAR_PERFECT_WHEN_EASY: f64 = 0.995;
/// Each end of a separation has at most this share of the exceptions that chance would give it ...
const EXCEPTIONS: f64 = 0.15;
/// ... and is big enough to be sure of lacking this share of them.
const CERTAINTY: f64 = 0.5;
/// This many distinct features, each this strong, make an easy problem.
const EASY_FEATURES: usize = 4;
const STRONG: f64 = 0.85;
pub const COPY_CORRELATION: f64 = 0.9;

pub fn near_perfect(subject: &Subject, easy: bool, context: &Context) -> Option<Flag> {
    let profile = &subject.profile;
    let level = if easy { NEAR_PERFECT_WHEN_EASY } else { NEAR_PERFECT };
    // At an AUC of 1 the interval has no width, so an exact test must show that there are rows enough.
    let binned = Some(profile.auc).filter(|_| profile.auc_exceeds(level, 0.025));
    let auc = binned.or_else(|| unbinned_auc(subject, context).filter(|auc| auc.low > level).map(|auc| auc.value))?;
    let message = format!("Alone, it has an AUC of {auc:.3}: it is almost the outcome itself.");
    profile.is_related(context.alpha).then(|| Flag::new(Check::NearPerfect, Verdict::Leak, message))
}

/// On few rows, bins blur a number from which the target was cut. Its own order does not.
fn unbinned_auc(subject: &Subject, context: &Context) -> Option<Estimate> {
    let scores: Vec<f64> = (subject.profile.auc >= STRONG && subject.given.kind.is_ordered())
        .then(|| subject.given.cells.iter().map(|cell| cell.value()).collect::<Option<_>>())??;
    let Estimate { value, low, high } =
        Auc::of_scores(&scores, &context.study.churned, &context.study.accounts).estimate();
    Some(if value >= 0.5 {
        Estimate { value, low, high }
    } else {
        Estimate { value: 1.0 - value, low: 1.0 - high, high: 1.0 - low }
    })
}

pub fn check(subject: &Subject, context: &Context) -> Option<Flag> {
    let slices = &subject.profile.slices;
    let ends = slices
        .iter()
        .filter(|slice| slice.cut != Cut::Default)
        .filter_map(|slice| Some((slice, Purity::overall(slice, slices.len(), context)?)));
    let ends: Vec<_> = ends.filter(|(_, purity)| purity.exceptions <= EXCEPTIONS).collect();
    let end = |churned: bool| {
        let side = || ends.iter().filter(|(_, purity)| purity.churned == churned);
        // Small levels that are extreme by the handful say little about the feature as a whole.
        let coverage: f64 = side().map(|(_, purity)| purity.coverage).sum();
        side()
            .max_by(|a, b| a.1.certainty.total_cmp(&b.1.certainty))
            .filter(|end| coverage >= 0.1 && end.1.certainty >= CERTAINTY * 0.5)
    };
    let (high, low) = (end(true)?, end(false)?);
    let message = format!(
        "Churn runs from {} where it is {} to {} where it is {}.",
        text::percent(low.1.churn_rate),
        low.0.label,
        text::percent(high.1.churn_rate),
        high.0.label,
    );
    (high.1.certainty.max(low.1.certainty) >= CERTAINTY)
        .then(|| Flag::new(Check::Separation, Verdict::Suspect, message))
}

/// Whether many distinct features are strong. Proven leaks, flags and copies of one feature do not count.
pub fn is_easy_problem(subjects: &[Subject], context: &Context) -> bool {
    let is_telltale = |subject: &Subject| {
        let is_pure = |slice| Purity::overall(slice, 1, context).is_some_and(|purity| purity.exceptions == 0.0);
        subject.profile.slices.iter().filter(|slice| matches!(slice.cut, Cut::Presence | Cut::Default)).any(is_pure)
            && deciding_group::check(subject, false, false, context).is_some()
    };
    let is_strong = |subject: &&Subject| {
        let auc = subject.profile.auc;
        (auc >= STRONG || check(subject, context).is_some())
            && auc < NEAR_PERFECT_WHEN_EASY
            && subject.profile.is_graded()
    };
    let strong =
        subjects.iter().filter(|subject| !subject.is_late()).filter(is_strong).filter(|subject| !is_telltale(subject));
    let scores: Vec<_> = strong.map(|subject| &*subject.profile.scores).collect();
    near_copies(&scores, COPY_CORRELATION).iter().enumerate().filter(|(index, leader)| index == *leader).count()
        >= EASY_FEATURES
}
