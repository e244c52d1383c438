//! Finds the source of a column that no `[features]` entry describes, by its values alone.

use std::collections::HashMap;

use super::dating::{Agreement, Dating};
use super::reading::{Reading, read_together};
use super::scan::Horizon;
use super::sift::sift;
use super::sketch::Sketch;
use crate::cancel::checkpoint;
use crate::cohort::{Case, Cohort};
use crate::config::Aggregate;
use crate::error::Result;
use crate::features::{Feature, Known, When};
use crate::values::{Cell, Values, map_all, mode, names, pick, rows_where, spread};

/// Candidates are screened on this many rows.
const ROWS_SCREENED: usize = 2000;
/// They are read this many at a time, and at these offsets if they move.
const SKETCHED_TOGETHER: usize = 32;
const OFFSETS_SKETCHED: [i32; 5] = [-30, 14, 35, 65, 120];
/// This many of the likeliest are sifted.
const SHORTLIST: usize = 24;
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

/// Finds the plain field that a column is named after, as `Column` or `table.Column`.
pub fn by_name<'c, 'a>(features: &'c [Feature<'a>]) -> impl Fn(&str) -> Option<&'c Feature<'a>> + Sync {
    let mut namesakes = HashMap::new();
    for feature in features.iter().filter(|feature| feature.is_plain()) {
        let field = feature.sources().swap_remove(0);
        for name in [field.split_once('.').map_or("", |name| name.1), &field] {
            namesakes.entry(names::fold(name)).or_insert(feature);
        }
    }
    move |name| namesakes.get(&names::fold(name)).copied()
}

/// Each feature at the cutoff and as exported, and if it moves, at some offsets and on some of `days`.
fn sketch(features: &[Feature], cases: &[Case], days: &[i32]) -> Vec<Vec<Sketch>> {
    let ends = features.iter().flat_map(|feature| [(feature, Reading::CUTOFF), (feature, Reading::EXPORTED)]);
    let ends = read_together(&ends.collect::<Vec<_>>(), cases);
    let mut more = Vec::new();
    let mut counts = Vec::new();
    for (feature, ends) in features.iter().zip(ends.chunks(2)) {
        let (slides, before) = (feature.counts_days() || feature.has_window(), more.len());
        if slides || ends[0] != ends[1] {
            more.extend(OFFSETS_SKETCHED.map(|days| (feature, Reading::offset(days))));
        }
        if slides {
            more.extend(days.iter().skip(1).step_by(2).map(|&day| (feature, Reading::day(day))));
        }
        counts.push(more.len() - before);
    }
    let more = read_together(&more, cases);
    let mut more = more.iter();
    let of_feature = |(index, count): (usize, usize)| {
        let mut readings: Vec<&Vec<Cell>> = ends[2 * index..][..2].iter().chain(more.by_ref().take(count)).collect();
        readings.dedup();
        readings.into_iter().map(|cells| Sketch::new(cells, cases)).collect()
    };
    counts.into_iter().enumerate().map(of_feature).collect()
}

impl<'c, 'a> Catalogue<'c, 'a> {
    pub fn new(features: &'c [Feature<'a>], cohort: &'a Cohort) -> Result<Self> {
        let rows = spread(&rows_where(cohort.len(), |_| true), ROWS_SCREENED);
        let cases = pick(&cohort.cases, &rows);
        let days: Vec<i32> =
            features.first().map(|any| Horizon::new(any, cohort).likely_days().collect()).unwrap_or_default();
        let batches: Vec<&[Feature]> = features.chunks(SKETCHED_TOGETHER).collect();
        let sketches = map_all(&batches, |batch| sketch(batch, &cases, &days))?.into_iter().flatten().collect();
        Ok(Self { sketches, features, cohort, sampled: cohort.pick(&rows), rows })
    }

    /// Whether a feature's value at the cutoff is known, in some period at least.
    pub fn is_dated(&self, feature: &Feature) -> bool {
        Known::new(feature, &self.sampled, When::CUTOFF).hidden.contains(&false)
    }

    /// Of the features that `admits`, the one that explains a column best, preferring an honest explanation to a late one.
    /// There is none where it is late by a mapping, and another table explains it as well.
    pub fn trace(
        &self,
        name: &str,
        column: &Values,
        admits: impl Fn(&Feature) -> bool,
        date: impl Fn(&Feature<'a>) -> (Feature<'a>, Dating),
    ) -> Result<Option<(Feature<'a>, Dating)>> {
        if mode(column.cells.clone()).is_none_or(|mode| self.cohort.len() - mode.1 < LEAST_SIGNAL_ROWS) {
            return Ok(None);
        }
        let mut shortlist = self.shortlist(name, &column.pick(&self.rows).cells);
        shortlist.retain(|feature| admits(feature));
        let mut found: Vec<(Feature, Dating)> = Vec::new();
        for feature in sift(&shortlist, column, self.cohort)? {
            checkpoint()?;
            let (feature, dating) = date(feature);
            if dating.outcome != Agreement::Unmatched && dating.fidelity >= LEAST_FIDELITY {
                let is_whole = dating.fidelity == 1.0 && dating.matching.share_at_best == 1.0;
                let is_settled = is_whole && !dating.is_late_by_mapping();
                found.push((feature, dating));
                if is_settled {
                    break;
                }
            }
        }
        let rank = |dating: &Dating| (dating.outcome, dating.is_late_by_mapping());
        found.sort_by(|(_, a), (_, b)| b.fidelity.total_cmp(&a.fidelity).then(rank(a).cmp(&rank(b))));
        let mut found = found.into_iter();
        let best = found.next();
        let is_alone = |(best, dating): &(Feature, Dating)| {
            let table = |feature: &Feature| feature.recipe.measures()[0].table.name.clone();
            let is_rival =
                |(other, own): (Feature, Dating)| own.fidelity == dating.fidelity && table(&other) != table(best);
            !dating.is_late_by_mapping() || !found.any(is_rival)
        };
        Ok(best.filter(is_alone))
    }

    fn shortlist(&self, name: &str, column: &[Cell]) -> Vec<&Feature<'a>> {
        let column_ranks = Sketch::new(column, &self.sampled.cases).ranks;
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
        let (plain, derived): (Vec<_>, Vec<_>) = scored.into_iter().partition(|entry| entry.1.is_plain());
        // Distinct counts are all like the count of rows, and would crowd it out.
        let (distinct, derived): (Vec<_>, Vec<_>) =
            derived.into_iter().partition(|entry| entry.1.recipe.measures()[0].aggregate == Aggregate::Distinct);
        let has_room = |entry: &(f64, &Feature)| {
            let taken =
                taken.entry((entry.1.sources().concat(), entry.1.recipe.measures()[0].aggregate as u8)).or_default();
            *taken += 1;
            *taken <= SHORTLIST / 4
        };
        let mut shortlist: Vec<_> = plain
            .into_iter()
            .take(SHORTLIST / 2)
            .chain(derived.into_iter().filter(has_room).take(SHORTLIST))
            .chain(distinct.into_iter().take(SHORTLIST / 4))
            .collect();
        shortlist.sort_by(|a, b| b.0.total_cmp(&a.0));
        shortlist.into_iter().map(|(_, feature)| feature).collect()
    }
}
