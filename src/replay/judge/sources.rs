//! Which tables and fields a failing column, or the choice of rows, reads.

use std::collections::BTreeMap;

use super::trials::{Trial, Trials};
use crate::replay::given::Given;
use crate::rewind::{Change, Source};
use crate::stats::tails::binomial_at_least;

/// Sources are only named, and fail nothing, so they need less proof than a verdict.
const NAMING_ERROR: f64 = 0.001;
/// A column that varies between twins is taken to do so in this share of them.
const NOISE: f64 = 0.1;

/// The sources whose rewinding alone moves a column.
pub fn sources_read(trials: &Trials, column: usize, varies: bool, given: &Given) -> Vec<Source> {
    named(trials, if varies { NOISE } else { 0.0 }, |trial| trials.differs(trial, column, given))
}

/// The sources whose rewinding or exchange alone takes a row away or, where there was none, brings one.
pub fn row_sources(trials: &Trials, lost_by_chance: f64) -> Vec<Source> {
    named(trials, lost_by_chance, |trial| Some(trial.own.is_some() != trial.given.is_some()))
}

fn named(trials: &Trials, by_chance: f64, has_moved: impl Fn(&Trial) -> Option<bool>) -> Vec<Source> {
    let mut counts: BTreeMap<Source, [f64; 2]> = BTreeMap::new();
    for trial in &trials.all {
        if let Change::RewindOnly(_, source) | Change::Exchange(_, Some(source)) = trial.change
            && let Some(has_moved) = has_moved(trial)
        {
            let [moved, tried] = counts.entry(source).or_default();
            (*moved, *tried) = (*moved + f64::from(has_moved), *tried + 1.0);
        }
    }
    let is_named = |[moved, tried]: [f64; 2]| {
        moved > 0.0 && (by_chance == 0.0 || binomial_at_least(moved, tried, by_chance) < NAMING_ERROR)
    };
    counts.into_iter().filter(|(_, counts)| is_named(*counts)).map(|(source, _)| source).collect()
}
