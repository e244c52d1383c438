//! A training table's rows beside the outcomes'.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use super::calendar::{Calendar, NO_EDITION};
use super::cases::{Case, Cohort, MOST_PERIODS};
use super::derive::LabelWindow;
use super::exports::Exports;
use super::labelled::{LabelledRow, NO_LABEL};
use crate::history::Table;
use crate::stats::rate;
use crate::values::{DAY, Instant};

/// A row's own cutoff stands for an outcome's, or an edition's close, no further from it than this.
const SAME_CYCLE: i64 = 183 * DAY;

/// How a training table's rows, labels and cutoffs differ from the outcomes and the calendar.
#[derive(Default)]
pub struct Differences {
    /// How many labels were compared, and how many of those differ.
    pub labels_compared: usize,
    pub labels_differing: usize,
    /// By how long each cutoff that is too late is so.
    pub late_by: Vec<i64>,
    /// Settled outcomes at the table's cutoffs that it has no row for.
    pub left_out: Vec<LabelledRow>,
    /// Its own rows that have no outcome.
    pub added: Vec<Case>,
    /// How many of the outcomes have a row in it.
    pub matched: usize,
    /// The table in which nearly every account's cutoff is the day of its last row.
    pub at_last_rows: Option<String>,
}

/// An account's last row is known only later, so such a cutoff was chosen by hindsight.
pub fn cutoffs_at_last_rows(cohort: &Cohort, exports: &Exports) -> Option<String> {
    const NEARLY_ALL: f64 = 0.9;
    const LEAST_DAYS: usize = 30;
    let day = |case: &Case| exports.zone.day(case.cutoff - 1);
    let last_cases = Vec::from_iter(cohort.cases.chunk_by(|a, b| a.account == b.account).filter_map(<[Case]>::last));
    let is_at_last_row = |table: &Table, case: &Case| {
        let records = table.records(case.account);
        records.len() > 1 && (day(case) - 1..=day(case)).contains(&exports.zone.day(table.created(records.end - 1)))
    };
    let has_own_days = cohort.cases.len() < last_cases.len() * 2
        && BTreeSet::from_iter(last_cases.iter().map(|case| day(case))).len() >= LEAST_DAYS;
    let ends_there = |table: &&Table| rate(last_cases.iter().map(|case| is_at_last_row(table, case))) >= NEARLY_ALL;
    exports
        .tables
        .iter()
        .filter(|table| has_own_days && table.all_dated)
        .find(ends_there)
        .map(|table| table.name.clone())
}

/// The outcomes, sorted, and the outcome at any other cutoff where a horizon gives one.
pub struct Outcomes<'a> {
    pub rows: &'a [LabelledRow],
    pub by_horizon: Option<&'a LabelWindow<'a>>,
}

impl Outcomes<'_> {
    fn of_account(&self, account: u32) -> Range<usize> {
        let start = self.rows.partition_point(|row| row.case.account < account);
        start..start + self.rows[start..].iter().take_while(|row| row.case.account == account).count()
    }

    /// The position of the outcome with the same account and cutoff, and the same edition if the case has one.
    pub fn position(&self, case: &Case) -> Option<usize> {
        let is_same = |other: &Case| {
            other.cutoff == case.cutoff
                && (other.edition == case.edition || other.edition.max(case.edition) == NO_EDITION)
        };
        self.of_account(case.account).find(|&place| is_same(&self.rows[place].case))
    }

    /// Training rows keep their own labels, take the outcomes' where they have none, and are left out with them.
    pub fn compare(&self, own: &mut [LabelledRow]) -> Differences {
        let mut differences = Differences::default();
        let exact: Vec<Option<usize>> = own.par_iter().map(|row| self.position(&row.case)).collect();
        let mut is_matched = vec![false; self.rows.len()];
        exact.iter().flatten().for_each(|&place| is_matched[place] = true);
        let is_taken = is_matched.clone();
        for (row, exact) in own.iter_mut().zip(exact) {
            let nearest = || {
                let distance = |place: &usize| (self.rows[*place].case.cutoff - row.case.cutoff).abs();
                let place = self.of_account(row.case.account).min_by_key(distance)?;
                (!is_taken[place] && distance(&place) <= SAME_CYCLE && row.case.edition == NO_EDITION).then_some(place)
            };
            let place = exact.or_else(|| if self.by_horizon.is_some() { None } else { nearest() });
            let theirs = match place.map(|place| (place, self.rows[place])) {
                Some((place, outcome)) => {
                    is_matched[place] = true;
                    differences.late_by.extend(Some(row.case.cutoff - outcome.case.cutoff).filter(|&late| late > 0));
                    if exact.is_some() && row.case.edition == NO_EDITION {
                        row.case = outcome.case;
                    }
                    Some(outcome.churned)
                }
                None => self.by_horizon.and_then(|horizon| horizon.outcome(&row.case)),
            };
            match (row.churned, theirs) {
                (Ok(ours), Some(Ok(theirs))) => {
                    differences.labels_compared += 1;
                    differences.labels_differing += usize::from(ours != theirs);
                }
                (Ok(_), None | Some(Err(NO_LABEL))) => differences.added.push(row.case),
                (_, None) => {}
                (_, Some(theirs)) => row.churned = theirs,
            }
        }
        differences.matched = is_matched.iter().filter(|&&matched| matched).count();
        differences.left_out = self.left_out(&is_matched);
        differences
    }

    /// Leaving out a whole edition or cutoff chooses no account.
    fn left_out(&self, is_matched: &[bool]) -> Vec<LabelledRow> {
        let key = |row: &LabelledRow| (row.case.cutoff, row.case.edition);
        let rows = || self.rows.iter().zip(is_matched);
        let covered: BTreeSet<(Instant, u32)> = rows().filter(|row| *row.1).map(|row| key(row.0)).collect();
        let is_covered = |row: &LabelledRow| match covered.first().zip(covered.last()) {
            Some((first, last)) if covered.len() > MOST_PERIODS && row.case.edition == NO_EDITION => {
                (*first..=*last).contains(&key(row))
            }
            _ => covered.contains(&key(row)),
        };
        rows().filter(|(row, matched)| !**matched && row.churned.is_ok() && is_covered(row)).map(|row| *row.0).collect()
    }
}

/// By how long each row's cutoff follows the close nearest to it, where it does.
pub fn later_than_calendar(rows: &[LabelledRow], calendar: &Calendar) -> Vec<i64> {
    let after_nearest = |row: &LabelledRow| {
        calendar.editions.iter().map(|edition| row.case.cutoff - edition.close).min_by_key(|late| late.abs())
    };
    rows.iter().filter_map(after_nearest).filter(|late| (1..=SAME_CYCLE).contains(late)).collect()
}
