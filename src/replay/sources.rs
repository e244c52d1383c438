//! Which tables and fields a failing or doubtful column reads. Each account has one of them altered.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::copies::{Alteration, Variant};
use super::findings::{Doubt, ReplayedColumn};
use super::movement::{Observation, movement};
use super::session::Replay;
use crate::error::Result;
use crate::rewind::SourceState;
use crate::stats::scramble;
use crate::values::{rows_where, spread};

/// One account in this many is left alone, as a control for pooled columns.
const CONTROLS: u64 = 5;
/// Sources are only named, and fail nothing, so they need less proof than a verdict.
const NAMING_ERROR: f64 = 0.001;
/// More accounts than this add nothing.
const MOST_ACCOUNTS: usize = 20_000;
/// What `reads` calls the outcomes file.
pub const OUTCOMES: &str = "outcomes";

/// One account's row in a run, with the name of what was altered.
struct Trial {
    row: u32,
    source: Option<String>,
}

impl Replay<'_> {
    /// For each account, the row that most columns fail in, with those columns.
    pub(super) fn failing_rows(&self) -> Vec<(u32, Vec<usize>)> {
        let mut failing: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        let mut weights = Vec::new();
        for (column, found) in self.found.columns.iter().enumerate() {
            let own = found.future.as_ref().filter(|future| !future.is_of_others());
            let rows = own.map_or(&[][..], |future| &future.rows);
            rows.iter().for_each(|&row| failing.entry(row).or_default().push(column));
            weights.push(1.0 / rows.len().max(1) as f64);
        }
        let (failing, accounts): (Vec<_>, _) = (failing.into_iter().collect(), &self.cohort().accounts);
        // A column that fails in few rows needs them all.
        let worth = |(row, columns): &(u32, Vec<usize>)| {
            columns.iter().map(|&column| weights[column]).sum::<f64>()
                * (2.0 + (scramble((*row).into()) % 100) as f64 / 50.0)
        };
        let best = |rows: &[(u32, Vec<usize>)]| rows.iter().max_by(|a, b| worth(a).total_cmp(&worth(b))).cloned();
        let mut rows: Vec<_> =
            failing.chunk_by(|a, b| accounts[a.0 as usize] == accounts[b.0 as usize]).filter_map(best).collect();
        rows.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        rows.truncate(MOST_ACCOUNTS);
        rows
    }

    /// Says from a row's seed whether its account is left alone. None is, unless some failing column is pooled.
    pub(super) fn controls(&self) -> impl Fn(u64) -> bool + use<> {
        let is_pooled = self.found.columns.iter().any(|found| found.future.is_some() && found.pooled > 0.0);
        move |seed| is_pooled && scramble(seed).is_multiple_of(CONTROLS)
    }

    /// Fills in `reads` for every column that reads its future.
    pub fn explain_failures(&mut self) -> Result<()> {
        let (rows, cohort) = (self.failing_rows(), self.cohort());
        if rows.is_empty() {
            return Ok(());
        }
        self.runner.pace.expect(self.runner.pace.runs + 3);
        let changing = |(row, _): &(u32, Vec<usize>)| self.copier.rewinder.sources(&cohort.cases[*row as usize..][..1]);
        let states: Vec<Vec<SourceState>> = rows.iter().map(changing).collect::<Result<_>>()?;
        let is_control = self.controls();
        let (mut tried, mut trials): (HashMap<(usize, &str), f64>, _) = (HashMap::new(), Vec::new());
        let mut accounts = vec![None; self.table.dataset.exports.accounts.len()];
        for ((row, columns), states) in rows.iter().zip(&states) {
            let case = cohort.cases[*row as usize];
            let fields = states
                .iter()
                .filter(|state| state.changes)
                .map(|state| (state.name.as_str(), Alteration::RewindSource(case, state.id)));
            let choices =
                fields.chain(self.copier.outcomes.as_ref().map(|_| (OUTCOMES, Alteration::RewindOutcomes(case))));
            let need = |name: &str| {
                columns.iter().map(|&column| (1.0 + tried.get(&(column, name)).unwrap_or(&0.0)).powi(-2)).sum::<f64>()
            };
            let chosen =
                choices.max_by(|a, b| need(a.0).total_cmp(&need(b.0))).filter(|_| !is_control(!u64::from(*row)));
            if let Some((name, alteration)) = chosen {
                columns.iter().for_each(|&column| *tried.entry((column, name)).or_default() += 1.0);
                accounts[case.account as usize] = Some(alteration);
            }
            trials.push(Trial { row: *row, source: chosen.map(|chosen| chosen.0.into()) });
        }
        let reads = self.read_sources(
            Variant::new("the exports with one table or field rewound for each account", accounts),
            trials,
            |found| found.future.is_some(),
        )?;
        for (found, mut reads) in self.found.columns.iter_mut().zip(reads) {
            let Some(future) = found.future.as_mut().filter(|future| !future.is_of_others()) else { continue };
            future.uses_unsettled_outcomes |= reads.iter().any(|name| name == OUTCOMES);
            reads.retain(|name| name != OUTCOMES);
            future.reads = reads.into_iter().chain(future.uses_unsettled_outcomes.then(|| OUTCOMES.into())).collect();
        }
        Ok(())
    }

    /// Finds what the doubtful columns rest on, and which columns read one of the `purged` tables.
    pub fn explain_doubts(&mut self, purged: &[String]) -> Result<()> {
        let is_doubtful = |found: &ReplayedColumn| found.doubt == Some(Doubt::RestsOnUnknown) && found.future.is_none();
        let (exports, cases) = (&self.table.dataset.exports, &self.cohort().cases);
        let any_doubtful = self.found.columns.iter().any(is_doubtful);
        let unknown: Vec<SourceState> =
            self.sources.iter().filter(|source| any_doubtful && source.has_unknowns).cloned().collect();
        let purged: Vec<usize> =
            (0..exports.tables.len()).filter(|&table| purged.contains(&exports.tables[table].name)).collect();
        if unknown.is_empty() && purged.is_empty() {
            return Ok(());
        }
        let (mut accounts, mut trials) = (vec![None; exports.accounts.len()], Vec::new());
        let mut rows = self.schedule.sample(cases.len()).rewound;
        rows.dedup_by_key(|row| cases[*row as usize].account);
        for row in rows {
            let (case, luck) = (cases[row as usize], scramble(!u64::from(row)));
            let (turn, choice) = (luck % CONTROLS, (luck / CONTROLS) as usize);
            let chosen = match turn {
                0 => None,
                _ if !purged.is_empty() && (unknown.is_empty() || turn.is_multiple_of(2)) => {
                    let table = purged[choice % purged.len()];
                    Some((exports.tables[table].name.clone(), Alteration::Empty(table)))
                }
                _ => Some(&unknown[choice % unknown.len()])
                    .map(|source| (source.name.clone(), Alteration::RewindSource(case, source.id))),
            };
            accounts[case.account as usize] = chosen.as_ref().map(|chosen| chosen.1);
            trials.push(Trial { row, source: chosen.map(|chosen| chosen.0) });
        }
        let variant = Variant::new(
            "the exports with one undated field shuffled, or one table emptied, for each account",
            accounts,
        );
        let reads = self.read_sources(Variant { shuffles: true, ..variant }, trials, |found| {
            is_doubtful(found) || !purged.is_empty()
        })?;
        for (found, reads) in self.found.columns.iter_mut().zip(reads) {
            let (tables, fields): (Vec<String>, Vec<String>) =
                reads.into_iter().partition(|name| exports.table(name).is_some());
            found.purged_table = tables.into_iter().next();
            found.rests_on = if is_doubtful(found) { fields } else { Vec::new() };
        }
        Ok(())
    }

    /// For each column that is `wanted`, the sources whose altering moved it.
    fn read_sources(
        &mut self,
        mut variant: Variant,
        mut trials: Vec<Trial>,
        wanted: impl Fn(&ReplayedColumn) -> bool + Sync,
    ) -> Result<Vec<Vec<String>>> {
        let (table, cohort) = (self.table, self.cohort());
        self.schedule.spare_newest(&mut variant.accounts);
        trials
            .iter_mut()
            .filter(|trial| variant.of(cohort.accounts[trial.row as usize]).is_none())
            .for_each(|trial| trial.source = None);
        let untouched = rows_where(cohort.len(), |row| variant.of(cohort.accounts[row]).is_none());
        let output = self.run_one(variant)?;
        let names: BTreeSet<&String> = trials.iter().flat_map(|trial| &trial.source).collect();
        let (found, is_noisy) = (&self.found.columns, &self.is_noisy);
        let of_column = |index: usize| {
            // Rows that were picked for having moved are compared with each other, unless order alone will tell.
            let is_by_row = found[index].future.as_ref().is_none_or(|future| future.is_by_row);
            let picked = trials.iter().filter(|trial| trial.source.is_none()).map(|trial| trial.row);
            let controls = if is_by_row { spread(&untouched, MOST_ACCOUNTS) } else { picked.collect() };
            let reads = |name: &&&String| {
                let altered =
                    trials.iter().filter(|trial| trial.source.as_ref() == Some(**name)).map(|trial| (trial.row, true));
                let seen = altered.chain(controls.iter().map(|&row| (row, false)));
                let seen = seen.map(|(row, is_rewound)| Observation {
                    row,
                    run: 0,
                    is_rewound,
                    cell: output.columns[index][row as usize],
                });
                let seen: Vec<Observation> = seen.filter(|seen| !seen.cell.is_unknown()).collect();
                let is_noisy = is_noisy[index] || found[index].pooled > 0.0;
                !movement(&table.columns[index], &seen, cohort, NAMING_ERROR / names.len() as f64, is_noisy)
                    .late
                    .is_empty()
            };
            names.iter().filter(|_| wanted(&found[index])).filter(reads).map(|name| name.to_string()).collect()
        };
        Ok((0..found.len()).into_par_iter().map(of_column).collect())
    }
}
