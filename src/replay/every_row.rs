//! The runs that give each row of the table its values at the cutoff.

use rayon::prelude::*;

use super::findings::Replayed;
use super::session::Replay;
use crate::error::Result;
use crate::values::{Cell, NONE, Values, in_order};

impl Replay<'_> {
    /// For each of `columns`, a cell for each row of the table's file. It is unknown where the pipeline writes no such
    /// row once the account is rewound.
    pub fn at_cutoffs(&mut self, columns: &[usize], found: &Replayed) -> Result<Vec<Values>> {
        let (table, given) = (self.table, &self.table.given);
        let mut cells = vec![vec![Cell::UNKNOWN; given.cases.len()]; columns.len()];
        let mut is_open = vec![!columns.is_empty(); given.cases.len()];
        for (place, &row) in table.of_cohort_rows.iter().enumerate().filter(|(place, _)| found.is_tried[*place]) {
            is_open[row as usize] = false;
            for (cells, future) in cells.iter_mut().zip(columns.iter().flat_map(|&own| &found.columns[own].future)) {
                cells[row as usize] = future.earlier.cells[place];
            }
        }
        'copies: loop {
            let open = Vec::from_iter(given.cases.iter().zip(&is_open).filter(|own| *own.1).map(|own| *own.0));
            let mut experiments = self.planner.every_row(&open, self.is_cautious);
            let jobs = self.runner.options.jobs.map_or(1, usize::from);
            while let batch @ [_, ..] = &Vec::from_iter(experiments.by_ref().take(jobs))[..] {
                for outcome in in_order(batch.par_iter().map(|experiment| self.run_trials(experiment)))? {
                    let trials = match outcome {
                        Ok(trials) => trials,
                        Err(failure) if self.is_cautious || failure.has_hung => return Err(failure.error),
                        Err(_) => {
                            drop(experiments);
                            self.is_cautious = true;
                            continue 'copies;
                        }
                    };
                    for (trial, row) in trials.rewound().filter_map(|trial| Some((trial, trial.given?))) {
                        is_open[row] = false;
                        for (cells, &column) in cells.iter_mut().zip(columns) {
                            cells[row] = trial.own.map_or(Cell::UNKNOWN, |own| trials.table.value(column, own));
                        }
                    }
                }
            }
            break;
        }
        let in_file = |(cells, &column): (Vec<Cell>, &usize)| {
            // A cell that differs only by float noise stays as the pipeline wrote it.
            let cell = |&row: &u32| match (row != NONE)
                .then(|| (cells[row as usize], given.table.value(column, row as usize)))
            {
                Some((cell, own)) if cell.is_unknown() || given.scales[column].differ(own, cell) => cell,
                Some((_, own)) => own,
                None => Cell::UNKNOWN,
            };
            given.scales[column].typed(table.of_file_rows.iter().map(cell).collect())
        };
        Ok(cells.into_iter().zip(columns).map(in_file).collect())
    }
}
