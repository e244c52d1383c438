//! Whether a problem is one in which honest features are strong too.

use super::check::Peers;
use super::deciding_group;
use super::near_perfect::{NEAR_PERFECT_WHEN_EASY, STRONG};
use super::purity::Purity;
use super::separation::{self, COPY_CORRELATION};
use crate::examine::{Context, Cut, Subject};
use crate::stats::near_copies;

/// This many distinct features, each this strong, make an easy problem.
const EASY_FEATURES: usize = 4;

/// Whether many distinct features are strong. Proven leaks, flags and copies of one feature do not count.
pub fn is_easy_problem(subjects: &[Subject], context: &Context) -> bool {
    let alone = Peers { context, easy: false, crowded: false, known_risk: None };
    let is_telltale = |subject: &Subject| {
        let is_pure = |slice| Purity::overall(slice, 1, context).is_some_and(|purity| purity.exceptions == 0.0);
        subject.profile.slices.iter().filter(|slice| matches!(slice.cut, Cut::Presence | Cut::Default)).any(is_pure)
            && deciding_group::find(subject, &alone).is_some()
    };
    let is_strong = |subject: &&Subject| {
        let auc = subject.profile.auc;
        (auc >= STRONG || separation::find(subject, context).is_some())
            && auc < NEAR_PERFECT_WHEN_EASY
            && subject.profile.is_graded()
    };
    let strong =
        subjects.iter().filter(|subject| !subject.is_late()).filter(is_strong).filter(|subject| !is_telltale(subject));
    let scores: Vec<_> = strong.map(|subject| &*subject.profile.scores).collect();
    near_copies(&scores, COPY_CORRELATION).iter().enumerate().filter(|(index, leader)| index == *leader).count()
        >= EASY_FEATURES
}

/// Whether so many measurements each rule out the rarer outcome that this is how the problem is,
/// as with the pixels of an image.
pub fn is_crowded(subjects: &[Subject], context: &Context) -> bool {
    const MANY: usize = 8;
    let rules_out = |subject: &&Subject| {
        let slices = &subject.profile.slices;
        let mut purities = slices
            .iter()
            .filter(|slice| slice.cut == Cut::Default)
            .filter_map(|slice| Purity::overall(slice, slices.len(), context));
        subject.profile.is_graded() && purities.any(|purity| !purity.rarer && purity.verdict(Cut::Default).is_some())
    };
    subjects.iter().filter(|subject| !subject.is_late()).filter(rules_out).count() >= MANY
}
