//! A stand-in model, fitted on each fold of a split.

use rayon::prelude::*;

use super::encode::Encoded;
use super::learner::{Fitted, Learner};
use super::study::{Fold, Split, Study};
use crate::error::Result;
use crate::stats::auc::Auc;
use crate::values::{pick, rows_where, spread};

/// Logistic regression takes the strongest features by their training-side signal, up to this many.
const MOST_LOGISTIC_FEATURES: usize = 60;
const LEAST_RELIABILITY: f64 = 0.1;
const MOST_BOOSTED_FEATURES: usize = 200;
/// It learns one weight per feature, for which this many rows are plenty. Bins use every training row.
pub const MOST_LOGISTIC_ROWS: usize = 5000;

/// A model fitted on each fold of a split.
pub struct Model<'a> {
    learner: Learner,
    pub(super) split: &'a Split,
    pub(super) features: &'a [&'a Encoded<'a>],
    /// For each fold, the features used and the fit.
    pub(super) fits: Vec<(Vec<usize>, Fitted)>,
    /// The held-out log-odds of each of the split's tested rows.
    pub scores: Vec<f64>,
}

impl<'a> Model<'a> {
    pub fn fit(learner: Learner, study: &Study, split: &'a Split, features: &'a [&'a Encoded<'a>]) -> Result<Self> {
        let mut model = Self { learner, split, features, fits: Vec::new(), scores: vec![0.0; split.tested.len()] };
        let fit_fold = |(index, fold): (usize, &Fold)| {
            let chosen = model.strongest(index);
            let (rows, shift) = model.fitting_rows(study, fold);
            let mut fitted =
                learner.fit_standardised(model.matrix(index, &chosen, &rows), &pick(&study.churned, &rows))?;
            // The regression sees the rows that the bins were fitted to, and so would undo their shrinkage.
            let reliability =
                chosen.iter().filter_map(|&feature| features[feature].signal(index)).map(|signal| signal.reliability);
            fitted.adjust(shift, reliability);
            let scores = fitted.log_odds(&model.matrix(index, &chosen, &fold.test), fold.test.len());
            Ok(((chosen, fitted), scores))
        };
        let folds: Vec<_> = split.folds.par_iter().enumerate().map(fit_fold).collect::<Result<_>>()?;
        for (fold, (fit, scores)) in split.folds.iter().zip(folds) {
            fold.places.iter().zip(scores).for_each(|(&place, score)| model.scores[place as usize] = score);
            model.fits.push(fit);
        }
        // With nothing to learn from, the folds differ only in their base rates, which is no signal.
        if model.fits.iter().all(|(chosen, _)| chosen.is_empty()) {
            model.scores.fill(0.0);
        }
        Ok(model)
    }

    pub fn auc(&self) -> Auc {
        Auc::of_scores(&self.scores, &self.split.churned, &self.split.accounts)
    }

    fn strongest(&self, fold: usize) -> Vec<usize> {
        let strength = |feature: &usize| self.features[*feature].signal(fold).map(|signal| signal.strength);
        let mut chosen: Vec<usize> = (0..self.features.len()).filter(|feature| strength(feature).is_some()).collect();
        // The regression would give these no weight. Trees may still find them in an interaction.
        let is_noise = |feature: &usize| {
            self.features[*feature].signal(fold).is_some_and(|signal| signal.reliability < LEAST_RELIABILITY)
        };
        chosen.retain(|feature| self.learner == Learner::Boosted || !is_noise(feature));
        chosen.sort_by(|a, b| strength(b).unwrap_or(0.0).total_cmp(&strength(a).unwrap_or(0.0)));
        chosen.truncate(if self.learner == Learner::Logistic { MOST_LOGISTIC_FEATURES } else { MOST_BOOSTED_FEATURES });
        chosen
    }

    /// The rows to fit on, which keep as many of the rarer class as they can, and the log-odds
    /// that undo the change in base rate.
    fn fitting_rows(&self, study: &Study, fold: &Fold) -> (Vec<u32>, f64) {
        if self.learner == Learner::Boosted || fold.train.len() <= MOST_LOGISTIC_ROWS {
            return (fold.train.clone(), 0.0);
        }
        let of_class = |class| {
            pick(&fold.train, &rows_where(fold.train.len(), |i| study.churned[fold.train[i] as usize] == class))
        };
        let classes = [false, true].map(of_class);
        let kept = classes.each_ref().map(|rows| spread(rows, MOST_LOGISTIC_ROWS / 2));
        let thinning = |class: usize| (classes[class].len().max(1) as f64 / kept[class].len().max(1) as f64).ln();
        (kept.concat(), thinning(1) - thinning(0))
    }

    /// One column after another.
    pub(super) fn matrix(&self, fold: usize, features: &[usize], rows: &[u32]) -> Vec<f64> {
        let mut matrix = Vec::with_capacity(features.len() * rows.len());
        for &feature in features {
            matrix.extend(rows.iter().map(|&row| self.features[feature].input(self.learner, fold, row)));
        }
        matrix
    }
}
