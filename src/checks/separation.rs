//! `separation`: a feature that splits the outcomes as honest ones do not.

use super::check::{Check, Flag, Peers, Test};
use super::purity::Purity;
use crate::examine::{Context, Cut, Subject};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "separation", test: Test::Each(check) };

/// Each end of a separation has at most this share of the exceptions that chance would give it ...
const EXCEPTIONS: f64 = 0.15;
/// ... and is big enough to be sure of lacking this share of them.
const CERTAINTY: f64 = 0.5;
pub const COPY_CORRELATION: f64 = 0.9;

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    (subject.is_open_to_doubt() && !peers.is_easy_for(subject)).then(|| find(subject, peers.context))?
}

pub fn find(subject: &Subject, context: &Context) -> Option<Flag> {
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
    (high.1.certainty.max(low.1.certainty) >= CERTAINTY).then(|| CHECK.flag(Verdict::Suspect, message))
}
