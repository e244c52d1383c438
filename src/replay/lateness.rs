//! How long after its cutoff a failing column reads.
//!
//! An account is rewound to just before one of its later writes. If the row moves, the column reads at least that far.

use std::collections::HashSet;

use super::copies::{Alteration, Variant};
use super::movement::{Observation, movement};
use super::session::Replay;
use crate::cohort::Case;
use crate::error::Result;
use crate::stats::scramble;
use crate::values::{Instant, NEVER, rows_where};

/// An upper bound is given once so many rows stayed still that chance would do it less often than this.
const CHANCE: f64 = 0.01;
/// One run finds a range, and a second narrows it.
const MOST_RUNS: usize = 2;
/// Bounds this close need no second run.
const CLOSE_ENOUGH: i32 = 3;
/// How often rows move is measured on this many of the latest probes within reach.
const RECENT: usize = 40;

/// The days from a row's cutoff to the first write that was undone, and whether the row moved.
type Probe = (i32, bool);

impl Replay<'_> {
    /// Fills in `between` for every column whose `reads` are known. No verdict rests on it, so it comes last and makes
    /// do with the runs that are left.
    pub fn date_failures(&mut self) -> Result<()> {
        if !(0..self.found.columns.len()).any(|column| self.is_datable(column)) {
            return Ok(());
        }
        let rows = &self.failing_rows();
        let mut probes: Vec<Vec<Probe>> = vec![Vec::new(); self.found.columns.len()];
        for _ in 0..MOST_RUNS.min(self.runner.pace.runs_left()) {
            let (variant, probed) = self.choose_probes(rows, &probes);
            if probed.is_empty() {
                break;
            }
            let (output, table, cohort) = (self.run_one(variant)?, self.table, self.cohort());
            let is_probed: HashSet<u32> =
                probed.iter().map(|probe| cohort.accounts[rows[probe.0].0 as usize]).collect();
            for (index, probes) in probes.iter_mut().enumerate().filter(|(index, _)| self.is_datable(*index)) {
                let seen = |row: u32, is_rewound| Observation {
                    row,
                    run: 0,
                    is_rewound,
                    cell: output.columns[index][row as usize],
                };
                let own: Vec<(u32, Instant)> = probed
                    .iter()
                    .filter(|probe| rows[probe.0].1.contains(&index))
                    .map(|probe| (rows[probe.0].0, probe.1))
                    .collect();
                let controls = rows_where(cohort.len(), |row| !is_probed.contains(&cohort.accounts[row]));
                let all =
                    own.iter().map(|probe| seen(probe.0, true)).chain(controls.into_iter().map(|row| seen(row, false)));
                let all: Vec<Observation> = all.filter(|seen| !seen.cell.is_unknown()).collect();
                let moved = movement(&table.columns[index], &all, cohort, CHANCE, self.is_noisy[index]);
                let late: HashSet<u32> = moved.late.into_iter().collect();
                for (row, at) in own.into_iter().filter(|probe| moved.is_by_row && output.has_row[probe.0 as usize]) {
                    let undone = self.later_writes(index, row).into_iter().find(|&write| write >= at);
                    probes.extend(undone.map(|write| (self.days_after(row, write), late.contains(&row))));
                }
            }
            for (found, probes) in self.found.columns.iter_mut().zip(&mut probes) {
                probes.sort_unstable();
                found.future.iter_mut().for_each(|future| future.between = bounds(probes));
            }
        }
        Ok(())
    }

    fn is_datable(&self, column: usize) -> bool {
        self.found.columns[column].future.as_ref().is_some_and(|future| future.is_by_row && !future.reads.is_empty())
    }

    fn days_after(&self, row: u32, write: Instant) -> i32 {
        let zone = &self.table.dataset.exports.zone;
        zone.day(write) - zone.day(self.cohort().cases[row as usize].cutoff - 1)
    }

    /// Each account serves the column that has had fewest probes, with a write from where that column's end may lie.
    /// Gives positions in `rows`, each with its instant.
    fn choose_probes(&self, rows: &[(u32, Vec<usize>)], so_far: &[Vec<Probe>]) -> (Variant, Vec<(usize, Instant)>) {
        let (exports, cohort) = (&self.table.dataset.exports, self.cohort());
        let open: Vec<Option<(i32, i32)>> = (so_far.iter().enumerate())
            .map(|(column, probes)| match bounds(probes) {
                _ if !self.is_datable(column) => None,
                Some([Some(least), Some(most)]) => (most - least > CLOSE_ENOUGH).then_some((least + 1, most)),
                Some([Some(least), None]) => {
                    probes.last().is_some_and(|last| last.0 > least + CLOSE_ENOUGH).then_some((least + 1, i32::MAX))
                }
                _ => Some((0, i32::MAX)),
            })
            .collect();
        let is_control = self.controls();
        let (mut accounts, mut served) = (vec![None; exports.accounts.len()], vec![0; open.len()]);
        for (row, columns) in rows.iter().filter(|(row, _)| !is_control((*row).into())) {
            let mut columns = columns.clone();
            columns.sort_by_key(|&column| served[column]);
            let choose = |&column: &usize| {
                let (from, to) = open[column]?;
                let mut writes = self.later_writes(column, *row);
                writes.retain(|&write| (from..=to).contains(&self.days_after(*row, write)));
                // Half of the probes go near the start of the range, where a slipped filter ends.
                let luck = scramble(u64::from(*row) << 8 | from as u64) as usize;
                let span = f64::from(self.days_after(*row, *writes.last()?) - from + 1);
                let share = (luck / 2 % 1000) as f64 / 1000.0;
                let target =
                    f64::from(from) + if luck.is_multiple_of(2) { span.powf(share) - 1.0 } else { span * share };
                Some((
                    column,
                    writes
                        .into_iter()
                        .min_by_key(|&write| (f64::from(self.days_after(*row, write)) - target).abs() as i64)?,
                ))
            };
            if let Some((column, write)) = columns.iter().find_map(choose) {
                served[column] += 1;
                let account = cohort.accounts[*row as usize];
                accounts[account as usize] = Some(Alteration::Rewind(Case::at(account, write)));
            }
        }
        self.schedule.spare_newest(&mut accounts);
        let instant =
            |(place, (row, _)): (usize, &(u32, Vec<usize>))| match accounts[cohort.accounts[*row as usize] as usize] {
                Some(Alteration::Rewind(case)) => Some((place, case.cutoff)),
                _ => None,
            };
        let probed = rows.iter().enumerate().filter_map(instant).collect();
        (Variant::new("the exports with each account rewound to some days after its cutoff", accounts), probed)
    }

    /// The writes after a row's cutoff to what a column reads, in order.
    fn later_writes(&self, column: usize, row: u32) -> Vec<Instant> {
        let (case, mut writes) = (self.cohort().cases[row as usize], Vec::new());
        let reads = self.found.columns[column].future.iter().flat_map(|future| &future.reads);
        for (table, name) in reads.filter_map(|source| source.split_once('.')) {
            let Some(table) = self.table.dataset.exports.table(table) else { continue };
            let field = table.all_fields().find(|field| field.name == name);
            for record in table.records(case.account) {
                match field {
                    Some(field) if !field.is_stamp() => {
                        writes.extend(field.history.of(record).iter().map(|change| change.at))
                    }
                    _ if name == "*" => writes.extend(
                        [table.created(record), table.joined(record)].into_iter().chain(table.ending(record).instant()),
                    ),
                    _ => writes.push(table.modified(record)),
                }
            }
        }
        writes.retain(|write| (case.cutoff..NEVER).contains(write));
        writes.sort_unstable();
        writes
    }
}

/// The least and the most days that a column reads to, from sorted probes. It has no most if it may read to the end.
fn bounds(probes: &[Probe]) -> Option<[Option<i32>; 2]> {
    let least = probes.iter().rfind(|probe| probe.1)?.0;
    let (within, beyond) = probes.split_at(probes.partition_point(|probe| probe.0 <= least));
    let recent = &within[within.len().saturating_sub(RECENT)..];
    let moves = recent.iter().filter(|probe| probe.1).count() as f64 / (recent.len() + 1) as f64;
    let needed = (CHANCE.ln() / (1.0 - moves).ln()).ceil() as usize;
    Some([Some(least), beyond.get(needed.saturating_sub(1)).map(|probe| probe.0 - 1)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_needs_enough_still_rows_beyond_it() {
        let probes = |last: i32| (1..=last).flat_map(|day| [(day, day <= 20); 3]).collect::<Vec<_>>();
        assert_eq!(bounds(&probes(40)), Some([Some(20), Some(20)]));
        assert_eq!(bounds(&probes(20)), Some([Some(20), None]));
        assert_eq!(bounds(&[(3, false)]), None);
    }
}
