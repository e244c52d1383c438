//! Test rows that nearly copy a training row: with noise added, a new stamp, or as the same customer a month on.

use rayon::prelude::*;

use crate::examine::copies::{join_accounts, numbers_the_rows};
use crate::model::Study;
use crate::stats::variance;
use crate::values::{Values, pick, spread};

const ROWS_PROBED: usize = 400;
const LEAST_COLUMNS: usize = 4;
/// The training row that is this near is merely alike, and a near copy is under this share of its distance away.
const MERELY_ALIKE: usize = 48;
const NEAR: f32 = 0.3;
/// Fewer than this share of the test rows could hardly move an AUC.
const LEAST_SHARE: f64 = 0.05;

pub struct NearCopies {
    pub share_of_test_rows: f64,
    /// For each of the study's rows, the lowest account among those that are joined to it.
    pub accounts: Vec<u32>,
}

/// `columns`, `train` and `test` are for the study's rows. Rows of one account are no copies of each other.
pub fn near_copies(columns: &[&Values], study: &Study, train: &[u32], test: &[u32]) -> Option<NearCopies> {
    let columns = Vec::from_iter(
        columns.iter().filter(|values| values.varies() && !numbers_the_rows(values)).map(|values| scaled(values)),
    );
    if columns.len() < LEAST_COLUMNS {
        return None;
    }
    let space = Space { trained: columns.iter().map(|column| pick(column, train)).collect(), columns, study, train };
    let look = |rows: &[u32]| -> Vec<Neighbours> { rows.par_iter().filter_map(|&row| space.neighbours(row)).collect() };
    let probed = spread(test, ROWS_PROBED);
    let found = look(&probed);
    let differing = |other: fn(&Neighbours) -> u32| {
        found.iter().filter(|found| study.churned[found.row as usize] != study.churned[other(found) as usize]).count()
    };
    // In few dimensions rows come close by chance, and then share their outcome no more than others that are alike.
    let share_outcomes = 2 * differing(|found| found.near[0]) < differing(|found| found.alike);
    if !share_outcomes || (found.len() as f64) < LEAST_SHARE * probed.len() as f64 {
        return None;
    }
    let sets = Vec::from_iter(look(test).into_iter().map(|found| [vec![found.row], found.near].concat()));
    Some(NearCopies {
        share_of_test_rows: sets.len() as f64 / test.len() as f64,
        accounts: join_accounts(&study.accounts, &sets),
    })
}

/// Numbers in standard deviations. Levels and blanks are at least one apart.
fn scaled(values: &Values) -> Vec<f32> {
    let numbers = Vec::from_iter(values.cells.iter().filter_map(|cell| cell.value()));
    let (origin, width) = (numbers.first().copied().unwrap_or_default(), variance(&numbers).sqrt());
    let width = if values.kind.is_ordered() && width > 0.0 { width } else { 1.0 };
    values.cells.iter().map(|cell| cell.value().map_or(f32::MAX, |value| ((value - origin) / width) as f32)).collect()
}

struct Space<'a> {
    columns: Vec<Vec<f32>>,
    /// The same at the training rows.
    trained: Vec<Vec<f32>>,
    study: &'a Study,
    train: &'a [u32],
}

struct Neighbours {
    row: u32,
    /// The nearest first.
    near: Vec<u32>,
    alike: u32,
}

impl Space<'_> {
    /// A column counts for one at most, and the one that differs most for nothing.
    fn distances(&self, row: usize) -> impl Iterator<Item = f32> {
        let (mut sums, mut largest) = (vec![0.0; self.train.len()], vec![0.0; self.train.len()]);
        for (column, trained) in self.columns.iter().zip(&self.trained) {
            let own = column[row];
            for ((sum, largest), other) in sums.iter_mut().zip(&mut largest).zip(trained) {
                let gap = (own - other).abs().min(1.0);
                (*sum, *largest) = (*sum + gap, gap.max(*largest));
            }
        }
        sums.into_iter().zip(largest).map(|(sum, largest): (f32, f32)| sum - largest)
    }

    fn neighbours(&self, row: u32) -> Option<Neighbours> {
        let account = |row: u32| self.study.accounts[row as usize];
        let others = self.distances(row as usize).zip(self.train).filter(|other| account(*other.1) != account(row));
        // Such floats sort as their bits do.
        let mut others = Vec::from_iter(others.map(|(distance, &other)| (distance.max(0.0).to_bits(), other)));
        let (nearer, alike, _) = (others.len() > MERELY_ALIKE).then(|| others.select_nth_unstable(MERELY_ALIKE))?;
        nearer.sort_unstable();
        let near = nearer.iter().take_while(|other| f32::from_bits(other.0) < NEAR * f32::from_bits(alike.0));
        let near = Vec::from_iter(near.map(|other| other.1));
        (!near.is_empty()).then_some(Neighbours { row, near, alike: alike.1 })
    }
}
