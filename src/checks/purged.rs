//! `purged-rows`: accounts with no rows in a table are nearly all of one outcome.

use super::{Check, Context, Flag};
use crate::report::Verdict;
use crate::stats::bins::UNKNOWN;
use crate::stats::groups::compare;
use crate::table::Cell;
use crate::text;
use crate::timeline::Table;

/// The group has at most this share of the exceptions that chance would give it.
const EXCEPTIONS: f64 = 0.2;

/// `counts` are each row's records in the table at the cutoff.
pub fn check(table: &Table, counts: &[Cell], context: &Context) -> Option<Flag> {
    let half = |cell: &Cell| cell.value().map_or(UNKNOWN, |count| u8::from(count > 0.0));
    let groups = compare(context.population, &counts.iter().map(half).collect::<Vec<_>>(), None);
    let [empty, rest] = groups.as_slice() else { return None };
    let base = text::share(empty.churners + rest.churners, empty.rows + rest.rows);
    let exceptions = if empty.rate() > base { (1.0 - empty.rate()) / (1.0 - base) } else { empty.rate() / base };
    let message = format!(
        "{} had no rows in {} at the cutoff, and {} of them churned, against {} of the rest: rows may have been purged.",
        text::counted(empty.rows, "account"),
        table.name,
        text::percent(empty.rate()),
        text::percent(rest.rate()),
    );
    // Every account under audit had a row of its own, so a missing one was removed.
    let verdict = if table.own_rows && !table.has_created() { Verdict::Leak } else { Verdict::Suspect };
    (exceptions <= EXCEPTIONS && empty.p_value() < context.alpha)
        .then(|| Flag::new(Check::PurgedRows, verdict, message))
}
