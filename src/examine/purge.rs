//! Finds tables in which the accounts with no rows are nearly all of one outcome.

use super::context::Context;
use super::subject::Purge;
use crate::history::Table;
use crate::stats::bins::UNKNOWN;
use crate::stats::groups::{Contrast, Group, compare};
use crate::values::{Cell, text};

/// The group has at most this share of the exceptions that chance would give it.
const EXCEPTIONS: f64 = 0.15;

/// `counts` are each row's records in the table at the cutoff.
pub fn find_purge(table: &Table, counts: &[Cell], context: &Context) -> Option<Purge> {
    let half = |cell: &Cell| cell.value().map_or(UNKNOWN, |count| u8::from(count > 0.0));
    let groups = compare(context.population, &counts.iter().map(half).collect::<Vec<_>>(), None);
    let [empty, rest] = groups.as_slice() else { return None };
    let sum = |group: &Group| group.counts.iter().fold([0, 0], |sum, counts| [sum[0] + counts[0], sum[1] + counts[1]]);
    let overall = (None, sum(empty), sum(rest), &empty.overall);
    // Accounts that left later lose their rows too, so the pattern may be pure only in the last edition.
    let periods = (0..context.population.periods).filter(|_| context.population.periods > 1);
    let in_periods = periods.map(|p| (Some(p), empty.counts[p], rest.counts[p], &empty.by_period[p]));
    let alpha = context.alpha / (context.population.periods + 1) as f64;
    let purge = |(period, empty_counts, rest_counts, contrast): (Option<usize>, [u32; 2], [u32; 2], &Contrast)| {
        let rate = |[stayed, churned]: [u32; 2]| text::share(churned as usize, (stayed + churned) as usize);
        let (own, base) = (rate(empty_counts), rate([0, 1].map(|class| empty_counts[class] + rest_counts[class])));
        let exceptions = if own > base { (1.0 - own) / (1.0 - base) } else { own / base };
        (exceptions <= EXCEPTIONS && contrast.p_value(empty.design_effect) < alpha).then(|| Purge {
            table: table.name.clone(),
            period,
            accounts: (empty_counts[0] + empty_counts[1]) as usize,
            churn_rate: own,
            churn_rate_of_rest: rate(rest_counts),
            is_certain: table.own_rows && !table.has_created(),
        })
    };
    [overall].into_iter().chain(in_periods).find_map(purge)
}
