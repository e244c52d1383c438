//! Lift, and what contacting the riskiest accounts is worth.
//!
//! Maximum profit follows Verbeke et al. (2012), with the incentive counted in the contact cost.

use super::order::dense_ranks;
use super::summary::interpolate;

/// How much of a total lies in the riskiest share of rows. Tied rows are taken in proportion.
pub struct Gains {
    /// The share of rows and the share of the total, after each distinct score from the highest down.
    points: Vec<(f64, f64)>,
}

impl Gains {
    /// `weights` is what each row holds: 1 for a churner, or a churner's value.
    pub fn new(scores: &[f64], weights: &[f64]) -> Self {
        let ranks = dense_ranks(scores);
        let mut sums = vec![(0.0, 0.0); ranks.iter().max().map_or(0, |&top| top as usize + 1)];
        for (&rank, weight) in ranks.iter().zip(weights) {
            sums[rank as usize] = (sums[rank as usize].0 + 1.0, sums[rank as usize].1 + weight);
        }
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let (mut points, mut so_far) = (vec![(0.0, 0.0)], (0.0, 0.0));
        for (rows, weight) in sums.into_iter().rev() {
            so_far = (so_far.0 + rows, so_far.1 + weight);
            points.push((so_far.0 / scores.len() as f64, so_far.1 / total));
        }
        Self { points }
    }

    /// The share of the total within the riskiest `share` of rows.
    pub fn at(&self, share: f64) -> f64 {
        interpolate(&self.points, share)
    }

    /// The points that are best under some assumptions: the curve's upper hull.
    pub fn frontier(&self) -> Vec<(f64, f64)> {
        let mut hull: Vec<(f64, f64)> = Vec::new();
        for &point in &self.points {
            while let [.., a, b] = hull[..]
                && (b.1 - a.1) * (point.0 - a.0) <= (point.1 - a.1) * (b.0 - a.0)
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull
    }

    /// The share to contact that earns most per account, and what it earns, when contacting everyone
    /// would win back `at_stake` per account and each contact costs `cost`.
    pub fn maximum_profit(&self, at_stake: f64, cost: f64) -> (f64, f64) {
        let profits = self.frontier().into_iter().map(|(share, gained)| (share, gained * at_stake - share * cost));
        profits.fold((0.0, 0.0), |best, point| if point.1 > best.1 { point } else { best })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::mean;
    use crate::testing::reference;

    #[test]
    fn maximum_profit_matches_empulse() {
        let reference = reference();
        let numbers = |key: &str| serde_json::from_value::<Vec<f64>>(reference["auc"][key].clone()).unwrap();
        let gains = Gains::new(&numbers("first"), &numbers("label"));
        let churn_rate = mean(&numbers("label"));
        for case in reference["profit"].as_array().unwrap() {
            let figure = |key: &str| case[key].as_f64().unwrap();
            let (share, profit) =
                gains.maximum_profit(churn_rate * figure("save_rate") * figure("value"), figure("cost"));
            assert!((share - figure("share")).abs() < 1e-9 && (profit - figure("profit")).abs() < 1e-6, "{case}");
        }
    }

    #[test]
    fn tied_scores_share_their_churners() {
        assert_eq!(Gains::new(&[1.0, 1.0, 0.0, 0.0], &[1.0, 0.0, 0.0, 0.0]).at(0.25), 0.5);
    }
}
