//! `auc-climb`: the model gets steeply better when it is read after the cutoff.

use super::check::{Check, Climb, Flag, Run, Test};
use crate::values::text;

pub const CHECK: Check = Check { id: "auc-climb", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(Climb { offset, at_cutoff, rise, causes }) = run.climb else { return Vec::new() };
    let by = if causes.is_empty() { String::new() } else { format!(", driven by {}", text::list(causes, 5)) };
    let peak = at_cutoff + rise;
    vec![CHECK.flag(None, format!("AUC climbs from {at_cutoff:.2} at the cutoff to {peak:.2} at {offset} days{by}."))]
}
