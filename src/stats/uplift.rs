//! The effect of a treatment, from a trial: in a group of rows, and along a ranking.

use schemars::JsonSchema;
use serde::Serialize;

use super::bins::Bins;
use super::estimate::{Estimate, Z_95};
use super::order::dense_ranks;
use super::summary::{interpolate, mean, rate, variance};
use crate::values::Cell;

/// Churn among treated and untreated rows, in each fifth of `risk`. Equal risks are never split.
pub fn fifths(risk: &[f64], treated: &[bool], churned: &[bool]) -> Vec<Fifth> {
    let bins = Bins::quantiles(risk.to_vec(), 5);
    let mut counts = [[[0.0; 2]; 2]; 5];
    for ((&risk, &treated), &churned) in risk.iter().zip(treated).zip(churned) {
        counts[usize::from(bins.group(Cell::new(risk)))][usize::from(treated)][usize::from(churned)] += 1.0;
    }
    let fifth = |arms: &[[f64; 2]; 2]| {
        let rows = arms.map(|arm| arm[0] + arm[1]);
        let [untreated, treated] = [0, 1].map(|arm| (rows[arm] > 0.0).then(|| arms[arm][1] / rows[arm]));
        // One more row of each outcome keeps the interval honest in small or pure groups (Agresti and Caffo, 2000).
        let spread = |arm: usize| (arms[arm][1] + 1.0) * (arms[arm][0] + 1.0) / (rows[arm] + 2.0).powi(3);
        let centre = |arm: usize| (arms[arm][1] + 1.0) / (rows[arm] + 2.0);
        let adjusted = Estimate::normal(centre(0) - centre(1), (spread(0) + spread(1)).sqrt());
        Fifth {
            treated_rows: rows[1] as usize,
            untreated_rows: rows[0] as usize,
            treated_churn: treated,
            untreated_churn: untreated,
            difference: untreated.zip(treated).map(|(a, b)| Estimate {
                value: a - b,
                low: adjusted.low.max(-1.0),
                high: adjusted.high.min(1.0),
            }),
        }
    };
    counts.iter().map(fifth).filter(|fifth| fifth.treated_rows + fifth.untreated_rows > 0).collect()
}

/// Each row's unbiased estimate of how much treatment lowers its chance of churn (Robins et al., 1994).
/// `untreated` and `if_treated` are held-out predictions, which only cut the noise.
pub fn row_effects(untreated: &[f64], if_treated: &[f64], treated: &[bool], churned: &[bool]) -> Vec<f64> {
    let share = rate(treated.iter().copied());
    let effect = |row: usize| {
        let outcome = f64::from(churned[row]);
        let surprise =
            if treated[row] { (if_treated[row] - outcome) / share } else { (outcome - untreated[row]) / (1.0 - share) };
        untreated[row] - if_treated[row] + surprise
    };
    (0..treated.len()).map(effect).collect()
}

/// How far each row is among the `share` with the highest scores: 1, 0, or a fraction in a tie.
pub fn chosen(ranks: &[u32], share: f64) -> Vec<f64> {
    let mut sizes = vec![0.0; ranks.iter().max().map_or(0, |&top| top as usize + 1)];
    ranks.iter().for_each(|&rank| sizes[rank as usize] += 1.0);
    let mut room = share * ranks.len() as f64;
    for size in sizes.iter_mut().rev() {
        let taken = room.min(*size);
        (room, *size) = (room - taken, taken / *size);
    }
    ranks.iter().map(|&rank| sizes[rank as usize]).collect()
}

/// The variance that each row's estimate is expected to have, from its predictions with the arms pooled.
pub fn row_variances(untreated: &[f64], if_treated: &[f64], treated: &[bool]) -> Vec<f64> {
    let share = rate(treated.iter().copied());
    let pooled = untreated.iter().zip(if_treated).map(|(a, b)| a * (1.0 - share) + b * share);
    pooled.map(|chance| chance * (1.0 - chance) / (share * (1.0 - share))).collect()
}

/// The mean of `effects` weighted by `weights`, with its variance multiplied by `inflation`.
/// A group with few control rows or few events shows too little spread, so `expected` sets a floor.
pub fn weighted_effect(effects: &[f64], expected: &[f64], weights: &[f64], inflation: f64) -> Estimate {
    let floor = expected.iter().zip(weights).map(|(variance, weight)| variance * weight * weight).sum::<f64>()
        / weights.len() as f64;
    let terms: Vec<f64> = effects.iter().zip(weights).map(|(effect, weight)| effect * weight).collect();
    Estimate::normal(mean(&terms), (inflation * variance(&terms).max(floor) / terms.len() as f64).sqrt())
}

/// How many standard errors an estimate is above zero.
pub fn z_score(estimate: Estimate) -> f64 {
    estimate.value * Z_95 / (estimate.high - estimate.value).max(1e-12)
}

/// The Qini curve (Radcliffe, 2007): good outcomes gained among the treated, as more rows are targeted.
pub struct QiniCurve(Vec<(f64, f64)>);

impl QiniCurve {
    pub fn new(scores: &[f64], treated: &[bool], good: &[bool]) -> Self {
        let ranks = dense_ranks(scores);
        let mut counts = vec![[[0.0; 2]; 2]; ranks.iter().max().map_or(0, |&top| top as usize + 1)];
        for (row, &rank) in ranks.iter().enumerate() {
            let arm = &mut counts[rank as usize][usize::from(treated[row])];
            *arm = [arm[0] + 1.0, arm[1] + f64::from(good[row])];
        }
        let (mut points, mut sum) = (vec![(0.0, 0.0)], [[0.0; 2]; 2]);
        for count in counts.iter().rev() {
            sum = [0, 1].map(|arm| [sum[arm][0] + count[arm][0], sum[arm][1] + count[arm][1]]);
            let [[control_rows, control_good], [treated_rows, treated_good]] = sum;
            let expected = if control_rows > 0.0 { control_good * treated_rows / control_rows } else { 0.0 };
            points.push(((control_rows + treated_rows) / scores.len() as f64, treated_good - expected));
        }
        Self(points)
    }

    pub fn at(&self, share: f64) -> f64 {
        interpolate(&self.0, share)
    }

    /// The area between the curve and the straight line of random targeting.
    fn area(&self) -> f64 {
        self.0.windows(2).map(|pair| (pair[1].0 - pair[0].0) * (pair[0].1 + pair[1].1) / 2.0).sum::<f64>()
            - self.at(1.0) / 2.0
    }

    /// That area over the area of a ranking that knew every outcome.
    pub fn coefficient(&self, treated: &[bool], good: &[bool]) -> f64 {
        let ideal: Vec<f64> =
            treated.iter().zip(good).map(|(&t, &good)| f64::from(good) * if t { 1.0 } else { -1.0 }).collect();
        self.area() / Self::new(&ideal, treated, good).area().max(f64::MIN_POSITIVE)
    }
}

/// Treated against untreated rows in one fifth of risk.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Fifth {
    /// Its treated rows.
    pub treated_rows: usize,
    /// Its untreated rows.
    pub untreated_rows: usize,
    /// Churn among the treated, if there are any.
    pub treated_churn: Option<f64>,
    /// Churn among the untreated, if there are any.
    pub untreated_churn: Option<f64>,
    /// The second less the first. It is an effect only in a randomised trial.
    pub difference: Option<Estimate>,
}

/// Two rankings at two budgets, one-sided, with at most a 0.5% chance of any false recommendation.
pub const CONVINCING_Z: f64 = 3.0;

/// Whether an average effect is convincingly below zero.
pub fn does_harm(effect: Estimate) -> bool {
    z_score(effect) < -CONVINCING_Z
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::reference;

    #[test]
    fn qini_matches_scikit_uplift() {
        let reference = reference();
        let numbers = |value: &serde_json::Value| serde_json::from_value::<Vec<f64>>(value.clone()).unwrap();
        let flags = |value| numbers(value).iter().map(|&flag| flag == 1.0).collect::<Vec<_>>();
        let (treated, good) = (flags(&reference["qini"]["treated"]), flags(&reference["auc"]["label"]));
        let curve = QiniCurve::new(&numbers(&reference["auc"]["first"]), &treated, &good);
        assert!((curve.coefficient(&treated, &good) - reference["qini"]["coefficient"].as_f64().unwrap()).abs() < 1e-9);
        let theirs = numbers(&reference["qini"]["curve"]);
        assert!(
            curve.0.len() == theirs.len()
                && curve.0.iter().zip(theirs).all(|(ours, theirs)| (ours.1 - theirs).abs() < 1e-9)
        );
    }

    #[test]
    fn a_fifths_interval_is_centred_on_the_adjusted_rates() {
        // 0 of 4 treated and 30 of 40 untreated churn: the centre is 31/42 - 1/6.
        let treated: Vec<bool> = (0..44).map(|row| row < 4).collect();
        let churned: Vec<bool> = (0..44).map(|row| row >= 14).collect();
        let difference = fifths(&[0.5; 44], &treated, &churned)[0].difference.unwrap();
        assert_eq!(difference.value, 0.75);
        assert!((difference.low - 0.2449).abs() < 1e-3 && (difference.high - 0.8979).abs() < 1e-3, "{difference:?}");
    }

    #[test]
    fn a_tie_at_the_budgets_edge_is_shared() {
        assert_eq!(chosen(&[2, 1, 1, 0], 0.5), [1.0, 0.5, 0.5, 0.0]);
    }
}
