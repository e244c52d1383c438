//! `no-match`: a training column is not what it is declared to be.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::{Method, Subject};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "no-match", test: Test::Each(check) };

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let Method::NoMatch { share_at_cutoff } = subject.standing.method else { return None };
    let (source, share) = (peers.context.describe(subject.source.as_ref()?), text::percent(share_at_cutoff));
    let message = format!(
        "It is declared as {source}, and matches that at no instant: at {}, on {share} of rows.",
        peers.context.cutoff_name()
    );
    Some(CHECK.flag(Verdict::Unverifiable, message))
}
