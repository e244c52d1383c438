//! AUC against the cutoff's offset, for the model and for each feature, on the same rows and folds.

use rayon::prelude::*;

use super::compare::Validation;
use crate::checks::{Assessment, Climb, Survival};
use crate::cohort::Sampled;
use crate::error::Result;
use crate::examine::Context;
use crate::features::{Join, Known, When};
use crate::model::Encoded;
use crate::report::{DriftCause, DriftPoint, Item, Verdict};
use crate::stats::auc::Auc;
use crate::stats::tails::normal_above;
use crate::values::Values;

/// Fresher data helps an honest model by less than this.
const STEEP: f64 = 0.03;

/// The offset at which a curve is furthest above its value at the cutoff, and by how much, if that
/// is steep and more than chance. `offsets` includes 0.
fn steepest(offsets: &[i32], curve: &[Auc], alpha: f64) -> Option<(i32, f64)> {
    let at_cutoff = &curve[offsets.iter().position(|&offset| offset == 0)?];
    let rises = offsets
        .iter()
        .zip(curve)
        .filter(|(offset, _)| **offset > 0)
        .map(|(&offset, auc)| (offset, auc.minus(at_cutoff)));
    let is_real = |&(_, (rise, error)): &(i32, (f64, f64))| {
        rise >= STEEP && normal_above(rise / error.max(1e-12)) * (offsets.len() as f64) < alpha
    };
    rises
        .filter(is_real)
        .map(|(offset, (rise, _))| (offset, rise))
        .reduce(|best, other| if other.1 > best.1 { other } else { best })
}

/// Rebuilds features for the study's rows.
pub struct Rebuilder(pub Sampled);

impl Rebuilder {
    /// A feature at an offset, hidden wherever it is unknown; `None` if that is everywhere.
    fn at(&self, assessed: &Assessment, offset: i32) -> Option<Values> {
        let (subject, cohort) = (&assessed.subject, &self.0.cohort);
        let source = subject.source.as_ref()?;
        let (mut values, mut hidden) = match offset {
            0 => (source.values(&cohort.cases, When::CUTOFF, Join::HONEST), subject.past.hidden.clone()),
            _ => {
                let known = Known::new(source, cohort, When::Offset(offset));
                (known.values, known.hidden)
            }
        };
        // A field with no history becomes known as its records fall quiet, which is no climb.
        if assessed.worst() != Some(Verdict::Leak) || !subject.is_late() {
            hidden.iter_mut().zip(&subject.past.hidden).for_each(|(hidden, at_cutoff)| *hidden |= at_cutoff);
        }
        cohort.hide(&mut values, &hidden);
        hidden.contains(&false).then(|| self.0.for_model(values, &source.exports.zone))
    }

    /// What the honest model gets of a feature.
    pub fn surviving(&self, assessed: &Assessment, context: &Context) -> Option<Values> {
        match assessed.survival(context) {
            Survival::AsGiven => Some(assessed.subject.given.clone()),
            Survival::Rebuilt => {
                assessed.subject.replay().map_or_else(|| self.at(assessed, 0), |replay| replay.honest.clone())
            }
            Survival::LeftOut => None,
        }
    }
}

pub struct Drift {
    pub curve: Vec<DriftPoint>,
    pub causes: Vec<DriftCause>,
    pub climb: Option<Climb>,
}

fn points(offsets: &[i32], curve: &[Auc]) -> Vec<DriftPoint> {
    let point = |(&offset, auc): (&i32, &Auc)| {
        let estimate = auc.estimate();
        DriftPoint { offset, auc: estimate.value, low: estimate.low, high: estimate.high }
    };
    offsets.iter().zip(curve).map(point).collect()
}

/// What drift is measured on.
pub struct DriftInputs<'a> {
    pub features: &'a [Assessment<'a>],
    pub honest: &'a [Option<Values>],
    /// The honest model's AUC, where it is also the curve's at the cutoff.
    pub at_cutoff: Option<&'a Auc>,
    /// Sorted, with 0 among them.
    pub offsets: &'a [i32],
    pub alpha: f64,
}

/// Each item gets its own curve.
pub fn measure_drift(
    validation: Validation,
    rebuilder: &Rebuilder,
    inputs: &DriftInputs,
    items: &mut [Item],
) -> Result<Drift> {
    let DriftInputs { features, honest, offsets, alpha, .. } = *inputs;
    let at_offset = |&offset: &i32| {
        let rebuilt: Vec<Option<Values>> = features.par_iter().map(|subject| rebuilder.at(subject, offset)).collect();
        let values = |index: usize| rebuilt[index].as_ref().or(honest[index].as_ref());
        let encoded: Vec<Option<Encoded>> =
            (0..features.len()).into_par_iter().map(|i| values(i).map(|v| validation.encode(v))).collect();
        // A dropped feature holds nothing at the cutoff; it joins the model as its later writes arrive.
        let is_used = |index: &usize| {
            honest[*index].is_some()
                || (offset > 0
                    && (features[*index].subject.is_late() || features[*index].subject.past.at_cutoff.is_some()))
        };
        let used: Vec<&Encoded> =
            (0..features.len()).filter(is_used).filter_map(|index| encoded[index].as_ref()).collect();
        let model = inputs.at_cutoff.filter(|_| offset == 0).cloned().map_or_else(|| validation.auc_of(&used), Ok)?;
        let own = |index: usize| {
            rebuilt[index].as_ref().and(encoded[index].as_ref()).map(|encoded| encoded.auc(validation.split))
        };
        Ok((model, (0..features.len()).into_par_iter().map(own).collect::<Vec<_>>()))
    };
    let (model, mut own): (Vec<Auc>, Vec<Vec<Option<Auc>>>) =
        offsets.par_iter().map(at_offset).collect::<Result<Vec<_>>>()?.into_iter().unzip();

    let mut causes = Vec::new();
    for (index, item) in items.iter_mut().enumerate() {
        let (offsets, curve): (Vec<i32>, Vec<Auc>) =
            offsets.iter().zip(&mut own).filter_map(|(&o, own)| Some((o, own[index].take()?))).unzip();
        let climb = steepest(&offsets, &curve, alpha);
        causes.extend(climb.map(|(offset, climb)| DriftCause { name: item.name.clone(), climb, offset }));
        let own = points(&offsets, &curve);
        item.auc_at_cutoff = own.iter().find(|point| point.offset == 0).map(|point| point.auc);
        item.drift = Some(own);
    }
    causes.sort_by(|a, b| b.climb.total_cmp(&a.climb));
    let curve = points(offsets, &model);
    let at_cutoff = curve.iter().find(|point| point.offset == 0).map_or(0.5, |point| point.auc);
    let names = causes.iter().map(|cause| cause.name.clone()).collect();
    let climb = steepest(offsets, &model, alpha).map(|(offset, rise)| Climb { offset, at_cutoff, rise, causes: names });
    Ok(Drift { curve, causes, climb })
}
