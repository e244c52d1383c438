//! The cohort for scoring: every account at one instant, with no outcomes.

use super::cases::{Case, Cohort};
use super::exports::Exports;
use crate::values::{DAY, Instant};

/// An edition that closes within this long is under way, and is the one to score for.
const SHOW_LENGTH: i64 = 7 * DAY;

/// `at` is the cutoff, so features mean what they did in training. Each account is scored for
/// the edition that last closed among the shows whose latest edition it attended.
pub fn cohort_at(exports: &Exports, at: Instant) -> Cohort {
    let calendar = &exports.calendar;
    let is_current = |edition: &u32| {
        let closed = |edition: u32| calendar.get(edition).is_some_and(|edition| edition.close <= at + SHOW_LENGTH);
        closed(*edition) && !calendar.editions[*edition as usize].next.is_some_and(closed)
    };
    let latest = (0..calendar.editions.len() as u32).rfind(is_current);
    let case = |account: u32| {
        let editions =
            exports.tables.iter().flat_map(|table| table.records(account).map(|record| table.edition(record)));
        match editions.filter(is_current).max().or(latest) {
            Some(edition) => {
                let renewal_start = calendar.editions[edition as usize].renewal_start.unwrap_or(at);
                Case { account, cutoff: at, edition, renewal_start }
            }
            None => Case::at(account, at),
        }
    };
    let existed = |&account: &u32| !exports.is_created_later(&Case::at(account, at));
    Cohort::new(
        (0..exports.accounts.len() as u32).filter(existed).map(case).collect(),
        Vec::new(),
        calendar,
        &exports.zone,
    )
}
