//! Whether the arms look randomised.

use rayon::prelude::*;

use super::screen::Named;
use crate::error::Result;
use crate::examine::study_rows;
use crate::model::{Encoded, Learner, Model, Study};
use crate::stats::groups::Population;
use crate::stats::tails::{FAMILY_ERROR, normal_above};
use crate::stats::{Estimate, rate};
use crate::values::{Values, pick, rows_where};

/// A column written after the outcome may follow treatment a little, through the outcome's finer grades.
const LEAST_HIDDEN_AUC: f64 = 0.6;

/// The AUC with which features predict treatment and, if that is beyond chance, the most telling of them.
pub fn predict_treatment(features: &[Values], treated: &[bool]) -> Result<(Estimate, Option<usize>)> {
    let (accounts, periods) = (rows_where(treated.len(), |_| true), vec![0; treated.len()]);
    let population = Population { churned: treated, accounts: &accounts, period_of: &periods, periods: 1 };
    let study = Study::sample(population, study_rows(features.len(), Learner::Logistic), |row| row as u64);
    let folds = study.folds();
    let studied: Vec<Values> = features.iter().map(|values| values.pick(&study.rows)).collect();
    let encoded: Vec<Encoded> = studied.par_iter().map(|values| Encoded::new(values, &study, &folds)).collect();
    let auc = Model::fit(Learner::Logistic, &study, &folds, &encoded.iter().collect::<Vec<_>>())?.auc();
    // Folds share training rows, which can double the variance of a cross-validated AUC that is only noise.
    let z = (auc.value - 0.5) / (auc.standard_error() * std::f64::consts::SQRT_2).max(1e-12);
    let alone: Vec<f64> = encoded.iter().map(|encoded| encoded.auc(&folds).value).collect();
    let telling = (0..alone.len()).max_by(|&a, &b| alone[a].total_cmp(&alone[b]));
    Ok((auc.estimate(), telling.filter(|_| normal_above(z) < FAMILY_ERROR)))
}

/// A column left out as a leak that predicts treatment among rows with the same outcome, which a mere
/// echo of the outcome cannot do. One that is constant in an arm records the treatment itself.
pub fn hidden_confounder(doubted: &[Named], treated: &[bool], churned: &[bool]) -> Result<Option<(Estimate, String)>> {
    let usual = rate(churned.iter().copied()) > 0.5;
    let rows = rows_where(churned.len(), |row| churned[row] == usual);
    let treated = pick(treated, &rows);
    for (name, values) in doubted {
        let values = values.pick(&rows);
        let varies_in = |arm: bool| {
            let mut cells = values.cells.iter().zip(&treated).filter(|row| *row.1 == arm).map(|row| row.0);
            cells.next().is_some_and(|first| cells.any(|cell| cell != first))
        };
        if varies_in(false)
            && varies_in(true)
            && let (auc, Some(_)) = predict_treatment(&[values], &treated)?
            && auc.value >= LEAST_HIDDEN_AUC
        {
            return Ok(Some((auc, name.clone())));
        }
    }
    Ok(None)
}
