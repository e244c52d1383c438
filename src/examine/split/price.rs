//! What the ties between the sides add to the AUC.
//!
//! Two models are tested on the same rows and trained on equally many. One may use any of the user's training rows, and
//! the other only those that a sound split allows.

use rayon::prelude::*;

use crate::error::{Error, Result};

use crate::model::{Encoded, Learner, Model, Split, Study};
use crate::report::SplitPrice;
use crate::stats::scramble;
use crate::values::{Values, pick, sort_u32};

const FOLDS: usize = 4;
/// A fold needs this many training rows of each outcome.
const LEAST_PER_OUTCOME: usize = 15;

/// Rows are the study's.
pub struct Pricing<'a> {
    pub study: &'a Study,
    pub features: Vec<&'a Values>,
    pub train: Vec<u32>,
    pub test: Vec<u32>,
}

/// Some test rows, with the training rows that a sound split allows them and as many of any.
struct Fold {
    test: Vec<u32>,
    sound: Vec<u32>,
    any: Vec<u32>,
}

fn those(rows: &[u32], keep: impl Fn(usize) -> bool) -> Vec<u32> {
    rows.iter().copied().filter(|&row| keep(row as usize)).collect()
}

impl Pricing<'_> {
    /// A sound split trains on what had settled. `times` has each row's time, and that of its label.
    pub fn by_time(&self, times: &[(i64, i64)]) -> Result<Option<SplitPrice>> {
        let mut tested = Vec::from_iter(pick(times, &self.test).iter().map(|time| time.0));
        tested.sort_unstable();
        let mut starts =
            Vec::from_iter(tested.iter().copied().step_by(tested.len().div_ceil(FOLDS + 1).max(1)).chain([i64::MAX]));
        starts.dedup();
        let fold = |span: &[i64]| {
            let (sound, test) = (
                those(&self.train, |row| times[row].1 < span[0]),
                those(&self.test, |row| (span[0]..span[1]).contains(&times[row].0)),
            );
            // Rows from all times would hold more separate churns than one stretch does, and fewer of the ties.
            let middle = span[0].midpoint(test.iter().map(|&row| times[row as usize].0).max().unwrap_or(span[0]));
            self.fold(test, sound, |row| times[row].0.abs_diff(middle))
        };
        self.price(starts.windows(2).map(fold).collect(), true)
    }

    /// A sound split trains on other `accounts`.
    pub fn by_account(&self, accounts: &[u32]) -> Result<Option<SplitPrice>> {
        let fold = |fold: usize| {
            let is_in = |row: usize| accounts[row] as usize % FOLDS == fold;
            self.fold(those(&self.test, is_in), those(&self.train, |row| !is_in(row)), |_| 0)
        };
        self.price((0..FOLDS).map(fold).collect(), false)
    }

    /// The other training rows are those at the least `distance`.
    fn fold(&self, test: Vec<u32>, sound: Vec<u32>, distance: impl Fn(usize) -> u64) -> Fold {
        let mut any = self.train.clone();
        any.sort_by_key(|&row| (distance(row as usize), scramble(row.into())));
        any.truncate(sound.len());
        sort_u32(&mut any);
        Fold { test, sound, any }
    }

    /// The learner is the boosted one, as it takes a model that can memorise to gain by such ties.
    fn price(&self, mut folds: Vec<Fold>, is_by_time: bool) -> Result<Option<SplitPrice>> {
        let has_enough = |rows: &[u32]| {
            let churners = pick(&self.study.churned, rows).iter().filter(|&&churned| churned).count();
            churners.min(rows.len() - churners) >= LEAST_PER_OUTCOME
        };
        folds.retain(|fold| has_enough(&fold.sound) && has_enough(&fold.any) && !fold.test.is_empty());
        let trained_on = |train: fn(&Fold) -> &Vec<u32>| {
            self.study.chosen(folds.iter().map(|fold| (train(fold).clone(), fold.test.clone())).collect())
        };
        let (theirs, sound) = (trained_on(|fold| &fold.any), trained_on(|fold| &fold.sound));
        if !theirs.churned.contains(&true) || !theirs.churned.contains(&false) {
            return Ok(None);
        }
        let fit = |folds: &Split| {
            let encoded: Vec<Encoded> =
                self.features.par_iter().map(|values| Encoded::new(values, self.study, folds)).collect();
            Ok::<_, Error>(Model::fit(Learner::Boosted, self.study, folds, &encoded.iter().collect::<Vec<_>>())?.auc())
        };
        let (theirs, sound) = (fit(&theirs)?, fit(&sound)?);
        let is_significant = theirs.clear_gain_over(&sound).is_some();
        Ok(Some(SplitPrice { auc: theirs.value, sound_auc: sound.value, is_by_time, is_significant }))
    }
}
