//! `split-copies`: test rows that are copies or blends of training rows.

use super::check::{Check, Flag, Run, Test};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "split-copies", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(split) = run.split else { return Vec::new() };
    let copied = (split.copied_test_rows > 0).then(|| {
        format!(
            "{} of the {} copy a training row.",
            text::count(split.copied_test_rows),
            text::counted(split.test_rows, "test row")
        )
    });
    let blended = split.blended_share.map(|share| {
        format!("{} of one outcome's test rows are blends of other rows, as SMOTE makes them.", text::percent(share))
    });
    copied
        .into_iter()
        .chain(blended)
        .map(|found| CHECK.flag(Verdict::Leak, format!("{found} Split first, and resample only the training rows.")))
        .collect()
}
