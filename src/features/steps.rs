//! A feature as a step function of time, for one row.

use super::feature::{Feature, Recipe};
use super::join::Join;
use crate::cohort::Case;
use crate::config::Aggregate;
use crate::values::{Cell, Instant, NEVER};

/// Past this many steps and two a day, a row keeps only those that a `When` can name.
const MOST_EXACT_STEPS: usize = 512;

/// A ratio of `days_since` moves every day, and is followed for ten years on each side of the cutoff. One mistyped
/// cutoff would otherwise make millions of steps for every row.
const DAYS_FOLLOWED: i32 = 3660;

/// Each step's first instant, and the value from then on. `days_since` steps hold the time counted from.
pub struct Steps(pub Vec<(Instant, Cell)>);

impl Steps {
    pub fn at(&self, instant: Instant) -> Cell {
        self.0[self.0.partition_point(|step| step.0 <= instant).saturating_sub(1)].1
    }

    /// Each step's first and last instants, and its value.
    pub fn spans(&self) -> impl Iterator<Item = (Instant, Instant, Cell)> {
        let ends = self.0.iter().skip(1).map(|next| next.0 - 1).chain([NEVER]);
        self.0.iter().zip(ends).map(|(&(from, cell), to)| (from, to, cell))
    }
}

impl Feature<'_> {
    /// Whether its value grows with the clock, between steps too.
    pub fn counts_days(&self) -> bool {
        matches!(&self.recipe, Recipe::Measure(measure) if measure.aggregate == Aggregate::DaysSince)
    }

    /// The value that [`Steps`] hold at an instant.
    pub fn step(&self, case: &Case, at: Instant, join: Join) -> Cell {
        match &self.recipe {
            Recipe::Measure(measure) => measure.raw(case, at, join),
            ratio => ratio.cell(case, at, join),
        }
    }

    /// A step's value as seen from `at`: for `days_since`, days with their fraction.
    pub fn seen_from(&self, step: Cell, at: Instant) -> Cell {
        match &self.recipe {
            Recipe::Measure(measure) if self.counts_days() => measure.elapsed(step, at),
            _ => step,
        }
    }

    /// The steps from `from` to `to`, both included.
    pub fn steps(&self, case: &Case, from: Instant, to: Instant, join: Join) -> Steps {
        let zone = &self.exports.zone;
        let mut points = Vec::with_capacity(64);
        points.push(from);
        for measure in self.recipe.measures() {
            let reach = measure.days.map_or(from, |days| zone.shift(from, -days - 1));
            // A write is known from the instant after it, and leaves a window as long after that.
            let moving_window = measure.days.filter(|_| !join.window_stays);
            let mut add = |write: Instant| {
                points.push(write + 1);
                points.extend(moving_window.map(|days| zone.shift(write + 1, days)));
            };
            if measure.is_fixed(join.trust) {
                // The lines of one order share their time.
                let created = &measure.table.created[measure.table.records_between(case.account, reach, to)];
                created.chunk_by(|a, b| a == b).for_each(|tied| add(tied[0]));
            } else {
                measure.writes(case, reach, to, &mut |write| add(write.at));
            }
            if !measure.table.all_dated {
                let (table, records) = (measure.table, measure.table.records(case.account));
                let shown = records.map(|record| table.first_seen(record).min(table.modified(record)));
                points.extend(shown.chain([table.versioned_from]).map(|time| time.saturating_add(1)));
            }
            points.extend([case.renewal_start + 1, case.cutoff + 1].iter().filter(|_| self.is_guarded()));
            if measure.aggregate == Aggregate::DaysSince && !self.counts_days() {
                let cutoff = zone.day(case.cutoff);
                let days = zone.day(from).max(cutoff - DAYS_FOLLOWED)..=zone.day(to).min(cutoff + DAYS_FOLLOWED);
                points.extend(days.map(|day| zone.midnight(day)));
            }
        }
        points.retain(|point| (from..=to).contains(point));
        let days = zone.day(from)..=zone.day(to);
        if points.len() > MOST_EXACT_STEPS.max(2 * days.size_hint().0) {
            let cutoff = zone.day(case.cutoff);
            let read_at = days.flat_map(|day| [zone.midnight(day), zone.shift(case.cutoff, day - cutoff)]);
            points = read_at.chain([from]).filter(|point| (from..=to).contains(point)).collect();
        }
        points.sort_unstable();
        points.dedup();
        let instants = points.iter().copied();
        let mut steps: Vec<(Instant, Cell)> = match &self.recipe {
            Recipe::Measure(measure) => instants.clone().zip(instants.map(measure.raw_over_time(case, join))).collect(),
            ratio => instants.map(|at| (at, ratio.cell(case, at, join))).collect(),
        };
        steps.dedup_by_key(|step| step.1);
        Steps(steps)
    }
}
