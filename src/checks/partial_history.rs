//! `partial-history`: features that can be rebuilt for some editions only, and snapshots that are old.

use indexmap::IndexMap;

use super::check::{Check, Flag, Run, Test};
use crate::cohort::{Cohort, Dataset, Exports, Period};
use crate::values::{DAY, text};

pub const CHECK: Check = Check { id: "partial-history", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(Dataset { exports, cohort, .. }) = run.dataset else { return Vec::new() };
    let mut uncovered: IndexMap<&[bool], Vec<&str>> = IndexMap::new();
    for feature in
        run.features.iter().map(|feature| &feature.subject).filter(|feature| feature.past.hidden.contains(&true))
    {
        uncovered.entry(&feature.past.hidden).or_default().push(&feature.name);
    }
    let describe = |(hidden, names): (&[bool], Vec<&str>)| {
        let editions =
            if hidden.contains(&false) { text::list(&cohort.period_names(hidden), 8) } else { "any cutoff".into() };
        format!("Cannot be rebuilt for {editions}, and so left out there: {}.", text::list(&names, 40))
    };
    let messages = uncovered.into_iter().map(describe).chain(stale_snapshots(exports, cohort));
    messages.map(|message| CHECK.flag(None, message)).collect()
}

/// Says how far before a cutoff the last snapshot of each table can lie.
pub fn stale_snapshots(exports: &Exports, cohort: &Cohort) -> impl Iterator<Item = String> {
    exports.tables.iter().filter_map(|table| {
        let taken = || table.histories.iter().flat_map(|history| &history.snapshots);
        let age = |period: &Period| Some((period.cutoff - taken().filter(|&&taken| taken < period.cutoff).max()?) / DAY);
        let days = text::counted(cohort.periods.iter().filter_map(age).max().filter(|&days| days > 0)? as usize, "day");
        Some(format!("The snapshot of {} that stands for a cutoff is up to {days} older than it; a change since then may have come first.", table.name))
    })
}
