//! The runs that give each column its verdict, and how many of them there are.

use super::copies::{Alteration, Variant};
use super::outcomes::OutcomesFile;
use super::rewound::Seen;
use super::runner::Runner;
use super::session::Replay;
use super::table::GivenTable;
use crate::cohort::Cohort;
use crate::error::Result;
use crate::values::Instant;

/// Runs that are kept from the rounds: one each for pooled columns, lookups, failures and doubts. Dating has what those leave.
const RUNS_KEPT: usize = 4;

impl<'a> Replay<'a> {
    /// With `every_row`, no run limit keeps a row from being tried.
    pub fn prove(runner: Runner<'a>, table: &'a GivenTable<'a>, every_row: bool) -> Result<Self> {
        let mut replay = Self::new(runner, table)?;
        replay.run_plan(every_row)?;
        Ok(replay)
    }

    fn run_plan(&mut self, every_row: bool) -> Result<()> {
        let has_unknowns = self.sources.iter().any(|source| source.has_unknowns)
            || self.copier.outcomes.as_ref().is_some_and(OutcomesFile::has_unknowns)
            || self.copier.side_files.any_is_keyed();
        let pivot = self.copier.outcomes.as_ref().map(|_| middle_cutoff(self.cohort()));
        let fixed = self.runner.pace.runs + 1 + usize::from(has_unknowns) + usize::from(pivot.is_some());
        let affordable = self.runner.pace.most_runs.saturating_sub(fixed + RUNS_KEPT + 1).max(1);
        let needed = self.schedule.most_cutoffs().min(if every_row { usize::MAX } else { affordable });
        let has_lookups = self.copier.side_files.has_lookups();
        self.runner.pace.expect(fixed + needed + 1 + usize::from(has_lookups));
        self.follow_accounts()?;
        // More rounds tell a row that is left out by chance from one that is left out by hindsight.
        let rounds =
            self.schedule.rounds(if self.found.hindsight.are_unstable { needed.max(affordable) } else { needed });
        let mut variants: Vec<Variant> = rounds.iter().map(Variant::of_round).collect();
        if has_unknowns {
            let accounts = self.sample.cases.iter().map(|case| case.map(Alteration::ShuffleUnknown)).collect();
            variants.push(Variant {
                shuffles: true,
                ..Variant::new("the exports with the cells that cannot be rebuilt shuffled", accounts)
            });
        }
        if let Some(pivot) = pivot {
            let accounts = vec![Some(Alteration::Redraw(pivot)); self.schedule.accounts() as usize];
            variants.push(Variant::new("the exports, with the later outcomes redrawn", accounts));
        }
        let (table, mut others) = (self.table, Vec::new());
        let mut seen = Seen::new(table);
        self.run(&variants, |run, output| match rounds.get(run) {
            Some(round) => seen.add(table, run as u32, round, &output),
            None => others.push(output),
        })?;
        if every_row {
            self.try_the_rest(&mut seen)?;
        }
        self.judge(seen, &rounds);
        if has_unknowns {
            self.find_unknowns(&others.remove(0));
        }
        if let Some(pivot) = pivot {
            self.find_unsettled(&others.remove(0), pivot);
        }
        self.probe_pooled()?;
        if has_lookups { self.probe_lookups() } else { Ok(()) }
    }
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
