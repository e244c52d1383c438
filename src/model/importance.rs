//! Permutation importance (Breiman, 2001): the held-out AUC that is lost when a feature is shuffled.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::fit::Model;
use crate::stats::auc::bare_auc;
use crate::stats::{Standardised, mean, near_copies, seeded, variance};
use crate::values::{pick, spread};

const REPEATS: u64 = 5;
const MOST_ROWS: usize = 4000;
/// Features this alike are shuffled together; alone, each would be covered by the other.
const COPY_CORRELATION: f64 = 0.9;

#[derive(Debug, Clone, Default)]
pub struct Importance {
    pub mean: f64,
    /// The standard deviation over the repeats.
    pub spread: f64,
    /// The features that were shuffled with it.
    pub copies: Vec<usize>,
}

impl Model<'_> {
    /// The importance of each feature.
    pub fn importance(&self) -> Vec<Importance> {
        let folds = &self.split.folds;
        let places: Vec<Vec<u32>> = folds.iter().map(|fold| spread(&fold.places, MOST_ROWS / folds.len())).collect();
        let rows: Vec<Vec<u32>> = places.iter().map(|places| pick(&self.split.tested, places)).collect();
        let churned = pick(&self.split.churned, &places.concat());

        let matrices: Vec<Vec<f64>> =
            (0..folds.len()).map(|fold| self.matrix(fold, &self.fits[fold].0, &rows[fold])).collect();
        let intact = bare_auc(&pick(&self.scores, &places.concat()), &churned);

        let is_used = |feature: &usize| self.fits.iter().any(|(chosen, _)| chosen.contains(feature));
        let used: Vec<usize> = (0..self.features.len()).filter(is_used).collect();
        let profile = |&feature: &usize| {
            let scores: Vec<f64> = rows.iter().flatten().map(|&row| self.features[feature].log_odds(0, row)).collect();
            Standardised::new(&scores)
        };
        let profiles: Vec<Standardised> = used.iter().map(profile).collect();
        let leaders = near_copies(&profiles.iter().collect::<Vec<_>>(), COPY_CORRELATION);
        let orders: Vec<Vec<Vec<u32>>> =
            (0..REPEATS).map(|repeat| rows.iter().map(|rows| shuffled(rows.len(), repeat)).collect()).collect();
        let measure = |leader: usize| {
            let group: Vec<usize> = used.iter().zip(&leaders).filter(|(_, l)| **l == leader).map(|(f, _)| *f).collect();
            let mut changed = matrices.clone();
            let mut loss = |orders: &Vec<Vec<u32>>| {
                let mut scores = Vec::with_capacity(churned.len());
                for (fold, (chosen, fitted)) in self.fits.iter().enumerate() {
                    let length = rows[fold].len();
                    for column in (0..chosen.len()).filter(|&column| group.contains(&chosen[column])) {
                        let span = column * length..(column + 1) * length;
                        changed[fold][span.clone()].copy_from_slice(&pick(&matrices[fold][span], &orders[fold]));
                    }
                    scores.extend(fitted.log_odds(&changed[fold], length));
                }
                intact - bare_auc(&scores, &churned)
            };
            let losses: Vec<f64> = orders.iter().map(&mut loss).collect();
            (group, mean(&losses), variance(&losses).sqrt())
        };
        let measured: Vec<_> =
            (0..used.len()).into_par_iter().filter(|&index| leaders[index] == index).map(measure).collect();
        let mut importances = vec![Importance::default(); self.features.len()];
        for (group, mean, spread) in measured {
            for &feature in &group {
                let copies = group.iter().copied().filter(|&other| other != feature).collect();
                importances[feature] = Importance { mean, spread, copies };
            }
        }
        importances
    }
}

fn shuffled(length: usize, seed: u64) -> Vec<u32> {
    let mut order: Vec<u32> = (0..length as u32).collect();
    order.shuffle(&mut seeded(seed));
    order
}
