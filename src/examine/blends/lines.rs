//! Rows that were made by blending two others, as SMOTE makes them.

use rayon::prelude::*;

use super::copies::numbers_the_rows;
use super::sides::Side;
use crate::stats::{rate, variance};
use crate::values::{Kind, Values, rounding, rows_where, spread};

/// This many test rows of each outcome are looked at, each with this many neighbours.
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
/// Blends are this share of one outcome's test rows, and this many times commoner than in the other's, whose rows
/// show how often real ones line up.
const LEAST_SHARE: f64 = 0.1;
const LEAST_EXCESS: f64 = 10.0;

/// The share of one outcome's test rows that lie on a line with two of its other rows, one of them a training row.
/// `columns` and `sides` are for the study's rows.
pub fn blended_share(columns: &[&Values], sides: &[Side], churned: &[bool]) -> Option<f64> {
    let mut measures: Vec<Measure> = columns.iter().filter_map(|values| Measure::of(values)).collect();
    // Whole numbers may be codes, which are copied and not blended, so they are a last resort.
    if measures.iter().filter(|measure| measure.has_fractions).count() >= LEAST_DIMENSIONS {
        measures.retain(|measure| measure.has_fractions);
    }
    let (columns, errors): (Vec<Vec<f64>>, Vec<f64>) =
        measures.into_iter().take(MOST_COLUMNS).map(|measure| (measure.scaled, measure.error)).unzip();
    if columns.len() < LEAST_DIMENSIONS {
        return None;
    }
    // Three points are rounded, and each error is uniform.
    let space = Space { columns, sides, blur: 2.0 * errors.iter().map(|error| error * error).sum::<f64>() };
    let [renewers, churners] = [false, true].map(|outcome| {
        let peers = rows_where(sides.len(), |row| churned[row] == outcome);
        let tried =
            spread(&rows_where(sides.len(), |row| churned[row] == outcome && sides[row] == Side::Test), ROWS_TRIED);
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

/// A column of numbers with no blanks, in standard deviations.
struct Measure {
    scaled: Vec<f64>,
    /// How far rounding may have moved a value.
    error: f64,
    has_fractions: bool,
}

impl Measure {
    fn of(values: &Values) -> Option<Self> {
        if !matches!(values.kind, Kind::Number) || numbers_the_rows(values) {
            return None;
        }
        let numbers: Vec<f64> = values.cells.iter().map(|cell| cell.value()).collect::<Option<_>>()?;
        let width = variance(&numbers).sqrt();
        let error = Some(rounding(&values.cells) / width).filter(|&error| error < MOST_ROUNDING)?;
        let has_fractions = numbers.iter().any(|number| number.fract() != 0.0);
        Some(Self { scaled: numbers.iter().map(|number| number / width).collect(), error, has_fractions })
    }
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
    fn share(factors: usize, written: impl Fn(f64) -> f64, blends: usize) -> Option<f64> {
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

        let column = |column: usize| Values {
            kind: Kind::Number,
            cells: rows.iter().map(|row| Cell::new(written(row[column]))).collect(),
        };
        let columns: Vec<Values> = (0..8).map(column).collect();
        let sides = Vec::from_iter(rows.iter().map(|_| if random.random_bool(0.3) { Side::Test } else { Side::Train }));
        let churned = Vec::from_iter((0..rows.len()).map(|row| !(100..2000).contains(&row)));
        blended_share(&Vec::from_iter(&columns), &sides, &churned)
    }

    #[test]
    fn rounding_neither_hides_blends_nor_makes_them() {
        let forms: [fn(f64) -> f64; 6] = [
            |number| (number * 1e2).round() / 1e2,
            |number| (number * 1e3).round() / 1e3,
            |number| (number * 1e4).round() / 1e4,
            |number| number,
            |number| (number * 100.0).round(),
            // imbalanced-learn casts a frame's blends back to whole numbers.
            |number| (number * 100.0).trunc(),
        ];
        for (form, written) in forms.into_iter().enumerate() {
            assert!(share(8, written, 1000).is_some_and(|share| share > 0.5), "form {form}");
            for factors in [1, 2, 3, 8] {
                assert_eq!(share(factors, written, 0), None, "{factors} factors, form {form}");
            }
        }
    }
}
