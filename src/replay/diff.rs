//! How a column differs between two runs that hold different accounts, or the same ones under other names.

use std::collections::HashSet;

use super::scale::Scale;
use crate::rewind::MANY_VALUES;
use crate::values::Cell;

/// So many values would seldom keep their order by chance.
const ENOUGH_VALUES: usize = 12;

/// One row in both runs. Rows of one `cutoff` may share a mean or a rank that those of another do not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    pub cutoff: usize,
    pub was: Cell,
    pub is: Cell,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Same,
    /// Only one of its many values became another, as blanks do that are filled with a median.
    Refilled,
    /// Its many values moved together and kept their order, as z-scores and ranks do.
    Rescaled,
    /// Its categories changed names, one to one.
    Relabelled,
    /// No two rows changed places, as with bins whose edges moved.
    InOrder,
    Reordered,
}

pub fn shift(scale: &Scale, mut pairs: Vec<Pair>) -> Shift {
    let has_moved = |pair: &Pair| scale.differ(pair.was, pair.is);
    if !pairs.iter().any(has_moved) {
        return Shift::Same;
    }
    pairs.sort_unstable();
    let moved: Vec<&[Pair]> =
        pairs.chunk_by(|a, b| a.cutoff == b.cutoff).filter(|own| own.iter().any(has_moved)).collect();
    let values: usize = moved.iter().map(|pairs| same_values(pairs).count()).sum();
    let is_graded = !scale.kind.is_text() && values >= ENOUGH_VALUES * moved.len();
    let is_refilled = |pairs: &&[Pair]| {
        let mut moved = pairs.iter().filter(|pair| has_moved(pair));
        let first = moved.next().filter(|first| first.was.value().is_some() && first.is.value().is_some());
        first.is_some_and(|first| {
            moved.all(|pair| !scale.differ(first.was, pair.was) && !scale.differ(first.is, pair.is))
        })
    };
    // Filled blanks share the commonest value, and need not keep their place.
    let is_rescaled = |pairs: &&[Pair]| {
        let filled = same_values(pairs).max_by_key(|same| same.len()).filter(|same| same.len() > 1);
        let rest =
            Vec::from_iter(pairs.iter().copied().filter(|pair| filled.is_none_or(|same| same[0].was != pair.was)));
        keeps_order(scale, &rest)
            && same_values(&rest).all(|same| !scale.differ(same[0].is, same[same.len() - 1].is))
            && rest.iter().filter(|pair| has_moved(pair)).count() * 2 >= rest.len()
    };
    if is_graded && moved.iter().all(is_refilled) {
        Shift::Refilled
    } else if is_graded && moved.iter().all(is_rescaled) {
        Shift::Rescaled
    } else if is_relabelled(scale, &pairs) {
        Shift::Relabelled
    } else if !scale.kind.is_text() && moved.iter().all(|pairs| keeps_order(scale, pairs)) {
        Shift::InOrder
    } else {
        Shift::Reordered
    }
}

fn same_values(sorted: &[Pair]) -> impl Iterator<Item = &[Pair]> {
    sorted.chunk_by(|a, b| a.was == b.was)
}

fn keeps_order(scale: &Scale, sorted: &[Pair]) -> bool {
    let follows = |pair: &[Pair]| match pair[0].is.value().zip(pair[1].is.value()) {
        Some((lower, higher)) => lower <= higher || !scale.differ(pair[0].is, pair[1].is),
        None => true,
    };
    sorted.iter().all(|pair| pair.was.is_blank() == pair.is.is_blank()) && sorted.windows(2).all(follows)
}

/// Numbers count only as a few small codes: others could be rates that were looked up by a renamed town.
fn is_relabelled(scale: &Scale, pairs: &[Pair]) -> bool {
    let names: HashSet<(Cell, Cell)> = pairs.iter().map(|pair| (pair.was, pair.is)).collect();
    let (old, new): (HashSet<Cell>, HashSet<Cell>) = names.iter().copied().unzip();
    let is_one_to_one = old.len() == names.len() && new.len() == names.len() && names.len() * 2 <= pairs.len();
    let is_code = |cell: &Cell| cell.value().is_none_or(|code| code.fract() == 0.0 && code.abs() <= MANY_VALUES as f64);
    is_one_to_one && (scale.kind.is_text() || old.union(&new).all(is_code))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::{Kind, Values};

    fn shift_of(was: impl Fn(f64) -> f64, is: impl Fn(f64) -> f64) -> Shift {
        let rows = || (0..200).map(f64::from);
        let scale = Scale::new("x", &Values { kind: Kind::Number, cells: rows().map(&was).map(Cell::new).collect() });
        shift(&scale, rows().map(|row| Pair { cutoff: 0, was: Cell::new(was(row)), is: Cell::new(is(row)) }).collect())
    }

    #[test]
    fn each_way_of_moving_is_told_from_the_others() {
        let filled = |fill: f64| move |row: f64| if row % 5.0 == 0.0 { fill } else { row };
        assert_eq!(shift_of(|row| row / 7.0, |row| row / 7.0 + 1e-12), Shift::Same);
        assert_eq!(shift_of(filled(99.5), filled(80.5)), Shift::Refilled);
        assert_eq!(shift_of(filled(99.5), |row| filled(80.5)(row) * 3.0 - 9.5), Shift::Rescaled);
        assert_eq!(shift_of(|row| row % 3.0, |row| (row + 1.0) % 3.0), Shift::Relabelled);
        assert_eq!(shift_of(|row| (row / 50.0).floor(), |row| (row / 52.0).floor()), Shift::InOrder);
        assert_eq!(shift_of(|row| row % 50.0, |row| row * 7.0 % 50.0), Shift::Reordered);
    }

    #[test]
    fn a_flag_or_a_sparse_count_that_moves_in_a_few_rows_is_no_new_scale() {
        assert_eq!(shift_of(|row| f64::from(row < 20.0), |row| f64::from(row < 19.0)), Shift::InOrder);
        let sparse = |row: f64| (row - 170.0).max(0.0);
        assert_eq!(shift_of(sparse, |row| if row < 9.0 { row } else { sparse(row) }), Shift::Reordered);
    }
}
