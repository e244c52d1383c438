//! Fits the stand-in model twice: on the features as given, and on what survives the audit.

use rayon::prelude::*;

use crate::checks::Assessment;
use crate::error::Result;
use crate::examine::{Context, Subject};
use crate::model::{Encoded, Importance, Learner, Model, Split, Study};
use crate::report::{Baseline, Item};
use crate::stats::Estimate;
use crate::stats::auc::Auc;
use crate::values::{Values, pick};

/// How models are fitted and tested in one run.
#[derive(Clone, Copy)]
pub struct Validation<'a> {
    pub learner: Learner,
    pub study: &'a Study,
    pub split: &'a Split,
    /// The split is the folds on which every subject was profiled.
    is_by_folds: bool,
}

/// One model's held-out scores, for the split's tested rows.
#[derive(Clone)]
pub struct HeldOutFit {
    pub scores: Vec<f64>,
    pub auc: Auc,
    importance: Vec<Importance>,
}

pub struct Comparison {
    pub given: HeldOutFit,
    pub honest: HeldOutFit,
    pub honest_features: usize,
    /// The honest feature that does best alone.
    best_single: Option<(String, Auc)>,
}

impl<'a> Validation<'a> {
    pub fn new(context: &Context<'a>, learner: Learner, holdout: Option<&'a Split>) -> Self {
        Self { learner, study: context.study, split: holdout.unwrap_or(context.folds), is_by_folds: holdout.is_none() }
    }

    /// A subject as given, with its AUC.
    pub fn encode_given<'s>(&self, subject: &'s Subject) -> (Encoded<'s>, f64) {
        if self.is_by_folds {
            return (Encoded::with(&subject.given, subject.profile.encoding.clone()), subject.profile.auc);
        }
        let encoded = self.encode(&subject.given);
        let auc = encoded.auc(self.split).value;
        (encoded, auc)
    }

    pub fn encode<'v>(&self, values: &'v Values) -> Encoded<'v> {
        Encoded::new(values, self.study, self.split)
    }

    pub fn auc_of(&self, features: &[&Encoded]) -> Result<Auc> {
        Ok(Model::fit(self.learner, self.study, self.split, features)?.auc())
    }

    fn trial(&self, features: &[&Encoded]) -> Result<HeldOutFit> {
        let model = Model::fit(self.learner, self.study, self.split, features)?;
        Ok(HeldOutFit { auc: model.auc(), importance: model.importance(), scores: model.scores })
    }

    /// `honest` has each feature's surviving values, if any. Each item gets its AUC and importance.
    pub fn compare(
        &self,
        features: &[Assessment],
        honest: &[Option<Values>],
        items: &mut [Item],
    ) -> Result<Comparison> {
        let (given, aucs): (Vec<Encoded>, Vec<f64>) =
            features.par_iter().map(|feature| self.encode_given(&feature.subject)).unzip();
        let survivors: Vec<usize> = (0..features.len()).filter(|&index| honest[index].is_some()).collect();
        let encode_if_changed = |&index: &usize| {
            honest[index].as_ref().filter(|v| v.cells != features[index].subject.given.cells).map(|v| self.encode(v))
        };
        let changed: Vec<Option<Encoded>> = survivors.par_iter().map(encode_if_changed).collect();
        let kept: Vec<&Encoded> =
            survivors.iter().zip(&changed).map(|(&index, changed)| changed.as_ref().unwrap_or(&given[index])).collect();
        let is_untouched = survivors.len() == features.len() && changed.iter().all(Option::is_none);
        let (as_given, surviving) = rayon::join(
            || self.trial(&given.iter().collect::<Vec<_>>()),
            || (!is_untouched).then(|| self.trial(&kept)).transpose(),
        );
        let as_given = as_given?;
        let surviving = surviving?.unwrap_or_else(|| as_given.clone());

        items.iter_mut().zip(aucs).zip(&as_given.importance).for_each(|((item, auc), importance)| {
            item.auc = auc;
            (item.importance, item.importance_spread) = (Some(importance.mean), Some(importance.spread));
            item.copies = importance.copies.iter().map(|&copy| features[copy].subject.name.clone()).collect();
        });
        survivors
            .iter()
            .zip(&surviving.importance)
            .for_each(|(&index, importance)| items[index].importance_honest = Some(importance.mean));
        let alone = |place: usize| {
            changed[place].as_ref().map_or(items[survivors[place]].auc, |encoded| encoded.auc(self.split).value)
        };
        let alone: Vec<f64> = (0..survivors.len()).into_par_iter().map(alone).collect();
        let best = (0..survivors.len()).rev().max_by(|&a, &b| alone[a].total_cmp(&alone[b]));
        let best_single =
            best.map(|place| (features[survivors[place]].subject.name.clone(), kept[place].auc(self.split)));
        Ok(Comparison { given: as_given, honest: surviving, honest_features: survivors.len(), best_single })
    }

    /// The honest model against random order, its best feature, and a column that the user names.
    pub fn baselines(&self, comparison: &Comparison, named: Option<(&str, Values)>) -> Vec<Baseline> {
        let split = self.split;
        let against = |kind: &str, name: &str, auc: &Auc| {
            let (advantage, error) = comparison.honest.auc.minus(auc);
            Baseline {
                kind: kind.into(),
                name: name.into(),
                auc: auc.value,
                advantage: Estimate::normal(advantage, error),
            }
        };
        let ranked_by = |scores: &[f64]| Auc::of_scores(scores, &split.churned, &split.accounts);
        let mut baselines = vec![against("random", "random order", &ranked_by(&vec![0.0; split.tested.len()]))];
        baselines.extend(comparison.best_single.iter().map(|(name, auc)| against("best-feature", name, auc)));
        baselines.extend(named.map(|(name, values)| {
            if !values.kind.is_ordered() {
                return against("named", name, &self.encode(&values).auc(split));
            }
            // A list ranks as it stands, in whichever direction it runs; accounts that are not on it come last.
            let cells = pick(&values.cells, &split.tested);
            let in_direction = |sign: f64| {
                ranked_by(&cells.iter().map(|c| c.value().map_or(f64::MIN, |v| v * sign)).collect::<Vec<_>>())
            };
            let [rising, falling] = [1.0, -1.0].map(in_direction);
            against("named", name, if falling.value > rising.value { &falling } else { &rising })
        }));
        baselines
    }
}
