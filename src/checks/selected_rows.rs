//! `selected-rows`: rows were left out, added or repeated in a way that predicts the outcome.

use super::check::{Check, Flag, Run, Test};
use crate::examine::{Choice, Selection};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "selected-rows", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let flag = |selection: &Selection| {
        let how = match selection.choice {
            Choice::LeftOut => "of the outcomes left out of the training table",
            Choice::Added => "in the training table that the outcomes lack",
            Choice::Repeated => "repeated in the training table",
        };
        let effect = if selection.depends_on_risk {
            "changes how the features relate to the outcome"
        } else {
            "predicts the outcome, among rows that looked alike at the cutoff"
        };
        let [churned, rest] = [selection.churn_rate, selection.churn_rate_of_rest].map(text::percent);
        let rows = text::counted(selection.rows, "row");
        CHECK.flag(
            Verdict::Leak,
            format!("Being one of the {rows} {how} {effect}: {churned} of them churned, against {rest} of the rest."),
        )
    };
    run.selections.iter().map(flag).collect()
}
