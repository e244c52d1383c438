//! `telltale-mismatch`: the few rows of a training column that match nothing give the outcome away.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::{Lack, Subject};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "telltale-mismatch", test: Test::Each(check) };

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let Some(Lack::Strays { rows, churn_rate, is_certain }) = subject.status().lack() else { return None };
    let (rows, churned) = (text::counted(rows, "row"), text::percent(churn_rate));
    Some(CHECK.flag(
        if is_certain { Verdict::Leak } else { Verdict::Unverifiable },
        format!(
            "It matches the exports at {} except on {rows}, of which {churned} {}.",
            peers.context.cutoff_name(),
            peers.context.outcome_verb
        ),
    ))
}
