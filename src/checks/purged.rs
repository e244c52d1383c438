//! `purged-rows`: accounts with no rows in a table are nearly all of one outcome.

use super::{Check, Context, Flag};
use crate::report::Verdict;
use crate::stats::bins::UNKNOWN;
use crate::stats::groups::{Contrast, Group, compare};
use crate::table::Cell;
use crate::text;
use crate::timeline::Table;

/// The group has at most this share of the exceptions that chance would give it.
const EXCEPTIONS: f64 = 0.15;

/// `counts` are each row's records in the table at the cutoff.
pub fn check(table: &Table, counts: &[Cell], context: &Context) -> Option<Flag> {
    let half = |cell: &Cell| cell.value().map_or(UNKNOWN, |count| u8::from(count > 0.0));
    let groups = compare(context.population, &counts.iter().map(half).collect::<Vec<_>>(), None);
    let [empty, rest] = groups.as_slice() else { return None };
    let sum = |group: &Group| group.counts.iter().fold([0, 0], |sum, counts| [sum[0] + counts[0], sum[1] + counts[1]]);
    let overall = (String::new(), sum(empty), sum(rest), &empty.overall);
    // Accounts that left later lose their rows too, so the pattern may be pure only in the last edition.
    let periods = context.period_names.iter().enumerate().filter(|_| context.population.periods > 1);
    let in_periods =
        periods.map(|(p, name)| (format!("In {name}, "), empty.counts[p], rest.counts[p], &empty.by_period[p]));
    let alpha = context.alpha / (context.population.periods + 1) as f64;
    let purge = |(place, empty_counts, rest_counts, contrast): (String, [u32; 2], [u32; 2], &Contrast)| {
        let rate = |[stayed, churned]: [u32; 2]| text::share(churned as usize, (stayed + churned) as usize);
        let (own, base) = (rate(empty_counts), rate([0, 1].map(|class| empty_counts[class] + rest_counts[class])));
        let exceptions = if own > base { (1.0 - own) / (1.0 - base) } else { own / base };
        let message = format!(
            "{place}{} had no rows in {} at the cutoff, and {} of them churned, against {} of the rest: rows may have been purged.",
            text::counted((empty_counts[0] + empty_counts[1]) as usize, "account"),
            table.name,
            text::percent(own),
            text::percent(rate(rest_counts)),
        );
        (exceptions <= EXCEPTIONS && contrast.p_value(empty.design_effect) < alpha).then_some(message)
    };
    // Every account under audit had a row of its own, so a missing one was removed.
    let verdict = if table.own_rows && !table.has_created() { Verdict::Leak } else { Verdict::Suspect };
    [overall]
        .into_iter()
        .chain(in_periods)
        .find_map(purge)
        .map(|message| Flag::new(Check::PurgedRows, verdict, message))
}
