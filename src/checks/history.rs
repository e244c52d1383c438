//! Findings about the exports as a whole: missing, partial and broken history, and on-site rebooking.

use super::{Check, Flag, Subject};
use crate::config::Aggregate;
use crate::features::{Cohort, Measure, Period};
use crate::text;
use crate::time::DAY;
use crate::timeline::Exports;

pub fn check(exports: &Exports, cohort: &Cohort, fields: &[Subject], features: &[Subject]) -> Vec<Flag> {
    let mut flags = Vec::new();
    let has_none = |subject: &&Subject| subject.proof.hidden.contains(&true) && !subject.has_history();
    let without: Vec<&str> = fields.iter().filter(has_none).map(|field| field.name.as_str()).collect();
    if !without.is_empty() {
        let message =
            format!("{} with no history: {}.", text::counted(without.len(), "field"), text::list(&without, 40));
        flags.push(Flag::new(Check::NoHistory, None, message));
    }

    let mut uncovered: Vec<(&[bool], Vec<&str>)> = Vec::new();
    for feature in features.iter().filter(|feature| feature.proof.hidden.contains(&true)) {
        match uncovered.iter_mut().find(|(hidden, _)| *hidden == feature.proof.hidden) {
            Some((_, names)) => names.push(&feature.name),
            None => uncovered.push((&feature.proof.hidden, vec![&feature.name])),
        }
    }
    for (hidden, names) in uncovered {
        let editions =
            if hidden.contains(&false) { text::list(&cohort.period_names(hidden), 8) } else { "any edition".into() };
        let message = format!("Cannot be rebuilt for {editions}, and so left out there: {}.", text::list(&names, 40));
        flags.push(Flag::new(Check::PartialHistory, None, message));
    }

    flags.extend(gaps(exports).map(|message| Flag::new(Check::HistoryGap, None, message)));
    flags.extend(stale_snapshots(exports, cohort).map(|message| Flag::new(Check::PartialHistory, None, message)));
    flags.extend(renewal_rows(exports, cohort).map(|message| Flag::new(Check::RenewalRows, None, message)));
    flags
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

/// Counts the rows that are dated before a cutoff and left out as part of its renewal.
pub fn renewal_rows(exports: &Exports, cohort: &Cohort) -> Option<String> {
    let count = |table| {
        let measure = Measure::new(exports, table, None, Aggregate::Count);
        let of_case = |case: &crate::features::Case| {
            let records = table.records(case.account);
            records
                .filter(|&record| {
                    table.created(record).max(table.joined(record)) < case.cutoff
                        && measure.belongs_to_renewal(case, record)
                })
                .count()
        };
        let rows: usize = cohort.cases.iter().map(of_case).sum();
        (rows > 0).then(|| format!("{} in {}", text::counted(rows, "row"), table.name))
    };
    let counts: Vec<String> = exports.tables.iter().filter(|table| table.has_editions()).filter_map(count).collect();
    (!counts.is_empty())
        .then(|| format!("Dated before the cutoff but for a later edition, and so left out: {}.", counts.join(", ")))
}

/// Names the fields of each table whose history is missing a write.
pub fn gaps(exports: &Exports) -> impl Iterator<Item = String> {
    exports.tables.iter().filter_map(|table| {
        let broken = table.fields.iter().filter(|field| field.history.gaps > 0);
        let broken: Vec<String> =
            broken.map(|field| format!("{} ({})", field.name, text::count(field.history.gaps))).collect();
        (!broken.is_empty()).then(|| format!("The history of {} has gaps in {}.", table.name, text::list(&broken, 12)))
    })
}
