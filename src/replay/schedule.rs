//! Which account is rewound to which of its cutoffs in each run.

use rayon::prelude::*;

use super::movement::Observation;
use crate::cohort::{Case, Cohort, Exports};
use crate::history::Table;
use crate::stats::scramble;
use crate::values::{Cell, Instant, NEVER, group_by, rows_where, spread};

/// One run in which some accounts are rewound.
pub struct Round {
    /// By account: the case that it is rewound to.
    pub cases: Vec<Option<Case>>,
    /// The rows whose account is rewound to their own cutoff, and those that are this run's controls.
    pub rewound: Vec<u32>,
    pub controls: Vec<u32>,
}

impl Round {
    /// Its rows of the cohort, with their `cells` in one run.
    pub fn observe(&self, run: u32, cells: &[Cell], cohort: &Cohort) -> impl Iterator<Item = Observation> {
        let rows = self.rewound.iter().map(|&row| (row, true)).chain(self.controls.iter().map(|&row| (row, false)));
        let rows = rows.filter(|&(row, _)| (row as usize) < cohort.len());
        rows.map(move |(row, is_rewound)| Observation { row, run, is_rewound, cell: cells[row as usize] })
    }
}

pub struct Schedule<'a> {
    cases: &'a [Case],
    /// Each account's rows, in order of cutoff.
    starts: Vec<u32>,
    rows: Vec<u32>,
    /// For each table, the accounts that hold its newest row.
    holders: Vec<Vec<u32>>,
}

impl<'a> Schedule<'a> {
    pub fn new(cases: &'a [Case], exports: &Exports) -> Self {
        let mut order = rows_where(cases.len(), |_| true);
        order.sort_by_key(|&row| cases[row as usize]);
        let (starts, rows) =
            group_by(exports.accounts.len(), order.iter().map(|&row| (cases[row as usize].account, row)));
        let holders = |table: &Table| {
            let newest = |account: u32| {
                table.records(account).map(|record| table.created(record)).filter(|&time| time != NEVER).max()
            };
            let each: Vec<Option<Instant>> = (0..exports.accounts.len() as u32).into_par_iter().map(newest).collect();
            let newest = each.iter().max().copied().flatten();
            let mut holders = rows_where(each.len(), |account| newest.is_some() && each[account] == newest);
            // One with no rows under audit costs nothing to leave alone.
            holders.sort_by_key(|&account| starts[account as usize + 1] - starts[account as usize]);
            holders
        };
        let holders = exports.tables.iter().map(holders).filter(|holders| !holders.is_empty()).collect();
        Self { cases, starts, rows, holders }
    }

    pub fn accounts(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    pub fn rows_of(&self, account: u32) -> &[u32] {
        &self.rows[self.starts[account as usize] as usize..self.starts[account as usize + 1] as usize]
    }

    /// An account's rows at each of its cutoffs.
    fn cutoffs_of(&self, account: u32) -> Vec<&[u32]> {
        self.rows_of(account).chunk_by(|&a, &b| self.cases[a as usize] == self.cases[b as usize]).collect()
    }

    pub fn most_cutoffs(&self) -> usize {
        (0..self.accounts()).map(|account| self.cutoffs_of(account).len()).max().unwrap_or(0)
    }

    /// `tried` runs for up to that many cutoffs of each account, and one more in which it is a control. Each account
    /// starts at its own turn, so that every run has controls.
    pub fn rounds(&self, tried: usize) -> Vec<Round> {
        let mut rounds: Vec<Round> = (0..=tried)
            .map(|_| Round { cases: vec![None; self.accounts() as usize], rewound: Vec::new(), controls: Vec::new() })
            .collect();
        let mut accounts: Vec<u32> = (0..self.accounts()).collect();
        accounts.sort_by_key(|&account| (self.rows_of(account).len(), scramble(account.into())));
        for (first, account) in accounts.into_iter().enumerate() {
            let (mut cutoffs, luck) = (self.cutoffs_of(account), scramble(!u64::from(account)) as usize);
            let turn = |step: usize| (first + step) % (tried + 1);
            if cutoffs.is_empty() {
                // It may be missing from the table because of its future.
                rounds[turn(0)].cases[account as usize] = Some(Case { account, ..self.cases[luck % self.cases.len()] });
                continue;
            }
            let count = cutoffs.len();
            cutoffs.rotate_left(luck % count);
            for (step, rows) in spread(&cutoffs, tried).into_iter().enumerate() {
                rounds[turn(step)].cases[account as usize] = Some(self.cases[rows[0] as usize]);
                rounds[turn(step)].rewound.extend(rows);
                rounds[turn(tried)].controls.extend(rows);
            }
        }
        for round in &mut rounds {
            self.spare_newest(&mut round.cases);
            round.rewound.retain(|&row| round.cases[self.cases[row as usize].account as usize].is_some());
        }
        rounds
    }

    /// One row of each account, at a cutoff taken by chance, with any others that share it. Only the first `among`
    /// rows are taken.
    pub fn sample(&self, among: usize) -> Round {
        let rows = |account: u32| {
            let rows: Vec<u32> = self.rows_of(account).iter().copied().filter(|&row| (row as usize) < among).collect();
            let case = self.cases[*rows.get(scramble(account.into()) as usize % rows.len().max(1))? as usize];
            Some(rows.into_iter().filter(move |&row| self.cases[row as usize] == case))
        };
        let rows: Vec<u32> = (0..self.accounts()).filter_map(rows).flatten().collect();
        self.rounds_for(&rows).swap_remove(0)
    }

    /// Leaves alone one holder of each table's newest row, as a pipeline may take its cutoff from that.
    pub fn spare_newest<T>(&self, by_account: &mut [Option<T>]) {
        for holders in &self.holders {
            if holders.iter().all(|&account| by_account[account as usize].is_some()) {
                by_account[holders[0] as usize] = None;
            }
        }
    }

    /// The runs that it takes to try each of `rows`, with every other account left alone.
    pub fn rounds_for(&self, rows: &[u32]) -> Vec<Round> {
        let mut rounds: Vec<Round> = Vec::new();
        for &row in rows {
            let case = self.cases[row as usize];
            let has_room = |round: &Round| round.cases[case.account as usize].is_none_or(|other| other == case);
            let place = rounds.iter().position(has_room).unwrap_or_else(|| {
                rounds.push(Round {
                    cases: vec![None; self.accounts() as usize],
                    rewound: Vec::new(),
                    controls: Vec::new(),
                });
                rounds.len() - 1
            });
            rounds[place].cases[case.account as usize] = Some(case);
            rounds[place].rewound.push(row);
        }
        rounds
    }
}
