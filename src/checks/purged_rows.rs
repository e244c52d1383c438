//! `purged-rows`: it reads a table in which the accounts with no rows are nearly all of one outcome.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::Subject;
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "purged-rows", test: Test::Each(check) };

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let purge = subject.past.purge.as_ref()?;
    let place = purge.period.map_or(String::new(), |period| format!("In {}, ", peers.context.period_names[period]));
    let message = format!(
        "{place}{} had no rows in {} at the cutoff, and {} of them {}, against {} of the rest: rows may have been purged, which no timestamp would show.",
        text::counted(purge.accounts, "account"),
        purge.table,
        text::percent(purge.churn_rate),
        peers.context.outcome_verb,
        text::percent(purge.churn_rate_of_rest)
    );
    Some(CHECK.flag(if purge.is_certain { Verdict::Leak } else { Verdict::Suspect }, message))
}
