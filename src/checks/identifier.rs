//! `identifier` and `row-order`: the outcome can be read from how rows were numbered.

use super::{Check, Context, Flag, Standing, Subject};
use crate::report::Verdict;
use crate::table::{Cell, Kind, Values};

/// Ids issued over time follow tenure a little. This is more than that explains.
const LEAST_AUC: f64 = 0.65;

/// The AUC of the order of `numbers`, which has one for each row of the study, if it is too high.
fn telling_order(numbers: Vec<Cell>, context: &Context) -> Option<f64> {
    let values = Values { kind: Kind::Number, cells: numbers };
    let auc = crate::model::Encoded::new(&values, context.study, context.folds).auc(context.folds);
    // The estimated error is too small when one class is rare, so that of a random ranking is a floor.
    // Folds that share their training rows can double its variance.
    let churners = context.study.churned.iter().filter(|&&churned| churned).count();
    let by_chance = ((1.0 / churners as f64 + 1.0 / (context.study.len() - churners) as f64) / 6.0).sqrt();
    let z = (auc.value - 0.5) / auc.standard_error().max(by_chance);
    (auc.value >= LEAST_AUC && crate::stats::tails::normal_above(z) < context.alpha).then_some(auc.value)
}

pub fn check(subject: &Subject, context: &Context) -> Option<Flag> {
    if !subject.profile.is_identifier || subject.proof.standing == Standing::Vouched {
        return None;
    }
    // Levels are numbered in sorted order, so this reads a text id's prefix too.
    let auc = telling_order(subject.given.cells.clone(), context)?;
    Some(Flag::new(
        Check::Identifier,
        Verdict::Suspect,
        format!("It looks like an id, yet its order has an AUC of {auc:.2}."),
    ))
}

/// `file_rows` is the position in its file of each row of the population.
pub fn row_order(file_rows: &[u32], context: &Context) -> Option<Flag> {
    let positions = context.study.rows.iter().map(|&row| Cell::new(file_rows[row as usize].into())).collect();
    let auc = telling_order(positions, context)?;
    Some(Flag::new(Check::RowOrder, None, format!("A row's position in the file has an AUC of {auc:.2}.")))
}
