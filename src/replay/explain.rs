//! The runs that follow a failure. No verdict rests on them, so the pipeline need not survive them.

use super::execute::Failure;
use super::findings::{Doubt, Replayed};
use super::judge::{Probe, RowFaults, Trial, Trials, bounds, open_days, row_sources, sources_read};
use super::plan::Experiment;
use super::session::Replay;
use crate::cohort::Case;
use crate::error::Result;
use crate::rewind::{Change, Source};

/// A column that reads its own account's future.
struct Failing {
    column: usize,
    /// The cases in which it does, sorted.
    cases: Vec<Case>,
    reads: Vec<Source>,
    probes: Vec<Probe>,
}

impl Replay<'_> {
    /// Fills in what each failing column reads and how late, and what the rows are chosen by.
    pub(super) fn explain(&self, found: &mut Replayed, rows: &RowFaults) -> Result<()> {
        let (given, mut failing) = (&self.table.given, Vec::new());
        for (column, found) in found.columns.iter().enumerate() {
            if let Some(future) = found.future.as_ref().filter(|future| future.is_own) {
                let mut cases = Vec::from_iter(future.rows.iter().map(|&row| given.cases[row as usize]));
                cases.sort_unstable();
                failing.push(Failing { column, cases, reads: Vec::new(), probes: Vec::new() });
            }
        }
        let of_rows = [&rows.vanished, &rows.appeared].into_iter().filter(|cases| !cases.is_empty()).cloned();
        let faults = Vec::from_iter(failing.iter().map(|own| own.cases.clone()).chain(of_rows));
        let Some(trials) = self.try_to_run(&faults, || self.planner.by_source(&faults, self.is_cautious), found)?
        else {
            return Ok(());
        };
        if faults.len() > failing.len() {
            found.hindsight.chosen_by = self.names(&row_sources(&trials, rows.lost_by_chance));
        }
        for own in &mut failing {
            own.reads =
                sources_read(&trials, own.column, found.columns[own.column].doubt == Some(Doubt::Varies), given);
        }
        let is_datable = |own: &&mut Failing| found.columns[own.column].doubt != Some(Doubt::Varies);
        let mut datable = Vec::from_iter(failing.iter_mut().filter(is_datable));
        datable.iter_mut().for_each(|own| self.add_probes(own, &trials));
        datable.retain(|own| {
            own.reads.iter().any(|&source| source != Source::Outcomes) && open_days(&own.probes).is_some()
        });
        let faults = Vec::from_iter(datable.iter().map(|own| own.cases.clone()));
        let open =
            Vec::from_iter(datable.iter().filter_map(|own| Some((own.reads.as_slice(), open_days(&own.probes)?))));
        if let Some(trials) =
            self.try_to_run(&faults, || self.planner.by_lateness(&faults, &open, self.is_cautious), found)?
        {
            datable.iter_mut().for_each(|own| self.add_probes(own, &trials));
        }
        for Failing { column, reads, probes, .. } in failing {
            if let Some(future) = &mut found.columns[column].future {
                future.reads.splice(0..0, self.names(&reads));
                future.between = bounds(&probes);
            }
        }
        Ok(())
    }

    fn try_to_run(
        &self,
        faults: &[Vec<Case>],
        plan: impl FnOnce() -> Experiment,
        found: &mut Replayed,
    ) -> Result<Option<Trials>> {
        let has_runs_left = self.runner.options.runs.is_none_or(|most| self.runner.runs() < most);
        let experiment = (!faults.is_empty() && has_runs_left).then(plan);
        let Some(experiment) =
            experiment.filter(|own| own.copy.twins.iter().any(|twin| twin.change != Change::Nothing))
        else {
            return Ok(None);
        };
        let note = |failure: Failure| {
            found.notes.push(format!("What the failing columns read, and how late, as {}.", failure.error.problem));
        };
        Ok(self.run_trials(&experiment)?.map_err(note).ok())
    }

    fn add_probes(&self, own: &mut Failing, trials: &Trials) {
        let probe = |trial: &Trial| {
            let Change::RewindTo(case, later) = trial.change else { return None };
            own.cases.binary_search(&case).ok()?;
            let undone = self
                .planner
                .twinner
                .later_writes(&own.reads, &case)
                .into_iter()
                .find(|&write| write >= later.cutoff)?;
            Some((self.planner.days_after(&case, undone), trials.differs(trial, own.column, &self.table.given)?))
        };
        let probes = Vec::from_iter(trials.all.iter().filter_map(probe));
        own.probes.extend(probes);
        own.probes.sort_unstable();
    }
}
