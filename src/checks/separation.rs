//! `separation`: a feature that splits the outcomes as honest ones do not.

use super::check::{Assessment, Check, Flag, Peers, PlacedFlags, Test};
use super::purity::{Purity, SUBSTANTIAL};
use crate::config::FieldRule;
use crate::error::Result;
use crate::examine::{Context, Cut, Subject};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "separation", test: Test::Together(check) };

/// Each end of a separation has at most this share of the exceptions that chance would give it ...
const EXCEPTIONS: f64 = 0.15;
/// ... and is big enough to be sure of lacking this share of them.
const CERTAINTY: f64 = 0.5;
/// One end of that size is enough, if the other has this much.
const CERTAINTY_OF_OTHER_END: f64 = 0.25;
/// To be doubted in spite of its timestamps, a column must separate most of each outcome.
const COVERAGE_AGAINST_PROOF: f64 = 0.5;
/// Features whose scores correlate this well count as one.
pub const COPY_CORRELATION: f64 = 0.9;
/// A feature stands apart from another if its AUC above 0.5 is this many times the other's.
pub const LEAD: f64 = 1.5;
/// A weaker feature does not show that honest ones can be strong here.
const PEER_AUC: f64 = 0.75;

fn check(assessed: &[Assessment], peers: &Peers) -> Result<PlacedFlags> {
    let found: Vec<Option<Flag>> = assessed.iter().map(|one| find(&one.subject, peers.context)).collect();
    // Only features that are above suspicion can speak for another, or two leaks would excuse each other.
    let unsuspected = assessed.iter().zip(&found).filter(|(one, flag)| flag.is_none() && !one.is_flagged());
    let unsuspected: Vec<&Subject> = unsuspected.map(|(one, _)| &one.subject).collect();
    // The ends of any strong scale separate. That is no news where another feature is nearly as strong.
    let has_peer = |subject: &Subject| {
        let (profile, is_scale) = (&subject.profile, subject.given.kind.is_ordered() && subject.profile.is_graded());
        is_scale
            && unsuspected.iter().any(|other| {
                profile.auc - 0.5 < LEAD * (other.profile.auc - 0.5)
                    && other.profile.auc >= PEER_AUC
                    && other.profile.scores.correlation(&profile.scores).abs() < COPY_CORRELATION
            })
    };
    let is_doubted = |subject: &Subject| {
        let is_vouched_for = subject.rule.as_ref().is_some_and(FieldRule::vouches);
        (subject.is_open_to_doubt() || (subject.status().is_proved() && !is_vouched_for))
            && !peers.is_easy_for(subject)
            && !has_peer(subject)
    };
    let flags = found.into_iter().enumerate().filter_map(|(place, flag)| Some((place, flag?)));
    // Timestamps can be back-dated or bypassed, so a proof does not silence this.
    let with_doubt = |(place, flag): (usize, Flag)| match assessed[place].subject.doubt() {
        Some(doubt) => (place, Flag { message: format!("{} {doubt}", flag.message), ..flag }),
        None => (place, flag),
    };
    Ok(flags.filter(|(place, _)| is_doubted(&assessed[*place].subject)).map(with_doubt).collect())
}

pub fn find(subject: &Subject, context: &Context) -> Option<Flag> {
    let slices = &subject.profile.slices;
    let ends = slices
        .iter()
        .filter(|slice| slice.cut != Cut::Default)
        .filter_map(|slice| Some((slice, Purity::overall(slice, slices.len(), context)?)));
    let ends: Vec<_> = ends.filter(|(_, purity)| purity.exceptions <= EXCEPTIONS).collect();
    let least_coverage = if subject.status().is_proved() { COVERAGE_AGAINST_PROOF } else { SUBSTANTIAL };
    let end = |churned: bool| {
        let side = || ends.iter().filter(|(_, purity)| purity.churned == churned);
        // Small levels that are extreme by the handful say little about the feature as a whole.
        let coverage: f64 = side().map(|(_, purity)| purity.coverage).sum();
        side()
            .max_by(|a, b| a.1.certainty.total_cmp(&b.1.certainty))
            .filter(|end| coverage >= least_coverage && end.1.certainty >= CERTAINTY_OF_OTHER_END)
    };
    let (high, low) = (end(true)?, end(false)?);
    let message = format!(
        "The share that {} runs from {} where it is {} to {} where it is {}.",
        context.outcome_verb,
        text::percent(low.1.churn_rate),
        low.0.label,
        text::percent(high.1.churn_rate),
        high.0.label,
    );
    (high.1.certainty.max(low.1.certainty) >= CERTAINTY).then(|| CHECK.flag(Verdict::Suspect, message))
}
