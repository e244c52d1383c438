//! Whether a column moves because its own account was rewound, or only because others were.
//!
//! Z-scores, ranks, bins, imputed values and encodings pool many rows, and so move in the controls too. Accounts are
//! rewound at random, so within one run and one period an honest column moves alike in both.

use std::collections::BTreeMap;

use super::table::GivenColumn;
use crate::cohort::Cohort;
use crate::stats::sorted;
use crate::stats::tails::normal_above;
use crate::stats::{mean, rate};
use crate::values::Cell;

/// One row's value in one run.
#[derive(Debug, Clone, Copy)]
pub struct Observation {
    /// A row of the cohort.
    pub row: u32,
    pub run: u32,
    /// Its account was rewound, and not left alone.
    pub is_rewound: bool,
    pub cell: Cell,
}

pub struct Movement {
    /// The share of the controls that moved.
    pub in_controls: f64,
    /// The rewound rows that hold something from their own future.
    pub late: Vec<u32>,
    /// Those are the very rows. Otherwise they are all that moved, which only as a whole moved too much.
    pub is_by_row: bool,
}

/// `alpha` is the chance of calling an honest column late if it is pooled, or `is_noisy`: known to move for no reason.
pub fn movement(
    column: &GivenColumn,
    observations: &[Observation],
    cohort: &Cohort,
    alpha: f64,
    is_noisy: bool,
) -> Movement {
    let moved = |is_rewound: bool| {
        observations
            .iter()
            .filter(move |seen| seen.is_rewound == is_rewound)
            .map(|seen| (seen.row, column.moved(seen.row as usize, seen.cell)))
    };
    let in_controls = rate(moved(false).map(|(_, moved)| moved));
    let rewound: Vec<u32> = moved(true).filter(|(_, moved)| *moved).map(|(row, _)| row).collect();
    if (in_controls == 0.0 && !is_noisy) || rewound.is_empty() {
        return Movement { in_controls, late: rewound, is_by_row: true };
    }
    let strata = Strata::new(observations, cohort);
    let out_of_order = strata.out_of_order(column);
    if out_of_order.iter().all(|seen| seen.is_rewound) {
        let share_rewound = rate(observations.iter().map(|seen| seen.is_rewound));
        if share_rewound.powi(out_of_order.len() as i32) < alpha {
            return Movement { in_controls, late: out_of_order.iter().map(|seen| seen.row).collect(), is_by_row: true };
        }
    }
    let moves_more = strata
        .excess_of_rewound(|stratum| ranks(stratum.iter().map(|seen| column.distance(seen.row as usize, seen.cell))));
    let loses_link = strata.excess_of_rewound(|stratum| link_lost(column, stratum, cohort));
    let is_late = normal_above(moves_more) < alpha || 2.0 * normal_above(loses_link.abs()) < alpha;
    Movement { in_controls, late: if is_late { rewound } else { Vec::new() }, is_by_row: false }
}

/// The rows that moved in a run, unless every row kept its place among its period's, as under a new scale.
pub fn moved_out_of_order(column: &GivenColumn, cells: &[Cell], rows: &[u32], cohort: &Cohort) -> Vec<u32> {
    let seen = |&row: &u32| Observation { row, run: 0, is_rewound: false, cell: cells[row as usize] };
    let observations: Vec<Observation> = rows.iter().map(seen).filter(|seen| !seen.cell.is_unknown()).collect();
    let moved: Vec<u32> =
        observations.iter().filter(|seen| column.moved(seen.row as usize, seen.cell)).map(|seen| seen.row).collect();
    // With few values, any change can keep their order.
    let is_rescaled =
        moved.len() * 2 > observations.len() && Strata::new(&observations, cohort).is_one_curve_each(column);
    if is_rescaled { Vec::new() } else { moved }
}

/// Whether rewound rows have some mark more often than the controls do.
pub fn is_commoner_when_rewound(
    observations: &[Observation],
    cohort: &Cohort,
    alpha: f64,
    is_noisy: bool,
    has_mark: impl Fn(&Observation) -> bool,
) -> bool {
    let is_in = |is_rewound: bool| observations.iter().any(|seen| seen.is_rewound == is_rewound && has_mark(seen));
    let marks = |stratum: &[Observation]| stratum.iter().map(|seen| f64::from(has_mark(seen))).collect();
    is_in(true)
        && ((!is_in(false) && !is_noisy)
            || normal_above(Strata::new(observations, cohort).excess_of_rewound(marks)) < alpha)
}

/// Observations by run and period.
struct Strata<'a> {
    sorted: Vec<Observation>,
    cohort: &'a Cohort,
}

impl<'a> Strata<'a> {
    fn new(observations: &[Observation], cohort: &'a Cohort) -> Self {
        let mut sorted = observations.to_vec();
        sorted.sort_by_key(|seen| (seen.run, cohort.period_of[seen.row as usize]));
        Self { sorted, cohort }
    }

    fn each(&self) -> impl Iterator<Item = &[Observation]> {
        let period = |seen: &Observation| self.cohort.period_of[seen.row as usize];
        self.sorted.chunk_by(move |a, b| a.run == b.run && period(a) == period(b))
    }

    /// By how many standard errors rewound rows score above the controls, with each account's rows summed.
    fn excess_of_rewound(&self, scores: impl Fn(&[Observation]) -> Vec<f64>) -> f64 {
        let mut by_account: BTreeMap<u32, f64> = BTreeMap::new();
        for stratum in self.each() {
            let scores = scores(stratum);
            let (usual, share) = (mean(&scores), rate(stratum.iter().map(|seen| seen.is_rewound)));
            for (seen, score) in stratum.iter().zip(scores) {
                *by_account.entry(self.cohort.accounts[seen.row as usize]).or_default() +=
                    (f64::from(seen.is_rewound) - share) * (score - usual);
            }
        }
        by_account.values().sum::<f64>()
            / by_account.values().map(|own| own * own).sum::<f64>().sqrt().max(f64::EPSILON)
    }

    /// The observations that are not between those of the controls with the next lower and next higher given values.
    fn out_of_order(&self, column: &GivenColumn) -> Vec<Observation> {
        let given = |seen: &Observation| column.values.cells[seen.row as usize];
        let mut found = Vec::new();
        for stratum in self.each() {
            let controls = stratum.iter().filter(|seen| !seen.is_rewound);
            let mut curve: Vec<(f64, f64)> =
                controls.filter_map(|seen| given(seen).value().zip(seen.cell.value())).collect();
            curve.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let is_out = |seen: &&Observation| {
                let Some((was, is)) = given(seen).value().zip(seen.cell.value()) else {
                    return given(seen) != seen.cell;
                };
                let lower = &curve[..curve.partition_point(|point| point.0 < was - column.slack(was))];
                let higher = &curve[curve.partition_point(|point| point.0 <= was + column.slack(was))..];
                let floor = lower.last().map(|next| lower[lower.partition_point(|point| point.0 < next.0)].1);
                let ceiling =
                    higher.first().map(|next| higher[higher.partition_point(|point| point.0 <= next.0) - 1].1);
                floor.is_some_and(|floor| is < floor - column.slack(is))
                    || ceiling.is_some_and(|ceiling| is > ceiling + column.slack(is))
            };
            found.extend(stratum.iter().filter(is_out));
        }
        found
    }

    /// Whether, in each stratum, equal values stayed equal and the others kept their order, among enough to tell.
    fn is_one_curve_each(&self, column: &GivenColumn) -> bool {
        /// So many values would seldom keep their order by chance.
        const ENOUGH_VALUES: usize = 12;
        let is_one_curve = |stratum: &[Observation]| {
            let mut pairs: Vec<(Cell, Cell)> =
                stratum.iter().map(|seen| (column.values.cells[seen.row as usize], seen.cell)).collect();
            pairs.sort_unstable();
            pairs.dedup();
            pairs.len() >= ENOUGH_VALUES && pairs.windows(2).all(|pair| pair[0].0 != pair[1].0)
        };
        !column.values.kind.is_text() && self.each().all(is_one_curve) && self.out_of_order(column).is_empty()
    }
}

/// Each value's place among them, from 0 to 1. Ties share theirs.
pub fn ranks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let values: Vec<f64> = values.collect();
    let sorted = sorted(values.iter().copied());
    let place =
        |value: &f64| sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value);
    values.iter().map(|value| place(value) as f64 / (2 * sorted.len()) as f64).collect()
}

/// For each row, how far its rank moved, counted in the direction of its outcome.
fn link_lost(column: &GivenColumn, stratum: &[Observation], cohort: &Cohort) -> Vec<f64> {
    let number = |cell: Cell| cell.value().unwrap_or(f64::MIN);
    let before = ranks(stratum.iter().map(|seen| number(column.values.cells[seen.row as usize])));
    let after = ranks(stratum.iter().map(|seen| number(seen.cell)));
    let churned = |seen: &Observation| cohort.churned[seen.row as usize];
    let base_rate = rate(stratum.iter().map(churned));
    stratum
        .iter()
        .enumerate()
        .map(|(place, seen)| (f64::from(churned(seen)) - base_rate) * (before[place] - after[place]))
        .collect()
}
