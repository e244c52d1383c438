//! `repeated-rows`: rows that copy another.

use super::check::{Check, Flag, Run, Test};
use crate::values::text;

pub const CHECK: Check = Check { id: "repeated-rows", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let message = |copies| {
        format!(
            "{} an earlier one. Copies are kept in one fold.",
            match copies {
                1 => "1 row repeats".into(),
                _ => format!("{} rows repeat", text::count(copies)),
            }
        )
    };
    (run.repeated_rows > 0).then(|| CHECK.flag(None, message(run.repeated_rows))).into_iter().collect()
}
