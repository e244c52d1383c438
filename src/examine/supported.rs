//! What the exports support at the cutoff: every ordinary feature of them, rebuilt.

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::cohort::{Cohort, Sampled};
use crate::features::{Feature, Known, When};
use crate::history::Assumption;
use crate::model::{Encoded, Split, Study};
use crate::stats::{Standardised, near_copies};
use crate::values::{Values, spread};

/// A feature this good, even at its lower bound, is the outcome in disguise, whatever its timestamps say.
pub const NEAR_PERFECT: f64 = 0.97;
/// Features whose scores correlate this well add nothing to each other.
const COPY_CORRELATION: f64 = 0.95;
/// A model is given this many, which leaves room in it for the columns that are weighed against them.
const MOST_KEPT: usize = 40;

pub struct Supported<'a> {
    pub features: Vec<Feature<'a>>,
    pub cohort: &'a Cohort,
    /// The tables whose rows were purged, once the fields have been examined.
    pub purged: OnceLock<Vec<String>>,
    /// The strongest, and whether each rests on a rule.
    values: OnceLock<(Vec<Values>, Vec<bool>)>,
}

impl<'a> Supported<'a> {
    pub fn new(features: Vec<Feature<'a>>, cohort: &'a Cohort) -> Self {
        Self { features, cohort, purged: OnceLock::new(), values: OnceLock::new() }
    }

    /// The values for the rows under audit, worked out when first asked for.
    pub fn values(&self, study: &Study, folds: &Split) -> &[Values] {
        &self.strongest(study, folds).0
    }

    /// Those of [`Self::values`] that rest on no rule, and so can speak against one.
    pub fn unvouched(&self, study: &Study, folds: &Split) -> Vec<&Values> {
        let (values, are_vouched) = self.strongest(study, folds);
        values.iter().zip(are_vouched).filter(|(_, is_vouched)| !**is_vouched).map(|(values, _)| values).collect()
    }

    fn strongest(&self, study: &Study, folds: &Split) -> &(Vec<Values>, Vec<bool>) {
        self.values.get_or_init(|| {
            let (all, are_vouched) = self.rebuild(&Sampled::new(self.cohort, &study.rows));
            let strongest = strongest_distinct(&all.iter().collect::<Vec<_>>(), study, folds);
            strongest.into_iter().map(|index| (all[index].clone(), are_vouched[index])).unzip()
        })
    }

    /// Those that are known for some of `sample`, and vary, with whether each rests on a rule.
    pub fn rebuild(&self, sample: &Sampled) -> (Vec<Values>, Vec<bool>) {
        let purged = self.purged.get().map_or(&[][..], Vec::as_slice);
        let is_whole =
            |feature: &&Feature| feature.recipe.measures().iter().all(|measure| !purged.contains(&measure.table.name));
        let rebuild = |feature: &Feature| {
            let known = Known::new(feature, &sample.cohort, When::CUTOFF);
            (sample.for_model(known.values, &feature.exports.zone), known.rests_on.contains(Assumption::Rule))
        };
        self.features.par_iter().filter(is_whole).map(rebuild).filter(|(values, _)| values.varies()).unzip()
    }
}

/// The positions of the strongest few that are neither copies of each other nor too good to be true.
pub fn strongest_distinct(features: &[&Values], study: &Study, folds: &Split) -> Vec<usize> {
    let rows = spread(&folds.tested, 2000);
    let measure = |(index, values): (usize, &&Values)| {
        let encoded = Encoded::new(values, study, folds);
        let scores: Vec<f64> = rows.iter().map(|&row| encoded.log_odds(0, row)).collect();
        (index, encoded.auc(folds).estimate(), Standardised::new(&scores))
    };
    let mut ranked: Vec<_> =
        features.par_iter().enumerate().map(measure).filter(|entry| entry.1.low <= NEAR_PERFECT).collect();
    ranked.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    ranked.truncate(10 * MOST_KEPT);
    let leaders = near_copies(&ranked.iter().map(|entry| &entry.2).collect::<Vec<_>>(), COPY_CORRELATION);
    (0..ranked.len()).filter(|&place| leaders[place] == place).map(|place| ranked[place].0).take(MOST_KEPT).collect()
}
