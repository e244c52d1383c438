//! Counts, for every day at once, how many of some rows a feature matched a column on.

use rayon::prelude::*;

use super::mapping::{Fitting, Mapping, Pairing, Transform};
use super::reading::Reading;
use crate::cohort::{Case, Cohort};
use crate::features::{Feature, Join, Steps, When};
use crate::values::{Cell, DAY, Instant, pick};

/// How many days before the earliest cutoff are searched.
const DAYS_BEFORE: i32 = 400;
/// Where the search for an unknown transform starts.
const FIRST_OFFSETS: [i32; 13] = [-90, -30, -7, 7, 14, 21, 30, 45, 60, 90, 120, 180, 365];

const ROWS_PER_TASK: usize = 128;

/// The offsets and days that are searched.
#[derive(Clone, Copy)]
pub struct Horizon {
    pub last_offset: i32,
    pub first_day: i32,
    pub last_day: i32,
    /// The days of the earliest and latest cutoffs.
    pub cutoff_days: (i32, i32),
}

impl Horizon {
    pub fn new(feature: &Feature, cohort: &Cohort) -> Self {
        let zone = &feature.exports.zone;
        let cutoff_days = (zone.day(cohort.periods[0].cutoff), zone.day(cohort.last_cutoff));
        let exported = feature.exports.exported_at.map_or(cutoff_days.1, |exported| zone.day(exported));
        // A cutoff that is a placeholder, such as 9999-12-31, must not make every day up to it a candidate.
        let cutoff_days = (cutoff_days.0, cutoff_days.1.min(exported.max(cutoff_days.0) + 3650));
        let last_day = exported.clamp(cutoff_days.1, cutoff_days.1 + 3650) + 2;
        Self { last_offset: last_day - cutoff_days.0, first_day: cutoff_days.0 - DAYS_BEFORE, last_day, cutoff_days }
    }

    /// Dates on which a late snapshot may have been taken.
    pub fn likely_days(&self) -> impl Iterator<Item = i32> + use<> {
        let (last_cutoff, last_day) = (self.cutoff_days.1, self.last_day);
        [0, 45, 120, 240]
            .into_iter()
            .map(move |days| last_cutoff + days)
            .filter(move |&day| day < last_day)
            .chain([last_day - 1])
    }
}

/// The best of a family of readings, and the run of days around it that do as well.
#[derive(Debug, Clone, Copy)]
pub struct Peak {
    pub reading: Reading,
    pub matches: usize,
    /// Offsets, or days for a fixed date. `None` is the end of the search.
    pub span: [Option<i32>; 2],
}

/// The first of the peaks that match most rows.
pub fn strongest(peaks: &[Peak]) -> Peak {
    peaks
        .iter()
        .copied()
        .reduce(|best, peak| if peak.matches > best.matches { peak } else { best })
        .expect("there are peaks")
}

/// Some rows, with the feature's steps for each.
pub struct Scan<'a> {
    feature: &'a Feature<'a>,
    horizon: Horizon,
    pub rows: Vec<u32>,
    cases: Vec<Case>,
    column: Vec<Cell>,
    periods: Vec<u32>,
    /// Each row's steps through the honest join, and through each other join that can differ from it.
    steps: Vec<(Join, Vec<Steps>)>,
}

impl<'a> Scan<'a> {
    pub fn new(feature: &'a Feature, horizon: Horizon, cohort: &Cohort, column: &[Cell], rows: &[u32]) -> Self {
        let zone = &feature.exports.zone;
        let cases = pick(&cohort.cases, rows);
        let steps = |join| {
            let of_case = |case: &Case| {
                feature.steps(
                    case,
                    zone.midnight(horizon.first_day),
                    zone.shift(case.cutoff, horizon.last_offset),
                    join,
                )
            };
            cases.par_iter().with_min_len(ROWS_PER_TASK).map(of_case).collect()
        };
        let joins = [
            Some(Join::PRESUMED),
            feature.is_guarded().then_some(Join::DATED),
            feature.has_window().then_some(Join::ANCHORED),
        ];
        let steps = joins.into_iter().flatten().map(|join| (join, steps(join))).collect();
        Self {
            feature,
            horizon,
            steps,
            rows: rows.to_vec(),
            column: pick(column, rows),
            periods: pick(&cohort.period_of, rows),
            cases,
        }
    }

    fn steps(&self, join: Join) -> &[Steps] {
        &self.steps.iter().find(|steps| steps.0 == join).unwrap_or(&self.steps[0]).1
    }

    fn instant(&self, when: When, row: usize) -> Instant {
        when.instant(&self.cases[row], &self.feature.exports.zone)
    }

    fn read(&self, reading: Reading) -> Vec<Cell> {
        if ![Join::PRESUMED, Join::DATED, Join::ANCHORED].contains(&reading.join) {
            return reading.read_all(self.feature, &self.cases);
        }
        let cell = |(row, steps): (usize, &Steps)| {
            let at = self.instant(reading.when, row);
            self.feature.seen_from(steps.at(at), at)
        };
        self.steps(reading.join).iter().enumerate().map(cell).collect()
    }

    /// The reading and mapping that explain the column best. Each is refined given the other.
    pub fn settle(&self, pairing: &Pairing) -> (Reading, Mapping) {
        let accounts: Vec<u32> = self.cases.iter().map(|case| case.account).collect();
        let fit = |reading| {
            (
                reading,
                pairing.fit(
                    &self.read(reading),
                    Fitting { column: &self.column, accounts: &accounts, periods: &self.periods },
                ),
            )
        };
        let mut best = fit(Reading::CUTOFF);
        let consider = |reading, best: &mut (Reading, Mapping)| {
            let better =
                Some(reading).filter(|_| best.1.misses > 0).map(fit).filter(|rival| rival.1.cost() < best.1.cost());
            better.map(|better| *best = better).is_some()
        };
        let offsets = FIRST_OFFSETS.into_iter().filter(|&days| days <= self.horizon.last_offset).map(Reading::offset);
        for reading in
            offsets.chain([Reading::EXPORTED, Reading::REWRITTEN]).chain(self.horizon.likely_days().map(Reading::day))
        {
            consider(reading, &mut best);
        }
        for _ in 0..12 {
            if best.1.misses == 0 {
                break;
            }
            let (current, mut improved) = (best.0, false);
            let nearby = [-4, -1, 1, 4].map(|days| match current.when {
                When::Day(day) => Reading { when: When::Day(day + days), ..current },
                When::Offset(offset) => Reading { when: When::Offset(offset + days), ..current },
            });
            let peaks = self.peaks(&best.1, Some(current.when)).into_iter().map(|peak| peak.reading);
            let is_dated = current != Reading::EXPORTED && current != Reading::REWRITTEN;
            for reading in peaks.chain(nearby.into_iter().filter(|_| is_dated)) {
                improved |= consider(reading, &mut best);
            }
            if !improved {
                break;
            }
        }
        // A rough mapping fits best at the reading that it was fitted to, and can hold the search there.
        if best.1.misses > 0 && best.1.transform != Transform::Same {
            consider(strongest(&self.peaks(&pairing.unmapped(&best.1), Some(best.0.when))).reading, &mut best);
        }
        best
    }

    /// The best reading of each family, the more innocent first: up to the cutoff, any offset, a plain
    /// date filter, a window that only ends elsewhere, today's values, and one date for all.
    /// Elapsed days are counted to `fitted_at`, if given, so that a rough mapping cannot hold the search there.
    pub fn peaks(&self, mapping: &Mapping, fitted_at: Option<When>) -> Vec<Peak> {
        let horizon = self.horizon;
        let by_offset = |join| self.matches_by_day(mapping, fitted_at, join, true);
        let peak = |counts: &[usize], first: i32, until: i32, reading: &dyn Fn(i32) -> Reading| {
            let index = |day: i32| (day - first) as usize;
            let best = (first..=until).max_by_key(|&day| (counts[index(day)], -day.abs())).unwrap_or(first);
            let differs = |day: &i32| counts[index(*day)] != counts[index(best)];
            let last = first + counts.len() as i32 - 1;
            let span =
                [(first..best).rev().find(differs).map(|day| day + 1), (best..=last).find(differs).map(|day| day - 1)];
            Peak { reading: reading(best), matches: counts[index(best)], span }
        };
        let guarded = by_offset(Join::PRESUMED);
        let mut peaks =
            [0, horizon.last_offset].map(|until| peak(&guarded, -DAYS_BEFORE, until, &Reading::offset)).to_vec();
        for &(join, _) in &self.steps[1..] {
            peaks.push(peak(&by_offset(join), -DAYS_BEFORE, horizon.last_offset, &|days| Reading {
                when: When::Offset(days),
                join,
            }));
        }
        for reading in [Reading::EXPORTED, Reading::REWRITTEN] {
            let matches = self
                .read(reading)
                .into_iter()
                .enumerate()
                .filter(|&(row, x)| mapping.accepts(self.periods[row], x, self.column[row]))
                .count();
            peaks.push(Peak { reading, matches, span: [Some(horizon.last_day - horizon.cutoff_days.1 - 1), None] });
        }
        let by_date = self.matches_by_day(mapping, fitted_at, Join::DATED, false);
        peaks.push(peak(&by_date, horizon.first_day, horizon.last_day, &Reading::day));
        peaks
    }

    /// The rows that match at each offset, or on each day, of the horizon.
    fn matches_by_day(&self, mapping: &Mapping, fitted_at: Option<When>, join: Join, by_offset: bool) -> Vec<usize> {
        let (zone, horizon) = (&self.feature.exports.zone, self.horizon);
        let (first, last) =
            if by_offset { (-DAYS_BEFORE, horizon.last_offset) } else { (horizon.first_day, horizon.last_day) };
        let (first, last) = (i64::from(first), i64::from(last));
        let mut rises = vec![0i64; (last - first + 2) as usize];
        for (row, steps) in self.steps(join).iter().enumerate() {
            let origin = if by_offset { zone.clock(self.cases[row].cutoff) } else { 0 };
            let acceptor = mapping.acceptor(self.periods[row], self.column[row]);
            let accepts = |step, at| acceptor(self.feature.seen_from(step, at));
            let seen_at = self.instant(fitted_at.unwrap_or(When::CUTOFF), row);
            let mut add = |from: i64, to: i64| {
                rises[(from - first) as usize] += 1;
                rises[(to - first + 1) as usize] -= 1;
            };
            for (from, to, step) in steps.spans() {
                let is_by_day = fitted_at.is_none() && self.feature.counts_days() && step.value().is_some();
                if !is_by_day && !accepts(step, seen_at) {
                    continue;
                }
                let from = ((zone.clock(from) - origin - 1).div_euclid(DAY) + 1).max(first);
                let to = if to == Instant::MAX { last } else { (zone.clock(to) - origin).div_euclid(DAY).min(last) };
                if is_by_day {
                    (from..=to)
                        .filter(|day| accepts(step, zone.instant(origin + day * DAY)))
                        .for_each(|day| add(day, day));
                } else if from <= to {
                    add(from, to);
                }
            }
        }
        rises.pop();
        let running = rises.iter().scan(0, |sum, rise| {
            *sum += rise;
            Some(*sum as usize)
        });
        running.collect()
    }
}
