//! `deciding-group`: rows that are blank, filled, zero, non-zero or of one level have one outcome.

use super::check::{Check, Flag, Peers, Test};
use super::explained::{is_explained, may_be_explained};
use super::purity::{Purity, SUBSTANTIAL};
use crate::examine::{Cut, Slice, Subject};
use crate::report::Verdict;

use crate::values::text;

pub const CHECK: Check = Check { id: "deciding-group", test: Test::Each(check) };

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    subject.is_open_to_doubt().then(|| find(subject, peers))?
}

pub fn find(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let (context, easy, crowded) = (peers.context, peers.is_easy_for(subject), peers.crowded);
    let slices = &subject.profile.slices;
    let judge = |slice: &Slice, period: Option<usize>, purity: Purity| {
        let verdict = match (purity.verdict(slice.cut)?, slice.cut) {
            (_, Cut::Default | Cut::Level) if crowded && !purity.rarer && subject.profile.is_graded() => return None,
            // Where many features separate, pure values are expected; pure blanks still are not.
            (Verdict::Leak, Cut::Default) if easy && purity.exceptions == 0.0 => Verdict::Suspect,
            (_, Cut::Default | Cut::Level | Cut::Range) if easy => return None,
            (Verdict::Suspect, _) if subject.status().is_vouched() => return None,
            // The thin end of an honest scale can be pure.
            (Verdict::Leak, Cut::Level) if !subject.given.kind.is_text() && purity.coverage < SUBSTANTIAL => {
                Verdict::Suspect
            }
            // An honest warning sign can multiply the odds of a rare outcome, and still leave it open.
            _ if !purity.is_nearly_pure() => Verdict::Suspect,
            (verdict, _) => verdict,
        };
        let is_in = |row: usize| {
            slice.holds(subject.given.cells[row])
                && period.is_none_or(|period| context.study.period_of[row] as usize == period)
        };
        if may_be_explained(subject) && peers.known_risk.is_some_and(|risk| is_explained(&purity, risk, is_in)) {
            return None;
        }
        let place = period.map_or(String::new(), |period| format!("In {}, ", context.period_names[period]));
        let ending = if purity.is_nearly_pure() {
            ": that alone decides the outcome".into()
        } else {
            format!(", against {} of all rows", text::percent(purity.base_rate))
        };
        let message = format!(
            "{place}{} of the {} where it is {} {}{ending}.",
            text::percent(purity.churn_rate),
            text::counted(purity.rows, "row"),
            slice.label,
            context.outcome_verb
        );
        Some((purity.certainty, CHECK.flag(verdict, message)))
    };
    let flags = slices.iter().flat_map(|slice| {
        Purity::anywhere(slice, slices.len(), context).filter_map(|(period, purity)| judge(slice, period, purity))
    });
    flags.min_by(|a, b| a.1.verdict.cmp(&b.1.verdict).then(b.0.total_cmp(&a.0))).map(|(_, flag)| flag)
}
