//! AUC with the variance of DeLong et al. (1988), extended to several rows per account as in
//! Obuchowski (1997).

use super::estimate::Estimate;
use super::order::{dense_ranks, tally, tally_values};
use super::tails::normal_above;

/// A row's placement is the share of the other class that it is ordered correctly against.
struct Placements {
    /// Their mean, which is the AUC.
    value: f64,
    of_rank: Vec<[f64; 2]>,
    /// The negatives and positives.
    rows: [f64; 2],
}

impl Placements {
    /// `None` with a single class.
    fn new(counts: &[[u32; 2]]) -> Option<Self> {
        let rows = [0, 1].map(|class| f64::from(counts.iter().map(|count| count[class]).sum::<u32>()));
        if rows.contains(&0.0) {
            return None;
        }
        let mut below = [0.0; 2];
        let placement = |count: &[u32; 2]| {
            let count = count.map(f64::from);
            let placed = [1.0 - (below[1] + count[1] / 2.0) / rows[1], (below[0] + count[0] / 2.0) / rows[0]];
            below = [below[0] + count[0], below[1] + count[1]];
            placed
        };
        let of_rank: Vec<[f64; 2]> = counts.iter().map(placement).collect();
        let sum: f64 = of_rank.iter().zip(counts).map(|(placed, count)| placed[1] * f64::from(count[1])).sum();
        Some(Self { value: sum / rows[1], of_rank, rows })
    }
}

/// [`Auc::of_scores`] without its error, which is quicker.
pub fn bare_auc(scores: &[f64], positive: &[bool]) -> f64 {
    let (_, counts) = tally_values(scores.iter().copied().zip(positive.iter().copied()));
    Placements::new(&counts).map_or(0.5, |placements| placements.value)
}

/// A smaller gain in AUC is no finding, however sure it is. That keeps false alarms rare.
pub const CLEAR_GAIN: f64 = 0.02;

/// An AUC, and how much each account moves it.
#[derive(Debug, Clone)]
pub struct Auc {
    pub value: f64,
    influence: Vec<f64>,
}

impl Auc {
    /// `accounts` is sorted. With a single class the AUC is 0.5.
    pub fn of_scores(scores: &[f64], positive: &[bool], accounts: &[u32]) -> Self {
        Self::of_ranks(&dense_ranks(scores), positive, accounts)
    }

    pub fn of_ranks(ranks: &[u32], positive: &[bool], accounts: &[u32]) -> Self {
        let Some(Placements { value, of_rank, rows }) = Placements::new(&tally(ranks, positive)) else {
            return Self { value: 0.5, influence: Vec::new() };
        };
        let weights = rows.map(|rows| 1.0 / (rows * (rows - 1.0).max(1.0)).sqrt());
        let mut influence: Vec<f64> = Vec::new();
        for (row, (&rank, &positive)) in ranks.iter().zip(positive).enumerate() {
            let class = usize::from(positive);
            let own = (of_rank[rank as usize][class] - value) * weights[class];
            match influence.last_mut() {
                Some(sum) if accounts[row] == accounts[row - 1] => *sum += own,
                _ => influence.push(own),
            }
        }
        Self { value, influence }
    }

    /// How much better it is than another on the same rows, if it clearly is.
    pub fn clear_gain_over(&self, worse: &Self) -> Option<f64> {
        const BY_CHANCE: f64 = 0.01;
        let (gain, error) = self.minus(worse);
        (gain >= CLEAR_GAIN && normal_above(gain / error.max(f64::EPSILON)) < BY_CHANCE).then_some(gain)
    }

    pub fn standard_error(&self) -> f64 {
        self.influence.iter().map(|own| own * own).sum::<f64>().sqrt()
    }

    pub fn estimate(&self) -> Estimate {
        let Estimate { value, low, high } = Estimate::normal(self.value, self.standard_error());
        Estimate { value, low: low.max(0.0), high: high.min(1.0) }
    }

    /// This AUC less another on the same rows, and the standard error of that.
    pub fn minus(&self, other: &Self) -> (f64, f64) {
        let squares = self.influence.iter().zip(&other.influence).map(|(ours, theirs)| (ours - theirs).powi(2));
        (self.value - other.value, squares.sum::<f64>().sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::reference;
    use crate::values::pick;

    #[test]
    fn matches_scikit_learn_and_delong() {
        let case = &reference()["auc"];
        let numbers = |key: &str| serde_json::from_value::<Vec<f64>>(case[key].clone()).unwrap();
        let positive: Vec<bool> = numbers("label").iter().map(|&label| label == 1.0).collect();
        let accounts: Vec<u32> = (0..positive.len() as u32).collect();
        let [first, second] = ["first", "second"].map(|key| Auc::of_scores(&numbers(key), &positive, &accounts));
        assert_eq!(bare_auc(&numbers("first"), &positive), first.value);
        let (difference, standard_error) = first.minus(&second);
        let ours =
            [first.value, second.value, first.estimate().low, first.estimate().high, difference / standard_error];
        for (ours, theirs) in ours.iter().zip(numbers("expected")) {
            assert!((ours - theirs).abs() < 1e-9, "{ours} against {theirs}");
        }
    }

    #[test]
    fn repeating_an_accounts_rows_does_not_narrow_the_interval() {
        let scores: Vec<f64> = (0..200).map(|row| f64::from(row * 37 % 101)).collect();
        let positive: Vec<bool> = (0..200).map(|row| row % 3 == 0).collect();
        let once = Auc::of_scores(&scores, &positive, &(0..200).collect::<Vec<_>>());
        let rows: Vec<u32> = (0..800).map(|row| row / 4).collect();
        let repeated = Auc::of_scores(&pick(&scores, &rows), &pick(&positive, &rows), &rows);
        assert!((repeated.standard_error() / once.standard_error() - 1.0).abs() < 0.02);
    }
}
