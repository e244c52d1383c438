//! `lopsided-blanks`: a field is filled, or blank, far more often for one outcome.

use super::check::{Check, Flag, Peers, Test};
use super::deciding_group;
use super::purity::Purity;
use crate::examine::{Cut, Subject};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "lopsided-blanks", test: Test::Each(check) };

/// Optional questions, which keen customers answer more readily, reach about 6 times as often.
const LEAST_LIFT: f64 = 8.0;
/// The rows must be enough to be sure of this much.
const LEAST_SURE_LIFT: f64 = 4.0;
/// The share of the rarer outcome that it must hold. A rare warning sign can be lopsided and honest.
const COVERAGE_OF_RARER: f64 = 0.2;
/// So can a minority that seldom leaves, such as accounts with a long contract.
const COVERAGE_OF_COMMONER: f64 = 0.5;

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    if !subject.is_open_to_doubt() || subject.status().is_vouched() {
        return None;
    }
    let (context, slices) = (peers.context, &subject.profile.slices);
    let is_lopsided = |purity: &Purity| {
        let coverage = if purity.rarer { COVERAGE_OF_RARER } else { COVERAGE_OF_COMMONER };
        purity.lift >= LEAST_LIFT && purity.sure_lift >= LEAST_SURE_LIFT && purity.coverage >= coverage
    };
    let found = slices.iter().filter(|slice| slice.cut == Cut::Presence).flat_map(|slice| {
        Purity::anywhere(slice, slices.len(), context).map(move |(period, purity)| (slice, period, purity))
    });
    let (slice, period, purity) =
        found.filter(|found| is_lopsided(&found.2)).max_by(|a, b| a.2.sure_lift.total_cmp(&b.2.sure_lift))?;
    let shares = [purity.coverage, purity.coverage / purity.lift];
    let [of_churners, of_others] = if purity.churned { shares } else { [shares[1], shares[0]] }.map(text::percent);
    let start = period.map_or("It".into(), |period| format!("In {}, it", context.period_names[period]));
    let message = format!(
        "{start} is {} in {of_churners} of the rows that {}, and in {of_others} of the others.",
        slice.label, context.outcome_verb
    );
    // One cause, one finding.
    deciding_group::find(subject, peers).is_none().then(|| CHECK.flag(Verdict::Suspect, message))
}
