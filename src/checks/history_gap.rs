//! `history-gap`: history that does not join up.

use super::check::{Check, Flag, Run, Test};
use crate::cohort::Exports;
use crate::values::text;

pub const CHECK: Check = Check { id: "history-gap", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    run.dataset
        .iter()
        .flat_map(|dataset| history_gaps(&dataset.exports))
        .map(|message| CHECK.flag(None, message))
        .collect()
}

/// Names the fields of each table whose history is missing a write.
pub fn history_gaps(exports: &Exports) -> impl Iterator<Item = String> {
    exports.tables.iter().filter_map(|table| {
        let broken = table.fields.iter().filter(|field| field.history.gaps > 0);
        let broken: Vec<String> =
            broken.map(|field| format!("{} ({})", field.name, text::count(field.history.gaps))).collect();
        (!broken.is_empty()).then(|| format!("The history of {} has gaps in {}.", table.name, text::list(&broken, 12)))
    })
}
