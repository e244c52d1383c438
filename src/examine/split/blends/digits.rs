//! A blend of two rounded numbers is not rounded.

use rayon::prelude::*;

use super::signs::{LEAST_SHARE, could_be_raised};
use crate::examine::split::sides::Side;
use crate::stats::sorted;
use crate::values::{Kind, Values, pick, rows_where};

/// Real values are rounded to at most this many places.
const MOST_PLACES: i32 = 4;
/// Blends have more places than that by over this many, as a whole price that was prorated to cents has not.
const SPARE_PLACES: i32 = 2;
/// It takes this many values to show how they are rounded.
const LEAST_ROWS: usize = 100;
const LEAST_BLENDS: usize = 10;

/// The share of one outcome's rows on `side` that have far more decimal places, in some column, than the other ever has.
pub fn share(columns: &[&Values], sides: &[Side], churned: &[bool], side: Side) -> Option<f64> {
    let of_outcome = |outcome: bool| {
        let own = rows_where(sides.len(), |row| churned[row] == outcome && sides[row] == side);
        let others = rows_where(sides.len(), |row| churned[row] != outcome);
        let could_be = could_be_raised(churned, sides, side, outcome);
        let numeric = columns.par_iter().filter(|values| could_be && matches!(values.kind, Kind::Number));
        let blends = numeric.filter_map(|values| unrounded(&numbers(values, &own), &numbers(values, &others))).max()?;
        Some(blends as f64 / own.len() as f64).filter(|&share| blends >= LEAST_BLENDS && share >= LEAST_SHARE)
    };
    of_outcome(true).or_else(|| of_outcome(false))
}

fn numbers(values: &Values, rows: &[u32]) -> Vec<f64> {
    pick(&values.cells, rows).iter().filter_map(|cell| cell.value()).collect()
}

/// How many distinct values of `own` lie among the `real` ones, and are not rounded as those are.
fn unrounded(own: &[f64], real: &[f64]) -> Option<usize> {
    // Blanks may have been filled with one mean.
    let is_rounded_to = |&places: &i32| {
        let mut strays = real.iter().filter(|&&number| !fits(number, places));
        strays.next().is_none_or(|first| strays.all(|stray| stray == first))
    };
    let places = (0..=MOST_PLACES).find(is_rounded_to).filter(|_| real.len() >= LEAST_ROWS)?;
    let range = real.iter().copied().reduce(f64::min)?..real.iter().copied().reduce(f64::max)?;
    let mut blends =
        sorted(own.iter().copied().filter(|number| range.contains(number) && !fits(*number, places + SPARE_PLACES)));
    blends.dedup();
    Some(blends.len())
}

/// It allows for the error of a sum, or of a 32-bit float that was widened.
fn fits(number: f64, places: i32) -> bool {
    let scaled = number * 10f64.powi(places);
    (scaled - scaled.round()).abs() <= scaled.abs().max(1.0) * f64::from(f32::EPSILON)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unrounded_values_among_rounded_ones_count() {
        let some = |value: fn(f64) -> f64| Vec::from_iter((0..200).map(|row| value(row.into())));
        let (prices, blends) = (some(|row| row * 0.25), some(|row| (row + 0.5).sqrt()));
        assert!(unrounded(&blends, &prices).is_some_and(|found| found > 190));
        assert!(unrounded(&blends, &[prices.clone(), vec![100.0 / 7.0; 9]].concat()) > Some(190), "a filled mean");
        assert_eq!(unrounded(&some(|row| row * 0.37), &some(|row| row)), Some(0), "cents beside whole prices");
        assert_eq!(unrounded(&blends, &some(|_| 0.0)), Some(0), "a refund that renewers never get");
        assert_eq!(unrounded(&some(|row| f64::from(row as f32 * 0.1)), &prices), Some(0), "widened floats");
        assert_eq!(unrounded(&blends, &some(|row| row / 7.0)), None, "ratios on both sides");
    }
}
