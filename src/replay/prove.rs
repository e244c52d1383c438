//! The runs that give each column its verdict.

use std::collections::HashMap;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::copies::{Alteration, Copier, Variant};
use super::findings::{Doubt, Future, Hindsight, ReadsLookup, Replayed, ReplayedColumn};
use super::movement::{Observation, moved_out_of_order, movement};
use super::outcomes::OutcomesFile;
use super::rows::RowChanges;
use super::runner::Runner;
use super::schedule::{Round, Schedule};
use super::table::{GivenColumn, GivenTable, Output};
use crate::cohort::{Case, Cohort};
use crate::error::{Error, ErrorKind, Result};
use crate::rewind::SourceState;
use crate::source::Location;
use crate::stats::seeded;
use crate::stats::tails::FAMILY_ERROR;
use crate::values::{Cell, Instant, rows_where};

/// Runs that are kept from the rounds: one each for lookups, failures and doubts. Dating has what those leave.
const RUNS_KEPT: usize = 4;
/// So few codes may keep their order by chance, and their order can carry next to nothing.
const FEW_CODES: usize = 7;

/// A pipeline under replay, and what has been found so far.
pub struct Replay<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) copier: Copier<'a>,
    pub(super) sources: Vec<SourceState>,
    /// The error allowed to one test of one column.
    pub(super) alpha: f64,
    /// For each column, whether some rows move for no reason.
    pub(super) is_noisy: Vec<bool>,
    /// For each column, whether it holds codes that change places when account ids do.
    is_coded: Vec<bool>,
    every_row: bool,
    pub table: &'a GivenTable<'a>,
    pub found: Replayed,
}

/// What the rewinding rounds saw.
struct Seen {
    /// By column.
    observations: Vec<Vec<Observation>>,
    values: Vec<Vec<Cell>>,
    rows: RowChanges,
}

impl<'a> Replay<'a> {
    /// With `every_row`, no run limit keeps a row from being tried.
    pub fn prove(runner: Runner<'a>, table: &'a GivenTable<'a>, every_row: bool) -> Result<Self> {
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
        let sample = schedule.sample();
        let sources = copier.rewinder.sources(&sample.cases.iter().flatten().copied().collect::<Vec<_>>())?;
        let alpha = FAMILY_ERROR / (4 * columns) as f64;
        let mut replay = Self {
            runner,
            copier,
            sources,
            alpha,
            is_noisy: vec![false; columns],
            is_coded: vec![false; columns],
            every_row,
            table,
            found,
        };
        replay.run_plan(&schedule, &sample)?;
        replay.found.runs = replay.runner.pace.runs;
        Ok(replay)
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
            // Any row may read a shuffled lookup, whose values would pass for codes that changed places.
            let has_controls = !untouched.is_empty() && !variant.shuffles_lookups;
            if !has_controls {
                untouched = rows_where(table.cases.len(), |_| true);
            }
            output.columns.par_iter_mut().zip(&table.columns).zip(&mut self.is_coded).for_each(
                |((cells, column), is_coded)| {
                    let has_moved = !column.moved_among(&untouched, cells).is_empty();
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

    fn run_plan(&mut self, schedule: &Schedule, sample: &Round) -> Result<()> {
        let has_unknowns = self.sources.iter().any(|source| source.has_unknowns)
            || self.copier.outcomes.as_ref().is_some_and(OutcomesFile::has_unknowns)
            || self.copier.side_files.any_is_keyed();
        let pivot = self.copier.outcomes.as_ref().map(|_| middle_cutoff(self.cohort()));
        let fixed = self.runner.pace.runs + 1 + usize::from(has_unknowns) + usize::from(pivot.is_some());
        let affordable = self.runner.pace.most_runs.saturating_sub(fixed + RUNS_KEPT + 1).max(1);
        let needed = schedule.most_cutoffs().min(if self.every_row { usize::MAX } else { affordable });
        let has_lookups = self.copier.side_files.has_lookups();
        self.runner.pace.expect(fixed + needed + 1 + usize::from(has_lookups));
        self.follow_accounts(schedule.accounts())?;
        // More rounds tell a row that is left out by chance from one that is left out by hindsight.
        let rounds = schedule.rounds(if self.found.hindsight.are_unstable { needed.max(affordable) } else { needed });
        let mut variants: Vec<Variant> = rounds.iter().map(Variant::of_round).collect();
        if has_unknowns {
            let accounts = sample.cases.iter().map(|case| case.map(Alteration::ShuffleUnknown)).collect();
            variants.push(Variant {
                shuffles: true,
                ..Variant::new("the exports with the cells that cannot be rebuilt shuffled", accounts)
            });
        }
        if let Some(pivot) = pivot {
            let accounts = vec![Some(Alteration::Redraw(pivot)); schedule.accounts() as usize];
            variants.push(Variant::new("the exports, with the later outcomes redrawn", accounts));
        }
        let (table, mut others) = (self.table, Vec::new());
        let mut seen = Seen {
            observations: vec![Vec::new(); table.columns.len()],
            values: vec![vec![Cell::UNKNOWN; table.cases.len()]; table.columns.len()],
            rows: RowChanges::default(),
        };
        self.run(&variants, |run, output| match rounds.get(run) {
            Some(round) => seen.add(table, run as u32, round, &output),
            None => others.push(output),
        })?;
        if self.every_row {
            self.try_the_rest(schedule, &mut seen)?;
        }
        self.judge(seen, &rounds);
        if has_unknowns {
            self.find_unknowns(&others.remove(0), sample);
        }
        if let Some(pivot) = pivot {
            self.find_unsettled(&others.remove(0), pivot);
        }
        if has_lookups { self.probe_lookups() } else { Ok(()) }
    }

    /// Finds the columns that read tables which the config does not describe.
    fn probe_lookups(&mut self) -> Result<()> {
        let variant =
            Variant { shuffles_lookups: true, ..Variant::new("the exports, with other tables shuffled", Vec::new()) };
        let (output, table) = (self.run_one(variant)?, self.table);
        // A run that failed has no rows.
        let present = rows_where(output.has_row.len(), |row| output.has_row[row]);
        for (index, (found, column)) in self.found.columns.iter_mut().zip(&table.columns).enumerate() {
            found.reads_lookup = if present.is_empty() {
                Some(ReadsLookup::Perhaps)
            } else {
                let moved = column.moved_among(&present, &output.columns[index]);
                (!table.are_few(column, &moved, &present)).then_some(ReadsLookup::Surely)
            };
        }
        Ok(())
    }

    /// The accounts that were spared because they hold a newest row. With the others left alone, they may not matter.
    fn try_the_rest(&mut self, schedule: &Schedule, seen: &mut Seen) -> Result<()> {
        let (table, cohort) = (self.table, self.cohort());
        let moves = |(column, seen): (&GivenColumn, &Vec<Observation>)| {
            seen.iter().any(|seen| column.moved(seen.row as usize, seen.cell))
        };
        let untried = rows_where(table.cases.len(), |row| seen.values[0][row].is_unknown());
        if untried.len() * 2 > cohort.len() || !table.columns.iter().zip(&seen.observations).any(moves) {
            return Ok(());
        }
        let rounds = schedule.rounds_for(&untried);
        let variants: Vec<Variant> = rounds.iter().map(Variant::of_round).collect();
        self.run(&variants, |run, output| seen.keep_values(&rounds[run], &output))
    }

    fn follow_accounts(&mut self, accounts: u32) -> Result<()> {
        let mut order = Vec::from_iter(0..accounts);
        order.shuffle(&mut seeded(0));
        let mut ids = vec![0; order.len()];
        order.iter().zip(order.iter().cycle().skip(1)).for_each(|(&account, &next)| ids[account as usize] = next);
        let variant =
            Variant { permutation: Some(ids), ..Variant::new("the exports with the account ids permuted", Vec::new()) };
        let (output, table) = (self.run_one(variant)?, self.table);
        let present = rows_where(table.cases.len(), |row| output.has_row[row]);
        self.found.hindsight.are_unstable = present.len() < table.cases.len();
        let mut follow = Vec::new();
        for (index, (column, cells)) in table.columns.iter().zip(&output.columns).enumerate() {
            let strays = column.moved_among(&present, cells);
            let follows = !present.is_empty() && table.are_few(column, &strays, &present);
            self.is_noisy[index] = !strays.is_empty();
            self.found.columns[index].doubt = (!follows).then_some(Doubt::DoesNotFollow);
            follow.extend(tells_accounts_apart(column, &table.cases).then_some(follows));
        }
        if !follow.is_empty() && !follow.contains(&true) {
            let problem = "the pipeline is not reading the copy of the exports: no column followed its account when the ids were permuted";
            let fix = match self.runner.workspace() {
                Some(_) => {
                    "have it read the exports by relative paths, and not by absolute ones, from a database or from a cache"
                }
                None => "have it read the tables that it is passed, and give every table that it needs in `tables`",
            };
            return Err(Error::new("replay", problem, fix).of_kind(ErrorKind::Pipeline));
        }
        Ok(())
    }

    fn judge(&mut self, seen: Seen, rounds: &[Round]) {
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

    fn find_unknowns(&mut self, output: &Output, sample: &Round) {
        let table = self.table;
        for ((found, column), cells) in self.found.columns.iter_mut().zip(&table.columns).zip(&output.columns) {
            let moved = column.moved_among(&sample.rewound, cells);
            if !table.are_few(column, &moved, &sample.rewound) {
                found.doubt.get_or_insert(Doubt::RestsOnUnknown);
            }
        }
        if !self.found.hindsight.are_unstable {
            self.found.hindsight.on_unknown =
                sample.rewound.iter().filter(|&&row| !output.has_row[row as usize]).count();
        }
    }

    /// A row that is no later than `pivot` may use none of the labels that were redrawn.
    fn find_unsettled(&mut self, output: &Output, pivot: Instant) {
        let (table, cohort) = (self.table, self.cohort());
        let earlier = rows_where(cohort.len(), |row| cohort.cases[row].cutoff <= pivot);
        for (index, (found, column)) in self.found.columns.iter_mut().zip(&table.columns).enumerate() {
            let moved = moved_out_of_order(column, &output.columns[index], &earlier, cohort);
            let is_noise = self.is_noisy[index]
                && (found.doubt == Some(Doubt::DoesNotFollow) || table.are_few(column, &moved, &earlier));
            if !moved.is_empty() && !is_noise {
                found
                    .future
                    .get_or_insert_with(|| Future { rows: moved, ..Future::default() })
                    .uses_unsettled_outcomes = true;
            }
        }
    }
}

impl Seen {
    fn keep_values(&mut self, round: &Round, output: &Output) {
        for (values, cells) in self.values.iter_mut().zip(&output.columns) {
            round.rewound.iter().for_each(|&row| values[row as usize] = cells[row as usize]);
        }
    }

    fn add(&mut self, table: &GivenTable, run: u32, round: &Round, output: &Output) {
        self.keep_values(round, output);
        for (observations, cells) in self.observations.iter_mut().zip(&output.columns) {
            observations
                .extend(round.observe(run, cells, &table.dataset.cohort).filter(|seen| !seen.cell.is_unknown()));
        }
        self.rows.add(table, run, round, output);
    }
}

/// Whether two rows at one cutoff ever differ in it. One that fails this follows its account whatever it reads.
fn tells_accounts_apart(column: &GivenColumn, cases: &[Case]) -> bool {
    let mut first: HashMap<Instant, Cell> = HashMap::new();
    let differs =
        cases.iter().zip(&column.values.cells).any(|(case, cell)| first.entry(case.cutoff).or_insert(*cell) != cell);
    differs || (first.len() * 2 > cases.len() && column.values.varies())
}

/// The median cutoff, or the one before if none is later.
fn middle_cutoff(cohort: &Cohort) -> Instant {
    let mut cutoffs: Vec<Instant> = cohort.cases.iter().map(|case| case.cutoff).collect();
    cutoffs.sort_unstable();
    cutoffs[..=cutoffs.len() / 2]
        .iter()
        .copied()
        .rfind(|&cutoff| cutoff < cohort.last_cutoff)
        .unwrap_or(cohort.last_cutoff)
}
