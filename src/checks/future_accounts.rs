//! `future-accounts`: training rows for accounts that did not exist yet.

use super::check::{Check, Flag, Run, Test};
use crate::cohort::{Case, Dataset};
use crate::report::Verdict;
use crate::stats::rate;
use crate::values::{pick, rows_where, text};

pub const CHECK: Check = Check { id: "future-accounts", test: Test::Run(check) };

/// With no row of its own to date an account, fewer first rows after the cutoff than this may be slow starters.
const LEAST_BY_FIRST_ROW: usize = 5;

fn check(run: &Run) -> Vec<Flag> {
    let Some(dataset @ Dataset { exports, cohort, training: Some(_), .. }) = run.dataset else { return Vec::new() };
    let by_own_row = rows_where(cohort.len(), |row| exports.is_created_later(&cohort.cases[row]));
    // An account with no rows at all shows that the table's accounts were not taken from these rows.
    let has_rows = |case: &Case| exports.tables.iter().any(|table| !table.records(case.account).is_empty());
    let is_taken_from_rows = dataset.outcomes.is_none()
        && !exports.tables.iter().any(|table| table.own_rows && table.has_created())
        && cohort.cases.iter().all(has_rows);
    let by_first_row =
        rows_where(cohort.len(), |row| is_taken_from_rows && exports.has_only_later_rows(&cohort.cases[row]));
    let (rows, how) = match by_first_row.len() >= LEAST_BY_FIRST_ROW {
        true => (by_first_row, "whose first row came"),
        false => (by_own_row, "that were created"),
    };
    let churned = text::percent(rate(pick(&cohort.churned, &rows)));
    let message = format!(
        "In {}, the account did not yet exist: they are for accounts {how} after the cutoff, and {churned} of them {}.",
        text::counted(rows.len(), "row"),
        run.context.outcome_verb
    );
    if rows.is_empty() { Vec::new() } else { vec![CHECK.flag(Verdict::Leak, message)] }
}
