//! `rule-says-renewal`: the user's rule puts it in or after renewal.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::Subject;
use crate::report::Verdict;

pub const CHECK: Check = Check { id: "rule-says-renewal", test: Test::Each(check) };

fn check(subject: &Subject, _: &Peers) -> Option<Flag> {
    let rule = subject.rule.as_ref().filter(|rule| rule.accuses() && !rule.built_in)?;
    // A training column shown to hold its value at the cutoff is clean, whatever its field holds later.
    let is_dated = subject.is_dated();
    let reason = rule.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
    (!is_dated).then(|| CHECK.flag(Verdict::Leak, format!("Your rule says that it is {}.{reason}", rule.describe())))
}
