//! `late-cutoffs`.

use super::check::{Check, Flag, Run, Test};

pub const CHECK: Check = Check { id: "late-cutoffs", test: Test::Run(check) };

fn check(_: &Run) -> Vec<Flag> {
    Vec::new()
}
