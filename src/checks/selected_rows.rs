//! `selected-rows`: rows were left out, added or repeated in a way that predicts the outcome.

use super::check::{Check, Flag, Run, Test};
use crate::examine::{Choice, Selection};
use crate::replay::Hindsight;
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "selected-rows", test: Test::Run(check) };

/// Balancing leaves out rows that stayed, unless churners are still well over half of the table.
const MOST_BALANCED: f64 = 0.6;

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
            format!(
                "Being one of the {rows} {how} {effect}: {churned} of them {}, against {rest} of the rest.",
                run.context.outcome_verb
            ),
        )
    };
    let Hindsight { vanished, appeared, on_unknown, chosen_by, rests_on, is_sampled } =
        run.hindsight.cloned().unwrap_or_default();
    let replayed = |rows: usize, verdict: Verdict, what: String| {
        (rows > 0).then(|| CHECK.flag(verdict, format!("In replay, {} {what}.", text::counted(rows, "row"))))
    };
    let named = |sources: &[String]| {
        if sources.is_empty() { String::new() } else { format!(", in {}", text::list(sources, 4)) }
    };
    let (later, undated) = (named(&chosen_by), named(&rests_on));
    // With outcomes of its own, an audit tests the rows that were left out.
    let is_tested = run.dataset.is_some_and(|dataset| dataset.differences.matched > 0);
    let by_replay = [
        replayed(
            vanished,
            Verdict::Leak,
            format!(
                "went from the table when the account was rewound to the cutoff: rows are chosen by what happened later{later}"
            ),
        ),
        replayed(
            appeared,
            Verdict::Leak,
            format!(
                "came into the table when the account was rewound to the cutoff: rows are left out for what happened later{later}"
            ),
        ),
        replayed(
            if is_tested { 0 } else { on_unknown },
            Verdict::Suspect,
            format!(
                "went from the table when cells that cannot be rebuilt were exchanged: rows are chosen by something that nothing dates{undated}. Export its history, or give it a rule: `written = \"at-its-time\"` for a time that is filled in once, such as a cancellation's, or `\"before-cutoff\"` for what never changes"
            ),
        ),
    ];
    // Replay has tested a draw by the label for hindsight, and the statistics would only find that draw again.
    let commoner = f64::from(run.context.base_rate() > MOST_BALANCED);
    let is_drawn_by_label = |selection: &Selection| {
        is_sampled
            && selection.choice == Choice::LeftOut
            && !selection.depends_on_risk
            && selection.churn_rate == commoner
    };
    by_replay
        .into_iter()
        .flatten()
        .chain(run.selections.iter().filter(|own| !is_drawn_by_label(own)).map(flag))
        .collect()
}
