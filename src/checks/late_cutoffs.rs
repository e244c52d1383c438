//! `late-cutoffs`: the training table's own cutoffs are later than the calendar's or the outcomes', or were chosen by hindsight.

use super::check::{Check, Flag, Run, Test};
use crate::report::Verdict;
use crate::values::{DAY, text};

pub const CHECK: Check = Check { id: "late-cutoffs", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    if let Some(table) = run.dataset.and_then(|dataset| dataset.differences.at_last_rows.as_ref()) {
        let message = format!(
            "Nearly every account's cutoff is the day of its last row in {table}, and only later did anyone know that it was the last."
        );
        return vec![CHECK.flag(Verdict::Leak, message)];
    }
    let late_by = run.dataset.map_or(&[][..], |dataset| &dataset.differences.late_by);
    let Some(&most) = late_by.iter().max() else { return Vec::new() };
    let days = text::counted((most as u64).div_ceil(DAY as u64) as usize, "day");
    let rows = text::counted(late_by.len(), "row");
    vec![CHECK.flag(
        Verdict::Late,
        format!("In {rows}, the table's own cutoff is later than the calendar's or the outcome's, by up to {days}."),
    )]
}
