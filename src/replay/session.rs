//! The order of the runs, and what is tried when the pipeline refuses a copy.

use rayon::prelude::*;

use super::execute::{Failure, Lookups, Runner};
use super::findings::{Hindsight, Replayed};
use super::judge::{BesideTwins, Laid, RowFaults, Trials, Wholes, judge_column, judge_rows, row_sources};
use super::keyed::Keyed;
use super::plan::{Experiment, Planner, Whole};
use super::table::GivenTable;
use crate::error::{Error, ErrorKind, Result};
use crate::rewind::{Source, Twinner};
use crate::values::pick;

/// A run's result, or why it has none.
pub(super) type Outcome<T> = Result<std::result::Result<T, Failure>>;

pub struct Replay<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) table: &'a GivenTable<'a>,
    pub(super) planner: Planner<'a>,
    lookups: Lookups<'a>,
    /// The pipeline refused the first copy with twins, so later ones have few.
    pub(super) is_cautious: bool,
}

impl<'a> Replay<'a> {
    pub fn new(runner: Runner<'a>, table: &'a GivenTable<'a>) -> Result<Self> {
        let (config, dataset) = (table.config, table.dataset);
        let (twinner, lookups) = rayon::join(
            || Twinner::new(config, dataset),
            || Lookups::read(runner.surroundings(), config, &dataset.exports),
        );
        let planner = Planner::new(twinner?, &table.given, &dataset.exports, table.may_start_the_day());
        Ok(Self { runner, table, planner, lookups: lookups?, is_cautious: false })
    }

    /// Gives each column its result. `purged` are the tables from which lost accounts' rows may have been removed.
    pub fn prove(&mut self, purged: &[usize]) -> Result<Replayed> {
        let (given, mut notes) = (&self.table.given, Vec::new());
        let (experiment, mut trials) = self.run_twins(purged)?;
        let starts_the_day = trials.settle_day_start();
        let mut is_decided = vec![None; given.cases.len()];
        trials
            .decided()
            .into_iter()
            .filter(|_| self.table.has_own_labels())
            .for_each(|(row, decided)| is_decided[row] = Some(decided));
        let beside: Vec<BesideTwins> =
            (0..given.scales.len()).into_par_iter().map(|column| BesideTwins::new(column, &trials, given)).collect();
        let faults =
            judge_rows(&trials, given, |case| self.table.is_wanting(case), |case| self.planner.twinner.changed(case));
        let whole =
            self.planner.whole(&experiment.copy, !self.is_cautious && beside.iter().all(BesideTwins::suits_a_sample));
        let wholes = self.run_wholes(&whole, &mut notes)?;

        let (shuffled, mut unshuffled) = (&self.lookups.names, self.lookups.opaque.clone());
        unshuffled.extend(shuffled.iter().filter(|_| !wholes.shuffles_lookups).cloned());
        let judge = |(column, twins): (usize, &BesideTwins)| {
            let mut found =
                judge_column(column, twins, wholes.judge(column, twins, given), [shuffled, &unshuffled], given);
            found.rests_on =
                self.names(twins.unknown_sources.iter().filter(|_| twins.rests_on_unknown && !twins.varies));
            let purged = twins.purged_tables.iter().filter(|_| !twins.varies);
            found.purged_tables = purged.map(|&table| self.table.dataset.exports.tables[table].name.clone()).collect();
            found
        };
        let mut is_tried = vec![false; given.cases.len()];
        beside.iter().flat_map(|twins| &twins.rewound).for_each(|&(row, _)| is_tried[row as usize] = true);
        let tried = Vec::from_iter(given.cases.iter().zip(&is_tried).filter(|own| *own.1).map(|own| own.0.account));
        let mut found = Replayed {
            columns: beside.par_iter().enumerate().map(judge).collect(),
            hindsight: self.hindsight(&faults, &trials),
            accounts: tried.chunk_by(|a, b| a == b).count(),
            is_tried: pick(&is_tried, &self.table.of_cohort_rows),
            inputs: self.lookups.inputs(self.runner.surroundings(), self.table.config, wholes.shuffles_lookups),
            scripts: self.runner.surroundings().scripts.clone(),
            notes,
            starts_the_day,
            is_decided: pick(&is_decided, &self.table.of_cohort_rows),
            runs: 0,
        };
        self.explain(&mut found, &faults)?;
        found.columns.iter_mut().flat_map(|column| &mut column.future).for_each(|future| self.table.for_cohort(future));
        Ok(Replayed { runs: self.runner.runs(), ..found })
    }

    pub(super) fn names<'s>(&self, sources: impl IntoIterator<Item = &'s Source>) -> Vec<String> {
        sources.into_iter().map(|&source| self.planner.twinner.name(source)).collect()
    }

    fn hindsight(&self, faults: &RowFaults, trials: &Trials) -> Hindsight {
        Hindsight {
            vanished: faults.vanished.len(),
            appeared: faults.appeared.len(),
            chosen_by: Vec::new(),
            on_unknown: faults.on_unknown.len(),
            rests_on: self.names(&row_sources(trials, faults.lost_by_chance)),
            is_sampled: faults.is_sampled,
        }
    }

    pub(super) fn run(&self, experiment: &Experiment) -> Outcome<Keyed> {
        let (exports, ids) = self.planner.twinner.copy(&experiment.copy, &|value| self.lookups.is_static(value))?;
        let lookups = experiment.shuffles_lookups.then(|| self.lookups.shuffled()).transpose()?;
        let is_retry = experiment.copy.is_cautious || self.is_cautious;
        self.runner.run(experiment.about, (exports, lookups), is_retry, |location| self.table.read(location, &ids))
    }

    pub(super) fn run_trials(&self, experiment: &Experiment) -> Outcome<Trials> {
        Ok(self.run(experiment)?.map(|table| Trials::new(&experiment.copy, &self.table.given, table)))
    }

    /// Nothing can be proved without this run, so its second failure is an error.
    fn run_twins(&mut self, purged: &[usize]) -> Result<(Experiment, Trials)> {
        loop {
            let experiment = self.planner.twins(self.runner.options.accounts, purged, self.is_cautious);
            match self.run_trials(&experiment)? {
                Ok(trials) if !trials.ignores_the_copy(&self.table.given) => return Ok((experiment, trials)),
                Ok(trials) if self.is_cautious || trials.table.written_rows == self.table.given.table.written_rows => {
                    return Err(self.not_reading_the_copy());
                }
                Err(failure) if self.is_cautious || failure.has_hung => return Err(failure.error),
                _ => self.is_cautious = true,
            }
        }
    }

    fn not_reading_the_copy(&self) -> Error {
        let problem = "the pipeline is not reading the copy of the exports: its table did not follow accounts that were given other ids";
        let fix = match self.runner.options.function {
            None => {
                "have it read the exports by relative paths, and not by absolute ones, from a database or from a cache"
            }
            Some(_) => "have it read the tables that it is passed, and give every table that it needs in `tables`",
        };
        Error::new("replay", problem, fix).of_kind(ErrorKind::Pipeline)
    }

    fn run_wholes(&self, whole: &Whole, notes: &mut Vec<String>) -> Result<Wholes> {
        let run = |experiment: Experiment| -> Outcome<Laid> {
            let unpaired =
                || Failure::new(format!("its table had too few of its rows; the copy held {}", experiment.about), "");
            Ok(self
                .run(&experiment)?
                .and_then(|table| Laid::new(&experiment.copy, &self.table.given, table).ok_or_else(unpaired)))
        };
        let renamed = |shuffles, is_cautious| run(self.planner.renamed(whole, shuffles, is_cautious));
        let cut = |shuffles, is_cautious| run(self.planner.futures_cut(whole, shuffles, is_cautious));
        let may_retry =
            |outcome: &std::result::Result<Laid, Failure>| outcome.as_ref().is_err_and(|failure| !failure.has_hung);

        let mut shuffles = !self.lookups.names.is_empty();
        let (mut by_names, mut by_futures) = match self.has_jobs() {
            true => {
                let (by_names, by_futures) = rayon::join(|| renamed(shuffles, false), || cut(shuffles, false));
                (by_names?, Some(by_futures?))
            }
            false => (renamed(shuffles, false)?, None),
        };
        // Both runs must have the same lookups, and it may be their shuffle that the pipeline refused.
        if may_retry(&by_names) {
            by_futures.take_if(|_| shuffles);
            shuffles = false;
            by_names = renamed(false, true)?;
        }
        let mut by_futures = by_futures.map_or_else(|| cut(shuffles, false), Ok)?;
        if may_retry(&by_futures) {
            by_futures = cut(shuffles, true)?;
        }
        let mut noted = |outcome: std::result::Result<Laid, Failure>| {
            outcome
                .map_err(|failure| notes.push(format!("A run that every proof needs, as {}.", failure.error.problem)))
                .ok()
        };
        Ok(Wholes {
            renamed: noted(by_names),
            cut: noted(by_futures),
            is_sample: whole.is_sample,
            shuffles_lookups: shuffles,
        })
    }

    pub(super) fn has_jobs(&self) -> bool {
        self.runner.options.jobs.is_some_and(|jobs| jobs.get() > 1)
    }
}
