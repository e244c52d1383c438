//! What the runs with accounts rewound show: the columns and rows that come from the future.

use rayon::prelude::*;

use super::copies::Variant;
use super::findings::{Doubt, Future};
use super::movement::{Observation, movement};
use super::rows::RowChanges;
use super::schedule::Round;
use super::session::Replay;
use super::table::{GivenColumn, GivenTable, Output};
use crate::error::Result;
use crate::values::{Cell, rows_where};

/// What the rewinding rounds saw.
pub struct Seen {
    /// By column.
    observations: Vec<Vec<Observation>>,
    values: Vec<Vec<Cell>>,
    rows: RowChanges,
}

impl Seen {
    pub fn new(table: &GivenTable) -> Self {
        Self {
            observations: vec![Vec::new(); table.columns.len()],
            values: vec![vec![Cell::UNKNOWN; table.cases.len()]; table.columns.len()],
            rows: RowChanges::default(),
        }
    }

    fn keep_values(&mut self, round: &Round, output: &Output) {
        for (values, cells) in self.values.iter_mut().zip(&output.columns) {
            round.rewound.iter().for_each(|&row| values[row as usize] = cells[row as usize]);
        }
    }

    pub fn add(&mut self, table: &GivenTable, run: u32, round: &Round, output: &Output) {
        self.keep_values(round, output);
        for (observations, cells) in self.observations.iter_mut().zip(&output.columns) {
            observations
                .extend(round.observe(run, cells, &table.dataset.cohort).filter(|seen| !seen.cell.is_unknown()));
        }
        self.rows.add(table, run, round, output);
    }
}

impl Replay<'_> {
    /// The accounts that were spared because they hold a newest row. With the others left alone, they may not matter.
    pub(super) fn try_the_rest(&mut self, seen: &mut Seen) -> Result<()> {
        let (table, cohort) = (self.table, self.cohort());
        let moves = |(column, seen): (&GivenColumn, &Vec<Observation>)| {
            seen.iter().any(|seen| column.moved(seen.row as usize, seen.cell))
        };
        let untried = rows_where(table.cases.len(), |row| seen.values[0][row].is_unknown());
        if untried.len() * 2 > cohort.len() || !table.columns.iter().zip(&seen.observations).any(moves) {
            return Ok(());
        }
        let rounds = self.schedule.rounds_for(&untried);
        let variants: Vec<Variant> = rounds.iter().map(Variant::of_round).collect();
        self.run(&variants, |run, output| seen.keep_values(&rounds[run], &output))
    }

    pub(super) fn judge(&mut self, seen: Seen, rounds: &[Round]) {
        let (table, cohort, alpha) = (self.table, self.cohort(), self.alpha);
        self.found.is_tried = seen.values[0].iter().map(|cell| !cell.is_unknown()).collect();
        let each = self.found.columns.par_iter_mut().zip(&table.columns).zip(&self.is_noisy);
        each.zip(seen.observations).zip(seen.values).for_each(
            |((((found, column), &is_noisy), observations), cells)| {
                let moved = movement(column, &observations, cohort, alpha, is_noisy);
                if !observations.iter().any(|seen| seen.is_rewound) {
                    found.doubt.get_or_insert(Doubt::Untried);
                }
                found.future = (!moved.late.is_empty()).then(|| Future {
                    rows: moved.late,
                    is_by_row: moved.is_by_row,
                    ..Future::default()
                });
                (found.values, found.pooled) = (column.typed(cells), moved.in_controls);
            },
        );
        seen.rows.judge(rounds, cohort, alpha, &mut self.found.hindsight);
    }
}
