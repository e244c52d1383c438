//! `renewal-rows`: rebooking on site, which is left out at the cutoff.

use super::check::{Check, Flag, Run, Test};
use crate::cohort::{Case, Cohort, Exports};
use crate::history::Table;
use crate::values::text;

pub const CHECK: Check = Check { id: "renewal-rows", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let message = run.dataset.and_then(|dataset| renewal_rows(&dataset.exports, &dataset.cohort));
    message.map(|message| CHECK.flag(None, message)).into_iter().collect()
}

/// Counts the rows that are dated before a cutoff and left out as part of its renewal.
pub fn renewal_rows(exports: &Exports, cohort: &Cohort) -> Option<String> {
    let count = |table: &Table| {
        let of_case = |case: &Case| {
            let records = table.records(case.account);
            records
                .filter(|&record| {
                    table.created(record).max(table.joined(record)) < case.cutoff
                        && exports.belongs_to_renewal(table, case, record)
                })
                .count()
        };
        let rows: usize = cohort.cases.iter().map(of_case).sum();
        (rows > 0).then(|| format!("{} in {}", text::counted(rows, "row"), table.name))
    };
    let counts: Vec<String> = exports.tables.iter().filter(|table| table.has_editions()).filter_map(count).collect();
    (!counts.is_empty())
        .then(|| format!("Dated before the cutoff but for a later edition, and so left out: {}.", counts.join(", ")))
}
