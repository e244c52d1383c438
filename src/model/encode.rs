//! A feature as one column of log-odds: binned, and scored by the churn in each bin.
//! Bins and scores are learnt on each fold's training rows alone.

use super::Learner;
use super::study::{Fold, Split, Study};
use crate::stats::auc::{Auc, dense_ranks};
use crate::stats::bins::{self, Bins, UNKNOWN};
use crate::stats::spread;
use crate::table::Values;

/// A bin should hold about this many rows of the rarer class.
const RARER_ROWS_PER_BIN: usize = 30;
const BIN_RANGE: (usize, usize) = (4, 32);
/// Quantiles are read off this many training rows.
const ROWS_FOR_EDGES: usize = 4000;
/// Rarer levels are pooled, or the model would learn single accounts by name.
const LEAST_LEVEL_ROWS: usize = 10;

pub struct Encoded<'a> {
    values: &'a Values,
    folds: Vec<Scores>,
}

/// What one fold learnt.
struct Scores {
    /// The bin of each row of the study.
    bins: Vec<u8>,
    /// Each bin's log-odds, relative to the base rate. Unknown is 0: it is never a signal.
    log_odds: [f64; 256],
    /// Pearson's chi-squared less its degrees of freedom; `None` if every row is in one bin.
    strength: Option<f64>,
}

impl<'a> Encoded<'a> {
    /// `values` has a cell for each row of the study.
    pub fn new(values: &'a Values, study: &Study, split: &Split) -> Self {
        Self { values, folds: split.folds.iter().map(|fold| Scores::learn(values, &study.churned, fold)).collect() }
    }

    pub(super) fn strength(&self, fold: usize) -> Option<f64> {
        self.folds[fold].strength
    }

    pub fn log_odds(&self, fold: usize, row: u32) -> f64 {
        let scores = &self.folds[fold];
        scores.log_odds[usize::from(scores.bins[row as usize])]
    }

    /// What a learner is given. Trees find their own cuts in numbers.
    pub(super) fn input(&self, learner: Learner, fold: usize, row: u32) -> f64 {
        match learner {
            Learner::Boosted if self.values.kind.is_ordered() => {
                self.values.cells[row as usize].value().unwrap_or(f64::NAN)
            }
            _ => self.log_odds(fold, row),
        }
    }

    /// The AUC of the feature's held-out score, so 0.5 means no signal in either direction.
    pub fn auc(&self, split: &Split) -> Auc {
        let ranks = dense_ranks(&self.folds.iter().flat_map(|scores| scores.log_odds).collect::<Vec<_>>());
        let mut held_out = vec![0; split.tested.len()];
        for ((fold, scores), ranks) in split.folds.iter().zip(&self.folds).zip(ranks.chunks(256)) {
            for (&row, &place) in fold.test.iter().zip(&fold.places) {
                held_out[place as usize] = ranks[usize::from(scores.bins[row as usize])];
            }
        }
        Auc::of_ranks(&held_out, &split.churned, &split.accounts)
    }
}

impl Scores {
    fn learn(values: &Values, churned: &[bool], fold: &Fold) -> Self {
        let churners = fold.train.iter().filter(|&&row| churned[row as usize]).count();
        let ranges = (churners.min(fold.train.len() - churners) / RARER_ROWS_PER_BIN).clamp(BIN_RANGE.0, BIN_RANGE.1);
        let sampled = spread(&fold.train, if values.kind.is_ordered() { ROWS_FOR_EDGES } else { usize::MAX });
        let least = LEAST_LEVEL_ROWS.min(fold.train.len() / 20);
        let cells = sampled.iter().map(|&row| values.cells[row as usize]);
        let bins = Bins::learn(cells, &values.kind, ranges, bins::MOST, least).groups(&values.cells);

        let mut counts = [[0f64; 2]; 256];
        fold.train
            .iter()
            .for_each(|&row| counts[usize::from(bins[row as usize])][usize::from(churned[row as usize])] += 1.0);
        counts[usize::from(UNKNOWN)] = [0.0; 2];
        let filled = || counts.iter().map(|&[stayed, churned]| (stayed + churned, churned)).filter(|bin| bin.0 > 0.0);
        let rows: f64 = filled().map(|bin| bin.0).sum();
        let base = filled().map(|bin| bin.1).sum::<f64>() / rows;
        if filled().count() < 2 || base == 0.0 || base == 1.0 {
            return Self { bins, log_odds: [0.0; 256], strength: None };
        }
        // Empirical Bayes: the less that bins differ beyond chance, the more each is pulled to the base rate.
        let chi_squared: f64 =
            filled().map(|(n, churned)| (churned - n * base).powi(2) / (n * base * (1.0 - base))).sum();
        let strength = chi_squared - (filled().count() - 1) as f64;
        let spread_of_sizes = rows - filled().map(|bin| bin.0 * bin.0).sum::<f64>() / rows;
        let prior_rows = (spread_of_sizes / strength.max(0.1) - 1.0).max(1.0);
        let logit = |rate: f64| (rate / (1.0 - rate)).ln();
        let log_odds = counts.map(|[stayed, churned]| match stayed + churned {
            0.0 => 0.0,
            n => logit((churned + prior_rows * base) / (n + prior_rows)) - logit(base),
        });
        Self { bins, log_odds, strength: Some(strength) }
    }
}
