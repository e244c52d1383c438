//! `unproved-signal`.

use super::check::{Assessment, Check, Flag, Peers, Test};
use crate::error::Result;

pub const CHECK: Check = Check { id: "unproved-signal", test: Test::Together(check) };

fn check(_: &[Assessment], _: &Peers) -> Result<Vec<(usize, Flag)>> {
    Ok(Vec::new())
}
