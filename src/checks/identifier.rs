//! `identifier`: the outcome can be read from how rows were numbered.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::{Context, Subject};
use crate::model::Encoded;
use crate::report::Verdict;
use crate::stats::tails::normal_above;
use crate::values::{Cell, Kind, Values};

pub const CHECK: Check = Check { id: "identifier", test: Test::Each(check) };

/// Ids issued over time follow tenure a little. This is more than that explains.
const LEAST_AUC: f64 = 0.65;

/// The AUC of the order of `numbers`, which has one for each row of the study, if it is too high.
pub fn telling_order(numbers: Vec<Cell>, context: &Context) -> Option<f64> {
    let values = Values { kind: Kind::Number, cells: numbers };
    let auc = Encoded::new(&values, context.study, context.folds).auc(context.folds);
    // The estimated error is too small when one class is rare, so that of a random ranking is a floor.
    // Folds that share their training rows can double its variance.
    let churners = context.study.churned.iter().filter(|&&churned| churned).count();
    let by_chance = ((1.0 / churners as f64 + 1.0 / (context.study.len() - churners) as f64) / 6.0).sqrt();
    let z = (auc.value - 0.5) / auc.standard_error().max(by_chance);
    (auc.value >= LEAST_AUC && normal_above(z) < context.alpha).then_some(auc.value)
}

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    if !subject.is_open_to_doubt() || !subject.profile.is_identifier || subject.status().is_vouched() {
        return None;
    }
    // Levels are numbered in sorted order, so this reads a text id's prefix too.
    let auc = telling_order(subject.given.cells.clone(), peers.context)?;
    Some(CHECK.flag(Verdict::Suspect, format!("It looks like an id, yet its order has an AUC of {auc:.2}.")))
}
