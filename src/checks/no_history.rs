//! `no-history`: fields whose changes nothing records.

use super::check::{Check, Flag, Run, Test};
use crate::examine::Subject;
use crate::values::text;

pub const CHECK: Check = Check { id: "no-history", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let has_none = |field: &&Subject| field.past.hidden.contains(&true) && !field.has_history();
    let names: Vec<&str> =
        run.fields.iter().map(|field| &field.subject).filter(has_none).map(|field| field.name.as_str()).collect();
    let message = format!("{} with no history: {}.", text::counted(names.len(), "field"), text::list(&names, 40));
    if names.is_empty() { Vec::new() } else { vec![CHECK.flag(None, message)] }
}
