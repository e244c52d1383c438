//! A pipeline under replay: what has been found so far, and the making of one more run.

use rayon::prelude::*;

use super::copies::{Copier, Variant};
use super::findings::{Hindsight, Replayed, ReplayedColumn};
use super::runner::Runner;
use super::schedule::{Round, Schedule};
use super::table::{GivenColumn, GivenTable, Output};
use crate::cohort::Cohort;
use crate::error::Result;
use crate::rewind::SourceState;
use crate::source::Location;
use crate::stats::tails::FAMILY_ERROR;
use crate::values::{Cell, rows_where};

/// So few codes may keep their order by chance, and their order can carry next to nothing.
const FEW_CODES: usize = 7;

pub struct Replay<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) copier: Copier<'a>,
    pub(super) schedule: Schedule<'a>,
    /// One row of each account, and the state of each source at those rows.
    pub(super) sample: Round,
    pub(super) sources: Vec<SourceState>,
    /// The error allowed to one test of one column.
    pub(super) alpha: f64,
    /// For each column, whether some rows move for no reason.
    pub(super) is_noisy: Vec<bool>,
    /// For each column, whether it holds codes that change places when account ids do.
    is_coded: Vec<bool>,
    pub table: &'a GivenTable<'a>,
    pub found: Replayed,
}

impl<'a> Replay<'a> {
    pub(super) fn new(runner: Runner<'a>, table: &'a GivenTable<'a>) -> Result<Self> {
        let (copier, columns) = (Copier::new(table.config, table.dataset, runner.workspace())?, table.columns.len());
        let blank = |column: &GivenColumn| {
            ReplayedColumn::untried(&column.name, column.typed(vec![Cell::UNKNOWN; table.cases.len()]))
        };
        let found = Replayed {
            columns: table.columns.iter().map(blank).collect(),
            hindsight: Hindsight::default(),
            runs: 0,
            is_tried: vec![false; table.cases.len()],
            other_files: copier.side_files.names.clone(),
            left_out: runner
                .workspace()
                .iter()
                .flat_map(|workspace| &workspace.inventory.left_out)
                .map(|path| path.display().to_string())
                .collect(),
        };
        let schedule = Schedule::new(&table.cases, &table.dataset.exports);
        let sample = schedule.sample(table.cases.len());
        let sources = copier.rewinder.sources(&sample.cases.iter().flatten().copied().collect::<Vec<_>>())?;
        let alpha = FAMILY_ERROR / (4 * columns) as f64;
        Ok(Self {
            runner,
            copier,
            sources,
            alpha,
            is_noisy: vec![false; columns],
            is_coded: vec![false; columns],
            schedule,
            sample,
            table,
            found,
        })
    }

    pub(super) fn cohort(&self) -> &'a Cohort {
        &self.table.dataset.cohort
    }

    /// Runs each variant, and hands its table to `see` with the variant's position.
    pub(super) fn run(&mut self, variants: &[Variant], mut see: impl FnMut(usize, Output)) -> Result<()> {
        let (copier, table, mut position) = (&self.copier, self.table, 0..);
        let read = |variant: &Variant, location: &Location| {
            let mut account_of = Vec::from_iter(0..variant.permutation.as_ref().map_or(0, |ids| ids.len() as u32));
            account_of.sort_by_key(|&account| variant.permutation.as_ref().map(|ids| ids[account as usize]));
            let mut output = table.read(location, |id| account_of.get(id as usize).copied().unwrap_or(id))?;
            let mut untouched = rows_where(table.cases.len(), |row| variant.of(table.cases[row].account).is_none());
            // Any row may move in a probe, and its new values would pass for codes that changed places.
            let has_controls = !untouched.is_empty() && !variant.is_probe;
            if !has_controls {
                untouched = rows_where(table.cases.len(), |_| true);
            }
            output.columns.par_iter_mut().zip(&table.columns).zip(&mut self.is_coded).for_each(
                |((cells, column), is_coded)| {
                    let has_moved = untouched.iter().any(|&row| column.moved(row as usize, cells[row as usize]));
                    // With no controls, many codes that only now change places may be ordered by their outcomes.
                    let most_codes = if has_controls || *is_coded { usize::MAX } else { FEW_CODES };
                    if let Some(renamed) = has_moved.then(|| column.renamed(cells, &untouched, most_codes)).flatten() {
                        (*cells, *is_coded) = (renamed, *is_coded || variant.permutation.is_some());
                    }
                },
            );
            see(position.next().unwrap_or_default(), output);
            Ok(())
        };
        self.runner.run_all(variants, copier, read)?;
        self.found.runs = self.runner.pace.runs;
        Ok(())
    }

    pub(super) fn run_one(&mut self, variant: Variant) -> Result<Output> {
        let mut output = Output::default();
        self.run(&[variant], |_, seen| output = seen).map(|()| output)
    }
}
