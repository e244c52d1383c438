//! `near-perfect`: a feature that is almost the outcome itself.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::{Context, NEAR_PERFECT, Subject};
use crate::report::Verdict;
use crate::stats::Estimate;
use crate::stats::auc::Auc;

pub const CHECK: Check = Check { id: "near-perfect", test: Test::Each(check) };

/// The best honest measurements, in problems where many are strong, come close to [`NEAR_PERFECT`].
pub const NEAR_PERFECT_WHEN_EASY: f64 = 0.995;
/// A feature with this AUC is a strong one.
pub const STRONG: f64 = 0.85;

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let (profile, context, easy) = (&subject.profile, peers.context, peers.is_easy_for(subject));
    let level = if easy { NEAR_PERFECT_WHEN_EASY } else { NEAR_PERFECT };
    // At an AUC of 1 the interval has no width, so an exact test must show that there are rows enough.
    let binned = Some(profile.auc).filter(|_| profile.auc_exceeds(level, 0.025));
    let auc = binned.or_else(|| unbinned_auc(subject, context).filter(|auc| auc.low > level).map(|auc| auc.value))?;
    let message = format!("Alone, it has an AUC of {auc:.3}: it is almost the outcome itself.");
    // Timestamps can be back-dated, purged or bypassed, so they soften this and do not silence it.
    let flag = match subject.doubt() {
        Some(doubt) => CHECK.flag(Verdict::Suspect, format!("{message} {doubt}")),
        None => CHECK.flag(Verdict::Leak, message),
    };
    (profile.is_related(context.alpha) && !subject.is_due_to_rows()).then_some(flag)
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
