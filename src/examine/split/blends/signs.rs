//! What every sign of blends must show.

use crate::examine::split::sides::Side;
use crate::stats::rate;

/// Blends are at least this share of one outcome's rows.
pub const LEAST_SHARE: f64 = 0.1;
/// They are this many times commoner than in the other outcome, whose rows show how often real ones look so.
pub const LEAST_EXCESS: f64 = 10.0;

/// Oversampling raises an outcome to about the other's number of rows at most.
pub fn could_be_raised(churned: &[bool], sides: &[Side], side: Side, outcome: bool) -> bool {
    const MOST_SHARE: f64 = 0.6;
    let on_side = churned.iter().zip(sides).filter(|row| *row.1 == side);
    rate(on_side.map(|row| *row.0 == outcome)) <= MOST_SHARE
}
