//! A blend that was cast back to whole numbers is still, in every column, where one share of the way would put it.

use rayon::prelude::*;

use super::signs::{LEAST_EXCESS, could_be_raised};
use crate::examine::copies::numbers_the_rows;
use crate::examine::split::sides::Side;
use crate::stats::rate;
use crate::values::{Kind, Values, rows_where, spread};

const ROWS_TRIED: usize = 150;
const NEIGHBOURS: usize = 24;
/// SMOTE's share is a third or more, and that of real rows seldom a tenth.
const LEAST_SHARE: f64 = 0.25;
/// Where whole numbers lie close, any point is between two others. Blends are so this many times as often.
const LEAST_OVER_CHANCE: f64 = 3.0;
const LEAST_COLUMNS: usize = 3;
const MOST_COLUMNS: usize = 64;

/// The numbers that become a given whole one.
type Cast = fn(f64) -> (f64, f64);

/// imbalanced-learn cuts off the fraction, and people round it.
const CASTS: [Cast; 2] =
    [|whole| (whole - f64::from(whole <= 0.0), whole + f64::from(whole >= 0.0)), |whole| (whole - 0.5, whole + 0.5)];

/// The share of one outcome's rows on `side` that could have been cast from a blend of two neighbours.
pub fn share(columns: &[&Values], sides: &[Side], churned: &[bool], side: Side) -> Option<f64> {
    let whole_numbers = |values: &&Values| -> Option<Vec<f64>> {
        let whole = values.cells.iter().map(|cell| cell.value().filter(|number| number.fract() == 0.0));
        let numbers = matches!(values.kind, Kind::Number | Kind::Boolean).then(|| whole.collect::<Option<_>>())?;
        numbers.filter(|_| !numbers_the_rows(values))
    };
    let columns: Vec<Vec<f64>> = columns.iter().filter_map(whole_numbers).take(MOST_COLUMNS).collect();
    if columns.len() < LEAST_COLUMNS {
        return None;
    }
    let point = |&row: &u32| Vec::from_iter(columns.iter().map(|column| column[row as usize]));
    let shares_of = |outcome: bool| {
        let mut peers = Vec::from_iter(rows_where(sides.len(), |row| churned[row] == outcome).iter().map(point));
        peers.par_sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        peers.dedup();
        let tried = spread(&rows_where(sides.len(), |row| churned[row] == outcome && sides[row] == side), ROWS_TRIED);
        shares(&Vec::from_iter(tried.iter().map(point)), &peers)
    };
    let of_outcome = |outcome: bool| {
        let own = could_be_raised(churned, sides, side, outcome).then(|| shares_of(outcome))?;
        let stands_out = |&cast: &usize| own[cast].rows >= LEAST_SHARE.max(LEAST_OVER_CHANCE * own[cast].by_chance);
        let mut casts = (0..CASTS.len()).filter(stands_out).peekable();
        let other = casts.peek().map(|_| shares_of(!outcome))?;
        casts.find(|&cast| own[cast].rows >= LEAST_EXCESS * other[cast].rows).map(|cast| own[cast].rows)
    };
    of_outcome(true).or_else(|| of_outcome(false))
}

/// How many are between two neighbours, of some rows and of points made of their neighbours' values.
struct Shares {
    rows: f64,
    by_chance: f64,
}

fn shares(tried: &[Vec<f64>], peers: &[Vec<f64>]) -> [Shares; 2] {
    let try_row = |row: &Vec<f64>| {
        // SMOTE does not scale the columns to find neighbours.
        let distance = |peer: &[f64]| peer.iter().zip(row).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        let mut near = Vec::from_iter(peers.iter().map(|peer| (distance(peer), peer.as_slice())));
        if near.len() > NEIGHBOURS + 1 {
            near.select_nth_unstable_by(NEIGHBOURS + 1, |a, b| a.0.total_cmp(&b.0));
            near.truncate(NEIGHBOURS + 1);
        }
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let near = Vec::from_iter(near.iter().map(|near| near.1).filter(|near| near != row));
        let mixed = Vec::from_iter(near.iter().cycle().zip(0..row.len()).map(|(near, column)| near[column]));
        CASTS.map(|cast| [row, &mixed].map(|point| is_between_any(point, &near, cast)))
    };
    let found: Vec<_> = tried.par_iter().map(try_row).collect();
    let share = |cast: usize, point: usize| rate(found.iter().map(|found| found[cast][point]));
    [0, 1].map(|cast| Shares { rows: share(cast, 0), by_chance: share(cast, 1) })
}

fn is_between_any(point: &[f64], near: &[&[f64]], cast: Cast) -> bool {
    let others = Vec::from_iter(near.iter().filter(|&&other| other != point));
    (0..others.len()).any(|one| others[..one].iter().any(|other| is_between(point, others[one], other, cast)))
}

fn is_between(point: &[f64], from: &[f64], to: &[f64], cast: Cast) -> bool {
    let (mut least, mut most) = (0.0_f64, 1.0_f64);
    point.iter().zip(from).zip(to).all(|((&value, &from), &to)| {
        if from == to {
            return value == from;
        }
        let (low, high) = cast(value);
        let (one, other) = ((low - from) / (to - from), (high - from) / (to - from));
        (least, most) = (least.max(one.min(other)), most.min(one.max(other)));
        least < most
    })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::seeded;
    use crate::values::Cell;

    /// 1,000 renewers and 200 churners, each with counts below its own limit, and `blends` of near churners.
    fn found(limits: [i32; 2], blends: usize, cast: fn(f64) -> f64) -> Option<f64> {
        let mut random = seeded(1);
        let mut draw =
            |row: usize| [(); 6].map(|()| f64::from(random.random_range(0..limits[usize::from(row >= 1000)])));
        let mut rows: Vec<[f64; 6]> = (0..1200).map(&mut draw).collect();
        for blend in 0..blends {
            let (one, part) = (rows[1000 + blend % 200], random.random::<f64>());
            let mut near = rows[1000..1200].to_vec();
            near.sort_by_key(|other| (0..6).map(|column| (one[column] - other[column]).powi(2)).sum::<f64>() as u64);
            let other = near[random.random_range(1..6)];
            rows.push(std::array::from_fn(|column| cast(one[column] + part * (other[column] - one[column]))));
        }
        let column = |column: usize| Values {
            kind: Kind::Number,
            cells: rows.iter().map(|row| Cell::new(row[column])).collect(),
        };
        let columns = Vec::from_iter((0..6).map(column));
        let sides = Vec::from_iter(rows.iter().map(|_| if random.random_bool(0.3) { Side::Test } else { Side::Train }));
        share(&Vec::from_iter(&columns), &sides, &Vec::from_iter((0..rows.len()).map(|row| row >= 1000)), Side::Test)
    }

    #[test]
    fn blends_are_found_however_they_were_cast_and_crowded_rows_are_none() {
        for cast in [f64::trunc, f64::round] {
            assert!(found([60, 60], 800, cast).is_some_and(|share| share > 0.4));
        }
        for churners in [2, 3, 5, 10, 60] {
            assert_eq!(found([60, churners], 0, f64::trunc), None, "counts below {churners}");
        }
    }
}
