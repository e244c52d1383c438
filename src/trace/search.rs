//! Finds the source of a column that no `[features]` entry describes, by its values alone.

use std::collections::HashMap;

use rayon::prelude::*;

use super::comparison::telling_rows;
use super::dating::{Agreement, Dating};
use super::mapping::{Fitting, Mapping, Pairing, Transform};
use super::reading::Reading;
use super::scan::{Horizon, Scan};
use crate::cohort::{Case, Cohort};
use crate::config::Aggregate;
use crate::features::{Feature, Join, Known, Recipe, When};
use crate::stats::auc::dense_ranks;
use crate::stats::{Standardised, mean};
use crate::values::{Cell, Values, mode, names, pick, rows_where, spread};

/// Candidates are screened on this many rows.
const ROWS_SCREENED: usize = 2000;
/// This many of the likeliest are dated on this many rows, and this many of those on every row.
const SHORTLIST: usize = 24;
const ROWS_SIFTED: usize = 450;
const DATED_IN_FULL: usize = 4;
/// A column that is less like a candidate than this is not worth dating.
const LEAST_LIKENESS: f64 = 0.15;
/// With no declaration to go by, only a near-perfect match identifies a source.
const LEAST_FIDELITY: f64 = 0.95;
/// A match on fewer unusual values than this may be chance, among so many candidates.
const LEAST_SIGNAL_ROWS: usize = 5;

/// Every feature that a column may be, sketched at a few instants.
pub struct Catalogue<'c, 'a> {
    features: &'c [Feature<'a>],
    sketches: Vec<Vec<Sketch>>,
    cohort: &'a Cohort,
    rows: Vec<u32>,
    /// Those rows of the cohort.
    sampled: Cohort,
}

/// What survives any transform of some values: their order, and which are equal.
struct Sketch {
    ranks: Standardised,
    /// Rows of different accounts that hold the same value.
    equal_pairs: Vec<(u16, u16)>,
}

fn ranks(cells: &[Cell]) -> Standardised {
    let filled = rows_where(cells.len(), |row| cells[row].value().is_some());
    let dense = dense_ranks(&cells.iter().filter_map(|cell| cell.value()).collect::<Vec<_>>());
    // Blanks may have been filled with anything, so they sit in the middle and pull neither way.
    let mut ranks = vec![mean(&dense.iter().map(|&rank| f64::from(rank)).collect::<Vec<_>>()); cells.len()];
    filled.iter().zip(dense).for_each(|(&row, rank)| ranks[row as usize] = f64::from(rank));
    Standardised::new(&ranks)
}

impl Sketch {
    fn new(cells: &[Cell], cases: &[Case]) -> Self {
        let mut order: Vec<(Cell, u16)> = cells.iter().copied().zip(0..).collect();
        order.sort_unstable();
        // An account's rows lie together, so pairing the two halves of a run avoids them.
        let pairs = order.chunk_by(|a, b| a.0 == b.0).flat_map(|run| run.iter().zip(&run[run.len().div_ceil(2)..]));
        let differ = |&(a, b): &(u16, u16)| cases[usize::from(a)].account != cases[usize::from(b)].account;
        Self { ranks: ranks(cells), equal_pairs: pairs.map(|(a, b)| (a.1, b.1)).filter(differ).collect() }
    }

    /// Near 1 if the column is a function of these values. `variety` is the chance that two of its rows differ.
    fn likeness(&self, column: &[Cell], column_ranks: &Standardised, variety: f64) -> f64 {
        let expected = variety * self.equal_pairs.len() as f64;
        let differing =
            self.equal_pairs.iter().filter(|&&(a, b)| column[usize::from(a)] != column[usize::from(b)]).count();
        let follows = 1.0 - (differing as f64 + 1.0) / (expected + 1.0);
        let correlation = self.ranks.correlation(column_ranks).abs();
        follows.max(correlation) + 0.1 * follows.min(correlation).max(0.0)
    }
}

/// Finds the plain field that a column is named after, as `Column` or `table.Column`.
pub fn by_name<'c, 'a>(features: &'c [Feature<'a>]) -> impl Fn(&str) -> Option<&'c Feature<'a>> + Sync {
    let mut namesakes = HashMap::new();
    for feature in features.iter().filter(|feature| is_plain(feature)) {
        let field = feature.sources().swap_remove(0);
        for name in [field.split_once('.').map_or("", |name| name.1), &field] {
            namesakes.entry(names::fold(name)).or_insert(feature);
        }
    }
    move |name| namesakes.get(&names::fold(name)).copied()
}

fn is_plain(feature: &Feature) -> bool {
    matches!(&feature.recipe, Recipe::Measure(measure) if measure.aggregate == Aggregate::Latest)
}

impl<'c, 'a> Catalogue<'c, 'a> {
    pub fn new(features: &'c [Feature<'a>], cohort: &'a Cohort) -> Self {
        let rows = spread(&rows_where(cohort.len(), |_| true), ROWS_SCREENED);
        let cases = pick(&cohort.cases, &rows);
        let days: Vec<i32> =
            features.first().map(|any| Horizon::new(any, cohort).likely_days().collect()).unwrap_or_default();
        let sketch = |feature: &Feature| {
            let mut readings =
                [Reading::CUTOFF, Reading::EXPORTED].map(|reading| reading.read_all(feature, &cases)).to_vec();
            let slides = feature.counts_days() || feature.has_window();
            if slides || readings[0] != readings[1] {
                let dates = days.iter().skip(1).step_by(2).map(|&day| Reading::day(day)).filter(|_| slides);
                readings.extend(
                    [-30, 14, 35, 65, 120]
                        .map(Reading::offset)
                        .into_iter()
                        .chain(dates)
                        .map(|p| p.read_all(feature, &cases)),
                );
            }
            readings.dedup();
            readings.iter().map(|cells| Sketch::new(cells, &cases)).collect()
        };
        Self {
            sketches: features.par_iter().map(sketch).collect(),
            features,
            cohort,
            sampled: cohort.pick(&rows),
            rows,
        }
    }

    /// Whether a feature's value at the cutoff is known, in some period at least.
    pub fn is_dated(&self, feature: &Feature) -> bool {
        Known::new(feature, &self.sampled, When::CUTOFF).hidden.contains(&false)
    }

    /// Of the features that `admits`, the one that explains a column best, preferring an honest explanation to a late one.
    pub fn trace(
        &self,
        name: &str,
        column: &Values,
        admits: impl Fn(&Feature) -> bool,
        date: impl Fn(&Feature<'a>) -> (Feature<'a>, Dating),
    ) -> Option<(Feature<'a>, Dating)> {
        let cohort = self.cohort;
        if cohort.len() - mode(column.cells.clone())?.1 < LEAST_SIGNAL_ROWS {
            return None;
        }
        let mut shortlist = self.shortlist(name, &column.pick(&self.rows).cells);
        shortlist.retain(|feature| admits(feature));
        let rows = telling_rows(&column.cells, ROWS_SIFTED);
        let (sample, cases) = (column.pick(&rows), pick(&cohort.cases, &rows));
        let accounts: Vec<u32> = cases.iter().map(|case| case.account).collect();
        let periods = pick(&cohort.period_of, &rows);
        let pairing = |feature: &Feature| Pairing::new(&feature.kind(), feature.counts_days(), &sample);
        let is_exact = |mapping: &Mapping| mapping.misses == 0 && mapping.fitted_rows * 4 < cases.len();
        let at_cutoff = |feature: &Feature| {
            pairing(feature).fit(
                &Reading::CUTOFF.read_all(feature, &cases),
                Fitting { column: &sample.cells, accounts: &accounts, periods: &periods },
            )
        };
        // Of those that match at the cutoff, one that is known then comes before one that is only presumed.
        let mut honest: Vec<_> =
            shortlist.iter().map(|&feature| (at_cutoff(feature), feature)).filter(|fit| is_exact(&fit.0)).collect();
        honest.sort_by_cached_key(|(mapping, feature)| {
            (feature.values(&cases, Reading::CUTOFF.when, Join::HONEST).cells.contains(&Cell::UNKNOWN), mapping.cost())
        });
        if honest.is_empty() {
            let mut is_found = false;
            let mut cost = |feature: &Feature| {
                let scan = (!is_found)
                    .then(|| Scan::new(feature, Horizon::new(feature, cohort), cohort, &column.cells, &rows))?;
                let (_, mapping) = scan.settle(&pairing(feature));
                is_found = is_exact(&mapping) && mapping.transform == Transform::Same;
                Some(mapping.cost())
            };
            let mut costs: Vec<(usize, &Feature)> =
                shortlist.iter().map(|&feature| (cost(feature).unwrap_or(usize::MAX), feature)).collect();
            costs.sort_by_key(|entry| entry.0);
            shortlist = costs.into_iter().map(|entry| entry.1).collect();
        } else {
            shortlist = honest.into_iter().map(|fit| fit.1).collect();
        }
        let mut best: Option<(Feature, Dating)> = None;
        for feature in shortlist.into_iter().take(DATED_IN_FULL) {
            let (feature, dating) = date(feature);
            let rank = |dating: &Dating| (-dating.fidelity, dating.outcome);
            if dating.outcome != Agreement::Unmatched && best.as_ref().is_none_or(|best| rank(&dating) < rank(&best.1))
            {
                best = Some((feature, dating));
            }
            if best.as_ref().is_some_and(|(_, dating)| dating.fidelity == 1.0 && dating.matching.share_at_best == 1.0) {
                break;
            }
        }
        best.filter(|(_, dating)| dating.fidelity >= LEAST_FIDELITY)
    }

    fn shortlist(&self, name: &str, column: &[Cell]) -> Vec<&Feature<'a>> {
        let column_ranks = ranks(column);
        let mut sorted = column.to_vec();
        sorted.sort_unstable();
        let variety = 1.0
            - sorted.chunk_by(|a, b| a == b).map(|run| (run.len() as f64 / column.len() as f64).powi(2)).sum::<f64>();
        let name = names::fold(name);
        let likeness = |(feature, sketches): (&Feature, &Vec<Sketch>)| {
            let is_named =
                || feature.recipe.measures()[0].column.is_some_and(|field| name.contains(&names::fold(&field.name)));
            let best =
                sketches.iter().map(|sketch| sketch.likeness(column, &column_ranks, variety)).fold(0.0, f64::max);
            best + if best >= LEAST_LIKENESS && is_named() { 0.02 } else { 0.0 }
        };
        let scores = self.features.iter().zip(&self.sketches).map(likeness);
        let mut scored: Vec<(f64, &Feature)> =
            scores.zip(self.features).filter(|(score, _)| *score >= LEAST_LIKENESS).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The windows and filters of one measure are all alike, and would crowd out everything else.
        let mut taken: HashMap<(String, u8), usize> = HashMap::new();
        let (plain, derived): (Vec<_>, Vec<_>) = scored.into_iter().partition(|entry| is_plain(entry.1));
        let has_room = |entry: &(f64, &Feature)| {
            let taken =
                taken.entry((entry.1.sources().concat(), entry.1.recipe.measures()[0].aggregate as u8)).or_default();
            *taken += 1;
            *taken <= SHORTLIST / 4
        };
        let mut shortlist: Vec<_> =
            plain.into_iter().take(SHORTLIST / 2).chain(derived.into_iter().filter(has_room).take(SHORTLIST)).collect();
        shortlist.sort_by(|a, b| b.0.total_cmp(&a.0));
        shortlist.into_iter().map(|(_, feature)| feature).collect()
    }
}
