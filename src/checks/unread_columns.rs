//! `unread-columns`: the table has columns that a model could read and no check has.

use super::check::{Check, Flag, Run, Test};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "unread-columns", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    if run.unread_columns.is_empty() {
        return Vec::new();
    }
    let message = format!(
        "Lists and structs are not checked: {}. Give the columns that the model makes of them, or name them in {} if it reads none.",
        text::list(run.unread_columns, 20),
        if run.dataset.is_some() { "`model.ignore`" } else { "--ignore" }
    );
    vec![CHECK.flag(Verdict::Suspect, message)]
}
