//! A blend lies on the line between the two rows that it was made of.

use rayon::prelude::*;

use super::signs::{LEAST_EXCESS, LEAST_SHARE};

use crate::examine::split::sides::Side;
use crate::stats::{rate, variance};
use crate::values::{Kind, Values, rounding, rows_where, spread};

/// This many rows of each outcome are looked at, each with this many neighbours.
const ROWS_TRIED: usize = 150;
const NEIGHBOURS: usize = 12;
const MOST_COLUMNS: usize = 16;
/// Three points meet on a line by chance unless they differ in this many measurements.
const LEAST_DIMENSIONS: usize = 3;
/// The squared sine of an angle that counts as straight. It allows for 32-bit floats.
const STRAIGHT: f64 = 1e-7;
/// A column is of use if rounding moves it by less than this share of its spread.
const MOST_ROUNDING: f64 = 0.02;
/// Near misses are this many times as far from the line, in squares. By chance they outnumber the hits.
const NEAR_MISS: f64 = 16.0;

/// The share of one outcome's rows on `side` that lie on a line with two of its others, one of them a training row.
pub fn share(columns: &[&Values], sides: &[Side], churned: &[bool], side: Side) -> Option<f64> {
    let scaled = |values: &&Values| {
        let numbers: Vec<f64> = values.cells.iter().map(|cell| cell.value()).collect::<Option<_>>()?;
        let width = variance(&numbers).sqrt();
        let has_fractions = matches!(values.kind, Kind::Number) && numbers.iter().any(|number| number.fract() != 0.0);
        let error = has_fractions.then(|| rounding(&values.cells) / width).filter(|&error| error < MOST_ROUNDING)?;
        Some((numbers.iter().map(|number| number / width).collect(), error))
    };
    let (columns, errors): (Vec<Vec<f64>>, Vec<f64>) = columns.iter().filter_map(scaled).take(MOST_COLUMNS).unzip();
    if columns.len() < LEAST_DIMENSIONS {
        return None;
    }
    // Three points are rounded, and each error is uniform.
    let space = Space { columns, sides, blur: 2.0 * errors.iter().map(|error| error * error).sum::<f64>() };
    let [renewers, churners] = [false, true].map(|outcome| {
        let peers = rows_where(sides.len(), |row| churned[row] == outcome);
        let tried = spread(&rows_where(sides.len(), |row| churned[row] == outcome && sides[row] == side), ROWS_TRIED);
        let lines: Vec<Lines> = tried.par_iter().map(|&row| space.lines_through(row as usize, &peers)).collect();
        let total = |count: fn(&Lines) -> usize| lines.iter().map(count).sum::<usize>();
        // Where most lines hit, the columns are one measurement in several units.
        let hits = total(|lines| lines.hits);
        let is_chance = hits <= total(|lines| lines.near_misses) || hits * 2 > total(|lines| lines.tried);
        (rate(lines.iter().map(|lines| lines.hits > 0)), is_chance)
    });
    let (least, (most, is_chance)) =
        if renewers.0 < churners.0 { (renewers.0, churners) } else { (churners.0, renewers) };
    (!is_chance && most >= LEAST_SHARE && most >= LEAST_EXCESS * least).then_some(most)
}

struct Space<'a> {
    columns: Vec<Vec<f64>>,
    sides: &'a [Side],
    /// The squared distance by which rounding can take a point off its line.
    blur: f64,
}

/// Pairs of a row's neighbours, by whether the three lie on a line.
#[derive(Default)]
struct Lines {
    tried: usize,
    hits: usize,
    near_misses: usize,
}

impl Space<'_> {
    fn lines_through(&self, row: usize, peers: &[u32]) -> Lines {
        let step = |other: u32| self.columns.iter().map(move |column| column[other as usize] - column[row]);
        let dot = |a: u32, b: u32| step(a).zip(step(b)).map(|(a, b)| a * b).sum::<f64>();
        // A point that is closer than a near miss lies on every line.
        let is_apart = |squared: f64| squared > NEAR_MISS * self.blur;
        let mut near: Vec<(f64, u32)> =
            peers.iter().map(|&other| (dot(other, other), other)).filter(|near| is_apart(near.0)).collect();
        if near.len() > NEIGHBOURS {
            near.select_nth_unstable_by(NEIGHBOURS, |a, b| a.0.total_cmp(&b.0));
            near.truncate(NEIGHBOURS);
        }
        near.retain(|near| step(near.1).filter(|&step| step != 0.0).count() >= LEAST_DIMENSIONS);
        let mut lines = Lines::default();
        for (a, b) in near.iter().enumerate().flat_map(|(place, a)| near[..place].iter().map(move |b| (a, b))) {
            let product = dot(a.1, b.1);
            let are_copies = step(a.1).eq(step(b.1)) || !is_apart(a.0 + b.0 - 2.0 * product);
            if are_copies || [a, b].iter().all(|near| self.sides[near.1 as usize] != Side::Train) {
                continue;
            }
            let squared_sine = 1.0 - product.powi(2) / (a.0 * b.0);
            let allowed = STRAIGHT + self.blur / a.0.min(b.0);
            lines.tried += 1;
            lines.hits += usize::from(squared_sine < allowed);
            lines.near_misses += usize::from((allowed..NEAR_MISS * allowed).contains(&squared_sine));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::seeded;
    use crate::values::Cell;

    /// Eight columns made of so many `factors`, for 2,000 rows of which 100 churned, and then `blends` of those.
    fn found(factors: usize, places: i32, blends: usize) -> Option<f64> {
        let mut random = seeded(1);
        let mut draw = |_| {
            let own: [f64; 8] = random.random();
            std::array::from_fn(|column| own[column % factors] * (3 + column) as f64)
        };
        let mut rows: Vec<[f64; 8]> = (0..2000).map(&mut draw).collect();
        for blend in 0..blends {
            let (one, other, part) = (rows[blend % 100], rows[(blend + 1) % 100], random.random::<f64>());
            rows.push(std::array::from_fn(|column| one[column] + part * (other[column] - one[column])));
        }

        let scale = 10f64.powi(places);
        let column = |column: usize| Values {
            kind: Kind::Number,
            cells: rows.iter().map(|row| Cell::new((row[column] * scale).round() / scale)).collect(),
        };
        let columns: Vec<Values> = (0..8).map(column).collect();
        let sides = Vec::from_iter(rows.iter().map(|_| if random.random_bool(0.3) { Side::Test } else { Side::Train }));
        let churned = Vec::from_iter((0..rows.len()).map(|row| !(100..2000).contains(&row)));
        share(&Vec::from_iter(&columns), &sides, &churned, Side::Test)
    }

    #[test]
    fn rounding_neither_hides_blends_nor_makes_them() {
        for places in [2, 3, 4, 12] {
            assert!(found(8, places, 1000).is_some_and(|share| share > 0.5), "{places} places");
            for factors in [1, 2, 3, 8] {
                assert_eq!(found(factors, places, 0), None, "{factors} factors, {places} places");
            }
        }
    }
}
