//! Narrows a column's candidates on ever more rows, as dating one on all of them is slow and most are wrong.

use super::comparison::{Comparison, telling_rows};
use super::later::MOST_READINGS;
use super::mapping::{Fitting, Mapping, Pairing, Transform};
use super::reading::{Reading, read_together};
use super::scan::{Horizon, Scan, strongest};
use crate::cancel::checkpoint;
use crate::cohort::{Case, Cohort};
use crate::error::Result;
use crate::features::{Feature, Join};
use crate::values::{Cell, Values, mode, pick, spread, text};

/// Every candidate is dated on this many rows ...
const ROWS_FIRST: usize = 90;
/// ... and this many of the best again on this many ...
const KEPT_BY_FIT: usize = 4;
const ROWS_SIFTED: usize = 450;
/// ... with this many of the likeliest, as a mapping with many levels or periods cannot be seen in few rows.
const KEPT_BY_LIKENESS: usize = 2;
/// This many are then dated on every row.
const DATED_IN_FULL: usize = 4;
/// A source may leave 5% of a column unexplained. One that leaves this share of a sample is beyond hope.
const HOPELESS_SHARE: f64 = 0.3;

/// Some rows of a column.
struct Sample<'c> {
    cohort: &'c Cohort,
    column: &'c Values,
    rows: Vec<u32>,
    values: Values,
    cases: Vec<Case>,
}

/// The few of `shortlist` that are worth dating on every row, the best first. It is in order of likeness.
pub fn sift<'f, 'a>(shortlist: &[&'f Feature<'a>], column: &Values, cohort: &Cohort) -> Result<Vec<&'f Feature<'a>>> {
    let sample = Sample::new(column, cohort, ROWS_SIFTED);
    let honest = sample.exact_at_cutoff(shortlist);
    if !honest.is_empty() {
        return Ok(honest.into_iter().take(DATED_IN_FULL).collect());
    }
    let mut settled = Vec::new();
    for feature in Sample::new(column, cohort, ROWS_FIRST).finalists(shortlist)? {
        checkpoint()?;
        let (reading, mapping) = sample.settle(feature);
        let is_found = sample.is_exact(&mapping) && mapping.transform == Transform::Same;
        settled.push((feature, reading, mapping));
        if is_found {
            // One that is exact here may still differ in the other rows, so its rivals stay in reserve.
            settled.sort_by_key(|entry| entry.2.cost());
            let is_untried = |rival: &&Feature| !settled.iter().any(|entry| std::ptr::eq(entry.0, *rival));
            let untried = shortlist.iter().copied().filter(is_untried);
            return Ok(settled.iter().map(|entry| entry.0).chain(untried).take(DATED_IN_FULL).collect());
        }
    }
    settled.sort_by_key(|entry| entry.2.cost());
    settled.truncate(DATED_IN_FULL);
    // A field may be relabelled level by level, which only all the rows can show.
    settled.retain(|(feature, reading, mapping)| feature.is_plain() || sample.may_explain(feature, *reading, mapping));
    Ok(settled.into_iter().map(|entry| entry.0).collect())
}

impl<'c> Sample<'c> {
    fn new(column: &'c Values, cohort: &'c Cohort, most: usize) -> Self {
        let rows = telling_rows(&column.cells, most);
        Self { cohort, column, values: column.pick(&rows), cases: pick(&cohort.cases, &rows), rows }
    }

    fn pairing(&self, feature: &Feature) -> Pairing {
        Pairing::new(&feature.kind(), feature.counts_days(), &self.values)
    }

    fn is_exact(&self, mapping: &Mapping) -> bool {
        mapping.misses == 0 && mapping.fitted_rows * 4 < self.rows.len()
    }

    fn settle(&self, feature: &Feature) -> (Reading, Mapping) {
        Scan::new(feature, Horizon::new(feature, self.cohort), self.cohort, &self.column.cells, &self.rows)
            .settle(&self.pairing(feature))
    }

    /// Those that match at the cutoff. One that is known then comes before one that is only presumed.
    fn exact_at_cutoff<'f, 'a>(&self, features: &[&'f Feature<'a>]) -> Vec<&'f Feature<'a>> {
        let (accounts, periods) = (pick(&self.cohort.accounts, &self.rows), pick(&self.cohort.period_of, &self.rows));
        let fitting = Fitting { column: &self.values.cells, accounts: &accounts, periods: &periods };
        let readings: Vec<_> = features.iter().map(|&feature| (feature, Reading::CUTOFF)).collect();
        let fit =
            |(cells, &feature): (Vec<Cell>, &&'f Feature<'a>)| (self.pairing(feature).fit(&cells, fitting), feature);
        let fits = read_together(&readings, &self.cases).into_iter().zip(features).map(fit);
        let mut exact: Vec<_> = fits.filter(|fit| self.is_exact(&fit.0)).collect();
        exact.sort_by_cached_key(|(mapping, feature)| {
            let known = feature.values(&self.cases, Reading::CUTOFF.when, Join::HONEST);
            (known.cells.contains(&Cell::UNKNOWN), mapping.cost())
        });
        exact.into_iter().map(|fit| fit.1).collect()
    }

    /// Those that fit these rows best, with any that tie with them and the likeliest, in their order.
    fn finalists<'f, 'a>(&self, features: &[&'f Feature<'a>]) -> Result<Vec<&'f Feature<'a>>> {
        if features.len() <= KEPT_BY_FIT + KEPT_BY_LIKENESS {
            return Ok(features.to_vec());
        }
        let cost = |feature: &&Feature| checkpoint().map(|()| self.settle(feature).1.cost());
        let costs = features.iter().map(cost).collect::<Result<Vec<usize>>>()?;
        let is_kept = |&place: &usize| {
            place < KEPT_BY_LIKENESS || costs.iter().filter(|&&cost| cost < costs[place]).count() < KEPT_BY_FIT
        };
        Ok((0..features.len()).filter(is_kept).map(|place| features[place]).collect())
    }

    /// Whether most rows match at `best`, or at one of as many other readings as a full dating would try.
    fn may_explain(&self, feature: &Feature, best: Reading, mapping: &Mapping) -> bool {
        let (cohort, horizon) = (self.cohort, Horizon::new(feature, self.cohort));
        let (column, remembered) = (&self.column.cells, &Default::default());
        let comparison = Comparison { feature, cohort, column, horizon, mapping, remembered };
        let signal = self.rows.len() - mode(self.values.cells.clone()).map_or(0, |mode| mode.1);
        let missed: Vec<u32> = self.rows.iter().copied().filter(|&row| !comparison.accepts(best, row)).collect();
        let mut open = spread(&missed, ROWS_FIRST);
        let allowed = HOPELESS_SHARE * signal as f64 * text::share(open.len(), missed.len().max(1));
        if comparison.may_try_nearby(missed.len(), signal) {
            let honest = if best.is_honest() { best } else { Reading::CUTOFF };
            open.retain(|&row| !comparison.matches_nearby(honest, row));
        }
        for readings_left in (0..MOST_READINGS).rev() {
            if open.len() as f64 <= allowed {
                break;
            }
            let peak = strongest(&comparison.peaks(&open));
            open.retain(|&row| !comparison.accepts(peak.reading, row));
            // No later reading explains more than this one did.
            if open.len().saturating_sub(readings_left * peak.matches) as f64 > allowed {
                return false;
            }
        }
        true
    }
}
