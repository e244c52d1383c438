//! `outscores-rebuild`.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::Subject;

pub const CHECK: Check = Check { id: "outscores-rebuild", test: Test::Each(check) };

fn check(_: &Subject, _: &Peers) -> Option<Flag> {
    None
}
