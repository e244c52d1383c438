//! The sanity check as sentences, for the terminal and for `init`.

use crate::report::{EditionCounts, MatchRate, Sanity};
use crate::values::text::{self, count};

const EDITIONS_SHOWN: usize = 6;

/// With `all`, no edition or table is left out.
pub fn sanity_lines(sanity: &Sanity, has_calendar: bool, all: bool) -> Vec<String> {
    let earlier = if all { 0 } else { sanity.editions.len().saturating_sub(EDITIONS_SHOWN) };
    let counts = |edition: &EditionCounts| {
        format!("{} {} = {} + {}", edition.name, count(edition.exhibitors), count(edition.renewed), count(edition.lost))
    };
    let mut editions = Vec::from_iter((earlier > 0).then(|| format!("{} earlier (--all lists them)", count(earlier))));
    editions.extend(sanity.editions[earlier..].iter().map(counts));
    let rate = |table: &MatchRate| format!("{} {}", table.name, text::percent(text::share(table.matched, table.rows)));
    let rates: Vec<String> = sanity.tables.iter().filter(|table| all || table.matched < table.rows).map(rate).collect();
    let matched = match rates.len() {
        0 => "Every row has an account.".into(),
        shown if shown < sanity.tables.len() => {
            format!("Rows with an account: {}, other tables 100%.", rates.join(", "))
        }
        _ => format!("Rows with an account: {}.", rates.join(", ")),
    };
    let sum = if has_calendar { "Exhibitors = renewed + lost" } else { "Rows = stayed + left" };
    let mut lines = vec![format!("{sum}: {}. {matched}", editions.join("; "))];
    if sanity.doubtful_names > 0 {
        let names = text::counted(sanity.doubtful_names, "name");
        lines.push(format!("In doubt: {names}. `leakcheck init DIR --aliases` lists each with its likely matches."));
    }
    lines.extend(sanity.missed_snapshots.iter().cloned());
    lines
}
