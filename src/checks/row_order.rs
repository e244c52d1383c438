//! `row-order`: the outcome can be read from a row's position in its file.

use super::check::{Check, Flag, Run, Test};
use super::identifier::telling_order;
use crate::values::Cell;

pub const CHECK: Check = Check { id: "row-order", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(file_rows) = run.file_rows else { return Vec::new() };
    let positions = run.context.study.rows.iter().map(|&row| Cell::new(file_rows[row as usize].into())).collect();
    let flag = |auc: f64| CHECK.flag(None, format!("A row's position in the file has an AUC of {auc:.2}."));
    telling_order(positions, run.context).map(flag).into_iter().collect()
}
