//! `renewal-before-cutoff`: values that precede the cutoff but belong to the renewal.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::Subject;
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "renewal-before-cutoff", test: Test::Each(check) };

fn check(subject: &Subject, _: &Peers) -> Option<Flag> {
    if let Some(late) = subject.late().filter(|late| late.on_site > 0) {
        let rows = text::counted(late.on_site, "row");
        let message = format!("On {rows} it holds a value that precedes the cutoff but belongs to the renewal.");
        return Some(CHECK.flag(Verdict::Leak, message));
    }
    let hint = "Writes to it between the start of renewal and the cutoff predict the outcome. If they are part of the renewal, say so with a rule.";
    subject.past.renewal_writes_predict.then(|| CHECK.flag(None, hint))
}
