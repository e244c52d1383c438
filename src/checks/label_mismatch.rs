//! `label-mismatch`: the training table's labels are not the outcomes'.

use super::check::{Check, Flag, Run, Test};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "label-mismatch", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(differences) = run.dataset.map(|dataset| &dataset.differences).filter(|found| found.labels_differing > 0)
    else {
        return Vec::new();
    };
    let message = format!(
        "The training table and [outcomes] disagree on {} of {}. The table's own are used here.",
        text::count(differences.labels_differing),
        text::counted(differences.labels_compared, "label")
    );
    vec![CHECK.flag(Verdict::Suspect, message)]
}
