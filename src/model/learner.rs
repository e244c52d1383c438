//! The two learners: logistic regression and forust's boosted trees.

use forust_ml::gradientbooster::GradientBooster;

use super::logistic;
use crate::cancel::checkpoint;
use crate::error::{Error, ErrorKind, Result};
use crate::stats::{mean, variance};

/// The kind of stand-in model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Learner {
    /// Logistic regression on binned features.
    #[default]
    Logistic,
    /// Gradient-boosted trees.
    Boosted,
}

pub enum Fitted {
    Linear { weights: Vec<f64>, intercept: f64 },
    Trees(Box<GradientBooster>),
}

impl Learner {
    /// Its name in a report.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Logistic => "logistic regression on binned features",
            Self::Boosted => "gradient-boosted trees",
        }
    }

    /// [`Self::fit`] with each column centred and scaled, so that the penalty is the same for all.
    pub(crate) fn fit_standardised(self, mut matrix: Vec<f64>, positive: &[bool]) -> Result<Fitted> {
        if self == Self::Boosted {
            return self.fit(&matrix, positive);
        }
        let standardise = |column: &mut [f64]| {
            let (centre, spread) = (mean(column), variance(column).sqrt().max(1e-6));
            column.iter_mut().for_each(|value| *value = (*value - centre) / spread);
            (centre, spread)
        };
        let scales: Vec<(f64, f64)> = matrix.chunks_mut(positive.len().max(1)).map(standardise).collect();
        let mut fitted = self.fit(&matrix, positive)?;
        if let Fitted::Linear { weights, intercept } = &mut fitted {
            for (weight, (centre, spread)) in weights.iter_mut().zip(scales) {
                *weight /= spread;
                *intercept -= *weight * centre;
            }
        }
        Ok(fitted)
    }

    /// `matrix` holds one column after another.
    pub(crate) fn fit(self, matrix: &[f64], positive: &[bool]) -> Result<Fitted> {
        checkpoint()?;
        let rows = positive.len();
        let positives = positive.iter().filter(|&&positive| positive).count();
        if matrix.is_empty() || positives == 0 || positives == rows {
            let intercept = ((positives as f64 + 0.5) / ((rows - positives) as f64 + 0.5)).ln();
            return Ok(Fitted::Linear { weights: Vec::new(), intercept });
        }
        if self == Self::Logistic {
            let mut weights = logistic::fit(matrix, positive)?;
            return Ok(Fitted::Linear { intercept: weights.pop().unwrap_or_default(), weights });
        }
        boosted(matrix, positive).map_err(|cause| {
            Error::new(self.describe(), format!("the model could not be fitted: {cause}"), "try another --model")
                .of_kind(ErrorKind::Model)
        })
    }
}

fn boosted(matrix: &[f64], positive: &[bool]) -> std::result::Result<Fitted, String> {
    let rows = positive.len();
    let labels: Vec<f64> = positive.iter().map(|&positive| f64::from(positive)).collect();
    // Small tables get shallow trees. One thread each keeps the result the same on any machine.
    let mut booster = GradientBooster::default()
        .set_iterations(120)
        .set_learning_rate(0.1)
        .set_max_depth((rows.ilog2() as usize).saturating_sub(8).clamp(3, 7))
        .set_nbins(128)
        .set_min_leaf_weight(1.0)
        .set_parallel(false);
    let inputs = forust_ml::Matrix::new(matrix, rows, matrix.len() / rows);
    booster.fit_unweighted(&inputs, &labels, None).map_err(|e| e.to_string())?;
    Ok(Fitted::Trees(Box::new(booster)))
}

impl Fitted {
    /// Moves a linear fit's intercept, and scales each of its weights.
    pub fn adjust(&mut self, log_odds: f64, scales: impl Iterator<Item = f64>) {
        if let Self::Linear { intercept, weights } = self {
            *intercept += log_odds;
            weights.iter_mut().zip(scales).for_each(|(weight, scale)| *weight *= scale);
        }
    }

    /// The prediction for each of the `rows` of `matrix`.
    pub fn log_odds(&self, matrix: &[f64], rows: usize) -> Vec<f64> {
        match self {
            _ if rows == 0 => Vec::new(),
            Self::Trees(booster) => booster.predict(&forust_ml::Matrix::new(matrix, rows, matrix.len() / rows), false),
            Self::Linear { weights, intercept } => {
                let mut scores = vec![*intercept; rows];
                for (weight, column) in weights.iter().zip(matrix.chunks(rows)) {
                    scores.iter_mut().zip(column).for_each(|(score, input)| *score += weight * input);
                }
                scores
            }
        }
    }
}
