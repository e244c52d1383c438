//! `treatment-as-feature`: it is the outcomes' own `treated` or `decided` column.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::Subject;
use crate::report::Verdict;
use crate::values::names;

pub const CHECK: Check = Check { id: "treatment-as-feature", test: Test::Each(check) };

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let column = names::fold(subject.name.split_once('.').map_or(&subject.name, |name| name.1));
    let (key, _) = peers.context.settled_later.iter().find(|(_, name)| names::fold(name) == column)?;
    let message = format!("It is the outcomes' `{key}` column, which is settled after the cutoff.");
    (!subject.status().is_known()).then(|| CHECK.flag(Verdict::Leak, message))
}
