//! `decided-before-cutoff`: rows whose label was no longer open at their cutoff raise the AUC.

use super::check::{Check, Flag, Run, Test};
use crate::examine::Decided;
use crate::report::Verdict;
use crate::stats::auc::CLEAR_GAIN;
use crate::values::text;

pub const CHECK: Check = Check { id: "decided-before-cutoff", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(&Decided { ref is_decided, ref cause, auc, auc_of_open }) = run.decided else { return Vec::new() };
    let effect = match auc_of_open {
        Some(open) => format!("The AUC is {auc:.2} with them, and {open:.2} without."),
        None => "No row is left to predict.".into(),
    };
    let rows = text::count(is_decided.iter().filter(|&&own| own == Some(true)).count());
    let tried = text::counted(is_decided.iter().flatten().count(), "row");
    let message = match cause {
        Some(cause) => format!("In {rows} of {tried}, the label was decided by the account's past: {cause}. {effect}"),
        None => format!(
            "In {rows} of the {tried} that replay tried, the label was decided by the account's past: it had already left, or the label's window looks back. {effect}"
        ),
    };
    vec![CHECK.flag(auc_of_open.is_none_or(|open| auc - open >= CLEAR_GAIN).then_some(Verdict::Leak), message)]
}
