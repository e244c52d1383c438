//! The rows under audit: an account at a cutoff, and whether it then churned.

use rayon::prelude::*;

use super::calendar::{Calendar, NO_EDITION};
use crate::stats::groups::Population;
use crate::values::{Cell, DAY, Instant, Kind, Values, Zone, pick};

/// With more distinct cutoffs than this and no calendar, rows are grouped into [`POOLED_PERIODS`].
pub const MOST_PERIODS: usize = 36;
const POOLED_PERIODS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Case {
    pub account: u32,
    pub cutoff: Instant,
    pub edition: u32,
    /// The cutoff, unless the calendar says otherwise.
    pub renewal_start: Instant,
}

impl Case {
    pub fn at(account: u32, cutoff: Instant) -> Self {
        Self { account, cutoff, edition: NO_EDITION, renewal_start: cutoff }
    }

    pub fn of_edition(account: u32, edition: u32, calendar: &Calendar) -> Self {
        let scored = &calendar.editions[edition as usize];
        Self { account, cutoff: scored.close, edition, renewal_start: scored.renewal_start.unwrap_or(scored.close) }
    }
}

/// An edition or, with no calendar, a run of cutoffs.
#[derive(Debug, Clone)]
pub struct Period {
    pub name: String,
    pub cutoff: Instant,
    pub rows: usize,
}

/// Sorted by account and then cutoff, so that no result depends on the order of a file.
pub struct Cohort {
    pub cases: Vec<Case>,
    /// Empty where there are no outcomes.
    pub churned: Vec<bool>,
    /// In order of cutoff.
    pub periods: Vec<Period>,
    pub period_of: Vec<u32>,
    pub last_cutoff: Instant,
    /// Each row's account.
    pub accounts: Vec<u32>,
}

impl Cohort {
    pub fn new(cases: Vec<Case>, churned: Vec<bool>, calendar: &Calendar, zone: &Zone) -> Self {
        let key = |case: &Case| (case.cutoff, case.edition);
        let mut all: Vec<(Instant, u32)> = cases.iter().map(key).collect();
        all.par_sort_unstable();
        let mut firsts = all.clone();
        firsts.dedup();
        if firsts.len() > MOST_PERIODS && calendar.get(firsts[0].1).is_none() {
            firsts = (0..POOLED_PERIODS).map(|period| all[period * all.len() / POOLED_PERIODS]).collect();
            firsts.dedup();
        }
        let period = |(index, first): (usize, &(Instant, u32))| {
            let start = all.partition_point(|other| other < first);
            let end = firsts.get(index + 1).map_or(all.len(), |next| all.partition_point(|other| other < next));
            let name = match (calendar.get(first.1), all[end - 1].0) {
                (Some(edition), _) => edition.name.clone(),
                (None, last) if last == first.0 => zone.show_cutoff(last),
                (None, last) => format!("{} to {}", zone.show_day(first.0), zone.show_day(last)),
            };
            Period { name, cutoff: first.0, rows: end - start }
        };
        let periods = firsts.iter().enumerate().map(period).collect();
        let period_of =
            cases.iter().map(|case| firsts.partition_point(|first| *first <= key(case)) as u32 - 1).collect();
        Self {
            accounts: cases.iter().map(|case| case.account).collect(),
            cases,
            churned,
            periods,
            period_of,
            last_cutoff: all.last().map_or(0, |last| last.0),
        }
    }

    pub fn population(&self) -> Population<'_> {
        Population {
            churned: &self.churned,
            accounts: &self.accounts,
            period_of: &self.period_of,
            periods: self.periods.len(),
        }
    }

    pub fn len(&self) -> usize {
        self.cases.len()
    }

    /// Makes `values` unknown throughout the `hidden` periods. Which rows can be recovered depends
    /// on what happened later, so keeping those would leak.
    pub fn hide(&self, values: &mut Values, hidden: &[bool]) {
        for (cell, &period) in values.cells.iter_mut().zip(&self.period_of) {
            if hidden[period as usize] {
                *cell = Cell::UNKNOWN;
            }
        }
    }

    /// `values` as a model should see them: a date as days from the row's cutoff, so that editions compare.
    pub fn relative(&self, mut values: Values, zone: &Zone) -> Values {
        if values.kind.is_temporal() {
            for (cell, case) in values.cells.iter_mut().zip(&self.cases) {
                *cell = cell.map(|day| (day - (zone.clock(case.cutoff - 1) / DAY) as f64).floor());
            }
            values.kind = Kind::Number;
        }
        values
    }

    /// Makes all rows one period.
    pub fn merge_periods(&mut self, name: String) {
        self.periods = self
            .periods
            .first()
            .map(|first| Period { name, cutoff: first.cutoff, rows: self.len() })
            .into_iter()
            .collect();
        self.period_of.fill(0);
    }

    pub fn period_names(&self, chosen: &[bool]) -> Vec<String> {
        self.periods.iter().zip(chosen).filter(|(_, chosen)| **chosen).map(|(period, _)| period.name.clone()).collect()
    }

    /// The rows at `rows`, in the same periods.
    pub fn pick(&self, rows: &[u32]) -> Self {
        let period_of = pick(&self.period_of, rows);
        let mut periods: Vec<Period> = self.periods.iter().map(|period| Period { rows: 0, ..period.clone() }).collect();
        period_of.iter().for_each(|&period| periods[period as usize].rows += 1);
        Self {
            accounts: pick(&self.accounts, rows),
            cases: pick(&self.cases, rows),
            churned: pick(&self.churned, rows),
            periods,
            period_of,
            last_cutoff: self.last_cutoff,
        }
    }
}
