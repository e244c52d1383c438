//! `outscores-rebuild`: a column knows more about the outcome than the source that it matches.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::{Lack, Subject};
use crate::report::Verdict;

pub const CHECK: Check = Check { id: "outscores-rebuild", test: Test::Each(check) };

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let Some(Lack::Outscores { given, source }) = subject.status().lack() else { return None };
    let message = format!(
        "It follows {} at the cutoff, yet has an AUC of {given:.2} where that has {source:.2}: doubt that the mapping between them was fitted without the outcomes.",
        peers.context.describe(subject.source.as_ref()?)
    );
    Some(CHECK.flag(Verdict::Suspect, message))
}
