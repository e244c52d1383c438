//! AUC against the cutoff's offset, for the model and for each feature, on the same rows and folds.

use rayon::prelude::*;

use super::compare::Bench;
use crate::checks::{Check, Flag, Subject, climb};
use crate::error::Result;
use crate::features::{Cohort, Lens, When};
use crate::model::Encoded;
use crate::report::{DriftCause, DriftPoint, Item, Remedy, Verdict};
use crate::stats::auc::Auc;
use crate::table::Values;

/// Rebuilds features for the study's rows.
pub struct Rebuilder<'a> {
    /// The study's rows of the cohort.
    pub cohort: &'a Cohort,
}

impl Rebuilder<'_> {
    /// A feature at an offset, hidden wherever it is unknown; `None` if that is everywhere.
    fn at(&self, subject: &Subject, offset: i32) -> Option<Values> {
        let source = subject.source.as_ref()?;
        let mut values = source.values(&self.cohort.cases, When::Offset(offset), Lens::HONEST);
        let mut hidden = if offset == 0 { subject.proof.hidden.clone() } else { self.cohort.unknown_periods(&values) };
        // A field with no history becomes known as its records fall quiet, which is no climb.
        if subject.worst() != Some(Verdict::Leak) || !subject.is_late() {
            hidden.iter_mut().zip(&subject.proof.hidden).for_each(|(hidden, at_cutoff)| *hidden |= at_cutoff);
        }
        self.cohort.hide(&mut values, &hidden);
        hidden.contains(&false).then(|| self.cohort.relative(values, &source.exports.zone))
    }

    /// What the honest model gets of a feature. A training column that nothing is held against
    /// stays as it is; anything else is rebuilt at the cutoff or left out.
    pub fn surviving(&self, subject: &Subject, item: &Item, trained: bool) -> Option<Values> {
        let is_purged = subject.flags.iter().any(|flag| flag.check == Check::PurgedRows);
        match item.remedy {
            _ if trained && subject.worst().is_none() => Some(subject.given.clone()),
            Remedy::Drop => None,
            _ => self.at(subject, 0).filter(|_| !is_purged),
        }
    }
}

pub struct Drift {
    pub curve: Vec<DriftPoint>,
    pub causes: Vec<DriftCause>,
    pub flag: Option<Flag>,
}

fn points(offsets: &[i32], curve: &[Auc]) -> Vec<DriftPoint> {
    let point = |(&offset, auc): (&i32, &Auc)| {
        let estimate = auc.estimate();
        DriftPoint { offset, auc: estimate.value, low: estimate.low, high: estimate.high }
    };
    offsets.iter().zip(curve).map(point).collect()
}

/// What drift is measured on.
pub struct Inputs<'a> {
    pub features: &'a [Subject<'a>],
    pub honest: &'a [Option<Values>],
    /// The honest model's AUC, where it is also the curve's at the cutoff.
    pub at_cutoff: Option<&'a Auc>,
    /// Sorted, with 0 among them.
    pub offsets: &'a [i32],
    pub alpha: f64,
}

/// Each item gets its own curve.
pub fn measure(bench: Bench, rebuilder: &Rebuilder, inputs: &Inputs, items: &mut [Item]) -> Result<Drift> {
    let Inputs { features, honest, offsets, alpha, .. } = *inputs;
    let at_offset = |&offset: &i32| {
        let rebuilt: Vec<Option<Values>> = features.par_iter().map(|subject| rebuilder.at(subject, offset)).collect();
        let values = |index: usize| rebuilt[index].as_ref().or(honest[index].as_ref());
        let encoded: Vec<Option<Encoded>> =
            (0..features.len()).into_par_iter().map(|i| values(i).map(|v| bench.encode(v))).collect();
        // A dropped feature holds nothing at the cutoff; it joins the model as its later writes arrive.
        let is_used = |index: &usize| {
            honest[*index].is_some()
                || (offset > 0 && (features[*index].is_late() || features[*index].proof.at_cutoff.is_some()))
        };
        let used: Vec<&Encoded> =
            (0..features.len()).filter(is_used).filter_map(|index| encoded[index].as_ref()).collect();
        let model = inputs.at_cutoff.filter(|_| offset == 0).cloned().map_or_else(|| bench.auc_of(&used), Ok)?;
        let own =
            |index: usize| rebuilt[index].as_ref().and(encoded[index].as_ref()).map(|encoded| encoded.auc(bench.split));
        Ok((model, (0..features.len()).into_par_iter().map(own).collect::<Vec<_>>()))
    };
    let (model, mut own): (Vec<Auc>, Vec<Vec<Option<Auc>>>) =
        offsets.par_iter().map(at_offset).collect::<Result<Vec<_>>>()?.into_iter().unzip();

    let mut causes = Vec::new();
    for (index, item) in items.iter_mut().enumerate() {
        let (offsets, curve): (Vec<i32>, Vec<Auc>) =
            offsets.iter().zip(&mut own).filter_map(|(&o, own)| Some((o, own[index].take()?))).unzip();
        let climb = climb::steepest(&offsets, &curve, alpha);
        causes.extend(climb.map(|(offset, climb)| DriftCause { name: item.name.clone(), climb, offset }));
        let own = points(&offsets, &curve);
        item.auc_at_cutoff = own.iter().find(|point| point.offset == 0).map(|point| point.auc);
        item.drift = Some(own);
    }
    causes.sort_by(|a, b| b.climb.total_cmp(&a.climb));
    let curve = points(offsets, &model);
    let at_cutoff = curve.iter().find(|point| point.offset == 0).map_or(0.5, |point| point.auc);
    let flag = climb::steepest(offsets, &model, alpha).map(|steepest| climb::flag(steepest, at_cutoff, &causes));
    Ok(Drift { curve, causes, flag })
}
