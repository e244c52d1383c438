//! Rows that were made by blending two others, as SMOTE makes them.

mod digits;
mod lines;
mod signs;
mod whole;

use super::sides::Side;
use crate::values::Values;

/// The share of one outcome's rows on `side` that are blends. `columns` and `sides` are for the study's rows.
pub fn blended_share(columns: &[&Values], sides: &[Side], churned: &[bool], side: Side) -> Option<f64> {
    [digits::share, lines::share, whole::share].iter().find_map(|share| share(columns, sides, churned, side))
}
