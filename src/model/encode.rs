//! A feature as one column of log-odds: binned, and scored by the churn in each bin.
//! Bins and scores are learnt on each fold's training rows alone.

use std::sync::Arc;

use super::learner::Learner;
use super::study::{Fold, Split, Study};
use crate::stats::auc::Auc;
use crate::stats::bins::{self, Bins, UNKNOWN};
use crate::stats::dense_ranks;
use crate::values::{Values, spread};

/// A bin should hold about this many rows of the rarer class.
const RARER_ROWS_PER_BIN: usize = 30;
const BIN_RANGE: (usize, usize) = (4, 32);
/// Quantiles are read off this many training rows.
const ROWS_FOR_EDGES: usize = 4000;
/// Rarer levels are pooled, or the model would learn single accounts by name.
const LEAST_LEVEL_ROWS: usize = 10;
/// Bins that differ no more than by chance still keep their order.
const LEAST_REAL_SHARE: f64 = 0.01;

pub struct Encoded<'a> {
    values: &'a Values,
    pub encoding: Encoding,
}

/// What each fold of a split learnt of one feature.
#[derive(Clone)]
pub struct Encoding(Arc<[Scores]>);

/// What one fold learnt.
struct Scores {
    /// The bin of each row of the study.
    bins: Vec<u8>,
    /// Each bin's log-odds, relative to the base rate. Unknown is 0: it is never a signal.
    log_odds: [f64; 256],
    /// `None` if every row is in one bin.
    signal: Option<Signal>,
}

/// How much a feature's bins say, on the training rows.
#[derive(Clone, Copy)]
pub struct Signal {
    /// Pearson's chi-squared, less what chance would give.
    pub strength: f64,
    /// The share of the bins' fit to those rows that should carry over to others.
    pub reliability: f64,
}

impl<'a> Encoded<'a> {
    /// `values` has a cell for each row of the study.
    pub fn new(values: &'a Values, study: &Study, split: &Split) -> Self {
        let bins: Vec<Bins> = split.folds.iter().map(|fold| learn_bins(values, fold)).collect();
        let folds = split.folds.iter().zip(Bins::groups_under_each(&bins, &values.cells));
        let folds = folds.map(|(fold, bins)| Scores::learn(bins, values.kind.is_ordered(), &study.churned, fold));
        Self::with(values, Encoding(folds.collect()))
    }

    /// With the encoding that was learnt from the same values.
    pub fn with(values: &'a Values, encoding: Encoding) -> Self {
        Self { values, encoding }
    }

    pub(super) fn signal(&self, fold: usize) -> Option<Signal> {
        self.encoding.0[fold].signal
    }

    pub fn log_odds(&self, fold: usize, row: u32) -> f64 {
        let scores = &self.encoding.0[fold];
        scores.log_odds[usize::from(scores.bins[row as usize])]
    }

    /// What a learner is given. Trees find their own cuts in numbers.
    pub(super) fn input(&self, learner: Learner, fold: usize, row: u32) -> f64 {
        match learner {
            Learner::Boosted if self.values.kind.is_ordered() => self.values.cells[row as usize].value_or_nan(),
            _ => self.log_odds(fold, row),
        }
    }

    /// The log-odds of each of the split's tested rows, from the fold that left it out.
    pub fn held_out(&self, split: &Split) -> Vec<f64> {
        let mut scores = vec![0.0; split.tested.len()];
        for (index, fold) in split.folds.iter().enumerate() {
            fold.test
                .iter()
                .zip(&fold.places)
                .for_each(|(&row, &place)| scores[place as usize] = self.log_odds(index, row));
        }
        scores
    }

    /// The AUC of the feature's held-out score, so 0.5 means no signal in either direction.
    pub fn auc(&self, split: &Split) -> Auc {
        let ranks = dense_ranks(&self.encoding.0.iter().flat_map(|scores| scores.log_odds).collect::<Vec<_>>());
        let mut held_out = vec![0; split.tested.len()];
        for ((fold, scores), ranks) in split.folds.iter().zip(&*self.encoding.0).zip(ranks.chunks(256)) {
            for (&row, &place) in fold.test.iter().zip(&fold.places) {
                held_out[place as usize] = ranks[usize::from(scores.bins[row as usize])];
            }
        }
        Auc::of_ranks(&held_out, &split.churned, &split.accounts)
    }
}

fn learn_bins(values: &Values, fold: &Fold) -> Bins {
    let churners = fold.churners;
    let ranges = (churners.min(fold.train.len() - churners) / RARER_ROWS_PER_BIN).clamp(BIN_RANGE.0, BIN_RANGE.1);
    let sampled = spread(&fold.train, if values.kind.is_ordered() { ROWS_FOR_EDGES } else { usize::MAX });
    let least = LEAST_LEVEL_ROWS.min(fold.train.len() / 20);
    let cells = sampled.iter().map(|&row| values.cells[row as usize]);
    Bins::learn(cells, &values.kind, ranges, bins::MOST, least)
}

impl Scores {
    fn learn(bins: Vec<u8>, is_ordered: bool, churned: &[bool], fold: &Fold) -> Self {
        let mut counts = [[0u32; 2]; 256];
        fold.train
            .iter()
            .for_each(|&row| counts[usize::from(bins[row as usize])][usize::from(churned[row as usize])] += 1);
        counts[usize::from(UNKNOWN)] = [0; 2];
        let (log_odds, signal) = shrink(&counts, is_ordered).unzip();
        Self { bins, log_odds: log_odds.unwrap_or([0.0; 256]), signal }
    }
}

/// Each bin's log-odds, from its renewers and churners, if there are bins to compare.
///
/// Empirical Bayes: ordered bins are pulled towards a straight trend and others towards the base
/// rate, the more so the less that they differ from it beyond chance.
fn shrink(counts: &[[u32; 2]; 256], ordered: bool) -> Option<([f64; 256], Signal)> {
    let filled: Vec<(usize, f64, f64)> = counts
        .iter()
        .enumerate()
        .map(|(bin, &[stayed, churned])| (bin, f64::from(stayed + churned), f64::from(churned)))
        .filter(|bin| bin.1 > 0.0)
        .collect();
    let sum = |term: &dyn Fn(usize, f64, f64) -> f64| {
        filled.iter().map(|&(bin, rows, churned)| term(bin, rows, churned)).sum::<f64>()
    };
    let rows = sum(&|_, rows, _| rows);
    let base = sum(&|_, _, churned| churned) / rows;
    let noise = base * (1.0 - base);
    if filled.len() < 2 || noise == 0.0 {
        return None;
    }
    // A bin's place in the order is its mid-rank, centred. Blanks have none.
    let (mut places, mut below) = ([0.0; 256], 0.0);
    let ranked = sum(&|bin, rows, _| if bin < bins::MOST { rows } else { 0.0 });
    for &(bin, rows, _) in filled.iter().filter(|bin| ordered && bin.0 < bins::MOST) {
        places[bin] = (below + rows / 2.0) / ranked - 0.5;
        below += rows;
    }
    let leverage = sum(&|bin, rows, _| rows * places[bin] * places[bin]);
    let slope =
        if leverage > 0.0 { sum(&|bin, rows, churned| places[bin] * (churned - rows * base)) / leverage } else { 0.0 };
    let trend_squares = slope * slope * leverage / noise;
    let other_squares =
        (sum(&|_, rows, churned| (churned - rows * base).powi(2) / rows) / noise - trend_squares).max(0.0);
    let others = (filled.len() - 1 - usize::from(leverage > 0.0)) as f64;
    let real_share = |squares: f64, freedom: f64| ((squares - freedom) / squares.max(1e-9)).max(LEAST_REAL_SHARE);
    let [trend_real, other_real] = [real_share(trend_squares, 1.0), real_share(other_squares, others)];
    let spread_of_sizes = rows - sum(&|_, rows, _| rows * rows) / rows;
    let prior_rows = (spread_of_sizes / (other_squares * other_real).max(1e-9) - 1.0).max(1.0);

    let logit = |rate: f64| (rate / (1.0 - rate)).ln();
    let mut log_odds = [0.0; 256];
    for &(bin, rows, churned) in &filled {
        let trend = (base + slope * trend_real * places[bin]).clamp(base / 50.0, 1.0 - (1.0 - base) / 50.0);
        log_odds[bin] = logit((churned + prior_rows * trend) / (rows + prior_rows)) - logit(base);
    }
    let strength = trend_squares * trend_real + other_squares * other_real;
    let reliability = (trend_squares * trend_real.powi(2) + other_squares * other_real.powi(2)) / strength.max(1e-9);
    Some((log_odds, Signal { strength, reliability }))
}
