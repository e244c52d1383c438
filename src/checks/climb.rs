//! `auc-climb`: the model, or one feature, gets steeply better when it is read after the cutoff.

use super::{Check, Flag};
use crate::report::DriftCause;
use crate::stats::auc::Auc;
use crate::stats::tails::normal_above;
use crate::text;

/// Fresher data helps an honest model by less than this.
const STEEP: f64 = 0.03;

/// The offset at which a curve is furthest above its value at the cutoff, and by how much, if that
/// is steep and more than chance. `offsets` includes 0.
pub fn steepest(offsets: &[i32], curve: &[Auc], alpha: f64) -> Option<(i32, f64)> {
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

pub fn flag((offset, rise): (i32, f64), at_cutoff: f64, causes: &[DriftCause]) -> Flag {
    let names: Vec<&str> = causes.iter().map(|cause| cause.name.as_str()).collect();
    let by = if names.is_empty() { String::new() } else { format!(", driven by {}", text::list(&names, 5)) };
    Flag::new(
        Check::AucClimb,
        None,
        format!("AUC climbs from {at_cutoff:.2} at the cutoff to {:.2} at {offset} days{by}.", at_cutoff + rise),
    )
}
