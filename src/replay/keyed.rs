//! A table that a run wrote, with one row for each twin and cutoff.

use std::ops::Range;

use super::scale::Scale;
use crate::cohort::{Case, LabelledRow};
use crate::stats::{mean, scramble};
use crate::values::Cell;

#[derive(Default)]
pub struct Keyed {
    /// Sorted. In an altered copy, `account` is the position of a twin in its plan.
    pub cases: Vec<Case>,
    pub labels: Vec<Option<bool>>,
    /// For each row, whether it stands for several that differ. Its cells are then only good for comparing.
    pub is_merged: Vec<bool>,
    pub columns: Vec<Vec<Cell>>,
    /// The rows of the file, with those that name no twin.
    pub written_rows: usize,
}

impl Keyed {
    /// A table with no columns yet. `entries` are sorted.
    pub fn new(entries: &[LabelledRow], written_rows: usize) -> Self {
        let (cases, labels): (Vec<Case>, _) =
            same_keys(entries).map(|rows| (rows[0].case, rows[0].churned.ok())).unzip();
        Self { is_merged: vec![false; cases.len()], cases, labels, columns: Vec::new(), written_rows }
    }

    /// `cells` has one for each row of the file.
    pub fn add_column(&mut self, entries: &[LabelledRow], cells: &[Cell], scale: &Scale) {
        let merge = |(rows, is_merged): (&[LabelledRow], &mut bool)| {
            let first = cells[rows[0].row as usize];
            if rows.iter().all(|entry| cells[entry.row as usize] == first) {
                return first;
            }
            *is_merged = true;
            digest(rows.iter().map(|entry| cells[entry.row as usize]).collect(), scale)
        };
        self.columns.push(same_keys(entries).zip(&mut self.is_merged).map(merge).collect());
    }

    pub fn rows_of(&self, twin: u32) -> Range<usize> {
        self.cases.partition_point(|case| case.account < twin)..self.cases.partition_point(|case| case.account <= twin)
    }

    /// A twin's row at the cutoff of `case`, and of its edition if two close together.
    pub fn find(&self, twin: u32, case: &Case) -> Option<usize> {
        let first = self.cases.partition_point(|own| (own.account, own.cutoff) < (twin, case.cutoff));
        let same = (first..self.cases.len())
            .take_while(|&row| (self.cases[row].account, self.cases[row].cutoff) == (twin, case.cutoff));
        same.min_by_key(|&row| self.cases[row].edition != case.edition)
    }

    /// A cell that may be shown or written.
    pub fn value(&self, column: usize, row: usize) -> Cell {
        if self.is_merged[row] { Cell::UNKNOWN } else { self.columns[column][row] }
    }
}

fn same_keys(entries: &[LabelledRow]) -> impl Iterator<Item = &[LabelledRow]> {
    entries.chunk_by(|a, b| a.case == b.case)
}

/// One cell that changes if the set of `cells` does, whatever their order.
fn digest(mut cells: Vec<Cell>, scale: &Scale) -> Cell {
    cells.sort_unstable();
    cells.dedup_by(|a, b| !scale.differ(*a, *b));
    let numbers: Option<Vec<f64>> = cells.iter().map(|cell| cell.value().filter(|_| !scale.kind.is_text())).collect();
    let hash = || cells.iter().fold(0, |hash, cell| scramble(hash ^ cell.bits())) >> 12;
    Cell::new(numbers.map_or_else(|| hash() as f64, |numbers| mean(&numbers)))
}
